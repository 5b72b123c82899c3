//! Operations: what they are doing, and how they read.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::names::{API, ClusterName, canonical_parent, project_number};
use crate::Version;
use crate::json::{Document, Edit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperationKind {
    CreateCluster,
    DeleteCluster,
    UpdateCluster,
    UpgradeMaster,
    RepairCluster,
    CreateNodePool,
    DeleteNodePool,
    UpgradeNodes,
    SetNodePoolSize,
    SetNodePoolManagement,
    AutoRepairNodes,
}

impl OperationKind {
    pub const ALL: [Self; 11] = [
        Self::CreateCluster,
        Self::DeleteCluster,
        Self::UpdateCluster,
        Self::UpgradeMaster,
        Self::RepairCluster,
        Self::CreateNodePool,
        Self::DeleteNodePool,
        Self::UpgradeNodes,
        Self::SetNodePoolSize,
        Self::SetNodePoolManagement,
        Self::AutoRepairNodes,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::CreateCluster => "CREATE_CLUSTER",
            Self::DeleteCluster => "DELETE_CLUSTER",
            Self::UpdateCluster => "UPDATE_CLUSTER",
            Self::UpgradeMaster => "UPGRADE_MASTER",
            Self::RepairCluster => "REPAIR_CLUSTER",
            Self::CreateNodePool => "CREATE_NODE_POOL",
            Self::DeleteNodePool => "DELETE_NODE_POOL",
            Self::UpgradeNodes => "UPGRADE_NODES",
            Self::SetNodePoolSize => "SET_NODE_POOL_SIZE",
            Self::SetNodePoolManagement => "SET_NODE_POOL_MANAGEMENT",
            Self::AutoRepairNodes => "AUTO_REPAIR_NODES",
        }
    }
}

/// Who started an operation, which the API does not tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Actor {
    Client,
    Gke,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Pending,
    Running,
    /// A blue-green upgrade waits before it deletes the old nodes.
    Soaking,
    Aborting,
    Done,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lock {
    Cluster,
    Pool,
    /// Overlaps with most others.
    Light,
}

/// What an operation does when it succeeds.
#[derive(Clone, Debug)]
pub(crate) enum Effect {
    Nothing,
    CreateCluster,
    DeleteCluster,
    EditCluster(Vec<Edit>),
    UpgradeMaster { target: Version, soak: Option<Duration>, edits: Vec<Edit> },
    EndSoak,
    CreatePool,
    DeletePool,
    EditPool(PoolChange),
    Resize(u32),
    RollBack,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct PoolChange {
    pub edits: Vec<Edit>,
    pub version: Option<Version>,
    pub replaces_nodes: bool,
}

#[derive(Clone, Debug)]
pub struct Operation {
    pub name: String,
    pub kind: OperationKind,
    pub cluster: ClusterName,
    pub pool: Option<String>,
    pub started_by: Actor,
    pub start: Timestamp,
    pub end: Option<Timestamp>,
    /// From and to, if it is an upgrade.
    pub versions: Option<(Version, Version)>,
    pub replaces_nodes: bool,
    pub cancelled: bool,
    /// The gRPC code and the status condition.
    pub(crate) failure: Option<(u8, Value)>,
    pub(crate) phase: Phase,
    pub(crate) lock: Lock,
    pub(crate) effect: Effect,
    pub(crate) duration: Duration,
    /// When it next changes phase.
    pub(crate) due: Timestamp,
    pub(crate) nodes: u32,
    /// How many of them are done, where real nodes set the pace.
    pub(crate) nodes_done: Option<u32>,
    /// It is cancelled, and may have real nodes to finish.
    pub(crate) is_mid_round: bool,
}

impl Operation {
    pub fn is_done(&self) -> bool {
        self.phase == Phase::Done
    }

    pub fn error(&self) -> Option<&str> {
        self.failure.as_ref().map(|(_, condition)| condition.text("message"))
    }

    pub(crate) fn render(&self, now: Timestamp) -> Value {
        let parent = canonical_parent(&project_number(self.cluster.project()).to_string(), self.cluster.location());
        let below = match (&self.pool, self.kind) {
            (None, _) => String::new(),
            (Some(pool), OperationKind::AutoRepairNodes) => format!("/nodePools/{pool}/node/gke-{pool}-0"),
            (Some(pool), _) => format!("/nodePools/{pool}"),
        };
        let mut doc = json!({
            "name": self.name,
            "operationType": self.kind.name(),
            "status": match self.phase {
                Phase::Pending => "PENDING",
                Phase::Running | Phase::Soaking => "RUNNING",
                Phase::Aborting => "ABORTING",
                Phase::Done => "DONE",
            },
            "zone": self.cluster.location(),
            "selfLink": format!("{API}/{parent}/operations/{}", self.name),
            "targetLink": format!("{API}/{parent}/clusters/{}{below}", self.cluster.short()),
            "startTime": self.start.to_string(),
        });
        doc.put("endTime", self.end.map(|end| end.to_string()));
        doc.put("progress.metrics", self.metrics(now));
        if let Some((code, condition)) = &self.failure {
            let message = &condition["message"];
            doc["error"] = json!({"code": code, "message": message});
            doc["statusMessage"] = message.clone();
            doc["detail"] = message.clone();
            doc["clusterConditions"] = json!([condition]);
        }
        doc
    }

    /// How many of `total` steps are done. The last is done only once the operation has succeeded.
    fn steps_done(&self, now: Timestamp, total: u32) -> u32 {
        if self.failure.is_some() || self.cancelled {
            return total / 2;
        }
        if matches!(self.phase, Phase::Done | Phase::Soaking) {
            return total;
        }
        let elapsed = now.duration_since(self.start).unsigned_abs().as_micros();
        let steps = elapsed * u128::from(total) / self.duration.as_micros().max(1);
        u32::try_from(steps).unwrap_or(total).min(total.saturating_sub(1))
    }

    fn metrics(&self, now: Timestamp) -> Option<Value> {
        let list = |metrics: &[(&str, u32)]| {
            Some(metrics.iter().map(|(name, value)| json!({"name": name, "intValue": value.to_string()})).collect())
        };
        match self.kind {
            _ if self.phase == Phase::Pending => None,
            OperationKind::CreateCluster => {
                let done = self.steps_done(now, 21);
                list(&[
                    ("CLUSTER_CONFIGURING", done.min(8)),
                    ("CLUSTER_CONFIGURING_TOTAL", 8),
                    ("CLUSTER_DEPLOYING", done.saturating_sub(8).min(12)),
                    ("CLUSTER_DEPLOYING_TOTAL", 12),
                    ("CLUSTER_HEALTHCHECKING", done.saturating_sub(20)),
                    ("CLUSTER_HEALTHCHECKING_TOTAL", 2),
                ])
            }
            OperationKind::UpgradeNodes => {
                let complete = self.nodes_done.unwrap_or_else(|| self.steps_done(now, self.nodes));
                let failed = u32::from(self.failure.is_some() && !self.cancelled).min(self.nodes);
                list(&[
                    ("NODES_TOTAL", self.nodes),
                    ("NODES_FAILED", failed),
                    ("NODES_COMPLETE", complete),
                    ("NODES_DONE", complete + failed),
                    ("NODE_PDB_DELAY_SECONDS", 0),
                ])
            }
            _ => None,
        }
    }
}
