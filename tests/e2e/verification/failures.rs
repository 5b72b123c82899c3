//! What counts as harm wherever it shows, which step it belongs to, and how long a failure stands.

use gke_emulator::{Fate, OperationKind::UpgradeNodes};
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::ResourceExt;
use serde_json::{Value, json};

use super::stage::{Stage, image, is_new, nodes, on_the_new_version, workload};
use crate::{
    harness::{CLUSTER, POOL, eventually},
    steps::V33,
};

const UP: [&str; 2] = ["UpgradeMaster 1.33", "UpgradeNodes a 1.33"];
const CRASHES: Fate = Fate::Waits("CrashLoopBackOff");

fn in_any_pool(mut workload: Value) -> Value {
    workload["spec"]["template"]["spec"]["nodeSelector"].take();
    workload
}

#[test]
fn a_failure_outlives_its_object_its_label_and_the_switch_and_a_new_image_does_not_hide_it() {
    let no_surge = json!({"nodeCount": 1, "upgradeSettings": {"maxSurge": 0, "maxUnavailable": 1}});
    let (stage, _operator) = Stage::second(no_surge, on_the_new_version(CRASHES));
    stage.deploy(&workload("Deployment", "web", 1));
    let node_uids = || stage.kubectl_here(&["get", "nodes", "--output=jsonpath={..uid}"]);
    let before = node_uids();
    stage.annotate(CLUSTER, "c", "retry", Some("old"));
    stage.upgrade(json!({}));
    stage.stalled(CLUSTER, "c", "VerificationFailed");
    assert_eq!(node_uids(), before, "the Node objects are the old ones");
    let is_labelled = |label: &Option<String>| label.as_deref() == Some("nodes-1-33");
    eventually(|| stage.halt_label(), is_labelled);

    stage.full_pass("c");
    stage.gke().patch_cluster("c", json!({"resourceLabels": {"gke-operator-halted": null}})).unwrap();
    eventually(|| stage.halt_label(), is_labelled);
    stage.kubectl_here(&["set", "image", "deployment/web", "main=newer"]);
    stage.annotate(CLUSTER, "c", "retry", Some("new"));
    eventually(|| stage.halt_label(), Option::is_none);
    eventually(|| stage.halt_label(), is_labelled);

    stage.edit(CLUSTER, "c", json!({"rollout": {"verify": {"enabled": false}}}));
    stage.stalled(CLUSTER, "c", "VerificationFailed");
    let mut object = stage.get(CLUSTER, "c");
    object["metadata"] = json!({"name": "c", "annotations": object["metadata"]["annotations"]});
    object.as_object_mut().unwrap().remove("status");
    stage.delete(CLUSTER, "c");
    stage.gone(CLUSTER, "c");
    stage.apply(&[object]);
    assert!(stage.stalled(CLUSTER, "c", "VerificationFailed").contains("gke-operator-halted"));
    stage.full_pass("c");
    assert_eq!(stage.rollout(), UP);

    stage.annotate(CLUSTER, "c", "retry", Some("newest"));
    stage.pool_reaches("b", V33);
    assert_eq!(stage.halt_label(), None);
}

#[test]
fn reverting_a_setting_frees_no_version_that_shared_its_roll() {
    let machine = |machine| json!({"nodeCount": 1, "config": {"machineType": machine}});
    let (stage, _operator) = Stage::second(machine("e2-medium"), on_the_new_version(CRASHES));
    stage.deploy(&workload("Deployment", "web", 1));
    stage.edit(CLUSTER, "c", json!({"suspend": true}));
    stage.edit(POOL, "a", machine("e2-standard-4"));
    stage.upgrade(json!({"onFailure": "Rollback"}));
    stage.edit(CLUSTER, "c", json!({"suspend": null}));
    stage.verified_says("all is well again");

    stage.edit(POOL, "a", machine("e2-medium"));
    stage.edit(CLUSTER, "c", json!({"version": "1.32"}));
    eventually(
        || stage.gke().pool_json("c", "a").unwrap()["config"]["machineType"].take(),
        |machine| machine == "e2-medium",
    );
    stage.full_pass("c");
    stage.stalled(CLUSTER, "c", "VerificationFailed");
    assert_eq!(stage.rollout(), [UP[0], UP[1], "UpgradeNodes a 1.32", "UpgradeNodes a"]);
}

