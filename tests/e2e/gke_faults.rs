//! GKE is busy, slow, broken or out of reach.

use std::time::Duration;

use gke_emulator::{
    ALWAYS, ApiError, Calls, Config, Failure, Fault, Operation,
    OperationKind::{CreateCluster, CreateNodePool, DeleteCluster, SetNodePoolSize, UpdateCluster, UpgradeNodes},
    Operations,
};
use jiff::SignedDuration;
use serde_json::json;

use crate::harness::{CLUSTER, POOL, Plane, Scene, cluster, condition, eventually, family, pool};

fn internal() -> Failure {
    Failure::Generic("Gremlins in the rack".to_owned())
}

#[test]
fn an_operation_of_gkes_own_is_named_and_waited_for() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&family("1.33", &["a"], "Orphan"));
    scene.gke().hold(UpdateCluster);
    let operation = scene.gke().auto_update_cluster("c").unwrap();

    scene.apply(&[pool("c", "b", json!({}))]);
    assert!(scene.reconciling(POOL, "b", "WaitingForOperation").contains(&operation));
    scene.ready(CLUSTER, "c");
    scene.gke().release();
    scene.ready(POOL, "b");

    scene.gke().hold(gke_emulator::OperationKind::RepairCluster);
    let repair = scene.gke().auto_repair_cluster("c").unwrap();
    scene.edit(POOL, "a", json!({"nodeCount": 2}));
    assert!(scene.reconciling(POOL, "a", "WaitingForOperation").contains(&repair));
    scene.gke().release();
    scene.ready(POOL, "a");
    scene.assert_history(&["CreateCluster", "CreateNodePool b", "SetNodePoolSize a"]);
}

#[test]
fn a_write_that_loses_a_race_with_gke_waits_and_a_pool_deleted_by_someone_else_is_done_with() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&family("1.33", &["a", "b"], "Delete"));
    let busy = ApiError::precondition("Cluster is running incompatible operation operation-42.");
    scene.gke().inject(Calls::writes(), Fault::Error(busy), ALWAYS);
    scene.delete(POOL, "b");
    assert_eq!(scene.says(POOL, "b", "operation-42")["reason"], "WaitingForOperation");
    assert!(scene.events().iter().all(|event| event.starts_with("Normal")), "{:?}", scene.events());

    // A 404 to the delete call proves nothing until a read agrees.
    let mut gke = scene.gke();
    gke.clear_faults();
    gke.inject(Calls::writes(), Fault::Status(404), ALWAYS);
    drop(gke);
    eventually(|| scene.gke().writes().pop().unwrap().status, |status| *status == 404);
    scene.full_pass("c");
    assert!(scene.get(POOL, "b").is_object());
    scene.gke().vanish_pool("c", "b").unwrap();
    scene.gone(POOL, "b");
    scene.assert_history(&["CreateCluster"]);
}

#[test]
fn twelve_pools_at_once_stay_under_gkes_cap() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&family("1.33", &["a"], "Orphan"));
    scene.gke().hold(CreateNodePool);
    let pools: Vec<_> = (0..12).map(|index| pool("c", &format!("p{index}"), json!({}))).collect();
    scene.apply(&pools);
    eventually(|| scene.gke().running_operations("c").count(), |count| *count == 5);
    scene.full_pass("c");
    scene.gke().release();
    scene.all_ready(&pools);
    assert_eq!(scene.writes().len(), 13);
}

#[test]
fn a_refusal_for_being_busy_is_waiting_and_raises_no_warning() {
    let mut config = Config::synthetic();
    config.switches.operation_cap = 1;
    let scene = Scene::on(Plane::shared(), config);
    let _operator = scene.operator(&[]);
    scene.converge(&family("1.33", &["a"], "Orphan"));
    scene.gke().hold(CreateNodePool);
    scene.apply(&[pool("c", "b", json!({}))]);
    scene.running("c", CreateNodePool);
    scene.apply(&[pool("c", "d", json!({}))]);
    scene.says(POOL, "d", "Too many operations");
    scene.reconciling(POOL, "d", "WaitingForOperation");
    scene.gke().release();
    scene.ready(POOL, "d");
    assert_eq!(scene.history(), ["CreateCluster", "CreateNodePool b", "CreateNodePool d"]);
    assert!(scene.events().iter().all(|event| event.starts_with("Normal")), "{:?}", scene.events());
}

