//! Which steps may start now, given what is running and what failed.

use jiff::SignedDuration;

use super::{PlanBuilder, Step, Wait, gates, memory::attempts};
use crate::{
    api::{Action, Impact, Reason, memory::Attempt},
    model::{Operation, State},
};

/// GKE refuses a sixth.
const MAX_OPERATIONS: usize = 5;
/// How often to look at a resource that is busy with no operation to watch.
const RECHECK: SignedDuration = SignedDuration::from_secs(10);

/// An operation that runs, or a step that starts in this plan.
struct Lock {
    /// `None` for the whole cluster.
    pool: Option<String>,
    rolls_nodes: bool,
    wait: Wait,
}

pub fn schedule(builder: &mut PlanBuilder) {
    let mut locks = running(builder);
    // Such a step may have left the plan, since GKE can show its version from the start.
    builder.plan.rolling_out = builder.plan.memory.attempts.iter().any(|it| it.is_running() && it.is_disruptive());
    for index in 0..builder.plan.steps.len() {
        let step = &builder.plan.steps[index];
        let attempt = builder.plan.memory.attempts.iter().find(|attempt| step.repeats(attempt));
        if let Some(operation) =
            attempt.filter(|attempt| attempt.is_running()).and_then(|attempt| attempt.operation.as_ref())
        {
            builder.plan.rolling_out |= step.is_disruptive();
            builder.plan.steps[index].wait =
                Some(Wait::new(step.action.reason(), format!("its operation, {operation}")));
            continue;
        }
        let (trouble, retry) =
            attempt.map(|it| attempts::aftermath(step, it, builder.observed, builder.now)).unwrap_or_default();
        let earlier =
            || step.after.iter().max().map(|last| Wait::new(Reason::WaitingForStep, format!("step {}", last + 1)));
        let held = step.wait.clone().or_else(earlier);
        // An unanswered request may yet turn out to run. A gate may stay shut for weeks, so no place is kept behind one.
        builder.plan.rolling_out |= step.is_disruptive() && held.is_none() && attempt.is_some_and(Attempt::is_open);
        // A hiccup that would never need a person is old news once something else holds the step.
        let trouble = trouble.filter(|trouble| held.is_none() || trouble.stalled || trouble.until.is_some());
        let wait = held
            .or(retry)
            .or_else(|| conflict(step, &locks))
            .or_else(|| turn_to_roll(builder, step, &locks))
            .or_else(|| fleet_cap(builder, step));
        if wait.is_none() && step.acts_on.is_none() {
            let wait = Wait::new(Reason::WaitingForStep, format!("step {}", index + 1));
            locks.push(Lock {
                pool: step.pool.clone().filter(|_| !step.exclusive),
                rolls_nodes: rolls_nodes(step),
                wait,
            });
        }
        (builder.plan.steps[index].wait, builder.plan.steps[index].trouble) = (wait, trouble);
    }
}

fn rolls_nodes(step: &Step) -> bool {
    step.pool.is_some() && (step.impact == Impact::Nodes || step.replaces)
}

fn running(builder: &PlanBuilder) -> Vec<Lock> {
    let lock = |operation: &Operation| {
        let ours = builder.plan.memory.attempt_behind(operation);
        let what = format!(
            "operation {} ({} on {})",
            operation.name,
            operation.kind,
            builder.id().target(operation.pool.as_deref())
        );
        Lock {
            // A pool's autoscaling is changed through the cluster, under the cluster's lock.
            pool: operation.pool.clone().filter(|_| operation.kind != "UPDATE_CLUSTER"),
            rolls_nodes: operation.pool.is_some()
                && ours.map_or(operation.may_roll_nodes(), |attempt| attempt.impact != Impact::None),
            wait: Wait::new(Reason::WaitingForOperation, what),
        }
    };
    let mut locks: Vec<_> = builder.observed.running().map(lock).collect();
    // An operation may have begun after the list was read.
    let Some(live) = &builder.observed.cluster else { return locks };
    let busy = |pool: Option<&str>, state| Lock {
        pool: pool.map(str::to_owned),
        rolls_nodes: pool.is_some() && state == State::Reconciling,
        wait: Wait::new(Reason::WaitingForOperation, format!("GKE to finish with {}", builder.id().target(pool)))
            .until(builder.now + RECHECK),
    };
    if locks.is_empty() && matches!(live.state, State::Provisioning | State::Stopping) {
        locks.push(busy(None, live.state));
    }
    locks.extend(
        builder
            .plan
            .unexplained
            .iter()
            .filter_map(|name| live.pool(name))
            .map(|pool| busy(Some(&pool.name), pool.state)),
    );
    locks
}

/// A cluster's operation excludes all others; a pool has one at a time.
fn conflict(step: &Step, locks: &[Lock]) -> Option<Wait> {
    if step.acts_on.is_some() {
        return None;
    }
    let in_the_way = locks.iter().find(|lock| step.exclusive || lock.pool.is_none() || lock.pool == step.pool);
    in_the_way.or_else(|| locks.get(MAX_OPERATIONS - 1)).map(|lock| lock.wait.clone())
}

fn turn_to_roll(builder: &PlanBuilder, step: &Step, locks: &[Lock]) -> Option<Wait> {
    if !rolls_nodes(step) || step.undoes() {
        return None;
    }
    let object_of =
        |pool: &str| builder.plan.pools.iter().find(|outcome| outcome.members.iter().any(|member| member == pool));
    let order =
        |object: Option<&String>| object.and_then(|object| builder.desired.pool(object)).map_or(0, |pool| pool.order);
    let wait = |what: String| Some(Wait::new(Reason::WaitingForPool, what));

    // Whatever broke one pool may break the next. A broken pool's own repair goes ahead.
    let is_ours = |pool: &str| {
        let repaired = |step: &Step| step.pool.as_deref() == Some(pool) && step.impact == Impact::Nodes;
        builder.plan.steps.iter().any(repaired)
    };
    let mut broken = builder.plan.memory.unfinished.keys().filter(|pool| is_ours(pool));
    let repairs = broken.clone().any(|pool| step.pool.as_ref() == Some(pool));
    if let Some(pool) = broken.next().filter(|_| !repairs) {
        return Some(Wait::for_unfinished(pool));
    }
    let refused = builder.plan.steps.iter().take_while(|earlier| !std::ptr::eq(*earlier, step)).find(|earlier| {
        earlier.action == Action::UpgradePool && earlier.trouble.as_ref().is_some_and(|trouble| trouble.stalled)
    });
    if let Some(earlier) = refused.filter(|_| step.action == Action::UpgradePool && !repairs) {
        return wait(format!("pool {}, whose upgrade failed", earlier.pool.as_deref().unwrap_or_default()));
    }
    let rolling: Vec<_> =
        locks.iter().filter(|lock| lock.rolls_nodes).filter_map(|lock| lock.pool.as_deref()).collect();
    let goes_first =
        rolling.iter().find(|pool| order(object_of(pool).map(|it| &it.object)) < order(step.object.as_ref()));
    let fills_the_limit = rolling.get(builder.desired.cluster.max_concurrent_pools.max(1) - 1);
    wait(format!("the roll of pool {}", goes_first.or(fills_the_limit)?))
}

fn fleet_cap(builder: &PlanBuilder, step: &Step) -> Option<Wait> {
    let capped = builder.observed.fleet_is_busy && step.is_disruptive() && !gates::is_rushed(builder, step);
    capped.then(|| Wait::new(Reason::WaitingForWave, "a turn under --max-concurrent-rollouts"))
}
