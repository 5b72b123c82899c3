//! Times each symptom, and the quiet after a step. Only time that was observed counts.

use std::collections::HashMap;

use jiff::SignedDuration;

use super::steps::scope;
use crate::{
    checks::{self, baseline},
    model::{
        Verify,
        evidence::{Symptom, SymptomKind},
        workloads::Reading,
    },
    plan::memory::stored::{Harm, Progress, Recovery, Verification},
};

const MAX_SYMPTOMS: usize = 40;
const MAX_FOR_ONE_OBJECT: usize = 3;
/// A step that has not settled after this many times `settle` and `timeout` together never will.
const MAX_TRIES: i64 = 3;
/// How many of them a failure's message names.
const NAMED: usize = 4;

pub(super) fn advance(record: &mut Verification, verify: &Verify, reading: &Reading) {
    // The plan that follows a send is made from the same reading.
    if record.read_at == Some(reading.at) {
        record.next_read = record.next_read.or(Some(reading.at + interval(record, verify, reading)));
        return;
    }
    let interval = interval(record, verify, reading);
    // A longer gap means that the operator was down, or could not read GKE.
    let gap = record.read_at.map(|last| reading.at.duration_since(last));
    let observed = gap.filter(|gap| !gap.is_negative()).map_or(0, |gap| millis(gap.min(interval * 2 + reading.took)));
    let was_all_known = record.unknown.is_none();
    record.unknown = reading.unknown(&verify.queries);
    record.next_read = Some(reading.at + interval);
    let Ok(snapshot) = &reading.snapshot else {
        record.read_at = None;
        return;
    };
    record.read_at = Some(reading.at);

    let (now, scope) = (reading.at.as_second(), scope(record));
    if record.baseline.is_none() {
        // Whatever goes wrong from here on cannot be laid to a step that ended unseen, so none is undone for it.
        record.steps.iter_mut().filter(|step| step.progress == Progress::Ended).for_each(|step| step.from = None);
    }
    let baseline = record.baseline.get_or_insert_with(|| baseline::take(snapshot, verify.settle, now));
    baseline::update(baseline, snapshot, &scope);
    let restart_window = verify.settle.min(verify.timeout / 2).max(SignedDuration::from_secs(2));
    let answered_before = std::mem::take(&mut record.values);
    let mut found = judge_queries(record, verify, reading);
    found.extend(checks::symptoms(
        snapshot,
        record.baseline.as_ref().expect("it was just set"),
        &scope,
        restart_window,
        now,
    ));
    let is_all_known = was_all_known && record.unknown.is_none();
    let is_observed = |symptom: &Symptom| {
        let query = verify.queries.iter().find(|query| checks::is_symptom_of(query, symptom));
        query.is_none_or(|query| answered_before.contains_key(&query.name) && record.values.contains_key(&query.name))
    };
    record.symptoms = time_symptoms(&record.symptoms, found, |symptom| if is_observed(symptom) { observed } else { 0 });

    let is_undoing = record.harm.as_ref().is_some_and(|harm| harm.recovery == Recovery::Undoing);
    let has_ended = !scope.is_rolling && !is_undoing;
    let counted = if is_all_known { observed } else { 0 };
    record.ended_millis = if has_ended { record.ended_millis + counted } else { 0 };
    record.quiet_millis = match (record.quiet_millis, record.symptoms.is_empty()) {
        _ if !has_ended || record.symptoms.iter().any(|symptom| symptom.kind != SymptomKind::Starting) => None,
        (earlier, true) => Some(earlier.map_or(0, |quiet| quiet + counted)),
        // A node that is starting only stops the clock, or a busy autoscaler would keep a step from ever settling.
        (earlier, false) => earlier,
    };
    conclude(record, verify);

    // The verdict must not wait for the next regular read.
    let to_harm = record.symptoms.iter().map(|symptom| millis(verify.timeout) - symptom.lasted());
    let to_settle = record.quiet_millis.filter(|_| !record.settled).map(|quiet| millis(verify.settle) - quiet);
    let soonest = to_harm.chain(to_settle).filter(|left| *left > 0 && record.unknown.is_none()).min();
    record.next_read =
        Some(reading.at + soonest.map_or(interval, |left| SignedDuration::from_millis(left.max(100)).min(interval)));
}

/// A cluster that takes long to list is read for at most a quarter of the time.
fn interval(record: &Verification, verify: &Verify, reading: &Reading) -> SignedDuration {
    let longest = SignedDuration::from_secs(if record.settled { 60 } else { 8 });
    let usual = (verify.settle.min(verify.timeout) / 10).clamp(SignedDuration::from_secs(1), longest);
    if reading.snapshot.is_ok() { usual.max(reading.took * 3) } else { usual }
}

