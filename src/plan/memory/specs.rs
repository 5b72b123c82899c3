//! What is noted from the specs and annotations, for later plans and later waves.

use jiff::Timestamp;

use super::stored::{Attempt, AttemptState, Memory};
use crate::{
    api::Action,
    model::{Desired, LivePool, Observed},
    plan::{Step, outcome::Plan, pool_name},
};

/// This needs nothing from GKE, so an outage cannot keep a stop from the later waves.
pub fn record_halts(memory: &mut Memory, desired: &Desired) {
    let of_pools = desired.pools.iter().flat_map(|pool| {
        let annotations = pool.annotations.stops().map(|annotation| (annotation.value.to_string(), &*annotation.key));
        let downgrade = pool.downgrade_from.map(|version| (version.to_string(), "downgradeFrom"));
        annotations.chain(downgrade).map(|(version, by)| (version, format!("{by} on GkeNodePool {}", pool.object)))
    });
    let in_gke =
        memory.taken_back.iter().map(|(pool, version)| (version.clone(), format!("a stop of pool {pool} in GKE")));
    memory.halted = in_gke.chain(of_pools).collect();
}

pub(super) fn record_undeclared(memory: &mut Memory, desired: &Desired, observed: &Observed, now: Timestamp) {
    let live = if desired.cluster.rollout.undeclared_follow { observed.cluster.as_slice() } else { &[] }.iter();
    let since = |pool: &LivePool| (pool.name.clone(), memory.undeclared_since.get(&pool.name).copied().unwrap_or(now));
    let undeclared = live.flat_map(|live| &live.pools).filter(|pool| !is_declared(desired, &pool.name));
    memory.undeclared_since = undeclared.map(since).collect();
}

/// Notes when each change that waits for the earlier wave first appeared.
pub fn time_settings(memory: &mut Memory, desired: &Desired, plan: &Plan, now: Timestamp) {
    // A plan that never came to the settings says nothing of which are still to change.
    if plan.assessment.is_none() {
        return;
    }
    let Some(spec) = desired.cluster.spec.as_ref().ok() else { return };
    let waiting = plan.steps.iter().filter(|step| spec.after.settings.is_some() && step.is_disruptive_setting());
    let since = |part: &String| (part.clone(), memory.settings_since.get(part).copied().unwrap_or(now));
    memory.settings_since = waiting.flat_map(|step| &step.parts).map(since).collect();
}

pub(super) fn is_declared(desired: &Desired, pool: &str) -> bool {
    desired.pools.iter().any(|object| pool_name::belongs(pool, &object.name))
}

/// Without this, two objects that name each other would take the cluster back and forth for ever.
pub(super) fn record_take_over(memory: &mut Memory, desired: &Desired, observed: &Observed) {
    let cluster = &desired.cluster;
    let adopted =
        |attempt: &Attempt| attempt.action == Action::AdoptCluster && attempt.state == AttemptState::Succeeded;
    let has_owned = observed.cluster.as_ref().is_some_and(|live| live.owner() == Some(&cluster.owner))
        || memory.attempts.iter().any(adopted);
    let value = cluster.annotations.take_over.clone();
    memory.take_over_used = value.filter(|value| has_owned || memory.take_over_used.as_ref() == Some(value));
}

impl Memory {
    /// When a live pool was first seen without an object.
    pub fn undeclared_since(&self, pool: &str) -> Option<Timestamp> {
        self.undeclared_since.get(pool).copied()
    }

    /// When the last of a step's changes of settings first appeared.
    pub fn first_planned(&self, step: &Step) -> Option<Timestamp> {
        step.parts.iter().filter_map(|part| self.settings_since.get(part)).max().copied()
    }

    pub fn has_taken_over_from(&self, owner: &str) -> bool {
        self.take_over_used.as_deref() == Some(owner)
    }

    pub fn has_checked_annotation(&self, digest: &str) -> bool {
        self.annotations_checked.contains(digest)
    }
}
