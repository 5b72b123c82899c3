//! The deletions that deleted objects ask for, and when such an object has nothing left in GKE.

use jiff::Timestamp;

use super::{context::Context, members::is_usable, settings::pool_step};
use crate::{
    api::{Action, Impact, Reason},
    model::{DesiredPool, LiveCluster, LivePool, OperationKind, Request, State},
    plan::{Problem, Step, Subject, Wait, builder::PlanBuilder, input::Input, outcome::Release, pool_name},
    settings::{self, Change, Kind, Object, path},
};

const RESPECT_BUDGETS: &str = "nodeDrainConfig.respectPdbDuringNodePoolDeletion";

/// What makes GKE respect disruption budgets when it deletes the pool. Empty if it already does.
pub fn respect_budgets(pool: &LivePool) -> Vec<Change> {
    let mut wanted = Object::new();
    path::set(&mut wanted, RESPECT_BUDGETS, true.into());
    settings::compare(Kind::Pool, &wanted, &pool.settings).changes
}

pub fn cluster(input: &Input, builder: &mut PlanBuilder, live: &LiveCluster, deleted: Timestamp) {
    let step = Step::new(Action::DeleteCluster, None, Impact::Destroy, Request::delete_cluster(input.id()));
    let wait = grace(deleted + input.desired.cluster.grace_period, input.now, "cluster");
    builder.push(step.identified_by(live.text("id")).held(wait));
}

pub fn pool(context: &Context, builder: &mut PlanBuilder, desired: &DesiredPool, live: &LivePool, deleted: Timestamp) {
    // The field may have been set only now, in answer to the warning. GKE may refuse to update a pool that is broken.
    let spec = desired.valid_spec().filter(|spec| path::is_true(&spec.settings, RESPECT_BUDGETS));
    let mut before = Vec::new();
    if let Some(spec) = spec.filter(|_| is_usable(context.observed, live) || live.state == State::Degraded) {
        for change in respect_budgets(live) {
            before.push(builder.push(pool_step(context, spec, live, change)));
        }
    }
    let step =
        Step { warning: budget_warning(desired, live), ..Step::delete_pool(context.id, &live.name, &desired.object) };
    builder.push(step.after(before).held(grace(deleted + context.desired.cluster.grace_period, context.now, "pool")));
}

/// A spec that sets the field to false has made its choice.
pub fn budget_warning(desired: &DesiredPool, live: &LivePool) -> Option<String> {
    let is_chosen = desired.valid_spec().is_some_and(|spec| path::get(&spec.settings, RESPECT_BUDGETS).is_boolean());
    (desired.deletes && !is_chosen && !path::is_true(&live.settings, RESPECT_BUDGETS)).then(|| {
        format!("deleting pool {} ignores disruption budgets, unless spec.{RESPECT_BUDGETS} is true", live.name)
    })
}

/// Objects that are renamed or deleted together reach us one at a time.
fn grace(until: Timestamp, now: Timestamp, noun: &str) -> Option<Wait> {
    let what = format!(
        "the grace period to end at {until:.0}; to spare the {noun}, set deletionPolicy: Orphan on the deleted object, or \
         apply another that names it"
    );
    (now < until).then(|| Wait::new(Reason::Deleting, what).until(until))
}

/// Keeps a deleted object while its create call may still take effect. `pool` is `None` for the cluster.
pub fn lost_create(input: &Input, pool: Option<&DesiredPool>) -> Option<Problem> {
    pool.map_or(input.desired.cluster.deleted, |pool| pool.deleted)?;
    let until = input.memory.lost_create(pool.map(|pool| &*pool.name))?;
    let is_there = |live: &LiveCluster| {
        pool.is_none_or(|pool| live.pools.iter().any(|it| pool_name::belongs(&it.name, &pool.name)))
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
