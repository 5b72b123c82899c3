//! What a gate is.

use crate::plan::{Plan, Problem, Step, Wait, input::Input, memory};

/// A gate is made anew for each plan, so it may cache what it works out for one step.
pub trait Gate {
    /// What `step` has to wait for, if this gate holds it.
    fn check(&self, input: &Input, plan: &Plan, step: &Step) -> Option<Wait>;

    /// What the gate has to report beyond the steps' waits. A transient problem stalls if it lasts.
    fn problems(&self, _: &Input, _: &Plan) -> Vec<Problem> {
        Vec::new()
    }
}

/// Whether the gates that decide on timing apply: the step is disruptive, and `run-now` does not name it.
pub fn waits_for_its_time(input: &Input, step: &Step) -> bool {
    step.is_disruptive() && !has_run_now(input, step)
}

pub fn has_run_now(input: &Input, step: &Step) -> bool {
    !input.ignores_haste && memory::is_granted(input, step, |annotations| &annotations.run_now)
}
