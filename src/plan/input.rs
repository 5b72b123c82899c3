//! What every stage of the planner may read.

use jiff::Timestamp;

use super::Step;
use crate::{
    model::{ClusterId, Desired, Observed},
    plan::memory::Memory,
};

#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub desired: &'a Desired,
    pub observed: &'a Observed,
    /// Already up to date with the operations in `observed`.
    pub memory: &'a Memory,
    pub now: Timestamp,
}

impl<'a> Input<'a> {
    pub fn id(&self) -> &'a ClusterId {
        &self.desired.cluster.id
    }

    /// Whether the step takes back a change of settings that failed its verification.
    pub fn reverts_harm(&self, step: &Step) -> bool {
        self.memory.is_revert(step, self.observed)
    }

    /// Whether the step moves pods off a pool that runs what failed its verification.
    pub fn empties_harmful_pool(&self, step: &Step) -> bool {
        let pool = step.pool.as_ref().and_then(|pool| self.observed.cluster.as_ref()?.pool(pool));
        step.evicts() && pool.is_some_and(|pool| self.memory.failed_steps().iter().any(|failed| failed.is_run_by(pool)))
    }
}
