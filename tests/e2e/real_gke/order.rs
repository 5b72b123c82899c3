//! Several changes in one commit, which GKE takes only in some order, or which can share a roll.

use gke_emulator::{ALWAYS, ApiError, Calls, Fault, OperationKind, Switch};
use serde_json::{Value, json};

use super::scene;
use crate::{
    harness::{CLUSTER, Operator, POOL, Scene},
    steps::{control_plane_to, establish, plan_id, pool_to, regular, small},
};

const V35: &str = "1.35.8-gke.1626001";
const NEW_MACHINE: &str = r#"PUT clusters/c/nodePools/a {"machineType":"n2-standard-4"}"#;

/// Makes a cluster at 1.34 with pool `a`, and edits both while no operator runs, so that it sees one commit.
fn commit(scene: &Scene, before: [Value; 2], edits: [Value; 2]) -> Operator {
    let ([mut cluster, pool], [cluster_edit, pool_edit]) = (before, edits);
    cluster["version"] = "1.34".into();
    let operator = scene.operator(&[]);
    establish(scene, &[small("a", pool), regular("c", cluster)]);
    drop(operator);
    scene.edit(CLUSTER, "c", cluster_edit);
    scene.edit(POOL, "a", pool_edit);
    scene.operator(&[])
}

fn version_and_machine(scene: &Scene, cluster: Value) -> Operator {
    let edits = [json!({"version": "1.35"}), json!({"config": {"machineType": "n2-standard-4"}})];
    commit(scene, [cluster, json!({})], edits)
}

#[track_caller]
fn writes_until_ready(scene: &Scene) -> Vec<String> {
    scene.ready(POOL, "a");
    scene.ready(CLUSTER, "c");
    scene.writes()
}

#[test]
fn a_new_version_and_a_new_machine_roll_the_pool_once_under_one_approval() {
    let scene = scene(&[]);
    let _operator = version_and_machine(&scene, json!({"rollout": {"approval": "Manual"}}));
    scene.reconciling(POOL, "a", "WaitingForApproval");
    let note = scene.status(CLUSTER, "c")["plan"]["steps"][1]["note"].take();
    assert_eq!(note, "The same roll changes config.machineType from e2-medium to n2-standard-4");
    scene.annotate(CLUSTER, "c", "approve", Some(&plan_id(&scene, "c")));
    let both = format!(r#"PUT clusters/c/nodePools/a {{"machineType":"n2-standard-4","nodeVersion":"{V35}"}}"#);
    assert_eq!(writes_until_ready(&scene), [control_plane_to("c", V35), both]);
    assert_eq!(scene.gke().cluster("c").unwrap().pools[0].rolls, 1);
}

#[test]
fn if_gke_refuses_the_two_together_each_gets_a_roll() {
    let scene = scene(&[(Switch::RefuseVersionWithMachine, true)]);
    let _operator = version_and_machine(&scene, json!({}));
    assert_eq!(writes_until_ready(&scene)[2..], [pool_to("a", V35), NEW_MACHINE.to_owned()]);
    assert_eq!(scene.gke().refused().len(), 1);
}

#[test]
fn cgroup_v1_goes_before_the_minor_and_authorized_networks_after_the_private_endpoint() {
    let scene = scene(&[]);
    let private = |on: bool| json!({"masterAuthorizedNetworksConfig": {"enabled": on}, "privateClusterConfig": {"enablePrivateEndpoint": on}});
    let cgroups = |mode: &str| json!({"config": {"linuxNodeConfig": {"cgroupMode": mode}}});
    let mut edit = private(false);
    edit["version"] = "1.35".into();
    let _operator = commit(&scene, [private(true), cgroups("CGROUP_MODE_V1")], [edit, cgroups("CGROUP_MODE_V2")]);
    writes_until_ready(&scene);
    let history = ["UpdateCluster", "UpdateCluster", "UpgradeNodes a", "UpgradeMaster 1.35", "UpgradeNodes a 1.35"];
    scene.assert_history(&[&["CreateCluster"], &history[..]].concat());
}

#[test]
fn a_refusal_for_an_order_that_we_do_not_know_is_cured_and_does_not_stall() {
    let scene = scene(&[]);
    let refusal = Fault::Error(ApiError::new(400, "Machine type e2-medium is too small for this version."));
    scene.gke().inject(Calls::writes().body_contains("desiredMasterVersion"), refusal, ALWAYS);
    scene.gke().hold(OperationKind::UpgradeNodes);
    let _operator = version_and_machine(&scene, json!({}));
    scene.running("c", OperationKind::UpgradeNodes);
    assert!(scene.reconciling(CLUSTER, "c", "InvalidRequest").contains("another step may remove the cause"));

    scene.gke().clear_faults();
    scene.gke().release();
    let hop = control_plane_to("c", V35);
    assert_eq!(writes_until_ready(&scene), [hop.clone(), NEW_MACHINE.to_owned(), hop, pool_to("a", V35)]);
}
