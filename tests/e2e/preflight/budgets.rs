//! `BlockingBudget` and `NoBudget`: each beside its near misses, and cleared by its own advice.

use serde_json::json;

use super::{
    apps::{SPREAD, app, autoscaler},
    site::{NONE, Site, budget, node},
};
use crate::steps::in_seconds;

const FIVE: &[&str] = &["a1", "a2", "a1", "a2", "a1"];

fn blocking<const N: usize>(names: [&str; N]) -> [String; N] {
    names.map(|name| format!("Blocking BlockingBudget {name}"))
}

#[test]
fn a_budget_blocks_only_if_it_would_with_every_replica_well_on_nodes_that_roll() {
    let site = Site::with_cluster("1.32", json!({}));
    let names = ["zero", "all", "rounded", "twice", "empty", "full-for-now", "roomy", "percent"];
    site.deploy(&[&names.map(|name| app(name, SPREAD))[..], &[app("elsewhere", &["x1", "x1"])]].concat());
    // No controller runs, so each status says that no eviction is allowed just now.
    site.plant(&[
        budget("zero", "zero", json!({"maxUnavailable": 0})),
        budget("all", "all", json!({"minAvailable": 2})),
        budget("rounded", "rounded", json!({"minAvailable": "80%"})),
        budget("twice-1", "twice", json!({"maxUnavailable": 1})),
        budget("twice-2", "twice", json!({"maxUnavailable": 1})),
        budget("empty", "empty", json!({})),
        budget("full-for-now", "full-for-now", json!({"minAvailable": 1})),
        budget("roomy", "roomy", json!({"maxUnavailable": 1})),
        budget("percent", "percent", json!({"maxUnavailable": "10%"})),
        budget("elsewhere", "elsewhere", json!({"maxUnavailable": 0})),
        budget("no-pods", "nothing", json!({"maxUnavailable": 0})),
        autoscaler("rounded"),
    ]);
    site.kubectl_here(&["delete", "pod", "full-for-now-1", "--force"]);
    assert_eq!(site.sorted_findings("1.33"), blocking(["all", "empty", "rounded", "twice-1", "twice-2", "zero"]));
    site.advises("all", "Run 3 replicas, or give the budget maxUnavailable: 1");
    site.advises("rounded", "Run 5 replicas (minReplicas in the HorizontalPodAutoscaler)");
    site.advises("zero", "No count of replicas helps: give the budget maxUnavailable: 1");

    site.redeploy(&[app("all", &FIVE[..3]), app("rounded", &FIVE[..4])]);
    site.kubectl_here(&["delete", "pdb", "twice-2"]);
    for name in ["pdb/zero", "pdb/empty"] {
        site.merge_patch(name, &json!({"spec": {"maxUnavailable": 1}}));
    }
    assert_eq!(site.findings("1.33"), blocking(["rounded"]));
    site.redeploy(&[app("rounded", FIVE)]);
    assert_eq!(site.findings("1.33"), NONE);
}

