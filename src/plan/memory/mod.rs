//! Keeps the memory in step with GKE: what became of our requests, and which rolls were left unfinished.

pub mod attempts;

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::{Finished, PlanBuilder, pool_name};
use crate::{
    api::{
        Action, Impact, Reason,
        memory::{Attempt, AttemptState, Convergence, Memory, Unfinished},
    },
    model::{DesiredPool, Failure, LastUpgrade, Observed, Operation, State},
    version::Version,
};

/// Enough for a later wave to find the versions that it still has to go through.
const CONVERGENCES_KEPT: usize = 8;

pub fn sync(builder: &mut PlanBuilder) {
    obey_retries(builder);
    let (observed, memory) = (builder.observed, &mut builder.plan.memory);
    let live_id = observed.cluster.as_ref().map(|live| live.text("id"));
    if memory.cluster_id.as_deref().zip(live_id).is_some_and(|(known, live)| known != live) {
        // Another cluster under the same name.
        *memory = Memory {
            retries: std::mem::take(&mut memory.retries),
            connections: std::mem::take(&mut memory.connections),
            ..Memory::default()
        };
    }
    (memory.unreadable_since, memory.refused_since) = (None, None);

    let seen_until = memory.operations_seen_until;
    let is_news = |operation: &&Operation| !operation.done || operation.end > seen_until;
    for index in 0..memory.attempts.len() {
        let unclaimed =
            |operation: &&Operation| memory.attempts.iter().all(|it| it.operation.as_ref() != Some(&operation.name));
        let attempt = &memory.attempts[index];
        if attempt.state == AttemptState::Unanswered && attempt.operation.is_none() {
            let candidates = observed.operations.iter().filter(is_news).filter(unclaimed);
            if let Some(operation) = candidates.filter(|it| resembles(attempt, it)).min_by_key(|it| it.start) {
                memory.attempts[index].operation = Some(operation.name.clone());
                memory.attempts[index].state = AttemptState::Presumed;
            }
        }
    }

    let tracked = |operation: &Operation| memory.attempts.iter().any(|attempt| tracks(attempt, operation));
    let mut ended: Vec<_> = observed.operations.iter().filter(|it| it.done && (is_news(it) || tracked(it))).collect();
    ended.sort_by_key(|operation| operation.end);
    for operation in ended {
        judge_pool(builder, operation);
        close_attempts(builder, operation);
        let memory = &mut builder.plan.memory;
        memory.operations_seen_until = memory.operations_seen_until.max(operation.end);
    }

    let memory = &mut builder.plan.memory;
    // GKE forgets old operations. The live state then has to speak for itself.
    memory.attempts.retain(|attempt| !attempt.is_running() || observed.operations.iter().any(|it| tracks(attempt, it)));
    let exists = |pool: &String| observed.cluster.as_ref().is_some_and(|live| live.pool(pool).is_some());
    memory.unfinished.retain(|pool, _| exists(pool));
}

fn obey_retries(builder: &mut PlanBuilder) {
    let (desired, memory) = (builder.desired, &mut builder.plan.memory);
    let pools = desired.pools.iter().map(|pool| (&*pool.object, Some(&*pool.name), &pool.annotations));
    let mut obeyed = BTreeMap::new();
    for (object, pool, annotations) in [("", None, &desired.cluster.annotations)].into_iter().chain(pools) {
        let Some(value) = annotations.retry.as_deref().map(|value| crate::text::digest([value], 12)) else { continue };
        if memory.retries.get(object) != Some(&value) {
            let concerns =
                |name: Option<&str>| pool.is_none_or(|pool| name.is_some_and(|name| pool_name::belongs(name, pool)));
            memory.attempts.retain(|attempt| attempt.is_running() || !concerns(attempt.pool.as_deref()));
            for attempt in memory.attempts.iter_mut().filter(|attempt| concerns(attempt.pool.as_deref())) {
                attempt.last_failure = None;
            }
            for (_, unfinished) in memory.unfinished.iter_mut().filter(|(name, _)| concerns(Some(name))) {
                unfinished.resume_at = None;
            }
            memory.problems.retain(|key, _| pool.is_some() && key.rsplit('/').next() != Some(object));
            if pool.is_none() && builder.observed.cluster.is_none() {
                memory.cluster_id = None;
            }
        }
        obeyed.insert(object.to_owned(), value);
    }
    memory.retries = obeyed;
}

fn tracks(attempt: &Attempt, operation: &Operation) -> bool {
    attempt.is_open() && attempt.operation.as_ref() == Some(&operation.name)
}

