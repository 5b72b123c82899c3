//! Since when the cluster's nodes have run each recent version. Later waves count their soak from these times.

use jiff::Timestamp;

use super::stored::{Convergence, Memory};
use crate::{
    model::{Desired, LiveCluster, LivePool, Observed, Size, State},
    plan::Plan,
    version::Version,
};

/// Enough for a later wave to find the versions that it still has to go through.
const KEPT: usize = 8;

pub(super) fn record(memory: &mut Memory, desired: &Desired, observed: &Observed, plan: &Plan, now: Timestamp) {
    let Some(live) = observed.cluster.as_ref().filter(|_| plan.owned) else { return memory.converged.clear() };
    leave_out_time_without_nodes(memory, live, now);
    // A plan that never came to the pools does not show which of them follow, or what the specs ask for.
    let is_assessed = plan.assessment.is_some();
    let has_failed = memory.has_harm() || (is_assessed && memory.standing_failures(observed, plan).next().is_some());
    let is_half_upgraded = memory.unfinished_pools().any(|pool| plan.manages(pool));
    if has_failed || is_half_upgraded || matches!(live.state, State::Error | State::Degraded) {
        return memory.converged.clear();
    }
    let Some(version) = node_version(desired, observed, live, plan).filter(|_| is_assessed) else { return };
    memory.converged.retain(|earlier| earlier.version <= version);

    // GKE may show a pool's new version from the start of its roll.
    let is_changing = |pool: &LivePool| {
        pool.state == State::Provisioning
            || observed.roll_of(&pool.name).is_some_and(|roll| !memory.is_update(roll))
            || memory.unfinished(&pool.name).is_some()
            || plan.unexplained().contains(&pool.name)
    };
    let vouches = |pool: &LivePool| pool.version >= Some(version) && !is_changing(pool);
    let has_arrived = live.pools.iter().all(|pool| !follows(desired, live, plan, pool) || !is_changing(pool))
        && (live.pools.is_empty() || live.pools.iter().any(vouches));
    let is_new = memory.converged.last().is_none_or(|last| last.version != version);
    if is_new && has_arrived && live.has_nodes() && live.state.is_serving() {
        memory.converged.push(Convergence { version, since: now });
        memory.converged.drain(..memory.converged.len().saturating_sub(KEPT));
    }
}

/// A cluster that scales to zero at night soaks by day, and keeps what it has soaked.
fn leave_out_time_without_nodes(memory: &mut Memory, live: &LiveCluster, now: Timestamp) {
    if !live.has_nodes() {
        memory.without_nodes_since = memory.without_nodes_since.or(Some(now)).filter(|_| !memory.converged.is_empty());
    } else if let Some(gone) = memory.without_nodes_since.take() {
        for convergence in &mut memory.converged {
            convergence.since =
                convergence.since.checked_add(now.duration_since(gone)).map_or(now, |since| since.min(now));
        }
    }
}

/// The highest version that the nodes of every following pool have reached, and those of at least one pool.
fn node_version(desired: &Desired, observed: &Observed, live: &LiveCluster, plan: &Plan) -> Option<Version> {
    if let Some(oldest) = live.autopilot_node_version() {
        return Some(oldest);
    }
    // A size is read wherever it can change the answer.
    let size = |pool: &LivePool| observed.sizes.get(&pool.name);
    let is_empty = |pool: &&LivePool| size(pool).is_some_and(|size| size.as_ref().is_ok_and(Size::is_empty));
    let has_nodes = |pool: &&LivePool| size(pool).is_none_or(|size| size.as_ref().is_ok_and(|size| !size.is_empty()));
    let highest = live.pools.iter().filter(has_nodes).filter_map(|pool| pool.version).max();
    let following = live.pools.iter().filter(|pool| follows(desired, live, plan, pool) && !is_empty(pool));
    following.map(|pool| pool.version).fold(highest, Ord::min)
}

fn follows(desired: &Desired, live: &LiveCluster, plan: &Plan, pool: &LivePool) -> bool {
    let follows_undeclared = desired.cluster.rollout.undeclared_follow && !pool.is_upgraded_by_others();
    live.is_autopilot() || plan.manager_of(&pool.name).map_or(follows_undeclared, |outcome| outcome.following)
}
