//! The defaults, injected values and checks of a pool's settings.

use serde_json::{Value, json};

use super::cluster_settings::{DEFAULTS, check_labels, full_cidr};
use super::machines;
use super::names::{self, API};
use crate::catalogue::IMAGE_TYPES;
use crate::error::{Result, refuse_if};
use crate::json::{Document, Edit, fill, is_unset};
use crate::{Cluster, Config, Switch, Switches, Version, schema};

const SANDBOX: &str = "sandbox.gke.io/runtime";
const DERIVED_LABELS: [&str; 3] =
    ["cloud.google.com/gke-accelerator", "cloud.google.com/gke-nodepool", "cloud.google.com/gke-queued"];
const RESERVED_METADATA: [&str; 7] =
    ["cluster-location", "cluster-name", "cluster-uid", "configure-sh", "kube-env", "startup-script", "user-data"];
const LARGER_DISKS_FROM: Version = Version::new(36, 3, 1_480_000);

/// Checks the settings that a request names, laid out as a NodePool.
pub(crate) fn check(sent: &Value, cluster: &Cluster, version: Version, switches: &Switches) -> Result<()> {
    names::check_zones(cluster.name.location(), &sent.strings("locations"))?;
    check_count(sent.number("initialNodeCount"))?;
    check_autoscaling(&sent["autoscaling"])?;
    check_config(&sent["config"], version)?;
    refuse_if!(
        sent.text("config.workloadMetadataConfig.mode") == "GKE_METADATA"
            && cluster.doc.text("workloadIdentityConfig.workloadPool").is_empty(),
        "Workload Identity must be enabled on the cluster before GKE_METADATA can be used."
    );
    for label in DERIVED_LABELS.iter().filter(|_| switches.is_on(Switch::RefuseDerivedLabels)) {
        refuse_if!(
            !sent["config"]["labels"][label].is_null(),
            "Node labels with key \"{label}\" are managed by GKE and must not be manually specified."
        );
    }
    let surge = &sent["upgradeSettings"];
    refuse_if!(
        surge.text("strategy") == "SURGE" && surge.number("maxSurge") + surge.number("maxUnavailable") <= 0,
        "max_surge and max_unavailable cannot both be zero."
    );
    match cluster.channel() {
        Some(channel) if switches.is_on(Switch::ChannelsForceManagement) && sent.has("management") => refuse_if!(
            !sent.flag("management.autoUpgrade") || !sent.flag("management.autoRepair"),
            "Auto_upgrade and auto_repair cannot be false when release_channel {} is set.",
            channel.name()
        ),
        None => refuse_if!(
            sent.flag("maintenancePolicy.exclusionUntilEndOfSupport.enabled"),
            "Node pool maintenance exclusions require a release channel."
        ),
        Some(_) => {}
    }
    Ok(())
}

pub(crate) fn check_count(count: i64) -> Result<u32> {
    refuse_if!(!(0..=1000).contains(&count), "Node count must be between 0 and 1000 per zone.");
    Ok(u32::try_from(count).unwrap_or_default())
}

fn check_autoscaling(autoscaling: &Value) -> Result<()> {
    let [min, max, total_min, total_max] =
        ["minNodeCount", "maxNodeCount", "totalMinNodeCount", "totalMaxNodeCount"].map(|name| autoscaling.number(name));
    let (zonal, total) = (min != 0 || max != 0, total_min != 0 || total_max != 0);
    refuse_if!(zonal && total, "Per-zone and total autoscaling limits are mutually exclusive.");
    if autoscaling.flag("enabled") {
        refuse_if!(min < 0 || total_min < 0, "Node_pool_autoscaling.min_node_count must not be negative.");
        refuse_if!(
            max < min || total_max < total_min || max + total_max < 1,
            "Node_pool_autoscaling.max_node_count must be at least 1 and at least min_node_count."
        );
    } else {
        refuse_if!(zonal || total, "Autoscaling limits can only be set when autoscaling is enabled.");
    }
    Ok(())
}

