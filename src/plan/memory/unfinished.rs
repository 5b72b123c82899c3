//! Rolls that failed or were cancelled. They leave a pool with mixed nodes, which no field in GKE shows.

use jiff::Timestamp;

use super::{
    pauses,
    stored::{Attempt, AttemptState, Memory, Unfinished},
    taken_back,
};
use crate::{
    api::{Action, Impact},
    model::{Desired, Failure, Interruption, LastUpgrade, Observed, Operation, OperationKind, OperationState},
    plan::pool_name,
    version::Version,
};

/// Notes whether an operation that has ended left its pool's nodes mixed, or made them uniform again.
pub(super) fn record_end(
    memory: &mut Memory,
    desired: &Desired,
    observed: &Observed,
    operation: &Operation,
    now: Timestamp,
) {
    let Some(pool) = &operation.pool else { return };
    let deleted = operation.kind == OperationKind::DeleteNodePool && operation.failure.is_none();
    if deleted || operation.kind == OperationKind::CreateNodePool {
        memory.unfinished.remove(pool);
    }
    // The list still holds the operations of an earlier cluster of this name.
    let created = observed.cluster.as_ref().and_then(|live| live.created);
    if !operation.may_roll_nodes() || operation.start < created {
        return;
    }
    let ours = memory.attempts.iter().find(|attempt| attempt.tracks(operation) && attempt.resembles(operation));
    if ours.is_some_and(|attempt| {
        is_update(attempt) && attempt.impact == Impact::None && attempt.state == AttemptState::Running
    }) {
        return;
    }
    if operation.failure.is_some() || was_cancelled(memory, observed, operation) {
        let unfinished = describe(memory, observed, operation, pool, ours, now);
        if let (true, Some(version)) = (unfinished.is_stopped, unfinished.version) {
            memory.taken_back.insert(pool.clone(), taken_back::name_of(unfinished.from, version).to_string());
        }
        memory.unfinished.insert(pool.clone(), unfinished);
        // What succeeded before may have to be done again, and that is no sign of GKE ignoring us.
        memory
            .attempts
            .retain(|attempt| attempt.state != AttemptState::Succeeded || attempt.pool.as_ref() != Some(pool));
        return;
    }
    let ours = ours.cloned();
    if ours.is_none() && taken_back::record(memory, observed, operation, pool) {
        memory.unfinished.remove(pool);
        return;
    }
    let ours = ours.as_ref();
    let is_uniform = match ours {
        Some(ours) => !is_update(ours) || memory.unfinished.get(pool).is_some_and(|earlier| earlier.settings_only),
        // Someone else's success may have been a mere change of labels.
        None => observed.last_upgrades.get(pool).is_none_or(LastUpgrade::succeeded),
    };
    if is_uniform {
        memory.unfinished.remove(pool);
    } else if let (None, Some(unfinished)) = (ours, memory.unfinished.get_mut(pool)) {
        // Or it was a rollback. The two look alike, and finishing the upgrade would override a pool's own version.
        let version = observed.cluster.as_ref().and_then(|live| live.pool(pool)?.version);
        let pinned = desired.pools.iter().any(|spec| spec.names_a_version && pool_name::belongs(pool, &spec.name));
        let last = observed.last_upgrades.get(pool).filter(|last| pinned && version < last.target());
        unfinished.maybe_undone = last.is_some();
        // With the memory lost, our own cancel and rollback look like this too.
        if memory.cluster_id.is_none() && last.is_some_and(LastUpgrade::was_cancelled_on_record) {
            memory.unfinished.remove(pool);
        }
    }
}

fn is_update(attempt: &Attempt) -> bool {
    attempt.action == Action::UpdatePool
}

