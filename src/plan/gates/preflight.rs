//! `rollout.preflight` holds a step that is due while something on the path blocks it, or the cluster cannot be read.

use std::collections::BTreeSet;

use super::{
    gate::{Gate, has_run_now},
    verification,
};
use crate::{
    api::{Action, Severity},
    checks::preflight::{Bearing, Found},
    plan::{
        input::Input,
        outcome::{Checked, Plan},
        problem::{Problem, Subject},
        step::Step,
        wait::Wait,
    },
};

pub struct Preflight;

impl Gate for Preflight {
    fn check(&self, input: &Input, plan: &Plan, step: &Step) -> Option<Wait> {
        let policy = input.desired.cluster.preflight()?;
        if !input.memory.needs_a_read_for(step)
            || input.reverts_harm(step)
            || verification::settling(input, step).is_some()
        {
            return None;
        }
        let (Checked::Now(found), Some(inspection)) = (&plan.checked, &input.observed.inspection) else {
            return Some(Wait::Inspection);
        };
        if !policy.enforces {
            return None;
        }
        let is_upgrade = is_upgrade(input, plan, step);
        let mut blocking =
            found.iter().filter(|found| found.severity == Severity::Blocking && bears_on(found, step, is_upgrade));
        if let Some(first) = blocking.next() {
            let (check, object, message) = (first.check, first.object.clone(), first.finding().message);
            return Some(Wait::Finding { check, object, message, more: blocking.count() });
        }
        let why = inspection.inside.as_ref().err()?.clone();
        (!has_run_now(input, step)).then_some(Wait::Uninspectable { why })
    }

    /// For the cluster, and for each pool whose step is held.
    fn problems(&self, _: &Input, plan: &Plan) -> Vec<Problem> {
        let (mut problems, mut objects) = (Vec::new(), BTreeSet::new());
        for step in &plan.steps {
            let Some(wait @ (Wait::Finding { .. } | Wait::Uninspectable { .. })) = step.wait() else { continue };
            let message = format!("Next: {}. Waiting for {wait}", step.summary());
            for object in [None, step.object.clone()].into_iter().filter(|object| objects.insert(object.clone())) {
                problems.push(Problem::transient(
                    object.map_or(Subject::Cluster, Subject::Pool),
                    wait.reason(),
                    &message,
                ));
            }
        }
        problems
    }
}

fn is_upgrade(input: &Input, plan: &Plan, step: &Step) -> bool {
    if !step.kind.is_part_of_a_replacement() {
        return step.kind.raises_version();
    }
    let path = input.observed.cluster.as_ref().and_then(|live| plan.upgrade_path(live));
    path.zip(step.acts_on_pool()).is_some_and(|(path, pool)| path.upgrades_nodes_of(pool))
}

/// An upgrade that cannot be finished is not begun. Any other step may be what mends a finding.
fn bears_on(found: &Found, step: &Step, is_upgrade: bool) -> bool {
    match &found.bearing {
        Bearing::Everything => true,
        Bearing::Upgrades => is_upgrade,
        Bearing::NewMinor => step.action() == Action::UpgradeControlPlane && step.kind.raises_minor(),
        Bearing::UpgradesAndPools(pools) => is_upgrade || pools.iter().any(|pool| step.drains(pool)),
        Bearing::Pools(pools) => pools.iter().any(|pool| step.drains(pool)),
    }
}
