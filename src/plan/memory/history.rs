//! `status.history`: the disruptive and destructive steps, whoever started them.

use jiff::Timestamp;

use super::{
    grants,
    stored::{Attempt, Memory, StepDetails},
};
use crate::{
    api::{Action, HistoryEntry, Impact, OrderSource, PassedGate, Reason, Severity, StartedBy, StepResult, Verdict},
    model::{Annotation, ClusterId, Desired, Failure, LastUpgrade, Observed, Operation, OperationKind, whole_second},
    plan::{
        input::Input,
        outcome::{Checked, Plan},
        step::Step,
    },
    text,
    version::Version,
};

const KEPT: usize = 20;
const MAX_ACCEPTED: usize = 10;

/// Notes with a step's attempt what only its plan knows.
pub fn record_details(plan: &mut Plan, step: &Step, desired: &Desired, observed: &Observed, now: Timestamp) {
    let side = |text: &str| text::non_empty(&text::clip(text, 200));
    let found = if let Checked::Now(found) = &plan.checked { &found[..] } else { &[] };
    let accepted = found
        .iter()
        .filter(|finding| finding.severity == Severity::Accepted && step.can_harm_workloads())
        .map(|finding| {
            let why = finding.accepted_because.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
            text::clip(&format!("{} {}{why}", finding.check, finding.object), 200)
        });
    let (mut from, mut to) = step.sides();
    // GKE may show a pool at its new version from the start of a roll.
    if let Some(origin) = plan.memory.began_from(step) {
        *(if step.action() == Action::RollBackPool { &mut to } else { &mut from }) = origin.to_string();
    }
    let input = Input { desired, observed, memory: &plan.memory, now, ignores_haste: false };
    let approval = grants::grant(desired, &plan.memory, step, |annotations| &annotations.approve);
    let run_now = grants::grant(desired, &plan.memory, step, |annotations| &annotations.run_now);
    // Where both cover the step, `run-now` has passed all that the rush has, and more.
    let haste =
        (run_now.map(|order| ("run-now", order.origin()))).or(input.rush_of(step).map(|rush| ("rush", rush.origin())));
    let origin = (approval.map(Annotation::origin))
        .or_else(|| haste.clone().map(|(_, origin)| origin))
        .or_else(|| undo_origin(desired, &plan.memory, step));
    let passed = haste.iter().flat_map(|(order, (by, _))| {
        step.passed.iter().map(|wait| PassedGate {
            reason: wait.reason(),
            message: text::clip(&wait.to_string(), 200),
            order: (*order).to_owned(),
            by: by.clone(),
        })
    });
    let details = StepDetails {
        from: side(&from),
        to: side(&to),
        changes: match step.action() {
            Action::UpgradePool | Action::ReplacePool => side(&text::list(&step.differences)),
            _ => None,
        },
        approval: approval.map(|approval| approval.value.clone()),
        source: origin.as_ref().map(|(_, source)| *source),
        by: origin.and_then(|(name, _)| name),
        passed: passed.collect(),
        accepted: accepted.take(MAX_ACCEPTED).collect(),
    };
    let attempt = plan.memory.attempts.iter_mut().find(|attempt| step.repeats(attempt));
    if let Some(attempt) = attempt.filter(|attempt| attempt.impact != Impact::None) {
        (attempt.details, attempt.ignores_window) = (Some(details), haste.is_some());
    }
}

fn undo_origin(desired: &Desired, memory: &Memory, step: &Step) -> Option<(Option<String>, OrderSource)> {
    let pool = step.object.as_ref().and_then(|object| desired.pool(object));
    let all = pool.map(|pool| &pool.annotations).into_iter().chain([&desired.cluster.annotations]);
    let unfinished = step.pool.as_ref().and_then(|pool| memory.unfinished(pool)?.version);
    let undone = unfinished.or_else(|| Version::reported(&step.sides().0)).filter(|_| step.undoes())?;
    all.flat_map(|annotations| &annotations.rollback).find(|order| order.value.matches(undone)).map(Annotation::origin)
}

