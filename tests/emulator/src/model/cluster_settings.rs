//! The defaults, mirrors and checks of a cluster's settings.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::names::{self, API, ClusterName};
use crate::error::{Result, refuse_if};
use crate::json::{Document, Edit, fill};
use crate::{Version, schema};

pub(crate) static DEFAULTS: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("defaults.json")).expect("the defaults are JSON"));

const ENDPOINTS: &str = "controlPlaneEndpointsConfig";
pub(crate) const AUTHORIZED_NETWORKS: &str = "controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig";
pub(crate) const PUBLIC_ENDPOINT: &str = "controlPlaneEndpointsConfig.ipEndpointsConfig.enablePublicEndpoint";
pub(crate) const GLOBAL_ACCESS: &str = "controlPlaneEndpointsConfig.ipEndpointsConfig.globalAccess";
const ENDPOINT_SUBNETWORK: &str = "controlPlaneEndpointsConfig.ipEndpointsConfig.privateEndpointSubnetwork";
const PRIVATE_NODES: &str = "networkConfig.defaultEnablePrivateNodes";
const CPU_PLATFORM: &str = "autoscaling.autoprovisioningNodePoolDefaults.minCpuPlatform";
const OLD_PRIVATE_ENDPOINT: &str = "privateClusterConfig.enablePrivateEndpoint";

/// Deprecated fields and their successors, which are the ones stored.
const OLD_TO_NEW: [(&str, &str); 4] = [
    ("masterAuthorizedNetworksConfig", AUTHORIZED_NETWORKS),
    ("privateClusterConfig.masterGlobalAccessConfig.enabled", GLOBAL_ACCESS),
    ("privateClusterConfig.privateEndpointSubnetwork", ENDPOINT_SUBNETWORK),
    ("privateClusterConfig.enablePrivateNodes", PRIVATE_NODES),
];

// From the ranges that are reserved for documentation and private use.
const PUBLIC_ADDRESS: &str = "203.0.113.10";
const PRIVATE_ADDRESS: &str = "10.128.0.2";

pub(crate) fn check_labels(labels: &Value) -> Result<()> {
    let allowed = |text: &str| {
        text.chars().count() <= 63
            && text.chars().all(|c| (c.is_alphanumeric() && !c.is_uppercase()) || "_-".contains(c))
    };
    refuse_if!(labels.entries("").count() > 64, "Invalid field 'resource_labels': at most 64 labels are allowed.");
    for (key, value) in labels.entries("") {
        let valid_key = allowed(key) && key.starts_with(char::is_alphabetic);
        refuse_if!(!valid_key, "Invalid field 'resource_labels.key': \"{key}\".");
        refuse_if!(!allowed(value.text("")), "Invalid field 'resource_labels.value': {value}.");
    }
    Ok(())
}

/// Checks a cluster as it was sent for creation.
pub(crate) fn check_new(doc: &Value) -> Result<()> {
    check_labels(&doc["resourceLabels"])?;
    let sent = |path| doc.has(path) && *doc.at(path) != "" && *doc.at(path) != false;
    for (old, new) in OLD_TO_NEW[..3].iter().copied().chain([(OLD_PRIVATE_ENDPOINT, PUBLIC_ENDPOINT)]) {
        let both = sent(old) && if new == PUBLIC_ENDPOINT { doc.has(new) } else { sent(new) };
        refuse_if!(both, "Cannot specify both {} and {}.", schema::snake_case(old), schema::snake_case(new));
    }
    refuse_if!(
        (sent("loggingConfig.componentConfig") && sent("loggingService"))
            || (sent("monitoringConfig.componentConfig") && sent("monitoringService")),
        "{MIXED_LOGGING_STYLES}"
    );
    refuse_if!(
        doc.flag("ipAllocationPolicy.useIpAliases") && doc.flag("ipAllocationPolicy.useRoutes"),
        "use_ip_aliases and use_routes cannot both be true."
    );
    refuse_if!(
        doc.flag("autopilot.enabled") && doc.flag("networkPolicy.enabled"),
        "Network policy cannot be set on Autopilot clusters."
    );
    Ok(())
}

pub(crate) const MIXED_LOGGING_STYLES: &str =
    "Cannot specify logging_config or monitoring_config together with logging_service or monitoring_service.";

