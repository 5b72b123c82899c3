//! The notices for `--notify-url`, which are told from one status and the next.

use std::collections::BTreeMap;

use jiff::Timestamp;
use kube::ResourceExt;

use super::{events, status::Report};
use crate::{
    api::{self, Action, Condition, GkeClusterStatus, HistoryEntry, StartedBy, StepResult, notice::Notice},
    model::{ClusterObjects, whole_second},
    plan::{
        Finished,
        memory::{Attempt, Memory},
    },
    text,
};

/// While the receiver is down, the oldest beyond these are dropped.
const MAX_NOTICES: usize = 100;

/// The cluster's key in `announced_stalls`, which no object has for a name.
const CLUSTER: &str = ".";

/// Gives the report's cluster the notices that are not `delivered` yet, and then the new ones.
///
/// `finished` has our operations that this reconcile saw to end.
pub fn queue_notices(
    objects: &ClusterObjects,
    report: &mut Report,
    finished: &[Finished],
    delivered: i64,
    now: Timestamp,
) {
    let none = GkeClusterStatus::default();
    let before = objects.cluster.object.status.as_ref().unwrap_or(&none);
    let (old, new) = (Memory::of(before), Memory::of(&report.cluster));
    let stalls = stalls(objects, &before.announced_stalls, new.is_unreadable(), report);
    let after = &mut report.cluster;
    let mut queue: Vec<_> = before.notices.iter().filter(|notice| notice.id > delivered).cloned().collect();
    let asks = events::approval_requested(Some(before), after).map(|event| ("approval.needed", event.note));
    let finish = finish(&old, &new, after);
    let news = [ended(&old, &new, finished), of_history(&old, &new), started(&old, &new)].concat();
    for (type_, text) in news.into_iter().chain(asks).chain(stalls).chain(finish) {
        // From the clock, so that an id is not used again once the queue has been empty.
        let id = now.as_microsecond().max(queue.last().map_or(delivered, |last| last.id).saturating_add(1));
        queue.push(Notice { id, type_: type_.to_owned(), time: whole_second(now), text: text::clip(&text, 1000) });
    }
    after.notices = queue.split_off(queue.len().saturating_sub(MAX_NOTICES));
}

