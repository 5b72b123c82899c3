//! The notices for `--notify-url`, which are told from one status and the next.

use jiff::Timestamp;

use super::events;
use crate::{
    api::{self, Action, GkeClusterStatus, HistoryEntry, StartedBy, StepResult, memory::Attempt, notice::Notice},
    model::whole_second,
    text,
};

/// While the receiver is down, the oldest beyond these are dropped.
const MAX_NOTICES: usize = 100;

/// Those that are not `delivered` yet, and then the new ones.
pub fn queue_notices(
    before: Option<&GkeClusterStatus>,
    after: &GkeClusterStatus,
    delivered: i64,
    now: Timestamp,
) -> Vec<Notice> {
    let none = GkeClusterStatus::default();
    let before = before.unwrap_or(&none);
    let mut queue: Vec<_> = before.notices.iter().filter(|notice| notice.id > delivered).cloned().collect();
    let asks = events::approval_requested(Some(before), after).map(|event| ("approval.needed", event.note));
    let news = [ended(before, after), of_history(before, after), started(before, after)].concat();
    for (type_, text) in news.into_iter().chain(asks).chain(stall(before, after)) {
        // From the clock, so that an id is not used again once the queue has been empty.
        let id = now.as_microsecond().max(queue.last().map_or(delivered, |last| last.id).saturating_add(1));
        queue.push(Notice { id, type_: type_.to_owned(), time: whole_second(now), text: text::clip(&text, 1000) });
    }
    queue.split_off(queue.len().saturating_sub(MAX_NOTICES))
}

type News = (&'static str, String);

fn running(status: &GkeClusterStatus) -> impl Iterator<Item = &Attempt> {
    status.memory.attempts.iter().filter(|attempt| attempt.is_running() && attempt.action != Action::SetExclusion)
}

fn is_same(one: &Attempt, other: &Attempt) -> bool {
    (&one.parts, &one.operation) == (&other.parts, &other.operation)
}

fn started(before: &GkeClusterStatus, after: &GkeClusterStatus) -> Vec<News> {
    let new = running(after).filter(|attempt| !running(before).any(|earlier| is_same(earlier, attempt)));
    new.map(|attempt| ("step.started", format!("Started to {}", attempt.summary))).collect()
}

fn ended(before: &GkeClusterStatus, after: &GkeClusterStatus) -> Vec<News> {
    let news = |attempt: &Attempt| {
        let entry =
            after.history.iter().find(|entry| entry.operation == attempt.operation && entry.action == attempt.action);
        let later = after.memory.attempts.iter().find(|later| later.parts == attempt.parts);
        let failure = later.and_then(|later| Some(&later.last_failure.as_ref()?.message));
        match (entry.map(|entry| entry.result), entry.and_then(|entry| entry.message.as_ref()).or(failure)) {
            (Some(StepResult::Cancelled), _) => ("step.cancelled", format!("Cancelled: {}", attempt.summary)),
            (_, Some(why)) => ("step.failed", format!("Could not {}: {why}", attempt.summary)),
            (_, None) => ("step.succeeded", format!("Done: {}", attempt.summary)),
        }
    };
    running(before).filter(|attempt| !running(after).any(|later| is_same(later, attempt))).map(news).collect()
}

/// GKE's own upgrades, and steps of ours that began and ended unseen, as when the operator was down.
fn of_history(before: &GkeClusterStatus, after: &GkeClusterStatus) -> Vec<News> {
    let news = |entry: &HistoryEntry| {
        let earlier =
            before.history.iter().find(|earlier| earlier.operation == entry.operation).map(|earlier| earlier.result);
        let to = entry.to.as_ref().map(|to| format!(" to {to}")).unwrap_or_default();
        let (target, why) = (&entry.target, entry.message.as_ref().map(|why| format!(": {why}")).unwrap_or_default());
        match (entry.started_by, earlier, entry.result) {
            (_, _, StepResult::Running | StepResult::Unknown) => None,
            (StartedBy::Gke, None | Some(StepResult::Running), StepResult::Succeeded) => {
                Some(("gke.upgraded", format!("GKE upgraded {target}{to}")))
            }
            (StartedBy::Gke, None | Some(StepResult::Running), _) => {
                Some(("step.failed", format!("GKE did not finish its upgrade of {target}{to}{why}")))
            }
            (StartedBy::Operator, None, result) if !running(before).any(|it| it.operation == entry.operation) => {
                let type_ = if result == StepResult::Succeeded { "step.succeeded" } else { "step.failed" };
                Some((type_, format!("{result:?}: {:?} of {target}{to}{why}", entry.action)))
            }
            _ => None,
        }
    };
    after.history.iter().rev().filter_map(news).collect()
}

fn stall(before: &GkeClusterStatus, after: &GkeClusterStatus) -> Option<News> {
    let [was, is] =
        [before, after].map(|status| api::condition(&status.conditions, api::STALLED).filter(|it| it.status == "True"));
    match (was, is) {
        (_, Some(is)) if was.is_none_or(|was| was.reason != is.reason) => {
            Some(("cluster.stalled", format!("Stalled with {}: {}", is.reason, is.message)))
        }
        (Some(was), None) => Some(("cluster.recovered", format!("No longer stalled with {}", was.reason))),
        _ => None,
    }
}
