//! Holds untried steps while very many have failed. Each failure is kept in status, which must fit into etcd.

use std::cell::OnceCell;

use super::gate::Gate;
use crate::{
    api::Impact,
    plan::{Plan, Step, Wait, input::Input},
};

/// Each takes up to about a kilobyte.
const MAX_ATTEMPTS: usize = 300;

#[derive(Default)]
pub struct FailureLimit {
    is_reached: OnceCell<bool>,
}

impl Gate for FailureLimit {
    fn check(&self, input: &Input, plan: &Plan, step: &Step) -> Option<Wait> {
        let was_tried = |step: &&Step| input.memory.attempt_at(step).is_some();
        let is_reached = self.is_reached.get_or_init(|| plan.steps.iter().filter(was_tried).count() >= MAX_ATTEMPTS);
        // A step of the cluster's, or a deletion, may be what mends the failures.
        let is_held = *is_reached && step.pool.is_some() && step.impact() != Impact::Destroy && !step.undoes();
        (is_held && !was_tried(&step)).then_some(Wait::FailureLimit(MAX_ATTEMPTS))
    }
}
