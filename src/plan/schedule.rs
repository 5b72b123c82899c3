//! Which steps may start now, given their prerequisites, earlier failures, GKE's locks and `maxConcurrentPools`.

use jiff::SignedDuration;

use super::{
    gates::{Asked, Gates},
    input::Input,
    memory,
    outcome::Plan,
    step::Step,
    wait::StepId,
    wait::{FailedTry, Wait},
};
use crate::{
    api::{Action, Impact, Reason},
    model::{Operation, OperationKind, State},
};

/// GKE runs no more operations than this on one cluster.
const MAX_OPERATIONS: usize = 5;
/// How often to look at a resource that is busy with no operation to watch.
const RECHECK: SignedDuration = SignedDuration::from_secs(10);

/// An operation that runs, or a step that is next to start.
struct Lock {
    /// `None` for the whole cluster.
    pool: Option<String>,
    rolls_nodes: bool,
    /// The gates that still hold the step. It blocks another step only if all of these hold that one too.
    gates: Vec<Reason>,
    wait: Wait,
}

pub fn schedule(input: &Input, gates: &Gates, mut plan: Plan) -> Plan {
    let mut locks = running(input, &plan);
    plan.rolling_out = input.memory.needs_rollout_slot(input.desired, plan.steps.iter().any(Step::is_disruptive));
    // The steps that cannot run until a failure is overcome, a pool is mended, or a gate with no set end opens.
    let mut stuck = vec![false; plan.steps.len()];
    // The rolls that pre-flight holds. They take no lock, but no pool of a higher `rolloutOrder` overtakes them.
    let mut blocked = Vec::new();
    // Housekeeping goes first, so that no long plan lets our exclusion lapse. Then paused rolls, which keep their place.
    let mut order: Vec<_> = (0..plan.steps.len()).collect();
    order.sort_by_key(|index| {
        let step = &plan.steps[*index];
        (!step.action().is_housekeeping(), input.memory.pause_before(step).is_none())
    });
    for index in order {
        let (id, step) = (StepId(index), &plan.steps[index]);
        let attempt = input.memory.attempt_at(step);
        if let Some(operation) =
            attempt.filter(|attempt| attempt.is_running()).and_then(|attempt| attempt.operation.as_ref())
        {
            plan.rolling_out |= step.is_disruptive();
            plan.steps[index].waits =
                vec![Wait::OwnOperation { name: operation.clone(), doing: step.action().reason() }];
            continue;
        }
        let mut waits = step.waits.clone();
        let closed: Vec<_> = waits.iter().filter(|wait| wait.is_gate()).map(Wait::reason).collect();
        waits.extend(step.after.iter().max().copied().map(Wait::Step));
        let is_held = !waits.is_empty();

        let (last_failure, retry) =
            attempt.map(|attempt| memory::retry_state(input, step, attempt)).unwrap_or_default();
        // Drop a transient error from the message when another wait now holds the step.
        let last_failure = last_failure.filter(|failure| !is_held || failure.is_serious());
        let ahead: Vec<_> = locks.iter().filter(|lock| lock.gates.iter().all(|gate| closed.contains(gate))).collect();
        let broken_pool = broken_pool(input, &plan, id);
        stuck[index] = broken_pool.is_some()
            || last_failure.as_ref().is_some_and(FailedTry::is_serious)
            || step.waits.iter().any(has_no_set_end)
            || step.after.iter().any(|earlier| stuck[earlier.0]);
        let other_pool = broken_pool.or_else(|| roll_order(input, &plan, step, &ahead, &blocked));
        waits.extend([retry, conflict(step, &ahead), other_pool].into_iter().flatten());
        waits.extend(gates.waits(Asked::AfterLocks, input, &plan, step));

        let is_next = waits.len() == closed.len();
        if waits.is_empty() {
            waits.extend(gates.waits(Asked::WhenDue, input, &plan, step).next());
        }
        // A finding may last, and a later step may be what mends it, so a step that one holds takes no lock.
        if let [Wait::Finding { .. } | Wait::Uninspectable { .. } | Wait::Work { .. }] = waits[..] {
            stuck[index] = true;
            blocked.extend(step.acts_on_pool().map(str::to_owned));
        } else if is_next && step.starts_operation() {
            let wait = match step.action() {
                Action::SetExclusion => Wait::ExclusionRenewal,
                Action::SetHaltLabel => Wait::HaltLabel,
                _ => Wait::Step(id),
            };
            let pool = if step.locks_cluster() { None } else { step.pool.clone() };
            locks.push(Lock { pool, rolls_nodes: step.rolls_nodes(), gates: closed, wait });
        }
        // An unanswered request may yet turn out to run. A gate may stay shut for weeks, so no slot is kept behind one.
        plan.rolling_out |=
            step.is_disruptive() && !is_held && attempt.is_some_and(|attempt| attempt.is_likely_running(input.now));
        (plan.steps[index].waits, plan.steps[index].last_failure) = (waits, last_failure);
    }
    excuse_refusals(input, &mut plan, &stuck);
    plan
}

fn has_no_set_end(wait: &Wait) -> bool {
    wait.is_stalled()
        || matches!(
            wait,
            Wait::ImmovablePool { .. }
                | Wait::UnfinishedRoll { .. }
                | Wait::Approval { .. }
                | Wait::Wave { .. }
                | Wait::FailedElsewhere { .. }
                | Wait::Hold { .. }
        )
}