#[test]
fn retry_after_is_obeyed_for_writes_and_for_reads() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let fault = || Fault::RetryAfter(429, Duration::from_secs(4));
    scene.gke().inject(Calls::reads().path_ends_with("/clusters/c"), fault(), 1);
    scene.gke().inject(Calls::writes(), fault(), 1);
    scene.apply(&[cluster("c", json!({"autopilot": {"enabled": true}}))]);
    // Not even an edit cuts the wait short.
    scene.reconciling(CLUSTER, "c", "RateLimited");
    scene.change(CLUSTER, "c", json!({"deletionPolicy": "Delete"}));

    let calls = scene.gke().calls().to_vec();
    let pauses = calls.iter().enumerate().filter(|(_, call)| call.injected).map(|(index, refused)| {
        let again = calls[index + 1..].iter().find(|it| it.method == refused.method && it.path == refused.path);
        again.unwrap().time.duration_since(refused.time)
    });
    let pauses: Vec<_> = pauses.collect();
    assert!(pauses.len() == 2 && pauses.iter().all(|pause| *pause >= SignedDuration::from_secs(4)), "{pauses:?}");
}

#[test]
fn a_broken_answer_to_a_read_never_means_absent_and_to_a_write_repeats_nothing() {
    let scene = Scene::new();
    scene.apply(&family("1.33", &["a"], "Delete"));
    let faults = [
        (Fault::Html, "HTTP 502"),
        (Fault::CutOff, "no answer from Google"),
        (Fault::Dropped, "no answer from Google"),
        (Fault::Hang, "timed out"),
        (Fault::Oversized((64 << 20) + 1), "over the limit of 64 MiB"),
        (Fault::Oversized(1000), "not the JSON expected"),
        (Fault::LostAnswer, "unavailable"),
    ];
    for (count, (fault, words)) in (2..).zip(faults) {
        let timeout = if matches!(fault, Fault::Hang) { "3s" } else { "1h" };
        let _operator = scene.operator(&["--request-timeout", timeout]);
        scene.ready(POOL, "a");
        scene.gke().inject(Calls::reads().path_ends_with("/clusters/c"), fault.clone(), ALWAYS);
        scene.edit(POOL, "a", json!({"nodeCount": count}));
        let message = scene.reconciling(POOL, "a", "GkeUnavailable");
        assert!(message.contains(words), "{fault:?}: {message}");

        let mut gke = scene.gke();
        gke.clear_faults();
        gke.inject(Calls::writes(), fault, 1);
        drop(gke);
        scene.ready(POOL, "a");
        assert_eq!(scene.gke().cluster("c").unwrap().pools[0].size(), 3 * count);
    }
    scene.assert_history(&[&["CreateCluster"][..], &["SetNodePoolSize a"; 7]].concat());
}

#[test]
fn a_cluster_whose_creation_failed_is_shown_kept_and_deletable_even_if_a_delete_fails() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.gke().fail_next(CreateCluster, Failure::Stockout);
    scene.gke().fail_next(DeleteCluster, internal());
    scene.apply(&family("1.33", &["a"], "Delete"));
    assert!(scene.stalled(CLUSTER, "c", "ClusterError").contains("does not have enough resources"));
    scene.full_pass("c");
    scene.assert_history(&["CreateCluster"]);

    scene.delete(CLUSTER, "c");
    scene.event("Warning OperationFailed", "Gremlins");
    scene.gone(CLUSTER, "c");
    assert_eq!(scene.gke().clusters().count(), 0);
    scene.assert_history(&["CreateCluster", "DeleteCluster", "DeleteCluster"]);
}

