//! A fleet that soaks on nodes, takes turns, rushes a patch in order, and says where it stands.

use std::time::Duration;

use gke_emulator::{ALWAYS, Calls, Channel, Fault, OperationKind::UpgradeNodes};
use serde_json::{Value, json};

use crate::{
    harness::{CLUSTER, POOL, Scene, eventually, pool},
    steps::{V32, V33, assert_stops_at, control_plane_to, establish, freeze, order, output, regular},
};

const NO_POLLING: [&str; 2] = ["--drift-interval", "1h"];
const OLD_32: &str = "1.32.9-gke.1072000";
const NEWER_32: &str = "1.32.99-gke.1";

/// A cluster whose stage is its name up to a hyphen, with one pool, `NAME-a`.
fn member(name: &str, spec: Value, mut pool_spec: Value) -> [Value; 2] {
    let mut cluster = regular(name, spec);
    cluster["metadata"]["labels"] = json!({"stage": name.split('-').next()});
    (pool_spec["name"], pool_spec["nodeCount"]) = ("a".into(), 1.into());
    [pool(name, &format!("{name}-a"), pool_spec), cluster]
}

fn after(stage: &str, soak: &str) -> Value {
    json!({"clusterSelector": {"matchLabels": {"stage": stage}}, "soak": soak})
}

/// The control plane and pool of each cluster that were sent a version, in order.
fn upgraded(scene: &Scene) -> Vec<String> {
    let writes = scene.writes().into_iter().filter(|write| write.contains("Version\""));
    writes.map(|write| write.split(' ').nth(1).unwrap().replace("clusters/", "").replace("nodePools/", "")).collect()
}

#[test]
fn a_pool_takes_the_highest_build_that_has_soaked_while_gke_patches_its_control_plane_past_that() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let prod = member("prod", json!({"version": OLD_32, "rollout": {"after": after("dev", "2s")}}), json!({}));
    establish(&scene, &[member("dev", json!({}), json!({})), prod].concat());
    scene.gke().offer_version(Channel::Regular, NEWER_32).unwrap();
    scene.gke().auto_upgrade_master("prod", NEWER_32, None).unwrap();

    scene.pool_reaches("prod-a", V32);
    scene.says(CLUSTER, "prod", &format!("which has not run {NEWER_32} on its nodes"));
    scene.ready(CLUSTER, "prod");
    assert_eq!(upgraded(&scene), ["prod/a"]);
    assert!(output(&scene, "status --summary=stage").contains("Wave (1)"));

    scene.gke().auto_upgrade_master("dev", NEWER_32, None).unwrap();
    scene.pool_reaches("prod-a", NEWER_32);
    assert_eq!(upgraded(&scene), ["prod/a", "dev/a", "prod/a"]);
}

#[test]
fn a_control_plane_passes_no_wave_for_nodes_that_are_pinned_or_for_a_pool_that_has_none() {
    let scene = Scene::new();
    let _operator = scene.operator(&NO_POLLING);
    let empty =
        pool("dev", "empty", json!({"initialNodeCount": 0, "autoscaling": {"minNodeCount": 0, "maxNodeCount": 3}}));
    let prod = member("prod", json!({"rollout": {"after": after("dev", "0s")}}), json!({}));
    establish(&scene, &[&[empty][..], &member("dev", json!({}), json!({"version": V32})), &prod].concat());
    scene.change(CLUSTER, "dev", json!({"version": "1.33"}));
    scene.pool_reaches("empty", V33);
    scene.edit(CLUSTER, "prod", json!({"version": "1.33"}));
    scene.full_pass("dev");
    assert!(scene.reconciling(CLUSTER, "prod", "WaitingForWave").contains("on its nodes"));
    assert_eq!(upgraded(&scene), ["dev", "dev/empty"]);

    scene.edit(POOL, "dev-a", json!({"version": null}));
    scene.pool_reaches("prod-a", V33);
}

