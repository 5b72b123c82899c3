//! Replays traffic recorded from real GKE, and holds the emulator to the recorded answers.

use std::fs;
use std::path::Path;

use gke_emulator::{Channel, Method, Request, Version};
use serde_json::Value;

use crate::support::{Client, empty};

/// Only in v1beta1, which the recordings speak.
const BETA_ONLY: [&str; 4] = ["master", "privateCluster", "clusterTelemetry", "protectConfig"];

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
    let cluster =
        exchanges.iter().map(|exchange| &exchange["response"]).find(|body| body["masterAuth"].is_object()).unwrap();
    let version = Version::parse(cluster["initialClusterVersion"].as_str().unwrap()).unwrap();
    let offer = gke.catalogue_mut().channel_mut(Channel::named(cluster["releaseChannel"]["channel"].as_str().unwrap()));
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
        let mut ours = gke.send(Request::new(method, path, exchange["request"].clone()));
        assert_eq!(ours.status, exchange["status"], "{} #{index}: {}", file.display(), ours.body);
        if method != Method::Get {
            operation = ours.body["name"].as_str().unwrap().into();
            number = ours.body["selfLink"].as_str().unwrap().split('/').nth(5).unwrap().into();
        }
        let real =
            exchange["response"].to_string().replace("${operationID}", &operation).replace("${projectNumber}", &number);
        let mut real: Value = serde_json::from_str(&real).unwrap();
        if method != Method::Get {
            // GKE sometimes answers after the operation has left PENDING.
            for answer in [&mut real, &mut ours.body] {
                answer["progress"].take();
                if answer["targetLink"].to_string().contains("/nodePools/") {
                    answer["status"].take();
                }
            }
        }
        let kind = real["operationType"].as_str().unwrap_or_default();
        compare(&format!("{} #{index} {kind}", file.file_stem().unwrap().display()), &real, &ours.body, differences);
        compared += 1;
    }
    compared
}

#[test]
#[ignore = "needs the recordings in ../shared"]
fn the_emulator_answers_as_real_gke_did() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/recorded");
    let files = fs::read_dir(&folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut differences = Vec::new();
    let compared: usize = files.map(|file| replay(&file.unwrap().path(), &mut differences)).sum();
    println!("compared {compared} answers");
    assert!(compared > 0 && differences.is_empty(), "{}", differences.join("\n"));
}
