//! The example and `deploy/argocd` under the real Argo CD. `tools/check-argocd` runs these.

mod app;
mod server;

use std::net::Ipv4Addr;

use axum::{Router, routing::post};
use base64::{Engine, prelude::BASE64_STANDARD};
use gke_emulator::{
    Config,
    OperationKind::{CreateCluster, UpgradeNodes},
};
use gke_rig::ControlPlane;
use serde_json::{Value, json};

use self::{app::App, server::ARGO};
use super::{authority_of, objects, shipped};
use crate::{
    harness::{CLUSTER, POOL, RUNTIME, Scene, eventually, family, pool},
    steps::{V32, V33, freeze},
};

/// Has Argo CD's Google login give a token that `target` accepts, as GKE's clusters accept Google's.
fn sign_in_to(target: &ControlPlane) {
    let token = target.token_with_role("argocd", "cluster-admin").unwrap();
    let answer = json!({"access_token": token, "token_type": "Bearer", "expires_in": 3600}).to_string();
    let router = Router::new().route("/token", post(async move || ([("content-type", "application/json")], answer)));
    let listener = RUNTIME.block_on(tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).unwrap();
    let uri = format!("http://{}/token", listener.local_addr().unwrap());
    RUNTIME.spawn(axum::serve(listener, router).into_future());
    let login = json!({"type": "authorized_user", "client_id": "c", "client_secret": "s", "refresh_token": "r", "token_uri": uri});
    std::fs::write(ARGO.google_login(), login.to_string()).unwrap();
}

/// With nothing left between their deletion and GKE's.
fn confirmed(mut objects: Vec<Value>) -> Vec<Value> {
    for object in &mut objects {
        object["metadata"]["annotations"] = json!({"gke-operator.dev/confirm-deletion": "true"});
    }
    objects
}

/// Cluster `c` at 1.32, whose steps need approval, and its pools. The cluster comes last.
fn gated(pools: &[&str]) -> Vec<Value> {
    let mut objects = confirmed(family("1.32", pools, "Delete"));
    objects[pools.len()]["spec"]["rollout"]["approval"] = "Manual".into();
    for object in &mut objects {
        object["metadata"]["labels"] = json!({"from": "git"});
    }
    objects
}

#[test]
#[ignore = "needs Argo CD and a network namespace: run tools/check-argocd"]
fn the_example_creates_a_cluster_and_deploys_into_it() {
    let scene = Scene { namespace: "platform".into(), ..Scene::on(ARGO.plane.clone(), Config::default()) };
    scene.apply_overlay(&json!({"resources": ["deploy/cluster-wide"], "components": ["deploy/components/connection"]}));
    let target = ControlPlane::start().unwrap();
    sign_in_to(&target);
    let authority = BASE64_STANDARD.encode(authority_of(&target));
    scene.gke().set_address("prod", target.url().trim_start_matches("https://"), &authority);
    scene.gke().hold(CreateCluster);
    let app = App::new(scene, &["--argocd-namespace=argocd"]);
    let workload = "{apiVersion: v1, kind: ConfigMap, metadata: {name: shop, namespace: default}}";
    app.repository.write("workloads/common/shop.yaml", workload);
    let mut clusters = objects(&shipped("examples/gitops/clusters/prod.yaml"));
    app.write(&clusters);
    let mut application = app.example("clusters");
    app.create(application.clone());
    app.apply_manifests(&app.example("workloads").to_string());

    app.reconciling(CLUSTER, "prod", "Creating");
    app.is("Synced", "Progressing");
    app.gke().release();
    app.is("Synced", "Healthy");
    eventually(|| target.kubectl(&["get", "configmap", "shop"], "").unwrap(), |it| it.status.success());

    // Argo CD labels the Secret with the cluster's version, and the operator then has reason to write it.
    let auto_label = "argocd.argoproj.io/auto-label-cluster-info";
    let secret = || {
        let list =
            app.kubectl_here(&["get", "secrets", "--namespace=argocd", "--selector=fleet=acme", "--output=json"]);
        serde_json::from_str::<Value>(&list).unwrap()["items"][0].take()
    };
    let mut register = |argo: Value| {
        let patch = json!([{"op": "add", "path": "/spec/connection", "value": {"argoCD": argo}}]);
        application["spec"]["source"]["kustomize"]["patches"][0]["patch"] = patch.to_string().into();
        app.create(application.clone());
    };
    let (labels, version) = (json!({"fleet": "acme", auto_label: "true"}), "argocd.argoproj.io/kubernetes-version");
    register(json!({"labels": labels}));
    eventually(secret, |secret| secret["metadata"]["labels"][version].is_string());
    register(json!({"labels": labels, "project": "default", "annotations": {"region": "east"}}));
    let written = eventually(secret, |secret| secret["metadata"]["annotations"]["region"] == "east");
    assert!(written["metadata"]["labels"][version].is_string(), "{}", written["metadata"]);
    let known = || ARGO.cli(&["cluster", "get", "platform-prod", "--output=json"]).success().unwrap();
    eventually(known, |known| serde_json::from_str::<Value>(known).unwrap()["project"] == "default");

    clusters[0]["spec"]["version"] = "1.99".into();
    app.push(&clusters);
    app.is("Synced", "Degraded");
    app.assert_history(&["CreateCluster"]);
}

