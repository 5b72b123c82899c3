//! Probes, metrics and logs.

use std::collections::BTreeSet;

use gke_emulator::TOKEN;
use serde_json::{Value, json};

use super::shipped;
use crate::{
    harness::{CLUSTER, Operator, POOL, PROJECT, REGION, Scene, cluster, eventually, pool},
    steps::regular,
};

fn metric_names(text: &str) -> BTreeSet<&str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.filter(|word| word.starts_with("gke_operator_")).collect()
}

#[test]
fn an_operator_is_alive_but_not_ready_until_it_reaches_the_api_server() {
    let scene = Scene::new();
    let proxy = scene.plane.rig.proxy().unwrap();
    let kubeconfig = scene.plane.rig.service_account_kubeconfig("gke-operator", "gke-operator", Some(&proxy.url()));
    proxy.cut();
    let operator = Operator::start(&scene, |command| {
        command.args(["--namespace", &scene.namespace]).env("KUBECONFIG", kubeconfig.unwrap());
    });

    operator.wait_for_probe("/healthz", 200);
    assert_eq!(operator.fetch("/readyz"), (503, "waiting for the API server\n".to_owned()));
    proxy.restore();
    operator.wait_for_probe("/readyz", 200);
}

#[test]
fn a_scrape_has_every_metric_of_the_alerts_the_dashboard_and_the_manual() {
    let scene = Scene::new();
    let operator = scene.operator(&[]);
    scene.apply(&[pool("c", "a", json!({})), cluster("c", json!({"version": "1.33"}))]);
    // Only a cluster with these has the metrics of gating, pre-flight and approval. None of its steps is disruptive.
    scene.gke().offer_version(gke_emulator::Channel::Regular, "1.99.1-gke.1").unwrap();
    scene.converge(&[regular(
        "gated",
        json!({"version": "1.99", "rollout": {"autoUpgrades": "Gated", "preflight": {}}}),
    )]);
    scene.edit(CLUSTER, "gated", json!({"resourceLabels": {"team": "x"}, "rollout": {"approval": "Always"}}));
    scene.ready(POOL, "a");
    scene.gke().seed_pool("c", json!({"name": "stray", "version": "1.31", "initialNodeCount": 1})).unwrap();

    let object = format!(r#"namespace="{}",name="#, scene.namespace);
    let expected = [
        format!(r#"gke_operator_version_skew_minors{{{object}"c"}} 2"#),
        format!(r#"gke_operator_condition{{kind="GkeCluster",{object}"c",type="Ready"}} 1"#),
        format!(r#"gke_operator_condition{{kind="GkeCluster",{object}"c",type="Converged"}} 1"#),
        format!(r#"gke_operator_condition{{kind="GkeNodePool",{object}"a",type="Stalled"}} 0"#),
        r#"gke_operator_gke_requests_total{method="clusters.create",code="200"} 2"#.to_owned(),
        r#"gke_operator_operation_duration_seconds_count{type="CREATE_CLUSTER",result="succeeded"} 2"#.to_owned(),
        r#"gke_operator_operation_duration_seconds_count{type="UPGRADE_MASTER",result="failed"} 0"#.to_owned(),
        format!(
            r#"gke_operator_cluster_info{{{object}"c",project="{PROJECT}",location="{REGION}",channel="STABLE",version="1.33.11-gke.1013000"}} 1"#
        ),
        format!(r#"gke_operator_ready_reason{{kind="GkeCluster",{object}"gated",reason="WaitingForApproval"}} 1"#),
    ];
    let scrape = || operator.fetch("/metrics").1;
    let page = eventually(scrape, |page| expected.iter().all(|sample| page.lines().any(|line| line == sample)));
    let samples = page.lines().filter(|line| !line.starts_with('#')).collect::<Vec<_>>().join("\n");
    for file in ["deploy/monitoring/alerts.yaml", "deploy/monitoring/dashboard.json"] {
        let queries = shipped(file);
        let named = metric_names(&queries);
        assert!(!named.is_empty() && named.is_subset(&metric_names(&samples)), "{file}: {named:?}\n{page}");
    }
    let families = page.lines().filter_map(|line| line.strip_prefix("# TYPE "));
    let families = families.map(|family| family.replace(" counter", "_total")).collect::<Vec<_>>().join("\n");
    assert_eq!(metric_names(&shipped("docs/monitoring.md")), metric_names(&families));
    let mut released = page.lines().filter(|line| !line.starts_with("gke_operator_cluster_info"));
    assert!(!released.any(|line| [PROJECT, REGION, "operation-"].iter().any(|it| line.contains(it))), "{page}");

    scene.delete(POOL, "a");
    scene.delete(CLUSTER, "c");
    scene.delete(CLUSTER, "gated");
    eventually(scrape, |page| page.contains("gke_operator_leader 1") && !page.contains(&object));
}

#[test]
fn the_log_is_json_that_names_the_object_and_never_the_token() {
    let scene = Scene::new();
    let operator = Operator::start(&scene, |command| {
        command.args(["--namespace", &scene.namespace]).env("RUST_LOG", "debug");
    });
    scene.apply(&[pool("c", "a", json!({})), cluster("c", json!({}))]);
    scene.ready(CLUSTER, "c");

    let kubeconfig: Value =
        serde_saphyr::from_str(&std::fs::read_to_string(&scene.plane.operator_kubeconfig).unwrap()).unwrap();
    let tokens = [TOKEN, kubeconfig["users"][0]["user"]["token"].as_str().unwrap()];
    let log = operator.log();
    assert!(!log.iter().any(|line| tokens.iter().any(|token| line.contains(token))));
    let entries: Vec<Value> = log.iter().map(|line| serde_json::from_str(line).expect(line)).collect();
    assert!(entries.iter().all(|entry| entry["timestamp"].is_string() && entry["level"].is_string()));
    assert!(entries.iter().any(|entry| entry["level"] == "DEBUG" && entry["message"] == "called Google"));
    let started = entries.iter().find(|entry| entry["message"].as_str().is_some_and(|it| it.starts_with("started to")));
    let started = started.unwrap();
    assert_eq!(started["operation"], scene.gke().operations()[0].name);
    assert!(started["span"].to_string().contains(&scene.namespace), "{started}");
}

#[test]
fn each_alert_links_to_a_part_of_the_manual() {
    let alerts = shipped("deploy/monitoring/alerts.yaml");
    let links: Vec<_> = alerts.lines().filter_map(|line| line.trim().strip_prefix("runbook_url: ")).collect();
    assert_eq!(links.len(), alerts.matches("- alert: ").count());
    for link in links {
        let (page, anchor) = link.split_once('#').unwrap_or((link, ""));
        let anchor_of = |heading: &str| {
            heading.trim_start_matches(['#', ' ']).to_lowercase().replace(['\'', ',', '.'], "").replace(' ', "-")
        };
        assert!(
            shipped(page)
                .lines()
                .filter(|line| line.starts_with('#'))
                .any(|it| anchor.is_empty() || anchor_of(it) == anchor),
            "{link}"
        );
    }
}
