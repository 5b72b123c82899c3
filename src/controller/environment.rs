//! The environment of a real reconcile: the API server, Google and the limits that clusters share.

use std::sync::OnceLock;

use jiff::Timestamp;
use kube::{api::ObjectMeta, core::Selector};

use super::{
    context::Context,
    fleet::{concurrency::ReconcileSlot, rollout_slots::SlotGuard, waves::Waves},
    kube::{
        cached_object::{CachedObject, Key},
        leader::Election,
    },
    poll::cached_gke::CachedGke,
};
use crate::{
    api::{GkeCluster, GkeNodePool},
    model::{ClusterId, Installation, LiveCluster, Managed, Peer, Wave},
    reconcile::{
        Requeue,
        environment::{ConflictingOwner, Connections, Environment, Error, Fleet, Kubernetes},
    },
    report::Event,
    settings::Kind,
};

pub struct ClusterEnvironment<'a> {
    context: &'a Context,
    key: &'a Key,
    id: &'a ClusterId,
    /// The tenant's position and its GKE, or why no tenant may reach the project.
    tenant: Result<(usize, CachedGke<'a>), String>,
    rollout_slot: SlotGuard<'a>,
    /// The earlier wave, as this reconcile saw it.
    peers: OnceLock<Vec<Peer>>,
}

impl<'a> ClusterEnvironment<'a> {
    pub fn new(context: &'a Context, key: &'a Key, id: &'a ClusterId, slot: &'a ReconcileSlot) -> Self {
        let gke =
            |tenant| CachedGke { shared: &context.tenants.get(tenant).reads, cache: &context.read_cache, key, slot };
        let tenant = (context.tenants.find(&key.namespace, &id.project).map(|tenant| (tenant, gke(tenant))))
            .ok_or_else(|| format!("--tenants does not give namespace {} the project {}", key.namespace, id.project));
        Self { context, key, id, tenant, rollout_slot: context.rollout_slots.guard(key), peers: OnceLock::new() }
    }

    /// Subscribes the cluster to all that `requeue` waits for, other than time.
    pub fn finish(&self, requeue: &Requeue) {
        let (context, key) = (self.context, self.key);
        self.rollout_slot.set_need(requeue.rollout_slot);
        if let Ok((tenant, _)) = self.tenant {
            context.operation_poller.follow(key, tenant, self.id, requeue.operations.clone());
        }
        if !requeue.follows_versions {
            context.read_cache.follow_versions(key, None);
        }
        let cache = &context.kube.cache;
        cache.await_peer(key, requeue.awaited_peer.clone());
        // The peer may have changed during the reconcile, before this subscription.
        let awaited = self.peers.get().into_iter().flatten().find(|it| requeue.awaited_peer.as_ref() == Some(&it.name));
        let is_current = |peer: &Peer| {
            Key::parse(&peer.name).and_then(|key| cache.cluster(&key)).is_some_and(|it| it.facts.peer == *peer)
        };
        if context.options.selector.is_none() && awaited.is_some_and(|peer| !is_current(peer)) {
            cache.cluster_queue.wake(key);
        }
    }
}

impl<'a> Environment for ClusterEnvironment<'a> {
    type Gke = CachedGke<'a>;

    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn installation(&self) -> &Installation {
        &self.context.options.installation
    }

    fn gke(&self) -> Result<&Self::Gke, &str> {
        self.tenant.as_ref().map(|(_, gke)| gke).map_err(String::as_str)
    }
}

impl Kubernetes for ClusterEnvironment<'_> {
    async fn write_cluster_status(&self, cluster: &GkeCluster, conditional: bool) -> Result<(), Error> {
        self.context.kube.write_status(Kind::Cluster, &cluster.metadata, &cluster.status, conditional).await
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

    async fn current_pools(&self) -> Result<Vec<ObjectMeta>, Error> {
        let refers = |pool: kube::api::DynamicObject| {
            (pool.data["spec"]["clusterRef"]["name"] == self.key.name).then_some(pool.metadata)
        };
        self.context.kube.list(Kind::Pool, Some(&self.key.namespace), &Selector::default(), refers).await
    }
}

impl Fleet for ClusterEnvironment<'_> {
    async fn wave(&self, cluster: &GkeCluster) -> Result<Wave, Error> {
        let after = cluster.spec.rollout.as_ref().and_then(|rollout| rollout.after.as_ref());
        let (Some(after), Ok((tenant, _))) = (after, &self.tenant) else { return Ok(Wave::default()) };
        let Context { kube, tenants, other_shards, .. } = self.context;
        let waves = Waves { kube, tenant: tenants.get(*tenant), other_shards: other_shards.as_ref() };
        let wave = waves.before(self.key, after).await?;
        self.peers.get_or_init(|| wave.peers.clone());
        Ok(wave)
    }

    fn may_roll_out(&self) -> bool {
        self.rollout_slot.is_available()
    }

    fn take_rollout_slot(&self) -> bool {
        self.rollout_slot.take()
    }

    fn take_write(&self) -> Result<(), Timestamp> {
        self.context.write_quotas.take(&self.id.project, self.key, self.now())
    }

    fn is_leading(&self) -> bool {
        self.context.election.as_ref().is_none_or(Election::is_leading)
    }
}

impl Connections for ClusterEnvironment<'_> {
    async fn sync_connections(
        &self,
        cluster: &GkeCluster,
        live: &LiveCluster,
        written: &mut Vec<String>,
    ) -> Result<(), String> {
        self.context.connector().sync(cluster, live, written).await.map_err(|error| format!("{error:#}"))
    }
}
