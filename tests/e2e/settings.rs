//! Settings change in place, in GKE's order, with no false drift.

use gke_emulator::{Calls, Fault};
use serde_json::{Value, json};

use crate::harness::{CLUSTER, Operator, POOL, PROJECT, REGION, Scene, cluster, eventually, pool};

/// Cluster `c` and pool `a`, Ready after one call, with the call log emptied.
fn running(cluster_spec: Value, pool_spec: Value) -> (Scene, Operator) {
    let scene = Scene::new();
    scene.apply(&[pool("c", "a", pool_spec), cluster("c", cluster_spec)]);
    let operator = scene.operator(&[]);
    scene.ready(CLUSTER, "c");
    scene.ready(POOL, "a");
    assert!(!scene.writes().iter().any(|write| write.starts_with("PUT")), "{:?}", scene.writes());
    scene.gke().clear_calls();
    (scene, operator)
}

/// Asserts the writes since the last time, after the operator has had another look.
#[track_caller]
fn assert_wrote(scene: &Scene, expected: &[&str]) {
    scene.full_pass("c");
    assert_eq!(scene.writes(), expected);
    assert_eq!(scene.gke().refused().len(), 0, "{expected:?}");
    scene.gke().clear_calls();
}

#[track_caller]
fn edit_and_expect(scene: &Scene, kind: &str, spec: Value, expected: &[&str]) {
    scene.edit(kind, if kind == POOL { "a" } else { "c" }, spec);
    scene.ready(kind, if kind == POOL { "a" } else { "c" });
    assert_wrote(scene, expected);
}

#[test]
fn what_gke_rewrites_and_injects_is_no_drift_and_survives_edits() {
    let gpu = json!({"acceleratorType": "nvidia-tesla-t4", "acceleratorCount": 1});
    let config =
        json!({"imageType": "cos_containerd", "accelerators": [gpu], "resourceLabels": {"team": "a"}, "taints": []});
    let (scene, _operator) = running(json!({"resourceLabels": {"team": "a"}}), json!({"config": config}));
    scene.gke().patch_pool("c", "a", json!({"config": {"resourceLabels": {"goog-new": "x"}}})).unwrap();
    assert_wrote(&scene, &[]);

    let config = json!({"resourceLabels": {"team": "b"}, "taints": [{"key": "k", "effect": "NO_EXECUTE"}]});
    let expected = [
        r#"PUT clusters/c/nodePools/a {"taints":{"taints":[{"effect":"NO_EXECUTE","key":"k"},{"effect":"NO_SCHEDULE","key":"nvidia.com/gpu","value":"present"}]}}"#,
        r#"PUT clusters/c/nodePools/a {"resourceLabels":{"labels":{"goog-gke-accelerator-type":"nvidia-tesla-t4","goog-gke-node-pool-provisioning-model":"on-demand","goog-new":"x","team":"b"}}}"#,
    ];
    edit_and_expect(&scene, POOL, json!({"config": config}), &expected);
}

