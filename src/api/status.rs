//! What the two resources report.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    Action, Impact, VerificationStatus,
    history::HistoryEntry,
    notice::Notice,
    preflight::Finding,
    reason::Reason,
    undo::{FailureStatus, UndoStatus},
};

pub const READY: &str = "Ready";
pub const CONVERGED: &str = "Converged";
pub const AVAILABLE: &str = "Available";
pub const RECONCILING: &str = "Reconciling";
pub const STALLED: &str = "Stalled";
pub const VERIFIED: &str = "Verified";
pub const UPGRADEABLE: &str = "Upgradeable";

/// What the operator last saw in GKE, and what it is doing.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GkeClusterStatus {
    /// The generation that the conditions speak of; -1 until the operator has looked.
    pub observed_generation: Option<i64>,
    /// Ready, Converged, Available, Reconciling and Stalled; and Verified and Upgradeable, unless their checks are off.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    pub control_plane_version: Option<String>,
    /// The minor that the control plane still behaves as, while a two-step upgrade soaks.
    pub emulated_version: Option<String>,
    pub oldest_node_version: Option<String>,
    /// Where the plan takes the control plane.
    pub target_version: Option<String>,
    /// The live release channel; UNSPECIFIED for none.
    pub channel: Option<String>,
    pub endpoint: Option<String>,
    /// Every step between live GKE and the specs of the cluster and its pools. Absent if there is none.
    pub plan: Option<PlanStatus>,
    /// Each gate that holds a step, or an upgrade that is not planned yet. The cluster may be Ready meanwhile.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waits: Vec<WaitStatus>,
    /// What cancel and rollback would name. Absent if no upgrade is planned, running or unfinished.
    pub undo: Option<UndoStatus>,
    /// What retry would forget.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<FailureStatus>,
    /// Every live pool, with an object or without.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub node_pools: Vec<PoolSummary>,
    /// How many of its GkeNodePools are Ready, of how many, such as 2/3.
    pub ready_pools: Option<String>,
    /// Since when the cluster and all its GkeNodePools have been Ready.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub ready_since: Option<Timestamp>,
    /// Running operations, whoever started them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub operations: Vec<OperationStatus>,
    /// What GKE itself has in store for the cluster.
    pub outlook: Option<Outlook>,
    /// How the workloads fare, while a step is being verified.
    pub verification: Option<VerificationStatus>,
    /// What rollout.preflight found on the plan's path, or with no plan on the way to the next minor, worst first. At most 50.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// The last 20 disruptive or destructive steps, whoever started them, newest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<HistoryEntry>,
    /// What has yet to reach the operator's --notify-url. Not an interface.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) notices: Vec<Notice>,
    /// The reason of each stall that a notice has told of, by GkeNodePool; the cluster's key is a dot. Not an interface.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) announced_stalls: BTreeMap<String, String>,
    /// The operator's notes on what GKE cannot tell it. Not an interface.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    #[schemars(schema_with = "opaque")]
    pub(crate) memory: Value,
    /// Entries of a later release, which are written back.
    #[serde(skip)]
    pub(crate) undecoded_history: Value,
    /// The fields of a later release.
    #[serde(flatten)]
    #[schemars(skip)]
    pub(crate) unknown: Map<String, Value>,
}

/// Keeps the memory's layout out of the CRD, so that an operator newer than its CRD loses none of it.
fn opaque(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

/// What the operator last saw in GKE, and what it is doing.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GkeNodePoolStatus {
    /// The generation that the conditions speak of; -1 until the operator has looked.
    pub observed_generation: Option<i64>,
    /// Ready, Converged, Available, Reconciling and Stalled.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    pub version: Option<String>,
    /// Where the plan takes the pool.
    pub target_version: Option<String>,
    /// The pool's name in GKE, which gains a suffix when the pool is replaced.
    pub pool_name: Option<String>,
    /// Running operations on this pool, whoever started them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub operations: Vec<OperationStatus>,
    /// Whether this object has created or taken on a pool. If not, deleting it needs no call to GKE.
    pub claimed: Option<bool>,
    /// The fields of a later release.
    #[serde(flatten)]
    #[schemars(skip)]
    pub(crate) unknown: Map<String, Value>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    #[serde(rename = "type")]
    pub type_: String,
    /// True, False or Unknown.
    pub status: String,
    pub reason: String,
    pub message: String,
    pub observed_generation: Option<i64>,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub last_transition_time: Timestamp,
}

