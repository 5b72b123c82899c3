//! How far a pool's roll has come, and whether its next round of nodes should wait.
//!
//! GKE finishes the nodes that it has begun whatever it is told. So all of this is about those that it has not begun.

use std::collections::HashSet;

use super::{
    baseline::Table,
    scope::{Stage, StepScope},
    view::{Health, View},
};
use crate::model::{
    evidence::Round,
    workloads::{Cause, Node, Pod, Shape, Workload},
};

/// For each open step that upgrades a pool in place, by the step's key.
pub fn of_steps(view: &View, table: &mut Table) -> Vec<(String, Round)> {
    // A node that is cordoned while its pool's roll stands still is not one that GKE has begun.
    for step in view.scope.steps.iter().filter(|step| step.stage == Stage::Settling) {
        let nodes = view.snapshot.nodes.iter().filter(|node| node.cordoned && step.pool.as_ref() == Some(&node.pool));
        table.cordoned.extend(nodes.map(|node| node.boot));
    }
    let rolls = view.scope.steps.iter().filter(|step| step.is_open() && step.successor.is_none());
    rolls.filter_map(|step| Some((step.key.clone(), round(view, table, step)?))).collect()
}

fn round(view: &View, table: &Table, step: &StepScope) -> Option<Round> {
    let (pool, target) = (step.pool.as_ref()?, step.upgrade_to?);
    let old_nodes = view.places.iter().filter(|place| !place.is_lost).map(|place| place.node);
    let old_nodes = old_nodes.filter(|node| node.pool == *pool && node.version != Some(target));
    let is_begun = |node: &&Node| node.cordoned && !table.cordoned.contains(&node.boot);
    let (begun, waiting): (Vec<_>, Vec<_>) = old_nodes.partition(is_begun);
    let [begun, waiting] = [begun, waiting].map(|nodes| nodes.iter().map(|node| node.id).collect::<HashSet<_>>());
    let is_on = |pod: &Pod, nodes: &HashSet<u32>| pod.is_live() && pod.node.is_some_and(|node| nodes.contains(&node));
    let was_drained = |workload: &Workload| {
        workload.departures.iter().any(|departure| {
            let is_a_drain = matches!(departure.cause, Cause::Evicted | Cause::Cordoned);
            is_a_drain && departure.pool == *pool && departure.seen >= step.last_sent
        })
    };

    let mut round = Round { has_more_nodes: !waiting.is_empty(), has_begun: !begun.is_empty(), ..Round::default() };
    for workload in &view.snapshot.workloads {
        round.has_begun |= was_drained(workload);
        if workload.shape != Shape::Replicas {
            continue;
        }
        let has_run_on_a_new_node =
            view.placed(workload).any(|(pod, place)| place.node.version == Some(target) && view.is_well(pod));
        let is_in_the_pool = view.placed(workload).any(|(_, place)| place.node.pool == *pool);
        round.workloads += usize::from(is_in_the_pool);
        round.tried += usize::from(is_in_the_pool && has_run_on_a_new_node);
        let is_moved = was_drained(workload) || workload.pods.iter().any(|pod| is_on(pod, &begun));
        // One round may take every replica, and one of them land on a node of the next.
        let has_several = workload.pods.iter().filter(|pod| pod.is_live()).count() > 1;
        let is_at_stake = |pod: &Pod| view.is_well(pod) || (has_several && view.health(pod) == Health::Starting);
        let has_more_to_lose =
            workload.pods.iter().any(|pod| is_on(pod, &waiting) && is_at_stake(pod) && pod.budgets[0].is_none());
        if step.stage == Stage::Draining && is_moved && has_more_to_lose && !has_run_on_a_new_node {
            round.untried.get_or_insert_with(|| workload.name.clone());
        }
    }
    Some(round)
}
