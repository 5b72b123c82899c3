//! PromQL queries, against a real Prometheus.

use std::{
    net::Ipv4Addr,
    process::{Command, Stdio},
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    http::{HeaderMap, Uri},
    routing::get,
};
use gke_emulator::{Fate, OperationKind::UpgradeNodes};
use gke_rig::{Port, Program};
use serde_json::{Value, json};

use super::stage::{Stage, nodes, workload};
use crate::harness::{CLUSTER, RUNTIME, eventually};

/// Returns its address.
fn serve(router: Router) -> String {
    let listener = RUNTIME.block_on(tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).unwrap();
    let address = listener.local_addr().unwrap().to_string();
    RUNTIME.spawn(axum::serve(listener, router).into_future());
    address
}

#[test]
fn a_query_holds_a_step_while_it_is_unknown_or_out_of_bounds_and_halts_one_that_takes_it_out() {
    let errors = Arc::new(Mutex::new("9"));
    let exported = errors.clone();
    let page = move || format!("errors{{cluster=\"c\",customer=\"secret\"}} {}\n", exported.lock().unwrap());
    let target = serve(Router::new().route("/metrics", get(async move || page())));
    let (folder, port) = (tempfile::tempdir().unwrap(), Port::reserve().unwrap());
    let job = json!({"job_name": "app", "scrape_interval": "500ms", "static_configs": [{"targets": [target]}]});
    std::fs::write(folder.path().join("prometheus.yml"), json!({"scrape_configs": [job]}).to_string()).unwrap();
    let mut command = Command::new(Program::Prometheus.path().unwrap());
    command
        .arg(format!("--web.listen-address={}", port.address()))
        .current_dir(&folder)
        .env_clear()
        .stderr(Stdio::null());
    let _prometheus = gke_rig::spawn(command).unwrap();

    let (stage, _operator) =
        Stage::new(nodes(1), &[&format!("--prometheus=main=http://{}", port.address())], |_, _| Fate::Runs);
    // A client of the runtime's socket, and network policy that only new nodes enforce, fail with every pod Ready.
    let mut agent = workload("DaemonSet", "agent", 1);
    agent["spec"]["template"]["spec"]["volumes"] =
        json!([{"name": "run", "hostPath": {"path": "/run/containerd/containerd.sock"}}]);
    stage.deploy(&agent);
    stage.gke().patch_cluster("c", json!({"networkPolicy": {"enabled": true, "provider": "CALICO"}})).unwrap();
    let warnings = ["DormantChange nodePool/a", "DormantChange nodePool/b", "RuntimeChange agent"];
    assert_eq!(stage.findings(), warnings.map(|it| format!("Warning {it}")));
    let ask = |query: &str, source: &str| json!({"queries": [{"name": "errors", "query": query, "max": 0.5, "source": source}]});
    let cases = [
        ("errors", "other", "--prometheus defines no source"),
        ("sum(", "main", "400: "),
        ("absent_metric", "main", "it has no sample"),
        ("0/0", "main", "a sample is NaN"),
        ("errors[1m]", "main", "neither an instant vector nor a scalar"),
        (r#"errors{cluster="$cluster"}"#, "main", "9 is above 0.5"),
    ];
    for (query, source, words) in cases {
        stage.upgrade(ask(query, source));
        eventually(|| stage.reconciling(CLUSTER, "c", "QueryFailed"), |message| message.contains(words));
    }
    assert_eq!(stage.rollout(), [""; 0]);

    stage.gke().hold(UpgradeNodes);
    *errors.lock().unwrap() = "0.1";
    stage.running("c", UpgradeNodes);
    eventually(
        || stage.status(CLUSTER, "c")["verification"]["queries"].take(),
        |it| *it == json!([{"name": "errors", "value": "0.1"}]),
    );
    *errors.lock().unwrap() = "3";
    assert!(stage.stalled(CLUSTER, "c", "VerificationFailed").contains("query errors (3 is above 0.5)"));
    eventually(|| stage.writes(), |writes| writes.iter().any(|write| write.contains(":cancel")));
    assert!(!stage.get(CLUSTER, "c").to_string().contains("secret"));
}

#[test]
fn googles_token_goes_only_to_managed_prometheus_and_a_tenant_reaches_only_its_sources() {
    let calls = Arc::new(Mutex::new(Vec::new()));
    let seen = calls.clone();
    let server = serve(Router::new().fallback(async move |uri: Uri, headers: HeaderMap| {
        seen.lock().unwrap().push((uri.path().to_owned(), headers.contains_key("authorization")));
        json!({"status": "success", "data": {"resultType": "scalar", "result": [0, "0"]}}).to_string()
    }));
    let (stage, operator) = Stage::new(nodes(1), &[], |_, _| Fate::Runs);
    drop(operator);
    let tenants = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &tenants,
        json!([{"namespaces": [stage.namespace], "projects": ["acme"], "prometheus": ["ours"]}]).to_string(),
    )
    .unwrap();
    let _operator = stage.start(&[
        &format!("--tenants={}", tenants.path().display()),
        &format!("--monitoring-endpoint=http://{server}"),
        &format!("--prometheus=ours=http://{server}/ours,theirs=http://{server}/theirs"),
    ]);
    let query = |name: &str, source: Value| json!({"name": name, "query": "0", "min": 0, "source": source});
    stage
        .upgrade(json!({"queries": [query("a", Value::Null), query("b", "ours".into()), query("c", "theirs".into())]}));
    assert!(
        stage.reconciling(CLUSTER, "c", "QueryFailed").contains("--tenants does not give this namespace the source")
    );
    let mut calls = calls.lock().unwrap().clone();
    calls.sort();
    calls.dedup();
    let managed = "/v1/projects/acme/location/global/prometheus/api/v1/query";
    assert_eq!(calls, [("/ours/api/v1/query".to_owned(), false), (managed.to_owned(), true)]);
}
