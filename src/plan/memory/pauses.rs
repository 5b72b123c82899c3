//! The rolls that we have paused, and the pools that wait for their work to end.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::stored::{Attempt, Memory, WorkWait};
use crate::{
    api::Action,
    model::{Failure, FailureKind, LastUpgrade, Observed, Operation, evidence::PauseCause},
    plan::{Plan, Step, StepKind, Wait},
};

impl Memory {
    /// Why this pool's roll is paused. It is so until the roll has been sent again.
    pub fn pause_of(&self, pool: &str) -> Option<&PauseCause> {
        self.unfinished.get(pool)?.pause.as_ref()
    }

    /// Likewise, if the step is what resumes it.
    pub(crate) fn pause_before(&self, step: &Step) -> Option<&PauseCause> {
        if step.action() == Action::UpgradePool { self.pause_of(step.pool.as_ref()?) } else { None }
    }

    pub(crate) fn waits_for_work_since(&self, pool: &str) -> Option<Timestamp> {
        self.work_waits.get(pool).map(|wait| wait.since)
    }

    fn roll_to_pause(&mut self, step: &Step) -> Option<&mut Attempt> {
        let is_the_roll = |attempt: &&mut Attempt| {
            attempt.action == Action::UpgradePool && attempt.operation.as_ref() == step.kind.operation()
        };
        self.attempts.iter_mut().find(is_the_roll)
    }
}

/// Before the cancel is sent, so that the roll's end is not taken for someone else's doing.
pub(super) fn record_intent(memory: &mut Memory, step: &Step) {
    if let StepKind::PauseRoll { cause, .. } = &step.kind
        && let Some(roll) = memory.roll_to_pause(step)
    {
        roll.pause = Some(cause.clone());
    }
}

/// A roll that GKE will not pause goes on, and is not asked again.
pub(super) fn record_refusal(memory: &mut Memory, step: &Step, failure: &Failure) {
    if step.action() != Action::PauseRoll || matches!(failure.kind, FailureKind::Transient | FailureKind::RateLimited) {
        return;
    }
    if let Some(roll) = memory.roll_to_pause(step) {
        (roll.pause, roll.cannot_pause) = (None, true);
    }
    memory.attempts.retain(|attempt| !step.repeats(attempt));
}

/// `None` unless we had asked to pause this roll, which has ended. Else whether that is what ended it.
///
/// A cancel may come too late, and one that does not may leave any error or none. When in doubt the roll counts as paused,
/// since sending a version that the nodes have costs nothing.
pub(super) fn ended_it(memory: &Memory, observed: &Observed, roll: &Operation) -> Option<bool> {
    let attempt = memory.attempt_behind(roll).filter(|attempt| attempt.pause.is_some())?;
    let record = observed.last_upgrades.get(roll.pool.as_ref()?).filter(|record| record.may_be(roll));
    let has_finished = roll.failure.is_none()
        && record.map_or(!roll.stopped_early && roll.nodes.is_some(), LastUpgrade::succeeded)
        && observed.cluster.as_ref()?.pool(roll.pool.as_ref()?)?.version == attempt.version;
    let has_failed = roll.failure.as_ref().is_some_and(|failure| FailureKind::shortage(&failure.message).is_some());
    Some(!has_finished && !has_failed)
}

/// Notes since when each pool has waited for its work. Returns a warning for each that has now done so for a day.
pub fn time_work(memory: &mut Memory, plan: &Plan, now: Timestamp) -> Vec<(Option<String>, String)> {
    let (mut waits, mut warnings) = (BTreeMap::new(), Vec::new());
    for step in &plan.steps {
        match step.wait() {
            Some(wait @ Wait::Work { pool, days, .. }) => {
                let earlier =
                    memory.work_waits.get(pool).cloned().unwrap_or(WorkWait { since: now, is_warned_of: false });
                if *days >= 1 && !earlier.is_warned_of {
                    warnings.push((step.object.clone(), format!("Waiting for {wait}")));
                }
                waits.insert(pool.clone(), WorkWait { is_warned_of: *days >= 1, ..earlier });
            }
            // Another gate, such as a window, does not start the count again.
            Some(wait) if !matches!(wait, Wait::OwnOperation { .. }) => {
                let held = memory.work_waits.iter().filter(|(pool, _)| step.drains(pool));
                for (pool, earlier) in held {
                    waits.entry(pool.clone()).or_insert_with(|| earlier.clone());
                }
            }
            _ => {}
        }
    }
    if plan.assessment.is_some() {
        memory.work_waits = waits;
    }
    warnings
}
