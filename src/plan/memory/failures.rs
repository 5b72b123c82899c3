//! Failed attempts: when each is tried again, and when it stalls.

use jiff::{SignedDuration, Timestamp};

use crate::{
    api::{
        Reason,
        memory::{Attempt, AttemptState, FailureKind, LastFailure, Memory},
    },
    model::{ClusterId, Failure, LivePool, Observed},
    plan::{Step, Wait, input::Input},
    text,
};

/// How long a read may still show the old value after an update has ended.
const SETTLING: SignedDuration = SignedDuration::from_secs(5);

pub(super) fn record_failure(attempt: &mut Attempt, failure: &Failure, id: &ClusterId, now: Timestamp) {
    // Time spent on failures that never stall does not count towards the stall of one that does.
    let is_alike =
        |earlier: &&LastFailure| earlier.kind.stall_after().is_some() == failure.kind.stall_after().is_some();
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
    let is_lost = |it: &&mut Attempt| it.is_running() && !observed.operations.iter().any(|known| it.tracks(known));
    for attempt in memory.attempts.iter_mut().filter(is_lost) {
        let message = "GKE has no record of the operation, and does not show the change";
        record_failure(attempt, &Failure::new(FailureKind::Failed, message), id, now);
        attempt.state = AttemptState::Failed;
    }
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
pub fn retry_state(input: &Input, step: &Step, attempt: &Attempt) -> (Option<Wait>, Option<Wait>) {
    let now = input.now;
    if attempt.state == AttemptState::Succeeded {
        let settled = attempt.since + SETTLING;
        if now < settled {
            return (None, Some(Wait::new(step.action.reason(), "GKE to report the change").until(settled)));
        }
        let what =
            format!("GKE reported success, but still has {} and not {}; this is not sent again", step.from, step.to);
        let wait = Wait::new(Reason::UpdateIneffective, "a change to the spec, or a retry").stalled(true);
        return (Some(Wait { what, ..wait.clone() }), Some(wait));
    }
    let Some(failure) = &attempt.last_failure else { return (None, None) };
    let reason = failure.kind.reason();
    let stalls_at = failure.kind.stall_after().map(|limit| failure.since + limit);
    let last_failure = Wait::new(reason, &*failure.message)
        .stalled(stalls_at.is_some_and(|at| now >= at))
        .until(stalls_at.filter(|at| now < *at));
    let may_be_valid_now = failure.kind == FailureKind::Invalid && attempt.context != versions_digest(input.observed);
    let retry = (now < failure.retry_at && !may_be_valid_now)
        .then(|| Wait::new(reason, format!("a retry at {:.0}", failure.retry_at)).until(failure.retry_at));
    (Some(last_failure), retry)
}
