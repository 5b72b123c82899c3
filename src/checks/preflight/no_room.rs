//! A roll that must add nodes before it takes any away needs pod addresses and quota for them.

use super::{
    facts::Facts,
    found::{Bearing, Found},
    quota,
};
use crate::{
    api::Check,
    model::{Roll, Strategy},
    settings::path,
};

const RANGE: &str =
    "The new nodes cannot be created, and the roll fails. Free nodes, or move to a pool with another pod range.";
const QUOTA: &str = "The new nodes cannot be created, and the roll fails. Raise the quota, or free some of it.";
const NO_SOURCE: &str = "A lack of quota would go unnoticed. Grant compute.regions.get and compute.machineTypes.get, or look at it in the console and accept the finding.";

/// Whether the roll cannot go on without adding a node. Less room than any other roll asks for only slows it.
pub fn needs_new_nodes(roll: &Roll) -> bool {
    match (&roll.successor, Strategy::of(&roll.settings)) {
        (Some(successor), _) => successor.nodes_to_create > 0,
        (None, Strategy::Surge { unavailable, .. }) => unavailable == 0,
        (None, Strategy::BlueGreen) => true,
        (None, Strategy::ShortLived) => false,
    }
}

pub fn check(facts: &Facts) -> Vec<Found> {
    facts.path.rolls.iter().filter(|roll| needs_new_nodes(roll)).flat_map(|roll| judge(facts, roll)).collect()
}

fn judge(facts: &Facts, roll: &Roll) -> Vec<Found> {
    let (nodes, what) = new_nodes(facts, roll);
    if nodes == 0 {
        return Vec::new();
    }
    let object = format!("nodePool/{}", roll.pool);
    let pools = vec![roll.pool.clone()];
    let bearing = if roll.from == roll.to { Bearing::Pools(pools) } else { Bearing::UpgradesAndPools(pools) };
    let without_room = match roll.successor {
        Some(_) => "",
        None => " A surge upgrade with upgradeSettings.maxUnavailable above 0 needs no room.",
    };
    let blocking = |fact: String, advice| {
        Found::blocking(Check::NoRoom, &object, &fact, &format!("{advice}{without_room}"), bearing.clone())
    };
    let free = free_blocks(facts, roll).filter(|free| *free < f64::from(nodes));
    let mut found = Vec::from_iter(free.map(|free| {
        blocking(format!("The pod range has room for {free} more nodes, and {what} needs {nodes}"), RANGE)
    }));
    let capacity = facts.inspection.capacity.as_ref().map_err(String::clone);
    match capacity.and_then(|capacity| Ok((capacity, quota::draws(&roll.settings, facts.live, capacity)?))) {
        Ok((capacity, draws)) => found.extend(draws.into_iter().filter_map(|quota::Draw { metric, per_node }| {
            // A negative limit is none.
            let quota = capacity.quotas.get(&metric).filter(|quota| quota.limit >= 0.0)?;
            let (needed, free) = (f64::from(nodes) * f64::from(per_node), (quota.limit - quota.usage).max(0.0));
            let fact = format!("Quota {metric} has {free} of {} left, and {what} needs {needed}", quota.limit);
            (needed > free).then(|| blocking(fact, QUOTA))
        })),
        Err(why) => found.push(Found::unread(Check::NoRoom, &object, &why, NO_SOURCE, bearing.clone())),
    }
    found
}

fn new_nodes(facts: &Facts, roll: &Roll) -> (u32, &'static str) {
    let count = |number: usize| u32::try_from(number).unwrap_or(u32::MAX);
    let present = count(facts.nodes_of(&roll.pool).count());
    // Such a green pool begins empty, and grows as the blue one shrinks.
    let is_autoscaled =
        !path::get(&roll.settings, "upgradeSettings.blueGreenSettings.autoscaledRolloutPolicy").is_null();
    match (&roll.successor, Strategy::of(&roll.settings)) {
        (Some(successor), _) => {
            let zones = path::texts(&roll.settings, "locations").count();
            let zones = if zones == 0 { facts.live.zones().len() } else { zones };
            (successor.nodes_to_create.saturating_mul(count(zones.max(1))), "the replacement pool")
        }
        (None, Strategy::BlueGreen) if !is_autoscaled => (present, "the green pool"),
        (None, _) => (present.min(1), "a surge node"),
    }
}

/// How many more nodes the pool's pod range has blocks for. `None` if GKE does not say, or new nodes use another range.
fn free_blocks(facts: &Facts, roll: &Roll) -> Option<f64> {
    let (old, cluster) = (&facts.live.pool(&roll.pool)?.settings, &facts.live.settings);
    let new_range = path::text(&roll.settings, "networkConfig.podRange");
    let moves = path::is_true(&roll.settings, "networkConfig.createPodRange")
        || !["", path::text(old, "networkConfig.podRange")].contains(&new_range);
    if roll.successor.is_some() && moves {
        return None;
    }
    let own =
        (path::text(old, "networkConfig.podIpv4CidrBlock"), path::get(old, "networkConfig.podIpv4RangeUtilization"));
    let default = (
        path::text(cluster, "clusterIpv4Cidr"),
        path::get(cluster, "ipAllocationPolicy.defaultPodIpv4RangeUtilization"),
    );
    let (range, used) = if own.0.is_empty() { default } else { own };
    let prefix: i32 = range.split_once('/')?.1.parse().ok()?;
    // A node's block has at least twice as many addresses as the node may have pods.
    let max_pods = path::text(&roll.settings, "maxPodsConstraint.maxPodsPerNode").parse::<u16>().ok();
    let of_successor = if roll.successor.is_some() { max_pods } else { None };
    let new_block = of_successor.map(|pods| 32 - i64::from((2 * u32::from(pods)).next_power_of_two().ilog2()));
    let block = i32::try_from(new_block.or(path::get(old, "podIpv4CidrSize").as_i64())?).ok()?;
    // GKE rounds the fraction.
    Some((2_f64.powi(block.checked_sub(prefix)?) * (1.0 - used.as_f64()?)).round().max(0.0))
}
