//! A DaemonSet must run on the nodes that replace its own. One that wants no pod any more looks well by its own status.

use std::collections::BTreeMap;

use super::{
    baseline::{Daemons, Trouble},
    moves,
    scope::StepScope,
    view::{Health, Place, View, symptom},
};
use crate::model::{
    evidence::{Symptom, SymptomKind},
    workloads::{Cause, Shape, Workload},
};

pub fn begin(view: &View, workload: &Workload, step: &StepScope, trouble: &mut Trouble) {
    if workload.shape != Shape::Daemons {
        return;
    }
    let mut pools = BTreeMap::<&str, (usize, usize)>::new();
    for (pod, place) in view.placed(workload).filter(|(_, place)| step.drains(&place.node.pool)) {
        if place.new_in.is_none_or(|step| !step.is_open()) {
            let (all, sick) = pools.entry(&place.node.pool).or_default();
            (*all, *sick) = (*all + 1, *sick + usize::from(matches!(view.health(pod), Health::Sick(_))));
        }
    }
    for (pool, (count, sick)) in pools {
        trouble.daemons.entry(pool.to_owned()).or_insert(Daemons { count, was_sick: sick * 2 > count });
    }
}

/// A template that has newly run well may select other nodes, so the count then starts again from where it runs.
pub fn missing(
    view: &View,
    workload: &Workload,
    trouble: &mut Trouble,
    is_judged: bool,
    has_new_template: bool,
) -> Option<Symptom> {
    let is_harmed = trouble.harmed_by.is_some();
    let (mut found, mut by_pool) = (None, BTreeMap::<&str, usize>::new());
    view.placed(workload).for_each(|(_, place)| *by_pool.entry(&place.node.pool).or_default() += 1);
    let places = workload.pods.iter().filter(|pod| pod.is_live()).filter_map(|pod| view.place(pod.node));
    let on_lost_nodes: Vec<_> = places.filter(|place| place.is_lost).map(|place| &*place.node.pool).collect();
    for (pool, daemons) in &mut trouble.daemons {
        let Some(step) = view.scope.drainer_of(pool) else { continue };
        let is_in_it = |other: &str| other == pool || step.successor.as_deref() == Some(other);
        let running: usize = by_pool.iter().filter(|(pool, _)| is_in_it(pool)).map(|(_, count)| count).sum();
        let lost = moves::new_departures(view, workload).filter(|gone| gone.cause == Cause::Lost && gone.pool == *pool);
        daemons.count = daemons.count.saturating_sub(lost.count());
        let lingering = on_lost_nodes.iter().filter(|other| *other == pool).count();
        if has_new_template && !is_harmed {
            daemons.count = daemons.count.min(running);
        }
        let nodes = || {
            view.places
                .iter()
                .filter(|place| is_in_it(&place.node.pool) && !place.is_lost && place.node.unready.is_none())
        };
        let is_short = running + lingering < daemons.count && running < nodes().count();
        let has_new_nodes = || is_harmed || nodes().any(|place| place.new_in.is_some_and(StepScope::is_open));
        if is_short
            && is_judged
            && workload.desired.is_some()
            && has_new_nodes()
            && !has_variant(view, workload, pool, step)
        {
            found = Some(&*step.key);
        }
    }
    let mut unscheduled = workload.pods.iter().filter(|pod| pod.is_live() && pod.node.is_none());
    let refusal = workload.refusal.as_ref().map(|(_, refusal)| &**refusal);
    let cause = refusal.or_else(|| unscheduled.find_map(|pod| pod.reason.as_deref()));
    let reason = cause.unwrap_or("it does not run on the nodes that replaced its own; check its node selector");
    Some(symptom(workload.id, SymptomKind::Down, &workload.name, reason, Some(found?)))
}

/// Whether a DaemonSet of nearly the same name runs on the new nodes in its place, as GKE's do for each size of machine.
fn has_variant(view: &View, workload: &Workload, pool: &str, step: &StepScope) -> bool {
    let is_new_there = |place: Place| place.new_in.is_some() && step.new_pool().unwrap_or(pool) == place.node.pool;
    let takes_its_place = |(other, old_pools): &(&Workload, Vec<String>)| {
        are_variants(&workload.name, &other.name)
            && !old_pools.iter().any(|old| old == pool)
            && view.placed(other).any(|(_, place)| is_new_there(place))
    };
    view.daemon_sets.iter().any(takes_its_place)
}

/// They share a namespace, and the first word of the name.
fn are_variants(one: &str, other: &str) -> bool {
    fn family(workload: &str) -> Option<(&str, &str)> {
        let (namespace, name) = workload.split_once('/')?;
        Some((namespace, name.split('-').find(|word| *word != "gke")?))
    }
    one != other && family(one) == family(other)
}
