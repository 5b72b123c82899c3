//! What a machine type dictates: its local SSDs, GPUs, disks and slice sizes. Only common types are known.

use serde_json::{Value, json};

use crate::error::{Result, refuse_if};
use crate::json::Document;

const SSD_MESSAGES: [&str; 2] = ["ephemeralStorageLocalSsdConfig", "localNvmeSsdBlockConfig"];
const HYPERDISK_ONLY: [&str; 7] = ["a4", "c4", "c4a", "c4d", "g4", "n4", "n4a"];
const PERSISTENT_DISK_ONLY: [&str; 5] = ["e2", "n1", "n2", "n2d", "t2d"];
const CONFIDENTIAL: [&str; 7] = ["a3", "c2d", "c3", "c3d", "c4d", "g4", "n2d"];

fn machine_type(config: &Value) -> &str {
    config["machineType"].as_str().filter(|name| !name.is_empty()).unwrap_or("e2-medium")
}

fn series(config: &Value) -> &str {
    machine_type(config).split('-').next().unwrap_or_default()
}

fn bundled_ssds(config: &Value) -> Option<i64> {
    Some(match machine_type(config) {
        "c3-standard-4-lssd" | "c3d-standard-8-lssd" | "c3d-standard-16-lssd" => 1,
        "c3-standard-8-lssd" | "c3d-standard-30-lssd" => 2,
        "c3-standard-22-lssd" | "c3d-standard-60-lssd" => 4,
        "c3-standard-44-lssd" => 8,
        "c3-standard-88-lssd" | "a3-highgpu-8g" => 16,
        _ if ["c3", "c3d", "e2", "n4"].contains(&series(config)) => 0,
        _ => return None,
    })
}

fn bundled_gpus(config: &Value) -> Option<(&'static str, i64)> {
    Some(match machine_type(config) {
        "g2-standard-24" => ("nvidia-l4", 2),
        "g2-standard-48" => ("nvidia-l4", 4),
        "g2-standard-96" => ("nvidia-l4", 8),
        _ if series(config) == "g2" => ("nvidia-l4", 1),
        "a2-highgpu-1g" => ("nvidia-tesla-a100", 1),
        "a2-highgpu-2g" => ("nvidia-tesla-a100", 2),
        "a3-highgpu-8g" => ("nvidia-h100-80gb", 8),
        _ => return None,
    })
}

/// Checks a pool as it was sent for creation.
pub(crate) fn check(pool: &Value, cluster: &Value) -> Result<()> {
    let config = &pool["config"];
    let (name, series) = (machine_type(config), series(config));
    if (config.flag("confidentialNodes.enabled") || cluster.flag("confidentialNodes.enabled"))
        && !cluster.flag("autopilot.enabled")
    {
        refuse_if!(
            !CONFIDENTIAL.contains(&series),
            "Confidential nodes feature is not supported for instance type SEV."
        );
    }
    for count in SSD_MESSAGES.map(|message| config[message].number("localSsdCount")) {
        refuse_if!(
            count != 0 && bundled_ssds(config).is_some_and(|bundled| bundled != count),
            "Machine type \"{name}\" does not support {count} local SSDs."
        );
    }
    for gpu in config.list("accelerators") {
        let sent = (gpu.text("acceleratorType"), gpu.number("acceleratorCount"));
        refuse_if!(
            bundled_gpus(config).is_some_and(|bundled| bundled != sent),
            "Machine type \"{name}\" is not compatible with {} accelerators of type \"{}\".",
            sent.1,
            sent.0
        );
    }
    for disk in [config.text("diskType"), config.text("bootDisk.diskType")] {
        refuse_if!(
            (disk.starts_with("pd-") && HYPERDISK_ONLY.contains(&series))
                || (disk.starts_with("hyperdisk") && PERSISTENT_DISK_ONLY.contains(&series)),
            "{disk} disk type cannot be used by {name} machine type."
        );
    }
    let count = pool.number("initialNodeCount");
    refuse_if!(
        config.flag("flexStart") && count != 0,
        "Flex start node pools require initial node count to be set to 0."
    );
    let topology = pool.text("placementPolicy.tpuTopology");
    let chips_per_node = name.rsplit('-').next().and_then(|end| end.strip_suffix('t')?.parse::<i64>().ok());
    if let Some(chips_per_node) = chips_per_node.filter(|_| !topology.is_empty()) {
        let chips = topology.split('x').filter_map(|side| side.parse().ok()).fold(1, i64::saturating_mul);
        refuse_if!(
            count != 0 && count.saturating_mul(chips_per_node) != chips,
            "Initial node count {count} is not a valid size of TPU pod slice with topology \"{topology}\"."
        );
    }
    Ok(())
}

/// Fills in what comes with a new pool's machine.
pub(crate) fn complete(config: &mut Value) {
    if let Some(count) = bundled_ssds(config).filter(|count| *count > 0) {
        let message = SSD_MESSAGES[usize::from(config.has(SSD_MESSAGES[1]))];
        config[message].put_if_unset("localSsdCount", count);
    }
    let cached = config[SSD_MESSAGES[0]].number("dataCacheCount");
    if cached > 0 {
        config[SSD_MESSAGES[0]].put_if_unset("localSsdCount", cached);
    }
    if let Some((kind, count)) = bundled_gpus(config) {
        config.put_if_unset("accelerators", json!([{"acceleratorType": kind, "acceleratorCount": count.to_string()}]));
    }
    if HYPERDISK_ONLY.contains(&series(config)) {
        config.put_if_unset("diskType", "hyperdisk-balanced");
    }
}
