//! What an upgrade will break, as far as that shows beforehand. Each check is a file; a new one joins the list in `run`.

mod apps;
mod bare_pod;
mod blocking_budget;
mod broken_webhook;
mod colocated_replicas;
mod deadline;
mod dormant_change;
mod facts;
mod found;
mod local_data;
mod lone_webhook_backend;
mod no_budget;
mod no_headroom;
mod no_place;
mod no_room;
mod paused_by_google;
mod pending_revision;
mod quota;
mod removed_api;
mod removed_feature;
mod running_work;
mod runtime_change;
mod single_replica;
mod supply;
#[cfg(test)]
mod tests;
mod wide_webhook;

use jiff::Timestamp;

use self::facts::Facts;
pub use self::{
    found::{Bearing, Found},
    no_room::needs_new_nodes,
};
use crate::{
    api::{Check, Severity},
    model::{LiveCluster, Preflight, UpgradePath, evidence::PreflightRecord, inspection::Inspection},
};

/// Every finding, worst first. If the cluster could not be read, only those that GKE's own API shows.
///
/// `record` has the last run's findings, and carries the counts of calls from one run to the next.
pub fn run(
    live: &LiveCluster,
    path: &UpgradePath,
    inspection: &Inspection,
    policy: &Preflight,
    record: &mut PreflightRecord,
    now: Timestamp,
) -> Vec<Found> {
    let checks: [fn(&Facts) -> Vec<Found>; _] = [
        blocking_budget::check,
        broken_webhook::check,
        removed_api::check,
        removed_feature::check,
        no_room::check,
        paused_by_google::check,
        single_replica::check,
        colocated_replicas::check,
        bare_pod::check,
        local_data::check,
        no_place::check,
        running_work::check,
        lone_webhook_backend::check,
        no_budget::check,
        pending_revision::check,
        deadline::check,
        no_headroom::check,
        wide_webhook::check,
        runtime_change::check,
        dormant_change::check,
    ];
    removed_api::count(&mut record.removed_apis, inspection, path, now);
    let facts = Facts::new(live, path, inspection, &record.removed_apis, now);
    let mut all: Vec<_> = checks.into_iter().flat_map(|check| check(&facts)).collect();
    // One read that fails must not let a step pass that was blocked a minute before. What GKE's own API shows is seen anew.
    for earlier in record.findings.iter().filter(|finding| finding.severity == Severity::Blocking) {
        let is_the_same = |found: &Found| (found.check, &found.object) == (earlier.check, &earlier.object);
        let is_of_gke = earlier.check == Check::PausedByGoogle
            || (earlier.check == Check::RemovedFeature
                && ["nodePool/", "cluster/"].iter().any(|kind| earlier.object.starts_with(kind)));
        if inspection.inside.is_err() && !is_of_gke && !all.iter().any(is_the_same) {
            all.push(Found::carried_over(earlier));
        }
    }
    for found in &mut all {
        if let Some(acceptance) = policy.acceptance_of(found.check, &found.object, now) {
            (found.severity, found.accepted_because) = (Severity::Accepted, acceptance.reason.clone());
        }
    }
    all.sort_by(|a, b| a.rank().cmp(&b.rank()));
    all.dedup_by(|a, b| a.rank() == b.rank());
    all
}
