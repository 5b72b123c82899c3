//! What cannot be read back from GKE, kept in a cluster's status.
//!
//! Users store this, so later releases must read it: add fields with defaults, and rename none.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use schemars::{Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    Action, Impact,
    history::{HistoryEntry, StepDetails},
    preflight_record::PreflightRecord,
    verification::Verification,
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Memory {
    /// Whether the object has created or adopted a cluster. `None` after a restore, until GKE has been asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claimed: Option<bool>,
    /// GKE's id of the cluster, once it has been seen running.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster_id: Option<String>,
    /// When the cluster was first found missing, and so due to be created.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub absent_since: Option<Timestamp>,
    /// The end of the last operation taken into account, by GKE's clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operations_seen_until: Option<Timestamp>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Attempt>,
    /// Pools left with mixed nodes, by their name in GKE.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub unfinished: BTreeMap<String, Unfinished>,
    /// The running rolls that were seen to be cancelled. Their end may not say so.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub aborting: BTreeSet<String>,
    /// The pools whose version and settings GKE did not change in one call.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub separate_rolls: BTreeSet<String>,
    /// The hash of the create-only settings that a pool was created from, until the pool is seen to match its spec.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub origins: BTreeMap<String, String>,
    /// What each plan id or version that an annotation names still covers. Empty once it is used up.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub grants: BTreeMap<String, Vec<String>>,
    /// The retry annotations already obeyed, by object.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub retries: BTreeMap<String, String>,
    /// When each problem that stalls only with time began.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub problems: BTreeMap<String, Timestamp>,
    /// When the cluster converged on each recent version, oldest first. Later waves soak from these times.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub converged: Vec<Convergence>,
    /// Since when GKE could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unreadable_since: Option<Timestamp>,
    /// Since when that has been for a reason that needs a person.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused_since: Option<Timestamp>,
    /// The connection objects that may exist, as `kind/namespace/name`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub connections: Vec<String>,
    /// Until when a create call that got no answer may still take effect, by pool. The cluster's key is empty.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub lost_creates: BTreeMap<String, Timestamp>,
    /// Under `undeclaredPools: Follow`, when each live pool was first seen without an object.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub undeclared_since: BTreeMap<String, Timestamp>,
    /// The versions that a pool's `cancel`, `rollback` or `downgradeFrom` stops, and which does. Later waves read this.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub halted: BTreeMap<String, String>,
    /// The value of `take-over`, once this object has owned the cluster with it set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub take_over_used: Option<String>,
    /// A digest of each annotation that has been checked for matching nothing, so that it gets one warning at most.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub annotations_checked: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verification: Option<Verification>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preflight: Option<PreflightRecord>,
    /// The live exclusion named `gke-operator` is our work, so `autoUpgrades: Allow` removes it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub wrote_exclusion: bool,
    /// With `appliesTo: [Settings]`, when each disruptive change of settings was first planned, by its digest.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub settings_since: BTreeMap<String, Timestamp>,
    /// Stored as `status.history`.
    #[serde(skip)]
    pub history: Vec<HistoryEntry>,
    /// What a later release has stored here.
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
    /// Entries of the memory and the history that could not be decoded, in the shape of a status. They are written back.
    #[serde(skip)]
    pub undecoded: Value,
}

/// A step that was sent, or was about to be.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    pub action: Action,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pool: Option<String>,
    /// What the step is called in messages.
    pub summary: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    pub impact: Impact,
    /// A digest of each change that the step makes.
    pub parts: Vec<String>,
    /// A digest of the live versions. A refusal may no longer hold once they change.
    pub context: String,
    pub state: AttemptState,
    /// When `state` was entered.
    pub since: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    /// The last failure. It stays through a retry, to count from.
    #[serde(rename = "setback", default, skip_serializing_if = "Option::is_none")]
    pub last_failure: Option<LastFailure>,
    /// What the history is to say of it, once it has an operation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub details: Option<StepDetails>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum AttemptState {
    /// GKE may or may not have the request.
    Unanswered,
    Running,
    /// The answer was lost, and an operation that looks like ours is running.
    Presumed,
    Succeeded,
    Failed,
}

impl Attempt {
    pub fn is_running(&self) -> bool {
        matches!(self.state, AttemptState::Running | AttemptState::Presumed)
    }

    /// Whether GKE is, or may be, at work on it.
    pub fn is_open(&self) -> bool {
        self.is_running() || self.state == AttemptState::Unanswered
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LastFailure {
    pub kind: FailureKind,
    pub message: String,
    pub count: u32,
    pub since: Timestamp,
    pub retry_at: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum FailureKind {
    /// Another operation is in the way.
    Busy,
    /// The resource changed, or came to exist, since it was read.
    Outdated,
    Absent,
    /// No usable answer. A write may have happened.
    Transient,
    RateLimited,
    Unauthenticated,
    Denied,
    Quota,
    Stockout,
    Invalid,
    /// An operation that ended badly, or a refusal of no other kind.
    Failed,
}

/// A roll that failed or was cancelled.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Unfinished {
    pub message: String,
    /// The roll is known to have changed settings, not the version.
    #[serde(default)]
    pub settings_only: bool,
    /// The roll was a rollback of ours.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rolling_back: bool,
    /// Where it was going, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Someone cancelled it in GKE, and has until then to say so in an annotation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resume_at: Option<Timestamp>,
    /// Someone else's operation has since succeeded, and may or may not have been a rollback.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub maybe_undone: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Convergence {
    pub version: String,
    pub since: Timestamp,
}

/// Keeps the memory's layout out of the CRD, so that an operator newer than its CRD loses none of it.
pub fn opaque(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}
