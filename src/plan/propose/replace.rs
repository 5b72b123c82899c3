//! `replacement: CreateBeforeDelete`. Every step follows from the live pools' names, so it resumes from anywhere.

use serde_json::{Value, json};

use super::{
    create,
    pools::{self, PoolState},
    resize, settings as updates,
};
use crate::{
    api::{Action, Impact, Reason},
    model::{DesiredPool, LiveCluster, LivePool, Request, State},
    plan::{PlanBuilder, Step, Subject, Wait, pool_name},
    settings::{self, Kind},
};

fn is_sound(builder: &PlanBuilder, pool: &LivePool) -> bool {
    matches!(pool.state, State::Running | State::Reconciling) || resize::has_recovered(builder, pool)
}

/// Of several, a sound one, and of those the one that the object stood for until now.
fn best<'a>(
    builder: &PlanBuilder,
    spec: &DesiredPool,
    pools: impl Iterator<Item = &'a LivePool>,
) -> Option<&'a LivePool> {
    pools.min_by_key(|pool| (!is_sound(builder, pool), spec.last_name.as_ref() != Some(&pool.name), &pool.name))
}

/// The member that the spec describes. `None` if a replacement is due.
pub fn current<'a>(builder: &PlanBuilder, spec: &DesiredPool, members: &[&'a LivePool]) -> Option<&'a LivePool> {
    if let ([only], false) = (members, spec.replaceable) {
        return Some(only);
    }
    let fits = |pool: &&LivePool| {
        let unfinished = pool.state == State::Provisioning && members.len() == 1;
        unfinished || settings::compare(Kind::Pool, &spec.settings, &pool.settings).immutable.is_empty()
    };
    let staying = || members.iter().copied().filter(|pool| pool.state != State::Stopping || members.len() == 1);
    let successor = pool_name::successor(spec);
    let found = staying().find(|pool| pool.name == successor).or_else(|| best(builder, spec, staying().filter(fits)));
    found.or_else(|| best(builder, spec, staying()).filter(|_| !spec.replaceable))
}

/// The member that does the object's work: the old one, until the new one runs.
pub fn serving<'a>(
    builder: &PlanBuilder,
    spec: &DesiredPool,
    members: &[&'a LivePool],
    current: Option<&'a LivePool>,
) -> Option<&'a LivePool> {
    current.filter(|pool| is_sound(builder, pool)).or_else(|| best(builder, spec, members.iter().copied()))
}

/// The steps that put an end to `old`.
pub fn propose(builder: &mut PlanBuilder, live: &LiveCluster, spec: &DesiredPool, old: &LivePool, all: &[PoolState]) {
    let current =
        all.iter().find(|nodes| nodes.is_current && nodes.object() == Some(&spec.object)).and_then(|nodes| nodes.live);
    let (after, wait) = if let Some(current) = current {
        (None, unsettled(builder, current))
    } else {
        let proposed = |step: &Step| step.action == Action::ReplacePool && step.object.as_ref() == Some(&spec.object);
        let Some(create) = builder.plan.steps.iter().position(proposed).or_else(|| create(builder, live, spec)) else {
            return;
        };
        (Some(create), None)
    };
    let names_it =
        |other: &&DesiredPool| other.object != spec.object && other.name == old.name && other.deleted.is_none();
    if let Some(other) = builder.desired.pools.iter().find(names_it) {
        let message = format!("pool {} is kept, since GkeNodePool {} names it too", old.name, other.object);
        return builder.stall(Subject::Pool(spec.object.clone()), Reason::DuplicatePool, message);
    }
    let respect_budgets = json!({"nodeDrainConfig": {"respectPdbDuringNodePoolDeletion": true}});
    let respect_budgets = respect_budgets.as_object().expect("it is an object");
    let mut before_deletion: Vec<_> = after.into_iter().collect();
    // GKE may refuse to update a pool that never came up, and such a pool has no pods to protect.
    if is_sound(builder, old) || old.state == State::Degraded {
        for change in settings::compare(Kind::Pool, respect_budgets, &old.settings).changes {
            let step = updates::pool_step(builder, live, spec, old, change).after(after).held(wait.clone());
            before_deletion.push(builder.push(step));
        }
    }
    let delete = pools::delete(builder, spec, old).after(before_deletion).held(wait);
    builder.push(Step { replaces: true, ..delete });
}

/// What keeps the new pool from taking over.
fn unsettled(builder: &PlanBuilder, pool: &LivePool) -> Option<Wait> {
    if builder.plan.memory.unfinished.contains_key(&pool.name) {
        return Some(Wait::for_unfinished(&pool.name));
    }
    let runs = is_sound(builder, pool) && !builder.observed.running().any(|operation| operation.is_on(&pool.name));
    (!runs).then(|| Wait::new(Reason::Replacing, format!("pool {} to run", pool.name)))
}

fn create(builder: &mut PlanBuilder, live: &LiveCluster, spec: &DesiredPool) -> Option<usize> {
    let old = live.pool(builder.plan.pool(&spec.object)?.serving.as_ref()?)?;
    let (control_plane, ceiling) = live.version.zip(pools::ceiling(builder, live))?;
    let size = resize::read(builder, spec, old)?.targets.iter().max().and_then(|size| u64::try_from(*size).ok());
    let count = spec.node_count.and_then(|count| count.try_into().ok()).or(size);
    let count = count.unwrap_or_else(|| create::initial_count(spec, live.zones().len()));

    // A following pool is born converged, which saves it a roll. Any other keeps its version.
    let follows =
        builder.plan.pool(&spec.object)?.following && super::undo::halts(builder, Some(spec), ceiling).is_none();
    let kept = old.version.filter(|old| !follows && *old <= ceiling && old.within_skew_of(control_plane));
    let version = match kept {
        Some(kept) => kept,
        None if old.version.is_some_and(|old| old > ceiling) => {
            let message =
                format!("pool {} is ahead of the control plane, and its replacement would be a downgrade", old.name);
            builder.transient_problem(Subject::Pool(spec.object.clone()), Reason::VersionAboveControlPlane, message);
            return None;
        }
        None => create::pool_version(builder, spec, control_plane, ceiling, live.channel()).version,
    };

    let name = pool_name::successor(spec);
    let mut body = settings::inherit(&spec.settings, &old.settings);
    body.extend(
        [("name", name.clone().into()), ("version", version.to_string().into()), ("initialNodeCount", count.into())]
            .map(|(field, value): (&str, Value)| (field.to_owned(), value)),
    );
    let mut step = Step::new(Action::ReplacePool, Some(&name), Impact::Nodes, Request::create_pool(builder.id(), body));
    step.differences = settings::compare(Kind::Pool, &spec.settings, &old.settings).immutable;
    step.raises_minor = old.version.is_some_and(|old| version.minor > old.minor);
    step.replaces = true;
    let step = step.going(&*old.name, &*name).identified_by(&Value::from(spec.settings.clone()).to_string());
    let step = step.asked_by(Some(&spec.object)).after(updates::prerequisites(builder, spec));
    Some(builder.push(step))
}
