//! Status is true, and no wait is endless.

use gke_emulator::{ALWAYS, Calls, Failure, Fault, Method, OperationKind::UpgradeNodes, Request, Switch};
use serde_json::json;

use super::{during_a_read, operator_behind_a_proxy};
use crate::{
    harness::{CLUSTER, POOL, PROJECT, REGION, Scene, eventually, family},
    steps::{V33, establish, regular, small},
};

#[test]
fn a_backups_status_written_over_the_fresh_one_is_corrected() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&family("1.33", &["a"], "Orphan"));
    let backups = [(CLUSTER, "c"), (POOL, "a")].map(|(kind, name)| (kind, name, scene.status(kind, name)));
    scene.gke().vanish_cluster("c").unwrap();
    for (kind, name, backup) in backups {
        scene.stalled(kind, name, "ClusterVanished");
        scene.drift_polls(3);
        scene.replace_status(kind, name, &backup);
        scene.stalled(kind, name, "ClusterVanished");
    }
}

#[test]
fn a_cluster_that_vanishes_is_noticed_while_the_list_is_rate_limited() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&family("1.33", &["a"], "Orphan"));
    scene.gke().inject(Calls::reads().path_ends_with("/-/clusters"), Fault::Status(429), ALWAYS);
    scene.drift_polls(1);
    scene.gke().vanish_cluster("c").unwrap();
    scene.stalled(CLUSTER, "c", "ClusterVanished");
}

#[test]
fn a_pool_whose_cluster_object_goes_during_a_read_says_so() {
    let scene = Scene::new();
    let (_operator, proxy) = operator_behind_a_proxy(&scene, &[]);
    scene.converge(&family("1.33", &["a"], "Orphan"));
    let delete = || {
        scene.delete(CLUSTER, "c");
        scene.reconciling(POOL, "a", "ClusterNotFound");
    };
    during_a_read(&proxy, || scene.edit(POOL, "a", json!({"rolloutOrder": 1})), delete);
    std::thread::sleep(std::time::Duration::from_secs(2));
    scene.reconciling(POOL, "a", "ClusterNotFound");
}

#[test]
fn a_half_upgraded_pinned_pool_is_not_ready_after_someone_changes_its_labels() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    // With this on, the pool's version would show that it has not been rolled back.
    scene.gke().config.switches.set(Switch::PoolVersionFlipsAtStart, false);
    establish(&scene, &[small("a", json!({"version": "1.32"})), regular("c", json!({}))]);
    scene.change(CLUSTER, "c", json!({"version": "1.33"}));
    scene.edit(CLUSTER, "c", json!({"suspend": true}));
    scene.gke().fail_next(UpgradeNodes, Failure::Generic("A drain timed out".to_owned()));
    scene.gke().auto_upgrade_pool("c", "a").unwrap();
    scene.says(POOL, "a", "A drain timed out");

    let path = format!("/v1/projects/{PROJECT}/locations/{REGION}/clusters/c/nodePools/a");
    let (relabel, now) =
        (Request::new(Method::Put, path, json!({"labels": {"labels": {"team": "x"}}})), scene.gke().now());
    assert_eq!(scene.gke().handle(now, relabel).status, 200);
    eventually(|| scene.gke().is_idle(), |idle| *idle);
    scene.edit(CLUSTER, "c", json!({"suspend": false}));
    assert!(scene.stalled(POOL, "a", "UpgradeUnfinished").contains("`gke-operator rollback c"));

    scene.annotate(POOL, "a", "rollback", Some(V33));
    scene.ready(POOL, "a");
    assert_eq!(scene.gke().cluster("c").unwrap().pools[0].node_versions.len(), 1);
}

#[test]
fn a_step_is_reported_done_before_the_next_has_started() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(&scene, &[regular("c", json!({}))]);
    scene.change(CLUSTER, "c", json!({"version": "1.34"}));
    scene.event("Normal StepSucceeded", "the control plane to 1.34");
    let template = r#"--output=jsonpath={range .items[*]}{.eventTime} {.message}{"\n"}{end}"#;
    let printed = scene.kubectl_here(&["get", "events", template]);
    let mut lines: Vec<_> = printed.lines().filter(|line| line.contains("upgrade the control plane")).collect();
    lines.sort_unstable();
    let words: Vec<_> = lines.iter().map(|line| line.split(' ').nth(1).unwrap()).collect();
    assert_eq!(words, ["Started", "Done:", "Started", "Done:"]);
}
