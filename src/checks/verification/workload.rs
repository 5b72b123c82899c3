//! Judges one workload.

use super::{
    baseline::{Entry, Trouble},
    daemon_sets, failures, missing, moves,
    scope::StepScope,
    strikes, templates,
    view::View,
};
use crate::model::{
    evidence::Symptom,
    workloads::{Pod, Shape, Workload},
};

pub struct Verdict {
    pub symptoms: Vec<Symptom>,
    /// Why some pod that the steps touched is not well, and is not laid to them.
    pub excuse: Option<&'static str>,
    /// It has a pod on a new node, or has had one moved.
    pub is_touched: bool,
    pub has_new_strike: bool,
}

pub fn judge(view: &View, workload: &Workload, entry: &mut Entry) -> Verdict {
    entry.with_trouble(|entry, trouble| judge_with(view, workload, entry, trouble))
}

fn judge_with(view: &View, workload: &Workload, entry: &mut Entry, trouble: &mut Trouble) -> Verdict {
    let known = entry.templates.clone();
    let proven = templates::update(view, workload, entry);
    let is_harmed = trouble.harmed_by.is_some();
    let is_judged = |template: u16| is_harmed || proven.contains(&template);

    let has_new_template = proven.iter().any(|template| !known.contains(template));
    moves::update(view, workload, entry, trouble);
    let failing = failures::find(view, workload, &proven, trouble);
    let is_excused = |pod: &Pod| !is_judged(pod.template) || failures::is_in_outage(view, pod, trouble);
    let missing = missing::find(view, workload, trouble, &failing, is_excused);

    let mut symptoms = failing.symptoms;
    symptoms.extend(missing.symptoms);
    if workload.shape == Shape::Daemons {
        let is_current_judged = workload.revisions.iter().all(|revision| is_judged(revision.template));
        symptoms.extend(daemon_sets::missing(view, workload, trouble, is_current_judged, has_new_template));
    }
    let has_new_strike = strikes::count(view, workload, trouble, &proven);
    symptoms.extend(strikes::symptoms(workload, trouble));
    for symptom in &mut symptoms {
        symptom.origin.workload = Some(workload.id);
        symptom.origin.is_doubtful |= trouble.is_doubtful;
    }
    if symptoms.is_empty() && view.placed(workload).any(|(pod, _)| view.is_steady(pod)) {
        trouble.is_doubtful = false;
    }

    let excuse = failing.excuse.or(missing.excuse).or_else(|| strikes::excuse(view, workload, trouble, is_judged));
    let has_pods = workload.pods.iter().any(Pod::is_live);
    let is_on_a_new_node = view.placed(workload).any(|(_, place)| place.new_in.is_some_and(StepScope::is_recent));
    let is_touched = is_on_a_new_node
        || trouble.moved.is_some()
        || strikes::has_any_on_new_nodes(view, workload)
        || (has_pods && view.scope.cluster_step().is_some());
    Verdict { symptoms, excuse, is_touched, has_new_strike }
}
