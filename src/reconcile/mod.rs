//! One pass over a cluster and its pools: observe, plan, send what may start, report. It never waits for an operation.

pub mod environment;
mod finalizers;
mod status_writer;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use self::{
    environment::{Error, World},
    status_writer::StatusWriter,
};
use crate::{
    api::{
        Impact, Reason,
        memory::{FailureKind, Memory},
    },
    gke::{self, Gke},
    model::{ClusterObjects, Desired, Failure, Managed, Observed, Operation},
    plan::{self, Finished, Plan, Step, Wait},
    report::{self, Verdict},
};

/// How long GKE may be out of reach before a status that was true is withdrawn.
const BLIP: SignedDuration = SignedDuration::from_mins(1);

/// What should bring on the next pass, beside a change to an object or to the live cluster.
#[derive(Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is an independent reason to look again")]
pub struct Requeue {
    pub deadline: Option<Timestamp>,
    /// The end, or the progress, of one of these.
    pub operations: Vec<Operation>,
    /// The next `--drift-interval`.
    pub polls: bool,
    /// A change in the versions on offer.
    pub follows_offers: bool,
    /// A change to this cluster of an earlier wave.
    pub awaited_peer: Option<String>,
    /// A free place under `--max-concurrent-rollouts`.
    pub awaits_rollout: bool,
    /// The cluster holds such a place.
    pub rolling_out: bool,
    /// Our operations that have ended, for the metrics.
    pub finished: Vec<Finished>,
}

pub async fn reconcile(world: &impl World, objects: ClusterObjects) -> Result<Requeue, Error> {
    let mut writer = StatusWriter::new(world, objects);
    let mut memory = writer.memory();
    finalizers::settle(world, &mut writer.objects, &mut memory).await?;
    if writer.objects.cluster.object.is_released() {
        return Ok(Requeue::default());
    }
    let desired = Desired::new(&writer.objects, world.installation());
    let gke = match world.gke() {
        Ok(gke) => gke,
        Err(refusal) => {
            let verdict = Verdict { reason: Reason::ProjectNotAllowed, message: refusal.to_owned(), stalled: true };
            writer.write(report::unreachable_status(&writer.objects, memory, &verdict, false, world.now())).await?;
            return Ok(Requeue::default());
        }
    };
    let mut observed = match gke::observe(gke, &desired, &memory, world.now()).await {
        Ok(observed) => observed,
        Err(failure) => return report_unreadable(world, &mut writer, &desired, memory, &failure).await,
    };
    observed.wave = world.wave(&writer.objects.cluster.object).await?;
    let serving = observed
        .cluster
        .as_ref()
        .filter(|live| live.state.is_serving() && live.owner() == Some(&desired.cluster.owner));
    if let Some(live) = serving.filter(|_| desired.cluster.deleted.is_none() && desired.cluster.invalid.is_none()) {
        observed.connection_failure = world.connect(&writer.objects, live, &mut memory).await.err();
    }

    let mut plan = plan::plan(&desired, &observed, &memory, world.now());
    let needs_a_place = plan.startable().any(Step::is_disruptive);
    let has_a_place = needs_a_place && world.enter_rollout();
    if needs_a_place && !has_a_place {
        observed.fleet_is_busy = true;
        plan = plan::plan(&desired, &observed, &memory, world.now());
    }
    let finished = std::mem::take(&mut plan.finished);
    finalizers::release_finished(world, &mut writer.objects, &plan).await?;
    if plan.released {
        return Ok(Requeue { finished, ..Requeue::default() });
    }
    if !observed.operations_recalled {
        plan = start_steps(world, gke, &mut writer, &desired, &mut observed, plan).await?;
    }

    writer.write(report::report(&writer.objects, &desired, &observed, &plan, world.now())).await?;
    for finished in &finished {
        let object =
            plan.pools.iter().find(|pool| finished.pool.as_ref().is_some_and(|name| pool.members.contains(name)));
        writer.publish(object.map(|pool| &*pool.object), report::finished(finished)).await;
    }
    Ok(Requeue {
        deadline: if plan.startable().next().is_some() { Some(world.now()) } else { plan.next_deadline() },
        operations: observed.running().cloned().collect(),
        polls: plan.needs_polling,
        follows_offers: plan.follows_offers,
        awaits_rollout: observed.fleet_is_busy,
        rolling_out: plan.rolling_out || (has_a_place && plan.steps.iter().any(is_about_to_disrupt)),
        awaited_peer: plan.awaited_peer,
        finished,
    })
}

