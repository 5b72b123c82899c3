//! Verification from one reconcile to the next: which steps are watched, what has been wrong for how long, and the verdict.
//!
//! A step is open until all has been well for `settle` after it. It has then passed, and is watched for a while longer.
//! On harm, the steps that it belongs to are blamed and become `FailedStep`s, and the rollout halts.

mod clocks;
mod recovery;
mod scope;
mod state;
mod steps;
mod unannounced;
mod verdict;

use jiff::Timestamp;

pub use self::steps::record_start;
use self::unannounced::last_end;
use crate::{
    checks::verification as checks,
    model::{Desired, Observed, Operation},
    plan::{
        Plan,
        memory::stored::{Blame, FailedStep, Memory, Progress, Verification},
    },
};

/// `ended` has the operations that have ended since the last plan.
pub(super) fn sync(memory: &mut Memory, desired: &Desired, observed: &Observed, ended: &[&Operation], now: Timestamp) {
    let mut record = memory.verification.take().unwrap_or_default();
    let live = observed.cluster.as_ref().filter(|live| live.owner() == Some(&desired.cluster.owner));
    let verify = desired.cluster.verify();
    if let (Some(live), Ok(_)) = (live, &desired.cluster.spec) {
        steps::follow(&mut record, memory, observed, live, now);
        if let Some(verify) = verify {
            unannounced::add(&mut record, memory, (desired, observed), verify, ended, now);
            steps::end_watch(&mut record, memory, desired, now);
            if let (true, Some(reading)) = (record.is_watching(), &observed.workloads) {
                clocks::advance(&mut record, &mut memory.failed_steps, desired, verify, reading);
            }
        }
        recovery::follow(
            &mut record,
            memory,
            verify.is_some_and(|verify| verify.rolls_back),
            (&desired.cluster.id, live),
        );
        if verify.is_none() && record.harm.is_none() {
            record = Verification { baseline: record.baseline, ..Verification::default() };
        }
    } else if verify.is_some() && observed.cluster.is_some() && record.steps.is_empty() {
        // What happened before the cluster was ours is no step of its rollout.
        record.ignores_until = last_end(observed);
    }
    if live.is_none() || verify.is_none() || !record.is_watching() {
        (record.read_at, record.next_read, record.unknown) = (None, None, None);
    }
    if !record.is_watching() || (verify.is_none() && desired.cluster.spec.is_ok()) {
        (record.symptoms, record.values) = Default::default();
    }
    if !record.is_watching() && memory.failed_steps.is_empty() {
        record.baseline = None;
    }
    memory.verification = Some(record).filter(|record| *record != Verification::default());
}

/// Lifts the failures of one GkeNodePool, or with `None` all, and gives up on steps that were never seen.
///
/// The baseline stays, so that what a step has already harmed is not taken for broken beforehand.
pub(super) fn retry(memory: &mut Memory, object: Option<&str>, observed: &Observed, now: Timestamp) {
    let concerns = |owner: &Option<String>| object.is_none() || owner.as_deref() == object;
    let lifted: Vec<_> = memory.failed_steps.extract_if(.., |failed| concerns(&failed.object)).collect();
    memory.lifts_halt_label |= !lifted.is_empty();
    if let (Some(live), false) = (&observed.cluster, lifted.is_empty() || memory.has_harm()) {
        return unannounced::add_lifted(memory.verification.get_or_insert_default(), &lifted, live, now);
    }
    let Some(record) = &mut memory.verification else { return };
    if record.harm.is_some() {
        let mut blamed =
            record.steps.iter_mut().filter(|step| step.blame.is_some() && concerns(&step.object)).peekable();
        let has_any = blamed.peek().is_some();
        blamed.for_each(|step| (step.blame, step.is_retried) = (None, true));
        if (has_any || object.is_none()) && record.steps.iter().all(|step| step.blame.is_none()) {
            end_halt(record);
            record.baseline.iter_mut().for_each(checks::note_retry);
            record.restart_clocks();
        }
    } else if object.is_none() && record.unknown.is_some() && record.open_steps().any(|step| step.lacks_baseline) {
        let given_up = Some(record.summaries());
        record.steps.retain(|step| !step.lacks_baseline);
        (record.given_up, record.ignores_until) = (given_up, last_end(observed));
    }
}

/// Ends the halt once no failure stands and the workloads are well. The failures themselves stay until a retry.
pub(super) fn prune(memory: &mut Memory, desired: &Desired, observed: &Observed, plan: &Plan) {
    let stands = !memory.has_harm() || memory.standing_failures(observed, plan).next().is_some();
    let Some(record) = memory.verification.as_mut().filter(|_| !stands && plan.assessment.is_some()) else { return };
    let is_seen_well =
        record.read_at.is_some() && record.unknown.is_none() && record.holding_symptoms().next().is_none();
    if is_seen_well || desired.cluster.verify().is_none() {
        record.steps.iter_mut().for_each(|step| step.blame = None);
        end_halt(record);
        memory.failed_steps.iter_mut().for_each(|failed| failed.is_withdrawn = true);
    }
}

fn end_halt(record: &mut Verification) {
    record.harm = None;
    record.baseline.iter_mut().for_each(checks::forget_strikes);
    for step in record.steps.iter_mut().filter(|step| step.progress == Progress::Undone) {
        step.progress = Progress::Ended;
    }
}

/// The first stored format had no times, blamed every step alike, and kept a failure nowhere else.
pub(super) fn migrate(memory: &mut Memory) {
    let Some(record) = &mut memory.verification else { return };
    let newest = record.baseline.as_ref().and_then(|baseline| baseline.first_format.get("newest")?.as_i64());
    let began = newest.and_then(|second| Timestamp::from_second(second.saturating_add(1)).ok());
    for step in record.steps.iter_mut().filter(|step| step.began.is_none()) {
        step.began = began.or(record.next_read).or(Some(Timestamp::UNIX_EPOCH));
        step.lacks_baseline = record.baseline.is_none();
        step.passed = record.settled.then(|| record.read_at.or(step.began)).flatten();
        if let Some(harm) = &record.harm {
            step.blame = Some(Blame::Certain);
            memory.failed_steps.push(FailedStep::of(step, &harm.message));
        }
    }
}
