//! Cancelling, rolling back, completing and downgrading.

use gke_emulator::OperationKind::UpgradeNodes;
use serde_json::json;

use crate::{
    harness::{CLUSTER, Operator, POOL, Scene, eventually},
    steps::{V32, V33, assert_stops_at, await_writes, control_plane_to, establish, freeze, pool_to, regular, small},
};

fn node_versions(scene: &Scene, pool: &str) -> Vec<String> {
    let gke = scene.gke();
    gke.cluster("c").unwrap().pool(pool).unwrap().node_versions.iter().map(ToString::to_string).collect()
}

/// Pool `a` is half way to 1.33, and `b` has not begun. Returns the writes so far, and the one that would cancel.
fn half_way(scene: &Scene) -> (Vec<String>, String) {
    establish(scene, &[small("a", json!({})), small("b", json!({})), regular("c", json!({}))]);
    scene.gke().hold(UpgradeNodes);
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    eventually(|| node_versions(scene, "a"), |versions| versions == &[V32, V33]);
    let cancel = format!("POST operations/{}:cancel {{}}", scene.gke().operations().last().unwrap().name);
    (vec![control_plane_to("c", V33), pool_to("a", V33)], cancel)
}

#[test]
fn cancel_stops_a_roll_and_later_pools_until_it_is_removed() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let (mut expected, cancel) = half_way(&scene);
    scene.annotate(POOL, "a", "cancel", Some("1.34"));
    assert_stops_at(&scene, "c", &expected);

    scene.annotate(POOL, "a", "cancel", Some(V33));
    scene.reconciling(POOL, "a", "UpgradeHalted");
    scene.gke().release();
    expected.push(cancel);
    assert_stops_at(&scene, "c", &expected);
    scene.wait_for(CLUSTER, "c", "Ready", "False", None);
    assert_eq!(
        (node_versions(&scene, "a"), node_versions(&scene, "b")),
        (vec![V32.into(), V33.into()], vec![V32.into()])
    );

    scene.annotate(POOL, "a", "cancel", None);
    scene.ready(CLUSTER, "c");
    assert_eq!(scene.writes()[3..], [pool_to("a", V33), pool_to("b", V33)]);
    assert_eq!(node_versions(&scene, "a"), [V33]);
}

