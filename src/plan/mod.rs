//! The planner: a pure function from what is asked for and what was seen to the whole path between them.

mod admission;
mod attempts;
mod creation;
mod draft;
mod gates;
mod lifecycle;
mod lineage;
mod needs;
mod orders;
mod outcome;
mod pools;
mod recall;
mod replacement;
mod resolve;
mod route;
mod size;
mod step;
#[cfg(test)]
mod tests;
mod updates;
mod upgrade;

use jiff::Timestamp;

use self::draft::Draft;
pub use self::{
    attempts::{backoff, record_answer, record_intent},
    needs::{Needs, SizeNews, needs},
    outcome::{Finished, Plan, PoolOutcome, Problem, Subject},
    step::{Step, Wait},
};
use crate::{
    api::memory::Memory,
    model::{Desired, Observed},
};

/// Steps are proposed in the order in which they run if nothing holds one back.
pub fn plan(desired: &Desired, observed: &Observed, memory: &Memory, now: Timestamp) -> Plan {
    let mut draft = Draft::new(desired, observed, memory.clone(), now);
    recall::take_in(&mut draft);

    if let Some(live) = lifecycle::propose(&mut draft) {
        let mut nodes = pools::survey(&mut draft, live);
        orders::propose(&mut draft, live, &nodes);
        let later = updates::propose_for_cluster(&mut draft, live, &nodes);
        pools::propose(&mut draft, live, &mut nodes);
        upgrade::propose(&mut draft, live, &nodes, later.channel);
        pools::propose_rolls(&mut draft, live, nodes);
        // GKE validates a maintenance policy against the version.
        draft.extend(later.maintenance);
    }

    gates::apply(&mut draft);
    admission::admit(&mut draft);
    draft.finish()
}
