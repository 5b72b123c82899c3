//! The rules for a cluster's settings. Updates are made in the order of this table, unless `order` says otherwise.

use super::{
    HALT_LABEL, OWNER_LABEL,
    rule::{
        Compare::{
            AnyCase, Cidr, EmptyChooses, Exclusions, FilledIn, Injected, Literal, Project, ReadsAs, Recurrence,
            Resource, TimeOfDay,
        },
        Group,
        Impact::{self, ControlPlane, Nodes},
        Method, Rule,
    },
};

const QUIET: Impact = Impact::None;

const fn update(path: &'static str, request: &'static str, impact: Impact) -> Rule {
    Rule::updated(path, Method::UpdateCluster, request, impact)
}

const fn call(path: &'static str, verb: &'static str, request: &'static str, impact: Impact) -> Rule {
    Rule::updated(path, Method::Verb(verb), request, impact)
}

/// The scopes that GKE may add so that nodes can log and report metrics.
pub const ADDED_SCOPES: &[&str] = &[
    "https://www.googleapis.com/auth/logging.write",
    "https://www.googleapis.com/auth/monitoring",
    "https://www.googleapis.com/auth/monitoring.write",
];

const READ_ONLY_PORT: &str = "insecureKubeletReadonlyPortEnabled";

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    // Only GKE sets these.
    Rule::excluded("conditions"),
    Rule::excluded("etag"),
    Rule::excluded("labelFingerprint"),
    Rule::excluded("maintenancePolicy.resourceVersion"),
    // Basic authentication is gone from GKE, and a password has no place in a spec.
    Rule::excluded("masterAuth.password"),
    Rule::excluded("masterAuth.username"),
    // A GkeCluster has fields of its own for these, and pools are GkeNodePools.
    Rule::excluded("name"),
    Rule::excluded("initialClusterVersion"),
    Rule::excluded("initialNodeCount"),
    Rule::excluded("nodeConfig"),
    Rule::excluded("nodePools"),
    // The message is shared with exclusions, and these options mean nothing on a window.
    Rule::excluded("maintenancePolicy.window.recurringWindow.window.maintenanceExclusionOptions"),

    Rule::write_only("ipAllocationPolicy.createSubnetwork"),
    Rule::write_only("ipAllocationPolicy.nodeIpv4Cidr"),
    Rule::write_only("ipAllocationPolicy.nodeIpv4CidrBlock"),
    Rule::write_only("ipAllocationPolicy.subnetworkName"),
    Rule::write_only("masterAuth.clientCertificateConfig"),
    // Sent with each minor upgrade.
    Rule::write_only("rollbackSafeUpgrade").after_creation(),

    Rule::fixed("alphaClusterFeatureGates"),
    Rule::fixed("autopilot.enabled"),
    Rule::fixed("clusterIpv4Cidr").compared(Cidr),
    Rule::fixed("confidentialNodes"),
    Rule::at("confidentialNodes.confidentialInstanceType").absent_means("SEV"),
    Rule::fixed("controlPlaneEndpointsConfig.ipEndpointsConfig.privateEndpointSubnetwork").compared(Resource),
    Rule::fixed("defaultMaxPodsConstraint").compared(EmptyChooses),
    Rule::fixed("description"),
    Rule::fixed("enableKubernetesAlpha"),
    Rule::fixed("enableTpu"),
    Rule::fixed("ipAllocationPolicy.clusterIpv4Cidr").compared(Cidr),
    Rule::fixed("ipAllocationPolicy.clusterIpv4CidrBlock").compared(Cidr),
    Rule::fixed("ipAllocationPolicy.clusterSecondaryRangeName").compared(EmptyChooses),
    Rule::fixed("ipAllocationPolicy.ipv6AccessType").absent_means("EXTERNAL"),
    Rule::fixed("ipAllocationPolicy.podCidrOverprovisionConfig"),
    Rule::fixed("ipAllocationPolicy.servicesIpv4Cidr").compared(Cidr),
    Rule::fixed("ipAllocationPolicy.servicesIpv4CidrBlock").compared(Cidr),
    Rule::fixed("ipAllocationPolicy.servicesSecondaryRangeName").compared(EmptyChooses),
    Rule::fixed("ipAllocationPolicy.tpuIpv4CidrBlock").compared(Cidr),
    Rule::fixed("ipAllocationPolicy.useIpAliases").compared(EmptyChooses),
    Rule::fixed("ipAllocationPolicy.useRoutes").compared(EmptyChooses),
    Rule::fixed("network").compared(Resource),
    Rule::fixed("networkConfig.dataplaneV2Config"),
    Rule::fixed("privateClusterConfig.masterIpv4CidrBlock").compared(Cidr),
    Rule::fixed("privateClusterConfig.privateEndpointSubnetwork").compared(Resource),
    Rule::fixed("scheduleUpgradeConfig"),
    Rule::fixed("subnetwork").compared(Resource),
    Rule::fixed("userManagedKeysConfig.aggregationCa"),
    Rule::fixed("userManagedKeysConfig.clusterCa"),
    Rule::fixed("userManagedKeysConfig.etcdApiCa"),
    Rule::fixed("userManagedKeysConfig.etcdPeerCa"),
    Rule::fixed("userManagedKeysConfig.gkeopsEtcdBackupEncryptionKey"),

    call("resourceLabels", "setResourceLabels", "resourceLabels", QUIET).compared(Injected(&["goog-", OWNER_LABEL, HALT_LABEL])),
    update("releaseChannel", "desiredReleaseChannel", QUIET).compared(Literal),
    update("gkeAutoUpgradeConfig", "gkeAutoUpgradeConfig", QUIET).compared(Literal),
    update("notificationConfig", "desiredNotificationConfig", QUIET),
    update("parentProductConfig", "desiredParentProductConfig", QUIET),
    update("enterpriseConfig", "desiredEnterpriseConfig", QUIET),
    update("fleet", "desiredFleet", QUIET),
    Rule::at("fleet.project").compared(Project),
    Rule::at("fleet.membershipType").compared(Literal),
    update("costManagementConfig", "desiredCostManagementConfig", QUIET),
    update("resourceUsageExportConfig", "desiredResourceUsageExportConfig", QUIET),
    update("securityPostureConfig", "desiredSecurityPostureConfig", QUIET),
    update("compliancePostureConfig", "desiredCompliancePostureConfig", QUIET),

    update("controlPlaneEndpointsConfig", "desiredControlPlaneEndpointsConfig", QUIET),
    update("masterAuthorizedNetworksConfig", "desiredMasterAuthorizedNetworksConfig", QUIET),
    update("privateClusterConfig.enablePrivateEndpoint", "desiredEnablePrivateEndpoint", QUIET),
    update("privateClusterConfig.enablePrivateNodes", "desiredDefaultEnablePrivateNodes", QUIET),
    update("privateClusterConfig.masterGlobalAccessConfig", "desiredPrivateClusterConfig.masterGlobalAccessConfig", QUIET),
    update("controlPlaneEgress", "desiredControlPlaneEgress", ControlPlane),

    // Before the add-ons and pools that need it.
    update("workloadIdentityConfig", "desiredWorkloadIdentityConfig", ControlPlane),
    update("anonymousAuthenticationConfig", "desiredAnonymousAuthenticationConfig", ControlPlane),
    update("authenticatorGroupsConfig", "desiredAuthenticatorGroupsConfig", ControlPlane),
    update("binaryAuthorization", "desiredBinaryAuthorization", ControlPlane),
    Rule::at("binaryAuthorization.evaluationMode").absent_means("DISABLED"),
    update("databaseEncryption", "desiredDatabaseEncryption", ControlPlane),
    Rule::at("databaseEncryption.state").compared(ReadsAs("ENCRYPTED", "ALL_OBJECTS_ENCRYPTION_ENABLED")).absent_means("DECRYPTED"),
    update("identityServiceConfig", "desiredIdentityServiceConfig", ControlPlane),
    call("legacyAbac.enabled", "setLegacyAbac", "enabled", ControlPlane),
    update("meshCertificates", "desiredMeshCertificates", ControlPlane),
    update("nodeCreationConfig", "desiredNodeCreationConfig", ControlPlane),
    update("rbacBindingConfig", "desiredRbacBindingConfig", ControlPlane),
    update("secretManagerConfig", "desiredSecretManagerConfig", ControlPlane),
    Rule::at("secretManagerConfig.rotationConfig.rotationInterval").absent_means("120s"),
    update("secretSyncConfig", "desiredSecretSyncConfig", ControlPlane),
    Rule::at("secretSyncConfig.rotationConfig.rotationInterval").absent_means("120s"),
    update("shieldedNodes", "desiredShieldedNodes", Nodes),
    Rule::at("shieldedNodes.enabled").on_by_default(),
    update("userManagedKeysConfig", "desiredUserManagedKeysConfig", ControlPlane),
    update("enableK8sBetaApis", "desiredK8sBetaApis", ControlPlane),

    update("addonsConfig.*", "desiredAddonsConfig.*", ControlPlane),
    Rule::at("addonsConfig.dnsCacheConfig").impact(Nodes),
    Rule::at("addonsConfig.dnsCacheConfig.enabled").on_by_default(),
    Rule::at("addonsConfig.gcePersistentDiskCsiDriverConfig.enabled").on_by_default(),
    Rule::at("addonsConfig.networkPolicyConfig").impact(Nodes),
    call("networkPolicy", "setNetworkPolicy", "networkPolicy", Nodes),

    update("loggingService", "desiredLoggingService", ControlPlane).compared(EmptyChooses).grouped(Group::All("services")),
    update("monitoringService", "desiredMonitoringService", ControlPlane).compared(EmptyChooses).grouped(Group::All("services")),
    update("loggingConfig", "desiredLoggingConfig", ControlPlane),
    update("monitoringConfig", "desiredMonitoringConfig", ControlPlane),
    Rule::at("monitoringConfig.managedPrometheusConfig.enabled").on_by_default(),
    update("managedMachineLearningDiagnosticsConfig", "desiredManagedMachineLearningDiagnosticsConfig", ControlPlane),
    update("managedOpentelemetryConfig", "desiredManagedOpentelemetryConfig", ControlPlane),

    update("ipAllocationPolicy.additionalIpRangesConfigs", "desiredAdditionalIpRangesConfig.additionalIpRangesConfigs", QUIET)
        .compared(FilledIn)
        .after_creation(),
    update("ipAllocationPolicy.additionalPodRangesConfig", "additionalPodRangesConfig", QUIET).after_creation(),
    update("ipAllocationPolicy.autoIpamConfig", "desiredAutoIpamConfig", QUIET),
    update("ipAllocationPolicy.networkTierConfig", "desiredNetworkTierConfig", QUIET),
    Rule::at("ipAllocationPolicy.networkTierConfig.networkTier").absent_means("NETWORK_TIER_DEFAULT"),
    update("ipAllocationPolicy.stackType", "desiredStackType", Nodes).absent_means("IPV4"),
    update("networkConfig.ambientNetworkingConfig", "desiredAmbientNetworkingConfig", ControlPlane),
    update("networkConfig.datapathProvider", "desiredDatapathProvider", Nodes).absent_means("LEGACY_DATAPATH"),
    update("networkConfig.defaultEnablePrivateNodes", "desiredDefaultEnablePrivateNodes", QUIET),
    update("networkConfig.defaultSnatStatus", "desiredDefaultSnatStatus", ControlPlane),
    update("networkConfig.disableL4LbFirewallReconciliation", "desiredDisableL4LbFirewallReconciliation", ControlPlane),
    update("networkConfig.dnsConfig", "desiredDnsConfig", ControlPlane),
    Rule::at("networkConfig.dnsConfig.clusterDns").absent_means("PLATFORM_DEFAULT"),
    Rule::at("networkConfig.dnsConfig.clusterDnsDomain").absent_means("cluster.local"),
    Rule::at("networkConfig.dnsConfig.clusterDnsScope").absent_means("CLUSTER_SCOPE"),
    update("networkConfig.enableCiliumClusterwideNetworkPolicy", "desiredEnableCiliumClusterwideNetworkPolicy", ControlPlane),
    update("networkConfig.enableFqdnNetworkPolicy", "desiredEnableFqdnNetworkPolicy", ControlPlane),
    update("networkConfig.enableIntraNodeVisibility", "desiredIntraNodeVisibilityConfig.enabled", Nodes),
    update("networkConfig.enableL4ilbSubsetting", "desiredL4ilbSubsettingConfig.enabled", ControlPlane),
    update("networkConfig.enableMultiNetworking", "desiredEnableMultiNetworking", Nodes),
    update("networkConfig.gatewayApiConfig", "desiredGatewayApiConfig", ControlPlane),
    Rule::at("networkConfig.gatewayApiConfig.channel").absent_means("CHANNEL_DISABLED"),
    update("networkConfig.inTransitEncryptionConfig", "desiredInTransitEncryptionConfig", ControlPlane)
        .absent_means("IN_TRANSIT_ENCRYPTION_DISABLED"),
    update("networkConfig.networkPerformanceConfig", "desiredNetworkPerformanceConfig", Nodes).compared(Literal),
    update("networkConfig.privateIpv6GoogleAccess", "desiredPrivateIpv6GoogleAccess", ControlPlane)
        .absent_means("PRIVATE_IPV6_GOOGLE_ACCESS_DISABLED"),
    update("networkConfig.serviceExternalIpsConfig", "desiredServiceExternalIpsConfig", ControlPlane),

    update("autopilot.clusterPolicyConfig", "desiredAutopilotClusterPolicyConfig", ControlPlane),
    update("autopilot.privilegedAdmissionConfig", "desiredPrivilegedAdmissionConfig", ControlPlane),
    update("autopilot.workloadPolicyConfig", "desiredAutopilotWorkloadPolicyConfig", ControlPlane),
    update("autoscaling", "desiredClusterAutoscaling", ControlPlane),
    Rule::at("autoscaling.autoprovisioningNodePoolDefaults.diskSizeGb").compared(EmptyChooses),
    Rule::at("autoscaling.autoprovisioningNodePoolDefaults.diskType").compared(EmptyChooses),
    Rule::at("autoscaling.autoprovisioningNodePoolDefaults.imageType").compared(AnyCase),
    Rule::at("autoscaling.autoprovisioningNodePoolDefaults.management.autoRepair").on_by_default(),
    Rule::at("autoscaling.autoprovisioningNodePoolDefaults.management.autoUpgrade").on_by_default(),
    Rule::at("autoscaling.autoprovisioningNodePoolDefaults.minCpuPlatform").absent_means("automatic"),
    Rule::at("autoscaling.autoprovisioningNodePoolDefaults.oauthScopes").compared(Injected(ADDED_SCOPES)),
    Rule::at("autoscaling.autoprovisioningNodePoolDefaults.serviceAccount").compared(EmptyChooses).absent_means("default"),
    Rule::at("autoscaling.autoprovisioningNodePoolDefaults.shieldedInstanceConfig.enableIntegrityMonitoring").on_by_default(),
    Rule::at("autoscaling.autoprovisioningNodePoolDefaults.upgradeSettings.strategy").absent_means("SURGE"),
    Rule::at("autoscaling.autoscalingProfile").absent_means("BALANCED"),
    update("podAutoscaling", "desiredPodAutoscaling", ControlPlane),
    update("verticalPodAutoscaling", "desiredVerticalPodAutoscaling", ControlPlane),

    update("nodePoolAutoConfig.linuxNodeConfig", "desiredNodePoolAutoConfigLinuxNodeConfig", Nodes)
        .only("cgroupMode")
        .after_creation(),
    update("nodePoolAutoConfig.networkTags", "desiredNodePoolAutoConfigNetworkTags", QUIET),
    update("nodePoolAutoConfig.nodeKubeletConfig", "desiredNodePoolAutoConfigKubeletConfig", Nodes).only(READ_ONLY_PORT),
    update("nodePoolAutoConfig.resourceManagerTags", "desiredNodePoolAutoConfigResourceManagerTags", QUIET),
    update("nodePoolDefaults.nodeConfigDefaults.containerdConfig", "desiredContainerdConfig", Nodes),
    update("nodePoolDefaults.nodeConfigDefaults.gcfsConfig", "desiredGcfsConfig", Nodes),
    update("nodePoolDefaults.nodeConfigDefaults.loggingConfig", "desiredNodePoolLoggingConfig", QUIET),
    Rule::at("nodePoolDefaults.nodeConfigDefaults.loggingConfig.variantConfig.variant").absent_means("DEFAULT"),
    update("nodePoolDefaults.nodeConfigDefaults.nodeKubeletConfig", "desiredNodeKubeletConfig", Nodes).only(READ_ONLY_PORT),
    update("locations", "desiredLocations", Nodes).compared(EmptyChooses),

    call("maintenancePolicy", "setMaintenancePolicy", "maintenancePolicy", QUIET),
    Rule::at("maintenancePolicy.window.dailyMaintenanceWindow.startTime").compared(TimeOfDay),
    Rule::at("maintenancePolicy.window.maintenanceExclusions").compared(Exclusions),
    Rule::at("maintenancePolicy.window.recurringMaintenanceWindow.recurrence").compared(Recurrence),
    Rule::at("maintenancePolicy.window.recurringWindow.recurrence").compared(Recurrence),
];
