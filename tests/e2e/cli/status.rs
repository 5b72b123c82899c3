//! The tree that `status` draws.

use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
    sync::{Arc, Mutex},
};

use gke_emulator::OperationKind::UpgradeNodes;
use serde_json::{Value, json};

use super::{exiting, refusal};
use crate::harness::{CLUSTER, POOL, Scene, cluster, eventually, pool};

fn status(scene: &Scene, args: &[&str]) -> Command {
    let mut command = scene.command();
    command.arg("status").args(args);
    command
}

fn set_status(scene: &Scene, kind: &str, name: &str, status: &Value) {
    let patch = json!({"status": status}).to_string();
    let args = ["patch", kind, name, "-n", &scene.namespace, "--subresource=status", "--type=merge", "-p", &patch];
    scene.plane.rig.kubectl(&args, "").unwrap().success().unwrap();
}

fn condition(type_: &str, status: &str, reason: &str, message: &str) -> Value {
    json!({"type": type_, "status": status, "reason": reason, "message": message, "lastTransitionTime": "2030-01-01T00:00:00Z"})
}

#[test]
fn the_tree_shows_versions_progress_and_waits_and_survives_an_undecodable_object() {
    let scene = Scene { namespace: "tree".to_owned(), ..Scene::new() };
    scene.plane.create_namespace(&scene.namespace);
    scene.apply(&["prod", "future", "new"].map(|name| cluster(name, json!({}))));
    scene.apply(&["batch", "general", "gpu"].map(|name| pool("prod", name, json!({}))));
    scene.apply(&[pool("gone", "stray", json!({}))]);
    let (old, new) = ("1.33.5-gke.100", "1.34.1-gke.200");
    let step = |action| json!({"action": action, "target": "nodePool/general", "impact": "Nodes"});
    let roll = |pool, progress| json!({"name": "op", "type": "UPGRADE_NODES", "target": format!("nodePool/{pool}"), "progress": progress});
    let busy = |reason, message| condition("Ready", "False", reason, message);
    let upgrading = [busy("Upgrading", "Upgrading pool batch")];
    let waiting = [busy("WaitingForWindow", "Waiting for the maintenance window")];
    let stalled =
        [busy("ImmutableField", ""), condition("Stalled", "True", "ImmutableField", "config.spot\n\u{1b}[2Jis fixed")];
    let prod = json!({
        "conditions": upgrading,
        "controlPlaneVersion": new,
        "targetVersion": new,
        "plan": {"id": "p0123456789a", "steps": [step("UpgradePool"), step("UpgradePool")]},
        "nodePools": [{"name": "batch", "version": old, "managed": true}, {"name": "legacy", "version": old, "managed": false}],
        "operations": [roll("batch", "3/9 nodes"), roll("legacy", "0/0 nodes")],
    });
    let batch = json!({"conditions": upgrading, "version": old, "targetVersion": new, "operations": [roll("batch", "3/9 nodes")]});
    for (kind, name, mut status) in [
        (CLUSTER, "prod", prod),
        (CLUSTER, "future", json!({"plan": {"id": "p", "steps": [step("Teleport")]}})),
        (POOL, "batch", batch),
        (POOL, "general", json!({"conditions": waiting, "version": old, "targetVersion": new})),
        (POOL, "gpu", json!({"conditions": stalled, "version": new})),
    ] {
        status["observedGeneration"] = 1.into();
        set_status(&scene, kind, name, &status);
    }
    let run = |args: &[&str]| gke_rig::run(status(&scene, args), "").unwrap();
    let here = &*scene.namespace;

    let tree = exiting(0, run(&["-n", here]));

    insta::assert_snapshot!("status", tree);
    let prod = exiting(0, run(&["prod", "-n", here]));
    assert!(prod.starts_with(&format!("{here}/prod ")) && tree.ends_with(&prod));
    assert!(exiting(0, run(&["-A"])).contains(&tree));
    assert_eq!(
        refusal(run(&["none", "-n", here])),
        format!("error: there is no GkeCluster \"none\" in namespace {here}")
    );
    assert_eq!(exiting(0, run(&["-n", "empty"])), "There is no GkeCluster in namespace empty.\n");

    // No order is worked out from a status that is not understood, but a hold needs none.
    let order = |verb| {
        let mut command = scene.command();
        command.args([verb, "future", "--yes", "-n", here]);
        gke_rig::run(command, "").unwrap()
    };
    assert!(refusal(order("rollback")).contains("this release cannot decode its status"));
    assert!(exiting(0, order("hold")).ends_with("Held 1 cluster.\n"));

    // What was said of an older spec is not shown as if it held.
    scene.edit(CLUSTER, "prod", json!({"version": "1.35"}));
    assert!(exiting(0, run(&["prod", "-n", here])).lines().next().unwrap().ends_with("Pending"));
}

#[test]
fn watching_follows_a_cluster_from_its_creation_through_an_upgrade_to_its_removal() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let mut command = status(&scene, &["--watch", "-n", &scene.namespace]);
    command.stdout(Stdio::piped());
    let mut watcher = gke_rig::spawn(command).unwrap();
    let (output, printed) = (BufReader::new(watcher.stdout.take().unwrap()), Arc::new(Mutex::new(Vec::new())));
    let sink = printed.clone();
    std::thread::spawn(move || output.lines().map_while(Result::ok).for_each(|line| sink.lock().unwrap().push(line)));
    let frame = || printed.lock().unwrap().rsplit(|line| line == "---").next().unwrap().join("\n");
    let is_ready =
        |frame: &str, version| frame.lines().filter(|it| it.contains(version) && it.ends_with("  Ready")).count() == 2;
    eventually(frame, |frame| frame.starts_with("There is no GkeCluster"));

    scene.apply(&[pool("c", "a", json!({"nodeCount": 1})), cluster("c", json!({"version": "1.33"}))]);
    eventually(frame, |frame| is_ready(frame, " 1.33."));

    scene.gke().hold(UpgradeNodes);
    scene.edit(CLUSTER, "c", json!({"version": "1.34"}));
    eventually(frame, |frame| frame.contains("UPGRADE_NODES [") && frame.contains("/3 nodes"));
    scene.gke().release();
    eventually(frame, |frame| is_ready(frame, " 1.34.") && !frame.contains("->"));

    scene.delete(POOL, "a");
    eventually(frame, |frame| frame.ends_with("Unmanaged"));
    scene.delete(CLUSTER, "c");
    eventually(frame, |frame| frame.starts_with("There is no GkeCluster"));
}
