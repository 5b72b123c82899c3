//! The deletions that deleted objects ask for, and when such an object has nothing left in GKE.

use jiff::Timestamp;

use super::{context::Context, members::is_usable, settings::pool_step};
use crate::{
    api::Reason,
    model::{Annotations, DesiredPool, LiveCluster, LivePool, OperationKind, PoolSpec, Request, State},
    plan::{
        Problem, Step, StepKind, Subject, Wait, builder::PlanBuilder, input::Input, outcome::Release, pool_name,
        step_kind::Deletion,
    },
    settings::{self, Kind, Object, path},
};

const RESPECT_BUDGETS: &str = "nodeDrainConfig.respectPdbDuringNodePoolDeletion";

/// The update that has GKE respect disruption budgets when it deletes the pool, unless the spec says not to.
/// Empty if the pool is already set so.
pub fn budget_steps(context: &Context, spec: &PoolSpec, pool: &LivePool) -> Vec<Step> {
    if pool.state == State::Stopping {
        return Vec::new();
    }
    let mut wanted = Object::new();
    path::set(&mut wanted, RESPECT_BUDGETS, (!ignores_budgets(spec)).into());
    let note = (!is_usable(context.observed, pool)).then(|| {
        format!(
            "if GKE will not update this pool, set spec.{RESPECT_BUDGETS} to false to delete it regardless of budgets"
        )
    });
    let changes = settings::compare(Kind::Pool, &wanted, &pool.settings).changes;
    changes.into_iter().map(|change| Step { note: note.clone(), ..pool_step(context, spec, pool, change) }).collect()
}

fn ignores_budgets(spec: &PoolSpec) -> bool {
    *path::get(&spec.settings, RESPECT_BUDGETS) == false
}

pub fn pool_deletion(context: &Context, spec: &PoolSpec, pool: &LivePool, why: Deletion) -> Step {
    let warning = ignores_budgets(spec).then(|| {
        format!("deleting pool {} ignores disruption budgets, since spec.{RESPECT_BUDGETS} is false", pool.name)
    });
    Step { warning, ..Step::delete_pool(context.id, &pool.name, why).asked_by(Some(&spec.object)) }
}

pub fn cluster(input: &Input, builder: &mut PlanBuilder, live: &LiveCluster, deleted: Timestamp) {
    let cluster = &input.desired.cluster;
    let step = Step::new(StepKind::DeleteCluster, None, Request::delete_cluster(input.id()));
    let step = step.identified_by(live.text("id")).held(confirmation(&cluster.annotations, "cluster"));
    builder.push(step.held(grace(deleted + cluster.grace_period, input.now, "cluster")));
}

pub fn pool(context: &Context, builder: &mut PlanBuilder, desired: &DesiredPool, live: &LivePool, deleted: Timestamp) {
    // An invalid spec has not said that budgets may be ignored.
    let defaults = PoolSpec { object: desired.object.clone(), name: desired.name.clone(), ..PoolSpec::default() };
    let spec = desired.valid_spec().unwrap_or(&defaults);
    let waits = [
        confirmation(&desired.annotations, "pool"),
        grace(deleted + context.desired.cluster.grace_period, context.now, "pool"),
    ];
    let waits = || waits.iter().flatten().cloned();
    // Until it is confirmed, the deletion is the next step that status should name.
    let updates = if desired.annotations.confirms_deletion { budget_steps(context, spec, live) } else { Vec::new() };
    let updates: Vec<_> = updates.into_iter().map(|step| builder.push(step.held(waits()))).collect();
    // Its digest differs from that of a replacement's deletion, whose approval must not cover this one.
    let step = pool_deletion(context, spec, live, Deletion::ObjectDeleted).identified_by("no successor");
    builder.push(step.after(updates).held(waits()));
}

/// Much deletes an object that nobody meant to: a forced apply, a prune, the deletion of its namespace.
fn confirmation(annotations: &Annotations, resource: &'static str) -> Option<Wait> {
    (!annotations.confirms_deletion).then_some(Wait::Confirmation { resource })
}

/// Objects that are renamed or deleted together reach us one at a time.
fn grace(until: Timestamp, now: Timestamp, resource: &'static str) -> Option<Wait> {
    (now < until).then_some(Wait::DeletionGrace { resource, until })
}

/// Keeps a deleted object while its create call may still take effect. `pool` is `None` for the cluster.
pub fn lost_create(input: &Input, pool: Option<&DesiredPool>) -> Option<Problem> {
    pool.map_or(input.desired.cluster.deleted, |pool| pool.deleted)?;
    let until = input.memory.lost_create(pool.map(|pool| &*pool.name))?;
    let is_there = |live: &LiveCluster| {
        pool.is_none_or(|pool| live.pools.iter().any(|live_pool| pool_name::belongs(&live_pool.name, &pool.name)))
    };
    if input.observed.cluster.as_ref().is_some_and(is_there) {
        return None;
    }
    let subject = pool.map_or(Subject::Cluster, |pool| Subject::Pool(pool.object.clone()));
    let message = format!("A create call got no answer. Waiting until {until:.0} to delete what it may still make");
    Some(Problem { until: Some(until), ..Problem::transient(subject, Reason::Deleting, &message) })
}

/// Whether GKE has, or is making, a cluster that is ours. A create can be under way before a GET shows the cluster.
pub fn may_have_a_cluster(input: &Input) -> bool {
    match &input.observed.cluster {
        Some(live) => live.owner() == Some(&input.desired.cluster.owner),
        None => input.observed.is_running(&OperationKind::CreateCluster) || input.memory.lost_create(None).is_some(),
    }
}

/// Whether a pool object's finalizer can go, given what its own part of the plan `proposed`.
pub fn release(input: &Input, pool: &DesiredPool, proposed: Option<Release>) -> Option<Release> {
    let stays = |live: &LivePool| {
        let is_going = live.state == State::Stopping || input.memory.may_be_deleting(Some(&live.name));
        pool_name::belongs(&live.name, &pool.name) && !is_going
    };
    match proposed {
        // The event for an orphaned pool says that nothing is deleted.
        Some(Release::Orphaned(_)) if !input.observed.cluster.iter().flat_map(|live| &live.pools).any(stays) => {
            Some(Release::NothingLeft)
        }
        Some(Release::NothingLeft) if lost_create(input, Some(pool)).is_some() => None,
        Some(release) => Some(release),
        None => (pool.deleted.is_some() && !may_have_a_cluster(input)).then_some(Release::NothingLeft),
    }
}
