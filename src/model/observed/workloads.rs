//! What was read inside a cluster. Only what is judged is kept, and times are seconds since 1970.

use std::{collections::BTreeMap, fmt, sync::Arc};

use jiff::{SignedDuration, Timestamp};

use crate::{api::Query, model::evidence::Unknown};

#[derive(Debug, Clone)]
pub struct Reading {
    /// When it ended.
    pub at: Timestamp,
    pub took: SignedDuration,
    /// Or why the cluster could not be read.
    pub snapshot: Result<Snapshot, String>,
    /// In the order of the spec's queries: the lowest and the highest sample, or why there is none.
    pub queries: Vec<Result<(f64, f64), String>>,
}

#[derive(Debug, Clone, Default)]
pub struct Snapshot {
    pub nodes: Vec<Node>,
    pub workloads: Vec<Workload>,
    /// The pods of no such workload, by their controller. Verification keeps only those that a budget covers.
    pub others: Vec<Workload>,
    pub budgets: Vec<Budget>,
    /// Webhooks' Services, and aggregated APIs.
    pub backends: Vec<Backend>,
}

#[derive(Debug, Clone, Default)]
pub struct Node {
    /// A hash of its name.
    pub id: u32,
    pub name: String,
    pub pool: String,
    pub created: i64,
    /// Why it is not Ready.
    pub unready: Option<String>,
    pub cordoned: bool,
    /// Compute is taking it back, or has.
    pub preempted: bool,
    /// Read only for pre-flight.
    pub labels: BTreeMap<String, String>,
}

/// A ReplicaSet, a StatefulSet or a DaemonSet that has, or has just had, replicas.
#[derive(Debug, Clone, Default)]
pub struct Workload {
    /// A hash of its uid.
    pub id: u32,
    /// Such as "Deployment shop/web". A ReplicaSet goes by its owner's name.
    pub name: String,
    pub is_daemon_set: bool,
    pub created: i64,
    pub desired: usize,
    /// A hash of the revision of its pod template.
    pub template: u16,
    /// Why its controller cannot create a pod.
    pub refusal: Option<String>,
    pub pods: Vec<Pod>,
}

#[derive(Debug, Clone, Default)]
pub struct Pod {
    /// A hash of its uid.
    pub id: u32,
    pub name: Box<str>,
    /// The `id` of its node.
    pub node: Option<u32>,
    pub created: i64,
    pub phase: Phase,
    /// When it last turned Ready, or unready.
    pub since: i64,
    /// When a container that has restarted more than once last did.
    pub last_restart: Option<i64>,
    /// Kubernetes' own reason why it is unready or restarts.
    pub reason: Option<Box<str>>,
    /// The positions of the first two budgets that cover it.
    pub budgets: [Option<u32>; 2],
    /// Read only for pre-flight.
    pub spec: Option<Arc<PodSpec>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Phase {
    #[default]
    Ready,
    Unready,
    Terminating,
    Failed,
}

#[derive(Debug, Clone, Default)]
pub struct Budget {
    pub namespace: String,
    pub name: String,
    pub allows_eviction: bool,
    pub min_available: Option<Amount>,
    pub max_unavailable: Option<Amount>,
    /// How many pods Kubernetes expects it to cover. `None` until it has counted.
    pub expected_pods: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Amount {
    Pods(usize),
    Percent(usize),
}

impl Amount {
    /// A budget rounds up.
    pub fn of(self, replicas: usize) -> usize {
        match self {
            Self::Pods(count) => count,
            Self::Percent(percent) => replicas.saturating_mul(percent).div_ceil(100),
        }
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pods(count) => count.fmt(f),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Backend {
    /// Such as "APIService v1beta1.metrics.k8s.io".
    pub name: String,
    /// Why it is down.
    pub down: Option<String>,
}

impl Reading {
    /// What could not be read, if anything.
    pub fn unknown(&self, queries: &[Query]) -> Option<Unknown> {
        let of_cluster = self.snapshot.as_ref().err().map(|why| Unknown { is_query: false, message: why.clone() });
        of_cluster.or_else(|| {
            let (query, why) =
                queries.iter().zip(&self.queries).find_map(|(query, answer)| Some((query, answer.as_ref().err()?)))?;
            Some(Unknown { is_query: true, message: format!("query {}: {why}", query.name) })
        })
    }
}

impl Pod {
    /// Whether it is, or is meant to become, a replica.
    pub fn is_live(&self) -> bool {
        matches!(self.phase, Phase::Ready | Phase::Unready)
    }
}

/// What pre-flight needs of a pod's spec. Pods of one template share it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct PodSpec {
    pub git_repo_volume: Option<String>,
    /// An `emptyDir` on disk, or a `hostPath` that is written, unless the pod says that it is safe to evict.
    pub local_volume: Option<String>,
    pub runtime_socket: Option<String>,
    pub has_exec_probe: bool,
    /// A node must meet all requirements of one of these. Empty if any node will do.
    pub node_terms: Vec<Vec<LabelNeed>>,
    pub claims: Vec<String>,
    /// The CSI drivers of volumes that have no claim.
    pub drivers: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct LabelNeed {
    pub key: String,
    /// Empty if any value will do.
    pub values: Vec<String>,
}
