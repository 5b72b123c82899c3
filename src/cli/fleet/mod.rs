//! The clusters that a name or a selector picks, as Kubernetes stores them.

pub mod state;
pub mod stored;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use anyhow::{Context, bail, ensure};
use futures::{
    StreamExt,
    stream::{self, BoxStream},
};
use kube::{
    Api, Client, CustomResourceExt, ResourceExt,
    api::{ApiResource, DynamicObject},
    runtime::{
        WatchStreamExt,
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
        let labels = self.selector.as_ref().map(|it| format!(" with the labels {}", inert(it))).unwrap_or_default();
        let place = self.namespace.as_ref().map_or_else(|| "any namespace".to_owned(), |it| format!("namespace {it}"));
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
        let stores = watched.iter().map(|(resource, _)| Store { plural: resource.plural.clone(), ..Store::default() });
        let stores = stores.collect();
        let streams = watched.into_iter().enumerate().map(|(kind, (resource, config))| {
            watcher::watcher(self.api(&resource), config).default_backoff().map(move |event| (kind, event)).boxed()
        });
        let batches = stream::select_all(streams).ready_chunks(EVENTS_AT_ONCE).boxed();
        Watch { fleet: self, batches, stores, has_answered: false }
    }

    fn api(&self, resource: &ApiResource) -> Api<DynamicObject> {
        match &self.namespace {
            Some(namespace) => Api::namespaced_with(self.client.clone(), namespace, resource),
            None => Api::all_with(self.client.clone(), resource),
        }
    }

    fn join(&self, clusters: &Objects, pools: Option<&Objects>) -> Vec<Family> {
        let family = |(namespace, name): &Key, cluster| Family {
            namespace: namespace.clone(),
            name: name.clone(),
            cluster,
            pools: Vec::new(),
        };
        let mut families: BTreeMap<_, _> =
            clusters.iter().map(|(key, it)| (key.clone(), family(key, Some(Stored::new(it))))).collect();
        for ((namespace, _), pool) in pools.into_iter().flatten() {
            let key =
                (namespace.clone(), pool.data["spec"]["clusterRef"]["name"].as_str().unwrap_or_default().to_owned());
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
/// Untyped, so that one object that cannot be decoded does not fail a whole list.
type Objects = BTreeMap<Key, Arc<DynamicObject>>;
type Event = watcher::Event<DynamicObject>;

pub struct Watch<'a> {
    fleet: &'a Fleet,
    /// Each event comes with the position of its store.
    batches: BoxStream<'static, Vec<(usize, watcher::Result<Event>)>>,
    stores: Vec<Store>,
    has_answered: bool,
}

impl Watch<'_> {
    /// The families by namespace and name: at first as they are, then after each change.
    pub async fn next(&mut self) -> anyhow::Result<Vec<Family>> {
        loop {
            let patience = if self.has_answered { Duration::MAX } else { FIRST_ANSWER };
            let batch =
                tokio::time::timeout(patience, self.batches.next()).await.context("the API server did not answer")?;
            for (kind, event) in batch.context("the watch has ended")? {
                let store = &mut self.stores[kind];
                match event {
                    Ok(event) => store.take_in(event),
                    Err(error) if store.current.is_none() => bail!("cannot list {}: {}", store.plural, cause(&error)),
                    Err(error) if self.has_answered => {
                        eprintln!("warning: cannot watch {}: {}", store.plural, cause(&error));
                    }
                    // One read needs no right to watch.
                    Err(_) => {}
                }
            }
            if let Some(lists) = self.stores.iter().map(|store| store.current.as_ref()).collect::<Option<Vec<_>>>() {
                self.has_answered = true;
                return Ok(self.fleet.join(lists[0], lists.get(1).copied()));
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

#[derive(Default)]
struct Store {
    plural: String,
    /// `None` until the first list is in.
    current: Option<Objects>,
    arriving: Objects,
}

impl Store {
    fn take_in(&mut self, event: Event) {
        let key = |object: &DynamicObject| (object.namespace().unwrap_or_default(), object.name_any());
        match event {
            Event::Init => self.arriving.clear(),
            Event::InitApply(object) => drop(self.arriving.insert(key(&object), object.into())),
            Event::InitDone => self.current = Some(std::mem::take(&mut self.arriving)),
            Event::Apply(object) => drop(self.current.get_or_insert_default().insert(key(&object), object.into())),
            Event::Delete(object) => drop(self.current.get_or_insert_default().remove(&key(&object))),
        }
    }
}
