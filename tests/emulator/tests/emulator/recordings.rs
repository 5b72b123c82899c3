//! Replays traffic recorded from real GKE, and holds the emulator to the recorded answers.

use std::fs;
use std::path::Path;

use gke_emulator::{Channel, Method, Request, Version};
use serde_json::Value;

use crate::support::{Client, empty};

/// Only in v1beta1, which the recordings speak.
const BETA_ONLY: [&str; 6] =
    ["master", "privateCluster", "clusterTelemetry", "protectConfig", "istioConfig", "kalmConfig"];

/// Figures that come and go by themselves.
const MOVING: [&str; 4] =
    ["currentNodeCount", "defaultPodIpv4RangeUtilization", "podIpv4RangeUtilization", "kubeletCertInfo"];

/// Generated, or scrubbed from the recordings: only their presence and type are compared.
const GENERATED: [&str; 18] = [
    "clusterCaCertificate",
    "clusterIpv4Cidr",
    "clusterIpv4CidrBlock",
    "clusterSecondaryRangeName",
    "createTime",
    "endTime",
    "endpoint",
    "etag",
    "id",
    "image",
    "instanceGroupUrls",
    "labelFingerprint",
    "podIpv4CidrBlock",
    "podRange",
    "privateEndpoint",
    "publicEndpoint",
    "resourceVersion",
    "startTime",
];

/// Refusals of a tag and a secret, which the emulator does not look up.
const OUTSIDE_GKE: [&str; 2] = ["on TagKey", "The cert field in client is required."];

fn compare(path: &str, real: &Value, ours: &Value, differences: &mut Vec<String>) {
    let field = path.rsplit('.').next().unwrap();
    match (real, ours) {
        _ if BETA_ONLY.contains(&field) || MOVING.contains(&field) || real == ours => {}
        (Value::String(_), Value::String(_)) if GENERATED.contains(&field) => {}
        // The number of steps in a creation varies from cluster to cluster.
        (Value::String(_), Value::String(_)) if field == "intValue" && path.contains("CREATE_CLUSTER") => {}
        (Value::Object(real_members), Value::Object(our_members)) => {
            for key in real_members.keys().chain(our_members.keys().filter(|key| !real_members.contains_key(*key))) {
                compare(&format!("{path}.{key}"), &real[key], &ours[key], differences);
            }
        }
        (Value::Array(real), Value::Array(ours))
            if real.len() == ours.len() && real.iter().all(|it| ours.contains(it)) => {}
        (Value::Array(real), Value::Array(ours)) if real.len() == ours.len() => {
            real.iter().zip(ours).for_each(|(real, ours)| compare(path, real, ours, differences));
        }
        _ => differences.push(format!("{path}: GKE {real}, emulator {ours}")),
    }
}

fn replay(file: &Path, differences: &mut Vec<String>) -> usize {
    let text = fs::read_to_string(file).unwrap().replace("${projectId}", "p").replace("${uniqueId}", "u");
    let text = text.replace("/v1beta1/", "/v1/");
    let recording: Value = serde_json::from_str(&text).unwrap();
    let exchanges = recording["exchanges"].as_array().unwrap();

    // Offer what GKE offered on that day.
    let mut gke = empty();
    gke.config.future_names = BETA_ONLY.map(str::to_owned).into();
    let cluster =
        exchanges.iter().map(|exchange| &exchange["response"]).find(|body| body["masterAuth"].is_object()).unwrap();
    let version = Version::parse(cluster["initialClusterVersion"].as_str().unwrap()).unwrap();
    let offer = gke.catalogue_mut().channel_mut(cluster["releaseChannel"]["channel"].as_str().and_then(Channel::named));
    (offer.default, offer.versions) = (version, vec![version]);

    let (mut operation, mut number) = (String::new(), String::new());
    let mut compared = 0;
    for (index, exchange) in exchanges.iter().enumerate() {
        let method = Method::named(exchange["method"].as_str().unwrap()).unwrap();
        let path =
            exchange["url"].as_str().unwrap().split_once("/v1/").unwrap().1.replace("${operationID}", &operation);
        match exchange["response"]["status"].as_str() {
            Some("DONE") => gke.settle(),
            // How far an operation had come when it was polled is chance.
            _ if path.contains("/operations/") => continue,
            _ => {}
        }
        let refusal = exchange["response"]["error"]["message"].as_str().unwrap_or_default();
        if OUTSIDE_GKE.iter().any(|words| refusal.contains(words)) {
            continue;
        }
        let mut request = exchange["request"].clone();
        // These tokens are the recorded cluster's.
        for token in ["/labelFingerprint", "/maintenancePolicy/resourceVersion"] {
            if let Some(sent) = request.pointer_mut(token) {
                *sent = gke.clusters().next().unwrap().settings().pointer(token).unwrap().clone();
            }
        }
        let mut ours = gke.send(Request::new(method, path, request));
        if ours.status != exchange["status"] {
            differences.push(format!(
                "{} #{index}: GKE {}, emulator {}",
                file.display(),
                exchange["status"],
                ours.body
            ));
            break;
        }
        if method != Method::Get && ours.status == 200 {
            operation = ours.body["name"].as_str().unwrap().into();
            number = ours.body["selfLink"].as_str().unwrap().split('/').nth(5).unwrap().into();
        }
        let real =
            exchange["response"].to_string().replace("${operationID}", &operation).replace("${projectNumber}", &number);
        let mut real: Value = serde_json::from_str(&real).unwrap();
        if method != Method::Get && ours.status == 200 {
            // GKE sometimes answers after the operation has left PENDING.
            for answer in [&mut real, &mut ours.body] {
                answer["progress"].take();
                if answer["targetLink"].to_string().contains("/nodePools/") {
                    answer["status"].take();
                }
            }
        }
        if ours.status == 400 {
            // GKE words a value that is not in the schema by its own types, and lists every one.
            for error in [&mut real["error"], &mut ours.body["error"]] {
                let message = error["message"].as_str().unwrap().split(" '").next().unwrap();
                *error = serde_json::json!([error["status"], message]);
            }
        }
        let kind = real["operationType"].as_str().unwrap_or_default();
        compare(&format!("{} #{index} {kind}", file.file_stem().unwrap().display()), &real, &ours.body, differences);
        compared += 1;
    }
    compared
}

