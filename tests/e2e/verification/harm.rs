//! The failures that upgrades have caused on real GKE, and the ways back.

use std::time::Duration;

use gke_emulator::Fate;
use kube::ResourceExt;
use serde_json::{Value, json};

use super::stage::{Stage, budget, nodes, on_the_new_version, workload};
use crate::{
    harness::{CLUSTER, POOL, eventually},
    steps::{V32, V33, regular},
};

const UP: [&str; 2] = ["UpgradeMaster 1.33", "UpgradeNodes a 1.33"];
const HELPED: &str = "all is well again";
const DID_NOT_HELP: &str = "going back did not help";

fn rollback() -> Value {
    json!({"onFailure": "Rollback"})
}

/// Upgrades, and checks that it ends in pool `a`, undone once, with all these words in the message.
#[track_caller]
fn is_stopped_and_undone(stage: &Stage, outcome: &str, words: &[&str]) {
    stage.upgrade(rollback());
    stage.verified_says(outcome);
    let message = stage.stalled(CLUSTER, "c", "VerificationFailed");
    assert!(
        words.iter().chain(&["To try again: `gke-operator retry c -n"]).all(|it| message.contains(it)),
        "{message}"
    );
    stage.full_pass("c");
    assert_eq!(stage.rollout(), [UP[0], UP[1], "UpgradeNodes a 1.32"]);
}

#[test]
fn a_volume_that_will_not_mount_on_the_new_version_is_rolled_back_and_stalls_until_no_spec_asks_for_that_version() {
    let (stage, operator) = Stage::new(nodes(1), &[], on_the_new_version(Fate::Waits("ContainerCreating")));
    let mut git = workload("Deployment", "git", 1);
    git["spec"]["template"]["spec"]["volumes"] = json!([{"name": "code", "gitRepo": {"repository": "repo"}}]);
    stage.deploy(&git);
    stage.foresees("Blocking RemovedFeature git");
    is_stopped_and_undone(&stage, HELPED, &["Deployment test-", "/git", "ContainerCreating"]);
    assert!(
        operator
            .fetch("/metrics")
            .1
            .lines()
            .any(|it| it.starts_with("gke_operator_verification_failed") && it.ends_with(" 1"))
    );

    stage.gke().offer_version(gke_emulator::Channel::Regular, "1.33.99-gke.1").unwrap();
    stage.edit(CLUSTER, "c", json!({"version": "1.33.99"}));
    stage.stalled(CLUSTER, "c", "VerificationFailed");
    stage.edit(CLUSTER, "c", json!({"version": "1.33"}));
    stage.edit(POOL, "a", json!({"version": "1.32"}));
    stage.full_pass("c");
    stage.stalled(CLUSTER, "c", "VerificationFailed");
    stage.change(POOL, "b", json!({"version": "1.32"}));
    stage.ready(CLUSTER, "c");
    stage.verified_says("It stays failed until a retry");
    assert_eq!((&stage.rollout()[3..], stage.halt_label().as_deref()), (&[][..], Some("nodes-1-33")));
}

#[test]
fn a_pod_that_is_killed_for_memory_again_and_again_is_rolled_back_through_restarts_of_the_operator() {
    let (stage, mut operator) = Stage::new(nodes(1), &[], on_the_new_version(Fate::Restarts("OOMKilled")));
    stage.deploy(&workload("StatefulSet", "jvm", 1));
    stage.upgrade(rollback());
    let moments = ["upgrade pool a", "Down for", "Going back", "remains to be seen"];
    for (moment, later) in (0..moments.len()).map(|index| (moments[index], &moments[index..])) {
        let status = || stage.status(CLUSTER, "c")["conditions"].to_string();
        eventually(status, |status| later.iter().chain([&HELPED]).any(|words| status.contains(words)));
        drop(operator);
        println!("killed at {moment:?}");
        operator = stage.start(&[]);
    }
    assert!(stage.verified_says(HELPED).contains("OOMKilled"));
    assert_eq!(stage.rollout(), [UP[0], UP[1], "UpgradeNodes a 1.32"]);
}

