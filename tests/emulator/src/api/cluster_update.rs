//! `clusters.update` and the cluster's `set*` calls.

use serde_json::{Value, json};

use super::create::check_channel;
use super::{check_etag, check_standard, constraints};
use crate::error::{ApiError, Result, refuse_if};
use crate::json::{Document, Edit, is_unset, merge};
use crate::lifecycle::Work;
use crate::model::cluster_settings::{self, AUTHORIZED_NETWORKS, GLOBAL_ACCESS, MIXED_LOGGING_STYLES, PUBLIC_ENDPOINT};
use crate::model::operation::Effect;
use crate::model::{maintenance, names};
use crate::{Channel, Cluster, Gke, OperationKind, Switch};

/// Where a field of ClusterUpdate reads back, unless that is its own name less `desired`.
fn destination(field: &str) -> String {
    let bare = field.strip_prefix("desired").unwrap_or(field);
    let own = bare.char_indices().map(|(at, c)| if at == 0 { c.to_ascii_lowercase() } else { c }).collect::<String>();
    let path = match own.as_str() {
        "ambientNetworkingConfig"
        | "datapathProvider"
        | "defaultEnablePrivateNodes"
        | "defaultSnatStatus"
        | "disableL4LbFirewallReconciliation"
        | "dnsConfig"
        | "enableCiliumClusterwideNetworkPolicy"
        | "enableFqdnNetworkPolicy"
        | "enableMultiNetworking"
        | "gatewayApiConfig"
        | "inTransitEncryptionConfig"
        | "networkPerformanceConfig"
        | "privateIpv6GoogleAccess"
        | "serviceExternalIpsConfig" => return format!("networkConfig.{own}"),
        "autoIpamConfig" | "networkTierConfig" | "stackType" => return format!("ipAllocationPolicy.{own}"),
        "containerdConfig" | "gcfsConfig" | "nodeKubeletConfig" => {
            return format!("nodePoolDefaults.nodeConfigDefaults.{own}");
        }
        "nodePoolLoggingConfig" => "nodePoolDefaults.nodeConfigDefaults.loggingConfig",
        "autopilotClusterPolicyConfig" => "autopilot.clusterPolicyConfig",
        "autopilotWorkloadPolicyConfig" => "autopilot.workloadPolicyConfig",
        "privilegedAdmissionConfig" => "autopilot.privilegedAdmissionConfig",
        "clusterAutoscaling" => "autoscaling",
        "k8sBetaApis" => "enableK8sBetaApis",
        "masterAuthorizedNetworksConfig" => AUTHORIZED_NETWORKS,
        "nodePoolAutoConfigKubeletConfig" => "nodePoolAutoConfig.nodeKubeletConfig",
        "nodePoolAutoConfigLinuxNodeConfig" => "nodePoolAutoConfig.linuxNodeConfig",
        "nodePoolAutoConfigNetworkTags" => "nodePoolAutoConfig.networkTags",
        "nodePoolAutoConfigResourceManagerTags" => "nodePoolAutoConfig.resourceManagerTags",
        _ => return own,
    };
    path.into()
}

/// Fields that may share a call count as one change, under one name.
fn change_of(field: &str) -> &str {
    match field {
        "desiredImage" | "desiredImageProject" | "desiredImageType" => "desiredNodeVersion",
        "desiredRollbackSafeUpgrade" => "desiredMasterVersion",
        "desiredMonitoringService" => "desiredLoggingService",
        "desiredMonitoringConfig" => "desiredLoggingConfig",
        "removedAdditionalPodRangesConfig" => "additionalPodRangesConfig",
        _ => field,
    }
}

fn edit(path: &str, value: impl Into<Value>) -> Vec<Edit> {
    vec![(path.into(), value.into())]
}

/// Replaces the members that were sent, and leaves the others.
pub(super) fn each_member(path: &str, sent: &Value) -> Vec<Edit> {
    sent.entries("").map(|(key, value)| (format!("{path}.{key}"), value.clone())).collect()
}

impl Gke {
    pub(super) fn change_cluster(&self, cluster: &Cluster, verb: &str, mut body: Value) -> Result<Work> {
        if cluster.trouble.as_ref().is_some_and(|trouble| trouble.status == "ERROR") {
            return Err(ApiError::precondition(format!("Cluster \"{}\" is in state ERROR.", cluster.name.short())));
        }
        let edits = match verb {
            "" => return self.update_cluster(cluster, &body["update"]),
            "updateMaster" => return self.upgrade_master(cluster, body.text("masterVersion"), &Value::Null),
            "completeControlPlaneUpgrade" => return end_soak(cluster, body.text("version")),
            "setResourceLabels" => set_labels(cluster, &body)?,
            "setMaintenancePolicy" => set_maintenance_policy(cluster, body.pull("maintenancePolicy"))?,
            "setNetworkPolicy" => set_network_policy(cluster, &body["networkPolicy"])?,
            "setAddons" => set_addons(cluster, &body["addonsConfig"])?,
            "setLegacyAbac" => edit("legacyAbac.enabled", body.flag("enabled")),
            _ => set_services(cluster, body.text("loggingService"), body.text("monitoringService"))?,
        };
        Ok(Work::edit_cluster(edits))
    }

