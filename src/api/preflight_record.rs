//! The part of `status.memory` that pre-flight keeps. Its size is bounded, whatever the cluster's.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::preflight::Finding;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct PreflightRecord {
    /// A digest of the steps and the acceptances that were last checked. Empty until the first check.
    pub basis: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_read: Option<Timestamp>,
    /// Stored as `status.findings`.
    #[serde(skip)]
    pub findings: Vec<Finding>,
    /// How many are blocking, warnings and accepted, with those that `findings` has no room for.
    pub counts: [usize; 3],
    /// Why the cluster could not be read the last time.
    #[serde(skip_serializing_if = "Option::is_none")]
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
