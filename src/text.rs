//! Short, stable forms of longer text, and tests for plain names.

use std::fmt::Write;

use aws_lc_rs::digest::{Context, SHA256};
use jiff::SignedDuration;

/// The first `length` hex digits of a hash of `parts`.
///
/// Owner labels and pool names are made from this, so its result must never change.
pub fn digest<'a>(parts: impl IntoIterator<Item = &'a str>, length: usize) -> String {
    let mut context = Context::new(&SHA256);
    for part in parts {
        context.update(part.as_bytes());
        context.update(&[0]);
    }
    let mut hex = String::with_capacity(length + 1);
    for byte in context.finish().as_ref().iter().take(length.div_ceil(2)) {
        let _ = write!(hex, "{byte:02x}");
    }
    hex.truncate(length);
    hex
}

/// A short hash that may be stored, so its result must never change.
pub fn hash<'a>(parts: impl IntoIterator<Item = &'a str>) -> u32 {
    u32::from_str_radix(&digest(parts, 8), 16).expect("a digest is hex")
}

/// `text` on one line of at most `bytes` bytes, with no control characters.
pub fn clip(text: &str, bytes: usize) -> String {
    // These break a line, or reverse the text after them, and Unicode does not count them as controls.
    let moves_text =
        |c| matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let line = text.trim().replace(|c: char| c.is_control() || moves_text(c), " ");
    if line.len() <= bytes {
        return line;
    }
    format!("{}…", &line[..line.floor_char_boundary(bytes.saturating_sub('…'.len_utf8()))])
}

/// Whether `text` has only lower-case letters, digits and the characters of `extra`.
pub fn is_plain(text: &str, extra: &str) -> bool {
    text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || extra.contains(c))
}

/// Whether Kubernetes takes `text` as an object's name.
pub fn is_object_name(text: &str) -> bool {
    let is_label = |label: &str| !label.is_empty() && is_plain(label, "-") && label.trim_matches('-') == label;
    text.len() <= 253 && text.split('.').all(is_label)
}

/// GKE writes what is unset as an empty string.
pub fn non_empty(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

/// To the nearest minute, and at least one, such as `2h15m`.
pub fn duration(duration: SignedDuration) -> String {
    let minutes = (duration.as_secs().saturating_add(30) / 60).max(1);
    match (minutes / 60, minutes % 60) {
        (0, minutes) => format!("{minutes}m"),
        (hours, 0) => format!("{hours}h"),
        (hours, minutes) => format!("{hours}h{minutes}m"),
    }
}

/// The items with commas between them.
pub fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_digest_keeps_its_parts_apart() {
        assert_ne!(digest(["ab", "c"], 12), digest(["a", "bc"], 12));
        assert_eq!(digest(["a"], 5), "ffe9a");
    }

    #[test]
    fn clipping_respects_characters_and_drops_control_codes() {
        assert_eq!(clip("ééééé", 8), "éé…");
        assert_eq!(clip("a\n\u{1b}[31mb\n", 20), "a  [31mb");
        assert_eq!(clip("a\u{202e}b\u{2067}c\u{2028}d", 20), "a b c d");
    }
}
