//! The first stage: which objects carry our finalizer.

use kube::ResourceExt;

use super::environment::{Error, Kubernetes};
use crate::{
    api::{DeletionPolicy, FINALIZER, GkeNodePool, memory::Memory},
    model::{ClusterObjects, Managed},
    plan::{Plan, Release, memory},
    report,
    settings::Kind,
};

/// Gives the finalizer to objects with `Delete`, and takes it from all that can go without a call to GKE.
///
/// Returns the memory to plan from.
pub async fn sync(kube: &impl Kubernetes, objects: &mut ClusterObjects) -> Result<Memory, Error> {
    let cluster = &mut objects.cluster.object;
    let mut memory = cluster.status.as_ref().map(|status| status.memory.clone()).unwrap_or_default();
    memory::record_arrival(&mut memory, cluster.has_finalizer());
    // Once GKE is deleting something, it is too late to ask who else wants it.
    let cluster_at_stake = awaits_deletion(cluster) && memory.claimed != Some(false) && !memory.is_deleting(None);
    let at_stake = |pool: &GkeNodePool| {
        awaits_deletion(pool) && claim(pool) != Some(false) && !memory.is_deleting(Some(&pool.name_in_gke()))
    };
    let pools = || objects.pools.iter().map(|pool| &pool.object);
    let any_deleted = awaits_deletion(cluster) || pools().any(awaits_deletion);
    let uninstalling = (any_deleted && kube.is_uninstalling().await?).then_some("the operator's CRD is being deleted");
    let contested = uninstalling.is_none() && (cluster_at_stake || pools().any(at_stake));
    let conflicting_owners = if contested { kube.conflicting_owners().await? } else { Vec::new() };

    for pool in objects.pools.iter_mut().map(|pool| &mut pool.object) {
        let other_owner = conflicting_owners
            .iter()
            .find(|other_owner| at_stake(pool) && other_owner.pools.contains(&pool.name_in_gke()));
        let other_owner = other_owner
            .map(|other_owner| format!("a GkeNodePool of GkeCluster {} names the same pool", other_owner.name));
        sync_one(kube, Kind::Pool, pool, claim(pool), uninstalling.or(other_owner.as_deref())).await?;
    }
    let other_owner = conflicting_owners.first().filter(|_| cluster_at_stake);
    let other_owner = other_owner.map(|other_owner| format!("GkeCluster {} names the same cluster", other_owner.name));
    sync_one(kube, Kind::Cluster, cluster, memory.claimed, uninstalling.or(other_owner.as_deref())).await?;
    Ok(memory)
}

/// Lets go of the objects that the plan is done with.
pub async fn release_finished(kube: &impl Kubernetes, objects: &mut ClusterObjects, plan: &Plan) -> Result<(), Error> {
    for pool in objects.pools.iter_mut().map(|pool| &mut pool.object) {
        match plan.pool(&pool.name_any()).and_then(|outcome| outcome.release.as_ref()) {
            Some(Release::NothingLeft) => release(kube, Kind::Pool, pool, None).await?,
            Some(Release::Orphaned(why)) => release(kube, Kind::Pool, pool, Some(why)).await?,
            None => {}
        }
    }
    if plan.released {
        release(kube, Kind::Cluster, &mut objects.cluster.object, None).await?;
    }
    Ok(())
}

/// Whether the object has created or taken over a pool, if that is known.
fn claim(pool: &GkeNodePool) -> Option<bool> {
    // A restored object comes with its finalizer. One that comes without has done nothing yet.
    let fresh = (!pool.has_finalizer() && !pool.is_being_deleted()).then_some(false);
    pool.status.as_ref().and_then(|status| status.claimed).or(fresh)
}

fn awaits_deletion(object: &impl Managed) -> bool {
    object.is_being_deleted() && !object.is_released()
}

async fn sync_one<K: Managed>(
    kube: &impl Kubernetes,
    kind: Kind,
    object: &mut K,
    claimed: Option<bool>,
    spared: Option<&str>,
) -> Result<(), Error> {
    let deletes = object.deletion_policy() == DeletionPolicy::Delete;
    if !deletes || (object.is_being_deleted() && claimed == Some(false)) {
        release(kube, kind, object, None).await
    } else if object.is_being_deleted() && spared.is_some() {
        release(kube, kind, object, spared).await
    } else if !object.is_being_deleted() && !object.has_finalizer() {
        object.finalizers_mut().push(FINALIZER.to_owned());
        object.meta_mut().resource_version = kube.write_finalizers(kind, object.meta()).await?;
        Ok(())
    } else {
        Ok(())
    }
}

async fn release<K: Managed>(
    kube: &impl Kubernetes,
    kind: Kind,
    object: &mut K,
    orphaned: Option<&str>,
) -> Result<(), Error> {
    if !object.has_finalizer() {
        return Ok(());
    }
    if let Some(why) = orphaned {
        kube.publish(kind, object.meta(), report::orphaned(why)).await;
    }
    object.finalizers_mut().retain(|finalizer| finalizer != FINALIZER);
    object.meta_mut().resource_version = kube.write_finalizers(kind, object.meta()).await?;
    Ok(())
}