/// A refusal does not stall while a step that may remove its cause is running or still to run.
fn excuse_refusals(input: &Input, plan: &mut Plan, stuck: &[bool]) {
    for index in 0..plan.steps.len() {
        let step = &plan.steps[index];
        let is_stalled = step.last_failure.as_ref().is_some_and(|failure| failure.stalled);
        if !is_stalled {
            continue;
        }
        let Some(refused) = input.memory.attempt_at(step) else { continue };
        let running = input.memory.attempts().iter().filter(|attempt| attempt.is_running());
        let running = running.filter(|attempt| refused.may_be_cured_by(attempt.action, attempt.pool.as_deref()));
        let to_come = plan.steps.iter().zip(stuck).filter(|(_, stuck)| !**stuck).map(|(step, _)| step);
        let to_come = to_come.filter(|step| refused.may_be_cured_by(step.action(), step.pool.as_deref()));
        let cure = running.map(|attempt| attempt.summary.clone()).chain(to_come.map(Step::summary)).next();
        if let Some((cure, failure)) = cure.zip(plan.steps[index].last_failure.as_mut()) {
            failure.stalled = false;
            failure.message = format!("{} (another step may remove the cause: {cure})", failure.message);
        }
    }
}

fn running(input: &Input, plan: &Plan) -> Vec<Lock> {
    let lock = |operation: &Operation| {
        let (ours, target) = (input.memory.attempt_behind(operation), input.id().target(operation.pool.as_deref()));
        Lock {
            // A pool's autoscaling is changed through the cluster, under the cluster's lock.
            pool: if operation.kind == OperationKind::UpdateCluster { None } else { operation.pool.clone() },
            rolls_nodes: operation.pool.is_some()
                && ours.map_or(operation.may_roll_nodes(), |attempt| attempt.impact != Impact::None),
            gates: Vec::new(),
            wait: Wait::Operation { name: operation.name.clone(), kind: operation.kind.clone(), target },
        }
    };
    let mut locks: Vec<_> = input.observed.running().map(lock).collect();
    // A resource's state can show an operation that began after the list was read.
    let Some(live) = &input.observed.cluster else { return locks };
    let busy = |pool: Option<&str>, state| Lock {
        pool: pool.map(str::to_owned),
        rolls_nodes: pool.is_some() && state == State::Reconciling,
        gates: Vec::new(),
        wait: Wait::BusyResource { target: input.id().target(pool), until: input.now + RECHECK },
    };
    let is_being_created = live.state == State::Provisioning && input.observed.trouble(None).is_none();
    if locks.is_empty() && (is_being_created || live.state == State::Stopping) {
        locks.push(busy(None, live.state));
    }
    locks.extend(
        plan.unexplained().iter().filter_map(|name| live.pool(name)).map(|pool| busy(Some(&pool.name), pool.state)),
    );
    locks
}

/// A cluster's operation excludes all others; a pool has one at a time.
fn conflict(step: &Step, locks: &[&Lock]) -> Option<Wait> {
    if !step.starts_operation() {
        return None;
    }
    let in_the_way = locks.iter().find(|lock| step.locks_cluster() || lock.pool.is_none() || lock.pool == step.pool);
    in_the_way.or_else(|| locks.get(MAX_OPERATIONS - 1)).map(|lock| lock.wait.clone())
}

/// Whatever broke one pool may break the next, so only a broken pool's own repair goes ahead.
fn broken_pool(input: &Input, plan: &Plan, id: StepId) -> Option<Wait> {
    let step = plan.step(id);
    if !step.rolls_nodes() || step.undoes() {
        return None;
    }
    let has_repair = |pool: &&String| {
        plan.steps.iter().any(|step| step.pool.as_ref() == Some(pool) && step.impact() == Impact::Nodes)
    };
    let mut broken = input.memory.unfinished_pools().filter(has_repair);
    let is_repair = broken.clone().any(|pool| step.pool.as_ref() == Some(pool));
    if !is_repair && let Some(pool) = broken.next() {
        return Some(Wait::UnfinishedRoll { pool: pool.clone() });
    }
    if is_repair || step.action() != Action::UpgradePool {
        return None;
    }
    let refused = plan.steps[..id.0].iter().find(|earlier| {
        earlier.action() == Action::UpgradePool && earlier.last_failure.as_ref().is_some_and(|failure| failure.stalled)
    });
    Some(Wait::FailedUpgrade { pool: refused?.pool.clone()? })
}

/// The rolling pool that a roll waits for: one with a lower `rolloutOrder`, or one too many.
fn roll_order(input: &Input, plan: &Plan, step: &Step, locks: &[&Lock], blocked: &[String]) -> Option<Wait> {
    if !step.rolls_nodes() || step.undoes() {
        return None;
    }
    let order = |object: Option<&String>| object.and_then(|name| input.desired.pool(name)).map_or(0, |pool| pool.order);
    let rolling: Vec<_> =
        locks.iter().filter(|lock| lock.rolls_nodes).filter_map(|lock| lock.pool.as_deref()).collect();
    let goes_first = rolling
        .iter()
        .copied()
        .chain(blocked.iter().map(String::as_str))
        .find(|pool| order(plan.manager_of(pool).map(|manager| &manager.object)) < order(step.object.as_ref()));
    let fills_the_limit = rolling.get(input.desired.cluster.rollout.max_concurrent_pools.max(1) - 1);
    Some(Wait::OtherRoll { pool: goes_first.or(fills_the_limit.copied())?.to_owned() })
}
