//! GKE's operations.

use std::fmt;

use jiff::Timestamp;
use serde::Deserialize;

use super::unparsed::Unparsed;
use crate::model::{Failure, FailureKind};

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(from = "Wire")]
pub struct Operation {
    pub name: String,
    pub kind: OperationKind,
    pub pool: Option<String>,
    pub state: OperationState,
    pub start: Option<Timestamp>,
    pub end: Option<Timestamp>,
    /// DONE covers success, failure and cancellation alike; only this tells them apart.
    pub failure: Option<Failure>,
    pub interruption: Option<Interruption>,
    /// It ended with nodes still to do, by its own count. That count is only a hint.
    pub stopped_early: bool,
    pub progress: Option<String>,
    /// How many nodes it has done, and has to do.
    pub nodes: Option<(u32, u32)>,
    pub unparsed: Unparsed,
}

/// The error codes that a cancel may leave. GKE has other uses for ABORTED too.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Interruption {
    Cancelled,
    Aborted,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OperationState {
    /// Also pending, and any state that we do not know.
    Running,
    Aborting,
    Done,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum OperationKind {
    CreateCluster,
    DeleteCluster,
    UpdateCluster,
    UpgradeMaster,
    CreateNodePool,
    DeleteNodePool,
    UpgradeNodes,
    AutoUpgradeNodes,
    AutoRepairNodes,
    SetNodePoolSize,
    SetNodePoolManagement,
    /// A type that the planner treats like any other, by GKE's name.
    Other(String),
}

const KINDS: [(OperationKind, &str); 11] = [
    (OperationKind::CreateCluster, "CREATE_CLUSTER"),
    (OperationKind::DeleteCluster, "DELETE_CLUSTER"),
    (OperationKind::UpdateCluster, "UPDATE_CLUSTER"),
    (OperationKind::UpgradeMaster, "UPGRADE_MASTER"),
    (OperationKind::CreateNodePool, "CREATE_NODE_POOL"),
    (OperationKind::DeleteNodePool, "DELETE_NODE_POOL"),
    (OperationKind::UpgradeNodes, "UPGRADE_NODES"),
    (OperationKind::AutoUpgradeNodes, "AUTO_UPGRADE_NODES"),
    (OperationKind::AutoRepairNodes, "AUTO_REPAIR_NODES"),
    (OperationKind::SetNodePoolSize, "SET_NODE_POOL_SIZE"),
    (OperationKind::SetNodePoolManagement, "SET_NODE_POOL_MANAGEMENT"),
];

impl OperationKind {
    /// Those that a request can start.
    pub fn requested() -> impl Iterator<Item = Self> {
        KINDS
            .into_iter()
            .map(|(kind, _)| kind)
            .filter(|kind| !matches!(kind, Self::AutoUpgradeNodes | Self::AutoRepairNodes))
    }
}

impl From<String> for OperationKind {
    fn from(name: String) -> Self {
        KINDS.into_iter().find(|(_, known)| *known == name).map_or(Self::Other(name), |(kind, _)| kind)
    }
}

impl fmt::Display for OperationKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Other(name) => f.write_str(name),
            known => f.write_str(KINDS.iter().find(|(kind, _)| kind == known).map_or("", |(_, name)| name)),
        }
    }
}

impl Operation {
    /// The cluster and the pool that a `targetLink` names.
    pub fn target(link: &str) -> (&str, Option<&str>) {
        // The link has the project's number, and says `zones` or `locations`, so only its tail is of use.
        let mut tail = link.split('/').skip_while(|part| !matches!(*part, "zones" | "locations")).skip(3);
        let cluster = tail.next().unwrap_or_default();
        (cluster, (tail.next() == Some("nodePools")).then(|| tail.next()).flatten())
    }

    pub fn is_done(&self) -> bool {
        self.state == OperationState::Done
    }

    /// Most changes to a pool have this type, not only those of its version.
    pub fn may_roll_nodes(&self) -> bool {
        matches!(self.kind, OperationKind::UpgradeNodes | OperationKind::AutoUpgradeNodes) && self.pool.is_some()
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
    cluster_conditions: Vec<Condition>,
    nodepool_conditions: Vec<Condition>,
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
struct Condition {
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

// gRPC's codes.
const CANCELLED: i32 = 1;
const RESOURCE_EXHAUSTED: i32 = 8;
const ABORTED: i32 = 10;

impl From<Wire> for Operation {
    fn from(wire: Wire) -> Self {
        let mut unparsed = Unparsed::default();
        let (cluster, pool) = Self::target(&wire.target_link);
        let state = match &*wire.status {
            "DONE" => OperationState::Done,
            "ABORTING" => OperationState::Aborting,
            "PENDING" | "RUNNING" => OperationState::Running,
            other => unparsed.check("operation.status", other, None).unwrap_or(OperationState::Running),
        };
        unparsed.check("operation.targetLink", &wire.target_link, (!cluster.is_empty()).then_some(()));
        let done = state == OperationState::Done;
        Self {
            pool: pool.map(str::to_owned),
            state,
            start: unparsed.time("operation.startTime", &wire.start_time),
            end: unparsed.time("operation.endTime", &wire.end_time),
            failure: done.then(|| wire.failure()).flatten(),
            interruption: match wire.error.as_ref().map(|error| error.code) {
                Some(CANCELLED) => Some(Interruption::Cancelled),
                Some(ABORTED) => Some(Interruption::Aborted),
                _ => None,
            },
            stopped_early: done
                && wire.progress.metric("NODES_DONE").unwrap_or(0) < wire.progress.metric("NODES_TOTAL").unwrap_or(0),
            progress: wire.progress.text(),
            nodes: wire
                .progress
                .metric("NODES_TOTAL")
                .map(|total| (wire.progress.metric("NODES_DONE").unwrap_or(0), total)),
            name: wire.name,
            kind: wire.operation_type.into(),
            unparsed,
        }
    }
}

impl Wire {
    fn failure(&self) -> Option<Failure> {
        let error = self.error.as_ref().filter(|error| error.code != 0 || !error.message.is_empty());
        if error.is_none() && self.status_message.is_empty() {
            return None;
        }
        // GKE fills in several fields, and the cause may be in only one of them.
        let conditions =
            self.cluster_conditions.iter().chain(&self.nodepool_conditions).map(|condition| &condition.message);
        let texts = conditions.chain([&self.status_message]).chain(error.map(|error| &error.message));
        let message = texts.max_by_key(|text| text.len()).map_or("", String::as_str);
        let is_exhausted = error.is_some_and(|error| error.code == RESOURCE_EXHAUSTED);
        let kind = FailureKind::shortage(message)
            .or(is_exhausted.then_some(FailureKind::Quota))
            .unwrap_or(FailureKind::Failed);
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
