//! A reconcile's writes of statuses and events.

use super::environment::{Error, Kubernetes};
use crate::{
    model::{ClusterObjects, Managed},
    report::{self, Event, Report},
    settings::Kind,
};

pub struct StatusWriter<'a, K> {
    kube: &'a K,
    /// As last written.
    pub objects: ClusterObjects,
    /// No write has succeeded yet, so the GkeCluster may have changed since it was read.
    unconfirmed: bool,
}

impl<'a, K: Kubernetes> StatusWriter<'a, K> {
    pub fn new(kube: &'a K, objects: ClusterObjects) -> Self {
        Self { kube, objects, unconfirmed: true }
    }

    /// Writes the statuses that differ. The cluster's goes first, since it holds the intent to act.
    pub async fn write(&mut self, report: Report) -> Result<(), Error> {
        let (kube, cluster) = (self.kube, &mut self.objects.cluster.object);
        if cluster.status.as_ref() != Some(&report.cluster) {
            let before = cluster.status.as_ref().map_or(&[][..], |status| &status.conditions);
            let event = report::transition_event(before, &report.cluster.conditions);
            cluster.status = Some(report.cluster);
            // After a request has gone out, an edit to the spec must not cost us the record of it.
            kube.write_cluster_status(cluster, self.unconfirmed).await?;
            self.unconfirmed = false;
            if let Some(event) = event {
                kube.publish(Kind::Cluster, &cluster.metadata, event).await;
            }
        }
        for (pool, status) in self.objects.pools.iter_mut().map(|pool| &mut pool.object).zip(report.pools) {
            let Some(status) = status.filter(|status| pool.status.as_ref() != Some(status) && !pool.is_released())
            else {
                continue;
            };
            let event = report::transition_event(
                pool.status.as_ref().map_or(&[], |status| &status.conditions),
                &status.conditions,
            );
            pool.status = Some(status);
            kube.write_pool_status(pool).await?;
            if let Some(event) = event {
                kube.publish(Kind::Pool, &pool.metadata, event).await;
            }
        }
        Ok(())
    }

    /// Writes what must be on record before a request goes out: the cluster's status, and each pool's new claim.
    pub async fn write_intent(&mut self, mut report: Report) -> Result<(), Error> {
        for (pool, status) in self.objects.pools.iter().zip(&mut report.pools) {
            let claimed = pool.object.status.as_ref().and_then(|status| status.claimed);
            status.take_if(|status| claimed != Some(false) || status.claimed != Some(true));
        }
        self.write(report).await
    }

    /// On the pool's object if there is one, and on the cluster's otherwise.
    pub async fn publish(&self, pool: Option<&str>, event: Event) {
        match self
            .objects
            .pools
            .iter()
            .find(|decoded| pool.is_some() && decoded.object.metadata.name.as_deref() == pool)
        {
            Some(pool) => self.kube.publish(Kind::Pool, &pool.object.metadata, event).await,
            None => self.kube.publish(Kind::Cluster, &self.objects.cluster.object.metadata, event).await,
        }
    }

    /// Before anything is destroyed: a cached pool may since have been spared, or named by another object.
    pub async fn confirm_destruction(&self) -> Result<(), Error> {
        let current = self.kube.current_pools().await?;
        let known = |now: &kube::api::ObjectMeta| {
            self.objects
                .pools
                .iter()
                .map(|pool| &pool.object.metadata)
                .any(|then| (&then.uid, then.generation) == (&now.uid, now.generation))
        };
        let remains = |pool: &&crate::model::Decoded<_>| !Managed::is_released(&pool.object);
        let none_lost = self
            .objects
            .pools
            .iter()
            .filter(remains)
            .all(|pool| current.iter().any(|now| now.uid == pool.object.metadata.uid));
        if current.iter().all(known) && none_lost && !self.kube.is_uninstalling().await? {
            Ok(())
        } else {
            Err(Error::Outdated)
        }
    }
}
