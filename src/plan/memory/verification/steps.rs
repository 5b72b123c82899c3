//! Which steps are verified, and how far each has come.

use serde_json::Value;

use super::queries;
use crate::{
    api::Action,
    checks::{self, Scope, baseline},
    model::{ClusterId, Desired, LiveCluster, LivePool, Observed, Operation, OperationKind},
    plan::{
        Plan, Step,
        memory::stored::{Attempt, AttemptState, Memory, Progress, Verification, VerifiedStep},
        pool_name,
    },
    settings::path,
    text,
    version::Version,
};

const MAX_STEPS: usize = 20;

/// Notes that `step` is about to be sent, with a baseline unless it joins steps that have one.
pub fn record_start(plan: &mut Plan, step: &Step, desired: &Desired, observed: &Observed) {
    if !step.is_disruptive() {
        return;
    }
    let Some(verify) = desired.cluster.verify() else { return };
    let reading = observed.workloads.as_deref();
    let snapshot = reading.and_then(|reading| Some((reading.snapshot.as_ref().ok()?, reading.at)));
    let members = step.object.as_ref().and_then(|object| plan.pool(object)).map_or(&[][..], |managed| &managed.members);
    let successor = match step.action() {
        Action::ReplacePool => step.pool.clone(),
        Action::DeletePool => members.iter().find(|member| step.pool.as_ref() != Some(member)).cloned(),
        _ => None,
    };
    let mut verified = VerifiedStep {
        action: Some(step.action()),
        parts: step.parts.clone(),
        summary: step.summary(),
        pool: step.pool.clone(),
        successor,
        object: step.object.clone(),
        from: step.version().and(observed.cluster.as_ref()).and_then(|live| version_of(live, step.pool.as_deref())),
        to: step.version(),
        settings: step.differences.iter().map(|difference| difference.path.to_owned()).collect(),
        asked_as: String::new(),
        // A pool that only follows GKE's own upgrade was asked for by nobody. If the workloads are unreadable, do not hold Ready.
        holds_ready: snapshot.is_some()
            && !(step.action() == Action::UpgradePool && step.differences.is_empty() && meets_its_version(plan, step)),
        progress: Progress::Running,
    };
    verified.asked_as = asked_as(&verified, desired).unwrap_or_default();

    let record = plan.memory.verification.get_or_insert_default();
    // Only the first step of a revert passes the others.
    record.reverting.retain(|object| !queries::reverts(object, step));
    if record.harm.is_some() {
        return;
    }
    add(record, verified);
    let answers = verify.queries.iter().zip(reading.iter().flat_map(|reading| &reading.queries));
    let met = answers.filter(|(query, answer)| {
        answer.as_ref().is_ok_and(|samples| checks::out_of_bounds(query, *samples).is_none())
    });
    record.queries_met.extend(met.map(|(query, _)| query.name.clone()));
    if let Some((snapshot, at)) = snapshot {
        let scope = scope(record);
        let taken = record.baseline.get_or_insert_with(|| baseline::take(snapshot, verify.settle, at.as_second()));
        baseline::update(taken, snapshot, &scope);
    }
}

fn meets_its_version(plan: &Plan, step: &Step) -> bool {
    step.object.as_ref().and_then(|object| plan.pool(object)).is_none_or(|pool| pool.meets_version)
}

pub(super) fn version_of(live: &LiveCluster, pool: Option<&str>) -> Option<Version> {
    pool.map_or(live.version, |pool| live.pool(pool)?.version)
}

/// A digest of what the specs say about the step's settings. `None` while that cannot be told.
pub(super) fn asked_as(step: &VerifiedStep, desired: &Desired) -> Option<String> {
    let settings = match &step.object {
        None => &desired.cluster.spec.as_ref().ok()?.settings,
        Some(object) => {
            let Some(pool) = desired.pool(object).filter(|pool| pool.deleted.is_none()) else {
                return Some(String::new());
            };
            let spec = pool.valid_spec()?;
            if step.successor.is_some() {
                return Some(pool_name::successor(spec));
            }
            &spec.settings
        }
    };
    let values: Value = step.settings.iter().map(|setting| path::get(settings, setting).clone()).collect();
    // Unset means unmanaged: taking a setting out of the spec leaves it in GKE.
    let is_unset = values.as_array().is_some_and(|values| !values.is_empty() && values.iter().all(Value::is_null));
    (!is_unset).then(|| text::digest([&*values.to_string()], 12))
}

