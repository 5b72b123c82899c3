//! How long a plan's steps take, from the times of recorded operations on real GKE. Waits are not counted.

use std::collections::BTreeMap;

use jiff::SignedDuration;

use super::{outcome::Plan, step::Step};
use crate::{
    api::{Action, Impact},
    model::{LiveCluster, LivePool, Observed, Size, Strategy},
    settings::{self, path},
};

/// Recorded: 7 to 9 minutes.
const CONTROL_PLANE: SignedDuration = SignedDuration::from_mins(8);
/// Recorded: 3 to 5.5 minutes.
const NODE: SignedDuration = SignedDuration::from_mins(4);
const OTHER: SignedDuration = SignedDuration::from_mins(1);
/// GKE's default.
const BLUE_GREEN_SOAK: SignedDuration = SignedDuration::from_hours(1);

impl Plan {
    /// `None` if there is no step.
    pub fn estimated_duration(&self, observed: &Observed) -> Option<SignedDuration> {
        // Each pool's steps take turns. Pools share as many lanes as may roll at once, between the cluster's steps.
        let (mut total, mut pools) = (SignedDuration::ZERO, BTreeMap::<_, SignedDuration>::new());
        for step in self.shown_steps() {
            let took = duration(step, observed);
            match &step.pool {
                Some(pool) => *pools.entry(pool).or_default() += took,
                None => total += took + side_by_side(std::mem::take(&mut pools).into_values(), self.pools_at_once),
            }
        }
        self.shown_steps().next().map(|_| total + side_by_side(pools.into_values(), self.pools_at_once))
    }
}

fn side_by_side(pools: impl ExactSizeIterator<Item = SignedDuration>, at_once: usize) -> SignedDuration {
    let mut lanes = vec![SignedDuration::ZERO; at_once.min(pools.len()).max(1)];
    for pool in pools {
        lanes.sort();
        lanes[0] += pool;
    }
    lanes.into_iter().max().unwrap_or_default()
}

fn duration(step: &Step, observed: &Observed) -> SignedDuration {
    let live = observed.cluster.as_ref().and_then(|live| Some((live, live.pool(step.pool.as_ref()?)?)));
    match (step.action(), step.impact(), live) {
        (Action::CreateCluster | Action::DeleteCluster, ..) | (_, Impact::ControlPlane, _) => CONTROL_PLANE,
        (
            Action::CreatePool
            | Action::ReplacePool
            | Action::DeletePool
            | Action::ResizePool
            | Action::CompletePoolUpgrade,
            ..,
        ) => NODE,
        (_, Impact::Nodes, Some((cluster, pool))) => roll(cluster, pool),
        (_, Impact::Nodes, None) if step.pool.is_some() => NODE,
        (_, Impact::Nodes, None) => {
            let pools = observed.cluster.iter().flat_map(|live| live.pools.iter().map(|pool| roll(live, pool)));
            pools.fold(CONTROL_PLANE, SignedDuration::saturating_add)
        }
        _ => OTHER,
    }
}

fn roll(cluster: &LiveCluster, pool: &LivePool) -> SignedDuration {
    let zones = nodes_by_zone(cluster, pool);
    match Strategy::of(&pool.settings) {
        Strategy::Surge { extra, unavailable } => {
            let at_once = extra.saturating_add(unavailable);
            let rounds = zones.into_iter().map(|nodes| nodes.div_ceil(at_once)).fold(0, u32::saturating_add);
            NODE.saturating_mul(rounds.try_into().unwrap_or(i32::MAX)).max(OTHER)
        }
        Strategy::ShortLived => OTHER,
        // It waits for the old nodes to empty by themselves.
        Strategy::BlueGreen if pool.upgrades_by_autoscaled_blue_green() => {
            let wait = path::text(
                &pool.settings,
                "upgradeSettings.blueGreenSettings.autoscaledRolloutPolicy.waitForDrainDuration",
            );
            NODE * 3
                + settings::seconds(wait)
                    .unwrap_or(SignedDuration::from_hours(3 * 24))
                    .min(SignedDuration::from_hours(7 * 24))
        }
        // The green nodes come together, and the blue ones are drained, soak and go.
        Strategy::BlueGreen => {
            let soak = path::text(&pool.settings, "upgradeSettings.blueGreenSettings.nodePoolSoakDuration");
            NODE * 3 + settings::seconds(soak).unwrap_or(BLUE_GREEN_SOAK).min(SignedDuration::from_hours(7 * 24))
        }
    }
}

/// A resize rewrites `initialNodeCount`. The nodes that this does not explain go to the autoscaled pools alike.
///
/// Sizes from Compute are left out: only some reconciles read them, so the estimate would go back and forth.
fn nodes_by_zone(cluster: &LiveCluster, pool: &LivePool) -> Vec<u32> {
    let known = |pool: &LivePool| {
        let size = (!pool.is_autoscaled()).then(|| Size::as_created(pool))?;
        Some(size.targets.into_iter().map(i32::unsigned_abs).collect::<Vec<_>>())
    };
    known(pool).unwrap_or_else(|| {
        let all = path::get(&cluster.settings, "currentNodeCount").as_u64().unwrap_or(0);
        let explained: u64 = cluster.pools.iter().filter_map(known).flatten().map(u64::from).sum();
        let groups =
            cluster.pools.iter().filter(|pool| known(pool).is_none()).flat_map(LivePool::instance_groups).count();
        let share = all.saturating_sub(explained).div_ceil(groups.max(1) as u64);
        pool.instance_groups().map(|_| share.try_into().unwrap_or(u32::MAX)).collect()
    })
}
