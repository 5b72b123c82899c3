//! The plan, and what holds its steps: approval, suspension, windows and exclusions.

use gke_emulator::Grant;
use jiff::SignedDuration;
use serde_json::json;

use crate::{
    harness::{CLUSTER, Operator, POOL, Scene, eventually},
    steps::{
        V32, V33, V34, assert_stops_at, control_plane_to, establish, freeze, in_seconds, plan_id, pool_to, regular,
        small,
    },
};

const RESIZE: &str = r#"POST clusters/c/nodePools/a:setSize {"nodeCount":2}"#;

fn manual() -> (Scene, Operator) {
    let scene = Scene::new();
    let operator = scene.operator(&[]);
    establish(&scene, &[small("a", json!({})), regular("c", json!({"rollout": {"approval": "Manual"}}))]);
    (scene, operator)
}

#[test]
fn the_plan_shows_the_whole_path_and_its_id_approves_exactly_that() {
    let (scene, _operator) = manual();
    scene.edit(CLUSTER, "c", json!({"version": "1.34"}));
    let message = scene.reconciling(CLUSTER, "c", "WaitingForApproval");
    let id = plan_id(&scene, "c");
    let approval =
        format!("approval: `gke-operator approve c -n {}`, or in Git gke-operator.dev/approve={id}", scene.namespace);
    assert!(message.contains(&approval), "{message}");
    let step = |action, target, from, to, impact| {
        json!({
            "action": action, "target": target, "from": from, "to": to, "impact": impact,
            "waitingFor": approval, "waitingReason": "WaitingForApproval", "needsApproval": true,
        })
    };
    let path = json!([
        step("UpgradeControlPlane", "cluster/c", V32, V33, "ControlPlane"),
        step("UpgradeControlPlane", "cluster/c", V33, V34, "ControlPlane"),
        step("UpgradePool", "nodePool/a", V32, V34, "Nodes"),
    ]);
    assert_eq!(scene.status(CLUSTER, "c")["plan"]["steps"], path);

    // Neither another id nor run-now approves it.
    scene.annotate(CLUSTER, "c", "approve", Some("p00000000000"));
    scene.annotate(CLUSTER, "c", "run-now", Some(&id));
    assert_stops_at(&scene, "c", &[]);

    scene.annotate(CLUSTER, "c", "approve", Some(&id));
    scene.ready(CLUSTER, "c");
    assert_eq!(scene.writes(), [control_plane_to("c", V33), control_plane_to("c", V34), pool_to("a", V34)]);
    assert_eq!(scene.status(CLUSTER, "c")["plan"], json!(null));
}

#[test]
fn an_approval_outlives_a_restart_but_never_covers_a_step_added_later() {
    let (scene, operator) = manual();
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    scene.reconciling(CLUSTER, "c", "WaitingForApproval");
    scene.gke().hold(gke_emulator::OperationKind::UpgradeMaster);
    scene.annotate(CLUSTER, "c", "approve", Some(&plan_id(&scene, "c")));
    scene.reconciling(CLUSTER, "c", "Upgrading");

    drop(operator);
    scene.edit(POOL, "a", json!({"config": {"machineType": "n2-standard-8"}}));
    scene.gke().release();
    let _operator = scene.operator(&[]);
    scene.reconciling(POOL, "a", "WaitingForApproval");
    scene.ready(CLUSTER, "c");
    let approved = [control_plane_to("c", V33), pool_to("a", V33)];
    assert_stops_at(&scene, "c", &approved);

    scene.edit(CLUSTER, "c", json!({"version": "1.34"}));
    scene.reconciling(CLUSTER, "c", "WaitingForApproval");
    assert_stops_at(&scene, "c", &approved);
}

#[test]
fn a_version_approves_the_steps_up_to_it_and_a_resize_needs_no_approval() {
    let (scene, _operator) = manual();
    scene.edit(POOL, "a", json!({"nodeCount": 2}));
    scene.ready(POOL, "a");
    scene.annotate(CLUSTER, "c", "approve", Some(V33));
    scene.edit(CLUSTER, "c", json!({"version": "1.34"}));
    eventually(|| scene.status(CLUSTER, "c"), |status| status["controlPlaneVersion"] == V33);
    scene.reconciling(CLUSTER, "c", "WaitingForApproval");
    assert_stops_at(&scene, "c", &[RESIZE.into(), control_plane_to("c", V33)]);

    scene.annotate(CLUSTER, "c", "approve", Some(V34));
    scene.ready(CLUSTER, "c");
    assert_eq!(scene.writes()[2..], [control_plane_to("c", V34), pool_to("a", V34)]);

    // That approval is used up, though this roll too leads to its version.
    scene.gke().patch_pool("c", "a", json!({"version": V33})).unwrap();
    scene.wait_for(POOL, "a", "Converged", "False", Some("WaitingForApproval"));
    assert_eq!(scene.writes().len(), 4);
}

