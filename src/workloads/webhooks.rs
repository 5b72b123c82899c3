//! A cluster's admission webhooks, as pre-flight needs them.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{Selector, SelectorExt};
use serde::de::IgnoredAny;

use super::{
    client::{ClusterClient, parse},
    identity,
    kind::Kind,
    memory::Charge,
    objects::{EndpointSlice, Object, ServiceName, WebhookConfiguration},
    records::SERVICE_NAME,
};
use crate::{model::inspection::Webhook, text};

const KUBE_SYSTEM: &str = "kube-system";
const NODE_LEASES: &str = "kube-node-lease";

type Labels = BTreeMap<String, String>;

/// All but GKE's own.
pub async fn list(client: &ClusterClient, charge: &mut Charge) -> Result<Vec<Webhook>, String> {
    let mut configurations = configurations(client, charge).await?;
    configurations.retain(|configuration| {
        !configuration.metadata.name.ends_with(".gke.io") && !identity::is_addon(&configuration.metadata)
    });
    if configurations.is_empty() {
        return Ok(Vec::new());
    }
    let served = services_with_an_endpoint(client, &configurations).await?;
    let system = system_namespaces(client).await;
    let mut webhooks = Vec::new();
    for WebhookConfiguration { metadata, webhooks: entries } in configurations {
        webhooks.extend(entries.into_iter().map(|entry| Webhook {
            configuration: metadata.name.clone(),
            name: entry.name,
            fails_closed: entry.failure_policy != "Ignore",
            has_endpoint: entry.client_config.service.as_ref().is_none_or(|service| served.contains(service)),
            service: entry.client_config.service.map(|service| (service.namespace, service.name)),
            rules: entry.rules,
            // Its conditions are in CEL, which is not evaluated. They can only narrow it.
            selects_any_object: entry.match_conditions.is_empty() && selects(&entry.object_selector, &Labels::new()),
            selects_kube_system: selects(&entry.namespace_selector, &system[KUBE_SYSTEM]),
            selects_node_leases: selects(&entry.namespace_selector, &system[NODE_LEASES]),
        }));
    }
    Ok(webhooks)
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

async fn services_with_an_endpoint(
    client: &ClusterClient,
    configurations: &[WebhookConfiguration],
) -> Result<BTreeSet<ServiceName>, String> {
    let webhooks = configurations.iter().flat_map(|configuration| &configuration.webhooks);
    let services: BTreeSet<_> = webhooks.filter_map(|webhook| webhook.client_config.service.as_ref()).collect();
    let names = services.iter().map(|service| &*service.name);
    let names: BTreeSet<_> = names.filter(|name| text::is_object_name(name) && name.len() <= 63).collect();
    let mut served = BTreeSet::new();
    if names.is_empty() {
        return Ok(served);
    }
    let selector = format!("{SERVICE_NAME} in ({})", text::list(&names));
    let keep = |EndpointSlice { mut metadata, endpoints }| {
        let name = metadata.labels.remove(SERVICE_NAME).unwrap_or_default();
        let service = ServiceName { name, namespace: metadata.namespace };
        let is_ready = endpoints.iter().flatten().any(|endpoint| endpoint.conditions.ready != Some(false));
        if is_ready && services.contains(&service) {
            served.insert(service);
        }
    };
    client.list(Kind::EndpointSlice.path(), &[("labelSelector", &selector)], keep).await?;
    Ok(served)
}

fn selects(selector: &LabelSelector, labels: &Labels) -> bool {
    Selector::try_from(selector.clone()).is_ok_and(|selector| selector.matches(labels))
}

/// Their labels. Without the right to list namespaces, only the one that every namespace has.
async fn system_namespaces(client: &ClusterClient) -> BTreeMap<String, Labels> {
    const NAME: &str = "kubernetes.io/metadata.name";
    let named = |name: &str| (name.to_owned(), [(NAME.to_owned(), name.to_owned())].into());
    let mut found = BTreeMap::from([KUBE_SYSTEM, NODE_LEASES].map(named));
    let selector = format!("{NAME} in ({KUBE_SYSTEM},{NODE_LEASES})");
    let keep =
        |Object { metadata, .. }: Object<IgnoredAny, IgnoredAny>| drop(found.insert(metadata.name, metadata.labels));
    drop(client.list("/api/v1/namespaces", &[("labelSelector", &selector)], keep).await);
    found
}
