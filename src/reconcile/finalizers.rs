//! The first stage: which objects carry our finalizer.

use kube::ResourceExt;

use super::environment::{Certainty, Error, Kubernetes};
use crate::{
    api::{DeletionPolicy, FINALIZER, GkeNodePool},
    model::{ClusterObjects, Managed},
    plan::{Plan, Release, memory::Memory, pool_name},
    report,
    settings::Kind,
};

/// Gives the finalizer to objects with `Delete`, and takes it from all that can go without a call to GKE.
pub async fn sync(kube: &impl Kubernetes, objects: &mut ClusterObjects, memory: &Memory) -> Result<(), Error> {
    for pool in objects.pools.iter_mut().map(|pool| &mut pool.object) {
        if lacks_finalizer(pool) && pool.status.as_ref().is_none_or(|status| status.claimed.is_none()) {
            // First record that it has claimed nothing: a finalizer with no status means a restored object, which may delete.
            pool.status.get_or_insert_default().claimed = Some(false);
            pool.metadata.resource_version = kube.write_pool_status(pool, true).await?;
        }
        let claimed = pool.status.as_ref().and_then(|status| status.claimed);
        sync_one(kube, Kind::Pool, pool, claimed).await?;
    }
    sync_one(kube, Kind::Cluster, &mut objects.cluster.object, memory.claimed()).await?;
    match spare(kube, objects, memory, Certainty::Likely).await {
        // This is asked again before a delete, and a failure then shows in status. It must not hold up all else.
        Err(Error::Other(error)) => tracing::debug!("cannot tell yet whether a deletion is called off: {error:#}"),
        outcome => drop(outcome?),
    }
    Ok(())
}

/// Lets go of the deleted objects whose resource must stay: another object names it, or the operator is being removed.
///
/// Returns whether there were any.
pub async fn spare(
    kube: &impl Kubernetes,
    objects: &mut ClusterObjects,
    memory: &Memory,
    certainty: Certainty,
) -> Result<bool, Error> {
    let cluster = &mut objects.cluster.object;
    let mut pools: Vec<_> =
        objects.pools.iter_mut().map(|pool| &mut pool.object).filter(|pool| awaits_deletion(*pool)).collect();
    if pools.is_empty() && !awaits_deletion(cluster) {
        return Ok(false);
    }
    let live_name = |pool: &GkeNodePool| {
        pool.status.as_ref().and_then(|status| status.pool_name.clone()).unwrap_or_else(|| pool.name_in_gke())
    };
    // The Event says that nothing is deleted, which is not certain once a request may have gone out.
    let told = |pool: Option<&str>, why: String| (!memory.may_be_deleting(pool)).then_some(why);

    if kube.is_uninstalling().await? {
        let why = || "the operator's CRD is being deleted".to_owned();
        for pool in pools {
            release(kube, Kind::Pool, pool, told(Some(&live_name(pool)), why()).as_deref()).await?;
        }
        if awaits_deletion(cluster) {
            release(kube, Kind::Cluster, cluster, told(None, why()).as_deref()).await?;
        }
        return Ok(true);
    }

    // Once GKE is deleting something, it is too late to ask who else wants it.
    pools.retain(|pool| !memory.is_deleting(Some(&live_name(pool))));
    let cluster_at_stake = awaits_deletion(cluster) && !memory.is_deleting(None);
    if pools.is_empty() && !cluster_at_stake {
        return Ok(false);
    }
    let (others, mut any) = (kube.conflicting_owners(certainty).await?, false);
    for pool in pools {
        let name = pool.name_in_gke();
        if let Some(other) =
            others.iter().find(|other| other.pools.iter().any(|their_pool| pool_name::overlap(their_pool, &name)))
        {
            let why = format!("a GkeNodePool of GkeCluster {} names the same pool", other.name);
            release(kube, Kind::Pool, pool, told(Some(&live_name(pool)), why).as_deref()).await?;
            any = true;
        }
    }
    if cluster_at_stake && let Some(other) = others.first() {
        let why = format!("GkeCluster {} names the same cluster", other.name);
        release(kube, Kind::Cluster, cluster, told(None, why).as_deref()).await?;
        any = true;
    }
    Ok(any)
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

fn lacks_finalizer(object: &impl Managed) -> bool {
    object.deletion_policy() == DeletionPolicy::Delete && !object.is_being_deleted() && !object.has_finalizer()
}

fn awaits_deletion(object: &impl Managed) -> bool {
    object.is_being_deleted() && !object.is_released()
}

/// `claimed` is whether the object has created or taken over a resource, if that is known.
async fn sync_one<K: Managed>(
    kube: &impl Kubernetes,
    kind: Kind,
    object: &mut K,
    claimed: Option<bool>,
) -> Result<(), Error> {
    if object.deletion_policy() != DeletionPolicy::Delete || (object.is_being_deleted() && claimed == Some(false)) {
        release(kube, kind, object, None).await?;
    } else if lacks_finalizer(object) {
        object.finalizers_mut().push(FINALIZER.to_owned());
        object.meta_mut().resource_version = kube.write_finalizers(kind, object.meta()).await?;
    }
    Ok(())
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
    let mut metadata = object.meta().clone();
    metadata.finalizers.get_or_insert_default().retain(|finalizer| finalizer != FINALIZER);
    metadata.resource_version = kube.write_finalizers(kind, &metadata).await?;
    *object.meta_mut() = metadata;
    if let Some(why) = orphaned {
        kube.publish(kind, object.meta(), report::orphaned(why)).await;
    }
    Ok(())
}
