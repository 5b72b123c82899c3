//! Pre-flight from one reconcile to the next: the last findings, and when the cluster is to be read again.

use jiff::{SignedDuration, Timestamp};

use super::stored::{Attempt, Memory};
use crate::{
    api::Severity,
    checks::preflight::{self, Found},
    model::{ClusterId, Desired, Observed, Preflight, evidence::PreflightRecord},
    plan::{
        outcome::{Checked, Plan},
        step::Step,
    },
    text,
};

const MAX_FINDINGS: usize = 50;
const MAX_BLOCKERS: usize = 5;
/// How often a path is checked while other gates hold it, and a cluster with no plan while it is not fit to be upgraded.
const HOURLY: SignedDuration = SignedDuration::from_hours(1);
pub(super) const DAILY: SignedDuration = SignedDuration::from_hours(24);
/// A new cluster's API may take a moment to let us in.
const SECOND_TRY: SignedDuration = SignedDuration::from_mins(5);

/// Runs the checks if the cluster was read for this plan, and keeps what they found.
pub fn check_path(memory: &mut Memory, desired: &Desired, observed: &Observed, plan: &Plan, now: Timestamp) -> Checked {
    if desired.cluster.spec.is_err() {
        memory.preflight.iter_mut().for_each(|record| record.next_read = None);
        return Checked::No;
    }
    let (Some(policy), Some(live)) = (desired.cluster.preflight(), &observed.cluster) else {
        memory.preflight = None;
        return Checked::No;
    };
    let is_planned = plan.steps.iter().any(|step| memory.needs_a_read_for(step));
    let is_busy = if is_planned { is_rolling(memory) } else { !is_at_rest(memory, observed, plan) };
    let may_read = !is_busy && plan.owned && live.state.is_serving();
    let next_minor = live.effective_minor().filter(|_| !is_planned).map(|minor| minor.next().to_string());
    if !is_planned && !may_read {
        // What was found stays in status. Whatever the cluster is busy with brings on a reconcile when it ends.
        if let Some(record) = &mut memory.preflight {
            record.next_read.take_if(|time| *time <= now);
        }
        return Checked::No;
    }

    let basis = basis(policy, plan, memory, now);
    let record = memory.preflight.get_or_insert_default();
    if record.next_minor != next_minor {
        let removed_apis = std::mem::take(&mut record.removed_apis);
        *record = PreflightRecord { next_minor, removed_apis, ..PreflightRecord::default() };
        // The read may take long, and Ready must not wait for it. So it is left to the next reconcile.
        if !is_planned {
            record.next_read = Some(now);
            return Checked::No;
        }
    }
    let is_stale = record.basis != basis || record.next_read <= Some(now);
    let Some(inspection) = &observed.inspection else {
        record.next_read = if is_stale { None } else { record.next_read };
        return if is_stale && may_read { Checked::Outdated } else { Checked::No };
    };

    if record.basis != basis {
        record.findings.clear();
    }
    let path = plan.path_to_check(live);
    let found = preflight::run(live, &path, inspection, policy, record, now);
    // A plan that keeps the minor may wait for weeks, and must not hide what blocks the next one.
    let of_next_minor = (!path.raises_minor()).then(|| {
        preflight::run(live, &plan.path_to_next_minor(live), inspection, policy, &mut PreflightRecord::default(), now)
    });
    let blocking =
        found.iter().chain(of_next_minor.iter().flatten()).filter(|found| found.severity == Severity::Blocking);
    record.blockers.clear();
    for blocker in blocking.map(|found| format!("{} {}", found.check, found.object)) {
        if record.blockers.len() < MAX_BLOCKERS && !record.blockers.contains(&blocker) {
            record.blockers.push(blocker);
        }
    }
    let was_unreadable = record.unknown.is_some();
    record.unknown = inspection.inside.as_ref().err().cloned();
    let count = |severity| found.iter().filter(|finding| finding.severity == severity).count();
    record.counts = [Severity::Blocking, Severity::Warning, Severity::Accepted].map(count);
    record.findings = found.iter().take(MAX_FINDINGS).map(Found::finding).collect();
    record.basis = basis;
    if is_stale {
        let next = match (&record.unknown, record.counts) {
            _ if is_planned => now + HOURLY,
            (Some(_), _) if !was_unreadable => now + SECOND_TRY,
            (None, [0, ..]) => next_turn(&desired.cluster.id, DAILY, now),
            _ => next_turn(&desired.cluster.id, HOURLY, now),
        };
        record.next_read = Some(policy.in_force(now).filter_map(|acceptance| acceptance.until).fold(next, Ord::min));
    }
    Checked::Now(found)
}

/// The path shrinks with each step, and the next is checked when it is due.
fn is_rolling(memory: &Memory) -> bool {
    memory.attempts.iter().any(|attempt| attempt.is_running() && attempt.impact.is_disruptive())
}

/// While pods are on the move, a check would find what is gone a minute later.
fn is_at_rest(memory: &Memory, observed: &Observed, plan: &Plan) -> bool {
    let is_settling = memory
        .verification()
        .is_some_and(|record| record.is_settling() && record.unknown.is_none() && record.harm.is_none());
    !is_settling
        && observed.running().next().is_none()
        && !memory.attempts.iter().any(Attempt::is_open)
        && !plan.steps.iter().any(Step::can_harm_workloads)
}

/// Each cluster has its own moment in the period, so that a fleet's checks are spread over it.
fn next_turn(id: &ClusterId, period: SignedDuration, now: Timestamp) -> Timestamp {
    let offset = i64::from(text::hash([&*id.to_string()]));
    now + SignedDuration::from_secs(period.as_secs() - (now.as_second() - offset).rem_euclid(period.as_secs()))
}

/// A change in this brings on a check at once.
fn basis(policy: &Preflight, plan: &Plan, memory: &Memory, now: Timestamp) -> String {
    let accepted = policy.in_force(now).map(|acceptance| format!("{} {:?}", acceptance.check, acceptance.object));
    let settings: Vec<_> = accepted.chain(policy.endpoint.map(|endpoint| format!("{endpoint:?}"))).collect();
    let steps = plan.steps.iter().filter(|step| step.can_harm_workloads()).flat_map(|step| &step.parts);
    text::digest(steps.chain(&settings).chain(memory.retries.values()).map(String::as_str), 8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_daily_checks_of_a_fleet_are_spread_over_the_day_and_each_keeps_its_time() {
        let now: Timestamp = "2030-01-07T12:00:00Z".parse().unwrap();
        let mut by_hour = [0; 24];
        for index in 0..1000 {
            let id = ClusterId { project: "p".into(), location: "l".into(), name: format!("c{index}") };
            let turn = next_turn(&id, DAILY, now);
            assert_eq!(next_turn(&id, DAILY, turn + SECOND_TRY), turn + DAILY);
            by_hour[usize::try_from((turn.duration_since(now).as_secs() - 1) / 3600).unwrap()] += 1;
        }
        assert!(by_hour.iter().all(|checks| (20..70).contains(checks)), "{by_hour:?}");
    }
}
