//! The `cancel`, `rollback` and `complete` annotations.

use serde_json::json;

use super::{
    context::Context,
    pool_state::{Mode, PoolState},
    undo_steps,
};
use crate::{
    api::{Reason, annotation},
    model::{DesiredPool, LivePool, OperationState, Request},
    plan::{Problem, Step, StepKind, Subject, Wait, builder::PlanBuilder, memory::PoolRoll},
    version::Version,
};

pub fn propose(context: &Context, builder: &mut PlanBuilder, pools: &[PoolState]) {
    propose_for_control_plane(context, builder);
    for pool in pools.iter().filter(|pool| pool.may_be_stopped()) {
        if let Some(live) = pool.live {
            propose_for_pool(context, builder, pool, live);
        }
    }
}

/// The annotation, on the pool or its cluster, that stands against an upgrade to `version`.
pub fn halting_annotation<'a>(
    context: &Context<'a>,
    pool: Option<&'a DesiredPool>,
    version: Version,
) -> Option<&'a str> {
    pool.and_then(|pool| pool.annotations.halts(version)).or_else(|| context.desired.cluster.annotations.halts(version))
}

/// The wait of an upgrade to `version`, if an annotation stands against it.
pub fn halt(context: &Context, pool: Option<&DesiredPool>, version: Version) -> Option<Wait> {
    halting_annotation(context, pool, version).map(|annotation| Wait::Halt { annotation: annotation.to_owned() })
}

/// If an annotation stopped a pool's upgrade half way, any roll of that pool must wait: it would finish the upgrade.
pub fn halt_of_mixed_pool(context: &Context, pool: &PoolState) -> Option<Wait> {
    let version = context.memory.roll_of(pool.live?, context.observed).upgrade()?;
    halt(context, pool.desired, version).or_else(|| maybe_undone(context, pool, version))
}

/// A pool that is pinned below its unfinished upgrade may have been rolled back by hand. Only a person knows.
fn maybe_undone(context: &Context, pool: &PoolState, version: Version) -> Option<Wait> {
    let is_pinned = matches!(pool.mode, Mode::Pinned(request) if !request.reaches(version));
    (is_pinned && context.memory.unfinished(pool.name)?.maybe_undone).then_some(Wait::UnclearRollback(version))
}

/// Whoever cancelled a roll in GKE gets time to keep it stopped, before we roll that pool again.
pub fn pause_after_cancel(context: &Context, pool: &str) -> Option<Wait> {
    let unfinished = context.memory.unfinished(pool)?;
    let until = unfinished.resume_at.filter(|until| *until > context.now)?;
    let remedy = if unfinished.settings_only || unfinished.rolling_back { "spec.suspend" } else { annotation::CANCEL };
    Some(Wait::CancelledInGke { until, remedy })
}

/// A control plane can be rolled back, or its upgrade completed, only while it soaks.
fn propose_for_control_plane(context: &Context, builder: &mut PlanBuilder) {
    let (live, annotations) = (context.live, &context.desired.cluster.annotations);
    let Some((version, emulated)) = live.version.zip(live.emulated) else { return };
    if annotations.rolls_back(version) {
        let Some(previous) = context.observed.upgrade_info.as_ref().and_then(|info| info.previous_version()) else {
            let message = "GKE does not say which version to roll back to";
            return builder.problem(Problem::transient(Subject::Cluster, Reason::UnknownVersion, message).polled());
        };
        builder.push(undo_steps::roll_back_control_plane(context, version, previous));
    } else if annotations.completes(version) && annotations.halts(version).is_none() {
        let request = Request::call_cluster(context.id, "completeControlPlaneUpgrade", json!({}));
        builder.push(Step::new(StepKind::CompleteControlPlaneUpgrade { emulated, version }, None, request));
    }
}

fn propose_for_pool(context: &Context, builder: &mut PlanBuilder, pool: &PoolState, live: &LivePool) {
    let roll = context.memory.roll_of(live, context.observed);
    let Some(target) = roll.upgrade() else { return };
    let is_halted = halting_annotation(context, pool.desired, target).is_some();
    let is_completed = pool.desired.is_some_and(|desired| desired.annotations.completes(target));
    let mut cancel = None;
    match roll {
        PoolRoll::Running { operation, .. } | PoolRoll::Soaking { operation, .. }
            if is_halted && operation.state != OperationState::Aborting =>
        {
            cancel = Some(builder.push(undo_steps::cancel(context, operation, Some(target)).asked_by(pool.object())));
        }
        PoolRoll::Soaking { operation, .. } if is_completed && !is_halted => {
            let kind = StepKind::CompletePoolUpgrade { operation: operation.name.clone(), upgrade: target };
            let request = Request::call_pool(context.id, &live.name, "completeUpgrade", json!({}));
            builder.push(Step::new(kind, Some(&live.name), request).asked_by(pool.object()));
        }
        _ => {}
    }
    // In Git, a pool's own `cancel` exempts it from its cluster's `rollback`. A live `rollback` overrides that `cancel`.
    let of_cluster = &context.desired.cluster.annotations;
    let is_live = of_cluster
        .rollback
        .iter()
        .any(|annotation| annotation.key != annotation::ROLLBACK && annotation.value.matches(target));
    let own = pool.desired.map(|desired| &desired.annotations).filter(|desired| desired.halts(target).is_some());
    if is_live || own.unwrap_or(of_cluster).rolls_back(target) {
        // After a cancelled upgrade, this is what the pause was for. After a cancelled rollback, it is that roll again.
        let was_cancelled = context.memory.unfinished(&live.name).is_some_and(|unfinished| unfinished.rolling_back);
        let pause = if was_cancelled { pause_after_cancel(context, &live.name) } else { None };
        builder
            .push(undo_steps::roll_back_pool(context, live, target).asked_by(pool.object()).after(cancel).held(pause));
    }
}
