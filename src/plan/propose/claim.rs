//! A new GkeNodePool may have a live pool's name by accident. It does not get to shrink or replace that pool unasked.

use serde_json::Value;

use super::{context::Context, pool_state::PoolState};
use crate::{
    model::{LivePool, PoolSpec, State},
    plan::{Plan, PoolOutcome, builder::PlanBuilder, input::Input, memory, pool_name},
    settings::{self, Kind, Object, path},
};

/// What taking over a live pool would cost it.
enum Cost {
    Nothing,
    /// A verb phrase, such as "shrink pool general".
    Loss(String),
    /// The spec is invalid, or a read failed. The next plan decides.
    Unknown,
}

/// Marks each step of a new object that would shrink or replace its pool, so that the approval gate holds them all.
/// The object has no claim on the pool until they are approved.
pub fn review(context: &Context, builder: &mut PlanBuilder, pools: &[PoolState], outcomes: &mut [PoolOutcome]) {
    for outcome in outcomes {
        let is_new =
            |pool: &&PoolState| pool.desired.is_some_and(|desired| desired.is_new && desired.object == outcome.object);
        let mut costs: Vec<_> = pools.iter().filter(is_new).map(|pool| cost(context, pool)).collect();
        // The edit that ends a stall, such as switching the autoscaler off, may be the one that shrinks the pool.
        if !costs.is_empty() && !outcome.members.is_empty() && builder.is_stalled(&outcome.object) {
            costs.push(Cost::Unknown);
        }
        outcome.unclaimed = costs.iter().any(|cost| !matches!(cost, Cost::Nothing));
        let Some(Cost::Loss(loss)) = costs.iter().find(|cost| matches!(cost, Cost::Loss(_))) else { continue };
        for step in builder.steps_of(&outcome.object) {
            step.takes_over =
                Some(format!("the new GkeNodePool {} would {loss}, which it did not create", outcome.object));
        }
    }
}

/// The plan's pools, of which those whose steps are all approved have now claimed theirs.
pub fn with_approved_claims(input: &Input, plan: &Plan) -> Vec<PoolOutcome> {
    let is_approved = |object: &String| {
        let mut steps = plan
            .steps
            .iter()
            .filter(|step| step.takes_over.is_some() && step.object.as_ref() == Some(object))
            .peekable();
        steps.peek().is_some() && steps.all(|step| memory::is_granted(input, step, |annotations| &annotations.approve))
    };
    plan.pools
        .iter()
        .map(|pool| PoolOutcome { unclaimed: pool.unclaimed && !is_approved(&pool.object), ..pool.clone() })
        .collect()
}

fn cost(context: &Context, pool: &PoolState) -> Cost {
    let Some((desired, live)) = pool.desired.zip(pool.live).filter(|(desired, _)| desired.deleted.is_none()) else {
        return Cost::Nothing;
    };
    let Some(spec) = desired.valid_spec() else { return Cost::Unknown };
    if !pool.is_current {
        // A successor that is named for this very spec shows that the replacement was begun on purpose.
        let has_begun = context.live.pool(&pool_name::successor(spec)).is_some();
        return if desired.replaceable && !has_begun {
            Cost::Loss(format!("replace pool {}", live.name))
        } else {
            Cost::Nothing
        };
    }
    if live.state == State::Provisioning {
        return Cost::Unknown;
    }
    let size = context.observed.sizes.get(&live.name);
    let largest_zone = size.and_then(|size| size.as_ref().ok()?.targets.iter().max().copied().map(i64::from));
    if loses_a_zone(spec, live) || lowers_size(spec, live, largest_zone) {
        return Cost::Loss(format!("shrink pool {}", live.name));
    }
    if size.is_some_and(Result::is_err) { Cost::Unknown } else { Cost::Nothing }
}

fn loses_a_zone(spec: &PoolSpec, live: &LivePool) -> bool {
    let wanted = zones(&spec.settings);
    !wanted.is_empty() && zones(&live.settings).iter().any(|zone| !wanted.contains(zone))
}

fn lowers_size(spec: &PoolSpec, live: &LivePool, largest_zone: Option<i64>) -> bool {
    if spec.node_count.is_some_and(|count| Some(i64::from(count)) < largest_zone) {
        return true;
    }
    let changes = settings::compare(Kind::Pool, &spec.settings, &live.settings).changes;
    if !path::is_true(&spec.settings, "autoscaling.enabled")
        || changes.iter().all(|change| change.setting != "autoscaling")
    {
        return false;
    }
    // An autoscaler that is switched on removes the nodes that it finds idle.
    if !live.is_autoscaled() {
        return true;
    }
    let zones = i64::try_from(zones(&live.settings).len().max(1)).unwrap_or(1);
    let number = |settings: &Object, field: &str| path::get(settings, "autoscaling")[field].as_i64();
    let has_totals = |settings: &Object| number(settings, "totalMaxNodeCount") > Some(0);
    // Totals and bounds for each zone exclude each other, so going from one to the other drops the old bounds.
    let drops_the_rest = (has_totals(&spec.settings) && !has_totals(&live.settings))
        || (number(&spec.settings, "maxNodeCount") > Some(0) && has_totals(&live.settings));
    [("minNodeCount", "totalMinNodeCount"), ("maxNodeCount", "totalMaxNodeCount")].into_iter().any(|(each, total)| {
        let bound = |settings: &Object| number(settings, each).map(|each| each * zones).max(number(settings, total));
        let wanted = bound(&spec.settings).or(drops_the_rest.then_some(0));
        wanted.is_some_and(|wanted| Some(wanted) < bound(&live.settings))
    })
}

fn zones(settings: &Object) -> &[Value] {
    path::get(settings, "locations").as_array().map_or(&[], Vec::as_slice)
}
