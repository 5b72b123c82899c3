//! What was last read of each cluster, kept so that as little as possible is read again.

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::Instant;

use super::fingerprint::{fingerprint, fingerprint_of_fields};
use crate::{
    controller::kube::cached_object::Key,
    model::{AvailableVersions, LiveCluster, LivePool, Operation, Size, UpgradeInfo},
    settings::path,
};

/// Just under the shortest gap between two resyncs, so that each of those reads everything.
const LIFETIME: Duration = Duration::from_hours(5);

#[derive(Default)]
pub struct ReadCache(Mutex<HashMap<Key, CachedReads>>);

#[derive(Default)]
struct CachedReads {
    /// The fingerprint of the last GET, if there was one.
    read: Option<u64>,
    /// The fingerprint in the last list since then, and how many lists in a row have had it.
    listed: (u64, u32),
    /// The versions that were available to the last plan, if others could change it.
    followed_versions: Option<Arc<AvailableVersions>>,
    /// The running operations, if the poller has just woken the cluster for their progress.
    progress: Option<Vec<Operation>>,
    node_count: Value,
    sizes: HashMap<String, Cached<Size>>,
    upgrade_info: Option<Cached<Option<Arc<UpgradeInfo>>>>,
}

struct Cached<T> {
    /// A fingerprint of what the value depends on.
    basis: u64,
    at: Instant,
    value: T,
}

impl<T: Clone> Cached<T> {
    fn new(basis: u64, value: T) -> Self {
        Self { basis, at: Instant::now(), value }
    }

    fn get(&self, basis: u64) -> Option<T> {
        (self.basis == basis && self.at.elapsed() < LIFETIME).then(|| self.value.clone())
    }
}

impl CachedReads {
    fn note_read(&mut self, fingerprint: u64) {
        if self.read.replace(fingerprint) != Some(fingerprint) {
            self.listed.1 = 0;
        }
    }

    /// Returns whether the list calls for a GET. An `incomplete` list proves nothing by leaving a cluster out.
    fn note_listed(&mut self, fingerprint: u64, incomplete: bool) -> bool {
        let repeats = if self.listed.0 == fingerprint { self.listed.1.saturating_add(1) } else { 1 };
        self.listed = (fingerprint, repeats);
        // The first list that differs may only be stale. One that always differs must not wake its cluster every time.
        self.read != Some(fingerprint) && (repeats <= 2 || incomplete)
    }
}

impl ReadCache {
    fn with<T>(&self, key: &Key, visit: impl FnOnce(&mut CachedReads) -> T) -> T {
        visit(self.0.lock().entry(key.clone()).or_default())
    }

    pub fn forget(&self, key: &Key) {
        self.0.lock().remove(key);
    }

    /// Notes the answer to a GET of the cluster.
    pub fn note_cluster(&self, key: &Key, live: Option<&LiveCluster>) {
        let node_count = live.map(|live| path::get(&live.settings, "currentNodeCount").clone()).unwrap_or_default();
        self.with(key, |reads| {
            reads.note_read(fingerprint(live));
            if reads.node_count != node_count {
                (reads.node_count, reads.sizes) = (node_count, HashMap::new());
            }
        });
    }

    /// Notes the cluster's fingerprint in a list, and returns whether the cluster may have changed since it was read.
    pub fn note_listed(&self, key: &Key, fingerprint: u64, incomplete: bool) -> bool {
        let mut all = self.0.lock();
        let Some(reads) = all.get_mut(key) else { return false };
        let changed = reads.note_listed(fingerprint, incomplete);
        reads.progress.take_if(|_| changed);
        changed
    }

    pub fn followed_versions(&self, key: &Key) -> Option<Arc<AvailableVersions>> {
        self.0.lock().get(key)?.followed_versions.clone()
    }

    pub fn follow_versions(&self, key: &Key, versions: Option<Arc<AvailableVersions>>) {
        self.with(key, |reads| reads.followed_versions = versions);
    }

    pub fn set_progress(&self, key: &Key, running: Option<Vec<Operation>>) {
        self.with(key, |reads| reads.progress = running);
    }

    pub fn take_progress(&self, key: &Key) -> Option<Vec<Operation>> {
        self.with(key, |reads| reads.progress.take())
    }

    pub fn size(&self, key: &Key, pool: &LivePool) -> Option<Size> {
        self.with(key, |reads| reads.sizes.get(&pool.name)?.get(size_basis(pool)))
    }

    pub fn set_size(&self, key: &Key, pool: &LivePool, size: Option<Size>) {
        self.with(key, |reads| match size {
            Some(size) => reads.sizes.insert(pool.name.clone(), Cached::new(size_basis(pool), size)),
            None => reads.sizes.remove(&pool.name),
        });
    }

    /// The inner `None` is a refusal, which is not worth asking for again either.
    #[expect(clippy::option_option, reason = "the outer one is the cache's")]
    pub fn upgrade_info(&self, key: &Key, live: &LiveCluster) -> Option<Option<Arc<UpgradeInfo>>> {
        self.with(key, |reads| reads.upgrade_info.as_ref()?.get(upgrade_info_basis(live)))
    }

    pub fn set_upgrade_info(&self, key: &Key, live: &LiveCluster, info: Option<Arc<UpgradeInfo>>) {
        self.with(key, |reads| reads.upgrade_info = Some(Cached::new(upgrade_info_basis(live), info)));
    }
}

fn size_basis(pool: &LivePool) -> u64 {
    // A resize through GKE rewrites `initialNodeCount`.
    fingerprint_of_fields(&pool.settings, &["etag", "initialNodeCount", "instanceGroupUrls", "status"])
}

fn upgrade_info_basis(live: &LiveCluster) -> u64 {
    fingerprint_of_fields(
        &live.settings,
        &["currentMasterVersion", "currentEmulatedVersion", "releaseChannel", "maintenancePolicy"],
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_that_keeps_differing_from_the_reads_wakes_its_cluster_only_twice() {
        let mut reads = CachedReads::default();
        reads.note_read(1);
        let mut wakes = |listed, holes| {
            let wakes = reads.note_listed(listed, holes);
            reads.note_read(1);
            wakes
        };
        assert_eq!(
            [1, 2, 2, 2, 2, 3, 1].map(|state| wakes(state, false)),
            [false, true, true, false, false, true, false]
        );
        assert_eq!([0, 0, 0].map(|state| wakes(state, true)), [true; 3]);
    }
}
