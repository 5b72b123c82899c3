//! The shortest manifest looks before each step, and watches it.

use gke_emulator::Config;
use gke_rig::Port;
use serde_json::{Value, json};

use crate::{
    harness::{CLUSTER, POOL, Plane, Scene, condition, eventually, example},
    steps::{establish, regular, small},
};

/// With both checks as they are by default, but for the time to settle.
fn checked(spec: Value) -> Value {
    let mut cluster = regular("c", spec);
    let rollout = cluster["spec"]["rollout"].as_object_mut().unwrap();
    rollout.remove("preflight");
    rollout["verify"] = json!({"settle": "1s"});
    cluster
}

fn out_of_reach(scene: &Scene) -> Port {
    let nobody = Port::reserve().unwrap();
    scene.gke().set_address("c", &nobody.address().to_string(), "");
    nobody
}

#[test]
fn a_new_cluster_is_checked_at_once_and_googles_pause_holds_only_its_next_minor() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(&scene, &[small("a", json!({})), checked(json!({}))]);
    let passed = scene.wait_for(CLUSTER, "c", "Upgradeable", "True", Some("PreflightPassed"));
    assert!(passed["message"].as_str().unwrap().contains("for an upgrade to 1.33"), "{passed}");

    scene.gke().pause_upgrades("c", true);
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    assert!(scene.reconciling(CLUSTER, "c", "PreflightFailed").contains("PausedByGoogle"));
    scene.change(POOL, "a", json!({"version": "1.32", "config": {"imageType": "UBUNTU_CONTAINERD"}}));
    assert_eq!(scene.writes().len(), 1);
    scene.gke().pause_upgrades("c", false);
    scene.ready(CLUSTER, "c");
    assert_eq!(condition(&scene.get(CLUSTER, "c"), "Verified")["status"], "True");
}

#[test]
fn a_cluster_out_of_reach_is_completed_and_grown_and_says_at_once_that_its_upgrades_will_wait() {
    let scene = Scene::new();
    let (_nobody, _operator) = (out_of_reach(&scene), scene.operator(&[]));
    // No create call can set this, and the update replaces nodes.
    let later = json!({"nodePoolAutoConfig": {"linuxNodeConfig": {"cgroupMode": "CGROUP_MODE_V2"}}});
    scene.converge(&[small("a", json!({})), checked(later)]);
    assert_eq!(scene.history(), ["CreateCluster", "UpdateCluster"]);
    let unknown = scene.wait_for(CLUSTER, "c", "Upgradeable", "Unknown", Some("ClusterUnreachable"));
    let mut status = scene.command();
    status.args(["status", "--problems", "--namespace", &scene.namespace]);
    let status = gke_rig::run(status, "").unwrap();
    for text in ["cannot list", "gke-operator doctor", "rollout.preflight.enabled and rollout.verify.enabled"] {
        assert!(
            unknown["message"].as_str().unwrap().contains(text) && status.stdout.contains(text),
            "{unknown} {status:?}"
        );
    }
    scene.event("Warning ClusterUnreachable", "its upgrades will wait");
    scene.ready(CLUSTER, "c");
    scene.change(POOL, "a", json!({"nodeCount": 2}));
    scene.converge(&[small("b", json!({}))]);

    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    assert!(scene.reconciling(CLUSTER, "c", "ClusterUnreachable").contains("rollout.preflight.enabled"));
    scene.change(CLUSTER, "c", json!({"rollout": {"preflight": {"enabled": false}, "verify": {"enabled": false}}}));
    assert!(condition(&scene.get(CLUSTER, "c"), "Upgradeable").is_null());
}

#[test]
fn a_shrink_a_taint_and_a_deletion_wait_for_a_hold_and_approval_and_not_for_a_window() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let pools = ["shrunk", "tainted", "deleted", "grown"].map(|name| small(name, json!({"deletionPolicy": "Delete"})));
    establish(
        &scene,
        &[&pools[..], &[checked(json!({"maintenancePolicy": crate::steps::freeze("NO_UPGRADES")}))]].concat(),
    );
    scene.edit(CLUSTER, "c", json!({"rollout": {"approval": "Manual"}}));
    scene.annotate(CLUSTER, "c", "hold", Some("sale"));
    scene.full_pass("c");
    let taints = |effect| json!({"config": {"taints": [{"key": "only", "value": "gpu", "effect": effect}]}});
    scene.edit(POOL, "shrunk", json!({"nodeCount": 0}));
    scene.edit(POOL, "tainted", taints("NO_EXECUTE"));
    scene.delete(POOL, "deleted");
    scene.change(POOL, "grown", json!({"nodeCount": 2, "config": taints("NO_SCHEDULE")["config"]}));
    let held = || {
        let steps = scene.status(CLUSTER, "c")["plan"]["steps"].take();
        let held = steps
            .as_array()
            .into_iter()
            .flatten()
            .filter(|step| step["action"] != "UpdatePool" || step["target"] == "nodePool/tainted");
        held.map(|step| step["waitingFor"].as_str().unwrap_or_default().to_owned()).collect::<Vec<_>>()
    };
    eventually(held, |waits| waits.len() == 3 && waits.iter().all(|wait| wait.contains("sale")));
    scene.annotate(CLUSTER, "c", "hold", None);
    eventually(held, |waits| waits.iter().all(|wait| wait.contains("approv")));
    assert!(scene.writes().iter().all(|write| write.contains("/grown")), "{:?}", scene.writes());

    let plan = scene.status(CLUSTER, "c")["plan"]["id"].take();
    scene.annotate(CLUSTER, "c", "approve", plan.as_str());
    scene.gone(POOL, "deleted");
    scene.all_ready(&pools[..2]);
}

#[test]
fn every_example_turns_ready_and_can_be_looked_into() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples")).unwrap();
    let names = files.filter_map(|file| Some(file.unwrap().file_name().to_str()?.strip_suffix(".yaml")?.to_owned()));
    let start = |name: String| {
        let (scene, mut objects) = (Scene::on(Plane::shared(), Config::default()), example(&name));
        for object in &mut objects {
            object["spec"].as_object_mut().unwrap().remove("adopt");
        }
        scene.apply(&objects);
        objects.retain(|object| object["kind"] == CLUSTER);
        (scene.operator(&[]), scene, objects)
    };
    let started: Vec<_> = names.map(start).collect();
    assert!(started.len() > 10);
    for (_, scene, clusters) in &started {
        scene.all_ready(clusters);
        for cluster in clusters {
            scene.wait_for(CLUSTER, cluster["metadata"]["name"].as_str().unwrap(), "Upgradeable", "True", None);
        }
    }
}
