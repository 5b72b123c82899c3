//! GKE for one cluster's pass, which reads again only what may have changed.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use serde::de::DeserializeOwned;

use super::read_cache::{Kept, ReadCache, fingerprint};
use crate::{
    controller::{fleet::concurrency::ReconcileSlot, kube::cached_object::Key},
    gke::{self, Gke, SharedReads},
    model::{AvailableVersions, ClusterId, Failure, LiveCluster, LivePool, Operation, Request, Size, UpgradeInfo},
    plan::SizeHint,
    settings::{Object, path},
};

fn basis(resource: &Object, fields: &[&str]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for field in fields {
        path::get(resource, field).hash(&mut hasher);
    }
    hasher.finish()
}

pub struct CachedGke<'a> {
    pub shared: &'a SharedReads,
    pub read_cache: &'a ReadCache,
    pub key: &'a Key,
    pub slot: &'a ReconcileSlot,
}

impl Gke for CachedGke<'_> {
    async fn call<T: DeserializeOwned>(&self, request: &Request) -> Result<T, Failure> {
        self.slot.wait_for(self.shared.call(request)).await
    }

    async fn operations(&self, id: &ClusterId) -> Result<(Vec<Operation>, bool), Failure> {
        match self.read_cache.with(self.key, |reads| reads.progress.take()) {
            Some(running) => Ok((running, true)),
            None => self.slot.wait_for(self.shared.operations(id)).await,
        }
    }

    async fn cluster(&self, id: &ClusterId) -> Result<Option<LiveCluster>, Failure> {
        let live = self.slot.wait_for(self.shared.cluster(id)).await?;
        let read = fingerprint(live.as_ref());
        let node_count =
            live.as_ref().map(|live| path::get(&live.settings, "currentNodeCount").clone()).unwrap_or_default();
        self.read_cache.with(self.key, |reads| {
            reads.note_read(read);
            if reads.node_count != node_count {
                (reads.node_count, reads.sizes) = (node_count, HashMap::new());
            }
        });
        Ok(live)
    }

    async fn offers(&self, id: &ClusterId) -> Result<Arc<AvailableVersions>, Failure> {
        let offers = self.slot.wait_for(self.shared.offers(id)).await?;
        self.read_cache.with(self.key, |reads| reads.followed_offers = Some(offers.clone()));
        Ok(offers)
    }

    async fn size(&self, pool: &LivePool, news: SizeHint) -> Result<Size, Failure> {
        // A resize through GKE rewrites `initialNodeCount`.
        let basis = basis(&pool.settings, &["etag", "initialNodeCount", "instanceGroupUrls", "status"]);
        let kept = self.read_cache.with(self.key, |reads| reads.sizes.get(&pool.name)?.get(basis));
        if let Some(size) = kept.filter(|_| news == SizeHint::Nothing) {
            return Ok(size);
        }
        self.read_cache.with(self.key, |reads| reads.sizes.remove(&pool.name));
        let size = gke::find_size(self, pool, news).await?;
        if size.stable {
            let kept = Kept::new(basis, size.clone());
            self.read_cache.with(self.key, |reads| reads.sizes.insert(pool.name.clone(), kept));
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
        let kept = self.read_cache.with(self.key, |reads| reads.upgrade_info.as_ref()?.get(basis));
        if let Some(kept) = kept.filter(|_| !soaking) {
            return Ok(kept);
        }
        let answer = self.call(&Request::cluster_upgrade_info(id)).await;
        if !answer.as_ref().is_err_and(|failure| failure.kind.stall_after().is_none()) {
            let kept = Kept::new(basis, answer.as_ref().ok().cloned());
            self.read_cache.with(self.key, |reads| reads.upgrade_info = Some(kept));
        }
        answer.map(Some)
    }
}
