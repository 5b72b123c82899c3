//! Pods that fail on the nodes that a step brought, beyond what the workload does on the old ones.

use std::collections::{BTreeSet, HashSet};

use super::{
    baseline::Trouble,
    scope::{Stage, StepScope},
    view::{CLOCK_SKEW, Health, Place, View, Way},
};
use crate::model::{
    evidence::{Symptom, SymptomKind},
    workloads::{Phase, Pod, Shape, Workload},
};

pub const NEVER_READY: &str = "its template has never been Ready on any node";
pub const FAILS_ELSEWHERE: &str = "it fails in the same way on old nodes";
const FINDS_NO_NODE: &str = "a pod of it finds no node, though no drain has moved it";
const FAILED_BEFORE: &str = "as many of its pods failed in that way before";

#[derive(Default)]
pub struct Failing {
    pub symptoms: Vec<Symptom>,
    pub excuse: Option<&'static str>,
    /// The pods that have a symptom.
    pub seen: HashSet<u32>,
    /// Those that stand for replicas which were sick before they were moved, wherever they have landed.
    pub tolerated: HashSet<u32>,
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
    let (mut landed_elsewhere, attempted_fixes) = (Vec::new(), attempted_fixes(view, workload, proven, trouble));
    for (pod, place) in view.placed(workload) {
        let is_new_addon = workload.is_addon && !proven.contains(&pod.template);
        let of_addon = view.scope.cluster_step().filter(|_| is_new_addon);
        let has_settled = settled_in.contains(&*place.node.pool);
        // A template that has yet to run well is judged only for the step that has harmed its workload already.
        let may_be_any_steps = proven.contains(&pod.template) || harmed_by.is_none();
        let step = of_addon.or_else(|| responsible(view, pod, place, has_settled).filter(|_| may_be_any_steps));
        let is_judged = proven.contains(&pod.template) || of_addon.is_some() || harmed_by.is_some();
        let follows_a_failure = !is_judged && attempted_fixes.contains(&pod.template);
        match step.map(|step| &*step.key).or(harmed_by.as_deref()) {
            None if is_judged && !trouble.is_replacement(pod) => in_place.push(pod),
            None => landed_elsewhere.extend(is_judged.then_some(pod)),
            Some(_) if view.is_well(pod) => {}
            Some(_) if !is_judged && !follows_a_failure => failing.excuse = Some(NEVER_READY),
            Some(key) => {
                // Once a step has passed, its nodes are surely the cause only of what fails as it first meets them.
                let has_passed = step.is_some_and(|step| !step.is_open()) && of_addon.is_none();
                let was_well_elsewhere = runs_elsewhere || trouble.is_replacement(pod);
                let is_doubtful = follows_a_failure || (has_passed && (has_settled || !was_well_elsewhere));
                suspects.push(Suspect { pod, pool: &place.node.pool, step: key, is_doubtful });
            }
        }
    }
    compare_in_place(view, workload, &in_place, trouble);

    let (mut allowance, mut has_sick_pod) = (trouble.sick_moved, false);
    // Every pod of a harmed workload is a suspect, and so are those that were sick before and never moved.
    if harmed_by.is_some() {
        allowance = [0, 1].map(|way| allowance[way] + trouble.sick_before[way]);
    }
    let began = view.scope.watched_since() - CLOCK_SKEW;
    let was_down_before =
        |pod: &Pod| harmed_by.is_none() && !trouble.is_doubtful && pod.phase == Phase::Unready && pod.since < began;
    // The oldest use up the allowance, so that it is not spent on a replica that is only on the move.
    suspects.sort_by_key(|suspect| (!was_down_before(suspect.pod), suspect.pod.created, suspect.pod.id));
    for Suspect { pod, pool, step, is_doubtful } in suspects {
        let health = view.health(pod);
        if let Health::Sick(way) = health {
            if is_in_outage(view, pod, trouble) {
                failing.excuse = Some(FAILS_ELSEWHERE);
                continue;
            }
            let was_sick_there = trouble.daemons.get(pool).is_some_and(|daemons| daemons.was_sick);
            if was_sick_there || was_down_before(pod) || allowance[way as usize] > 0 {
                allowance[way as usize] = allowance[way as usize].saturating_sub(1);
                failing.excuse = Some(FAILED_BEFORE);
                failing.tolerated.insert(pod.id);
                continue;
            }
        }
        let is_awaited = workload.shape == Shape::Replicas && trouble.waits_for(pod);
        let only_flaps = trouble.flaps && !pod.has_error && pod.since > view.now - view.scope.window;
        has_sick_pod |= health != Health::Starting;
        let kind = if (health == Health::Starting || only_flaps) && !is_awaited {
            SymptomKind::Starting
        } else {
            SymptomKind::Down
        };
        let mut symptom = view.symptom_of(workload, pod, kind, step);
        symptom.origin.is_doubtful = is_doubtful;
        failing.seen.insert(pod.id);
        failing.symptoms.push(symptom);
    }
    for pod in landed_elsewhere {
        if let Health::Sick(way) = view.health(pod)
            && allowance[way as usize] > 0
        {
            allowance[way as usize] -= 1;
            failing.tolerated.insert(pod.id);
        }
    }
    let is_unmended = has_sick_pod || !attempted_fixes.is_empty();
    trouble.failing_since = is_unmended.then(|| trouble.failing_since.unwrap_or(view.now));
    failing.symptoms.extend(unscheduled_addon(view, workload, proven));
    failing.excuse = failing.excuse.or(has_unscheduled_pod(view, workload).then_some(FINDS_NO_NODE));
    failing
}

