//! Nothing is deleted or changed unless the specs say so when the call is sent.

use gke_emulator::{ALWAYS, Calls, Fault, OperationKind::DeleteNodePool, project_number};
use serde_json::json;

use super::{during_a_read, operator_behind_a_proxy};
use crate::{
    harness::{CLUSTER, POOL, PROJECT, Scene, cluster, eventually, family, pool},
    steps::{V33, establish, regular, small},
};

#[test]
fn a_rename_within_the_grace_period_spares_the_cluster_and_status_says_how() {
    let scene = Scene::new();
    let _operator = scene.operator(&["--grace-period=1h"]);
    scene.converge(&family("1.33", &["a"], "Delete"));
    scene.delete(CLUSTER, "c");
    let message = scene.says(CLUSTER, "c", "the grace period to end at 20")["message"].to_string();
    assert!(message.contains("set deletionPolicy: Orphan"), "{message}");

    scene.apply(&[cluster("renamed", json!({"name": "c"}))]);
    scene.gone(CLUSTER, "c");
    scene.event("Warning Orphaned", "/renamed names the same cluster");
    scene.assert_history(&["CreateCluster"]);
}

#[test]
fn no_event_says_that_nothing_is_deleted_once_the_pool_is_going() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&family("1.33", &["a", "b"], "Delete"));
    scene.change(POOL, "a", json!({"nodeDrainConfig": {"respectPdbDuringNodePoolDeletion": false}}));
    scene.gke().hold(DeleteNodePool);
    scene.delete(POOL, "a");
    scene.says(POOL, "a", &scene.running("c", DeleteNodePool));
    scene.apply(&[pool("c", "renamed", json!({"name": "a"}))]);
    scene.gone(POOL, "a");
    scene.gke().release();
    scene.ready(POOL, "renamed");
    scene.event("Warning BudgetsIgnored", "nodeDrainConfig.respectPdbDuringNodePoolDeletion");
    assert!(!scene.events().iter().any(|event| event.contains("Nothing is deleted")), "{:?}", scene.events());
}

#[test]
fn an_object_that_arrives_during_a_read_spares_the_cluster_whether_it_has_the_projects_id_or_number() {
    for project in [PROJECT.to_owned(), project_number(PROJECT).to_string()] {
        let scene = Scene::new();
        let (_operator, proxy) = operator_behind_a_proxy(&scene, &[]);
        scene.converge(&family("1.33", &["a"], "Delete"));
        let heir = cluster("heir", json!({"name": "c", "project": project, "adopt": true}));
        during_a_read(&proxy, || scene.delete(CLUSTER, "c"), || scene.apply(&[heir]));
        scene.gone(CLUSTER, "c");
        assert_eq!(scene.history(), ["CreateCluster"], "{project}");
    }
}

#[test]
fn a_cluster_of_the_same_name_in_another_numbered_project_spares_nothing() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&family("1.33", &["a"], "Delete"));
    scene.apply(&[cluster("other", json!({"name": "c", "project": "1234", "adopt": true}))]);
    scene.delete(CLUSTER, "c");
    scene.gone(CLUSTER, "c");
    assert_eq!(scene.history(), ["CreateCluster", "DeleteCluster"]);
}

#[test]
fn a_pool_that_names_a_replacement_in_full_spares_it() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&family("1.33", &["a"], "Delete"));
    scene.change(POOL, "a", json!({"replacement": "CreateBeforeDelete", "config": {"spot": true}}));
    let name = scene.status(POOL, "a")["poolName"].take();
    scene.apply(&[cluster("heir", json!({"name": "c", "adopt": true})), pool("heir", "kept", json!({"name": name}))]);
    scene.delete(POOL, "a");
    scene.gone(POOL, "a");
    assert!(scene.gke().pool_json("c", name.as_str().unwrap()).is_some());
}