/// Adds the operations that are new. It must run while their attempts are still open.
pub(super) fn add(memory: &mut Memory, observed: &Observed, id: &ClusterId) {
    for operation in &observed.operations {
        let known = memory.history.iter().position(|entry| entry.operation.as_ref() == Some(&operation.name));
        if known.is_none() && resume(memory, operation, id) {
            continue;
        }
        let entry = match (memory.attempt_behind(operation), known) {
            (Some(attempt), None) => ours(attempt, operation, id),
            (None, None) if memory.is_news(operation) => of_others(operation, observed, id),
            // GKE's record may have come later than the operation.
            (None, Some(index)) if observed.upgrade_records.contains_key(&operation.name) => {
                memory.history.remove(index);
                of_others(operation, observed, id)
            }
            _ => None,
        };
        if let Some(entry) = entry {
            let place = memory
                .history
                .partition_point(|earlier| entry.start_time.is_some() && earlier.start_time > entry.start_time);
            memory.history.insert(place, entry);
        }
    }
    memory.history.truncate(KEPT);
    let is_listed = |entry: &HistoryEntry| {
        observed.operations.iter().any(|operation| entry.operation.as_ref() == Some(&operation.name))
    };
    let running = memory.history.iter_mut().filter(|entry| entry.result == StepResult::Running);
    running
        .filter(|entry| !observed.operations_are_partial && !is_listed(entry))
        .for_each(|entry| entry.result = StepResult::Unknown);
}

/// A roll that goes on after a pause keeps its entry. Returns whether this is one.
fn resume(memory: &mut Memory, operation: &Operation, id: &ClusterId) -> bool {
    let ours = memory.attempt_behind(operation).filter(|attempt| attempt.action == Action::UpgradePool);
    let passed = ours.and_then(|attempt| attempt.details.clone()).unwrap_or_default().passed;
    let Some(to) = ours.and_then(|attempt| attempt.version).map(|version| version.to_string()) else { return false };
    let target = id.target(operation.pool.as_deref());
    let is_its = |entry: &&mut HistoryEntry| {
        entry.result == StepResult::Paused && entry.target == target && entry.to.as_ref() == Some(&to)
    };
    let Some(entry) = memory.history.iter_mut().find(is_its) else { return false };
    (entry.operation, entry.result, entry.end_time) = (Some(operation.name.clone()), StepResult::Running, None);
    for gate in passed {
        if entry.passed_gates.iter().all(|earlier| earlier.reason != gate.reason) {
            entry.passed_gates.push(gate);
        }
    }
    true
}

/// Ends the entries of paused rolls that we did not take further, and gives each step its verdict.
pub(super) fn follow(memory: &mut Memory, observed: &Observed, id: &ClusterId) {
    for pool in observed.cluster.iter().flat_map(|live| &live.pools) {
        let (target, roll) = (id.target(Some(&pool.name)), memory.unfinished.get(&pool.name));
        let paused =
            memory.history.iter_mut().filter(|entry| entry.result == StepResult::Paused && entry.target == target);
        for entry in paused.filter(|_| roll.is_none_or(|roll| roll.pause.is_none())) {
            let is_done = roll.is_none() && entry.to.as_deref() == Some(pool.version_text());
            entry.result = if is_done { StepResult::Succeeded } else { StepResult::Cancelled };
        }
    }
    let Some(record) = &memory.verification else { return };
    for step in record.steps.iter().filter(|step| !step.is_past) {
        let target = id.target(step.pool.as_deref());
        let is_its = |entry: &&mut HistoryEntry| {
            let is_recent = entry.end_time.is_none() || entry.end_time >= step.began.map(whole_second);
            let has_its_version = step.to.is_none_or(|to| entry.to == Some(to.to_string()));
            entry.target == target
                && entry.action.reason() != Reason::RollingBack
                && (is_recent || step.blame.is_some())
                && has_its_version
        };
        let Some(entry) = memory.history.iter_mut().find(is_its) else { continue };
        match (&record.harm, step.blame) {
            (Some(harm), Some(_)) => {
                entry.verification = Some(Verdict::Failed);
                if !matches!(entry.result, StepResult::Running | StepResult::Failed) {
                    (entry.result, entry.message) = (StepResult::Harmful, Some(text::clip(&harm.message, 200)));
                }
            }
            _ if entry.verification == Some(Verdict::Failed) => {}
            // A roll also passes while it is paused, but only for the nodes that it has done.
            _ if entry.result != StepResult::Succeeded => {}
            _ if step.lacks_baseline
                || (step.passed.is_some()
                    && record.unknown.is_some()
                    && entry.verification != Some(Verdict::Passed)) =>
            {
                entry.verification = Some(Verdict::Unseen);
            }
            _ => entry.verification = step.passed.map(|_| Verdict::Passed),
        }
    }
}

/// An undo that GKE refuses starts no operation, but people must find it here. It is listed once, however often it is tried.
pub(super) fn add_refusal(memory: &mut Memory, step: &Step, failure: &Failure, id: &ClusterId, now: Timestamp) {
    let (action, target) = (step.action(), step.target(id));
    let latest = memory.history.iter().find(|entry| entry.target == target);
    let is_listed = latest.is_some_and(|entry| entry.result == StepResult::Refused && entry.action == action);
    if action.reason() != Reason::RollingBack || failure.kind.stall_after().is_none() || is_listed {
        return;
    }
    let details = memory.attempt_at(step).and_then(|attempt| attempt.details.clone()).unwrap_or_default();
    let (time, message) = (Some(whole_second(now)), Some(text::clip(&failure.message, 200)));
    let entry = HistoryEntry {
        start_time: time,
        end_time: time,
        result: StepResult::Refused,
        message,
        ..entry(action, StartedBy::Operator, details, None, target)
    };
    memory.history.insert(0, entry);
}

