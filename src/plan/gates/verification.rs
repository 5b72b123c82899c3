//! `rollout.verify` holds a step until the one before has settled, and until there is a baseline to judge it by.
//!
//! It is asked last, and only about steps that nothing else holds, so that no cluster is read before it has to be.

use jiff::SignedDuration;

use crate::{
    api::{
        Action, Reason,
        verification::{Progress, Unknown},
    },
    checks,
    model::{LivePool, Size, Verify, workloads::Snapshot},
    plan::{Plan, Problem, Step, Subject, Wait, input::Input, memory, pool_name, wait::Trigger},
    text,
};

/// How often a step that is due looks again at what holds it.
const RECHECK: SignedDuration = SignedDuration::from_secs(10);

pub fn hold_due_steps(input: &Input, plan: &mut Plan) {
    let Some(verify) = input.desired.cluster.verify() else { return };
    for step in plan.steps.iter_mut().filter(|step| step.waits.is_empty() && step.is_disruptive()) {
        step.waits.extend(wait(input, verify, step));
    }
    let record = input.memory.verification.as_ref();
    let settling = record.filter(|record| record.is_settling());
    // The cluster keeps its rollout slot from one step to the next.
    plan.rolling_out |=
        settling.is_some_and(|it| it.unknown.is_none() && it.steps.iter().any(|step| step.action.is_some()));

    // What cannot be read stalls the cluster only if a step, or Ready, is waiting for it.
    let holds_ready = settling.filter(|it| it.steps.iter().all(|step| step.progress != Progress::Running));
    let holds_ready = holds_ready.filter(|it| it.steps.iter().any(|step| step.holds_ready));
    let of_ready = holds_ready.and_then(|record| record.unknown.as_ref()).map(unreadable);
    let mut of_steps = plan.steps.iter().filter_map(Step::wait).cloned();
    let wait = of_steps
        .find(|wait| matches!(wait.reason, Reason::ClusterUnreachable | Reason::QueryFailed | Reason::NodesNotReady))
        .or(of_ready);
    let problem = wait.map(|it| Problem::transient(Subject::Cluster, it.reason, &format!("Waiting for {}", it.what)));
    plan.problems.extend(problem);
}

/// The wait for the step before this one to settle.
pub fn settling(input: &Input, step: &Step) -> Option<Wait> {
    let record = input.memory.verification.as_ref().filter(|it| it.is_settling() && !it.is_reverted_by(step))?;
    if record.steps.iter().any(|it| it.parts == step.parts) {
        return None;
    }
    let Some(unknown) = &record.unknown else {
        let steps = text::clip(&text::list(record.steps.iter().map(|step| &step.summary)), 200);
        return Some(Wait::new(Reason::Verifying, format!("the workloads to stay well after \"{steps}\"")));
    };
    (!memory::is_granted(input, step, |annotations| &annotations.run_now)).then(|| unreadable(unknown))
}

fn wait(input: &Input, verify: &Verify, step: &Step) -> Option<Wait> {
    if let Some(wait) = settling(input, step) {
        return Some(wait);
    }
    let reverts = input.reverts_harm(step);
    let is_rushed = memory::is_granted(input, step, |annotations| &annotations.run_now);
    let Some(reading) = &input.observed.workloads else {
        return Some(Wait::new(Reason::Verifying, "a baseline of the workloads").ended_by(Trigger::Workloads));
    };
    let samples = verify.queries.iter().zip(&reading.queries);
    let out_of_bounds = || {
        let symptom = samples.clone().find_map(|(query, it)| checks::out_of_bounds(query, *it.as_ref().ok()?))?;
        Some(Wait::new(Reason::QueryFailed, format!("{} to be within its bounds: {}", symptom.object, symptom.reason)))
    };
    let of_reading = reading.unknown(&verify.queries).as_ref().map(unreadable).or_else(out_of_bounds);
    let of_successor = reading.snapshot.as_ref().ok().and_then(|snapshot| unready_successor(input, snapshot, step));
    let wait = of_reading.filter(|_| !reverts).or(of_successor).filter(|_| !is_rushed)?;
    // Pre-flight reads the cluster again with each look.
    let pause = if input.observed.inspection.is_some() { RECHECK * 6 } else { RECHECK };
    Some(wait.until(input.now + pause.min(verify.timeout).max(reading.took * 3)))
}

fn unreadable(unknown: &Unknown) -> Wait {
    if unknown.is_query {
        Wait::new(Reason::QueryFailed, format!("an answer to {}", unknown.message))
    } else {
        Wait::new(Reason::ClusterUnreachable, format!("the cluster's Kubernetes API: {}", unknown.message))
    }
}

/// GKE calls a pool RUNNING whether or not its nodes have joined.
fn unready_successor(input: &Input, snapshot: &Snapshot, step: &Step) -> Option<Wait> {
    let object = input.desired.pool(step.object.as_ref().filter(|_| step.action == Action::DeletePool)?)?;
    let is_successor =
        |pool: &&LivePool| Some(&pool.name) != step.pool.as_ref() && pool_name::belongs(&pool.name, &object.name);
    let successor = input.observed.cluster.as_ref()?.pools.iter().find(is_successor)?;
    let nodes_of = |pool: Option<&String>| {
        snapshot.nodes.iter().filter(|node| Some(&node.pool) == pool && !node.preempted).collect::<Vec<_>>()
    };
    let (new, old) = (nodes_of(Some(&successor.name)), nodes_of(step.pool.as_ref()));
    let is_meant_to_be_empty = Size::as_created(successor).targets.iter().all(|target| *target == 0);
    let has_none = new.is_empty() && !old.is_empty() && !is_meant_to_be_empty;
    let is_unready = has_none || new.iter().any(|node| node.unready.is_some());
    is_unready
        .then(|| Wait::new(Reason::NodesNotReady, format!("the nodes of pool {} to join and be Ready", successor.name)))
}
