//! Our objects in the API server: watching them, reading them past the cache, and patching them.

use std::{collections::HashSet, pin::pin, sync::Arc};

use futures::{StreamExt, future::try_join_all};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::{
    Api, Client, CustomResourceExt,
    api::{DynamicObject, ListParams, ObjectMeta, Patch},
    runtime::{WatchStreamExt, watcher},
};
use serde::Serialize;
use serde_json::json;
use tokio::sync::oneshot;

use super::{
    cache::{Cache, Source},
    cached_object::Key,
    call::{Refused, call, params, resource},
    events::Events,
};
use crate::{
    api::{GROUP, GkeCluster, GkeNodePool},
    reconcile::environment::{Certainty, Error},
    settings::Kind,
};

/// A page is held in memory as a tree.
const PAGE_SIZE: u32 = 100;
/// For an exact list, many API servers decode the whole namespace from etcd, whatever the selector. With this many pools
/// of other clusters in it, the server's own cache is asked instead.
const CROWDED: usize = 50;

pub struct KubeClient {
    pub client: Client,
    pub cache: Arc<Cache>,
    /// `--namespace`.
    pub scope: Option<String>,
    pub events: Events,
}

impl KubeClient {
    pub fn new(client: Client, cache: Arc<Cache>, scope: Option<String>, identity: String) -> Self {
        Self { events: Events::new(client.clone(), identity), client, cache, scope }
    }

    /// Untyped, so that one object that cannot be decoded does not fail a whole list.
    fn api(&self, kind: Kind, namespace: Option<&str>) -> Api<DynamicObject> {
        match namespace {
            Some(namespace) => Api::namespaced_with(self.client.clone(), namespace, &resource(kind)),
            None => Api::all_with(self.client.clone(), &resource(kind)),
        }
    }

    /// Feeds the cache for ever. `synced` is told when the first list is in, and `gone` of each object that leaves.
    pub async fn watch(&self, kind: Kind, selector: Option<&str>, synced: oneshot::Sender<()>, gone: impl Fn(&Key)) {
        let config = watcher::Config::default().page_size(PAGE_SIZE);
        let config = selector.into_iter().fold(config, watcher::Config::labels);
        let mut events = pin!(watcher(self.api(kind, self.scope.as_deref()), config).default_backoff());
        let (mut synced, mut listed) = (Some(synced), HashSet::new());
        let remove = |key: &Key| {
            self.cache.remove(kind, key);
            gone(key);
        };
        while let Some(event) = events.next().await {
            match event {
                Ok(watcher::Event::Init) => listed.clear(),
                Ok(watcher::Event::InitApply(object)) => {
                    listed.insert(Key::of(&object.metadata));
                    self.cache.put(kind, object, Source::List);
                }
                Ok(watcher::Event::InitDone) => {
                    self.cache.missing_from(kind, &std::mem::take(&mut listed)).iter().for_each(remove);
                    synced.take().map(|synced| synced.send(()));
                }
                Ok(watcher::Event::Apply(object)) => self.cache.put(kind, object, Source::Watch),
                Ok(watcher::Event::Delete(object)) => remove(&Key::of(&object.metadata)),
                Err(error) => tracing::warn!(%error, "cannot watch {}; are the CRDs installed?", resource(kind).plural),
            }
        }
    }

    pub async fn get(&self, kind: Kind, key: &Key) -> Result<Option<DynamicObject>, Error> {
        call(self.api(kind, Some(&key.namespace)).get(&key.name)).await
    }

    pub async fn exists(&self, kind: Kind, key: &Key) -> Result<bool, Error> {
        Ok(call(self.api(kind, Some(&key.namespace)).get_metadata(&key.name)).await?.is_some())
    }

