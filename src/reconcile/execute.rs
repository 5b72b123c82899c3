//! The fourth stage: makes the changes that the plan allows, in Kubernetes and in GKE.

use serde_json::Value;

use super::{
    environment::{Environment, Error},
    finalizers,
    status_writer::StatusWriter,
};
use crate::{
    api::{Impact, Reason, memory::FailureKind},
    gke::Gke,
    model::{Desired, Failure, Observed, Operation, OperationState},
    plan::{Plan, Step, Wait, memory},
    report,
};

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
    // A step that `run-now` names may start with no slot free.
    let took_rollout_slot = !observed.no_rollout_slot && plan.startable().any(Step::is_disruptive);
    if took_rollout_slot && !env.take_rollout_slot() {
        return Err(Error::Outdated);
    }

    let cluster = &desired.cluster;
    let is_active = plan.owned && cluster.deleted.is_none() && cluster.spec.is_ok();
    let mut written = plan.memory.connections.clone();
    let connection_failure = match observed.cluster.as_ref().filter(|live| is_active && live.state.is_serving()) {
        Some(live) => env.sync_connections(&writer.objects.cluster.object, live, &mut written).await.err(),
        None => None,
    };
    memory::record_connection(&mut plan, &written, connection_failure.as_deref(), env.now());

    finalizers::release_finished(env, &mut writer.objects, &plan).await?;

    let started = match env.gke() {
        Ok(gke) if !observed.operations_are_partial => {
            start_steps(env, gke, writer, desired, observed, &mut plan).await?
        }
        _ => None,
    };
    Ok(Executed { plan, started, connection_failure, took_rollout_slot })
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
            Err(free_at) => step.waits.push(Wait::new(Reason::RateLimited, "the project's write quota").until(free_at)),
        }
    }
    if starting.is_empty() {
        return Ok(None);
    }
    if starting.iter().any(|step| step.impact == Impact::Destroy) {
        writer.confirm_destruction().await?;
    }
    for step in &starting {
        memory::record_intent(&mut plan.memory, step, observed, env.now());
    }
    // The write fails if the GkeCluster has changed since it was read.
    writer.write_intent(report::report(&writer.objects, desired, observed, plan, env.now())).await?;

    let mut started = Vec::new();
    for step in &starting {
        if !env.is_leading() {
            return Err(anyhow::anyhow!("no longer the leader").into());
        }
        let answer = send(gke, step, &desired.cluster.id.name).await;
        let operation = answer.as_ref().map(|operation| operation.as_ref().map(|operation| &*operation.name));
        memory::record_answer(&mut plan.memory, step, operation, &desired.cluster.id, env.now());
        for event in announce(step, operation) {
            writer.publish(step.object.as_deref(), event).await;
        }
        started.extend(answer.ok().flatten());
    }
    Ok(Some(started))
}

/// Returns the operation that the step started, if it is of the kind that starts one.
async fn send(gke: &impl Gke, step: &Step, cluster: &str) -> Result<Option<Operation>, Failure> {
    let answer: Value = gke.call(&step.request).await?;
    if !step.starts_operation() {
        return Ok(None);
    }
    let operation = serde_json::from_value(answer).ok().filter(|operation: &Operation| !operation.name.is_empty());
    let operation = operation.ok_or_else(|| Failure::new(FailureKind::Transient, "the answer names no operation"))?;
    // Even if it is over already, it counts as running: its end must be seen together with a later read of the cluster.
    Ok(Some(Operation { state: OperationState::Running, failure: None, cluster: cluster.to_owned(), ..operation }))
}

/// Logs GKE's answer, and returns the Events that it is worth.
fn announce(step: &Step, answer: Result<Option<&str>, &Failure>) -> Vec<report::Event> {
    match answer {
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
