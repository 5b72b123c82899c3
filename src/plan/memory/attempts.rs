//! The record of each request, from the intent to the retry.

use jiff::{SignedDuration, Timestamp};

use crate::{
    api::{
        Action, Reason,
        memory::{Attempt, AttemptState, FailureKind, LastFailure, Memory},
    },
    model::{ClusterId, Failure, Observed},
    plan::{Step, Wait},
    text,
};

/// How long a read may still show the old value after an update has ended.
const SETTLING: SignedDuration = SignedDuration::from_secs(5);

/// Notes that `step` is about to be sent. This must be stored first: GKE has no request ids.
pub fn record_intent(memory: &mut Memory, step: &Step, observed: &Observed, now: Timestamp) {
    let earlier = memory.attempts.iter().position(|attempt| step.repeats(attempt)).map(|at| memory.attempts.remove(at));
    memory.attempts.push(Attempt {
        action: step.action,
        pool: step.pool.clone(),
        summary: step.summary(),
        version: step.version.map(|version| version.to_string()),
        impact: step.impact,
        parts: step.parts.clone(),
        context: context(observed),
        state: AttemptState::Unanswered,
        since: now,
        operation: step.acts_on.clone(),
        last_failure: earlier.and_then(|earlier| earlier.last_failure),
    });
    if step.action == Action::CreateCluster {
        memory.claimed = Some(true);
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
            set_back(attempt, failure, id, now);
            if failure.kind != FailureKind::Transient {
                attempt.state = AttemptState::Failed;
            }
        }
    }
}

pub(crate) fn set_back(attempt: &mut Attempt, failure: &Failure, id: &ClusterId, now: Timestamp) {
    // Time spent waiting for GKE does not count towards the patience owed to a real failure.
    let earlier = attempt
        .last_failure
        .as_ref()
        .filter(|it| it.kind.stall_after().is_some() == failure.kind.stall_after().is_some());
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

/// About `nominal`, within the limits of the failure's kind and spread by `seed`, but never less than GKE asked for.
pub fn backoff(failure: &Failure, nominal: SignedDuration, seed: &str) -> SignedDuration {
    let (first, longest) = failure.kind.backoff();
    let jitter = f64::from(u8::from_str_radix(&text::digest([seed], 2), 16).unwrap_or(0)) / 255.0;
    nominal.clamp(first, longest).mul_f64(0.75 + jitter / 2.0).max(failure.retry_after.unwrap_or_default())
}

fn context(observed: &Observed) -> String {
    let live = observed.cluster.iter();
    let versions = live.flat_map(|live| {
        let own = [live.text("currentMasterVersion"), live.text("currentEmulatedVersion"), live.channel()];
        own.into_iter().chain(live.pools.iter().map(crate::model::LivePool::version_text))
    });
    text::digest(versions, 8)
}

/// What an earlier attempt means for its step: the trouble to report, and what a retry waits for.
pub(crate) fn aftermath(
    step: &Step,
    attempt: &Attempt,
    observed: &Observed,
    now: Timestamp,
) -> (Option<Wait>, Option<Wait>) {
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
    let Some(last_failure) = &attempt.last_failure else { return (None, None) };
    let reason = last_failure.kind.reason();
    let stalls_at = last_failure.kind.stall_after().map(|stall_after| last_failure.since + stall_after);
    let trouble = Wait::new(reason, &*last_failure.message)
        .stalled(stalls_at.is_some_and(|at| now >= at))
        .until(stalls_at.filter(|at| now < *at));
    let may_have_healed = last_failure.kind == FailureKind::Invalid && attempt.context != context(observed);
    let retry = (now < last_failure.retry_at && !may_have_healed)
        .then(|| Wait::new(reason, format!("a retry at {:.0}", last_failure.retry_at)).until(last_failure.retry_at));
    (Some(trouble), retry)
}
