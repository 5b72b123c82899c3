//! The `retry` annotation: each new value forgets the failures of its object, once.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::{specs::is_declared, stored::Memory, verification};
use crate::{
    api::annotation,
    model::{Desired, LivePool, Observed},
    plan::pool_name,
    text,
};

const MAX_EARLIER: usize = 20;

pub(super) fn apply(memory: &mut Memory, desired: &Desired, observed: &Observed, now: Timestamp) {
    let pools = desired.pools.iter().map(|pool| (&*pool.object, Some(&*pool.name), &pool.annotations));
    let mut applied = BTreeMap::new();
    for (object, pool, annotations) in [("", None, &desired.cluster.annotations)].into_iter().chain(pools) {
        for order in &annotations.retry {
            // No object's name has a slash.
            let key = if order.key == annotation::RETRY { object.to_owned() } else { format!("live/{object}") };
            let value = text::digest([&*order.value], 12);
            let is_new = memory.retries.get(&key) != Some(&value);
            // A value that an object arrives with, or has had before, was set before whatever has gone wrong.
            let has_just_arrived = desired.pool(object).is_some_and(|pool| pool.is_new);
            let is_a_decision =
                is_new && !has_just_arrived && !memory.earlier_retries.contains(&text::digest([&*key, &value], 8));
            if is_a_decision {
                lift_stops(memory, pool);
            }
            if is_new && !order.value.starts_with(annotation::RESUME_PREFIX) {
                forget_failures(memory, object, pool);
                if is_a_decision {
                    verification::retry(memory, pool.map(|_| object), observed, now);
                }
                forget_unrepairable(memory, desired, observed, pool);
                // This lets a cluster that vanished be created again.
                if pool.is_none() && observed.cluster.is_none() {
                    memory.cluster_id = None;
                }
            }
            applied.insert(key, value);
        }
    }
    let replaced = memory.retries.iter().filter(|(key, value)| applied.get(*key) != Some(value));
    memory.earlier_retries.extend(replaced.map(|(key, value)| text::digest([&**key, value], 8)));
    memory.earlier_retries.drain(..memory.earlier_retries.len().saturating_sub(MAX_EARLIER));
    memory.retries = applied;
}

/// Those that people have made in GKE, on one pool or with `None` on all.
fn lift_stops(memory: &mut Memory, pool: Option<&str>) {
    let concerns = |name: &str| pool.is_none_or(|pool| pool_name::belongs(name, pool));
    memory.taken_back.retain(|name, _| !concerns(name));
    for (_, unfinished) in memory.unfinished.iter_mut().filter(|(name, _)| concerns(name)) {
        (unfinished.resume_at, unfinished.is_stopped) = (None, false);
    }
}

/// Takes a person's word that a pool which we cannot, or must not, roll again is no longer half upgraded.
fn forget_unrepairable(memory: &mut Memory, desired: &Desired, observed: &Observed, pool: Option<&str>) {
    memory.unfinished.retain(|name, unfinished| {
        let concerns_it = pool.is_none_or(|pool| pool_name::belongs(name, pool));
        let live = observed.cluster.as_ref().and_then(|live| live.pool(name));
        let follows = desired.cluster.rollout.undeclared_follow && !live.is_some_and(LivePool::is_upgraded_by_others);
        let is_ignored = !follows && !is_declared(desired, name);
        !(concerns_it && (unfinished.maybe_undone || is_ignored))
    });
}

/// Those of one pool object, or with `None` all.
fn forget_failures(memory: &mut Memory, object: &str, pool: Option<&str>) {
    let concerns = |name: Option<&str>| pool.is_none_or(|pool| name.is_some_and(|name| pool_name::belongs(name, pool)));
    memory.attempts.retain(|attempt| attempt.is_running() || !concerns(attempt.pool.as_deref()));
    for attempt in memory.attempts.iter_mut().filter(|attempt| concerns(attempt.pool.as_deref())) {
        attempt.last_failure = None;
    }
    memory.problems.retain(|key, _| pool.is_some() && key.rsplit('/').next() != Some(object));
}
