//! Histories that once showed a fault. They are written out, so that a change to the generator cannot alter them.

use gke_emulator::{
    BusyWording,
    Failure::{Generic, Quota},
    Fault::*,
    OperationKind::*,
    Switch,
    Switch::*,
    Switches,
};
use serde_json::{Value, json};

use super::history::{Event, Event::*, Happening::*, History, Setup, VARIED_SWITCHES};

/// Plays the events, each after its pause in seconds, and returns how the history ended.
#[track_caller]
fn play(wording: BusyWording, on: &[Switch], existing: Option<Value>, events: &[(i64, Event)]) -> &'static str {
    let mut switches = Switches::default();
    switches.busy_wording = wording;
    for switch in VARIED_SWITCHES {
        switches.set(switch, on.contains(&switch));
    }
    super::driver::run(&History { setup: Setup { switches, existing }, events: events.to_vec() }, true).unwrap().0
}

#[test]
fn a_cluster_whose_object_is_made_again_after_a_cancelled_upgrade_converges() {
    let on = [
        StatusShowsOperations,
        AutoscalingLocksCluster,
        PoolVersionFlipsAtStart,
        MergeMessages,
        AutoscalerRewritesInitialCount,
    ];
    let existing = Some(
        json!({"currentMasterVersion": "1.31", "name": "c", "nodePools": [{"initialNodeCount": 1, "name": "a", "version": "1.28"}, {"initialNodeCount": 1, "name": "b", "version": "1.31"}]}),
    );
    let events = [
        (0, Edit("c", json!({"adopt": true, "deletionPolicy": "Orphan", "releaseChannel": {"channel": "REGULAR"}}))),
        (0, Edit("a", json!({"autoscaling": {"enabled": false}, "deletionPolicy": "Delete", "nodeCount": 3}))),
        (0, Edit("b", json!({"autoscaling": {"enabled": false}, "deletionPolicy": "Orphan", "nodeCount": 1}))),
        (0, Edit("c", json!({"version": "1.33.12"}))),
        (700, NameVersion("c", "cancel")),
        (1, Delete("c")),
        (700, Edit("c", json!({"version": "1.35"}))),
        (0, Edit("c", json!({"adopt": false}))),
        (0, Gke(UpgradePool("b"))),
        (1500, Delete("b")),
        (700, SlowReads(6)),
        (4000, Edit("c", json!({"version": "1.32"}))),
        (700, Edit("c", json!({"resourceLabels": {"team": "y"}}))),
        (700, Edit("c", json!({"version": "1.33.12"}))),
    ];
    assert_eq!(play(BusyWording::Incompatible, &on, existing, &events), "Ready");
}

#[test]
fn pools_that_outlive_their_clusters_object_and_its_status_converge() {
    let on = [StatusShowsOperations, PoolVersionFlipsAtStart, RefuseBreakingSkew];
    let events = [
        (
            0,
            Edit("c", json!({"deletionPolicy": "Orphan", "releaseChannel": {"channel": "REGULAR"}, "version": "1.32"})),
        ),
        (0, Edit("a", json!({"autoscaling": null, "deletionPolicy": "Orphan", "nodeCount": 1}))),
        (0, Edit("b", json!({"autoscaling": null, "deletionPolicy": "Delete", "nodeCount": null}))),
        (0, Delete("c")),
        (1700, FailCalls { writes: true, fault: LostAnswer, count: 2 }),
        (1, Edit("d", json!({"noSuchField": 1}))),
        (0, Edit("b", json!({"config": {"preemptible": false}, "replacement": "CreateBeforeDelete"}))),
        (100, Gke(FailNext(UpgradeNodes, gke_emulator::Failure::Stockout))),
        (200, Edit("c", json!({"version": "1.34"}))),
        (1, Restore),
        (200, FailCalls { writes: false, fault: Status(403), count: 2 }),
        (0, Edit("c", json!({"version": "1.37"}))),
        (30, Downgrade("a", "1.33")),
        (200, Edit("c", json!({"version": "1.30"}))),
        (700, SlowReads(6)),
        (4000, Restore),
        (0, Edit("b", json!({"downgradeFrom": null, "version": "1.33"}))),
    ];
    assert_eq!(play(BusyWording::Anonymous, &on, None, &events), "Ready");
}

