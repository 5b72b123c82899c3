//! Webhooks that fail closed, and aggregated APIs. Each must stay up if it was, but only a step that touched it
//! answers for it.

use std::collections::HashSet;

use super::{
    baseline::Table,
    view::{View, namespace_of, symptom},
};
use crate::{
    model::{
        evidence::{Symptom, SymptomKind},
        workloads::{Backend, Pod, Workload},
    },
    text,
};

/// Each costs a pass over the workloads.
const MAX_DOWN: usize = 40;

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

/// A backend whose own workload `is_excused` is down for that workload's reasons.
pub fn down(view: &View, table: &mut Table, is_excused: impl Fn(&Workload) -> bool) -> Vec<Symptom> {
    note_up(view, table);
    let is_down =
        |backend: &&Backend| backend.down.is_some() && table.backends.contains_key(&text::hash([&*backend.name]));
    let of_backend = |backend: &Backend| {
        let key = text::hash([&*backend.name]);
        let mut open = view.scope.steps.iter().filter(|step| step.is_open());
        let step =
            open.find(|step| Some(&step.key) == table.backends[&key].as_ref()).or(view.scope.open_cluster_step())?;
        // Nothing links a Service to its workload but the namespace, and the nodes of its endpoints, if it has any left.
        let may_serve_it = |workload: &&Workload| {
            let is_an_endpoint =
                |pod: &Pod| !view.is_well(pod) && pod.node.is_some_and(|node| backend.nodes.contains(&node));
            namespace_of(&workload.name) == backend.namespace
                && (backend.nodes.is_empty() || workload.pods.iter().any(is_an_endpoint))
        };
        let own: Vec<_> = view.snapshot.workloads.iter().filter(may_serve_it).collect();
        let mut found = symptom(key, SymptomKind::Down, &backend.name, backend.down.as_ref()?, Some(&step.key));
        // Its pods are judged in their own right, and only they can show that the step is the cause.
        found.origin.is_doubtful = step.pool.is_some();
        found.origin.is_allowed =
            own.iter().flat_map(|workload| &workload.pods).any(|pod| pod.is_live() && view.is_allowed(pod));
        (!own.into_iter().any(&is_excused)).then_some(found)
    };
    view.snapshot.backends.iter().filter(is_down).take(MAX_DOWN).filter_map(of_backend).collect()
}
