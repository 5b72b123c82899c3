//! `status.undo` and `status.failures`: what `cancel`, `rollback` and `retry` would act on. The verbs and Argo CD's
//! actions copy these, so that they cannot disagree with the operator.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use super::not_ready::Reporter;
use crate::{
    api::{Action, FailureStatus, HistoryEntry, Reason, UndoStatus, UpgradeState, UpgradeStatus},
    model::{LiveCluster, LivePool},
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
    /// For a pool that has finished.
    back_to: Option<Version>,
}

/// For this long, an upgrade that has finished is what `rollback` takes back.
const RECENT: SignedDuration = SignedDuration::from_hours(7 * 24);

pub fn status(reporter: Reporter, live: &LiveCluster, now: Timestamp) -> Option<UndoStatus> {
    let mut upgrades = upgrades(reporter, live);
    let under_way = upgrades.iter().filter(|upgrade| upgrade.pool.is_some() && upgrade.state != UpgradeState::Planned);
    let finished = finished(reporter, live, under_way.map(|upgrade| upgrade.to).max(), now);
    let order = |upgrade: &Upgrade| Some(format!("{}={}>{}", upgrade.pool?, upgrade.to, upgrade.back_to?));
    let downgrade = text::non_empty(&finished.iter().filter_map(order).collect::<Vec<_>>().join(","));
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
        back_to: upgrade.back_to.map(|version| version.to_string()),
        obstacle: (upgrade.pool.and_then(|pool| live.pool(pool)))
            .filter(|_| !matches!(upgrade.state, UpgradeState::Planned | UpgradeState::Finished))
            .and_then(|pool| pool.obstacle_to_rollback().map(str::to_owned)),
    };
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
        upgrades.push(Upgrade { pool: None, to, state: UpgradeState::Soaking, back_to: None });
    }
    let unstoppable = reporter.plan.assessment.as_ref().map_or(&[][..], |assessment| &assessment.unstoppable);
    for pool in live.pools.iter().filter(|pool| !unstoppable.contains(&pool.name)) {
        let (to, state) = match memory.roll_of(pool, reporter.observed) {
            PoolRoll::Running { upgrade: Some(to), .. } => (to, UpgradeState::Running),
            PoolRoll::Soaking { upgrade: Some(to), .. } => (to, UpgradeState::Soaking),
            PoolRoll::Stopped { upgrade: Some(to) } => (to, UpgradeState::Stopped),
            _ => continue,
        };
        upgrades.push(Upgrade { pool: Some(&pool.name), to, state, back_to: None });
    }
    let mut listed: BTreeSet<_> = upgrades.iter().filter_map(|upgrade| upgrade.pool).map(Some).collect();
    for step in &reporter.plan.steps {
        let (StepKind::UpgradeControlPlane { to, .. } | StepKind::UpgradePool { to, .. }) = step.kind else { continue };
        let pool = step.pool.as_deref();
        if pool.is_none() && memory.attempt_at(step).is_some_and(Attempt::is_open) {
            upgrades.push(Upgrade { pool, to, state: UpgradeState::Running, back_to: None });
        } else if listed.insert(pool) {
            upgrades.push(Upgrade { pool, to, state: UpgradeState::Planned, back_to: None });
        }
    }
    upgrades
}

/// The pools that have finished the latest upgrade, which is the one `under_way` if there is any, and can go back.
fn finished<'a>(
    reporter: Reporter<'a>,
    live: &'a LiveCluster,
    under_way: Option<Version>,
    now: Timestamp,
) -> Vec<Upgrade<'a>> {
    let (memory, id) = (&reporter.plan.memory, &reporter.desired.cluster.id);
    let unstoppable = reporter.plan.assessment.as_ref().map_or(&[][..], |assessment| &assessment.unstoppable);
    let of_pool = |pool: &'a LivePool| {
        let target = id.target(Some(&pool.name));
        let versions =
            |entry: &HistoryEntry| Version::reported(entry.from.as_ref()?).zip(Version::reported(entry.to.as_ref()?));
        let upgrades =
            memory.history().iter().filter(|entry| entry.target == target && entry.action == Action::UpgradePool);
        let (entry, (from, to)) =
            upgrades.filter_map(|entry| Some((entry, versions(entry)?))).find(|(_, (from, to))| from < to)?;
        let has_failed = memory.failed_steps().iter().any(|failed| failed.floor.is_some_and(|floor| to >= floor));
        let counts = has_failed || under_way == Some(to) || entry.end_time.is_some_and(|end| now < end + RECENT);
        let can_go_back = pool.version == Some(to)
            && matches!(memory.roll_of(pool, reporter.observed), PoolRoll::Idle)
            && live.version.is_some_and(|control_plane| from.within_skew_of(control_plane));
        (counts && can_go_back).then_some(Upgrade {
            pool: Some(&pool.name),
            to,
            state: UpgradeState::Finished,
            back_to: Some(from),
        })
    };
    let mut all: Vec<_> =
        live.pools.iter().filter(|pool| !unstoppable.contains(&pool.name)).filter_map(of_pool).collect();
    let latest = under_way.or(all.iter().map(|upgrade| upgrade.to).max());
    all.retain(|upgrade| Some(upgrade.to) == latest);
    all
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
        found.push((
            Some(pool),
            Reason::UpgradeHalted,
            format!("Someone has stopped pool {pool} short of {version}, in GKE"),
        ));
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
    let mut listed = BTreeSet::new();
    found.retain(|(pool, reason, _)| listed.insert((*pool, *reason)));
    let status = |(pool, reason, message): (_, _, String)| FailureStatus {
        target: reporter.desired.cluster.id.target(pool),
        reason,
        message: text::clip(&message, 500),
    };
    found.into_iter().map(status).collect()
}
