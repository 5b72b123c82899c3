//! Webhooks that fail closed, and aggregated APIs. Each must stay up if it was, but only a step that touched it answers for it.

use std::collections::HashSet;

use super::{
    baseline::Table,
    view::{View, symptom},
};
use crate::{
    model::{
        evidence::{Symptom, SymptomKind},
        workloads::Backend,
    },
    text,
};

/// Notes those that are up, and which step is draining their pods.
pub fn note_up(view: &View, table: &mut Table) {
    let names: HashSet<_> = view.snapshot.backends.iter().map(|backend| text::hash([&*backend.name])).collect();
    table.backends.retain(|name, _| names.contains(name));
    for backend in view.snapshot.backends.iter().filter(|backend| backend.down.is_none()) {
        let mut places = backend.nodes.iter().filter_map(|node| view.place(Some(*node))).filter(|place| !place.is_lost);
        let step = places.find_map(|place| view.scope.drainer_of(&place.node.pool));
        table.backends.insert(text::hash([&*backend.name]), step.map(|step| step.key.clone()));
    }
}

/// `not_judged` names the workloads that fail for reasons of their own. One of them may be a backend's.
pub fn down<'a>(view: &View, table: &mut Table, not_judged: impl Iterator<Item = &'a str>) -> Vec<Symptom> {
    note_up(view, table);
    let excused: HashSet<_> = not_judged.filter_map(namespace_of).collect();
    let starting = view
        .snapshot
        .workloads
        .iter()
        .filter(|workload| workload.pods.iter().any(|pod| pod.is_live() && view.is_allowed(pod)));
    let starting: HashSet<_> = starting.filter_map(|workload| namespace_of(&workload.name)).collect();
    let of_backend = |backend: &Backend| {
        let (why, key) = (backend.down.as_ref()?, text::hash([&*backend.name]));
        let drained_by = table.backends.get(&key)?.as_deref();
        let mut open = view.scope.steps.iter().filter(|step| step.is_open());
        let step = open.find(|step| Some(&*step.key) == drained_by).or(view.scope.open_cluster_step())?;
        let mut found = symptom(key, SymptomKind::Down, &backend.name, why, Some(&*step.key));
        // Its pods are judged in their own right, and only they can show that the step is the cause.
        found.origin.is_doubtful = step.pool.is_some();
        found.origin.is_allowed = starting.contains(&*backend.namespace);
        Some(found)
    };
    view.snapshot
        .backends
        .iter()
        .filter(|backend| !excused.contains(&*backend.namespace))
        .filter_map(of_backend)
        .collect()
}

fn namespace_of(workload: &str) -> Option<&str> {
    workload.split([' ', '/']).nth_back(1)
}
