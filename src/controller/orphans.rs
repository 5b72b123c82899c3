//! Serves the pools whose GkeCluster is missing. It has no GKE client, so it can delete nothing there.

use jiff::Timestamp;
use kube::ResourceExt;

use super::kube::{
    cached_object::{CachedObject, Key},
    client::KubeClient,
};
use crate::{
    api::{DeletionPolicy, FINALIZER, GkeNodePoolStatus},
    model::{Managed, OperationKind},
    reconcile::environment::Error,
    report,
    settings::Kind,
};

/// Returns when to look again.
pub async fn reconcile(kube: &KubeClient, key: &Key, now: Timestamp) -> Result<Option<Timestamp>, Error> {
    let Some(cluster) = kube.cache.pool(key).map(|pool| pool.facts.cluster.clone()) else { return Ok(None) };
    // The cluster may be another shard's, or not have reached our cache yet.
    if kube.cache.cluster(&cluster).is_some() || kube.exists(Kind::Cluster, &cluster).await? {
        return Ok(None);
    }
    let Some(mut pool) =
        kube.get(Kind::Pool, key).await?.and_then(|pool| CachedObject::pool(pool).decoded()).map(|pool| pool.object)
    else {
        return Ok(None);
    };
    // The pool is read after the cluster, so its status may already be the work of one that has just been made.
    if pool.spec.cluster_ref.name != cluster.name || kube.exists(Kind::Cluster, &cluster).await? {
        return Ok(None);
    }
    let deletes = pool.deletion_policy() == DeletionPolicy::Delete;
    if pool.has_finalizer() && (pool.is_being_deleted() || !deletes) {
        // The Event says that nothing is deleted, which is untrue once GKE has begun.
        let stays = |status: &GkeNodePoolStatus| {
            let mut kinds = status.operations.iter().map(|operation| OperationKind::from(operation.type_.clone()));
            status.claimed != Some(false) && kinds.all(|kind| kind != OperationKind::DeleteNodePool)
        };
        if deletes && pool.status.as_ref().is_none_or(stays) {
            kube.events
                .publish(Kind::Pool, &pool.metadata, report::orphaned(&format!("GkeCluster {} is gone", cluster.name)))
                .await;
        }
        pool.finalizers_mut().retain(|finalizer| finalizer != FINALIZER);
        pool.metadata.resource_version = kube.write_finalizers(Kind::Pool, &pool.metadata).await?;
    }
    if pool.is_being_deleted() {
        return Ok(None);
    }
    let (status, stalls_at) = report::orphan_status(&pool, now);
    if pool.status.as_ref() != Some(&status) {
        kube.write_status(Kind::Pool, &pool.metadata, &status, true).await?;
    }
    Ok(stalls_at)
}
