//! Steps that take a place away from pods: a replacement, a deletion, a shrink, a zone given up, a taint.

use serde_json::{Value, json};

use super::{
    apps::{SPREAD, app, disk_in, volume},
    site::{Site, ZONE, budget, node},
};
use crate::{
    harness::{CLUSTER, Operator, POOL, eventually, pool},
    steps::{establish, regular, small},
};

const OTHER_ZONE: &str = "us-east4-b";

/// Pool `a` has a node in each of two zones, and pool `b` one in the first.
fn site(a: Value) -> (Site, Operator) {
    let site = Site::new();
    let operator = site.start();
    let cluster = regular("c", json!({"location": ZONE, "rollout": {"preflight": {}}}));
    let mut a = small("a", a);
    (a["spec"]["locations"], a["spec"]["deletionPolicy"]) = (json!([ZONE, OTHER_ZONE]), "Delete".into());
    establish(&site, &[a, small("b", json!({})), cluster]);
    let in_zone = |name, zone| node(name, json!({"topology.kubernetes.io/zone": zone, "topology.gke.io/zone": zone}));
    site.plant(&[in_zone("a1", ZONE), in_zone("a2", OTHER_ZONE), in_zone("b1", ZONE)]);
    (site, operator)
}

fn selecting(key: &str, value: &str) -> Value {
    json!({"nodeSelector": {key: value}})
}

#[track_caller]
fn is_held_by(site: &Site, finding: &str) {
    site.reconciling(POOL, "a", "PreflightFailed");
    site.finds_blocking(&[finding]);
    assert!(!site.writes().iter().any(|write| !write.contains("respectPdb")), "{:?}", site.writes());
}

#[track_caller]
fn goes_on(site: &Site, request: &str) {
    eventually(|| site.writes(), |writes| writes.iter().any(|write| write.contains(request)));
}

#[test]
fn a_pool_is_not_replaced_while_pods_select_it_by_name() {
    let (site, _operator) = site(json!({"config": {"labels": {"tier": "web"}}}));
    site.deploy(&[
        app("named", SPREAD).pod(&selecting("cloud.google.com/gke-nodepool", "a")),
        app("labelled", SPREAD).pod(&selecting("tier", "web")),
    ]);
    site.edit(POOL, "a", json!({"replacement": "CreateBeforeDelete", "config": {"preemptible": true}}));
    is_held_by(&site, "NoPlace named");
    site.redeploy(&[app("named", SPREAD).pod(&selecting("tier", "web"))]);
    goes_on(&site, "POST clusters/c/nodePools ");
}

#[test]
fn a_pool_is_not_deleted_from_under_pods_that_fit_no_other() {
    let (site, _operator) = site(json!({"config": {"labels": {"tier": "web"}}}));
    site.deploy(&[app("anywhere", SPREAD), app("labelled", SPREAD).pod(&selecting("tier", "web"))]);
    site.delete(POOL, "a");
    is_held_by(&site, "NoPlace labelled");
    site.edit(POOL, "b", json!({"config": {"labels": {"tier": "web"}}}));
    site.kubectl_here(&["label", "node", "b1", "tier=web"]);
    site.gone(POOL, "a");
}

#[test]
fn auto_provisioning_has_a_place_for_a_pod_that_tolerates_its_own_label() {
    let (site, _operator) = site(json!({"config": {"labels": {"tier": "web"}}}));
    site.gke().patch_cluster("c", json!({"autoscaling": {"enableNodeAutoprovisioning": true}})).unwrap();
    let labelled = app("labelled", &["a1"]).pod(&selecting("tier", "web"));
    site.deploy(&[labelled.clone(), app("spot", &["a1"]).pod(&selecting("cloud.google.com/gke-spot", "true"))]);
    site.edit(POOL, "a", json!({"nodeCount": 0}));
    is_held_by(&site, "NoPlace labelled");
    site.redeploy(&[labelled.pod(&json!({"tolerations": [{"key": "tier", "value": "web", "effect": "NoSchedule"}]}))]);
    goes_on(&site, ":setSize");
}