#[test]
fn an_autopilot_cluster_passes_its_wave_only_when_gke_has_upgraded_its_nodes() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let [_, dev] = member("dev", json!({"autopilot": {"enabled": true}}), json!({}));
    establish(
        &scene,
        &[&[dev][..], &member("prod", json!({"rollout": {"after": after("dev", "0s")}}), json!({}))].concat(),
    );
    let pool = scene.gke().cluster("dev").unwrap().pools[0].name.clone();
    scene.gke().autoscale("dev", &pool, 1).unwrap();
    scene.gke().pause_upgrades("dev", true);
    scene.change(CLUSTER, "dev", json!({"version": "1.33"}));
    scene.edit(CLUSTER, "prod", json!({"version": "1.33"}));
    scene.full_pass("dev");
    scene.reconciling(CLUSTER, "prod", "WaitingForWave");
    assert_stops_at(&scene, "prod", &[control_plane_to("dev", V33)]);

    scene.gke().auto_upgrade_pool("dev", &pool).unwrap();
    scene.pool_reaches("prod-a", V33);
}

#[test]
fn max_concurrent_lets_two_of_a_wave_upgrade_at_a_time_through_a_restart() {
    let scene = Scene::new();
    let operator = scene.operator(&NO_POLLING);
    let mut limited = after("dev", "0s");
    limited["maxConcurrent"] = 2.into();
    let names = ["prod-1", "prod-2", "prod-3", "prod-4", "prod-5", "prod-6"];
    let prod = names.map(|name| member(name, json!({"rollout": {"after": limited}}), json!({}))).concat();
    establish(&scene, &[&member("dev", json!({"version": "1.33"}), json!({}))[..], &prod].concat());
    scene.gke().hold(UpgradeNodes);
    for name in names {
        scene.edit(CLUSTER, name, json!({"version": "1.33"}));
    }
    eventually(|| output(&scene, "status --summary=stage"), |summary| summary.contains("Slot (4)"));
    eventually(|| upgraded(&scene).len(), |count| *count == 4);
    drop(operator);
    let _operator = scene.operator(&NO_POLLING);
    for name in names {
        scene.full_pass(name);
    }
    assert_eq!(upgraded(&scene).len(), 4);

    scene.gke().release();
    for name in names {
        scene.pool_reaches(&format!("{name}-a"), V33);
    }
    let mut under_way = 0;
    for step in upgraded(&scene) {
        under_way += if step.ends_with("/a") { -1 } else { 1 };
        assert!(under_way <= 2, "{:?}", upgraded(&scene));
    }
}

#[test]
fn a_rush_passes_approval_a_freeze_and_the_soak_in_the_order_of_the_waves_and_leaves_a_trace() {
    let scene = Scene::new();
    let _operator = scene.operator(&NO_POLLING);
    let rollout = json!({"after": after("dev", "48h"), "approval": "Manual"});
    let prod = json!({"version": OLD_32, "rollout": rollout, "maintenancePolicy": freeze("NO_UPGRADES")});
    let pinned = pool("prod", "pinned", json!({"nodeCount": 1, "version": OLD_32}));
    let fleet = [member("dev", json!({"version": OLD_32}), json!({})), member("prod", prod, json!({}))];
    establish(
        &scene,
        &[&[pinned][..], &fleet.concat(), &member("other", json!({"version": "1.33"}), json!({}))].concat(),
    );
    // The next minor is asked for too, and nobody has approved it.
    scene.edit(CLUSTER, "prod", json!({"version": "1.33"}));
    scene.reconciling(CLUSTER, "prod", "WaitingForApproval");
    let exposed = || output(&scene, &format!("status --below {V32}"));
    assert_eq!(exposed().matches(OLD_32).count(), 5, "{}", exposed());

    order(&scene, "hold dev");
    let shown = order(&scene, &format!("rush {V32} --all"));
    assert!(shown.contains("Pool pinned stays on") && shown.contains("Rushed 2 clusters"), "{shown}");
    scene.says(CLUSTER, "prod", &format!("has not run {V32}"));
    assert_stops_at(&scene, "dev", &[]);
    order(&scene, "release dev");
    eventually(|| upgraded(&scene), |steps| steps.len() == 4);
    scene.reconciling(CLUSTER, "prod", "WaitingForApproval");
    assert_eq!(upgraded(&scene), ["dev", "dev/a", "prod", "prod/a"]);
    let left = eventually(exposed, |left| left.lines().count() == 2);
    assert!(left.contains("pool pinned"), "{left}");

    let me = scene.kubectl_here(&["auth", "whoami", "--output=jsonpath={.status.userInfo.username}"]);
    let entry = scene.status(CLUSTER, "prod")["history"][0].take();
    let passed: Vec<_> = entry["passedGates"].as_array().unwrap().iter().map(|gate| &gate["reason"]).collect();
    assert_eq!(passed, ["WaitingForApproval", "WaitingForWave", "WaitingForWindow"]);
    assert_eq!((&entry["approvedBy"], &entry["orderSource"]), (&json!(me), &json!("CommandLine")));
    assert!(output(&scene, "history prod").contains(&format!("rush by {me} passed WaitingForApproval")));
}

