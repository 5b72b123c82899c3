//! The one owner of `status.memory`: no code outside this module changes it, or sees its fields.
//!
//! Before a plan, `sync` brings it up to date with GKE's operations. After a plan, `prune` drops what is no longer needed.

mod attempts;
mod combined;
mod convergence;
mod failed_steps;
mod failures;
mod grants;
mod halt_label;
mod history;
mod load;
mod lost_creates;
mod new_cluster;
mod origins;
mod outage;
mod pauses;
mod peer;
mod pool_upgrades;
mod preflight;
mod problems;
mod queries;
mod refusals;
mod retry;
mod roll;
mod rollout;
mod specs;
mod stored;
mod taken_back;
mod unfinished;
mod verification;

use std::mem::take;

use jiff::Timestamp;

pub use self::{
    attempts::{record_answer, record_intent},
    history::record_details,
    load::load,
    outage::record_outage,
    problems::{record_check, record_connection},
    roll::PoolRoll,
    specs::record_halts,
    stored::{Attempt, Blame, FailedStep, Memory, PoolUpgrade, Progress, Recovery, Verification, VerifiedStep},
    verification::record_start,
};
pub(super) use self::{
    failures::retry_state,
    grants::{covers, is_granted, renew_grants},
    pauses::time_work,
    preflight::check_path,
    problems::time_problems,
    specs::time_settings,
};
use super::{
    outcome::{Finished, Plan},
    pool_name,
};
use crate::{
    api::Action,
    model::{Desired, DesiredPool, Observed, Operation},
    settings::{OWN_EXCLUSION, path},
};

/// Returns the memory as it stands after all that `observed` shows, and our operations that have ended.
pub(super) fn sync(stored: &Memory, desired: &Desired, observed: &Observed, now: Timestamp) -> (Memory, Vec<Finished>) {
    let mut memory = stored.clone();
    attempts::match_unanswered(&mut memory, observed);
    lost_creates::record(&mut memory, now);
    retry::apply(&mut memory, desired, observed, now);
    let live_id = observed.cluster.as_ref().map(|live| live.text("id"));
    if memory.cluster_id.as_deref().zip(live_id).is_some_and(|(known, live)| known != live) {
        // This is another cluster under the same name.
        memory = Memory {
            retries: take(&mut memory.retries),
            history: take(&mut memory.history),
            connections: take(&mut memory.connections),
            annotations_checked: take(&mut memory.annotations_checked),
            ..Memory::default()
        };
    }
    outage::clear(&mut memory);
    new_cluster::expire(&mut memory, observed.cluster.as_ref(), now);
    history::add(&mut memory, observed, &desired.cluster.id);

    let is_unprocessed = |operation: &&Operation| {
        memory.is_new(operation) || memory.attempts.iter().any(|attempt| attempt.tracks(operation))
    };
    let mut ended: Vec<_> =
        observed.operations.iter().filter(|operation| operation.is_done()).filter(is_unprocessed).collect();
    ended.sort_by_key(|operation| operation.end);
    let mut finished = Vec::new();
    for &operation in &ended {
        unfinished::record_end(&mut memory, desired, observed, operation, now);
        let cancelled = unfinished::was_cancelled(&memory, observed, operation);
        history::close(&mut memory, operation, cancelled);
        attempts::record_effect(&mut memory, observed, operation, cancelled);
        finished.extend(attempts::close(&mut memory, operation, cancelled, &desired.cluster.id, now));
        memory.operations_seen_until = memory.operations_seen_until.max(operation.end);
    }

    failures::fail_untraceable(&mut memory, observed, &desired.cluster.id, now);
    unfinished::record_aborting(&mut memory, observed);
    combined::separate_failed(&mut memory, now);
    specs::record_undeclared(&mut memory, desired, observed, now);
    specs::record_take_over(&mut memory, desired, observed);
    memory.unfinished.retain(|pool, _| observed.cluster.as_ref().is_some_and(|live| live.pool(pool).is_some()));
    halt_label::read(&mut memory, desired, observed);
    verification::sync(&mut memory, desired, observed, &ended, now);
    taken_back::sync(&mut memory, desired, observed, now);
    specs::record_halts(&mut memory, desired);
    history::follow(&mut memory, observed, &desired.cluster.id);
    pool_upgrades::follow(&mut memory, observed, &desired.cluster.id, now);
    (memory, finished)
}

/// Forgets what no step refers to any more, and notes what later plans and later waves need.
pub(super) fn prune(memory: &mut Memory, desired: &Desired, observed: &Observed, plan: &Plan, now: Timestamp) {
    // A spec that is invalid for a while must not wipe the record of what GKE ignored or refused.
    let has_invalid_spec = |attempt: &Attempt| {
        let is_its =
            |pool: &DesiredPool| attempt.pool.as_ref().is_some_and(|name| pool_name::belongs(name, &pool.name));
        desired.cluster.spec.is_err() || desired.pools.iter().any(|pool| pool.spec.is_err() && is_its(pool))
    };
    memory.attempts.retain(|attempt| {
        attempt.is_running() || has_invalid_spec(attempt) || plan.steps.iter().any(|step| step.repeats(attempt))
    });
    let is_idle = memory.attempts.iter().all(|attempt| attempt.action.is_housekeeping());
    if plan.shown_steps().next().is_none() && is_idle && plan.problems.is_empty() {
        memory.grants.values_mut().for_each(Vec::clear);
    }
    verification::prune(memory, desired, observed, plan);
    if let Some(checked) = &plan.annotations.checked {
        memory.annotations_checked.clone_from(checked);
    }
    origins::prune(memory, desired, observed);
    combined::prune(memory, plan);
    let creating = memory.attempts.iter().any(|attempt| attempt.action == Action::CreateCluster && attempt.is_open());
    memory.claimed = Some(plan.owned || creating || memory.lost_create(None).is_some());
    if plan.steps.iter().any(|step| step.action() == Action::CreateCluster) {
        memory.absent_since.get_or_insert(now);
    }

    rollout::follow(memory, desired, plan);
    convergence::record(memory, desired, observed, plan, now);

    let Some(live) = observed.cluster.as_ref().filter(|_| plan.owned) else { return };
    memory.absent_since = None;
    memory.wrote_exclusion &=
        !path::get(&live.settings, OWN_EXCLUSION).is_null() || memory.attempts.iter().any(Attempt::is_open);
    if live.state.is_serving() {
        memory.cluster_id = Some(live.text("id").to_owned());
    }
    new_cluster::prune(memory, live, plan);
    memory.stale_pools.retain(|pool| live.pool(pool).is_some());
}
