//! A DaemonSet must run on the nodes that replace its own. One that wants no pod any more looks well by its own status.

use std::collections::BTreeSet;

use super::{
    baseline::Entry,
    replicas::Judge,
    scope::{Role, symptom},
};
use crate::model::{
    evidence::{Symptom, SymptomKind},
    workloads::Workload,
};

pub fn symptoms(judge: &Judge, workload: &Workload, entry: Entry) -> Vec<Symptom> {
    let nodes = judge.nodes;
    let on = |role| workload.pods.iter().filter(move |pod| pod.is_live() && nodes.role(pod) == Some(role));
    let down = on(Role::New).filter(|pod| !judge.is_well(pod));
    let mut found: Vec<_> =
        down.map(|pod| Symptom { kind: SymptomKind::Starting, ..judge.of_pod(workload, pod) }).collect();
    if nodes.scope.is_whole_cluster {
        let elsewhere = on(Role::Other).chain(on(Role::Old)).filter(|pod| !judge.is_well(pod));
        let missing =
            usize::from(entry.replicas).saturating_sub(workload.pods.iter().filter(|pod| judge.is_well(pod)).count());
        found.extend(elsewhere.take(missing).map(|pod| judge.of_pod(workload, pod)));
    }

    // Once it runs on some new nodes, those of the pools that it has never selected do not count.
    let its_pools: BTreeSet<_> = on(Role::New).filter_map(|pod| Some(&nodes.of(pod)?.pool)).collect();
    let new_nodes = nodes.all.iter().filter(|(node, role)| *role == Role::New && node.unready.is_none());
    let new_nodes = new_nodes.filter(|(node, _)| its_pools.is_empty() || its_pools.contains(&node.pool)).count();
    let replaced = usize::from(entry.drained).saturating_sub(on(Role::Old).count());
    if on(Role::New).count() < replaced.min(new_nodes) {
        let mut unscheduled = workload.pods.iter().filter(|pod| pod.is_live() && pod.node.is_none());
        let cause = workload.refusal.as_deref().or_else(|| unscheduled.find_map(|pod| pod.reason.as_deref()));
        let reason = cause.unwrap_or("it does not run on the nodes that replaced its own; check its node selector");
        found.push(symptom(workload.id, SymptomKind::Down, &workload.name, reason));
    }
    found
}
