//! Compute's quotas and machine sizes, for the rolls that must add nodes.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::api::{Gke, unless_absent};
use crate::{
    checks::preflight::needs_new_nodes,
    model::{
        ClusterId, LiveCluster, Request, UpgradePath,
        inspection::{Capacity, Quota},
    },
    settings::path,
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Region {
    quotas: Vec<RegionalQuota>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RegionalQuota {
    metric: String,
    limit: f64,
    usage: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MachineType {
    guest_cpus: u32,
}

pub async fn read_capacity(
    gke: &impl Gke,
    id: &ClusterId,
    live: &LiveCluster,
    upgrade: &UpgradePath,
) -> Result<Capacity, String> {
    // A type need not exist in every zone, so each is looked up in one of its own pool's.
    let mut zones = BTreeMap::new();
    for roll in upgrade.rolls.iter().filter(|roll| needs_new_nodes(roll)) {
        let zone = path::texts(&roll.settings, "locations").chain(live.zones()).next().unwrap_or(&id.location);
        zones.insert(path::text(&roll.settings, "config.machineType"), zone);
    }
    if zones.is_empty() {
        return Ok(Capacity::default());
    }
    let region: Region = gke.call(&Request::region(id)).await.map_err(|failure| failure.message)?;
    let quotas = region
        .quotas
        .into_iter()
        .map(|quota| (quota.metric, Quota { limit: quota.limit, usage: quota.usage }))
        .collect();
    let mut cpus = BTreeMap::new();
    for (machine, zone) in zones {
        // One type that cannot be read must not hide the other pools' lack of room.
        let answer = unless_absent(gke.call::<MachineType>(&Request::machine_type(id, zone, machine)).await);
        if let Some(answer) = answer.transpose() {
            cpus.insert(
                machine.to_owned(),
                answer.map(|machine| machine.guest_cpus).map_err(|failure| failure.message),
            );
        }
    }
    Ok(Capacity { quotas, cpus })
}
