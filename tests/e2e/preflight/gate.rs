//! The operator holds a due step while a finding blocks it.

use gke_rig::{ControlPlane, Port, Program};
use serde_json::json;

use super::{
    apps::{SPREAD, app},
    site::{Site, ZONE, budget, node, summarise},
};
use crate::{
    harness::{CLUSTER, Operator, POOL, Plane, Scene, eventually},
    steps::{V33, establish, in_seconds, regular, small},
};

/// Cluster `c` at 1.32, whose pool `a` has a pod that its budget will never let go.
fn blocked() -> (Site, Operator) {
    let site = Site::new();
    let operator = site.start();
    let cluster = regular("c", json!({"location": ZONE, "rollout": {"preflight": {}}}));
    establish(&site, &[small("a", json!({})), small("b", json!({})), cluster]);
    site.wait_for(CLUSTER, "c", "Upgradeable", "True", Some("PreflightPassed"));
    site.plant(&[node("a1", json!({})), node("a2", json!({})), budget("db", "db", json!({"maxUnavailable": 0}))]);
    site.deploy(&[app("db", SPREAD)]);
    (site, operator)
}

#[track_caller]
fn finds(site: &Site, expected: &[&str]) {
    eventually(|| summarise(&site.status(CLUSTER, "c")["findings"], &site.namespace), |found| found == expected);
}

fn lists_of_pods(site: &Site) -> usize {
    site.plane.rig.audit().unwrap().iter().filter(|it| it.user.ends_with(":google") && it.resource == "pods").count()
}

