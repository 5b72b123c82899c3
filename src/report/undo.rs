//! `status.undo` and `status.failures`: what `cancel`, `rollback` and `retry` would act on. The verbs and Argo CD's
//! actions copy these, so that they cannot disagree with the operator.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use super::not_ready::Reporter;
use crate::{
    api::{Action, FailureStatus, HistoryEntry, Reason, StartedBy, UndoStatus, UpgradeState, UpgradeStatus},
    model::{LiveCluster, LivePool},
    plan::{
        StepKind,
        memory::{Attempt, PoolRoll, PoolUpgrade},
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

/// A pool that finished longer ago than this belongs to an earlier rollout than a planned step does.
const SAME_ROLLOUT: SignedDuration = SignedDuration::from_hours(24);

pub fn status(reporter: Reporter, live: &LiveCluster, now: Timestamp) -> Option<UndoStatus> {
    let mut upgrades = upgrades(reporter, live);
    let finished = finished(reporter, live, &upgrades, now);
    let has_finished_pools = !finished.is_empty();
    let way_back = |upgrade: &Upgrade| {
        let record = reporter.plan.memory.upgrade_to_undo(upgrade.pool?)?;
        let is_in_skew = live.version.is_some_and(|control_plane| record.from.within_skew_of(control_plane));
        (upgrade.state != UpgradeState::Planned && record.to == upgrade.to && is_in_skew).then_some(record)
    };
    let order = |upgrade: &Upgrade| {
        let PoolUpgrade { from, to, start, .. } = way_back(upgrade)?;
        Some(format!("{}={to}>{from}@{start}", upgrade.pool?))
    };
    let first_planned =
        upgrades.iter().position(|upgrade| upgrade.state == UpgradeState::Planned).unwrap_or(upgrades.len());
    upgrades.splice(first_planned..first_planned, finished);
    // A control plane that is upgrading cannot be stopped. One that soaks can only be rolled back.
    let target = |goes_back: bool| {
        let is_under_way = |upgrade: &&Upgrade| match upgrade.pool {
            Some(_) if upgrade.state == UpgradeState::Finished => goes_back,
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
        back_to: way_back(upgrade).map(|record| record.from.to_string()),
        downgrade: order(upgrade),
        obstacle: (upgrade.pool.and_then(|pool| live.pool(pool)))
            .filter(|_| !matches!(upgrade.state, UpgradeState::Planned | UpgradeState::Finished))
            .and_then(|pool| pool.obstacle_to_rollback().map(str::to_owned)),
    };
    let downgrade = has_finished_pools.then(|| upgrades.iter().filter_map(order).collect::<Vec<_>>().join(","));
    (!upgrades.is_empty()).then(|| UndoStatus {
        cancel: target(false),
        downgrade: target(true).and(downgrade),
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

/// The pools that have finished the latest upgrade, and can go back. `others` are those that are planned or under way.
fn finished<'a>(reporter: Reporter<'a>, live: &'a LiveCluster, others: &[Upgrade], now: Timestamp) -> Vec<Upgrade<'a>> {
    let memory = &reporter.plan.memory;
    let unstoppable = reporter.plan.assessment.as_ref().map_or(&[][..], |assessment| &assessment.unstoppable);
    let of_pool = |pool: &'a LivePool| {
        let upgrade = memory.upgrade_to_undo(&pool.name)?;
        let has_failed =
            memory.failed_steps().iter().any(|failed| failed.floor.is_some_and(|floor| upgrade.to >= floor));
        let can_go_back = pool.version == Some(upgrade.to)
            && matches!(memory.roll_of(pool, reporter.observed), PoolRoll::Idle)
            && live.version.is_some_and(|control_plane| upgrade.from.within_skew_of(control_plane));
        let is_latest = has_failed || !is_superseded(reporter, upgrade, others, now);
        (can_go_back && is_latest).then_some(Upgrade {
            pool: Some(&pool.name),
            to: upgrade.to,
            state: UpgradeState::Finished,
        })
    };
    let mut all: Vec<_> =
        live.pools.iter().filter(|pool| !unstoppable.contains(&pool.name)).filter_map(of_pool).collect();
    let under_way = others.iter().filter(|other| other.pool.is_some() && other.state != UpgradeState::Planned);
    let latest = under_way.map(|other| other.to).max().or(all.iter().map(|upgrade| upgrade.to).max());
    all.retain(|upgrade| Some(upgrade.to) == latest);
    all
}

/// Whether a later upgrade is what people must mean. `rollback` then leaves this one alone.
fn is_superseded(reporter: Reporter, upgrade: &PoolUpgrade, others: &[Upgrade], now: Timestamp) -> bool {
    let is_of_this_rollout = upgrade.end.is_none_or(|end| now.duration_since(end) < SAME_ROLLOUT);
    let is_next = |other: &Upgrade| {
        other.pool.is_none() && other.to > upgrade.to && (other.state != UpgradeState::Planned || !is_of_this_rollout)
    };
    // GKE's own patches of the control plane come every week, and say nothing of what people mean.
    let has_followed = |entry: &HistoryEntry| {
        let is_ours = entry.action == Action::UpgradeControlPlane && entry.started_by == StartedBy::Operator;
        is_ours
            && entry.start_time > Some(upgrade.start)
            && entry.to.as_deref().and_then(Version::reported) > Some(upgrade.to)
    };
    let mut orders = reporter.desired.cluster.annotations.rollback.iter();
    others.iter().any(is_next)
        || reporter.plan.memory.history().iter().any(has_followed)
        || orders.any(|order| order.value.floor() > Some(upgrade.to))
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
    for (pool, version) in memory.pools_taken_back() {
        let message = if memory.is_stop_inferred(pool) {
            format!(
                "Pool {pool} is short of {version}, and the operator's exclusion suggests that someone took that back"
            )
        } else {
            format!("Someone has stopped pool {pool} short of {version}, in GKE")
        };
        found.push((Some(pool), Reason::UpgradeHalted, message));
    }
    for pool in memory.unfinished_pools().filter(|pool| memory.unfinished(pool).is_some_and(|roll| roll.is_stopped)) {
        found.push((
            Some(pool),
            Reason::UpgradeHalted,
            format!("Someone has cancelled the roll of pool {pool}, in GKE"),
        ));
    }
    for failed in memory.failed_steps() {
        let pools = [failed.pool.as_deref(), None];
        found.extend(pools.map(|pool| (pool, Reason::VerificationFailed, failed.message.clone())));
    }
    let unseen = memory.verification().filter(|record| record.unknown.is_some());
    if let Some(step) = unseen.and_then(|record| record.open_steps().find(|step| step.lacks_baseline)) {
        let message = format!("\"{}\" ran while the cluster could not be read, and holds later waves", step.summary);
        found.push((None, Reason::ClusterUnreachable, message));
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
