//! Failed attempts: when each is tried again, and when it stalls.

use jiff::{SignedDuration, Timestamp};

use super::stored::{Attempt, AttemptState, LastFailure, Memory};
use crate::{
    api::{Action, Reason},
    model::{ClusterId, Failure, FailureKind, LivePool, Observed, Operation, State},
    plan::{Step, Wait, input::Input, wait::FailedTry},
    text,
};

/// How long a read may still show the old value after an update has ended.
pub(super) const SETTLING: SignedDuration = SignedDuration::from_secs(5);

pub(super) fn record_failure(attempt: &mut Attempt, failure: &Failure, id: &ClusterId, now: Timestamp) {
    // Time spent on failures that never stall does not count towards the stall of one that does.
    let class = |kind: FailureKind| (kind.stall_after().is_some(), is_conflict(kind));
    let is_alike = |earlier: &&LastFailure| class(earlier.kind) == class(failure.kind);
    let earlier = attempt.last_failure.as_ref().filter(is_alike);
    let count = earlier.map_or(1, |earlier| earlier.count.saturating_add(1));
    let doubled = failure.kind.backoff().0 * (1 << (count - 1).min(16));
    attempt.last_failure = Some(LastFailure {
        kind: failure.kind,
        message: failure.message.clone(),
        count,
        since: earlier.map_or(now, |earlier| earlier.since),
        retry_at: now + backoff(failure, doubled, &format!("{id}{:?}{count}", attempt.parts)),
    });
}

/// Fails the attempts whose operation GKE no longer knows. If the step is still needed, it is then sent with a backoff.
pub(super) fn fail_untraceable(memory: &mut Memory, observed: &Observed, id: &ClusterId, now: Timestamp) {
    let is_lost =
        |attempt: &&mut Attempt| attempt.is_running() && !observed.operations.iter().any(|known| attempt.tracks(known));
    for attempt in memory.attempts.iter_mut().filter(is_lost) {
        let message = "GKE has no record of the operation, and does not show the change";
        record_failure(attempt, &Failure::new(FailureKind::Failed, message), id, now);
        attempt.state = AttemptState::Failed;
    }
}

/// GKE says that someone else is at work, but has the same words for refusals that will never pass.
fn is_conflict(kind: FailureKind) -> bool {
    matches!(kind, FailureKind::Busy | FailureKind::Outdated)
}

/// The last failure, as the next try inherits it. A conflict is timed only while it is tried and nothing explains it.
pub(super) fn carried_over(failure: LastFailure, observed: &Observed, now: Timestamp) -> LastFailure {
    let explains = |operation: &Operation| !operation.is_done() || operation.end > Some(failure.since);
    let is_busy = |state| matches!(state, State::Provisioning | State::Reconciling | State::Stopping);
    let states = observed.cluster.iter().flat_map(|live| live.pools.iter().map(|pool| pool.state).chain([live.state]));
    let is_explained = observed.operations.iter().any(explains) || states.into_iter().any(is_busy);
    let was_held = now.duration_since(failure.retry_at) > SignedDuration::from_mins(1);
    let has_stalled = is_lasting_conflict(&failure);
    let restarts = is_conflict(failure.kind) && (is_explained || (was_held && !has_stalled));
    LastFailure { since: if restarts { now } else { failure.since }, ..failure }
}

fn is_lasting_conflict(failure: &LastFailure) -> bool {
    // A long `Retry-After` alone does not make a conflict last, hence the count.
    is_conflict(failure.kind)
        && failure.count > 5
        && failure.retry_at.duration_since(failure.since) > Failure::STALL_AFTER + failure.kind.backoff().1 * 2
}

/// About `nominal`, within the limits of the failure's kind and spread by `seed`, but never less than GKE asked for.
///
/// The jitter comes from a digest, not from a random number, so that the planner stays a pure function.
pub(super) fn backoff(failure: &Failure, nominal: SignedDuration, seed: &str) -> SignedDuration {
    let (first, longest) = failure.kind.backoff();
    let jitter = f64::from(u8::from_str_radix(&text::digest([seed], 2), 16).unwrap_or(0)) / 255.0;
    nominal.clamp(first, longest).mul_f64(0.75 + jitter / 2.0).max(failure.retry_after.unwrap_or_default())
}