/// Whether only the next pass, or the write quota, stands before a disruptive step.
fn is_about_to_disrupt(step: &Step) -> bool {
    step.is_disruptive() && step.wait.as_ref().is_none_or(|wait| wait.reason == Reason::RateLimited)
}

/// Sends the steps that may start, and returns the plan as it stands afterwards.
async fn start_steps<W: World>(
    world: &W,
    gke: &impl Gke,
    writer: &mut StatusWriter<'_, W>,
    desired: &Desired,
    observed: &mut Observed,
    mut plan: Plan,
) -> Result<Plan, Error> {
    let mut starting = Vec::new();
    for step in plan.steps.iter_mut().filter(|step| step.wait.is_none()) {
        match world.take_write() {
            Ok(()) => starting.push(step.clone()),
            Err(turn) => step.wait = Some(Wait::new(Reason::RateLimited, "the project's write quota").until(turn)),
        }
    }
    if starting.is_empty() {
        return Ok(plan);
    }
    if starting.iter().any(|step| step.impact == Impact::Destroy) {
        writer.confirm_destruction().await?;
    }
    for step in &starting {
        plan::record_intent(&mut plan.memory, step, observed, world.now());
    }
    // This write fails if the cluster that we planned from is not the current one.
    writer.write_intent(report::report(&writer.objects, desired, observed, &plan, world.now())).await?;

    for step in &starting {
        if !world.is_leading() {
            return Err(anyhow::anyhow!("no longer the leader").into());
        }
        let answer = send(gke, step, &desired.cluster.id.name).await;
        let operation = answer.as_ref().map(|operation| operation.as_ref().map(|operation| &*operation.name));
        plan::record_answer(&mut plan.memory, step, operation, &desired.cluster.id, world.now());
        match operation {
            Ok(operation) => {
                tracing::info!(operation, "started to {}", step.summary());
                for event in report::started(step, operation) {
                    writer.publish(step.object.as_deref(), event).await;
                }
            }
            Err(failure) if failure.kind.stall_after().is_none() => {
                tracing::info!(%failure, "must wait to {}", step.summary());
            }
            Err(failure) => {
                tracing::warn!(%failure, "could not {}", step.summary());
                writer.publish(step.object.as_deref(), report::refused(&step.summary(), failure)).await;
            }
        }
        observed.operations.extend(answer.ok().flatten());
    }
    Ok(plan::plan(desired, observed, &plan.memory, world.now()))
}

/// The operation that the step started, if it is of the kind that starts one.
async fn send(gke: &impl Gke, step: &Step, cluster: &str) -> Result<Option<Operation>, Failure> {
    let answer: Value = gke.call(&step.request).await?;
    if !step.starts_operation() {
        return Ok(None);
    }
    let operation = serde_json::from_value(answer).ok().filter(|operation: &Operation| !operation.name.is_empty());
    let operation = operation.ok_or_else(|| Failure::new(FailureKind::Transient, "the answer names no operation"))?;
    // Even if it is over already, its end may be taken in only together with a later read of the cluster.
    Ok(Some(Operation { done: false, failure: None, cluster: cluster.to_owned(), ..operation }))
}

async fn report_unreadable<W: World>(
    world: &W,
    writer: &mut StatusWriter<'_, W>,
    desired: &Desired,
    mut memory: Memory,
    failure: &Failure,
) -> Result<Requeue, Error> {
    let now = world.now();
    let since = *memory.unreadable_since.get_or_insert(now);
    let lasted = now.duration_since(since);
    let stall_after = failure.kind.stall_after();
    memory.refused_since = stall_after.map(|_| memory.refused_since.unwrap_or(now));
    let verdict = Verdict {
        reason: failure.kind.reason(),
        message: format!("Cannot read {} from GKE: {failure}", desired.cluster.id),
        stalled: stall_after.zip(memory.refused_since).is_some_and(|(stall_after, since)| now >= since + stall_after),
    };
    tracing::warn!(%failure, "cannot read the cluster");
    let rolling_out = memory.may_be_rolling_out();
    writer
        .write(report::unreachable_status(
            &writer.objects,
            memory,
            &verdict,
            stall_after.is_none() && lasted < BLIP,
            now,
        ))
        .await?;
    // Waiting as long as the fault has lasted doubles the pause each time, with no count to store.
    let pause = plan::backoff(failure, lasted, &format!("{}{now}", desired.cluster.id));
    Ok(Requeue { deadline: Some(now + pause), polls: failure.retry_after.is_none(), rolling_out, ..Requeue::default() })
}
