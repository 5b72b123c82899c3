//! Failures that come and go. They count from the second on the new nodes, where the old nodes have none of their kind.

use std::collections::BTreeSet;

use super::{
    baseline::Trouble,
    failures::{FAILS_ELSEWHERE, NEVER_READY},
    scope::StepScope,
    view::{CLOCK_SKEW, View, symptom},
};
use crate::{
    model::{
        evidence::{Symptom, SymptomKind},
        workloads::{Incident, IncidentKind, Node, Workload},
    },
    text,
};

/// In seconds: a failure longer ago than this says nothing about one now.
const MEMORY: i64 = 3 * 3600;

/// Returns whether there was a new one.
pub fn count(view: &View, workload: &Workload, trouble: &mut Trouble, proven: &BTreeSet<u16>) -> bool {
    note_old(view, workload, trouble);
    let strikes = &mut trouble.strikes;
    // One attempt in several may fail at any time. A CronJob's failed run is more than an attempt.
    let has_since_succeeded = strikes.count == 1 && strikes.is_attempt && workload.last_success > Some(strikes.last);
    if strikes.last < view.now - MEMORY || has_since_succeeded {
        strikes.count = 0;
    }
    let mut incidents: Vec<_> = workload.incidents.iter().filter(|it| it.ended >= view.now - MEMORY).collect();
    incidents.sort_by_key(|incident| incident.ended);
    let mut has_new = false;
    for incident in incidents {
        // A template that has yet to run well is judged only for the step that has harmed its workload already.
        let step = match step_of(view, incident) {
            Some(step) if proven.contains(&incident.template) => Some(step),
            own => trouble.harmed_by.as_deref().filter(|_| own.is_some() || strikes.last > 0),
        };
        let (Some(step), true) = (step, strikes.kinds_on_old & bit(incident) == 0) else { continue };
        let is_attempt = incident.kind == IncidentKind::FailedPod;
        if is_attempt && workload.last_success > Some(incident.ended) {
            continue;
        }
        // Replicas that fail together are one failure, and so are the quick tries of a pod that is coming up.
        let is_another = match incident.kind {
            IncidentKind::OutOfMemory | IncidentKind::FailedPod => incident.ended >= strikes.last + view.scope.window,
            IncidentKind::Restart => incident.ended >= incident.began.max(strikes.last) + view.scope.window,
            IncidentKind::FailedRun => incident.began >= strikes.last && incident.ended > strikes.last,
        };
        has_new |= is_another || (is_attempt && incident.ended >= view.last_read.as_second());
        if is_another {
            let first = if strikes.count == 0 { step.to_owned() } else { std::mem::take(&mut strikes.steps[0]) };
            strikes.count = strikes.count.saturating_add(1);
            (strikes.last, strikes.is_attempt) = (incident.ended, is_attempt);
            (strikes.steps, strikes.reason) = ([first, step.to_owned()], text::clip(&incident.reason, 150));
        }
    }
    has_new
}

pub fn has_any_on_new_nodes(view: &View, workload: &Workload) -> bool {
    workload.incidents.iter().any(|incident| step_of(view, incident).is_some())
}

/// Why its failures on the new nodes do not count, if it has any that do not.
pub fn excuse(
    view: &View,
    workload: &Workload,
    trouble: &Trouble,
    is_judged: impl Fn(u16) -> bool,
) -> Option<&'static str> {
    workload.incidents.iter().filter(|incident| step_of(view, incident).is_some()).find_map(|incident| {
        let fails_elsewhere = trouble.strikes.kinds_on_old & bit(incident) != 0;
        if is_judged(incident.template) { fails_elsewhere.then_some(FAILS_ELSEWHERE) } else { Some(NEVER_READY) }
    })
}

/// Notes the kinds of failure that the workload has had of late with no step to cause them.
pub fn note_old(view: &View, workload: &Workload, trouble: &mut Trouble) {
    let first_began = view.scope.watched_since();
    for incident in workload.incidents.iter().filter(|_| trouble.harmed_by.is_none()) {
        let has_never_recovered =
            incident.kind == IncidentKind::FailedRun && workload.last_success < Some(incident.ended);
        let is_on_an_old_node = view.place(incident.node).is_some_and(|place| {
            let is_new = place.new_in.is_some_and(StepScope::is_recent) || came_with_a_recent_roll(view, place.node);
            !place.is_lost && !is_new && incident.ended >= place.node.since
        });
        let is_old = is_on_an_old_node || incident.ended < first_began;
        if is_old && (incident.ended > view.now - MEMORY || has_never_recovered) {
            trouble.strikes.kinds_on_old |= bit(incident);
        }
    }
}

/// What one step has brought is old to the next on its pool, and yet no proof of how things were before both.
fn came_with_a_recent_roll(view: &View, node: &Node) -> bool {
    let mut steps = view.scope.steps.iter().filter(|step| step.is_recent());
    node.since >= view.scope.watched_since() && steps.any(|step| step.new_pool() == Some(&node.pool))
}

fn bit(incident: &Incident) -> u8 {
    1 << incident.kind as u8
}

/// Only new nodes count, even for a control plane's step, which restarts every controller that holds a lease.
fn step_of<'a>(view: &View<'a>, incident: &Incident) -> Option<&'a str> {
    let place = view.place(incident.node).filter(|place| !place.is_lost)?;
    let step = place.new_in.filter(|step| step.is_recent() && incident.began >= step.first_began() - CLOCK_SKEW)?;
    Some(&*step.key)
}

pub fn symptoms(workload: &Workload, trouble: &Trouble) -> Vec<Symptom> {
    let strikes = &trouble.strikes;
    if strikes.count < 2 {
        return Vec::new();
    }
    let reason =
        format!("{} failures on new nodes and none on old ones; the last was {}", strikes.count, strikes.reason);
    strikes
        .steps
        .iter()
        .map(|step| symptom(!workload.id, SymptomKind::Recurring, &workload.name, &reason, Some(step)))
        .collect()
}