/// The number of answers compared, and the differences.
fn replay_all(folder: &str) -> (usize, Vec<String>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared").join(folder);
    let files = fs::read_dir(&folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut differences = Vec::new();
    (files.map(|file| replay(&file.unwrap().path(), &mut differences)).sum(), differences)
}

#[test]
#[ignore = "needs the recordings in ../shared"]
fn the_emulator_answers_as_real_gke_did() {
    let (compared, differences) = replay_all("recorded");
    println!("compared {compared} answers");
    assert!(compared > 0 && differences.is_empty(), "{}", differences.join("\n"));
}

/// The older recordings differ from the emulator in these fields, and in no other.
#[rustfmt::skip]
const KNOWN_DIFFERENCES: &[&str] = &[
    // Fields and defaults that GKE has added or changed since.
    "addonsConfig.dnsCacheConfig", "addonsConfig.nodeReadinessConfig", "anonymousAuthenticationConfig.mode",
    "autoscaling.autoprovisioningNodePoolDefaults", "autoprovisioningNodePoolDefaults.oauthScopes", "config.bootDisk",
    "nodeConfig.bootDisk", "controlPlaneEgress", "enableK8sCertsViaDns", "enableK8sTokensViaDns", "hpaProfile",
    "maxParallelImagePulls", "networkTierConfig", "nodeCreationConfig", "nodeImageConfig",
    "nodePools.networkConfig.subnetwork", "servicesIpv4Cidr", "servicesIpv4CidrBlock", "servicesSecondaryRangeName",
    "monitoringConfig.componentConfig.enableComponents",
    // In v1beta1, or in no published schema.
    "autogke", "ccmConfig", "clusterSecondaryInternalRange", "components", "crossConnectConfig", "identityNamespace",
    "identityProvider", "kspanConfig", "masterMachineType", "nodeMetadata", "restrictedPolicy",
    "runtimeVulnerabilityInsightConfig",
    // Not emulated: a region's real zones, an empty pool's progress, and what GKE adds to a few features.
    "locations", "progress", "progress.metrics", "cloudRunConfig.loadBalancerType", "decryptionKeys", "podRangeInfo",
    "privateEndpointEnforcementEnabled", "privateEndpointSubnetwork", "networkConfig.enablePrivateNodes",
    "gcpPublicCidrsAccessEnabled", "privateClusterConfig.publicEndpoint", "gcePersistentDiskCsiDriverConfig.enabled",
];

#[test]
#[ignore = "needs the recordings in ../shared"]
fn the_emulator_takes_and_refuses_the_updates_that_real_gke_did() {
    let (compared, mut differences) = replay_all("recorded-answers/config-connector-traffic");
    let is_known = |line: &str| KNOWN_DIFFERENCES.iter().any(|field| line.contains(&format!(".{field}: GKE")));
    differences.retain(|line| !is_known(line));
    println!("compared {compared} answers");
    assert!(compared == 298 && differences.is_empty(), "{}", differences.join("\n"));
}
