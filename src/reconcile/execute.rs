//! The fourth stage: makes the changes that the plan allows, in Kubernetes and in GKE.

use jiff::SignedDuration;
use serde_json::Value;

use super::{
    confirm::confirm,
    environment::{Environment, Error},
    finalizers,
    requeue::SlotNeed,
    status_writer::StatusWriter,
};
use crate::{
    api::Action,
    api::GkeCluster,
    gke::Gke,
    model::{Desired, Failure, FailureKind, Observed, Operation, OperationState},
    plan::{
        Plan, Step, Wait,
        memory::{self, Memory},
    },
    report,
};

/// A check that took longer than this may have missed an edit, and is made again.
const MAX_CHECK_AGE: SignedDuration = SignedDuration::from_secs(1);
/// An API server that is always slow must not stop all work.
const MAX_CHECKS: usize = 3;

pub struct Executed {
    /// Its memory has the answers to what was sent.
    pub plan: Plan,
    /// The operations that were started. `None` if nothing was sent.
    pub started: Option<Vec<Operation>>,
    pub connection_failure: Option<String>,
    pub took_rollout_slot: bool,
}

pub async fn execute<E: Environment>(
    env: &E,
    writer: &mut StatusWriter<'_, E>,
    desired: &Desired,
    observed: &Observed,
    mut plan: Plan,
) -> Result<Executed, Error> {
    env.need_rollout_slot(SlotNeed::of(&plan));
    // A step that `run-now` names may start with no slot free.
    let took_rollout_slot = observed.slot_holders.is_none() && plan.startable().any(Step::is_disruptive);
    let begins_a_rollout = !plan.memory.is_upgrading() && plan.startable().any(Step::is_disruptive);
    let lacks_a_turn = begins_a_rollout && observed.wave.queue.is_none() && !env.take_wave_turn();
    if lacks_a_turn || (took_rollout_slot && !env.take_rollout_slot()) {
        return Err(Error::Outdated);
    }
    writer.finished.clone_from(&plan.finished);
    for finished in &plan.finished {
        let pool = finished.attempt.pool.as_ref().and_then(|name| plan.manager_of(name));
        writer.queue(pool.map(|pool| &*pool.object), report::finished(finished));
    }
    for value in &plan.approvals {
        writer.queue(None, report::approved(value));
    }
    for (pool, warning) in &plan.long_waits {
        writer.queue(pool.as_deref(), report::long_wait(warning));
    }
    for (pool, why) in &plan.annotations.ignored {
        writer.queue(pool.as_deref(), report::ignored(why));
    }

    let connection_failure = sync_connections(env, &writer.objects.cluster.object, desired, observed, &mut plan).await;
    finalizers::release_finished(env, &mut writer.objects, &plan).await?;

    let started = match env.gke() {
        Ok(gke) if !observed.operations_are_partial => {
            start_steps(env, gke, writer, desired, observed, &mut plan).await?
        }
        _ => None,
    };
    Ok(Executed { plan, started, connection_failure, took_rollout_slot })
}

/// Returns what went wrong.
async fn sync_connections(
    env: &impl Environment,
    object: &GkeCluster,
    desired: &Desired,
    observed: &Observed,
    plan: &mut Plan,
) -> Option<String> {
    let (mut written, mut failure) = (plan.memory.connections().to_vec(), None);
    if desired.cluster.deleted.is_none() && desired.cluster.spec.is_ok() {
        let live = observed.cluster.as_ref().filter(|live| plan.owned && live.state.is_serving());
        failure = env.sync_connections(object, live, &mut written).await.err();
    }
    memory::record_connection(plan, &written, failure.as_deref(), env.now());
    failure
}

