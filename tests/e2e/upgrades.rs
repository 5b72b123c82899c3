//! Nodes converge with the control plane.

use gke_emulator::{
    ApiError, Calls, Channel, Fault,
    OperationKind::{UpgradeMaster, UpgradeNodes},
};
use serde_json::json;

use crate::harness::{CLUSTER, POOL, REGION, Scene, cluster, condition, example, family, pool};

#[test]
fn four_minors_in_one_edit_take_four_control_plane_steps_and_two_rolls_a_pool() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let mut objects = example("basic");
    objects[0]["spec"]["version"] = "1.30".into();
    scene.converge(&objects);

    scene.gke().hold(UpgradeMaster);
    scene.edit(CLUSTER, "prod", json!({"version": "1.34"}));
    scene.says(CLUSTER, "prod", &scene.running("prod", UpgradeMaster));
    let status = scene.status(CLUSTER, "prod");
    assert_eq!(status["targetVersion"], "1.34.10-gke.1328000");
    assert_eq!(status["plan"]["steps"].as_array().unwrap().len(), 8, "{status}");
    scene.gke().release();

    // The first Ready for this generation is the end.
    scene.ready(CLUSTER, "prod");
    assert!(scene.gke().is_idle());
    scene.assert_history(&[
        "CreateCluster",
        "UpgradeMaster 1.31",
        "UpgradeMaster 1.32",
        "UpgradeNodes system 1.32",
        "UpgradeNodes web 1.32",
        "UpgradeMaster 1.33",
        "UpgradeMaster 1.34",
        "UpgradeNodes system 1.34",
        "UpgradeNodes web 1.34",
    ]);
    assert_eq!(scene.gke().greatest_skew(), 2);
    scene.pool_reaches("web", "1.34.10-gke.1328000");
    assert_eq!(scene.status(CLUSTER, "prod")["oldestNodeVersion"], "1.34.10-gke.1328000");
}

#[test]
fn nodes_three_minors_behind_catch_up_in_one_roll_and_keep_following() {
    let scene = Scene::new();
    let pools =
        ["default-pool", "databases"].map(|name| json!({"name": name, "version": "1.30", "initialNodeCount": 1}));
    let live = json!({"name": "legacy", "currentMasterVersion": "1.33", "nodePools": pools});
    scene.gke().seed_cluster("acme-prod", REGION, live).unwrap();
    let mut objects = example("catch-up-old-nodes");
    objects[0]["spec"]["version"] = "1.33".into();
    scene.apply(&objects);
    let _operator = scene.operator(&[]);
    scene.all_ready(&objects);
    scene.change(CLUSTER, "legacy", json!({"version": "1.34"}));

    scene.assert_history(&[
        "UpdateCluster",
        "UpgradeNodes default-pool 1.33",
        "UpgradeNodes databases 1.33",
        "UpgradeMaster 1.34",
        "UpgradeNodes default-pool 1.34",
        "UpgradeNodes databases 1.34",
    ]);
}

#[test]
fn pools_follow_an_upgrade_by_gke_and_nothing_is_downgraded() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&[
        pool("c", "follows", json!({"management": {"autoUpgrade": false}})),
        pool("c", "pinned", json!({"version": "1.33.11-gke.1013000"})),
        cluster("c", json!({"version": "1.33.11-gke.1013000", "releaseChannel": {"channel": "REGULAR"}})),
    ]);

    // As text, 1.34.10 would sort below 1.34.9.
    for version in ["1.34.9-gke.1131000", "1.34.10-gke.1328000"] {
        scene.gke().auto_upgrade_master("c", version, None).unwrap();
        scene.pool_reaches("follows", version);
    }
    assert_eq!(scene.status(POOL, "pinned")["version"], "1.33.11-gke.1013000");
    scene.gke().auto_upgrade_pool("c", "pinned").unwrap();
    scene.pool_reaches("pinned", "1.34.10-gke.1328000");

    for (kind, name) in [(CLUSTER, "c"), (POOL, "pinned")] {
        assert_eq!(scene.says(kind, name, "ahead of spec.version 1.33.11-gke.1013000")["status"], "True");
    }
    scene.full_pass("c");
    scene.assert_history(&["CreateCluster", "UpgradeNodes follows 1.34", "UpgradeNodes follows 1.34"]);
}

#[test]
fn a_version_outside_the_channel_stalls_with_the_choices_until_it_is_offered() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&[
        pool("c", "a", json!({})),
        cluster("c", json!({"version": "1.34", "releaseChannel": {"channel": "STABLE"}})),
    ]);

    scene.edit(CLUSTER, "c", json!({"version": "1.35"}));
    let message = scene.stalled(CLUSTER, "c", "VersionNotOffered");
    for part in ["STABLE", "REGULAR", REGION, "1.34.9-gke.1131000"] {
        assert!(message.contains(part), "{message}");
    }
    assert_eq!(scene.writes().len(), 1);

    scene.gke().offer_version(Channel::Stable, "1.35.6-gke.1250000").unwrap();
    scene.pool_reaches("a", "1.35.6-gke.1250000");
    scene.ready(CLUSTER, "c");
    scene.assert_history(&["CreateCluster", "UpgradeMaster 1.35", "UpgradeNodes a 1.35"]);
}

