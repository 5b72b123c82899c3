//! Create calls in hardened projects, and pools that GKE reports otherwise than they were sent.

use gke_emulator::{Failure, OperationKind, Switch};
use serde_json::json;

use super::scene;
use crate::{
    harness::{CLUSTER, POOL, Scene, pool},
    steps::{regular, small},
};

const ACCOUNT: &str = "nodes@acme.iam.gserviceaccount.com";

fn live_pools(scene: &Scene) -> Vec<String> {
    scene.gke().cluster("c").unwrap().pools.iter().map(|pool| pool.name.clone()).collect()
}

#[test]
fn a_hardened_project_refuses_a_cluster_with_no_pool_and_takes_it_when_a_spot_pool_arrives() {
    let scene = scene(&[]);
    scene.gke().delete_default_service_account();
    scene.gke().require_of_pools("secureBoot", "config.shieldedInstanceConfig.enableSecureBoot", json!(true));
    let _operator = scene.operator(&[]);
    scene.apply(&[regular("c", json!({"version": "1.35"}))]);
    let message = scene.stalled(CLUSTER, "c", "InvalidRequest");
    assert!(message.contains("does not exist") && message.contains("No GkeNodePool names this cluster"), "{message}");

    let config = json!({"spot": true, "serviceAccount": ACCOUNT, "shieldedInstanceConfig": {"enableSecureBoot": true}});
    scene.converge(&[small("a", json!({"config": config, "management": {"autoUpgrade": true}}))]);
    scene.ready(CLUSTER, "c");
    assert_eq!(live_pools(&scene), ["a"]);
    let live = scene.gke().pool_json("c", "a").unwrap();
    assert_eq!(live["config"]["shieldedInstanceConfig"]["enableIntegrityMonitoring"], true);
    assert_eq!(live["management"]["autoRepair"], true);
}

#[test]
fn a_windows_pool_a_spot_pool_and_a_tpu_slice_come_up_with_no_refusal() {
    let scene = scene(&[]);
    let slice = json!({"config": {"machineType": "ct5lp-hightpu-4t"}, "placementPolicy": {"tpuTopology": "4x4"}});
    let objects = [
        small("a-windows", json!({"config": {"imageType": "WINDOWS_LTSC_CONTAINERD"}})),
        small("spot", json!({"config": {"spot": true}})),
        pool("c", "tpu", slice),
        // This version needs no pool in its create call.
        regular("c", json!({"version": "1.36.4-gke.1495002", "location": "us-east4-a"})),
    ];
    scene.apply(&objects);
    let _operator = scene.operator(&[]);
    scene.all_ready(&objects);
    assert_eq!(scene.gke().refused().len(), 0);
    assert_eq!(live_pools(&scene), ["a-windows", "spot", "tpu"]);
    assert_eq!(scene.gke().cluster("c").unwrap().pool("tpu").unwrap().size(), 4);
}

#[test]
fn a_new_pool_is_not_replaced_for_what_gke_made_of_its_spec() {
    let scene = scene(&[]);
    let operator = scene.operator(&[]);
    let replaceable = |name, config| small(name, json!({"replacement": "CreateBeforeDelete", "config": config}));
    let ssds = json!({"machineType": "c3-standard-8-lssd", "ephemeralStorageLocalSsdConfig": {"localSsdCount": 0}});
    scene.converge(&[replaceable("ssd", ssds), regular("c", json!({"version": "1.35"}))]);

    // No rule of ours knows of this rewrite.
    scene.gke().hold(OperationKind::CreateNodePool);
    scene.apply(&[replaceable("odd", json!({"minCpuPlatform": "Intel Skylake"}))]);
    scene.running("c", OperationKind::CreateNodePool);
    drop(operator);
    scene.gke().patch_pool("c", "odd", json!({"config": {"minCpuPlatform": "Intel Ice Lake"}})).unwrap();
    scene.gke().release();
    let _operator = scene.operator(&[]);
    assert!(scene.stalled(POOL, "odd", "ImmutableField").contains("created from these settings"));
    scene.full_pass("c");
    assert_eq!(live_pools(&scene), ["ssd", "odd"]);

    scene.change(POOL, "odd", json!({"config": {"minCpuPlatform": "Intel Ice Lake"}}));
    scene.assert_history(&["CreateCluster", "CreateNodePool odd"]);
    assert!(scene.status(CLUSTER, "c")["memory"]["origins"].is_null());
}

#[test]
fn a_cluster_that_stays_provisioning_after_a_failed_create_shows_the_cause_and_can_be_deleted() {
    let scene = scene(&[(Switch::FailedCreateKeepsProvisioning, true)]);
    scene.gke().fail_next(OperationKind::CreateCluster, Failure::IpSpaceExhausted);
    let _operator = scene.operator(&[]);
    scene.apply(&[small("a", json!({})), regular("c", json!({"version": "1.35", "deletionPolicy": "Delete"}))]);
    assert!(scene.stalled(CLUSTER, "c", "ClusterError").contains("IP_SPACE_EXHAUSTED"));
    assert_eq!(scene.gke().cluster_json("c").unwrap()["status"], "PROVISIONING");
    scene.delete(CLUSTER, "c");
    scene.gone(CLUSTER, "c");
    assert!(scene.gke().cluster("c").is_none());
}
