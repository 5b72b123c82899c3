//! The environment of a real reconcile: the API server, Google and the limits that clusters share.

use std::{sync::OnceLock, time::Duration};

use jiff::Timestamp;
use kube::api::ObjectMeta;
use parking_lot::Mutex;

use super::{
    context::Context,
    fleet::{concurrency::ReconcileSlot, rollout_slots::SlotGuard, wave_turns::Siblings, waves::Waves},
    kube::{
        cache::{CachedCluster, CachedPool},
        cached_object::Key,
        leader::Election,
    },
    poll::cached_gke::CachedGke,
};
use crate::{
    api::{GkeCluster, GkeClusterStatus, GkeNodePool},
    model::{
        ClusterId, Installation, LiveCluster, Peer, Preflight, UpgradePath, Verify, Wave, inspection::Inspection,
        workloads::Reading,
    },
    reconcile::{
        Requeue, SlotNeed,
        environment::{Certainty, ConflictingOwner, Connections, Environment, Error, Fleet, Kubernetes, Workloads},
    },
    report::Event,
    settings::Kind,
    workloads,
};

/// How soon an edit, such as a `cancel`, ends the wait for a read of the cluster.
const EDIT_POLL: Duration = Duration::from_millis(250);

pub struct ClusterEnvironment<'a> {
    context: &'a Context,
    key: &'a Key,
    id: &'a ClusterId,
    /// The tenant's position and its GKE, or why no tenant may reach the project.
    tenant: Result<(usize, CachedGke<'a>), String>,
    slot: &'a ReconcileSlot,
    rollout_slot: SlotGuard<'a>,
    /// The other clusters that it may come to wait for, as this reconcile saw them.
    peers: Mutex<Vec<Peer>>,
    /// Set with `rollout.after.maxConcurrent`.
    siblings: OnceLock<Siblings>,
    /// As they were when it began.
    objects: (Option<CachedCluster>, Vec<CachedPool>),
}

impl<'a> ClusterEnvironment<'a> {
    pub fn new(context: &'a Context, key: &'a Key, id: &'a ClusterId, slot: &'a ReconcileSlot) -> Self {
        let gke =
            |tenant| CachedGke { shared: &context.tenants.get(tenant).reads, cache: &context.read_cache, key, slot };
        let tenant = (context.tenants.find(&key.namespace, &id.project).map(|tenant| (tenant, gke(tenant))))
            .ok_or_else(|| format!("--tenants does not give namespace {} the project {}", key.namespace, id.project));
        let objects = (context.kube.cache.cluster(key), context.kube.cache.pools_of(key));
        Self {
            context,
            key,
            id,
            tenant,
            slot,
            rollout_slot: context.rollout_slots.guard(key),
            peers: Mutex::default(),
            siblings: OnceLock::new(),
            objects,
        }
    }

    /// Ends once the cluster or one of its pools is not as it was when the reconcile began.
    async fn edited(&self) {
        let is_same = |one: &ObjectMeta, other: &ObjectMeta| {
            (one.generation, &one.annotations) == (other.generation, &other.annotations)
        };
        let (cache, (cluster, pools)) = (&self.context.kube.cache, &self.objects);
        loop {
            let pools_now = cache.pools_of(self.key);
            let mut pairs = pools.iter().zip(&pools_now);
            let has_same_pools =
                pools.len() == pools_now.len() && pairs.all(|(old, new)| is_same(&old.metadata, &new.metadata));
            if !has_same_pools
                || cluster
                    .as_ref()
                    .zip(cache.cluster(self.key))
                    .is_none_or(|(old, new)| !is_same(&old.metadata, &new.metadata))
            {
                return;
            }
            self.context.watches.keep(self.key);
            tokio::time::sleep(EDIT_POLL).await;
        }
    }

    fn waves(&self) -> Option<Waves<'_>> {
        let Context { kube, tenants, other_shards, .. } = self.context;
        let (tenant, _) = self.tenant.as_ref().ok()?;
        Some(Waves { kube, tenant: tenants.get(*tenant), other_shards: other_shards.as_ref() })
    }

    /// Subscribes the cluster to all that `requeue` waits for, other than time.
    pub fn finish(&self, requeue: &Requeue) {
        let (context, key) = (self.context, self.key);
        self.rollout_slot.confirm(requeue.rollout_slot);
        if let Ok((tenant, _)) = self.tenant {
            context.operation_poller.follow(key, tenant, self.id, requeue.operations.clone());
        }
        if !requeue.follows_versions {
            context.read_cache.follow_versions(key, None);
        }
        let cache = &context.kube.cache;
        cache.await_peers(key, requeue.awaited_peers.clone());
        // A peer may have changed during the reconcile, before this subscription.
        let (peers, siblings) =
            (self.peers.lock(), self.siblings.get().into_iter().flat_map(|siblings| &siblings.peers));
        let mut awaited = peers.iter().chain(siblings).filter(|peer| requeue.awaited_peers.contains(&peer.name));
        let is_current = |peer: &Peer| {
            Key::parse(&peer.name)
                .and_then(|key| cache.cluster(&key))
                .is_some_and(|cluster| cluster.facts.peer == *peer)
        };
        if context.options.selector.is_none() && !awaited.all(is_current) {
            cache.cluster_queue.wake(key);
        }
    }
}

impl Drop for ClusterEnvironment<'_> {
    /// Its status now shows whether it is upgrading.
    fn drop(&mut self) {
        self.context.wave_turns.release(self.key);
    }
}

impl<'a> Environment for ClusterEnvironment<'a> {
    type Gke = CachedGke<'a>;

