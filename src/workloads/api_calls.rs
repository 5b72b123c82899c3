//! The calls of deprecated APIs, from the API server's `/metrics`.

use crate::{model::inspection::DeprecatedCalls, text};

pub fn parse(page: &str) -> Result<DeprecatedCalls, String> {
    let samples = |name: &'static str| {
        let lines = page.lines().filter_map(move |line| line.strip_prefix(name)?.rsplit_once(' '));
        lines.filter(|(labels, _)| labels.is_empty() || labels.starts_with('{'))
    };
    let api = |labels| text::clip(&["group", "version", "resource"].map(|name| label(labels, name)).join("/"), 200);
    let (_, started) = samples("process_start_time_seconds").next().ok_or("/metrics is not an API server's")?;
    let mut calls = DeprecatedCalls { replica: text::clip(started, 30), ..DeprecatedCalls::default() };
    for (labels, _) in samples("apiserver_requested_deprecated_apis") {
        calls.apis.insert(api(labels), (text::clip(label(labels, "removed_release"), 20), 0));
    }
    for (labels, value) in samples("apiserver_request_total") {
        if let Some((_, count)) = calls.apis.get_mut(&api(labels)) {
            // Large counts have an exponent.
            #[expect(
                clippy::cast_possible_truncation,
                clippy::cast_sign_loss,
                reason = "a counter is whole and positive"
            )]
            let value = value.parse::<f64>().unwrap_or(0.0) as u64;
            *count = count.saturating_add(value);
        }
    }
    Ok(calls)
}

/// The names of groups, versions and resources hold no comma or quote.
fn label<'a>(labels: &'a str, name: &str) -> &'a str {
    let mut pairs = labels.trim_matches(['{', '}']).split(',').filter_map(|pair| pair.split_once('='));
    pairs.find(|(key, _)| *key == name).map_or("", |(_, value)| value.trim_matches('"'))
}
