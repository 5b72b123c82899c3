//! The `cancel`, `rollback` and `complete` annotations.

use serde_json::json;

use super::{
    context::Context,
    pool_state::{Mode, PoolState},
};
use crate::{
    api::{Action, Impact, Reason, annotation},
    model::{DesiredPool, LivePool, OperationState, Request},
    plan::{Problem, Step, Subject, Wait, builder::PlanBuilder},
    version::Version,
};

pub fn propose(context: &Context, builder: &mut PlanBuilder, pools: &[PoolState]) {
    propose_for_control_plane(context, builder);
    // A declared pool's roll can be stopped even where we may not start one, as with an invalid spec.
    let may_stop = |pool: &&PoolState| pool.desired.map_or(pool.mode == Mode::Following, |it| it.deleted.is_none());
    for pool in pools.iter().filter(may_stop) {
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
    halting_annotation(context, pool, version)
        .map(|it| Wait::gate(Reason::UpgradeHalted, format!("the removal of {it}")))
}

/// If an annotation stopped a pool's upgrade half way, any roll of that pool must wait: it would finish the upgrade.
pub fn halt_of_mixed_pool(context: &Context, pool: &PoolState) -> Option<Wait> {
    let version = upgrade_under_way(context, pool.live?)?;
    halt(context, pool.desired, version).or_else(|| maybe_undone(context, pool, version))
}

/// A pool that is pinned below its unfinished upgrade may have been rolled back by hand. Only a person knows.
fn maybe_undone(context: &Context, pool: &PoolState, version: Version) -> Option<Wait> {
    let is_pinned = matches!(pool.mode, Mode::Pinned(request) if !request.reaches(version));
    context.memory.unfinished.get(pool.name).filter(|unfinished| unfinished.maybe_undone && is_pinned)?;
    let what = format!(
        "a decision: GKE's record has the pool half upgraded to {version}, and someone has changed it since. If that was \
         a rollback, set {} to a new value; else set {}={version}, or raise spec.version",
        annotation::RETRY,
        annotation::ROLLBACK
    );
    Some(Wait::new(Reason::UpgradeUnfinished, what).stalled(true))
}

/// Whoever cancelled a roll in GKE gets time to keep it stopped, before we roll that pool again.
pub fn pause_after_cancel(context: &Context, pool: &str) -> Option<Wait> {
    let unfinished = context.memory.unfinished.get(pool)?;
    let until = unfinished.resume_at.filter(|until| *until > context.now)?;
    let remedy = if unfinished.settings_only || unfinished.rolling_back { "spec.suspend" } else { annotation::CANCEL };
    let what = format!("{until:.0}, since someone cancelled it in GKE; {remedy} keeps it stopped");
    Some(Wait::gate(Reason::UpgradeHalted, what).until(until))
}

/// A control plane can be rolled back, or its upgrade completed, only while it soaks.
fn propose_for_control_plane(context: &Context, builder: &mut PlanBuilder) {
    let (live, annotations) = (context.live, &context.desired.cluster.annotations);
    let Some(version) = live.version.filter(|_| live.emulated.is_some()) else { return };
    if annotations.rolls_back(version) {
        let Some(previous) = context.observed.upgrade_info.as_ref().and_then(|info| info.previous_version()) else {
            let message = "GKE does not say which version to roll back to";
            return builder.problem(Problem::transient(Subject::Cluster, Reason::UnknownVersion, message).polled());
        };
        let request =
            Request::update_cluster(context.id, &live.settings, json!({"desiredMasterVersion": previous.to_string()}));
        builder.push(
            Step::new(Action::RollBackControlPlane, None, Impact::ControlPlane, request).between(version, previous),
        );
    } else if annotations.completes(version) && annotations.halts(version).is_none() {
        let request = Request::call_cluster(context.id, "completeControlPlaneUpgrade", json!({}));
        let step = Step::new(Action::CompleteControlPlaneUpgrade, None, Impact::ControlPlane, request);
        builder.push(step.going(live.text("currentEmulatedVersion"), version.to_string()));
    }
}

/// Where the pool's running or unfinished version upgrade leads. Other changes run under the same type of operation.
fn upgrade_under_way(context: &Context, pool: &LivePool) -> Option<Version> {
    let memory = context.memory;
    let ours = if let Some(roll) = context.observed.roll_of(&pool.name) {
        match memory.attempt_behind(roll) {
            Some(attempt) if attempt.action != Action::UpgradePool => return None,
            attempt => attempt.and_then(|attempt| attempt.version.as_deref()),
        }
    } else {
        memory.unfinished.get(&pool.name).filter(|unfinished| !unfinished.settings_only)?.version.as_deref()
    };
    match (ours, context.observed.last_upgrades.get(&pool.name)) {
        (Some(version), _) => version.parse().ok(),
        (None, Some(last)) => last.target().filter(|_| !last.succeeded()),
        (None, None) => context.live.version,
    }
}

fn propose_for_pool(context: &Context, builder: &mut PlanBuilder, pool: &PoolState, live: &LivePool) {
    let Some(target) = upgrade_under_way(context, live) else { return };
    let step = |action, impact, request| {
        Step::new(action, Some(&live.name), impact, request).going(target.to_string(), "").asked_by(pool.object())
    };
    let halted_by = halting_annotation(context, pool.desired, target);
    let mut cancel = None;
    if let Some(roll) = context.observed.roll_of(&live.name) {
        let on_roll = |step: Step| Step { acts_on: Some(roll.name.clone()), ..step.identified_by(&roll.name) };
        let to_complete = pool.desired.is_some_and(|it| it.annotations.completes(target));
        if halted_by.is_some() && roll.state != OperationState::Aborting {
            let request = Request::cancel_operation(context.id, &roll.name);
            cancel = Some(builder.push(on_roll(step(Action::CancelPoolUpgrade, Impact::None, request))));
        } else if halted_by.is_none() && to_complete && live.blue_green_phase() == Some("NODE_POOL_SOAKING") {
            let request = Request::call_pool(context.id, &live.name, "completeUpgrade", json!({}));
            builder.push(on_roll(step(Action::CompletePoolUpgrade, Impact::Nodes, request)));
        }
    }
    // In Git, a pool's own `cancel` exempts it from its cluster's `rollback`. A live order is the later word.
    let of_cluster = &context.desired.cluster.annotations;
    let is_live =
        of_cluster.rollback.iter().any(|order| order.key != annotation::ROLLBACK && order.value.matches(target));
    let own = pool.desired.map(|it| &it.annotations).filter(|it| it.halts(target).is_some());
    if is_live || own.unwrap_or(of_cluster).rolls_back(target) {
        let request = Request::call_pool(context.id, &live.name, "rollback", json!({"respectPdb": true}));
        // After a cancelled upgrade, this is what the pause was for. After a cancelled rollback, it is that roll again.
        let was_cancelled = context.memory.unfinished.get(&live.name).is_some_and(|it| it.rolling_back);
        let pause = pause_after_cancel(context, &live.name).filter(|_| was_cancelled);
        builder.push(step(Action::RollBackPool, Impact::Nodes, request).after(cancel).held(pause));
    }
}