#[test]
fn a_webhook_with_no_endpoints_refuses_every_new_pod() {
    let (stage, _operator) = Stage::new(nodes(1), &[], |_, _| Fate::Runs);
    stage.deploy(&workload("Deployment", "web", 1));
    // There is no such Service, so the API server dials nothing.
    let webhook = json!({
        "name": "policy.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"], "failurePolicy": "Fail",
        "clientConfig": {"service": {"namespace": stage.namespace, "name": "absent"}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}],
    });
    let kind = "ValidatingWebhookConfiguration";
    stage.create(&json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": "dead"}, "webhooks": [webhook]}));
    stage.foresees("Blocking BrokenWebhook dead");
    is_stopped_and_undone(&stage, DID_NOT_HELP, &["/web", "failed calling webhook"]);
}

#[test]
fn a_pod_needs_a_label_that_was_set_by_hand() {
    let (stage, _operator) = Stage::new(nodes(1), &[], |_, _| Fate::Runs);
    stage.label_pool_a("disk=fast");
    let mut db = workload("Deployment", "db", 1);
    db["spec"]["template"]["spec"]["nodeSelector"] = json!({"disk": "fast"});
    stage.deploy(&db);
    stage.foresees("Warning LostNodeLabel db");
    is_stopped_and_undone(&stage, DID_NOT_HELP, &["/db", "Unschedulable"]);
}

#[test]
fn a_daemon_set_falls_to_no_pods() {
    let (stage, _operator) = Stage::new(nodes(1), &[], |_, _| Fate::Runs);
    stage.label_pool_a("agent=on");
    let mut agent = workload("DaemonSet", "agent", 1);
    agent["spec"]["template"]["spec"]["nodeSelector"] = json!({"agent": "on"});
    stage.deploy(&agent);
    stage.foresees("Warning LostNodeLabel agent");
    is_stopped_and_undone(
        &stage,
        DID_NOT_HELP,
        &["DaemonSet test-", "does not run on the nodes that replaced its own"],
    );
}

#[test]
fn a_volumes_driver_is_missing_from_new_nodes() {
    let (stage, _operator) = Stage::new(nodes(1), &[], |_, _| Fate::Runs);
    // A CSI driver labels the nodes that it runs on, and its volumes select that label.
    stage.label_pool_a("topology.gke.io/zone=us-east4-a");
    let affinity = json!({"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "topology.gke.io/zone", "operator": "Exists"}]}]}});
    let (size, modes) = (json!({"storage": "1Gi"}), json!(["ReadWriteOnce"]));
    let volume = json!({"capacity": size, "accessModes": modes, "csi": {"driver": "pd.csi.storage.gke.io", "volumeHandle": "data"}, "nodeAffinity": affinity});
    stage
        .create(&json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "data"}, "spec": volume}));
    let claim = json!({"accessModes": modes, "resources": {"requests": size}, "volumeName": "data"});
    stage.create(
        &json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": claim}),
    );
    let mut db = workload("StatefulSet", "db", 1);
    db["spec"]["template"]["spec"]["volumes"] =
        json!([{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]);
    stage.deploy(&db);
    stage
        .gke()
        .patch_cluster("c", json!({"addonsConfig": {"gcePersistentDiskCsiDriverConfig": {"enabled": false}}}))
        .unwrap();
    stage.foresees("Warning DormantChange db");
    is_stopped_and_undone(&stage, DID_NOT_HELP, &["StatefulSet test-", "Unschedulable"]);
}

#[test]
fn an_image_was_cached_only_on_the_old_node() {
    let pulls = |_: &_, node: &k8s_openapi::api::core::v1::Node| {
        if node.labels().contains_key("cached") { Fate::Runs } else { Fate::Waits("ImagePullBackOff") }
    };
    let (stage, _operator) = Stage::new(nodes(1), &[], pulls);
    stage.label_pool_a("cached=true");
    stage.deploy(&workload("Deployment", "legacy", 1));
    is_stopped_and_undone(&stage, DID_NOT_HELP, &["/legacy", "ImagePullBackOff"]);
}

