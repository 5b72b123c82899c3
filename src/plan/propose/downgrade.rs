//! Takes down a pool that runs exactly the version which its `downgradeFrom`, or the `downgrade` annotation, names.

use super::{
    context::Context,
    pool_state::{Mode, PoolState, is_excluded},
    resolve, undo, undo_steps,
};
use crate::{
    api::{Action, Reason},
    model::{Disruption, Maintenance, NO_CHANNEL, NotRead},
    plan::{Subject, Wait, builder::PlanBuilder},
    settings::{Object, path},
    version::{Version, VersionRequest},
};

/// Returns the version that the downgrade leads to, if one is proposed.
pub fn propose(context: &Context, builder: &mut PlanBuilder, pool: &PoolState) -> Result<Option<Version>, NotRead> {
    if let Some(to) = ordered(context, builder, pool) {
        return Ok(Some(to));
    }
    let (Some(spec), Some(live), Mode::Pinned(request)) = (pool.spec(), pool.live, pool.mode) else { return Ok(None) };
    let Some(from) = spec.downgrade_from.filter(|from| live.version == Some(*from)) else { return Ok(None) };
    let mut refuse = |message: &str| {
        builder.stall(Subject::Pool(spec.object.clone()), Reason::DowngradeRefused, message);
        Ok(None)
    };
    // GKE takes old patches for nodes long after they have left every list.
    let named = if let VersionRequest::Full(version) = request {
        Some(version).filter(|version| *version < from)
    } else {
        None
    };
    let offered =
        resolve::for_nodes(request, context.live.channel(), context.observed.versions()?, |version| *version < from);
    let Some(to) = named.or(offered) else {
        return refuse(&format!("no version below {from} that matches {request} is offered"));
    };
    if context.live.version.is_some_and(|control_plane| !to.within_skew_of(control_plane)) {
        return refuse(&format!("{to} is more than two minors behind the control plane"));
    }
    if context.memory.unfinished(&live.name).is_some_and(|roll| !roll.settings_only && roll.version != Some(to)) {
        return refuse(&format!(
            "the pool is half upgraded, and a downgrade would change no node; run `gke-operator rollback {}`",
            context.desired.cluster.handle
        ));
    }

    let disruption = Disruption { raises_minor: to.minor < from.minor, rolls_nodes: true };
    let frozen =
        |policy: &Option<Maintenance>| policy.as_ref().is_some_and(|policy| policy.excludes(context.now, disruption));
    let [live_policy, spec_policy] = context.maintenance();
    let auto_upgrade = |pool: &Object| path::get(pool, "management.autoUpgrade").as_bool();
    // In a channel, our own exclusion follows the downgrade.
    let safe_now = context.live.channel() != NO_CHANNEL
        || frozen(live_policy)
        || auto_upgrade(&live.settings) != Some(true)
        || is_excluded(&live.settings) == Some(true);
    let safe_soon =
        frozen(spec_policy) || auto_upgrade(&spec.settings) == Some(false) || is_excluded(&spec.settings) == Some(true);
    if !safe_now && !safe_soon {
        return refuse(
            "GKE would upgrade the pool straight back; add a maintenance exclusion, or set management.autoUpgrade to false",
        );
    }
    let step = undo_steps::downgrade_pool(context, live, from, to);
    let wait = (!safe_now).then_some(Wait::AutoUpgradeHold);
    builder.push(step.asked_by(pool.object()).held(wait).held(undo::pause_after_cancel(context, &live.name)));
    Ok(Some(to))
}

/// The annotation counts for one upgrade, and only while a `rollback` keeps the pool from going up again.
fn ordered(context: &Context, builder: &mut PlanBuilder, pool: &PoolState) -> Option<Version> {
    let live = pool.live.filter(|_| pool.may_be_stopped())?;
    let all =
        || pool.desired.map(|desired| &desired.annotations).into_iter().chain([&context.desired.cluster.annotations]);
    let order = all().flat_map(|annotations| &annotations.downgrade).find(|order| order.pool == live.name)?;
    let (from, to) = (order.from, order.to);
    // A downgrade that was cut short is finished. An upgrade that was is rolled back.
    let is_due =
        context.memory.unfinished(&live.name).map_or(live.version == Some(from), |roll| roll.version == Some(to));
    let is_rolling_up = context.memory.roll_of(live, context.observed).upgrade() == Some(from);
    if !is_due
        || is_rolling_up
        || context.memory.upgrade_to_undo(&live.name).is_none_or(|upgrade| upgrade.start != order.upgrade_start)
        || !all().any(|annotations| annotations.rolls_back(from))
    {
        return None;
    }
    if context.live.version.is_some_and(|control_plane| !to.within_skew_of(control_plane)) {
        let message = format!(
            "pool {} cannot go back to {to}, which is more than two minors behind the control plane",
            live.name
        );
        builder.stall(Subject::Cluster, Reason::DowngradeRefused, &message);
        return None;
    }
    // A failed verification may be taking it there already.
    if builder
        .find(|step| step.action() == Action::DowngradePool && step.pool.as_ref() == Some(&live.name))
        .next()
        .is_none()
    {
        let step = undo_steps::downgrade_pool(context, live, from, to).asked_by(pool.object());
        builder.push(step.held(undo::pause_after_cancel(context, &live.name)));
    }
    Some(to)
}
