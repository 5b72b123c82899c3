//! Reads all that verification and pre-flight judge.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use kube::{
    api::ListParams,
    core::{Selector, SelectorExt},
};

use super::{
    api_calls,
    client::ClusterClient,
    details,
    objects::{
        BudgetSpec, Condition, ControllerSpec, EndpointSlice, NodeSpec, Object, ServiceName, Status, Target,
        WebhookConfiguration, amount,
    },
    pods::{self, PodObject},
};
use crate::{
    api::Endpoint,
    model::{
        Address, LiveCluster, Verify,
        inspection::Details,
        workloads::{Backend, Budget, Node, Pod, PodSpec, Snapshot, Workload},
    },
    text,
};

/// The label of an EndpointSlice that names its Service.
const SERVICE_NAME: &str = "kubernetes.io/service-name";

struct Reader<'a> {
    client: ClusterClient,
    ignored: &'a BTreeSet<String>,
    /// It keeps what only pre-flight needs.
    is_detailed: bool,
}

pub async fn read_snapshot(live: &LiveCluster, verify: &Verify, token: &str) -> Result<Snapshot, String> {
    let client = ClusterClient::new(&address(live, verify.endpoint)?, token).await?;
    let reader = Reader { client, ignored: &verify.ignored_namespaces, is_detailed: false };
    let mut snapshot = reader.pods_and_nodes().await?;
    let backend = |(service, is_up): (ServiceName, bool)| Backend {
        name: format!("webhook Service {}/{}", service.namespace, service.name),
        down: (!is_up).then(|| "it has no ready endpoint".to_owned()),
    };
    snapshot.backends = reader.webhooks().await?.1.into_iter().map(backend).collect();
    snapshot.backends.extend(reader.aggregated_apis().await?);
    Ok(snapshot)
}

pub async fn read_in_detail(
    live: &LiveCluster,
    endpoint: Option<Endpoint>,
    token: &str,
    replicas: usize,
) -> Result<(Snapshot, Details), String> {
    let address = address(live, endpoint)?;
    let reader =
        Reader { client: ClusterClient::new(&address, token).await?, ignored: &BTreeSet::new(), is_detailed: true };
    let details = async {
        let (configurations, has_endpoint) = reader.webhooks().await?;
        Ok(details::read(&reader.client, configurations, &has_endpoint, api_calls::read(&address, token, replicas))
            .await)
    };
    tokio::try_join!(biased; reader.pods_and_nodes(), details)
}

pub(super) fn address(live: &LiveCluster, endpoint: Option<Endpoint>) -> Result<Address<'_>, String> {
    live.address(endpoint.or(live.has_open_dns_endpoint().then_some(Endpoint::Dns)))
}

