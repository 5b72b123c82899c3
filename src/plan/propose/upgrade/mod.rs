//! The version steps: the control plane's route, with its pools in the fewest rolls that skew allows.

mod assess;
mod pool;
mod rolls;
mod route;
mod target;

pub use self::assess::assess;
use self::{assess::Versions, pool::PoolUpgrade};
use super::{context::Context, pool_state::PoolState, undo};
use crate::{
    api::Reason,
    model::{NotRead, State},
    plan::{Step, Subject, builder::PlanBuilder},
};

/// `channel_step` changes the release channel, and is placed at the first point on the route where GKE takes it.
///
/// Returns `None` if the control plane's version is unknown.
pub fn propose(
    context: &Context,
    builder: &mut PlanBuilder,
    pools: &[PoolState],
    mut channel_step: Option<Step>,
) -> Result<Option<Versions>, NotRead> {
    let live = context.live;
    let Some(current) = live.version else {
        if live.state != State::Provisioning {
            let message =
                format!("the control plane's version, {:?}, is of an unknown form", live.text("currentMasterVersion"));
            builder.stall(Subject::Cluster, Reason::UnknownVersion, &message);
        }
        builder.extend(channel_step);
        return Ok(None);
    };
    let floor = route::floor(context, builder, current)?;
    let mut hops = route::rush(context, builder, current)?;
    let patched = hops.last().map_or(current, |hop| hop.to.version);
    let route = match floor.filter(|floor| !floor.is_met_by(patched)) {
        Some(request) => route::find(context, context.observed.versions()?, patched, request, channel_step.is_some()),
        None => Ok(Vec::new()),
    };
    let is_reachable = route.is_ok();
    match route {
        Ok(route) => hops.extend(route),
        Err(message) => builder.stall(Subject::Cluster, Reason::VersionNotOffered, &message),
    }
    let stops: Vec<_> = [current].into_iter().chain(hops.iter().map(|hop| hop.to.version)).collect();
    let last = stops[stops.len() - 1];
    let mut upgrades = Vec::new();
    for pool in pools {
        upgrades.extend(PoolUpgrade::new(context, builder, pool, &stops)?);
    }

    let mut previous = None;
    for (hop, &from) in hops.into_iter().zip(&stops) {
        let switch = channel_step.take_if(|_| hop.in_new_channel).map(|step| builder.push(step.after(previous)));
        let to = hop.to.version;
        let must_roll = |pool: &PoolUpgrade| pool.mixed || !pool.version.within_skew_of(to);
        let is_rushed = |pool: &PoolUpgrade| pool.is_rushed && pool.first_stop().is_some_and(|stop| stop <= from);
        let mut rolls = rolls::propose(context, builder, &mut upgrades, from, previous, is_rushed);
        rolls.extend(rolls::propose(context, builder, &mut upgrades, from, previous, must_roll));
        let in_the_way =
            upgrades.iter().find(|upgrade| upgrade.state.live.is_some() && to.minor > from.minor && must_roll(upgrade));
        let waits =
            [undo::halt(context, None, to), route::soak(context), in_the_way.map(|pool| pool.as_obstacle_to(to))];
        let step = route::hop_step(context, from, hop).after(rolls).after(previous).after(switch);
        previous = Some(builder.push(step.held(waits.into_iter().flatten())));
    }
    if let Some(step) = channel_step {
        match route::may_change_channel(context, context.observed.versions()?, last) {
            Ok(()) => drop(builder.push(step.after(previous))),
            Err(message) if is_reachable => builder.stall(Subject::Cluster, Reason::VersionNotOffered, &message),
            Err(_) => {}
        }
    }
    // No ordinary roll of a lower order may come before these.
    rolls::propose(context, builder, &mut upgrades, last, previous, |pool| {
        pool.is_rushed && pool.first_stop().is_some()
    });
    // With the target out of reach nothing starts, but a roll that was left half done is finished.
    rolls::propose(context, builder, &mut upgrades, last, previous, |pool| {
        pool.mixed || pool.is_rushed || is_reachable
    });
    // A roll that was paused, or that had a stop on its way, is followed by another.
    rolls::propose(context, builder, &mut upgrades, last, previous, |_| is_reachable);

    let goals = upgrades.iter().map(|pool| (pool.state.name.to_owned(), pool.goal.version)).collect();
    Ok(Some(Versions { current, floor, target: is_reachable.then_some(last), goals }))
}
