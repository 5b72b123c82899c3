//! Undoing: the cancel, rollback and complete annotations, and `downgradeFrom`.

use serde_json::json;

use super::{
    pools::{self, Mode, PoolState},
    resolve,
};
use crate::{
    api::{Action, Impact, Reason, annotation},
    model::{DesiredPool, Disruption, LiveCluster, LivePool, Maintenance, Request},
    plan::{PlanBuilder, Step, Subject, Wait},
    settings::{Object, path},
    version::{Version, VersionRequest},
};

pub fn propose(builder: &mut PlanBuilder, live: &LiveCluster, all: &[PoolState]) {
    end_soak(builder, live);
    // What keeps us from starting a roll of a declared pool does not keep us from stopping one.
    let steerable =
        |nodes: &&PoolState| nodes.spec.map_or(nodes.mode == Mode::Following, |spec| spec.deleted.is_none());
    for nodes in all.iter().filter(steerable) {
        if let Some(pool) = nodes.live {
            steer_upgrade(builder, live, nodes, pool);
        }
    }
}

/// The annotation, on the pool or its cluster, that stands against an upgrade to `version`.
pub fn halts(builder: &PlanBuilder, pool: Option<&DesiredPool>, version: Version) -> Option<&'static str> {
    pool.and_then(|pool| pool.annotations.halts(version)).or_else(|| builder.desired.cluster.annotations.halts(version))
}

pub fn hold(builder: &PlanBuilder, pool: Option<&DesiredPool>, version: Version) -> Option<Wait> {
    halts(builder, pool, version).map(|order| Wait::new(Reason::UpgradeHalted, format!("the removal of {order}")))
}

/// Any roll of a pool that an annotation stopped half way would carry that upgrade on.
pub fn hold_half_upgraded(builder: &PlanBuilder, live: &LiveCluster, nodes: &PoolState) -> Option<Wait> {
    hold(builder, nodes.spec, upgrade_under_way(builder, live, nodes.live?)?)
}

fn end_soak(builder: &mut PlanBuilder, live: &LiveCluster) {
    let Some(version) = live.version.filter(|_| live.emulated.is_some()) else { return };
    let (id, annotations) = (builder.id(), &builder.desired.cluster.annotations);
    if annotations.rollback.is_some_and(|order| order.matches(version)) {
        let Some(previous) = builder.observed.upgrade_info.as_ref().and_then(|info| info.previous_version()) else {
            builder.plan.needs_polling = true;
            return builder.transient_problem(
                Subject::Cluster,
                Reason::UnknownVersion,
                "GKE does not say which version to roll back to".to_owned(),
            );
        };
        let request =
            Request::update_cluster(id, &live.settings, json!({"desiredMasterVersion": previous.to_string()}));
        builder.push(
            Step::new(Action::RollBackControlPlane, None, Impact::ControlPlane, request).between(version, previous),
        );
    } else if annotations.complete.is_some_and(|order| order.matches(version)) && annotations.halts(version).is_none() {
        let request = Request::call_cluster(id, "completeControlPlaneUpgrade", json!({}));
        let step = Step::new(Action::CompleteControlPlaneUpgrade, None, Impact::ControlPlane, request);
        builder.push(step.going(live.text("currentEmulatedVersion"), version.to_string()));
    }
}

/// Where the pool's running or unfinished version upgrade leads. Other changes run under the same type of operation.
fn upgrade_under_way(builder: &PlanBuilder, live: &LiveCluster, pool: &LivePool) -> Option<Version> {
    let memory = &builder.plan.memory;
    let ours = if let Some(roll) = builder.observed.roll_of(&pool.name) {
        match memory.attempt_behind(roll) {
            Some(attempt) if attempt.action != Action::UpgradePool => return None,
            attempt => attempt.and_then(|attempt| attempt.version.as_deref()),
        }
    } else {
        memory.unfinished.get(&pool.name).filter(|unfinished| !unfinished.settings_only)?.version.as_deref()
    };
    match (ours, builder.observed.last_upgrades.get(&pool.name)) {
        (Some(version), _) => version.parse().ok(),
        (None, Some(last)) => last.target().filter(|_| !last.succeeded()),
        (None, None) => live.version,
    }
}

