//! What a fleet costs in calls: drift polls, the outlook and the write quota.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::{
    harness::{CLUSTER, Scene, cluster, eventually, pool},
    steps::{V32, V33, await_writes, establish, freeze, regular, small},
};

/// Returns the paths of all other calls, once three more drift polls have been made.
#[track_caller]
fn calls_beside_polls(scene: &Scene) -> Vec<String> {
    scene.drift_polls(2);
    scene
        .gke()
        .calls()
        .iter()
        .map(|call| call.path.clone())
        .filter(|path| !path.ends_with("/locations/-/clusters"))
        .collect()
}

#[track_caller]
fn await_quiet(scene: &Scene) {
    let calls = || {
        scene.gke().clear_calls();
        calls_beside_polls(scene)
    };
    eventually(calls, Vec::is_empty);
}

#[test]
fn a_drift_poll_wakes_only_the_cluster_that_changed_and_not_for_the_autoscaler() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let family = |name: &str| {
        let scaling = pool(name, name, json!({"autoscaling": {"minNodeCount": 1, "maxNodeCount": 9}}));
        [scaling, regular(name, json!({"resourceLabels": {"team": "ours"}}))]
    };
    establish(&scene, &[family("calm"), family("drifter")].concat());
    await_quiet(&scene);

    scene.gke().autoscale("calm", "calm", 7).unwrap();
    let usage = json!({"networkConfig": {"podIpv4RangeUtilization": 0.4}});
    scene.gke().patch_cluster("calm", json!({"ipAllocationPolicy": {"defaultPodIpv4RangeUtilization": 0.4}})).unwrap();
    scene.gke().patch_pool("calm", "calm", usage).unwrap();
    assert_eq!(calls_beside_polls(&scene), [""; 0]);

    scene.gke().patch_cluster("drifter", json!({"resourceLabels": {"team": "theirs"}})).unwrap();
    let writes = await_writes(&scene, 1);
    assert!(writes[0].starts_with("POST clusters/drifter:setResourceLabels "), "{writes:?}");
    let calls = calls_beside_polls(&scene);
    assert!(calls.iter().all(|path| !path.contains("calm") && !path.contains("instanceGroup")), "{calls:?}");
}

#[test]
fn the_outlook_costs_one_call_until_its_grounds_change_and_its_end_of_support_is_a_metric() {
    let scene = Scene::new();
    let operator = scene.operator(&[]);
    scene.apply(&[regular("c", json!({}))]);
    scene.ready(CLUSTER, "c");
    let end = "2027-09-01T00:00:00Z";
    let outlook = || scene.status(CLUSTER, "c")["outlook"].take();
    assert_eq!(scene.status(CLUSTER, "c")["controlPlaneVersion"], V32);
    assert_eq!(outlook(), json!({"endOfSupport": end, "minorTargetVersion": V33, "autoUpgradeStatus": ["ACTIVE"]}));
    scene.full_pass("c");
    let reads = || scene.gke().calls().iter().filter(|it| it.path.ends_with(":fetchClusterUpgradeInfo")).count();
    assert_eq!(reads(), 1);

    let (_, page) = operator.fetch("/metrics");
    let (namespace, second) = (&scene.namespace, end.parse::<Timestamp>().unwrap().as_second());
    let series =
        format!(r#"gke_operator_end_of_support_timestamp_seconds{{namespace="{namespace}",name="c"}} {second}"#);
    assert!(page.lines().any(|line| line == series), "{page}");

    scene.gke().patch_cluster("c", json!({"maintenancePolicy": freeze("NO_UPGRADES")})).unwrap();
    eventually(outlook, |outlook| outlook["pausedReasons"] == json!(["MAINTENANCE_EXCLUSION_NO_UPGRADES"]));
    assert_eq!(reads(), 2);
}

#[test]
fn a_project_over_its_write_quota_waits_for_the_next_minute_and_holds_up_no_other() {
    let scene = Scene::new();
    let _operator = scene.operator(&["--max-writes-per-minute", "1"]);
    let family = |name, project| [pool(name, name, json!({})), regular(name, json!({"project": project}))];
    let began = Timestamp::now();
    scene.apply(&family("first", "busy"));
    await_writes(&scene, 1);
    scene.apply(&family("second", "busy"));
    assert!(scene.reconciling(CLUSTER, "second", "RateLimited").contains("write quota"));
    scene.apply(&family("elsewhere", "idle"));
    scene.ready(CLUSTER, "second");

    let writes = scene.gke().writes();
    let created: Vec<_> = writes.iter().map(|write| &write.body["cluster"]["name"]).collect();
    assert_eq!(created, ["first", "elsewhere", "second"]);
    assert!(writes[2].time >= began + SignedDuration::from_mins(1));
}

#[test]
fn a_new_clusters_sizes_are_not_read_from_compute_until_they_may_have_changed() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&[small("inline", json!({})), regular("c", json!({}))]);
    scene.full_pass("c");
    let group_reads = || scene.gke().calls().iter().filter(|call| call.path.contains("instanceGroup")).count();
    assert_eq!(group_reads(), 0);

    scene.gke().autoscale("c", "inline", 4).unwrap();
    assert_eq!(await_writes(&scene, 2)[1], r#"POST clusters/c/nodePools/inline:setSize {"nodeCount":1}"#);
}

#[test]
fn the_polls_of_many_projects_are_spread_over_the_interval() {
    let scene = Scene::new();
    let _operator = scene.operator(&["--drift-interval=6s"]);
    let in_project =
        |index| cluster(&format!("c{index}"), json!({"project": format!("project-{index}"), "adopt": true}));
    scene.apply(&(0..20).map(in_project).collect::<Vec<_>>());
    scene.stalled(CLUSTER, "c19", "ClusterNotFound");
    scene.gke().clear_calls();
    scene.drift_polls(20);

    let gke = scene.gke();
    let polls: Vec<_> = gke.calls().iter().filter(|call| call.path.ends_with("/-/clusters")).take(20).collect();
    assert!(polls[19].time.duration_since(polls[0].time).as_secs() >= 3);
}
