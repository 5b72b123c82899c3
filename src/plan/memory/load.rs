//! Makes the stored memory safe to plan from.

use jiff::{SignedDuration, Timestamp};

use super::{preflight, stored::Memory, verification};
use crate::{
    api::{self, GkeCluster, GkeClusterStatus},
    model::Managed,
};

/// Further ahead than any backoff, and than clocks differ. Such a time would be an endless wait, or overflow.
const IMPLAUSIBLE: SignedDuration = SignedDuration::from_hours(2);

impl Memory {
    /// Whichever release has stored it.
    pub fn of(status: &GkeClusterStatus) -> Self {
        let mut memory = Self::decode(status);
        verification::migrate(&mut memory);
        // A stalled cluster gives up its turn once nothing of its own runs or settles, and has to queue again.
        let settles =
            memory.verification.as_ref().is_some_and(|record| record.is_settling() && record.unknown.is_none());
        memory.is_upgrading &=
            settles || memory.may_be_rolling_out() || !api::is_true(&status.conditions, api::STALLED);
        memory
    }
}

pub fn load(cluster: &GkeCluster, now: Timestamp) -> Memory {
    let mut memory = cluster.status.as_ref().map(Memory::of).unwrap_or_default();
    // An object that arrives without our finalizer was not restored from a backup, so it has claimed nothing yet.
    memory.claimed = memory.claimed.or((!cluster.has_finalizer()).then_some(false));

    let single = [
        &mut memory.absent_since,
        &mut memory.unreadable_since,
        &mut memory.refused_since,
        &mut memory.without_nodes_since,
    ];
    let by_name =
        [&mut memory.problems, &mut memory.lost_creates, &mut memory.undeclared_since, &mut memory.settings_since];
    let of_attempts = memory.attempts.iter_mut().flat_map(|attempt| {
        let of_failure =
            attempt.last_failure.iter_mut().flat_map(|failure| [&mut failure.since, &mut failure.retry_at]);
        of_failure.chain([&mut attempt.since])
    });
    let times = (single.into_iter().flatten())
        .chain(&mut memory.operations_seen_until)
        .chain(by_name.into_iter().flat_map(|times| times.values_mut()))
        .chain(of_attempts)
        .chain(memory.work_waits.values_mut().map(|wait| &mut wait.since))
        .chain(memory.verification.iter_mut().flat_map(|record| {
            let of_steps =
                record.steps.iter_mut().flat_map(|step| [&mut step.began, &mut step.continues_from, &mut step.passed]);
            let of_baseline = record.baseline.iter_mut().map(|baseline| &mut baseline.read_at);
            of_steps.chain(of_baseline).chain([&mut record.next_read, &mut record.ignores_until]).flatten()
        }))
        .chain(
            memory
                .preflight
                .iter_mut()
                .flat_map(|record| record.removed_apis.values_mut().map(|usage| &mut usage.since)),
        )
        .chain(memory.unfinished.values_mut().filter_map(|unfinished| unfinished.resume_at.as_mut()))
        .chain(memory.converged.iter_mut().map(|convergence| &mut convergence.since));
    for time in times.filter(|time| **time > now + IMPLAUSIBLE) {
        *time = now;
    }
    if let Some(record) = &mut memory.preflight {
        record.next_read.take_if(|time| *time > now + preflight::DAILY + IMPLAUSIBLE);
    }
    memory
}