impl Reader<'_> {
    async fn pods_and_nodes(&self) -> Result<Snapshot, String> {
        let mut snapshot = Snapshot::default();
        let owners = self.workloads(&mut snapshot).await?;
        self.pods(&mut snapshot, &owners).await?;
        // After the pods, or a pod on a node that has only just come would seem to have lost it.
        snapshot.nodes = self.nodes().await?;
        Ok(snapshot)
    }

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
                let owner = if kind == "ReplicaSet" { metadata.controller() } else { None };
                let (kind, name) = owner.map_or((kind, &metadata.name), |owner| (&owner.kind, &owner.name));
                // Not a hash of the template itself, whose JSON changes with the API server's version. A ReplicaSet's
                // owner answers a new template with a new ReplicaSet.
                let revision = [&*status.update_revision, &metadata.annotations.template_generation];
                let [.., high, low] = text::hash(revision).to_be_bytes();
                snapshot.workloads.push(Workload {
                    id: text::hash([&*metadata.uid]),
                    name: workload_name(kind, &metadata.namespace, name),
                    is_daemon_set,
                    created: metadata.created(),
                    desired,
                    template: u16::from_be_bytes([high, low]),
                    refusal: Condition::find(&status.conditions, "ReplicaFailure")
                        .filter(|condition| condition.holds())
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
            let (selector, index) = (
                spec.selector.and_then(|selector| Selector::try_from(selector).ok()),
                u32::try_from(snapshot.budgets.len()).ok(),
            );
            if !self.ignored.contains(&metadata.namespace)
                && let Some(entry) = index.zip(selector)
            {
                selectors.entry(metadata.namespace.clone()).or_default().push(entry);
                snapshot.budgets.push(Budget {
                    namespace: metadata.namespace,
                    name: metadata.name,
                    allows_eviction: status.disruptions_allowed > 0,
                    min_available: spec.min_available.and_then(amount),
                    max_unavailable: spec.max_unavailable.and_then(amount),
                    expected_pods: (status.observed_generation > 0 || !status.conditions.is_empty())
                        .then_some(status.expected_pods),
                });
            }
        };
        self.client.list("/apis/policy/v1/poddisruptionbudgets", ListParams::default(), keep).await?;

        let (mut others, mut specs) = (BTreeMap::<_, Vec<_>>::new(), HashSet::new());
        let keep = |object: PodObject| {
            let candidates = selectors.get(&object.metadata.namespace).into_iter().flatten();
            let mut covering =
                candidates.filter(|(_, selector)| selector.matches(&object.metadata.labels)).map(|(index, _)| *index);
            let budgets = [covering.next(), covering.next()];
            let (metadata, controller) = (&object.metadata, object.metadata.controller());
            let workload = controller.and_then(|owner| owners.get(&owner.uid));
            // A static pod is its node's.
            let is_judged = self.is_detailed && controller.is_none_or(|owner| owner.kind != "Node");
            if workload.is_none() && budgets[0].is_none() && !is_judged {
                return;
            }
            let spec = self.is_detailed.then(|| shared(&mut specs, object.spec.summarise(&metadata.annotations)));
            let pod = Pod { spec, ..pods::summarise(&object, budgets) };
            if let Some(index) = workload {
                snapshot.workloads[*index].pods.push(pod);
            } else {
                let (kind, name) = controller.map_or(("Pod", &metadata.name), |owner| (&owner.kind, &owner.name));
                others.entry(workload_name(kind, &metadata.namespace, name)).or_default().push(pod);
            }
        };
        self.client.list("/api/v1/pods", ListParams::default().fields("status.phase!=Succeeded"), keep).await?;
        snapshot.others =
            others.into_iter().map(|(name, pods)| Workload { name, pods, ..Workload::default() }).collect();
        Ok(())
    }

    async fn nodes(&self) -> Result<Vec<Node>, String> {
        let mut nodes = Vec::new();
        let keep = |Object { metadata, spec, status }: Object<NodeSpec, Status>| {
            let label =
                |name: &str| metadata.labels.get(&format!("cloud.google.com/{name}")).map_or("", String::as_str);
            let ready = Condition::find(&status.conditions, "Ready");
            let has_stopped =
                ready.is_some_and(|ready| ready.status == "Unknown" || ready.message.contains("shutting down"));
            let is_told_to_stop =
                spec.taints.iter().any(|taint| taint.key == "cloud.google.com/impending-node-termination");
            nodes.push(Node {
                id: text::hash([&*metadata.name]),
                pool: label("gke-nodepool").to_owned(),
                created: metadata.created(),
                unready: ready
                    .map_or(Some("it has not reported".to_owned()), |ready| (!ready.holds()).then(|| ready.why())),
                cordoned: spec.unschedulable,
                preempted: is_told_to_stop
                    || (has_stopped && [label("gke-spot"), label("gke-preemptible")].contains(&"true")),
                name: metadata.name,
                labels: if self.is_detailed { metadata.labels } else { BTreeMap::new() },
            });
        };
        self.client.list("/api/v1/nodes", ListParams::default(), keep).await?;
        Ok(nodes)
    }

    /// Also returns whether each of their Services has a ready endpoint.
    async fn webhooks(&self) -> Result<(Vec<WebhookConfiguration>, BTreeMap<ServiceName, bool>), String> {
        let (mut configurations, mut is_up) = (Vec::new(), BTreeMap::new());
        for kind in ["validating", "mutating"] {
            let keep = |configuration: WebhookConfiguration| {
                let services =
                    configuration.webhooks.iter().filter_map(|webhook| webhook.client_config.service.clone());
                let judged = services.filter(|service| {
                    text::is_object_name(&service.name) && !self.ignored.contains(&service.namespace)
                });
                is_up.extend(judged.map(|service| (service, false)));
                configurations.push(configuration);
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
        Ok((configurations, is_up))
    }

    async fn aggregated_apis(&self) -> Result<Vec<Backend>, String> {
        let mut backends = Vec::new();
        let keep = |Object { metadata, spec, status }: Object<Target, Status>| {
            if spec.service.is_some_and(|service| !self.ignored.contains(&service.namespace)) {
                let available = Condition::find(&status.conditions, "Available");
                let down = available.map_or(Some("it has not reported".to_owned()), |available| {
                    (!available.holds()).then(|| available.why())
                });
                backends.push(Backend { name: format!("APIService {}", metadata.name), down });
            }
        };
        self.client.list("/apis/apiregistration.k8s.io/v1/apiservices", ListParams::default(), keep).await?;
        Ok(backends)
    }
}

fn workload_name(kind: &str, namespace: &str, name: &str) -> String {
    text::clip(&format!("{kind} {namespace}/{name}"), 150)
}

fn shared(all: &mut HashSet<Arc<PodSpec>>, spec: PodSpec) -> Arc<PodSpec> {
    let spec = all.get(&spec).cloned().unwrap_or_else(|| Arc::new(spec));
    all.insert(spec.clone());
    spec
}
