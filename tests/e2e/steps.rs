//! Words for the tests of gates, undoing and fleets.

use serde_json::{Value, json};

use crate::harness::{CLUSTER, Scene, cluster, eventually, pool};

/// The highest builds in the emulator's REGULAR channel.
pub const V32: &str = "1.32.11-gke.1211000";
pub const V33: &str = "1.33.13-gke.1109000";
pub const V34: &str = "1.34.10-gke.1328000";

/// A cluster in the REGULAR channel, at 1.32 unless the spec says otherwise.
pub fn regular(name: &str, mut spec: Value) -> Value {
    spec["releaseChannel"] = json!({"channel": "REGULAR"});
    spec.as_object_mut().unwrap().entry("version").or_insert("1.32".into());
    cluster(name, spec)
}

/// A pool of cluster `c`, with one node a zone.
pub fn small(name: &str, mut spec: Value) -> Value {
    spec["nodeCount"] = 1.into();
    pool("c", name, spec)
}

/// Applies the objects, waits until they are Ready, and forgets the calls that this took.
#[track_caller]
pub fn establish(scene: &Scene, objects: &[Value]) {
    scene.converge(objects);
    scene.gke().clear_calls();
}

pub fn control_plane_to(cluster: &str, version: &str) -> String {
    format!(r#"PUT clusters/{cluster} {{"update":{{"desiredMasterVersion":"{version}"}}}}"#)
}

/// For a pool of cluster `c`.
pub fn pool_to(pool: &str, version: &str) -> String {
    format!(r#"PUT clusters/c/nodePools/{pool} {{"nodeVersion":"{version}"}}"#)
}

#[track_caller]
pub fn await_writes(scene: &Scene, count: usize) -> Vec<String> {
    eventually(|| scene.writes(), |writes| writes.len() >= count)
}

/// Asserts that GKE got these writes, and that a further reconcile over the cluster adds none.
#[track_caller]
pub fn assert_stops_at(scene: &Scene, cluster: &str, expected: &[String]) {
    await_writes(scene, expected.len());
    scene.full_pass(cluster);
    assert_eq!(scene.writes(), expected);
}

pub fn plan_id(scene: &Scene, cluster: &str) -> String {
    scene.status(CLUSTER, cluster)["plan"]["id"].as_str().unwrap().to_owned()
}

/// The time this many seconds from now, to the second.
pub fn in_seconds(seconds: i64) -> jiff::Timestamp {
    jiff::Timestamp::from_second(jiff::Timestamp::now().as_second() + seconds).unwrap()
}

/// A maintenance policy with an exclusion that is in force.
pub fn freeze(scope: &str) -> Value {
    let options = json!({"scope": scope});
    let exclusion =
        json!({"startTime": in_seconds(-3600), "endTime": in_seconds(86400), "maintenanceExclusionOptions": options});
    json!({"window": {"maintenanceExclusions": {"sale": exclusion}}})
}

/// Runs a command of ours in the scene's namespace, and returns its output.
#[track_caller]
pub fn output(scene: &Scene, line: &str) -> String {
    let mut command = scene.command();
    command.env("KUBECONFIG", scene.plane.rig.kubeconfig()).args(line.split(' ')).args(["-n", &scene.namespace]);
    gke_rig::run(command, "").unwrap().success().unwrap()
}

/// Likewise for a verb, which then does not ask.
#[track_caller]
pub fn order(scene: &Scene, line: &str) -> String {
    output(scene, &format!("{line} --yes"))
}
