//! Each pool's latest upgrade, which `rollback` may take back. The history is too short to keep one for every pool.

use jiff::{SignedDuration, Timestamp};

use super::stored::{Memory, PoolUpgrade};
use crate::{
    api::{Action, StepResult},
    model::{ClusterId, Observed},
    version::Version,
};

/// For this long, an upgrade that has finished is what `rollback` takes back.
const RECENT: SignedDuration = SignedDuration::from_hours(7 * 24);

impl Memory {
    /// `None` once it has been taken back, or is neither recent nor a failure.
    pub fn upgrade_to_undo(&self, pool: &str) -> Option<&PoolUpgrade> {
        self.pool_upgrades.get(pool)
    }
}

pub(super) fn follow(memory: &mut Memory, observed: &Observed, id: &ClusterId, now: Timestamp) {
    let Some(live) = &observed.cluster else { return };
    let mut upgrades = std::mem::take(&mut memory.pool_upgrades);
    for entry in memory.history.iter().rev() {
        let Some(pool) = live.pools.iter().find(|pool| id.target(Some(&pool.name)) == entry.target) else { continue };
        let [from, to] = [&entry.from, &entry.to].map(|side| side.as_deref().and_then(Version::reported));
        match (entry.action, from.zip(to), entry.start_time) {
            (Action::UpgradePool, Some((from, to)), Some(start)) if from < to => {
                upgrades.insert(pool.name.clone(), PoolUpgrade { from, to, start, end: entry.end_time });
            }
            (Action::DowngradePool | Action::RollBackPool, ..) if entry.result == StepResult::Succeeded => {
                upgrades.remove(&pool.name);
            }
            _ => {}
        }
    }
    upgrades.retain(|pool, upgrade| {
        let has_failed = memory.failed_steps.iter().any(|failed| failed.floor.is_some_and(|floor| upgrade.to >= floor));
        let is_recent = upgrade.end.is_none_or(|end| now.duration_since(end) < RECENT);
        live.pool(pool).is_some() && (has_failed || is_recent || memory.unfinished.contains_key(pool))
    });
    memory.pool_upgrades = upgrades;
}
