//! No false alarm.

use gke_emulator::{Fate, OperationKind::UpgradeNodes};
use k8s_openapi::api::core::v1::{Node, Pod};
use serde_json::json;

use super::stage::{READER, Stage, budget, workload};
use crate::{
    harness::{CLUSTER, POOL, eventually, pool},
    steps::V33,
};

#[test]
fn a_long_roll_passes_through_all_the_trouble_that_is_not_its_own() {
    let fate = |pod: &Pod, _: &Node| match pod.spec.as_ref().unwrap().containers[0].image.as_deref().unwrap() {
        "broken" => Fate::Waits("CrashLoopBackOff"),
        "report" => Fate::Completes,
        _ => Fate::Runs,
    };
    let (stage, _operator) = Stage::second(json!({"nodeCount": 5}), fate);
    stage.converge(&[pool("c", "spot", json!({"nodeCount": 1, "version": "1.32", "config": {"spot": true}}))]);
    stage.create(&workload("Deployment", "broken", 2));
    let mut job = workload("Job", "report", 1)["spec"]["template"].take();
    job["spec"]["restartPolicy"] = "Never".into();
    stage.create(
        &json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "report"}, "spec": {"template": job}}),
    );
    let mut batch = workload("Deployment", "batch", 2);
    batch["spec"]["template"]["spec"]["nodeSelector"] = json!({"cloud.google.com/gke-nodepool": "spot"});
    // Each replica takes half a node, so pool `b` has room for two, and those that are added stay Pending.
    let mut scaled = workload("Deployment", "scaled", 2);
    scaled["spec"]["template"]["spec"]["nodeSelector"] = json!({"cloud.google.com/gke-nodepool": "b"});
    scaled["spec"]["template"]["spec"]["containers"][0]["resources"] = json!({"requests": {"cpu": "30"}});
    for object in [batch, scaled, workload("Deployment", "api", 3), workload("DaemonSet", "agent", 1)] {
        stage.create(&object);
    }
    stage.create(&budget("web", 2));
    stage.deploy(&workload("Deployment", "web", 100));

    let reads = || stage.plane.rig.audit().unwrap().iter().filter(|it| it.user == READER).count();
    let before = reads();
    stage.verify(json!({"timeout": "15s", "onFailure": "Rollback"}));
    stage.ready(CLUSTER, "c");
    stage.full_pass("c");
    assert_eq!(reads(), before, "the cluster was read at rest");

    stage.edit(CLUSTER, "c", json!({"version": "1.33"}));
    stage.verified_says("1/5 nodes");
    stage.kubectl_here(&["set", "image", "deployment/api", "main=broken"]);
    let spot = stage.kubectl_here(&["get", "nodes", "--selector=cloud.google.com/gke-spot", "--output=name"]);
    let lost = json!({"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}).to_string();
    stage.kubectl_here(&["patch", spot.trim(), "--subresource=status", "--patch", &lost]);
    stage.kubectl_here(&[
        "taint",
        "nodes",
        "--selector=cloud.google.com/gke-spot",
        "cloud.google.com/impending-node-termination:NoSchedule",
    ]);
    stage.kubectl_here(&["delete", "pods", "--selector=app=batch", "--force", "--grace-period=0"]);
    stage.kubectl_here(&["scale", "deployment/web", "--replicas=104"]);
    stage.kubectl_here(&["scale", "deployment/scaled", "--replicas=6"]);
    let mut unschedulable = workload("Deployment", "new", 1);
    unschedulable["spec"]["template"]["spec"]["nodeSelector"] = json!({"no": "such"});
    stage.create(&unschedulable);

    // With its pauses, the roll outlasts any one wait. Each new operation is progress.
    while stage.status(POOL, "b")["version"] != V33 {
        let count = || stage.gke().operations().len();
        let has_failed = || stage.events().iter().any(|it| it.contains("VerificationFailed"));
        let seen = count();
        eventually(count, |now| *now > seen || has_failed() || stage.status(POOL, "b")["version"] == V33);
        assert!(!has_failed(), "{:?}", stage.events());
    }
    stage.ready(CLUSTER, "c");
    assert_eq!(stage.steps(), ["UpgradeMaster 1.33", "UpgradeNodes a 1.33", "UpgradeNodes b 1.33"]);
    let parts: Vec<_> = stage
        .gke()
        .operations()
        .iter()
        .filter(|it| it.kind == UpgradeNodes && it.pool.as_deref() == Some("a"))
        .map(|it| (it.start, it.end))
        .collect();
    let roll = parts.last().unwrap().1.unwrap().duration_since(parts[0].0);
    assert!(roll.as_secs() > 15, "the roll must outlast the timeout: {roll:?}");

    let log = stage.plane.rig.audit().unwrap();
    // Other tests share the log, and their pre-flight gets the metrics.
    let mut reads = log.iter().filter(|it| it.user == READER);
    let lists = reads.clone().skip(before).filter(|read| read.verb == "list" && read.uri.starts_with("/api/v1/pods"));
    assert_eq!(lists.count(), 1, "all three steps take one list of the pods");
    assert!(reads.all(|it| ["list", "watch"].contains(&&*it.verb) || it.uri == "/metrics"));
    let not_judged = stage.status(CLUSTER, "c")["verification"]["notJudged"].to_string();
    assert!(["/broken", "/api"].iter().all(|name| not_judged.contains(name)), "{not_judged}");
    stage.edit(CLUSTER, "c", json!({"rollout": {"verify": {"enabled": false}}}));
    eventually(|| stage.status(CLUSTER, "c").to_string(), |status| !status.contains("Verified"));
}

#[test]
fn a_replacement_is_verified_before_the_old_pool_goes_and_after() {
    let (stage, _operator) =
        Stage::second(json!({"nodeCount": 1, "config": {"labels": {"role": "web"}}}), |_, _| Fate::Runs);
    let mut web = workload("Deployment", "web", 1);
    web["spec"]["template"]["spec"]["nodeSelector"] = json!({"role": "web"});
    stage.deploy(&web);
    stage.verify(json!({}));
    stage.edit(
        POOL,
        "a",
        json!({"replacement": "CreateBeforeDelete", "config": {"spot": true, "labels": {"role": "other"}}}),
    );
    let message = stage.stalled(CLUSTER, "c", "VerificationFailed");
    assert!(message.contains("delete pool a") && message.contains("Unschedulable"), "{message}");
    let gke = stage.gke();
    let [create, delete] = ["CreateNodePool", "DeleteNodePool"]
        .map(|kind| gke.operations().iter().rfind(|it| format!("{:?}", it.kind) == kind).unwrap());
    assert!(delete.start.duration_since(create.end.unwrap()).as_secs() >= 2);
}
