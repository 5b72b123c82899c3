//! The rules for a pool's settings. Updates are made in the order of this table.

use super::{
    cluster_rules::ADDED_SCOPES,
    rule::{
        Compare::{AnyCase, Cidr, EmptyChooses, FilledIn, Injected, Literal, Ordered, Resource, TrueIfAbsent},
        Group,
        Impact::{self, Nodes},
        Method, Rule,
    },
};

const QUIET: Impact = Impact::None;

const fn update(path: &'static str, request: &'static str, impact: Impact) -> Rule {
    Rule::updated(path, Method::UpdatePool, request, impact)
}

/// The labels and taints that GKE puts on sandbox, GPU, TPU, Arm, Windows and queued nodes.
const NODE_MARKS: &[&str] = &[
    "sandbox.gke.io/",
    "node.gke.io/",
    "cloud.google.com/gke-",
    "nvidia.com/gpu",
    "google.com/tpu",
    "kubernetes.io/arch",
    "node.kubernetes.io/os",
];

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    // Fields of our own stand for these.
    Rule::excluded("name"),
    Rule::excluded("version"),
    Rule::excluded("initialNodeCount"),

    Rule::write_only("networkConfig.createPodRange"),
    // A message with no fields, so there is nothing to compare.
    Rule::write_only("config.secondaryBootDiskUpdateStrategy"),

    Rule::fixed("autopilotConfig"),
    Rule::fixed("bestEffortProvisioning"),
    Rule::fixed("config.advancedMachineFeatures"),
    Rule::fixed("config.bootDiskKmsKey"),
    Rule::fixed("config.enableConfidentialStorage"),
    Rule::fixed("config.ephemeralStorageLocalSsdConfig"),
    Rule::fixed("config.gpuDirectConfig"),
    Rule::fixed("config.localNvmeSsdBlockConfig"),
    Rule::fixed("config.localSsdCount"),
    Rule::fixed("config.localSsdEncryptionMode"),
    Rule::fixed("config.metadata").compared(Injected(&["disable-legacy-endpoints"])),
    Rule::fixed("config.minCpuPlatform").compared(EmptyChooses),
    Rule::fixed("config.nodeGroup"),
    Rule::fixed("config.oauthScopes").compared(Injected(ADDED_SCOPES)),
    Rule::fixed("config.preemptible"),
    Rule::fixed("config.reservationAffinity"),
    Rule::fixed("config.sandboxConfig"),
    Rule::fixed("config.secondaryBootDisks").compared(FilledIn),
    Rule::fixed("config.serviceAccount").compared(EmptyChooses),
    Rule::fixed("config.shieldedInstanceConfig"),
    Rule::fixed("config.soleTenantConfig"),
    Rule::fixed("config.spot"),
    Rule::fixed("maxPodsConstraint").compared(EmptyChooses),
    Rule::fixed("networkConfig.acceleratorNetworkProfile"),
    Rule::fixed("networkConfig.additionalNodeNetworkConfigs").compared(FilledIn),
    Rule::fixed("networkConfig.additionalPodNetworkConfigs").compared(FilledIn),
    Rule::fixed("networkConfig.network").compared(Resource),
    Rule::fixed("networkConfig.podCidrOverprovisionConfig"),
    Rule::fixed("networkConfig.podIpv4CidrBlock").compared(Cidr),
    Rule::fixed("networkConfig.podRange").compared(EmptyChooses),
    Rule::fixed("networkConfig.subnetwork").compared(Resource),
    Rule::fixed("placementPolicy"),

    // How nodes roll is settled before anything rolls them.
    update("upgradeSettings", "upgradeSettings", QUIET),
    update("nodeDrainConfig", "nodeDrainConfig", QUIET),
    update("maintenancePolicy", "maintenancePolicy", QUIET),
    Rule::updated("management", Method::Verb("setManagement"), "management", QUIET),
    Rule::updated("autoscaling", Method::UpdatePoolThroughCluster, "desiredNodePoolAutoscaling", QUIET),
    update("config.consolidationDelay", "consolidationDelay", QUIET),
    update("config.labels", "labels.labels", QUIET).compared(Injected(NODE_MARKS)),
    update("config.resourceManagerTags", "resourceManagerTags", QUIET),
    update("config.tags", "tags.tags", QUIET),
    update("config.taintConfig", "taintConfig", QUIET),
    update("config.taints", "taints.taints", QUIET).compared(Injected(NODE_MARKS)),

    update("config.machineType", "machineType", Nodes).compared(EmptyChooses).grouped(Group::Changed("machine")),
    update("config.diskSizeGb", "diskSizeGb", Nodes).compared(EmptyChooses).grouped(Group::Changed("machine")),
    update("config.diskType", "diskType", Nodes).compared(EmptyChooses).grouped(Group::Changed("machine")),
    // Accelerators and disks fit only some machine types, so neither could change without the other.
    update("config.accelerators", "accelerators", Nodes).compared(FilledIn).grouped(Group::Changed("machine")),
    update("config.bootDisk", "bootDisk", Nodes).compared(EmptyChooses).grouped(Group::Changed("machine")),
    update("config.storagePools", "storagePools", Nodes).grouped(Group::Changed("machine")),
    update("config.imageType", "imageType", Nodes).compared(AnyCase),
    update("config.nodeImageConfig.image", "image", Nodes).compared(EmptyChooses).grouped(Group::All("image")),
    update("config.nodeImageConfig.imageProject", "imageProject", Nodes).compared(EmptyChooses).grouped(Group::All("image")),
    update("config.confidentialNodes", "confidentialNodes", Nodes),
    update("config.containerdConfig", "containerdConfig", Nodes),
    // Fast sockets need gVNIC.
    update("config.gvnic", "gvnic", Nodes),
    update("config.fastSocket", "fastSocket", Nodes),
    update("config.flexStart", "flexStart", Nodes),
    update("config.gcfsConfig", "gcfsConfig", Nodes),
    update("config.kubeletConfig", "kubeletConfig", Nodes),
    Rule::at("config.kubeletConfig.cpuCfsQuota").compared(TrueIfAbsent),
    update("config.linuxNodeConfig", "linuxNodeConfig", Nodes),
    Rule::at("config.linuxNodeConfig.additionalEtcResolvConf").compared(Ordered),
    Rule::at("config.linuxNodeConfig.customNodeInit.initScript.args").compared(Ordered),
    Rule::at("config.linuxNodeConfig.kernelOverrides.kernelCommandlineOverrides").compared(Literal),
    update("config.loggingConfig", "loggingConfig", Nodes),
    update("config.maxRunDuration", "maxRunDuration", Nodes),
    update("config.resourceLabels", "resourceLabels.labels", Nodes).compared(Injected(&["goog-"])),
    update("config.windowsNodeConfig", "windowsNodeConfig", Nodes),
    update("config.workloadMetadataConfig", "workloadMetadataConfig", Nodes),
    update("networkConfig", "nodeNetworkConfig", Nodes),
    Rule::at("networkConfig.networkPerformanceConfig").compared(Literal),
    update("queuedProvisioning", "queuedProvisioning", Nodes),
    update("locations", "locations", Nodes).compared(EmptyChooses),
];
