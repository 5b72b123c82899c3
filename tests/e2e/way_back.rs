//! One command back, stops that people make in GKE, and what our exclusion would leave undone.

use gke_emulator::{ALWAYS, Calls, Channel, Fault, OperationKind::UpgradeNodes, Request};
use serde_json::{Value, json};

use crate::{
    harness::{CLUSTER, Operator, POOL, PROJECT, REGION, Scene, cluster, eventually},
    steps::{V32, V33, assert_stops_at, establish, order, pool_to, regular, small},
};

fn node_versions(scene: &Scene, pool: &str) -> Vec<String> {
    scene.gke().cluster("c").unwrap().pool(pool).unwrap().node_versions.iter().map(ToString::to_string).collect()
}

fn exclusions(scene: &Scene) -> Value {
    scene.gke().cluster("c").unwrap().settings()["maintenancePolicy"]["window"]["maintenanceExclusions"].clone()
}

/// As someone does with gcloud.
fn by_hand(scene: &Scene, request: impl FnOnce(String) -> Request) {
    let answer = scene.gke().handle(jiff::Timestamp::now(), request(format!("projects/{PROJECT}/locations/{REGION}")));
    assert_eq!(answer.status, 200, "{}", answer.body);
}

fn upgraded(a: Value) -> (Scene, Operator) {
    let scene = Scene::new();
    let operator = scene.operator(&[]);
    establish(&scene, &[small("a", a), small("b", json!({})), regular("c", json!({}))]);
    scene.change(CLUSTER, "c", json!({"version": "1.33"}));
    scene.pool_reaches("b", V33);
    scene.ready(CLUSTER, "c");
    scene.gke().clear_calls();
    (scene, operator)
}

