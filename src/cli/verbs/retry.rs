//! `retry`: a new value for each object that has failed.

use jiff::Timestamp;

use super::target::{Decision, Order, Target, pool_of};
use crate::{
    api::{Reason, annotation},
    cli::fleet::{state::State, stored::Pool},
    text,
};

pub fn decide(target: Target) -> Decision {
    let own = target.pool.is_none().then(|| target.cluster.state());
    let stalls: Vec<State> =
        own.into_iter().chain(target.pools.iter().map(Pool::state)).filter(|state| state.is_stalled).collect();
    let failures = target.cluster.status.failures.iter().filter(|failure| target.covers(pool_of(&failure.target)));
    let (harms, failures): (Vec<_>, Vec<_>) =
        failures.partition(|failure| failure.reason == Reason::VerificationFailed);
    let unfinished =
        failures.iter().filter(|failure| failure.reason == Reason::UpgradeUnfinished).map(|failure| &failure.target);

    let mut causes: Vec<_> = stalls
        .iter()
        .map(|stall| format!("{}: {}", stall.reason, stall.message.as_deref().unwrap_or_default()))
        .collect();
    causes.dedup();
    if causes.is_empty() {
        causes.extend(failures.iter().map(|failure| failure.message.clone()));
    }
    // Another stall, or an edit that the operator has not seen yet, can hide this one.
    let harm = harms.first();
    if !stalls.iter().any(|stall| stall.reason == Reason::VerificationFailed.to_string()) {
        causes.extend(harm.map(|harm| format!("{}: {}", Reason::VerificationFailed, harm.message)));
    }
    if causes.is_empty() {
        return Decision::Skip("nothing has failed".to_owned());
    }
    let mut lines = vec!["Forgets these failures, and tries again at once:".to_owned()];
    lines.extend(causes.iter().map(|cause| format!("  {}", text::clip(cause, 500))));
    let having = |reason: Reason| stalls.iter().any(|stall| stall.reason == reason.to_string());
    lines.extend(having(Reason::ClusterVanished).then(|| "This creates a new, empty cluster.".to_owned()));
    lines.extend(
        (harm.is_some() || having(Reason::VerificationFailed))
            .then(|| "The step that harmed the workloads goes on.".to_owned()),
    );
    lines.extend(target.suspension());
    // A failure that came after the question, such as harm to workloads, must not be forgotten unseen.
    let basis = format!(
        "{} {} {}",
        text::list(stalls.iter().map(|stall| &stall.reason)),
        text::list(unfinished),
        harm.is_some()
    );
    let write = target.write().with(annotation::RETRY, Some(&Timestamp::now().to_string()));
    Decision::Act(Order { lines, writes: vec![write], basis: Some(basis), ..Order::default() })
}
