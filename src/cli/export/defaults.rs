//! Live settings, less what GKE chose by itself.
//!
//! What is left out is unmanaged, so a wrong default here can make a manifest longer or shorter, never change a cluster.

use serde_json::{Value, json};

use crate::{
    model::{LiveCluster, LivePool},
    settings::{self, Kind, OWN_EXCLUSION, Object, path},
    version::Version,
};

/// From here on, a new cluster limits anonymous requests.
const LIMITS_ANONYMOUS: &str = "1.35.0-gke.0";
const PARALLEL_PULLS: &str = "config.kubeletConfig.maxParallelImagePulls";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fields {
    /// Those that differ from GKE's defaults.
    Chosen,
    All,
}

fn scopes() -> Value {
    let names = [
        "devstorage.read_only",
        "logging.write",
        "monitoring",
        "service.management.readonly",
        "servicecontrol",
        "trace.append",
    ];
    names.iter().map(|name| format!("https://www.googleapis.com/auth/{name}")).collect()
}

/// A message that GKE takes whole is listed whole: it is either left out or written in full.
fn cluster_defaults(live: &LiveCluster) -> Value {
    let is_recent = live.version >= LIMITS_ANONYMOUS.parse::<Version>().ok();
    json!({
        "addonsConfig.dnsCacheConfig": {"enabled": true},
        "addonsConfig.gcePersistentDiskCsiDriverConfig": {"enabled": true},
        "addonsConfig.kubernetesDashboard": {"disabled": true},
        "addonsConfig.networkPolicyConfig": {"disabled": true},
        "anonymousAuthenticationConfig.mode": if is_recent { "LIMITED" } else { "ENABLED" },
        "autoscaling.autoprovisioningNodePoolDefaults.imageType": "COS_CONTAINERD",
        "autoscaling.autoprovisioningNodePoolDefaults.management": {"autoRepair": true, "autoUpgrade": true},
        "autoscaling.autoprovisioningNodePoolDefaults.oauthScopes": scopes(),
        "autoscaling.autoprovisioningNodePoolDefaults.serviceAccount": "default",
        "autoscaling.autoscalingProfile": "BALANCED",
        "controlPlaneEgress.mode": "VIA_CONTROL_PLANE",
        "controlPlaneEndpointsConfig.dnsEndpointConfig.allowExternalTraffic": false,
        "controlPlaneEndpointsConfig.dnsEndpointConfig.enableK8sCertsViaDns": false,
        "controlPlaneEndpointsConfig.dnsEndpointConfig.enableK8sTokensViaDns": false,
        "controlPlaneEndpointsConfig.ipEndpointsConfig":
            {"authorizedNetworksConfig": {"gcpPublicCidrsAccessEnabled": true}, "enablePublicEndpoint": true, "enabled": true},
        "databaseEncryption.state": "DECRYPTED",
        "defaultMaxPodsConstraint.maxPodsPerNode": "110",
        "ipAllocationPolicy.networkTierConfig.networkTier": "NETWORK_TIER_DEFAULT",
        "ipAllocationPolicy.stackType": "IPV4",
        "ipAllocationPolicy.useIpAliases": true,
        "locations": [live.text("location")],
        "loggingConfig.componentConfig.enableComponents": ["SYSTEM_COMPONENTS", "WORKLOADS"],
        "loggingService": "logging.googleapis.com/kubernetes",
        "monitoringConfig.componentConfig.enableComponents": [
            "SYSTEM_COMPONENTS", "STORAGE", "HPA", "POD", "DAEMONSET", "DEPLOYMENT", "STATEFULSET", "CADVISOR", "KUBELET",
            "DCGM", "JOBSET",
        ],
        "monitoringConfig.managedPrometheusConfig": {"enabled": true},
        "monitoringService": "monitoring.googleapis.com/kubernetes",
        "nodeCreationConfig.nodeCreationMode": "VIA_KUBELET",
        "nodePoolAutoConfig.nodeKubeletConfig.insecureKubeletReadonlyPortEnabled": false,
        "nodePoolDefaults.nodeConfigDefaults.loggingConfig.variantConfig.variant": "DEFAULT",
        "nodePoolDefaults.nodeConfigDefaults.nodeKubeletConfig.insecureKubeletReadonlyPortEnabled": false,
        "podAutoscaling.hpaProfile": "PERFORMANCE",
        "rbacBindingConfig":
            {"enableInsecureBindingSystemAuthenticated": true, "enableInsecureBindingSystemUnauthenticated": true},
        "securityPostureConfig": {"mode": "BASIC"},
        "shieldedNodes": {"enabled": true},
    })
}

fn autopilot_defaults() -> Value {
    json!({
        "addonsConfig.gcpFilestoreCsiDriverConfig.enabled": true,
        "addonsConfig.gcsFuseCsiDriverConfig.enabled": true,
        "autoscaling.autoscalingProfile": "OPTIMIZE_UTILIZATION",
        "autoscaling.enableNodeAutoprovisioning": true,
        "networkConfig.datapathProvider": "ADVANCED_DATAPATH",
        "networkConfig.enableIntraNodeVisibility": true,
        "verticalPodAutoscaling.enabled": true,
    })
}

