//! The content of the objects that `spec.connection` asks for. None of them holds a key.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;

use super::roots;
use crate::{
    api::{Endpoint, GkeCluster},
    controller::kube::cached_object::Key,
    model::{Address, LiveCluster},
};

pub const SECRET: &str = "Secret";
pub const CONFIG_MAP: &str = "ConfigMap";

pub struct Rendered {
    pub kind: &'static str,
    pub key: Key,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
    pub data: BTreeMap<&'static str, String>,
}

pub fn render(
    cluster: &GkeCluster,
    live: &LiveCluster,
    owner: &str,
    argocd_namespace: Option<&str>,
) -> Result<Vec<Rendered>, String> {
    let Some(connection) = &cluster.spec.connection else { return Ok(Vec::new()) };
    let (id, home) = (cluster.id(), Key::of(&cluster.metadata));
    let Address { host, authority } =
        live.address(connection.endpoint.or(live.has_no_ip_endpoint().then_some(Endpoint::Dns)))?;
    let server = format!("https://{host}");
    let local = |kind, name: &String, data| Rendered {
        kind,
        key: Key { name: name.clone(), ..home.clone() },
        labels: BTreeMap::new(),
        annotations: BTreeMap::new(),
        data,
    };
    let mut objects = Vec::new();
    if let Some(name) = &connection.kubeconfig_secret {
        let context = format!("gke_{}_{}_{}", id.project, id.location, id.name);
        objects.push(local(SECRET, name, [("value", kubeconfig(&context, &server, authority))].into()));
    }
    if let Some(name) = &connection.flux_config_map {
        let mut data = BTreeMap::from([("provider", "gcp".to_owned()), ("cluster", id.path())]);
        // Without `ca.crt`, Flux trusts only the cluster's own authority, and 2.7 takes only the cluster's `endpoint`.
        if authority.is_none() || connection.endpoint.is_some() {
            data.extend([("address", server.clone()), ("ca.crt", trusted_pem(authority)?)]);
        }
        objects.push(local(CONFIG_MAP, name, data));
    }
    if let (Some(argo), Some(namespace)) = (&connection.argo_cd, argocd_namespace) {
        let mut labels = argo.labels.clone();
        labels.insert("argocd.argoproj.io/secret-type".to_owned(), "cluster".to_owned());
        let mut data =
            BTreeMap::from([("name", argo_name(&home)), ("server", server), ("config", argo_config(authority))]);
        data.extend(argo.project.clone().filter(|project| !project.is_empty()).map(|project| ("project", project)));
        let (key, annotations) = (argo_secret(namespace, owner), argo.annotations.clone());
        objects.push(Rendered { kind: SECRET, key, labels, annotations, data });
    }
    Ok(objects)
}

/// The objects that the spec asks for, as `kind/namespace/name`.
pub fn names(cluster: &GkeCluster, owner: &str, argocd_namespace: Option<&str>) -> Vec<String> {
    let (Some(connection), home) = (&cluster.spec.connection, Key::of(&cluster.metadata)) else { return Vec::new() };
    let local = [(SECRET, &connection.kubeconfig_secret), (CONFIG_MAP, &connection.flux_config_map)];
    let local =
        local.into_iter().filter_map(|(kind, name)| Some(format!("{kind}/{}/{}", home.namespace, name.as_ref()?)));
    let argo = connection.argo_cd.as_ref().and(argocd_namespace);
    local.chain(argo.map(|namespace| format!("{SECRET}/{}", argo_secret(namespace, owner)))).collect()
}

/// The other GkeClusters that would have the same name in Argo CD, as `team/a-prod` has that of `team-a/prod`.
pub fn namesakes(cluster: &Key) -> Vec<Key> {
    let name = argo_name(cluster);
    let splits = name
        .match_indices('-')
        .map(|(at, _)| Key { namespace: name[..at].to_owned(), name: name[at + 1..].to_owned() });
    splits.filter(|other| other != cluster).collect()
}

/// What Argo CD calls the cluster of this GkeCluster.
pub fn argo_name(cluster: &Key) -> String {
    format!("{}-{}", cluster.namespace, cluster.name)
}

pub fn argo_secret(namespace: &str, owner: &str) -> Key {
    Key { namespace: namespace.to_owned(), name: format!("gke-{}", owner.replace('_', "-")) }
}

/// The cluster's own authority, or for the DNS endpoint Google's public ones.
fn trusted_pem(authority: Option<&str>) -> Result<String, String> {
    let Some(authority) = authority else { return roots::google() };
    let pem = BASE64_STANDARD.decode(authority).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    pem.filter(|pem| !pem.is_empty()).ok_or_else(|| "GKE reports no usable masterAuth.clusterCaCertificate".to_owned())
}

fn argo_config(authority: Option<&str>) -> String {
    let mut config = json!({
        "execProviderConfig": {"command": "argocd-k8s-auth", "args": ["gcp"], "apiVersion": "client.authentication.k8s.io/v1beta1"},
        "tlsClientConfig": {"insecure": false},
    });
    if let Some(authority) = authority {
        config["tlsClientConfig"]["caData"] = authority.into();
    }
    config.to_string()
}

fn kubeconfig(name: &str, server: &str, authority: Option<&str>) -> String {
    let mut cluster = json!({"server": server});
    if let Some(authority) = authority {
        cluster["certificate-authority-data"] = authority.into();
    }
    let exec = json!({"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "gke-gcloud-auth-plugin", "provideClusterInfo": true});
    let kubeconfig = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name,
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": {"exec": exec}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
    });
    format!("{kubeconfig:#}")
}
