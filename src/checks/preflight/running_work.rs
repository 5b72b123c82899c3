//! Work that an eviction ends, and that nothing resumes.

use super::{
    apps::{App, Cause, Move},
    facts::Facts,
    found::{Found, Stake},
};
use crate::{
    api::Check,
    model::{
        Strategy,
        workloads::{Phase, Shape},
    },
    settings::{self, path},
};

const NO_RETRY: &str = "The Job fails at the first eviction. Let it end first, or give it a podFailurePolicy that ignores the condition DisruptionTarget.";
const KILLED: &str = "Their work is killed, and nothing resumes it. Upgrade while none runs, or annotate them cluster-autoscaler.kubernetes.io/safe-to-evict: \"false\" in a pool with autoscaled blue-green upgrades.";
const HELD: &str = "Their budget holds each node for up to an hour, and then they are killed. If they may be evicted, say so in their owner's spec (such as eviction.safe); if not, upgrade their pool blue-green, with a soak of two hours or more.";

/// In seconds. Any less gives a pod little more than the hour of a surge upgrade.
const LONG_SOAK: i64 = 2 * 3600;

pub fn check(facts: &Facts) -> Vec<Found> {
    let judge = |app: &App| {
        // A Job starts an evicted pod again. Of the owners of runs, only Jobs are read, and so have templates.
        let is_a_job = !app.workload.revisions.is_empty();
        let at_risk: Vec<_> = app.evictions().filter(|eviction| is_at_risk(facts, eviction)).collect();
        let is_protected =
            |eviction: &&Move| eviction.pod.spec.as_ref().is_some_and(|spec| spec.is_safe_to_evict == Some(false));
        let advice = if at_risk.is_empty() {
            return None;
        } else if at_risk.iter().any(|eviction| is_held(facts, eviction)) {
            HELD
        } else if app.workload.fails_on_eviction {
            NO_RETRY
        } else if (!is_a_job && !app.is_named_a_controller()) || at_risk.iter().any(is_protected) {
            KILLED
        } else {
            return None;
        };
        let plural = if at_risk.len() == 1 { "" } else { "s" };
        let fact = format!("{} has {} running pod{plural}", app.kind, at_risk.len());
        Some(Found::warning(Check::RunningWork, app.object, &fact, advice).at_stake(Stake::Work))
    };
    facts.evicted().filter(|app| app.workload.shape == Shape::Runs && !app.is_a_bare_pod()).filter_map(judge).collect()
}

fn is_at_risk(facts: &Facts, eviction: &Move) -> bool {
    let Some(spec) = &eviction.pod.spec else { return false };
    let is_running = eviction.pod.phase == Phase::Ready || (eviction.pod.has_run && !eviction.pod.has_error);
    if !is_running || spec.is_safe_to_evict == Some(true) {
        return false;
    }
    let roll = facts.path.roll_of(&eviction.node.pool).filter(|_| eviction.cause == Cause::Roll(Strategy::BlueGreen));
    let Some(blue_green) = roll.map(|roll| path::get(&roll.settings, "upgradeSettings.blueGreenSettings")) else {
        return true;
    };
    let soak = blue_green["nodePoolSoakDuration"].as_str().and_then(settings::seconds);
    let is_awaited = !blue_green["autoscaledRolloutPolicy"].is_null() && spec.is_safe_to_evict == Some(false);
    let has_the_soak = is_held(facts, eviction) && soak.is_some_and(|soak| soak.as_secs() >= LONG_SOAK);
    !is_awaited && !has_the_soak
}

fn is_held(facts: &Facts, eviction: &Move) -> bool {
    let budget = facts.snapshot.zip(eviction.pod.budgets[0]).map(|(snapshot, index)| &snapshot.budgets[index as usize]);
    eviction.cause != Cause::Force && budget.is_some_and(|budget| !budget.allows_eviction)
}
