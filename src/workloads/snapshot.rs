//! Reads all that verification judges.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use kube::{
    api::ListParams,
    core::{Selector, SelectorExt},
};

use super::{
    client::ClusterClient,
    objects::{
        BudgetSpec, Condition, ControllerSpec, EndpointSlice, NodeSpec, Object, ServiceName, Status, Target,
        WebhookConfiguration,
    },
    pods::{self, PodObject},
};
use crate::{
    api::Endpoint,
    model::{
        LiveCluster, Verify,
        workloads::{Backend, Budget, Node, Snapshot, Workload},
    },
    text,
};

/// The label of an EndpointSlice that names its Service.
const SERVICE_NAME: &str = "kubernetes.io/service-name";

struct Reader<'a> {
    client: ClusterClient,
    ignored: &'a BTreeSet<String>,
}

pub async fn read_snapshot(live: &LiveCluster, verify: &Verify, token: &str) -> Result<Snapshot, String> {
    let address = live.address(verify.endpoint.or(live.has_open_dns_endpoint().then_some(Endpoint::Dns)))?;
    let reader = Reader { client: ClusterClient::new(&address, token).await?, ignored: &verify.ignored_namespaces };
    let mut snapshot = Snapshot::default();
    let owners = reader.workloads(&mut snapshot).await?;
    reader.pods(&mut snapshot, &owners).await?;
    // After the pods, or a pod on a node that has only just come would seem to have lost it.
    snapshot.nodes = reader.nodes().await?;
    snapshot.backends = [reader.webhook_services().await?, reader.aggregated_apis().await?].concat();
    Ok(snapshot)
}

