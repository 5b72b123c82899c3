//! Exact request bodies, where several settings meet.

use serde_json::{Value, json};

use super::{bench::Bench, object};
use crate::settings::{Kind, compare, inherit, path};

/// The bodies that take the emulator from `live` to `spec`, without etags.
#[track_caller]
pub fn sent(kind: Kind, live: Value, spec: Value) -> Value {
    let mut bench = Bench::new(kind, object(live));
    let plan = bench.apply(&object(spec));
    assert!(plan.steps.is_empty() && plan.problems.is_empty(), "{:?} {:?}", plan.problems, bench.gke.refused());
    let body = |call: gke_emulator::Call| {
        let mut body = object(call.body.get("update").unwrap_or(&call.body).clone());
        body.remove("etag");
        Value::from(body)
    };
    bench.gke.writes().into_iter().map(body).collect()
}

#[test]
fn a_machine_and_its_disk_change_in_one_roll_that_agrees_with_itself() {
    let spec = json!({"config": {"machineType": "n4-standard-4", "diskSizeGb": 200, "bootDisk": {"diskType": "hyperdisk-balanced"}}});
    let disk = json!({"diskType": "hyperdisk-balanced", "sizeGb": "200"});
    assert_eq!(
        sent(Kind::Pool, json!({}), spec),
        json!([{"machineType": "n4-standard-4", "diskSizeGb": "200", "bootDisk": disk}])
    );
}

#[test]
fn another_type_of_disk_does_not_take_the_old_ones_performance() {
    let live = json!({"config": {"diskType": "hyperdisk-balanced", "bootDisk": {"provisionedIops": "3600"}}});
    let spec = json!({"config": {"bootDisk": {"diskType": "pd-ssd"}}});
    assert_eq!(json!(inherit(&object(spec.clone()), &object(live.clone()))), spec);
    assert_eq!(sent(Kind::Pool, live, spec), json!([{"bootDisk": {"diskType": "pd-ssd", "sizeGb": "100"}}]));
}

#[test]
fn how_nodes_roll_is_changed_first_and_zones_by_themselves() {
    let spec = json!({
        "locations": ["us-east4-a"],
        "config": {"imageType": "ubuntu_containerd", "tags": ["a"]},
        "upgradeSettings": {"strategy": "BLUE_GREEN"},
    });
    let expected = json!([
        {"upgradeSettings": {"strategy": "BLUE_GREEN"}},
        {"tags": {"tags": ["a"]}},
        {"imageType": "UBUNTU_CONTAINERD"},
        {"locations": ["us-east4-a"]},
    ]);
    assert_eq!(sent(Kind::Pool, json!({}), spec), expected);
}

#[test]
fn one_alternative_takes_the_place_of_another() {
    let live = json!({"autoscaling": {"enabled": true, "minNodeCount": 1, "maxNodeCount": 3}});
    let total = json!({"enabled": true, "totalMaxNodeCount": 9, "locationPolicy": "BALANCED"});
    assert_eq!(
        sent(Kind::Pool, live, json!({"autoscaling": {"totalMaxNodeCount": 9}})),
        json!([{"desiredNodePoolId": "p", "desiredNodePoolAutoscaling": total}])
    );

    let policy = |policy: Value| json!({"upgradeSettings": {"strategy": "BLUE_GREEN", "blueGreenSettings": policy}});
    let autoscaled = policy(json!({"autoscaledRolloutPolicy": {}}));
    let standard = policy(json!({"standardRolloutPolicy": {"batchNodeCount": 1}}));
    assert_eq!(sent(Kind::Pool, standard, autoscaled.clone()), json!([autoscaled]));

    let freeze = json!({"freeze": {"startTime": "2030-02-01T00:00:00Z", "endTime": "2030-02-02T00:00:00Z"}});
    let daily = json!({"dailyMaintenanceWindow": {"startTime": "03:00"}, "maintenanceExclusions": freeze});
    let recurring = json!({"windowDuration": "21600s", "recurrence": "FREQ=DAILY"});
    let spec = json!({"maintenancePolicy": {"window": {"recurringMaintenanceWindow": recurring}}});
    assert_eq!(
        sent(Kind::Cluster, json!({"maintenancePolicy": {"window": daily}}), spec)[0]["maintenancePolicy"]["window"],
        json!({"recurringMaintenanceWindow": recurring, "maintenanceExclusions": freeze})
    );
}

#[test]
fn the_sandboxs_own_label_and_taint_are_never_sent() {
    let live = json!({"config": {"sandboxConfig": {"type": "GVISOR"}, "labels": {"a": "1"}}});
    let taint = json!({"key": "b", "effect": "NO_SCHEDULE"});
    assert_eq!(
        sent(Kind::Pool, live, json!({"config": {"labels": {}, "taints": [taint]}})),
        json!([{"labels": {"labels": {}}}, {"taints": {"taints": [taint]}}])
    );
}

#[test]
fn the_legacy_services_go_together() {
    assert_eq!(
        sent(Kind::Cluster, json!({}), json!({"loggingService": "none"})),
        json!([{"desiredLoggingService": "none", "desiredMonitoringService": "monitoring.googleapis.com/kubernetes"}])
    );
}

#[test]
fn a_list_that_no_request_can_empty_is_immutable() {
    for field in ["accelerators", "storagePools"] {
        let live = object(json!({"config": {"accelerators": [{"acceleratorCount": "1"}], "storagePools": ["a"]}}));
        let mut spec = object(json!({}));
        path::set(&mut spec, &format!("config.{field}"), json!([]));
        let comparison = compare(Kind::Pool, &spec, &live);
        assert_eq!((comparison.changes.len(), comparison.immutable.len()), (0, 1));
    }
}
