//! The pods and nodes that have gone of late. A reconcile comes every few seconds at best, and must learn how they went.

use std::collections::{HashMap, VecDeque};

use jiff::{SignedDuration, Timestamp};

use super::pods::{Disruption, PodRecord};
use crate::model::workloads::{Cause, Node, Phase};

/// Three times the longest pause between two reconciles of a cluster that is watched.
const KEPT_FOR: SignedDuration = SignedDuration::from_mins(3);

#[derive(Default)]
pub struct Departures {
    pub pods: VecDeque<Ended>,
    /// By `id`.
    nodes: HashMap<u32, (Node, Timestamp)>,
    /// When the pods were last listed. Those that went before left no trace.
    pub listed: Timestamp,
}

pub struct Ended {
    /// As it was before.
    pub record: PodRecord,
    /// Its node's pool, how it went, and when by the cluster's clock. `None` if it had ended by itself.
    pub departure: Option<(String, Cause, i64)>,
    pub seen: Timestamp,
}

impl Departures {
    pub fn complete_since(&self, now: Timestamp) -> Timestamp {
        self.listed.max(now - KEPT_FOR)
    }

    pub fn bytes(&self) -> usize {
        1000 * (self.pods.len() + self.nodes.len())
    }

    pub fn note_node(&mut self, node: Node, now: Timestamp) {
        self.nodes.insert(node.id, (node, now));
    }

    /// `node` is the pod's, unless that has gone.
    pub fn note_pod(&mut self, old: PodRecord, new: &PodRecord, is_deleted: bool, node: Option<&Node>, now: Timestamp) {
        self.forget_old_pods(now);
        let was_stopped =
            new.pod.phase == Phase::Terminating || (new.pod.phase == Phase::Failed && new.disruption.is_some());
        if old.is_live() && (is_deleted || was_stopped) {
            let gone = || Some(&self.nodes.get(&old.pod.node?)?.0);
            let Some(place) = node.or_else(gone) else { return };
            let has_failed = !place.cordoned && (place.unready.is_some() || node.is_none());
            let cause = match new.disruption {
                _ if place.is_lost || has_failed => Cause::Lost,
                Some(Disruption::Eviction | Disruption::Taint) => Cause::Evicted,
                Some(Disruption::Preemption) => Cause::Lost,
                _ if place.cordoned => Cause::Cordoned,
                Some(Disruption::NodeLoss) => Cause::Lost,
                None => Cause::Other,
            };
            let at = if new.pod.phase == Phase::Terminating { new.ended } else { now.as_second() };
            let departure = Some((place.pool.clone(), cause, at));
            self.pods.push_back(Ended { record: old, departure, seen: now });
        } else if old.has_finished() && (is_deleted || new.pod.phase == Phase::Terminating) {
            self.pods.push_back(Ended { record: old, departure: None, seen: now });
        }
    }

    pub fn forget_old(&mut self, now: Timestamp) {
        self.forget_old_pods(now);
        self.nodes.retain(|_, (_, seen)| *seen >= now - KEPT_FOR);
    }

    fn forget_old_pods(&mut self, now: Timestamp) {
        while self.pods.pop_front_if(|ended| ended.seen < now - KEPT_FOR).is_some() {}
    }
}
