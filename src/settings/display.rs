//! A setting's value as text, without the registry credentials that it may hold.

use serde_json::Value;

use super::{
    Object,
    secrets::{HEADERS, HIDDEN},
};
use crate::text;

pub fn display(value: &Value) -> String {
    beginning(value, usize::MAX)
}

/// `display`, clipped to `bytes`. A large value costs no more than a small one.
pub fn excerpt(value: &Value, bytes: usize) -> String {
    text::clip(&beginning(value, bytes), bytes)
}

/// Agrees with the whole text for at least the first `bytes`.
fn beginning(value: &Value, mut bytes: usize) -> String {
    match value {
        Value::Null => "(unset)".to_owned(),
        Value::String(text) if !text.is_empty() => text.clone(),
        other => redacted(other, &mut bytes).to_string(),
    }
}

/// Leaves out all that follows once `room` is used up. Each value and key takes less of it than its text does.
fn redacted(value: &Value, room: &mut usize) -> Value {
    *room = room.saturating_sub(value.as_str().map_or(1, |text| text.chars().count() + 1));
    match value {
        Value::Array(items) => items.iter().map_while(|item| (*room > 0).then(|| redacted(item, room))).collect(),
        Value::Object(entries) => {
            let entry = |(key, value): (&String, &Value)| {
                (*room > 0).then(|| {
                    *room = room.saturating_sub(key.chars().count());
                    // In a map of labels, the same key has a string.
                    let is_secret = key == HEADERS && !value.is_string();
                    (key.clone(), if is_secret { HIDDEN.into() } else { redacted(value, room) })
                })
            };
            entries.iter().map_while(entry).collect::<Object>().into()
        }
        scalar => scalar.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_excerpt_is_the_whole_text_clipped() {
        let hosts: Vec<_> =
            (0..9).map(|at| json!({"header": ["secret"], "host": "é".repeat(at), "n": [at, []]})).collect();
        for value in [json!({"hosts": hosts, "": [0, 1, 2]}), json!(vec![0; 50]), json!(["\u{2028}".repeat(9), "", ""])]
        {
            let whole = display(&value);
            assert!(!whole.contains("secret"));
            for bytes in 3..whole.len() + 2 {
                assert_eq!(excerpt(&value, bytes), text::clip(&whole, bytes), "{bytes}");
            }
        }
    }
}
