//! What goes into a create call, and what follows it.

use gke_emulator::OperationKind::CreateCluster;
use serde_json::{Value, json};

use crate::harness::{CLUSTER, POOL, Scene, cluster, example, pool};

const REGULAR_DEFAULT: &str = "1.34.9-gke.1131000";

fn created(scene: &Scene) -> Value {
    scene.gke().writes()[0].body["cluster"].clone()
}

#[test]
fn a_private_cluster_in_a_channel_is_one_call_at_the_channels_default_and_then_at_rest() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let objects = example("private-cluster");
    scene.converge(&objects);
    let sent = created(&scene);
    let pools = &sent["nodePools"];
    for version in [&sent["initialClusterVersion"], &pools[0]["version"], &pools[1]["version"]] {
        assert_eq!(version, REGULAR_DEFAULT);
    }
    assert_eq!(pools[1]["config"], objects[2]["spec"]["config"]);

    scene.wait_for(CLUSTER, "private", "Upgradeable", "True", None);
    scene.full_pass("private");
    let writes = || {
        let audit = scene.plane.rig.audit().unwrap().into_iter();
        audit.filter(|it| it.namespace == scene.namespace && it.user != "admin" && it.is_write()).count()
    };
    let before = writes();
    assert!(before > 0);
    scene.full_pass("private");
    scene.drift_polls(3);
    assert_eq!((writes(), scene.writes().len()), (before, 1));
    scene.assert_history(&["CreateCluster"]);
    for object in &objects {
        let stored = scene.get(object["kind"].as_str().unwrap(), object["metadata"]["name"].as_str().unwrap());
        assert_eq!(stored["spec"], object["spec"]);
    }
}

#[test]
fn every_form_of_initial_version_works_and_editing_it_later_writes_nothing() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let forms = [
        ("1.32", "1.32.11-gke.1211000"),
        ("1.32.9", "1.32.9-gke.1072000"),
        ("v1.31.11-gke.1036000", "1.31.11-gke.1036000"),
        ("latest", "1.35.8-gke.1225000"),
        ("-", REGULAR_DEFAULT),
        ("", REGULAR_DEFAULT),
    ];
    for (index, (form, _)) in forms.iter().enumerate() {
        let mut objects = example("start-at-a-version");
        for object in &mut objects {
            object["metadata"]["name"] = format!("c{index}").into();
        }
        objects[0]["spec"]["initialClusterVersion"] = (*form).into();
        objects[1]["spec"]["clusterRef"]["name"] = format!("c{index}").into();
        scene.apply(&objects);
    }
    for (index, (_, version)) in forms.iter().enumerate() {
        let name = format!("c{index}");
        scene.pool_reaches(&name, version);
        scene.change(CLUSTER, &name, json!({"initialClusterVersion": "1.35"}));
        assert_eq!(scene.status(CLUSTER, &name)["controlPlaneVersion"], *version);
    }
    scene.assert_history(&["CreateCluster"; 6]);
}

#[test]
fn an_omitted_channel_is_gkes_choice_and_no_channel_must_be_asked_for() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&[
        pool("omitted", "a", json!({})),
        pool("none", "b", json!({})),
        cluster("omitted", json!({})),
        cluster("none", json!({"releaseChannel": {"channel": "UNSPECIFIED"}})),
    ]);
    assert_eq!(
        ["omitted", "none"].map(|name| scene.status(CLUSTER, name)["channel"].take()),
        ["REGULAR", "UNSPECIFIED"]
    );
    scene.assert_history(&["CreateCluster"; 2]);
}

#[test]
fn a_cluster_with_no_pool_gets_an_empty_one_that_is_removed() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&[cluster("c", json!({}))]);
    assert_eq!(created(&scene)["nodePools"], json!([{"name": "gke-operator-bootstrap", "initialNodeCount": 0}]));
    assert!(scene.gke().cluster("c").unwrap().pools.is_empty());

    scene.converge(&[pool("c", "late", json!({}))]);
    scene.assert_history(&["CreateCluster", "DeleteNodePool gke-operator-bootstrap", "CreateNodePool late"]);
}

#[test]
fn a_scarce_pool_follows_the_cluster_and_its_stockout_holds_up_nothing_else() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.gke().stock_out("us-east4-c");
    scene.apply(&[pool("c", "spot", json!({"locations": ["us-east4-c"], "config": {"spot": true}}))]);
    scene.converge(&[pool("c", "plain", json!({})), cluster("c", json!({"locations": ["us-east4-a"]}))]);
    assert!(scene.reconciling(POOL, "spot", "Stockout").contains("us-east4-c"));
    scene.converge(&[pool("c", "sibling", json!({}))]);

    scene.gke().end_stockout();
    scene.ready(POOL, "spot");
    scene.assert_history(&["CreateCluster", "CreateNodePool spot", "CreateNodePool sibling"]);
}

#[test]
fn autopilot_is_sent_nothing_of_standard_mode_and_takes_no_pools() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&[cluster("c", json!({"autopilot": {"enabled": true}, "version": "1.33"}))]);
    let fields: Vec<_> = created(&scene).as_object().unwrap().keys().cloned().collect();
    assert_eq!(fields, ["autopilot", "initialClusterVersion", "name", "resourceLabels"]);

    scene.apply(&[pool("c", "a", json!({}))]);
    scene.stalled(POOL, "a", "AutopilotCluster");
    scene.change(CLUSTER, "c", json!({"version": "1.34"}));
    scene.assert_history(&["CreateCluster", "UpgradeMaster 1.34"]);
    assert!(scene.gke().calls().iter().all(|call| !call.path.contains("nodePools")));
}

#[test]
fn a_pool_waits_for_its_cluster_and_of_two_that_name_one_pool_the_older_wins() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.apply(&[pool("c", "first", json!({"name": "a", "nodeCount": 1}))]);
    scene.reconciling(POOL, "first", "ClusterNotFound");

    scene.gke().hold(CreateCluster);
    scene.apply(&[cluster("c", json!({}))]);
    scene.says(POOL, "first", &scene.running("c", CreateCluster));
    scene.gke().release();
    scene.ready(POOL, "first");

    scene.apply(&[pool("c", "another", json!({"name": "a", "nodeCount": 5, "deletionPolicy": "Delete"}))]);
    assert!(scene.stalled(POOL, "another", "DuplicatePool").contains("first"));
    scene.delete(POOL, "another");
    scene.gone(POOL, "another");
    scene.full_pass("c");
    scene.assert_history(&["CreateCluster"]);
}