#[test]
fn a_finding_holds_the_first_step_whatever_run_now_says_stalls_and_clears_once_mended() {
    let (site, operator) = blocked();
    let at_rest = lists_of_pods(&site);
    site.full_pass("c");
    assert_eq!(lists_of_pods(&site), at_rest);
    // A day later, it is known before any upgrade is asked for.
    let mut status = site.status(CLUSTER, "c");
    status["memory"]["preflight"]["nextRead"] = json!(in_seconds(-1));
    site.replace_status(CLUSTER, "c", &status);
    site.wait_for(CLUSTER, "c", "Upgradeable", "False", Some("PreflightFailed"));
    site.ready(CLUSTER, "c");

    site.edit(CLUSTER, "c", json!({"version": "1.33"}));
    site.annotate(CLUSTER, "c", "run-now", Some("1.33"));
    assert!(site.reconciling(CLUSTER, "c", "PreflightFailed").contains("/db to be mended, or accepted"));
    site.wait_for(CLUSTER, "c", "Upgradeable", "False", Some("PreflightFailed"));
    finds(&site, &["Blocking BlockingBudget db"]);
    let is_metric =
        |line: &str| line.starts_with("gke_operator_preflight_findings") && line.ends_with(r#"severity="Blocking"} 1"#);
    eventually(|| operator.fetch("/metrics").1, |page| page.lines().any(is_metric));
    let mut status = site.status(CLUSTER, "c");
    status["memory"]["problems"]["PreflightFailed/"] = "2020-01-01T00:00:00Z".into();
    site.replace_status(CLUSTER, "c", &status);
    site.stalled(CLUSTER, "c", "PreflightFailed");
    assert_eq!(site.writes(), [""; 0]);

    // Steps that the finding does not bear on go ahead, though the plan has them behind the one that is held.
    site.change(POOL, "b", json!({"version": "1.32", "config": {"imageType": "UBUNTU_CONTAINERD"}}));
    site.kubectl_here(&["patch", "pdb", "db", "--type=merge", "--patch", r#"{"spec":{"maxUnavailable":1}}"#]);
    site.pool_reaches("a", V33);
    site.wait_for(CLUSTER, "c", "Upgradeable", "True", Some("PreflightPassed"));
    finds(&site, &[]);
}

#[test]
fn a_path_is_checked_once_while_another_gate_holds_it_and_an_acceptance_expires() {
    let (site, _operator) = blocked();
    let accept = |until| {
        let entry = json!({"check": "BlockingBudget", "object": format!("{}/db", site.namespace), "until": until, "reason": "tested"});
        site.edit(CLUSTER, "c", json!({"rollout": {"preflight": {"accept": [entry]}}}));
    };
    site.edit(CLUSTER, "c", json!({"version": "1.33", "rollout": {"approval": "Manual"}}));
    finds(&site, &["Blocking BlockingBudget db"]);
    site.reconciling(CLUSTER, "c", "WaitingForApproval");
    site.full_pass("c");
    let reads = lists_of_pods(&site);
    site.full_pass("c");
    assert_eq!(lists_of_pods(&site), reads);

    accept(in_seconds(8));
    finds(&site, &["Accepted BlockingBudget db"]);
    site.wait_for(CLUSTER, "c", "Upgradeable", "True", Some("PreflightPassed"));
    finds(&site, &["Blocking BlockingBudget db"]);
    site.annotate(CLUSTER, "c", "approve", Some("1.33"));
    site.reconciling(CLUSTER, "c", "PreflightFailed");
    assert_eq!(site.writes(), [""; 0]);

    accept(in_seconds(3600));
    site.pool_reaches("a", V33);
    assert_eq!(
        site.status(CLUSTER, "c")["history"].as_array().unwrap().last().unwrap()["acceptedFindings"],
        json!([format!("BlockingBudget {}/db: tested", site.namespace)])
    );
}

#[test]
fn each_step_is_checked_again_and_warn_holds_none() {
    let (site, _operator) = blocked();
    site.kubectl_here(&["delete", "pdb", "db"]);
    site.gke().hold(gke_emulator::OperationKind::UpgradeMaster);
    site.edit(CLUSTER, "c", json!({"version": "1.33"}));
    site.running("c", gke_emulator::OperationKind::UpgradeMaster);
    site.plant(&[budget("db", "db", json!({"maxUnavailable": 0}))]);
    site.gke().release();
    site.reconciling(POOL, "a", "PreflightFailed");
    assert_eq!(site.writes().len(), 1);

    site.edit(CLUSTER, "c", json!({"rollout": {"preflight": {"mode": "Warn"}}}));
    site.pool_reaches("a", V33);
}

#[test]
fn a_budget_on_a_pool_that_will_not_roll_holds_nothing() {
    let (site, _operator) = blocked();
    site.change(POOL, "a", json!({"version": "1.32"}));
    site.change(CLUSTER, "c", json!({"version": "1.33"}));
    site.pool_reaches("b", V33);
}

#[test]
fn cgroup_v1_blocks_until_the_same_plan_changes_it_first() {
    let site = Site::new();
    let _operator = site.start();
    let mode = |mode| json!({"config": {"linuxNodeConfig": {"cgroupMode": mode}}});
    let cluster = regular("c", json!({"location": ZONE, "version": "1.34", "rollout": {"preflight": {}}}));
    establish(&site, &[small("a", mode("CGROUP_MODE_V1")), cluster]);
    site.edit(CLUSTER, "c", json!({"version": "1.35"}));
    site.reconciling(CLUSTER, "c", "PreflightFailed");
    finds(&site, &["Blocking RemovedFeature nodePool/a"]);

    site.edit(POOL, "a", mode("CGROUP_MODE_V2"));
    site.ready(CLUSTER, "c");
    site.assert_history(&["CreateCluster", "UpgradeNodes a", "UpgradeMaster 1.35", "UpgradeNodes a 1.35"]);
}

#[test]
fn a_cluster_that_cannot_be_read_holds_a_due_step_until_run_now() {
    let (scene, nobody) = (Scene::new(), Port::reserve().unwrap());
    scene.gke().set_address("c", &nobody.address().to_string(), "");
    let _operator = scene.operator(&[]);
    establish(&scene, &[regular("c", json!({"rollout": {"preflight": {}}}))]);
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    assert!(scene.reconciling(CLUSTER, "c", "ClusterUnreachable").contains(&nobody.address().to_string()));
    scene.wait_for(CLUSTER, "c", "Upgradeable", "Unknown", Some("ClusterUnreachable"));
    assert_eq!(scene.writes(), [""; 0]);
    scene.annotate(CLUSTER, "c", "run-now", Some("1.33"));
    scene.ready(CLUSTER, "c");
}

#[test]
fn an_api_that_was_really_called_blocks_the_minor_that_removes_it_and_no_earlier_one() {
    let site = Site::on(Plane::on(ControlPlane::start_with(Program::OldApiServer).unwrap()));
    let _operator = site.start();
    establish(&site, &[regular("c", json!({"location": ZONE, "version": "1.30", "rollout": {"preflight": {}}}))]);
    // This one is deprecated, and no release is set to remove it.
    drop(site.plane.rig.kubectl(&["get", "--raw", "/api/v1/componentstatuses/none"], "").unwrap());
    assert!(
        site.kubectl_here(&["get", "--raw", "/metrics"]).contains(r#"removed_release="",resource="componentstatuses""#)
    );
    assert_eq!(site.findings("1.35"), [""; 0]);
    site.kubectl_here(&["get", "--raw", "/apis/flowcontrol.apiserver.k8s.io/v1beta3/flowschemas"]);

    site.change(CLUSTER, "c", json!({"version": "1.31"}));
    site.edit(CLUSTER, "c", json!({"version": "1.32"}));
    assert!(
        site.reconciling(CLUSTER, "c", "PreflightFailed")
            .contains("1.32 removes this API. Calls since the API server started: 1.")
    );
    finds(&site, &["Blocking RemovedApi flowcontrol.apiserver.k8s.io/v1beta3/flowschemas"]);
    assert_eq!(site.writes().len(), 1);

    let mut status = site.status(CLUSTER, "c");
    status["memory"]["preflight"]["removedApis"]["flowcontrol.apiserver.k8s.io/v1beta3/flowschemas"]["since"] =
        json!(in_seconds(-3601));
    site.replace_status(CLUSTER, "c", &status);
    site.ready(CLUSTER, "c");
}

#[test]
fn a_replacement_that_would_take_nodes_into_a_blocked_minor_is_held() {
    let (site, _operator) = blocked();
    site.kubectl_here(&["delete", "pdb", "db"]);
    site.deploy(&[app("git", &["a1"]).mounting("code", "/code", &json!({"gitRepo": {"repository": "repo"}}))]);
    site.gke().patch_cluster("c", json!({"currentMasterVersion": V33})).unwrap();
    site.edit(POOL, "a", json!({"replacement": "CreateBeforeDelete", "config": {"preemptible": true}}));
    assert!(site.reconciling(POOL, "a", "PreflightFailed").contains("Next: create pool a-"));
    assert_eq!(site.writes(), [""; 0]);
}

#[test]
fn a_budget_holds_no_new_zone_and_a_held_canary_is_not_overtaken() {
    let (site, _operator) = blocked();
    site.change(POOL, "a", json!({"locations": [ZONE, "us-east4-b"]}));
    site.edit(CLUSTER, "c", json!({"suspend": true}));
    for (name, order) in [("a", 0), ("b", 1)] {
        site.edit(POOL, name, json!({"rolloutOrder": order, "config": {"imageType": "UBUNTU_CONTAINERD"}}));
        site.reconciling(POOL, name, "Suspended");
    }
    site.edit(CLUSTER, "c", json!({"suspend": false}));
    site.reconciling(POOL, "a", "PreflightFailed");
    site.reconciling(POOL, "b", "WaitingForPool");
    assert_eq!(site.writes().len(), 1);
}
