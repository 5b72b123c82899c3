//! Counts the replicas that a drain took, and that have not come back.
//!
//! A pod does not say which pod it replaces, so this goes by numbers: no more are missing than were drained, and no more
//! than the workload is short of.

use super::{
    baseline::{Entry, Moved, Trouble},
    scope::{Stage, StepScope},
    view::{CLOCK_SKEW, Health, View},
};
use crate::model::workloads::{Cause, Departure, Pod, Shape, Workload};

pub fn new_departures<'a>(view: &View, workload: &'a Workload) -> impl Iterator<Item = &'a Departure> {
    workload.departures.iter().filter(|departure| departure.seen > view.last_read)
}

/// Its pods that are well on nodes that are still to be drained.
pub fn on_old(view: &View, workload: &Workload) -> usize {
    let places = workload.pods.iter().filter(|pod| view.is_well(pod)).filter_map(|pod| view.place(pod.node));
    let old = places.filter(|place| place.new_in.is_none_or(|step| !step.is_open()));
    old.filter(|place| view.scope.drainer_of(&place.node.pool).is_some()).count()
}

/// Takes in the pods that have gone since the last read, and counts those that are still missing.
pub fn update(view: &View, workload: &Workload, entry: &mut Entry, trouble: &mut Trouble) {
    let on_old = on_old(view, workload);
    if view.has_gap() {
        count_unseen(view, workload, entry, entry.on_old.saturating_sub(on_old), trouble);
        let were_sick = trouble.sick_moved.iter().chain(&trouble.sick_before).sum::<usize>();
        let is_sick_in_place =
            |(pod, _): &(&Pod, _)| matches!(view.health(pod), Health::Sick(_)) && !trouble.is_replacement(pod);
        let sick = were_sick.saturating_sub(view.placed(workload).filter(is_sick_in_place).count());
        if let Some(moved) = &mut trouble.moved {
            moved.sick = sick;
            moved.is_doubtful |= view.places.iter().any(|place| place.node.is_spot);
        }
    } else {
        count_departures(view, workload, entry, trouble);
    }
    // A pod on a lost node is counted until it goes, and then its place goes with it.
    let live = || workload.pods.iter().filter(|pod| pod.is_live()).filter_map(|pod| Some((pod, view.place(pod.node)?)));
    if let Some(moved) = &mut trouble.moved {
        moved.was_scaled |= workload.departures.iter().any(|departure| is_scaling(workload, departure));
        moved.is_doubtful |= workload.departures.iter().any(|departure| departure.cause == Cause::Lost);
        let is_back = |pod: &Pod| pod.created < moved.since || view.is_well(pod);
        let present = live().filter(|(pod, place)| place.is_lost || is_back(pod)).count();
        // A scale-down may leave the replicas that had no node already, and take some that had one.
        let was_waiting = |pod: &&Pod| pod.is_live() && pod.node.is_none() && pod.created < moved.since;
        let without_room = moved.lost.max(workload.pods.iter().filter(was_waiting).count());
        moved.size = moved.size.min(workload.desired.unwrap_or(usize::MAX).saturating_sub(without_room));
        moved.missing = moved.size.saturating_sub(present + moved.sick).min(moved.count);
        if workload.shape == Shape::Runs && workload.last_success >= Some(moved.since) {
            moved.missing = 0;
        }
        let is_whole = moved.missing == 0 && live().all(|(pod, _)| pod.created < moved.since || view.is_steady(pod));
        trouble.moved.take_if(|_| is_whole);
    }
    // An operator may add a pod before it takes one off a cordoned node. That one is no replica to expect.
    let may_be_surging = workload.desired.is_none() && entry.size > 0 && live().any(|(_, place)| place.node.cordoned);
    // Nor is one that was waiting for room, and has found it on a surge node.
    trouble.has_backlog |= workload.pods.iter().any(|pod| view.is_backlog(pod) && !trouble.is_replacement(pod));
    entry.size = if may_be_surging || trouble.has_backlog {
        live().count().min(trouble.moved.as_ref().map_or(entry.size, |moved| moved.size.max(entry.size)))
    } else {
        live().count()
    };
    entry.on_old = on_old;
    keep_name(view, workload, trouble);
}

