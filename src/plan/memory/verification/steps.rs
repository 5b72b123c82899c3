//! Our own steps as they start, and how far each step has come.

use jiff::{SignedDuration, Timestamp};

use super::scope;
use crate::{
    api::Action,
    checks::verification as checks,
    model::{Desired, LiveCluster, LivePool, Observed, OperationKind, Strategy},
    plan::{
        Plan, Step, StepKind,
        memory::{
            grants,
            specs::is_declared,
            stored::{AttemptState, Memory, Progress, Values, Verification, VerifiedStep},
        },
    },
    version::Version,
};

/// A cluster may have as many pools. Beyond one step for each, they pile up only while it cannot be read.
const MAX_STEPS: usize = 100;
/// For this long, a pod that a later step moves to a step's nodes, and that fails there, is laid to that step.
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);

/// Notes that `step` is about to be sent, and how the workloads stand.
pub fn record_start(plan: &mut Plan, step: &Step, desired: &Desired, observed: &Observed, now: Timestamp) {
    let (Some(verify), true) = (desired.cluster.verify(), plan.memory.needs_a_read_for(step)) else { return };
    let reading = observed.workloads.as_deref();
    let snapshot = reading.and_then(|reading| Some((reading.snapshot.as_ref().ok()?, reading.at)));
    let mut verified = describe(plan, step, observed, now);
    // A pool that only follows GKE's own upgrade was asked for by nobody. If the workloads are unreadable, do not
    // hold Ready.
    verified.holds_ready = snapshot.is_some()
        && !(step.action() == Action::UpgradePool && step.differences.is_empty() && meets_its_version(plan, step));
    let had_run_now = grants::grant(desired, &plan.memory, step, |annotations| &annotations.run_now).is_some();
    let resumes = plan.memory.pause_before(step).is_some();

    let record = plan.memory.verification.get_or_insert_default();
    if let Some(paused) = record.steps.iter().rfind(|earlier| resumes && earlier.pool == step.pool) {
        take_up(&mut verified, paused);
    }
    if verified.is_revert {
        record.baseline.iter_mut().for_each(checks::forget_strikes);
    }
    add(record, verified, now);
    record.had_run_now |= had_run_now;
    let answers = verify.queries.iter().zip(reading.iter().flat_map(|reading| &reading.queries));
    let met = answers.filter(|(query, answer)| {
        answer.as_ref().is_ok_and(|samples| checks::out_of_bounds(query, *samples).is_none())
    });
    record.queries_met.extend(met.map(|(query, _)| query.name.clone()));
    if let Some(snapshot) = snapshot {
        scope::take_baselines(record, (desired, verify), snapshot, false);
    }
}

fn describe(plan: &Plan, step: &Step, observed: &Observed, now: Timestamp) -> VerifiedStep {
    let version_of = |pool| version_of(observed.cluster.as_ref()?, pool);
    let mut verified = VerifiedStep {
        action: Some(step.action()),
        parts: step.parts.clone(),
        summary: step.summary(),
        pool: step.pool.clone(),
        object: step.object.clone(),
        from: plan.memory.began_from(step).or_else(|| step.version().and_then(|_| version_of(step.pool.as_deref()))),
        to: step.version(),
        settings: step.differences.iter().map(|difference| difference.path.to_owned()).collect(),
        values: step
            .differences
            .iter()
            .map(|difference| (difference.path.to_owned(), Values::of(difference)))
            .collect(),
        began: Some(now),
        lacks_baseline: true,
        is_revert: plan.memory.is_revert(step, observed),
        ..VerifiedStep::default()
    };
    if let StepKind::ReplacePool { old, version, .. } = &step.kind {
        (verified.successor, verified.from, verified.to) = (step.pool.clone(), version_of(Some(old)), Some(*version));
    } else if step.action() == Action::DeletePool && !step.evicts() {
        let members =
            step.object.as_ref().and_then(|object| plan.pool(object)).map_or(&[][..], |managed| &managed.members);
        verified.successor = members.iter().find(|member| step.pool.as_ref() != Some(member)).cloned();
        // The deletion moves the pods, to what the step before it has made.
        let earlier = plan.memory.verification.iter().flat_map(|record| &record.steps);
        if let Some(creation) =
            earlier.rev().find(|earlier| earlier.pool == verified.successor && earlier.successor.is_some())
        {
            (verified.from, verified.to) = (creation.from, creation.to);
            (verified.settings, verified.values) = (creation.settings.clone(), creation.values.clone());
        }
    }
    verified
}

/// A roll may pass while it is paused. What resumes it still answers for its first nodes, and for all that it first asked
/// for, though GKE may show that as done.
fn take_up(step: &mut VerifiedStep, paused: &VerifiedStep) {
    step.continues_from = paused.continues_from.or(paused.began);
    step.holds_ready |= paused.holds_ready;
    for (path, values) in &paused.values {
        if !step.values.contains_key(path) {
            step.settings.push(path.clone());
            step.values.insert(path.clone(), values.clone());
        }
    }
}

fn meets_its_version(plan: &Plan, step: &Step) -> bool {
    step.object.as_ref().and_then(|object| plan.pool(object)).is_none_or(|pool| pool.meets_version)
}

pub(super) fn version_of(live: &LiveCluster, pool: Option<&str>) -> Option<Version> {
    pool.map_or(live.version, |pool| live.pool(pool)?.version)
}

