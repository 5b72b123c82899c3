//! The clusters that a name or a selector picks, as Kubernetes stores them.

pub mod state;
pub mod stored;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use anyhow::{Context, bail, ensure};
use futures::{
    FutureExt, StreamExt,
    stream::{self, BoxStream},
};
use kube::{
    Api, Client, CustomResourceExt, ResourceExt,
    api::{ApiResource, DynamicObject},
    runtime::{
        WatchStreamExt,
        reflector::{Store, store::Writer},
        watcher::{self, ListSemantic},
    },
};

use self::stored::{Family, Stored};
use super::{
    kubernetes::{Kubernetes, explain},
    style::inert,
};
use crate::{
    api::{GkeCluster, GkeNodePool},
    text,
};

const FIRST_ANSWER: Duration = Duration::from_secs(30);
/// Changes that have arrived together are taken in as one.
const EVENTS_AT_ONCE: usize = 1024;

#[derive(clap::Args)]
pub struct Selection {
    /// Only the GkeCluster of this name
    pub name: Option<String>,
    /// Only the GkeClusters with these labels, such as stage=dev
    #[arg(short = 'l', long, env = "GKE_OPERATOR_SELECTOR")]
    pub selector: Option<String>,
    /// The namespace [default: the kubeconfig's]
    #[arg(short, long, env = "GKE_OPERATOR_NAMESPACE")]
    namespace: Option<String>,
    /// Every namespace, whatever --namespace says
    #[arg(short = 'A', long, env = "GKE_OPERATOR_ALL_NAMESPACES")]
    all_namespaces: bool,
}

/// Listing the pools takes most of a large fleet's time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kinds {
    Clusters,
    ClustersAndPools,
}

pub struct Fleet {
    pub client: Client,
    name: Option<String>,
    selector: Option<String>,
    /// `None` for all.
    namespace: Option<String>,
}

impl Fleet {
    pub async fn connect(selection: Selection, kubernetes: &Kubernetes) -> anyhow::Result<Self> {
        let client = kubernetes.client().await?;
        let set = |value: Option<String>| value.filter(|value| !value.trim().is_empty());
        let namespace = set(selection.namespace).unwrap_or_else(|| client.default_namespace().to_owned());
        ensure!(text::is_plain(&namespace, "-"), "{namespace:?} is not the name of a namespace");
        let namespace = (!selection.all_namespaces).then_some(namespace);
        Ok(Self { client, name: selection.name, selector: set(selection.selector), namespace })
    }

    /// Such as `no GkeCluster "prod" in namespace platform`.
    pub fn nothing(&self) -> String {
        let name = self.name.as_ref().map(|name| format!(" {name:?}")).unwrap_or_default();
        let labels =
            self.selector.as_ref().map(|selector| format!(" with the labels {}", inert(selector))).unwrap_or_default();
        let place = self
            .namespace
            .as_ref()
            .map_or_else(|| "any namespace".to_owned(), |namespace| format!("namespace {namespace}"));
        format!("no GkeCluster{name}{labels} in {place}")
    }

    pub fn is_named(&self) -> bool {
        self.name.is_some()
    }

    pub async fn read(&self, kinds: Kinds) -> anyhow::Result<Vec<Family>> {
        self.watch(kinds).next().await
    }