/// Turns a cluster as sent, less its pools, into a cluster as stored.
pub(crate) fn complete(doc: &mut Value, name: &ClusterName, version: Version, sparse: bool) {
    let location = name.location();
    doc["name"] = name.short().into();
    doc["location"] = location.into();
    doc["initialClusterVersion"] = version.to_string().into();
    if doc.list("locations").is_empty() {
        doc["locations"] = if names::is_zone(location) {
            json!([location])
        } else {
            ["b", "a", "c"].iter().map(|zone| format!("{location}-{zone}")).collect()
        };
    }
    for (old, new) in OLD_TO_NEW {
        let value = doc.at(old).clone();
        if !value.is_null() {
            doc.put_if_unset(new, value);
        }
    }
    if doc.flag(OLD_PRIVATE_ENDPOINT) {
        doc.put(PUBLIC_ENDPOINT, false);
    }
    if !sparse || doc.has(ENDPOINTS) {
        add_endpoints(doc, name);
    }
    if doc.flag("autopilot.enabled") {
        fill(doc, &DEFAULTS["autopilot"]);
        doc.put_if_unset("workloadIdentityConfig.workloadPool", format!("{}.svc.id.goog", name.project()));
    }
    if doc.flag("networkPolicy.enabled") {
        doc.put_if_unset("addonsConfig.networkPolicyConfig", json!({}));
    }
    fill(doc, &DEFAULTS["sparseCluster"]);
    if !sparse || doc.has("network") || doc.has("subnetwork") {
        shorten_network_names(doc, name);
    }
    if !sparse {
        doc["zone"] = location.into();
        doc["selfLink"] = format!("{API}/{}", name.canonical()).into();
        follow_legacy_services(doc);
        fill(doc, &DEFAULTS["cluster"]);
        fill(doc, &DEFAULTS[if version.minor < 35 { "clusterBefore135" } else { "clusterFrom135" }]);
        allocate_ranges(doc, name);
    }
    doc.pull("masterAuth.password");
    settle(doc, sparse);
}

fn add_endpoints(doc: &mut Value, name: &ClusterName) {
    let endpoints = &mut doc[ENDPOINTS];
    fill(endpoints, &DEFAULTS["endpoints"]);
    let (hash, number) = (names::hash(name.path()), names::project_number(name.project()));
    endpoints.put("dnsEndpointConfig.endpoint", format!("gke-{hash:016x}-{number}.{}.gke.goog", name.location()));
}

fn shorten_network_names(doc: &mut Value, name: &ClusterName) {
    let (project, region) = (name.project(), names::region(name.location()));
    doc.put_if_unset("network", "default");
    let network = doc.text("network").rsplit('/').next().unwrap_or_default().to_owned();
    doc.put_if_unset("subnetwork", network);
    for (field, scope) in [("network", "global".to_owned()), ("subnetwork", format!("regions/{region}"))] {
        let sent = doc.text(field).to_owned();
        let short = sent.rsplit('/').next().unwrap_or_default();
        doc["networkConfig"][field] = match sent.find("projects/") {
            Some(start) => sent[start..].into(),
            None => format!("projects/{project}/{scope}/{field}s/{short}").into(),
        };
        doc[field] = short.into();
    }
}

/// Gives a bare size such as `/20` an address.
pub(crate) fn full_cidr(sent: &str, address: &str, default_size: &str) -> String {
    match sent {
        "" => format!("{address}{default_size}"),
        size if size.starts_with('/') => format!("{address}{size}"),
        cidr => cidr.into(),
    }
}

fn allocate_ranges(doc: &mut Value, name: &ClusterName) {
    let routed_pods = doc.text("clusterIpv4Cidr").to_owned();
    let policy = &mut doc["ipAllocationPolicy"];
    policy.put_if_unset("clusterIpv4Cidr", routed_pods);
    let ranges = [("clusterIpv4Cidr", "10.112.0.0", "/14"), ("servicesIpv4Cidr", "34.118.224.0", "/20")].map(
        |(field, address, size)| {
            let block = format!("{field}Block");
            let sent = Some(policy.text(&block)).filter(|sent| !sent.is_empty()).unwrap_or(policy.text(field));
            let cidr = full_cidr(sent, address, size);
            policy.put(&block, cidr.as_str());
            policy.put(field, cidr.as_str());
            (field, cidr)
        },
    );
    if !policy.flag("useRoutes") {
        policy["useIpAliases"] = true.into();
        let range = format!("gke-{}-pods-{:08x}", name.short(), names::hash(name.path()) >> 32);
        policy.put_if_unset("clusterSecondaryRangeName", range);
    }
    for (field, cidr) in ranges {
        doc.put(field, cidr);
    }
}

/// The legacy services and the component lists are two views of one setting.
fn follow_legacy_services(doc: &mut Value) {
    for kind in ["logging", "monitoring"] {
        let path = format!("{kind}Config.componentConfig");
        match doc.text(&format!("{kind}Service")) {
            "" => {}
            "none" => doc.put(&path, json!({})),
            _ if doc.at(&path).list("enableComponents").is_empty() => {
                doc.put(&path, DEFAULTS["cluster"].at(&path).clone());
            }
            _ => {}
        }
    }
}