fn millis(duration: SignedDuration) -> i64 {
    duration.as_millis().try_into().unwrap_or(i64::MAX)
}

/// A query that cannot be read stays as it last was.
fn judge_queries(record: &mut Verification, verify: &Verify, reading: &Reading) -> Vec<Symptom> {
    let mut found = Vec::new();
    for (query, samples) in verify.queries.iter().zip(&reading.queries) {
        if let Ok(samples) = *samples {
            record.values.insert(query.name.clone(), checks::describe_value(samples));
            match checks::out_of_bounds(query, samples) {
                Some(symptom) => found.extend(record.queries_met.contains(&query.name).then_some(symptom)),
                None => drop(record.queries_met.insert(query.name.clone())),
            }
        } else {
            found.extend(record.symptoms.iter().find(|symptom| checks::is_symptom_of(query, symptom)).cloned());
        }
    }
    found
}

/// Only the longest are kept. They are the ones that decide, and another's clock starts when one of them ends.
fn time_symptoms(earlier: &[Symptom], mut found: Vec<Symptom>, observed: impl Fn(&Symptom) -> i64) -> Vec<Symptom> {
    let earlier: HashMap<_, _> = earlier.iter().map(|symptom| (symptom.key, symptom.millis)).collect();
    for symptom in &mut found {
        symptom.millis = earlier.get(&symptom.key).map_or(0, |millis| millis + observed(symptom));
    }
    found.sort_by_key(|symptom| std::cmp::Reverse(symptom.millis));
    let mut counts = HashMap::<String, usize>::new();
    found.retain(|symptom| {
        *counts.entry(symptom.object.clone()).and_modify(|count| *count += 1).or_default() < MAX_FOR_ONE_OBJECT
    });
    found.truncate(MAX_SYMPTOMS);
    found
}

fn conclude(record: &mut Verification, verify: &Verify) {
    let timeout = millis(verify.timeout);
    let has_lasted = |is_drain: bool, time: i64| {
        record
            .symptoms
            .iter()
            .any(|symptom| (symptom.kind == SymptomKind::BlockedDrain) == is_drain && symptom.lasted() >= time)
    };
    let is_down = has_lasted(false, timeout);
    // A replica that is down spends its budget, and it is that replica which must decide.
    let is_blocked = has_lasted(true, timeout) && !has_lasted(false, timeout / 2);
    let keeps_relapsing = !record.settled
        && !record.symptoms.is_empty()
        && record.ended_millis >= MAX_TRIES * (millis(verify.settle) + timeout);
    let has_settled =
        record.unknown.is_none() && record.symptoms.is_empty() && record.quiet_millis >= Some(millis(verify.settle));
    match &mut record.harm {
        None if is_down || is_blocked || keeps_relapsing => {
            let recovery = if is_down && !record.settled { Recovery::NotAskedFor } else { Recovery::Impossible };
            let relapses =
                if is_down || is_blocked { "" } else { "the workloads never stayed well for the time to settle: " };
            record.harm = Some(Harm { message: format!("{relapses}{}", describe(&record.symptoms)), recovery });
            record.settled = false;
        }
        None => record.settled |= has_settled && record.steps.iter().all(|step| step.progress != Progress::Running),
        Some(harm) if harm.recovery != Recovery::Watching => {}
        Some(harm) if is_down || keeps_relapsing => harm.recovery = Recovery::DidNotHelp,
        Some(harm) if has_settled => harm.recovery = Recovery::Helped,
        Some(_) => {}
    }
}

/// Each object once, longest first.
fn describe(symptoms: &[Symptom]) -> String {
    let is_first =
        |(index, it): &(usize, &Symptom)| symptoms[..*index].iter().all(|earlier| earlier.object != it.object);
    let all: Vec<_> = symptoms
        .iter()
        .enumerate()
        .filter(is_first)
        .map(|(_, symptom)| format!("{} ({})", symptom.object, symptom.reason))
        .collect();
    let more = all.len().checked_sub(NAMED).filter(|more| *more > 0).map(|more| format!("; and {more} more"));
    format!("{}{}", all[..all.len().min(NAMED)].join("; "), more.unwrap_or_default())
}

impl Symptom {
    /// A pod that restarted a few times as it came up, and has run since, does not reach the timeout.
    fn lasted(&self) -> i64 {
        self.millis - self.respite_millis
    }
}

impl Verification {
    pub(super) fn restart_clocks(&mut self) {
        self.ended_millis = 0;
        (self.symptoms, self.quiet_millis, self.read_at, self.next_read) = (Vec::new(), None, None, None);
    }
}
