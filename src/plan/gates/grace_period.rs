//! `--grace-period` holds the upgrade of a pool that has only just been seen without an object.
//!
//! A restore or a rename brings objects one at a time, and the one still to come may pin that pool.

use super::gate::Gate;
use crate::plan::{Plan, Step, Wait, input::Input};

pub struct GracePeriod;

impl Gate for GracePeriod {
    fn check(&self, input: &Input, _: &Plan, step: &Step) -> Option<Wait> {
        let pool = step.pool.clone()?;
        let until = input.memory.undeclared_since(&pool)? + input.desired.cluster.grace_period;
        (step.is_disruptive() && input.now < until).then_some(Wait::PoolObject { pool, until })
    }
}