#[test]
#[ignore = "needs Argo CD and a network namespace: run tools/check-argocd"]
fn the_gates_actions_survive_self_heal_although_git_holds_older_orders() {
    let mut objects = gated(&["a"]);
    objects[1]["spec"]["maintenancePolicy"] = freeze("NO_UPGRADES");
    let older = ["approve", "run-now", "retry"].map(|key| (format!("gke-operator.dev/{key}"), "p00000000000"));
    objects[1]["metadata"]["annotations"] = Value::from_iter(older);
    let app = App::with(&objects);
    let step = |action, reason| {
        app.act_and_heal(CLUSTER, "c", action);
        app.reconciling(CLUSTER, "c", reason);
        app.assert_history(&["CreateCluster"]);
    };
    objects[1]["spec"]["version"] = "1.33".into();
    app.push(&objects);
    app.reconciling(CLUSTER, "c", "WaitingForApproval");

    step("suspend", "Suspended");
    app.wait(|it| it["resources"].as_array().unwrap().iter().any(|it| it["health"]["status"] == "Suspended"));
    step("resume", "WaitingForApproval");
    step("approve", "WaitingForWindow");
    step("revoke", "WaitingForApproval");
    step("approve", "WaitingForWindow");
    app.act_and_heal(POOL, "a", "retry");
    app.act_and_heal(CLUSTER, "c", "retry");
    app.act_and_heal(CLUSTER, "c", "hold");
    step("run-now", "Held");
    app.act_and_heal(CLUSTER, "c", "release");
    app.is("Synced", "Healthy");
    app.assert_history(&["CreateCluster", "UpgradeMaster 1.33", "UpgradeNodes a 1.33"]);
}

#[test]
#[ignore = "needs Argo CD and a network namespace: run tools/check-argocd"]
fn a_roll_is_cancelled_rolled_back_and_resumed_under_self_heal() {
    let mut objects = gated(&["a"]);
    objects[1]["spec"]["rollout"].as_object_mut().unwrap().remove("approval");
    let app = App::with(&objects);
    let nodes_run = |expected: &[&str]| {
        let versions = || app.gke().cluster("c").unwrap().pool("a").unwrap().node_versions.clone();
        eventually(|| versions().iter().map(ToString::to_string).collect::<Vec<_>>(), |it| it == expected);
    };
    assert!(app.try_act(CLUSTER, "c", "rollback").stderr.contains("no upgrade that can be stopped"));
    app.gke().hold(UpgradeNodes);
    objects[1]["spec"]["version"] = "1.33".into();
    app.push(&objects);
    nodes_run(&[V32, V33]);

    app.act_and_heal(CLUSTER, "c", "cancel");
    assert_eq!(app.get(CLUSTER, "c")["metadata"]["annotations"]["live.gke-operator.dev/cancel"], "1.33");
    app.reconciling(CLUSTER, "c", "UpgradeHalted");
    app.gke().release();
    nodes_run(&[V32, V33]);
    app.act_and_heal(CLUSTER, "c", "rollback");
    nodes_run(&[V32]);
    app.act_and_heal(CLUSTER, "c", "resume-upgrade");
    nodes_run(&[V33]);
    app.is("Synced", "Healthy");
}

