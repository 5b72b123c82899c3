//! Runs a cluster's pass against the real world, and arranges for the next.

use std::{
    sync::OnceLock,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use kube::{api::ObjectMeta, core::Selector};

use super::{
    Context,
    cache::{Cache, Source},
    entry::{Entry, Key},
    pass::{self, Next},
    reads::ClusterReads,
    tenants::Tenant,
    turns::Turn,
    waves::Waves,
    world::{Error, Rival, World},
};
use crate::{
    api::{GkeCluster, GkeNodePool, memory::Memory},
    model::{ClusterId, Family, Installation, LiveCluster, Managed, Peer, Wave},
    report::Notice,
    settings::Kind,
};

/// Behind the drift poller, every cluster is read in full after this long, or up to twice that.
const FULL_PASS: Duration = Duration::from_hours(6);

/// Returns how long until the next pass is due at the latest.
pub async fn reconcile(context: &Context, key: &Key) -> Result<Duration, Error> {
    let Some(id) = context.objects.cache.cluster(key).map(|cluster| cluster.facts.id.clone()) else {
        return Ok(FULL_PASS);
    };
    let turn = context.turns.take(&id.project).await;
    let began = Instant::now();
    context.tracker.forget(key);
    let tenant = context.tenants.find(&key.namespace, &id.project);
    // Boxed, so that the many passes that wait for a turn stay small.
    let outcome = Box::pin(run(context, key, &id, tenant.map(|tenant| context.tenants.get(tenant)), &turn)).await;
    context.metrics.reconciled(!matches!(outcome, Err(Error::Other(_))), began.elapsed());
    let next = outcome?;

    next.finished.iter().for_each(|operation| context.metrics.finished(operation));
    if context.objects.cache.cluster(key).is_none() {
        context.forget(key);
        return Ok(FULL_PASS);
    }
    if let Some(tenant) = tenant {
        context.tracker.follow(key, tenant, &id, next.operations);
    }
    context.sightings.with(key, |sighting| sighting.followed_offers.take_if(|_| !next.follows_offers));
    context.settle_rollout(key, next.rolling_out, next.awaits_rollout);
    let deadline =
        next.deadline.map(|deadline| deadline.duration_since(Timestamp::now()).try_into().unwrap_or_default());
    // No watch tells of another shard's clusters.
    let polls = next.polls || (next.awaited_peer.is_some() && context.options.selector.is_some());
    let routine = if polls { context.options.drift_interval } else { FULL_PASS.mul_f64(1.0 + fastrand::f64()) };
    Ok(deadline.map_or(routine, |deadline| routine.min(deadline)))
}

async fn run(
    context: &Context,
    key: &Key,
    id: &ClusterId,
    tenant: Option<&Tenant>,
    turn: &Turn,
) -> Result<Next, Error> {
    let cache = &context.objects.cache;
    let Some(cluster) = cache.cluster(key).and_then(|cluster| cluster.declared()) else { return Ok(Next::default()) };
    if cluster.object.id() != *id {
        return Err(Error::Outdated);
    }
    let mut pools = Vec::new();
    for entry in cache.pools_of(key) {
        if let Some(pool) = entry.declared() {
            pools.push(pool);
        } else if let Some(object) = context.objects.get(Kind::Pool, &Key::of(&entry.metadata)).await? {
            // It arrived before its cluster came into this shard.
            cache.put(Kind::Pool, object.clone(), Source::Answer);
            pools.extend(Entry::pool(object).declared());
        }
    }
    let reach =
        tenant.map(|tenant| (tenant, ClusterReads { shared: &tenant.reads, sightings: &context.sightings, key, turn }));
    let reach =
        reach.ok_or_else(|| format!("--tenants does not give namespace {} the project {}", key.namespace, id.project));
    let world = RealWorld { context, key, id, reach, peers: OnceLock::new() };
    let next = Box::pin(pass::reconcile(&world, Family { cluster, pools })).await?;
    cache.await_peer(key, next.awaited_peer.clone());
    let awaited = world.peers.get().into_iter().flatten().find(|peer| next.awaited_peer.as_ref() == Some(&peer.name));
    // It may have moved on during the pass, before anyone listened.
    if context.options.selector.is_none() && awaited.is_some_and(|peer| !is_current(cache, peer)) {
        cache.cluster_queue.wake(key);
    }
    Ok(next)
}

fn is_current(cache: &Cache, peer: &Peer) -> bool {
    let key = peer.name.split_once('/').map(|(namespace, name)| Key { namespace: namespace.into(), name: name.into() });
    key.and_then(|key| cache.cluster(&key)).is_some_and(|cluster| cluster.facts.peer == *peer)
}

struct RealWorld<'a> {
    context: &'a Context,
    key: &'a Key,
    id: &'a ClusterId,
    reach: Result<(&'a Tenant, ClusterReads<'a>), String>,
    /// The earlier wave, as the pass saw it.
    peers: OnceLock<Vec<Peer>>,
}

