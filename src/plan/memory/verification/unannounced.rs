//! Takes up the upgrades that no `record_start` has announced: GKE's, other people's, and ours from before verification
//! was switched on or the status was lost.

use jiff::Timestamp;

use super::{steps, verdict::WATCH_FACTOR};
use crate::{
    api::{Action, HistoryEntry, Reason, StartedBy},
    model::{Desired, LiveCluster, Observed, Operation, OperationKind, Verify},
    plan::{
        memory::stored::{FailedStep, Memory, Progress, Verification, VerifiedStep},
        pool_name,
    },
    version::Version,
};

pub(super) fn add(
    record: &mut Verification,
    memory: &Memory,
    (desired, observed): (&Desired, &Observed),
    verify: &Verify,
    ended: &[&Operation],
    now: Timestamp,
) {
    let Some(live) = &observed.cluster else { return };
    if memory.is_cluster_new {
        record.ignores_until = last_end(observed);
        return;
    }
    let is_upgrade =
        |operation: &&Operation| operation.may_roll_nodes() || operation.kind == OperationKind::UpgradeMaster;
    let recently = now.checked_sub(verify.settle.saturating_mul(WATCH_FACTOR)).ok();
    let mut operations: Vec<_> = observed.operations.iter().filter(is_upgrade).collect();
    operations.sort_by_key(|operation| operation.start);
    for operation in operations {
        let entry = memory.history.iter().find(|entry| entry.operation.as_ref() == Some(&operation.name));
        let attempt = memory.attempt_behind(operation);
        let is_news = memory.cluster_id.is_some() && ended.iter().any(|news| news.name == operation.name);
        let is_of_interest = if operation.is_done() {
            // With no history, only its count of nodes tells a roll from a change of labels.
            let may_have_rolled =
                memory.cluster_id.is_none() && (operation.pool.is_none() || operation.nodes.is_some());
            (is_news || operation.end > recently)
                && operation.end > record.ignores_until
                && operation.start >= live.created
                && (entry.is_some() || may_have_rolled)
        } else {
            attempt.is_none_or(|attempt| attempt.impact.is_disruptive())
        };
        let undoes = entry.is_some_and(|entry| {
            entry.action.reason() == Reason::RollingBack || entry.action == Action::CompleteControlPlaneUpgrade
        });
        if !is_of_interest || undoes || record.steps.iter().any(|step| covers(step, operation)) {
            continue;
        }
        let pool = operation.pool.as_deref();
        let (from, to) = entry.map(versions).unwrap_or_default();
        let is_update =
            entry.is_some_and(|entry| entry.action == Action::UpdatePool && entry.started_by == StartedBy::Operator);
        let object =
            desired.pools.iter().find(|object| pool.is_some_and(|pool| pool_name::belongs(pool, &object.name)));
        let step = VerifiedStep {
            action: attempt.map(|attempt| attempt.action),
            parts: attempt.map_or_else(|| vec![operation.name.clone()], |attempt| attempt.parts.clone()),
            summary: attempt.map_or_else(
                || format!("{} on {}", operation.kind, desired.cluster.id.target(pool)),
                |attempt| attempt.summary.clone(),
            ),
            pool: operation.pool.clone(),
            object: object.map(|object| object.object.clone()),
            from,
            // GKE takes a pool to its control plane's version.
            to: to.or(if is_update || (pool.is_none() && !operation.is_done()) { None } else { live.version }),
            progress: if operation.is_done() { Progress::Ended } else { Progress::Running },
            began: operation.start.or(Some(now)),
            lacks_baseline: true,
            ..VerifiedStep::default()
        };
        steps::add(record, step, now);
    }
}

pub(super) fn last_end(observed: &Observed) -> Option<Timestamp> {
    observed.operations.iter().filter_map(|operation| operation.end).max()
}

/// A failure that only the label recorded has no step left to be judged again. So each pool that runs it gets one.
pub(super) fn add_lifted(record: &mut Verification, lifted: &[FailedStep], live: &LiveCluster, now: Timestamp) {
    let Some(floor) = lifted.iter().filter(|failed| !failed.is_withdrawn).filter_map(|failed| failed.floor).min()
    else {
        return;
    };
    for pool in &live.pools {
        let Some(version) = pool.version.filter(|version| *version >= floor) else { continue };
        if record.open_steps().all(|step| step.pool.as_ref() != Some(&pool.name)) {
            let step = VerifiedStep {
                parts: vec![format!("{} {version}", pool.name)],
                summary: format!("upgrade pool {} to {version}", pool.name),
                pool: Some(pool.name.clone()),
                from: Some(floor.lower()),
                to: Some(version),
                progress: Progress::Ended,
                began: Some(now),
                lacks_baseline: true,
                is_retried: true,
                ..VerifiedStep::default()
            };
            steps::add(record, step, now);
        }
    }
}

/// Our own request may not have been matched to its operation yet, so this goes by the target.
fn covers(step: &VerifiedStep, operation: &Operation) -> bool {
    let is_verified_with_it = operation.is_done() && step.passed.is_none_or(|passed| Some(passed) >= operation.end);
    step.pool == operation.pool
        && (matches!(step.progress, Progress::Running | Progress::Soaking) || is_verified_with_it)
}

fn versions(entry: &HistoryEntry) -> (Option<Version>, Option<Version>) {
    let version = |side: &Option<String>| Version::reported(side.as_deref()?);
    match entry.action {
        Action::UpgradePool | Action::UpgradeControlPlane => (version(&entry.from), version(&entry.to)),
        _ => (None, None),
    }
}