#[test]
fn an_empty_map_clears_and_an_omitted_field_is_left_alone() {
    let config = json!({"labels": {"a": "1"}, "tags": ["web"]});
    let (scene, _operator) = running(json!({"resourceLabels": {"team": "a"}}), json!({"config": config}));
    scene.apply(&[pool("c", "a", json!({"config": {"labels": {}}}))]);
    scene.ready(POOL, "a");
    assert_wrote(&scene, &[r#"PUT clusters/c/nodePools/a {"labels":{"labels":{}}}"#]);
    let config = scene.gke().pool_json("c", "a").unwrap()["config"].take();
    assert_eq!((&config["labels"], &config["tags"]), (&Value::Null, &json!(["web"])));

    scene.apply(&[cluster("c", json!({"resourceLabels": {}}))]);
    scene.ready(CLUSTER, "c");
    let labels = scene.gke().cluster_json("c").unwrap()["resourceLabels"].take();
    assert_eq!(labels.as_object().unwrap().keys().collect::<Vec<_>>(), ["gke-operator-owner"]);
}

#[test]
fn machines_change_in_place_while_an_immutable_field_stalls_by_name() {
    let spec =
        json!({"upgradeSettings": {"strategy": "BLUE_GREEN", "blueGreenSettings": {"nodePoolSoakDuration": "0s"}}});
    let (scene, _operator) = running(json!({"description": "old"}), spec);
    scene.edit(CLUSTER, "c", json!({"description": "new", "costManagementConfig": {"enabled": true}}));
    eventually(|| scene.writes().len(), |writes| *writes == 1);
    let config = json!({"machineType": "n2-standard-8", "diskType": "pd-ssd", "diskSizeGb": 200, "labels": {"a": "1"}, "serviceAccount": "nodes@acme"});
    scene.edit(POOL, "a", json!({"config": config}));

    assert!(scene.stalled(CLUSTER, "c", "ImmutableField").contains("description from old to new"));
    assert!(scene.stalled(POOL, "a", "ImmutableField").contains("config.serviceAccount from default to nodes@acme"));
    eventually(|| scene.writes().len(), |writes| *writes >= 3);
    scene.wait_for(POOL, "a", "Ready", "False", None);

    scene.edit(CLUSTER, "c", json!({"description": "old"}));
    let expected = [
        r#"PUT clusters/c {"update":{"desiredCostManagementConfig":{"enabled":true}}}"#,
        r#"PUT clusters/c/nodePools/a {"labels":{"labels":{"a":"1"}}}"#,
        r#"PUT clusters/c/nodePools/a {"diskSizeGb":"200","diskType":"pd-ssd","machineType":"n2-standard-8"}"#,
    ];
    edit_and_expect(&scene, POOL, json!({"config": {"serviceAccount": null}}), &expected);
    scene.ready(CLUSTER, "c");
}

#[test]
fn drift_is_corrected_with_an_event_and_what_google_added_is_kept() {
    let logging = json!({"componentConfig": {"enableComponents": ["SYSTEM_COMPONENTS"]}});
    let (scene, _operator) = running(json!({"loggingConfig": logging}), json!({"upgradeSettings": {"maxSurge": 2}}));
    scene.gke().config.future_names = vec!["futureField".into(), "FUTURE".into()];
    let components =
        |names| json!({"loggingConfig": {"componentConfig": {"enableComponents": names}}, "futureField": 1});
    scene.gke().patch_cluster("c", components(json!(["FUTURE", "SYSTEM_COMPONENTS"]))).unwrap();
    assert_wrote(&scene, &[]);

    // No object changes from here on: only the periodic look can notice.
    scene
        .gke()
        .patch_pool("c", "a", json!({"upgradeSettings": {"maxSurge": 5, "strategy": "FUTURE", "futureField": 1}}))
        .unwrap();
    eventually(|| scene.events(), |events| events.iter().any(|it| it.contains("upgradeSettings.maxSurge from 5 to 2")));
    eventually(|| scene.gke().is_idle(), |idle| *idle);
    scene.gke().patch_cluster("c", components(json!(["FUTURE", "SYSTEM_COMPONENTS", "WORKLOADS"]))).unwrap();
    eventually(|| scene.writes().len(), |writes| *writes >= 2);
    scene.ready(CLUSTER, "c");
    let expected = [
        r#"PUT clusters/c/nodePools/a {"upgradeSettings":{"futureField":1,"maxSurge":2,"strategy":"FUTURE"}}"#,
        r#"PUT clusters/c {"update":{"desiredLoggingConfig":{"componentConfig":{"enableComponents":["SYSTEM_COMPONENTS","FUTURE"]}}}}"#,
    ];
    assert_wrote(&scene, &expected);
}

#[test]
fn an_update_that_gke_ignores_is_sent_once_until_a_retry() {
    let (scene, _operator) = running(json!({}), json!({}));
    scene.gke().inject(Calls::writes(), Fault::Ignored, 1);
    scene.edit(POOL, "a", json!({"config": {"imageType": "ubuntu_containerd"}}));
    assert!(scene.stalled(POOL, "a", "UpdateIneffective").contains("config.imageType"));
    let update = r#"PUT clusters/c/nodePools/a {"imageType":"UBUNTU_CONTAINERD"}"#;
    assert_wrote(&scene, &[update]);

    scene.annotate(POOL, "a", "retry", Some("1"));
    scene.ready(POOL, "a");
    assert_wrote(&scene, &[update]);
}

#[test]
fn zones_move_by_way_of_their_union_unless_a_pool_has_its_own() {
    let (scene, _operator) = running(json!({"locations": ["us-east4-a", "us-east4-b"]}), json!({}));
    let expected = [
        r#"PUT clusters/c {"update":{"desiredLocations":["us-east4-a","us-east4-b","us-east4-c"]}}"#,
        r#"PUT clusters/c {"update":{"desiredLocations":["us-east4-b","us-east4-c"]}}"#,
    ];
    edit_and_expect(&scene, CLUSTER, json!({"locations": ["us-east4-c", "us-east4-b"]}), &expected);

    scene.gke().seed_pool("c", json!({"name": "gpus", "locations": ["us-east4-b"]})).unwrap();
    scene.edit(CLUSTER, "c", json!({"locations": ["us-east4-c"]}));
    assert!(scene.stalled(CLUSTER, "c", "PoolsHaveOwnZones").ends_with(": gpus"));
    assert_wrote(&scene, &[]);
}

#[test]
fn network_policy_goes_on_after_its_add_on_and_off_before_it() {
    let (scene, _operator) = running(json!({}), json!({}));
    let spec = |on: bool| json!({"networkPolicy": {"enabled": on}, "addonsConfig": {"networkPolicyConfig": {"disabled": !on}}});
    let policy = |on| format!(r#"POST clusters/c:setNetworkPolicy {{"networkPolicy":{{"enabled":{on}}}}}"#);
    let add_on = |on: bool| {
        format!(
            "PUT clusters/c {}",
            json!({"update": {"desiredAddonsConfig": {"networkPolicyConfig": {"disabled": !on}}}})
        )
    };
    edit_and_expect(&scene, CLUSTER, spec(true), &[&add_on(true), &policy(true)]);
    edit_and_expect(&scene, CLUSTER, spec(false), &[&policy(false), &add_on(false)]);
}

#[test]
fn workload_identity_comes_before_the_pools_that_need_it() {
    let (scene, _operator) = running(json!({}), json!({}));
    scene.edit(CLUSTER, "c", json!({"suspend": true}));
    scene.ready(CLUSTER, "c");
    scene.edit(POOL, "a", json!({"config": {"workloadMetadataConfig": {"mode": "GKE_METADATA"}}}));
    scene.reconciling(POOL, "a", "Suspended");
    scene.edit(CLUSTER, "c", json!({"suspend": false, "workloadIdentityConfig": {"workloadPool": "acme.svc.id.goog"}}));
    scene.ready(POOL, "a");
    let expected = [
        r#"PUT clusters/c {"update":{"desiredWorkloadIdentityConfig":{"workloadPool":"acme.svc.id.goog"}}}"#,
        r#"PUT clusters/c/nodePools/a {"workloadMetadataConfig":{"mode":"GKE_METADATA"}}"#,
    ];
    assert_wrote(&scene, &expected);
}

#[test]
fn an_existing_cluster_is_untouched_until_adopted_and_then_only_labelled() {
    let scene = Scene::new();
    let built = json!({"name": "c", "resourceLabels": {"team": "a"}, "nodePools": [{"name": "default-pool"}, {"name": "a", "initialNodeCount": 3}]});
    scene.gke().seed_cluster(PROJECT, REGION, built).unwrap();
    let _operator = scene.operator(&[]);
    scene.apply(&[cluster("c", json!({"deletionPolicy": "Delete", "resourceLabels": {}}))]);
    scene.stalled(CLUSTER, "c", "NotOwned");
    scene.delete(CLUSTER, "c");
    scene.gone(CLUSTER, "c");
    assert_eq!(scene.writes(), [""; 0]);

    let spec =
        json!({"adopt": true, "initialClusterVersion": "1.30", "network": "default", "resourceLabels": {"team": "a"}});
    scene.apply(&[
        pool("c", "a", json!({"initialNodeCount": 1, "config": {"machineType": "e2-medium"}})),
        cluster("c", spec),
    ]);
    scene.ready(CLUSTER, "c");
    scene.ready(POOL, "a");
    scene.full_pass("c");
    let writes = scene.writes();
    assert!(matches!(&writes[..], [only] if only.starts_with("POST clusters/c:setResourceLabels")), "{writes:?}");
    let live = scene.gke().cluster_json("c").unwrap();
    assert_eq!((&live["resourceLabels"]["team"], &live["nodePools"][0]["name"]), (&json!("a"), &json!("default-pool")));
}

#[test]
fn autopilot_gets_no_standard_defaults_and_takes_no_pool() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.apply(&[cluster("c", json!({"autopilot": {"enabled": true}}))]);
    scene.ready(CLUSTER, "c");
    let sent = scene.gke().writes()[0].body["cluster"].take();
    let fields: Vec<_> = sent.as_object().unwrap().keys().collect();
    assert_eq!(fields, ["autopilot", "name", "resourceLabels"]);

    scene.gke().patch_cluster("c", json!({"addonsConfig": {"futureConfig": {"enabled": true}}})).unwrap();
    scene.apply(&[pool("c", "a", json!({}))]);
    assert!(scene.stalled(POOL, "a", "AutopilotCluster").contains("takes no node pools"));
    scene.full_pass("c");
    scene.ready(CLUSTER, "c");
    assert_eq!(scene.writes().len(), 1);
    assert!(scene.gke().calls().iter().all(|call| !call.path.contains("nodePools")));
}

#[test]
fn kubectl_explain_says_what_a_field_is_for_and_what_changing_it_does() {
    let scene = Scene::new();
    for (field, words) in [
        ("gkenodepool.spec.config.machineType", "The Compute machine type, such as `n2-standard-4`. Rolls nodes."),
        ("gkenodepool.spec.config.spot", "Fixed at creation."),
        ("gkenodepool.spec.config.taints.effect", "Updates in place."),
        ("gkecluster.spec.workloadIdentityConfig", "without keys. Updates in place; may restart the control plane."),
    ] {
        // The API server publishes a CRD's schema a moment after it serves the CRD.
        let explain = || scene.plane.rig.kubectl(&["explain", field], "").unwrap().stdout;
        eventually(explain, |text| text.split_whitespace().collect::<Vec<_>>().join(" ").contains(words));
    }
}

#[test]
fn each_example_becomes_ready_with_creates_alone() {
    let scene = Scene::on(crate::harness::Plane::shared(), gke_emulator::Config::default());
    for example in ["private-shared-vpc", "autopilot", "gpu-and-spot", "auto-provisioning"] {
        let file = format!("{}/examples/{example}.yaml", env!("CARGO_MANIFEST_DIR"));
        scene.plane.rig.kubectl(&["apply", "-n", &scene.namespace, "-f", &file], "").unwrap().success().unwrap();
    }
    let _operator = scene.operator(&[]);
    for pool in ["private-general", "system", "gpu", "spot", "elastic-system"] {
        scene.ready(POOL, pool);
    }
    for cluster in ["private", "autopilot", "batch", "elastic"] {
        scene.ready(CLUSTER, cluster);
        scene.full_pass(cluster);
    }
    let mut calls: Vec<_> = scene.writes().iter().map(|write| write.split(" {").next().unwrap().to_owned()).collect();
    calls.sort();
    assert_eq!(calls, [vec!["POST clusters"; 4], vec!["POST clusters/batch/nodePools"; 2]].concat());
    assert_eq!(scene.gke().refused().len(), 0);
}
