//! The watched objects, and the reconciles that their changes call for.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    sync::Arc,
};

use kube::api::DynamicObject;
use parking_lot::{Mutex, MutexGuard};

use super::{
    cached_object::{CachedObject, ClusterFacts, Key, PoolFacts},
    queue::Queue,
};
use crate::{
    api::{GkeCluster, GkeNodePool},
    settings::Kind,
};

pub type CachedCluster = Arc<CachedObject<ClusterFacts>>;
pub type CachedPool = Arc<CachedObject<PoolFacts>>;

pub struct Cache {
    tables: Mutex<Tables>,
    pub cluster_queue: Queue<GkeCluster>,
    /// For pools whose GkeCluster is not in the cache.
    pub orphan_queue: Queue<GkeNodePool>,
    /// With `--selector`, a pool's body is kept only if its cluster is ours.
    sharded: bool,
}

#[derive(Default)]
struct Tables {
    clusters: BTreeMap<Key, CachedCluster>,
    pools: BTreeMap<Key, CachedPool>,
    /// The names of the pools that refer to each cluster.
    pools_by_cluster: BTreeMap<Key, BTreeSet<String>>,
    /// The cluster, as `namespace/name`, that each waiting cluster of a later wave waits for.
    awaited: BTreeMap<Key, String>,
}

/// Where an object comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// A list. It wins over a higher resource version in the cache, since etcd may have been restored.
    List,
    Watch,
    /// The answer to a call of ours, which may arrive after the news of the object's deletion.
    Answer,
}

impl Cache {
    pub fn new(sharded: bool) -> Self {
        Self { tables: Mutex::default(), cluster_queue: Queue::new(), orphan_queue: Queue::new(), sharded }
    }

    fn tables(&self) -> MutexGuard<'_, Tables> {
        self.tables.lock()
    }

    pub fn cluster(&self, key: &Key) -> Option<CachedCluster> {
        self.tables().clusters.get(key).cloned()
    }

    pub fn clusters(&self) -> Vec<CachedCluster> {
        self.tables().clusters.values().cloned().collect()
    }

    pub fn pool(&self, key: &Key) -> Option<CachedPool> {
        self.tables().pools.get(key).cloned()
    }

    pub fn pools_of(&self, cluster: &Key) -> Vec<CachedPool> {
        let tables = self.tables();
        tables.pool_keys(cluster).filter_map(|key| tables.pools.get(&key).cloned()).collect()
    }

    /// The pools that this operator reports on.
    pub fn own_pools(&self) -> Vec<CachedPool> {
        self.tables().pools.values().filter(|pool| pool.body.is_some()).cloned().collect()
    }

    /// Has `cluster` woken when that cluster of an earlier wave changes.
    pub fn await_peer(&self, cluster: &Key, peer: Option<String>) {
        match peer {
            Some(peer) => self.tables().awaited.insert(cluster.clone(), peer),
            None => self.tables().awaited.remove(cluster),
        };
    }

    pub fn put(&self, kind: Kind, object: DynamicObject, source: Source) {
        let key = Key::of(&object.metadata);
        match kind {
            Kind::Cluster => self.put_cluster(&key, CachedObject::cluster(object), source),
            Kind::Pool => self.put_pool(&key, CachedObject::pool(object), source),
        }
    }

    fn put_cluster(&self, key: &Key, entry: CachedObject<ClusterFacts>, source: Source) {
        let mut tables = self.tables();
        let earlier = tables.clusters.get(key);
        let Some(needs_reconcile) = admit(&entry, earlier, source) else { return };
        if earlier.is_none_or(|it| it.facts.peer != entry.facts.peer || it.metadata.labels != entry.metadata.labels) {
            self.wake_later_waves(&tables, key);
        }
        tables.clusters.insert(key.clone(), Arc::new(entry));
        if needs_reconcile {
            self.cluster_queue.add(key);
        }
    }

    fn put_pool(&self, key: &Key, mut entry: CachedObject<PoolFacts>, source: Source) {
        let mut tables = self.tables();
        let Some(needs_reconcile) = admit(&entry, tables.pools.get(key), source) else { return };
        let cluster = entry.facts.cluster.clone();
        let has_cluster = tables.clusters.contains_key(&cluster);
        entry.body.take_if(|_| self.sharded && !has_cluster);
        // A list may show a pool that was made again, for another cluster, under the same name.
        if let Some(earlier) =
            tables.pools.insert(key.clone(), Arc::new(entry)).filter(|it| it.facts.cluster != cluster)
        {
            self.detach_pool(&mut tables, &earlier, key);
        }
        tables.pools_by_cluster.entry(cluster.clone()).or_default().insert(key.name.clone());
        match (needs_reconcile, has_cluster) {
            (true, true) => self.cluster_queue.wake(&cluster),
            (true, false) => self.orphan_queue.add(key),
            (false, _) => {}
        }
    }

    pub fn remove(&self, kind: Kind, key: &Key) {
        let mut tables = self.tables();
        match kind {
            Kind::Cluster => {
                tables.clusters.remove(key);
                tables.awaited.remove(key);
                self.cluster_queue.remove(key);
                self.wake_later_waves(&tables, key);
                tables.pool_keys(key).for_each(|pool| self.orphan_queue.add(&pool));
            }
            Kind::Pool => {
                self.orphan_queue.remove(key);
                if let Some(pool) = tables.pools.remove(key) {
                    self.detach_pool(&mut tables, &pool, key);
                }
            }
        }
    }

    /// The cached objects that a complete list did not have.
    pub fn missing_from(&self, kind: Kind, listed: &HashSet<Key>) -> Vec<Key> {
        let tables = self.tables();
        match kind {
            Kind::Cluster => tables.clusters.keys().filter(|key| !listed.contains(key)).cloned().collect(),
            Kind::Pool => tables.pools.keys().filter(|key| !listed.contains(key)).cloned().collect(),
        }
    }

    fn detach_pool(&self, tables: &mut Tables, pool: &CachedPool, key: &Key) {
        let cluster = &pool.facts.cluster;
        if tables.pools_by_cluster.get_mut(cluster).is_some_and(|names| names.remove(&key.name) && names.is_empty()) {
            tables.pools_by_cluster.remove(cluster);
        }
        self.cluster_queue.wake(cluster);
    }

    fn wake_later_waves(&self, tables: &Tables, peer: &Key) {
        let peer = peer.to_string();
        tables
            .awaited
            .iter()
            .filter(|(_, awaited)| **awaited == peer)
            .for_each(|(waiter, _)| self.cluster_queue.wake(waiter));
    }
}

impl Tables {
    fn pool_keys(&self, cluster: &Key) -> impl Iterator<Item = Key> {
        let names = self.pools_by_cluster.get(cluster).into_iter().flatten();
        names.map(|name| Key { namespace: cluster.namespace.clone(), name: name.clone() })
    }
}

/// `None` if the entry is to be dropped; else whether it calls for a reconcile.
fn admit<F>(entry: &CachedObject<F>, earlier: Option<&Arc<CachedObject<F>>>, source: Source) -> Option<bool> {
    match earlier {
        None => (source != Source::Answer).then_some(true),
        Some(earlier) if source == Source::Answer && earlier.metadata.uid != entry.metadata.uid => None,
        Some(earlier) if entry.is_older_than(earlier) => (source == Source::List).then_some(true),
        Some(earlier) => Some(entry.needs_reconcile_since(earlier)),
    }
}
