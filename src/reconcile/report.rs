//! The fifth stage: writes statuses and Events, and says when to reconcile again.

use jiff::SignedDuration;

use super::{
    environment::{Environment, Error},
    execute::Executed,
    observe::Unreadable,
    requeue::{Requeue, SlotNeed},
    status_writer::StatusWriter,
};
use crate::{
    api::Reason,
    model::{Desired, Failure, Observed},
    plan::{
        Plan, Proposal, Step,
        memory::{self, Memory},
    },
    report::{self, NotReady},
};

/// How long GKE may be out of reach before a status that was true is withdrawn.
const BRIEF_OUTAGE: SignedDuration = SignedDuration::from_mins(1);

/// A watch ends unless a reconcile asks for it now and then, even while it has nothing to show.
const LONGEST_WATCH_PAUSE: SignedDuration = SignedDuration::from_mins(1);

pub async fn report<E: Environment>(
    env: &E,
    writer: &mut StatusWriter<'_, E>,
    desired: &Desired,
    observed: Observed,
    proposal: &Proposal,
    executed: Executed,
) -> Result<Requeue, Error> {
    let Executed { mut plan, started, connection_failure, took_rollout_slot } = executed;
    let finished = std::mem::take(&mut plan.finished);
    if plan.released {
        writer.publish().await;
        return Ok(Requeue { finished, ..Requeue::default() });
    }
    // Status shows things as they stand after the sends.
    let observed = if let Some(started) = started {
        let (observed, sent) = (observed.with_started(started), plan.memory);
        plan = proposal.admit(desired, &observed, &sent, env.now());
        memory::record_connection(&mut plan, sent.connections(), connection_failure.as_deref(), env.now());
        observed
    } else {
        observed
    };

    let lacks_a_read = plan.lacks_inspection()
        || (desired.cluster.verify().is_some() && observed.workloads.is_none() && plan.needs_workloads());
    let rollout_slot = slot_need(&plan, took_rollout_slot);
    writer.write(report::report(&writer.objects, desired, &observed, &plan, env.now())).await?;
    Ok(Requeue {
        deadline: if plan.startable().next().is_some() || lacks_a_read || plan.is_outdated {
            Some(env.now())
        } else {
            plan.next_deadline()
                .into_iter()
                .chain(observed.workloads.is_some().then(|| env.now() + LONGEST_WATCH_PAUSE))
                .min()
        },
        operations: observed.running().cloned().collect(),
        polls: plan.needs_polling(),
        follows_versions: plan.follows_versions(),
        awaited_peers: plan.awaited_peers().into_iter().map(str::to_owned).collect(),
        rollout_slot,
        finished,
    })
}

fn slot_need(plan: &Plan, took_slot: bool) -> SlotNeed {
    // Only the next reconcile, or the write quota, stands before such a step.
    let is_imminent =
        |step: &Step| step.is_disruptive() && step.wait().is_none_or(|wait| wait.reason() == Reason::RateLimited);
    if took_slot && plan.steps.iter().any(is_imminent) { SlotNeed::Keeps } else { SlotNeed::of(plan) }
}

pub async fn report_unreadable<E: Environment>(
    env: &E,
    writer: &mut StatusWriter<'_, E>,
    desired: &Desired,
    mut memory: Memory,
    unreadable: Unreadable,
) -> Result<Requeue, Error> {
    let (id, now) = (&desired.cluster.id, env.now());
    memory::record_halts(&mut memory, desired);
    let failure = match unreadable {
        Unreadable::Failed(failure) => failure,
        Unreadable::NotAllowed(message) => {
            let cause = NotReady { reason: Reason::ProjectNotAllowed, message, stalled: true };
            writer.write(report::unreachable_status(&writer.objects, &memory, &cause, false, now)).await?;
            return Ok(Requeue::default());
        }
    };
    tracing::warn!(%failure, "cannot read the cluster");
    let outage = memory::record_outage(&mut memory, &failure, id, now);
    let message = format!("Cannot read {id} from GKE: {failure}");
    let cause = NotReady { reason: failure.kind.reason(), message, stalled: outage.stalled };
    let is_brief = failure.kind.stall_after().is_none() && outage.lasted < BRIEF_OUTAGE;
    // A roll may well be running, but one project's outage must not stop the whole fleet.
    let keeps_slot = memory.may_be_rolling_out() && outage.lasted < Failure::STALL_AFTER;
    let rollout_slot = if keeps_slot { SlotNeed::Keeps } else { SlotNeed::None };
    env.need_rollout_slot(rollout_slot);
    let slot_ends = keeps_slot.then(|| now + (Failure::STALL_AFTER - outage.lasted));
    writer.write(report::unreachable_status(&writer.objects, &memory, &cause, is_brief, now)).await?;
    Ok(Requeue {
        deadline: slot_ends.into_iter().chain([outage.retry_at]).min(),
        polls: failure.retry_after.is_none(),
        rollout_slot,
        ..Requeue::default()
    })
}
