//! Pure judgements of a cluster's workloads: a snapshot goes in, and symptoms or findings come out.

pub mod baseline;
mod daemon_sets;
mod drains;
mod nodes;
pub mod preflight;
mod queries;
mod replicas;
mod scope;
#[cfg(test)]
mod tests;

use jiff::SignedDuration;

use self::{
    baseline::Table,
    scope::{Nodes, symptom},
};
pub use self::{
    queries::{describe_value, is_symptom_of, out_of_bounds},
    scope::Scope,
};
use crate::{
    model::{
        evidence::{Baseline, Symptom, SymptomKind},
        workloads::Snapshot,
    },
    text,
};

/// All that is wrong now, was well at the baseline, and may be the steps' doing. None of it has a time yet.
///
/// A pod counts as restarting until it has run for `restart_window`.
pub fn symptoms(
    snapshot: &Snapshot,
    baseline: &Baseline,
    scope: &Scope,
    restart_window: SignedDuration,
    now: i64,
) -> Vec<Symptom> {
    let (table, nodes) = (Table::unpack(baseline), Nodes::new(snapshot, baseline, scope));
    let mut found = nodes::unready(&nodes);
    for backend in &snapshot.backends {
        let down = if table.has_backend(&backend.name) { backend.down.as_ref() } else { None };
        found.extend(down.map(|why| symptom(text::hash([&*backend.name]), SymptomKind::Down, &backend.name, why)));
    }
    let pods = replicas::Judge { nodes: &nodes, restarts_since: now - restart_window.as_secs(), now };
    for workload in &snapshot.workloads {
        match table.entry(workload) {
            Some(entry) if workload.is_daemon_set => {
                found.extend(daemon_sets::symptoms(&pods, workload, entry));
            }
            Some(entry) => found.extend(pods.symptoms(workload, entry)),
            None => {}
        }
    }
    found.extend(drains::blocked(snapshot, &nodes));
    found
}
