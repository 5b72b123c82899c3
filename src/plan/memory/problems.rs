//! When each transient problem began, so that it stalls if it lasts.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::stored::Memory;
use crate::{
    api::Reason,
    model::Failure,
    plan::{Plan, Problem, Step, Subject},
};

/// The connection objects are written after the plan is made, so only `record_connection` may drop this timer.
const CONNECTION: &str = "ConnectionFailed/";
/// Likewise, for `record_check`.
const CHECK: &str = "CheckFailed/";

/// Stalls the problems that have lasted, and drops the timers of those that have gone.
pub fn time_problems(memory: &mut Memory, problems: &mut [Problem], now: Timestamp) {
    let transient = problems.iter_mut().filter(|problem| !problem.stalled);
    let mut timers: BTreeMap<_, _> = transient.map(|problem| time(memory, problem, now)).collect();
    timers.extend(memory.problems.extract_if(.., |key, _| key == CONNECTION || key.starts_with(CHECK)));
    memory.problems = timers;
}

/// Adds to a plan what came of writing the objects of `spec.connection`: those that may exist, and any failure.
pub fn record_connection(plan: &mut Plan, written: &[String], failure: Option<&str>, now: Timestamp) {
    plan.memory.connections = written.to_vec();
    let Some(failure) = failure else {
        plan.memory.problems.remove(CONNECTION);
        return;
    };
    let mut problem = Problem::transient(Subject::Cluster, Reason::ConnectionFailed, failure).polled();
    let (key, since) = time(&plan.memory, &mut problem, now);
    plan.memory.problems.insert(key, since);
    plan.problems.insert(0, problem);
}

/// Adds to a plan that the last check before this step could not be made, and why.
pub fn record_check(plan: &mut Plan, failure: Option<(&Step, String)>, now: Timestamp) {
    let timer = failure.map(|(step, why)| {
        let subject = step.object.clone().map_or(Subject::Cluster, Subject::Pool);
        let message = format!("Cannot check that it is still right to {}: {why}", step.summary());
        let mut problem = Problem::transient(subject, Reason::CheckFailed, &message);
        let timer = time(&plan.memory, &mut problem, now);
        plan.problems.insert(0, problem);
        timer
    });
    plan.memory.problems.retain(|key, _| !key.starts_with(CHECK));
    plan.memory.problems.extend(timer);
}

/// Returns the problem's timer: `reason/object`, and when it began.
fn time(memory: &Memory, problem: &mut Problem, now: Timestamp) -> (String, Timestamp) {
    let object = if let Subject::Pool(object) = &problem.subject { &**object } else { "" };
    let key = format!("{}/{object}", problem.reason);
    let since = memory.problems.get(&key).copied().unwrap_or(now);
    let limit = since.saturating_add(Failure::STALL_AFTER).unwrap_or(since);
    problem.stalled = now >= limit;
    problem.until = problem.until.into_iter().chain((!problem.stalled).then_some(limit)).min();
    (key, since)
}
