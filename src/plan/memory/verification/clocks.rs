//! Times each symptom, and the quiet after a step. Only time that was observed counts.

use std::collections::{BTreeSet, HashMap};

use jiff::SignedDuration;

use super::{scope, state::millis, verdict};
use crate::{
    checks::verification as checks,
    model::{
        Desired, Verify,
        evidence::{Symptom, SymptomKind},
        workloads::Reading,
    },
    plan::memory::stored::{FailedStep, Progress, Recovery, Verification},
};

const MAX_SYMPTOMS: usize = 40;
const MAX_FOR_ONE_OBJECT: usize = 4;

pub(super) fn advance(
    record: &mut Verification,
    failed_steps: &mut Vec<FailedStep>,
    desired: &Desired,
    verify: &Verify,
    reading: &Reading,
) {
    let pause = interval(record, verify);
    // The plan that follows a send is made from the same reading.
    if record.read_at == Some(reading.at) {
        record.next_read = record.next_read.filter(|next| *next < reading.at + pause).or(Some(reading.at + pause));
        return;
    }
    // A longer gap means that the operator was down, or could not read GKE.
    let gap = record.read_at.map(|last| reading.at.duration_since(last));
    let observed = gap.filter(|gap| !gap.is_negative()).map_or(0, |gap| millis(gap.min(pause * 2)));
    let was_all_known = record.unknown.is_none();
    if !reading.is_pending() {
        record.unknown = reading.unknown(&verify.queries);
    }
    // The watch brings on a reconcile when the cluster can be read again.
    (record.read_at, record.next_read) = (None, None);
    let Ok(snapshot) = &reading.snapshot else { return };
    record.read_at = Some(reading.at);

    scope::take_baselines(record, (desired, verify), (snapshot, reading.at), true);
    let scope = scope::of(record, desired, verify, reading.at);
    let judgement = checks::judge(record.baseline.get_or_insert_default(), snapshot, &scope);
    let answered_before = std::mem::take(&mut record.values);
    let mut found = judge_queries(record, verify, reading);
    found.retain(|_| scope.steps.iter().any(checks::StepScope::is_open));
    found.extend(judgement.symptoms);
    let is_observed = |symptom: &Symptom| {
        let query = verify.queries.iter().find(|query| checks::is_symptom_of(query, symptom));
        query.is_none_or(|query| answered_before.contains_key(&query.name) && record.values.contains_key(&query.name))
    };
    let timed = time_symptoms(&record.symptoms, found, |symptom| if is_observed(symptom) { observed } else { 0 });
    let earlier = std::mem::replace(&mut record.symptoms, timed);
    record.coverage = Some(judgement.coverage);
    for step in &mut record.steps {
        let key = step.key();
        // A step that passes during a long pause keeps its last count.
        if let Some((_, round)) = judgement.rounds.iter().find(|(own, _)| *own == key) {
            step.round = Some(round.clone());
        }
        step.is_seen_stopped = step.progress != Progress::Running && step.passed.is_none();
    }

    time_quiet(record, verify, &earlier, judgement.has_new_strike, observed);
    let unanswered = if was_all_known && record.unknown.is_none() { 0 } else { observed };
    record.unanswered_millis = record.quiet_millis.map_or(0, |quiet| quiet.min(record.unanswered_millis + unanswered));
    verdict::conclude(record, failed_steps, verify, reading.at);

    // The verdict must not wait for the next regular read.
    let to_harm = record
        .symptoms
        .iter()
        .filter(|symptom| !symptom.origin.is_allowed)
        .map(|symptom| millis(verify.timeout) - symptom.lasted());
    let to_settle = record.quiet_millis.filter(|_| !record.settled).map(|quiet| millis(verify.settle) - quiet);
    let soonest = to_harm.chain(to_settle).filter(|left| *left > 0).min();
    let pause = interval(record, verify);
    record.next_read =
        Some(reading.at + soonest.map_or(pause, |left| SignedDuration::from_millis(left.max(100)).min(pause)));
}

/// A pod that begins to fail brings on a reconcile by itself, so with no verdict to give they can be rare.
fn interval(record: &Verification, verify: &Verify) -> SignedDuration {
    let awaits_a_verdict = match &record.harm {
        Some(harm) => {
            matches!(harm.recovery, Recovery::Undoing | Recovery::Watching)
                || record.open_steps().any(|step| step.progress == Progress::Running)
        }
        None => !record.settled || record.is_settling(),
    };
    let (share, longest) = if awaits_a_verdict { (10, 8) } else { (1, 60) };
    (verify.settle.min(verify.timeout) / share).clamp(SignedDuration::from_secs(1), SignedDuration::from_secs(longest))
}