fn describe(
    memory: &Memory,
    observed: &Observed,
    operation: &Operation,
    pool: &str,
    ours: Option<&Attempt>,
    now: Timestamp,
) -> Unfinished {
    let (earlier, on_record) = (memory.unfinished.get(pool), observed.last_upgrades.get(pool));
    let pause = ours
        .and_then(|attempt| attempt.pause.clone())
        .filter(|_| pauses::ended_it(memory, observed, operation) == Some(true));
    let we_cancelled = pause.is_some() || was_cancelled_by_us(memory, operation);
    // With nothing else to go by, ABORTED gets both the pause of a cancel and the stall of a failure.
    let is_unclear = operation.interruption == Some(Interruption::Aborted)
        && !record_of(observed, operation).is_some_and(LastUpgrade::was_cut_short);
    let someone_cancelled = !we_cancelled && (is_unclear || was_cancelled(memory, observed, operation));
    let changed_settings = ours.map_or(!we_cancelled && on_record.is_some_and(LastUpgrade::succeeded), is_update);
    let is_known_for_ours = |attempt: &Attempt| {
        attempt.state == AttemptState::Running && matches!(attempt.action, Action::UpgradePool | Action::UpdatePool)
    };
    let is_stopped = someone_cancelled && !is_unclear && ours.is_some_and(is_known_for_ours);
    let began_from = ours
        .filter(|attempt| attempt.action == Action::UpgradePool)
        .and_then(|attempt| Version::reported(attempt.details.as_ref()?.from.as_ref()?));
    Unfinished {
        pause,
        is_stopped,
        from: earlier
            .and_then(|earlier| earlier.from)
            .or(began_from)
            .or(on_record.filter(|last| !last.succeeded()).and_then(|last| last.initial)),
        message: operation.failure.as_ref().map_or("it was cancelled".to_owned(), |failure| failure.message.clone()),
        settings_only: changed_settings && earlier.is_none_or(|earlier| earlier.settings_only),
        rolling_back: ours.is_some_and(|attempt| attempt.action == Action::RollBackPool),
        version: (ours.and_then(|attempt| attempt.version))
            .or_else(|| on_record.filter(|last| !last.succeeded())?.target())
            .or_else(|| earlier?.version),
        resume_at: (someone_cancelled && !is_stopped).then(|| now + Failure::STALL_AFTER),
        maybe_undone: false,
        may_be_rolled_back: false,
    }
}

/// Notes the rolls that someone is cancelling, and forgets those that have ended.
pub(super) fn record_aborting(memory: &mut Memory, observed: &Observed) {
    let is_aborting = |operation: &&Operation| {
        operation.state == OperationState::Aborting || memory.aborting.contains(&operation.name)
    };
    let aborting = observed.running().filter(|operation| operation.may_roll_nodes()).filter(is_aborting);
    memory.aborting = aborting.map(|operation| operation.name.clone()).collect();
}

/// Whether the operation was cancelled. GKE may end it with either of two errors, or with none.
pub(super) fn was_cancelled(memory: &Memory, observed: &Observed, operation: &Operation) -> bool {
    if let (Some(is_paused), false) =
        (pauses::ended_it(memory, observed, operation), was_cancelled_by_us(memory, operation))
    {
        return is_paused;
    }
    let (record, was_aborting) = (record_of(observed, operation), memory.aborting.contains(&operation.name));
    let by_someone = match (&operation.failure, operation.interruption) {
        (None, _) => was_aborting || (operation.stopped_early && record.is_some_and(LastUpgrade::was_cut_short)),
        (Some(_), Some(Interruption::Cancelled)) => true,
        (Some(_), _) => record.filter(|record| record.was_cut_short()).map_or(was_aborting, LastUpgrade::was_cancelled),
    };
    // A rollback would not undo a roll that our cancel came too late for.
    let has_finished = operation.failure.is_none() && record.is_some_and(|record| record.is_the_success_of(operation));
    (was_cancelled_by_us(memory, operation) && !has_finished) || (by_someone && operation.may_roll_nodes())
}

/// GKE keeps none for a roll that only changes settings.
fn record_of<'a>(observed: &'a Observed, operation: &Operation) -> Option<&'a LastUpgrade> {
    observed.last_upgrades.get(operation.pool.as_ref()?).filter(|upgrade| upgrade.may_be(operation))
}

fn was_cancelled_by_us(memory: &Memory, operation: &Operation) -> bool {
    memory.attempts.iter().any(|attempt| attempt.action == Action::CancelPoolUpgrade && attempt.tracks(operation))
}