/// Requests carry no id, so a lost answer leaves only the type and the target to go by.
fn resembles(attempt: &Attempt, operation: &Operation) -> bool {
    let kinds: &[&str] = match attempt.action {
        Action::CreateCluster => &["CREATE_CLUSTER"],
        Action::DeleteCluster => &["DELETE_CLUSTER"],
        Action::AdoptCluster | Action::UpdateCluster => &["UPDATE_CLUSTER"],
        Action::UpgradeControlPlane | Action::RollBackControlPlane | Action::CompleteControlPlaneUpgrade => {
            &["UPGRADE_MASTER"]
        }
        Action::CreatePool | Action::ReplacePool => &["CREATE_NODE_POOL"],
        Action::DeletePool => &["DELETE_NODE_POOL"],
        Action::ResizePool => &["SET_NODE_POOL_SIZE"],
        Action::UpdatePool => &["UPGRADE_NODES", "SET_NODE_POOL_MANAGEMENT"],
        Action::UpgradePool | Action::DowngradePool | Action::RollBackPool => &["UPGRADE_NODES"],
        Action::CancelPoolUpgrade | Action::CompletePoolUpgrade => &[],
    };
    attempt.pool == operation.pool && kinds.contains(&&*operation.kind)
}

/// Whether an ended operation left its pool's nodes mixed, or made them whole again.
fn judge_pool(builder: &mut PlanBuilder, operation: &Operation) {
    let Some(pool) = &operation.pool else { return };
    let memory = &mut builder.plan.memory;
    if operation.kind == "CREATE_NODE_POOL" || operation.kind == "DELETE_NODE_POOL" && operation.failure.is_none() {
        memory.unfinished.remove(pool);
    }
    // The list still holds the operations of an earlier cluster of this name.
    let born = builder.observed.cluster.as_ref().and_then(|live| live.text("createTime").parse::<Timestamp>().ok());
    if !operation.may_roll_nodes() || operation.start < born {
        return;
    }
    let we_cancelled = was_cancelled_by_us(memory, operation);
    let ours = memory.attempts.iter().find(|attempt| tracks(attempt, operation) && resembles(attempt, operation));
    let is_update = ours.is_some_and(|attempt| attempt.action == Action::UpdatePool);
    if is_update && ours.is_some_and(|attempt| attempt.impact == Impact::None && attempt.state == AttemptState::Running)
    {
        return;
    }
    let (earlier, on_record) = (memory.unfinished.get(pool), builder.observed.last_upgrades.get(pool));
    let cancelled_silently = was_cancelled_silently(builder.observed, operation);
    if operation.failure.is_some() || we_cancelled || cancelled_silently {
        let unfinished = Unfinished {
            message: operation
                .failure
                .as_ref()
                .map_or("it was cancelled".to_owned(), |failure| failure.message.clone()),
            settings_only: (is_update
                || (ours.is_none() && !we_cancelled && on_record.is_some_and(LastUpgrade::succeeded)))
                && earlier.is_none_or(|earlier| earlier.settings_only),
            version: (ours.and_then(|attempt| attempt.version.clone()))
                .or_else(|| on_record.filter(|last| !last.succeeded())?.target().map(|target| target.to_string()))
                .or_else(|| earlier?.version.clone()),
            resume_at: ((operation.cancelled || cancelled_silently) && !we_cancelled)
                .then(|| builder.now + Failure::STALL_AFTER),
        };
        memory.unfinished.insert(pool.clone(), unfinished);
        // What succeeded before may have to be done again, and that is no sign of GKE ignoring us.
        memory
            .attempts
            .retain(|attempt| attempt.state != AttemptState::Succeeded || attempt.pool.as_ref() != Some(pool));
        return;
    }
    let made_whole = match ours {
        Some(_) => !is_update || earlier.is_some_and(|earlier| earlier.settings_only),
        // Someone else's success may have been a mere change of labels, or a rollback. Where the two look alike, a
        // pool with a version of its own is taken for rolled back: finishing the upgrade would override that version.
        None => on_record.is_none_or(|last| {
            let version = builder.observed.cluster.as_ref().and_then(|live| live.pool(pool)?.version);
            let pinned =
                builder.desired.pools.iter().any(|it| it.names_a_version && pool_name::belongs(pool, &it.name));
            last.succeeded() || (pinned && version < last.target())
        }),
    };
    if made_whole {
        memory.unfinished.remove(pool);
    }
}

/// A cancelled operation may end with no error to say so. Its count of nodes and GKE's record of upgrades then do.
fn was_cancelled_silently(observed: &Observed, operation: &Operation) -> bool {
    let on_record = operation.pool.as_ref().and_then(|pool| observed.last_upgrades.get(pool));
    operation.failure.is_none() && operation.stopped_early && on_record.is_some_and(LastUpgrade::was_cut_short)
}

fn was_cancelled_by_us(memory: &Memory, operation: &Operation) -> bool {
    memory.attempts.iter().any(|attempt| attempt.action == Action::CancelPoolUpgrade && tracks(attempt, operation))
}

