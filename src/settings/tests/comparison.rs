//! What GKE rewrites is no difference, and what looks like it still is.

use serde_json::{Value, json};

use super::{at, differing, object};
use crate::settings::{Kind, settable, validate};

/// Lines of `path | spec | live | live that differs`. `-` is an absent value, and a missing column is not tried.
/// A live value may follow a path of its own and `=`.
fn check(kind: Kind, table: &str) {
    let table = table.replace('@', "https://www.googleapis.com/auth/");
    let table = table.replace('~', "controlPlaneEndpointsConfig.ipEndpointsConfig");
    for row in table.lines().map(str::trim).filter(|row| !row.is_empty() && !row.starts_with('#')) {
        let cells: Vec<_> = row.split(" | ").collect();
        let read = |cell: &str| {
            let (place, value) = cell.split_once(" = ").unwrap_or((cells[0], cell));
            if value == "-" { object(json!({})) } else { at(place, serde_json::from_str(value).expect(row)) }
        };
        let spec = validate(kind, &read(cells[1])).expect(row);
        assert_eq!(differing(kind, &spec, &read(cells[2])), [""; 0], "{row}");
        for other in &cells[3..] {
            assert!(!differing(kind, &spec, &read(other)).is_empty(), "{other} passes in {row}");
        }
    }
}

#[test]
fn a_clusters_settings_survive_what_gke_rewrites() {
    check(
        Kind::Cluster,
        r#"
        # False, 0 and "" vanish, and empty messages come and go.
        autopilot | {"enabled": false} | {} | {"enabled": true}
        legacyAbac | {"enabled": false} | - | {"enabled": true}
        binaryAuthorization | {"enabled": false} | {} | {"enabled": true}
        workloadIdentityConfig.workloadPool | "" | - | "p.svc.id.goog"
        networkPolicy | {} | -
        maintenancePolicy | {"window": {}} | {"resourceVersion": "1"}
        notificationConfig | {"pubsub": {}} | {"pubsub": {}}
        controlPlaneEndpointsConfig.dnsEndpointConfig.allowExternalTraffic | false | false | true
        ~.globalAccess | false | - | true
        defaultMaxPodsConstraint.maxPodsPerNode | 110 | "110" | "64"
        # Networks and ranges.
        network | "projects/p/global/networks/default" | "default" | "other"
        network | "projects/p/global/networks/n" | networkConfig.network = "projects/p/global/networks/n" | networkConfig.network = "projects/host/global/networks/n"
        subnetwork | "https://www.googleapis.com/compute/v1/projects/p/regions/r/subnetworks/s" | "s" | "t"
        subnetwork | "s" | networkConfig.subnetwork = "projects/p/regions/r/subnetworks/s" | -
        ipAllocationPolicy.useIpAliases | false | true
        ipAllocationPolicy.useRoutes | true | true | -
        ipAllocationPolicy.clusterIpv4CidrBlock | "/20" | "10.0.0.0/20" | "10.0.0.0/14"
        clusterIpv4Cidr | "10.0.0.0/14" | ipAllocationPolicy.clusterIpv4CidrBlock = "10.0.0.0/14" | "10.4.0.0/14"
        # Sets.
        locations | ["a", "b", "c"] | ["b", "a", "c"] | ["a", "b"] | ["a", "b", "c", "f"]
        monitoringConfig.componentConfig.enableComponents | ["POD", "HPA"] | ["HPA", "POD"] | ["HPA"] | ["HPA", "POD", "DCGM"]
        ~.authorizedNetworksConfig.cidrBlocks | [{"cidrBlock": "a"}, {"cidrBlock": "b", "displayName": ""}] | [{"cidrBlock": "b"}, {"cidrBlock": "a"}] | [{"cidrBlock": "a"}]
        resourceLabels | {"a": "1"} | {"a": "1", "goog-new": "x", "gke-operator-owner": "o"} | {"a": "1", "gke-operator-owners": "o"}
        # Defaults that the spec does not name.
        autoscaling | {"enableNodeAutoprovisioning": false} | {"autoprovisioningNodePoolDefaults": {"serviceAccount": "default"}}
        addonsConfig.httpLoadBalancing | {"disabled": false} | - | {"disabled": true}
        addonsConfig.horizontalPodAutoscaling | {"disabled": true} | {"disabled": true} | -
        addonsConfig.cloudRunConfig | {"disabled": true} | - | {}
        addonsConfig.networkPolicyConfig | {"disabled": false} | {} | - | {"disabled": true}
        addonsConfig.gcsFuseCsiDriverConfig | {"enabled": false} | - | {"enabled": true}
        securityPostureConfig.mode | "MODE_UNSPECIFIED" | "BASIC"
        releaseChannel.channel | "unspecified" | - | "REGULAR"
        networkConfig.datapathProvider | "LEGACY_DATAPATH" | - | "ADVANCED_DATAPATH"
        # Old and new names.
        masterAuthorizedNetworksConfig | {"enabled": true} | ~.authorizedNetworksConfig = {"enabled": true, "gcpPublicCidrsAccessEnabled": true} | ~.authorizedNetworksConfig = {}
        privateClusterConfig | {"enablePrivateNodes": false} | {"publicEndpoint": "203.0.113.1"} | networkConfig.defaultEnablePrivateNodes = true
        privateClusterConfig.enablePrivateEndpoint | true | ~.enablePublicEndpoint = false | ~.enablePublicEndpoint = true
        privateClusterConfig.masterGlobalAccessConfig.enabled | true | ~.globalAccess = true | -
        # Other spellings.
        databaseEncryption.state | "ENCRYPTED" | "ALL_OBJECTS_ENCRYPTION_ENABLED" | "DECRYPTED"
        fleet.project | "acme" | "1234" | "other" | -
        maintenancePolicy.window.dailyMaintenanceWindow.startTime | "3:00" | "03:00" | "13:00" | -
        maintenancePolicy.window.dailyMaintenanceWindow.startTime | "0:30" | "00:30" | "00:03"
        maintenancePolicy.window.recurringWindow.recurrence | "FREQ=DAILY" | "FREQ=WEEKLY;BYDAY=SU,MO,TU,WE,TH,FR,SA" | "FREQ=WEEKLY;BYDAY=SA,SU"
        maintenancePolicy.window.recurringWindow.window.startTime | "2030-01-01T01:00:00-05:00" | "2030-01-01T06:00:00Z" | "2030-01-01T01:00:00Z"
        maintenancePolicy.window.maintenanceExclusions.a | {"maintenanceExclusionOptions": {"endTimeBehavior": "UNTIL_END_OF_SUPPORT"}} | {"startTime": "2030-01-01T00:00:00Z", "endTime": "2031-01-01T00:00:00Z", "maintenanceExclusionOptions": {"endTimeBehavior": "UNTIL_END_OF_SUPPORT"}} | -
        # What moves by itself, and what Google adds later.
        ipAllocationPolicy | {"stackType": "IPV4"} | {"stackType": "IPV4", "defaultPodIpv4RangeUtilization": 0.1, "future": 1} | {"stackType": "FUTURE"}
        loggingConfig.componentConfig.enableComponents | ["WORKLOADS"] | ["FUTURE", "WORKLOADS"] | ["FUTURE"]
        loggingConfig.componentConfig.enableComponents | [] | - | ["FUTURE"]
        "#,
    );
}

