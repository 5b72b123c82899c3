//! The steps that upgrade pools, at one stop of the control plane's route.

use serde_json::json;

use super::{pool::PoolUpgrade, route};
use crate::{
    api::Reason,
    model::Request,
    plan::{
        Step, StepKind, Subject, Wait,
        builder::PlanBuilder,
        propose::{context::Context, pool_state::Mode, undo},
        wait::StepId,
    },
    settings::Object,
    version::Version,
};

/// Rolls each `due` pool as far as it goes once `hop` has taken the control plane to `ceiling`.
///
/// Returns the rolls of live pools.
pub fn propose(
    context: &Context,
    builder: &mut PlanBuilder,
    pools: &mut [PoolUpgrade],
    ceiling: Version,
    hop: Option<StepId>,
    due: impl Fn(&PoolUpgrade) -> bool,
) -> Vec<StepId> {
    let mut rolls: Vec<(StepId, i32)> = Vec::new();
    for pool in pools.iter_mut().filter(|pool| !matches!(pool.state.mode, Mode::Held(_)) && due(pool)) {
        let (state, to) = (pool.state, next_version(context, pool, ceiling, hop));
        if to == pool.version
            && !pool.mixed
            && !(pool.last_roll.is_none() && context.memory.has_stale_nodes(state.name))
        {
            continue;
        }
        if !to.within_skew_of(ceiling) {
            let message = format!(
                "GKE takes no version more than two minors behind the control plane's {ceiling}; raise the pool's version above {}",
                to.minor
            );
            let subject = state.object().map_or(Subject::Cluster, |object| Subject::Pool(object.to_owned()));
            builder.stall(subject, Reason::VersionOutOfSkew, &message);
            continue;
        }
        // A lower order goes first, and a pool that is halted stops all that come after it.
        let is_halted = |id: StepId| builder.step(id).wait().is_some_and(|wait| wait.reason() == Reason::UpgradeHalted);
        let earlier = rolls.iter().filter(|(id, order)| !pool.mixed && (*order < state.order() || is_halted(*id)));
        let step = step(context, pool, to);
        let step = step.after(earlier.map(|(id, _)| *id)).after(hop).after(pool.last_roll);
        let id = builder.push(step.after(state.after.iter().copied()));
        (pool.version, pool.mixed, pool.last_roll) = (to, false, Some(id));
        // A pool that may never come to exist must not hold up the others.
        if state.live.is_some() {
            rolls.push((id, state.order()));
        }
    }
    rolls.into_iter().map(|(id, _)| id).collect()
}

fn next_version(context: &Context, pool: &PoolUpgrade, ceiling: Version, hop: Option<StepId>) -> Version {
    // While the control plane soaks, a half-done roll can only be finished where it was going.
    let resumes_in_place =
        pool.mixed && context.live.emulated.is_some() && hop.is_none() && pool.version.within_skew_of(ceiling);
    let to = if resumes_in_place { pool.version } else { pool.goal.version.min(ceiling).max(pool.version) };
    // Some nodes are already where the roll was going, and GKE takes none of them back down.
    let interrupted = context.memory.unfinished(pool.state.name).and_then(|roll| roll.version);
    // The canary has vouched for that build, and no other.
    if let (true, Some(version)) = (pool.mixed && context.memory.pause_of(pool.state.name).is_some(), interrupted)
        && version >= pool.version
    {
        return version;
    }
    let to = pool.first_stop().map_or(to, |stop| to.min(stop));
    let to = last_patch_offered(context, pool, to)
        .filter(|offered| *offered > pool.version)
        .map_or(to, |offered| to.min(offered));
    interrupted.filter(|version| pool.mixed && *version <= ceiling).map_or(to, |interrupted| to.max(interrupted))
}

/// The limit of a roll to `to` that no spec asks for, and that only follows a patch of the control plane.
fn last_patch_offered(context: &Context, pool: &PoolUpgrade, to: Version) -> Option<Version> {
    let is_asked_for = (pool.is_rushed && pool.first_stop().is_some())
        || pool.state.mode != Mode::Following
        || context.spec.version.is_some_and(|floor| !floor.is_met_by(pool.version));
    let only_follows = to > pool.version && to.minor == pool.version.minor && !pool.mixed && !is_asked_for;
    context
        .observed
        .pool_outlooks
        .get(pool.state.name)
        .filter(|_| only_follows)?
        .last_patch_offered(pool.version, context.now)
}

fn step(context: &Context, pool: &PoolUpgrade, to: Version) -> Step {
    let (state, no_settings) = (pool.state, Object::new());
    let live = state.live.map_or(&no_settings, |live| &live.settings);
    let request = Request::update_pool(context.id, state.name, live, json!({"nodeVersion": to.to_string()}));
    let mut step = Step::new(StepKind::UpgradePool { from: pool.version, to }, Some(state.name), request);
    step.warning = if to == pool.goal.version { pool.goal.warning.clone() } else { None };
    let waits = [
        undo::halt(context, state.desired, to)
            .or_else(|| if pool.mixed { undo::halt_of_mixed_pool(context, state) } else { None })
            .or_else(|| undo::stop_in_gke(context, state.name, to)),
        if context.live.emulated.is_some_and(|emulated| to.minor > emulated) { route::soak(context) } else { None },
        last_patch_offered(context, pool, to).filter(|offered| *offered < to).map(|_| Wait::WithheldPatch(to)),
        if pool.last_roll.is_none() { undo::pause_after_cancel(context, state.name) } else { None },
    ];
    step.asked_by(state.object()).held(waits.into_iter().flatten())
}
