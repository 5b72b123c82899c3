//! `spec.rollout.verify`, and what status shows of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Verify {
    /// With false, no step is watched. Default: true.
    pub enabled: Option<bool>,
    /// How long all must stay well after a step. Default: 5m.
    pub settle: Option<String>,
    /// How long a replica may be down. Default: 10m.
    pub timeout: Option<String>,
    /// Pause a surge roll after its first nodes, and after each that moves a workload which has not yet run on a new one. Default: true.
    pub canary: Option<bool>,
    /// Rollback also undoes the upgrade that did harm. Default: Halt.
    pub on_failure: Option<OnFailure>,
    /// Namespaces whose workloads are not judged.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignore_namespaces: Vec<String>,
    /// PromQL queries that must stay within their bounds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub queries: Vec<Query>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum OnFailure {
    #[default]
    Halt,
    Rollback,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[expect(clippy::struct_field_names, reason = "users write these names")]
pub struct Query {
    /// What status calls it.
    pub name: String,
    /// PromQL. $project, $location and $cluster are filled in.
    pub query: String,
    /// No sample may be below this.
    pub min: Option<f64>,
    /// No sample may be above this.
    pub max: Option<f64>,
    /// A name from the operator's --prometheus. Default: Google's Managed Prometheus in the cluster's project.
    pub source: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct VerificationStatus {
    /// The steps, or GKE's own operations, that are being verified.
    pub steps: Vec<String>,
    /// What is down and may be the steps' doing, longest first. At most three replicas of a workload are listed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub down: Vec<Down>,
    /// The budgets that keep a node from being drained, each with a pod that it holds there.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocked_drains: Vec<Down>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub queries: Vec<QueryValue>,
    /// How many of the workloads that the steps have touched were judged.
    #[serde(default)]
    pub judged: usize,
    /// How many of them could not be.
    #[serde(default)]
    pub not_judged_count: usize,
    /// The first 20 of those.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_judged: Vec<NotJudged>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct NotJudged {
    /// Such as "Deployment shop/web".
    pub object: String,
    pub reason: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Down {
    /// Such as "Deployment shop/web".
    pub object: String,
    pub reason: String,
    /// For how long this has been observed.
    pub seconds: i64,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct QueryValue {
    pub name: String,
    /// The sample, or the lowest and the highest of several.
    pub value: String,
}
