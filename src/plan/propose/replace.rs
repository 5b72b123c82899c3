//! `replacement: CreateBeforeDelete`. Every step follows from the live pools' names, so it resumes from anywhere.

use serde_json::Value;

use super::{
    context::Context, delete, members::is_usable, new_pool, pool_state::PoolState, resize, settings::prerequisites,
    undo,
};
use crate::{
    api::{Action, Reason},
    model::{DesiredPool, LivePool, NotRead, PoolSpec, Request, State},
    plan::{
        PoolOutcome, Step, StepKind, Subject, Wait, builder::PlanBuilder, pool_name, step_kind::Deletion, wait::StepId,
    },
    settings::{self, Kind},
};

/// Proposes the successor of `old` if there is none yet, and then the deletion of `old`.
pub fn propose(
    context: &Context,
    builder: &mut PlanBuilder,
    spec: &PoolSpec,
    outcome: &PoolOutcome,
    old: &LivePool,
    pools: &[PoolState],
) -> Result<(), NotRead> {
    let successor =
        pools.iter().find(|pool| pool.is_current && pool.object() == Some(&spec.object)).and_then(|pool| pool.live);
    let (after, wait) = if let Some(successor) = successor {
        (None, wait_for_successor(context, successor))
    } else {
        let proposed = builder
            .find(|step| step.action() == Action::ReplacePool && step.object.as_ref() == Some(&spec.object))
            .next();
        let creation = if proposed.is_some() { proposed } else { create(context, builder, spec, outcome)? };
        let Some(creation) = creation else { return Ok(()) };
        (Some(creation), None)
    };
    let names_it =
        |other: &&DesiredPool| other.object != spec.object && other.name == old.name && other.deleted.is_none();
    if let Some(other) = context.desired.pools.iter().find(names_it) {
        let message = format!("pool {} is kept, since GkeNodePool {} names it too", old.name, other.object);
        builder.stall(Subject::Pool(spec.object.clone()), Reason::DuplicatePool, &message);
        return Ok(());
    }
    let mut before_deletion: Vec<_> = after.into_iter().collect();
    // An earlier successor that never came up has no pods to protect, and GKE may refuse to update it.
    let never_served = old.state == State::Error
        && !is_usable(context.observed, old)
        && outcome.serving.as_ref() != Some(&old.name)
        && old.name != spec.name
        && context.desired.pool(&spec.object).is_some_and(|pool| pool.last_name.as_ref() != Some(&old.name));
    if !never_served {
        for step in delete::budget_steps(context, spec, old) {
            before_deletion.push(builder.push(step.after(after).held(wait.clone())));
        }
    }
    builder.push(delete::pool_deletion(context, spec, old, Deletion::Replaced).after(before_deletion).held(wait));
    Ok(())
}

/// What keeps the new pool from taking over.
fn wait_for_successor(context: &Context, pool: &LivePool) -> Option<Wait> {
    if context.memory.unfinished(&pool.name).is_some() {
        return Some(Wait::UnfinishedRoll { pool: pool.name.clone() });
    }
    let runs =
        is_usable(context.observed, pool) && !context.observed.running().any(|operation| operation.is_on(&pool.name));
    (!runs).then(|| Wait::Successor { pool: pool.name.clone() })
}

fn create(
    context: &Context,
    builder: &mut PlanBuilder,
    spec: &PoolSpec,
    outcome: &PoolOutcome,
) -> Result<Option<StepId>, NotRead> {
    let live = context.live;
    let old = outcome.serving.as_ref().and_then(|name| live.pool(name));
    let (Some(old), Some(control_plane), Some(ceiling)) = (old, live.version, context.highest_pool_version()?) else {
        return Ok(None);
    };
    let Some(size) = resize::live_size(context, builder, spec, old) else { return Ok(None) };
    let size = size.targets.iter().max().and_then(|size| u64::try_from(*size).ok());
    let mut body = settings::inherit(&spec.settings, &old.settings);
    let count = spec.node_count.and_then(|count| count.try_into().ok());
    let count = count.or_else(|| settings::required_node_count(&body)).or(size);
    let count = count.unwrap_or_else(|| new_pool::initial_count(spec, live.zones().len()));

    // A following pool is created at the control plane's version, which saves it a roll. Any other keeps its version.
    let follows =
        outcome.following && undo::halting_annotation(context, context.desired.pool(&spec.object), ceiling).is_none();
    let kept = old.version.filter(|old| !follows && *old <= ceiling && old.within_skew_of(control_plane));
    let version = match kept {
        Some(kept) => kept,
        None if old.version.is_some_and(|old| old > ceiling) => {
            let message =
                format!("pool {} is ahead of the control plane, and its replacement would be a downgrade", old.name);
            builder.transient_problem(Subject::Pool(spec.object.clone()), Reason::VersionAboveControlPlane, &message);
            return Ok(None);
        }
        None => new_pool::version(context.observed, spec, control_plane, ceiling, live.channel())?.version,
    };

    let name = pool_name::successor(spec);
    body.extend(
        [("name", name.clone().into()), ("version", version.to_string().into()), ("initialNodeCount", count.into())]
            .map(|(field, value): (&str, Value)| (field.to_owned(), value)),
    );
    let request = Request::create_pool(context.id, settings::with_defaults(Kind::Pool, body));
    let raises_minor = old.version.is_some_and(|old| version.minor > old.minor);
    let mut step =
        Step::new(StepKind::ReplacePool { old: old.name.clone(), version, raises_minor }, Some(&name), request);
    step.differences = settings::compare(Kind::Pool, &spec.settings, &old.settings).immutable;
    let step = step.identified_by(&Value::from(spec.settings.clone()).to_string());
    Ok(Some(builder.push(step.asked_by(Some(&spec.object)).after(prerequisites(builder, spec)))))
}
