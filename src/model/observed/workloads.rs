//! What was read inside a cluster. Only what is judged is kept, and times are seconds since 1970.

use std::{collections::BTreeMap, fmt, sync::Arc};

use jiff::Timestamp;

use super::placement::{NodeTerms, Toleration};
use crate::{api::Query, model::evidence::Unknown, version::Version};

#[derive(Debug, Clone)]
pub struct Reading {
    pub at: Timestamp,
    pub snapshot: Result<Snapshot, Unread>,
    /// In the order of the spec's queries: the lowest and the highest sample, or why there is none.
    pub queries: Vec<Result<(f64, f64), String>>,
}

#[derive(Debug, Clone)]
pub enum Unread {
    /// The first lists are under way. Their end brings on a reconcile.
    Pending,
    Failed(String),
}

#[derive(Debug, Clone, Default)]
pub struct Snapshot {
    pub nodes: Vec<Node>,
    pub workloads: Vec<Workload>,
    pub budgets: Vec<Budget>,
    /// The Services of webhooks that fail closed, and aggregated APIs.
    pub backends: Vec<Backend>,
    /// Every pod that has ended since then is among the departures.
    pub complete_since: Timestamp,
}

#[derive(Debug, Clone, Default)]
pub struct Node {
    /// A hash of its name.
    pub id: u32,
    /// A hash that also changes when GKE rebuilds the machine under the same Node object.
    pub boot: u32,
    pub name: String,
    pub pool: String,
    pub version: Option<Version>,
    /// When it was created, or last turned Ready or unready.
    pub since: i64,
    /// Why it is not Ready.
    pub unready: Option<String>,
    pub cordoned: bool,
    /// Compute is taking it back, or the autoscaler is removing it.
    pub is_lost: bool,
    pub is_spot: bool,
    /// Read only for pre-flight.
    pub labels: BTreeMap<String, String>,
}