async fn start_steps<E: Environment>(
    env: &E,
    gke: &impl Gke,
    writer: &mut StatusWriter<'_, E>,
    desired: &Desired,
    observed: &Observed,
    plan: &mut Plan,
) -> Result<Option<Vec<Operation>>, Error> {
    let mut starting = Vec::new();
    for step in plan.steps.iter_mut().filter(|step| step.waits.is_empty()) {
        match env.take_write() {
            Ok(()) => starting.push(step.clone()),
            Err(free_at) => step.waits.push(Wait::WriteQuota { until: free_at }),
        }
    }
    let (mut started, mut unchecked) = (Vec::new(), None);
    for step in &starting {
        let before = plan.memory.clone();
        match prepare(env, writer, desired, observed, plan, (step, &before)).await {
            Ok(Ok(())) => {}
            Ok(Err(why)) => {
                plan.memory = before;
                plan.hold_unchecked(step, env.now());
                unchecked = Some((step, why));
                continue;
            }
            // What was sent must still be reported. The next reconcile takes up the rest.
            Err(_) if writer.has_sent && env.is_leading() => {
                plan.memory = before;
                break;
            }
            Err(error) => {
                if writer.has_stored_intent {
                    writer.publish().await;
                }
                return Err(error);
            }
        }
        writer.has_sent = true;
        if step.is_disruptive() {
            env.need_rollout_slot(SlotNeed::Keeps);
        }
        let answer = send(gke, step).await;
        let operation = answer.as_ref().map(|operation| operation.as_ref().map(|operation| &*operation.name));
        memory::record_answer(&mut plan.memory, step, operation, &desired.cluster.id, env.now());
        for event in announce(step, operation) {
            writer.queue(step.object.as_deref(), event);
        }
        writer.publish().await;
        started.extend(answer.ok().flatten());
    }
    memory::record_check(plan, unchecked, env.now());
    Ok(writer.has_sent.then_some(started))
}

/// Checks that the specs still ask for the step, and stores the intent to send it. `before` is the memory without that.
///
/// The inner error says why the check could not be made.
async fn prepare<E: Environment>(
    env: &E,
    writer: &mut StatusWriter<'_, E>,
    desired: &Desired,
    observed: &Observed,
    plan: &mut Plan,
    (step, before): (&Step, &Memory),
) -> Result<Result<(), String>, Error> {
    memory::record_intent(&mut plan.memory, step, observed, env.now());
    memory::record_start(plan, step, desired, observed, env.now());
    memory::record_details(plan, step, desired, observed, env.now());
    for _ in 0..MAX_CHECKS {
        let began = env.now();
        if let Ok(gke) = env.gke() {
            gke.sign_in().await;
        }
        match confirm(env, &mut writer.objects, before, step).await {
            Err(Error::Other(error)) => return Ok(Err(format!("{error:#}"))),
            checked => checked?,
        }
        writer.write_intent(report::report(&writer.objects, desired, observed, plan, env.now())).await?;
        if env.now().duration_since(began) < MAX_CHECK_AGE {
            break;
        }
    }
    if env.is_leading() { Ok(Ok(())) } else { Err(anyhow::anyhow!("no longer the leader").into()) }
}

/// Returns the operation that the step started, if it is of the kind that starts one.
async fn send(gke: &impl Gke, step: &Step) -> Result<Option<Operation>, Failure> {
    let answer: Value = gke.call(&step.request).await?;
    if !step.starts_operation() {
        return Ok(None);
    }
    let operation = serde_json::from_value(answer).ok().filter(|operation: &Operation| !operation.name.is_empty());
    let operation = operation.ok_or_else(|| Failure::new(FailureKind::Transient, "the answer names no operation"))?;
    // Even if it is over already, it counts as running: its end must be seen together with a later read of the cluster.
    Ok(Some(Operation { state: OperationState::Running, failure: None, ..operation }))
}

/// Logs GKE's answer, and returns the Events that it is worth.
fn announce(step: &Step, answer: Result<Option<&str>, &Failure>) -> Vec<report::Event> {
    match answer {
        _ if step.action() == Action::PauseRoll => {
            tracing::info!(refusal = answer.err().map(|failure| &*failure.message), "asked GKE to {}", step.summary());
            Vec::new()
        }
        Ok(operation) => {
            tracing::info!(operation, "started to {}", step.summary());
            report::started(step, operation)
        }
        Err(failure) if failure.kind.stall_after().is_none() => {
            tracing::info!(%failure, "must wait to {}", step.summary());
            Vec::new()
        }
        Err(failure) => {
            tracing::warn!(%failure, "could not {}", step.summary());
            vec![report::refused(&step.summary(), failure)]
        }
    }
}
