//! What a store keeps of each kind but pods.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::de::IgnoredAny;

use super::{
    identity::{Owner, is_addon, owner, template},
    kind::Kind,
    objects::{
        BudgetSpec, Condition, ControllerSpec, EndpointSlice, NodeSpec, Object, ServiceName, Status, Target,
        WebhookConfiguration, amount,
    },
    pods::PodRecord,
    selectors::{Selector, quick_hash},
};
use crate::{
    model::workloads::{Budget, Node},
    text,
    version::Version,
};

/// The label of an EndpointSlice that names its Service.
pub const SERVICE_NAME: &str = "kubernetes.io/service-name";

pub enum Record {
    Node(Box<Node>),
    Pod(Box<PodRecord>),
    Controller(Box<Controller>),
    Budget(Box<(Budget, Selector)>),
    /// The Services of those that fail closed.
    Webhooks(Vec<ServiceName>),
    /// Its Service, and why it is down.
    ApiService(Box<(ServiceName, Option<String>)>),
    Endpoints(Box<Endpoints>),
}

pub struct Controller {
    pub kind: Kind,
    pub uid: u64,
    /// See `Revision::controller`.
    pub id: u32,
    pub owner: Option<Owner>,
    pub is_addon: bool,
    pub created: i64,
    pub desired: Option<usize>,
    pub template: u16,
    pub fails_on_eviction: bool,
    pub updates_on_delete: bool,
    pub refusal: Option<(i64, String)>,
    pub last_success: Option<i64>,
    /// When, and why, a Job has failed.
    pub failure: Option<(i64, String)>,
}

pub struct Endpoints {
    pub service: String,
    pub is_ready: bool,
    pub nodes: Box<[u32]>,
}

pub fn node(Object { metadata, spec, status }: Object<NodeSpec, Status>, keeps_labels: bool) -> Record {
    let label = |name: &str| metadata.labels.get(&format!("cloud.google.com/{name}")).map_or("", String::as_str);
    let ready = Condition::find(&status.conditions, "Ready");
    let is_spot = [label("gke-spot"), label("gke-preemptible")].contains(&"true");
    let has_stopped = ready.is_some_and(|ready| ready.status == "Unknown" || ready.message.contains("shutting down"));
    let is_told_to_stop = spec.taints.iter().any(|taint| {
        ["cloud.google.com/impending-node-termination", "ToBeDeletedByClusterAutoscaler"].contains(&&*taint.key)
    });
    let changed = ready.and_then(|ready| ready.last_transition_time).map_or(0, Timestamp::as_second);
    Record::Node(Box::new(Node {
        id: text::hash([&*metadata.name]),
        boot: text::hash([&*metadata.uid, &status.node_info.boot_id]),
        pool: label("gke-nodepool").to_owned(),
        version: Version::reported(&status.node_info.kubelet_version),
        since: metadata.created().max(changed),
        unready: ready.map_or(Some("it has not reported".to_owned()), |ready| (!ready.holds()).then(|| ready.why())),
        cordoned: spec.unschedulable,
        // A node that GKE has drained stops too.
        is_lost: is_told_to_stop || (has_stopped && is_spot && !spec.unschedulable),
        is_spot,
        name: metadata.name,
        labels: if keeps_labels { metadata.labels } else { BTreeMap::new() },
    }))
}

/// `None` if it is being deleted.
pub fn controller(kind: Kind, Object { metadata, spec, status }: Object<ControllerSpec, Status>) -> Option<Record> {
    let condition = |type_| {
        let condition = Condition::find(&status.conditions, type_).filter(|condition| condition.holds())?;
        Some((condition.last_transition_time.map_or(0, Timestamp::as_second), condition.why()))
    };
    // Not a hash of the template itself, whose JSON changes with the API server's version.
    let (desired, template) = match kind {
        Kind::ReplicaSet => (Some(spec.replicas.unwrap_or(1)), template([&*metadata.name])),
        Kind::StatefulSet => (Some(spec.replicas.unwrap_or(1)), template([&*status.update_revision])),
        Kind::DaemonSet => {
            (Some(status.desired_number_scheduled), template([&*metadata.annotations.template_generation]))
        }
        Kind::CronJob => (None, template(spec.job_template.spec.template.spec.in_full())),
        _ if metadata.controller().is_some_and(|owner| owner.kind == "CronJob") => {
            (None, template(spec.template.spec.in_full()))
        }
        // Another owner may give each of its Jobs arguments of its own.
        _ => (None, template(spec.template.spec.images())),
    };
    let controller = Controller {
        kind,
        uid: quick_hash(&metadata.uid),
        id: text::hash([&*metadata.uid]),
        owner: owner(&metadata),
        is_addon: is_addon(&metadata),
        created: metadata.created(),
        desired,
        template,
        fails_on_eviction: spec.fails_on_eviction(status.failed)
            && status.completion_time.is_none()
            && condition("Failed").is_none(),
        updates_on_delete: spec.update_strategy.type_ == "OnDelete"
            && (kind == Kind::DaemonSet || !status.update_revision.is_empty()),
        refusal: condition("ReplicaFailure"),
        last_success: status.completion_time.or(status.last_successful_time).map(Timestamp::as_second),
        failure: condition("Failed"),
    };
    metadata.deletion_timestamp.is_none().then(|| Record::Controller(Box::new(controller)))
}

