//! The live keys, `hold`, `approval: Always`, waves of settings, and the removal of a window.

use gke_emulator::OperationKind::UpgradeNodes;
use serde_json::{Value, json};

use crate::{
    harness::{CLUSTER, POOL, Scene, eventually, pool},
    steps::{V33, assert_stops_at, control_plane_to, establish, freeze, plan_id, regular, small},
};

fn set_live(scene: &Scene, key: &str, value: Option<&str>) {
    scene.patch(CLUSTER, "c", json!({"metadata": {"annotations": {format!("live.gke-operator.dev/{key}"): value}}}));
}

#[test]
fn a_live_key_counts_beside_an_older_value_in_git() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(&scene, &[small("a", json!({})), regular("c", json!({"rollout": {"approval": "Manual"}}))]);
    scene.annotate(CLUSTER, "c", "approve", Some("1.32"));
    scene.annotate(CLUSTER, "c", "cancel", Some("1.31"));
    set_live(&scene, "hold", Some("the sale"));
    set_live(&scene, "approve", Some("1.33"));
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    assert!(
        scene
            .reconciling(CLUSTER, "c", "Held")
            .contains("live.gke-operator.dev/hold (the sale): `gke-operator release c")
    );
    assert_stops_at(&scene, "c", &[]);

    scene.gke().hold(UpgradeNodes);
    set_live(&scene, "hold", None);
    scene.running("c", UpgradeNodes);
    set_live(&scene, "cancel", Some("1.33"));
    scene.says(POOL, "a", "the removal of live.gke-operator.dev/cancel");
    scene.gke().release();
    set_live(&scene, "cancel", None);
    scene.pool_reaches("a", V33);
    assert_eq!(scene.writes()[0], control_plane_to("c", V33));
}

#[test]
fn under_always_even_a_creation_and_a_label_need_approval() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.apply(&[small("a", json!({})), regular("c", json!({"rollout": {"approval": "Always"}}))]);
    for (writes, edit) in [(0, json!({})), (1, json!({"resourceLabels": {"team": "x"}}))] {
        scene.edit(CLUSTER, "c", edit);
        scene.reconciling(CLUSTER, "c", "WaitingForApproval");
        scene.full_pass("c");
        assert_eq!(scene.writes().len(), writes);
        scene.annotate(CLUSTER, "c", "approve", Some(&plan_id(&scene, "c")));
        scene.ready(CLUSTER, "c");
    }
}

#[test]
fn one_image_type_in_a_shared_base_reaches_prod_only_after_dev_has_soaked_it() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let mut dev = regular("dev", json!({}));
    dev["metadata"]["labels"] = json!({"stage": "dev"});
    let after = json!({"clusterSelector": {"matchLabels": {"stage": "dev"}}, "soak": "5s", "appliesTo": ["Versions", "Settings"]});
    establish(
        &scene,
        &[pool("dev", "d", json!({})), small("a", json!({})), dev, regular("c", json!({"rollout": {"after": after}}))],
    );

    scene.gke().hold(UpgradeNodes);
    for name in ["a", "d"] {
        scene.edit(POOL, name, json!({"config": {"imageType": "UBUNTU_CONTAINERD"}}));
    }
    scene.says(POOL, "a", "which is not Ready with all its pools");
    assert_eq!(scene.writes().len(), 1);
    scene.gke().release();
    scene.ready(POOL, "a");

    let gke = scene.gke();
    let rolls: Vec<_> = gke.operations().iter().filter(|it| it.kind == UpgradeNodes).collect();
    // A condition's time is cut to the second.
    assert!(rolls[0].cluster.is_named("dev") && rolls[1].start.duration_since(rolls[0].end.unwrap()).as_secs() >= 4);
}

#[test]
fn the_last_exclusion_and_the_window_can_be_removed_through_the_spec() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let mut policy = freeze("NO_UPGRADES");
    policy["window"]["dailyMaintenanceWindow"] = json!({"startTime": "03:00"});
    establish(&scene, &[regular("c", json!({"maintenancePolicy": policy}))]);
    let window = || scene.gke().cluster_json("c").unwrap()["maintenancePolicy"]["window"].take();
    let becomes = |policy: Value| scene.converge(&[regular("c", json!({"maintenancePolicy": policy}))]);

    becomes(json!({"window": {"maintenanceExclusions": {}, "dailyMaintenanceWindow": {"startTime": "03:00"}}}));
    assert_eq!(window().as_object().unwrap().keys().collect::<Vec<_>>(), ["dailyMaintenanceWindow"]);
    becomes(json!({"window": {"dailyMaintenanceWindow": {}}}));
    eventually(window, Value::is_null);
    scene.full_pass("c");
    assert_eq!(scene.writes().len(), 2);
}
