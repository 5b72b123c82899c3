//! GKE's operations.

use jiff::Timestamp;
use serde::Deserialize;

use crate::{api::memory::FailureKind, model::Failure};

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(from = "Wire")]
#[expect(clippy::struct_excessive_bools, reason = "GKE reports each by other means, and not always consistently")]
pub struct Operation {
    pub name: String,
    /// Such as `UPGRADE_NODES`.
    pub kind: String,
    pub cluster: String,
    pub pool: Option<String>,
    pub done: bool,
    pub aborting: bool,
    pub start: Option<Timestamp>,
    pub end: Option<Timestamp>,
    /// DONE covers success, failure and cancellation alike; only this tells them apart.
    pub failure: Option<Failure>,
    pub cancelled: bool,
    /// It ended with nodes still to do, by its own count. That count is only a hint.
    pub stopped_early: bool,
    pub progress: Option<String>,
}

impl Operation {
    /// Most changes to a pool have this type, not only those of its version.
    pub fn may_roll_nodes(&self) -> bool {
        matches!(&*self.kind, "UPGRADE_NODES" | "AUTO_UPGRADE_NODES") && self.pool.is_some()
    }

    pub fn is_on(&self, pool: &str) -> bool {
        self.pool.as_deref() == Some(pool)
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Wire {
    name: String,
    operation_type: String,
    status: String,
    target_link: String,
    start_time: String,
    end_time: String,
    status_message: String,
    error: Option<WireError>,
    progress: Progress,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WireError {
    code: i32,
    message: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Progress {
    metrics: Vec<Metric>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Metric {
    name: String,
    int_value: String,
}

impl From<Wire> for Operation {
    fn from(wire: Wire) -> Self {
        const CANCELLED: i32 = 1;
        // The link has the project's number, and says `zones` or `locations`, so only its tail is of use.
        let mut tail = wire.target_link.split('/').skip_while(|part| !matches!(*part, "zones" | "locations")).skip(3);
        let cluster = tail.next().unwrap_or_default().to_owned();
        let pool = (tail.next() == Some("nodePools")).then(|| tail.next().map(str::to_owned)).flatten();
        let done = wire.status == "DONE";
        Self {
            cluster,
            pool,
            done,
            aborting: wire.status == "ABORTING",
            start: wire.start_time.parse().ok(),
            end: wire.end_time.parse().ok(),
            failure: done.then(|| wire.failure()).flatten(),
            cancelled: wire.error.as_ref().is_some_and(|error| error.code == CANCELLED),
            stopped_early: done
                && wire.progress.metric("NODES_DONE").unwrap_or(0) < wire.progress.metric("NODES_TOTAL").unwrap_or(0),
            progress: wire.progress.text(),
            name: wire.name,
            kind: wire.operation_type,
        }
    }
}

impl Wire {
    fn failure(&self) -> Option<Failure> {
        let error = self.error.as_ref().filter(|error| error.code != 0 || !error.message.is_empty());
        if error.is_none() && self.status_message.is_empty() {
            return None;
        }
        let short = error.map_or("", |error| &error.message);
        let message = if self.status_message.len() > short.len() { &self.status_message } else { short };
        let kind = FailureKind::shortage(message).unwrap_or(FailureKind::Failed);
        Some(Failure::new(kind, if message.is_empty() { "GKE gave no reason" } else { message }))
    }
}

impl Progress {
    fn metric(&self, name: &str) -> Option<u32> {
        self.metrics.iter().find(|metric| metric.name == name)?.int_value.parse().ok()
    }

    fn text(&self) -> Option<String> {
        let metric = |name: &str| self.metric(name);
        if let Some(total) = metric("NODES_TOTAL") {
            return Some(format!("{}/{total} nodes", metric("NODES_DONE").unwrap_or(0)));
        }
        let stage = |name: &&str| Some((metric(name).unwrap_or(0), metric(&format!("{name}_TOTAL"))?));
        let stages = ["CLUSTER_CONFIGURING", "CLUSTER_DEPLOYING", "CLUSTER_HEALTHCHECKING"];
        let sum = |(done, total): (u32, u32), (a, b)| (done.saturating_add(a), total.saturating_add(b));
        stages.iter().filter_map(stage).reduce(sum).map(|(done, total)| format!("{done}/{total} steps"))
    }
}