    fn update_cluster(&self, cluster: &Cluster, update: &Value) -> Result<Work> {
        let sent: Vec<_> = update
            .entries("")
            .filter(|(field, value)| !is_unset(value) && !matches!(field.as_str(), "etag" | "desiredNodePoolId"))
            .map(|(field, value)| (field.as_str(), value))
            .collect();
        let change = sent.first().map(|(field, _)| change_of(field));
        let change = change.ok_or_else(|| ApiError::invalid("Must provide an update."))?;
        let names = |change: &str| sent.iter().any(|(field, _)| change_of(field) == change);
        refuse_if!(names("desiredLoggingConfig") && names("desiredLoggingService"), "{MIXED_LOGGING_STYLES}");
        refuse_if!(
            self.config.switches.is_on(Switch::RefuseSeveralChanges)
                && sent.iter().any(|(field, _)| change_of(field) != change),
            "Only one update can be applied to a cluster at a time."
        );
        check_etag(update.text("etag"), &cluster.doc)?;
        match change {
            "desiredMasterVersion" if !update.text(change).is_empty() => {
                self.upgrade_master(cluster, update.text(change), &update["desiredRollbackSafeUpgrade"])
            }
            "desiredEmulatedVersion" => end_soak(cluster, update.text(change)),
            "desiredNodeVersion" | "desiredNodePoolAutoscaling" => {
                self.update_pool_through_cluster(cluster, change, update)
            }
            "desiredLoggingService" => {
                set_services(cluster, update.text(change), update.text("desiredMonitoringService"))
                    .map(Work::edit_cluster)
            }
            "additionalPodRangesConfig" => Ok(Work::edit_cluster(change_pod_ranges(cluster, update))),
            _ => {
                let mut edits = Vec::new();
                for (field, value) in sent.into_iter().filter(|(field, _)| change_of(field) == change) {
                    edits.extend(self.edits_for(cluster, field, value)?);
                }
                Ok(Work::edit_cluster(edits))
            }
        }
    }

    fn update_pool_through_cluster(&self, cluster: &Cluster, change: &str, update: &Value) -> Result<Work> {
        check_standard(cluster)?;
        let pool = match (update.text("desiredNodePoolId"), &cluster.pools[..]) {
            ("", [only]) => only,
            ("", _) => {
                return Err(ApiError::invalid(
                    "Node pool id must be specified if cluster has more than one node pool.",
                ));
            }
            (name, _) => cluster.existing_pool(name)?,
        };
        if change == "desiredNodePoolAutoscaling" {
            return self.change_pool(cluster, pool, "setAutoscaling", &json!({"autoscaling": update[change]}));
        }
        let request = json!({
            "nodeVersion": update["desiredNodeVersion"],
            "imageType": update["desiredImageType"],
            "image": update["desiredImage"],
            "imageProject": update["desiredImageProject"],
        });
        self.change_pool(cluster, pool, "", &request)
    }

    fn edits_for(&self, cluster: &Cluster, field: &str, value: &Value) -> Result<Vec<Edit>> {
        let path = destination(field);
        constraints::check_update(cluster, &path, value, &self.config.switches)?;
        Ok(match path.as_str() {
            "addonsConfig" => set_addons(cluster, value)?,
            "locations" => set_locations(cluster, value)?,
            "releaseChannel" => self.set_channel(cluster, value)?,
            "enterpriseConfig" | "monitoringConfig" => each_member(&path, value),
            "controlPlaneEndpointsConfig" => {
                value.entries("").flat_map(|(kind, sent)| each_member(&format!("{path}.{kind}"), sent)).collect()
            }
            "enablePrivateEndpoint" => edit(PUBLIC_ENDPOINT, !value.flag("")),
            "privateClusterConfig" if !value.has("masterGlobalAccessConfig") => Vec::new(),
            "privateClusterConfig" => edit(GLOBAL_ACCESS, value.flag("masterGlobalAccessConfig.enabled")),
            "intraNodeVisibilityConfig" => edit("networkConfig.enableIntraNodeVisibility", value.flag("enabled")),
            "l4ilbSubsettingConfig" => edit("networkConfig.enableL4ilbSubsetting", value.flag("enabled")),
            "additionalIpRangesConfig" => {
                edit("ipAllocationPolicy.additionalIpRangesConfigs", value["additionalIpRangesConfigs"].clone())
            }
            "autoscaling" if cluster.is_autopilot() => each_member(&path, value),
            "autoscaling" | "fleet" => edit(&path, value.clone()),
            "enableK8sBetaApis" => {
                let apis = [&cluster.doc[&path], value].map(|message| message.list("enabledApis"));
                edit("enableK8sBetaApis.enabledApis", apis.concat())
            }
            _ => vec![self.replace_or_merge(&cluster.doc, path, value)],
        })
    }

    /// For the messages whose rule is unknown.
    pub(super) fn replace_or_merge(&self, stored: &Value, path: String, sent: &Value) -> Edit {
        if !self.config.switches.is_on(Switch::MergeMessages) {
            return (path, sent.clone());
        }
        let mut merged = stored.at(&path).clone();
        merge(&mut merged, sent);
        (path, merged)
    }

