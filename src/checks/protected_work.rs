//! Running work that a drain must leave to finish.

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};

use crate::{
    api::Check,
    model::{
        LivePool, Preflight, Strategy,
        workloads::{Node, Phase, Pod, Shape, Snapshot, Workload},
    },
};

/// The first workload with such work on one of the pool's nodes that `is_at_stake`, unless people have accepted its loss.
///
/// A Job that one eviction would fail is protected once its pod has run for `min_age`.
pub fn find<'a>(
    snapshot: &'a Snapshot,
    (pool, is_rolled): (&LivePool, bool),
    is_at_stake: impl Fn(&Node) -> bool,
    (policy, min_age): (&Preflight, SignedDuration),
    now: Timestamp,
) -> Option<&'a Workload> {
    let strategy = is_rolled.then(|| Strategy::of(&pool.settings));
    if !policy.enforces || strategy == Some(Strategy::ShortLived) {
        return None;
    }
    let nodes = snapshot.nodes.iter().filter(|node| node.pool == pool.name && !node.is_lost && is_at_stake(node));
    let nodes: HashSet<_> = nodes.map(|node| node.id).collect();
    let is_protected = |workload: &Workload, pod: &Pod| {
        let is_running = pod.phase == Phase::Ready || (pod.is_live() && pod.has_run && !pod.has_error);
        // GKE itself waits for such a pod.
        let is_awaited = pod.asks_to_finish && is_rolled && pool.upgrades_by_autoscaled_blue_green();
        let has_no_second_try = workload.fails_on_eviction && pod.since <= now.as_second() - min_age.as_secs();
        is_running && !is_awaited && (pod.asks_to_finish || has_no_second_try)
    };
    snapshot.workloads.iter().filter(|workload| workload.shape == Shape::Runs && !workload.is_addon).find(|workload| {
        let mut pods = workload.pods.iter().filter(|pod| pod.node.is_some_and(|node| nodes.contains(&node)));
        pods.any(|pod| is_protected(workload, pod)) && !is_accepted(policy, workload, now)
    })
}

fn is_accepted(policy: &Preflight, workload: &Workload, now: Timestamp) -> bool {
    let object = workload.name.split_once(' ').map_or("", |(_, object)| object);
    // Pre-flight has one name for all of a namespace's pods that have no owner.
    let as_a_group = workload.name.strip_prefix("Pod ").and_then(|pod| Some(format!("{}/*", pod.split_once('/')?.0)));
    [Some(object), as_a_group.as_deref()]
        .into_iter()
        .flatten()
        .any(|object| policy.acceptance_of(Check::RunningWork, object, now).is_some())
}
