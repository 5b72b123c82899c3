//! The order of changes that depend on each other: a feature goes on after what it needs, and off before that does.

use serde_json::Value;

use super::{
    Object,
    change::{Change, Difference},
    constraints::{AUTHORIZED_NETWORKS, PRIVATE_ENDPOINT, PUBLIC_ENDPOINT},
    path,
    tree::Kind,
};
use crate::version::{Minor, Version};

pub const POD_RANGES: &str = "ipAllocationPolicy.additionalPodRangesConfig";
const METADATA_MODE: &str = "config.workloadMetadataConfig.mode";
const WORKLOAD_POOL: &str = "workloadIdentityConfig.workloadPool";

struct Prerequisite {
    /// The field that switches it on or off, under each of its names.
    switches: &'static [&'static str],
    is_off: fn(&Value) -> bool,
    needed_by: &'static [&'static str],
}

const CLUSTER: &[Prerequisite] = &[
    Prerequisite {
        switches: &AUTHORIZED_NETWORKS,
        is_off: |enabled| enabled == false,
        needed_by: &[PUBLIC_ENDPOINT, PRIVATE_ENDPOINT],
    },
    Prerequisite {
        switches: &["addonsConfig.networkPolicyConfig.disabled"],
        is_off: |disabled| disabled == true,
        needed_by: &["networkPolicy"],
    },
    Prerequisite {
        switches: &["addonsConfig.httpLoadBalancing.disabled"],
        is_off: |disabled| disabled == true,
        needed_by: &[
            "addonsConfig.cloudRunConfig",
            "networkConfig.gatewayApiConfig",
            "networkConfig.enableL4ilbSubsetting",
        ],
    },
    Prerequisite {
        switches: &["autoscaling.enableNodeAutoprovisioning"],
        is_off: |enabled| enabled == false,
        needed_by: &["nodePoolAutoConfig.networkTags"],
    },
    Prerequisite {
        switches: &[WORKLOAD_POOL],
        is_off: |pool| pool == "",
        needed_by: &[
            "addonsConfig.configConnectorConfig",
            "addonsConfig.gcsFuseCsiDriverConfig",
            "addonsConfig.gkeBackupAgentConfig",
            "meshCertificates",
            "secretManagerConfig",
            "secretSyncConfig",
        ],
    },
];

const POOL: &[Prerequisite] = &[Prerequisite {
    switches: &["config.gvnic.enabled"],
    is_off: |enabled| enabled == false,
    needed_by: &["config.fastSocket", "networkConfig.networkPerformanceConfig"],
}];

/// Fills in each change's `after`, and swaps those that the rules table has the wrong way round.
pub fn sort(kind: Kind, changes: &mut [Change]) {
    let table = match kind {
        Kind::Cluster => CLUSTER,
        Kind::Pool => POOL,
    };
    for prerequisite in table {
        let switched = |(index, change): (usize, &Change)| {
            let switch =
                change.differences.iter().find(|difference| prerequisite.switches.contains(&difference.path))?;
            Some((index, (prerequisite.is_off)(&switch.wanted)))
        };
        let Some((mut switch, off)) = changes.iter().enumerate().find_map(switched) else { continue };
        let needs_it = |field: &str| prerequisite.needed_by.iter().any(|feature| path::is_within(field, feature));
        let is_feature = |index: &usize| {
            *index != switch && changes[*index].differences.iter().any(|difference| needs_it(difference.path))
        };
        for feature in (0..changes.len()).filter(is_feature).collect::<Vec<_>>() {
            let (first, second) = if off { (feature, switch) } else { (switch, feature) };
            let setting = changes[first].setting;
            changes[second].after.push(setting);
            if first > second {
                changes.swap(first, second);
                switch = feature;
            }
        }
    }
}

/// Whether the change gives up something that GKE no longer has in this minor, and so must precede the upgrade to it.
pub fn precedes_minor(change: &Difference, minor: Minor) -> bool {
    let is_docker = |image: &Value| image.as_str().is_some_and(|name| !name.to_uppercase().contains("CONTAINERD"));
    let removed_in = match change.path {
        "config.imageType" | "autoscaling.autoprovisioningNodePoolDefaults.imageType"
            if is_docker(&change.live) && !is_docker(&change.wanted) =>
        {
            "1.24.0-gke.0"
        }
        "config.linuxNodeConfig.cgroupMode" | "nodePoolAutoConfig.linuxNodeConfig.cgroupMode"
            if change.live == "CGROUP_MODE_V1" || change.wanted == "CGROUP_MODE_V2" =>
        {
            "1.35.0-gke.0"
        }
        "identityServiceConfig.enabled" if change.wanted == false => "1.37.0-gke.0",
        _ => return false,
    };
    removed_in.parse().is_ok_and(|first: Version| minor >= first.minor)
}

/// Whether a change to a pool gives up something that a change to its cluster switches off.
pub fn precedes_cluster_change(of_pool: &Difference, of_cluster: &Difference) -> bool {
    (of_pool.path == METADATA_MODE && of_pool.live == "GKE_METADATA")
        && (of_cluster.path == WORKLOAD_POOL && of_cluster.wanted == "")
}

/// What a pool's deletion gives up, of the settings that the two functions above ask about.
pub fn given_up_with(pool: &Object) -> impl Iterator<Item = Difference> {
    let fields = ["config.imageType", "config.linuxNodeConfig.cgroupMode", METADATA_MODE];
    fields.into_iter().map(|path| Difference { path, live: path::get(pool, path).clone(), wanted: Value::Null })
}

/// Whether `nodePools.update` may carry the change of this setting together with a version, so that nodes roll once.
pub fn goes_with_version(setting: &str) -> bool {
    // The grouped settings are the machine with its disks, and the image.
    Kind::Pool.rules().iter().any(|rule| rule.path == setting && rule.group.is_some())
}

/// The cluster's settings whose changes must come first, if a pool is to have these settings.
pub fn cluster_settings_needed_by(pool: &Object) -> impl Iterator<Item = &'static str> {
    let needs = [
        (METADATA_MODE, "workloadIdentityConfig"),
        ("networkConfig.podRange", POD_RANGES),
        ("networkConfig.subnetwork", "ipAllocationPolicy.additionalIpRangesConfigs"),
        ("networkConfig.additionalNodeNetworkConfigs", "networkConfig.enableMultiNetworking"),
    ];
    let is_used = |value: &Value| !value.is_null() && value != "GCE_METADATA";
    needs.into_iter().filter(move |(own, _)| is_used(path::get(pool, own))).map(|(_, setting)| setting)
}