impl<'a> World for RealWorld<'a> {
    type Gke = ClusterReads<'a>;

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
        self.context.objects.write_status(Kind::Cluster, &cluster.metadata, &cluster.status, guarded).await
    }

    async fn write_pool_status(&self, pool: &GkeNodePool) -> Result<(), Error> {
        self.context.objects.write_status(Kind::Pool, &pool.metadata, &pool.status, false).await
    }

    async fn write_finalizers(&self, kind: Kind, metadata: &ObjectMeta) -> Result<Option<String>, Error> {
        self.context.objects.write_finalizers(kind, metadata).await
    }

    async fn publish(&self, kind: Kind, metadata: &ObjectMeta, notice: Notice) {
        self.context.objects.events.publish(kind, metadata, notice).await;
    }

    async fn is_uninstalling(&self) -> Result<bool, Error> {
        self.context.objects.is_uninstalling().await
    }

    async fn rivals(&self) -> Result<Vec<Rival>, Error> {
        let objects = &self.context.objects;
        let is_rival = |object| {
            let entry = Entry::cluster(object);
            let other = Key::of(&entry.metadata);
            // An object that may not reach the project must not be able to keep a cluster in it alive.
            let may_reach = self.context.tenants.find(&other.namespace, &self.id.project).is_some();
            let stays = entry.metadata.deletion_timestamp.is_none();
            (entry.facts.id == *self.id && other != *self.key && stays && may_reach).then_some(other)
        };
        let (everything, mut rivals) = (Selector::default(), Vec::new());
        for rival in objects.list(Kind::Cluster, objects.scope.as_deref(), &everything, is_rival).await? {
            let named = |object| {
                let pool = Entry::pool(object).declared()?.object;
                (pool.spec.cluster_ref.name == rival.name && !pool.is_being_deleted()).then(|| pool.name_in_gke())
            };
            let pools = objects.list(Kind::Pool, Some(&rival.namespace), &everything, named).await?;
            rivals.push(Rival { name: rival.to_string(), pools });
        }
        Ok(rivals)
    }

    async fn current_pools(&self, _: &GkeCluster) -> Result<Vec<ObjectMeta>, Error> {
        let refers = |pool: kube::api::DynamicObject| {
            (pool.data["spec"]["clusterRef"]["name"] == self.key.name).then_some(pool.metadata)
        };
        self.context.objects.list(Kind::Pool, Some(&self.key.namespace), &Selector::default(), refers).await
    }

    async fn wave(&self, cluster: &GkeCluster) -> Result<Wave, Error> {
        let after = cluster.spec.rollout.as_ref().and_then(|rollout| rollout.after.as_ref());
        let (Some(after), Ok((tenant, _))) = (after, &self.reach) else { return Ok(Wave::default()) };
        let waves = Waves { objects: &self.context.objects, tenant, sharded: self.context.options.selector.is_some() };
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
        self.context.election.as_ref().is_none_or(super::leader::Election::is_leading)
    }

    async fn connect(&self, family: &Family, live: &LiveCluster, memory: &mut Memory) -> Result<(), String> {
        self.context
            .connector()
            .sync(&family.cluster.object, live, &mut memory.connections)
            .await
            .map_err(|error| format!("{error:#}"))
    }
}
