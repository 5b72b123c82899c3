//! A workload with one replica is down while that moves.

use super::{facts::Facts, found::Found};
use crate::api::Check;

const ADVICE: &str = "It is down from the eviction until its new pod is Ready. Run two replicas, or accept the gap.";

pub fn check(facts: &Facts) -> Vec<Found> {
    let single = facts.evicted().filter(|app| app.desired == Some(1));
    single
        .map(|app| Found::warning(Check::SingleReplica, app.object, &format!("{} has one replica", app.kind), ADVICE))
        .collect()
}
