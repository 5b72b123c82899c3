//! The only secrets that settings hold: the headers that nodes send to a registry.

use serde_json::Value;

use super::{Object, compare::items, path};

pub(super) const HEADERS: &str = "header";
pub(super) const HIDDEN: &str = "(hidden)";
const REGISTRY_HOSTS: [&str; 2] =
    ["config.containerdConfig.registryHosts", "nodePoolDefaults.nodeConfigDefaults.containerdConfig.registryHosts"];
/// Hiding anything shorter would garble a message, and protect nothing.
const SHORTEST_SECRET: usize = 6;

/// Removes each list of registries that has a header, whole: a spec with only part of it would drop the rest in GKE.
/// Returns the paths of those lists.
pub fn remove_secrets(settings: &mut Object) -> Vec<&'static str> {
    let has_header = |field: &&str| {
        let mut hosts = items(path::get(settings, field)).iter().flat_map(|registry| items(&registry["hosts"]));
        hosts.any(|host| !items(&host[HEADERS]).is_empty())
    };
    let fields: Vec<_> = REGISTRY_HOSTS.into_iter().filter(has_header).collect();
    for field in &fields {
        path::remove(settings, field);
    }
    fields
}

/// `text` without the values of the headers in `source`. GKE's errors may quote what was sent.
pub fn hide_secrets(text: &str, source: &Object) -> String {
    let mut values = Vec::new();
    source.values().for_each(|field| header_values(field, &mut values));
    // A value is often a scheme and a token, and only the token is secret.
    let words = values.iter().flat_map(|value| value.split(' ')).filter(|word| !word.eq_ignore_ascii_case("bearer"));
    words.fold(text.to_owned(), |text, secret| hide(&text, secret))
}

/// Also hides the beginning of `secret`, as a long message has been clipped.
fn hide(mut text: &str, secret: &str) -> String {
    let mut hidden = String::new();
    let start = secret.get(..SHORTEST_SECRET);
    while let Some(at) = start.and_then(|start| text.find(start)) {
        let matching = text[at..].chars().zip(secret.chars()).take_while(|(found, expected)| found == expected);
        let length: usize = matching.map(|(found, _)| found.len_utf8()).sum();
        hidden.extend([&text[..at], HIDDEN]);
        text = &text[at + length..];
    }
    hidden + text
}

fn header_values<'a>(value: &'a Value, found: &mut Vec<&'a str>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| header_values(item, found)),
        Value::Object(fields) => {
            let headers = fields.get(HEADERS).map_or(&[][..], items);
            found.extend(headers.iter().flat_map(|header| items(&header["value"])).filter_map(Value::as_str));
            fields.values().for_each(|field| header_values(field, found));
        }
        _ => {}
    }
}
