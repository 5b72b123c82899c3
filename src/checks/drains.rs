//! Drains that a disruption budget blocks.

use std::collections::BTreeMap;

use super::scope::{Nodes, symptom};
use crate::{
    model::{
        evidence::{Symptom, SymptomKind},
        workloads::{Node, Phase, Pod, Snapshot},
    },
    text,
};

pub fn blocked(snapshot: &Snapshot, nodes: &Nodes) -> Vec<Symptom> {
    let evictable = snapshot.workloads.iter().filter(|workload| !workload.is_daemon_set);
    let pods = || evictable.clone().chain(&snapshot.others).flat_map(|workload| &workload.pods);
    let mut holds = BTreeMap::new();
    for pod in pods().filter(|pod| pod.is_live() && nodes.scope.is_rolling) {
        let node = nodes.of(pod).filter(|node| node.cordoned && nodes.scope.drained.contains(&node.pool));
        let (Some(node), [Some(first), second]) = (node, pod.budgets) else { continue };
        // Kubernetes evicts no pod that two budgets cover.
        if second.is_some() || !snapshot.budgets[first as usize].allows_eviction {
            holds.entry(first).or_insert((pod, node));
        }
    }
    let describe = |(index, (pod, node)): (u32, (&Pod, &Node))| {
        let budget = &snapshot.budgets[index as usize];
        let name = format!("PodDisruptionBudget {}/{}", budget.namespace, budget.name);
        // A budget that lets pods go one at a time is only slow. Its clock starts again whenever one has turned Ready.
        let covered = pods().filter(|pod| pod.budgets.contains(&Some(index)) && pod.phase == Phase::Ready);
        let progress = covered.map(|pod| (pod.since, pod.id)).max();
        let overlap = if pod.budgets[1].is_some() { ", since a second budget covers it too" } else { "" };
        let reason = format!("it keeps pod {} on node {}{overlap}", pod.name, node.name);
        symptom(text::hash([&*name, &format!("{progress:?}")]), SymptomKind::BlockedDrain, &name, &reason)
    };
    holds.into_iter().take(10).map(describe).collect()
}
