//! What was last read of each cluster, kept so that as little as possible is read again.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use serde_json::Value;
use tokio::time::Instant;

use super::entry::Key;
use crate::{
    model::{LiveCluster, LivePool, Offers, Operation, Size, UpgradeInfo},
    settings::Object,
};

/// Just under the shortest gap between two full passes, so that each of those reads everything.
const SLOW_READ_LIFETIME: Duration = Duration::from_hours(5);

#[derive(Default)]
pub struct Sightings(Mutex<HashMap<Key, Sighting>>);

#[derive(Default)]
pub struct Sighting {
    /// The fingerprint of the last GET, if there was one.
    pub read: Option<u64>,
    /// The fingerprint of the last list since then that differed from it.
    pub listed: Option<u64>,
    /// The versions on offer when the last plan was made, if others could change it.
    pub followed_offers: Option<Arc<Offers>>,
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

impl Sightings {
    pub fn lock(&self) -> MutexGuard<'_, HashMap<Key, Sighting>> {
        self.0.lock().expect("no holder panics")
    }

    pub fn with<T>(&self, key: &Key, visit: impl FnOnce(&mut Sighting) -> T) -> T {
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
