//! Runs a cluster's pass against the real world, and arranges for the next.

use std::{
    sync::OnceLock,
    time::{Duration, Instant},
};

use jiff::Timestamp;

use super::{
    Context,
    environment::RealWorld,
    fleet::{concurrency::ReconcileSlot, tenants::Tenant},
    kube::{
        cache::{Cache, Source},
        cached_object::{CachedObject, Key},
    },
    poll::cached_gke::CachedGke,
};
use crate::{
    model::{ClusterId, ClusterObjects, Peer},
    reconcile::{self, Requeue, environment::Error},
    settings::Kind,
};

/// Behind the drift poller, every cluster is read in full after this long, or up to twice that.
const FULL_PASS: Duration = Duration::from_hours(6);

/// Returns how long until the next pass is due at the latest.
pub async fn reconcile(context: &Context, key: &Key) -> Result<Duration, Error> {
    let Some(id) = context.kube.cache.cluster(key).map(|cluster| cluster.facts.id.clone()) else {
        return Ok(FULL_PASS);
    };
    let slot = context.limiter.take(&id.project).await;
    let began = Instant::now();
    context.operation_poller.forget(key);
    let tenant = context.tenants.find(&key.namespace, &id.project);
    // Boxed, so that the many passes that wait for a turn stay small.
    let outcome = Box::pin(run(context, key, &id, tenant.map(|tenant| context.tenants.get(tenant)), &slot)).await;
    context.metrics.reconciled(!matches!(outcome, Err(Error::Other(_))), began.elapsed());
    outcome.iter().flat_map(|next| &next.finished).for_each(|operation| context.metrics.finished(operation));
    // Even after a failure: the pass may have taken a place under the cap since the object went, and is not retried.
    if context.kube.cache.cluster(key).is_none() {
        context.forget(key);
        return Ok(FULL_PASS);
    }
    let next = outcome?;
    if let Some(tenant) = tenant {
        context.operation_poller.follow(key, tenant, &id, next.operations);
    }
    context.read_cache.with(key, |reads| reads.followed_offers.take_if(|_| !next.follows_offers));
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
    slot: &ReconcileSlot,
) -> Result<Requeue, Error> {
    let cache = &context.kube.cache;
    let Some(cluster) = cache.cluster(key).and_then(|cluster| cluster.decoded()) else { return Ok(Requeue::default()) };
    if cluster.object.id() != *id {
        return Err(Error::Outdated);
    }
    let mut pools = Vec::new();
    for entry in cache.pools_of(key) {
        if let Some(pool) = entry.decoded() {
            pools.push(pool);
        } else if let Some(object) = context.kube.get(Kind::Pool, &Key::of(&entry.metadata)).await? {
            // It arrived before its cluster came into this shard.
            cache.put(Kind::Pool, object.clone(), Source::Answer);
            pools.extend(CachedObject::pool(object).decoded());
        }
    }
    let reach =
        tenant.map(|tenant| (tenant, CachedGke { shared: &tenant.reads, read_cache: &context.read_cache, key, slot }));
    let reach =
        reach.ok_or_else(|| format!("--tenants does not give namespace {} the project {}", key.namespace, id.project));
    let world = RealWorld { context, key, id, reach, peers: OnceLock::new() };
    let next = Box::pin(reconcile::reconcile(&world, ClusterObjects { cluster, pools })).await?;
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