/// Pods that stand in for each other. A custom resource that owns a Deployment and a Job is two of these, with one name.
#[derive(Debug, Clone, Default)]
pub struct Workload {
    /// A hash of names, so that it is the same when the workload is made again.
    pub id: u32,
    /// The topmost controller, such as "Deployment shop/web". For pre-flight, the one that people scale.
    pub name: String,
    pub shape: Shape,
    /// GKE manages it.
    pub is_addon: bool,
    /// `None` if its controller is not read, or has no count of replicas.
    pub desired: Option<usize>,
    /// One of its Jobs would fail if a pod were evicted.
    pub fails_on_eviction: bool,
    /// Its controller gives a new template only to the pods that someone deletes.
    pub updates_on_delete: bool,
    /// The templates that its controllers make pods from, or have completed a run of.
    pub revisions: Vec<Revision>,
    /// Since when, and why, its controller cannot create a pod.
    pub refusal: Option<(i64, String)>,
    pub pods: Vec<Pod>,
    /// The pods that have ended of late.
    pub departures: Vec<Departure>,
    pub incidents: Vec<Incident>,
    /// When a run last succeeded.
    pub last_success: Option<i64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Shape {
    #[default]
    Replicas,
    /// One pod on each node that it selects.
    Daemons,
    /// Pods that nothing need replace: those of Jobs, those that have an owner each, and those that have none.
    Runs,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Revision {
    pub template: u16,
    /// A hash of the controller's uid, and when that was created.
    pub controller: u32,
    pub created: i64,
    pub has_succeeded: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Pod {
    /// A hash of its uid.
    pub id: u32,
    pub name: Arc<str>,
    /// The `id` of its node.
    pub node: Option<u32>,
    /// A hash of the template that it was made from.
    pub template: u16,
    pub created: i64,
    pub phase: Phase,
    /// When it last turned Ready, or unready.
    pub since: i64,
    /// One of its containers has been started.
    pub has_run: bool,
    /// A container has crashed, or cannot be started.
    pub has_error: bool,
    /// It ends by itself, and is annotated as not safe to evict.
    pub asks_to_finish: bool,
    /// Until when its startup probe, or its grace period for ending, allows it to be as it is.
    pub allowed_until: Option<i64>,
    /// When a container that has restarted more than once last did.
    pub last_restart: Option<i64>,
    /// Kubernetes' own reason why it is unready or restarts.
    pub reason: Option<Arc<str>>,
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

/// A live pod was deleted, or stopped from outside.
#[derive(Debug, Clone)]
pub struct Departure {
    /// As it was before.
    pub pod: Pod,
    pub pool: String,
    pub cause: Cause,
    /// By the cluster's clock.
    pub at: i64,
    /// By ours.
    pub seen: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Evicted,
    /// It was deleted from a cordoned node: by its operator, or by GKE after its hour.
    Cordoned,
    /// Its node was preempted, failed or was scaled away, or a more important pod took its place.
    Lost,
    Other,
}

/// A failure that is over by the time it is seen.
#[derive(Debug, Clone)]
pub struct Incident {
    pub kind: IncidentKind,
    /// When the container or the run began, and when it ended.
    pub began: i64,
    pub ended: i64,
    pub node: Option<u32>,
    pub template: u16,
    /// Such as "pod web-0: OOMKilled".
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IncidentKind {
    OutOfMemory,
    Restart,
    /// A CronJob's Job failed.
    FailedRun,
    FailedPod,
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
    /// Why Kubernetes cannot count them. It then allows no eviction.
    pub sync_failure: Option<String>,
    /// `unhealthyPodEvictionPolicy: AlwaysAllow`.
    pub lets_unready_pods_go: bool,
    /// The kind of the object that it is made from, such as a database's.
    pub owner: Option<String>,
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
    /// Its Service's.
    pub namespace: String,
    /// The `id`s of the nodes that its endpoints are on, ready or not.
    pub nodes: Vec<u32>,
    /// Why it is down.
    pub down: Option<String>,
}

impl Reading {
    pub fn is_pending(&self) -> bool {
        matches!(self.snapshot, Err(Unread::Pending))
    }

    /// What could not be read, if anything.
    pub fn unknown(&self, queries: &[Query]) -> Option<Unknown> {
        if let Err(Unread::Failed(why)) = &self.snapshot {
            return Some(Unknown { is_query: false, message: why.clone() });
        }
        let mut answers = queries.iter().zip(&self.queries);
        let (query, why) = answers.find_map(|(query, answer)| Some((query, answer.as_ref().err()?)))?;
        Some(Unknown { is_query: true, message: format!("query {}: {why}", query.name) })
    }
}

impl Pod {
    /// Whether it is, or is meant to become, a replica.
    pub fn is_live(&self) -> bool {
        matches!(self.phase, Phase::Ready | Phase::Unready)
    }
}

/// What pre-flight needs of a pod. Pods of one template share it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct PodSpec {
    pub role: Role,
    /// Its annotation `cluster-autoscaler.kubernetes.io/safe-to-evict`.
    pub is_safe_to_evict: Option<bool>,
    /// How many whole minutes it took to turn Ready, or is made to wait for its first probe.
    pub minutes_to_start: i64,
    pub git_repo_volume: Option<String>,
    /// An `emptyDir` on disk, or a `hostPath`, that holds data.
    pub local_volume: Option<String>,
    pub runtime_socket: Option<String>,
    /// An exec probe has the default timeout of one second.
    pub has_short_exec_probe: bool,
    pub node_terms: NodeTerms,
    pub tolerations: Vec<Toleration>,
    pub claims: Vec<String>,
    /// The CSI drivers of volumes that have no claim.
    pub drivers: Vec<String>,
}

/// What a pod's name and labels say that it is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Role {
    #[default]
    App,
    /// It acts on the cluster or reports on it, and catches up after a pause.
    Controller,
    /// It directs the other pods of its owner.
    Leader,
}