impl Reader<'_> {
    /// Returns each workload's position, by its uid.
    async fn workloads(&self, snapshot: &mut Snapshot) -> Result<HashMap<String, usize>, String> {
        let mut owners = HashMap::new();
        for kind in ["ReplicaSet", "StatefulSet", "DaemonSet"] {
            let keep = |Object { metadata, spec, status }: Object<ControllerSpec, Status>| {
                let is_daemon_set = kind == "DaemonSet";
                let desired = if is_daemon_set { status.desired_number_scheduled } else { spec.replicas.unwrap_or(1) };
                if (desired == 0 && !is_daemon_set)
                    || metadata.deletion_timestamp.is_some()
                    || self.ignored.contains(&metadata.namespace)
                {
                    return;
                }
                let owner = metadata.controller().filter(|_| kind == "ReplicaSet");
                let (kind, name) = owner.map_or((kind, &metadata.name), |owner| (&owner.kind, &owner.name));
                // Not a hash of the template itself, whose JSON changes with the API server's version. A ReplicaSet's
                // owner answers a new template with a new ReplicaSet.
                let revision = [&*status.update_revision, &metadata.annotations.template_generation];
                let [.., high, low] = text::hash(revision).to_be_bytes();
                snapshot.workloads.push(Workload {
                    id: text::hash([&*metadata.uid]),
                    name: text::clip(&format!("{kind} {}/{name}", metadata.namespace), 150),
                    is_daemon_set,
                    created: metadata.created(),
                    desired,
                    template: u16::from_be_bytes([high, low]),
                    refusal: Condition::find(&status.conditions, "ReplicaFailure")
                        .filter(|it| it.holds())
                        .map(Condition::why),
                    pods: Vec::new(),
                });
                owners.insert(metadata.uid, snapshot.workloads.len() - 1);
            };
            self.client.list(&format!("/apis/apps/v1/{}s", kind.to_lowercase()), ListParams::default(), keep).await?;
        }
        Ok(owners)
    }

    async fn pods(&self, snapshot: &mut Snapshot, owners: &HashMap<String, usize>) -> Result<(), String> {
        let mut selectors = HashMap::<String, Vec<(u32, Selector)>>::new();
        let keep = |Object { metadata, spec, status }: Object<BudgetSpec, Status>| {
            let (selector, index) =
                (spec.selector.and_then(|it| Selector::try_from(it).ok()), u32::try_from(snapshot.budgets.len()).ok());
            if let Some(entry) = index.zip(selector).filter(|_| !self.ignored.contains(&metadata.namespace)) {
                selectors.entry(metadata.namespace.clone()).or_default().push(entry);
                snapshot.budgets.push(Budget {
                    namespace: metadata.namespace,
                    name: metadata.name,
                    allows_eviction: status.disruptions_allowed > 0,
                });
            }
        };
        self.client.list("/apis/policy/v1/poddisruptionbudgets", ListParams::default(), keep).await?;

        let keep = |object: PodObject| {
            let candidates = selectors.get(&object.metadata.namespace).into_iter().flatten();
            let mut covering =
                candidates.filter(|(_, it)| it.matches(&object.metadata.labels)).map(|(index, _)| *index);
            let budgets = [covering.next(), covering.next()];
            match object.metadata.controller().and_then(|owner| owners.get(&owner.uid)) {
                Some(index) => snapshot.workloads[*index].pods.push(pods::summarise(&object, budgets)),
                None if budgets[0].is_some() => snapshot.other_pods.push(pods::summarise(&object, budgets)),
                None => {}
            }
        };
        self.client.list("/api/v1/pods", ListParams::default().fields("status.phase!=Succeeded"), keep).await
    }

    async fn nodes(&self) -> Result<Vec<Node>, String> {
        let mut nodes = Vec::new();
        let keep = |Object { metadata, spec, status }: Object<NodeSpec, Status>| {
            let label =
                |name: &str| metadata.labels.get(&format!("cloud.google.com/{name}")).map_or("", String::as_str);
            let ready = Condition::find(&status.conditions, "Ready");
            let has_stopped = ready.is_some_and(|it| it.status == "Unknown" || it.message.contains("shutting down"));
            let is_told_to_stop = spec.taints.iter().any(|it| it.key == "cloud.google.com/impending-node-termination");
            nodes.push(Node {
                id: text::hash([&*metadata.name]),
                pool: label("gke-nodepool").to_owned(),
                created: metadata.created(),
                unready: ready.map_or(Some("it has not reported".to_owned()), |it| (!it.holds()).then(|| it.why())),
                cordoned: spec.unschedulable,
                preempted: is_told_to_stop
                    || (has_stopped && [label("gke-spot"), label("gke-preemptible")].contains(&"true")),
                name: metadata.name,
            });
        };
        self.client.list("/api/v1/nodes", ListParams::default(), keep).await?;
        Ok(nodes)
    }

    async fn webhook_services(&self) -> Result<Vec<Backend>, String> {
        let mut is_up = BTreeMap::new();
        for kind in ["validating", "mutating"] {
            let keep = |configuration: WebhookConfiguration| {
                let services = configuration.webhooks.into_iter().filter_map(|webhook| webhook.client_config.service);
                let judged =
                    services.filter(|it| text::is_object_name(&it.name) && !self.ignored.contains(&it.namespace));
                is_up.extend(judged.map(|service| (service, false)));
            };
            let path = format!("/apis/admissionregistration.k8s.io/v1/{kind}webhookconfigurations");
            self.client.list(&path, ListParams::default(), keep).await?;
        }
        let names: BTreeSet<_> = is_up.keys().map(|service| &*service.name).filter(|name| name.len() <= 63).collect();
        let params = ListParams::default().labels(&format!("{SERVICE_NAME} in ({})", text::list(&names)));
        let has_any = !names.is_empty();
        let keep = |EndpointSlice { mut metadata, endpoints }| {
            let service = ServiceName {
                name: metadata.labels.remove(SERVICE_NAME).unwrap_or_default(),
                namespace: metadata.namespace,
            };
            let is_ready = endpoints.iter().flatten().any(|endpoint| endpoint.conditions.ready != Some(false));
            is_up.entry(service).and_modify(|is_up| *is_up |= is_ready);
        };
        if has_any {
            self.client.list("/apis/discovery.k8s.io/v1/endpointslices", params, keep).await?;
        }
        let backend = |(service, is_up): (ServiceName, bool)| Backend {
            name: format!("webhook Service {}/{}", service.namespace, service.name),
            down: (!is_up).then(|| "it has no ready endpoint".to_owned()),
        };
        Ok(is_up.into_iter().map(backend).collect())
    }

    async fn aggregated_apis(&self) -> Result<Vec<Backend>, String> {
        let mut backends = Vec::new();
        let keep = |Object { metadata, spec, status }: Object<Target, Status>| {
            if spec.service.is_some_and(|service| !self.ignored.contains(&service.namespace)) {
                let available = Condition::find(&status.conditions, "Available");
                let down =
                    available.map_or(Some("it has not reported".to_owned()), |it| (!it.holds()).then(|| it.why()));
                backends.push(Backend { name: format!("APIService {}", metadata.name), down });
            }
        };
        self.client.list("/apis/apiregistration.k8s.io/v1/apiservices", ListParams::default(), keep).await?;
        Ok(backends)
    }
}