fn steer_upgrade(builder: &mut PlanBuilder, live: &LiveCluster, nodes: &PoolState, pool: &LivePool) {
    let Some(target) = upgrade_under_way(builder, live, pool) else { return };
    let (id, name) = (builder.id(), Some(&*pool.name));
    let step = |action, impact, request| {
        Step::new(action, name, impact, request).going(target.to_string(), "").asked_by(nodes.object())
    };
    let order = halts(builder, nodes.spec, target);
    let mut cancel = None;
    if let Some(roll) = builder.observed.roll_of(&pool.name) {
        let on_roll = |step: Step| Step { acts_on: Some(roll.name.clone()), ..step.identified_by(&roll.name) };
        let to_complete =
            nodes.spec.and_then(|spec| spec.annotations.complete).is_some_and(|order| order.matches(target));
        if order.is_some() && !roll.aborting {
            let request = Request::cancel_operation(id, &roll.name);
            cancel = Some(builder.push(on_roll(step(Action::CancelPoolUpgrade, Impact::None, request))));
        } else if order.is_none() && to_complete && pool.blue_green_phase() == Some("NODE_POOL_SOAKING") {
            let request = Request::call_pool(id, &pool.name, "completeUpgrade", json!({}));
            builder.push(on_roll(step(Action::CompletePoolUpgrade, Impact::Nodes, request)));
        }
    }
    if order == Some(annotation::ROLLBACK) {
        let request = Request::call_pool(id, &pool.name, "rollback", json!({"respectPdb": true}));
        builder.push(step(Action::RollBackPool, Impact::Nodes, request).after(cancel));
    }
}

/// Proposes the downgrade that `downgradeFrom` asks for, and returns the version that it leads to.
pub fn downgrade(builder: &mut PlanBuilder, live: &LiveCluster, nodes: &PoolState) -> Option<Version> {
    let (spec, pool, Mode::Pinned(request)) = (nodes.spec?, nodes.live?, nodes.mode) else { return None };
    let from = spec.downgrade_from.filter(|from| pool.version == Some(*from))?;
    let refuse =
        |builder: &mut PlanBuilder, reason, message| builder.stall(Subject::Pool(spec.object.clone()), reason, message);
    let offers = &builder.observed.offers;
    // GKE takes old patches for nodes long after they have left every list.
    let named = if let VersionRequest::Full(version) = request { Some(version).filter(|it| *it < from) } else { None };
    let Some(to) = named.or_else(|| resolve::for_nodes(request, live.channel(), offers, |it| *it < from)) else {
        refuse(builder, Reason::DowngradeRefused, format!("no version below {from} that matches {request} is offered"));
        return None;
    };
    let disruption = Disruption { raises_minor: to.minor < from.minor, rolls_nodes: true };
    let frozen =
        |cluster: &Object| Maintenance::of(cluster).is_ok_and(|policy| policy.excludes(builder.now, disruption));
    let auto_upgrade = |pool: &Object| path::get(pool, "management.autoUpgrade").as_bool();
    let safe_now = frozen(&live.settings)
        || auto_upgrade(&pool.settings) != Some(true)
        || pools::is_excluded(&pool.settings) == Some(true);
    let safe_soon = frozen(&builder.desired.cluster.settings)
        || auto_upgrade(&spec.settings) == Some(false)
        || pools::is_excluded(&spec.settings) == Some(true);
    let refusal = if live.version.is_some_and(|control_plane| !to.within_skew_of(control_plane)) {
        Some(format!("{to} is more than two minors behind the control plane"))
    } else if builder
        .plan
        .memory
        .unfinished
        .get(&pool.name)
        .is_some_and(|it| !it.settings_only && it.version != Some(to.to_string()))
    {
        Some(format!("the pool is half upgraded, and a downgrade would change no node; use {}", annotation::ROLLBACK))
    } else if !safe_now && !safe_soon {
        Some("GKE would upgrade the pool straight back; add a maintenance exclusion, or set management.autoUpgrade to false".to_owned())
    } else {
        None
    };
    if let Some(message) = refusal {
        refuse(builder, Reason::DowngradeRefused, message);
        return None;
    }
    let request =
        Request::update_pool(builder.id(), &pool.name, &pool.settings, json!({"nodeVersion": to.to_string()}));
    let step = Step::new(Action::DowngradePool, Some(&pool.name), Impact::Nodes, request).between(from, to);
    let wait = (!safe_now).then(|| Wait::new(Reason::WaitingForStep, "GKE's auto-upgrade to be held"));
    builder.push(step.asked_by(nodes.object()).held(wait));
    Some(to)
}