#[test]
fn an_approval_has_the_name_of_whoever_gave_that_very_one() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(&scene, &member("c", json!({"rollout": {"approval": "Manual"}}), json!({})));
    let me = scene.kubectl_here(&["auth", "whoami", "--output=jsonpath={.status.userInfo.username}"]);
    let origin_of = |version: &str, approve: &dyn Fn()| {
        scene.edit(CLUSTER, "c", json!({"version": version}));
        scene.reconciling(CLUSTER, "c", "WaitingForApproval");
        approve();
        scene.ready(CLUSTER, "c");
        let entry = scene.status(CLUSTER, "c")["history"][0].take();
        (entry["approvedBy"].clone(), entry["orderSource"].clone())
    };
    assert_eq!(origin_of("1.33", &|| drop(order(&scene, "approve c"))), (json!(me), json!("CommandLine")));
    scene.event("Normal Approved", &format!("by {me}"));
    let by_kubectl =
        || drop(scene.kubectl_here(&["annotate", "--overwrite", "gkecluster/c", "live.gke-operator.dev/approve=1.34"]));
    assert_eq!(origin_of("1.34", &by_kubectl), (Value::Null, json!("Unsigned")));
    assert_eq!(
        origin_of("1.35", &|| scene.annotate(CLUSTER, "c", "approve", Some("1.35"))),
        (Value::Null, json!("Manifest"))
    );
}

#[test]
fn status_shows_a_soak_under_upgrade_target_when_each_wave_ends_and_a_near_deadline() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let soon = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(26 * 24);
    scene.gke().set_end_of_support(&soon.strftime("%F").to_string());
    let prod = member("prod", json!({"rollout": {"after": after("dev", "48h")}}), json!({}));
    establish(&scene, &[member("dev", json!({"version": "upgrade-target"}), json!({})), prod].concat());
    scene.change(CLUSTER, "prod", json!({"version": "upgrade-target"}));

    let status: Value = serde_json::from_str(&output(&scene, "status -o json")).unwrap();
    let end: jiff::Timestamp = status["waves"][1]["earliestEnd"].as_str().unwrap().parse().unwrap();
    assert_eq!(end.duration_since(jiff::Timestamp::now()).as_hours(), 48, "{}", status["waves"]);
    let summary = output(&scene, "status --summary=stage");
    assert!([V32, "Wave (1)", "Wave 2, after stage"].iter().all(|words| summary.contains(words)), "{summary}");
    assert!(output(&scene, "status --problems").contains("Support for 1.32 ends"));
}

