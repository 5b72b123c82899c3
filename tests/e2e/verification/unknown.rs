//! What cannot be seen is neither passed nor rolled back.

use gke_emulator::{Fate, OperationKind::UpgradeNodes};
use gke_rig::Port;
use serde_json::json;

use super::stage::{Stage, nodes, on_the_new_version, workload};
use crate::{
    harness::{CLUSTER, Scene, eventually},
    steps::{V33, establish, order, regular, small},
};

#[test]
fn a_cluster_that_cannot_be_reached_holds_a_due_step_until_run_now() {
    let (scene, nobody) = (Scene::new(), Port::reserve().unwrap());
    scene.gke().set_address("c", &nobody.address().to_string(), "");
    let _operator = scene.operator(&[]);
    establish(&scene, &[regular("c", json!({"rollout": {"approval": "Manual", "verify": {}}}))]);
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    scene.reconciling(CLUSTER, "c", "WaitingForApproval");

    scene.annotate(CLUSTER, "c", "approve", Some("1.33"));
    assert!(scene.reconciling(CLUSTER, "c", "ClusterUnreachable").contains(&nobody.address().to_string()));
    let mut status = scene.status(CLUSTER, "c");
    status["memory"]["problems"]["ClusterUnreachable/"] = "2020-01-01T00:00:00Z".into();
    scene.replace_status(CLUSTER, "c", &status);
    scene.stalled(CLUSTER, "c", "ClusterUnreachable");
    assert_eq!(scene.writes(), [""; 0]);

    scene.annotate(CLUSTER, "c", "run-now", Some("1.33"));
    scene.ready(CLUSTER, "c");
    assert_eq!(scene.status(CLUSTER, "c")["controlPlaneVersion"], V33);
    scene.wait_for(CLUSTER, "c", "Verified", "Unknown", Some("ClusterUnreachable"));
}

#[test]
fn the_verb_retry_frees_the_wave_behind_an_upgrade_that_ran_unseen() {
    let (scene, nobody) = (Scene::new(), Port::reserve().unwrap());
    scene.gke().set_address("c", &nobody.address().to_string(), "");
    let _operator = scene.operator(&[]);
    let mut dev = regular("c", json!({"rollout": {"verify": {}}}));
    dev["metadata"]["labels"] = json!({"stage": "dev"});
    let prod = regular("prod", json!({"rollout": {"after": {"clusterSelector": {"matchLabels": {"stage": "dev"}}}}}));
    establish(&scene, &[small("a", json!({"version": "1.32"})), dev, prod]);
    scene.gke().auto_upgrade_master("c", V33, None).unwrap();
    eventually(|| scene.gke().is_idle(), |idle| *idle);
    scene.gke().auto_upgrade_pool("c", "a").unwrap();
    scene.pool_reaches("a", V33);
    scene.edit(CLUSTER, "prod", json!({"version": "1.33"}));
    scene.says(CLUSTER, "prod", "cannot be verified");

    assert!(order(&scene, "retry c").contains("ran while the cluster could not be read"));
    scene.ready(CLUSTER, "prod");
}

#[test]
fn a_cluster_that_denies_us_or_restarts_is_neither_passed_nor_rolled_back() {
    let (stage, _operator) = Stage::alone(nodes(1), on_the_new_version(Fate::Waits("CrashLoopBackOff")));
    stage.deploy(&workload("Deployment", "web", 1));
    let bind = |subjects| {
        stage.kubectl_here(&[
            "patch",
            "clusterrolebinding",
            "google",
            "--type=merge",
            "--patch",
            &json!({"subjects": subjects}).to_string(),
        ])
    };
    stage.upgrade(json!({"onFailure": "Rollback", "timeout": "11s"}));
    stage.running("c", UpgradeNodes);
    bind(json!([]));
    // A watch that is open outlasts its right.
    stage.plane.rig.restart_api_server().unwrap();
    eventually(|| stage.reconciling(CLUSTER, "c", "ClusterUnreachable"), |message| message.contains("403"));
    let message = stage.reconciling(CLUSTER, "c", "ClusterUnreachable");
    // Longer than both the timeout and the time to settle.
    std::thread::sleep(std::time::Duration::from_secs(12));
    let rollout = stage.rollout();
    bind(json!([{"kind": "ServiceAccount", "namespace": "default", "name": "google"}]));
    assert!(message.contains("403") && message.contains("cannot watch resource"), "{message}");
    assert_eq!(rollout, ["UpgradeMaster 1.33", "UpgradeNodes a 1.33"]);

    eventually(|| stage.rollout(), |rollout| rollout.len() == 3);
    assert_eq!(stage.rollout()[2], "UpgradeNodes a 1.32");
}