fn close_attempts(builder: &mut PlanBuilder, operation: &Operation) {
    let (now, id, plan) = (builder.now, builder.id(), &mut builder.plan);
    let cancelled = was_cancelled_by_us(&plan.memory, operation) || was_cancelled_silently(builder.observed, operation);
    let grants = &mut plan.memory.grants;
    plan.memory.attempts.retain_mut(|attempt| {
        if !tracks(attempt, operation) {
            return true;
        }
        if cancelled || attempt.action == Action::CompletePoolUpgrade {
            return false;
        }
        plan.finished.push(Finished {
            summary: attempt.summary.clone(),
            pool: attempt.pool.clone(),
            kind: operation.kind.clone(),
            took: operation.end.zip(operation.start).map(|(end, start)| end.duration_since(start)),
            failure: operation.failure.clone(),
        });
        if let Some(failure) = &operation.failure {
            attempts::set_back(attempt, failure, id, now);
            attempt.state = AttemptState::Failed;
            return true;
        }
        // An operation that only looked like ours proves nothing, either way.
        let certain = attempt.state == AttemptState::Running;
        if certain {
            for covered in grants.values_mut() {
                covered.retain(|part| !attempt.parts.contains(part));
            }
        }
        (attempt.state, attempt.since, attempt.last_failure) = (AttemptState::Succeeded, now, None);
        certain && !matches!(attempt.action.reason(), Reason::Creating | Reason::Replacing | Reason::Deleting)
    });
}

/// Forgets what no step refers to any more, and notes what later plans and later waves need.
pub fn prune(builder: &mut PlanBuilder) {
    let (now, plan) = (builder.now, &mut builder.plan);
    let memory = &mut plan.memory;
    // A spec that is invalid for a while must not wipe the record of what GKE ignored or refused.
    let desired = builder.desired;
    let undecided = |attempt: &Attempt| {
        let of_pool =
            |pool: &DesiredPool| attempt.pool.as_ref().is_some_and(|name| pool_name::belongs(name, &pool.name));
        desired.cluster.invalid.is_some() || desired.pools.iter().any(|pool| pool.invalid.is_some() && of_pool(pool))
    };
    let steps = &plan.steps;
    memory
        .attempts
        .retain(|attempt| attempt.is_running() || undecided(attempt) || steps.iter().any(|step| step.repeats(attempt)));
    if steps.is_empty() && memory.attempts.is_empty() && plan.problems.is_empty() {
        memory.grants.values_mut().for_each(Vec::clear);
    }
    let creating = memory.attempts.iter().any(|attempt| attempt.action == Action::CreateCluster && attempt.is_open());
    memory.claimed = Some(plan.owned || creating);

    let Some(live) = builder.observed.cluster.as_ref().filter(|_| plan.owned) else { return memory.converged.clear() };
    memory.absent_since = None;
    if live.state.is_serving() {
        memory.cluster_id = Some(live.text("id").to_owned());
    }
    let failed = memory.unfinished.keys().any(|pool| plan.pools.iter().any(|it| it.members.contains(pool)));
    if failed || matches!(live.state, State::Error | State::Degraded) {
        memory.converged.clear();
    } else if let Some(version) = live.version {
        memory.converged.retain(|earlier| earlier.version.parse().is_ok_and(|earlier: Version| earlier <= version));
        let is_new = memory.converged.last().is_none_or(|last| last.version != version.to_string());
        let upgrading = builder.observed.running().any(|operation| operation.kind == "UPGRADE_MASTER");
        if is_new
            && plan.behind.is_empty()
            && live.emulated.is_none()
            && live.state.is_serving()
            && !upgrading
            && plan.assessed
        {
            memory.converged.push(Convergence { version: version.to_string(), since: now });
            memory.converged.drain(..memory.converged.len().saturating_sub(CONVERGENCES_KEPT));
        }
    }
}

impl Memory {
    /// Whether GKE is deleting that pool for us, or with `None` the cluster.
    pub(crate) fn is_deleting(&self, pool: Option<&str>) -> bool {
        self.attempts
            .iter()
            .any(|it| it.action.reason() == Reason::Deleting && it.pool.as_deref() == pool && it.is_running())
    }

    /// Whether a step with an impact may be running. Only a plan can tell more.
    pub(crate) fn may_be_rolling_out(&self) -> bool {
        self.attempts.iter().any(|attempt| attempt.is_open() && attempt.impact != Impact::None)
    }

    /// The attempt that started this operation, if it is ours.
    pub(crate) fn attempt_behind(&self, operation: &Operation) -> Option<&Attempt> {
        let started_it =
            |attempt: &&Attempt| !matches!(attempt.action, Action::CancelPoolUpgrade | Action::CompletePoolUpgrade);
        self.attempts.iter().filter(started_it).find(|attempt| tracks(attempt, operation))
    }

    /// Whether we know that the operation changes a pool's settings, and not its version.
    pub(crate) fn is_update(&self, operation: &Operation) -> bool {
        self.attempt_behind(operation)
            .is_some_and(|it| it.action == Action::UpdatePool && it.state == AttemptState::Running)
    }
}