fn check_config(config: &Value, version: Version) -> Result<()> {
    check_labels(&config["resourceLabels"])?;
    let image = config.text("imageType").to_uppercase();
    refuse_if!(!image.is_empty() && !IMAGE_TYPES.contains(&image.as_str()), "Image type \"{image}\" is unsupported.");
    let smallest = if version < LARGER_DISKS_FROM { 12 } else { 15 };
    let (disk, boot_disk) = (config.number("diskSizeGb"), config.number("bootDisk.sizeGb"));
    for size in [disk, boot_disk] {
        refuse_if!(size != 0 && size < smallest, "Disk size must be at least {smallest} GB.");
    }
    refuse_if!(disk != 0 && boot_disk != 0 && disk != boot_disk, "disk_size_gb and boot_disk.size_gb must match.");
    let (kind, boot_kind) = (config.text("diskType"), config.text("bootDisk.diskType"));
    refuse_if!(
        !kind.is_empty() && !boot_kind.is_empty() && kind != boot_kind,
        "disk_type and boot_disk.disk_type must match."
    );
    let label_text: usize = config.entries("labels").map(|(key, value)| key.len() + value.text("").len()).sum();
    refuse_if!(label_text > 1024, "Node labels must not exceed 1024 characters in all.");
    refuse_if!(
        !config["labels"][SANDBOX].is_null() || config.list("taints").iter().any(|taint| taint["key"] == SANDBOX),
        "Node labels and taints with key \"{SANDBOX}\" are managed by GKE and must not be manually specified."
    );
    let swap = config.at("linuxNodeConfig.swapConfig");
    refuse_if!(
        !swap.flag("enabled") && swap.entries("").any(|(field, _)| field.ends_with("Profile")),
        "Swap is disabled, no other swapConfig fields can be set."
    );
    for (key, _) in config.entries("metadata") {
        refuse_if!(RESERVED_METADATA.contains(&key.as_str()), "Metadata key \"{key}\" is reserved.");
    }
    Ok(())
}

/// Turns a pool as sent into a pool as stored.
pub(crate) fn complete(doc: &mut Value, cluster: &Cluster, config: &Config) {
    follow_boot_disk(doc);
    if doc.has("config") {
        machines::complete(&mut doc["config"]);
    }
    fill(doc, &DEFAULTS["sparsePool"]);
    doc.put_if_unset("locations", cluster.doc["locations"].clone());
    if let Some(start) = doc.text("networkConfig.subnetwork").find("projects/") {
        doc.put("networkConfig.subnetwork", doc.text("networkConfig.subnetwork")[start..].to_owned());
    }
    if doc.pull("networkConfig.createPodRange") == true {
        let range = full_cidr(doc.text("networkConfig.podIpv4CidrBlock"), "10.96.0.0", "/14");
        doc.put("networkConfig.podIpv4CidrBlock", range);
        doc.put_if_unset("networkConfig.podRange", format!("gke-{}-pods", doc.text("name")));
    }
    if !config.sparse_defaults {
        fill(doc, &DEFAULTS["pool"]);
        doc.put_if_unset("config.oauthScopes", DEFAULTS["scopes"].clone());
        for (field, source) in [
            ("maxPodsConstraint", "defaultMaxPodsConstraint"),
            ("networkConfig.enablePrivateNodes", "networkConfig.defaultEnablePrivateNodes"),
            ("networkConfig.podIpv4CidrBlock", "clusterIpv4Cidr"),
            ("networkConfig.podRange", "ipAllocationPolicy.clusterSecondaryRangeName"),
            ("networkConfig.subnetwork", "networkConfig.subnetwork"),
        ] {
            doc.put_if_unset(field, cluster.doc.at(source).clone());
        }
        if cluster.doc.has("workloadIdentityConfig.workloadPool") {
            doc.put_if_unset("config.workloadMetadataConfig.mode", "GKE_METADATA");
        }
        // A node's range holds twice its pods.
        let addresses =
            (doc.number("maxPodsConstraint.maxPodsPerNode").clamp(8, 512).unsigned_abs() * 2).next_power_of_two();
        doc["podIpv4CidrSize"] = (32 - addresses.ilog2()).into();
        doc["selfLink"] = format!("{API}/{}/nodePools/{}", cluster.name.canonical(), doc.text("name")).into();
        let pulls = if doc.text("config.machineType").starts_with("e2-m") { 2 } else { 3 };
        doc.put_if_unset("config.kubeletConfig.maxParallelImagePulls", pulls);
    }
    settle(doc, config);
}

