//! The `cancel`, `rollback` and `complete` annotations.

use serde_json::json;

use super::{
    context::Context,
    pool_state::{Mode, PoolState},
    undo_steps,
};
use crate::{
    api::{Reason, annotation},
    model::{DesiredPool, LivePool, OperationState, Request, UpgradeInfo},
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
    halting_annotation(context, pool, version).map(|annotation| Wait::Halt {
        annotation: annotation.to_owned(),
        handle: context.desired.cluster.handle.clone(),
    })
}

/// The wait of that pool's upgrade to `version`, if someone has taken that back in GKE.
pub fn stop_in_gke(context: &Context, pool: &str, version: Version) -> Option<Wait> {
    // Of an inferred stop, the build is not known.
    let applies = context.memory.taken_back(pool)?.matches(version) || context.memory.is_stop_inferred(pool);
    applies.then(|| stopped_in_gke(context, pool))
}

fn stopped_in_gke(context: &Context, pool: &str) -> Wait {
    let handle = context.desired.cluster.handle.clone();
    Wait::StoppedInGke { pool: (!context.memory.is_stop_inferred(pool)).then(|| pool.to_owned()), handle }
}

/// If an annotation stopped a pool's upgrade half way, any roll of that pool must wait: it would finish the upgrade.
pub fn halt_of_mixed_pool(context: &Context, pool: &PoolState) -> Option<Wait> {
    let version = context.memory.roll_of(pool.live?, context.observed).upgrade()?;
    halt(context, pool.desired, version).or_else(|| maybe_undone(context, pool, version))
}

/// A pool that is pinned below its unfinished upgrade may have been rolled back by hand. Only a person knows.
fn maybe_undone(context: &Context, pool: &PoolState, version: Version) -> Option<Wait> {
    let is_pinned = matches!(pool.mode, Mode::Pinned(request) if !request.reaches(version));
    (is_pinned && context.memory.unfinished(pool.name)?.maybe_undone)
        .then_some(Wait::UnclearRollback { version, handle: context.desired.cluster.handle.clone() })
}

/// A roll of ours that someone cancelled in GKE stays stopped. After any other, people get time to keep it so.
pub fn pause_after_cancel(context: &Context, pool: &str) -> Option<Wait> {
    let unfinished = context.memory.unfinished(pool)?;
    if unfinished.is_stopped {
        return Some(stopped_in_gke(context, pool));
    }
    let until = unfinished.resume_at.filter(|until| *until > context.now)?;
    let remedy =
        if unfinished.settings_only || unfinished.rolling_back { "spec.suspend" } else { "`gke-operator cancel`" };
    Some(Wait::CancelledInGke { until, remedy })
}

/// A control plane can be rolled back, or its upgrade completed, only while it soaks.
fn propose_for_control_plane(context: &Context, builder: &mut PlanBuilder) {
    let (live, annotations) = (context.live, &context.desired.cluster.annotations);
    let Some((version, emulated)) = live.version.zip(live.emulated) else { return };
    if context.memory.exclusion(&context.desired.cluster, live).is_some() {
        let end =
            context.observed.upgrade_info.as_deref().and_then(UpgradeInfo::soak_end).filter(|end| *end > context.now);
        builder.pending.extend(end.map(|until| Wait::ExclusionDue { until }));
    }
    if annotations.rolls_back(version) {
        let Some(previous) = context.observed.upgrade_info.as_ref().and_then(|info| info.previous_version()) else {
            let message = "GKE does not say which version to roll back to";
            return builder.problem(Problem::transient(Subject::Cluster, Reason::UnknownVersion, message).polled());
        };
        builder.push(undo_steps::roll_back_control_plane(context, version, previous));
    } else if (annotations.completes(version) || is_overdue(context)) && annotations.halts(version).is_none() {
        let request = Request::call_cluster(context.id, "completeControlPlaneUpgrade", json!({}));
        builder.push(Step::new(StepKind::CompleteControlPlaneUpgrade { emulated, version }, None, request));
    }
}

/// GKE ends a soak by itself, but not under our exclusion.
fn is_overdue(context: &Context) -> bool {
    let (cluster, end) =
        (&context.desired.cluster, context.observed.upgrade_info.as_deref().and_then(UpgradeInfo::soak_end));
    context.memory.exclusion(cluster, context.live).is_some()
        && end.is_some_and(|end| end <= context.now)
        && cluster.annotations.hold.is_empty()
        && context.memory.failed_steps().is_empty()
}

fn propose_for_pool(context: &Context, builder: &mut PlanBuilder, pool: &PoolState, live: &LivePool) {
    let roll = context.memory.roll_of(live, context.observed);
    let Some(target) = roll.upgrade() else { return };
    let is_halted = halting_annotation(context, pool.desired, target).is_some();
    let is_completed = pool.desired.is_some_and(|desired| desired.annotations.completes(target));
    // In Git, a pool's own `cancel` exempts it from its cluster's `rollback`. A live `rollback` overrides that `cancel`.
    let of_cluster = &context.desired.cluster.annotations;
    let is_live = of_cluster
        .rollback
        .iter()
        .any(|annotation| annotation.key != annotation::ROLLBACK && annotation.value.matches(target));
    let own = pool.desired.map(|desired| &desired.annotations).filter(|desired| desired.halts(target).is_some());
    let rolls_back = is_live || own.unwrap_or(of_cluster).rolls_back(target);
    let cannot_stop =
        live.blue_green_phase() == Some("DELETING_BLUE_POOL") && !matches!(roll, PoolRoll::Stopped { .. });
    if let (Some(obstacle), true) = (live.obstacle_to_rollback(), rolls_back || (is_halted && cannot_stop)) {
        // A cancel with no rollback to follow would only leave its old nodes cordoned.
        let message = format!(
            "Pool {} is left to its upgrade: {obstacle}. `gke-operator rollback {}` has it downgraded once that has finished",
            live.name, context.desired.cluster.handle
        );
        return builder.stall(Subject::Cluster, Reason::UndoRefused, &message);
    }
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
    if rolls_back {
        // After a cancelled upgrade, this is what the pause was for. After a cancelled rollback, it is that roll again.
        let was_cancelled = context.memory.unfinished(&live.name).is_some_and(|unfinished| unfinished.rolling_back);
        let pause = if was_cancelled { pause_after_cancel(context, &live.name) } else { None };
        builder
            .push(undo_steps::roll_back_pool(context, live, target).asked_by(pool.object()).after(cancel).held(pause));
    }
}