#[test]
#[ignore = "needs Argo CD and a network namespace: run tools/check-argocd"]
fn an_approval_that_waits_behind_a_later_wave_has_three_ways_round() {
    let mut objects = gated(&["a"]);
    let wave = json!({"name": "later", "annotations": {"argocd.argoproj.io/sync-wave": "1"}});
    objects.push(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": wave}));
    let app = App::with(&objects);
    let raise = |objects: &mut [Value], minor: &str| {
        objects[1]["spec"]["version"] = minor.into();
        objects[2]["data"] = json!({"minor": minor});
        app.push(objects);
        app.reconciling(CLUSTER, "c", "WaitingForApproval");
    };
    let approve_in_git = |objects: &mut [Value], minor: &str| {
        objects[1]["metadata"]["annotations"]["gke-operator.dev/approve"] = minor.into();
        app.push(objects);
    };
    let reaches = |minor: &str| {
        eventually(|| app.status(POOL, "a"), |status| status["version"].as_str().unwrap().starts_with(minor));
        app.is("Synced", "Healthy");
    };

    raise(&mut objects, "1.33");
    approve_in_git(&mut objects, "1.33");
    app.sync_says("waiting for healthy state");
    assert_eq!(app.get(CLUSTER, "c")["metadata"]["annotations"]["gke-operator.dev/approve"], Value::Null);
    app.cli(&["terminate-op"], &[]).success().unwrap();
    reaches("1.33");

    raise(&mut objects, "1.34");
    app.sync_says("waiting for healthy state");
    app.act(CLUSTER, "c", "approve");
    reaches("1.34");

    for object in &mut objects[..2] {
        object["metadata"]["annotations"]["argocd.gke-operator.dev/healthy-when"] = "Available".into();
    }
    raise(&mut objects, "1.35");
    eventually(|| app.get("ConfigMap", "later"), |later| later["data"]["minor"] == "1.35");
    approve_in_git(&mut objects, "1.35");
    reaches("1.35");
}

#[test]
#[ignore = "needs Argo CD and a network namespace: run tools/check-argocd"]
fn renaming_a_pools_or_a_clusters_object_deletes_nothing() {
    let mut objects = confirmed(family("1.33", &["a"], "Delete"));
    let app = App::with(&objects);
    (objects[0]["metadata"]["name"], objects[0]["spec"]["name"]) = (json!("renamed"), json!("a"));
    app.push(&objects);
    app.gone(POOL, "a");
    app.ready(POOL, "renamed");
    app.is("Synced", "Healthy");

    let owner = app.gke().cluster_json("c").unwrap()["resourceLabels"]["gke-operator-owner"].take();
    objects[0] = pool("prod", "prod-a", json!({"name": "a", "nodeCount": 1, "deletionPolicy": "Delete"}));
    objects[1]["metadata"] = json!({"name": "prod", "annotations": {"gke-operator.dev/take-over": owner}});
    (objects[1]["spec"]["name"], objects[1]["spec"]["adopt"]) = (json!("c"), json!(true));
    app.push(&objects);
    app.gone(CLUSTER, "c");
    app.gone(POOL, "renamed");
    app.is("Synced", "Healthy");
    assert!(!app.writes().iter().any(|write| write.starts_with("DELETE")), "{:?}", app.writes());
}

#[test]
#[ignore = "needs Argo CD and a network namespace: run tools/check-argocd"]
fn a_pruned_pool_is_kept_after_a_revert_and_deleted_only_once_approved() {
    let objects = gated(&["retired", "a"]);
    let app = App::with(&objects);
    let prune = || {
        app.push(&objects[1..]);
        app.reconciling(POOL, "retired", "WaitingForApproval");
    };
    prune();
    app.push(&objects);
    app.is("Synced", "Progressing");
    let terminating = app.get(POOL, "retired")["metadata"].take();
    assert!(terminating["deletionTimestamp"].is_string());

    app.act(POOL, "retired", "keep");
    eventually(|| app.get(POOL, "retired"), |it| it.is_object() && it["metadata"]["uid"] != terminating["uid"]);
    app.ready(POOL, "retired");
    app.is("Synced", "Healthy");
    app.assert_history(&["CreateCluster"]);

    prune();
    app.plans_to_delete("retired");
    assert!(app.try_act(CLUSTER, "c", "approve").stderr.contains("use approve-destroy"));
    assert!(app.try_act(CLUSTER, "c", "run-now").stderr.contains("use run-now-destroy"));
    app.act_and_heal(CLUSTER, "c", "run-now-destroy");
    app.act_and_heal(CLUSTER, "c", "approve-destroy");
    app.gone(POOL, "retired");
    app.is("Synced", "Healthy");
    app.assert_history(&["CreateCluster", "UpgradeNodes retired", "DeleteNodePool retired"]);
}

/// Commits an edit that the API server refuses, and syncs it by force.
fn force_a_refused_edit(app: &App, objects: &mut [Value]) -> gke_rig::Output {
    app.cli(&["set"], &["--sync-policy=none"]).success().unwrap();
    objects.last_mut().unwrap()["spec"]["location"] = "us-west1".into();
    app.push(objects);
    app.wait(|it| it["sync"]["status"] == "OutOfSync");
    // Argo CD will not force a server-side apply, but a sync with any option of its own drops the Application's.
    app.cli(&["sync"], &["--force", "--apply-out-of-sync-only", "--timeout=60"])
}

#[test]
#[ignore = "needs Argo CD and a network namespace: run tools/check-argocd"]
fn even_without_the_guard_a_forced_sync_deletes_nothing() {
    let mut objects = family("1.33", &["a"], "Delete");
    let app = App::with(&objects);
    let others = json!({"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": [app.namespace]});
    let patch = json!({"spec": {"matchResources": {"namespaceSelector": {"matchExpressions": [others]}}}}).to_string();
    app.kubectl_here(&[
        "patch",
        "validatingadmissionpolicybinding/gke-operator-deletion-guard",
        "--type=merge",
        "-p",
        &patch,
    ]);
    force_a_refused_edit(&app, &mut objects);
    app.stalled(CLUSTER, "c", "DeletionNotConfirmed");
    app.assert_history(&["CreateCluster"]);
}

#[test]
#[ignore = "needs Argo CD and a network namespace: run tools/check-argocd"]
fn the_guard_refuses_a_prune_until_it_is_confirmed_and_a_forced_sync() {
    let mut objects = family("1.33", &["retired", "a"], "Delete");
    let app = App::with(&objects);

    app.push(&objects[1..]);
    app.sync_says("confirm-deletion");
    app.assert_history(&["CreateCluster"]);
    app.annotate(POOL, "retired", "confirm-deletion", Some("true"));
    app.gone(POOL, "retired");
    app.is("Synced", "Healthy");

    let output = force_a_refused_edit(&app, &mut objects[1..]);
    assert!(!output.status.success() && output.stdout.contains("confirm-deletion"), "{output:?}");
    assert_eq!(app.get(CLUSTER, "c")["metadata"]["deletionTimestamp"], Value::Null);
    app.assert_history(&["CreateCluster", "UpgradeNodes retired", "DeleteNodePool retired"]);
}
