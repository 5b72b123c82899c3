//! Refusals that depend on several settings, or on what a cluster already has.

use serde_json::Value;

use super::versions::soak_duration;
use crate::error::{Result, refuse_if};
use crate::json::{Document, is_unset};
use crate::model::cluster_settings::{AUTHORIZED_NETWORKS, PUBLIC_ENDPOINT};
use crate::{Cluster, Switch, Switches, Version, schema};

const PROMETHEUS_PACKAGES: [&str; 10] =
    ["CADVISOR", "DAEMONSET", "DCGM", "DEPLOYMENT", "HPA", "JOBSET", "KUBELET", "POD", "STATEFULSET", "STORAGE"];
const FIRST_MINOR_WITHOUT_CGROUP_V1: u32 = 35;

/// Checks one field of a cluster update, which reads back at `path`.
pub(super) fn check_update(cluster: &Cluster, path: &str, value: &Value, switches: &Switches) -> Result<()> {
    let doc = &cluster.doc;
    let turns_back = match path {
        "l4ilbSubsettingConfig" => doc.flag("networkConfig.enableL4ilbSubsetting") && !value.flag("enabled"),
        "networkConfig.enableFqdnNetworkPolicy" => doc.flag(path) && !value.flag(""),
        _ => false,
    };
    refuse_if!(turns_back, "{} cannot be disabled once enabled.", schema::snake_case(path));
    let managed = matches!(path, "shieldedNodes" | "intraNodeVisibilityConfig")
        || (path == "addonsConfig" && value.has("dnsCacheConfig") && !value.flag("dnsCacheConfig.enabled"));
    refuse_if!(
        managed && cluster.is_autopilot(),
        "{} cannot be modified on Autopilot clusters.",
        schema::snake_case(path)
    );
    let private = doc.flag("controlPlaneEndpointsConfig.ipEndpointsConfig.enabled") && !doc.flag(PUBLIC_ENDPOINT);
    match path {
        "rollbackSafeUpgrade" => drop(soak_duration(value)?),
        AUTHORIZED_NETWORKS => check_authorized_networks(doc, value, private)?,
        "controlPlaneEndpointsConfig" if value["ipEndpointsConfig"]["enabled"] != false => {
            let sent = &value["ipEndpointsConfig"];
            let private = sent["enablePublicEndpoint"].as_bool().map_or(private, |public| !public);
            check_authorized_networks(doc, &sent["authorizedNetworksConfig"], private)?;
        }
        "autoscaling" if cluster.is_autopilot() => check_autopilot_autoscaling(value)?,
        "autoscaling" => check_limits(value)?,
        "enableK8sBetaApis" => {
            for api in value.list("enabledApis") {
                refuse_if!(doc[path].list("enabledApis").contains(api), "Beta API {api} is already enabled.");
            }
        }
        "fleet" => {
            let moves = doc.has("fleet.project") && !["", doc.text("fleet.project")].contains(&value.text("project"));
            refuse_if!(moves, "Changing existing fleet host project is not supported.");
        }
        "monitoringConfig" if switches.is_on(Switch::PackagesNeedPrometheus) => {
            let is_package = |component: &Value| PROMETHEUS_PACKAGES.contains(&component.text(""));
            refuse_if!(
                value["managedPrometheusConfig"]["enabled"] == false
                    && value.list("componentConfig.enableComponents").iter().any(is_package),
                "Metric packages require Managed Service for Prometheus."
            );
        }
        "networkConfig.dnsConfig" => {
            let (live, scope) = (doc.at(path), &value["clusterDnsScope"]);
            let toggles = live["clusterDns"] == "CLOUD_DNS" && !is_unset(scope) && *scope != live["clusterDnsScope"];
            refuse_if!(toggles, "Cluster DNS Scope cannot be toggled.");
        }
        _ => {}
    }
    Ok(())
}

/// Checks a cluster as it was sent for creation.
pub(super) fn check_new_cluster(sent: &Value) -> Result<()> {
    let private = *sent.at(PUBLIC_ENDPOINT) == false || sent.flag("privateClusterConfig.enablePrivateEndpoint");
    for networks in [AUTHORIZED_NETWORKS, "masterAuthorizedNetworksConfig"] {
        check_authorized_networks(&Value::Null, sent.at(networks), private)?;
    }
    if sent.flag("autopilot.enabled") { Ok(()) } else { check_limits(&sent["autoscaling"]) }
}

fn check_authorized_networks(doc: &Value, sent: &Value, private: bool) -> Result<()> {
    refuse_if!(
        private && sent.flag("gcpPublicCidrsAccessEnabled"),
        "Invalid value for \"cluster.master_authorized_networks_config\": \
         \"cluster.master_authorized_networks_config.gcp_public_cidrs_access_enabled\" cannot be enabled if private \
         endpoint is enabled."
    );
    refuse_if!(
        private && !sent.is_null() && !sent.flag("enabled") && doc.at(AUTHORIZED_NETWORKS).flag("enabled"),
        "Master authorized networks must be enabled if private endpoint is enabled."
    );
    Ok(())
}

fn check_autopilot_autoscaling(sent: &Value) -> Result<()> {
    refuse_if!(
        sent.entries("autoprovisioningNodePoolDefaults").next().is_some()
            || !is_unset(&sent["resourceLimits"])
            || sent["enableNodeAutoprovisioning"] == false,
        "Overriding Autopilot autoscaling settings is not allowed."
    );
    Ok(())
}

fn check_limits(autoscaling: &Value) -> Result<()> {
    refuse_if!(
        !autoscaling.flag("enableNodeAutoprovisioning") && !autoscaling.list("resourceLimits").is_empty(),
        "Resource limits are supported only with node autoprovisioning."
    );
    Ok(())
}

/// Checks the pools that a cluster would be left with.
pub(super) fn check_pool_mix<'a>(pools: impl Iterator<Item = &'a Value>) -> Result<()> {
    let is_windows = |pool: &&Value| pool.text("config.imageType").to_uppercase().starts_with("WINDOWS");
    let (windows, linux): (Vec<_>, Vec<_>) = pools.partition(is_windows);
    refuse_if!(
        !windows.is_empty() && linux.is_empty(),
        "WINDOWS_SAC and WINDOWS_LTSC image families require at least one other Linux node pool (e.g. COS_CONTAINERD, \
         COS, UBUNTU) in the cluster."
    );
    refuse_if!(
        !linux.is_empty() && linux.iter().all(|pool| !is_unset(pool.at("config.sandboxConfig.type"))),
        "At least one node pool without GKE Sandbox is required."
    );
    Ok(())
}

/// Checks that a pool with these settings may be in a cluster that runs `version`.
pub(super) fn check_cgroups(pool: &Value, version: Version) -> Result<()> {
    refuse_if!(
        version.minor >= FIRST_MINOR_WITHOUT_CGROUP_V1
            && pool.text("config.linuxNodeConfig.cgroupMode") == "CGROUP_MODE_V1",
        "Node pool \"{}\" uses cgroupv1, which is not supported in version \"{version}\".",
        pool.text("name")
    );
    Ok(())
}