fn follow_boot_disk(doc: &mut Value) {
    if doc.number("config.bootDisk.sizeGb") != 0 {
        doc.put("config.diskSizeGb", doc.number("config.bootDisk.sizeGb"));
    }
    if !is_unset(doc.at("config.bootDisk.diskType")) {
        doc.put("config.diskType", doc.at("config.bootDisk.diskType").clone());
    }
}

pub(crate) fn apply(doc: &mut Value, edits: Vec<Edit>, config: &Config) {
    for (path, mut value) in edits {
        if path == "config.resourceLabels" {
            for (key, own) in doc.entries(&path).filter(|(key, _)| key.starts_with("goog-gke-")) {
                value[key] = own.clone();
            }
        }
        if path == "config.labels" {
            for (key, own) in doc.entries(&path).filter(|(key, _)| DERIVED_LABELS.contains(&key.as_str())) {
                value[key] = own.clone();
            }
        }
        if path == "config.imageType" && !value.text("").to_uppercase().starts_with("CUSTOM") {
            doc.pull("config.nodeImageConfig");
        }
        doc.put(&path, value);
        if path == "config.bootDisk" {
            follow_boot_disk(doc);
        }
    }
    settle(doc, config);
}

/// Brings mirrors and injected values up to date, and drops what GKE does not echo.
pub(crate) fn settle(doc: &mut Value, config: &Config) {
    if doc.flag("autoscaling.enabled") {
        let policy = if doc.flag("config.spot") { "ANY" } else { "BALANCED" };
        doc.put_if_unset("autoscaling.locationPolicy", policy);
    }
    doc.put_if_unset("upgradeSettings.strategy", "SURGE");
    let node = &mut doc["config"];
    node["imageType"] = node.text("imageType").to_uppercase().into();
    if node["minCpuPlatform"] == "automatic" {
        node.pull("minCpuPlatform");
    }
    if !config.sparse_defaults || node.has("bootDisk") {
        node.put("bootDisk.sizeGb", node.number("diskSizeGb").to_string());
        node.put("bootDisk.diskType", node.at("diskType").clone());
    }
    if !config.sparse_defaults {
        node.put_if_unset("metadata.disable-legacy-endpoints", "true");
        node.put_if_unset("kubeletConfig.insecureKubeletReadonlyPortEnabled", false);
        node.put_if_unset("kubeletConfig.maxParallelImagePulls", 3);
        let cgroups = if node.text("linuxNodeConfig.cgroupMode") == "CGROUP_MODE_V1" { 1 } else { 2 };
        node["effectiveCgroupMode"] = format!("EFFECTIVE_CGROUP_MODE_V{cgroups}").into();
    }
    inject(node, &config.switches);
    schema::prune("NodePool", doc);
}

fn inject(node: &mut Value, switches: &Switches) {
    let model = match (node.flag("spot"), node.flag("flexStart")) {
        (true, _) => "spot",
        (_, true) => "flex-start",
        _ => "on-demand",
    };
    node.put("resourceLabels.goog-gke-node-pool-provisioning-model", model);
    if let Some(accelerator) = node.list("accelerators").first() {
        node.put("resourceLabels.goog-gke-accelerator-type", accelerator["acceleratorType"].clone());
        if switches.is_on(Switch::TaintGpuPools) {
            add_taint(node, "nvidia.com/gpu", "present");
        }
    }
    if !is_unset(node.at("sandboxConfig.type")) {
        node["labels"][SANDBOX] = "gvisor".into();
        add_taint(node, SANDBOX, "gvisor");
    }
    let is_arm = ["t2a-", "c4a-", "n4a-"].iter().any(|family| node.text("machineType").starts_with(family));
    if is_arm && node.text("taintConfig.architectureTaintBehavior") != "NONE" {
        add_taint(node, "kubernetes.io/arch", "arm64");
    }
}

fn add_taint(node: &mut Value, key: &str, value: &str) {
    let mut taints = node.list("taints").to_vec();
    if taints.iter().all(|taint| taint["key"] != key) {
        taints.push(json!({"key": key, "value": value, "effect": "NO_SCHEDULE"}));
        node["taints"] = taints.into();
    }
}
