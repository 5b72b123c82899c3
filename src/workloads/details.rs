//! Reads what only pre-flight judges. A source that only one check needs may fail alone.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::{
    api::ListParams,
    core::{Selector, SelectorExt},
};
use serde::{Deserialize, de::IgnoredAny};

use super::{
    client::ClusterClient,
    objects::{Object, ServiceName, WebhookConfiguration},
    pod_spec::{PERSISTENT_DISK, Source},
};
use crate::model::inspection::{DeprecatedCalls, Details, Volume, Webhook, WebhookBackend};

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

/// `has_endpoint` has each webhook's Service.
pub async fn read(
    client: &ClusterClient,
    configurations: Vec<WebhookConfiguration>,
    has_endpoint: &BTreeMap<ServiceName, bool>,
    deprecated_calls: impl Future<Output = Result<DeprecatedCalls, String>>,
) -> Details {
    let (webhooks, volumes, deprecated_calls) =
        tokio::join!(webhooks(client, configurations, has_endpoint), volumes(client), deprecated_calls);
    Details { webhooks, volumes, deprecated_calls }
}

async fn volumes(client: &ClusterClient) -> Result<BTreeMap<String, Volume>, String> {
    let mut volumes = BTreeMap::new();
    let keep = |Object { spec, .. }: Object<VolumeSpec, IgnoredAny>| {
        let driver = spec.csi.map(|csi| csi.driver).or(spec.gce_persistent_disk.map(|_| PERSISTENT_DISK.to_owned()));
        let volume = Volume { driver, is_local: spec.local.or(spec.host_path).is_some() };
        volumes.extend(spec.claim_ref.map(|claim| (format!("{}/{}", claim.namespace, claim.name), volume)));
    };
    client.list("/api/v1/persistentvolumes", ListParams::default(), keep).await?;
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
    let params = ListParams::default().labels(&format!("{NAME} in ({})", SYSTEM_NAMESPACES.join(",")));
    let keep =
        |Object { metadata, .. }: Object<IgnoredAny, IgnoredAny>| drop(found.insert(metadata.name, metadata.labels));
    drop(client.list("/api/v1/namespaces", params, keep).await);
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
    client.list("/api/v1/services", ListParams::default(), keep).await.ok()?;
    Some(types)
}