    fn now(&self) -> Timestamp {
        self.context.now()
    }

    fn last_delivered_notice(&self) -> Option<i64> {
        Some(self.context.options.notifier.as_ref()?.last_delivered(self.key))
    }

    fn installation(&self) -> &Installation {
        &self.context.options.installation
    }

    fn gke(&self) -> Result<&Self::Gke, &str> {
        self.tenant.as_ref().map(|(_, gke)| gke).map_err(String::as_str)
    }
}

impl Kubernetes for ClusterEnvironment<'_> {
    async fn write_cluster_status(&self, cluster: &GkeCluster, conditional: bool) -> Result<Option<String>, Error> {
        let status = cluster.status.as_ref().map(GkeClusterStatus::to_stored);
        self.context.kube.write_status(Kind::Cluster, &cluster.metadata, &status, conditional).await
    }

    async fn write_pool_status(&self, pool: &GkeNodePool, conditional: bool) -> Result<Option<String>, Error> {
        self.context.kube.write_status(Kind::Pool, &pool.metadata, &pool.status, conditional).await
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

    async fn conflicting_owners(&self, certainty: Certainty) -> Result<Vec<ConflictingOwner>, Error> {
        let Context { kube, tenants, conflicts, .. } = self.context;
        self.slot.wait_for(conflicts.find((kube, tenants), (self.key, self.id), certainty)).await
    }

    async fn current_pools(&self, certainty: Certainty) -> Result<Vec<ObjectMeta>, Error> {
        self.context.kube.current_pools(self.key, certainty).await
    }
}

impl Fleet for ClusterEnvironment<'_> {
    async fn wave(&self, cluster: &GkeCluster) -> Result<Wave, Error> {
        let after = cluster.spec.rollout.as_ref().and_then(|rollout| rollout.after.as_ref());
        let (Some(after), Some(waves)) = (after, self.waves()) else { return Ok(Wave::default()) };
        let mut wave = waves.before(self.key, after).await?;
        self.peers.lock().extend(wave.peers.iter().chain(&wave.upstream).cloned());
        let limit = after.max_concurrent.and_then(|limit| usize::try_from(limit).ok()).filter(|limit| *limit > 0);
        if let Some((limit, earlier)) = limit.zip(wave.peers.first()) {
            let peers = waves.beside(self.key, &earlier.name).await?;
            wave.queue = self.siblings.get_or_init(|| Siblings { limit, peers }).queue(&self.key.to_string());
        }
        Ok(wave)
    }

    async fn failed_elsewhere(&self) -> Result<Vec<Peer>, Error> {
        let Some(waves) = self.waves() else { return Ok(Vec::new()) };
        let now = self.now();
        // Clusters that were restored before this process began get their whole time too.
        let earliest = *self.context.first_reconcile.get_or_init(|| now) + Peer::FIRST_STATUS_WITHIN;
        let mut failed = waves.failed_around(self.key, |until| now < until.max(earliest)).await?;
        self.peers.lock().extend(failed.iter().cloned());
        for peer in &mut failed {
            peer.awaited_until = peer.awaited_until.map(|until| until.max(earliest));
        }
        Ok(failed)
    }

    fn take_wave_turn(&self) -> bool {
        let take = |siblings| self.context.wave_turns.take(&self.context.kube.cache, self.key, siblings);
        self.siblings.get().is_none_or(take)
    }

    fn slot_holders(&self) -> Option<Vec<String>> {
        let tenant = self.tenant.as_ref().ok().map(|(tenant, _)| self.context.tenants.get(*tenant));
        let name = |holder: Key| {
            let is_visible = tenant.is_some_and(|tenant| tenant.has_namespace(&holder.namespace));
            if is_visible { holder.to_string() } else { "another tenant's cluster".to_owned() }
        };
        Some(self.rollout_slot.holders()?.into_iter().map(name).collect())
    }

    fn need_rollout_slot(&self, need: SlotNeed) {
        self.rollout_slot.set_need(need);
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
        live: Option<&LiveCluster>,
        written: &mut Vec<String>,
    ) -> Result<(), String> {
        self.context.connector().sync(cluster, live, written).await.map_err(|error| format!("{error:#}"))
    }
}

impl Workloads for ClusterEnvironment<'_> {
    async fn inspect(
        &self,
        live: &LiveCluster,
        path: &UpgradePath,
        preflight: &Preflight,
    ) -> Result<Inspection, Error> {
        let (_, gke) = self.tenant.as_ref().expect("only a tenant can have read the live cluster");
        let read = async {
            let token = gke.shared.token().await.map_err(|failure| failure.message);
            workloads::inspect(
                gke.shared,
                &*self.context.options.clusters,
                (self.id, live),
                path,
                preflight.endpoint,
                token.as_deref(),
            )
            .await
        };
        let read = Box::pin(read);
        let read = async { if path.is_hypothetical { self.context.limiter.in_turn(read).await } else { read.await } };
        let read = async {
            tokio::select! {
                biased;
                inspection = read => Ok(inspection),
                () = self.edited() => Err(Error::Outdated),
            }
        };
        self.slot.wait_for_cluster(read).await
    }

    fn latest_workloads(&self, live: &LiveCluster, verify: &Verify) -> Reading {
        let (tenant, _) = self.tenant.as_ref().expect("only a tenant can have read the live cluster");
        self.context.watches.latest(self.key, *tenant, self.id, live, verify)
    }

    fn stop_watching(&self) {
        self.context.watches.forget(self.key);
    }
}