/// `None` if it selects nothing.
pub fn budget(Object { metadata, spec, status }: Object<BudgetSpec, Status>) -> Option<Record> {
    // A status from before the last edit says nothing of the budget as it is.
    let status =
        if (1..metadata.generation).contains(&status.observed_generation) { Status::default() } else { status };
    let condition = Condition::find(&status.conditions, "DisruptionAllowed");
    let budget = Budget {
        sync_failure: condition
            .filter(|condition| condition.reason == "SyncFailed")
            .map(|condition| text::clip(&condition.message, 150)),
        lets_unready_pods_go: spec.unhealthy_pod_eviction_policy == "AlwaysAllow",
        owner: metadata.controller().map(|owner| text::clip(&owner.kind, 63)),
        namespace: metadata.namespace,
        name: metadata.name,
        allows_eviction: status.disruptions_allowed > 0,
        min_available: spec.min_available.and_then(amount),
        max_unavailable: spec.max_unavailable.and_then(amount),
        expected_pods: (status.observed_generation > 0 || !status.conditions.is_empty())
            .then_some(status.expected_pods),
    };
    Some(Record::Budget(Box::new((budget, Selector::new(&spec.selector?)?))))
}

pub fn webhooks(configuration: WebhookConfiguration) -> Record {
    let closed = configuration.webhooks.into_iter().filter(|webhook| webhook.failure_policy != "Ignore");
    Record::Webhooks(closed.filter_map(|webhook| webhook.client_config.service).collect())
}

/// `None` if the API server serves it itself.
pub fn api_service(Object { spec, status, .. }: Object<Target, Status>) -> Option<Record> {
    let available = Condition::find(&status.conditions, "Available");
    let down = available
        .map_or(Some("it has not reported".to_owned()), |available| (!available.holds()).then(|| available.why()));
    Some(Record::ApiService(Box::new((spec.service?, down))))
}

pub fn endpoints(EndpointSlice { mut metadata, endpoints }: EndpointSlice) -> Option<Record> {
    let all = || endpoints.iter().flatten();
    Some(Record::Endpoints(Box::new(Endpoints {
        service: metadata.labels.remove(SERVICE_NAME)?,
        is_ready: all().any(|endpoint| endpoint.conditions.ready != Some(false)),
        nodes: all().filter_map(|endpoint| Some(text::hash([endpoint.node_name.as_deref()?]))).collect(),
    })))
}

pub type Bare = Object<IgnoredAny, IgnoredAny>;

impl Record {
    /// About what it takes on the heap, with its copy in a snapshot.
    pub fn bytes(&self) -> usize {
        let of_text = |text: &String| size_of::<String>() + text.len() + 16;
        let of_service = |service: &ServiceName| of_text(&service.namespace) + of_text(&service.name);
        match self {
            Self::Node(node) => {
                2 * (400 + node.labels.iter().map(|(key, value)| of_text(key) + of_text(value)).sum::<usize>())
            }
            Self::Pod(pod) => pod.bytes(),
            Self::Controller(controller) => {
                700 + controller.owner.as_ref().map_or(0, |owner| owner.kind.len() + owner.name.len())
            }
            Self::Budget(budget) => 600 + 2 * budget.1.bytes(),
            Self::Webhooks(services) => 3 * services.iter().map(of_service).sum::<usize>(),
            Self::ApiService(api) => 600 + 2 * of_service(&api.0),
            Self::Endpoints(endpoints) => 150 + size_of_val(&*endpoints.nodes),
        }
    }
}
