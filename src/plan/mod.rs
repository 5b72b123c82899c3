//! The planner: a pure function from what is asked for and what was seen to the whole path between them.

mod builder;
mod gates;
mod memory;
mod outcome;
mod pool_name;
mod propose;
mod reads;
mod schedule;
mod step;

#[cfg(test)]
mod tests;

use jiff::Timestamp;

use self::{
    builder::PlanBuilder,
    propose::{cluster, pools, settings, undo, upgrade},
};
use crate::{
    api::memory::Memory,
    model::{Desired, Observed},
};

pub use self::{
    memory::attempts::{backoff, record_answer, record_intent},
    outcome::{Finished, Plan, PoolOutcome, Problem, Subject},
    reads::{RequiredReads, SizeHint, required_reads},
    step::{Step, Wait},
};

/// Steps are proposed in the order in which they run if nothing holds one back.
pub fn plan(desired: &Desired, observed: &Observed, memory: &Memory, now: Timestamp) -> Plan {
    let mut builder = PlanBuilder::new(desired, observed, memory.clone(), now);
    memory::sync(&mut builder);

    if let Some(live) = cluster::propose(&mut builder) {
        let mut nodes = pools::survey(&mut builder, live);
        undo::propose(&mut builder, live, &nodes);
        let later = settings::propose_for_cluster(&mut builder, live, &nodes);
        pools::propose(&mut builder, live, &mut nodes);
        upgrade::propose(&mut builder, live, &nodes, later.channel);
        pools::propose_rolls(&mut builder, live, nodes);
        // GKE validates a maintenance policy against the version.
        builder.extend(later.maintenance);
    }

    gates::apply(&mut builder);
    schedule::schedule(&mut builder);
    builder.finish()
}
