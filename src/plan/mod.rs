//! The planner: a pure function from what is asked for and what was seen to every step between them.

mod annotations;
mod builder;
mod combine;
mod estimate;
mod gates;
mod graph;
mod input;
pub mod memory;
mod outcome;
pub mod pool_name;
mod problem;
mod proposal;
mod propose;
mod reads;
mod schedule;
mod sequence;
mod step;
mod step_kind;
#[cfg(test)]
mod tests;
mod upgrade_path;
mod wait;
mod wait_text;

use jiff::Timestamp;

pub use self::{
    outcome::{Finished, Plan, PoolOutcome, Release},
    problem::{Problem, Subject},
    proposal::{Proposal, needs_workloads},
    reads::{RequiredReads, SizeHint, required_reads},
    step::Step,
    step_kind::StepKind,
    wait::{Wait, WaveCause},
    wait_text::WAYS_PAST_AN_UNREADABLE_CLUSTER,
};
use crate::{
    model::{Desired, Observed},
    plan::memory::Memory,
};

/// Both stages, for a caller that reads nothing between them.
pub fn plan(desired: &Desired, observed: &Observed, stored: &Memory, now: Timestamp) -> Plan {
    Proposal::new(desired, observed, stored, now).admit(desired, observed, stored, now)
}
