//! A bad deploy is not harm. So a pod is judged only if its template was there before the step, or has run well since.

use std::collections::{BTreeMap, BTreeSet};

use super::{baseline::Entry, scope::StepScope, view::View};
use crate::model::workloads::{Phase, Pod, Shape, Workload};

/// A group of pods with an owner each may have any number.
const MAX_TEMPLATES: usize = 12;

/// Takes in the templates that are there, but for those that have only pods that fail for reasons of their own.
pub fn begin(
    view: &View,
    workload: &Workload,
    began: i64,
    is_late: bool,
    may_be_a_victim: impl Fn(&Pod) -> bool,
    entry: &mut Entry,
) {
    let live = || workload.pods.iter().filter(|pod| pod.is_live());
    let of_pods = |fits: &dyn Fn(&Pod) -> bool| live().filter(|pod| fits(pod)).map(|pod| pod.template).collect();
    let well: BTreeSet<_> = of_pods(&|pod| view.is_well(pod));
    let mut broken: BTreeSet<_> = of_pods(&|pod| !view.is_well(pod) && !may_be_a_victim(pod));
    for incident in workload.incidents.iter().filter(|incident| workload.last_success < Some(incident.ended)) {
        let is_on_a_new_node =
            view.place(incident.node).and_then(|place| place.new_in).is_some_and(StepScope::is_recent);
        broken.extend((!(is_late && is_on_a_new_node)).then_some(incident.template));
    }
    let succeeded =
        workload.revisions.iter().filter(|revision| revision.has_succeeded).map(|revision| revision.template);
    let older = older_than(workload, began).into_iter().filter(|template| !broken.contains(template));
    add(entry, workload, older.chain(succeeded).chain(well));
}

/// Of a controller that is not read, nothing shows when a template appeared.
pub fn older_than(workload: &Workload, began: i64) -> Vec<u16> {
    let of_controllers = workload.revisions.iter().map(|revision| (revision.template, revision.created));
    let is_listed: BTreeSet<_> = of_controllers.clone().map(|(template, _)| template).collect();
    let of_pods = workload.pods.iter().map(|pod| pod.template).filter(|template| !is_listed.contains(template));
    let older = of_controllers.filter(|(_, created)| *created <= began).map(|(template, _)| template);
    older.chain(of_pods).collect::<BTreeSet<_>>().into_iter().take(MAX_TEMPLATES).collect()
}

/// Returns every template that is judged at this read, which may be more than the entry has room for.
pub fn update(view: &View, workload: &Workload, entry: &mut Entry) -> BTreeSet<u16> {
    // A pod with no readiness probe is Ready for a moment before each crash, and a Job's until it fails.
    let proof = if workload.shape == Shape::Runs { view.scope.window } else { view.scope.window / 10 };
    let has_run_well = |pod: &&Pod| pod.phase == Phase::Ready && view.is_well(pod) && pod.since <= view.now - proof;
    let of_pods = workload.pods.iter().filter(has_run_well).map(|pod| pod.template);
    let succeeded =
        workload.revisions.iter().filter(|revision| revision.has_succeeded).map(|revision| revision.template);
    let mut judged: BTreeSet<_> = of_pods.chain(succeeded).collect();
    add(entry, workload, judged.iter().copied());
    judged.extend(&entry.templates);
    judged
}

fn add(entry: &mut Entry, workload: &Workload, templates: impl Iterator<Item = u16>) {
    let all: BTreeSet<_> = templates.chain(entry.templates.iter().copied()).collect();
    entry.templates = all.into_iter().collect();
    if entry.templates.len() > MAX_TEMPLATES {
        let unwell = workload.pods.iter().filter(|pod| pod.phase != Phase::Ready).map(|pod| (pod.template, 0));
        let in_use = workload.pods.iter().map(|pod| (pod.template, 1));
        let current = workload.revisions.iter().map(|revision| (revision.template, 2));
        let ranks: BTreeMap<_, _> = current.chain(in_use).chain(unwell).collect();
        entry.templates.sort_by_key(|template| ranks.get(template).copied().unwrap_or(3));
        entry.templates.truncate(MAX_TEMPLATES);
    }
}
