//! What pre-flight reads, beside what verification does.

use std::collections::BTreeMap;

use super::workloads::Snapshot;

/// One read for pre-flight. Each error says why that source could not be read.
#[derive(Debug, Clone)]
pub struct Inspection {
    pub inside: Result<(Snapshot, Details), String>,
    pub capacity: Result<Capacity, String>,
    /// Why GKE has paused its own upgrades.
    pub paused_reasons: Result<Vec<String>, String>,
}

#[derive(Debug, Clone)]
pub struct Details {
    /// Only those that fail closed.
    pub webhooks: Vec<Webhook>,
    /// By `namespace/name` of the claim.
    pub volumes: Result<BTreeMap<String, Volume>, String>,
    pub deprecated_calls: Result<DeprecatedCalls, String>,
}

#[derive(Debug, Clone, Default)]
pub struct Webhook {
    pub configuration: String,
    pub name: String,
    /// The namespace and the name, unless it is called by URL.
    pub service: Option<(String, String)>,
    pub backend: WebhookBackend,
    pub rules: Vec<WebhookRule>,
    /// Whether its object selector lets an object with no labels through to it.
    pub selects_any_object: bool,
    pub selects_system_namespaces: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum WebhookBackend {
    /// Also one outside the cluster, which cannot be judged.
    #[default]
    Up,
    NoEndpoint,
    NoService,
}

#[derive(Debug, Clone, Default, serde::Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct WebhookRule {
    pub api_groups: Vec<String>,
    pub resources: Vec<String>,
    pub scope: String,
}

#[derive(Debug, Clone, Default)]
pub struct Volume {
    pub driver: Option<String>,
    /// Its data is on one node's disk.
    pub is_local: bool,
}

/// The calls of deprecated APIs. Each replica of the API server counts its own.
#[derive(Debug, Clone, Default)]
pub struct DeprecatedCalls {
    /// By when the replica started, which tells it from the others.
    pub replicas: BTreeMap<String, CallCounts>,
    /// As many replicas have answered as the control plane has.
    pub is_complete: bool,
}

/// By `group/version/resource`: the minor that removes it, and the count.
pub type CallCounts = BTreeMap<String, (String, u64)>;

/// Compute's side of a roll, in the cluster's region.
#[derive(Debug, Clone, Default)]
pub struct Capacity {
    pub quotas: BTreeMap<String, Quota>,
    /// By machine type.
    pub cpus: BTreeMap<String, u32>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Quota {
    pub limit: f64,
    pub usage: f64,
}