#[test]
fn an_invalid_pool_does_not_make_a_rolled_back_upgrade_look_ineffective() {
    let on = [
        StatusShowsOperations,
        LightOperationsOverlap,
        RefuseBreakingSkew,
        MergeMessages,
        CancellationIsAnError,
        LegacyErrors,
    ];
    let existing = Some(
        json!({"currentMasterVersion": "1.32", "name": "c", "nodePools": [{"initialNodeCount": 1, "name": "a", "version": "1.32"}, {"initialNodeCount": 1, "name": "b", "version": "1.32"}]}),
    );
    let events = [
        (0, Edit("c", json!({"adopt": true, "deletionPolicy": "Orphan", "releaseChannel": {"channel": "REGULAR"}}))),
        (0, Edit("a", json!({"autoscaling": {"enabled": false}, "deletionPolicy": "Delete", "nodeCount": 2}))),
        (0, Edit("b", json!({"autoscaling": null, "deletionPolicy": "Delete", "nodeCount": null}))),
        (700, Annotate("b", "cancel", Some("soon"))),
        (400, Gke(UpgradePool("a"))),
        (200, Edit("c", json!({"version": "1.30"}))),
        (100, NameVersion("c", "complete")),
        (0, Edit("c", json!({"rollbackSafeUpgrade": {"controlPlaneSoakDuration": "21600s"}}))),
        (0, Edit("c", json!({"version": "1.34"}))),
        (800, NameVersion("c", "rollback")),
        (30, Edit("c", json!({"verticalPodAutoscaling": {"enabled": true}}))),
        (700, Edit("c", json!({"version": "1.31"}))),
        (800, NameVersion("c", "rollback")),
        (700, Edit("c", json!({"version": "1.33"}))),
        (1700, NameVersion("c", "rollback")),
    ];
    assert_eq!(play(BusyWording::Incompatible, &on, existing, &events), "Ready");
}

#[test]
fn an_empty_successor_in_error_does_not_pass_for_recovered() {
    let on = [StatusShowsOperations, RefuseBreakingSkew, RefuseNewerNodePatch, CancellationIsAnError, LegacyErrors];
    let existing = Some(
        json!({"currentMasterVersion": "1.33", "name": "c", "nodePools": [{"initialNodeCount": 1, "name": "a", "version": "1.30"}, {"initialNodeCount": 1, "name": "b", "version": "1.32"}]}),
    );
    let events = [
        (0, Edit("c", json!({"adopt": true, "deletionPolicy": "Delete", "releaseChannel": {"channel": "REGULAR"}}))),
        (0, Edit("a", json!({"autoscaling": null, "deletionPolicy": "Orphan", "nodeCount": 2}))),
        (0, Edit("b", json!({"autoscaling": {"enabled": false}, "deletionPolicy": "Orphan", "nodeCount": 0}))),
        (200, Gke(Stockout(true))),
        (1, Gke(UpgradeControlPlane { minor: true, soak: false })),
        (700, Edit("a", json!({"config": {"preemptible": true}, "replacement": "CreateBeforeDelete"}))),
        (700, Gke(FailNext(UpgradeMaster, gke_emulator::Failure::Stockout))),
        (1, Gke(UpgradePool("a"))),
        (1500, Edit("b", json!({"config": {"preemptible": true}, "replacement": "CreateBeforeDelete"}))),
        (1, SlowReads(5)),
        (0, Edit("b", json!({"config": {"preemptible": true}, "replacement": "CreateBeforeDelete"}))),
        (700, Gke(UpgradeControlPlane { minor: true, soak: true })),
        (700, Edit("c", json!({"version": "1.34.11-gke.1044000"}))),
        (100, Gke(FailNext(UpgradeMaster, Generic("Internal error".to_owned())))),
    ];
    assert_eq!(play(BusyWording::PleaseWait, &on, existing, &events), "Stalled");
}

