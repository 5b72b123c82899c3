//! A budget that will never let a pod go holds its node for an hour, and then GKE kills the pod.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    facts::Facts,
    found::{Bearing, Found},
};
use crate::{
    api::Check,
    model::workloads::{Amount, Budget},
};

const TOO_TIGHT: &str =
    "GKE will wait an hour for each node, and then kill the pod. Add a replica, or let the budget allow one eviction.";
const OVERLAP: &str = "Kubernetes evicts no pod that two budgets cover, so GKE will wait an hour for each node, and then kill it. Delete one budget, or narrow its selector.";

#[derive(Default)]
struct Covered<'a> {
    /// As many as there are with every replica well.
    replicas: usize,
    has_scalable_app: bool,
    /// The pools that it has pods to be evicted from.
    pools: BTreeSet<&'a str>,
    /// One such pod that a second budget covers, and that budget.
    overlap: Option<(&'a str, u32)>,
}

pub fn check(facts: &Facts) -> Vec<Found> {
    let Some(budgets) = facts.snapshot.map(|snapshot| &snapshot.budgets) else { return Vec::new() };
    let name = |index: u32| format!("{}/{}", budgets[index as usize].namespace, budgets[index as usize].name);
    let judge = |(index, covered): (u32, Covered)| {
        let (fact, advice) = match covered.overlap {
            Some((pod, other)) => (format!("Budget {} covers pod {pod} too", name(other)), OVERLAP),
            None => (why_never(&budgets[index as usize], &covered)?, TOO_TIGHT),
        };
        let pools = Bearing::Pools(covered.pools.into_iter().map(str::to_owned).collect());
        Some(Found::blocking(Check::BlockingBudget, &name(index), &fact, advice, pools))
    };
    coverage(facts).into_iter().filter(|(_, covered)| !covered.pools.is_empty()).filter_map(judge).collect()
}

fn coverage<'a>(facts: &Facts<'a>) -> BTreeMap<u32, Covered<'a>> {
    let mut all = BTreeMap::<_, Covered>::new();
    for app in &facts.apps {
        let mut counts = BTreeMap::<_, usize>::new();
        app.pods.iter().flat_map(|pod| pod.budgets).flatten().for_each(|index| *counts.entry(index).or_default() += 1);
        for (index, count) in counts {
            // A budget may select only some of an app's pods, such as a database's primary.
            let missing = if count == app.pods.len() { app.desired.unwrap_or(0).saturating_sub(count) } else { 0 };
            let covered = all.entry(index).or_default();
            covered.replicas += count + missing;
            covered.has_scalable_app |= app.desired.is_some();
        }
    }
    for (pod, node) in facts.evicted().flat_map(|app| &app.drained) {
        let [first, second] = pod.budgets;
        for (index, other) in [(first, second), (second, first)] {
            let Some(covered) = index.and_then(|index| all.get_mut(&index)) else { continue };
            covered.pools.insert(&node.pool);
            covered.overlap = covered.overlap.or(other.map(|other| (&*pod.name, other)));
        }
    }
    all
}

/// `None` if it allows an eviction now, or will once its replicas are well.
fn why_never(budget: &Budget, covered: &Covered) -> Option<String> {
    let replicas = covered.replicas.max(budget.expected_pods.unwrap_or(0));
    let all = format!("and it covers {replicas} replica{}", if replicas == 1 { "" } else { "s" });
    match (budget.max_unavailable, budget.min_available) {
        _ if budget.allows_eviction => None,
        (Some(amount), _) if amount.of(replicas) == 0 => Some(format!("maxUnavailable is {amount}")),
        (None, Some(amount)) if amount.of(replicas) >= replicas => Some(format!("minAvailable is {amount}, {all}")),
        (None, None) => Some("It sets neither minAvailable nor maxUnavailable".to_owned()),
        (Some(_), _) | (_, Some(Amount::Percent(_)))
            if budget.expected_pods == Some(0) && !covered.has_scalable_app =>
        {
            Some("Its pods' controller has no count of replicas, so only a whole minAvailable can work".to_owned())
        }
        _ => None,
    }
}
