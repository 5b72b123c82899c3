//! What was last read of each cluster, kept so that as little as possible is read again.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use serde_json::Value;
use tokio::time::Instant;

use crate::{
    controller::kube::cached_object::Key,
    model::{AvailableVersions, LiveCluster, LivePool, Operation, Size, UpgradeInfo},
    settings::Object,
};

/// Just under the shortest gap between two full passes, so that each of those reads everything.
const SLOW_READ_LIFETIME: Duration = Duration::from_hours(5);

#[derive(Default)]
pub struct ReadCache(Mutex<HashMap<Key, CachedReads>>);

#[derive(Default)]
pub struct CachedReads {
    /// The fingerprint of the last GET, if there was one.
    read: Option<u64>,
    /// The fingerprint in the last list since then, and how many lists in a row have had it.
    listed: (u64, u32),
    /// The versions on offer when the last plan was made, if others could change it.
    pub followed_offers: Option<Arc<AvailableVersions>>,
    /// Set when the only news is progress: the running operations, for the next pass to report.
    pub progress: Option<Vec<Operation>>,
    pub node_count: Value,
    pub sizes: HashMap<String, Kept<Size>>,
    pub upgrade_info: Option<Kept<Option<Arc<UpgradeInfo>>>>,
}

pub struct Kept<T> {
    /// A fingerprint of what the value depends on.
    basis: u64,
    at: Instant,
    value: T,
}

impl<T: Clone> Kept<T> {
    pub fn new(basis: u64, value: T) -> Self {
        Self { basis, at: Instant::now(), value }
    }

    pub fn get(&self, basis: u64) -> Option<T> {
        (self.basis == basis && self.at.elapsed() < SLOW_READ_LIFETIME).then(|| self.value.clone())
    }
}

impl CachedReads {
    pub fn note_read(&mut self, fingerprint: u64) {
        if self.read.replace(fingerprint) != Some(fingerprint) {
            self.listed.1 = 0;
        }
    }

    /// Returns whether the list calls for a GET. A list with `holes` proves nothing by leaving a cluster out.
    pub fn note_listed(&mut self, fingerprint: u64, holes: bool) -> bool {
        let repeats = if self.listed.0 == fingerprint { self.listed.1.saturating_add(1) } else { 1 };
        self.listed = (fingerprint, repeats);
        // A list that always differs from a GET must not wake its cluster every time. Once, it may only have been stale.
        self.read != Some(fingerprint) && (repeats <= 2 || holes)
    }
}

impl ReadCache {
    pub fn lock(&self) -> MutexGuard<'_, HashMap<Key, CachedReads>> {
        self.0.lock().expect("no holder panics")
    }

    pub fn with<T>(&self, key: &Key, visit: impl FnOnce(&mut CachedReads) -> T) -> T {
        visit(self.lock().entry(key.clone()).or_default())
    }
}

/// Changes with everything but the figures that move by themselves.
pub fn fingerprint(live: Option<&LiveCluster>) -> u64 {
    fn feed(object: &Object, skipped: &[&str], hasher: &mut DefaultHasher) {
        let moves = |key: &str| {
            key.ends_with("Utilization") || matches!(key, "kubeletCertInfo" | "podRangeInfo") || skipped.contains(&key)
        };
        for (key, value) in object.iter().filter(|(key, _)| !moves(key)) {
            key.hash(hasher);
            match value {
                Value::Object(inner) => feed(inner, &[], hasher),
                other => other.hash(hasher),
            }
        }
    }
    let mut hasher = DefaultHasher::new();
    if let Some(live) = live {
        // Where nothing scales by itself, the count is the only sign of a group that was resized in Compute.
        let scales = live.is_autopilot() || live.pools.iter().any(LivePool::is_autoscaled);
        feed(&live.settings, if scales { &["etag", "currentNodeCount"] } else { &["etag"] }, &mut hasher);
        for pool in &live.pools {
            let skipped: &[_] = if pool.is_autoscaled() { &["etag", "initialNodeCount"] } else { &["etag"] };
            feed(&pool.settings, skipped, &mut hasher);
        }
    }
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_believed_until_two_reads_have_contradicted_it() {
        let mut reads = CachedReads::default();
        reads.note_read(1);
        let mut wakes = |listed, holes| {
            let wakes = reads.note_listed(listed, holes);
            reads.note_read(1);
            wakes
        };
        assert_eq!([1, 2, 2, 2, 2, 3, 1].map(|it| wakes(it, false)), [false, true, true, false, false, true, false]);
        assert_eq!([0, 0, 0].map(|it| wakes(it, true)), [true; 3]);
    }
}