fn half_way(a: Value) -> (Scene, Operator, String) {
    let scene = Scene::new();
    let operator = scene.operator(&[]);
    establish(&scene, &[small("a", a), regular("c", json!({}))]);
    scene.gke().hold(UpgradeNodes);
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    let roll = scene.running("c", UpgradeNodes);
    eventually(
        || scene.status(CLUSTER, "c")["undo"].to_string(),
        |undo| undo.contains(r#""nodePool/a""#) && !undo.contains("Planned"),
    );
    (scene, operator, roll)
}

#[test]
fn rollback_takes_back_finished_pools_once_and_keeps_gke_from_redoing_them() {
    let (scene, _operator) = upgraded(json!({}));
    scene.annotate(CLUSTER, "c", "rollback", Some("1.33"));
    assert_stops_at(&scene, "c", &[]);
    scene.annotate(CLUSTER, "c", "rollback", None);

    let shown = order(&scene, "rollback c");
    assert!(shown.contains(&format!("Pool a is downgraded from {V33} to {V32}")), "{shown}");
    eventually(|| [node_versions(&scene, "a"), node_versions(&scene, "b")], |versions| versions == &[[V32], [V32]]);
    eventually(|| exclusions(&scene).to_string(), |exclusions| exclusions.contains("NO_MINOR_OR_NODE_UPGRADES"));
    scene.says(CLUSTER, "c", "`gke-operator release c -n");
    assert_eq!(scene.writes()[..2], [pool_to("a", V32), pool_to("b", V32)]);

    // Someone upgrades one again on purpose.
    by_hand(&scene, |parent| Request::put(format!("{parent}/clusters/c/nodePools/a"), json!({"nodeVersion": V33})));
    scene.pool_reaches("a", V33);
    assert_stops_at(&scene, "c", &scene.writes());
    assert_eq!(node_versions(&scene, "a"), [V33]);

    order(&scene, "release c --resume");
    scene.pool_reaches("b", V33);
    eventually(|| exclusions(&scene), |exclusions| exclusions.as_object().is_none_or(serde_json::Map::is_empty));
    assert!(!scene.get(CLUSTER, "c")["metadata"]["annotations"].to_string().contains("downgrade"));
}

#[test]
fn a_pool_that_is_downgraded_by_hand_stays_there_through_lost_status_until_a_person_says_otherwise() {
    let (scene, operator) = upgraded(json!({}));
    by_hand(&scene, |parent| Request::put(format!("{parent}/clusters/c/nodePools/a"), json!({"nodeVersion": V32})));
    assert!(scene.reconciling(POOL, "a", "UpgradeHalted").contains("in GKE. It stays as it is"));

    drop(operator);
    let patch = ["patch", "gkeclusters", "c", "--subresource=status", "--type=merge", "-p", r#"{"status": null}"#];
    scene.kubectl_here(&patch);
    let _operator = scene.operator(&[]);
    scene.reconciling(CLUSTER, "c", "UpgradeHalted");
    scene.full_pass("c");
    assert_eq!(node_versions(&scene, "a"), [V32]);

    order(&scene, "release c --resume");
    scene.pool_reaches("a", V33);
}

#[test]
fn a_roll_of_ours_that_is_cancelled_and_rolled_back_by_hand_stays_so_until_a_retry() {
    let (scene, _operator, roll) = half_way(json!({}));
    by_hand(&scene, |parent| Request::post(format!("{parent}/operations/{roll}:cancel"), json!({})));
    scene.gke().release();
    assert!(scene.reconciling(POOL, "a", "UpgradeHalted").contains("It stays as it is"));
    by_hand(&scene, |parent| Request::post(format!("{parent}/clusters/c/nodePools/a:rollback"), json!({})));
    eventually(|| node_versions(&scene, "a"), |versions| versions == &[V32]);
    eventually(|| exclusions(&scene).to_string(), |exclusions| exclusions.contains("NO_MINOR_OR_NODE_UPGRADES"));
    scene.full_pass("c");
    scene.reconciling(POOL, "a", "UpgradeHalted");
    assert_eq!(node_versions(&scene, "a"), [V32]);

    order(&scene, "retry c");
    scene.pool_reaches("a", V33);
}

#[test]
fn a_rollback_that_gke_refuses_shows_in_status_and_once_in_history() {
    let (scene, _operator, _) = half_way(json!({}));
    scene.gke().inject(Calls::writes().path_ends_with(":rollback"), Fault::Status(400), ALWAYS);
    order(&scene, "rollback c");
    eventually(|| scene.writes(), |writes| writes.iter().any(|write| write.contains(":cancel")));
    scene.gke().release();
    scene.says(CLUSTER, "c", "roll pool a back");
    let history =
        eventually(|| scene.status(CLUSTER, "c")["history"].take(), |history| history[0]["result"] == "Refused");
    assert_eq!((&history[0]["action"], &history[0]["to"]), (&json!("RollBackPool"), &json!(V32)));
    assert_eq!(history[1]["result"], "Cancelled");
}

#[test]
fn an_autoscaled_blue_green_roll_is_not_cancelled_for_a_rollback_that_cannot_follow() {
    let settings = json!({"strategy": "BLUE_GREEN", "blueGreenSettings": {"autoscaledRolloutPolicy": {}}});
    let (scene, _operator, _) = half_way(json!({"upgradeSettings": settings}));
    let writes = scene.writes();
    assert!(order(&scene, "rollback c").contains("does not go back now"));
    assert!(scene.stalled(CLUSTER, "c", "UndoRefused").contains("`gke-operator rollback c -n"));
    assert_stops_at(&scene, "c", &writes);
}

#[test]
fn under_gated_a_setting_that_needs_new_nodes_gets_them() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(&scene, &[small("a", json!({})), regular("c", json!({"rollout": {"autoUpgrades": "Gated"}}))]);
    scene.edit(CLUSTER, "c", json!({"networkConfig": {"enableIntraNodeVisibility": true}}));
    eventually(|| scene.writes(), |writes| writes.contains(&pool_to("a", V32)));
    scene.ready(CLUSTER, "c");
    let writes = scene.writes();
    assert_eq!(writes.len(), 2, "{writes:?}");
    assert_stops_at(&scene, "c", &writes);
}

#[test]
fn under_gated_an_expiring_authority_lifts_the_exclusion() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(&scene, &[small("a", json!({})), regular("c", json!({"rollout": {"autoUpgrades": "Gated"}}))]);
    let is_gated = |expected| eventually(|| exclusions(&scene).to_string(), |it| it.contains("NO_MINOR") == expected);
    is_gated(true);
    scene.gke().patch_cluster("c", json!({"conditions": [{"code": "CA_EXPIRING"}]})).unwrap();
    is_gated(false);
    scene.says(CLUSTER, "c", "authority is expiring");
    scene.gke().patch_cluster("c", json!({"conditions": null})).unwrap();
    is_gated(true);
}

#[test]
fn on_extended_nodes_follow_only_as_far_as_gke_would_take_them() {
    const OFFERED: &str = "1.32.98-gke.1";
    const WITHHELD: &str = "1.32.99-gke.1";
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(
        &scene,
        &[small("a", json!({})), cluster("c", json!({"version": "1.32", "releaseChannel": {"channel": "EXTENDED"}}))],
    );
    {
        let mut gke = scene.gke();
        gke.set_end_of_support("2020-01-01");
        gke.offer_version(Channel::Extended, OFFERED).unwrap();
        gke.offer_version(Channel::Extended, WITHHELD).unwrap();
        gke.withhold_from_nodes(WITHHELD);
        gke.auto_upgrade_master("c", WITHHELD, None).unwrap();
    }
    eventually(|| node_versions(&scene, "a"), |versions| versions == &[OFFERED]);
    scene.wait_for(CLUSTER, "c", "Converged", "False", Some("PatchWithheld"));
    assert_stops_at(&scene, "c", &[pool_to("a", OFFERED)]);
    scene.edit(CLUSTER, "c", json!({"version": WITHHELD}));
    scene.pool_reaches("a", WITHHELD);
}
