//! Pods that fail on the nodes that a step brought, beyond what the workload does on the old ones.

use std::collections::{BTreeSet, HashSet};

use super::{
    baseline::Trouble,
    moves,
    scope::{Stage, StepScope},
    view::{Health, Place, View, Way},
};
use crate::model::{
    evidence::{Symptom, SymptomKind},
    workloads::{Pod, Shape, Workload},
};

pub const NEVER_READY: &str = "its template has never been Ready on any node";
pub const FAILS_ELSEWHERE: &str = "it fails in the same way on old nodes";
const FAILED_BEFORE: &str = "as many of its pods failed in that way before";

#[derive(Default)]
pub struct Failing {
    pub symptoms: Vec<Symptom>,
    pub excuse: Option<&'static str>,
    /// The pods that have a symptom.
    pub seen: HashSet<u32>,
}

/// A pod that is not well, and the step that it would be laid to.
struct Suspect<'a> {
    pod: &'a Pod,
    pool: &'a str,
    step: &'a str,
    is_doubtful: bool,
}

pub fn find(view: &View, workload: &Workload, proven: &BTreeSet<u16>, trouble: &mut Trouble) -> Failing {
    let (harmed_by, settled_in) = (trouble.harmed_by.clone(), settled_pools(view, workload));
    let runs_elsewhere = view.placed(workload).any(|(pod, place)| place.new_in.is_none() && view.is_well(pod));
    let (mut suspects, mut in_place, mut failing) = (Vec::new(), Vec::new(), Failing::default());
    for (pod, place) in view.placed(workload) {
        let is_new_addon = workload.is_addon && !proven.contains(&pod.template);
        let of_addon = view.scope.cluster_step().filter(|_| is_new_addon);
        let step = of_addon.or_else(|| responsible(view, pod, place, &settled_in));
        let is_judged = proven.contains(&pod.template) || of_addon.is_some() || harmed_by.is_some();
        match step.map(|step| &*step.key).or(harmed_by.as_deref()) {
            None if is_judged && !moves::is_replacement(pod, trouble) => in_place.push(pod),
            None => {}
            Some(_) if view.is_well(pod) => {}
            Some(_) if !is_judged => failing.excuse = Some(NEVER_READY),
            Some(key) => {
                // Long after a step, it takes a replica that is well elsewhere to show that its nodes are the cause.
                let has_passed = step.is_some_and(|step| !step.is_open()) && of_addon.is_none();
                let is_doubtful = has_passed && !runs_elsewhere && !moves::is_replacement(pod, trouble);
                suspects.push(Suspect { pod, pool: &place.node.pool, step: key, is_doubtful });
            }
        }
    }
    compare_in_place(view, workload, &in_place, trouble);

    let mut allowance = trouble.sick_moved;
    // Every pod of a harmed workload is a suspect, and so are those that were sick before and never moved.
    if harmed_by.is_some() {
        allowance = [0, 1].map(|way| allowance[way] + trouble.sick_before[way]);
    }
    // The oldest use up the allowance, so that it is not spent on a replica that is only on the move.
    suspects.sort_by_key(|suspect| (suspect.pod.created, suspect.pod.id));
    for Suspect { pod, pool, step, is_doubtful } in suspects {
        let health = view.health(pod);
        if let Health::Sick(way) = health {
            if is_in_outage(view, pod, trouble) {
                failing.excuse = Some(FAILS_ELSEWHERE);
                continue;
            }
            let was_sick_there = trouble.daemons.get(pool).is_some_and(|daemons| daemons.was_sick);
            if was_sick_there || allowance[way as usize] > 0 {
                allowance[way as usize] = allowance[way as usize].saturating_sub(1);
                failing.excuse = Some(FAILED_BEFORE);
                continue;
            }
        }
        let is_owed = workload.shape == Shape::Replicas && moves::is_owed(pod, trouble);
        let kind = if health == Health::Starting && !is_owed { SymptomKind::Starting } else { SymptomKind::Down };
        let mut symptom = view.symptom_of(workload, pod, kind, step);
        symptom.origin.is_doubtful = is_doubtful;
        failing.seen.insert(pod.id);
        failing.symptoms.push(symptom);
    }
    failing.symptoms.extend(unscheduled_addon(view, workload, proven));
    failing
}

