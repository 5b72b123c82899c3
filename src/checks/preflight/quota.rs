//! Which of Compute's regional quotas a node draws on.

use crate::{
    model::inspection::{Capacity, Quota},
    settings::{Machine, Object, path},
};

pub struct Draw {
    pub metric: String,
    pub quota: Quota,
    pub per_node: u32,
}

/// Each quota, or why it cannot be told.
pub fn draws(pool: &Object, capacity: &Capacity) -> Vec<Result<Draw, String>> {
    // Reserved machines have been counted since the reservation was made.
    if path::text(pool, "config.reservationAffinity.consumeReservationType") == "SPECIFIC_RESERVATION" {
        return Vec::new();
    }
    let machine = Machine(path::text(pool, "config.machineType"));
    let is_spot = path::is_true(pool, "config.spot") || path::is_true(pool, "config.preemptible");
    let unlisted = || format!("Compute does not list the quota for {} by region", machine.0);
    let draw = |regular: Option<String>, for_spot: String, per_node: Option<u32>| {
        // Spot machines use the regular quota until one of their own is granted.
        let is_granted = is_spot && capacity.quotas.get(&for_spot).is_some_and(|quota| quota.limit > 0.0);
        let metric = if is_granted { for_spot } else { regular.ok_or_else(unlisted)? };
        let quota = *capacity.quotas.get(&metric).ok_or_else(unlisted)?;
        Ok(Draw { metric, quota, per_node: per_node.ok_or_else(|| format!("the size of {} is unknown", machine.0))? })
    };
    let gpus = path::get(pool, "config.accelerators").as_array().into_iter().flatten().map(|gpu| {
        let model =
            gpu["acceleratorType"].as_str().unwrap_or_default().replace("tesla-", "").replace('-', "_").to_uppercase();
        let count = gpu["acceleratorCount"].as_str().and_then(|count| count.parse().ok());
        draw(Some(format!("{model}_GPUS")), format!("PREEMPTIBLE_{model}_GPUS"), count)
    });
    let mut draws: Vec<_> = gpus.collect();
    if !machine.has_accelerators() || draws.is_empty() {
        draws.push(draw(cpu_metric(machine), "PREEMPTIBLE_CPUS".to_owned(), capacity.cpus.get(machine.0).copied()));
    }
    draws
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
