//! The one read of a cluster that pre-flight makes. A source that only one check needs may fail alone.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{Selector, SelectorExt};
use serde::{Deserialize, de::IgnoredAny};

use super::{
    api_calls,
    client::{ClusterClient, address, parse},
    kind::Kind,
    memory::Charge,
    objects::{EndpointSlice, Object, ServiceName, WebhookConfiguration},
    pod_spec::{PERSISTENT_DISK, Source},
    records::SERVICE_NAME,
    snapshot,
    store::Store,
};
use crate::{
    api::Endpoint,
    model::{
        LiveCluster,
        inspection::{Details, Volume, Webhook, WebhookBackend},
        workloads::Snapshot,
    },
    text,
};

const SYSTEM_NAMESPACES: [&str; 2] = ["kube-system", "kube-node-lease"];

type Labels = BTreeMap<String, String>;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct VolumeSpec {
    claim_ref: Option<ServiceName>,
    csi: Option<Source>,
    gce_persistent_disk: Option<IgnoredAny>,
    local: Option<IgnoredAny>,
    host_path: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ServiceSpec {
    #[serde(rename = "type")]
    type_: String,
}

/// `replicas` is how many of the API server's are to be asked for their counts of calls.
pub async fn read(
    live: &LiveCluster,
    endpoint: Option<Endpoint>,
    token: &str,
    replicas: usize,
) -> Result<(Snapshot, Details), String> {
    let address = address(live, endpoint)?;
    let client = ClusterClient::with_token(&address, token)?;
    let details = async {
        let mut charge = Charge::new(&client.share);
        let configurations = configurations(&client, &mut charge).await?;
        let has_endpoint = endpoints(&client, &configurations).await?;
        let (webhooks, volumes, deprecated_calls) = tokio::join!(
            webhooks(&client, configurations, &has_endpoint),
            volumes(&client),
            api_calls::read(&address, token, replicas)
        );
        Ok(Details { webhooks, volumes, deprecated_calls })
    };
    tokio::try_join!(biased; pods_and_nodes(&client), details)
}

async fn pods_and_nodes(client: &ClusterClient) -> Result<Snapshot, String> {
    let mut store = Store::new(BTreeSet::new(), true, Charge::new(&client.share));
    // The nodes go last, or a pod on a node that has only just come would seem to have lost it.
    for kind in [Kind::ReplicaSet, Kind::StatefulSet, Kind::DaemonSet, Kind::Budget, Kind::Pod, Kind::Node] {
        let filter = [("fieldSelector", if kind == Kind::Pod { "status.phase!=Succeeded" } else { "" })];
        let keep = |object: &[u8]| store.apply(kind, object, false, Timestamp::UNIX_EPOCH).map(drop);
        let listed = client.list_text(kind.path(), &filter, keep).await;
        listed.map_err(|error| client.describe_list("list", kind.path(), &error))?;
    }
    Ok(snapshot::take(&store, Timestamp::UNIX_EPOCH))
}

async fn configurations(client: &ClusterClient, charge: &mut Charge) -> Result<Vec<WebhookConfiguration>, String> {
    let (mut configurations, mut bytes) = (Vec::new(), 0);
    for kind in [Kind::ValidatingWebhooks, Kind::MutatingWebhooks] {
        let keep = |object: &[u8]| {
            configurations.push(parse(object)?);
            // Parsed, a rule's short names take several times their text.
            bytes += 4 * object.len();
            Ok(charge.set(bytes)?)
        };
        let listed = client.list_text(kind.path(), &[], keep).await;
        listed.map_err(|error| client.describe_list("list", kind.path(), &error))?;
    }
    Ok(configurations)
}

/// Whether each webhook's Service has a ready endpoint.
async fn endpoints(
    client: &ClusterClient,
    configurations: &[WebhookConfiguration],
) -> Result<BTreeMap<ServiceName, bool>, String> {
    let webhooks = configurations.iter().flat_map(|configuration| &configuration.webhooks);
    let services = webhooks.filter_map(|webhook| webhook.client_config.service.clone());
    let mut is_up: BTreeMap<_, _> =
        services.filter(|service| text::is_object_name(&service.name)).map(|service| (service, false)).collect();
    let names: BTreeSet<_> = is_up.keys().map(|service| &*service.name).filter(|name| name.len() <= 63).collect();
    if names.is_empty() {
        return Ok(is_up);
    }
    let selector = format!("{SERVICE_NAME} in ({})", text::list(&names));
    let keep = |EndpointSlice { mut metadata, endpoints }| {
        let name = metadata.labels.remove(SERVICE_NAME).unwrap_or_default();
        let is_ready = endpoints.iter().flatten().any(|endpoint| endpoint.conditions.ready != Some(false));
        is_up.entry(ServiceName { name, namespace: metadata.namespace }).and_modify(|is_up| *is_up |= is_ready);
    };
    client.list(Kind::EndpointSlice.path(), &[("labelSelector", &selector)], keep).await?;
    Ok(is_up)
}

async fn volumes(client: &ClusterClient) -> Result<BTreeMap<String, Volume>, String> {
    let mut volumes = BTreeMap::new();
    let keep = |Object { spec, .. }: Object<VolumeSpec, IgnoredAny>| {
        let driver = spec.csi.map(|csi| csi.driver).or(spec.gce_persistent_disk.map(|_| PERSISTENT_DISK.to_owned()));
        let volume = Volume { driver, is_local: spec.local.or(spec.host_path).is_some() };
        volumes.extend(spec.claim_ref.map(|claim| (format!("{}/{}", claim.namespace, claim.name), volume)));
    };
    client.list("/api/v1/persistentvolumes", &[], keep).await?;
    Ok(volumes)
}

async fn webhooks(
    client: &ClusterClient,
    mut configurations: Vec<WebhookConfiguration>,
    has_endpoint: &BTreeMap<ServiceName, bool>,
) -> Vec<Webhook> {
    let is_gkes = |configuration: &WebhookConfiguration| {
        configuration.metadata.name.ends_with(".gke.io")
            || configuration.metadata.labels.contains_key("addonmanager.kubernetes.io/mode")
    };
    configurations.retain(|configuration| !is_gkes(configuration));
    if configurations.is_empty() {
        return Vec::new();
    }
    let system = system_namespaces(client).await;
    let types =
        if has_endpoint.values().all(|is_up| *is_up) { None } else { service_types(client, has_endpoint).await };
    let backend = |service: &ServiceName| match types.as_ref().map(|types| types.get(service).map(String::as_str)) {
        _ if has_endpoint.get(service) != Some(&false) => WebhookBackend::Up,
        Some(Some("ExternalName")) => WebhookBackend::Up,
        Some(None) => WebhookBackend::NoService,
        _ => WebhookBackend::NoEndpoint,
    };
    let mut webhooks = Vec::new();
    for WebhookConfiguration { metadata, webhooks: entries } in configurations {
        webhooks.extend(entries.into_iter().filter(|entry| entry.failure_policy != "Ignore").map(|entry| Webhook {
            configuration: metadata.name.clone(),
            name: entry.name,
            backend: entry.client_config.service.as_ref().map(backend).unwrap_or_default(),
            service: entry.client_config.service.map(|service| (service.namespace, service.name)),
            rules: entry.rules,
            selects_any_object: selects(&entry.object_selector, &Labels::new()),
            selects_system_namespaces: system.values().any(|labels| selects(&entry.namespace_selector, labels)),
        }));
    }
    webhooks
}

fn selects(selector: &LabelSelector, labels: &Labels) -> bool {
    Selector::try_from(selector.clone()).is_ok_and(|selector| selector.matches(labels))
}

/// Their labels. Without the right to list namespaces, only the one that every namespace has.
async fn system_namespaces(client: &ClusterClient) -> BTreeMap<String, Labels> {
    const NAME: &str = "kubernetes.io/metadata.name";
    let mut found =
        BTreeMap::from(SYSTEM_NAMESPACES.map(|name| (name.to_owned(), [(NAME.to_owned(), name.to_owned())].into())));
    let selector = format!("{NAME} in ({})", SYSTEM_NAMESPACES.join(","));
    let keep =
        |Object { metadata, .. }: Object<IgnoredAny, IgnoredAny>| drop(found.insert(metadata.name, metadata.labels));
    drop(client.list("/api/v1/namespaces", &[("labelSelector", &selector)], keep).await);
    found
}

/// `None` if they cannot be listed. A Service with no endpoints is then taken for an ordinary one.
async fn service_types(
    client: &ClusterClient,
    wanted: &BTreeMap<ServiceName, bool>,
) -> Option<BTreeMap<ServiceName, String>> {
    let mut types = BTreeMap::new();
    let keep = |Object { metadata, spec, .. }: Object<ServiceSpec, IgnoredAny>| {
        let service = ServiceName { namespace: metadata.namespace, name: metadata.name };
        types.extend(wanted.contains_key(&service).then_some((service, spec.type_)));
    };
    client.list("/api/v1/services", &[], keep).await.ok()?;
    Some(types)
}
