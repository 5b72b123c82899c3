//! GKE for one cluster's pass, which reads again only what may have changed.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use serde::de::DeserializeOwned;

use super::read_cache::{Kept, Sightings, fingerprint};
use crate::{
    controller::{fleet::concurrency::Turn, kube::cached_object::Key},
    gke::{self, Gke, SharedReads},
    model::{ClusterId, Failure, LiveCluster, LivePool, Offers, Operation, Request, Size, UpgradeInfo},
    plan::SizeNews,
    settings::{Object, path},
};

fn basis(resource: &Object, fields: &[&str]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for field in fields {
        path::get(resource, field).hash(&mut hasher);
    }
    hasher.finish()
}

pub struct ClusterReads<'a> {
    pub shared: &'a SharedReads,
    pub sightings: &'a Sightings,
    pub key: &'a Key,
    pub turn: &'a Turn,
}

impl Gke for ClusterReads<'_> {
    async fn call<T: DeserializeOwned>(&self, request: &Request) -> Result<T, Failure> {
        self.turn.wait_for(self.shared.call(request)).await
    }

    async fn operations(&self, id: &ClusterId) -> Result<(Vec<Operation>, bool), Failure> {
        match self.sightings.with(self.key, |sighting| sighting.progress.take()) {
            Some(running) => Ok((running, true)),
            None => self.turn.wait_for(self.shared.operations(id)).await,
        }
    }

    async fn cluster(&self, id: &ClusterId) -> Result<Option<LiveCluster>, Failure> {
        let live = self.turn.wait_for(self.shared.cluster(id)).await?;
        let read = fingerprint(live.as_ref());
        let node_count =
            live.as_ref().map(|live| path::get(&live.settings, "currentNodeCount").clone()).unwrap_or_default();
        self.sightings.with(self.key, |sighting| {
            sighting.note_read(read);
            if sighting.node_count != node_count {
                (sighting.node_count, sighting.sizes) = (node_count, HashMap::new());
            }
        });
        Ok(live)
    }

    async fn offers(&self, id: &ClusterId) -> Result<Arc<Offers>, Failure> {
        let offers = self.turn.wait_for(self.shared.offers(id)).await?;
        self.sightings.with(self.key, |sighting| sighting.followed_offers = Some(offers.clone()));
        Ok(offers)
    }

    async fn size(&self, pool: &LivePool, news: SizeNews) -> Result<Size, Failure> {
        // A resize through GKE rewrites `initialNodeCount`.
        let basis = basis(&pool.settings, &["etag", "initialNodeCount", "instanceGroupUrls", "status"]);
        let kept = self.sightings.with(self.key, |sighting| sighting.sizes.get(&pool.name)?.get(basis));
        if let Some(size) = kept.filter(|_| news == SizeNews::Nothing) {
            return Ok(size);
        }
        self.sightings.with(self.key, |sighting| sighting.sizes.remove(&pool.name));
        let size = gke::find_size(self, pool, news).await?;
        if size.stable {
            let kept = Kept::new(basis, size.clone());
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
        let answer = self.call(&Request::cluster_upgrade_info(id)).await;
        if !answer.as_ref().is_err_and(|failure| failure.kind.patience().is_none()) {
            let kept = Kept::new(basis, answer.as_ref().ok().cloned());
            self.sightings.with(self.key, |sighting| sighting.upgrade_info = Some(kept));
        }
        answer.map(Some)
    }
}
