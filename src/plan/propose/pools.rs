//! Each pool's own steps, other than those for its version.

use super::{
    bootstrap,
    context::Context,
    delete, new_pool,
    pool_state::{PoolState, has_known_error},
    replace, resize,
    settings::{immutable_message, pool_step, prerequisites},
    undo,
};
use crate::{
    api::{BOOTSTRAP_POOL, Impact, Reason},
    model::{FailureKind, LivePool, NotRead, PoolSpec, State},
    plan::{PoolOutcome, Problem, Subject, builder::PlanBuilder},
    settings::{self, Kind},
};

/// Creates, deletes, resizes, and the updates that roll no nodes. Returns the pools with what is left for their rolls.
pub fn propose<'a>(
    context: &Context,
    builder: &mut PlanBuilder,
    mut pools: Vec<PoolState<'a>>,
) -> Result<Vec<PoolState<'a>>, NotRead> {
    for pool in &mut pools {
        let Some(desired) = pool.desired else { continue };
        match (desired.deleted, desired.valid_spec(), pool.live) {
            (Some(deleted), _, Some(live)) => delete::pool(context, builder, desired, live, deleted),
            (None, Some(spec), None) => create(context, builder, spec, pool)?,
            (None, Some(spec), Some(live)) if pool.is_current => update(context, builder, spec, live, pool),
            _ => {}
        }
    }
    if context.live.pool(BOOTSTRAP_POOL).is_some() {
        let others = pools.iter().filter(|pool| pool.name != BOOTSTRAP_POOL);
        let others = others.filter(|pool| pool.desired.is_none_or(|desired| desired.deleted.is_none()));
        let settings =
            others.filter_map(|pool| pool.live.map(|live| &live.settings).or(pool.spec().map(|spec| &spec.settings)));
        bootstrap::propose_removal(builder, context.id, &settings.collect::<Vec<_>>());
    }
    Ok(pools)
}

fn create(context: &Context, builder: &mut PlanBuilder, spec: &PoolSpec, pool: &mut PoolState) -> Result<(), NotRead> {
    let live = context.live;
    let Some((control_plane, ceiling)) = live.version.zip(context.highest_pool_version()?) else {
        let message = format!("no version for a new pool can be told from {:?}", live.text("currentMasterVersion"));
        builder.transient_problem(Subject::Pool(spec.object.clone()), Reason::UnknownVersion, &message);
        return Ok(());
    };
    let version = new_pool::version(context.observed, spec, control_plane, ceiling, live.channel())?;
    pool.version = Some(version.version);
    let spelling = (version.version == control_plane).then(|| live.text("currentMasterVersion"));
    let step = new_pool::step(context.id, spec, version, spelling, live.zones().len());
    pool.after.push(builder.push(step.after(prerequisites(builder, spec))));
    Ok(())
}

fn update(context: &Context, builder: &mut PlanBuilder, spec: &PoolSpec, live: &LivePool, pool: &mut PoolState) {
    let subject = || Subject::Pool(spec.object.clone());
    if !has_known_error(context, live)
        && let Some(message) = context.observed.trouble(Some(live))
    {
        builder.problem(match FailureKind::shortage(&message) {
            Some(shortage) => Problem::transient(subject(), shortage.reason(), &message).polled(),
            None => Problem::transient(subject(), Reason::PoolError, &message),
        });
    }
    // GKE fills a pool in as it goes, so there is nothing to compare yet.
    if matches!(live.state, State::Provisioning | State::Stopping) || context.live.state == State::Provisioning {
        return;
    }
    if let Some(state) = State::unknown(&live.settings) {
        let message = format!("GKE reports the pool as {state:?}, which this release does not know");
        builder.transient_problem(subject(), Reason::UnknownState, &message);
    }
    let mut comparison = settings::compare(Kind::Pool, &spec.settings, &live.settings);
    if !comparison.immutable.is_empty() {
        let remedy =
            if pool.desired.is_some_and(|desired| desired.replaceable) || context.memory.was_created_from(live, spec) {
                "The pool was created from these settings, and a new one would differ too: write them as GKE does"
            } else {
                "Revert the change, or set replacement: CreateBeforeDelete"
            };
        builder.stall(subject(), Reason::ImmutableField, &immutable_message(&comparison.immutable, remedy));
    }
    for conflict in settings::remove_conflicts(Kind::Pool, &spec.settings, &live.settings, &mut comparison.changes) {
        builder.stall(subject(), Reason::InvalidSpec, conflict.message);
    }
    for change in comparison.changes {
        if change.impact == Impact::None {
            builder.push(pool_step(context, spec, live, change));
        } else {
            pool.rolls.push(change);
        }
    }
    // These settings govern a roll, so they go before any.
    for setting in ["upgradeSettings", "maintenancePolicy"] {
        pool.after.extend(builder.updating(Some(&live.name), setting));
    }
    resize::propose(context, builder, spec, live);
}

/// The updates that roll nodes, and replacements.
pub fn propose_rolls(
    context: &Context,
    builder: &mut PlanBuilder,
    pools: &[PoolState],
    outcomes: &[PoolOutcome],
) -> Result<(), NotRead> {
    for pool in pools {
        let Some((desired, live)) = pool.desired.zip(pool.live) else { continue };
        let Some(spec) = desired.active_spec() else { continue };
        for change in &pool.rolls {
            let step = pool_step(context, spec, live, change.clone()).after(pool.after.iter().copied());
            let earlier = change.after.iter().flat_map(|setting| builder.updating(Some(&live.name), setting));
            let waits = [undo::halt_of_mixed_pool(context, pool), undo::pause_after_cancel(context, &live.name)];
            builder.push(step.after(earlier).after(prerequisites(builder, spec)).held(waits.into_iter().flatten()));
        }
        let outcome = outcomes.iter().find(|outcome| outcome.object == spec.object);
        if !pool.is_current
            && desired.replaceable
            && let Some(outcome) = outcome
        {
            replace::propose(context, builder, spec, outcome, live, pools)?;
        }
    }
    Ok(())
}
