//! The watched objects, and the reconciles that their changes call for.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    sync::Arc,
};

use kube::api::DynamicObject;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;

use super::{
    cached_object::{CachedObject, ClusterFacts, Key, PoolFacts},
    overwrites::Overwrites,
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
    /// Notified when a GkeCluster goes, or stops asking to be registered with Argo CD.
    pub unregistered: Notify,
    /// Notified when a GkeCluster with notices comes in.
    pub has_notices: Notify,
    /// With `--selector`, a pool's body is kept only if its cluster is ours.
    sharded: bool,
}

#[derive(Default)]
struct Tables {
    clusters: BTreeMap<Key, CachedCluster>,
    pools: BTreeMap<Key, CachedPool>,
    /// The names of the pools that refer to each cluster.
    pools_by_cluster: BTreeMap<Key, BTreeSet<String>>,
    /// The clusters, as `namespace/name`, that each waiting cluster of a later wave waits for.
    awaited: BTreeMap<Key, Vec<String>>,
    /// The clusters that are being deleted.
    terminating: BTreeSet<Key>,
    /// Those where an upgrade has failed its verification.
    failed: BTreeSet<Key>,
    /// Those that have no status yet.
    unread: BTreeSet<Key>,
    overwrites: Overwrites,
}

/// Marks a write of a status as ours for as long as it lives.
pub struct StatusWrite<'a> {
    cache: &'a Cache,
    object: (Kind, Key),
}

impl Drop for StatusWrite<'_> {
    fn drop(&mut self) {
        self.cache.tables().overwrites.set_writing(self.object.clone(), false);
    }
}