pub(super) fn add(record: &mut Verification, step: VerifiedStep, now: Timestamp) {
    if std::mem::take(&mut record.settled) {
        (record.had_run_now, record.queries_met) = Default::default();
    }
    let is_superseded =
        |earlier: &VerifiedStep| earlier.parts == step.parts || (earlier.is_past && earlier.pool == step.pool);
    record
        .steps
        .retain(|earlier| earlier.passed.is_none_or(|passed| passed > now - KEPT_FOR && !is_superseded(earlier)));
    // A step that is sent again keeps what was noted the first time, such as the version that it began from.
    match record.steps.iter_mut().find(|earlier| earlier.parts == step.parts) {
        Some(earlier) => {
            (earlier.progress, earlier.is_retried, earlier.is_revert) = (Progress::Running, false, step.is_revert);
            (earlier.resumed, earlier.round, earlier.is_seen_stopped) = (step.began, None, false);
        }
        None => record.steps.push(step),
    }
    record.steps.drain(..record.steps.len().saturating_sub(MAX_STEPS));
    (record.ended_millis, record.unanswered_millis) = (0, 0);
    (record.quiet_millis, record.relapses, record.watch_until, record.given_up) = Default::default();
}

pub(super) fn follow(
    record: &mut Verification,
    memory: &Memory,
    observed: &Observed,
    live: &LiveCluster,
    now: Timestamp,
) {
    let attempt = |step: &VerifiedStep| {
        memory.attempts.iter().find(|attempt| step.action.is_some() && attempt.parts == step.parts)
    };
    // GKE refused it outright, so there is nothing to verify.
    let never_ran = |step: &VerifiedStep| {
        let is_refused =
            attempt(step).is_some_and(|attempt| attempt.state == AttemptState::Failed && attempt.operation.is_none());
        is_refused
            && step.blame.is_none()
            && !step.pool.as_ref().is_some_and(|pool| memory.unfinished.contains_key(pool))
    };
    record.steps.retain(|step| !never_ran(step));

    let is_over = |step: &VerifiedStep| {
        step.progress == Progress::Undone || (step.passed.is_some() && step.progress == Progress::Ended)
    };
    for step in record.steps.iter_mut().filter(|step| !is_over(step)) {
        let pool = step.pool.as_ref().and_then(|pool| live.pool(pool));
        // An unanswered request may be held behind paused rolls, which in turn wait for every running step to end.
        let is_busy = attempt(step).is_some_and(|attempt| attempt.is_likely_running(now))
            || step
                .pool
                .as_ref()
                .map_or(observed.is_running(&OperationKind::UpgradeMaster), |name| observed.roll_of(name).is_some());
        let is_control_plane_upgrade = step.pool.is_none() && step.settings.is_empty();
        step.progress = match (is_busy, pool.and_then(LivePool::blue_green_phase)) {
            (true, Some("NODE_POOL_SOAKING")) => Progress::Soaking,
            (true, _) => Progress::Running,
            (false, _) if is_control_plane_upgrade && live.emulated.is_some() => Progress::Soaking,
            (false, _) => Progress::Ended,
        };
        step.is_cordoning = step.progress == Progress::Running && pool.is_some_and(only_cordons);
        // Where someone else's upgrade leads shows only once it has ended.
        if step.action.is_none() && step.from.is_none() && step.blame.is_none() && step.pool.is_none() {
            step.to = if is_busy { None } else { live.version };
        }
        if step.action.is_none() && step.from.is_none() && changes_only_settings(step, memory) {
            step.to = None;
        }
    }
    record.settled = !record.steps.is_empty() && record.open_steps().next().is_none();
}

/// Of someone else's roll. GKE's record of an upgrade may come late, so its absence is not enough.
fn changes_only_settings(step: &VerifiedStep, memory: &Memory) -> bool {
    let mut entries = memory.history.iter().filter(|entry| entry.operation.as_ref() == step.parts.first());
    entries.any(|entry| entry.action == Action::UpdatePool)
        && memory.converged().any(|(version, _)| Some(version) == step.to)
}

/// Autoscaled blue-green leaves the old nodes cordoned for days, and does not say when it begins to drain them.
fn only_cordons(pool: &LivePool) -> bool {
    let is_autoscaled = pool.upgrades_by_autoscaled_blue_green();
    let drains =
        matches!(pool.blue_green_phase(), Some("DRAINING_BLUE_POOL" | "DELETING_BLUE_POOL" | "ROLLBACK_STARTED"));
    Strategy::of(&pool.settings) == Strategy::BlueGreen && (is_autoscaled || !drains)
}

/// Once the steps have passed and nothing more has shown, they are left alone. A paused roll is not: what fails on its
/// first nodes meanwhile would later pass for broken beforehand.
pub(super) fn end_watch(record: &mut Verification, memory: &Memory, desired: &Desired, now: Timestamp) {
    let is_soaking = record.steps.iter().any(|step| step.progress != Progress::Ended);
    let is_in_doubt = record.is_settling() && record.unknown.is_none();
    if record.settled && record.harm.is_none() && record.watch_until <= Some(now) && !is_soaking && !is_in_doubt {
        let will_resume = |pool: &String| {
            memory.pause_of(pool).is_some() && (is_declared(desired, pool) || desired.cluster.rollout.undeclared_follow)
        };
        for step in &mut record.steps {
            step.is_past |= !step.pool.as_ref().is_some_and(will_resume);
        }
        record.watch_until = None;
    }
}
