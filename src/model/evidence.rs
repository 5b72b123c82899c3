//! What the checks have seen of a cluster's workloads, and keep from one read to the next.
//!
//! These are stored within `status.memory`, so no field is ever renamed. Their size is bounded, whatever the cluster's.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::api::{Finding, NotJudged};

/// What the workloads were like before the steps, and what has happened to them since.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Baseline {
    /// Packed: see `checks::verification::baseline`.
    pub table: Option<String>,
    /// The table has taken in all that happened until then.
    pub read_at: Option<Timestamp>,
    /// The table is full, so a workload that it lacks may have been well.
    pub is_partial: bool,
    /// The fields of the first stored format, until the next read turns them into a table.
    #[serde(flatten)]
    pub first_format: Map<String, Value>,
}

/// Which of the workloads that the steps have touched could be judged.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Coverage {
    pub judged: usize,
    pub not_judged: usize,
    /// The first few that were not.
    pub named: Vec<NotJudged>,
}

/// Why a roll is paused. A text is a workload's name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum PauseCause {
    Canary,
    Untried(String),
    Failure(String),
    Work(String),
    Window,
}

/// Where a pool's roll stands, at the last read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Round {
    /// GKE has begun to drain a node since the version was last sent.
    pub has_begun: bool,
    /// There are old nodes that it has not begun.
    pub has_more_nodes: bool,
    /// A workload that this round moves, whose other replicas nothing protects, and which has not yet run on a new node.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub untried: Option<String>,
    /// How many workloads have replicas in the pool, and how many of those run on a new node.
    pub workloads: usize,
    pub tried: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Unknown {
    /// The cluster itself could be read.
    pub is_query: bool,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Symptom {
    /// Tells one replica from the next, so that each has its own clock.
    pub key: u32,
    pub kind: SymptomKind,
    pub object: String,
    pub reason: String,
    /// For how long it has been observed.
    pub millis: i64,
    /// How much of that does not count: the time since a pod that is Ready last restarted, or the hour that GKE gives a budget.
    #[serde(default)]
    pub respite_millis: i64,
    /// How much of it a startup probe, or a grace period, has allowed.
    #[serde(default)]
    pub allowed_millis: i64,
    /// What only the read that found it needs.
    #[serde(skip)]
    pub origin: Origin,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Origin {
    /// The key of the step that it belongs to. `None` if it could be any step's.
    pub step: Option<String>,
    pub workload: Option<u32>,
    /// It may have been so before the step, so nothing is undone for it.
    pub is_doubtful: bool,
    /// It shows an error, and is not only on its way.
    pub is_failing: bool,
    /// A startup probe or a grace period still allows it.
    pub is_allowed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum SymptomKind {
    Down,
    /// A new node or pod that shows no error yet. Autoscalers and CronJobs add these all the time.
    Starting,
    /// A failure that comes and goes has come a second time.
    Recurring,
    Query,
    BlockedDrain,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct PreflightRecord {
    /// A digest of the steps and the acceptances that were last checked. Empty until the first check.
    pub basis: String,
    /// With no step planned, the minor that the cluster is checked against.
    pub next_minor: Option<String>,
    pub next_read: Option<Timestamp>,
    /// Stored as `status.findings`.
    #[serde(skip)]
    pub findings: Vec<Finding>,
    /// How many are blocking, warnings and accepted, with those that `findings` has no room for.
    pub counts: [usize; 3],
    /// The first few that block the plan or the next minor, each as its check and its object.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blockers: Vec<String>,
    /// Why the cluster could not be read the last time.
    pub unknown: Option<String>,
    /// By `group/version/resource`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub removed_apis: BTreeMap<String, ApiUse>,
}

/// The calls of an API that a minor on the path removes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ApiUse {
    pub removed_in: String,
    /// By the start time of the API server's replica, since each counts alone.
    pub counts: BTreeMap<String, u64>,
    /// When a count was last seen to have risen.
    pub since: Timestamp,
    /// A read at least an hour after that saw no rise.
    pub is_quiet: bool,
}