/// A pool takes some of its defaults from its cluster.
fn pool_defaults(cluster: &LiveCluster) -> Value {
    let inherited = |field| path::get(&cluster.settings, field);
    json!({
        "config.diskSizeGb": 100,
        "config.diskType": "pd-balanced",
        "config.imageType": "COS_CONTAINERD",
        "config.kubeletConfig.insecureKubeletReadonlyPortEnabled": false,
        "config.loggingConfig.variantConfig.variant": "DEFAULT",
        "config.machineType": "e2-medium",
        "config.oauthScopes": scopes(),
        "config.serviceAccount": "default",
        "config.shieldedInstanceConfig": {"enableIntegrityMonitoring": true},
        "locations": inherited("locations"),
        "management": {"autoRepair": true, "autoUpgrade": true},
        "maxPodsConstraint": inherited("defaultMaxPodsConstraint"),
        "networkConfig.enablePrivateNodes": path::is_true(&cluster.settings, "networkConfig.defaultEnablePrivateNodes"),
        "networkConfig.network": inherited("networkConfig.network"),
        "networkConfig.networkTierConfig.networkTier": "NETWORK_TIER_DEFAULT",
        "networkConfig.podRange": inherited("ipAllocationPolicy.clusterSecondaryRangeName"),
        "networkConfig.subnetwork": inherited("networkConfig.subnetwork"),
        "upgradeSettings": {"maxSurge": 1, "strategy": "SURGE"},
    })
}

pub fn cluster_settings(live: &LiveCluster, fields: Fields) -> Object {
    let mut spec = settings::settable(Kind::Cluster, &live.settings);
    drop_defaults(&mut spec, &live.settings, &cluster_defaults(live), fields);
    if path::get(&spec, OWN_EXCLUSION)["maintenanceExclusionOptions"]["scope"] == "NO_MINOR_OR_NODE_UPGRADES" {
        path::remove(&mut spec, OWN_EXCLUSION);
    }
    if live.is_autopilot() {
        drop_defaults(&mut spec, &live.settings, &autopilot_defaults(), fields);
        for gkes_own in ["locations", "autoscaling.resourceLimits"] {
            path::remove(&mut spec, gkes_own);
        }
    }
    // A CIDR block either follows from a named range, or may have been picked by GKE.
    for block in
        ["clusterIpv4Cidr", "ipAllocationPolicy.clusterIpv4CidrBlock", "ipAllocationPolicy.servicesIpv4CidrBlock"]
    {
        path::remove(&mut spec, block);
    }
    for range in ["ipAllocationPolicy.clusterSecondaryRangeName", "ipAllocationPolicy.servicesSecondaryRangeName"] {
        drop_generated_range(&mut spec, range);
    }
    // A spec may hold only one of each pair.
    for (service, config) in [("loggingService", "loggingConfig"), ("monitoringService", "monitoringConfig")] {
        if !path::get(&spec, config)["componentConfig"].is_null() {
            spec.remove(service);
        }
    }
    spec
}

pub fn pool_settings(cluster: &LiveCluster, live: &LivePool, fields: Fields) -> Object {
    let mut spec = settings::settable(Kind::Pool, &live.settings);
    drop_defaults(&mut spec, &live.settings, &pool_defaults(cluster), fields);
    // Which of the two is the default depends on the machine.
    if fields == Fields::Chosen && matches!(path::get(&spec, PARALLEL_PULLS).as_i64(), Some(2 | 3)) {
        path::remove(&mut spec, PARALLEL_PULLS);
    }
    path::remove(&mut spec, "networkConfig.podIpv4CidrBlock");
    drop_generated_range(&mut spec, "networkConfig.podRange");
    // GKE derives the image from the version, and a spec that named it would undo each upgrade.
    if !path::text(&live.settings, "config.imageType").starts_with("CUSTOM") {
        path::remove(&mut spec, "config.nodeImageConfig");
    }
    // Bounds with no `enabled` would switch the autoscaler on.
    if !live.is_autoscaled() {
        spec.remove("autoscaling");
    }
    spec
}

fn drop_defaults(spec: &mut Object, live: &Object, defaults: &Value, fields: Fields) {
    for (field, default) in defaults.as_object().into_iter().flatten() {
        if fields == Fields::Chosen && is_same(path::get(spec, field), default) {
            path::remove(spec, field);
        } else if let Some(message) = path::get(live, field).as_object() {
            // GKE leaves false out of its answers, but where the default is true it has to be said.
            let switches = default.as_object().into_iter().flatten().filter(|(_, default)| **default == true);
            for (switch, _) in switches.filter(|(switch, _)| !message.contains_key(*switch)) {
                path::set(spec, &format!("{field}.{switch}"), false.into());
            }
        }
    }
}

/// Lists are sets.
fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().all(|item| b.contains(item)),
        _ => a == b,
    }
}

/// GKE names its own ranges `gke-<cluster>-pods-<8 hex digits>`.
fn drop_generated_range(spec: &mut Object, field: &str) {
    let (stem, hash) = path::text(spec, field).rsplit_once('-').unwrap_or_default();
    let is_hash = hash.len() == 8 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_hash && stem.starts_with("gke-") && (stem.ends_with("-pods") || stem.ends_with("-services")) {
        path::remove(spec, field);
    }
}
