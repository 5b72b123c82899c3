//! What the checks have seen of a cluster's workloads, and keep from one read to the next.
//!
//! These are stored within `status.memory`, so no field is ever renamed. Their size is bounded, whatever the cluster's.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::api::Finding;

/// What was well before the steps.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Baseline {
    /// The second in which the newest object was created, by the cluster's own clock. Whatever is younger is new.
    pub newest: i64,
    /// A packed table: see `checks::baseline`.
    pub workloads: String,
    /// The table is full, so a workload that it lacks may have been well.
    pub is_partial: bool,
    /// The pools whose replicas the table has counted.
    pub pools: Vec<String>,
    /// The lost nodes whose replicas have been taken out of it.
    pub lost_nodes: Vec<u32>,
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
    /// How much of that has passed since a pod that is Ready just now last restarted.
    #[serde(default)]
    pub respite_millis: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum SymptomKind {
    Down,
    /// A new node, or a DaemonSet on one. Every node that an autoscaler adds begins so.
    Starting,
    Query,
    BlockedDrain,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct PreflightRecord {
    /// A digest of the steps and the acceptances that were last checked. Empty until the first check.
    pub basis: String,
    pub next_read: Option<Timestamp>,
    /// Stored as `status.findings`.
    #[serde(skip)]
    pub findings: Vec<Finding>,
    /// How many are blocking, warnings and accepted, with those that `findings` has no room for.
    pub counts: [usize; 3],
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
