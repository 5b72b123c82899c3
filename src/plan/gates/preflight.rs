//! `rollout.preflight` holds a step that is due while something on the path blocks it, or the cluster cannot be read.

use std::collections::BTreeSet;

use super::verification;
use crate::{
    api::{Action, Reason, Severity},
    checks::preflight::{Bearing, Found},
    plan::{
        input::Input,
        memory,
        outcome::{Checked, Plan},
        problem::{Problem, Subject},
        step::Step,
        wait::{Trigger, Wait},
    },
};

/// The scheduler asks only about a step that nothing else holds, so that no cluster is read before it has to be.
pub fn preflight(input: &Input, plan: &Plan, step: &Step) -> Option<Wait> {
    let policy = input.desired.cluster.preflight().filter(|_| step.is_disruptive())?;
    let reverts = input.reverts_harm(step);
    if reverts || verification::settling(input, step).is_some() {
        return None;
    }
    let (Checked::Now(found), Some(inspection)) = (&plan.checked, &input.observed.inspection) else {
        return Some(Wait::new(Reason::Checking, "the pre-flight checks").ended_by(Trigger::Inspection));
    };
    if !policy.enforces {
        return None;
    }
    let is_upgrade = is_upgrade(input, plan, step);
    let mut blocking =
        found.iter().filter(|found| found.severity == Severity::Blocking && (is_upgrade || bears_on(found, step)));
    if let Some(first) = blocking.next() {
        let more = match blocking.count() {
            0 => String::new(),
            count => format!(" status.findings has {count} more."),
        };
        let (check, object, message) = (first.check, &first.object, first.finding().message);
        let what =
            format!("{check} of {object} to be mended, or accepted in rollout.preflight.accept: {message}{more}");
        return Some(Wait::new(Reason::PreflightFailed, what).ended_by(Trigger::Poll));
    }
    let why = inspection.inside.as_ref().err().filter(|_| !memory::is_granted(input, step, |it| &it.run_now))?;
    Some(Wait::new(Reason::ClusterUnreachable, format!("the cluster's Kubernetes API: {why}")).ended_by(Trigger::Poll))
}

/// Every blocking finding holds these, so that an upgrade that cannot be finished is not begun.
fn is_upgrade(input: &Input, plan: &Plan, step: &Step) -> bool {
    if !step.replaces {
        return matches!(step.action, Action::UpgradeControlPlane | Action::UpgradePool) && step.from != step.to;
    }
    let path = input.observed.cluster.as_ref().and_then(|live| plan.upgrade_path(live));
    path.zip(step.acts_on_pool()).is_some_and(|(path, pool)| path.upgrades_nodes_of(pool))
}

/// Any other step may be what mends a finding.
fn bears_on(found: &Found, step: &Step) -> bool {
    match &found.bearing {
        Bearing::Everything => true,
        Bearing::Upgrades => false,
        Bearing::Pools(pools) => pools.iter().any(|pool| step.drains(pool)),
    }
}

/// For the cluster, and for each pool whose step is held. They stall if they last.
pub fn problems(plan: &Plan) -> Vec<Problem> {
    let (mut problems, mut objects) = (Vec::new(), BTreeSet::new());
    for (step, wait) in plan.steps.iter().filter_map(|step| Some((step, step.wait()?))) {
        if matches!(wait.reason, Reason::PreflightFailed | Reason::ClusterUnreachable) {
            let message = format!("Next: {}. Waiting for {}", step.summary(), wait.what);
            let new = [None, step.object.clone()].into_iter().filter(|object| objects.insert(object.clone()));
            problems.extend(new.map(|object| {
                Problem::transient(object.map_or(Subject::Cluster, Subject::Pool), wait.reason, &message)
            }));
        }
    }
    problems
}