/// A query that cannot be read stays as it last was.
fn judge_queries(record: &mut Verification, verify: &Verify, reading: &Reading) -> Vec<Symptom> {
    let mut found = Vec::new();
    for (query, samples) in verify.queries.iter().zip(&reading.queries) {
        let mut symptom = record.symptoms.iter().find(|symptom| checks::is_symptom_of(query, symptom)).cloned();
        if let Ok(samples) = *samples {
            record.values.insert(query.name.clone(), checks::describe_value(samples));
            symptom = checks::out_of_bounds(query, samples);
            record.queries_met.extend(symptom.is_none().then(|| query.name.clone()));
        }
        if let Some(mut symptom) = symptom {
            symptom.origin.is_failing = true;
            symptom.origin.is_doubtful = !record.queries_met.contains(&query.name);
            found.push(symptom);
        }
    }
    found
}

/// Only those nearest to the timeout are kept. They decide, and another's clock starts when one of them ends.
fn time_symptoms(earlier: &[Symptom], mut found: Vec<Symptom>, observed: impl Fn(&Symptom) -> i64) -> Vec<Symptom> {
    let earlier: HashMap<_, _> = earlier.iter().map(|symptom| (symptom.key, symptom)).collect();
    for symptom in &mut found {
        let Some(before) = earlier.get(&symptom.key) else { continue };
        let allowed = if symptom.origin.is_allowed { observed(symptom) } else { 0 };
        (symptom.millis, symptom.allowed_millis) = (before.millis + observed(symptom), before.allowed_millis + allowed);
    }
    found.sort_by_key(|symptom| {
        let is_harmless = symptom.kind == SymptomKind::Starting || symptom.origin.is_allowed;
        (
            symptom.kind != SymptomKind::Recurring,
            is_harmless,
            std::cmp::Reverse(symptom.millis - symptom.allowed_millis),
        )
    });
    let mut counts = HashMap::<String, usize>::new();
    found.retain(|symptom| {
        *counts.entry(symptom.object.clone()).and_modify(|count| *count += 1).or_default() < MAX_FOR_ONE_OBJECT
    });
    found.truncate(MAX_SYMPTOMS);
    found
}

fn time_quiet(record: &mut Verification, verify: &Verify, earlier: &[Symptom], has_new_strike: bool, observed: i64) {
    let is_undoing = record.harm.as_ref().is_some_and(|harm| harm.recovery == Recovery::Undoing);
    if is_undoing || record.open_steps().any(|step| step.progress == Progress::Running) {
        (record.ended_millis, record.quiet_millis) = (0, None);
        return record.relapses.clear();
    }
    let is_down = |symptom: &&Symptom| symptom.kind != SymptomKind::Starting;
    let objects = |symptoms: &[Symptom]| -> BTreeSet<_> {
        symptoms.iter().filter(is_down).map(|symptom| symptom.object.clone()).collect()
    };
    for object in objects(&record.symptoms).difference(&objects(earlier)).filter(|_| !record.settled) {
        if record.relapses.len() < MAX_SYMPTOMS || record.relapses.contains_key(object) {
            *record.relapses.entry(object.clone()).or_default() += 1;
        }
    }
    if !record.symptoms.iter().filter(is_down).any(|symptom| symptom.origin.is_allowed) {
        record.ended_millis += observed;
    }
    // In a large cluster, some pod is always unready for a moment. One such moment does not start the time to settle again.
    let is_brief = |symptom: &Symptom| {
        symptom.millis < record.ended_millis.min(millis(scope::window(verify) / 5))
            && record.relapses.get(&symptom.object) <= Some(&1)
    };
    let is_disturbed = has_new_strike || !record.symptoms.iter().filter(is_down).all(is_brief);
    let is_starting = record.holding_symptoms().any(|symptom| symptom.kind == SymptomKind::Starting);
    record.quiet_millis = match record.quiet_millis {
        _ if is_disturbed => None,
        earlier if is_starting => earlier,
        earlier => Some(earlier.map_or(0, |quiet| quiet + observed)),
    };
}
