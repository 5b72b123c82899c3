//! Upgrades that have been taken back: by hand in GKE, which stands as an order, or by us.

use std::collections::btree_map::Entry;

use jiff::Timestamp;

use super::stored::Memory;
use crate::{
    api::{Action, StepResult},
    model::{Annotations, Desired, LiveCluster, LivePool, Observed, Operation, exclusion::Exclusion},
    plan::pool_name,
    version::{Version, VersionRequest},
};

/// A new minor is named whole, or its next patch would start the upgrade again.
pub(super) fn name_of(from: Option<Version>, to: Version) -> VersionRequest {
    if from.is_some_and(|from| from.minor == to.minor) {
        VersionRequest::Full(to)
    } else {
        VersionRequest::Minor(to.minor)
    }
}

/// Notes a roll of someone else's that has ended well, if it may have gone back. Returns whether it surely did.
pub(super) fn record(memory: &mut Memory, observed: &Observed, roll: &Operation, pool: &str) -> bool {
    let (Some(last), Some(live)) =
        (observed.last_upgrades.get(pool), observed.cluster.as_ref().and_then(|live| live.pool(pool)))
    else {
        return false;
    };
    let is_latest = observed
        .operations
        .iter()
        .all(|other| !other.may_roll_nodes() || other.pool != roll.pool || other.start <= roll.start);
    let (left, is_sure) = match (last.initial, last.target()) {
        (Some(from), Some(to)) if to < from && last.may_be(roll) => (from, true),
        // GKE keeps no record of a rollback, and a change of settings looks the same.
        (_, Some(to)) if last.was_cut_short() => (to, false),
        _ => return false,
    };
    if !is_latest || live.version >= Some(left) {
        return false;
    }
    memory.taken_back.insert(pool.to_owned(), name_of(live.version, left).to_string());
    if let Some(unfinished) = memory.unfinished.get_mut(pool) {
        unfinished.may_be_rolled_back = true;
    }
    is_sure
}

impl Memory {
    /// The upgrade that someone has rolled back, downgraded or cancelled on this pool, in GKE.
    pub fn taken_back(&self, pool: &str) -> Option<VersionRequest> {
        VersionRequest::parse(self.taken_back.get(pool)?).ok()?
    }

    pub fn is_stop_inferred(&self, pool: &str) -> bool {
        self.inferred_stops.contains(pool)
    }

    pub fn pools_taken_back(&self) -> impl Iterator<Item = (&String, &String)> {
        self.taken_back.iter()
    }

    /// Whether the last step that changed the version of that target took it back.
    pub(crate) fn has_undone(&self, target: &str) -> bool {
        let undoes =
            |action| matches!(action, Action::RollBackPool | Action::DowngradePool | Action::RollBackControlPlane);
        let mut entries =
            self.history.iter().filter(|entry| entry.target == target && entry.result != StepResult::Refused);
        let last = entries.find(|entry| {
            undoes(entry.action) || matches!(entry.action, Action::UpgradePool | Action::UpgradeControlPlane)
        });
        last.is_some_and(|entry| undoes(entry.action) && entry.result == StepResult::Succeeded)
    }

    /// Whether something has been taken back that GKE would upgrade again, and people still want it so.
    pub fn undo_stands(&self, desired: &Desired, live: &LiveCluster) -> bool {
        let is_taken_back = |pool: &LivePool| {
            let is_only_cancelled = self.unfinished(&pool.name).is_some_and(|roll| !roll.may_be_rolled_back);
            self.taken_back.contains_key(&pool.name) && !is_only_cancelled && !pool.is_upgraded_by_others()
        };
        (!live.is_autopilot() && live.pools.iter().any(is_taken_back)) || self.is_ordered_back(desired, live)
    }

    /// Likewise, by an annotation, a spec or a failed verification.
    fn is_ordered_back(&self, desired: &Desired, live: &LiveCluster) -> bool {
        let (cluster, id) = (&desired.cluster, &desired.cluster.id);
        let is_wanted_below = |version: Option<Version>, own: Option<&Annotations>| {
            let ordered = own.into_iter().chain([&cluster.annotations]).flat_map(|annotations| &annotations.rollback);
            let failed = self.failed_steps.iter().map(|failed| failed.floor);
            ordered.map(|annotation| annotation.value.floor()).chain(failed).any(|floor| version < floor)
        };
        // Once status has been lost, only the exclusion tells of the undo.
        let is_undone = |target: Option<&str>| {
            self.has_undone(&id.target(target)) || Exclusion::ours(cluster, live, !cluster.is_gated()).is_some()
        };
        let stands_on = |pool: &LivePool| {
            let object = desired.pools.iter().find(|object| pool_name::belongs(&pool.name, &object.name));
            let is_wanted = is_wanted_below(pool.version, object.map(|object| &object.annotations))
                || object.is_some_and(|object| pool.version < object.downgrade_from);
            is_wanted && is_undone(Some(&pool.name))
        };
        !live.is_autopilot()
            && (live.pools.iter().filter(|pool| !pool.is_upgraded_by_others()).any(stands_on)
                || (is_undone(None) && is_wanted_below(live.version, None)))
    }
}

pub(super) fn sync(memory: &mut Memory, desired: &Desired, observed: &Observed, now: Timestamp) {
    let Some(live) = &observed.cluster else { return };
    let is_owned = live.owner() == Some(&desired.cluster.owner);
    if is_owned {
        forget_outdated(memory, live);
    }
    let Some(exclusion) = Exclusion::ours(&desired.cluster, live, true) else { return };
    let has_lost_status = is_owned && memory.cluster_id.is_none() && !memory.wrote_exclusion;
    let is_explained = desired.cluster.rollout.asks_for_gating || memory.is_ordered_back(desired, live);
    if has_lost_status && !is_explained && exclusion.end > now {
        infer_from_exclusion(memory, live);
    }
    memory.wrote_exclusion |= memory.undo_stands(desired, live);
}

/// GKE keeps only a pool's last roll on record, and not for ever. Our exclusion may be all that is left of an undo, and
/// it does not say of which pool. The pools' objects may have yet to be restored.
fn infer_from_exclusion(memory: &mut Memory, live: &LiveCluster) {
    let Some(target) = live.version else { return };
    for pool in live.pools.iter().filter(|pool| pool.version < live.version && !pool.is_upgraded_by_others()) {
        if let Entry::Vacant(stop) = memory.taken_back.entry(pool.name.clone()) {
            stop.insert(name_of(pool.version, target).to_string());
            memory.inferred_stops.insert(pool.name.clone());
        }
    }
}

/// Forgets the stops of pools that have gone, or that someone has upgraded after all.
fn forget_outdated(memory: &mut Memory, live: &LiveCluster) {
    let is_still_behind = |pool: &String, request: &String| {
        let floor = VersionRequest::parse(request).ok().flatten().and_then(VersionRequest::floor);
        live.pool(pool).is_some_and(|pool| pool.version < floor) || memory.unfinished.contains_key(pool)
    };
    let kept = memory.taken_back.clone().into_iter().filter(|(pool, request)| is_still_behind(pool, request));
    memory.taken_back = kept.collect();
    memory.inferred_stops.retain(|pool| memory.taken_back.contains_key(pool));
}