pub fn keep_name(view: &View, workload: &Workload, trouble: &mut Trouble) {
    let has_no_controller = workload.desired.is_none() && workload.shape != Shape::Daemons;
    let is_at_stake = trouble.moved.is_some() || (workload.shape == Shape::Replicas && on_old(view, workload) > 0);
    trouble.name = (has_no_controller && is_at_stake).then(|| (workload.name.clone(), workload.shape == Shape::Runs));
}

/// Whether an operator, whose count of replicas is not read, has removed a pod with nothing wrong with it.
fn is_scaling(workload: &Workload, departure: &Departure) -> bool {
    departure.cause == Cause::Other && workload.desired.is_none() && !departure.pod.has_error
}

fn count_departures(view: &View, workload: &Workload, entry: &Entry, trouble: &mut Trouble) {
    let has_sick_replicas = trouble.sick_before != [0; 2] || trouble.sick_moved != [0; 2];
    let replaced_since = trouble.moved.as_ref().filter(|moved| moved.missing > 0).map_or(i64::MAX, |moved| moved.since);
    let drainer = |departure: &Departure| {
        let is_drained = |step: &&StepScope| match departure.cause {
            Cause::Evicted => true,
            Cause::Cordoned => step.stage != Stage::Cordoning,
            Cause::Lost => false,
            // A controller that is read says how many replicas it wants, so a pod that it deletes must come back too.
            Cause::Other => step.pool.is_none() && workload.desired.is_some(),
        };
        // One that was starting, or unready for a moment, must come back too, unless it may be one of those that were
        // sick before.
        let pod = &departure.pod;
        let was_in_service =
            view.is_well(pod) || (!has_sick_replicas && !pod.has_error && pod.created < replaced_since);
        let was_a_replica = workload.shape != Shape::Daemons && was_in_service;
        view.scope.drainer_of(&departure.pool).filter(is_drained).filter(|_| was_a_replica)
    };
    let taken: Vec<_> =
        new_departures(view, workload).filter_map(|departure| Some((drainer(departure)?, departure.at))).collect();
    if let Some((step, since)) = taken.iter().copied().min_by_key(|(_, at)| *at) {
        add(trouble, Moved { step: step.key.clone(), since, count: taken.len(), size: entry.size, ..Moved::default() });
    }
    for departure in new_departures(view, workload).filter(|departure| drainer(departure).is_none()) {
        let health = view.health(&departure.pod);
        if let Health::Sick(way) = health
            && trouble.sick_before[way as usize] > 0
        {
            trouble.sick_before[way as usize] -= 1;
            trouble.sick_moved[way as usize] += 1;
        }
        // The drains owe nothing for a pod that went for another reason, unless its controller will replace it anyway.
        let was_counted = health == Health::Well
            || departure.cause == Cause::Lost
            || is_scaling(workload, departure)
            || !trouble.is_replacement(&departure.pod);
        let is_wanted = health == Health::Well && departure.cause == Cause::Other && workload.desired.is_some();
        if let Some(moved) = trouble.moved.as_mut().filter(|_| was_counted && !is_wanted) {
            if has_sick_replicas && health != Health::Well && departure.cause != Cause::Lost {
                moved.sick += 1;
            } else {
                moved.size = moved.size.saturating_sub(1);
                moved.lost += usize::from(departure.cause == Cause::Lost);
            }
        }
    }
}

/// With no word of how they went, pods that have left the old nodes are taken to have been drained.
fn count_unseen(view: &View, workload: &Workload, entry: &Entry, count: usize, trouble: &mut Trouble) {
    let open =
        view.scope.steps.iter().filter(|step| step.is_open() && (step.pool.is_none() || step.pool != step.successor));
    let (Some(step), true) = (open.clone().next_back(), count > 0 && workload.shape == Shape::Replicas) else { return };
    // With no count of replicas to go by, fewer pods on the same nodes are more likely to have been scaled down.
    if workload.desired.is_none() && (step.pool.is_none() || !view.has_lost_old_nodes) {
        return;
    }
    let is_doubtful = workload.desired.is_none() || open.count() > 1;
    let since = view.last_read.as_second() - CLOCK_SKEW;
    add(trouble, Moved { step: step.key.clone(), since, count, size: entry.size, is_doubtful, ..Moved::default() });
}

fn add(trouble: &mut Trouble, more: Moved) {
    match &mut trouble.moved {
        Some(moved) if moved.missing > 0 => (moved.count, moved.step) = (moved.count + more.count, more.step),
        _ => trouble.moved = Some(more),
    }
}