#[test]
fn an_invalid_pool_does_not_keep_the_record_of_an_upgrade_that_is_approved_again() {
    let on = [PoolVersionFlipsAtStart, RefuseNewerNodePatch, MergeMessages, CancellationIsAnError];
    let events = [
        (
            0,
            Edit("c", json!({"deletionPolicy": "Orphan", "releaseChannel": {"channel": "REGULAR"}, "version": "1.32"})),
        ),
        (0, Edit("a", json!({"autoscaling": {"enabled": false}, "deletionPolicy": "Delete", "nodeCount": 0}))),
        (1500, Edit("a", json!({"noSuchField": 1}))),
        (400, Edit("c", json!({"rollbackSafeUpgrade": {"controlPlaneSoakDuration": "21600s"}}))),
        (0, Edit("c", json!({"version": "1.34"}))),
        (2500, NameVersion("c", "rollback")),
        (0, Edit("c", json!({"rollout": {"approval": "Manual"}}))),
        (0, Edit("c", json!({"version": "1.32.9"}))),
        (1700, NamePlan { annotation: "approve", by_version: false }),
        (200, Gke(Offer("1.35.9-gke.1000"))),
        (700, Edit("c", json!({"rollout": {"approval": "Manual"}}))),
        (0, Edit("c", json!({"version": "1.34"}))),
        (100, NamePlan { annotation: "approve", by_version: false }),
    ];
    assert_eq!(play(BusyWording::IncompatibleBare, &on, None, &events), "Waiting for a pool");
}

#[test]
fn a_held_plan_follows_the_withdrawal_of_its_version() {
    let on = [AutoscalingLocksCluster, RefuseBreakingSkew, MergeMessages, CancellationIsAnError, LegacyErrors];
    let existing = Some(
        json!({"currentMasterVersion": "1.31", "name": "c", "nodePools": [{"initialNodeCount": 1, "name": "a", "version": "1.28"}, {"initialNodeCount": 1, "name": "b", "version": "1.29"}]}),
    );
    let events = [
        (0, Edit("c", json!({"adopt": true, "deletionPolicy": "Orphan", "releaseChannel": {"channel": "REGULAR"}}))),
        (0, Edit("a", json!({"autoscaling": null, "deletionPolicy": "Delete", "nodeCount": 1}))),
        (700, Gke(Vanish("d"))),
        (0, Edit("c", json!({"version": "1.34"}))),
        (700, Gke(Update)),
        (0, Gke(Stockout(true))),
        (700, Gke(Withdraw("1.34.10"))),
    ];
    assert_eq!(play(BusyWording::Anonymous, &on, existing, &events), "Waiting for a pool");
}

#[test]
fn a_pinned_pool_is_not_sent_a_version_outside_the_skew() {
    let on = [StatusShowsOperations, LightOperationsOverlap, PoolVersionFlipsAtStart, RefuseBreakingSkew];
    let existing = Some(
        json!({"currentMasterVersion": "1.33", "name": "c", "nodePools": [{"initialNodeCount": 1, "name": "a", "version": "1.30"}, {"initialNodeCount": 1, "name": "b", "version": "1.32"}]}),
    );
    let events = [
        (0, Edit("c", json!({"adopt": true, "deletionPolicy": "Delete", "releaseChannel": {"channel": "REGULAR"}}))),
        (0, Edit("a", json!({"autoscaling": null, "deletionPolicy": "Delete", "nodeCount": 2}))),
        (0, Gke(UpgradeControlPlane { minor: true, soak: true })),
        (400, Edit("c", json!({"version": "1.32"}))),
        (1, Edit("c", json!({"version": "1.34.11-gke.1044000"}))),
        (200, Edit("c", json!({"rollout": {"undeclaredPools": "Ignore"}}))),
        (0, Edit("a", json!({"downgradeFrom": null, "version": "1.31"}))),
        (4000, Edit("d", json!({"config": {"labels": {"team": "y"}}}))),
    ];
    assert_eq!(play(BusyWording::PleaseWait, &on, existing, &events), "Ready");
}

#[test]
fn a_failed_successor_that_a_new_object_finds_is_called_left_over() {
    let on = [
        StatusShowsOperations,
        LightOperationsOverlap,
        PoolVersionFlipsAtStart,
        RefuseBreakingSkew,
        RefuseNewerNodePatch,
        MergeMessages,
        CancellationIsAnError,
    ];
    let events = [
        (
            0,
            Edit("c", json!({"deletionPolicy": "Orphan", "releaseChannel": {"channel": "REGULAR"}, "version": "1.31"})),
        ),
        (0, Edit("a", json!({"autoscaling": {"enabled": false}, "deletionPolicy": "Orphan", "nodeCount": 2}))),
        (0, Edit("b", json!({"autoscaling": null, "deletionPolicy": "Orphan", "nodeCount": 1}))),
        (0, Edit("b", json!({"deletionPolicy": "Delete"}))),
        (4000, Gke(FailNext(CreateNodePool, gke_emulator::Failure::Stockout))),
        (0, Edit("a", json!({"config": {"preemptible": true}, "replacement": "CreateBeforeDelete"}))),
        (700, Delete("b")),
        (0, Retry("retry")),
        (30, Delete("a")),
        (400, Edit("c", json!({"version": "1.35"}))),
        (200, Edit("a", json!({"autoscaling": null, "nodeCount": 2}))),
        (400, Edit("c", json!({"description": null}))),
        (30, Crash(8)),
        (0, Edit("a", json!({"config": {"machineType": "n2-standard-4"}}))),
    ];
    assert_eq!(play(BusyWording::IncompatibleBare, &on, None, &events), "Waiting for a pool");
}

