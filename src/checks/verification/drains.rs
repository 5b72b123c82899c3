//! Drains that a disruption budget blocks.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{
    baseline::Table,
    scope::Stage,
    view::{View, symptom},
};
use crate::{
    api::Check,
    model::{
        evidence::{Symptom, SymptomKind},
        workloads::{Node, Phase, Pod, Shape, Workload},
    },
    text,
};

/// GKE waits this long for a node's budgets, and then deletes its pods.
const GKES_PATIENCE_MILLIS: i64 = 3_600_000;
const MAX_BUDGETS: usize = 10;

struct Hold<'a> {
    workload: &'a Workload,
    pod: &'a Pod,
    node: &'a Node,
    step: &'a str,
}

pub fn blocked(view: &View, table: &Table) -> Vec<Symptom> {
    let (mut holds, mut untouched) = (Vec::new(), HashSet::new());
    for workload in view.snapshot.workloads.iter().filter(|workload| workload.shape != Shape::Daemons) {
        for (pod, place) in view.placed(workload).filter(|(_, place)| place.node.cordoned) {
            let step = view.scope.drainer_of(&place.node.pool);
            let Some(step) = step.filter(|step| step.stage == Stage::Draining && step.pool.is_some()) else { continue };
            match pod.budgets {
                // Kubernetes evicts no pod that two budgets cover.
                [Some(first), second] if second.is_some() || !view.snapshot.budgets[first as usize].allows_eviction => {
                    holds.push((first, Hold { workload, pod, node: place.node, step: &step.key }));
                }
                _ => drop(untouched.insert(place.node.id)),
            }
        }
    }
    // A node that still has a pod that could go at once is only cordoned.
    holds.retain(|(_, hold)| !untouched.contains(&hold.node.id));
    holds.sort_by_key(|(_, hold)| std::cmp::Reverse((table.cordoned.contains(&hold.node.boot), hold.node.id)));
    let holds: BTreeMap<_, _> = holds.into_iter().collect();

    let mut covered = HashMap::<u32, Vec<&Pod>>::new();
    for pod in view.snapshot.workloads.iter().filter(|_| !holds.is_empty()).flat_map(|workload| &workload.pods) {
        for index in pod.budgets.into_iter().flatten().filter(|index| holds.contains_key(index)) {
            covered.entry(index).or_default().push(pod);
        }
    }
    let mut found: Vec<_> =
        holds.iter().map(|(index, hold)| describe(view, table, *index, hold, &covered[index])).collect();
    found.sort_by_key(|symptom| (symptom.origin.is_allowed, symptom.respite_millis));
    found.truncate(MAX_BUDGETS);
    found
}

fn describe(view: &View, table: &Table, index: u32, hold: &Hold, covered: &[&Pod]) -> Symptom {
    let budget = &view.snapshot.budgets[index as usize];
    let object = format!("{}/{}", budget.namespace, budget.name);
    // A budget that lets pods go one at a time is only slow. Its clock starts again whenever one has turned Ready.
    let progress = covered.iter().filter(|pod| pod.phase == Phase::Ready).map(|pod| (pod.since, pod.id)).max();
    let key = text::hash([&*object, &format!("{progress:?}"), &hold.node.name]);
    let overlap = if hold.pod.budgets[1].is_some() { ", since a second budget covers it too" } else { "" };
    let reason = format!("it keeps pod {} on node {}{overlap}", hold.pod.name, hold.node.name);
    let mut found =
        symptom(key, SymptomKind::BlockedDrain, &format!("PodDisruptionBudget {object}"), &reason, Some(hold.step));

    let policy = view.scope.preflight;
    let is_accepted =
        policy.is_some_and(|policy| policy.acceptance_of(Check::BlockingBudget, &object, view.scope.now).is_some());
    // A run ends by itself, and an operator moves a database's primary to a replica that the budget leaves out.
    let has_stand_in = hold.workload.pods.iter().any(|pod| view.is_well(pod) && !pod.budgets.contains(&Some(index)));
    let releases_itself = hold.pod.budgets[1].is_none() && (hold.workload.shape == Shape::Runs || has_stand_in);
    if is_accepted || releases_itself || table.cordoned.contains(&hold.node.boot) {
        found.respite_millis = GKES_PATIENCE_MILLIS;
    }
    found.origin.is_allowed = covered.iter().any(|pod| view.is_allowed(pod));
    found
}
