use std::time::Duration;

use gke_emulator::{BusyWording, Failure, Gke, OperationKind, Request};
use serde_json::{Value, json};

use crate::support::{A, B, C, Client, L, create, empty, seeded, update, verb};

fn upgrade(pool: &str) -> Request {
    Request::put(pool, json!({"nodeVersion": "-"}))
}

fn new_pool(name: &str) -> Request {
    Request::post(format!("{C}/nodePools"), json!({"nodePool": {"name": name, "initialNodeCount": 1}}))
}

/// The control plane is at 1.33, the pools at 1.32.
fn behind() -> Gke {
    let mut gke = seeded("1.32");
    gke.patch_cluster("c", json!({"currentMasterVersion": "1.33"})).unwrap();
    gke
}

fn node_minors(gke: &Gke) -> Vec<u32> {
    gke.cluster("c").unwrap().pools[0].node_versions.iter().map(|version| version.minor).collect()
}

fn sizes(gke: &mut Gke) -> Vec<Value> {
    let pool = gke.get(A);
    let paths = pool["instanceGroupUrls"].as_array().unwrap().iter().map(|url| url.as_str().unwrap());
    paths.map(|url| gke.get(url.trim_start_matches("https://www.googleapis.com"))["targetSize"].clone()).collect()
}

#[test]
fn a_pool_upgrade_is_pending_then_shows_progress_then_is_done() {
    let mut gke = behind();
    let operation = gke.ok(upgrade(A));
    assert_eq!(operation["status"], "PENDING");
    assert!(!operation["targetLink"].as_str().unwrap().contains("projects/p/"));
    gke.wait(50);
    assert_eq!(gke.poll(&operation)["progress"]["metrics"][3], json!({"name": "NODES_DONE", "intValue": "3"}));
    assert_eq!(gke.get(A)["status"], "RECONCILING");
    assert_eq!(node_minors(&gke), [32, 33]);
    gke.wait(50);
    assert_eq!(gke.poll(&operation)["status"], "DONE");
    assert_eq!(node_minors(&gke), [33]);
    gke.wait(12 * 86_400);
    assert_eq!(gke.get(&format!("{L}/operations")), json!({}));
}

#[test]
fn cluster_operations_are_exclusive_and_pool_operations_exclusive_per_pool() {
    let mut gke = behind();
    gke.ok(upgrade(A));
    gke.ok(upgrade(B));
    gke.ok(verb(A, "setManagement", json!({"management": {}})));
    gke.refuses(verb(A, "setManagement", json!({"management": {}})), "400 FAILED_PRECONDITION");
    gke.refuses(Request::delete(A), "Cluster is running incompatible operation operation-");
    assert_eq!(gke.send(Request::delete(C)).body["error"]["details"][1]["reason"], "CLUSTER_ALREADY_HAS_OPERATION");
    gke.settle();
    gke.auto_update_cluster("c").unwrap();
    gke.config.switches.busy_wording = BusyWording::PleaseWait;
    gke.refuses(new_pool("x"), "is currently operating on cluster c.");
    assert!(gke.cluster("c").unwrap().pool("x").is_none());
}

#[test]
fn a_sixth_operation_is_over_the_quota() {
    let mut gke = seeded("1.33");
    for name in ["p1", "p2", "p3", "p4", "p5"] {
        gke.ok(new_pool(name));
    }
    gke.refuses(new_pool("p6"), "429 RESOURCE_EXHAUSTED Too many operations");
    gke.refuses(new_pool("p1"), "409 ALREADY_EXISTS");
}

#[test]
fn a_failed_upgrade_leaves_mixed_nodes_behind_the_new_version() {
    let mut gke = behind();
    gke.fail_next(OperationKind::UpgradeNodes, Failure::Quota);
    assert_eq!(gke.run(upgrade(A))["error"]["code"], 8);
    assert_eq!(gke.get(A)["version"], "1.33.13-gke.1109000");
    gke.run(Request::put(A, json!({"nodeVersion": "1.32"})));
    assert_eq!(node_minors(&gke), [32, 33]);
    gke.run(upgrade(A));
    gke.run(verb(A, "rollback", json!({})));
    assert_eq!(node_minors(&gke), [33]);
}

#[test]
fn a_cancelled_upgrade_can_be_rolled_back() {
    let cancel = |operation: &Value| {
        verb(&format!("{L}/operations/{}", operation["name"].as_str().unwrap()), "cancel", json!({}))
    };
    let mut gke = behind();
    let operation = gke.ok(upgrade(A));
    gke.wait(50);
    gke.ok(cancel(&operation));
    assert_eq!(gke.poll(&operation)["status"], "ABORTING");
    gke.settle();
    assert_eq!(node_minors(&gke), [32, 33]);
    gke.run(verb(A, "rollback", json!({})));
    assert_eq!(node_minors(&gke), [32]);
    let deletion = gke.ok(Request::delete(A));
    gke.refuses(cancel(&deletion), "Only node upgrade operations");
}

