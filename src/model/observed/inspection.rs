//! What pre-flight reads, beside what verification does.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use super::{placement::NodeTerms, workloads::Snapshot};
use crate::api::Outlook;

/// One read for pre-flight. Each error says why that source could not be read.
#[derive(Debug, Clone)]
pub struct Inspection {
    pub inside: Result<(Snapshot, Details), String>,
    pub capacity: Result<Capacity, String>,
    pub outlook: Result<Outlook, String>,
}

#[derive(Debug, Clone)]
pub struct Details {
    pub webhooks: Vec<Webhook>,
    /// `None` if they cannot be listed.
    pub services: Option<Services>,
    /// The workloads that a HorizontalPodAutoscaler scales, such as "Deployment shop/web".
    pub autoscaled: BTreeSet<String>,
    /// By `namespace/name` of the claim.
    pub volumes: Result<BTreeMap<String, Volume>, String>,
    pub deprecated_calls: Result<DeprecatedCalls, String>,
}

impl Default for Details {
    fn default() -> Self {
        Self {
            webhooks: Vec::new(),
            services: Some(Services::default()),
            autoscaled: BTreeSet::new(),
            volumes: Ok(BTreeMap::new()),
            deprecated_calls: Ok(DeprecatedCalls::default()),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Services {
    pub all: Vec<Service>,
    /// By a pod's `id`, the positions of those that select it.
    pub of_pod: HashMap<u32, Arc<[usize]>>,
}

#[derive(Debug, Clone)]
pub struct Service {
    pub namespace: String,
    pub name: String,
    pub reach: Reach,
    /// What its standard labels say that it is part of.
    pub installation: Option<String>,
}

/// Who calls a Service.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Through a load balancer, a node port or an Ingress.
    Outside,
    Inside,
    Monitoring,
    /// It is only a name for a host outside the cluster.
    Elsewhere,
}

#[derive(Debug, Clone, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct Webhook {
    pub configuration: String,
    pub name: String,
    pub fails_closed: bool,
    /// The namespace and the name, unless it is called by URL.
    pub service: Option<(String, String)>,
    /// Also true of one that is called by URL, which cannot be judged.
    pub has_endpoint: bool,
    pub rules: Vec<WebhookRule>,
    /// Whether an object with no labels gets through to it.
    pub selects_any_object: bool,
    pub selects_kube_system: bool,
    pub selects_node_leases: bool,
}

#[derive(Debug, Clone, Default, serde::Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct WebhookRule {
    pub api_groups: Vec<String>,
    pub operations: Vec<String>,
    pub resources: Vec<String>,
    pub scope: String,
}

#[derive(Debug, Clone, Default)]
pub struct Volume {
    pub driver: Option<String>,
    /// Its data is on one node's disk.
    pub is_local: bool,
    pub node_terms: NodeTerms,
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
    /// By machine type, with why one could not be read. One that Compute does not know is left out.
    pub cpus: BTreeMap<String, Result<u32, String>>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Quota {
    pub limit: f64,
    pub usage: f64,
}
