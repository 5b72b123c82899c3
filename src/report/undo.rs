//! `status.undo` and `status.failures`: what `cancel`, `rollback` and `retry` would act on. The verbs and Argo CD's
//! actions copy these, so that they cannot disagree with the operator.

use std::collections::BTreeSet;

use super::not_ready::Reporter;
use crate::{
    api::{Action, FailureStatus, Reason, UndoStatus, UpgradeState, UpgradeStatus},
    model::LiveCluster,
    plan::{
        StepKind,
        memory::{Attempt, PoolRoll},
    },
    text,
    version::{Version, VersionRequest},
};

/// The control plane's upgrade, or with a name a pool's.
struct Upgrade<'a> {
    pool: Option<&'a str>,
    to: Version,
    state: UpgradeState,
}

pub fn status(reporter: Reporter, live: &LiveCluster) -> Option<UndoStatus> {
    let upgrades = upgrades(reporter, live);
    // A control plane that is upgrading cannot be stopped. One that soaks can only be rolled back.
    let target = |goes_back: bool| {
        let is_under_way = |upgrade: &&Upgrade| match upgrade.pool {
            Some(_) => upgrade.state != UpgradeState::Planned,
            None => goes_back && upgrade.state == UpgradeState::Soaking,
        };
        let versions: BTreeSet<_> = upgrades.iter().filter(is_under_way).map(|upgrade| upgrade.to).collect();
        let planned = upgrades.iter().find(|upgrade| upgrade.state == UpgradeState::Planned).map(|upgrade| upgrade.to);
        let version = if versions.len() > 1 { None } else { versions.first().copied().or(planned) };
        version.map(|version| name_of(reporter, live, None, version))
    };
    let entry = |upgrade: &Upgrade| UpgradeStatus {
        target: reporter.desired.cluster.id.target(upgrade.pool),
        to: upgrade.to.to_string(),
        state: upgrade.state,
        named_as: name_of(reporter, live, upgrade.pool, upgrade.to),
    };
    (!upgrades.is_empty()).then(|| UndoStatus {
        cancel: target(false),
        rollback: target(true),
        upgrades: upgrades.iter().map(entry).collect(),
    })
}

/// Those that have begun and not finished, and then the next planned one of the control plane and of each pool.
fn upgrades<'a>(reporter: Reporter<'a>, live: &'a LiveCluster) -> Vec<Upgrade<'a>> {
    let (memory, mut upgrades) = (&reporter.plan.memory, Vec::new());
    if let (Some(to), Some(_)) = (live.version, live.emulated) {
        upgrades.push(Upgrade { pool: None, to, state: UpgradeState::Soaking });
    }
    let unstoppable = reporter.plan.assessment.as_ref().map_or(&[][..], |assessment| &assessment.unstoppable);
    for pool in live.pools.iter().filter(|pool| !unstoppable.contains(&pool.name)) {
        let (to, state) = match memory.roll_of(pool, reporter.observed) {
            PoolRoll::Running { upgrade: Some(to), .. } => (to, UpgradeState::Running),
            PoolRoll::Soaking { upgrade: Some(to), .. } => (to, UpgradeState::Soaking),
            PoolRoll::Stopped { upgrade: Some(to) } => (to, UpgradeState::Stopped),
            _ => continue,
        };
        upgrades.push(Upgrade { pool: Some(&pool.name), to, state });
    }
    let mut listed: BTreeSet<_> = upgrades.iter().filter_map(|upgrade| upgrade.pool).map(Some).collect();
    for step in &reporter.plan.steps {
        let (StepKind::UpgradeControlPlane { to, .. } | StepKind::UpgradePool { to, .. }) = step.kind else { continue };
        let pool = step.pool.as_deref();
        if pool.is_none() && memory.attempt_at(step).is_some_and(Attempt::is_open) {
            upgrades.push(Upgrade { pool, to, state: UpgradeState::Running });
        } else if listed.insert(pool) {
            upgrades.push(Upgrade { pool, to, state: UpgradeState::Planned });
        }
    }
    upgrades
}

/// A new minor is named whole, or its next patch would start the upgrade again. With no `pool`, all pools count.
fn name_of(reporter: Reporter, live: &LiveCluster, pool: Option<&str>, version: Version) -> String {
    let (plan, target) = (reporter.plan, reporter.desired.cluster.id.target(pool));
    let steps = plan.steps.iter().filter(|step| pool.is_none() || step.pool.as_deref() == pool);
    let history = plan.memory.history().iter().filter(|entry| pool.is_none() || entry.target == target);
    let past = history
        .filter(|entry| matches!(entry.action, Action::UpgradeControlPlane | Action::UpgradePool))
        .filter_map(|entry| Version::reported(entry.from.as_ref()?).zip(Version::reported(entry.to.as_ref()?)));
    let starts = steps.filter_map(|step| step.kind.versions()).chain(past);
    let start = starts.filter(|(from, to)| *to == version && from < to).map(|(from, _)| from).min();
    // GKE reports a pool at its new version as soon as the roll begins, so the plan may not say where it came from.
    let start = start
        .or_else(|| plan.memory.converged().map(|(earlier, _)| earlier).filter(|earlier| *earlier < version).max());
    let raises_minor = live.emulated.is_some() || start.is_some_and(|from| from.minor < version.minor);
    if raises_minor { VersionRequest::Minor(version.minor).to_string() } else { version.to_string() }
}

/// The first of each reason for the cluster and for each pool, which bounds their number.
pub fn failures(reporter: Reporter) -> Vec<FailureStatus> {
    let memory = &reporter.plan.memory;
    let mut found = Vec::new();
    for attempt in memory.attempts() {
        let Some(failure) = &attempt.last_failure else { continue };
        found.push((
            attempt.pool.as_deref(),
            failure.kind.reason(),
            format!("Could not {}: {}", attempt.summary, failure.message),
        ));
    }
    for pool in memory.unfinished_pools() {
        found.push((Some(pool), Reason::UpgradeUnfinished, format!("The last roll of pool {pool} did not finish")));
    }
    for failed in memory.failed_steps() {
        let pools = [failed.pool.as_deref(), None];
        found.extend(pools.map(|pool| (pool, Reason::VerificationFailed, failed.message.clone())));
    }
    let mut listed = BTreeSet::new();
    found.retain(|(pool, reason, _)| listed.insert((*pool, *reason)));
    let status = |(pool, reason, message): (_, _, String)| FailureStatus {
        target: reporter.desired.cluster.id.target(pool),
        reason,
        message: text::clip(&message, 500),
    };
    found.into_iter().map(status).collect()
}