#[test]
fn a_running_roll_is_cancelled_and_status_names_the_budget_that_delays_the_way_back() {
    // A pod that runs, and is unready, cannot be evicted while its budget is not met.
    let (stage, _operator) = Stage::new(nodes(3), &[], on_the_new_version(Fate::Restarts("Error")));
    stage.deploy(&workload("Deployment", "web", 3));
    stage.gke().hold(gke_emulator::OperationKind::UpgradeNodes);
    stage.upgrade(rollback());
    let down = eventually(
        || stage.status(CLUSTER, "c")["verification"]["down"].get(0).cloned().unwrap_or_default(),
        |down| !down.is_null(),
    );
    assert!(down["object"].as_str().unwrap().ends_with("/web"), "{down}");
    stage.create(&budget("web", 0));
    stage.verified_says(&format!(
        "Going back, delayed by PodDisruptionBudget {}/web (it keeps pod web-",
        stage.namespace
    ));

    stage.kubectl_here(&["delete", "pdb", "web"]);
    stage.gke().release();
    stage.verified_says(HELPED);
    assert_eq!(stage.rollout(), [UP[0], UP[1], "UpgradeNodes a"]);
    assert_eq!(stage.status(POOL, "a")["version"], V32);
}

#[test]
fn a_blocked_drain_halts_and_is_never_rolled_back_and_retry_goes_on() {
    let (stage, _operator) = Stage::new(nodes(1), &[], |_, _| Fate::Runs);
    stage.create(&budget("db", 0));
    stage.deploy(&workload("Deployment", "db", 1));
    stage.foresees("Blocking BlockingBudget db");
    stage.upgrade(rollback());
    assert!(stage.verified_says("Blocking a drain for").contains("0/1 nodes"));
    let message = stage.stalled(CLUSTER, "c", "VerificationFailed");
    assert!(message.contains("PodDisruptionBudget") && message.contains("The rollout is halted"), "{message}");
    eventually(|| stage.writes(), |writes| writes.iter().any(|write| write.contains(":cancel")));
    // GKE finishes the node that it has begun.
    stage.kubectl_here(&["delete", "pdb", "db"]);
    eventually(|| stage.gke().is_idle(), |idle| *idle);
    stage.full_pass("c");
    assert_eq!(stage.rollout(), UP);

    stage.annotate(CLUSTER, "c", "retry", Some("1"));
    stage.pool_reaches("b", V33);
}

#[test]
fn a_blue_green_roll_is_rolled_back_in_its_soak() {
    let blue_green = json!({"nodeCount": 1, "upgradeSettings": {"strategy": "BLUE_GREEN"}});
    let (stage, _operator) = Stage::new(blue_green, &[], on_the_new_version(Fate::Waits("CrashLoopBackOff")));
    stage.deploy(&workload("Deployment", "web", 1));
    let blue = || stage.kubectl_here(&["get", "nodes", "--selector=cloud.google.com/gke-nodepool=a", "--output=name"]);
    let before = blue();
    stage.upgrade(rollback());
    stage.verified_says(HELPED);
    assert_eq!((stage.rollout(), blue()), ([UP[0], UP[1], "UpgradeNodes a"].map(str::to_owned).into(), before));
}

#[test]
fn a_setting_that_did_harm_can_be_reverted_while_halted() {
    let on_ubuntu = |_: &_, node: &k8s_openapi::api::core::v1::Node| {
        if node.labels()["cloud.google.com/gke-os-distribution"] == "ubuntu" {
            Fate::Waits("RunContainerError")
        } else {
            Fate::Runs
        }
    };
    let (stage, _operator) = Stage::new(nodes(1), &[], on_ubuntu);
    stage.deploy(&workload("Deployment", "web", 1));
    stage.verify(rollback());
    stage.edit(POOL, "a", json!({"config": {"imageType": "UBUNTU_CONTAINERD"}}));
    assert!(stage.stalled(POOL, "a", "VerificationFailed").contains("The rollout is halted"));
    stage.edit(POOL, "a", json!({"config": null}));
    stage.stalled(POOL, "a", "VerificationFailed");
    // A third value is no revert, and neither is the old one together with another.
    stage.annotate(CLUSTER, "c", "hold", Some("incident"));
    stage.edit(POOL, "a", json!({"config": {"imageType": "UBUNTU_CONTAINERD", "machineType": "n2-standard-8"}}));
    stage.full_pass("c");
    assert_eq!(stage.rollout(), ["UpgradeNodes a"]);
    stage.edit(POOL, "a", json!({"config": {"imageType": "COS_CONTAINERD", "machineType": null}}));
    stage.ready(CLUSTER, "c");
    stage.kubectl_here(&["wait", "deployment/web", "--for=condition=Available", "--timeout=150s"]);
    assert_eq!(stage.rollout(), ["UpgradeNodes a"; 2]);
}

