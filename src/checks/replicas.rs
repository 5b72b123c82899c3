//! The replicas of a workload that are down through the steps' doing.
//!
//! A pod does not say which pod it replaces, so this goes by numbers: how many are missing, and how many the steps moved.

use super::{
    baseline::Entry,
    scope::{Nodes, Role, symptom},
};
use crate::model::{
    evidence::{Symptom, SymptomKind},
    workloads::{Phase, Pod, Workload},
};

pub struct Judge<'a> {
    pub nodes: &'a Nodes<'a>,
    /// A pod that has restarted since this second is not well.
    pub restarts_since: i64,
    pub now: i64,
}

impl Judge<'_> {
    pub fn is_well(&self, pod: &Pod) -> bool {
        pod.phase == Phase::Ready && pod.last_restart < Some(self.restarts_since)
    }

    pub fn symptoms(&self, workload: &Workload, entry: Entry) -> Vec<Symptom> {
        let (nodes, is_whole_cluster) = (self.nodes, self.nodes.scope.is_whole_cluster);
        let pods = || workload.pods.iter().filter(|pod| nodes.role(pod) != Some(Role::Lost));
        let expected = usize::from(entry.replicas).min(workload.desired);
        let missing = expected.saturating_sub(pods().filter(|pod| self.is_well(pod)).count());

        // Of the missing, those that the steps cannot have moved: they never left their node, or were not on a drained one.
        let is_original = |pod: &&Pod| pod.created <= nodes.newest;
        let undrained = || pods().filter(|pod| nodes.role(pod) == Some(Role::Old) && pod.is_live()).filter(is_original);
        let well_elsewhere =
            pods().filter(|pod| nodes.role(pod) == Some(Role::Other) && self.is_well(pod)).filter(is_original);
        let down_elsewhere =
            usize::from(entry.replicas - entry.drained.min(entry.replicas)).saturating_sub(well_elsewhere.count());
        let unrelated = down_elsewhere + undrained().filter(|pod| !self.is_well(pod)).count();
        let moved = usize::from(entry.drained).saturating_sub(undrained().count());
        let caused = if is_whole_cluster { missing } else { missing.saturating_sub(unrelated).min(moved) };

        // Where more are down than are missing, the rest are beyond the baseline's number. The oldest are taken for those,
        // so that one of them is not timed for as long as a healthy roll has any replica on the move.
        let mut down: Vec<_> = pods().filter(|pod| pod.is_live() && !self.is_well(pod)).collect();
        down.sort_by_key(|pod| std::cmp::Reverse((pod.created, pod.id)));
        let counts = |(index, pod): &(usize, &Pod)| {
            nodes.role(pod) == Some(Role::New) || (*index < caused && (is_whole_cluster || !is_original(pod)))
        };
        let counted = down.into_iter().take(missing).enumerate().filter(counts);
        let mut found: Vec<_> = counted.map(|(_, pod)| self.of_pod(workload, pod)).collect();
        found.reverse();

        // A pod that the kubelet refuses or evicts is made again and again, each time with a clock of its own.
        let has_failed = |pod: &&Pod| pod.phase == Phase::Failed && nodes.role(pod) == Some(Role::New);
        if let Some(pod) = pods().filter(|_| missing > 0).find(has_failed) {
            found.push(Symptom { key: workload.id, ..self.of_pod(workload, pod) });
        } else if caused > 0 && pods().filter(|pod| pod.phase != Phase::Failed).count() < expected {
            let reason = workload.refusal.as_deref().unwrap_or("its controller has not created a replica");
            found.push(symptom(workload.id, SymptomKind::Down, &workload.name, reason));
        }
        found
    }

    pub fn of_pod(&self, workload: &Workload, pod: &Pod) -> Symptom {
        let reason = format!("pod {}: {}", pod.name, pod.reason.as_deref().unwrap_or("not Ready"));
        let respite = pod.last_restart.filter(|_| pod.phase == Phase::Ready).map_or(0, |at| (self.now - at).max(0));
        Symptom { respite_millis: respite * 1000, ..symptom(pod.id, SymptomKind::Down, &workload.name, &reason) }
    }
}