#[test]
fn pods_that_flee_to_a_pool_that_has_passed_and_fail_there_are_laid_to_that_pool() {
    let (stage, _operator) = Stage::second(nodes(1), on_the_new_version(CRASHES));
    let mut web = in_any_pool(workload("Deployment", "web", 1));
    // It starts in pool b, and can go only to a new node of pool a.
    let [old, new] = [("home", "b"), ("cloud.google.com/gke-nodepool", "a")]
        .map(|(key, value)| json!({"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]}));
    let required = json!({"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [old, new]}});
    web["spec"]["template"]["spec"]["affinity"] = json!({"nodeAffinity": required});
    stage.kubectl_here(&["label", "nodes", "--selector=cloud.google.com/gke-nodepool=b", "home=b"]);
    stage.kubectl_here(&["taint", "nodes", "--selector=cloud.google.com/gke-nodepool=a", "full:NoSchedule"]);
    stage.deploy(&web);
    stage.upgrade(json!({"onFailure": "Rollback"}));

    let message = stage.verified_says("It has been undone");
    assert!(message.starts_with("Verification of \"upgrade pool a to"), "{message}");
    stage.full_pass("c");
    assert_eq!(stage.rollout(), [UP[0], UP[1], "UpgradeNodes b 1.33", "UpgradeNodes a 1.32"]);
}

#[test]
fn a_harmless_roll_is_not_undone_for_someone_elses_roll_of_another_pool() {
    let (stage, _operator) = Stage::second(nodes(1), on_the_new_version(CRASHES));
    let mut web = workload("Deployment", "web", 1);
    web["spec"]["template"]["spec"]["nodeSelector"] = json!({"cloud.google.com/gke-nodepool": "b"});
    stage.deploy(&web);
    stage.gke().hold(UpgradeNodes);
    stage.upgrade(json!({"onFailure": "Rollback"}));
    stage.running("c", UpgradeNodes);
    stage.gke().auto_upgrade_pool("c", "b").unwrap();
    stage.verified_says("nodePool/b");
    stage.gke().release();

    let message = stage.stalled(CLUSTER, "c", "VerificationFailed");
    assert!(message.starts_with("Verification of \"UPGRADE_NODES on nodePool/b\" failed"), "{message}");
    stage.full_pass("c");
    assert_eq!(stage.rollout(), UP);
}

#[test]
fn kills_for_memory_that_are_further_apart_than_the_time_to_settle_count_from_the_second() {
    let (stage, _operator) = Stage::second(nodes(1), on_the_new_version(Fate::RestartsEvery(6, "OOMKilled")));
    stage.deploy(&workload("StatefulSet", "jvm", 1));
    stage.upgrade(json!({}));
    let message = stage.stalled(CLUSTER, "c", "VerificationFailed");
    assert!(
        message.starts_with("Verification of \"upgrade pool a to") && message.contains("2 failures on new nodes"),
        "{message}"
    );
}

#[test]
fn an_add_ons_new_template_is_the_control_planes_doing() {
    let fate = |pod: &Pod, _: &Node| if image(pod) == "broken" { CRASHES } else { Fate::Runs };
    let (stage, _operator) = Stage::second(nodes(1), fate);
    let mut dns = workload("Deployment", "dns", 2);
    dns["metadata"]["labels"] = json!({"addonmanager.kubernetes.io/mode": "Reconcile"});
    stage.create(&workload("Deployment", "own", 2));
    stage.deploy(&dns);
    stage.gke().hold(gke_emulator::OperationKind::UpgradeMaster);
    stage.upgrade(json!({}));
    stage.running("c", gke_emulator::OperationKind::UpgradeMaster);
    stage.kubectl_here(&["set", "image", "deployment/dns", "deployment/own", "main=broken"]);
    stage.gke().release();

    let message = stage.stalled(CLUSTER, "c", "VerificationFailed");
    assert!(
        message.contains("upgrade the control plane") && message.contains("/dns") && !message.contains("/own"),
        "{message}"
    );
    assert_eq!(stage.rollout(), UP[..1]);
}

#[test]
fn a_start_within_its_probe_and_a_variant_of_a_daemon_set_are_no_harm() {
    let fate = |pod: &Pod, node: &Node| {
        if is_new(node) && pod.labels()["app"] == "slow" { Fate::StartsAfter(13) } else { Fate::Runs }
    };
    let machine = |machine| json!({"nodeCount": 1, "config": {"machineType": machine}});
    let (stage, _operator) = Stage::second(machine("e2-medium"), fate);
    for (name, machine) in [("plugin-small-cos", "e2-medium"), ("plugin-large-cos", "e2-standard-4")] {
        let mut plugin = workload("DaemonSet", name, 1);
        plugin["spec"]["template"]["spec"]["nodeSelector"]["node.kubernetes.io/instance-type"] = machine.into();
        stage.create(&plugin);
    }
    let mut slow = workload("StatefulSet", "slow", 1);
    let probe = json!({"tcpSocket": {"port": 9090}, "periodSeconds": 15, "failureThreshold": 60});
    slow["spec"]["template"]["spec"]["containers"][0]["startupProbe"] = probe;
    stage.deploy(&slow);
    stage.edit(CLUSTER, "c", json!({"suspend": true}));
    stage.edit(POOL, "a", machine("e2-standard-4"));
    stage.upgrade(json!({}));
    stage.edit(CLUSTER, "c", json!({"suspend": null}));

    let has_failed = || stage.events().iter().any(|event| event.contains("VerificationFailed"));
    eventually(|| stage.status(POOL, "b")["version"].take(), |version| *version == V33 || has_failed());
    assert!(!has_failed(), "{:?}", stage.events());
    let gke = stage.gke();
    let [a, b] =
        ["a", "b"].map(|pool| gke.operations().iter().rfind(|roll| roll.pool.as_deref() == Some(pool)).unwrap());
    assert!(b.start.duration_since(a.start).as_secs() >= 13, "the next pool waits for the slow start");
}

#[test]
fn run_now_passes_a_query_with_no_answer_and_still_lets_each_step_settle() {
    let (stage, _operator) = Stage::second(nodes(1), on_the_new_version(CRASHES));
    stage.deploy(&workload("Deployment", "web", 1));
    stage.annotate(CLUSTER, "c", "run-now", Some("1.33"));
    stage.upgrade(json!({"queries": [{"name": "errors", "query": "errors", "max": 1, "source": "absent"}]}));
    assert!(stage.stalled(CLUSTER, "c", "VerificationFailed").contains("/web"));
    assert_eq!(stage.rollout(), UP);
}

type Edit<'a> = &'a dyn Fn(&Stage);

#[test]
fn a_shrink_a_deletion_and_a_taint_are_verified() {
    let taint = json!({"config": {"taints": [{"key": "only", "value": "gpu", "effect": "NO_EXECUTE"}]}});
    let steps: [(&str, Edit); 3] = [
        ("resize pool a", &|stage| stage.edit(POOL, "a", nodes(0))),
        ("delete pool a", &|stage| stage.delete(POOL, "a")),
        ("update config.taints", &|stage| {
            stage.edit(POOL, "a", taint.clone());
            // The emulator's nodes take no taints from their pool.
            eventually(|| stage.writes().concat(), |writes| writes.contains("NO_EXECUTE"));
            stage.kubectl_here(&["taint", "nodes", "--selector=cloud.google.com/gke-nodepool=a", "only=gpu:NoExecute"]);
        }),
    ];
    for (summary, take) in steps {
        let (stage, _operator) = Stage::second(json!({"nodeCount": 1, "deletionPolicy": "Delete"}), |_, _| Fate::Runs);
        stage.deploy(&workload("Deployment", "web", 1));
        stage.verify(json!({"settle": "4s", "timeout": "4s"}));
        stage.full_pass("c");
        take(&stage);
        let message = stage.stalled(CLUSTER, "c", "VerificationFailed");
        assert!(message.contains(summary) && message.contains("/web"), "{message}");
    }
}
