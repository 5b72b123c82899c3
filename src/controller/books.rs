//! A pass's writes to Kubernetes: finalizers, statuses and events.

use kube::ResourceExt;

use super::world::{Error, World};
use crate::{
    api::{DeletionPolicy, FINALIZER, memory::Memory},
    model::{Family, Managed},
    plan::Plan,
    report::{self, Notice, Report},
    settings::Kind,
};

pub struct Books<'a, W> {
    world: &'a W,
    /// As last written.
    pub family: Family,
    /// No write has yet proved that the cluster we read is the current one.
    unconfirmed: bool,
}

impl<'a, W: World> Books<'a, W> {
    pub fn new(world: &'a W, family: Family) -> Self {
        Self { world, family, unconfirmed: true }
    }

    pub fn memory(&self) -> Memory {
        self.family.cluster.object.status.as_ref().map(|status| status.memory.clone()).unwrap_or_default()
    }

    /// Gives the finalizer to objects with `Delete`, and takes it from all that can go with no word from GKE.
    pub async fn settle_finalizers(&mut self, memory: &mut Memory) -> Result<(), Error> {
        let world = self.world;
        let Family { cluster, pools } = &mut self.family;
        let any_deleted = awaits_deletion(&cluster.object) || pools.iter().any(|pool| awaits_deletion(&pool.object));
        let uninstalling =
            (any_deleted && world.is_uninstalling().await?).then_some("the operator's CRD is being deleted");

        for pool in pools.iter_mut().map(|pool| &mut pool.object) {
            // A restored object comes with its finalizer. One that comes without has done nothing yet.
            let fresh = (!pool.has_finalizer() && !pool.is_being_deleted()).then_some(false);
            let claimed = pool.status.as_ref().and_then(|status| status.claimed).or(fresh);
            let name = pool.name_in_gke();
            let may_be_spared = awaits_deletion(pool) && claimed != Some(false) && !memory.is_deleting(Some(&name));
            let rival = if may_be_spared && uninstalling.is_none() { world.rival(Some(&name)).await? } else { None };
            let rival = rival.map(|rival| format!("a GkeNodePool of GkeCluster {rival} names the same pool"));
            settle(world, Kind::Pool, pool, claimed, uninstalling.or(rival.as_deref())).await?;
        }
        let cluster = &mut cluster.object;
        memory.claimed = memory.claimed.or((!cluster.has_finalizer()).then_some(false));
        // Once GKE is deleting the cluster, it is too late to ask who else wants it.
        let may_be_spared = awaits_deletion(cluster) && memory.claimed != Some(false) && !memory.is_deleting(None);
        let rival = if may_be_spared && uninstalling.is_none() { world.rival(None).await? } else { None };
        let rival = rival.map(|rival| format!("GkeCluster {rival} names the same cluster"));
        settle(world, Kind::Cluster, cluster, memory.claimed, uninstalling.or(rival.as_deref())).await
    }

    /// Lets go of the objects that the plan is done with.
    pub async fn release(&mut self, plan: &Plan) -> Result<(), Error> {
        for pool in self.family.pools.iter_mut().map(|pool| &mut pool.object) {
            if let Some(outcome) = plan.pool(&pool.name_any()).filter(|outcome| outcome.released) {
                release(self.world, Kind::Pool, pool, outcome.orphaned.as_deref()).await?;
            }
        }
        if plan.released {
            release(self.world, Kind::Cluster, &mut self.family.cluster.object, None).await?;
        }
        Ok(())
    }

    /// Writes the statuses that differ. The cluster's goes first, since it holds the intent to act.
    pub async fn write(&mut self, report: Report) -> Result<(), Error> {
        let (world, cluster) = (self.world, &mut self.family.cluster.object);
        if cluster.status.as_ref() != Some(&report.cluster) {
            let before = cluster.status.as_ref().map_or(&[][..], |status| &status.conditions);
            let notice = report::turned(before, &report.cluster.conditions);
            cluster.status = Some(report.cluster);
            // After a request has gone out, an edit to the spec must not cost us the record of it.
            world.write_cluster_status(cluster, self.unconfirmed).await?;
            self.unconfirmed = false;
            if let Some(notice) = notice {
                world.publish(Kind::Cluster, &cluster.metadata, notice).await;
            }
        }
        for (pool, status) in self.family.pools.iter_mut().map(|pool| &mut pool.object).zip(report.pools) {
            let Some(status) = status.filter(|status| pool.status.as_ref() != Some(status) && !pool.is_released())
            else {
                continue;
            };
            let notice =
                report::turned(pool.status.as_ref().map_or(&[], |status| &status.conditions), &status.conditions);
            pool.status = Some(status);
            world.write_pool_status(pool).await?;
            if let Some(notice) = notice {
                world.publish(Kind::Pool, &pool.metadata, notice).await;
            }
        }
        Ok(())
    }

    /// Writes what must be on record before a request goes out: the cluster's status, and each pool's new claim.
    pub async fn write_intent(&mut self, mut report: Report) -> Result<(), Error> {
        for (pool, status) in self.family.pools.iter().zip(&mut report.pools) {
            let claimed = pool.object.status.as_ref().and_then(|status| status.claimed);
            status.take_if(|status| claimed != Some(false) || status.claimed != Some(true));
        }
        self.write(report).await
    }

    /// On the pool's object if there is one, and on the cluster's otherwise.
    pub async fn publish(&self, pool: Option<&str>, notice: Notice) {
        match self
            .family
            .pools
            .iter()
            .find(|declared| pool.is_some() && declared.object.metadata.name.as_deref() == pool)
        {
            Some(pool) => self.world.publish(Kind::Pool, &pool.object.metadata, notice).await,
            None => self.world.publish(Kind::Cluster, &self.family.cluster.object.metadata, notice).await,
        }
    }

    /// Before anything is destroyed: a cached pool may since have been spared, or named by another object.
    pub async fn confirm_destruction(&self) -> Result<(), Error> {
        let current = self.world.current_pools(&self.family.cluster.object).await?;
        let known = |now: &kube::api::ObjectMeta| {
            self.family
                .pools
                .iter()
                .map(|pool| &pool.object.metadata)
                .any(|then| (&then.uid, then.generation) == (&now.uid, now.generation))
        };
        let remains = |pool: &&crate::model::Declared<_>| !Managed::is_released(&pool.object);
        let none_lost = self
            .family
            .pools
            .iter()
            .filter(remains)
            .all(|pool| current.iter().any(|now| now.uid == pool.object.metadata.uid));
        if current.iter().all(known) && none_lost && !self.world.is_uninstalling().await? {
            Ok(())
        } else {
            Err(Error::Outdated)
        }
    }
}

fn awaits_deletion(object: &impl Managed) -> bool {
    object.is_being_deleted() && !object.is_released()
}

async fn settle<K: Managed>(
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