#[test]
fn a_failed_roll_is_done_again_before_any_later_pool_whatever_its_version_says() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&family("1.33", &["a", "b"], "Orphan"));
    scene.gke().fail_next(UpgradeNodes, Failure::Quota);
    scene.edit(CLUSTER, "c", json!({"version": "1.34"}));
    scene.event("Warning QuotaExceeded", "IN_USE_ADDRESSES");

    scene.ready(CLUSTER, "c");
    let live = scene.gke().cluster("c").unwrap().clone();
    assert!(live.pools.iter().all(|pool| pool.node_versions == [live.version]));
    let rolls = ["UpgradeNodes a 1.34", "UpgradeNodes a 1.34", "UpgradeNodes b 1.34"];
    scene.assert_history(&[&["CreateCluster", "UpgradeMaster 1.34"][..], &rolls].concat());
}

#[test]
fn a_failed_resize_keeps_gkes_words_and_is_tried_again_after_a_pause() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&family("1.33", &["a"], "Orphan"));
    scene.gke().fail_next(Operations::of(SetNodePoolSize), internal());
    scene.edit(POOL, "a", json!({"nodeCount": 2}));
    scene.event("Warning OperationFailed", "Gremlins");
    scene.ready(POOL, "a");
    scene.assert_history(&["CreateCluster", "SetNodePoolSize a", "SetNodePoolSize a"]);
    let operations: Vec<Operation> = scene.gke().operations().to_vec();
    assert!(operations[2].start.duration_since(operations[1].end.unwrap()) >= SignedDuration::from_secs(7));
}

#[test]
fn error_and_degraded_states_are_reported_in_gkes_words_and_clear_by_themselves() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let objects = family("1.33", &["a"], "Delete");
    scene.converge(&objects);
    for (status, reason, available) in [("DEGRADED", "ClusterDegraded", "True"), ("ERROR", "ClusterError", "False")] {
        scene.gke().set_cluster_status("c", status, "The key is disabled").unwrap();
        assert!(scene.stalled(CLUSTER, "c", reason).contains("The key is disabled"));
        assert_eq!(condition(&scene.get(CLUSTER, "c"), "Available")["status"], available);
    }
    scene.gke().set_cluster_status("c", "RUNNING", "").unwrap();
    scene.all_ready(&objects);

    scene.gke().set_pool_status("c", "a", "ERROR", "Nodes did not register").unwrap();
    assert!(scene.reconciling(POOL, "a", "PoolError").contains("Nodes did not register"));
    scene.gke().set_pool_status("c", "a", "RUNNING", "").unwrap();
    scene.all_ready(&objects);
    scene.assert_history(&["CreateCluster"]);
}

#[test]
fn projects_and_a_cluster_that_never_answer_hold_up_no_other() {
    let scene = Scene::new();
    // A call that hangs does so for the whole test, so anything queued behind one would never finish.
    let _operator = scene.operator(&["--request-timeout=1h"]);
    scene.gke().inject(Calls::any().path_contains("projects/silent-"), Fault::Hang, ALWAYS);
    scene.gke().inject(Calls::any().path_contains("/clusters/stuck"), Fault::Hang, ALWAYS);
    // More than the operator has slots for reconciles.
    let silent = |index| cluster(&format!("s{index}"), json!({"project": format!("silent-{}", index % 4)}));
    let silent: Vec<_> = (0..72).map(silent).collect();
    scene.apply(&silent);
    scene.apply(&[cluster("stuck", json!({}))]);
    eventually(|| scene.gke().calls().iter().any(|call| call.path.ends_with("/stuck")), |hangs| *hangs);

    scene.converge(&family("1.33", &["a"], "Orphan"));
    scene.gke().auto_upgrade_master("c", "1.34", None).unwrap();
    scene.pool_reaches("a", "1.34.10-gke.1328000");
    scene.assert_history(&["CreateCluster", "UpgradeNodes a 1.34"]);
}
