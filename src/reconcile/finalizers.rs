//! Who carries our finalizer, and who is let go.

use kube::ResourceExt;

use super::environment::{Error, World};
use crate::{
    api::{DeletionPolicy, FINALIZER, GkeNodePool, memory::Memory},
    model::{ClusterObjects, Managed},
    plan::Plan,
    report,
    settings::Kind,
};

/// Gives the finalizer to objects with `Delete`, and takes it from all that can go with no word from GKE.
pub async fn settle(world: &impl World, objects: &mut ClusterObjects, memory: &mut Memory) -> Result<(), Error> {
    let cluster = &mut objects.cluster.object;
    memory.claimed = memory.claimed.or((!cluster.has_finalizer()).then_some(false));
    // Once GKE is deleting something, it is too late to ask who else wants it.
    let cluster_at_stake = awaits_deletion(cluster) && memory.claimed != Some(false) && !memory.is_deleting(None);
    let at_stake = |pool: &GkeNodePool| {
        awaits_deletion(pool) && claim(pool) != Some(false) && !memory.is_deleting(Some(&pool.name_in_gke()))
    };
    let pools = || objects.pools.iter().map(|pool| &pool.object);
    let any_deleted = awaits_deletion(cluster) || pools().any(awaits_deletion);
    let uninstalling = (any_deleted && world.is_uninstalling().await?).then_some("the operator's CRD is being deleted");
    let contested = uninstalling.is_none() && (cluster_at_stake || pools().any(at_stake));
    let conflicting_owners = if contested { world.conflicting_owners().await? } else { Vec::new() };

    for pool in objects.pools.iter_mut().map(|pool| &mut pool.object) {
        let other_owner = conflicting_owners
            .iter()
            .find(|other_owner| at_stake(pool) && other_owner.pools.contains(&pool.name_in_gke()));
        let other_owner = other_owner
            .map(|other_owner| format!("a GkeNodePool of GkeCluster {} names the same pool", other_owner.name));
        settle_one(world, Kind::Pool, pool, claim(pool), uninstalling.or(other_owner.as_deref())).await?;
    }
    let other_owner = conflicting_owners.first().filter(|_| cluster_at_stake);
    let other_owner = other_owner.map(|other_owner| format!("GkeCluster {} names the same cluster", other_owner.name));
    settle_one(world, Kind::Cluster, cluster, memory.claimed, uninstalling.or(other_owner.as_deref())).await
}

/// Lets go of the objects that the plan is done with.
pub async fn release_finished(world: &impl World, objects: &mut ClusterObjects, plan: &Plan) -> Result<(), Error> {
    for pool in objects.pools.iter_mut().map(|pool| &mut pool.object) {
        if let Some(outcome) = plan.pool(&pool.name_any()).filter(|outcome| outcome.released) {
            release(world, Kind::Pool, pool, outcome.orphaned.as_deref()).await?;
        }
    }
    if plan.released {
        release(world, Kind::Cluster, &mut objects.cluster.object, None).await?;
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

async fn settle_one<K: Managed>(
    world: &impl World,
    kind: Kind,
    object: &mut K,
    claimed: Option<bool>,
    spared: Option<&str>,
) -> Result<(), Error> {
    let deletes = object.deletion_policy() == DeletionPolicy::Delete;
    if !deletes || (object.is_being_deleted() && claimed == Some(false)) {
        release(world, kind, object, None).await
    } else if object.is_being_deleted() && spared.is_some() {
        release(world, kind, object, spared).await
    } else if !object.is_being_deleted() && !object.has_finalizer() {
        object.finalizers_mut().push(FINALIZER.to_owned());
        object.meta_mut().resource_version = world.write_finalizers(kind, object.meta()).await?;
        Ok(())
    } else {
        Ok(())
    }
}

async fn release<K: Managed>(
    world: &impl World,
    kind: Kind,
    object: &mut K,
    orphaned: Option<&str>,
) -> Result<(), Error> {
    if !object.has_finalizer() {
        return Ok(());
    }
    if let Some(why) = orphaned {
        world.publish(kind, object.meta(), report::orphaned(why)).await;
    }
    object.finalizers_mut().retain(|finalizer| finalizer != FINALIZER);
    object.meta_mut().resource_version = world.write_finalizers(kind, object.meta()).await?;
    Ok(())
}
