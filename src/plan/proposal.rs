//! The planner's two stages. A `Proposal` lists the steps, once in a reconcile. `admit` says which may start, and is asked
//! again whenever the reconcile has read or sent something that bears on that.

use jiff::Timestamp;

use super::{
    annotations, combine,
    gates::Gates,
    input::Input,
    memory::{self, Memory},
    outcome::Plan,
    propose, schedule, sequence,
};
use crate::model::{Desired, Observed};

/// Every step between live GKE and the specs, before any gate has been asked.
pub struct Proposal {
    plan: Plan,
    has_seen_harm: bool,
}

/// Whether a verification is watching the workloads. Their latest view is taken first, since its verdict can add steps.
pub fn needs_workloads(desired: &Desired, observed: &Observed, stored: &Memory, now: Timestamp) -> bool {
    let is_ours = observed.cluster.as_ref().is_some_and(|live| live.owner() == Some(&desired.cluster.owner));
    is_ours && memory::sync(stored, desired, observed, now).0.is_watching()
}

impl Proposal {
    pub fn new(desired: &Desired, observed: &Observed, stored: &Memory, now: Timestamp) -> Self {
        let (memory, _) = memory::sync(stored, desired, observed, now);
        Self {
            plan: propose::steps(&Input { desired, observed, memory: &memory, now, ignores_haste: false }),
            has_seen_harm: memory.has_harm(),
        }
    }

    /// The steps, each with what it waits for, in the order in which they run if nothing holds one back.
    pub fn admit(&self, desired: &Desired, observed: &Observed, stored: &Memory, now: Timestamp) -> Plan {
        let (mut memory, finished) = memory::sync(stored, desired, observed, now);
        let approvals = memory::renew_grants(&mut memory, desired, &self.plan);
        memory::time_settings(&mut memory, desired, &self.plan, now);
        let checked = memory::check_path(&mut memory, desired, observed, &self.plan, now);

        let (input, gates) = (Input { desired, observed, memory: &memory, now, ignores_haste: false }, Gates::new());
        let plan = sequence::arrange(&input, Plan { checked, approvals, ..self.plan.clone() });
        let plan = gates.hold(&input, plan);
        let plan = combine::combine_rolls(&input, &gates, plan);
        let mut plan = schedule::schedule(&input, &gates, plan);
        gates.note_passed(&input, &mut plan);
        plan.problems = gates.problems(&input, &plan);
        plan.annotations = annotations::check(&input, &plan);
        plan.pools = propose::with_approved_claims(&input, &plan);

        plan.long_waits = memory::time_work(&mut memory, &plan, now);
        memory::time_problems(&mut memory, &mut plan.problems, now);
        memory::prune(&mut memory, desired, observed, &plan, now);
        Plan { finished, is_outdated: memory.has_harm() != self.has_seen_harm, memory, ..plan }
    }
}