#[test]
fn the_page_shows_names_and_messages_as_text_and_loads_nothing() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(&scene, &member("c", json!({}), json!({})));
    scene.annotate(CLUSTER, "c", "hold", Some("<script>alert(1)</script> & \"more\""));
    scene.edit(CLUSTER, "c", json!({"version": "1.33", "rollout": {"approval": "Manual"}}));
    scene.reconciling(CLUSTER, "c", "Held");
    let page = output(&scene, "status -o html");
    assert!(page.contains("&lt;script&gt;alert(1)&lt;/script&gt; &amp; &quot;more&quot;"), "{page}");
    assert!(page.contains("Waits for approval") && page.contains(V32), "{page}");
    assert!(["<script", "src=", "href=", "url("].iter().all(|markup| !page.contains(markup)), "{page}");
}

#[test]
fn time_without_nodes_is_no_soak_and_takes_none_away() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let prod = member("prod", json!({"rollout": {"after": after("dev", "1h")}}), json!({}));
    establish(&scene, &[member("dev", json!({"version": "1.33"}), json!({})), prod].concat());
    let soak_end = || {
        scene.says(CLUSTER, "prod", "to soak until");
        scene.status(CLUSTER, "prod")["waits"][0]["until"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap()
    };
    let scale = |count: u32| scene.change(POOL, "dev-a", json!({"nodeCount": count}));
    scene.edit(CLUSTER, "prod", json!({"version": "1.33"}));
    let first_end = soak_end();

    scale(0);
    scene.says(CLUSTER, "prod", &format!("has no nodes to run {V33} on"));
    std::thread::sleep(Duration::from_secs(3));
    scale(1);
    assert!(soak_end().duration_since(first_end).as_secs() >= 3);

    scale(0);
    scene.says(CLUSTER, "prod", "has no nodes");
    scene.edit(CLUSTER, "prod", json!({"rollout": {"after": {"soak": "0s"}}}));
    scene.pool_reaches("prod-a", V33);
}

#[test]
fn a_cluster_that_stalls_while_its_pool_rolls_keeps_its_turn() {
    let scene = Scene::new();
    let _operator = scene.operator(&NO_POLLING);
    let mut limited = after("dev", "0s");
    limited["maxConcurrent"] = 1.into();
    let prod = ["prod-1", "prod-2"].map(|name| member(name, json!({"rollout": {"after": limited}}), json!({})));
    establish(&scene, &[&member("dev", json!({"version": "1.33"}), json!({}))[..], &prod.concat()].concat());
    scene.gke().hold(UpgradeNodes);
    scene.edit(CLUSTER, "prod-1", json!({"version": "1.33"}));
    scene.running("prod-1", UpgradeNodes);
    scene.annotate(CLUSTER, "prod-1", "cancel", Some("mistyped"));
    scene.wait_for(CLUSTER, "prod-1", "Stalled", "True", None);

    scene.edit(CLUSTER, "prod-2", json!({"version": "1.33"}));
    assert!(scene.reconciling(CLUSTER, "prod-2", "WaitingForWave").contains("prod-1 must finish"));
    scene.gke().release();
    scene.pool_reaches("prod-2-a", V33);
}

