//! The operator may die at any instant.

use gke_emulator::{Calls, Fault, OperationKind::UpgradeMaster, Operations};
use serde_json::json;

use crate::harness::{CLUSTER, POOL, Scene, condition, eventually, family, pool};

/// Ends the operations under way while no operator runs.
fn finish_operations(scene: &Scene) {
    let step = || {
        let mut gke = scene.gke();
        gke.step();
        gke.is_idle()
    };
    eventually(step, |idle| *idle);
}

/// Runs an operator until it has sent a write or the work is `done`, and kills it. Returns whether it sent one.
fn kill_at_next_write(scene: &Scene, done: &dyn Fn() -> bool) -> bool {
    let before = scene.writes().len();
    let _operator = scene.operator(&[]);
    eventually(|| (scene.writes().len() > before, done()), |(sent, done)| *sent || *done).0
}

/// Takes a cluster through its life. `die` is to kill operators at one step, and returns false if there was none.
fn live_and_die(die: impl Fn(&Scene, &dyn Fn() -> bool) -> bool) {
    let scene = Scene::new();
    let limp = |done: &dyn Fn() -> bool| {
        scene.gke().hold(Operations::any());
        while die(&scene, done) {
            finish_operations(&scene);
        }
        scene.gke().clear_faults();
    };
    let is_ready = |kind, name| {
        let object = scene.get(kind, name);
        let ready = condition(&object, "Ready");
        ready["status"] == "True" && ready["observedGeneration"] == object["metadata"]["generation"]
    };

    scene.apply(&family("1.31", &["a"], "Delete"));
    scene.apply(&[pool("c", "spot", json!({"config": {"spot": true}, "deletionPolicy": "Delete"}))]);
    limp(&|| is_ready(POOL, "spot"));
    scene.delete(POOL, "spot");
    limp(&|| scene.get(POOL, "spot").is_null());
    scene.edit(CLUSTER, "c", json!({"version": "1.34"}));
    limp(&|| is_ready(CLUSTER, "c"));
    scene.delete(CLUSTER, "c");
    limp(&|| scene.get(CLUSTER, "c").is_null());

    scene.assert_history(&[
        "CreateCluster",
        "CreateNodePool spot",
        "UpgradeNodes spot",
        "DeleteNodePool spot",
        "UpgradeMaster 1.32",
        "UpgradeMaster 1.33",
        "UpgradeNodes a 1.33",
        "UpgradeMaster 1.34",
        "UpgradeNodes a 1.34",
        "DeleteCluster",
    ]);
    assert_eq!(scene.gke().clusters().count(), 0);
}

#[test]
fn killed_as_each_operation_starts_and_again_while_it_runs_it_does_each_step_once() {
    live_and_die(|scene, done| {
        let sent = kill_at_next_write(scene, done);
        if sent {
            let _operator = scene.operator(&[]);
            scene.full_pass("c");
        }
        sent
    });
}

#[test]
fn killed_while_each_request_hangs_and_again_when_its_answer_is_lost_it_does_each_step_once() {
    live_and_die(|scene, done| {
        [Fault::Hang, Fault::Dropped].into_iter().all(|fault| {
            scene.gke().inject(Calls::writes(), fault, 1);
            kill_at_next_write(scene, done)
        })
    });
}

#[test]
fn sigterm_stops_it_cleanly_in_the_middle_of_an_operation_and_of_a_hung_request() {
    let scene = Scene::new();
    let stop = |mut operator: crate::harness::Operator| {
        operator.process.terminate().unwrap();
        let exit = eventually(|| operator.process.try_wait().unwrap(), Option::is_some).unwrap();
        assert!(exit.success(), "{exit}");
        eventually(|| operator.log(), |log| log.iter().any(|line| line.contains(r#""stopped""#)));
    };
    scene.gke().inject(Calls::writes(), Fault::Hang, 1);
    let objects = family("1.33", &["a"], "Orphan");
    scene.apply(&objects);
    let operator = scene.operator(&["--request-timeout=1h"]);
    eventually(|| scene.writes().len(), |count| *count == 1);
    stop(operator);

    let operator = scene.operator(&[]);
    scene.all_ready(&objects);
    scene.gke().hold(UpgradeMaster);
    scene.edit(CLUSTER, "c", json!({"version": "1.34"}));
    let operation = scene.running("c", UpgradeMaster);
    stop(operator);
    // It took the time to record what it had sent.
    assert_eq!(scene.status(CLUSTER, "c")["operations"][0]["name"], *operation);
}

#[test]
fn a_restore_with_new_uids_and_no_status_resumes_an_upgrade_and_can_still_delete() {
    let scene = Scene::new();
    let operator = scene.operator(&[]);
    scene.converge(&family("1.32", &["a", "b"], "Delete"));
    scene.gke().hold(UpgradeMaster);
    scene.edit(CLUSTER, "c", json!({"version": "1.34"}));
    let operation = scene.running("c", UpgradeMaster);
    drop(operator);

    let restore = || {
        for (kind, name) in [(CLUSTER, "c"), (POOL, "a"), (POOL, "b")] {
            let mut backup = scene.get(kind, name);
            scene.patch(kind, name, json!({"metadata": {"finalizers": null}}));
            scene.delete(kind, name);
            backup.as_object_mut().unwrap().remove("status");
            backup["metadata"] = json!({"name": name, "finalizers": backup["metadata"]["finalizers"]});
            scene.apply(&[backup]);
        }
    };
    restore();
    let operator = scene.operator(&[]);
    scene.says(CLUSTER, "c", &operation);
    scene.gke().release();
    scene.ready(CLUSTER, "c");
    drop(operator);

    // Deleted before any operator has seen the restored object.
    restore();
    scene.delete(POOL, "b");
    let _operator = scene.operator(&[]);
    scene.gone(POOL, "b");
    scene.assert_history(&[
        "CreateCluster",
        "UpgradeMaster 1.33",
        "UpgradeMaster 1.34",
        "UpgradeNodes a 1.34",
        "UpgradeNodes b 1.34",
        "UpgradeNodes b",
        "DeleteNodePool b",
    ]);
}
