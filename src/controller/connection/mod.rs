//! Keeps the Secrets and ConfigMaps of `spec.connection` up to date.

mod metadata;
mod render;
mod roots;

use std::collections::BTreeMap;

use anyhow::{anyhow, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::{
    Api, Resource,
    api::{ApiResource, DeleteParams, DynamicObject, Patch, PostParams, Preconditions},
};
use serde_json::json;
use tokio::sync::{Mutex, MutexGuard};

use self::render::{CONFIG_MAP, Rendered, SECRET, argo_name, argo_secret};
use super::kube::{
    cached_object::{CachedObject, Key},
    call::{call, params},
    client::KubeClient,
};
use crate::{
    api::GkeCluster,
    model::{Installation, LiveCluster},
    reconcile::environment::Error,
    settings::Kind,
    text,
};

/// Marks an object as ours. Its value is the cluster's owner label.
const OWNER: &str = "gke-operator.dev/owner";

pub struct Connector<'a> {
    pub kube: &'a KubeClient,
    pub installation: &'a Installation,
    pub argocd_namespace: Option<&'a str>,
    /// Every GkeCluster is in the cache.
    pub sees_all: bool,
    /// Held while a cluster takes a name in Argo CD that another might take too.
    pub naming: &'a Mutex<()>,
}