    /// What `keep` makes of each object, a page at a time.
    pub async fn list<T>(
        &self,
        kind: Kind,
        namespace: Option<&str>,
        params: ListParams,
        keep: impl Fn(DynamicObject) -> Option<T>,
    ) -> Result<Vec<T>, Error> {
        let (api, mut kept, mut params) = (self.api(kind, namespace), Vec::new(), params.limit(PAGE_SIZE));
        while let Some(page) = call(api.list(&params)).await? {
            kept.extend(page.items.into_iter().filter_map(&keep));
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                break;
            }
        }
        Ok(kept)
    }

    /// What `keep` makes of each pool that refers to the cluster.
    pub async fn pools_of<T>(&self, cluster: &Key, keep: impl Fn(DynamicObject) -> Option<T>) -> Result<Vec<T>, Error> {
        let keep = |pool: DynamicObject| {
            keep(Some(pool).filter(|pool| pool.data["spec"]["clusterRef"]["name"] == cluster.name)?)
        };
        let list = |params| self.list(Kind::Pool, Some(&cluster.namespace), params, &keep);
        match list(of_cluster(cluster)).await {
            Err(error) if cannot_select(&error) => list(ListParams::default()).await,
            answer => answer,
        }
    }

    /// The metadata of the cluster's pools. Unless it must be `Certain`, it may be a moment old in a crowded namespace.
    pub async fn current_pools(&self, cluster: &Key, certainty: Certainty) -> Result<Vec<ObjectMeta>, Error> {
        if certainty == Certainty::Certain || !self.cache.has_other_pools(cluster, CROWDED) {
            return self.pools_of(cluster, |pool| Some(pool.metadata)).await;
        }
        let api = self.api(Kind::Pool, Some(&cluster.namespace));
        match call(api.list_metadata(&of_cluster(cluster).match_any())).await {
            Err(error) if cannot_select(&error) => {
                let names: Vec<_> =
                    self.cache.pools_of(cluster).iter().map(|pool| Key::of(&pool.metadata).name).collect();
                let found = try_join_all(names.iter().map(|name| call(api.get_metadata(name)))).await?;
                Ok(found.into_iter().flatten().map(|pool| pool.metadata).collect())
            }
            list => Ok(list?.into_iter().flatten().map(|pool| pool.metadata).collect()),
        }
    }

    /// Replaces the status of this very object, not of a later one of its name; if `conditional`, of this very version.
    pub async fn write_status(
        &self,
        kind: Kind,
        metadata: &ObjectMeta,
        status: &impl Serialize,
        conditional: bool,
    ) -> Result<Option<String>, Error> {
        let guard = if conditional {
            json!({"op": "replace", "path": "/metadata/resourceVersion", "value": metadata.resource_version})
        } else {
            json!({"op": "test", "path": "/metadata/uid", "value": metadata.uid})
        };
        let operations = serde_json::from_value(json!([guard, {"op": "add", "path": "/status", "value": status}]));
        let (key, patch) = (Key::of(metadata), Patch::Json::<()>(operations.map_err(anyhow::Error::from)?));
        let _writing = self.cache.begin_status_write(kind, &key);
        let answer = call(self.api(kind, Some(&key.namespace)).patch_status(&key.name, &params(), &patch)).await?;
        let answer = answer.ok_or(Error::Outdated)?;
        let version = answer.metadata.resource_version.clone();
        self.cache.put(kind, answer, Source::Answer);
        Ok(version)
    }

    pub async fn write_finalizers(&self, kind: Kind, metadata: &ObjectMeta) -> Result<Option<String>, Error> {
        let patch = Patch::Merge(
            json!({"metadata": {"resourceVersion": metadata.resource_version, "finalizers": metadata.finalizers}}),
        );
        let key = Key::of(metadata);
        let answer = call(self.api(kind, Some(&key.namespace)).patch(&key.name, &params(), &patch))
            .await?
            .ok_or(Error::Outdated)?;
        let version = answer.metadata.resource_version.clone();
        self.cache.put(kind, answer, Source::Answer);
        Ok(version)
    }

    pub async fn is_uninstalling(&self) -> Result<bool, Error> {
        if self.scope.is_some() {
            // A Role cannot grant the right to read a CRD. Discovery is open to all, and drops `create` meanwhile.
            let served =
                call(self.client.list_api_group_resources(&format!("{GROUP}/v1alpha1"))).await?.unwrap_or_default();
            let creatable =
                served.resources.iter().filter(|resource| resource.verbs.iter().any(|verb| verb == "create"));
            return Ok(creatable.count() < 2);
        }
        let definitions = Api::<CustomResourceDefinition>::all(self.client.clone());
        for name in [GkeCluster::crd_name(), GkeNodePool::crd_name()] {
            if call(definitions.get_metadata(name)).await?.is_none_or(|crd| crd.metadata.deletion_timestamp.is_some()) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn of_cluster(cluster: &Key) -> ListParams {
    ListParams::default().fields(&format!("spec.clusterRef.name={}", cluster.name))
}

/// Kubernetes 1.30, or an older CRD, cannot select pools by their cluster.
fn cannot_select(error: &Error) -> bool {
    matches!(error, Error::Other(error) if error.downcast_ref().is_some_and(|refused: &Refused| refused.code == 400))
}