pub fn condition<'a>(conditions: &'a [Condition], type_: &str) -> Option<&'a Condition> {
    conditions.iter().find(|condition| condition.type_ == type_)
}

pub fn is_true(conditions: &[Condition], type_: &str) -> bool {
    condition(conditions, type_).is_some_and(|condition| condition.status == "True")
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanStatus {
    /// What the approve and run-now annotations take.
    pub id: String,
    /// The id has been used. It counts again once no annotation has named it for a moment.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub id_used: bool,
    pub steps: Vec<StepStatus>,
    /// How many later steps are left out, to keep the object small. A step that destroys is never among them.
    #[schemars(with = "Option<i32>")]
    pub omitted_steps: Option<usize>,
    /// How long the steps will take once nothing holds them, such as 2h15m. It goes by node counts and surge settings.
    pub estimated_duration: Option<String>,
    /// Since when a step has been waiting for approval.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub approval_requested_time: Option<Timestamp>,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StepStatus {
    #[schemars(with = "String")]
    pub action: Action,
    /// cluster/NAME or nodePool/NAME, by the names in GKE.
    pub target: String,
    pub from: Option<String>,
    pub to: Option<String>,
    pub impact: Impact,
    pub waiting_for: Option<String>,
    /// That wait's reason, as conditions name it.
    #[schemars(with = "Option<String>")]
    pub waiting_reason: Option<Reason>,
    /// Approval is among the things that it waits for, first or not.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_approval: bool,
    /// What the step will do that may come as a surprise.
    pub warning: Option<String>,
    /// What else to know of the step, such as that it rolls a pool's nodes a second time.
    pub note: Option<String>,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct WaitStatus {
    /// As conditions name it, but WaitingForSlot for a cap on rollouts, and ClusterNotFound for an empty earlier wave.
    #[schemars(with = "String")]
    pub reason: Reason,
    /// What is waited for.
    pub message: String,
    /// When time alone ends it.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub until: Option<Timestamp>,
}

impl StepStatus {
    pub(crate) fn awaits_approval(&self) -> bool {
        self.waiting_reason == Some(Reason::WaitingForApproval)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PoolSummary {
    pub name: String,
    pub version: String,
    /// Whether a GkeNodePool manages it.
    pub managed: bool,
    /// An upgrade has stopped half way, so some nodes may run an earlier version.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unfinished: bool,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OperationStatus {
    pub name: String,
    #[serde(rename = "type")]
    pub type_: String,
    /// cluster/NAME or nodePool/NAME, by the names in GKE.
    pub target: String,
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub start_time: Option<Timestamp>,
    /// Such as "3/9 nodes", and the phase of a blue-green roll.
    pub progress: Option<String>,
    /// When a roll will end, if it keeps its pace.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub estimated_end_time: Option<Timestamp>,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outlook {
    /// When GKE forces the next minor: the end of extended support in the EXTENDED channel, else of standard support.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub end_of_support: Option<Timestamp>,
    /// GKE's next minor auto-upgrade.
    pub minor_target_version: Option<String>,
    /// GKE's next patch auto-upgrade.
    pub patch_target_version: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub auto_upgrade_status: Vec<String>,
    /// Why GKE has paused its auto-upgrades.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paused_reasons: Vec<String>,
    /// When the exclusion of rollout.autoUpgrades: Gated ends, unless it is renewed.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub gated_until: Option<Timestamp>,
}
