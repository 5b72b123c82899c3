//! What was last read of each cluster, kept so that as little as possible is read again.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::Instant;

use super::entry::Key;
use crate::{
    gke::{self, Gke, SharedReads},
    model::{ClusterId, Failure, LiveCluster, LivePool, Offers, Operation, Request, Size, UpgradeInfo},
    settings::{Object, path},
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
    node_count: Value,
    sizes: HashMap<String, Kept<Size>>,
    upgrade_info: Option<Kept<Option<Arc<UpgradeInfo>>>>,
}

struct Kept<T> {
    /// A fingerprint of what the value depends on.
    basis: u64,
    at: Instant,
    value: T,
}

impl<T: Clone> Kept<T> {
    fn get(&self, basis: u64) -> Option<T> {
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

fn basis(resource: &Object, fields: &[&str]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for field in fields {
        path::get(resource, field).hash(&mut hasher);
    }
    hasher.finish()
}

/// GKE for one cluster's pass.
pub struct ClusterReads<'a> {
    pub shared: &'a SharedReads,
    pub sightings: &'a Sightings,
    pub key: &'a Key,
}

impl Gke for ClusterReads<'_> {
    async fn call<T: DeserializeOwned>(&self, request: &Request) -> Result<T, Failure> {
        self.shared.call(request).await
    }

    async fn operations(&self, id: &ClusterId) -> Result<(Vec<Operation>, bool), Failure> {
        match self.sightings.with(self.key, |sighting| sighting.progress.take()) {
            Some(running) => Ok((running, true)),
            None => self.shared.operations(id).await,
        }
    }

    async fn cluster(&self, id: &ClusterId) -> Result<Option<LiveCluster>, Failure> {
        let live = self.shared.cluster(id).await?;
        let read = Some(fingerprint(live.as_ref()));
        let node_count =
            live.as_ref().map(|live| path::get(&live.settings, "currentNodeCount").clone()).unwrap_or_default();
        self.sightings.with(self.key, |sighting| {
            if sighting.read != read {
                (sighting.read, sighting.listed) = (read, None);
            }
            if sighting.node_count != node_count {
                (sighting.node_count, sighting.sizes) = (node_count, HashMap::new());
            }
        });
        Ok(live)
    }

    async fn offers(&self, id: &ClusterId) -> Result<Arc<Offers>, Failure> {
        let offers = self.shared.offers(id).await?;
        self.sightings.with(self.key, |sighting| sighting.followed_offers = Some(offers.clone()));
        Ok(offers)
    }

    async fn size(&self, _: &ClusterId, pool: &LivePool, volatile: bool) -> Result<Size, Failure> {
        // A resize through GKE rewrites `initialNodeCount`.
        let basis = basis(&pool.settings, &["etag", "initialNodeCount", "instanceGroupUrls", "status"]);
        let kept = self
            .sightings
            .with(self.key, |sighting| sighting.sizes.remove(&pool.name))
            .filter(|kept| !volatile && kept.get(basis).is_some());
        let kept = match kept {
            Some(kept) => kept,
            None => Kept { basis, at: Instant::now(), value: gke::read_size(self.shared, pool).await? },
        };
        let size = kept.value.clone();
        if size.stable {
            self.sightings.with(self.key, |sighting| sighting.sizes.insert(pool.name.clone(), kept));
        }
        Ok(size)
    }

    async fn upgrade_info(
        &self,
        id: &ClusterId,
        live: &LiveCluster,
        soaking: bool,
    ) -> Result<Option<Arc<UpgradeInfo>>, Failure> {
        let basis = basis(
            &live.settings,
            &["currentMasterVersion", "currentEmulatedVersion", "releaseChannel", "maintenancePolicy"],
        );
        let kept = self.sightings.with(self.key, |sighting| sighting.upgrade_info.as_ref()?.get(basis));
        if let Some(kept) = kept.filter(|_| !soaking) {
            return Ok(kept);
        }
        let answer = self.shared.call(&Request::cluster_upgrade_info(id)).await;
        if !answer.as_ref().is_err_and(|failure| failure.kind.patience().is_none()) {
            let kept = Kept { basis, at: Instant::now(), value: answer.as_ref().ok().cloned() };
            self.sightings.with(self.key, |sighting| sighting.upgrade_info = Some(kept));
        }
        answer.map(Some)
    }
}
