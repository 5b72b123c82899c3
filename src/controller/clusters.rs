//! Runs a cluster's reconcile against the real API server and GKE, and arranges for the next.

use std::time::Duration;

use jiff::Timestamp;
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
    reconcile::{self, Requeue, environment::Error},
    settings::Kind,
};

/// Even if the drift poller sees no change, every cluster is read in full after this long, or up to twice that.
const RESYNC: Duration = Duration::from_hours(6);

/// Returns how long until the next reconcile is due at the latest.
pub async fn reconcile(context: &Context, key: &Key) -> Result<Duration, Error> {
    let Some(id) = context.kube.cache.cluster(key).map(|cluster| cluster.facts.id.clone()) else { return Ok(RESYNC) };
    let slot = context.limiter.take(&id.project).await;
    let began = Instant::now();
    context.operation_poller.forget(key);
    // Boxed, so that the many reconciles that wait for a slot stay small.
    let outcome = Box::pin(async {
        let env = ClusterEnvironment::new(context, key, &id, &slot);
        let Some(objects) = objects(context, key, &id).await? else { return Ok(Requeue::default()) };
        reconcile::reconcile(&env, objects).await.inspect(|requeue| env.finish(requeue))
    })
    .await;
    context.metrics.reconciled(!matches!(outcome, Err(Error::Other(_))), began.elapsed());
    outcome.iter().flat_map(|requeue| &requeue.finished).for_each(|operation| context.metrics.finished(operation));
    // The object may have gone meanwhile, and what the reconcile cached since would stay for ever.
    if context.kube.cache.cluster(key).is_none() {
        context.forget(key);
        return Ok(RESYNC);
    }
    let requeue = outcome?;
    let deadline =
        requeue.deadline.map(|deadline| deadline.duration_since(Timestamp::now()).try_into().unwrap_or_default());
    // No watch tells of another shard's clusters.
    let polls = requeue.polls || (requeue.awaited_peer.is_some() && context.options.selector.is_some());
    let routine = if polls { context.options.drift_interval } else { RESYNC.mul_f64(1.0 + fastrand::f64()) };
    Ok(deadline.map_or(routine, |deadline| routine.min(deadline)))
}

/// The cluster and its pools from the cache. `None` if the cluster is gone.
async fn objects(context: &Context, key: &Key, id: &ClusterId) -> Result<Option<ClusterObjects>, Error> {
    let cache = &context.kube.cache;
    let Some(cluster) = cache.cluster(key).and_then(|cluster| cluster.decoded()) else { return Ok(None) };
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
