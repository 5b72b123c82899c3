//! What was well before a step, packed into ten bytes a workload so that status can hold it.

use std::collections::{BTreeMap, BTreeSet};

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::SignedDuration;

use super::scope::{Nodes, Role, Scope};
use crate::{
    model::{
        evidence::Baseline,
        workloads::{Phase, Pod, Snapshot, Workload},
    },
    text,
};

/// 80 KB of text. Past it, the workloads that are not listed are taken to have been well.
const MAX_ENTRIES: usize = 6000;
/// Past it, a lost node excuses only the replicas that are still on it.
const MAX_LOST_NODES: usize = 500;
/// The cluster's clock may be a little ahead of ours.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_secs(5);

#[derive(Debug, Clone, Copy, Default)]
pub struct Entry {
    /// The replicas that had been well. 0 for a workload that was not.
    pub replicas: u16,
    /// How many of them were in the pools that are drained.
    pub drained: u16,
    template: u16,
}

pub struct Table {
    entries: BTreeMap<u32, Entry>,
    is_partial: bool,
    newest: i64,
}

pub fn take(snapshot: &Snapshot, settle: SignedDuration, now: i64) -> Baseline {
    let since = now - (settle - CLOCK_SKEW.min(settle / 2)).as_secs();
    let up = snapshot.backends.iter().filter(|backend| backend.down.is_none());
    let backends = up.map(|backend| (text::hash([&*backend.name]), Entry { replicas: 1, ..Entry::default() }));
    let entry = |workload: &Workload| {
        (
            workload.id,
            Entry { replicas: count(well_replicas(workload, since)), drained: 0, template: workload.template },
        )
    };
    let (well, unwell): (Vec<_>, Vec<_>) =
        snapshot.workloads.iter().map(entry).partition(|(_, entry)| entry.replicas > 0);

    let is_partial = snapshot.backends.len() + well.len() > MAX_ENTRIES;
    let listed = backends.chain(unwell.into_iter().filter(|_| is_partial)).chain(well).take(MAX_ENTRIES);
    let pods = snapshot.workloads.iter().flat_map(|workload| &workload.pods).map(|pod| pod.created);
    let others = snapshot
        .workloads
        .iter()
        .map(|workload| workload.created)
        .chain(snapshot.nodes.iter().map(|node| node.created));
    Baseline {
        newest: pods.chain(others).max().unwrap_or(0),
        workloads: pack(&listed.collect()),
        is_partial,
        ..Baseline::default()
    }
}

/// A replica that is only starting is left out, or a workload that autoscales would never be well.
fn well_replicas(workload: &Workload, since: i64) -> usize {
    let is_well = |pod: &&Pod| pod.phase == Phase::Ready && pod.since <= since && pod.last_restart < Some(since);
    let is_broken =
        |pod: &Pod| pod.created <= since && (pod.phase == Phase::Unready || pod.last_restart >= Some(since));
    // A down node takes its DaemonSet pod with it, so judge these by node.
    let is_unwell = workload.refusal.is_some() || (!workload.is_daemon_set && workload.pods.iter().any(is_broken));
    if is_unwell { 0 } else { workload.pods.iter().filter(is_well).count() }
}

/// Counts the replicas in pools that have come into the scope, and takes out those of nodes that were lost.
pub fn update(baseline: &mut Baseline, snapshot: &Snapshot, scope: &Scope) {
    let (mut table, nodes) = (Table::unpack(baseline), Nodes::new(snapshot, baseline, scope));
    let mut newly_lost = BTreeSet::new();
    for workload in &snapshot.workloads {
        let Some(entry) = table.entries.get_mut(&workload.id) else { continue };
        for pod in &workload.pods {
            let (node, role) = (nodes.of(pod), nodes.role(pod));
            let is_counted = node.is_some_and(|node| baseline.pools.contains(&node.pool));
            if role == Some(Role::Old) && !is_counted && pod.phase == Phase::Ready {
                entry.drained = entry.drained.saturating_add(1).min(entry.replicas);
            }
            // A pod that was evicted terminates. One whose node was lost lingers, or fails. A DaemonSet's always lingers.
            let was_running = pod.is_live() || (pod.phase == Phase::Failed && pod.since > baseline.newest);
            let lost =
                pod.node.filter(|id| role == Some(Role::Lost) && was_running && !baseline.lost_nodes.contains(id));
            if let Some(id) = lost
                .filter(|_| baseline.lost_nodes.len() < MAX_LOST_NODES && (node.is_some() || !workload.is_daemon_set))
            {
                entry.replicas = entry.replicas.saturating_sub(1);
                entry.drained = entry.drained.saturating_sub(is_counted.into()).min(entry.replicas);
                newly_lost.insert(id);
            }
        }
    }
    baseline.lost_nodes.extend(newly_lost.into_iter().take(MAX_LOST_NODES));
    baseline.pools.clone_from(&scope.drained);
    baseline.workloads = pack(&table.entries);
}

impl Table {
    pub fn unpack(baseline: &Baseline) -> Self {
        let bytes = BASE64_STANDARD.decode(&baseline.workloads).unwrap_or_default();
        let entry = |&[a, b, c, d, e, f, g, h, i, j]: &[u8; 10]| {
            let [replicas, drained, template] = [[e, f], [g, h], [i, j]].map(u16::from_be_bytes);
            (u32::from_be_bytes([a, b, c, d]), Entry { replicas, drained, template })
        };
        Self {
            entries: bytes.as_chunks().0.iter().map(entry).collect(),
            is_partial: baseline.is_partial,
            newest: baseline.newest,
        }
    }

    /// `None` if the workload is not judged: it is new, was not well, or has been given another template.
    pub fn entry(&self, workload: &Workload) -> Option<Entry> {
        let all = count(workload.desired);
        let assumed = Entry { replicas: all, drained: all, template: workload.template };
        let listed = self.entries.get(&workload.id).copied();
        let entry = listed.or((self.is_partial && workload.created <= self.newest).then_some(assumed))?;
        (entry.replicas > 0 && entry.template == workload.template).then_some(entry)
    }

    pub fn has_backend(&self, name: &str) -> bool {
        self.entries.contains_key(&text::hash([name]))
    }
}

fn count(number: usize) -> u16 {
    number.try_into().unwrap_or(u16::MAX)
}

fn pack(entries: &BTreeMap<u32, Entry>) -> String {
    let bytes = entries.iter().flat_map(|(id, entry)| {
        id.to_be_bytes()
            .into_iter()
            .chain([entry.replicas, entry.drained, entry.template].into_iter().flat_map(u16::to_be_bytes))
    });
    BASE64_STANDARD.encode(bytes.collect::<Vec<_>>())
}
