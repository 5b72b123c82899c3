//! GKE for one cluster's reconcile, which reads again only what may have changed.

use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::read_cache::ReadCache;
use crate::{
    controller::{fleet::concurrency::ReconcileSlot, kube::cached_object::Key},
    gke::{self, Gke, SharedReads},
    model::{AvailableVersions, ClusterId, Failure, LiveCluster, LivePool, Operation, Request, Size, UpgradeInfo},
    plan::SizeHint,
};

pub struct CachedGke<'a> {
    pub shared: &'a SharedReads,
    pub cache: &'a ReadCache,
    pub key: &'a Key,
    pub slot: &'a ReconcileSlot,
}

impl Gke for CachedGke<'_> {
    async fn call<T: DeserializeOwned>(&self, request: &Request) -> Result<T, Failure> {
        self.slot.wait_for(self.shared.call(request)).await
    }

    async fn sign_in(&self) {
        // The request itself will report a failure.
        drop(self.slot.wait_for(self.shared.token()).await);
    }

    async fn operations(&self, id: &ClusterId) -> Result<(Vec<Operation>, bool), Failure> {
        match self.cache.take_progress(self.key) {
            Some(running) => Ok((running, true)),
            None => self.slot.wait_for(self.shared.operations(id)).await,
        }
    }

    async fn cluster(&self, id: &ClusterId) -> Result<Option<LiveCluster>, Failure> {
        let live = self.slot.wait_for(self.shared.cluster(id)).await?;
        self.cache.note_cluster(self.key, live.as_ref());
        Ok(live)
    }

    async fn versions(&self, id: &ClusterId) -> Result<Arc<AvailableVersions>, Failure> {
        let versions = self.slot.wait_for(self.shared.versions(id)).await?;
        self.cache.follow_versions(self.key, Some(versions.clone()));
        Ok(versions)
    }

    async fn size(&self, pool: &LivePool, hint: SizeHint) -> Result<Size, Failure> {
        if hint == SizeHint::Unchanged
            && let Some(size) = self.cache.size(self.key, pool)
        {
            return Ok(size);
        }
        let size = gke::find_size(self, pool, hint).await;
        self.cache.set_size(self.key, pool, size.clone().ok().filter(|size| size.stable));
        size
    }

    async fn upgrade_info(
        &self,
        id: &ClusterId,
        live: &LiveCluster,
        fresh: bool,
    ) -> Result<Option<Arc<UpgradeInfo>>, Failure> {
        if !fresh && let Some(cached) = self.cache.upgrade_info(self.key, live) {
            return Ok(cached);
        }
        let answer = self.call(&Request::cluster_upgrade_info(id)).await;
        if !answer.as_ref().is_err_and(|failure| failure.kind.stall_after().is_none()) {
            self.cache.set_upgrade_info(self.key, live, answer.as_ref().ok().cloned());
        }
        answer.map(Some)
    }
}
