//! Written histories, for behaviour that takes minutes or hours to show. The safety rules hold in them too.

use gke_emulator::{Calls, Failure, Fault, Method, OperationKind, Request, Switches};
use serde_json::{Value, json};

use super::{
    driver::Driver,
    history::{CLUSTER, Event, Happening, Setup},
};
use crate::{
    reconcile::SlotNeed,
    simulation::objects::{is, message, reason},
};

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;

struct Script(Driver);

impl Script {
    /// A cluster at 1.32 that is Ready, with pool `a` of this spec.
    fn with_pool(spec: Value) -> Self {
        let mut script = Self(Driver::new(&Setup { switches: Switches::default(), existing: None }, true));
        script.edit(CLUSTER, json!({"version": "1.32", "releaseChannel": {"channel": "REGULAR"}}));
        script.edit("a", spec);
        assert_eq!(script.after(HOUR, CLUSTER), ("UpToDate", false));
        script
    }

    fn edit(&mut self, name: &'static str, patch: Value) {
        self.0.apply(&Event::Edit(name, patch));
    }

    fn fail_next(&mut self, kind: OperationKind) {
        self.0.apply(&Event::Gke(Happening::FailNext(kind, Failure::Generic("Internal error".to_owned()))));
    }

    /// The reason of the object's Ready condition after this long, and whether it is stalled.
    #[track_caller]
    fn after(&mut self, seconds: i64, name: &str) -> (&str, bool) {
        self.0.wait(seconds).unwrap();
        let object = self.0.object(name).unwrap();
        (reason(object), is(object, "Stalled"))
    }

    fn message(&mut self, name: &str) -> &str {
        message(self.0.object(name).unwrap())
    }

    fn keeps_its_slot(&self) -> bool {
        self.0.next.rollout_slot == SlotNeed::Keeps
    }

    fn control_plane_minor(&mut self) -> u32 {
        self.0.world().gke.cluster(CLUSTER).unwrap().version.minor
    }
}

#[test]
fn a_change_of_zones_stalls_for_a_pool_that_keeps_its_own_and_not_for_one_that_comes_along() {
    let zones = |second: &str| json!({"locations": ["us-east4-a", second]});
    let mut script = Script::with_pool(zones("us-east4-b"));
    script.edit(CLUSTER, zones("us-east4-c"));
    assert_eq!(script.after(1, CLUSTER), ("PoolsHaveOwnZones", true));
    script.edit("a", zones("us-east4-c"));
    assert_eq!(script.after(1, CLUSTER), ("PoolsHaveOwnZones", false));
    assert_eq!(script.after(HOUR, CLUSTER), ("UpToDate", false));
}

#[test]
fn an_outage_does_not_use_up_the_patience_owed_to_a_refusal_that_follows_it() {
    let mut script = Script::with_pool(json!({}));
    let answer = |script: &mut Script, status| {
        script.0.world().gke.clear_faults();
        script.0.world().gke.inject(Calls::reads(), Fault::Status(status), u32::MAX);
        script.0.apply(&Event::Annotate(CLUSTER, "wake", Some("now")));
    };
    answer(&mut script, 503);
    assert_eq!(script.after(HOUR, CLUSTER), ("GkeUnavailable", false));
    answer(&mut script, 403);
    assert_eq!(script.after(9 * MINUTE, CLUSTER), ("PermissionDenied", false));
    assert_eq!(script.after(3 * MINUTE, CLUSTER), ("PermissionDenied", true));
}

#[test]
fn someone_elses_failed_change_of_settings_does_not_pass_for_a_half_upgraded_pool() {
    let mut script = Script::with_pool(json!({}));
    script.edit(CLUSTER, json!({"version": "1.33"}));
    assert_eq!(script.after(HOUR, CLUSTER), ("UpToDate", false));
    script.edit("a", json!({"maintenancePolicy": {"exclusionUntilEndOfSupport": {"enabled": true}}}));
    assert_eq!(script.after(HOUR, "a"), ("UpToDate", false));

    script.fail_next(OperationKind::UpgradeNodes);
    let (world, path) = (script.0.world(), "/v1/projects/p/locations/us-east4-a/clusters/c/nodePools/a");
    let request = Request::new(Method::Put, path, json!({"machineType": "n2-standard-4"}));
    assert_eq!(world.gke.handle(world.now, request).status, 200);
    assert_eq!(script.after(HOUR, "a"), ("UpgradeUnfinished", false));
    // Nodes of mixed versions in a pool that may not be rolled would hold this step.
    script.edit(CLUSTER, json!({"version": "1.34"}));
    script.after(HOUR, CLUSTER);
    assert_eq!(script.control_plane_minor(), 34);
}

