//! Maintenance windows and exclusions hold disruptive steps. GKE applies them only to its own work.

use std::{
    cell::{OnceCell, RefCell},
    collections::HashMap,
};

use super::gate::{Gate, waits_for_its_time};
use crate::{
    api::Impact,
    model::{Desired, Disruption, LiveCluster, Maintenance, Observed, exclusion},
    plan::{Plan, Step, Wait, input::Input, memory::Memory},
};

#[derive(Default)]
pub struct Window {
    policy: OnceCell<Result<Maintenance, String>>,
    /// Finding the next opening is slow, and it is the same for all steps that disrupt alike.
    waits: RefCell<HashMap<Disruption, Option<Wait>>>,
}

impl Gate for Window {
    fn check(&self, input: &Input, _: &Plan, step: &Step) -> Option<Wait> {
        let applies = input.desired.cluster.rollout.respects_maintenance && waits_for_its_time(input, step);
        if !applies || input.rush_of(step).is_some() {
            return None;
        }
        let disruption =
            Disruption { raises_minor: step.kind.raises_minor(), rolls_nodes: step.impact() >= Impact::Nodes };
        self.waits.borrow_mut().entry(disruption).or_insert_with(|| self.wait(input, disruption)).clone()
    }
}

impl Window {
    fn wait(&self, input: &Input, disruption: Disruption) -> Option<Wait> {
        match self.policy.get_or_init(|| policy(input.desired, input.observed, input.memory)) {
            Ok(policy) => policy
                .hold(input.now, disruption)
                .map(|hold| Wait::Window { exclusion: hold.exclusion, until: hold.until }),
            Err(problem) => Some(Wait::UnreadablePolicy(problem.clone())),
        }
    }
}

/// The spec's policy and the live one must both allow a step.
pub fn policy(desired: &Desired, observed: &Observed, memory: &Memory) -> Result<Maintenance, String> {
    let of_live = |live: &LiveCluster| match memory.exclusion(&desired.cluster, live) {
        Some(_) => Maintenance::of(&exclusion::without_ours(&live.settings)),
        None => Maintenance::of(&live.settings),
    };
    let live = observed.cluster.as_ref().map(of_live).transpose()?;
    let spec = desired.cluster.spec.as_ref().map_err(String::clone)?;
    Ok(Maintenance::of(&spec.settings)?.and(live.unwrap_or_default()))
}
