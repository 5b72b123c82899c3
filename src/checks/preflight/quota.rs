//! Which of Compute's regional quotas a node draws on.

use crate::{
    model::{LiveCluster, inspection::Capacity},
    settings::{Machine, Object, path},
};

/// GKE's, for a pool that names neither.
const DEFAULT_DISK: (&str, u32) = ("pd-balanced", 100);

pub struct Draw {
    pub metric: String,
    pub per_node: u32,
}

/// Those that can be known. The error says why the machine's size could not be read.
pub fn draws(pool: &Object, cluster: &LiveCluster, capacity: &Capacity) -> Result<Vec<Draw>, String> {
    let draw = |metric: &str, per_node| Draw { metric: metric.to_owned(), per_node };
    let mut draws = machine_draws(pool, capacity)?;
    draws.push(draw("INSTANCES", 1));
    let is_private = [
        path::get(pool, "networkConfig.enablePrivateNodes"),
        path::get(&cluster.settings, "networkConfig.defaultEnablePrivateNodes"),
        path::get(&cluster.settings, "privateClusterConfig.enablePrivateNodes"),
    ];
    if is_private.into_iter().find_map(serde_json::Value::as_bool) != Some(true) {
        draws.push(draw("IN_USE_ADDRESSES", 1));
    }
    let size = path::get(pool, "config.diskSizeGb").as_u64().and_then(|size| size.try_into().ok());
    let machine = Machine(path::text(pool, "config.machineType"));
    let metric = match path::get(pool, "config.diskType").as_str().unwrap_or(DEFAULT_DISK.0) {
        "pd-standard" => Some("DISKS_TOTAL_GB"),
        kind @ ("pd-balanced" | "pd-ssd") if machine.boots_from(kind) => Some("SSD_TOTAL_GB"),
        _ => None,
    };
    draws.extend(metric.map(|metric| draw(metric, size.unwrap_or(DEFAULT_DISK.1))));
    Ok(draws)
}

fn machine_draws(pool: &Object, capacity: &Capacity) -> Result<Vec<Draw>, String> {
    // Reserved machines have been counted since the reservation was made.
    if path::text(pool, "config.reservationAffinity.consumeReservationType") == "SPECIFIC_RESERVATION" {
        return Ok(Vec::new());
    }
    let machine = Machine(path::text(pool, "config.machineType"));
    let is_spot = path::is_true(pool, "config.spot") || path::is_true(pool, "config.preemptible");
    let metric = |regular: Option<String>, for_spot: String| {
        // Spot machines use the regular quota until one of their own is granted.
        let is_granted = is_spot && capacity.quotas.get(&for_spot).is_some_and(|quota| quota.limit > 0.0);
        if is_granted { Some(for_spot) } else { regular }
    };
    let gpus = path::get(pool, "config.accelerators").as_array().into_iter().flatten().filter_map(|gpu| {
        let model = gpu["acceleratorType"].as_str()?.replace("tesla-", "").replace('-', "_").to_uppercase();
        let per_node = gpu["acceleratorCount"].as_str()?.parse().ok()?;
        Some(Draw { metric: metric(Some(format!("{model}_GPUS")), format!("PREEMPTIBLE_{model}_GPUS"))?, per_node })
    });
    let mut draws: Vec<_> = gpus.collect();
    if let (false, Some(metric), Some(cpus)) = (
        machine.has_accelerators(),
        metric(cpu_metric(machine), "PREEMPTIBLE_CPUS".to_owned()),
        capacity.cpus.get(machine.0),
    ) {
        draws.push(Draw { metric, per_node: cpus.clone()? });
    }
    Ok(draws)
}

fn cpu_metric(machine: Machine) -> Option<String> {
    match machine.series() {
        "e2" | "n1" | "custom" | "f1" | "g1" => Some("CPUS".to_owned()),
        own @ ("n2" | "n2d" | "c2" | "c2d" | "c3" | "t2d" | "t2a" | "m1" | "m2" | "m3") => {
            Some(format!("{}_CPUS", own.to_uppercase()))
        }
        _ => None,
    }
}
