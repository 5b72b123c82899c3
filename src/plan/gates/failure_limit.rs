//! Holds untried steps while very many have failed. Each failure is kept in status, which must fit into etcd.

use super::gate::Gate;
use crate::{
    api::Reason,
    plan::{Plan, Step, Wait, input::Input},
};

/// Each takes up to about a kilobyte.
const MAX_ATTEMPTS: usize = 300;

pub struct FailureLimit;

impl Gate for FailureLimit {
    fn check(&self, input: &Input, _: &Plan, step: &Step) -> Option<Wait> {
        let memory = input.memory;
        let is_held = memory.attempts.len() >= MAX_ATTEMPTS && !step.undoes() && memory.attempt_at(step).is_none();
        is_held.then(|| Wait::new(Reason::WaitingForStep, format!("one of {MAX_ATTEMPTS} failed steps to succeed")))
    }
}
