//! `status.history`.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{action::Action, reason::Reason};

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
    /// Who gave the order that let it start: approve, rush, run-now or rollback. Only the command line records a name.
    pub approved_by: Option<String>,
    /// Where that order came from: CommandLine, ArgoCD, Manifest for an annotation that belongs in Git, or Unsigned.
    #[schemars(with = "Option<String>")]
    pub order_source: Option<OrderSource>,
    /// The gates that would have held it, but for rush or run-now.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub passed_gates: Vec<PassedGate>,
    /// Passed, Failed, or Unseen if the workloads were never read. Absent until then, and with verification off.
    #[schemars(with = "Option<String>")]
    pub verification: Option<Verdict>,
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum OrderSource {
    CommandLine,
    #[serde(rename = "ArgoCD")]
    ArgoCd,
    Manifest,
    /// A live annotation that was set some other way, such as with kubectl.
    Unsigned,
}

impl OrderSource {
    /// Can follow "approved".
    pub(crate) fn describe(self, name: Option<&str>) -> String {
        match (name, self) {
            (Some(name), _) => format!("by {name}"),
            (None, Self::ArgoCd) => "in Argo CD".to_owned(),
            (None, Self::Manifest) => "in the manifest".to_owned(),
            (None, _) => "with no name".to_owned(),
        }
    }
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PassedGate {
    #[schemars(with = "String")]
    pub reason: Reason,
    /// What the step would have waited for.
    pub message: String,
    /// rush or run-now.
    pub order: String,
    /// Who gave that order.
    pub by: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Passed,
    Failed,
    Unseen,
}