#[test]
fn a_pools_settings_survive_what_gke_rewrites() {
    check(
        Kind::Pool,
        r#"
        upgradeSettings | {"maxSurge": 1, "maxUnavailable": 0} | {"maxSurge": 1, "strategy": "SURGE"} | {"maxSurge": 1, "maxUnavailable": 1}
        config | {} | {"windowsNodeConfig": {}, "machineType": "e2-medium", "diskSizeGb": 100}
        config | {"machineType": "", "diskSizeGb": 0, "serviceAccount": ""} | {"machineType": "e2-medium", "diskSizeGb": 100, "serviceAccount": "default"}
        autoscaling | {"enabled": false} | - | {"enabled": true}
        config.kubeletConfig | {"podPidsLimit": 1024} | {"podPidsLimit": "1024", "maxParallelImagePulls": 3} | {"podPidsLimit": "2048"}
        config.kubeletConfig.insecureKubeletReadonlyPortEnabled | false | false | true
        config.kubeletConfig.cpuCfsQuota | true | - | false
        config.kubeletConfig.cpuCfsQuota | false | false | -
        config.linuxNodeConfig.swapConfig.enabled | false | false | true
        upgradeSettings.blueGreenSettings.nodePoolSoakDuration | "1800.000s" | "1800s" | "180s" | -
        upgradeSettings.blueGreenSettings.standardRolloutPolicy | {"batchPercentage": 0.1, "batchSoakDuration": "0s"} | {"batchPercentage": 0.10000000149} | {"batchPercentage": 0.11}
        config.imageType | "cos_containerd" | "COS_CONTAINERD" | "UBUNTU_CONTAINERD"
        config.tags | ["a", "b"] | ["b", "a"] | ["a"] | ["a", "b", "c"]
        config.linuxNodeConfig.customNodeInit.initScript.args | ["a", "b"] | ["a", "b"] | ["b", "a"]
        # What GKE adds.
        config.oauthScopes | [] | ["@devstorage.read_only", "@trace.append"]
        config.oauthScopes | ["@compute"] | ["@monitoring", "@compute", "@logging.write", "@monitoring.write"] | ["@compute", "@cloud-platform"] | ["@monitoring"]
        config.metadata | {} | {"disable-legacy-endpoints": "true"} | {"a": "1"}
        config.metadata | {"disable-legacy-endpoints": "false"} | {"disable-legacy-endpoints": "false"} | {"disable-legacy-endpoints": "true"}
        config.resourceLabels | {} | {"goog-gke-node-pool-provisioning-model": "spot", "goog-gke-accelerator-type": "t4", "goog-new": ""} | {"google": "1"}
        config.labels | {"a": ""} | {"a": "", "sandbox.gke.io/runtime": "gvisor"} | - | {"a": "", "nvidia.com/gpu.product": "t4"}
        config.taints | [] | [{"key": "sandbox.gke.io/runtime"}, {"key": "kubernetes.io/arch"}, {"key": "nvidia.com/gpu"}] | [{"key": "a"}]
        config.taints | [{"key": "a", "effect": "NO_EXECUTE"}, {"key": "b"}] | [{"key": "b", "future": 1}, {"key": "a", "effect": "NO_EXECUTE"}] | [{"key": "b"}, {"key": "a", "effect": "NO_SCHEDULE"}]
        config.accelerators | [{"acceleratorCount": 1}] | [{"acceleratorCount": "1", "gpuDriverInstallationConfig": {"gpuDriverVersion": "DEFAULT"}}] | [{"acceleratorCount": "2"}]
        # Mirrors, and what is not echoed.
        config.bootDisk | {"sizeGb": 100, "diskType": "pd-ssd"} | config = {"diskSizeGb": 100, "diskType": "pd-ssd"} | config = {"diskSizeGb": 50, "diskType": "pd-ssd"}
        networkConfig | {"createPodRange": true, "podIpv4CidrBlock": "/18"} | {"podRange": "made", "podIpv4CidrBlock": "10.0.0.0/18", "podIpv4RangeUtilization": 0.5}
        networkConfig.networkPerformanceConfig.totalEgressBandwidthTier | "TIER_UNSPECIFIED" | - | "TIER_1"
        "#,
    );
}

