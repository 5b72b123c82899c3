//! Whether the cluster is in the middle of a rollout, which is what `rollout.after.maxConcurrent` counts.

use super::stored::Memory;
use crate::{
    model::Desired,
    plan::{Plan, Step, Wait, wait::FailedTry},
};

impl Memory {
    /// From the start of a disruptive step until the last has settled, or the next has to wait for long.
    pub fn is_upgrading(&self) -> bool {
        self.is_upgrading
    }
}

pub(super) fn follow(memory: &mut Memory, desired: &Desired, plan: &Plan) {
    let is_brief = |wait: &Wait| match wait {
        Wait::RolloutSlot { .. } => true,
        Wait::Step(_)
        | Wait::Finding { .. }
        | Wait::Work { .. }
        | Wait::ImmovablePool { .. }
        | Wait::Uninspectable { .. }
        | Wait::Unverifiable { .. }
        | Wait::WithheldPatch(_) => false,
        _ => !wait.is_gate() && !wait.is_stalled(),
    };
    let has_failed = plan.steps.iter().filter_map(|step| step.last_failure.as_ref()).any(FailedTry::is_serious);
    let is_next = |step: &Step| step.is_disruptive() && step.waits.iter().all(is_brief);
    let goes_on = memory.is_rolling_out(desired) || (!has_failed && plan.steps.iter().any(is_next));
    memory.is_upgrading &= goes_on && !memory.has_harm();

    let awaits_its_turn = |step: &Step| matches!(step.wait(), Some(Wait::WaveTurn(_)));
    memory.awaits_its_turn = plan.steps.iter().any(awaits_its_turn);
}
