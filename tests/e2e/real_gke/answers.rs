//! Refusals, cancels and values as real GKE gives them.

use gke_emulator::{Calls, Failure, Fault, OperationKind, Request, Switch};
use serde_json::json;

use super::scene;
use crate::{
    harness::{CLUSTER, POOL, PROJECT, REGION, eventually, pool},
    steps::{assert_stops_at, establish, regular, small},
};

#[test]
fn an_organization_policy_stalls_with_its_own_words() {
    let scene = scene(&[]);
    let _operator = scene.operator(&[]);
    establish(&scene, &[small("a", json!({})), regular("c", json!({"version": "1.35"}))]);
    scene.gke().require_of_pools("spot", "config.spot", json!(true));
    scene.apply(&[small("b", json!({}))]);
    assert!(scene.stalled(POOL, "b", "InvalidRequest").contains("Operation denied by custom org policy"));
    scene.change(POOL, "b", json!({"config": {"spot": true}}));
}

#[test]
fn a_roll_that_someone_cancels_in_gke_is_not_restarted_however_it_ends() {
    for (is_error, edited, edit) in [
        (true, CLUSTER, json!({"version": "1.35"})),
        (true, POOL, json!({"config": {"machineType": "n2-standard-4"}})),
        (false, POOL, json!({"config": {"machineType": "n2-standard-4"}})),
    ] {
        let scene = scene(&[(Switch::CancellationIsAborted, true), (Switch::CancellationIsAnError, is_error)]);
        let _operator = scene.operator(&[]);
        establish(&scene, &[small("a", json!({})), regular("c", json!({"version": "1.34"}))]);
        // A cancel takes a tenth of this.
        scene.gke().set_duration(OperationKind::UpgradeNodes, std::time::Duration::from_secs(40));
        scene.edit(edited, if edited == CLUSTER { "c" } else { "a" }, edit);
        let roll = scene.running("c", OperationKind::UpgradeNodes);
        scene.says(POOL, "a", &roll);
        let path = format!("projects/{PROJECT}/locations/{REGION}/operations/{roll}:cancel");
        let mut gke = scene.gke();
        gke.begin_operation(&roll);
        let now = gke.now();
        assert_eq!(gke.handle(now, Request::post(path, json!({}))).status, 200);
        drop(gke);

        let writes = scene.writes();
        assert!(scene.reconciling(POOL, "a", "UpgradeHalted").contains("in GKE"));
        assert_stops_at(&scene, "c", &writes);
    }
}

#[test]
fn a_lost_answer_to_a_change_of_autoscaling_is_matched_to_its_operation() {
    let scene = scene(&[]);
    let _operator = scene.operator(&[]);
    let bounds = |most: u8| json!({"autoscaling": {"minNodeCount": 1, "maxNodeCount": most}});
    establish(&scene, &[pool("c", "a", bounds(3)), regular("c", json!({"version": "1.35"}))]);
    scene.gke().inject(Calls::writes(), Fault::LostAnswer, 1);
    scene.gke().hold(OperationKind::UpdateCluster);
    scene.edit(POOL, "a", bounds(5));
    scene.says(POOL, "a", "Running: update autoscaling.maxNodeCount of pool a");
    scene.gke().release();
    scene.ready(POOL, "a");
    assert_eq!(scene.writes().len(), 1);
}

#[test]
fn a_full_pod_range_is_a_shortage_and_a_value_of_an_unknown_form_is_logged_once() {
    let scene = scene(&[]);
    let operator = scene.operator(&[]);
    establish(&scene, &[small("a", json!({})), regular("c", json!({"version": "1.35"}))]);
    scene.gke().fail_next(OperationKind::CreateNodePool, Failure::IpSpaceExhausted);
    scene.apply(&[small("b", json!({}))]);
    assert!(scene.reconciling(POOL, "b", "QuotaExceeded").contains("IP_SPACE_EXHAUSTED"));

    let warnings = || operator.log().into_iter().filter(|line| line.contains("unknown form")).collect::<Vec<_>>();
    assert_eq!(warnings(), [""; 0]);
    scene.gke().patch_cluster("c", json!({"createTime": "last Tuesday"})).unwrap();
    scene.full_pass("c");
    eventually(warnings, |warnings| !warnings.is_empty());
    scene.full_pass("c");
    assert!(matches!(&*warnings(), [only] if only.contains("last Tuesday")), "{:?}", warnings());
}
