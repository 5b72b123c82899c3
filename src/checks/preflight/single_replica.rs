//! A workload with one replica is down while that moves. That matters if something calls it.

use super::{
    apps::{App, Audience},
    facts::Facts,
    found::{Found, Stake},
    local_data,
};
use crate::{
    api::Check,
    model::workloads::{Pod, Role, Shape},
};

const LEADER: &str = "It keeps its state on no volume, so the work that it directs ends with it. Upgrade while it is idle, or accept the finding if it stores that state elsewhere.";

pub fn check(facts: &Facts) -> Vec<Found> {
    let replicated = facts.evicted().filter(|app| app.workload.shape == Shape::Replicas);
    replicated.filter_map(|app| lone_server(facts, app).or_else(|| lone_leader(app))).collect()
}

pub fn run_two(app: &App) -> &'static str {
    if app.is_autoscaled { "Set minReplicas to 2 in its HorizontalPodAutoscaler" } else { "Run two replicas" }
}

fn lone_server(facts: &Facts, app: &App) -> Option<Found> {
    // `local_data` says what matters more of a database.
    let keeps_data = local_data::volume(facts, app).is_some();
    if app.replicas() != 1 || (keeps_data && app.audience != Audience::Outside) {
        return None;
    }
    let (stake, fact) = match app.audience {
        Audience::Outside => (Stake::Entry, format!("{} has one replica, and is called from outside", app.kind)),
        Audience::Inside => (Stake::Service, format!("{} has one replica", app.kind)),
        Audience::Unknown | Audience::Nobody => return None,
    };
    let remedy = if keeps_data || app.evicted_specs().any(|spec| !spec.claims.is_empty()) {
        "A second replica would need a copy of its volume: set up its replication, or accept the finding"
    } else {
        run_two(app)
    };
    let advice = format!("It is down until its new pod is Ready. {remedy}.");
    Some(Found::warning(Check::SingleReplica, app.object, &fact, &advice).at_stake(stake))
}

/// The one pod that directs the workers of a custom resource.
fn lone_leader(app: &App) -> Option<Found> {
    let leads = |pod: &Pod| pod.spec.as_ref().is_some_and(|spec| spec.role == Role::Leader && spec.claims.is_empty());
    let leader = app.evictions().find(|eviction| leads(eviction.pod))?.pod;
    let is_alone = app.workload.desired.is_none() && app.pods.iter().filter(|pod| leads(pod)).count() == 1;
    let fact = format!("Pod {} alone leads the {}", leader.name, app.kind);
    is_alone.then(|| Found::warning(Check::SingleReplica, app.object, &fact, LEADER).at_stake(Stake::Work))
}
