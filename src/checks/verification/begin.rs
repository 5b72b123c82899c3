//! Notes how things stand as a step begins, or when it is first seen.

use super::{
    backends,
    baseline::{Entry, Moved, Table, Trouble},
    daemon_sets, first_format, moves,
    scope::{Scope, StepScope},
    strikes, templates,
    view::{CLOCK_SKEW, Health, View},
};
use crate::model::{
    evidence::Baseline,
    workloads::{Pod, Shape, Snapshot, Workload},
};

/// `step` is one of the scope's. If it `is_late`, it has been running unseen, and may have done harm already.
pub fn begin(baseline: &mut Baseline, snapshot: &Snapshot, scope: &Scope, step: &StepScope, is_late: bool) {
    first_format::convert(baseline, snapshot, scope);
    let mut table = Table::unpack(baseline);
    // What has been watched all along needs no guess.
    let was_watched = baseline.read_at.is_some_and(|read| snapshot.complete_since <= read);
    let is_late = is_late && !was_watched;
    let has_company =
        scope.steps.iter().any(|other| other.is_open() && other.began < step.began) && baseline.table.is_some();
    for node in snapshot.nodes.iter().filter(|node| step.drains(&node.pool)) {
        if node.since < step.began || step.began >= scope.now.as_second() {
            table.old_nodes.insert(node.boot);
        }
        if node.cordoned && step.began >= scope.now.as_second() {
            table.cordoned.insert(node.boot);
        }
    }
    let view = View::new(snapshot, &table, baseline, scope);
    for workload in &snapshot.workloads {
        let is_known = table.entries.contains_key(&workload.id);
        table.entries.entry(workload.id).or_default().with_trouble(|entry, trouble| {
            // Another step's account of the workload stands until that step has its verdict.
            let is_in_use = has_company || trouble.harmed_by.is_some() || (was_watched && trouble.moved.is_some());
            if !(is_known && is_in_use) {
                renew(&view, workload, step, is_late, entry, trouble);
            }
            daemon_sets::begin(&view, workload, step, trouble);
            entry.on_old = entry.on_old.max(moves::on_old(&view, workload));
        });
    }
    backends::note_up(&view, &mut table);
    let read_at = baseline.read_at.filter(|_| has_company || was_watched);
    table.pack(baseline, snapshot, read_at.unwrap_or(scope.now));
}

/// For a workload that the table lacks: it is new, or there was no room for it.
pub fn first_entry(view: &View, workload: &Workload) -> Entry {
    let mut entry = Entry::default();
    if view.is_partial {
        let began = view.scope.steps.iter().filter(|step| step.is_recent()).map(|step| step.began).min();
        entry.templates = templates::older_than(workload, began.unwrap_or(view.now));
        entry.size = view.placed(workload).count() + moves::new_departures(view, workload).count();
    }
    entry
}

fn renew(view: &View, workload: &Workload, step: &StepScope, is_late: bool, entry: &mut Entry, trouble: &mut Trouble) {
    // Seen late, a pod that fails may be the step's victim already.
    let may_be_a_victim = |pod: &Pod| {
        let is_on_a_new_node = view.place(pod.node).is_some_and(|place| place.new_in.is_some_and(StepScope::is_open));
        let is_since = pod.since >= step.began - CLOCK_SKEW && (pod.node.is_none() || step.pool.is_none());
        is_on_a_new_node || (is_late && is_since)
    };
    let mut sick = [0; 2];
    for (pod, _) in view.placed(workload).filter(|(pod, _)| !may_be_a_victim(pod)) {
        if let Health::Sick(way) = view.health(pod) {
            sick[way as usize] += 1;
        }
    }
    templates::begin(view, workload, step.began, may_be_a_victim, entry);
    // A step of the whole cluster leaves no pod in place to compare with.
    (trouble.sick_before, trouble.sick_moved) = if step.pool.is_none() { ([0; 2], sick) } else { (sick, [0; 2]) };
    (trouble.outage, trouble.moved) = ([None; 2], None);
    trouble.is_doubtful = is_late && !view.placed(workload).any(|(pod, _)| view.is_well(pod));
    trouble.daemons.clear();
    strikes::note_old(view, workload, trouble);
    (entry.size, entry.on_old) = (view.placed(workload).count(), 0);
    if is_late {
        trouble.moved = lost_unseen(view, workload, step);
    }
    moves::keep_name(view, workload, trouble);
}

/// Replicas that have had no node, or no pod, only since the step began.
fn lost_unseen(view: &View, workload: &Workload, step: &StepScope) -> Option<Moved> {
    let since = step.began - CLOCK_SKEW;
    let live = || workload.pods.iter().filter(|pod| pod.is_live());
    let unscheduled = || live().filter(|pod| pod.node.is_none());
    if workload.shape != Shape::Replicas || unscheduled().any(|pod| pod.created < since) {
        return None;
    }
    let is_refused = workload.refusal.as_ref().is_some_and(|(refused, _)| *refused >= since);
    let absent = if is_refused { workload.desired.unwrap_or(0).saturating_sub(live().count()) } else { 0 };
    let count = unscheduled().count() + absent;
    let size = view.placed(workload).count() + count;
    (count > 0).then(|| Moved { step: step.key.clone(), since, count, size, missing: count, is_doubtful: true })
}
