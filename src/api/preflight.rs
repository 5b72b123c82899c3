//! `spec.rollout.preflight`, and the findings in status.

use std::fmt;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Preflight {
    /// With false, nothing is checked. Default: true.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub enabled: Option<bool>,
    /// Warn reports the same findings, and holds no step. Default: Enforce.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<PreflightMode>,
    /// The findings that hold no step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accept: Vec<Acceptance>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum PreflightMode {
    #[default]
    Enforce,
    Warn,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Acceptance {
    /// The check, as status.findings names it.
    pub check: Check,
    /// The object, as status.findings names it. Unset: every finding of the check.
    pub object: Option<String>,
    /// When the acceptance ends. Unset: never.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub until: Option<Timestamp>,
    /// Why the risk is taken. It is kept in status.history.
    pub reason: Option<String>,
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::EnumString,
    strum::VariantNames,
)]
pub enum Check {
    #[default]
    BlockingBudget,
    BrokenWebhook,
    RemovedApi,
    RemovedFeature,
    NoPlace,
    NoRoom,
    PausedByGoogle,
    LocalData,
    Deadline,
    RunningWork,
    BarePod,
    DormantChange,
    LostNodeLabel,
    PendingRevision,
    LoneWebhookBackend,
    WideWebhook,
    NoHeadroom,
    NoBudget,
    ColocatedReplicas,
    SingleReplica,
    RuntimeChange,
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    #[schemars(with = "String")]
    pub check: Check,
    /// Blocking, Warning or Accepted.
    #[schemars(with = "String")]
    pub severity: Severity,
    /// What rollout.preflight.accept takes, such as db/postgres or nodePool/general.
    pub object: String,
    /// What will happen, and what to do.
    pub message: String,
    /// For a Deadline, when it falls.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub deadline: Option<Timestamp>,
}

/// From the worst.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Severity {
    #[default]
    Blocking,
    Warning,
    Accepted,
}
