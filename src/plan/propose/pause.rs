//! Pauses our own surge roll of a pool's version before its next round of nodes can do harm.
//!
//! A pause is a cancel: GKE finishes the nodes that it has begun, and goes on when the version is sent again. That is then
//! an ordinary step, and `gates::pause` says when it may start.

use jiff::SignedDuration;

use super::context::Context;
use crate::{
    api::Action,
    checks::protected_work,
    model::{
        Disruption, LivePool, Operation, OperationState, Request, Strategy,
        evidence::{PauseCause, Symptom, SymptomKind},
    },
    plan::{Step, StepKind, builder::PlanBuilder, gates, memory::Attempt, pool_name},
};

pub fn propose(context: &Context, builder: &mut PlanBuilder) {
    for pool in &context.live.pools {
        let Some((roll, attempt)) = pausable_roll(context, pool) else { continue };
        let is_stopped = builder
            .find(|step| step.action() == Action::CancelPoolUpgrade && step.pool.as_ref() == Some(&pool.name))
            .next()
            .is_some();
        let object = context.desired.pools.iter().find(|object| pool_name::belongs(&pool.name, &object.name));
        // Nothing would resume the roll of a pool whose object has gone.
        if is_stopped || (object.is_none() && !context.desired.cluster.rollout.undeclared_follow) {
            continue;
        }
        // One that was decided on is seen through, even if the operator has died meanwhile.
        let cause = attempt
            .pause
            .clone()
            .or_else(|| for_workloads(context, pool, attempt))
            .or_else(|| for_window(context, builder, attempt));
        if let Some(cause) = cause {
            let kind = StepKind::PauseRoll { operation: roll.name.clone(), cause };
            let step = Step::new(kind, Some(&pool.name), Request::cancel_operation(context.id, &roll.name));
            builder.push(step.asked_by(object.map(|object| &*object.object)));
        }
    }
}

fn pausable_roll<'a>(context: &Context<'a>, pool: &LivePool) -> Option<(&'a Operation, &'a Attempt)> {
    let roll = context.observed.roll_of(&pool.name).filter(|roll| roll.state == OperationState::Running)?;
    let attempt = context.memory.attempt_behind(roll).filter(|attempt| attempt.action == Action::UpgradePool)?;
    let is_surge = matches!(Strategy::of(&pool.settings), Strategy::Surge { .. });
    (is_surge && !attempt.cannot_pause && !context.memory.has_harm()).then_some((roll, attempt))
}

fn for_workloads(context: &Context, pool: &LivePool, attempt: &Attempt) -> Option<PauseCause> {
    let (verify, record) = (context.spec.verify.as_ref()?, context.memory.verification()?);
    let step = record.open_steps().find(|step| step.parts == attempt.parts)?;
    let round = step.round.as_ref().filter(|round| round.has_more_nodes && !record.is_blind())?;
    let is_first = context
        .memory
        .unfinished(&pool.name)
        .is_none_or(|roll| roll.pause.is_none() || roll.version != attempt.version);
    // The gate would let the roll go on at once past a pod that only flaps.
    let fails = |symptom: &&Symptom| symptom.origin.is_failing && symptom.kind != SymptomKind::Starting;
    if verify.has_canary && is_first && round.has_begun {
        Some(PauseCause::Canary)
    } else if let Some(symptom) = record.symptoms.iter().find(fails) {
        // Whichever step's nodes it fails on, this roll may hold its other replicas.
        Some(PauseCause::Failure(symptom.object.clone()))
    } else if let (true, Some(workload)) = (verify.has_canary, &round.untried) {
        Some(PauseCause::Untried(workload.clone()))
    } else {
        for_work(context, pool, attempt, verify.settle)
    }
}

fn for_work(context: &Context, pool: &LivePool, attempt: &Attempt, min_age: SignedDuration) -> Option<PauseCause> {
    let snapshot = context.observed.workloads.as_ref()?.snapshot.as_ref().ok()?;
    let policy = (context.spec.preflight.as_ref()?, min_age);
    let work = protected_work::find(
        snapshot,
        (pool, true),
        |node| node.version != attempt.version && !node.cordoned,
        policy,
        context.now,
    )?;
    Some(PauseCause::Work(work.name.clone()))
}

fn for_window(context: &Context, builder: &mut PlanBuilder, attempt: &Attempt) -> Option<PauseCause> {
    if !context.desired.cluster.rollout.respects_maintenance || attempt.ignores_window {
        return None;
    }
    let policy = gates::maintenance_policy(context.desired, context.observed, context.memory).ok()?;
    builder.watches_window |= !policy.is_always_open();
    // GKE may show the new minor already, and what lets a roll go on must not pause it again.
    policy.hold(context.now, Disruption { raises_minor: false, rolls_nodes: true }).map(|_| PauseCause::Window)
}