#[test]
fn a_bad_spec_is_refused_with_its_path_and_cause() {
    let ips = |fields: Value| json!({"ipEndpointsConfig": fields});
    for (kind, spec, refusal) in [
        (Kind::Pool, json!({"config": {"machinType": "a"}}), "spec.config.machinType: unknown field"),
        (Kind::Pool, json!({"config": {"effectiveCgroupMode": "a"}}), "spec.config.effectiveCgroupMode: unknown field"),
        (
            Kind::Pool,
            json!({"config": {"labels": {"a": 1}}}),
            "spec.config.labels.a: must be a string (put it in quotes)",
        ),
        (Kind::Pool, json!({"config": {"tags": "a"}}), "spec.config.tags: must be a list"),
        (
            Kind::Pool,
            json!({"config": {"taints": [{"effect": "NoSchedule"}]}}),
            "spec.config.taints[0].effect: must be one of",
        ),
        (
            Kind::Pool,
            json!({"config": {"maxRunDuration": "1h"}}),
            "spec.config.maxRunDuration: must be a number of seconds",
        ),
        (Kind::Pool, json!({"config": {"diskSizeGb": 1_i64 << 31}}), "spec.config.diskSizeGb: must be a 32-bit"),
        (
            Kind::Pool,
            json!({"config": {"diskSizeGb": 50, "bootDisk": {"sizeGb": 60}}}),
            "is another name for config.diskSizeGb",
        ),
        (Kind::Cluster, json!({"masterAuth": {"password": "a"}}), "spec.masterAuth.password: unknown field"),
        (Kind::Cluster, json!({"resourceLabels": {"gke-operator-owner": "a"}}), "is set by the operator"),
        (
            Kind::Cluster,
            json!({"loggingService": "none", "loggingConfig": {"componentConfig": {}}}),
            "cannot be set together",
        ),
        (
            Kind::Cluster,
            json!({"privateClusterConfig": {"enablePrivateEndpoint": true}, "controlPlaneEndpointsConfig": ips(json!({"enablePublicEndpoint": false}))}),
            "spec.privateClusterConfig.enablePrivateEndpoint: is another name for",
        ),
    ] {
        let error = validate(kind, &object(spec)).unwrap_err().to_string();
        assert!(error.contains(refusal), "{error}");
    }
}

#[test]
fn a_live_value_that_no_spec_can_express_is_left_unmanaged() {
    let taints = json!([{"key": "a", "effect": "FUTURE"}, {"key": "b", "effect": "NO_SCHEDULE"}]);
    let config = json!({"taints": taints, "sandboxConfig": {"type": "FUTURE"}, "future": 1, "spot": true});
    assert_eq!(json!(settable(Kind::Pool, &at("config", config))), json!({"config": {"spot": true}}));
}
