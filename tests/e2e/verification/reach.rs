//! What one cluster's verification means for the others.

use gke_emulator::Fate;
use serde_json::{Value, json};

use super::stage::{Stage, nodes, on_the_new_version, workload};
use crate::{
    harness::{CLUSTER, POOL, eventually},
    steps::{V33, order, output, regular},
};

fn member(name: &str, after: Option<&str>) -> Value {
    let after = after.map(|stage| json!({"clusterSelector": {"matchLabels": {"stage": stage}}, "soak": "1h"}));
    let mut cluster = regular(name, after.map_or(json!({}), |after| json!({"rollout": {"after": after}})));
    cluster["metadata"]["labels"] = json!({"stage": name});
    cluster
}

fn raise(stage: &Stage, name: &str) {
    stage.edit(CLUSTER, name, json!({"version": "1.33"}));
}

#[test]
fn a_failure_holds_the_next_in_line_but_no_earlier_wave_and_its_time_is_no_soak() {
    let crashes = on_the_new_version(Fate::Waits("CrashLoopBackOff"));
    let (stage, _operator) = Stage::new(nodes(1), &["--max-concurrent-rollouts=1"], crashes);
    stage.converge(&[
        member("next", None),
        member("hasty", None),
        member("earlier", None),
        member("later", Some("dev")),
    ]);
    stage.deploy(&workload("Deployment", "web", 1));
    stage.upgrade(json!({}));
    stage.verified_says("upgrade the control plane");
    raise(&stage, "next");
    raise(&stage, "later");
    eventually(|| output(&stage, "status next"), |status| status.contains("WaitingForSlot"));

    stage.stalled(CLUSTER, "c", "VerificationFailed");
    assert!(stage.reconciling(CLUSTER, "next", "FailedElsewhere").contains("`gke-operator retry c -n"));
    assert_eq!(stage.status(CLUSTER, "c")["history"][0]["verification"], "Failed");
    assert_eq!(stage.status(CLUSTER, "c")["history"][1]["verification"], "Passed");
    stage.edit(POOL, "a", json!({"version": V33}));
    let after = json!({"clusterSelector": {"matchLabels": {"stage": "earlier"}}});
    stage.edit(CLUSTER, "c", json!({"rollout": {"after": after}}));
    stage.full_pass("c");
    stage.change(CLUSTER, "earlier", json!({"version": "1.33"}));
    stage.annotate(CLUSTER, "hasty", "run-now", Some("1.33"));
    stage.change(CLUSTER, "hasty", json!({"version": "1.33"}));
    assert_eq!(stage.status(CLUSTER, "hasty")["history"][0]["passedGates"][0]["reason"], "FailedElsewhere");
    assert!(stage.writes().iter().all(|write| !write.contains("clusters/next ") && !write.contains("clusters/later ")));

    stage.edit(CLUSTER, "c", json!({"rollout": {"after": null}}));
    stage.kubectl_here(&["delete", "deployments,replicasets,pods", "--all", "--force", "--grace-period=0"]);
    let retried = jiff::Timestamp::now();
    order(&stage, "retry c");
    stage.ready(CLUSTER, "next");
    let soak = eventually(|| stage.status(CLUSTER, "later")["waits"][0]["until"].take(), Value::is_string);
    let until: jiff::Timestamp = soak.as_str().unwrap().parse().unwrap();
    assert!(until.duration_since(retried).as_secs() >= 3599, "{until} after a retry at {retried}");
}

#[test]
fn a_cluster_with_only_a_long_settle_left_keeps_no_slot() {
    let (stage, _operator) = Stage::new(nodes(1), &["--max-concurrent-rollouts=1"], |_, _| Fate::Runs);
    stage.converge(&[member("next", None)]);
    for pool in ["a", "b"] {
        stage.change(POOL, pool, json!({"version": "1.32"}));
    }
    stage.upgrade(json!({"settle": "1h"}));
    stage.reconciling(CLUSTER, "c", "Verifying");
    stage.change(CLUSTER, "next", json!({"version": "1.33"}));
    stage.reconciling(CLUSTER, "c", "Verifying");
}
