//! Replicas that share one node stop together.

use super::{
    facts::{App, Facts},
    found::Found,
};
use crate::api::Check;

const ADVICE: &str =
    "One drain stops them all at once. Spread them with topologySpreadConstraints, or add a PodDisruptionBudget.";

pub fn check(facts: &Facts) -> Vec<Found> {
    let judge = |app: &App| {
        let (_, node) = app.drained.first()?;
        // Under a budget they leave one at a time.
        let stop_together = app.pods.iter().all(|pod| pod.node == Some(node.id) && pod.budgets[0].is_none());
        let fact = format!("All {} replicas of the {} are on node {}", app.pods.len(), app.kind, node.name);
        stop_together.then(|| Found::warning(Check::ColocatedReplicas, app.object, &fact, ADVICE))
    };
    facts.evicted().filter(|app| app.desired > Some(1) && app.pods.len() > 1).filter_map(judge).collect()
}