#[test]
fn an_empty_pools_failed_successor_is_recovered_after_crashes() {
    let on = [
        LightOperationsOverlap,
        AutoscalingLocksCluster,
        PoolVersionFlipsAtStart,
        RefuseBreakingSkew,
        RefuseNewerNodePatch,
        MergeMessages,
        CancellationIsAnError,
    ];
    let existing = Some(
        json!({"currentMasterVersion": "1.31", "name": "c", "nodePools": [{"initialNodeCount": 1, "name": "a", "version": "1.30"}, {"initialNodeCount": 1, "name": "b", "version": "1.28"}]}),
    );
    let events = [
        (0, Edit("c", json!({"adopt": true, "deletionPolicy": "Orphan", "releaseChannel": {"channel": "REGULAR"}}))),
        (0, Edit("a", json!({"autoscaling": {"enabled": false}, "deletionPolicy": "Orphan", "nodeCount": 0}))),
        (
            0,
            Edit(
                "b",
                json!({"autoscaling": {"enabled": true, "maxNodeCount": 5, "minNodeCount": 1}, "deletionPolicy": "Orphan", "nodeCount": null}),
            ),
        ),
        (0, Edit("c", json!({"version": "1.37"}))),
        (1400, FailCalls { writes: true, fault: Status(401), count: 3 }),
        (1, MidReconcile(Update)),
        (0, Edit("c", json!({"version": "1.35"}))),
        (700, Crash(10)),
        (0, Edit("c", json!({"version": "1.33"}))),
        (200, Edit("c", json!({"version": "1.33"}))),
        (1700, Restore),
        (400, SlowReads(6)),
        (0, Edit("a", json!({"rolloutOrder": 1}))),
        (30, Gke(FailNext(CreateNodePool, gke_emulator::Failure::Stockout))),
        (0, Delete("a")),
        (700, Crash(12)),
        (0, Edit("a", json!({"config": {"preemptible": true}, "replacement": "CreateBeforeDelete"}))),
        (
            400,
            Edit(
                "c",
                json!({"maintenancePolicy": {"window": {"maintenanceExclusions": {"freeze": {"endTime": "2027-01-06T00:00:00Z", "maintenanceExclusionOptions": {"scope": "NO_UPGRADES"}, "startTime": "2027-01-04T12:00:00Z"}}}}}),
            ),
        ),
        (0, Edit("c", json!({"version": "1.31"}))),
        (1, NamePlan { annotation: "approve", by_version: false }),
        (700, Edit("c", json!({"version": "1.31"}))),
        (700, Crash(9)),
    ];
    assert_eq!(play(BusyWording::IncompatibleBare, &on, existing, &events), "Ready");
}

#[test]
fn a_pinned_pools_failed_roll_is_not_resumed_outside_the_skew() {
    let on = [
        StatusShowsOperations,
        AutoscalingLocksCluster,
        PoolVersionFlipsAtStart,
        RefuseBreakingSkew,
        RefuseNewerNodePatch,
        MergeMessages,
        LegacyErrors,
    ];
    let existing = Some(
        json!({"currentMasterVersion": "1.32", "name": "c", "nodePools": [{"initialNodeCount": 1, "name": "a", "version": "1.30"}, {"initialNodeCount": 1, "name": "b", "version": "1.32"}]}),
    );
    let events = [
        (0, Edit("c", json!({"adopt": true, "deletionPolicy": "Delete", "releaseChannel": {"channel": "REGULAR"}}))),
        (
            0,
            Edit(
                "a",
                json!({"autoscaling": {"enabled": true, "maxNodeCount": 4, "minNodeCount": 1}, "deletionPolicy": "Delete", "nodeCount": null}),
            ),
        ),
        (0, Edit("b", json!({"autoscaling": {"enabled": false}, "deletionPolicy": "Orphan", "nodeCount": 3}))),
        (30, Downgrade("a", "1.30")),
        (0, Crash(2)),
        (0, Edit("a", json!({"config": {"preemptible": true}, "replacement": "CreateBeforeDelete"}))),
        (1, Edit("d", json!({"noSuchField": null}))),
        (800, Gke(FailNext(UpgradeNodes, Generic("Internal error".to_owned())))),
        (0, Edit("c", json!({"version": "1.37"}))),
        (700, Gke(FailNext(UpgradeNodes, Generic("Internal error".to_owned())))),
        (30, Edit("c", json!({"version": "latest"}))),
        (100, MidReconcile(UpgradeControlPlane { minor: true, soak: false })),
        (400, Edit("c", json!({"version": "1.34"}))),
        (1, NameVersion("a", "cancel")),
    ];
    assert_eq!(play(BusyWording::Anonymous, &on, existing, &events), "Waiting for a pool");
}

