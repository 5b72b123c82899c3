//! The calls of deprecated APIs, from the API server's `/metrics`.

use super::client::ClusterClient;
use crate::{
    model::{
        Address,
        inspection::{CallCounts, DeprecatedCalls},
    },
    text,
};

/// Twelve tries miss a given one of three replicas once in 130 reads.
const TRIES_A_REPLICA: usize = 4;

/// A connection stays with one replica, and the load balancer picks which, so each try makes a new one.
pub async fn read(address: &Address<'_>, token: &str, replicas: usize) -> Result<DeprecatedCalls, String> {
    let mut calls = DeprecatedCalls::default();
    for _ in 0..replicas * TRIES_A_REPLICA {
        let (replica, counts) = parse(&ClusterClient::with_token(address, token)?.text("/metrics").await?)?;
        calls.replicas.insert(replica, counts);
        calls.is_complete = calls.replicas.len() >= replicas;
        if calls.is_complete {
            break;
        }
    }
    Ok(calls)
}

fn parse(page: &str) -> Result<(String, CallCounts), String> {
    let samples = |name: &'static str| {
        let lines = page.lines().filter_map(move |line| line.strip_prefix(name)?.rsplit_once(' '));
        lines.filter(|(labels, _)| labels.is_empty() || labels.starts_with('{'))
    };
    let api = |labels| text::clip(&["group", "version", "resource"].map(|name| label(labels, name)).join("/"), 200);
    let (_, started) = samples("process_start_time_seconds").next().ok_or("/metrics is not an API server's")?;
    let mut counts = CallCounts::new();
    for (labels, _) in samples("apiserver_requested_deprecated_apis") {
        counts.insert(api(labels), (text::clip(label(labels, "removed_release"), 20), 0));
    }
    for (labels, value) in samples("apiserver_request_total") {
        if let Some((_, count)) = counts.get_mut(&api(labels)) {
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
    Ok((text::clip(started, 30), counts))
}

/// The names of groups, versions and resources hold no comma or quote.
fn label<'a>(labels: &'a str, name: &str) -> &'a str {
    let mut pairs = labels.trim_matches(['{', '}']).split(',').filter_map(|pair| pair.split_once('='));
    pairs.find(|(key, _)| *key == name).map_or("", |(_, value)| value.trim_matches('"'))
}
