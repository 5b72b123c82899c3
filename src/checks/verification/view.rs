//! One read, with what all the checks ask of it: which nodes a step brought, and how a pod is doing.

use std::collections::HashMap;

use jiff::Timestamp;

use super::{
    baseline::Table,
    scope::{Scope, StepScope},
};
use crate::{
    model::{
        evidence::{Baseline, Origin, Symptom, SymptomKind},
        workloads::{Node, Phase, Pod, Shape, Snapshot, Workload},
    },
    text,
};

/// The cluster's clock may be this far behind ours.
pub const CLOCK_SKEW: i64 = 5;

pub struct View<'a> {
    pub snapshot: &'a Snapshot,
    pub scope: &'a Scope<'a>,
    pub now: i64,
    /// The departures until then have been counted.
    pub last_read: Timestamp,
    /// See `Baseline::is_partial`.
    pub is_partial: bool,
    /// A node that was there when its step began has gone since the last read.
    pub has_lost_old_nodes: bool,
    /// In the order of the snapshot's nodes.
    pub places: Vec<Place<'a>>,
    /// Each with the pools on whose old nodes it ran.
    pub daemon_sets: Vec<(&'a Workload, Vec<String>)>,
    by_id: HashMap<u32, usize>,
}

#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub node: &'a Node,
    /// The step that brought it.
    pub new_in: Option<&'a StepScope>,
    /// It has failed or is going, through no step's doing.
    pub is_lost: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Health {
    Well,
    Unscheduled,
    /// It is young and shows no error, or is within its startup probe.
    Starting,
    Sick(Way),
}

/// A crash and a failed probe are one way, since an outage of what a pod needs causes either.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Way {
    DoesNotStart,
    Fails,
}

impl<'a> View<'a> {
    pub fn new(snapshot: &'a Snapshot, table: &Table, baseline: &Baseline, scope: &'a Scope<'a>) -> Self {
        let has_failed = |node: &Node| node.unready.is_some() && !node.cordoned;
        // A control plane that no kubelet can reach turns every node unready, and that is the step's doing.
        let all_fail = scope.open_cluster_step().is_some()
            && snapshot.nodes.iter().filter(|node| has_failed(node)).count() * 2 > snapshot.nodes.len();
        let place = |node: &'a Node| {
            let of_pool = scope.steps.iter().rev().filter(|step| step.new_pool() == Some(&node.pool));
            let new_in = of_pool.chain(scope.open_cluster_step()).find(|step| brought(step, node, table));
            let is_lost = node.is_lost || (has_failed(node) && !all_fail && !new_in.is_some_and(StepScope::is_open));
            Place { node, new_in, is_lost }
        };
        let daemon_sets = snapshot.workloads.iter().filter(|workload| workload.shape == Shape::Daemons);
        Self {
            snapshot,
            scope,
            now: scope.now.as_second(),
            last_read: baseline.read_at.unwrap_or(scope.now),
            is_partial: baseline.is_partial,
            has_lost_old_nodes: snapshot.nodes.iter().filter(|node| table.old_nodes.contains(&node.boot)).count()
                < table.old_nodes.len(),
            places: snapshot.nodes.iter().map(place).collect(),
            daemon_sets: daemon_sets.map(|workload| (workload, table.daemon_pools(workload.id))).collect(),
            by_id: snapshot.nodes.iter().enumerate().map(|(index, node)| (node.id, index)).collect(),
        }
    }

    pub fn place(&self, node: Option<u32>) -> Option<Place<'a>> {
        Some(self.places[*self.by_id.get(&node?)?])
    }

    /// The workload's live pods on nodes that work.
    pub fn placed<'w>(&self, workload: &'w Workload) -> impl Iterator<Item = (&'w Pod, Place<'a>)> {
        let placed =
            workload.pods.iter().filter(|pod| pod.is_live()).filter_map(|pod| Some((pod, self.place(pod.node)?)));
        placed.filter(|(_, place)| !place.is_lost)
    }

    /// Whether pods may have come and gone unseen since the last read.
    pub fn has_gap(&self) -> bool {
        self.snapshot.complete_since > self.last_read
    }

    pub fn health(&self, pod: &Pod) -> Health {
        let recently = self.now - self.scope.window;
        if pod.phase == Phase::Ready && pod.last_restart < Some(recently) {
            Health::Well
        } else if pod.node.is_none() {
            Health::Unscheduled
        } else if !pod.has_error && (pod.created > recently || self.is_allowed(pod)) {
            Health::Starting
        } else {
            Health::Sick(if pod.has_run { Way::Fails } else { Way::DoesNotStart })
        }
    }

    pub fn is_well(&self, pod: &Pod) -> bool {
        self.health(pod) == Health::Well
    }

    pub fn is_steady(&self, pod: &Pod) -> bool {
        self.is_well(pod) && pod.since <= self.now - self.scope.window
    }

    /// Whether the scheduler has tried it, and found no node.
    pub fn is_backlog(&self, pod: &Pod) -> bool {
        pod.is_live() && self.health(pod) == Health::Unscheduled && pod.reason.is_some()
    }

    /// Whether it has of late turned Ready again, long after its start.
    pub fn has_flapped(&self, pod: &Pod) -> bool {
        let window = self.scope.window;
        self.is_well(pod) && pod.since > pod.created + window && pod.since > self.now - 3 * window
    }

    pub fn is_allowed(&self, pod: &Pod) -> bool {
        pod.allowed_until > Some(self.now)
    }

    pub fn symptom_of(&self, workload: &Workload, pod: &Pod, kind: SymptomKind, step: &str) -> Symptom {
        let reason = format!("pod {}: {}", pod.name, pod.reason.as_deref().unwrap_or("not Ready"));
        let mut found = symptom(pod.id, kind, &workload.name, &reason, Some(step));
        if let (Phase::Ready, Some(restart)) = (pod.phase, pod.last_restart) {
            found.respite_millis = (self.now - restart).max(0) * 1000;
        }
        found.origin.is_allowed = self.is_allowed(pod);
        found.origin.is_failing = matches!(self.health(pod), Health::Sick(_)) || self.is_backlog(pod);
        found
    }
}

/// GKE may rebuild a machine under its old Node object, so neither a node's name nor its age tells.
fn brought(step: &StepScope, node: &Node, table: &Table) -> bool {
    match (step.upgrade_to, node.version) {
        _ if step.successor.is_some() => true,
        (Some(target), Some(version)) if step.pool.is_some() => version == target,
        _ => node.since >= step.began - CLOCK_SKEW && !table.old_nodes.contains(&node.boot),
    }
}

/// Names and reasons are other people's text.
pub fn symptom(key: u32, kind: SymptomKind, object: &str, reason: &str, step: Option<&str>) -> Symptom {
    Symptom {
        key,
        kind,
        object: text::clip(object, 150),
        reason: text::clip(reason, 250),
        millis: 0,
        respite_millis: 0,
        allowed_millis: 0,
        origin: Origin { step: step.map(str::to_owned), ..Origin::default() },
    }
}

pub fn namespace_of(workload: &str) -> &str {
    workload.split([' ', '/']).nth_back(1).unwrap_or_default()
}