#[test]
fn suspend_and_read_only_keep_status_current_on_a_credential_that_can_only_read() {
    let scene = Scene::new();
    let creator = scene.operator(&[]);
    establish(&scene, &[small("a", json!({})), regular("c", json!({}))]);
    drop(creator);
    scene.gke().add_token("viewer-token", Grant::to("viewer").read_only());
    scene.edit(POOL, "a", json!({"nodeCount": 2}));

    for (suspend, flags, cause) in [(true, &[][..], "suspend"), (false, &["--read-only"], "--read-only")] {
        scene.edit(CLUSTER, "c", json!({"version": "1.33", "suspend": suspend}));
        let _viewer = Operator::start(&scene, |command| {
            command.args(["--namespace", &scene.namespace]).args(flags);
            command.env("GOOGLE_OAUTH_ACCESS_TOKEN", "viewer-token");
        });
        let message = scene.reconciling(CLUSTER, "c", "Suspended");
        assert!(message.contains(cause), "{message}");
        scene.reconciling(POOL, "a", "Suspended");
        let status = scene.status(CLUSTER, "c");
        let actions: Vec<_> = status["plan"]["steps"].as_array().unwrap().iter().map(|it| &it["action"]).collect();
        assert_eq!(actions, ["ResizePool", "UpgradeControlPlane", "UpgradePool"]);

        let stranger = format!("stranger-{suspend}");
        scene.gke().seed_pool("c", json!({"name": stranger, "initialNodeCount": 1})).unwrap();
        eventually(|| scene.status(CLUSTER, "c")["nodePools"].to_string(), |pools| pools.contains(&stranger));
        scene.annotate(CLUSTER, "c", "run-now", Some(V33));
        assert_stops_at(&scene, "c", &[]);
    }
    assert!(scene.gke().calls().iter().all(|call| call.status == 200));

    let _operator = scene.operator(&[]);
    scene.ready(CLUSTER, "c");
    assert_eq!(scene.writes(), [RESIZE.into(), control_plane_to("c", V33), pool_to("a", V33)]);
}

#[test]
fn status_says_when_the_window_opens_and_the_step_starts_then_with_nothing_to_wake_it() {
    let scene = Scene::new();
    let _operator = scene.operator(&["--drift-interval", "1h"]);
    establish(&scene, &[small("a", json!({})), regular("c", json!({}))]);
    let window_at = |start: jiff::Timestamp| {
        let window = json!({"startTime": start, "endTime": start + SignedDuration::from_hours(4)});
        json!({"window": {"recurringWindow": {"window": window, "recurrence": "FREQ=DAILY"}}})
    };

    let later = in_seconds(3600);
    scene.edit(CLUSTER, "c", json!({"version": "1.33", "maintenancePolicy": window_at(later)}));
    let message = scene.reconciling(CLUSTER, "c", "WaitingForWindow");
    assert!(message.contains(&format!("the next opening is at {later}")), "{message}");
    scene.wait_for(CLUSTER, "c", "Available", "True", None);

    let soon = in_seconds(8);
    scene.edit(CLUSTER, "c", json!({"maintenancePolicy": window_at(soon)}));
    scene.ready(CLUSTER, "c");
    assert_eq!(scene.writes()[2..], [control_plane_to("c", V33), pool_to("a", V33)]);
    assert!(scene.gke().writes()[2].time >= soon);
}

#[test]
fn a_freeze_committed_with_a_version_upgrades_nothing_until_run_now_but_lets_a_resize_through() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(&scene, &[small("a", json!({})), regular("c", json!({}))]);
    scene.edit(CLUSTER, "c", json!({"version": "1.33", "maintenancePolicy": freeze("NO_UPGRADES")}));
    scene.edit(POOL, "a", json!({"nodeCount": 2}));
    eventually(|| scene.gke().cluster("c").unwrap().pools[0].zones[0].1, |size| *size == 2);
    let message = scene.reconciling(CLUSTER, "c", "WaitingForWindow");
    assert!(message.contains(r#"maintenance exclusion "sale""#), "{message}");
    eventually(|| scene.writes(), |writes| writes.len() >= 2);
    scene.full_pass("c");
    let mut writes = scene.writes();
    writes.sort();
    assert_eq!(writes.len(), 2, "{writes:?}");
    assert_eq!(writes[0], RESIZE);
    assert!(writes[1].starts_with("POST clusters/c:setMaintenancePolicy "), "{writes:?}");

    scene.annotate(CLUSTER, "c", "run-now", Some(&plan_id(&scene, "c")));
    scene.ready(CLUSTER, "c");
    assert_eq!(scene.writes()[2..], [control_plane_to("c", V33), pool_to("a", V33)]);
}

#[test]
fn a_live_exclusion_holds_only_its_scope_and_ignore_passes_it() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(&scene, &[small("a", json!({})), regular("c", json!({"version": "1.32.9"}))]);
    scene.gke().patch_cluster("c", json!({"maintenancePolicy": freeze("NO_MINOR_OR_NODE_UPGRADES")})).unwrap();
    scene.edit(CLUSTER, "c", json!({"version": V32}));
    eventually(|| scene.status(CLUSTER, "c"), |status| status["controlPlaneVersion"] == V32);
    scene.reconciling(CLUSTER, "c", "WaitingForWindow");
    assert_stops_at(&scene, "c", &[control_plane_to("c", V32)]);

    scene.edit(CLUSTER, "c", json!({"rollout": {"maintenancePolicy": "Ignore"}}));
    scene.ready(CLUSTER, "c");
    assert_eq!(scene.writes(), [control_plane_to("c", V32), pool_to("a", V32)]);
}
