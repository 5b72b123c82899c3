//! Whether the steps have passed, or have done harm, and which of them.

use jiff::Timestamp;

use super::state::millis;
use crate::{
    checks::verification as checks,
    model::{
        Verify,
        evidence::{Symptom, SymptomKind},
    },
    plan::memory::stored::{Blame, FailedStep, Harm, Progress, Recovery, Verification, VerifiedStep},
};

/// Steps that have passed are watched for this many times `settle`.
pub(super) const WATCH_FACTOR: i32 = 12;
/// Workloads that have not settled after this many times `settle` and `timeout` together never will.
const MAX_TRIES: i64 = 3;
/// What has gone down this often by then is the cause.
const MAX_RELAPSES: u32 = 3;
/// How many symptoms a failure's message names.
const NAMED: usize = 4;

pub(super) fn conclude(record: &mut Verification, failed_steps: &mut Vec<FailedStep>, verify: &Verify, now: Timestamp) {
    let timeout = millis(verify.timeout);
    let is_overdue = !record.settled
        && record.ended_millis >= MAX_TRIES.saturating_mul(millis(verify.settle).saturating_add(timeout));
    let is_drain = |symptom: &Symptom| symptom.kind == SymptomKind::BlockedDrain;
    let has_lingering = record.symptoms.iter().any(|symptom| !is_drain(symptom) && symptom.lasted() >= timeout / 2);
    let relapses = |symptom: &Symptom| is_overdue && record.relapses.get(&symptom.object) >= Some(&MAX_RELAPSES);
    let is_harm = |symptom: &&Symptom| match symptom.kind {
        SymptomKind::Recurring => true,
        // A replica that is down spends its budget, and it is that replica which must decide.
        SymptomKind::BlockedDrain => symptom.lasted() >= timeout && !has_lingering,
        SymptomKind::Starting => symptom.lasted() >= timeout,
        SymptomKind::Down | SymptomKind::Query => symptom.lasted() >= timeout || relapses(symptom),
    };
    let harms: Vec<_> = record.symptoms.iter().filter(is_harm).cloned().collect();

    let is_answered =
        record.unknown.is_none() && record.quiet_millis >= Some(millis(verify.settle) + record.unanswered_millis);
    let has_no_culprit = is_overdue
        && !has_lingering
        && record.unknown.is_none()
        && record.relapses.values().all(|count| *count < MAX_RELAPSES);
    let has_settled = (record.has_been_quiet(verify) && (is_answered || record.had_run_now)) || has_no_culprit;
    let has_blamed_more = !harms.is_empty() && blame(record, failed_steps, &harms, timeout);
    match &mut record.harm {
        None if has_settled && !record.settled => pass(record, verify, now),
        Some(harm) if has_blamed_more => harm.recovery = Recovery::NotAskedFor,
        Some(harm) if !matches!(harm.recovery, Recovery::Watching | Recovery::Helped | Recovery::DidNotHelp) => {}
        Some(harm) if !harms.iter().all(is_drain) => harm.recovery = Recovery::DidNotHelp,
        Some(harm) if has_settled => harm.recovery = Recovery::Helped,
        _ => {}
    }
}

fn pass(record: &mut Verification, verify: &Verify, now: Timestamp) {
    for step in &mut record.steps {
        (step.passed, step.is_retried) = (step.passed.or(Some(now)), false);
    }
    record.baseline.iter_mut().for_each(checks::forget_harm);
    record.relapses.clear();
    record.settled = true;
    record.watch_until = now.checked_add(verify.settle.saturating_mul(WATCH_FACTOR)).ok();
}

/// Lays each harm to the step whose nodes show it. Returns whether any step is blamed more than it was.
fn blame(record: &mut Verification, failed_steps: &mut Vec<FailedStep>, harms: &[Symptom], timeout: i64) -> bool {
    let only_relapses = harms.iter().all(|harm| harm.kind != SymptomKind::Recurring && harm.lasted() < timeout);
    let preface = if only_relapses { "the workloads never stayed well for the time to settle: " } else { "" };
    let others = record.symptoms.iter().filter(|symptom| symptom.kind != SymptomKind::Starting);
    let message = format!("{preface}{}", describe(harms.iter().chain(others)));

    let (mut has_blamed_more, mut harms) = (false, harms.iter().collect::<Vec<_>>());
    // A step's first blame stands: the halt makes the step an open one again, which would hide what made it doubtful.
    harms.sort_by_key(|harm| (harm.origin.is_doubtful, harm.kind == SymptomKind::BlockedDrain));
    for harm in &harms {
        let positions = steps_of(record, harm);
        // A query cannot tell which of several steps it is, and so none of ours is undone for someone else's.
        let has_others = harm.origin.step.is_none() && positions.iter().any(|at| record.steps[*at].action.is_none());
        let has_timed_out = harm.kind == SymptomKind::Recurring || harm.lasted() >= timeout;
        for position in positions {
            let step = &mut record.steps[position];
            let is_late_in_a_soak = step.passed.is_some() && step.progress == Progress::Soaking;
            let is_doubtful =
                harm.origin.is_doubtful || harm.kind == SymptomKind::BlockedDrain || has_others || is_late_in_a_soak;
            if step.blame.is_none() {
                step.blame = Some(if is_doubtful || !has_timed_out { Blame::Likely } else { Blame::Certain });
                (step.passed, step.is_past, step.is_retried) = (None, false, false);
                failed_steps.push(FailedStep::of(step, &message));
                has_blamed_more = true;
            }
        }
    }
    if has_blamed_more {
        record.harm.get_or_insert(Harm { message, recovery: Recovery::NotAskedFor });
        (record.settled, record.watch_until) = (false, None);
    }
    if record.harm.is_some() {
        record.baseline.iter_mut().for_each(|baseline| checks::mark_harmed(baseline, &harms));
    }
    has_blamed_more
}

/// The positions of the steps that a symptom belongs to.
fn steps_of(record: &Verification, symptom: &Symptom) -> Vec<usize> {
    let positions = |fits: &dyn Fn(&VerifiedStep) -> bool| -> Vec<_> {
        record.steps.iter().enumerate().filter(|(_, step)| fits(step)).map(|(position, _)| position).collect()
    };
    let Some(key) = &symptom.origin.step else {
        return positions(&|step| {
            record.harm.is_none() && (step.passed.is_none() || step.progress == Progress::Soaking)
        });
    };
    let mut own = positions(&|step| step.key() == *key);
    // The baseline outlives the steps that it names.
    if own.is_empty() && record.harm.is_none() {
        own.extend(positions(&|step| !step.is_past).last());
    }
    // A revert is not to blame for what it has yet to mend.
    own.retain(|position| record.harm.is_none() || !record.steps[*position].is_revert);
    own
}

/// Each object once.
fn describe<'a>(symptoms: impl Iterator<Item = &'a Symptom>) -> String {
    let mut firsts = Vec::<&Symptom>::new();
    for symptom in symptoms {
        if firsts.iter().all(|first| first.object != symptom.object) {
            firsts.push(symptom);
        }
    }
    let named: Vec<_> =
        firsts.iter().take(NAMED).map(|symptom| format!("{} ({})", symptom.object, symptom.reason)).collect();
    let more = firsts.len().checked_sub(NAMED).filter(|more| *more > 0).map(|more| format!("; and {more} more"));
    format!("{}{}", named.join("; "), more.unwrap_or_default())
}