/// The pools in which the workload had a pod when their step passed. What happens to it there later is its own affair.
fn settled_pools<'a>(view: &View<'a>, workload: &Workload) -> HashSet<&'a str> {
    let was_there = |(pod, place): &(&Pod, Place)| matches!(place.new_in.map(|step| step.stage), Some(Stage::Passed { at, .. }) if pod.created <= at - view.scope.window);
    view.placed(workload).filter(was_there).map(|(_, place)| &*place.node.pool).collect()
}

fn responsible<'a>(view: &View<'a>, pod: &Pod, place: Place<'a>, settled_in: &HashSet<&str>) -> Option<&'a StepScope> {
    let is_untried = |step: &&StepScope| match step.stage {
        Stage::Passed { at, .. } => pod.created > at - view.scope.window && !settled_in.contains(&*place.node.pool),
        _ => true,
    };
    place.new_in.filter(is_untried).or(view.scope.open_cluster_step())
}

/// Follows the pods that no step has touched. When most of those that were well turn sick, the cause is elsewhere.
fn compare_in_place(view: &View, workload: &Workload, in_place: &[&Pod], trouble: &mut Trouble) {
    let having = |health| in_place.iter().filter(|pod| view.health(pod) == health).count();
    let sick = [Way::DoesNotStart, Way::Fails].map(|way| having(Health::Sick(way)));
    // With no word of how they went, sick pods that are no longer in place are taken to have been moved.
    for way in (0..2).filter(|_| view.has_gap()) {
        let gone = trouble.sick_before[way].saturating_sub(sick[way]);
        trouble.sick_before[way] -= gone;
        trouble.sick_moved[way] += gone;
    }
    let chronic = [0, 1].map(|way| trouble.sick_before[way].min(sick[way]));
    let were_well = having(Health::Well) + sick[0] + sick[1] - chronic[0] - chronic[1];
    let has_recovered =
        view.placed(workload).any(|(pod, _)| view.is_well(pod) && pod.since > view.now - view.scope.window);
    for way in 0..2 {
        let turned_sick = sick[way] - chronic[way];
        if turned_sick > 0 && turned_sick * 2 >= were_well {
            trouble.outage[way].get_or_insert(view.now);
        } else if were_well > 0 || has_recovered {
            trouble.outage[way] = None;
        }
    }
    let mut live = workload.pods.iter().filter(|pod| pod.is_live()).peekable();
    if live.peek().is_some() && live.all(|pod| view.is_steady(pod)) && workload.departures.is_empty() {
        (trouble.sick_before, trouble.sick_moved, trouble.outage) = Default::default();
    }
}

/// A pod that failed well before the others may be what overloads them.
pub fn is_in_outage(view: &View, pod: &Pod, trouble: &Trouble) -> bool {
    let Health::Sick(way) = view.health(pod) else { return false };
    let outage = trouble.outage[way as usize].filter(|_| trouble.harmed_by.is_none());
    outage.is_some_and(|since| pod.since >= since - view.scope.window)
}

/// A new template of one of GKE's add-ons finds no node.
fn unscheduled_addon(view: &View, workload: &Workload, proven: &BTreeSet<u16>) -> Option<Symptom> {
    let step = view.scope.cluster_step().filter(|_| workload.is_addon && workload.shape == Shape::Replicas)?;
    let is_stuck = |pod: &&Pod| {
        pod.is_live() && pod.node.is_none() && pod.created >= step.began && !proven.contains(&pod.template)
    };
    Some(view.symptom_of(workload, workload.pods.iter().find(is_stuck)?, SymptomKind::Down, &*step.key))
}