#[test]
fn a_failed_step_says_what_keeps_it_from_being_tried_again() {
    let mut script = Script::with_pool(json!({}));
    script.fail_next(OperationKind::UpgradeMaster);
    script.edit(CLUSTER, json!({"version": "1.33"}));
    script.after(MINUTE, CLUSTER);
    script.edit("b", json!({"version": "1.30"}));
    assert_eq!(script.after(HOUR, CLUSTER), ("OperationFailed", true));
    let message = script.message(CLUSTER);
    assert!(message.contains("Internal error. The next try waits for pool b, which is held"), "{message}");
}

#[test]
fn a_hiccup_gives_way_to_the_gate_that_closed_after_it_and_gives_up_its_place_under_the_cap() {
    let mut script = Script::with_pool(json!({}));
    script.0.apply(&Event::FailCalls { writes: true, fault: Fault::Status(503), count: u32::MAX });
    script.edit(CLUSTER, json!({"version": "1.33"}));
    assert_eq!(script.after(MINUTE, CLUSTER), ("GkeUnavailable", false));
    assert!(script.keeps_its_slot(), "the request may have arrived");
    script.edit(CLUSTER, json!({"rollout": {"approval": "Manual"}}));
    assert_eq!(script.after(MINUTE, CLUSTER), ("WaitingForApproval", false));
    assert!(!script.keeps_its_slot());
}

#[test]
fn a_replacement_keeps_its_place_under_the_cap_until_the_old_pool_is_drained() {
    let mut script = Script::with_pool(json!({}));
    script.edit("a", json!({"replacement": "CreateBeforeDelete", "config": {"preemptible": true}}));
    while !script
        .0
        .world()
        .gke
        .running_operations(CLUSTER)
        .any(|operation| operation.kind == OperationKind::DeleteNodePool)
    {
        assert!(matches!(script.after(10, "a"), ("Replacing" | "Updating" | "Deleting", false)));
    }
    assert!(script.keeps_its_slot());
    assert_eq!(script.after(HOUR, "a"), ("UpToDate", false));
    assert!(!script.keeps_its_slot());
}

/// Pool `a` is half way to 1.33.
fn in_mid_roll() -> Script {
    let mut script = Script::with_pool(json!({"nodeCount": 3}));
    script.edit(CLUSTER, json!({"version": "1.33"}));
    while !script.0.world().gke.running_operations(CLUSTER).any(|operation| operation.replaces_nodes) {
        script.after(10, CLUSTER);
    }
    script.after(6 * MINUTE, CLUSTER);
    script
}

fn freeze() -> Value {
    let exclusion = json!({"startTime": "2027-01-04T00:00:00Z", "endTime": "2027-01-20T00:00:00Z"});
    json!({"maintenancePolicy": {"window": {"maintenanceExclusions": {"freeze": exclusion}}}})
}

#[test]
fn a_cluster_is_not_ready_while_a_paused_pool_waits_to_be_replaced() {
    let mut script = in_mid_roll();
    script.edit(CLUSTER, freeze());
    assert_eq!(script.after(HOUR, CLUSTER), ("WaitingForWindow", false));
    script.edit("a", json!({"replacement": "CreateBeforeDelete", "config": {"preemptible": true}}));
    script.edit(CLUSTER, json!({"version": "1.32"}));
    assert_eq!(script.after(MINUTE, CLUSTER), ("UpgradeUnfinished", false));
}

#[test]
fn the_roll_of_a_pool_whose_object_has_gone_is_not_paused() {
    let mut script = in_mid_roll();
    script.0.apply(&Event::Delete("a"));
    script.edit(CLUSTER, freeze());
    script.after(HOUR, CLUSTER);
    assert_eq!(script.0.world().gke.cluster(CLUSTER).unwrap().pool("a").unwrap().oldest_node().minor, 33);
}
