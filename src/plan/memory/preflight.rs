//! Pre-flight from one reconcile to the next: the last findings, and when the cluster is to be read again.

use jiff::{SignedDuration, Timestamp};

use super::stored::Memory;
use crate::{
    api::Severity,
    checks::preflight::{self, Found},
    model::{Desired, Observed, Preflight, evidence::PreflightRecord},
    plan::{
        outcome::{Checked, Plan},
        step::Step,
    },
    text,
};

const MAX_FINDINGS: usize = 50;
/// How often a path is checked while other gates hold it.
const INTERVAL: SignedDuration = SignedDuration::from_hours(1);

/// Runs the checks if the cluster was read for this plan, and keeps what they found.
pub fn check_path(memory: &mut Memory, desired: &Desired, observed: &Observed, plan: &Plan, now: Timestamp) -> Checked {
    let record = memory.preflight.take();
    if desired.cluster.spec.is_err() {
        memory.preflight = record.map(|record| PreflightRecord { next_read: None, ..record });
        return Checked::No;
    }
    let live = if plan.steps.iter().any(Step::is_disruptive) { observed.cluster.as_ref() } else { None };
    let (Some(policy), Some(live)) = (desired.cluster.preflight(), live) else { return Checked::No };
    // The path shrinks with each step, and the next is checked when it is due.
    let is_running = memory.attempts.iter().any(|attempt| attempt.is_running() && attempt.impact.is_disruptive());
    let (record, basis) = (memory.preflight.insert(record.unwrap_or_default()), basis(policy, plan, now));
    let is_stale = record.basis != basis || record.next_read <= Some(now);
    let read = observed.inspection.as_ref().and_then(|inspection| Some((inspection, plan.upgrade_path(live)?)));
    let Some((inspection, path)) = read else {
        record.next_read = if is_stale { None } else { record.next_read };
        return if is_stale && !is_running && plan.owned && live.state.is_serving() {
            Checked::Outdated
        } else {
            Checked::No
        };
    };

    let found = preflight::run(live, &path, inspection, policy, record, now);
    if is_stale {
        let expiries = policy.in_force(now).filter_map(|acceptance| acceptance.until);
        record.next_read = Some(expiries.fold(now + INTERVAL, Ord::min));
    }
    record.unknown = inspection.inside.as_ref().err().cloned();
    let count = |severity| found.iter().filter(|finding| finding.severity == severity).count();
    record.counts = [Severity::Blocking, Severity::Warning, Severity::Accepted].map(count);
    record.findings = found.iter().take(MAX_FINDINGS).map(Found::finding).collect();
    record.basis = basis;
    Checked::Now(found)
}

fn basis(policy: &Preflight, plan: &Plan, now: Timestamp) -> String {
    let accepted: Vec<_> =
        policy.in_force(now).map(|acceptance| format!("{} {:?}", acceptance.check, acceptance.object)).collect();
    let steps = plan.steps.iter().filter(|step| step.is_disruptive()).flat_map(|step| &step.parts);
    text::digest(steps.chain(&accepted).map(String::as_str), 8)
}