type News = (&'static str, String);

fn running(memory: &Memory) -> impl Iterator<Item = &Attempt> {
    memory.attempts().iter().filter(|attempt| attempt.is_running() && !attempt.action.is_housekeeping())
}

fn is_same(one: &Attempt, other: &Attempt) -> bool {
    (&one.parts, &one.operation) == (&other.parts, &other.operation)
}

/// A roll that is paused and goes on is still one step, so neither is news.
fn is_paused(attempt: &Attempt, memory: &Memory) -> bool {
    attempt.action == Action::UpgradePool && attempt.pool.as_ref().is_some_and(|pool| memory.pause_of(pool).is_some())
}

fn started(before: &Memory, after: &Memory) -> Vec<News> {
    let new = running(after).filter(|attempt| !running(before).any(|earlier| is_same(earlier, attempt)));
    new.filter(|attempt| !is_paused(attempt, after))
        .map(|attempt| ("step.started", format!("Started to {}{}", attempt.summary, orders(attempt))))
        .collect()
}

/// Who let it start, and past which gates.
fn orders(attempt: &Attempt) -> String {
    let Some((details, source)) = attempt.details.as_ref().and_then(|details| Some((details, details.source?))) else {
        return String::new();
    };
    let passed = details
        .passed
        .first()
        .map(|first| format!("; {} passed {}", first.order, text::list(details.passed.iter().map(|gate| gate.reason))));
    format!(" (ordered {}{})", source.describe(details.by.as_deref()), passed.unwrap_or_default())
}

/// One for a whole rollout, once its last step has settled.
fn finish(before: &Memory, after: &Memory, status: &GkeClusterStatus) -> Option<News> {
    let mut steps = status.plan.iter().flat_map(|plan| &plan.steps);
    let is_done = api::is_true(&status.conditions, api::READY) || !steps.any(|step| step.impact.is_disruptive());
    let went_well =
        after.history().first().is_some_and(|last| last.result == StepResult::Succeeded) && !after.has_harm();
    if !before.is_upgrading() || after.is_upgrading() || !is_done || !went_well {
        return None;
    }
    let nodes = status.oldest_node_version.as_ref().map(|oldest| format!(", and the oldest nodes {oldest}"));
    let control_plane = status.control_plane_version.as_ref()?;
    Some((
        "rollout.finished",
        format!("Finished its rollout: the control plane runs {control_plane}{}", nodes.unwrap_or_default()),
    ))
}

fn ended(before: &Memory, after: &Memory, finished: &[Finished]) -> Vec<News> {
    let news = |attempt: &Attempt| {
        let entry =
            after.history().iter().find(|entry| entry.operation == attempt.operation && entry.action == attempt.action);
        let failure =
            finished.iter().find(|done| done.attempt.parts == attempt.parts).map(|done| done.failure.as_ref());
        let later = after.attempts().iter().find(|later| later.parts == attempt.parts);
        let why =
            failure.map_or_else(|| Some(&later?.last_failure.as_ref()?.message), |failure| Some(&failure?.message));
        match (entry.map(|entry| entry.result), why) {
            (Some(StepResult::Cancelled), _) => ("step.cancelled", format!("Cancelled: {}", attempt.summary)),
            (_, Some(why)) => ("step.failed", format!("Could not {}: {why}", attempt.summary)),
            (_, None) => ("step.succeeded", format!("Done: {}", attempt.summary)),
        }
    };
    let ended = running(before).filter(|attempt| !running(after).any(|later| is_same(later, attempt)));
    ended.filter(|attempt| !is_paused(attempt, after)).map(news).collect()
}

/// GKE's own upgrades, and steps of ours that began and ended unseen, as when the operator was down.
fn of_history(before: &Memory, after: &Memory) -> Vec<News> {
    let news = |entry: &HistoryEntry| {
        let earlier =
            before.history().iter().find(|earlier| earlier.operation == entry.operation).map(|earlier| earlier.result);
        let to = entry.to.as_ref().map(|to| format!(" to {to}")).unwrap_or_default();
        let (target, why) = (&entry.target, entry.message.as_ref().map(|why| format!(": {why}")).unwrap_or_default());
        match (entry.started_by, earlier, entry.result) {
            (_, _, StepResult::Running | StepResult::Paused | StepResult::Unknown) => None,
            (_, _, StepResult::Refused) => (!before.history().contains(entry))
                .then(|| ("step.failed", format!("GKE refused {:?} of {target}{to}{why}", entry.action))),
            (StartedBy::Gke, None | Some(StepResult::Running), StepResult::Succeeded) => {
                Some(("gke.upgraded", format!("GKE upgraded {target}{to}")))
            }
            (StartedBy::Gke, None | Some(StepResult::Running), _) => {
                Some(("step.failed", format!("GKE did not finish its upgrade of {target}{to}{why}")))
            }
            (StartedBy::Operator, None, result)
                if !running(before).any(|attempt| attempt.operation == entry.operation) =>
            {
                let type_ = if result == StepResult::Succeeded { "step.succeeded" } else { "step.failed" };
                Some((type_, format!("{result:?}: {:?} of {target}{to}{why}", entry.action)))
            }
            _ => None,
        }
    };
    after.history().iter().rev().filter_map(news).collect()
}

/// Also notes in the report which stalls have been told of.
fn stalls(
    objects: &ClusterObjects,
    announced: &BTreeMap<String, String>,
    is_unreadable: bool,
    report: &mut Report,
) -> Vec<News> {
    fn stall(conditions: &[Condition]) -> Option<&Condition> {
        api::condition(conditions, api::STALLED).filter(|condition| condition.status == "True")
    }
    let own = stall(&report.cluster.conditions);
    let pools = objects
        .pools
        .iter()
        .zip(&report.pools)
        .filter_map(|(pool, status)| Some((pool.object.name_any(), stall(&status.as_ref()?.conditions)?)));
    // A pool that only shares its cluster's stall is no news.
    let pools =
        pools.filter(|(name, stall)| own.is_none_or(|own| own.reason != stall.reason) || announced.contains_key(name));
    let current: BTreeMap<_, _> = own.map(|own| (CLUSTER.to_owned(), own)).into_iter().chain(pools).collect();
    let mut told: BTreeMap<_, _> = current.iter().map(|(name, stall)| (name.clone(), stall.reason.clone())).collect();
    let mut news = Vec::new();
    for (name, it) in current.iter().filter(|(name, stall)| announced.get(*name) != Some(&stall.reason)) {
        news.push(match &**name {
            CLUSTER => ("cluster.stalled", format!("Stalled with {}: {}", it.reason, it.message)),
            pool => ("pool.stalled", format!("GkeNodePool {pool} is stalled with {}: {}", it.reason, it.message)),
        });
    }
    for (name, reason) in announced.iter().filter(|(name, _)| !current.contains_key(*name)) {
        match &**name {
            // While GKE cannot be read, nothing is known to have recovered.
            _ if is_unreadable => drop(told.insert(name.clone(), reason.clone())),
            CLUSTER => news.push(("cluster.recovered", format!("No longer stalled with {reason}"))),
            pool => news.push(("pool.recovered", format!("GkeNodePool {pool} is no longer stalled with {reason}"))),
        }
    }
    report.cluster.announced_stalls = told;
    news
}
