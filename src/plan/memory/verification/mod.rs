//! Verification from one reconcile to the next: which steps are watched, what has been wrong for how long, and the verdict.

mod clocks;
mod queries;
mod recovery;
mod steps;

pub use self::steps::record_start;
use crate::{
    model::{Desired, Observed},
    plan::{
        Plan,
        memory::stored::{Memory, Progress, Verification},
    },
};

pub(super) fn sync(memory: &mut Memory, desired: &Desired, observed: &Observed) {
    // A spec that is invalid for a while must not wipe a failure.
    if desired.cluster.spec.is_err() {
        memory.verification.iter_mut().for_each(|record| record.next_read = None);
        return;
    }
    let mut record = memory.verification.take().unwrap_or_default();
    let live = observed.cluster.as_ref().filter(|live| live.owner() == Some(&desired.cluster.owner));
    let (Some(verify), Some(live)) = (desired.cluster.verify(), live) else { return };

    steps::follow(&mut record, memory, observed, live);
    recovery::lift_if_withdrawn(&mut record, memory, desired, live);
    steps::add_foreign(&mut record, memory, observed, &desired.cluster.id);
    if record.is_watching()
        && let Some(reading) = observed.workloads.as_ref()
    {
        clocks::advance(&mut record, verify, reading);
    }
    recovery::follow(&mut record, memory, verify, live);

    if !record.is_watching() {
        (record.symptoms, record.unknown, record.next_read) = (Vec::new(), None, None);
    }
    if record.harm.is_none() && !record.is_watching() {
        record = Verification { reverting: record.reverting, ..Verification::default() };
    }
    memory.verification = Some(record).filter(|record| *record != Verification::default());
}

/// Gives up on steps that were never seen. After harm the baseline stays, so that what the step has already harmed is
/// not taken for broken beforehand.
pub(super) fn retry(memory: &mut Memory, object: Option<&str>) {
    memory.verification.take_if(|record| object.is_none() && record.harm.is_none() && record.baseline.is_none());
    let concerns = |record: &&mut Verification| {
        object.is_none() || record.steps.iter().any(|step| step.object.as_deref() == object)
    };
    if let Some(record) = memory.verification.as_mut().filter(|record| record.harm.is_some()).filter(concerns) {
        record.harm = None;
        record.restart_clocks();
        record.steps.iter_mut().for_each(|step| step.progress = Progress::Ended);
    }
}

pub(super) fn prune(memory: &mut Memory, plan: &Plan) {
    if plan.assessment.is_some()
        && let Some(record) = memory.verification.as_mut()
    {
        record
            .reverting
            .retain(|object| plan.steps.iter().any(|step| step.is_disruptive() && queries::reverts(object, step)));
    }
}