fn add(record: &mut Verification, step: VerifiedStep) {
    // Keep the old baseline while symptoms are open.
    if std::mem::take(&mut record.settled) && record.symptoms.is_empty() {
        *record = Verification { reverting: std::mem::take(&mut record.reverting), ..Verification::default() };
    }
    // A step that is sent again keeps what was noted the first time, such as the version that it began from.
    match record.steps.iter_mut().find(|earlier| earlier.parts == step.parts) {
        Some(earlier) => earlier.progress = Progress::Running,
        None => record.steps.push(step),
    }
    // Steps pile up only while the cluster cannot be read.
    record.steps.drain(..record.steps.len().saturating_sub(MAX_STEPS));
    (record.quiet_millis, record.ended_millis, record.next_read) = (None, 0, None);
}

/// Takes up the upgrades that GKE, or someone else, has started.
pub(super) fn add_foreign(record: &mut Verification, memory: &Memory, observed: &Observed, id: &ClusterId) {
    let is_upgrade =
        |operation: &&Operation| operation.may_roll_nodes() || operation.kind == OperationKind::UpgradeMaster;
    for operation in
        observed.running().filter(is_upgrade).filter(|operation| memory.attempt_behind(operation).is_none())
    {
        let parts = vec![operation.name.clone()];
        // Our own request may not have been matched to its operation yet.
        let is_known = |step: &VerifiedStep| {
            step.parts == parts
                || (step.action.is_some()
                    && step.pool == operation.pool
                    && !record.settled
                    && step.progress == Progress::Running)
        };
        if record.harm.is_some() || record.steps.iter().any(is_known) {
            continue;
        }
        let summary = format!("{} on {}", operation.kind, id.target(operation.pool.as_deref()));
        add(record, VerifiedStep { parts, summary, pool: operation.pool.clone(), ..VerifiedStep::default() });
    }
}

pub(super) fn follow(record: &mut Verification, memory: &Memory, observed: &Observed, live: &LiveCluster) {
    let attempt = |step: &VerifiedStep| {
        memory.attempts.iter().find(|attempt| step.action.is_some() && attempt.parts == step.parts)
    };
    // GKE refused it outright, so there is nothing to verify.
    let never_ran = |step: &VerifiedStep| {
        let is_refused =
            attempt(step).is_some_and(|attempt| attempt.state == AttemptState::Failed && attempt.operation.is_none());
        is_refused && !step.pool.as_ref().is_some_and(|pool| memory.unfinished.contains_key(pool))
    };
    let has_harm = record.harm.is_some();
    record.steps.retain(|step| has_harm || !never_ran(step));

    for step in record.steps.iter_mut().filter(|step| step.progress != Progress::Undone) {
        let pool = step.pool.as_ref().and_then(|pool| live.pool(pool));
        let is_busy = attempt(step).is_some_and(Attempt::is_open)
            || step
                .pool
                .as_ref()
                .map_or(observed.is_running(&OperationKind::UpgradeMaster), |name| observed.roll_of(name).is_some());
        let is_control_plane_upgrade = step.pool.is_none() && step.settings.is_empty();
        let progress = match (is_busy, pool.and_then(LivePool::blue_green_phase)) {
            (true, Some("NODE_POOL_SOAKING")) => Progress::Soaking,
            (true, _) => Progress::Running,
            (false, _) if is_control_plane_upgrade && live.emulated.is_some() => Progress::Soaking,
            (false, _) => Progress::Ended,
        };
        if std::mem::replace(&mut step.progress, progress) != progress {
            record.next_read = None;
        }
        // GKE takes a pool to its control plane's version, which shows only once that has been upgraded.
        if step.action.is_none() && !has_harm {
            step.to = if step.pool.is_some() || !is_busy { live.version } else { None };
        }
    }
}

pub(super) fn scope(record: &Verification) -> Scope {
    let drained = record.steps.iter().filter(|step| step.pool != step.successor);
    Scope {
        is_whole_cluster: record.steps.iter().any(|step| step.pool.is_none()),
        drained: drained.filter_map(|step| step.pool.clone()).collect(),
        successors: record.steps.iter().filter_map(|step| step.successor.clone()).collect(),
        is_rolling: record.steps.iter().any(|step| step.progress == Progress::Running),
    }
}