#[test]
fn rollback_cancels_and_rolls_back_through_every_gate_but_suspend() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let (mut expected, cancel) = half_way(&scene);
    scene.gke().patch_cluster("c", json!({"maintenancePolicy": freeze("NO_UPGRADES")})).unwrap();
    scene.edit(CLUSTER, "c", json!({"suspend": true, "rollout": {"approval": "Manual"}}));
    scene.annotate(CLUSTER, "c", "rollback", Some(V33));
    assert_stops_at(&scene, "c", &expected);

    scene.edit(CLUSTER, "c", json!({"suspend": false}));
    await_writes(&scene, 4);
    scene.gke().release();
    eventually(|| node_versions(&scene, "a"), |versions| versions == &[V32]);

    // With the gates open again, the standing order alone keeps the upgrade from starting afresh.
    scene.edit(CLUSTER, "c", json!({"rollout": {"approval": "Automatic", "maintenancePolicy": "Ignore"}}));
    scene.reconciling(CLUSTER, "c", "UpgradeHalted");
    expected.extend([cancel, r#"POST clusters/c/nodePools/a:rollback {"respectPdb":true}"#.into()]);
    assert_stops_with_an_exclusion(&scene, &expected);
}

/// After those writes comes one more, which keeps GKE from redoing the upgrade.
#[track_caller]
fn assert_stops_with_an_exclusion(scene: &Scene, expected: &[String]) {
    let last = eventually(|| scene.writes().pop().unwrap_or_default(), |last| last.contains(r#""gke-operator":"#));
    assert_stops_at(scene, "c", &[expected, &[last]].concat());
}

#[test]
fn complete_ends_the_soak_of_a_blue_green_roll() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let blue_green = json!({"strategy": "BLUE_GREEN", "blueGreenSettings": {"nodePoolSoakDuration": "3600s"}});
    establish(&scene, &[small("a", json!({"upgradeSettings": blue_green})), regular("c", json!({}))]);
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    eventually(|| scene.status(POOL, "a")["operations"].to_string(), |text| text.contains("NODE_POOL_SOAKING"));

    scene.annotate(POOL, "a", "complete", Some(V33));
    scene.ready(CLUSTER, "c");
    let complete = "POST clusters/c/nodePools/a:completeUpgrade {}".to_owned();
    assert_stops_at(&scene, "c", &[control_plane_to("c", V33), pool_to("a", V33), complete]);
}

/// The control plane runs 1.33's binary and emulates 1.32, and the pool waits.
fn soaking() -> (Scene, Operator) {
    let scene = Scene::new();
    let operator = scene.operator(&[]);
    let two_step = json!({"controlPlaneSoakDuration": "21600s"});
    establish(&scene, &[small("a", json!({})), regular("c", json!({"rollbackSafeUpgrade": two_step}))]);
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    scene.reconciling(CLUSTER, "c", "WaitingForSoak");
    let update = json!({"update": {"desiredMasterVersion": V33, "desiredRollbackSafeUpgrade": two_step}});
    assert_stops_at(&scene, "c", &[format!("PUT clusters/c {update}")]);
    assert_eq!(scene.status(CLUSTER, "c")["emulatedVersion"], "1.32");
    scene.gke().clear_calls();
    (scene, operator)
}

#[test]
fn complete_ends_a_control_planes_soak_and_only_then_do_pools_roll() {
    let (scene, _operator) = soaking();
    scene.annotate(CLUSTER, "c", "complete", Some(V33));
    scene.ready(CLUSTER, "c");
    assert_stops_at(&scene, "c", &["POST clusters/c:completeControlPlaneUpgrade {}".into(), pool_to("a", V33)]);
}

#[test]
fn rollback_takes_a_soaking_control_plane_back_and_keeps_it_there() {
    let (scene, _operator) = soaking();
    scene.annotate(CLUSTER, "c", "rollback", Some(V33));
    eventually(|| scene.status(CLUSTER, "c"), |status| status["controlPlaneVersion"] == V32);
    scene.reconciling(CLUSTER, "c", "UpgradeHalted");
    scene.edit(CLUSTER, "c", json!({"version": "1.32"}));
    scene.ready(CLUSTER, "c");
    assert_stops_with_an_exclusion(&scene, &[control_plane_to("c", V32)]);
}

#[test]
fn a_pool_moves_down_only_from_the_named_version_and_gke_is_kept_from_upgrading_it_again() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(&scene, &[small("a", json!({})), regular("c", json!({"version": "1.33"}))]);
    scene.edit(POOL, "a", json!({"version": "1.32", "downgradeFrom": "1.33.11-gke.1013000"}));
    scene.ready(POOL, "a");
    assert_stops_at(&scene, "c", &[]);

    scene.edit(POOL, "a", json!({"downgradeFrom": V33}));
    scene.ready(POOL, "a");
    assert_stops_with_an_exclusion(&scene, &[pool_to("a", V32)]);
    assert_eq!(node_versions(&scene, "a"), [V32]);
}

#[test]
fn a_pool_excluded_along_with_its_rollback_is_rolled_back_and_once_pinned_stays_back_after_lost_status() {
    let scene = Scene::new();
    let operator = scene.operator(&[]);
    half_way(&scene);
    scene.edit(POOL, "a", json!({"maintenancePolicy": {"exclusionUntilEndOfSupport": {"enabled": true}}}));
    scene.annotate(POOL, "a", "rollback", Some(V33));
    eventually(|| scene.writes(), |writes| writes.iter().any(|write| write.contains(":cancel")));
    scene.gke().release();
    eventually(|| node_versions(&scene, "a"), |versions| versions == &[V32]);
    scene.edit(POOL, "a", json!({"version": "1.32"}));
    scene.annotate(POOL, "a", "rollback", None);
    scene.ready(POOL, "a");
    scene.ready(CLUSTER, "c");

    drop(operator);
    scene.kubectl_here(&[
        "patch",
        "gkeclusters",
        "c",
        "--subresource=status",
        "--type=merge",
        "-p",
        r#"{"status": null}"#,
    ]);
    let (writes, _operator) = (scene.writes(), scene.operator(&[]));
    scene.ready(CLUSTER, "c");
    assert_stops_at(&scene, "c", &writes);
}

#[test]
fn a_mistyped_order_stops_its_pool_and_keeps_the_cluster_from_ready() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(&scene, &[small("a", json!({})), regular("c", json!({}))]);
    scene.annotate(POOL, "a", "cancel", Some("1.33.x"));
    assert!(scene.stalled(POOL, "a", "InvalidSpec").contains("1.33.x"));
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    scene.reconciling(CLUSTER, "c", "WaitingForPool");
    scene.wait_for(CLUSTER, "c", "Converged", "False", None);
    assert_stops_at(&scene, "c", &[control_plane_to("c", V33)]);
}