#[test]
fn a_blue_green_upgrade_soaks_until_it_is_completed() {
    let mut gke = behind();
    gke.run(Request::put(A, json!({"upgradeSettings": {"strategy": "BLUE_GREEN"}})));
    let operation = gke.ok(upgrade(A));
    gke.refuses(verb(A, "completeUpgrade", json!({})), "not in the soak phase");
    gke.wait(1000);
    assert_eq!(gke.get(A)["updateInfo"]["blueGreenInfo"]["phase"], "NODE_POOL_SOAKING");
    assert_eq!(sizes(&mut gke).len(), 6);
    gke.ok(verb(A, "completeUpgrade", json!({})));
    assert_eq!(gke.poll(&operation)["status"], "DONE");
    assert_eq!(sizes(&mut gke).len(), 3);
}

#[test]
fn only_a_manual_resize_rewrites_the_initial_count() {
    let mut gke = seeded("1.33");
    gke.run(verb(A, "setSize", json!({"nodeCount": 4})));
    assert_eq!(sizes(&mut gke), [4, 4, 4]);
    gke.autoscale("c", "a", 7).unwrap();
    assert_eq!(sizes(&mut gke), [7, 7, 7]);
    assert_eq!(gke.get(A)["initialNodeCount"], 4);
}

#[test]
fn a_stockout_leaves_the_pool_behind_until_capacity_returns() {
    let mut gke = seeded("1.33");
    gke.stock_out("us-central1-a");
    assert!(gke.run(new_pool("x"))["statusMessage"].as_str().unwrap().contains("'us-central1-a'"));
    assert_eq!(gke.pool_json("c", "x").unwrap()["status"], "ERROR");
    gke.end_stockout();
    assert_eq!(gke.pool_json("c", "x").unwrap()["status"], "RUNNING");
}

#[test]
fn a_failed_cluster_can_be_deleted_and_its_successor_has_another_id() {
    let mut gke = empty();
    gke.fail_next(OperationKind::CreateCluster, Failure::Generic("boom".into()));
    gke.run(create(json!({"initialNodeCount": 1})));
    let failed = gke.get(C);
    assert_eq!(failed["status"], "ERROR");
    gke.run(Request::delete(C));
    gke.ok(create(json!({"initialNodeCount": 1})));
    assert_eq!(gke.get(C)["status"], "PROVISIONING");
    assert_ne!(gke.get(C)["id"], failed["id"]);
}

#[test]
fn holds_and_new_durations_apply_to_running_operations() {
    let mut gke = behind();
    let operation = gke.ok(update(json!({"desiredMasterVersion": "1.34"})));
    gke.set_duration(OperationKind::UpgradeMaster, Duration::from_secs(500));
    gke.wait(499);
    gke.hold(OperationKind::UpgradeMaster);
    gke.wait(1000);
    assert_eq!(gke.poll(&operation)["status"], "RUNNING");
    gke.release();
    assert_eq!(gke.poll(&operation)["status"], "DONE");
}

#[test]
fn operations_end_when_their_target_vanishes() {
    let mut gke = behind();
    gke.ok(upgrade(A));
    gke.ok(upgrade(B));
    gke.vanish_pool("c", "a").unwrap();
    assert_eq!(gke.running_operations("c").count(), 1);
    gke.vanish_cluster("c").unwrap();
    assert!(gke.is_idle());
    gke.refuses(Request::get(B), "404 NOT_FOUND");
}

#[test]
fn lists_cover_locations_select_fields_and_admit_gaps() {
    let mut gke = seeded("1.33");
    gke.seed_cluster("p", "us-east1-b", json!({"name": "d"})).unwrap();
    gke.seed_cluster("p2", "us-east1-b", json!({"name": "e"})).unwrap();
    let all = "projects/p/locations/-/clusters?fields=clusters(name,nodePools/name),missingZones";
    assert_eq!(
        gke.get(all),
        json!({"clusters": [{"name": "c", "nodePools": [{"name": "a"}, {"name": "b"}]}, {"name": "d"}]})
    );
    gke.set_missing_zones(&["us-central1"]);
    assert_eq!(gke.get(all), json!({"clusters": [{"name": "d"}], "missingZones": ["us-central1"]}));
    gke.refuses(Request::get(format!("{L}/clusters?fields=clusters(name")), "Invalid field selection");
    gke.refuses(Request::get("projects/p/locations/moon/clusters"), "does not exist");
}
