//! `status.history`.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::action::Action;

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HistoryEntry {
    #[schemars(with = "String")]
    pub action: Action,
    /// cluster/NAME or nodePool/NAME, by the names in GKE.
    pub target: String,
    pub from: Option<String>,
    pub to: Option<String>,
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub start_time: Option<Timestamp>,
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub end_time: Option<Timestamp>,
    /// Running, Paused, Succeeded, Failed, Cancelled, Refused by GKE, Harmful to the workloads, or Unknown if GKE has no record of the end.
    #[schemars(with = "String")]
    pub result: StepResult,
    /// Operator, GKE or Other.
    #[schemars(with = "String")]
    pub started_by: StartedBy,
    /// GKE's name for the operation.
    pub operation: Option<String>,
    /// The settings that an upgrade carried, or that forced a replacement.
    pub changes: Option<String>,
    /// Why it failed.
    pub message: Option<String>,
    /// The value of the approve annotation that let it start.
    pub approval: Option<String>,
    /// The findings that rollout.preflight.accept passed, each with the reason given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accepted_findings: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum StepResult {
    Running,
    Paused,
    Succeeded,
    Failed,
    Cancelled,
    Refused,
    Harmful,
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum StartedBy {
    Operator,
    #[serde(rename = "GKE")]
    Gke,
    Other,
}
