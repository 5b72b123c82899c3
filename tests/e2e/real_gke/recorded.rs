//! Clusters and version lists as real GKE reported them, from 2019 on.

use std::{
    fs,
    net::Ipv4Addr,
    path::Path,
    sync::{Arc, Mutex},
};

use axum::{Router, http::Uri};
use serde_json::{Value, json};

use super::command;
use crate::harness::RUNTIME;

/// Each file's name and content.
fn answers() -> Vec<(String, Value)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/recorded-answers");
    let files = walkdir::WalkDir::new(root).sort_by_file_name().into_iter().map(|file| file.unwrap().into_path());
    let read = |file: &Path| serde_json::from_str(&fs::read_to_string(file).unwrap()).unwrap();
    let files = files.filter(|file| file.extension().is_some_and(|it| it == "json"));
    files.map(|file| (file.display().to_string(), read(&file))).collect()
}

/// Serves one cluster, or none, and one server config. Returns the URL.
fn serve(shown: Arc<Mutex<(Value, Value)>>) -> String {
    let answer = async move |uri: Uri| {
        let (cluster, config) = shown.lock().unwrap().clone();
        let (status, body) = match uri.path() {
            path if path.ends_with("/clusters") => (200, json!({"clusters": [cluster]})),
            path if path.ends_with("/serverConfig") => (200, config),
            path if path.ends_with("/operations") || path.ends_with("UpgradeInfo") => (200, json!({})),
            path if path.contains("/instanceGroupManagers/") || cluster.is_null() => {
                (404, json!({"error": {"message": "Not found."}}))
            }
            _ => (200, cluster),
        };
        (axum::http::StatusCode::from_u16(status).unwrap(), body.to_string())
    };
    let listener = RUNTIME.block_on(tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    RUNTIME.spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
    url
}

#[test]
#[ignore = "needs the recordings in ../shared"]
fn every_recorded_cluster_exports_and_plans_to_nothing() {
    let shown = Arc::new(Mutex::new((Value::Null, json!({}))));
    let url = serve(shown.clone());
    let clusters: Vec<_> = answers().into_iter().filter(|(_, body)| body["currentMasterVersion"].is_string()).collect();
    let mut remaining = Vec::new();
    for (file, cluster) in &clusters {
        shown.lock().unwrap().0 = cluster.clone();
        let export = gke_rig::run(command(&url, &["export", "--project", "acme"]), "").unwrap();
        let plan = gke_rig::run(command(&url, &["plan", "-f", "-"]), &export.stdout).unwrap();
        assert!(export.status.success() && plan.stderr.is_empty(), "{file}: {}{}", export.stderr, plan.stderr);
        if plan.status.code() != Some(0) {
            let steps = plan.stdout.lines().filter(|line| line.starts_with(['~', '+', '-', '!']));
            let steps = steps.filter(|line| !line.ends_with("label the cluster as ours"));
            remaining.extend(steps.map(|line| format!("{}: {line:.44}", file.rsplit('/').next().unwrap())));
        }
    }
    // Neither is about a setting: one cluster's creation had failed, and one pool was behind its control plane.
    assert_eq!(
        remaining,
        [
            "cluster-1-2024-06.json: ! ClusterError: GKE reports the cluster as u",
            "simple-regional-private-2023-01.json: ~ 2. upgrade pool pool-01 to 1.25.5-gke.1500",
        ]
    );
    assert_eq!(clusters.len(), 107);
}

#[test]
#[ignore = "needs the recordings in ../shared"]
fn a_new_cluster_gets_the_default_of_every_recorded_server_config() {
    let shown = Arc::new(Mutex::default());
    let url = serve(Arc::clone(&shown));
    let configs: Vec<_> = answers().into_iter().filter(|(_, body)| body["validMasterVersions"].is_array()).collect();
    for (file, config) in &configs {
        *shown.lock().unwrap() = (Value::Null, config.clone());
        for channel in config["channels"].as_array().unwrap() {
            let spec = json!({"releaseChannel": {"channel": channel["channel"]}});
            let manifest = crate::harness::cluster("c", spec).to_string();
            let plan = gke_rig::run(command(&url, &["plan", "-f", "-"]), &manifest).unwrap();
            let expected = format!("create the cluster at {}", channel["defaultVersion"].as_str().unwrap());
            assert!(plan.stdout.contains(&expected), "{file}: {}{}", plan.stdout, plan.stderr);
        }
    }
    assert_eq!(configs.len(), 6);
}
