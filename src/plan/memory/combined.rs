//! Calls that change a pool's version and its settings together. If one goes wrong, each change is then sent alone.

use jiff::Timestamp;

use super::{
    failures::SETTLING,
    stored::{Attempt, AttemptState, Memory},
};
use crate::{
    api::{Action, Impact},
    plan::Plan,
};

fn is_combined(attempt: &Attempt) -> bool {
    attempt.action == Action::UpgradePool && attempt.parts.len() > 1
}

pub(super) fn separate_failed(memory: &mut Memory, now: Timestamp) {
    let separate = &mut memory.separate_rolls;
    memory.attempts.retain(|attempt| {
        let has_failed = attempt.state == AttemptState::Failed
            && attempt.last_failure.as_ref().is_some_and(|failure| failure.kind.stall_after().is_some());
        // A success is still on record by then only if GKE has ignored a part of the call.
        let was_ignored = attempt.state == AttemptState::Succeeded && now >= attempt.since + SETTLING;
        if !is_combined(attempt) || !(has_failed || was_ignored) {
            return true;
        }
        separate.extend(attempt.pool.clone());
        // A roll that failed half way keeps its backoff. A refusal says nothing of either change alone.
        has_failed && attempt.operation.is_some()
    });
}

pub(super) fn prune(memory: &mut Memory, plan: &Plan) {
    let has_roll = |pool: &String| {
        plan.steps.iter().any(|step| step.pool.as_ref() == Some(pool) && step.impact() == Impact::Nodes)
    };
    memory.separate_rolls.retain(has_roll);
}

impl Memory {
    pub fn needs_separate_rolls(&self, pool: &str) -> bool {
        self.separate_rolls.contains(pool)
    }
}
