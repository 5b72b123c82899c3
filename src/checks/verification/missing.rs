//! Finds the pods that stand for the replicas which `moves` counts as missing, or says that there are none.

use super::{
    baseline::{Moved, Trouble},
    failures::{FAILS_ELSEWHERE, Failing, NEVER_READY},
    view::{View, symptom},
};
use crate::{
    model::{
        evidence::{Symptom, SymptomKind},
        workloads::{Phase, Pod, Shape, Workload},
    },
    text,
};

const NOT_REPLACED: &str = "a drain ended one of its pods, which nothing is bound to replace";
const SCALED: &str = "its operator was removing pods, and may not want back one that a drain took";
const VANISHED: &str = "no pod of it is left, and it may have been deleted";

#[derive(Default)]
pub struct Missing {
    pub symptoms: Vec<Symptom>,
    pub excuse: Option<&'static str>,
}

/// `failing` has the pods that fail on new nodes, and `is_excused` picks those whose failure is not the steps'.
pub fn find(
    view: &View,
    workload: &Workload,
    trouble: &Trouble,
    failing: &Failing,
    is_excused: impl Fn(&Pod) -> bool,
) -> Missing {
    let mut found = Missing::default();
    let Some(moved) = trouble.moved.as_ref().filter(|moved| moved.missing > 0) else { return found };
    let has_symptom = |pod: &Pod| failing.seen.contains(&pod.id);
    let is_on_a_lost_node = |pod: &Pod| pod.node.is_some() && view.place(pod.node).is_none_or(|place| place.is_lost);
    let replacements = || workload.pods.iter().filter(|pod| pod.is_live() && pod.created >= moved.since);
    let mut unwell: Vec<_> = replacements().filter(|pod| !view.is_well(pod) && !is_on_a_lost_node(pod)).collect();
    unwell.retain(|pod| !failing.tolerated.contains(&pod.id));
    // Those with a node go first, and then the newest, so that a surplus replica is not timed for as long as a
    // healthy roll has any on the move.
    unwell.sort_by_key(|pod| {
        (!has_symptom(pod), is_excused(pod), pod.node.is_none(), std::cmp::Reverse((pod.created, pod.id)))
    });
    let is_absent = unwell.len() < moved.missing;
    unwell.truncate(moved.missing);

    let on_a_new_node = unwell.first().and_then(|pod| failing.symptoms.iter().find(|symptom| symptom.key == pod.id));
    for pod in unwell.into_iter().filter(|pod| !has_symptom(pod)) {
        if is_excused(pod) {
            found.excuse = Some(if trouble.outage == [false; 2] { NEVER_READY } else { FAILS_ELSEWHERE });
        } else {
            let mut symptom = view.symptom_of(workload, pod, SymptomKind::Down, &moved.step);
            // The drain has taken it down, but the node on which it fails is not the step's.
            symptom.origin.is_doubtful = pod.node.is_some();
            found.symptoms.push(symptom);
        }
    }
    // One more clock runs until any replica is back, since pods that are made again and again each have their own.
    let progress = replacements().filter(|pod| view.is_well(pod)).map(|pod| (pod.created, pod.id)).max();
    let key = workload.id ^ progress.map_or(0, |(_, id)| id.rotate_left(1));
    let has_vanished = workload.desired.is_none() && workload.pods.is_empty();
    if workload.shape == Shape::Runs {
        found.excuse = found.excuse.or(is_absent.then_some(NOT_REPLACED));
    } else if has_vanished && moved.is_retried {
        found.excuse = Some(VANISHED);
    } else if is_absent && moved.was_scaled {
        found.excuse = Some(SCALED);
    } else if is_absent {
        let mut symptom = absent(view, workload, key, moved);
        // It may be the missing replica that has passed for one that was sick before.
        symptom.origin.is_doubtful |= !failing.tolerated.is_empty();
        found.symptoms.push(symptom);
    } else {
        let first = on_a_new_node.or(found.symptoms.first());
        found.symptoms.extend(
            first.map(|symptom| Symptom { key: key ^ text::hash(symptom.origin.step.as_deref()), ..symptom.clone() }),
        );
    }
    found.symptoms.iter_mut().for_each(|symptom| symptom.origin.is_doubtful |= moved.is_doubtful);
    found
}

fn absent(view: &View, workload: &Workload, key: u32, moved: &Moved) -> Symptom {
    let ended = |phase| workload.pods.iter().filter(move |pod| pod.phase == phase);
    let ending = ended(Phase::Terminating).max_by_key(|pod| pod.allowed_until);
    let failed = ended(Phase::Failed).filter(|pod| pod.created >= moved.since).max_by_key(|pod| pod.created);
    let reason = match (&workload.refusal, failed, ending) {
        (Some((_, refusal)), ..) => refusal.clone(),
        (_, Some(pod), _) => format!("pod {}: {}", pod.name, pod.reason.as_deref().unwrap_or("it has failed")),
        (.., Some(pod)) => format!("pod {} is still ending", pod.name),
        _ => "its controller has not created a replica".to_owned(),
    };
    let mut found = symptom(key, SymptomKind::Down, &workload.name, &reason, Some(&moved.step));
    found.origin.is_failing = workload.refusal.is_some() || failed.is_some();
    // An operator's count of replicas is not read, and it may have been lowered.
    found.origin.is_doubtful = workload.desired.is_none();
    // A StatefulSet makes a pod only when the one it replaces has ended, and those before it have started.
    found.origin.is_allowed = workload.refusal.is_none() && workload.pods.iter().any(|pod| view.is_allowed(pod));
    found
}
