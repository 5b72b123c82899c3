//! Calls and writes that would serve no purpose.

use gke_emulator::{ALWAYS, Calls, Channel, Config, Fault, OperationKind::UpgradeMaster};
use serde_json::json;

use super::{calls_ending, requests};
use crate::{
    harness::{CLUSTER, POOL, Plane, Scene, cluster, eventually, family, pool},
    steps::{V33, establish, regular, small},
};

#[test]
fn a_rate_limited_poll_is_repeated_later_and_starts_no_reconcile() {
    let scene = Scene::new();
    let _operator = scene.operator(&["--drift-interval=1h"]);
    establish(&scene, &[regular("c", json!({}))]);
    scene.gke().hold(UpgradeMaster);
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    let operation = scene.running("c", UpgradeMaster);
    scene.says(CLUSTER, "c", &operation);
    scene.gke().inject(Calls::reads().path_ends_with(&operation), Fault::Status(429), ALWAYS);
    scene.gke().clear_calls();
    eventually(|| calls_ending(&scene, &operation), |polls| *polls >= 3);
    assert_eq!(calls_ending(&scene, "/clusters/c"), 0);
}

#[test]
fn a_new_version_does_not_keep_waking_a_cluster_that_no_longer_reads_them() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(&scene, &[small("a", json!({})), regular("c", json!({"rollout": {"approval": "Manual"}}))]);
    scene.edit(POOL, "a", json!({"config": {"machineType": "e2-standard-8"}}));
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    scene.reconciling(CLUSTER, "c", "WaitingForApproval");
    scene.change(CLUSTER, "c", json!({"version": "1.32"}));
    scene.gke().offer_version(Channel::Regular, "1.33.99-gke.1").unwrap();
    scene.drift_polls(2);
    scene.gke().clear_calls();
    scene.drift_polls(3);
    assert_eq!(calls_ending(&scene, "/clusters/c"), 0);
}

#[test]
fn clusters_that_are_deleted_together_share_their_lists() {
    const COUNT: usize = 20;
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let objects: Vec<_> =
        (0..COUNT).map(|index| cluster(&format!("c{index}"), json!({"deletionPolicy": "Delete"}))).collect();
    scene.converge(&objects);
    scene.kubectl_here(&["annotate", "gkeclusters", "--all", "gke-operator.dev/confirm-deletion=true"]);
    let before = requests(&scene, "list", "gkeclusters");
    scene.kubectl_here(&["delete", "gkeclusters", "--all", "--timeout=150s"]);
    let lists = requests(&scene, "list", "gkeclusters") - before;
    println!("{lists} lists");
    assert!(lists < COUNT && scene.gke().clusters().count() == 0, "{lists}");
}

#[test]
fn a_pools_status_is_not_written_again_for_each_pool_that_rolls_before_it() {
    const COUNT: usize = 20;
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let pools = (0..COUNT).map(|index| small(&format!("p{index:02}"), json!({})));
    establish(&scene, &pools.chain([regular("c", json!({}))]).collect::<Vec<_>>());
    let before = requests(&scene, "patch", "gkenodepools");
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    scene.pool_reaches("p19", V33);
    let writes = requests(&scene, "patch", "gkenodepools") - before;
    println!("{writes} writes");
    assert!(writes <= 6 * COUNT, "{writes}");
}

#[test]
fn in_a_crowded_namespace_only_a_resize_or_a_deletion_has_the_pools_read_from_etcd() {
    let scene = Scene::new();
    scene.apply(&(0..50).map(|index| pool("absent", &format!("other-{index}"), json!({}))).collect::<Vec<_>>());
    let _operator = scene.operator(&["--grace-period=0s"]);
    let from_cache = || {
        let log = scene.plane.rig.audit().unwrap().into_iter();
        let checks = log.filter(|it| it.namespace == scene.namespace && it.uri.contains("spec.clusterRef.name%3Dc"));
        checks.map(|it| it.uri.contains("resourceVersion=0")).collect::<Vec<_>>()
    };
    scene.converge(&family("1.32", &["a", "b"], "Delete"));
    scene.change(CLUSTER, "c", json!({"version": "1.33"}));
    scene.ready(CLUSTER, "c");
    let before = from_cache();
    assert!(before.ends_with(&[true; 3]), "{before:?}");

    scene.change(POOL, "a", json!({"nodeCount": 0}));
    scene.ready(POOL, "a");
    assert_eq!(from_cache().last(), Some(&false));
    scene.change(CLUSTER, "c", json!({"resourceLabels": {"team": "a"}}));
    scene.ready(CLUSTER, "c");
    assert_eq!(from_cache().last(), Some(&true));
    scene.delete(POOL, "b");
    scene.gone(POOL, "b");
    assert_eq!(from_cache().last(), Some(&false));
}

#[test]
fn where_pools_cannot_be_selected_a_crowded_namespace_is_not_listed_for_each_step() {
    let scene = Scene::on(Plane::start(), Config::synthetic());
    let removal = r#"--patch=[{"op": "remove", "path": "/spec/versions/0/selectableFields"}]"#;
    scene.kubectl_here(&["patch", "crd", "gkenodepools.gke-operator.dev", "--type=json", removal]);
    scene.apply(&(0..50).map(|index| pool("absent", &format!("other-{index}"), json!({}))).collect::<Vec<_>>());
    let _operator = scene.operator(&[]);
    scene.converge(&family("1.32", &["a"], "Orphan"));
    let before = scene.plane.rig.audit().unwrap().len();
    scene.change(CLUSTER, "c", json!({"version": "1.33"}));
    scene.ready(CLUSTER, "c");

    let mut reads = scene.plane.rig.audit().unwrap().split_off(before);
    reads.retain(|it| it.user != "admin" && it.resource == "gkenodepools" && it.code == 200 && !it.is_write());
    assert!(reads.len() >= 2 && reads.iter().all(|it| it.verb == "get" && it.name == "a"), "{reads:?}");
}