#[test]
fn a_pool_that_is_edited_during_a_read_gets_nothing_from_its_old_spec() {
    let scene = Scene::new();
    let (_operator, proxy) = operator_behind_a_proxy(&scene, &[]);
    establish(&scene, &[small("a", json!({})), small("b", json!({})), regular("c", json!({}))]);
    scene.edit(CLUSTER, "c", json!({"suspend": true}));
    scene.edit(POOL, "a", json!({"nodeCount": 3}));
    scene.gke().auto_upgrade_master("c", V33, None).unwrap();
    eventually(|| scene.status(CLUSTER, "c"), |it| it["controlPlaneVersion"] == V33 && it["operations"].is_null());

    let edit_pools = || {
        scene.edit(POOL, "a", json!({"nodeCount": 30, "version": "1.32"}));
        scene.edit(POOL, "b", json!({"version": "1.32"}));
    };
    during_a_read(&proxy, || scene.edit(CLUSTER, "c", json!({"suspend": false})), edit_pools);
    scene.ready(POOL, "a");
    scene.ready(POOL, "b");
    assert_eq!(scene.writes(), [r#"POST clusters/c/nodePools/a:setSize {"nodeCount":30}"#]);
}

#[test]
fn follow_waits_for_the_pools_of_a_restore() {
    let scene = Scene::new();
    scene.seed_unowned("c", "1.33", &[("pinned", "1.32")]);
    let _operator = scene.operator(&["--grace-period=1h"]);
    scene.apply(&[cluster("c", json!({"adopt": true, "rollout": {"undeclaredPools": "Follow"}}))]);
    scene.says(CLUSTER, "c", "in case a GkeNodePool for pool pinned is still to arrive");
    scene.converge(&[pool("c", "pinned", json!({"version": "1.32"}))]);
    scene.assert_history(&["UpdateCluster"]);
}

#[test]
fn a_pool_object_that_never_saw_gke_deletes_nothing() {
    let scene = Scene::new();
    scene.seed_unowned("c", "1.33", &[("precious", "1.33")]);
    let _operator = scene.operator(&[]);
    scene.converge(&[cluster("c", json!({"adopt": true}))]);
    scene.gke().inject(Calls::any(), Fault::Status(503), ALWAYS);
    scene.apply(&[pool("c", "precious", json!({"deletionPolicy": "Delete"}))]);
    scene.reconciling(POOL, "precious", "GkeUnavailable");
    scene.delete(POOL, "precious");
    scene.gke().clear_faults();
    scene.gone(POOL, "precious");
    scene.assert_history(&["UpdateCluster"]);
}

#[test]
fn a_cluster_whose_create_call_arrives_late_is_still_deleted() {
    let scene = Scene::new();
    let _operator = scene.operator(&["--request-timeout=1s"]);
    scene.gke().inject(Calls::writes(), Fault::Hang, ALWAYS);
    scene.apply(&[cluster("c", json!({"deletionPolicy": "Delete"}))]);
    scene.reconciling(CLUSTER, "c", "GkeUnavailable");
    scene.delete(CLUSTER, "c");
    scene.says(CLUSTER, "c", "A create call got no answer");

    let mut gke = scene.gke();
    gke.clear_faults();
    let (call, now) = (gke.writes().remove(0), gke.now());
    assert_eq!(
        gke.handle(now, gke_emulator::Request::new(call.method, format!("/v1/{}", call.path), call.body)).status,
        200
    );
    drop(gke);
    eventually(|| scene.history(), |history| *history == ["CreateCluster", "DeleteCluster"]);
}

#[test]
fn a_status_from_a_later_release_still_remembers_a_vanished_cluster() {
    let scene = Scene::new();
    let operator = scene.operator(&[]);
    scene.converge(&family("1.33", &["a"], "Orphan"));
    drop(operator);
    let mut status = scene.status(CLUSTER, "c");
    let attempt = json!({"action": "Teleport", "state": "Running"});
    status["plan"] = json!({"id": "p1", "steps": [{"action": "Teleport", "target": "cluster/c", "impact": "None"}]});
    status["memory"]["attempts"] = json!([attempt]);
    status["memory"]["baseline"] = json!({"web": 3});
    scene.replace_status(CLUSTER, "c", &status);
    scene.gke().vanish_cluster("c").unwrap();

    let _operator = scene.operator(&[]);
    scene.stalled(CLUSTER, "c", "ClusterVanished");
    let memory = scene.status(CLUSTER, "c")["memory"].take();
    assert_eq!((&memory["attempts"], &memory["baseline"]), (&json!([attempt]), &json!({"web": 3})));
    scene.assert_history(&["CreateCluster"]);
}

#[test]
fn two_objects_that_take_over_from_each_other_change_the_owner_once() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let owner = || scene.gke().cluster("c").unwrap().label("gke-operator-owner").unwrap().to_owned();
    scene.converge(&family("1.33", &["a"], "Orphan"));
    scene.change(CLUSTER, "c", json!({"adopt": true}));
    let first = owner();
    scene.apply(&[cluster("heir", json!({"name": "c", "adopt": true}))]);
    scene.annotate(CLUSTER, "heir", "take-over", Some(&first));
    scene.ready(CLUSTER, "heir");

    scene.annotate(CLUSTER, "c", "take-over", Some(&owner()));
    eventually(|| scene.stalled(CLUSTER, "heir", "NotOwned"), |message| message.contains("has been used"));
    scene.ready(CLUSTER, "c");
    assert_eq!((owner(), scene.history().len()), (first, 3));
}

#[test]
fn a_deletion_waits_and_says_why_while_another_objects_project_cannot_be_told() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&family("1.33", &["a", "b"], "Delete"));
    scene.gke().inject(Calls::any().path_contains("projects/1234/"), Fault::Status(503), ALWAYS);
    scene.apply(&[cluster("other", json!({"name": "c", "project": "1234", "adopt": true}))]);
    scene.delete(POOL, "a");
    assert!(scene.reconciling(POOL, "a", "CheckFailed").contains("/other may name this cluster"));
    scene.change(POOL, "b", json!({"nodeCount": 2}));
    scene.gke().clear_faults();
    scene.gone(POOL, "a");
}
