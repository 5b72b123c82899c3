//! The order that GKE demands between steps of different kinds, such as a change of settings and an upgrade.
//!
//! It is applied once the plan has its id, so that learning of another such rule changes no id.

use std::{borrow::Cow, collections::BTreeMap};

use super::{graph, input::Input, outcome::Plan, step::Step};
use crate::{
    api::Action,
    model::{LivePool, State},
    settings::{self, Difference},
};

pub fn arrange(input: &Input, mut plan: Plan) -> Plan {
    let mut edges = around_system_pools(input, &plan.steps);
    edges.extend(before_cluster_steps(input, &plan.steps));
    if !edges.is_empty() {
        for (later, earlier) in edges {
            graph::require(&mut plan.steps, later, earlier);
        }
        plan.steps = graph::sorted(std::mem::take(&mut plan.steps), |_| true);
    }
    plan
}

/// A step that gives something up precedes the cluster's step that takes it away. Returns `(later, earlier)` pairs.
fn before_cluster_steps(input: &Input, steps: &[Step]) -> Vec<(usize, usize)> {
    let on_cluster: Vec<_> = steps.iter().enumerate().filter(|(_, step)| step.pool.is_none()).collect();
    let takes_away = |later: &Step, change: &Difference| {
        let minor = later.version().map(|version| version.minor);
        (later.kind.raises_minor() && minor.is_some_and(|minor| settings::precedes_minor(change, minor)))
            || later.differences.iter().any(|difference| settings::precedes_cluster_change(change, difference))
    };
    let mut edges = Vec::new();
    for (earlier, step) in steps.iter().enumerate() {
        let live = || input.observed.cluster.as_ref()?.pool(step.pool.as_ref()?);
        let changes = match step.action() {
            Action::UpdateCluster | Action::UpdatePool => Cow::Borrowed(&*step.differences),
            Action::DeletePool => live().into_iter().flat_map(|pool| settings::given_up_with(&pool.settings)).collect(),
            _ => continue,
        };
        let later = on_cluster.iter().filter(|(_, later)| changes.iter().any(|change| takes_away(later, change)));
        edges.extend(later.map(|(later, _)| (*later, earlier)));
    }
    edges
}

/// GKE takes Windows and sandbox pools only beside a pool that can run its own pods. Returns `(later, earlier)` pairs.
fn around_system_pools(input: &Input, steps: &[Step]) -> Vec<(usize, usize)> {
    let live = input.observed.cluster.iter().flat_map(|live| &live.pools).filter(|pool| pool.state != State::Stopping);
    let (system, others): (Vec<_>, Vec<_>) = live.partition(|pool| settings::can_run_system_pods(&pool.settings));
    let creating = |system: bool| {
        let creates = move |step: &Step| {
            let pool = step.request.body.as_ref().and_then(|body| body["nodePool"].as_object());
            pool.is_some_and(|pool| settings::can_run_system_pods(pool) == system)
        };
        (0..steps.len()).filter(move |index| creates(&steps[*index]))
    };
    let deleting = steps.iter().enumerate().filter(|(_, step)| step.action() == Action::DeletePool);
    let deleting: BTreeMap<_, _> = deleting.map(|(index, step)| (step.pool.as_ref(), index)).collect();
    let deletions = |pools: &[&LivePool]| -> Vec<_> {
        pools.iter().filter_map(|pool| deleting.get(&Some(&pool.name)).copied()).collect()
    };
    let going = deletions(&system);
    if going.len() < system.len() || (others.is_empty() && creating(false).next().is_none()) {
        return Vec::new();
    }
    // The steps that would leave the other pools alone, and those that keep that from happening.
    let later = going.last().map_or_else(|| creating(false).collect(), |last| vec![*last]);
    let earlier = creating(true).next().map_or_else(|| deletions(&others), |creation| vec![creation]);
    later.into_iter().flat_map(|later| earlier.iter().map(move |earlier| (later, *earlier))).collect()
}
