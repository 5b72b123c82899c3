//! The rules for a pool's settings. Updates are made in the order of this table, unless `order` says otherwise.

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
    // A GkeNodePool has fields of its own for these.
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
    Rule::fixed("config.localSsdEncryptionMode").absent_means("STANDARD_ENCRYPTION"),
    Rule::fixed("config.metadata").compared(Injected(&["disable-legacy-endpoints"])),
    Rule::fixed("config.minCpuPlatform").compared(EmptyChooses).absent_means("automatic"),
    Rule::fixed("config.nodeGroup"),
    Rule::fixed("config.oauthScopes").compared(Injected(ADDED_SCOPES)),
    Rule::fixed("config.preemptible"),
    Rule::fixed("config.reservationAffinity"),
    Rule::at("config.reservationAffinity.consumeReservationType").absent_means("ANY_RESERVATION"),
    Rule::fixed("config.sandboxConfig"),
    Rule::fixed("config.secondaryBootDisks").compared(FilledIn),
    Rule::fixed("config.serviceAccount").compared(EmptyChooses).absent_means("default"),
    Rule::fixed("config.shieldedInstanceConfig"),
    Rule::at("config.shieldedInstanceConfig.enableIntegrityMonitoring").on_by_default(),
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

    // First, so that the rolls below follow the new strategy.
    update("upgradeSettings", "upgradeSettings", QUIET),
    Rule::at("upgradeSettings.blueGreenSettings.autoscaledRolloutPolicy.waitForDrainDuration").absent_means("259200s"),
    Rule::at("upgradeSettings.maxSurge").defaults_to(|| serde_json::json!(1)),
    Rule::at("upgradeSettings.strategy").absent_means("SURGE"),
    update("nodeDrainConfig", "nodeDrainConfig", QUIET),
    update("maintenancePolicy", "maintenancePolicy", QUIET),
    Rule::updated("management", Method::Verb("setManagement"), "management", QUIET),
    Rule::at("management.autoRepair").on_by_default(),
    Rule::at("management.autoUpgrade").on_by_default(),
    Rule::updated("autoscaling", Method::UpdatePoolThroughCluster, "desiredNodePoolAutoscaling", QUIET),
    update("config.consolidationDelay", "consolidationDelay", QUIET),
    update("config.labels", "labels.labels", QUIET).compared(Injected(NODE_MARKS)),
    update("config.resourceManagerTags", "resourceManagerTags", QUIET),
    update("config.tags", "tags.tags", QUIET),
    update("config.taintConfig", "taintConfig", QUIET),
    Rule::at("config.taintConfig.architectureTaintBehavior").absent_means("ARM"),
    update("config.taints", "taints.taints", QUIET).compared(Injected(NODE_MARKS)),

    update("config.machineType", "machineType", Nodes).compared(EmptyChooses).grouped(Group::Changed("machine")),
    update("config.diskSizeGb", "diskSizeGb", Nodes).compared(EmptyChooses).grouped(Group::Changed("machine")),
    update("config.diskType", "diskType", Nodes).compared(EmptyChooses).grouped(Group::Changed("machine")),
    // Accelerators and disks fit only some machine types, so neither could change without the other.
    update("config.accelerators", "accelerators", Nodes).compared(FilledIn).grouped(Group::Changed("machine")),
    update("config.bootDisk", "bootDisk", Nodes).compared(EmptyChooses).grouped(Group::Changed("machine")),
    update("config.storagePools", "storagePools", Nodes).grouped(Group::Changed("machine")),
    // GKE takes a custom image only with its type, name and project together.
    update("config.imageType", "imageType", Nodes).compared(AnyCase).grouped(Group::All("image")),
    update("config.nodeImageConfig.image", "image", Nodes).compared(EmptyChooses).grouped(Group::All("image")),
    update("config.nodeImageConfig.imageProject", "imageProject", Nodes).compared(EmptyChooses).grouped(Group::All("image")),
    update("config.confidentialNodes", "confidentialNodes", Nodes),
    Rule::at("config.confidentialNodes.confidentialInstanceType").absent_means("SEV"),
    update("config.containerdConfig", "containerdConfig", Nodes),
    update("config.gvnic", "gvnic", Nodes),
    update("config.fastSocket", "fastSocket", Nodes),
    update("config.flexStart", "flexStart", Nodes),
    update("config.gcfsConfig", "gcfsConfig", Nodes),
    update("config.kubeletConfig", "kubeletConfig", Nodes),
    Rule::at("config.kubeletConfig.cpuCfsQuota").compared(TrueIfAbsent),
    Rule::at("config.kubeletConfig.containerLogMaxFiles").absent_means("5"),
    Rule::at("config.kubeletConfig.containerLogMaxSize").absent_means("10Mi"),
    Rule::at("config.kubeletConfig.containerLogMaxWorkers").absent_means("1"),
    Rule::at("config.kubeletConfig.containerLogMonitorInterval").absent_means("10s"),
    Rule::at("config.kubeletConfig.cpuManagerPolicy").absent_means("none"),
    Rule::at("config.kubeletConfig.crashLoopBackOff.maxContainerRestartPeriod").absent_means("300s"),
    Rule::at("config.kubeletConfig.imageGcHighThresholdPercent").absent_means("85"),
    Rule::at("config.kubeletConfig.imageGcLowThresholdPercent").absent_means("80"),
    Rule::at("config.kubeletConfig.imageMaximumGcAge").absent_means("0s"),
    Rule::at("config.kubeletConfig.imageMinimumGcAge").absent_means("2m0s"),
    Rule::at("config.kubeletConfig.maxParallelImagePulls").compared(EmptyChooses),
    Rule::at("config.kubeletConfig.memoryManager.policy").compared(Literal).absent_means("none"),
    Rule::at("config.kubeletConfig.topologyManager.policy").absent_means("none"),
    Rule::at("config.kubeletConfig.topologyManager.scope").absent_means("container"),
    update("config.linuxNodeConfig", "linuxNodeConfig", Nodes),
    Rule::at("config.linuxNodeConfig.additionalEtcResolvConf").compared(Ordered),
    Rule::at("config.linuxNodeConfig.customNodeInit.initScript.args").compared(Ordered),
    Rule::at("config.linuxNodeConfig.kernelOverrides.kernelCommandlineOverrides").compared(Literal),
    Rule::at("config.linuxNodeConfig.nodeVfioConfig.dmaEntryLimit").absent_means("65535"),
    update("config.loggingConfig", "loggingConfig", Nodes),
    Rule::at("config.loggingConfig.variantConfig.variant").absent_means("DEFAULT"),
    update("config.maxRunDuration", "maxRunDuration", Nodes),
    update("config.resourceLabels", "resourceLabels.labels", Nodes).compared(Injected(&["goog-"])),
    update("config.windowsNodeConfig", "windowsNodeConfig", Nodes),
    update("config.workloadMetadataConfig", "workloadMetadataConfig", Nodes),
    update("networkConfig", "nodeNetworkConfig", Nodes),
    Rule::at("networkConfig.networkPerformanceConfig").compared(Literal),
    update("queuedProvisioning", "queuedProvisioning", Nodes),
    update("locations", "locations", Nodes).compared(EmptyChooses),
];
