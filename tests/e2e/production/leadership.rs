//! One replica acts at a time, and another carries on.

use std::path::Path;

use gke_emulator::{Grant, OperationKind::UpgradeMaster};
use gke_rig::Program;
use serde_json::{Value, json};

use crate::harness::{CLUSTER, Operator, Scene, cluster, eventually, pool};

/// A replica whose calls GKE logs under `name`. Returns once it is ready.
fn replica(scene: &Scene, name: &str, kubeconfig: &Path) -> Operator {
    scene.gke().add_token(name, Grant::to(name));
    let operator = Operator::start(scene, |command| {
        command.args(["--leader-elect", "--leader-election-id", &scene.namespace, "--namespace", &scene.namespace]);
        command.env("HOSTNAME", name).env("GOOGLE_OAUTH_ACCESS_TOKEN", name).env("KUBECONFIG", kubeconfig);
    });
    operator.wait_for_probe("/readyz", 200);
    operator
}

fn leads(operator: &Operator) -> bool {
    operator.fetch("/metrics").1.lines().any(|line| line == "gke_operator_leader 1")
}

fn on_lease(scene: &Scene, verb: &str, flag: &str) -> String {
    scene.run_program(Program::Kubectl, &[verb, "lease", &scene.namespace, "--namespace=gke-operator", flag], "")
}

fn holder(scene: &Scene) -> String {
    let lease: Value = serde_json::from_str(&on_lease(scene, "get", "--output=json")).unwrap();
    lease["spec"]["holderIdentity"].as_str().unwrap_or_default().split('_').next().unwrap().to_owned()
}

/// Leaves a control plane upgrade running, with a roll of the pool still to come.
fn start_an_upgrade(scene: &Scene) {
    let spec = json!({"version": "1.32", "releaseChannel": {"channel": "REGULAR"}});
    scene.apply(&[pool("c", "a", json!({})), cluster("c", spec)]);
    scene.ready(CLUSTER, "c");
    scene.gke().hold(UpgradeMaster);
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    eventually(|| scene.writes(), |writes| writes.len() == 2);
}

/// The second replica finishes the upgrade, repeats nothing, and never calls GKE before the first's last call.
fn assert_handed_over(scene: &Scene) {
    scene.ready(CLUSTER, "c");
    assert_eq!(scene.writers(), ["old POST clusters", "old PUT clusters/c", "new PUT clusters/c/nodePools/a"]);
    let mut callers: Vec<_> = scene.gke().calls().iter().filter_map(|call| call.principal.clone()).collect();
    callers.dedup();
    assert_eq!(callers, ["old", "new"]);
}

#[test]
fn a_standby_finishes_the_upgrade_of_a_killed_leader() {
    let scene = Scene::new();
    let mut old = replica(&scene, "old", &scene.plane.operator_kubeconfig);
    let new = replica(&scene, "new", &scene.plane.operator_kubeconfig);
    start_an_upgrade(&scene);
    assert_eq!((leads(&old), leads(&new), &*holder(&scene)), (true, false, "old"));

    old.process.kill().unwrap();
    scene.gke().release();

    assert_handed_over(&scene);
    assert_eq!(holder(&scene), "new");
}

#[test]
fn a_leader_that_is_stopped_releases_the_lease_and_a_standby_that_is_stopped_does_not() {
    let scene = Scene::new();
    let start = |name| replica(&scene, name, &scene.plane.operator_kubeconfig);
    let (mut old, mut passing, mut new) = (start("old"), start("passing"), start("new"));
    start_an_upgrade(&scene);
    passing.process.terminate().unwrap();
    assert!(passing.wait_for_exit().success());
    assert_eq!(holder(&scene), "old");

    old.process.terminate().unwrap();
    assert!(old.wait_for_exit().success());
    scene.gke().release();
    assert_handed_over(&scene);

    new.process.terminate().unwrap();
    assert!(new.wait_for_exit().success());
    assert_eq!(holder(&scene), "");
}

#[test]
fn a_leader_that_is_cut_off_exits_before_the_standby_starts() {
    let scene = Scene::new();
    let proxy = scene.plane.rig.proxy().unwrap();
    let through_proxy = scene.plane.rig.service_account_kubeconfig("gke-operator", "gke-operator", Some(&proxy.url()));
    let mut old = replica(&scene, "old", &through_proxy.unwrap());
    let new = replica(&scene, "new", &scene.plane.operator_kubeconfig);
    start_an_upgrade(&scene);

    // It still reaches GKE, and sees there that the roll is due.
    proxy.cut();
    scene.gke().release();
    eventually(|| leads(&new), |leads| *leads);

    assert_eq!(old.process.try_wait().unwrap().and_then(|status| status.code()), Some(1));
    assert!(old.log().last().unwrap().contains("lost the Lease"));
    // Its held-back requests arrive late, and must change nothing.
    proxy.restore();
    assert_handed_over(&scene);
    assert_eq!(holder(&scene), "new");
}

#[test]
fn deleting_the_lease_makes_no_second_leader() {
    let scene = Scene::new();
    let old = replica(&scene, "old", &scene.plane.operator_kubeconfig);
    let new = replica(&scene, "new", &scene.plane.operator_kubeconfig);

    on_lease(&scene, "delete", "--wait=false");
    eventually(|| on_lease(&scene, "get", "--ignore-not-found"), |found| !found.is_empty());

    assert_eq!((leads(&old), leads(&new), &*holder(&scene)), (true, false, "old"));
}
