//! What the annotations `cancel`, `rollback` and `retry` would act on.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::reason::Reason;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct UndoStatus {
    /// The value for the cancel annotation. Absent if nothing can be stopped, or if pools are on the way to different versions.
    pub cancel: Option<String>,
    /// Likewise, for the rollback annotation.
    pub rollback: Option<String>,
    /// The value for the downgrade annotation, which beside that rollback takes back the pools that have finished.
    pub downgrade: Option<String>,
    /// Those that have begun and not finished, those of the last seven days that can be taken back, then the next planned one of the control plane and of each pool.
    pub upgrades: Vec<UpgradeStatus>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UpgradeStatus {
    /// cluster/NAME or nodePool/NAME, by the names in GKE.
    pub target: String,
    pub to: String,
    /// Planned, Running, Soaking, Stopped or Finished.
    #[schemars(with = "String")]
    pub state: UpgradeState,
    /// The value for cancel or rollback on this pool alone.
    pub named_as: String,
    /// The version that a pool is downgraded to, if it has finished or finishes before it can be stopped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub back_to: Option<String>,
    /// The value for the downgrade annotation that does so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub downgrade: Option<String>,
    /// Why GKE cannot stop or undo it just now.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum UpgradeState {
    Planned,
    Running,
    Soaking,
    Stopped,
    Finished,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FailureStatus {
    /// cluster/NAME or nodePool/NAME, by the names in GKE.
    pub target: String,
    #[schemars(with = "String")]
    pub reason: Reason,
    pub message: String,
}
