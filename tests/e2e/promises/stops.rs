//! A stop reaches the later waves, and an annotation that matches nothing says so.

use gke_emulator::OperationKind::UpgradeNodes;
use serde_json::json;

use crate::{
    harness::{CLUSTER, POOL, Scene, eventually, pool},
    steps::{V32, V33, establish, regular, small},
};

#[test]
fn a_pool_that_was_rolled_back_and_pinned_keeps_that_minor_from_the_later_waves_nodes() {
    let scene = Scene::new();
    let _operator = scene.operator(&["--drift-interval=1h"]);
    let mut dev = regular("c", json!({}));
    dev["metadata"]["labels"] = json!({"stage": "dev"});
    let prod = regular("prod", json!({"rollout": {"after": {"clusterSelector": {"matchLabels": {"stage": "dev"}}}}}));
    establish(&scene, &[small("a", json!({})), dev, pool("prod", "web", json!({})), prod]);
    scene.gke().hold(UpgradeNodes);
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    scene.running("c", UpgradeNodes);
    scene.annotate(POOL, "a", "rollback", Some("1.33"));
    eventually(|| scene.writes(), |writes| writes.iter().any(|write| write.contains(":cancel")));
    scene.gke().release();
    scene.event("Normal StepSucceeded", "roll pool a back");
    scene.change(POOL, "a", json!({"version": "1.32"}));
    scene.ready(CLUSTER, "c");

    scene.edit(CLUSTER, "prod", json!({"version": "1.33"}));
    scene.says(CLUSTER, "prod", "where gke-operator.dev/rollback on GkeNodePool a stops 1.33");
    assert_eq!(scene.status(CLUSTER, "prod")["controlPlaneVersion"], V32);

    scene.annotate(POOL, "a", "rollback", None);
    scene.says(CLUSTER, "prod", &format!("has not run {V33} on its nodes"));
    assert_eq!(scene.status(POOL, "web")["version"], V32);

    scene.edit(POOL, "a", json!({"version": null}));
    scene.pool_reaches("web", V33);
}

#[test]
fn an_annotation_that_matches_nothing_gets_one_warning_even_across_a_restart() {
    let scene = Scene::new();
    let operator = scene.operator(&[]);
    establish(&scene, &[small("a", json!({})), regular("c", json!({"rollout": {"approval": "Manual"}}))]);
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    scene.reconciling(CLUSTER, "c", "WaitingForApproval");
    scene.annotate(CLUSTER, "c", "aprove", Some("1.33"));
    scene.event("Warning AnnotationIgnored", "Did you mean gke-operator.dev/approve?");
    scene.annotate(CLUSTER, "c", "approve", Some("true"));
    scene.event("Warning AnnotationIgnored", &format!("for the upgrades alone 1.33 or {V33}"));

    drop(operator);
    let _operator = scene.operator(&[]);
    scene.annotate(CLUSTER, "c", "approve", Some("1.33"));
    scene.pool_reaches("a", V33);
    assert_eq!(scene.events().iter().filter(|event| event.starts_with("Warning")).count(), 2, "{:?}", scene.events());
}