#[test]
fn a_replacement_that_is_called_off_after_a_restore_says_what_is_left() {
    let on = [
        StatusShowsOperations,
        AutoscalingLocksCluster,
        PoolVersionFlipsAtStart,
        RefuseBreakingSkew,
        MergeMessages,
        AutoscalerRewritesInitialCount,
    ];
    let events = [
        (
            0,
            Edit("c", json!({"deletionPolicy": "Orphan", "releaseChannel": {"channel": "REGULAR"}, "version": "1.34"})),
        ),
        (
            0,
            Edit(
                "a",
                json!({"autoscaling": {"enabled": true, "maxNodeCount": 3, "minNodeCount": 1}, "deletionPolicy": "Orphan", "nodeCount": null}),
            ),
        ),
        (700, Restore),
        (0, Edit("d", json!({"noSuchField": null}))),
        (700, Edit("d", json!({"config": {"preemptible": false}, "replacement": "CreateBeforeDelete"}))),
        (1700, Gke(FailNext(DeleteCluster, Quota))),
        (200, Edit("a", json!({"config": {"preemptible": false}, "replacement": "CreateBeforeDelete"}))),
        (1700, Gke(FailNext(UpgradeNodes, Generic("Internal error".to_owned())))),
        (200, Edit("a", json!({"maintenancePolicy": {"exclusionUntilEndOfSupport": {"enabled": true}}}))),
        (1, Restore),
        (400, FailCalls { writes: true, fault: Hang, count: 2 }),
        (0, Edit("c", json!({"version": "1.33.12"}))),
        (700, Gke(FailNext(UpgradeNodes, Quota))),
        (0, Edit("a", json!({"config": {"preemptible": true}, "replacement": "CreateBeforeDelete"}))),
        (200, Edit("a", json!({"config": {"preemptible": false}, "replacement": "CreateBeforeDelete"}))),
    ];
    assert_eq!(play(BusyWording::Incompatible, &on, None, &events), "Waiting for a pool");
}

#[test]
fn a_pool_with_no_nodes_is_not_half_upgraded_after_a_rollback() {
    let on = [
        StatusShowsOperations,
        PoolVersionFlipsAtStart,
        RefuseBreakingSkew,
        MergeMessages,
        AutoscalerRewritesInitialCount,
    ];
    let events = [
        (
            0,
            Edit("c", json!({"deletionPolicy": "Delete", "releaseChannel": {"channel": "REGULAR"}, "version": "1.34"})),
        ),
        (0, Edit("a", json!({"autoscaling": {"enabled": false}, "deletionPolicy": "Orphan", "nodeCount": 0}))),
        (0, Edit("b", json!({"autoscaling": null, "deletionPolicy": "Delete", "nodeCount": null}))),
        (1500, Edit("c", json!({"version": "1.34.11-gke.1044000"}))),
        (800, NameVersion("c", "rollback")),
        (1, Edit("c", json!({"version": "1.33.12"}))),
        (1, Restore),
        (400, Edit("c", json!({"verticalPodAutoscaling": {"enabled": false}}))),
    ];
    assert_eq!(play(BusyWording::IncompatibleBare, &on, None, &events), "Ready");
}

