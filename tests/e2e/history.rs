//! `status.history`, estimates, and what `kubectl get` shows.

use std::time::Duration;

use gke_emulator::{Failure, OperationKind::UpgradeNodes};
use serde_json::{Value, json};

use crate::{
    harness::{CLUSTER, POOL, Scene, eventually, pool},
    steps::{V32, V33, V34, establish, regular, small},
};

fn history(scene: &Scene) -> Vec<String> {
    let fields = ["action", "target", "from", "to", "result", "startedBy", "approval"];
    let line = |entry: &Value| fields.iter().filter_map(|field| entry[field].as_str()).collect::<Vec<_>>().join(" ");
    scene.status(CLUSTER, "c")["history"].as_array().into_iter().flatten().map(line).collect()
}

#[test]
fn history_has_our_steps_with_their_approval_and_gkes_own_even_if_we_were_down() {
    let scene = Scene::new();
    let operator = scene.operator(&[]);
    let gone = small("gone", json!({}));
    establish(&scene, &[small("a", json!({})), gone, regular("c", json!({"rollout": {"approval": "Manual"}}))]);
    scene.delete(POOL, "gone");
    scene.change(CLUSTER, "c", json!({"resourceLabels": {"team": "x"}}));
    assert_eq!(history(&scene), [""; 0]);

    scene.gke().fail_next(UpgradeNodes, Failure::Quota);
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    scene.event(
        "Normal ApprovalRequested",
        &format!("UpgradeControlPlane of cluster/c to {V33}, and 1 more, waits for approval"),
    );
    scene.annotate(CLUSTER, "c", "approve", Some("1.33"));
    scene.event("Normal Approved", "1.33");
    scene.pool_reaches("a", V33);
    drop(operator);
    scene.gke().auto_upgrade_pool("c", "gone").unwrap();
    eventually(|| scene.gke().is_idle(), |idle| *idle);
    scene.gke().auto_upgrade_master("c", V34, None).unwrap();
    eventually(|| scene.gke().is_idle(), |idle| *idle);
    let _operator = scene.operator(&[]);

    let found = eventually(|| history(&scene), |history| history.len() == 5);
    assert_eq!(found[0], format!("UpgradeControlPlane cluster/c {V33} {V34} Succeeded GKE"));
    assert_eq!(found[1], format!("UpgradePool nodePool/gone {V32} {V33} Succeeded GKE"));
    assert!(found[2].ends_with(&format!("{V33} Succeeded Operator 1.33")), "{found:?}");
    assert_eq!(found[3], format!("UpgradePool nodePool/a {V32} {V33} Failed Operator 1.33"));
    assert_eq!(found[4], format!("UpgradeControlPlane cluster/c {V32} {V33} Succeeded Operator 1.33"));
    let first = &scene.status(CLUSTER, "c")["history"][4];
    assert!(first["startTime"].is_string() && first["startTime"].as_str() <= first["endTime"].as_str(), "{first}");
}

#[test]
fn a_running_roll_has_an_end_time_from_its_pace() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(&scene, &[pool("c", "a", json!({"nodeCount": 10})), regular("c", json!({"location": "us-east4-a"}))]);
    scene.gke().set_duration(UpgradeNodes, Duration::from_secs(30));
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    let is_half_done = |it: &Value| it["progress"].as_str().is_some_and(|it| it >= "4/");
    let operation =
        eventually(|| scene.status(POOL, "a")["operations"].get(0).cloned().unwrap_or_default(), is_half_done);
    let [start, end] =
        ["startTime", "estimatedEndTime"].map(|it| operation[it].as_str().unwrap().parse::<jiff::Timestamp>().unwrap());
    assert!((25..=60).contains(&end.duration_since(start).as_secs()), "{operation}");
}

#[test]
fn a_stalled_pool_shows_in_its_clusters_row() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(&scene, &[small("a", json!({})), small("b", json!({})), regular("c", json!({}))]);
    scene.apply(&[pool("other", "x", json!({}))]);
    scene.edit(POOL, "b", json!({"config": {"preemptible": true}}));
    scene.stalled(POOL, "b", "ImmutableField");
    let table = scene.kubectl_here(&["get", "gkec"]);
    assert!(table.contains(" 1/2 ") && table.lines().all(|line| line.len() <= 100), "{table}");
    assert!(scene.status(CLUSTER, "c")["readySince"].is_null());
    let wide = scene.kubectl_here(&["get", "gkec", "-o", "wide"]);
    assert!(["PROJECT", "LOCATION", "TARGET", "MESSAGE", "us-east4"].iter().all(|it| wide.contains(it)), "{wide}");
    assert_eq!(
        scene.kubectl_here(&["get", "gkenp", "--field-selector=spec.clusterRef.name=c", "-o", "name"]).lines().count(),
        2
    );
}
