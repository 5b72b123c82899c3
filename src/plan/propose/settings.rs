//! Steps for changed settings, in the order that GKE needs them.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{context::Context, maintenance, pool_state::PoolState};
use crate::{
    api::Reason,
    model::{ClusterId, LivePool, PoolSpec, Request, State, exclusion},
    plan::{Step, Subject, builder::PlanBuilder, wait::StepId},
    settings::{self, Change, Difference, Kind, OWN_EXCLUSION, Object, POD_RANGES, path},
    text,
};

/// The cluster's steps whose place depends on the upgrade.
#[derive(Default)]
pub struct Deferred {
    pub channel: Option<Step>,
    pub maintenance: Option<Step>,
}

pub fn propose_for_cluster(context: &Context, builder: &mut PlanBuilder, pools: &[PoolState]) -> Deferred {
    let live = context.live;
    let mut deferred = Deferred::default();
    if live.state == State::Provisioning {
        return deferred;
    }
    let spec = &context.spec.settings;
    let has_exclusion = context.memory.exclusion(&context.desired.cluster, live).is_some();
    let without_it = has_exclusion.then(|| exclusion::without_ours(&live.settings));
    let mut comparison = settings::compare(Kind::Cluster, spec, without_it.as_ref().unwrap_or(&live.settings));
    maintenance::remove_window(context, &mut comparison.changes);
    if !comparison.immutable.is_empty() {
        let message = immutable_message(&comparison.immutable, "Revert the change, or create another cluster");
        builder.stall(Subject::Cluster, Reason::ImmutableField, &message);
    }
    for conflict in settings::remove_conflicts(Kind::Cluster, spec, &live.settings, &mut comparison.changes) {
        builder.stall(Subject::Cluster, Reason::InvalidSpec, conflict.message);
    }
    for mut change in comparison.changes {
        let setting = change.setting;
        if setting == maintenance::SETTING && has_exclusion {
            path::set(&mut change.fields, OWN_EXCLUSION, path::get(&live.settings, OWN_EXCLUSION).clone());
        }
        if setting == "locations" && !may_move_zones(context, builder, pools) {
            continue;
        }
        let mut after: Vec<_> = change.after.iter().flat_map(|first| builder.updating(None, first)).collect();
        for step in cluster_steps(context.id, &live.settings, change) {
            match setting {
                "releaseChannel" => deferred.channel = Some(step),
                maintenance::SETTING => deferred.maintenance = Some(step),
                _ => after = vec![builder.push(step.after(after))],
            }
        }
    }
    deferred
}

/// One step, or two for the lists that GKE will not add to and take from in one call.
pub fn cluster_steps(id: &ClusterId, live: &Object, change: Change) -> Vec<Step> {
    let step = |change: Change| {
        let request = Request::change(id, live, None, &change);
        Step::update(None, change, request)
    };
    if !matches!(change.setting, "locations" | POD_RANGES) {
        return vec![step(change)];
    }
    let difference = &change.differences[0];
    let names = |list: &Value| -> BTreeSet<String> {
        list.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect()
    };
    let (old, new) = (names(&difference.live), names(&difference.wanted));
    let both = &old | &new;
    let stage = |(from, to): (&BTreeSet<String>, &BTreeSet<String>)| {
        let (field, value) = match change.setting {
            "locations" => ("desiredLocations", json!(to)),
            _ if from.is_subset(to) => ("additionalPodRangesConfig", json!({"podRangeNames": to - from})),
            _ => ("removedAdditionalPodRangesConfig", json!({"podRangeNames": from - to})),
        };
        let differences = vec![Difference { path: difference.path, live: json!(from), wanted: json!(to) }];
        step(Change { differences, fields: Object::from_iter([(field.to_owned(), value)]), ..change.clone() })
    };
    [(&old, &both), (&both, &new)].into_iter().filter(|(from, to)| from != to).map(stage).collect()
}

/// A cluster's `locations` overwrites those of every pool.
fn may_move_zones(context: &Context, builder: &mut PlanBuilder, pools: &[PoolState]) -> bool {
    fn declared<'a>(pool: &PoolState<'a>) -> BTreeSet<&'a str> {
        pool.spec().into_iter().flat_map(|spec| path::texts(&spec.settings, "locations")).collect()
    }
    let target: BTreeSet<_> = path::texts(&context.spec.settings, "locations").collect();
    let has_its_own = |pool: &&PoolState| {
        pool.live.map(LivePool::zones).is_some_and(|zones| {
            (zones != context.live.zones() && zones != target)
                || (!declared(pool).is_empty() && declared(pool) != target)
        })
    };
    let in_the_way: Vec<_> = pools.iter().filter(has_its_own).collect();
    if in_the_way.is_empty() {
        return true;
    }
    let names = text::list(in_the_way.iter().map(|pool| pool.name));
    let message =
        format!("changing spec.locations would overwrite the zones of these pools, which have their own: {names}");
    let gives_them_up =
        |pool: &&PoolState| pool.desired.is_some_and(|desired| desired.deleted.is_some() || declared(pool) == target);
    if in_the_way.iter().all(gives_them_up) {
        builder.transient_problem(Subject::Cluster, Reason::PoolsHaveOwnZones, &message);
    } else {
        builder.stall(Subject::Cluster, Reason::PoolsHaveOwnZones, &message);
    }
    false
}

pub fn pool_step(context: &Context, spec: &PoolSpec, pool: &LivePool, change: Change) -> Step {
    let request = Request::change(context.id, &context.live.settings, Some((&pool.name, &pool.settings)), &change);
    Step::update(Some(&pool.name), change, request).asked_by(Some(&spec.object))
}

/// The cluster's steps without which GKE refuses this pool's settings.
pub fn prerequisites(builder: &PlanBuilder, pool: &PoolSpec) -> Vec<StepId> {
    settings::cluster_settings_needed_by(&pool.settings).flat_map(|setting| builder.updating(None, setting)).collect()
}

pub fn immutable_message(differences: &[Difference], remedy: &str) -> String {
    format!("GKE cannot change {}. {remedy}", text::list(differences))
}