#[test]
fn a_failed_upgrade_says_which_pool_holds_its_retry() {
    let on = [LightOperationsOverlap, AutoscalingLocksCluster, RefuseNewerNodePatch, MergeMessages];
    let events = [
        (
            0,
            Edit("c", json!({"deletionPolicy": "Delete", "releaseChannel": {"channel": "REGULAR"}, "version": "1.32"})),
        ),
        (
            0,
            Edit(
                "a",
                json!({"autoscaling": {"enabled": true, "maxNodeCount": 5, "minNodeCount": 1}, "deletionPolicy": "Delete", "nodeCount": null}),
            ),
        ),
        (400, Edit("c", json!({"version": "1.33"}))),
        (1, NameVersion("a", "complete")),
        (1, Gke(FailNext(UpgradeMaster, Generic("Internal error".to_owned())))),
        (0, Edit("c", json!({"version": "latest"}))),
        (200, Edit("d", json!({"downgradeFrom": null, "version": "1.30"}))),
        (0, Edit("twin", json!({"deletionPolicy": "Orphan", "name": "a"}))),
        (0, Gke(Stockout(true))),
        (0, Edit("c", json!({"rollbackSafeUpgrade": {"controlPlaneSoakDuration": "21600s"}}))),
        (0, Edit("c", json!({"version": "1.33"}))),
        (2500, NameVersion("c", "rollback")),
        (0, Annotate("c", "cancel", None)),
        (0, Edit("c", json!({"version": "1.34"}))),
        (1400, NameVersion("c", "complete")),
    ];
    assert_eq!(play(BusyWording::PleaseWait, &on, None, &events), "Stalled");
}

#[test]
fn a_replaced_pool_with_two_objects_is_released_when_both_go() {
    let on = [PoolVersionFlipsAtStart, RefuseBreakingSkew, AutoscalerRewritesInitialCount, LegacyErrors];
    let events = [
        (
            0,
            Edit("c", json!({"deletionPolicy": "Orphan", "releaseChannel": {"channel": "REGULAR"}, "version": "1.32"})),
        ),
        (0, Edit("a", json!({"autoscaling": {"enabled": false}, "deletionPolicy": "Delete", "nodeCount": 3}))),
        (700, SlowReads(5)),
        (0, Edit("a", json!({"config": {"preemptible": true}, "replacement": "CreateBeforeDelete"}))),
        (700, Delete("b")),
        (1700, Crash(10)),
        (30, FailCalls { writes: true, fault: Dropped, count: 1 }),
        (
            0,
            Edit(
                "a",
                json!({"autoscaling": {"enabled": true, "maxNodeCount": 3, "minNodeCount": 1}, "nodeCount": null}),
            ),
        ),
        (700, Edit("twin", json!({"deletionPolicy": "Delete", "name": "a"}))),
        (0, Gke(FailNext(SetNodePoolSize, Generic("Internal error".to_owned())))),
        (0, Edit("c", json!({"version": "1.33.12"}))),
        (700, Delete("twin")),
        (0, FailCalls { writes: true, fault: Hang, count: 2 }),
        (0, Edit("a", json!({"noSuchField": 1}))),
        (1, FailCalls { writes: true, fault: Status(400), count: 2 }),
        (0, Edit("b", json!({"config": {"preemptible": true}, "replacement": "CreateBeforeDelete"}))),
        (700, Delete("a")),
    ];
    assert_eq!(play(BusyWording::PleaseWait, &on, None, &events), "Ready");
}

#[test]
fn a_failed_step_does_not_stay_on_show_behind_an_invalid_annotation() {
    let on = [
        StatusShowsOperations,
        LightOperationsOverlap,
        PoolVersionFlipsAtStart,
        AutoscalerRewritesInitialCount,
        LegacyErrors,
    ];
    let events = [
        (
            0,
            Edit(
                "c",
                json!({"deletionPolicy": "Delete", "releaseChannel": {"channel": "REGULAR"}, "version": "1.33.11"}),
            ),
        ),
        (0, Edit("a", json!({"autoscaling": {"enabled": false}, "deletionPolicy": "Delete", "nodeCount": 2}))),
        (700, Edit("c", json!({"rollbackSafeUpgrade": {"controlPlaneSoakDuration": "21600s"}}))),
        (0, Edit("c", json!({"version": "1.34"}))),
        (800, NameVersion("c", "rollback")),
        (30, FailCalls { writes: false, fault: Status(403), count: 2 }),
        (0, Edit("a", json!({"config": {"preemptible": false}, "replacement": "CreateBeforeDelete"}))),
        (1, Gke(FailNext(CreateNodePool, Quota))),
        (0, Delete("a")),
        (4000, Crash(10)),
        (0, Edit("c", json!({"version": "1.35"}))),
        (1, Edit("c", json!({"rollbackSafeUpgrade": {"controlPlaneSoakDuration": "21600s"}}))),
        (0, Edit("c", json!({"version": "1.34"}))),
        (1700, NameVersion("c", "complete")),
        (0, Edit("b", json!({"upgradeSettings": {"strategy": "BLUE_GREEN"}}))),
        (0, Edit("c", json!({"version": "1.30"}))),
        (3300, NameVersion("b", "complete")),
        (1, Annotate("c", "cancel", Some("soon"))),
        (
            30,
            Edit(
                "c",
                json!({"rollout": {"after": {"clusterSelector": {"matchLabels": {"wave": "earlier"}}, "soak": "20m"}}}),
            ),
        ),
        (0, Edit("c", json!({"version": "1.34"}))),
        (100, Peer("1.34.9-gke.1131000")),
        (0, Edit("c", json!({"rollout": {"approval": "Manual"}}))),
    ];
    assert_eq!(play(BusyWording::PleaseWait, &on, None, &events), "Stalled");
}

