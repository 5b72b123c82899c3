//! Workloads as a model: each pool has one Deployment, whose one pod is on the first node that a roll replaces.

use gke_emulator::Pool;
use jiff::SignedDuration;

use super::{history::CLUSTER, state::State};
use crate::{
    model::workloads::{Node, Phase, Pod, Reading, Snapshot, Workload},
    text,
};

pub fn read(state: &mut State) -> Reading {
    state.facts.workloads.reads += 1;
    let (now, mut snapshot) = (state.now, Snapshot::default());
    for pool in state.gke.cluster(CLUSTER).into_iter().flat_map(|live| &live.pools) {
        let (created, minor) = first_node(state, pool);
        let id = text::hash([&*pool.name, &created.to_string()]);
        let phase = if state.facts.workloads.bad_minor == Some(minor) { Phase::Unready } else { Phase::Ready };
        let pods = vec![Pod { id, node: Some(id), created, since: created, phase, ..Pod::default() }];
        snapshot.nodes.push(Node { id, pool: pool.name.clone(), created, ..Node::default() });
        let (id, name) = (text::hash([&*pool.name]), format!("Deployment {}", pool.name));
        snapshot.workloads.push(Workload { id, name, desired: 1, pods, ..Workload::default() });
    }
    let is_down = state.facts.workloads.outages.iter().any(|(from, until)| (*from..*until).contains(&now));
    let snapshot = if is_down { Err("no answer".to_owned()) } else { Ok(snapshot) };
    Reading { at: now, took: SignedDuration::ZERO, snapshot, queries: Vec::new() }
}

/// When it was created, and its minor.
fn first_node(state: &State, pool: &Pool) -> (i64, u32) {
    // A roll takes a tenth of its time to begin.
    let has_begun = |operation: &&gke_emulator::Operation| {
        operation.is_done() || state.now >= operation.start + SignedDuration::from_secs(10)
    };
    let mut rolls = state
        .gke
        .operations()
        .iter()
        .filter(|operation| operation.replaces_nodes && operation.pool.as_ref() == Some(&pool.name));
    let last = rolls.rfind(has_begun);
    let target = last.and_then(|roll| roll.versions).map(|(_, to)| to).filter(|to| pool.node_versions.contains(to));
    (last.map_or(0, |roll| roll.start.as_second() + 10), target.unwrap_or(pool.oldest_node()).minor)
}
