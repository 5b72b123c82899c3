//! `spec.connection`: keyless ways for other tools to reach a cluster.

use std::collections::BTreeMap;

use anyhow::{anyhow, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::{
    Api, Resource,
    api::{ApiResource, DeleteParams, DynamicObject, Patch, PostParams, Preconditions},
};
use serde_json::{Value, json};

use super::kube::{
    cached_object::Key,
    client::{KubeClient, call, params},
};
use crate::{
    api::GkeCluster,
    model::{Installation, LiveCluster},
    reconcile::environment::Error,
    settings::{Kind, path},
    text,
};

/// Marks an object as ours. Its value is the cluster's owner label.
const OWNER: &str = "gke-operator.dev/owner";
const SECRET: &str = "Secret";
const CONFIG_MAP: &str = "ConfigMap";

pub struct Connector<'a> {
    pub kube: &'a KubeClient,
    pub installation: &'a Installation,
    pub argocd_namespace: Option<&'a str>,
}

struct Wanted {
    kind: &'static str,
    key: Key,
    labels: BTreeMap<String, String>,
    data: BTreeMap<&'static str, String>,
}

impl Connector<'_> {
    /// `written` lists the objects that may exist, as `kind/namespace/name`.
    pub async fn sync(
        &self,
        cluster: &GkeCluster,
        live: &LiveCluster,
        written: &mut Vec<String>,
    ) -> anyhow::Result<()> {
        let home = Key::of(&cluster.metadata);
        let owner = self.installation.owner(&home.namespace, &home.name);
        let wanted = self.wanted(cluster, live, &owner)?;
        // One object that cannot be written must not leave the others out of date.
        let mut failures = Vec::new();
        let registers = cluster.spec.connection.as_ref().is_some_and(|connection| connection.argo_cd.is_some());
        if registers && self.argocd_namespace.is_none() {
            failures.push("connection.argoCD needs the operator's --argocd-namespace".to_owned());
        }
        let names: Vec<_> = wanted.iter().map(|it| format!("{}/{}", it.kind, it.key)).collect();
        for stale in written.clone().iter().filter(|name| !names.contains(name)) {
            if let [kind, namespace, name] = stale.split('/').collect::<Vec<_>>()[..] {
                let key = Key { namespace: namespace.to_owned(), name: name.to_owned() };
                if let Err(error) = self.delete(kind, &key, &owner).await {
                    failures.push(format!("cannot remove {stale}: {error:#}"));
                    continue;
                }
            }
            written.retain(|name| name != stale);
        }
        for (wanted, name) in wanted.into_iter().zip(names) {
            match self.apply(cluster, wanted, &owner).await {
                Ok(()) if written.contains(&name) => {}
                Ok(()) => written.push(name),
                Err(error) => failures.push(format!("cannot write {name}: {error:#}")),
            }
        }
        ensure!(failures.is_empty(), "{}", failures.join("; "));
        Ok(())
    }

    fn wanted(&self, cluster: &GkeCluster, live: &LiveCluster, owner: &str) -> anyhow::Result<Vec<Wanted>> {
        let Some(connection) = &cluster.spec.connection else { return Ok(Vec::new()) };
        let (id, home) = (cluster.id(), Key::of(&cluster.metadata));
        // The DNS endpoint has a public certificate, which the cluster's own authority would not verify.
        let (server, authority) = if *path::get(&live.settings, "controlPlaneEndpointsConfig.ipEndpointsConfig")
            != Value::Null
            && !path::is_true(&live.settings, "controlPlaneEndpointsConfig.ipEndpointsConfig.enabled")
        {
            (live.text("controlPlaneEndpointsConfig.dnsEndpointConfig.endpoint"), None)
        } else {
            (live.text("endpoint"), Some(live.text("masterAuth.clusterCaCertificate")))
        };
        let server = format!("https://{server}");
        let local = |kind, name: &String, data| Wanted {
            kind,
            key: Key { name: name.clone(), ..home.clone() },
            labels: BTreeMap::new(),
            data,
        };
        let mut wanted = Vec::new();
        if let Some(name) = &connection.kubeconfig_secret {
            let context = format!("gke_{}_{}_{}", id.project, id.location, id.name);
            wanted.push(local(SECRET, name, [("value", kubeconfig(&context, &server, authority)?)].into()));
        }
        if let Some(name) = &connection.flux_config_map {
            let mut data = BTreeMap::from([("provider", "gcp".to_owned()), ("cluster", id.path())]);
            data.extend(authority.is_none().then(|| ("address", server.clone())));
            wanted.push(local(CONFIG_MAP, name, data));
        }
        if let (Some(argo), Some(namespace)) = (&connection.argo_cd, self.argocd_namespace) {
            let mut config = json!({
                "execProviderConfig": {"command": "argocd-k8s-auth", "args": ["gcp"], "apiVersion": "client.authentication.k8s.io/v1beta1"},
                "tlsClientConfig": {"insecure": false},
            });
            if let Some(authority) = authority {
                config["tlsClientConfig"]["caData"] = authority.into();
            }
            let mut labels = argo.labels.clone();
            labels.insert("argocd.argoproj.io/secret-type".to_owned(), "cluster".to_owned());
            let data = [
                ("name", format!("{}-{}", home.namespace, home.name)),
                ("server", server),
                ("config", config.to_string()),
            ]
            .into();
            wanted.push(Wanted { kind: SECRET, key: argo_secret(namespace, owner), labels, data });
        }
        Ok(wanted)
    }

    fn api(&self, kind: &str, namespace: &str) -> (Api<DynamicObject>, ApiResource) {
        let resource =
            if kind == SECRET { ApiResource::erase::<Secret>(&()) } else { ApiResource::erase::<ConfigMap>(&()) };
        (Api::namespaced_with(self.kube.client.clone(), namespace, &resource), resource)
    }

    async fn apply(&self, cluster: &GkeCluster, mut wanted: Wanted, owner: &str) -> Result<(), Error> {
        let (api, resource) = self.api(wanted.kind, &wanted.key.namespace);
        let encode = |value: String| if wanted.kind == SECRET { BASE64_STANDARD.encode(value) } else { value };
        let data: BTreeMap<_, _> = wanted.data.into_iter().map(|(key, value)| (key, encode(value))).collect();
        wanted.labels.insert(OWNER.to_owned(), owner.to_owned());
        let home = Key::of(&cluster.metadata);
        let mut object = DynamicObject::new(&wanted.key.name, &resource).data(json!({"data": data}));
        object.metadata.labels = Some(wanted.labels);
        object.metadata.owner_references =
            cluster.owner_ref(&()).filter(|_| wanted.key.namespace == home.namespace).map(|it| vec![it]);

        let Some(existing) = call(api.get(&wanted.key.name)).await? else {
            if object.metadata.owner_references.is_none() {
                self.register(&wanted.key.namespace, &wanted.key.name, Some(&home)).await?;
            }
            return call(api.create(&PostParams::default(), &object))
                .await?
                .map(drop)
                .ok_or_else(|| anyhow!("its namespace does not exist").into());
        };
        if !is_ours(&existing, owner) {
            return Err(anyhow!("it exists, and is not ours").into());
        }
        let (metadata, current) = (&object.metadata, &existing.metadata);
        if existing.data["data"] != object.data["data"]
            || (&current.labels, &current.owner_references) != (&metadata.labels, &metadata.owner_references)
        {
            let operations = serde_json::from_value(json!([
                {"op": "replace", "path": "/metadata/resourceVersion", "value": current.resource_version},
                {"op": "add", "path": "/metadata/labels", "value": metadata.labels},
                {"op": "add", "path": "/metadata/ownerReferences", "value": metadata.owner_references},
                {"op": "add", "path": "/data", "value": data},
            ]));
            call(api.patch(&wanted.key.name, &params(), &Patch::Json::<()>(operations.map_err(anyhow::Error::from)?)))
                .await?;
        }
        Ok(())
    }

    async fn delete(&self, kind: &str, key: &Key, owner: &str) -> Result<(), Error> {
        let (api, _) = self.api(kind, &key.namespace);
        if let Some(existing) = call(api.get(&key.name)).await?.filter(|existing| is_ours(existing, owner)) {
            let preconditions =
                Preconditions { uid: existing.metadata.uid, resource_version: existing.metadata.resource_version };
            call(api.delete(&key.name, &DeleteParams::default().preconditions(preconditions))).await?;
        }
        Ok(())
    }

    /// An owner reference cannot cross namespaces, and we may not list Secrets, so a ConfigMap notes whose each is.
    fn register_name(&self) -> String {
        format!("gke-operator-clusters-{}", text::digest([&*self.installation.instance], 6))
    }

    async fn register(&self, namespace: &str, secret: &str, cluster: Option<&Key>) -> Result<(), Error> {
        let ((api, resource), name) = (self.api(CONFIG_MAP, namespace), self.register_name());
        let entry = json!({"data": {secret: cluster.map(Key::to_string)}});
        let (params, patch) = (params(), Patch::Merge(&entry));
        if call(api.patch(&name, &params, &patch)).await?.is_none() && cluster.is_some() {
            let register = DynamicObject::new(&name, &resource).data(entry.clone());
            match call(api.create(&PostParams::default(), &register)).await {
                // Another cluster's pass has just made it.
                Err(Error::Outdated) => call(api.patch(&name, &params, &patch)).await?,
                created => created?,
            };
        }
        Ok(())
    }

    /// Removes from Argo CD the clusters whose GkeCluster is gone, even if it went while no operator ran.
    pub async fn sweep(&self) -> Result<(), Error> {
        let Some(namespace) = self.argocd_namespace else { return Ok(()) };
        let Some(register) = call(self.api(CONFIG_MAP, namespace).0.get(&self.register_name())).await? else {
            return Ok(());
        };
        for (secret, cluster) in register.data["data"].as_object().into_iter().flatten() {
            let Some((home, name)) = cluster.as_str().and_then(|cluster| cluster.split_once('/')) else { continue };
            let cluster = Key { namespace: home.to_owned(), name: name.to_owned() };
            let in_scope = self.kube.scope.as_deref().is_none_or(|scope| scope == home);
            if in_scope
                && self.kube.cache.cluster(&cluster).is_none()
                && !self.kube.exists(Kind::Cluster, &cluster).await?
            {
                let owner = self.installation.owner(home, name);
                self.delete(SECRET, &argo_secret(namespace, &owner), &owner).await?;
                self.register(namespace, secret, None).await?;
            }
        }
        Ok(())
    }
}

fn is_ours(object: &DynamicObject, owner: &str) -> bool {
    object.metadata.labels.as_ref().and_then(|labels| labels.get(OWNER)).is_some_and(|value| value == owner)
}

fn argo_secret(namespace: &str, owner: &str) -> Key {
    Key { namespace: namespace.to_owned(), name: format!("gke-{}", owner.replace('_', "-")) }
}

fn kubeconfig(name: &str, server: &str, authority: Option<&str>) -> anyhow::Result<String> {
    let mut cluster = json!({"server": server});
    if let Some(authority) = authority {
        cluster["certificate-authority-data"] = authority.into();
    }
    let exec = json!({"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "gke-gcloud-auth-plugin", "provideClusterInfo": true});
    Ok(serde_json::to_string_pretty(&json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name,
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": {"exec": exec}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
    }))?)
}