/// A request that GKE called invalid may be valid once any of these has changed.
pub(super) fn versions_digest(observed: &Observed) -> String {
    let versions = observed.cluster.iter().flat_map(|live| {
        let own = [live.text("currentMasterVersion"), live.text("currentEmulatedVersion"), live.channel()];
        own.into_iter().chain(live.pools.iter().map(LivePool::version_text))
    });
    text::digest(versions, 8)
}

/// What an earlier attempt means for its step: the failure to report, and what the next try waits for.
pub fn retry_state(input: &Input, step: &Step, attempt: &Attempt) -> (Option<FailedTry>, Option<Wait>) {
    let now = input.now;
    if attempt.state == AttemptState::Succeeded {
        let settled = attempt.since + SETTLING;
        if now < settled {
            return (None, Some(Wait::ChangeToShow { doing: step.action().reason(), until: settled }));
        }
        // Someone may have replaced the cluster's labels again, and a halt must not go unrecorded for that.
        if step.action() == Action::SetHaltLabel {
            let until = attempt.since + SignedDuration::from_mins(1);
            return (None, (now < until).then_some(Wait::Retry { after: Reason::UpdateIneffective, until }));
        }
        let (from, to) = step.sides();
        let message = format!("GKE reported success, but still has {from} and not {to}; this is not sent again");
        let failure = FailedTry { reason: Reason::UpdateIneffective, message, stalled: true, stalls_at: None };
        return (Some(failure), Some(Wait::Ineffective));
    }
    let Some(failure) = &attempt.last_failure else { return (None, None) };
    let (reason, what, stalls_at) = if is_lasting_conflict(failure) {
        let what = format!("{} (GKE has kept refusing, though it shows no other operation)", failure.message);
        (Reason::InvalidRequest, what, Some(failure.since))
    } else {
        (failure.kind.reason(), failure.message.clone(), failure.kind.stall_after().map(|delay| failure.since + delay))
    };
    let last_failure = FailedTry {
        reason,
        message: what,
        stalled: stalls_at.is_some_and(|at| now >= at),
        stalls_at: stalls_at.filter(|at| now < *at),
    };
    let may_be_valid_now = failure.kind == FailureKind::Invalid && attempt.context != versions_digest(input.observed);
    let retry =
        (now < failure.retry_at && !may_be_valid_now).then_some(Wait::Retry { after: reason, until: failure.retry_at });
    (Some(last_failure), retry)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The minutes after which a conflict that GKE repeats at each try stalls, within an hour.
    fn stalls_after(observed: &Observed, held_for: SignedDuration) -> Option<i64> {
        let (start, id) =
            (Timestamp::UNIX_EPOCH, ClusterId { project: "p".into(), location: "l".into(), name: "c".into() });
        let attempt = json!({
            "action": "UpdateCluster", "summary": "", "impact": "None", "parts": [], "context": "", "state": "Failed", "since": start,
        });
        let (mut attempt, mut now): (Attempt, _) = (serde_json::from_value(attempt).unwrap(), start);
        while now < start + SignedDuration::from_hours(1) {
            attempt.last_failure = attempt.last_failure.take().map(|earlier| carried_over(earlier, observed, now));
            record_failure(&mut attempt, &Failure::new(FailureKind::Busy, "Precondition check failed."), &id, now);
            let failure = attempt.last_failure.as_ref().unwrap();
            if is_lasting_conflict(failure) {
                return Some(now.duration_since(start).as_mins());
            }
            now = failure.retry_at + held_for;
        }
        None
    }

    #[test]
    fn a_conflict_stalls_only_if_it_is_tried_for_ten_minutes_with_no_operation_to_explain_it() {
        let idle = Observed::default();
        let running = serde_json::from_value(json!({"name": "op-1", "status": "RUNNING"})).unwrap();
        let busy = Observed { operations: vec![running], ..Observed::default() };
        assert_eq!(stalls_after(&idle, SignedDuration::ZERO), Some(10));
        assert_eq!(stalls_after(&idle, SignedDuration::from_mins(5)), None);
        assert_eq!(stalls_after(&busy, SignedDuration::ZERO), None);
    }
}