#[test]
fn a_held_step_that_comes_to_wait_for_a_window_writes_nothing_more() {
    let on = [AutoscalingLocksCluster];
    let existing = Some(
        json!({"currentMasterVersion": "1.32", "name": "c", "nodePools": [{"initialNodeCount": 1, "name": "a", "version": "1.29"}, {"initialNodeCount": 1, "name": "b", "version": "1.29"}]}),
    );
    let events = [
        (0, Edit("c", json!({"adopt": true, "deletionPolicy": "Orphan", "releaseChannel": {"channel": "REGULAR"}}))),
        (
            0,
            Edit(
                "a",
                json!({"autoscaling": {"enabled": true, "maxNodeCount": 3, "minNodeCount": 1}, "deletionPolicy": "Delete", "nodeCount": null}),
            ),
        ),
        (30, NamePlan { annotation: "approve", by_version: false }),
        (30, Gke(AddStranger)),
        (30, Edit("c", json!({"maintenancePolicy": {"window": {"dailyMaintenanceWindow": {"startTime": "08:20"}}}}))),
        (0, Edit("c", json!({"version": "1.31"}))),
        (700, NamePlan { annotation: "approve", by_version: true }),
        (400, Edit("c", json!({"maintenancePolicy": {"window": {"dailyMaintenanceWindow": {"startTime": "08:20"}}}}))),
        (0, Edit("c", json!({"version": "1.35"}))),
        (700, FleetBusy(true)),
    ];
    assert_eq!(play(BusyWording::IncompatibleBare, &on, existing, &events), "Waiting for a pool");
}

#[test]
fn a_group_that_is_resized_while_its_cluster_is_created_is_noticed() {
    let on = [StatusShowsOperations, AutoscalingLocksCluster, PoolVersionFlipsAtStart];
    let events = [
        (
            0,
            Edit("c", json!({"deletionPolicy": "Orphan", "releaseChannel": {"channel": "REGULAR"}, "version": "1.31"})),
        ),
        (0, Edit("a", json!({"autoscaling": null, "deletionPolicy": "Delete", "nodeCount": 2}))),
        (0, Edit("b", json!({"autoscaling": {"enabled": false}, "deletionPolicy": "Delete", "nodeCount": 1}))),
        (200, Gke(Autoscale("a", 5))),
        (4000, Edit("a", json!({"deletionPolicy": "Delete"}))),
        (700, Gke(Relabel("c"))),
        (700, Gke(UpgradePool("stranger"))),
        (400, Gke(UpgradeControlPlane { minor: true, soak: true })),
        (0, Gke(Autoscale("a", 3))),
        (4000, Gke(Offer("1.36.2-gke.2064000"))),
        (400, Gke(UpgradePool("a"))),
        (30, Gke(Update)),
    ];
    assert_eq!(play(BusyWording::PleaseWait, &on, None, &events), "Ready");
}

