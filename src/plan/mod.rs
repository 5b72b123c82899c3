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
    builder::Draft,
    propose::{cluster, pools, settings, undo, upgrade},
};
use crate::{
    api::memory::Memory,
    model::{Desired, Observed},
};

pub use self::{
    memory::attempts::{backoff, record_answer, record_intent},
    outcome::{Finished, Plan, PoolOutcome, Problem, Subject},
    reads::{Needs, SizeNews, needs},
    step::{Step, Wait},
};

/// Steps are proposed in the order in which they run if nothing holds one back.
pub fn plan(desired: &Desired, observed: &Observed, memory: &Memory, now: Timestamp) -> Plan {
    let mut draft = Draft::new(desired, observed, memory.clone(), now);
    memory::take_in(&mut draft);

    if let Some(live) = cluster::propose(&mut draft) {
        let mut nodes = pools::survey(&mut draft, live);
        undo::propose(&mut draft, live, &nodes);
        let later = settings::propose_for_cluster(&mut draft, live, &nodes);
        pools::propose(&mut draft, live, &mut nodes);
        upgrade::propose(&mut draft, live, &nodes, later.channel);
        pools::propose_rolls(&mut draft, live, nodes);
        // GKE validates a maintenance policy against the version.
        draft.extend(later.maintenance);
    }

    gates::apply(&mut draft);
    schedule::admit(&mut draft);
    draft.finish()
}