    fn set_channel(&self, cluster: &Cluster, sent: &Value) -> Result<Vec<Edit>> {
        let channel = Channel::named(sent.text("channel"));
        check_channel(&cluster.doc, channel)?;
        refuse_if!(
            !self.catalogue(cluster.name.location()).channel(channel).has_minor(cluster.version.minor),
            "Master version \"{}\" is not supported in channel \"{}\".",
            cluster.version,
            channel.map_or("UNSPECIFIED", Channel::name)
        );
        Ok(edit("releaseChannel", sent.clone()))
    }
}

fn end_soak(cluster: &Cluster, version: &str) -> Result<Work> {
    if cluster.soak.is_none() {
        return Err(ApiError::precondition("The cluster has no control plane upgrade to complete."));
    }
    refuse_if!(
        !version.is_empty() && !cluster.version.matches(version),
        "Emulated version \"{version}\" does not match master version \"{}\".",
        cluster.version
    );
    Ok(Work::on_cluster(OperationKind::UpgradeMaster, Effect::EndSoak))
}

fn set_labels(cluster: &Cluster, body: &Value) -> Result<Vec<Edit>> {
    cluster_settings::check_labels(&body["resourceLabels"])?;
    if body["labelFingerprint"] != cluster.doc["labelFingerprint"] {
        return Err(ApiError::precondition("Labels could not be set due to fingerprint mismatch."));
    }
    Ok(edit("resourceLabels", body["resourceLabels"].clone()))
}

fn set_maintenance_policy(cluster: &Cluster, mut policy: Value) -> Result<Vec<Edit>> {
    let version = policy.text("resourceVersion");
    if !version.is_empty() && version != cluster.doc.text("maintenancePolicy.resourceVersion") {
        return Err(ApiError::precondition(
            "The maintenance policy's resource version does not match the current one.",
        ));
    }
    if let Some(window) = policy.get_mut("window") {
        maintenance::accept(window, cluster.channel().is_some())?;
    }
    Ok(edit("maintenancePolicy", policy))
}

fn set_network_policy(cluster: &Cluster, policy: &Value) -> Result<Vec<Edit>> {
    refuse_if!(cluster.is_autopilot(), "Network policy cannot be set on Autopilot clusters.");
    let addon = cluster.doc.at("addonsConfig.networkPolicyConfig");
    refuse_if!(
        policy.flag("enabled") && (addon.is_null() || addon.flag("disabled")),
        "The network policy addon must be enabled before updating the nodes."
    );
    Ok(edit("networkPolicy", policy.clone()))
}

fn set_addons(cluster: &Cluster, addons: &Value) -> Result<Vec<Edit>> {
    refuse_if!(addons.is_null(), "Must provide an update.");
    if addons.flag("networkPolicyConfig.disabled") {
        refuse_if!(
            cluster.doc.flag("networkPolicy.enabled"),
            "The network policy addon cannot be disabled while network policy is enabled on the nodes."
        );
        for pool in &cluster.pools {
            refuse_if!(pool.needs_recreation, "Node pool \"{}\" requires recreation.", pool.name);
        }
    }
    Ok(each_member("addonsConfig", addons))
}

/// One legacy service may be sent alone only if it stays as it is.
fn set_services(cluster: &Cluster, logging: &str, monitoring: &str) -> Result<Vec<Edit>> {
    let mut sent = vec![("loggingService", logging), ("monitoringService", monitoring)];
    sent.retain(|(_, service)| !service.is_empty());
    refuse_if!(sent.is_empty(), "Must provide an update.");
    refuse_if!(
        matches!(sent[..], [(path, service)] if cluster.doc[path] != service),
        "logging_service and monitoring_service can only be set together."
    );
    Ok(sent.into_iter().map(|(path, service)| (path.into(), service.into())).collect())
}

fn set_locations(cluster: &Cluster, sent: &Value) -> Result<Vec<Edit>> {
    let (location, old, new) = (cluster.name.location(), cluster.doc.strings("locations"), sent.strings(""));
    names::check_zones(location, &new)?;
    refuse_if!(
        names::is_zone(location) && !new.iter().any(|zone| zone == location),
        "Cluster.locations must include the primary zone \"{location}\"."
    );
    refuse_if!(
        new.iter().any(|zone| !old.contains(zone)) && old.iter().any(|zone| !new.contains(zone)),
        "Cannot add and remove locations in the same update."
    );
    Ok(edit("locations", sent.clone()))
}

fn change_pod_ranges(cluster: &Cluster, update: &Value) -> Vec<Edit> {
    const PATH: &str = "ipAllocationPolicy.additionalPodRangesConfig.podRangeNames";
    let added = update.list("additionalPodRangesConfig.podRangeNames");
    let removed = update.list("removedAdditionalPodRangesConfig.podRangeNames");
    let kept = cluster.doc.list(PATH).iter().filter(|range| !removed.contains(range) && !added.contains(range));
    edit(PATH, kept.chain(added).cloned().collect::<Value>())
}
