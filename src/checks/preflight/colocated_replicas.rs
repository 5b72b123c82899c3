//! Replicas that share one node stop together.

use super::{
    apps::{App, Audience},
    facts::Facts,
    found::{Found, Stake},
};
use crate::api::Check;

const ADVICE: &str =
    "One drain stops them all at once. Spread them with topologySpreadConstraints, or add a PodDisruptionBudget.";

pub fn check(facts: &Facts) -> Vec<Found> {
    let judge = |app: &App| {
        let node = app.evictions().next()?.node;
        let fact = format!("All {} replicas of the {} are on node {}", app.pods.len(), app.kind, node.name);
        let found = Found::warning(Check::ColocatedReplicas, app.object, &fact, ADVICE).at_stake(Stake::Service);
        app.pods.iter().all(|pod| pod.node == Some(node.id)).then_some(found)
    };
    facts.evicted().filter(|app| needs_a_budget(app)).filter_map(judge).collect()
}

/// Whether it has replicas that nothing makes leave one at a time, and somebody would notice.
pub fn needs_a_budget(app: &App) -> bool {
    app.workload.desired > Some(1) && app.pods.len() > 1 && !app.has_budget() && app.audience != Audience::Nobody
}
