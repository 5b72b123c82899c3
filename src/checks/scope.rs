//! Which nodes the steps take away and bring.

use std::collections::HashMap;

use crate::{
    model::{
        evidence::{Baseline, Symptom, SymptomKind},
        workloads::{Node, Pod, Snapshot},
    },
    text,
};

#[derive(Debug, Default)]
pub struct Scope {
    /// A step is the control plane's, or the whole cluster's, so any replica's trouble counts.
    pub is_whole_cluster: bool,
    /// The pools whose nodes are drained.
    pub drained: Vec<String>,
    /// The pools that replace others, all of whose nodes are new.
    pub successors: Vec<String>,
    /// A roll is running, so a cordoned node is one that GKE is draining.
    pub is_rolling: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It was there at the baseline, in a pool that is drained.
    Old,
    /// The steps brought it.
    New,
    /// It is gone or going, through no doing of theirs.
    Lost,
    Other,
}

pub struct Nodes<'a> {
    pub all: Vec<(&'a Node, Role)>,
    by_id: HashMap<u32, usize>,
    pub scope: &'a Scope,
    /// See `Baseline::newest`.
    pub newest: i64,
}

impl<'a> Nodes<'a> {
    pub fn new(snapshot: &'a Snapshot, baseline: &Baseline, scope: &'a Scope) -> Self {
        let role = |node: &Node| {
            let is_young = node.created > baseline.newest;
            let is_drained = scope.drained.contains(&node.pool);
            let is_new = scope.successors.contains(&node.pool) || (is_young && (is_drained || scope.is_whole_cluster));
            // A control plane that no kubelet can reach turns every node unready, and that is the step's doing.
            let has_failed = node.unready.is_some() && !node.cordoned && !is_young && !scope.is_whole_cluster;
            if node.preempted || (has_failed && !is_new) {
                Role::Lost
            } else if is_new {
                Role::New
            } else if is_drained {
                Role::Old
            } else {
                Role::Other
            }
        };
        let all: Vec<_> = snapshot.nodes.iter().map(|node| (node, role(node))).collect();
        let by_id = all.iter().enumerate().map(|(index, (node, _))| (node.id, index)).collect();
        Self { all, by_id, scope, newest: baseline.newest }
    }

    pub fn of(&self, pod: &Pod) -> Option<&'a Node> {
        Some(self.all[*self.by_id.get(&pod.node?)?].0)
    }

    /// The role of the pod's node. `None` if it has none yet.
    pub fn role(&self, pod: &Pod) -> Option<Role> {
        Some(self.by_id.get(&pod.node?).map_or(Role::Lost, |index| self.all[*index].1))
    }
}

/// Names and reasons are other people's text.
pub fn symptom(key: u32, kind: SymptomKind, object: &str, reason: &str) -> Symptom {
    Symptom {
        key,
        kind,
        object: text::clip(object, 150),
        reason: text::clip(reason, 250),
        millis: 0,
        respite_millis: 0,
    }
}
