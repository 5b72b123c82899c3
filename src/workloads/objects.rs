//! The few fields that are read of each kind. Everything else in an answer is skipped as it is parsed.

use std::collections::BTreeMap;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::{apis::meta::v1::LabelSelector, util::intstr::IntOrString};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;

use crate::model::{inspection::WebhookRule, workloads::Amount};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Object<Spec: Default, Status: Default> {
    pub metadata: Metadata,
    pub spec: Spec,
    pub status: Status,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Metadata {
    pub name: String,
    pub namespace: String,
    pub uid: String,
    pub resource_version: String,
    pub generation: i64,
    pub labels: BTreeMap<String, String>,
    pub annotations: Annotations,
    creation_timestamp: Option<Timestamp>,
    /// When its grace period ends.
    pub deletion_timestamp: Option<Timestamp>,
    pub deletion_grace_period_seconds: i64,
    owner_references: Vec<Owner>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Annotations {
    /// A DaemonSet's count of the changes to its template.
    #[serde(rename = "deprecated.daemonset.template.generation")]
    pub template_generation: String,
    #[serde(rename = "cluster-autoscaler.kubernetes.io/safe-to-evict")]
    pub safe_to_evict: String,
    #[serde(rename = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes")]
    pub scratch_volumes: String,
    #[serde(rename = "components.gke.io/component-name")]
    pub gke_component: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Owner {
    pub kind: String,
    pub name: String,
    pub uid: String,
    controller: bool,
}

impl Metadata {
    pub fn created(&self) -> i64 {
        self.creation_timestamp.map_or(0, Timestamp::as_second)
    }

    pub fn controller(&self) -> Option<&Owner> {
        self.owner_references.iter().find(|owner| owner.controller)
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Condition {
    #[serde(rename = "type")]
    type_: String,
    pub status: String,
    pub reason: String,
    pub message: String,
    pub last_transition_time: Option<Timestamp>,
}

impl Condition {
    pub fn find<'a>(conditions: &'a [Self], type_: &str) -> Option<&'a Self> {
        conditions.iter().find(|condition| condition.type_ == type_)
    }

    pub fn holds(&self) -> bool {
        self.status == "True"
    }

    pub fn why(&self) -> String {
        explain(&self.reason, &self.message)
    }
}

pub fn explain(reason: &str, message: &str) -> String {
    let words: Vec<_> = [reason, message].into_iter().filter(|words| !words.is_empty()).collect();
    crate::text::clip(&words.join(": "), 220)
}

/// The status of a node, a controller, a budget or an APIService.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Status {
    pub conditions: Vec<Condition>,
    pub desired_number_scheduled: usize,
    pub update_revision: String,
    pub disruptions_allowed: i64,
    pub expected_pods: usize,
    /// A Job's pods.
    pub failed: i64,
    pub observed_generation: i64,
    pub node_info: NodeInfo,
    pub completion_time: Option<Timestamp>,
    pub last_successful_time: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct NodeInfo {
    #[serde(rename = "bootID")]
    pub boot_id: String,
    pub kubelet_version: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NodeSpec {
    pub unschedulable: bool,
    pub taints: Vec<Taint>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Taint {
    pub key: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ControllerSpec {
    pub replicas: Option<usize>,
    pub template: WithSpec<Programs>,
    pub job_template: WithSpec<JobSpec>,
    pub update_strategy: UpdateStrategy,
    backoff_limit: Option<i64>,
    backoff_limit_per_index: Option<i64>,
    pod_failure_policy: PodFailurePolicy,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct UpdateStrategy {
    #[serde(rename = "type")]
    pub type_: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PodFailurePolicy {
    rules: Vec<PodFailureRule>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct PodFailureRule {
    action: String,
    on_pod_conditions: Vec<Condition>,
}

impl ControllerSpec {
    /// Of a Job that has had this many pods fail. An evicted pod counts as one more.
    pub fn fails_on_eviction(&self, failed: i64) -> bool {
        let mut rules = self.pod_failure_policy.rules.iter();
        let rule = rules.find(|rule| Condition::find(&rule.on_pod_conditions, "DisruptionTarget").is_some());
        match rule.map(|rule| &*rule.action) {
            Some("Ignore") => false,
            Some("FailJob" | "FailIndex") => true,
            _ => self.backoff_limit_per_index == Some(0) || self.backoff_limit.is_some_and(|limit| failed >= limit),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct WithSpec<Spec: Default> {
    pub spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct JobSpec {
    pub template: WithSpec<Programs>,
}

/// Of a pod's template.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Programs {
    containers: Vec<Program>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Program {
    image: String,
    command: Option<Box<RawValue>>,
    args: Option<Box<RawValue>>,
    env: Option<Box<RawValue>>,
}

impl Programs {
    pub fn images(&self) -> impl Iterator<Item = &str> {
        self.containers.iter().map(|container| &*container.image)
    }

    /// Also what each is told to do.
    pub fn in_full(&self) -> impl Iterator<Item = &str> {
        let settings =
            self.containers.iter().flat_map(|container| [&container.command, &container.args, &container.env]);
        self.images().chain(settings.flatten().map(|setting| setting.get()))
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct BudgetSpec {
    pub selector: Option<LabelSelector>,
    pub min_available: Option<IntOrString>,
    pub max_unavailable: Option<IntOrString>,
    pub unhealthy_pod_eviction_policy: String,
}

pub fn amount(value: IntOrString) -> Option<Amount> {
    match value {
        IntOrString::Int(count) => count.try_into().ok().map(Amount::Pods),
        IntOrString::String(text) => text.strip_suffix('%')?.parse().ok().map(Amount::Percent),
    }
}

/// An APIService's spec, or a webhook's client config.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Target {
    pub service: Option<ServiceName>,
}

#[derive(Clone, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(default)]
pub struct ServiceName {
    pub namespace: String,
    pub name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct WebhookConfiguration {
    pub metadata: Metadata,
    pub webhooks: Vec<Webhook>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Webhook {
    pub name: String,
    pub client_config: Target,
    pub failure_policy: String,
    pub rules: Vec<WebhookRule>,
    pub namespace_selector: LabelSelector,
    pub object_selector: LabelSelector,
    pub match_conditions: Vec<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct EndpointSlice {
    pub metadata: Metadata,
    pub endpoints: Option<Vec<EndpointState>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct EndpointState {
    pub node_name: Option<String>,
    pub conditions: Readiness,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Readiness {
    /// Unset means ready.
    pub ready: Option<bool>,
}