    pub fn watch(&self, kinds: Kinds) -> Watch<'_> {
        // A fleet's list costs a tenth as much from the API server's cache, which may be a moment behind, as from etcd.
        let list_semantic = if self.is_named() { ListSemantic::MostRecent } else { ListSemantic::Any };
        let everything = watcher::Config { page_size: None, list_semantic, ..watcher::Config::default() };
        let name = self.name.as_ref().filter(|name| text::is_object_name(name));
        let selected = watcher::Config {
            label_selector: self.selector.clone(),
            field_selector: name.map(|name| format!("metadata.name={name}")),
            ..everything.clone()
        };
        let mut watched = vec![(GkeCluster::api_resource(), selected)];
        watched.extend((kinds == Kinds::ClustersAndPools).then(|| (GkeNodePool::api_resource(), everything)));
        let (mut stores, mut streams) = (Vec::new(), Vec::new());
        for (kind, (resource, config)) in watched.into_iter().enumerate() {
            let events = watcher::watcher(self.api(&resource), config).default_backoff();
            let writer = Writer::new(resource.clone());
            stores.push((resource.plural, writer.as_reader()));
            streams.push(events.reflect(writer).map(move |event| (kind, event.err())).boxed());
        }
        let batches = stream::select_all(streams).ready_chunks(EVENTS_AT_ONCE).boxed();
        Watch { fleet: self, batches, stores, has_answered: false }
    }

    fn api(&self, resource: &ApiResource) -> Api<DynamicObject> {
        match &self.namespace {
            Some(namespace) => Api::namespaced_with(self.client.clone(), namespace, resource),
            None => Api::all_with(self.client.clone(), resource),
        }
    }

    fn join(&self, clusters: &[Arc<DynamicObject>], mut pools: Vec<Arc<DynamicObject>>) -> Vec<Family> {
        let key = |object: &DynamicObject| (object.namespace().unwrap_or_default(), object.name_any());
        pools.sort_by_cached_key(|pool| key(pool));
        let family = |(namespace, name): &Key, cluster| Family {
            namespace: namespace.clone(),
            name: name.clone(),
            cluster,
            pools: Vec::new(),
        };
        let mut families: BTreeMap<_, _> =
            clusters.iter().map(|cluster| (key(cluster), family(&key(cluster), Some(Stored::new(cluster))))).collect();
        for pool in &pools {
            let key = (key(pool).0, pool.data["spec"]["clusterRef"]["name"].as_str().unwrap_or_default().to_owned());
            // Under a selector, a cluster that is not listed need not be missing.
            if self.selector.is_none() || families.contains_key(&key) {
                families.entry(key).or_insert_with_key(|key| family(key, None)).pools.push(Stored::new(pool));
            }
        }
        families.into_values().filter(|family| self.name.as_ref().is_none_or(|name| *name == family.name)).collect()
    }
}

/// Namespace and name.
type Key = (String, String);

pub struct Watch<'a> {
    fleet: &'a Fleet,
    /// Each event is the position of its store, and any error.
    batches: BoxStream<'static, Vec<(usize, Option<watcher::Error>)>>,
    /// By the kind's plural. They are untyped, so that one object that cannot be decoded does not fail a whole list.
    stores: Vec<(String, Store<DynamicObject>)>,
    has_answered: bool,
}

impl Watch<'_> {
    /// The families by namespace and name: at first as they are, then after each change.
    pub async fn next(&mut self) -> anyhow::Result<Vec<Family>> {
        loop {
            let patience = if self.has_answered { Duration::MAX } else { FIRST_ANSWER };
            let batch =
                tokio::time::timeout(patience, self.batches.next()).await.context("the API server did not answer")?;
            let is_listed = |store: &Store<DynamicObject>| store.wait_until_ready().now_or_never().is_some();
            for (kind, error) in batch.context("the watch has ended")? {
                let (plural, store) = &self.stores[kind];
                match error {
                    Some(error) if !is_listed(store) => bail!("cannot list {plural}: {}", cause(&error)),
                    Some(error) if self.has_answered => eprintln!("warning: cannot watch {plural}: {}", cause(&error)),
                    // One read needs no right to watch.
                    _ => {}
                }
            }
            if self.stores.iter().all(|(_, store)| is_listed(store)) {
                self.has_answered = true;
                let pools = self.stores.get(1).map(|(_, store)| store.state()).unwrap_or_default();
                return Ok(self.fleet.join(&self.stores[0].1.state(), pools));
            }
        }
    }
}

fn cause(error: &watcher::Error) -> String {
    match error {
        watcher::Error::InitialListFailed(kube::Error::Api(status)) if status.code == 404 => {
            "the CRDs are not installed".to_owned()
        }
        watcher::Error::InitialListFailed(error) => explain(error),
        other => inert(&other.to_string()),
    }
}
