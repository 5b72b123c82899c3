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
    workloads::{Node, Pod, Shape, Snapshot, Workload},
};

/// `step` is one of the scope's. If it `is_late`, it has been running unseen, and may have done harm already.
pub fn begin(baseline: &mut Baseline, snapshot: &Snapshot, scope: &Scope, step: &StepScope, is_late: bool) {
    first_format::convert(baseline, snapshot, scope);
    let mut table = Table::unpack(baseline);
    // What has been watched all along needs no guess.
    let was_watched = baseline.read_at.is_some_and(|read| snapshot.complete_since <= read);
    let is_late = is_late && !was_watched;
    let joins_open_steps =
        scope.steps.iter().any(|other| other.is_open() && other.began < step.began) && baseline.table.is_some();
    // Taken up late, a roll that was paused looks like several, and the last must not disown the nodes of the others.
    let is_from_an_earlier_part = |node: &Node| {
        let mut others = scope.steps.iter().filter(|other| other.is_open() && other.began < step.began);
        others.any(|other| other.new_pool() == Some(&node.pool) && other.began <= node.since)
    };
    for node in snapshot.nodes.iter().filter(|node| step.drains(&node.pool)) {
        if (node.since < step.began || step.began >= scope.now.as_second()) && !is_from_an_earlier_part(node) {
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
            let is_in_use = joins_open_steps || trouble.harmed_by.is_some() || (was_watched && trouble.moved.is_some());
            if !(is_known && is_in_use) {
                let sight = match (is_known && was_watched, is_late) {
                    (true, _) => Sight::Unbroken,
                    (_, true) => Sight::Late,
                    _ => Sight::InTime,
                };
                start_account(&view, workload, step, sight, entry, trouble);
            }
            daemon_sets::begin(&view, workload, step, trouble);
            entry.on_old = entry.on_old.max(moves::on_old(&view, workload));
        });
    }
    backends::note_up(&view, &mut table);
    let read_at = baseline.read_at.filter(|_| joins_open_steps || was_watched);
    table.pack(baseline, snapshot, read_at.unwrap_or(scope.now));
}

/// For a workload that the table lacks: it is new, or there was no room for it.
pub fn first_entry(view: &View, workload: &Workload) -> Entry {
    let mut entry = Entry::default();
    if view.is_partial {
        entry.templates = templates::older_than(workload, view.scope.watched_since());
        entry.size = view.placed(workload).count() + moves::new_departures(view, workload).count();
    }
    entry
}

/// What has been seen of a workload when a step is taken up.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sight {
    /// All since an earlier step.
    Unbroken,
    /// Only how it stands just before this one.
    InTime,
    Late,
}

fn start_account(
    view: &View,
    workload: &Workload,
    step: &StepScope,
    sight: Sight,
    entry: &mut Entry,
    trouble: &mut Trouble,
) {
    let is_on_a_new_node =
        |pod: &Pod| view.place(pod.node).and_then(|place| place.new_in).is_some_and(StepScope::is_recent);
    // Seen late, a pod that fails may be the step's victim already.
    let may_be_a_victim = |pod: &Pod| {
        let is_since = pod.since >= step.began - CLOCK_SKEW && (pod.node.is_none() || step.pool.is_none());
        sight == Sight::Late && (is_on_a_new_node(pod) || is_since)
    };
    let (mut on_old, mut on_new) = ([0; 2], [0; 2]);
    for (pod, _) in view.placed(workload).filter(|(pod, _)| !may_be_a_victim(pod)) {
        if let Health::Sick(way) = view.health(pod) {
            *if is_on_a_new_node(pod) { &mut on_new[way as usize] } else { &mut on_old[way as usize] } += 1;
        }
        trouble.flaps |= !is_on_a_new_node(pod) && view.has_flapped(pod);
    }
    // A template that has appeared under our eyes must still prove itself.
    let began = if sight == Sight::Unbroken { view.scope.watched_since() } else { step.began };
    templates::begin(view, workload, began, sight == Sight::Late, may_be_a_victim, entry);
    let is_arriving = |pod: &&Pod| pod.is_live() && matches!(view.health(pod), Health::Starting | Health::Unscheduled);
    let arriving = workload.pods.iter().filter(is_arriving).count() + workload.departures.len();
    for way in 0..2 {
        // A sick replica may be on its way to a node just now. What an earlier step's nodes are suspected of stays theirs.
        let known = (trouble.sick_before[way] + trouble.sick_moved[way]).saturating_sub(on_old[way]);
        let excused = if sight == Sight::Unbroken { known.min(on_new[way] + arriving) } else { on_new[way] };
        // A step of the whole cluster leaves no pod in place to compare with.
        (trouble.sick_before[way], trouble.sick_moved[way]) =
            if step.pool.is_none() { (0, excused + on_old[way]) } else { (on_old[way], excused) };
        trouble.outage[way] &= sight == Sight::Unbroken;
    }
    trouble.is_doubtful = sight == Sight::Late && workload.pods.iter().any(|pod| pod.is_live() && !view.is_well(pod));
    trouble.daemons.retain(|pool, _| sight == Sight::Unbroken && !step.drains(pool));
    trouble.has_backlog = workload.pods.iter().any(|pod| view.is_backlog(pod));
    strikes::note_old(view, workload, trouble);
    (entry.size, entry.on_old) = (view.placed(workload).count(), 0);
    trouble.moved = if sight == Sight::Late { lost_unseen(view, workload, step) } else { None };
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
    (count > 0).then(|| Moved {
        step: step.key.clone(),
        since,
        count,
        size,
        missing: count,
        is_doubtful: true,
        ..Moved::default()
    })
}
