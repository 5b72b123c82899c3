//! Create calls that got no answer. One may take effect after a later read has shown nothing.

use jiff::{SignedDuration, Timestamp};

use super::stored::{AttemptState, Memory};
use crate::api::Action;

/// How long GKE may still act on a call after we have given up on it.
const LATENESS: SignedDuration = SignedDuration::from_mins(2);

/// These are kept apart from the attempts, which a retry replaces and a deletion prunes.
pub(super) fn record(memory: &mut Memory, now: Timestamp) {
    for attempt in memory.attempts.iter().filter(|attempt| attempt.state == AttemptState::Unanswered) {
        if matches!(attempt.action, Action::CreateCluster | Action::CreatePool | Action::ReplacePool) {
            let given_up =
                attempt.last_failure.as_ref().map_or(attempt.since, |failure| failure.retry_at.max(attempt.since));
            memory.lost_creates.insert(attempt.pool.clone().unwrap_or_default(), given_up + LATENESS);
        }
    }
    // That the resource exists does not end it: a retry may have made it, and it may be deleted before the first arrives.
    memory.lost_creates.retain(|_, until| now < *until);
}
