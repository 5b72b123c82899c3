//! The world of a real pass: the API server, Google and the limits that clusters share.

use std::sync::OnceLock;

use jiff::Timestamp;
use kube::{api::ObjectMeta, core::Selector};

use super::{
    Context,
    fleet::{tenants::Tenant, waves::Waves},
    kube::cached_object::{CachedObject, Key},
    poll::cached_gke::CachedGke,
};
use crate::{
    api::{GkeCluster, GkeNodePool, memory::Memory},
    model::{ClusterId, ClusterObjects, Installation, LiveCluster, Managed, Peer, Wave},
    reconcile::environment::{ConflictingOwner, Error, World},
    report::Event,
    settings::Kind,
};

pub struct RealWorld<'a> {
    pub context: &'a Context,
    pub key: &'a Key,
    pub id: &'a ClusterId,
    pub reach: Result<(&'a Tenant, CachedGke<'a>), String>,
    /// The earlier wave, as the pass saw it.
    pub peers: OnceLock<Vec<Peer>>,
}

impl<'a> World for RealWorld<'a> {
    type Gke = CachedGke<'a>;

    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn installation(&self) -> &Installation {
        &self.context.options.installation
    }

    fn gke(&self) -> Result<&Self::Gke, &str> {
        self.reach.as_ref().map(|(_, reads)| reads).map_err(String::as_str)
    }

    async fn write_cluster_status(&self, cluster: &GkeCluster, guarded: bool) -> Result<(), Error> {
        self.context.kube.write_status(Kind::Cluster, &cluster.metadata, &cluster.status, guarded).await
    }

    async fn write_pool_status(&self, pool: &GkeNodePool) -> Result<(), Error> {
        self.context.kube.write_status(Kind::Pool, &pool.metadata, &pool.status, false).await
    }

    async fn write_finalizers(&self, kind: Kind, metadata: &ObjectMeta) -> Result<Option<String>, Error> {
        self.context.kube.write_finalizers(kind, metadata).await
    }

    async fn publish(&self, kind: Kind, metadata: &ObjectMeta, event: Event) {
        self.context.kube.events.publish(kind, metadata, event).await;
    }

    async fn is_uninstalling(&self) -> Result<bool, Error> {
        self.context.kube.is_uninstalling().await
    }

    async fn conflicting_owners(&self) -> Result<Vec<ConflictingOwner>, Error> {
        let kube = &self.context.kube;
        let conflicts = |object| {
            let entry = CachedObject::cluster(object);
            let other = Key::of(&entry.metadata);
            // An object that may not reach the project must not be able to keep a cluster in it alive.
            let may_reach = self.context.tenants.find(&other.namespace, &self.id.project).is_some();
            let stays = entry.metadata.deletion_timestamp.is_none();
            (entry.facts.id == *self.id && other != *self.key && stays && may_reach).then_some(other)
        };
        let (everything, mut conflicting_owners) = (Selector::default(), Vec::new());
        for other_owner in kube.list(Kind::Cluster, kube.scope.as_deref(), &everything, conflicts).await? {
            let named = |object| {
                let pool = CachedObject::pool(object).decoded()?.object;
                (pool.spec.cluster_ref.name == other_owner.name && !pool.is_being_deleted()).then(|| pool.name_in_gke())
            };
            let pools = kube.list(Kind::Pool, Some(&other_owner.namespace), &everything, named).await?;
            conflicting_owners.push(ConflictingOwner { name: other_owner.to_string(), pools });
        }
        Ok(conflicting_owners)
    }

    async fn current_pools(&self, _: &GkeCluster) -> Result<Vec<ObjectMeta>, Error> {
        let refers = |pool: kube::api::DynamicObject| {
            (pool.data["spec"]["clusterRef"]["name"] == self.key.name).then_some(pool.metadata)
        };
        self.context.kube.list(Kind::Pool, Some(&self.key.namespace), &Selector::default(), refers).await
    }

    async fn wave(&self, cluster: &GkeCluster) -> Result<Wave, Error> {
        let after = cluster.spec.rollout.as_ref().and_then(|rollout| rollout.after.as_ref());
        let (Some(after), Ok((tenant, _))) = (after, &self.reach) else { return Ok(Wave::default()) };
        let waves = Waves { kube: &self.context.kube, tenant, other_shards: self.context.other_shards.as_ref() };
        let wave = waves.before(self.key, after).await?;
        self.peers.get_or_init(|| wave.peers.clone());
        Ok(wave)
    }

    fn enter_rollout(&self) -> bool {
        self.context.rollouts().enter(self.key)
    }

    fn take_write(&self) -> Result<(), Timestamp> {
        let mut quotas = self.context.quotas.lock().expect("no holder panics");
        quotas.entry(self.id.project.clone()).or_default().take(
            self.key,
            self.context.options.writes_per_minute,
            self.now(),
        )
    }

    fn is_leading(&self) -> bool {
        self.context.election.as_ref().is_none_or(super::kube::leader::Election::is_leading)
    }

    async fn connect(&self, objects: &ClusterObjects, live: &LiveCluster, memory: &mut Memory) -> Result<(), String> {
        self.context
            .connector()
            .sync(&objects.cluster.object, live, &mut memory.connections)
            .await
            .map_err(|error| format!("{error:#}"))
    }
}
