//! Objects and statuses as a released operator stored them, in `tests/released`, carry on under this one.

use gke_emulator::{Actor, Method, Request, Switches};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    driver::{Driver, key},
    history::{CLUSTER, Event, Happening, Setup},
};
use crate::{
    api::{GkeClusterStatus, GkeNodePoolStatus},
    plan::memory::Memory,
    simulation::objects::{annotations, is, reason},
};

const DAY: i64 = 24 * 3600;

/// The objects at `time`, and the calls that had brought GKE to its world.
#[derive(Deserialize)]
struct Stored {
    time: Timestamp,
    calls: Vec<Call>,
    /// The operations that the calls started.
    operations: Vec<String>,
    objects: Value,
}

#[derive(Deserialize)]
struct Call {
    time: Timestamp,
    method: String,
    path: String,
    body: Value,
}

struct Resumed {
    driver: Driver,
    operations_before: usize,
}

impl Resumed {
    fn from(name: &str) -> Self {
        let path = format!("{}/tests/released/v1alpha1/{name}.yaml", env!("CARGO_MANIFEST_DIR"));
        let stored: Stored = serde_saphyr::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
        let mut driver = Driver::new(&Setup { switches: Switches::default(), existing: None }, true);
        let world = driver.world();
        for mut call in stored.calls {
            for (stored, replayed) in stored.operations.iter().zip(world.gke.operations()) {
                call.path = call.path.replace(stored, &replayed.name);
            }
            // The stored run's emulator made up other etags.
            for place in ["", "/update"] {
                call.body.pointer_mut(place).and_then(Value::as_object_mut).map(|fields| fields.remove("etag"));
            }
            let request = Request::new(Method::named(&call.method).unwrap(), call.path, call.body);
            assert_eq!(world.gke.handle(call.time, request).status, 200);
        }
        world.advance(stored.time);

        // The emulator makes up its identifiers, so those of this run take the place of the stored ones.
        let cluster_id = stored.objects[0]["status"]["memory"]["clusterId"].as_str().unwrap();
        let live = world.gke.cluster_json(CLUSTER).unwrap();
        let mut objects = stored.objects.to_string().replace(cluster_id, live["id"].as_str().unwrap());
        for (stored, replayed) in stored.operations.iter().zip(world.gke.operations()) {
            objects = objects.replace(stored, &replayed.name);
        }
        for (name, object) in [CLUSTER, "a", "b"].into_iter().zip(serde_json::from_str::<Vec<Value>>(&objects).unwrap())
        {
            assert_decodes_whole(&object);
            world.api.apply(&key(name), &object, stored.time);
        }
        let cluster = world.api.objects[&key(CLUSTER)].clone();
        for approved in annotations(&cluster, "approve") {
            world
                .facts
                .shown
                .insert(approved.to_owned(), cluster["status"]["plan"]["steps"].as_array().unwrap().clone());
        }
        world.facts.seen_running.insert(cluster["metadata"]["uid"].as_str().unwrap().to_owned());
        let operations_before = world.gke.operations().len();
        driver.apply(&Event::Annotate(CLUSTER, "wake", Some("now")));
        Self { driver, operations_before }
    }

    /// The operations that the operator has started by the end of a day.
    fn started_within_a_day(&mut self) -> Vec<String> {
        self.driver.wait(DAY).unwrap();
        let started = self.driver.world().gke.operations()[self.operations_before..].iter();
        let ours = started.filter(|operation| operation.started_by == Actor::Client);
        ours.map(|operation| format!("{:?} {}", operation.kind, operation.pool.as_deref().unwrap_or(CLUSTER))).collect()
    }

    fn object(&mut self, name: &str) -> &Value {
        self.driver.object(name).unwrap()
    }

    fn all_are_ready(&mut self) -> bool {
        self.driver.world().api.objects.values().all(|object| is(object, "Ready"))
    }
}

/// A migration may add fields.
fn is_within(stored: &Value, decoded: &Value) -> bool {
    match (stored, decoded) {
        (Value::Object(fields), _) => fields.iter().all(|(key, value)| is_within(value, &decoded[key])),
        (Value::Array(items), Value::Array(others)) => {
            items.len() == others.len() && items.iter().zip(others).all(|(item, other)| is_within(item, other))
        }
        _ => stored == decoded,
    }
}

/// Fails if any of the status is lost or changed on the way in.
fn assert_decodes_whole(object: &Value) {
    let status = &object["status"];
    if object["kind"] == "GkeCluster" {
        let decoded = GkeClusterStatus::deserialize(status).unwrap();
        let memory = Memory::of(&decoded);
        let mut stored = status.clone();
        // A digest that only told whether the spec had changed.
        for step in stored.pointer_mut("/memory/verification/steps").and_then(Value::as_array_mut).into_iter().flatten()
        {
            step.as_object_mut().unwrap().remove("askedAs");
        }
        assert!(is_within(&stored["memory"], &json!(memory)), "{}", json!(memory));
        assert!(is_within(&stored, &json!(memory.stored_in(decoded))));
    } else {
        assert_eq!(json!(GkeNodePoolStatus::deserialize(status).unwrap()), *status);
    }
}