#[test]
fn harm_from_gkes_own_upgrade_is_not_undone_and_holds_the_later_wave() {
    let (stage, _operator) = Stage::new(
        json!({"nodeCount": 1, "version": "1.32"}),
        &[],
        on_the_new_version(Fate::Waits("CrashLoopBackOff")),
    );
    stage.deploy(&workload("Deployment", "web", 1));
    let after = json!({"rollout": {"after": {"clusterSelector": {"matchLabels": {"stage": "dev"}}}}});
    stage.converge(&[regular("prod", after)]);
    stage.upgrade(rollback());
    stage.pool_reaches("b", V33);
    stage.ready(CLUSTER, "c");

    // The operator is to see the operation before its first node goes, as it would with a node that takes minutes.
    stage.gke().set_duration(gke_emulator::OperationKind::UpgradeNodes, Duration::from_mins(1));
    stage.gke().auto_upgrade_pool("c", "a").unwrap();
    let message = stage.stalled(CLUSTER, "c", "VerificationFailed");
    assert!(message.contains("UPGRADE_NODES on nodePool/a") && message.contains("/web"), "{message}");
    stage.edit(CLUSTER, "prod", json!({"version": "1.33"}));
    stage.says(CLUSTER, "prod", "where a failed verification stops 1.33");
    assert!(!stage.writes().iter().any(|write| write.contains(":cancel") || write.contains(":rollback")));
}

#[test]
fn what_every_drain_does_to_a_lone_node_is_foreseen() {
    let no_surge = json!({"nodeCount": 1, "upgradeSettings": {"maxSurge": 0, "maxUnavailable": 1}});
    let (stage, _operator) = Stage::new(no_surge, &[], |_, _| Fate::Runs);
    let mut cache = workload("Deployment", "cache", 1);
    cache["spec"]["template"]["spec"]["volumes"] = json!([{"name": "data", "emptyDir": {}}]);
    cache["spec"]["template"]["spec"]["containers"][0]["volumeMounts"] =
        json!([{"name": "data", "mountPath": "/data"}]);
    stage.create(&cache);
    stage.deploy(&workload("Deployment", "web", 2));
    let warnings = ["LocalData cache", "ColocatedReplicas web", "NoHeadroom nodePool/a"];
    assert_eq!(stage.findings(), warnings.map(|it| format!("Warning {it}")));
}

#[test]
fn a_move_to_cgroup_v2_that_kills_an_old_runtime_halts() {
    let mode = |mode| json!({"nodeCount": 1, "config": {"linuxNodeConfig": {"cgroupMode": mode}}});
    let on_v2 = |_: &_, node: &k8s_openapi::api::core::v1::Node| {
        if node.labels().contains_key("cgroup-v1") { Fate::Runs } else { Fate::Restarts("OOMKilled") }
    };
    let (stage, _operator) = Stage::new(mode("CGROUP_MODE_V1"), &[], on_v2);
    stage.label_pool_a("cgroup-v1=true");
    stage.deploy(&workload("StatefulSet", "jvm", 1));
    stage.verify(json!({}));
    stage.edit(CLUSTER, "c", json!({"version": "1.35", "rollout": {"preflight": {"enabled": true}}}));
    assert!(stage.reconciling(CLUSTER, "c", "PreflightFailed").contains("RemovedFeature of nodePool/a"));
    stage.edit(CLUSTER, "c", json!({"version": "1.32"}));
    stage.edit(POOL, "a", mode("CGROUP_MODE_V2"));
    assert!(stage.stalled(CLUSTER, "c", "VerificationFailed").contains("OOMKilled"));
}