/// The templates that have come since the workload began to fail on the new nodes, and have not run well. While no pod of
/// it is well on a new node, they are no excuse for that.
fn attempted_fixes(view: &View, workload: &Workload, proven: &BTreeSet<u16>, trouble: &Trouble) -> BTreeSet<u16> {
    let is_well_on_a_new_node =
        || view.placed(workload).any(|(pod, place)| place.new_in.is_some() && view.is_well(pod));
    let Some(since) = trouble.failing_since.filter(|_| !is_well_on_a_new_node()) else { return BTreeSet::new() };
    let of_pods = workload.pods.iter().filter(|pod| pod.is_live()).map(|pod| (pod.template, pod.created));
    let of_controllers = workload.revisions.iter().map(|revision| (revision.template, revision.created));
    let older = of_pods.clone().chain(of_controllers).filter(|(_, created)| *created < since);
    let older: BTreeSet<_> = older.map(|(template, _)| template).collect();
    of_pods
        .map(|(template, _)| template)
        .filter(|template| !proven.contains(template) && !older.contains(template))
        .collect()
}

/// The pools whose step has passed, and on whose new nodes the workload has run well.
fn settled_pools<'a>(view: &View<'a>, workload: &Workload) -> HashSet<&'a str> {
    let has_run_there = |(pod, place): &(&Pod, Place)| match place.new_in.map(|step| step.stage) {
        Some(Stage::Passed { at, .. }) => pod.created <= at - view.scope.window || view.is_steady(pod),
        _ => false,
    };
    view.placed(workload).filter(has_run_there).map(|(_, place)| &*place.node.pool).collect()
}

/// A step that is long past answers only for pods that first meet its nodes during a later step.
fn responsible<'a>(view: &View<'a>, pod: &Pod, place: Place<'a>, has_settled: bool) -> Option<&'a StepScope> {
    let has_just_arrived = !has_settled && pod.created >= view.scope.watched_since() - CLOCK_SKEW;
    place.new_in.filter(|step| step.is_recent() || has_just_arrived).or(view.scope.open_cluster_step())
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
    // Replicas that failed first on new nodes may be what overloads the rest, or leaves them without a quorum.
    let may_have_spread = trouble.failing_since.is_some_and(|since| since < view.now - view.scope.window / 5);
    trouble.flaps |= in_place.iter().any(|pod| view.has_flapped(pod));
    for way in 0..2 {
        let turned_sick = sick[way] - chronic[way];
        if turned_sick > 0 && turned_sick * 2 >= were_well {
            trouble.outage[way] |= !may_have_spread;
        } else if were_well > 0 || has_recovered {
            trouble.outage[way] = false;
        }
    }
    let mut live = workload.pods.iter().filter(|pod| pod.is_live()).peekable();
    if live.peek().is_some() && live.all(|pod| view.is_steady(pod)) && workload.departures.is_empty() {
        (trouble.sick_before, trouble.sick_moved, trouble.outage) = Default::default();
    }
}

pub fn is_in_outage(view: &View, pod: &Pod, trouble: &Trouble) -> bool {
    matches!(view.health(pod), Health::Sick(way) if trouble.outage[way as usize] && trouble.harmed_by.is_none())
}

/// It may lack a label that only the old nodes had, or only be waiting for room, as runs and added replicas often do.
fn has_unscheduled_pod(view: &View, workload: &Workload) -> bool {
    let waits = |pod: &Pod| pod.is_live() && pod.node.is_none() && pod.created >= view.scope.watched_since();
    workload.pods.iter().any(|pod| waits(pod) && pod.created < view.now - view.scope.window)
}

/// A new template of one of GKE's add-ons finds no node.
fn unscheduled_addon(view: &View, workload: &Workload, proven: &BTreeSet<u16>) -> Option<Symptom> {
    let step = view.scope.cluster_step().filter(|_| workload.is_addon && workload.shape == Shape::Replicas)?;
    let is_stuck = |pod: &&Pod| {
        pod.is_live() && pod.node.is_none() && pod.created >= step.began && !proven.contains(&pod.template)
    };
    Some(view.symptom_of(workload, workload.pods.iter().find(is_stuck)?, SymptomKind::Down, &step.key))
}
