//! Whose a cluster is, and when it is deleted.

use gke_emulator::OperationKind::DeleteCluster;
use serde_json::{Value, json};

use crate::harness::{CLUSTER, POOL, Scene, cluster, eventually, family, pool};

fn owner(scene: &Scene) -> Option<String> {
    scene.gke().cluster("c").unwrap().label("gke-operator-owner").map(str::to_owned)
}

fn finalizers(scene: &Scene, kind: &str, name: &str) -> Value {
    scene.get(kind, name)["metadata"]["finalizers"].take()
}

#[test]
fn a_name_clash_changes_nothing_and_adoption_writes_only_the_label() {
    let scene = Scene::new();
    scene.seed_unowned("c", "1.33", &[("default-pool", "1.31"), ("a", "1.33")]);
    scene.gke().patch_cluster("c", json!({"resourceLabels": {"team": "x"}})).unwrap();
    let _operator = scene.operator(&[]);
    scene.apply(&family("1.34", &["a"], "Delete"));
    for (kind, name) in [(POOL, "a"), (CLUSTER, "c")] {
        assert!(scene.stalled(kind, name, "NotOwned").contains("spec.adopt"));
        scene.delete(kind, name);
        scene.gone(kind, name);
    }
    assert_eq!(scene.writes(), [""; 0]);

    scene.converge(&[pool("c", "a", json!({"nodeCount": 1})), cluster("c", json!({"adopt": true, "version": "1.33"}))]);
    assert_eq!(scene.writes().len(), 1);
    let labels = scene.gke().writes()[0].body["resourceLabels"].clone();
    assert_eq!(labels, json!({"team": "x", "gke-operator-owner": owner(&scene).unwrap()}));
    let pools = scene.status(CLUSTER, "c")["nodePools"].take();
    assert_eq!(pools[0], json!({"name": "default-pool", "version": "1.31.13-gke.1040000", "managed": false}));

    scene.apply(&[cluster("absent", json!({"adopt": true}))]);
    scene.stalled(CLUSTER, "absent", "ClusterNotFound");
    scene.assert_history(&["UpdateCluster"]);
}

#[test]
fn taking_a_cluster_over_needs_its_owners_value_and_the_loser_deletes_nothing() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&family("1.33", &["a"], "Delete"));
    let first = owner(&scene).unwrap();

    scene.apply(&[cluster("heir", json!({"name": "c", "adopt": true}))]);
    assert!(scene.stalled(CLUSTER, "heir", "NotOwned").contains(&first));
    scene.annotate(CLUSTER, "heir", "take-over", Some("a-guess"));
    scene.full_pass("c");
    assert_eq!(scene.writes().len(), 1);

    scene.annotate(CLUSTER, "heir", "take-over", Some(&first));
    scene.ready(CLUSTER, "heir");
    assert_ne!(owner(&scene).unwrap(), first);
    scene.stalled(CLUSTER, "c", "NotOwned");
    for (kind, name) in [(POOL, "a"), (CLUSTER, "c")] {
        scene.delete(kind, name);
        scene.gone(kind, name);
    }
    scene.assert_history(&["CreateCluster", "UpdateCluster"]);
}

#[test]
fn by_default_an_object_has_no_finalizer_and_its_deletion_leaves_gke_alone() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let objects = [pool("c", "a", json!({})), cluster("c", json!({}))];
    scene.converge(&objects);
    for (kind, name) in [(POOL, "a"), (CLUSTER, "c")] {
        scene.delete(kind, name);
        assert_eq!(scene.get(kind, name), Value::Null);
    }
    // The same names find their cluster again.
    scene.converge(&objects);
    scene.assert_history(&["CreateCluster"]);
}

#[test]
fn with_delete_a_finalizer_stays_until_gke_has_deleted_the_resource() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&family("1.33", &["a", "b", "left"], "Delete"));
    scene.delete(POOL, "a");
    scene.gone(POOL, "a");
    assert_eq!(scene.gke().pool_json("c", "a"), None);

    scene.gke().hold(DeleteCluster);
    scene.delete(CLUSTER, "c");
    scene.says(CLUSTER, "c", &scene.running("c", DeleteCluster));
    scene.delete(POOL, "b");
    scene.full_pass("c");
    assert_eq!(finalizers(&scene, CLUSTER, "c"), json!(["gke-operator.dev/delete"]));
    scene.gke().release();
    scene.gone(CLUSTER, "c");
    scene.gone(POOL, "b");

    // This pool outlived its GkeCluster.
    scene.reconciling(POOL, "left", "ClusterNotFound");
    scene.delete(POOL, "left");
    scene.gone(POOL, "left");
    scene.assert_history(&["CreateCluster", "UpgradeNodes a", "DeleteNodePool a", "DeleteCluster"]);
}

#[test]
fn a_pool_whose_cluster_object_is_gone_is_orphaned_with_a_warning() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&[pool("c", "a", json!({"deletionPolicy": "Delete"})), cluster("c", json!({}))]);
    scene.delete(CLUSTER, "c");
    scene.delete(POOL, "a");
    scene.gone(POOL, "a");
    scene.event("Warning Orphaned", "GkeCluster c is gone");
    scene.assert_history(&["CreateCluster"]);
}

#[test]
fn a_vanished_pool_is_created_again_but_a_vanished_cluster_only_on_a_retry() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let objects = family("1.33", &["a"], "Delete");
    scene.converge(&objects);
    scene.gke().vanish_pool("c", "a").unwrap();
    eventually(|| scene.history().len(), |count| *count == 2);
    scene.ready(POOL, "a");

    scene.gke().vanish_cluster("c").unwrap();
    scene.stalled(CLUSTER, "c", "ClusterVanished");
    scene.wait_for(POOL, "a", "Available", "False", None);
    scene.full_pass("c");
    scene.assert_history(&["CreateCluster", "CreateNodePool a"]);

    scene.annotate(CLUSTER, "c", "retry", Some("1"));
    scene.all_ready(&objects);

    // What is gone already needs no delete call.
    scene.gke().vanish_cluster("c").unwrap();
    for (kind, name) in [(POOL, "a"), (CLUSTER, "c")] {
        scene.delete(kind, name);
        scene.gone(kind, name);
    }
    scene.assert_history(&["CreateCluster", "CreateNodePool a", "CreateCluster"]);
}

#[test]
fn a_pool_that_another_clusters_object_names_is_not_deleted() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&family("1.33", &["a"], "Delete"));
    scene.apply(&[cluster("moved", json!({"name": "c"})), pool("moved", "moved-a", json!({"name": "a"}))]);
    scene.stalled(POOL, "moved-a", "NotOwned");
    scene.delete(POOL, "a");
    scene.gone(POOL, "a");
    scene.event("Warning Orphaned", "names the same pool");
    assert!(scene.gke().cluster("c").unwrap().pool("a").is_some());
}
