//! The record of each request: the intent to send it, GKE's answer, and the end of its operation.

use jiff::Timestamp;

use super::{
    failures::{carried_over, record_failure, versions_digest},
    history, origins, pauses, refusals,
    stored::{Attempt, AttemptState, Memory},
};
use crate::{
    api::{Action, Impact, Reason},
    model::{ClusterId, Failure, FailureKind, Observed, Operation},
    plan::{Finished, Step},
    settings::{OWN_EXCLUSION, path},
};

/// Notes that `step` is about to be sent. This must be stored first: GKE has no request ids.
pub fn record_intent(memory: &mut Memory, step: &Step, observed: &Observed, now: Timestamp) {
    let earlier = memory.attempts.iter().position(|attempt| step.repeats(attempt)).map(|at| memory.attempts.remove(at));
    memory.attempts.push(Attempt {
        action: step.action(),
        pool: step.pool.clone(),
        summary: step.summary(),
        version: step.version(),
        impact: step.impact(),
        parts: step.parts.clone(),
        context: versions_digest(observed),
        state: AttemptState::Unanswered,
        since: now,
        operation: step.kind.operation().cloned(),
        details: None,
        pause: None,
        cannot_pause: false,
        ignores_window: false,
        leaves_nodes_stale: step.needs_new_nodes_from_gke()
            && observed.cluster.as_ref().is_some_and(|live| !path::get(&live.settings, OWN_EXCLUSION).is_null()),
        last_failure: earlier
            .and_then(|earlier| earlier.last_failure)
            .map(|failure| carried_over(failure, observed, now)),
    });
    memory.is_upgrading |= step.is_disruptive();
    origins::record(memory, step);
    pauses::record_intent(memory, step);
    memory.wrote_exclusion |= step.action() == Action::SetExclusion || step.kind.setting() == Some(OWN_EXCLUSION);
    if step.action() == Action::CreateCluster {
        (memory.claimed, memory.is_cluster_new) = (Some(true), true);
    }
}

/// Notes GKE's answer: the name of the operation that it started, if it started one.
pub fn record_answer(
    memory: &mut Memory,
    step: &Step,
    answer: Result<Option<&str>, &Failure>,
    id: &ClusterId,
    now: Timestamp,
) {
    let Some(attempt) = memory.attempts.iter_mut().find(|attempt| step.repeats(attempt)) else { return };
    match answer {
        Ok(operation) => {
            attempt.operation = attempt.operation.take().or(operation.map(str::to_owned));
            attempt.state = AttemptState::Running;
        }
        Err(failure) => {
            record_failure(attempt, failure, id, now);
            if failure.kind != FailureKind::Transient {
                attempt.state = AttemptState::Failed;
                origins::withdraw(memory, step);
            }
            pauses::record_refusal(memory, step, failure);
            history::add_refusal(memory, step, failure, id, now);
        }
    }
}

/// Gives each attempt whose answer was lost the earliest new operation that it could have started.
pub(super) fn match_unanswered(memory: &mut Memory, observed: &Observed) {
    for index in 0..memory.attempts.len() {
        let attempt = &memory.attempts[index];
        if attempt.state != AttemptState::Unanswered || attempt.operation.is_some() {
            continue;
        }
        let is_unmatched = |operation: &Operation| {
            memory.attempts.iter().all(|attempt| attempt.operation.as_ref() != Some(&operation.name))
        };
        let candidates = observed
            .operations
            .iter()
            .filter(|operation| memory.is_new(operation) && is_unmatched(operation) && attempt.resembles(operation));
        if let Some(operation) = candidates.min_by_key(|operation| operation.start) {
            memory.attempts[index].operation = Some(operation.name.clone());
            memory.attempts[index].state = AttemptState::Presumed;
        }
    }
}

/// Notes what an operation that has ended well did to nodes, which GKE does not show. Its attempt must still be open.
pub(super) fn record_effect(memory: &mut Memory, observed: &Observed, operation: &Operation, cancelled: bool) {
    let Some(attempt) = memory.attempt_behind(operation).filter(|_| !cancelled && operation.failure.is_none()).cloned()
    else {
        return;
    };
    if attempt.leaves_nodes_stale {
        memory.stale_pools.extend(observed.cluster.iter().flat_map(|live| &live.pools).map(|pool| pool.name.clone()));
    }
    if let (Some(pool), Some(_)) = (attempt.pool, attempt.version) {
        memory.stale_pools.remove(&pool);
    }
}

/// Updates the attempts that waited for an operation which has ended, and returns those worth reporting.
pub(super) fn close(
    memory: &mut Memory,
    operation: &Operation,
    cancelled: bool,
    id: &ClusterId,
    now: Timestamp,
) -> Vec<Finished> {
    if !cancelled
        && operation.failure.is_none()
        && let Some(done) = memory.attempt_behind(operation)
    {
        let (action, pool) = (done.action, done.pool.clone());
        refusals::forget_cured(memory, action, pool.as_deref());
    }
    let (mut finished, grants) = (Vec::new(), &mut memory.grants);
    memory.attempts.retain_mut(|attempt| {
        if !attempt.tracks(operation) {
            return true;
        }
        // No pause follows the cancel of a change that rolls no node, so that one needs the backoff of a failure.
        let backs_off =
            attempt.action == Action::UpdatePool && attempt.impact == Impact::None && operation.failure.is_some();
        if (cancelled && !backs_off) || matches!(attempt.action, Action::CompletePoolUpgrade | Action::PauseRoll) {
            return false;
        }
        finished.push(Finished {
            attempt: attempt.clone(),
            kind: operation.kind.clone(),
            took: operation.end.zip(operation.start).map(|(end, start)| end.duration_since(start)),
            failure: operation.failure.clone(),
        });
        if let Some(failure) = &operation.failure {
            record_failure(attempt, failure, id, now);
            attempt.state = AttemptState::Failed;
            return true;
        }
        // An operation that only looked like ours uses up no approval, and does not show that GKE ignored the request.
        let certain = attempt.state == AttemptState::Running;
        if certain {
            for covered in grants.values_mut() {
                covered.retain(|part| !attempt.parts.contains(part));
            }
        }
        (attempt.state, attempt.since, attempt.last_failure) = (AttemptState::Succeeded, now, None);
        // A success is kept to notice an update that had no effect. A create or a delete may rightly be needed again.
        certain && !matches!(attempt.action.reason(), Reason::Creating | Reason::Replacing | Reason::Deleting)
    });
    finished
}
