//! One object cannot hurt another.

use gke_emulator::{ALWAYS, Calls, Config, Fault, OperationKind::UpgradeMaster};
use serde_json::{Value, json};

use crate::{
    harness::{CLUSTER, POOL, PROJECT, Plane, REGION, Scene, cluster, eventually, pool},
    steps::{V33, establish, regular},
};

#[test]
fn a_cluster_that_cannot_be_read_gives_up_its_slot_and_the_next_in_line_names_it_until_then() {
    let scene = Scene::new();
    let _operator = scene.operator(&["--max-concurrent-rollouts=1"]);
    establish(&scene, &[regular("denied", json!({"project": "other"})), regular("c", json!({}))]);
    scene.gke().hold(gke_emulator::Operations::of(UpgradeMaster).on_cluster("denied"));
    scene.edit(CLUSTER, "denied", json!({"version": "1.33"}));
    scene.running("denied", UpgradeMaster);
    scene.gke().inject(Calls::any().path_contains("projects/other/"), Fault::Status(403), ALWAYS);
    scene.reconciling(CLUSTER, "denied", "PermissionDenied");
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    scene.says(CLUSTER, "c", &format!("held by {}/denied", scene.namespace));

    let mut status = scene.status(CLUSTER, "denied");
    status["memory"]["unreadableSince"] = "2020-01-01T00:00:00Z".into();
    scene.replace_status(CLUSTER, "denied", &status);
    eventually(|| scene.status(CLUSTER, "c"), |status| status["controlPlaneVersion"] == V33);
}

#[test]
fn a_region_that_hangs_holds_up_no_other_in_its_project() {
    let scene = Scene::new();
    scene.gke().inject(Calls::any().path_contains("/europe-west1"), Fault::Hang, ALWAYS);
    let _operator = scene.operator(&["--request-timeout=1h"]);
    let stuck = |index| cluster(&format!("stuck-{index}"), json!({"location": "europe-west1"}));
    scene.apply(&(0..30).map(stuck).collect::<Vec<_>>());
    scene.converge(&[cluster("c", json!({"version": "1.32"}))]);
    scene.change(CLUSTER, "c", json!({"version": "1.33"}));
    assert_eq!(scene.status(CLUSTER, "stuck-0")["observedGeneration"], -1);
}

#[test]
fn a_plan_too_long_for_etcd_is_cut_short_in_status_and_keeps_what_it_destroys() {
    const POOLS: usize = 200;
    let scene = Scene::on(Plane::start(), Config::synthetic());
    let names: Vec<_> = (0..POOLS).map(|index| format!("pool-{index:03}")).collect();
    let long = |prefix: &str| (0..8).map(|index| format!("{prefix}-{index}-{}", "x".repeat(40))).collect::<Vec<_>>();
    let map = |prefix| long(prefix).into_iter().map(|key| (key, "v")).collect::<Value>();
    let config = |prefix| json!({"labels": map(prefix), "resourceLabels": map(prefix), "tags": long(prefix)});
    let live = |name: &String| json!({"name": name, "initialNodeCount": 1, "config": config("old")});
    let seeded = json!({"name": "c", "nodePools": names.iter().map(live).collect::<Vec<_>>()});
    scene.gke().seed_cluster(PROJECT, REGION, seeded).unwrap();
    let _operator = scene.operator(&[]);
    let last = &names[POOLS - 1];
    scene.converge(&[cluster("c", json!({"adopt": true})), pool("c", last, json!({"deletionPolicy": "Delete"}))]);

    scene.edit(CLUSTER, "c", json!({"suspend": true}));
    scene.delete(POOL, last);
    scene.apply(
        &names[..POOLS - 1].iter().map(|name| pool("c", name, json!({"config": config("new")}))).collect::<Vec<_>>(),
    );
    let count =
        |plan: &Value| plan["steps"].as_array().map_or(0, Vec::len) as u64 + plan["omittedSteps"].as_u64().unwrap_or(0);
    let plan =
        eventually(|| scene.status(CLUSTER, "c")["plan"].take(), |plan| count(plan) == 3 * (POOLS as u64 - 1) + 2);
    assert!(plan.to_string().len() < 300 << 10, "{}", plan.to_string().len());
    assert_eq!(plan["steps"].as_array().unwrap().last().unwrap()["action"], "DeletePool");
}

#[test]
fn a_spec_past_a_limit_is_invalid() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let labels: Value = (0..1001).map(|index| (format!("key-{index}"), "v")).collect();
    scene.apply(&[cluster("c", json!({"resourceLabels": labels}))]);
    assert!(scene.stalled(CLUSTER, "c", "InvalidSpec").contains("over the limit of 1000 entries"));
}

#[test]
fn of_pools_that_are_too_large_together_only_the_largest_is_invalid() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&[cluster("c", json!({}))]);
    scene.edit(CLUSTER, "c", json!({"suspend": true}));
    let sized = |index: usize| {
        let metadata = json!({"blob": "x".repeat((900 << 10) - index)});
        pool("c", &format!("p{index}"), json!({"config": {"metadata": metadata}}))
    };
    scene.apply(&(0..9).map(sized).collect::<Vec<_>>());
    assert!(scene.stalled(POOL, "p0", "InvalidSpec").contains("together over the limit of 30000 values or 8000 KiB"));
    scene.reconciling(POOL, "p1", "Suspended");
}

#[test]
fn a_verified_upgrade_takes_one_connection_to_its_cluster() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let rollout = json!({"verify": {"enabled": true, "settle": "1s"}, "preflight": {"enabled": false}});
    scene.converge(&[cluster("c", json!({"version": "1.32", "rollout": rollout}))]);
    scene.change(CLUSTER, "c", json!({"version": "1.33"}));
    assert_eq!(scene.emulator.cluster_connections(), 1);
}