#[test]
fn after_a_restore_a_failure_that_only_a_label_records_still_holds_the_others() {
    let scene = Scene::new();
    let operator = scene.operator(&NO_POLLING);
    let verified = json!({"location": "europe-west1", "rollout": {"verify": {"enabled": true}}});
    establish(&scene, &[member("a", json!({}), json!({})), member("z", verified, json!({}))].concat());
    drop(operator);
    scene.gke().patch_cluster("z", json!({"resourceLabels": {"gke-operator-halted": "nodes-1-33"}})).unwrap();
    scene.replace_status(CLUSTER, "z", &json!({}));
    scene.edit(CLUSTER, "a", json!({"version": "1.33"}));
    scene.gke().inject(Calls::any().path_contains("/europe-west1"), Fault::Hang, ALWAYS);

    let operator = scene.operator(&["--request-timeout=1h"]);
    assert!(scene.reconciling(CLUSTER, "a", "Checking").contains("the first status of cluster"));
    drop(operator);
    scene.gke().clear_faults();
    scene.gke().inject(Calls::any().path_contains("/europe-west1"), Fault::Status(503), ALWAYS);
    let _operator = scene.operator(&NO_POLLING);
    scene.reconciling(CLUSTER, "z", "GkeUnavailable");
    scene.edit(CLUSTER, "a", json!({"rollout": {"maxConcurrentPools": 2}}));
    scene.reconciling(CLUSTER, "a", "Checking");
    scene.gke().clear_faults();
    scene.reconciling(CLUSTER, "a", "FailedElsewhere");
    assert_eq!(upgraded(&scene), [""; 0]);
}

#[test]
fn a_rush_does_not_hurry_a_pool_to_another_build_that_its_spec_names() {
    let scene = Scene::new();
    scene.gke().offer_version(Channel::Regular, NEWER_32).unwrap();
    let _operator = scene.operator(&NO_POLLING);
    let rollout = json!({"approval": "Manual"});
    establish(&scene, &member("c", json!({"version": OLD_32, "rollout": rollout}), json!({"version": OLD_32})));
    scene.gke().auto_upgrade_master("c", NEWER_32, None).unwrap();
    eventually(|| scene.gke().is_idle(), |is_idle| *is_idle);
    scene.annotate(CLUSTER, "c", "rush", Some(V32));
    scene.edit(POOL, "c-a", json!({"version": NEWER_32}));
    scene.reconciling(POOL, "c-a", "WaitingForApproval");
    assert_eq!(upgraded(&scene), [""; 0]);
}

#[test]
fn problems_include_a_spec_that_no_operator_has_seen_and_a_wave_that_is_not_there() {
    let scene = Scene::new();
    let operator = scene.operator(&[]);
    establish(&scene, &member("c", json!({"rollout": {"after": after("mistyped", "0s")}}), json!({})));
    scene.gke().set_end_of_support("2099-01-01");
    drop(operator);
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    assert!(output(&scene, "status --problems").contains("has not seen this spec"));

    let _operator = scene.operator(&[]);
    scene.reconciling(CLUSTER, "c", "WaitingForWave");
    assert!(output(&scene, "status --problems").contains("matches no cluster"));
    assert!(output(&scene, "status").contains("if a person acts now"));
    assert!(output(&scene, "status -o html").contains("Needs a person"));
}

#[test]
fn below_lists_autopilots_nodes_and_pools_that_are_half_way_and_rush_takes_those_on() {
    let scene = Scene::new();
    scene.apply(&member("c", json!({}), json!({})));
    let with_status = |more: Value| {
        let mut status = json!({"controlPlaneVersion": V32, "oldestNodeVersion": V32});
        status.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        scene.replace_status(CLUSTER, "c", &status);
        output(&scene, &format!("status --below {V32}"))
    };
    assert!(with_status(json!({})).contains("Nothing is exposed"));
    assert!(with_status(json!({"oldestNodeVersion": OLD_32})).contains(OLD_32));
    let unmanaged = json!([{"name": "a", "version": V32, "managed": false, "unfinished": true}]);
    assert!(with_status(json!({"nodePools": unmanaged})).contains("on some nodes only"));

    scene.replace_status(POOL, "c-a", &json!({"poolName": "a"}));
    let paused = json!({"target": "nodePool/a", "state": "Stopped", "to": V32, "namedAs": V32, "backTo": OLD_32});
    let managed = json!([{"name": "a", "version": V32, "managed": true}]);
    assert!(with_status(json!({"nodePools": managed, "undo": {"upgrades": [paused]}})).contains("on some nodes only"));
    assert!(order(&scene, &format!("rush {V32} c")).contains(&format!("Pool a, from {OLD_32}")));
}
