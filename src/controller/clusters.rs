//! Runs a cluster's reconcile against the real API server and GKE, and arranges for the next.

use std::time::Duration;

use tokio::time::Instant;

use super::{
    context::Context,
    environment::ClusterEnvironment,
    kube::{
        cache::Source,
        cached_object::{CachedObject, Key},
    },
};
use crate::{
    model::{ClusterId, ClusterObjects},
    reconcile::{self, Requeue, SlotNeed, environment::Error},
    settings::Kind,
};

/// Even if the drift poller sees no change, every cluster is read in full after this long, or up to twice that.
const RESYNC: Duration = Duration::from_hours(6);

/// How often a cluster far back in the queue for a rollout slot updates whom it names as the holders.
const SLOT_REFRESH: Duration = Duration::from_mins(10);

/// Returns how long until the next reconcile is due at the latest.
pub async fn reconcile(context: &Context, key: &Key) -> Result<Duration, Error> {
    let Some(id) = context.kube.cache.cluster(key).map(|cluster| cluster.facts.id.clone()) else { return Ok(RESYNC) };
    let slot = context.kube.cache.cluster_queue.wait_for(key, context.limiter.take(&id.location_path())).await;
    let began = Instant::now();
    let registered = context.kube.cache.cluster(key).is_some_and(|cluster| cluster.facts.registers);
    context.operation_poller.forget(key);
    context.read_cache.follow_versions(key, None);
    // Boxed, so that the many reconciles that wait for a slot stay small.
    let outcome = Box::pin(async {
        let env = ClusterEnvironment::new(context, key, &id, &slot);
        let Some(objects) = objects(context, key, &id).await? else { return Ok(Requeue::default()) };
        Box::pin(reconcile::reconcile(&env, objects)).await.inspect(|requeue| env.finish(requeue))
    })
    .await;
    context.metrics.reconciled(!matches!(outcome, Err(Error::Other(_))), began.elapsed());
    outcome.iter().flat_map(|requeue| &requeue.finished).for_each(|operation| context.metrics.finished(operation));
    // A sweep may have run before this reconcile wrote Argo CD's Secret.
    if registered && !context.kube.cache.cluster(key).is_some_and(|cluster| cluster.facts.registers) {
        context.kube.cache.unregistered.notify_one();
    }
    // The object may have gone meanwhile, and what the reconcile cached since would stay for ever.
    if context.kube.cache.cluster(key).is_none() {
        context.forget(key);
        // This reconcile may have written their statuses after they reported that it had gone.
        context.kube.cache.wake_orphans(key);
        return Ok(RESYNC);
    }
    let requeue = outcome?;
    // No watch tells of another shard's clusters.
    let polls = requeue.polls || (!requeue.awaited_peers.is_empty() && context.options.selector.is_some());
    let routine = if polls { context.options.drift_interval } else { RESYNC.mul_f64(1.0 + fastrand::f64()) };
    let others = [
        requeue.deadline.map(|at| context.until(at)),
        (requeue.rollout_slot == SlotNeed::Awaits).then_some(SLOT_REFRESH),
    ];
    Ok(others.into_iter().flatten().fold(routine, Duration::min))
}

/// The cluster and its pools from the cache. `None` if the cluster is gone.
async fn objects(context: &Context, key: &Key, id: &ClusterId) -> Result<Option<ClusterObjects>, Error> {
    let cache = &context.kube.cache;
    let Some(cluster) = cache.cluster(key).and_then(|cluster| cluster.decoded()) else { return Ok(None) };
    // The id was read before the wait for a slot, and the object may have been made again since.
    if cluster.object.id() != *id {
        return Err(Error::Outdated);
    }
    let mut pools = Vec::new();
    for cached in cache.pools_of(key) {
        if let Some(pool) = cached.decoded() {
            pools.push(pool);
        } else if let Some(object) = context.kube.get(Kind::Pool, &Key::of(&cached.metadata)).await? {
            // It arrived before its cluster came into this shard, so the cache kept only its metadata.
            cache.put(Kind::Pool, object.clone(), Source::Answer);
            pools.extend(CachedObject::pool(object).decoded());
        }
    }
    Ok(Some(ClusterObjects { cluster, pools }))
}
