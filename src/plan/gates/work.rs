//! Holds a step that would drain a pool while protected work runs there.

use jiff::SignedDuration;

use super::gate::Gate;
use crate::{
    api::Action,
    checks::protected_work,
    model::{LivePool, workloads::Node},
    plan::{Plan, Step, Wait, input::Input},
};

/// As for verification, if that is off.
const DEFAULT_SETTLE: SignedDuration = SignedDuration::from_mins(5);

pub struct Work;

impl Gate for Work {
    fn check(&self, input: &Input, _: &Plan, step: &Step) -> Option<Wait> {
        let (cluster, live) = (&input.desired.cluster, input.observed.cluster.as_ref()?);
        let (snapshot, _) = input.observed.inspection.as_ref()?.inside.as_ref().ok()?;
        // A replacement's first step only adds nodes.
        if !input.memory.needs_a_read_for(step) || input.reverts_harm(step) || step.action() == Action::ReplacePool {
            return None;
        }
        let policy = (cluster.preflight()?, cluster.verify().map_or(DEFAULT_SETTLE, |verify| verify.settle));
        let is_resumed = input.memory.pause_before(step).is_some() && step.differences.is_empty();
        let is_at_stake = |node: &Node| !is_resumed || node.version != step.version();
        let wait = |pool: &LivePool| {
            let is_rolled = !step.kind.is_part_of_a_replacement() && !step.reduces(&pool.name);
            let work = protected_work::find(snapshot, (pool, is_rolled), is_at_stake, policy, input.now)?;
            let waited = input.memory.waits_for_work_since(&pool.name).map(|since| input.now.duration_since(since));
            Some(Wait::Work {
                pool: pool.name.clone(),
                workload: work.name.clone(),
                days: waited.map_or(0, |waited| waited.as_hours() / 24),
                is_gated: cluster.is_gated(),
            })
        };
        live.pools.iter().filter(|pool| !live.is_autopilot() && step.drains(&pool.name)).find_map(wait)
    }
}
