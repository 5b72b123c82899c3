//! `--grace-period` holds the upgrade of a pool that has only just been seen without an object.
//!
//! A restore or a rename brings objects one at a time, and the one still to come may pin that pool.

use super::gate::Gate;
use crate::{
    api::Reason,
    plan::{Plan, Step, Wait, input::Input},
};

pub struct GracePeriod;

impl Gate for GracePeriod {
    fn check(&self, input: &Input, _: &Plan, step: &Step) -> Option<Wait> {
        let pool = step.pool.as_ref().filter(|_| step.is_disruptive())?;
        let until = *input.memory.undeclared_since.get(pool)? + input.desired.cluster.grace_period;
        let what = || format!("{until:.0}, in case a GkeNodePool for pool {pool} is still to arrive");
        (input.now < until).then(|| Wait::new(Reason::WaitingForPool, what()).until(until))
    }
}
