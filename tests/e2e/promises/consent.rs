//! What someone must have said before a resource is deleted, or a stranger's pool is shrunk.

use gke_emulator::Config;
use serde_json::json;

use crate::{
    harness::{CLUSTER, POOL, Plane, Scene, cluster, eventually, family, pool},
    steps::plan_id,
};

#[test]
fn with_no_guard_the_operator_itself_waits_for_confirmation() {
    let scene = Scene::on(Plane::start(), Config::synthetic());
    scene.kubectl_here(&["delete", "validatingadmissionpolicybindings", "--all"]);
    let _operator = scene.operator(&["--grace-period=0s"]);
    scene.converge(&family("1.33", &["kept", "doomed"], "Delete"));

    let delete = |kind, name| {
        let args = ["delete", kind, name, "--wait=false", "--namespace", &scene.namespace];
        eventually(|| scene.plane.rig.kubectl(&args, "").unwrap(), |output| output.status.success());
        let message = scene.stalled(kind, name, "DeletionNotConfirmed");
        assert!(message.contains("confirm-deletion=true") && message.contains("deletionPolicy: Orphan"), "{message}");
    };
    delete(POOL, "doomed");
    scene.annotate(POOL, "doomed", "confirm-deletion", Some("true"));
    scene.gone(POOL, "doomed");
    delete(POOL, "kept");
    delete(CLUSTER, "c");
    for (kind, name) in [(POOL, "kept"), (CLUSTER, "c")] {
        scene.edit(kind, name, json!({"deletionPolicy": "Orphan"}));
        scene.gone(kind, name);
    }
    let respect = r#"PUT clusters/c/nodePools/doomed {"nodeDrainConfig":{"respectPdbDuringNodePoolDeletion":true}}"#;
    assert_eq!(scene.writes()[1..], [respect, "DELETE clusters/c/nodePools/doomed"]);
}

#[test]
fn a_new_object_with_a_live_pools_name_shrinks_or_deletes_it_only_once_approved() {
    let scene = Scene::new();
    let mut operator = scene.operator(&[]);
    scene.converge(&[cluster("c", json!({})), pool("c", "big", json!({"nodeCount": 20}))]);
    scene.delete(POOL, "big");

    scene.apply(&[pool("c", "big", json!({"nodeCount": 1, "deletionPolicy": "Delete"}))]);
    assert!(scene.reconciling(POOL, "big", "WaitingForApproval").contains("would shrink pool big"));
    scene.delete(POOL, "big");
    scene.gone(POOL, "big");

    // As `kubectl get -o yaml` gives it.
    let mut copy = pool("c", "big", json!({"nodeCount": 1, "deletionPolicy": "Delete"}));
    copy["metadata"]["finalizers"] = json!(["gke-operator.dev/delete"]);
    scene.apply(&[copy]);
    scene.reconciling(POOL, "big", "WaitingForApproval");
    drop(operator);
    operator = scene.operator(&[]);
    scene.full_pass("c");
    scene.assert_history(&["CreateCluster"]);

    scene.annotate(CLUSTER, "c", "approve", Some(&plan_id(&scene, "c")));
    scene.ready(POOL, "big");
    scene.change(POOL, "big", json!({"nodeCount": 0}));
    scene.assert_history(&["CreateCluster", "SetNodePoolSize big", "SetNodePoolSize big"]);
    drop(operator);
}