#[test]
fn a_budget_is_judged_by_what_kubernetes_will_do_with_it() {
    let site = Site::with_cluster("1.32", json!({}));
    let database = |name, nodes| app(name, nodes).kind("Database", json!({}));
    let crashing = json!({
        "conditions": [{"type": "Ready", "status": "False"}],
        "containerStatuses": [{"name": "main", "image": "app", "imageID": "", "ready": false, "restartCount": 9}],
    });
    let starting = json!({"conditions": [{"type": "Ready", "status": "False", "lastTransitionTime": in_seconds(-30)}]});
    site.deploy(&[
        database("pair", SPREAD),
        database("alone", &["a1"]),
        database("standby-down", SPREAD),
        database("each-held", SPREAD),
        app("unsynced", SPREAD),
        app("one-crashes", SPREAD),
        app("one-starts", SPREAD),
        app("crashed", &["a1"]).status(crashing.clone()),
    ]);
    let of_pod = |pod: &str| {
        site.kubectl_here(&["label", "pod", pod, &format!("pod={pod}")]);
        let mut budget = budget(pod, "", json!({"minAvailable": 1}));
        budget["spec"]["selector"] = json!({"matchLabels": {"pod": pod}});
        budget
    };
    site.plant(&["pair-0", "alone-0", "standby-down-0", "each-held-0", "each-held-1"].map(of_pod));
    site.plant(&["unsynced", "one-crashes", "one-starts"].map(|name| budget(name, name, json!({"maxUnavailable": 1}))));
    site.plant(&[budget(
        "crashed",
        "crashed",
        json!({"minAvailable": 1, "unhealthyPodEvictionPolicy": "AlwaysAllow"}),
    )]);
    let condition = json!({"type": "DisruptionAllowed", "status": "False", "reason": "SyncFailed", "message": "a Job has no scale", "lastTransitionTime": in_seconds(0)});
    site.merge_patch("pdb/unsynced", &json!({"status": {"observedGeneration": 1, "conditions": [condition]}}));
    site.set_pod_status("standby-down-1", &crashing);
    site.set_pod_status("one-crashes-1", &crashing);
    site.set_pod_status("one-starts-1", &starting);
    let blocked = ["alone-0", "each-held-0", "each-held-1", "one-crashes", "standby-down-0", "unsynced"];
    assert_eq!(site.sorted_findings("1.33"), blocking(blocked));
    site.advises("alone-0", "Run 2 replicas (replicas or instances in the Database)");
    site.advises("one-crashes", "Pod one-crashes-1 uses it up");
    site.advises("unsynced", "use a whole number in minAvailable");

    site.redeploy(&[database("alone", SPREAD), database("standby-down", SPREAD), app("one-crashes", SPREAD)]);
    for pod in ["alone-0", "standby-down-0"] {
        site.kubectl_here(&["label", "pod", pod, &format!("pod={pod}")]);
    }
    site.kubectl_here(&["delete", "pdb", "each-held-1"]);
    site.merge_patch("pdb/unsynced", &json!({"spec": {"maxUnavailable": null, "minAvailable": 1}}));
    assert_eq!(site.findings("1.33"), NONE);
}

#[test]
fn a_budget_is_judged_by_how_its_pool_is_upgraded() {
    let pool = |name, strategy| json!({"name": name, "upgradeSettings": {"strategy": strategy}});
    let site = Site::with_cluster("1.32", json!({"nodePools": [pool("a", "BLUE_GREEN"), pool("s", "SHORT_LIVED")]}));
    site.plant(&[node("s1", json!({}))]);
    site.deploy(&[app("green", SPREAD), app("short", &["s1"]).serving()]);
    site.plant(&["green", "short"].map(|name| budget(name, name, json!({"maxUnavailable": 0}))));
    assert_eq!(site.findings("1.33"), blocking(["green"]));
    site.advises("green", "stays through the soak");
}

#[test]
fn replicas_need_a_budget_if_they_start_slowly_or_can_be_drained_together() {
    let pools = json!([{"name": "a", "initialNodeCount": 2}, {"name": "w", "upgradeSettings": {"maxSurge": 2}}]);
    let site = Site::with_cluster("1.32", json!({"nodePools": pools}));
    let in_zone = |name, zone| node(name, json!({"topology.kubernetes.io/zone": zone}));
    site.plant(&[in_zone("w1", "y"), in_zone("w2", "y"), in_zone("w3", "y"), in_zone("w4", "z")]);
    let took = |seconds: i64| {
        let ready = json!({"type": "Ready", "status": "True", "lastTransitionTime": in_seconds(-60)});
        json!({"startTime": in_seconds(-60 - seconds), "conditions": [ready]})
    };
    site.deploy(&[
        app("slow", SPREAD).status(took(420)),
        app("quick", SPREAD).status(took(50)),
        app("was-unready-once", SPREAD).status(took(86_400)),
        app("slow-and-half-elsewhere", &["a1", "x1"]).status(took(420)),
        app("slow-controller", SPREAD).status(took(420)),
        app("one-round", &["w1", "w2"]),
        app("two-rounds", &["w1", "w2", "w3"]),
        app("two-zones", &["w1", "w4"]),
        app("together", &["a1", "a1"]),
    ]);
    let expected = ["NoBudget one-round", "NoBudget slow", "ColocatedReplicas together"];
    assert_eq!(site.findings("1.33"), expected.map(|finding| format!("Warning {finding}")));
    site.advises("slow", "take 7 minutes to start");

    site.plant(&["slow", "one-round", "together"].map(|name| budget(name, name, json!({"maxUnavailable": 1}))));
    assert_eq!(site.findings("1.33"), NONE);
}
