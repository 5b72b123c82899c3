//! The planner: a pure function from what is asked for and what was seen to every step between them.

mod annotations;
mod builder;
mod combine;
mod estimate;
mod gates;
mod graph;
mod input;
pub mod memory;
mod order;
mod outcome;
pub mod pool_name;
mod problem;
mod propose;
mod reads;
mod schedule;
mod step;
#[cfg(test)]
mod tests;
mod upgrade_path;
mod wait;

use jiff::Timestamp;

use self::input::Input;
pub use self::{
    outcome::{Finished, Plan, PoolOutcome, Release},
    problem::{Problem, Subject},
    reads::{RequiredReads, SizeHint, required_reads},
    step::Step,
    wait::Wait,
};
use crate::{
    api::memory::Memory,
    model::{Desired, Observed},
};

/// The steps are in the order in which they run if nothing holds one back.
pub fn plan(desired: &Desired, observed: &Observed, stored: &Memory, now: Timestamp) -> Plan {
    let (mut memory, finished) = memory::sync(stored, desired, observed, now);
    let mut plan = propose::propose(&Input { desired, observed, memory: &memory, now });
    plan.approvals = memory::renew_grants(&mut memory, desired, &plan);
    memory::time_settings(&mut memory, desired, &plan, now);
    plan.checked = memory::check_path(&mut memory, desired, observed, &plan, now);

    let input = Input { desired, observed, memory: &memory, now };
    order::arrange(&input, &mut plan);
    gates::apply(&input, &mut plan);
    combine::combine_rolls(&input, &mut plan);
    schedule::schedule(&input, &mut plan);
    plan.problems.extend(gates::preflight_problems(&plan));
    gates::hold_due_steps(&input, &mut plan);
    plan.annotations = annotations::check(&input, &plan);

    memory::time_problems(&mut memory, &mut plan.problems, now);
    memory::prune(&mut memory, desired, observed, &plan, now);
    Plan { finished, memory, ..plan }
}