#[test]
fn the_only_zone_of_a_disk_is_not_given_up() {
    let (site, _operator) = site(json!({}));
    site.deploy(&[app("stranded", &["a2"]).claiming("there"), app("stays", &["a1"]).claiming("here")]);
    site.plant(&[
        volume(&site, "there", disk_in(OTHER_ZONE)),
        volume(&site, "here", disk_in(ZONE)),
        // Its node is not drained.
        budget("stays", "stays", json!({"maxUnavailable": 0})),
    ]);
    site.edit(POOL, "a", json!({"locations": [ZONE]}));
    is_held_by(&site, "NoPlace stranded");
    site.edit(POOL, "b", json!({"locations": [ZONE, OTHER_ZONE]}));
    site.ready(POOL, "a");
}

#[test]
fn a_taint_evicts_no_pod_that_has_nowhere_else_to_go() {
    let (site, _operator) = site(json!({}));
    let named = app("named", SPREAD).pod(&selecting("cloud.google.com/gke-nodepool", "a"));
    site.deploy(&[named.clone(), app("anywhere", SPREAD)]);
    site.edit(POOL, "a", json!({"config": {"taints": [{"key": "only", "value": "gpu", "effect": "NO_EXECUTE"}]}}));
    is_held_by(&site, "NoPlace named");
    site.redeploy(&[named.pod(&json!({"tolerations": [{"key": "only", "operator": "Exists"}]}))]);
    goes_on(&site, "NO_EXECUTE");
}

#[test]
fn neither_a_pool_without_gpus_nor_a_volume_that_was_released_is_taken_for_a_place() {
    let (site, _operator) = site(json!({}));
    site.converge(&[pool("c", "idle", json!({"locations": [ZONE], "autoscaling": {"maxNodeCount": 3}}))]);
    site.deploy(&[
        app("gpu", &["a1"]).pod(&selecting("cloud.google.com/gke-accelerator", "nvidia-l4")),
        app("moved", &["a1"]).claiming("disk"),
    ]);
    let mut released = volume(&site, "disk", disk_in(OTHER_ZONE));
    released["metadata"]["name"] = format!("z-{}", site.namespace).into();
    site.plant(&[volume(&site, "disk", disk_in(ZONE)), released]);
    site.merge_patch(&format!("pv/z-{}", site.namespace), &json!({"status": {"phase": "Released"}}));
    site.edit(POOL, "a", json!({"nodeCount": 0}));
    site.finds_blocking(&["NoPlace gpu"]);
}

#[test]
fn a_step_that_waits_does_not_hide_what_blocks_the_next_minor() {
    let (site, _operator) = site(json!({}));
    site.deploy(&[app("db", &["b1"])]);
    site.plant(&[budget("db", "db", json!({"maxUnavailable": 0}))]);
    site.annotate(POOL, "a", "hold", Some("sale"));
    site.edit(POOL, "a", json!({"nodeCount": 0}));
    let condition = site.wait_for(CLUSTER, "c", "Upgradeable", "False", None);
    assert!(condition["message"].as_str().unwrap().contains("block the next minor: BlockingBudget"), "{condition}");
    site.annotate(POOL, "a", "hold", None);
    goes_on(&site, ":setSize");
}

#[test]
fn gkes_own_pods_keep_a_place_too() {
    let (site, _operator) = site(json!({}));
    let dns = app("dns", &["a1"]).labels(&json!({"addonmanager.kubernetes.io/mode": "Reconcile"}));
    site.deploy(&[dns]);
    let tainted = |effect| json!({"config": {"taints": [{"key": "only", "value": "gpu", "effect": effect}]}});
    site.change(POOL, "b", tainted("NO_SCHEDULE"));
    site.edit(POOL, "a", tainted("NO_EXECUTE"));
    site.finds_blocking(&["NoPlace dns"]);
}