impl Connector<'_> {
    /// `written` lists the objects that may exist, as `kind/namespace/name`.
    pub async fn sync(
        &self,
        cluster: &GkeCluster,
        live: Option<&LiveCluster>,
        written: &mut Vec<String>,
    ) -> anyhow::Result<()> {
        let home = Key::of(&cluster.metadata);
        let owner = self.installation.owner(&home.namespace, &home.name);
        // One object that cannot be written must not leave the others out of date.
        let mut failures = Vec::new();
        let registers = cluster.spec.connection.as_ref().is_some_and(|connection| connection.argo_cd.is_some());
        if registers && live.is_some() && self.argocd_namespace.is_none() {
            failures.push("connection.argoCD needs the operator's --argocd-namespace".to_owned());
        }
        let names = render::names(cluster, &owner, self.argocd_namespace);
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
        let rendered = if names.is_empty() {
            None
        } else {
            live.map(|live| render::render(cluster, live, &owner, self.argocd_namespace))
        };
        for wanted in rendered.transpose().map_err(|why| anyhow!(why))?.into_iter().flatten() {
            let name = format!("{}/{}", wanted.kind, wanted.key);
            match self.apply(cluster, wanted, &owner).await {
                Ok(()) if written.contains(&name) => {}
                Ok(()) => written.push(name),
                Err(error) => failures.push(format!("cannot write {name}: {error:#}")),
            }
        }
        ensure!(failures.is_empty(), "{}", failures.join("; "));
        Ok(())
    }

    fn api(&self, kind: &str, namespace: &str) -> (Api<DynamicObject>, ApiResource) {
        let resource =
            if kind == SECRET { ApiResource::erase::<Secret>(&()) } else { ApiResource::erase::<ConfigMap>(&()) };
        (Api::namespaced_with(self.kube.client.clone(), namespace, &resource), resource)
    }

    async fn apply(&self, cluster: &GkeCluster, mut wanted: Rendered, owner: &str) -> Result<(), Error> {
        let (api, resource) = self.api(wanted.kind, &wanted.key.namespace);
        let encode = |value: String| if wanted.kind == SECRET { BASE64_STANDARD.encode(value) } else { value };
        let data: BTreeMap<_, _> = wanted.data.into_iter().map(|(key, value)| (key, encode(value))).collect();
        wanted.labels.insert(OWNER.to_owned(), owner.to_owned());
        let home = Key::of(&cluster.metadata);
        let mut object = DynamicObject::new(&wanted.key.name, &resource).data(json!({"data": data}));
        if wanted.key.namespace == home.namespace {
            object.metadata.owner_references = cluster.owner_ref(&()).map(|owner| vec![owner]);
        }

        let existing = call(api.get(&wanted.key.name)).await?;
        let (labels, annotations) =
            metadata::merge(existing.as_ref().map(|object| &object.metadata), wanted.labels, wanted.annotations);
        (object.metadata.labels, object.metadata.annotations) = (Some(labels), Some(annotations));
        let is_argo = self.argocd_namespace.is_some_and(|namespace| wanted.key == argo_secret(namespace, owner));
        let _naming =
            if is_argo { self.claim_name(&home, &wanted.key.namespace, existing.as_ref()).await? } else { None };
        let Some(existing) = existing else {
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
            || (&current.labels, &current.annotations) != (&metadata.labels, &metadata.annotations)
            || current.owner_references != metadata.owner_references
        {
            let operations = serde_json::from_value(json!([
                {"op": "replace", "path": "/metadata/resourceVersion", "value": current.resource_version},
                {"op": "add", "path": "/metadata/labels", "value": metadata.labels},
                {"op": "add", "path": "/metadata/annotations", "value": metadata.annotations},
                {"op": "add", "path": "/metadata/ownerReferences", "value": metadata.owner_references},
                {"op": "add", "path": "/data", "value": data},
            ]));
            call(api.patch(&wanted.key.name, &params(), &Patch::Json::<()>(operations.map_err(anyhow::Error::from)?)))
                .await?;
        }
        Ok(())
    }

    /// Fails if another cluster had this one's name in Argo CD first. `ours` is this cluster's Secret there.
    async fn claim_name(
        &self,
        home: &Key,
        namespace: &str,
        ours: Option<&DynamicObject>,
    ) -> Result<Option<MutexGuard<'_, ()>>, Error> {
        let mut namesakes = render::namesakes(home);
        namesakes.retain(|other| self.kube.cache.cluster(other).is_some() || (!self.sees_all && ours.is_none()));
        let guard = if namesakes.is_empty() { None } else { Some(self.naming.lock().await) };
        let age = |secret: &DynamicObject| (secret.metadata.creation_timestamp.clone(), secret.metadata.name.clone());
        for other in namesakes {
            let key = argo_secret(namespace, &self.installation.owner(&other.namespace, &other.name));
            let theirs = call(self.api(SECRET, namespace).0.get(&key.name)).await?;
            if theirs.is_some_and(|theirs| ours.is_none_or(|ours| age(&theirs) < age(ours))) {
                return Err(anyhow!("GkeCluster {other} already has the name {} in Argo CD", argo_name(home)).into());
            }
        }
        Ok(guard)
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

    /// An owner reference cannot cross namespaces, and we may not list Secrets, so a ConfigMap records which
    /// GkeCluster each of our Secrets in Argo CD's namespace belongs to.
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
                // Another cluster's reconcile has just made it.
                Err(Error::Outdated) => call(api.patch(&name, &params, &patch)).await?,
                created => created?,
            };
        }
        Ok(())
    }

    /// Removes from Argo CD the clusters whose GkeCluster is gone or no longer asks for it, whatever GKE says.
    pub async fn sweep(&self) -> Result<(), Error> {
        let Some(namespace) = self.argocd_namespace else { return Ok(()) };
        let Some(register) = call(self.api(CONFIG_MAP, namespace).0.get(&self.register_name())).await? else {
            return Ok(());
        };
        for (secret, cluster) in register.data["data"].as_object().into_iter().flatten() {
            let Some((home, name)) = cluster.as_str().and_then(|cluster| cluster.split_once('/')) else { continue };
            let cluster = Key { namespace: home.to_owned(), name: name.to_owned() };
            let in_scope = self.kube.scope.as_deref().is_none_or(|scope| scope == home);
            if !in_scope || self.kube.cache.cluster(&cluster).is_some_and(|cached| cached.facts.registers) {
                continue;
            }
            // It may be another shard's, or not have reached the cache yet.
            let current = self.kube.get(Kind::Cluster, &cluster).await?;
            if !current.is_some_and(|object| CachedObject::cluster(object).facts.registers) {
                let owner = self.installation.owner(home, name);
                self.delete(SECRET, &argo_secret(namespace, &owner), &owner).await?;
                self.register(namespace, secret, None).await?;
                // It may have asked again in the meantime.
                self.kube.cache.cluster_queue.wake(&cluster);
            }
        }
        Ok(())
    }
}

fn is_ours(object: &DynamicObject, owner: &str) -> bool {
    object.metadata.labels.as_ref().and_then(|labels| labels.get(OWNER)).is_some_and(|value| value == owner)
}
