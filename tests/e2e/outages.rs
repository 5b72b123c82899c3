//! Trouble on the Kubernetes side. The phases share one control plane of their own, since they break it.

use std::sync::Arc;

use gke_emulator::{Config, OperationKind::UpgradeMaster};
use serde_json::json;

use crate::harness::{CLUSTER, Operator, POOL, Plane, Scene, cluster, eventually, family, pool};

const CRDS: [&str; 2] = ["gkeclusters.gke-operator.dev", "gkenodepools.gke-operator.dev"];

#[test]
fn it_survives_undecodable_objects_an_api_server_restart_and_the_deletion_of_a_namespace_and_its_crds() {
    let plane = Plane::start();
    let scene = || Scene::on(Arc::clone(&plane), Config::synthetic());
    undecodable_objects_stop_no_other(&scene());
    an_upgrade_goes_on_through_an_api_server_restart(&scene());
    for namespaced in [false, true] {
        deleting_the_crds_deletes_nothing_in_gke(&scene(), namespaced);
    }
    deleting_a_namespace_obeys_each_deletion_policy(&scene());
}

fn undecodable_objects_stop_no_other(scene: &Scene) {
    // As if the CRDs came from a later release.
    let spec = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties";
    for (crd, field) in CRDS.into_iter().zip(["rollout/properties/approval", "replacement"]) {
        let patch = json!([{"op": "add", "path": format!("{spec}/{field}/enum/-"), "value": "Future"}]);
        scene.kubectl_here(&["patch", "crd", crd, "--type=json", "--patch", &patch.to_string()]);
    }
    for object in
        [cluster("odd", json!({"rollout": {"approval": "Future"}})), pool("c", "odd", json!({"replacement": "Future"}))]
    {
        eventually(|| scene.try_apply(&object), Result::is_ok).unwrap();
    }
    let _operator = scene.operator(&[]);
    scene.converge(&family("1.33", &["a"], "Orphan"));
    assert!(scene.stalled(CLUSTER, "odd", "InvalidSpec").contains("spec.rollout.approval"));
    assert!(scene.stalled(POOL, "odd", "InvalidSpec").contains("spec.replacement"));
    scene.change(POOL, "odd", json!({"replacement": "Never"}));
    scene.assert_history(&["CreateCluster", "CreateNodePool odd"]);
    scene.kubectl_here(&["delete", "gke", "--all"]);
}

fn an_upgrade_goes_on_through_an_api_server_restart(scene: &Scene) {
    let _operator = scene.operator(&[]);
    scene.converge(&family("1.32", &["a"], "Orphan"));
    scene.gke().hold(UpgradeMaster);
    scene.edit(CLUSTER, "c", json!({"version": "1.34"}));
    scene.running("c", UpgradeMaster);
    scene.gke().release();
    scene.plane.rig.restart_api_server().unwrap();
    scene.ready(CLUSTER, "c");
    // Its watches are back, too.
    scene.change(POOL, "a", json!({"nodeCount": 2}));
    scene.assert_history(&[
        "CreateCluster",
        "UpgradeMaster 1.33",
        "UpgradeMaster 1.34",
        "UpgradeNodes a 1.34",
        "SetNodePoolSize a",
    ]);
    scene.kubectl_here(&["delete", "gke", "--all"]);
}

fn deleting_the_crds_deletes_nothing_in_gke(scene: &Scene, namespaced: bool) {
    let _operator = if namespaced { scene.operator(&[]) } else { Operator::start(scene, |_| ()) };
    let objects = family("1.33", &["a"], "Delete");
    // One at a time and in both orders, since each must be safe without the other.
    for order in [CRDS, [CRDS[1], CRDS[0]]] {
        scene.converge(&objects);
        for crd in order {
            scene.kubectl_here(&["delete", "crd", crd, "--timeout=120s"]);
        }
        scene.kubectl_here(&["apply", "-k", concat!(env!("CARGO_MANIFEST_DIR"), "/crds")]);
        scene.kubectl_here(&["wait", "--for=condition=Established", "--timeout=120s", "crd", "--all"]);
    }
    scene.event("Warning Orphaned", "CRD is being deleted");
    scene.assert_history(&["CreateCluster"]);
}

fn deleting_a_namespace_obeys_each_deletion_policy(scene: &Scene) {
    scene.plane.rig.start_controller_manager().unwrap();
    let _operator = Operator::start(scene, |_| ());
    let kept = [pool("kept", "b", json!({})), cluster("kept", json!({}))];
    scene.converge(&[&family("1.33", &["a"], "Delete")[..], &kept].concat());
    scene.kubectl_here(&["annotate", "gkecluster/c", "gkenodepool/a", "gke-operator.dev/confirm-deletion=true"]);
    scene.kubectl_here(&["delete", "namespace", &scene.namespace, "--timeout=150s"]);

    scene.assert_history(&["CreateCluster", "CreateCluster", "DeleteCluster"]);
    assert!(scene.gke().pool_json("kept", "b").is_some());
}