pub(crate) fn apply(doc: &mut Value, name: &ClusterName, edits: Vec<Edit>, sparse: bool) {
    for (path, value) in edits {
        if path.starts_with(ENDPOINTS) && !doc.has(ENDPOINTS) {
            add_endpoints(doc, name);
        }
        doc.put(&path, value);
        if matches!(path.as_str(), "loggingService" | "monitoringService") && !sparse {
            follow_legacy_services(doc);
        }
    }
    settle(doc, sparse);
}

/// Brings mirrors and derived fields up to date, and drops what GKE does not echo.
pub(crate) fn settle(doc: &mut Value, sparse: bool) {
    if doc.has(ENDPOINTS) {
        mirror_endpoints(doc);
    } else {
        doc["endpoint"] = PUBLIC_ADDRESS.into();
    }
    if doc.has("privateClusterConfig") || doc.flag(PRIVATE_NODES) {
        doc.put("privateClusterConfig.enablePrivateNodes", doc.flag(PRIVATE_NODES));
    }
    if doc.text(CPU_PLATFORM) == "automatic" {
        doc.pull(CPU_PLATFORM);
    }
    if let Some(upgrades) = doc.pointer_mut("/autoscaling/autoprovisioningNodePoolDefaults/upgradeSettings") {
        upgrades.put_if_unset("strategy", "SURGE");
        if upgrades["strategy"] == "SURGE" && upgrades["blueGreenSettings"] == json!({}) {
            upgrades.pull("blueGreenSettings");
        }
    }
    let is_recent = Version::parse(doc.text("initialClusterVersion")).is_some_and(|version| version.minor >= 35);
    if is_recent && doc.text("databaseEncryption.state") == "ENCRYPTED" {
        doc.put("databaseEncryption.state", "ALL_OBJECTS_ENCRYPTION_ENABLED");
    }
    if doc.has("databaseEncryption.state") {
        let state = format!("CURRENT_STATE_{}", doc.text("databaseEncryption.state"));
        doc.put("databaseEncryption.currentState", state);
    }
    if !sparse {
        fill(&mut doc["autoscaling"], &DEFAULTS["cluster"]["autoscaling"]);
        doc.put_if_unset("autoscaling.autoprovisioningNodePoolDefaults.oauthScopes", DEFAULTS["scopes"].clone());
        for kind in ["logging", "monitoring"] {
            let off = doc.list(&format!("{kind}Config.componentConfig.enableComponents")).is_empty();
            let service = format!("{kind}Service");
            if off || doc[&service] == "none" {
                doc[&service] = if off { "none".into() } else { DEFAULTS["cluster"][&service].clone() };
            }
        }
    }
    schema::prune("Cluster", doc);
    for vanishing in ["networkPolicy", "maintenancePolicy.window"] {
        if doc.entries(vanishing).next().is_none() {
            doc.pull(vanishing);
        }
    }
    let fingerprint = names::hash(&doc["resourceLabels"].to_string()) >> 32;
    doc["labelFingerprint"] = format!("{fingerprint:08x}").into();
    doc.pull("maintenancePolicy.resourceVersion");
    let policy_version = names::hash(&doc.at("maintenancePolicy.window").to_string()) >> 32;
    doc.put("maintenancePolicy.resourceVersion", format!("{policy_version:08x}"));
}

fn mirror_endpoints(doc: &mut Value) {
    let public = doc.flag(PUBLIC_ENDPOINT);
    let addresses = doc[ENDPOINTS].flag("ipEndpointsConfig.enabled");
    let access = format!("{AUTHORIZED_NETWORKS}.gcpPublicCidrsAccessEnabled");
    if !addresses {
        doc[ENDPOINTS]["ipEndpointsConfig"] = json!({"enabled": false});
    } else if !public && doc.flag(&access) {
        doc.pull(&access);
    } else if public && !doc.has(&access) && !doc.at(AUTHORIZED_NETWORKS).flag("enabled") {
        doc.put(&access, true);
    }
    for (field, address, open) in
        [("publicEndpoint", PUBLIC_ADDRESS, public), ("privateEndpoint", PRIVATE_ADDRESS, true)]
    {
        let address = addresses.then_some(address);
        doc[ENDPOINTS]["ipEndpointsConfig"].put(field, address.filter(|_| open));
        doc["privateClusterConfig"].put(field, address);
    }
    for (old, new) in OLD_TO_NEW {
        doc.put(old, doc.at(new).clone());
    }
    doc.put(OLD_PRIVATE_ENDPOINT, addresses && !public);
    if !doc.flag(GLOBAL_ACCESS) {
        doc.pull("privateClusterConfig.masterGlobalAccessConfig");
    }
    doc["endpoint"] = match (addresses, public) {
        (true, true) => PUBLIC_ADDRESS.into(),
        (true, false) => PRIVATE_ADDRESS.into(),
        (false, _) => doc[ENDPOINTS].at("dnsEndpointConfig.endpoint").clone(),
    };
}