fn set_member(set: &mut BTreeSet<Key>, key: &Key, is_member: bool) {
    if is_member {
        set.insert(key.clone());
    } else {
        set.remove(key);
    }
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
        Self {
            tables: Mutex::default(),
            cluster_queue: Queue::new(),
            orphan_queue: Queue::new(),
            unregistered: Notify::new(),
            has_notices: Notify::new(),
            sharded,
        }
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

    /// Those of a namespace where an upgrade has failed its verification.
    pub fn failed_clusters(&self, namespace: &str) -> Vec<CachedCluster> {
        let tables = self.tables();
        tables.failed.iter().filter(|key| key.namespace == namespace).map(|key| tables.clusters[key].clone()).collect()
    }

    /// Another cluster of its namespace that has no status yet. The last is likely to be read last.
    pub fn find_unread_beside(&self, cluster: &Key, counts: impl Fn(&&CachedCluster) -> bool) -> Option<CachedCluster> {
        let tables = self.tables();
        let others = tables.unread.iter().filter(|key| key.namespace == cluster.namespace && *key != cluster);
        others.map(|key| &tables.clusters[key]).rfind(counts).cloned()
    }

    pub fn pool(&self, key: &Key) -> Option<CachedPool> {
        self.tables().pools.get(key).cloned()
    }

    pub fn pools_of(&self, cluster: &Key) -> Vec<CachedPool> {
        let tables = self.tables();
        tables.pool_keys(cluster).filter_map(|key| tables.pools.get(&key).cloned()).collect()
    }

    /// Whether the cluster's namespace holds at least `count` pools of other clusters.
    pub fn has_other_pools(&self, cluster: &Key, count: usize) -> bool {
        let (tables, first) = (self.tables(), Key { name: String::new(), ..cluster.clone() });
        let in_namespace = tables.pools.range(first..).take_while(|(key, _)| key.namespace == cluster.namespace);
        in_namespace.filter(|(_, pool)| pool.facts.cluster != *cluster).take(count).count() == count
    }

    /// The pools that this operator reports on.
    pub fn own_pools(&self) -> Vec<CachedPool> {
        self.tables().pools.values().filter(|pool| pool.body.is_some()).cloned().collect()
    }

    /// Has `cluster` woken when one of those clusters of an earlier wave changes.
    pub fn await_peers(&self, cluster: &Key, peers: Vec<String>) {
        if peers.is_empty() {
            self.tables().awaited.remove(cluster);
        } else {
            self.tables().awaited.insert(cluster.clone(), peers);
        }
    }

    pub fn begin_status_write(&self, kind: Kind, key: &Key) -> StatusWrite<'_> {
        self.tables().overwrites.set_writing((kind, key.clone()), true);
        StatusWrite { cache: self, object: (kind, key.clone()) }
    }

    /// Reconciles the objects whose status someone else keeps writing. Called once in each drift interval.
    pub fn wake_overwritten(&self) {
        let mut tables = self.tables();
        for (kind, key) in tables.overwrites.take_deferred() {
            match (kind, tables.pools.get(&key)) {
                (Kind::Cluster, _) => self.cluster_queue.wake(&key),
                (Kind::Pool, Some(pool)) => self.wake_for_pool(&tables, &key, &pool.facts.cluster),
                (Kind::Pool, None) => {}
            }
        }
    }

    /// Has the pools of a cluster that is gone report that.
    pub fn wake_orphans(&self, cluster: &Key) {
        self.tables().pool_keys(cluster).for_each(|pool| self.orphan_queue.add(&pool));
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
        let earlier = tables.clusters.get(key).cloned();
        let verdict = admit(&entry, earlier.as_deref(), source, tables.overwrites.is_writing(Kind::Cluster, key));
        if verdict.keep {
            let earlier = earlier.as_deref();
            if earlier.is_none_or(|earlier| {
                earlier.facts.peer != entry.facts.peer || earlier.metadata.labels != entry.metadata.labels
            }) {
                self.wake_later_waves(&tables, key);
            }
            if earlier.is_some_and(|earlier| earlier.facts.registers && !entry.facts.registers) {
                self.unregistered.notify_one();
            }
            if !entry.facts.notices.is_empty() {
                self.has_notices.notify_one();
            }
            if earlier.is_none() {
                // The new object may spare their cluster.
                let is_named = |other: &&Key| tables.clusters[*other].facts.id.name == entry.facts.id.name;
                tables.terminating.iter().filter(is_named).for_each(|other| self.cluster_queue.wake(other));
            }
            if entry.metadata.deletion_timestamp.is_some() {
                tables.terminating.insert(key.clone());
            }
            set_member(&mut tables.failed, key, !entry.facts.peer.failed_from.is_empty());
            set_member(&mut tables.unread, key, entry.facts.peer.awaited_until.is_some());
            tables.clusters.insert(key.clone(), Arc::new(entry));
        }
        if verdict.edited || (verdict.overwritten && tables.overwrites.note(Kind::Cluster, key)) {
            self.cluster_queue.add(key);
        }
    }

    fn put_pool(&self, key: &Key, mut entry: CachedObject<PoolFacts>, source: Source) {
        let mut tables = self.tables();
        let earlier = tables.pools.get(key).map(Arc::as_ref);
        let verdict = admit(&entry, earlier, source, tables.overwrites.is_writing(Kind::Pool, key));
        let cluster = entry.facts.cluster.clone();
        let may_be_foreign = self.sharded && !tables.clusters.contains_key(&cluster);
        if verdict.keep {
            entry.body.take_if(|_| may_be_foreign);
            // A list may show a pool that was made again, for another cluster, under the same name.
            let earlier = tables.pools.insert(key.clone(), Arc::new(entry));
            if let Some(earlier) = earlier.filter(|earlier| earlier.facts.cluster != cluster) {
                self.detach_pool(&mut tables, &earlier, key);
            }
            tables.pools_by_cluster.entry(cluster.clone()).or_default().insert(key.name.clone());
        }
        if verdict.edited || (verdict.overwritten && !may_be_foreign && tables.overwrites.note(Kind::Pool, key)) {
            self.wake_for_pool(&tables, key, &cluster);
        }
    }

    fn wake_for_pool(&self, tables: &Tables, pool: &Key, cluster: &Key) {
        if tables.clusters.contains_key(cluster) {
            self.cluster_queue.wake(cluster);
        } else {
            self.orphan_queue.add(pool);
        }
    }

    pub fn remove(&self, kind: Kind, key: &Key) {
        let mut tables = self.tables();
        match kind {
            Kind::Cluster => {
                tables.clusters.remove(key);
                tables.awaited.remove(key);
                tables.terminating.remove(key);
                tables.failed.remove(key);
                tables.unread.remove(key);
                self.unregistered.notify_one();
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
            .filter(|(_, awaited)| awaited.contains(&peer))
            .for_each(|(waiter, _)| self.cluster_queue.wake(waiter));
    }
}

impl Tables {
    fn pool_keys(&self, cluster: &Key) -> impl Iterator<Item = Key> {
        let names = self.pools_by_cluster.get(cluster).into_iter().flatten();
        names.map(|name| Key { namespace: cluster.namespace.clone(), name: name.clone() })
    }
}

/// What to make of an object that has come in.
#[derive(Default)]
struct Verdict {
    /// It is newer than what the cache has.
    keep: bool,
    /// People ask for something else now.
    edited: bool,
    /// Someone else has written its status.
    overwritten: bool,
}

fn admit<F>(entry: &CachedObject<F>, earlier: Option<&CachedObject<F>>, source: Source, is_writing: bool) -> Verdict {
    let (new, ignored) = (Verdict { keep: true, edited: true, overwritten: false }, Verdict::default());
    let Some(earlier) = earlier else { return if source == Source::Answer { ignored } else { new } };
    let status_differs = !entry.has_the_status_of(earlier);
    match (source, entry.is_older_than(earlier)) {
        (Source::Answer, _) if earlier.metadata.uid != entry.metadata.uid => ignored,
        // The watch showed a newer status while ours was in flight, so someone else wrote it.
        (Source::Answer, true) => Verdict { overwritten: status_differs, ..ignored },
        (Source::List, true) => new,
        (Source::Watch, true) => ignored,
        (_, false) => Verdict {
            keep: true,
            edited: entry.needs_reconcile_since(earlier),
            overwritten: status_differs && source != Source::Answer && !is_writing,
        },
    }
}