pub(super) fn close(memory: &mut Memory, operation: &Operation, cancelled: bool) {
    let is_paused = operation.pool.as_ref().is_some_and(|pool| memory.pause_of(pool).is_some());
    let Some(entry) = memory.history.iter_mut().find(|entry| entry.operation.as_ref() == Some(&operation.name)) else {
        return;
    };
    let failure = if cancelled { None } else { operation.failure.as_ref() };
    entry.end_time = operation.end.map(whole_second);
    entry.message = failure.map(|failure| text::clip(&failure.message, 200));
    entry.result = match failure {
        Some(_) => StepResult::Failed,
        None if cancelled && is_paused => StepResult::Paused,
        None if cancelled => StepResult::Cancelled,
        None => StepResult::Succeeded,
    };
}

fn entry(
    action: Action,
    started_by: StartedBy,
    details: StepDetails,
    operation: Option<&Operation>,
    target: String,
) -> HistoryEntry {
    HistoryEntry {
        action,
        target,
        from: details.from,
        to: details.to,
        start_time: operation.and_then(|operation| operation.start).map(whole_second),
        end_time: None,
        result: StepResult::Running,
        started_by,
        operation: operation.map(|operation| operation.name.clone()),
        message: None,
        changes: details.changes,
        approval: details.approval,
        accepted_findings: details.accepted,
        approved_by: details.by,
        order_source: details.source,
        passed_gates: details.passed,
        verification: None,
    }
}

fn ours(attempt: &Attempt, operation: &Operation, id: &ClusterId) -> Option<HistoryEntry> {
    // A stored attempt may have no details.
    let details = attempt.details.clone().unwrap_or_else(|| StepDetails {
        to: attempt.version.map(|version| version.to_string()),
        ..StepDetails::default()
    });
    (attempt.impact != Impact::None).then(|| {
        entry(attempt.action, StartedBy::Operator, details, Some(operation), id.target(attempt.pool.as_deref()))
    })
}

fn of_others(operation: &Operation, observed: &Observed, id: &ClusterId) -> Option<HistoryEntry> {
    let record = observed.upgrade_records.get(&operation.name);
    let action = match (&operation.kind, record) {
        (OperationKind::UpgradeMaster, Some(_)) => Action::UpgradeControlPlane,
        (OperationKind::UpgradeMaster, None) => Action::UpdateCluster,
        (OperationKind::AutoUpgradeNodes, _) | (OperationKind::UpgradeNodes, Some(_)) => Action::UpgradePool,
        // A change of labels has this type too, and counts no nodes.
        (OperationKind::UpgradeNodes, None) if operation.nodes.is_some() => Action::UpdatePool,
        (OperationKind::DeleteNodePool, _) => Action::DeletePool,
        (OperationKind::DeleteCluster, _) => Action::DeleteCluster,
        _ => return None,
    };
    let is_gkes = operation.kind == OperationKind::AutoUpgradeNodes || record.is_some_and(|record| record.is_automatic);
    let [from, to] = [record.and_then(|record| record.initial), record.and_then(LastUpgrade::target)]
        .map(|known| known.map(|version| version.to_string()));
    let (details, by) =
        (StepDetails { from, to, ..StepDetails::default() }, if is_gkes { StartedBy::Gke } else { StartedBy::Other });
    Some(entry(action, by, details, Some(operation), id.target(operation.pool.as_deref())))
}

impl Memory {
    /// What happened before the cluster was ours, or before a lost status, is not this object's history.
    fn is_news(&self, operation: &Operation) -> bool {
        self.cluster_id.is_some() && self.is_new(operation)
    }

    /// Whether GKE's record of upgrades is to be read for it: when it is first seen and, if there was none, at its end.
    pub(crate) fn lacks_record_of(&self, operation: &Operation) -> bool {
        let may_be_ours = |attempt: &Attempt| {
            attempt.tracks(operation)
                || (attempt.is_open() && attempt.operation.is_none() && attempt.resembles(operation))
        };
        let entry = self.history.iter().find(|entry| entry.operation.as_ref() == Some(&operation.name));
        (operation.may_roll_nodes() || operation.kind == OperationKind::UpgradeMaster)
            && self.is_news(operation)
            && !self.attempts.iter().any(may_be_ours)
            && entry
                .is_none_or(|entry| entry.started_by == StartedBy::Other && entry.to.is_none() && operation.is_done())
    }
}