#[test]
fn a_refused_downgrade_is_looked_at_again_when_the_versions_change() {
    let on = [LightOperationsOverlap, PoolVersionFlipsAtStart, RefuseBreakingSkew, CancellationIsAnError, LegacyErrors];
    let existing = Some(
        json!({"currentMasterVersion": "1.33", "name": "c", "nodePools": [{"initialNodeCount": 1, "name": "a", "version": "1.33"}, {"initialNodeCount": 1, "name": "b", "version": "1.30"}]}),
    );
    let events = [
        (0, Edit("c", json!({"adopt": true, "deletionPolicy": "Orphan", "releaseChannel": {"channel": "REGULAR"}}))),
        (0, Edit("a", json!({"autoscaling": {"enabled": false}, "deletionPolicy": "Delete", "nodeCount": 3}))),
        (
            0,
            Edit(
                "b",
                json!({"autoscaling": {"enabled": true, "maxNodeCount": 4, "minNodeCount": 1}, "deletionPolicy": "Delete", "nodeCount": null}),
            ),
        ),
        (1, Downgrade("a", "1.30")),
        (400, Gke(UpgradeControlPlane { minor: false, soak: false })),
        (700, Gke(AddStranger)),
        (0, Gke(FailNext(UpgradeNodes, Generic("A drain timed out".to_owned())))),
        (0, Edit("c", json!({"version": "1.33"}))),
        (700, Peer("1.31.13-gke.1040000")),
        (700, Gke(Withdraw("1.30"))),
    ];
    assert_eq!(play(BusyWording::Anonymous, &on, existing, &events), "Ready");
}

#[test]
fn a_second_object_takes_over_a_pool_behind_a_wave_after_a_lost_answer() {
    let on = [PoolVersionFlipsAtStart, RefuseBreakingSkew, RefuseNewerNodePatch, MergeMessages];
    let events = [
        (
            0,
            Edit("c", json!({"deletionPolicy": "Orphan", "releaseChannel": {"channel": "REGULAR"}, "version": "1.31"})),
        ),
        (0, Edit("a", json!({"autoscaling": {"enabled": false}, "deletionPolicy": "Orphan", "nodeCount": 0}))),
        (0, Gke(UpgradeControlPlane { minor: false, soak: false })),
        (0, Edit("twin", json!({"deletionPolicy": "Orphan", "name": "a"}))),
        (0, Retry("retry")),
        (30, Gke(Autoscale("a", 5))),
        (
            700,
            Edit(
                "c",
                json!({"rollout": {"after": {"clusterSelector": {"matchLabels": {"wave": "earlier"}}, "soak": "20m"}}}),
            ),
        ),
        (0, Edit("c", json!({"version": "1.35"}))),
        (700, NamePlan { annotation: "run-now", by_version: false }),
        (4000, Delete("a")),
        (1700, FailCalls { writes: true, fault: Hang, count: 2 }),
        (30, Edit("b", json!({"config": {"machineType": "e2-medium"}}))),
        (4000, Edit("d", json!({"downgradeFrom": null, "version": "1.34"}))),
    ];
    assert_eq!(play(BusyWording::Anonymous, &on, None, &events), "Ready");
}

#[test]
fn a_replacement_behind_a_wave_goes_on_after_its_version_is_withdrawn() {
    let on = [StatusShowsOperations, LightOperationsOverlap, RefuseNewerNodePatch, CancellationIsAnError];
    let events = [
        (
            0,
            Edit("c", json!({"deletionPolicy": "Delete", "releaseChannel": {"channel": "REGULAR"}, "version": "1.32"})),
        ),
        (0, Edit("a", json!({"autoscaling": {"enabled": false}, "deletionPolicy": "Orphan", "nodeCount": 2}))),
        (0, Edit("b", json!({"autoscaling": null, "deletionPolicy": "Delete", "nodeCount": null}))),
        (30, Edit("a", json!({"downgradeFrom": null, "version": "1.32.9"}))),
        (100, SlowReads(3)),
        (30, Gke(Withdraw("1.32.11"))),
        (0, Edit("c", json!({"version": "1.35"}))),
        (1400, Crash(5)),
        (1500, Edit("a", json!({"config": {"preemptible": true}, "replacement": "CreateBeforeDelete"}))),
        (0, Gke(Withdraw("1.32.11"))),
        (
            700,
            Edit(
                "c",
                json!({"rollout": {"after": {"clusterSelector": {"matchLabels": {"wave": "earlier"}}, "soak": "20m"}}}),
            ),
        ),
        (0, Edit("c", json!({"version": "1.34"}))),
        (1700, NamePlan { annotation: "run-now", by_version: false }),
        (1, Edit("d", json!({"deletionPolicy": "Delete"}))),
        (400, Gke(FailNext(CreateCluster, gke_emulator::Failure::Stockout))),
        (0, Edit("c", json!({"version": "1.37"}))),
        (4000, Edit("c", json!({"version": "1.30"}))),
        (700, FailCalls { writes: false, fault: Status(401), count: 4 }),
    ];
    assert_eq!(play(BusyWording::IncompatibleBare, &on, None, &events), "Ready");
}
