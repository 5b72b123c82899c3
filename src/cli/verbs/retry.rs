//! `retry`: a new value for each object that has failed.

use jiff::Timestamp;

use super::order::{Decision, Order, Target};
use crate::{
    api::{Reason, annotation},
    cli::fleet::{state::State, stored::Pool},
    text,
};

pub fn decide(target: Target) -> Decision {
    let memory = &target.cluster.status.memory;
    let own = target.pool.is_none().then(|| target.cluster.state());
    let stalls: Vec<State> =
        own.into_iter().chain(target.pools.iter().map(Pool::state)).filter(|it| it.is_stalled).collect();
    let attempts = memory.attempts.iter().filter(|attempt| target.covers(attempt.pool.as_deref()));
    let failures: Vec<_> = attempts.filter_map(|it| Some((&it.summary, it.last_failure.as_ref()?))).collect();
    let unfinished: Vec<_> = memory.unfinished.keys().filter(|pool| target.covers(Some(pool))).collect();

    let mut causes: Vec<_> =
        stalls.iter().map(|it| format!("{}: {}", it.reason, it.message.as_deref().unwrap_or_default())).collect();
    causes.dedup();
    if causes.is_empty() {
        causes.extend(failures.iter().map(|(summary, failure)| format!("Could not {summary}: {}", failure.message)));
        causes.extend(unfinished.iter().map(|pool| format!("The last roll of pool {pool} did not finish")));
    }
    // Another stall, or an edit that the operator has not seen yet, can hide this one.
    let record = memory
        .verification
        .as_ref()
        .filter(|it| target.pool.is_none() || it.steps.iter().any(|step| target.covers(step.pool.as_deref())));
    let harm = record.and_then(|record| record.harm.as_ref());
    if !stalls.iter().any(|it| it.reason == Reason::VerificationFailed.to_string()) {
        causes.extend(harm.map(|harm| format!("{}: {}", Reason::VerificationFailed, harm.message)));
    }
    if causes.is_empty() {
        return Decision::Skip("nothing has failed".to_owned());
    }
    let mut lines = vec!["Forgets these failures, and tries again at once:".to_owned()];
    lines.extend(causes.iter().map(|cause| format!("  {}", text::clip(cause, 500))));
    let having = |reason: Reason| stalls.iter().any(|it| it.reason == reason.to_string());
    lines.extend(having(Reason::ClusterVanished).then(|| "This creates a new, empty cluster.".to_owned()));
    lines.extend(
        (harm.is_some() || having(Reason::VerificationFailed))
            .then(|| "The step that harmed the workloads goes on.".to_owned()),
    );
    lines.extend(target.suspension());
    // A failure that came after the question, such as harm to workloads, must not be forgotten unseen.
    let basis =
        format!("{} {} {}", text::list(stalls.iter().map(|it| &it.reason)), text::list(unfinished), harm.is_some());
    let write = target.write().with(annotation::RETRY, Some(&Timestamp::now().to_string()));
    Decision::Act(Order { lines, writes: vec![write], basis: Some(basis), ..Order::default() })
}