#[test]
fn an_approved_upgrade_goes_on_under_its_approval_and_repeats_no_step() {
    let mut resumed = Resumed::from("mid-upgrade");
    // The control plane is done and pool a is rolling. Pool b still needs its version and its machine type.
    let started = resumed.started_within_a_day();
    assert!(started.len() <= 2 && started.iter().all(|operation| operation == "UpgradeNodes b"), "{started:?}");
    assert!(resumed.all_are_ready());
}

#[test]
fn a_replaced_pool_is_found_under_its_new_name_and_left_alone() {
    let mut resumed = Resumed::from("replaced");
    let name = resumed.object("a")["status"]["poolName"].clone();
    assert!(name.as_str().unwrap().starts_with("a-"));
    assert_eq!(resumed.started_within_a_day(), [""; 0]);
    assert_eq!(resumed.object("a")["status"]["poolName"].clone(), name);
    assert!(resumed.all_are_ready());
}

#[test]
fn a_vanished_cluster_is_not_created_again() {
    let mut resumed = Resumed::from("vanished");
    resumed.driver.apply(&Event::Gke(Happening::Vanish(CLUSTER)));
    assert_eq!(resumed.started_within_a_day(), [""; 0]);
    assert_eq!(reason(resumed.object(CLUSTER)), "ClusterVanished");
}

#[test]
fn the_pools_follow_once_the_control_plane_has_soaked() {
    let mut resumed = Resumed::from("soaking");
    resumed.driver.wait(3600).unwrap();
    assert_eq!(reason(resumed.object(CLUSTER)), "WaitingForSoak");
    assert_eq!(resumed.started_within_a_day(), ["UpgradeNodes a", "UpgradeNodes b"]);
    assert!(resumed.all_are_ready());
}

#[test]
fn a_deletion_under_way_is_not_sent_again_and_its_object_goes() {
    let mut resumed = Resumed::from("terminating");
    assert_eq!(resumed.started_within_a_day(), [""; 0]);
    let world = resumed.driver.world();
    assert!(!world.api.objects.contains_key(&key(CLUSTER)) && world.gke.cluster(CLUSTER).is_none());
}

#[test]
fn a_verification_under_way_settles_for_the_rest_of_its_time() {
    let mut resumed = Resumed::from("verifying");
    resumed.driver.wait(5 * 60).unwrap();
    assert_eq!(reason(resumed.object(CLUSTER)), "Verifying");
    assert_eq!(resumed.started_within_a_day(), ["UpgradeNodes b"]);
    assert!(resumed.all_are_ready() && is(resumed.object(CLUSTER), "Verified"));
}

#[test]
fn what_was_stopped_stays_stopped_until_a_person_lets_it_go_on() {
    let approve = Event::NamePlan { annotation: "approve", by_version: false };
    for (name, why, release, rest) in [
        ("harmed", "VerificationFailed", Event::Retry("retry"), &["UpgradeNodes b"][..]),
        ("halted", "UpgradeHalted", Event::Annotate(CLUSTER, "cancel", None), &["UpgradeNodes a", "UpgradeNodes b"]),
        ("held", "Held", Event::Annotate(CLUSTER, "hold", None), &["UpgradeNodes b"]),
        ("gated", "WaitingForApproval", approve, &["UpgradeMaster c", "UpgradeNodes a", "UpgradeNodes b"]),
    ] {
        let mut resumed = Resumed::from(name);
        let plan_id = |resumed: &mut Resumed| resumed.object(CLUSTER)["status"]["plan"]["id"].clone();
        let stored_id = plan_id(&mut resumed);
        // A failure that was stored only in status is written to the cluster's label.
        let label = Vec::from_iter((name == "harmed").then_some("UpdateCluster c"));
        assert_eq!(resumed.started_within_a_day(), label, "{name}");
        assert_eq!(reason(resumed.object(CLUSTER)), why);
        assert_eq!(plan_id(&mut resumed), stored_id, "{name}");
        resumed.driver.apply(&release);
        let mut started = resumed.started_within_a_day();
        // Under Gated, the exclusion is renewed as well.
        started.retain(|operation| operation.starts_with("Upgrade"));
        assert_eq!(started, rest, "{name}");
        assert!(resumed.all_are_ready(), "{name}");
    }
}

#[test]
fn a_history_is_kept_and_added_to() {
    let mut resumed = Resumed::from("with-history");
    let history = |resumed: &mut Resumed| resumed.object(CLUSTER)["status"]["history"].as_array().unwrap().clone();
    let stored = history(&mut resumed);
    resumed.driver.apply(&Event::Edit(CLUSTER, json!({"version": "1.34"})));
    assert_eq!(resumed.started_within_a_day().len(), 3);
    let now = history(&mut resumed);
    assert!(stored.len() >= 3 && now.len() == stored.len() + 3 && stored.iter().all(|entry| now.contains(entry)));
}