#[test]
fn a_withdrawn_version_is_still_met_but_a_path_through_one_is_not_begun() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&family("1.28", &["a"], "Orphan"));
    assert_eq!(scene.status(CLUSTER, "c")["controlPlaneVersion"], "1.30.12-gke.1390000");
    scene.event("Warning VersionSubstituted", "1.28");

    scene.gke().withdraw_version("1.30");
    scene.gke().withdraw_version("1.32");
    scene.change(CLUSTER, "c", json!({"version": "1.30"}));
    // The operator trusts a location's versions for one --drift-interval, so let two go by.
    scene.drift_polls(2);

    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    let message = scene.stalled(CLUSTER, "c", "VersionNotOffered");
    assert!(message.contains("1.32"), "{message}");
    assert_eq!(scene.writes().len(), 1);
}

#[test]
fn a_skew_error_clears_by_itself_once_gke_has_moved_the_nodes() {
    let scene = Scene::new();
    scene.seed_unowned("c", "1.33", &[("a", "1.31")]);
    let _operator = scene.operator(&[]);
    let words = "Auto-upgrade is enabled, node version \"1.31\" must be within one minor version of master version";
    scene.gke().inject(
        Calls::writes().body_contains("desiredReleaseChannel"),
        Fault::Error(ApiError::invalid(words)),
        1,
    );
    scene.apply(&[cluster("c", json!({"adopt": true, "releaseChannel": {"channel": "RAPID"}}))]);
    assert!(scene.stalled(CLUSTER, "c", "InvalidRequest").contains(words));

    scene.gke().auto_upgrade_pool("c", "a").unwrap();
    scene.ready(CLUSTER, "c");
    let object = scene.get(CLUSTER, "c");
    assert_eq!(condition(&object, "Stalled")["status"], "False");
    assert_eq!((&object["status"]["channel"], &object["metadata"]["generation"]), (&json!("RAPID"), &json!(1)));
}

#[test]
fn a_soak_begun_by_gke_holds_the_pools_until_it_ends() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&family("1.33", &["a"], "Orphan"));
    scene.gke().auto_upgrade_master("c", "1.34", Some(std::time::Duration::from_hours(24))).unwrap();
    crate::harness::eventually(|| scene.status(CLUSTER, "c"), |status| status["emulatedVersion"] == "1.33");

    // A pool made meanwhile may not go above the emulated version.
    scene.converge(&[pool("c", "b", json!({}))]);
    assert_eq!(scene.status(POOL, "b")["version"], "1.33.13-gke.1109000");
    scene.wait_for(CLUSTER, "c", "Converged", "False", Some("WaitingForSoak"));
    scene.assert_history(&["CreateCluster", "CreateNodePool b"]);

    scene.annotate(CLUSTER, "c", "complete", Some("1.34.10-gke.1328000"));
    scene.pool_reaches("b", "1.34.10-gke.1328000");
    scene.wait_for(CLUSTER, "c", "Converged", "True", None);
    assert_eq!(scene.history()[3..], ["UpgradeNodes a 1.34", "UpgradeNodes b 1.34"]);
    assert!(scene.gke().refused().is_empty());
}

#[test]
fn a_long_roll_shows_its_progress_and_a_restart_sends_no_second_call() {
    let scene = Scene::new();
    let operator = scene.operator(&[]);
    let settings = json!({"strategy": "BLUE_GREEN", "blueGreenSettings": {"nodePoolSoakDuration": "604800s"}});
    scene.converge(&[
        pool("c", "a", json!({"upgradeSettings": settings})),
        cluster("c", json!({"version": "1.33", "releaseChannel": {"channel": "REGULAR"}})),
    ]);
    scene.edit(CLUSTER, "c", json!({"version": "1.34"}));
    let operation = scene.running("c", UpgradeNodes);
    scene.says(POOL, "a", "NODE_POOL_SOAKING");
    drop(operator);

    let _operator = scene.operator(&[]);
    scene.full_pass("c");
    assert!(scene.reconciling(POOL, "a", "Upgrading").contains(&operation));
    assert_eq!(scene.status(POOL, "a")["operations"][0]["name"], *operation);
    scene.wait_for(CLUSTER, "c", "Available", "True", None);
    scene.reconciling(CLUSTER, "c", "Upgrading");
    scene.assert_history(&["CreateCluster", "UpgradeMaster 1.34", "UpgradeNodes a 1.34"]);
}
