//! Each verb, with an operator that obeys it.

use std::{
    io::{Read, Write},
    process::{Command, Stdio},
};

use gke_emulator::{ALWAYS, Calls, Fault, OperationKind::UpgradeNodes};
use gke_rig::Output;
use serde_json::{Value, json};

use super::{exiting, refusal};
use crate::{
    harness::{CLUSTER, POOL, Scene, eventually},
    steps::{
        V32, V33, V34, assert_stops_at, await_writes, control_plane_to, establish, freeze, plan_id, pool_to, regular,
        small,
    },
};

fn command(scene: &Scene, line: &str) -> Command {
    let mut command = scene.command();
    command.args(line.split(' ')).args(["-n", &scene.namespace]);
    command
}

fn answering(scene: &Scene, line: &str, answer: &str) -> Output {
    gke_rig::run(command(scene, line), answer).unwrap()
}

#[track_caller]
fn order(scene: &Scene, line: &str) -> String {
    exiting(0, answering(scene, line, "y\n"))
}

/// Standard error, of a command that failed.
#[track_caller]
fn failing(output: Output) -> String {
    let stderr = output.stderr.clone();
    exiting(1, output);
    stderr
}

fn annotations(scene: &Scene, kind: &str, name: &str) -> Value {
    let mut annotations = scene.get(kind, name)["metadata"]["annotations"].take();
    annotations.as_object_mut().map(|all| all.remove("gke-operator.dev/test-pass"));
    // A signature must go with its order.
    let orders = annotations.clone();
    let signs_one = |key: &str| key.strip_suffix("-by").is_some_and(|order| orders[order].is_string());
    annotations.as_object_mut().into_iter().for_each(|all| all.retain(|key, _| !signs_one(key)));
    if annotations.is_null() { json!({}) } else { annotations }
}

fn node_versions(scene: &Scene, pool: &str) -> Vec<String> {
    scene.gke().cluster("c").unwrap().pool(pool).unwrap().node_versions.iter().map(ToString::to_string).collect()
}

fn manual() -> Value {
    regular("c", json!({"rollout": {"approval": "Manual"}}))
}

fn ask_for(scene: &Scene, version: &str) {
    scene.edit(CLUSTER, "c", json!({"version": version}));
    scene.reconciling(CLUSTER, "c", "WaitingForApproval");
}

#[test]
fn an_approval_needs_a_yes_and_outlasts_a_sync_that_holds_an_older_one() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let mut in_git = manual();
    in_git["metadata"]["annotations"] = json!({"gke-operator.dev/approve": "p00000000000"});
    establish(&scene, &[small("a", json!({})), in_git.clone()]);
    assert!(order(&scene, "approve c").contains("nothing is planned"));
    in_git["spec"]["version"] = "1.33".into();
    scene.apply(std::slice::from_ref(&in_git));
    scene.reconciling(CLUSTER, "c", "WaitingForApproval");

    assert!(failing(answering(&scene, "approve c", "n\n")).ends_with("error: nothing was changed\n"));
    assert!(failing(answering(&scene, "approve c", "")).contains("pass --yes"));
    assert!(failing(answering(&scene, "approve c --plan p1 --yes", "")).contains("its plan is now p"));
    assert_eq!(annotations(&scene, CLUSTER, "c"), in_git["metadata"]["annotations"]);

    scene.gke().hold(UpgradeNodes);
    let id = plan_id(&scene, "c");
    let shown = order(&scene, "approve c");
    assert!(
        shown.contains(&format!("(plan {id}")) && shown.contains(&format!("UpgradePool a: {V32} -> {V33}")),
        "{shown}"
    );
    scene.apply(&[in_git]);
    scene.running("c", UpgradeNodes);
    let again = order(&scene, "approve c");
    assert!(again.starts_with("Skipped "), "{again}");
    scene.gke().release();
    scene.pool_reaches("a", V33);

    assert_eq!(scene.writes(), [control_plane_to("c", V33), pool_to("a", V33)]);
    let fields = scene.get(CLUSTER, "c")["metadata"]["managedFields"].take();
    let owners =
        fields.as_array().unwrap().iter().filter(|it| it["fieldsV1"].to_string().contains("live.gke-operator.dev"));
    assert_eq!(owners.map(|it| &it["manager"]).collect::<Vec<_>>(), ["gke-operator-cli"]);
}

#[test]
fn a_plan_that_changes_while_the_question_stands_is_not_approved() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(&scene, &[small("a", json!({})), manual()]);
    ask_for(&scene, "1.33");
    let answer_after = |change: &dyn Fn()| {
        let mut command = command(&scene, "approve c");
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut process = gke_rig::spawn(command).unwrap();
        let (mut stderr, mut question, mut rest) = (process.stderr.take().unwrap(), [0; 40], String::new());
        stderr.read_exact(&mut question).unwrap();
        assert_eq!(&question, b"Approve 1 cluster in context rig? [y/N] ");
        change();
        process.stdin.take().unwrap().write_all(b"y\n").unwrap();
        stderr.read_to_string(&mut rest).unwrap();
        (process.wait().unwrap().code(), rest)
    };

    let (code, error) = answer_after(&|| ask_for(&scene, "1.34"));

    assert!(code == Some(1) && error.contains("it has changed since it was shown"), "{error}");
    assert_eq!((annotations(&scene, CLUSTER, "c"), scene.writes()), (json!({}), vec![]));
    // An edit that leaves the plan as it is does not matter.
    assert_eq!(answer_after(&|| scene.full_pass("c")), (Some(0), String::new()));
    scene.pool_reaches("a", V34);
}

#[test]
fn approve_takes_one_pool_then_the_same_plan_again_and_destroys_only_if_told() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let machine = |name| json!({"config": {"machineType": name}});
    establish(&scene, &[small("a", machine("e2-medium")), small("b", json!({"deletionPolicy": "Delete"})), manual()]);
    let mut ids = Vec::new();
    for (line, done) in [("approve c --pool a", "pool"), ("approve c --pool a", "pool"), ("approve c", "cluster")] {
        scene.gke().patch_pool("c", "a", machine("e2-small")).unwrap();
        scene.reconciling(POOL, "a", "WaitingForApproval");
        scene.full_pass("c");
        ids.push(plan_id(&scene, "c"));
        assert!(order(&scene, "approve c --pool b").contains("nothing is planned"));
        assert!(order(&scene, line).ends_with(&format!("Approved 1 {done}.\n")));
        scene.ready(POOL, "a");
    }
    assert_eq!((&ids[0], scene.writes().len()), (&ids[2], 3));

    scene.delete(POOL, "b");
    eventually(|| scene.status(CLUSTER, "c")["plan"].to_string(), |plan| plan.contains("DeletePool"));
    assert!(failing(answering(&scene, "approve c --yes", "")).contains("destroys, which needs --destroy"));
    assert_eq!(annotations(&scene, CLUSTER, "c"), json!({"live.gke-operator.dev/approve": ids[2]}));
    assert!(order(&scene, "approve c --destroy").contains("DeletePool b [destroys]"));
    scene.gone(POOL, "b");
}

#[test]
fn approve_now_also_passes_a_freeze() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(&scene, &[small("a", json!({})), manual()]);
    scene.gke().patch_cluster("c", json!({"maintenancePolicy": freeze("NO_UPGRADES")})).unwrap();
    ask_for(&scene, "1.33");
    order(&scene, "approve c");
    scene.reconciling(CLUSTER, "c", "WaitingForWindow");

    order(&scene, "approve c --now");

    scene.pool_reaches("a", V33);
}

#[test]
fn a_hold_lasts_until_release_and_one_in_git_must_go_there() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(&scene, &[small("a", json!({})), regular("c", json!({}))]);
    order(&scene, "hold c --reason sale");
    order(&scene, "hold c --pool a");
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    assert!(scene.reconciling(CLUSTER, "c", "Held").contains("(sale)"));
    assert!(order(&scene, "status c").contains("On hold: sale"));
    assert!(order(&scene, "hold c --reason sale").contains("already on hold"));

    scene.annotate(CLUSTER, "c", "hold", Some("audit"));
    let remains = "gke-operator.dev/hold remains, and must be removed in Git";
    assert!(failing(answering(&scene, "release c --yes", "")).contains(remains));
    assert_eq!(annotations(&scene, CLUSTER, "c"), json!({"gke-operator.dev/hold": "audit"}));
    assert_eq!(annotations(&scene, POOL, "a"), json!({}));
    assert!(refusal(answering(&scene, "release c", "")).contains(remains));
    assert_stops_at(&scene, "c", &[]);

    order(&scene, "hold c");
    scene.annotate(CLUSTER, "c", "hold", None);
    assert_stops_at(&scene, "c", &[]);
    order(&scene, "release c");
    scene.pool_reaches("a", V33);
}

/// Pool `a` is half way to 1.33, and `b` has not begun.
fn half_way(scene: &Scene) {
    establish(scene, &[small("a", json!({})), small("b", json!({})), regular("c", json!({}))]);
    assert!(refusal(answering(scene, "rollback c", "")).contains("no upgrade is planned, running or unfinished"));
    scene.gke().hold(UpgradeNodes);
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    eventually(|| node_versions(scene, "a"), |versions| versions == &[V32, V33]);
    eventually(|| scene.status(CLUSTER, "c")["operations"].to_string(), |it| it.contains("UPGRADE_NODES"));
}

#[test]
fn cancel_finds_the_version_and_resume_lifts_it() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    half_way(&scene);

    let shown = order(&scene, "cancel c");

    assert!(shown.contains("Pool a stops where it is") && shown.contains("Pool b does not start"), "{shown}");
    assert_eq!(annotations(&scene, CLUSTER, "c"), json!({"live.gke-operator.dev/cancel": "1.33"}));
    assert!(await_writes(&scene, 3)[2].ends_with(":cancel {}"));
    scene.gke().release();
    scene.reconciling(POOL, "a", "UpgradeHalted");
    assert!(order(&scene, "release c").contains("which --resume lifts"));
    assert_eq!(node_versions(&scene, "b"), [V32]);
    order(&scene, "release c --resume");
    scene.pool_reaches("b", V33);
}

#[test]
fn rollback_takes_a_pool_back_with_no_version_spelled_out() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    half_way(&scene);

    assert!(order(&scene, "rollback c --pool a").contains("Pool a goes back"));

    await_writes(&scene, 3);
    scene.gke().release();
    eventually(|| node_versions(&scene, "a"), |versions| versions == &[V32]);
    scene.reconciling(POOL, "a", "UpgradeHalted");
    assert_eq!(annotations(&scene, POOL, "a")["live.gke-operator.dev/rollback"], "1.33");
    assert!(scene.writes()[3].starts_with("POST clusters/c/nodePools/a:rollback"));
    assert!(order(&scene, "rollback c --pool a").contains("already been ordered for 1.33"));
}

#[test]
fn rollback_takes_back_a_control_plane_that_soaks() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(&scene, &[regular("c", json!({"rollbackSafeUpgrade": {"controlPlaneSoakDuration": "86400s"}}))]);
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    eventually(|| scene.status(CLUSTER, "c"), |it| it["emulatedVersion"] == "1.32" && it["operations"].is_null());

    assert!(order(&scene, "rollback c").contains("The control plane goes back"));

    eventually(|| scene.status(CLUSTER, "c")["controlPlaneVersion"].take(), |version| version == V32);
}

#[test]
fn retry_names_the_failure_and_counts_each_time() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(&scene, &[small("a", json!({})), regular("c", json!({}))]);
    assert!(order(&scene, "retry c").contains("nothing has failed"));
    scene.gke().inject(Calls::writes(), Fault::Status(400), ALWAYS);
    scene.edit(POOL, "a", json!({"nodeCount": 2}));

    let mut values = Vec::new();
    for tries in 1..=2 {
        await_writes(&scene, tries);
        scene.full_pass("c");
        scene.stalled(POOL, "a", "InvalidRequest");
        assert!(order(&scene, "retry c").contains("InvalidRequest: "));
        values.push(annotations(&scene, CLUSTER, "c")["live.gke-operator.dev/retry"].take());
    }

    assert_ne!(values[0], values[1]);
    await_writes(&scene, 3);
    // A failure's count starts again after a retry, and would be at three without.
    let count = || scene.status(CLUSTER, "c")["memory"]["attempts"][0]["setback"]["count"].take();
    eventually(count, |count| *count == 1);
}

#[test]
fn under_always_a_step_with_no_impact_is_approved_too() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(&scene, &[small("a", json!({})), regular("c", json!({}))]);
    scene.change(CLUSTER, "c", json!({"rollout": {"approval": "Always"}}));
    scene.edit(POOL, "a", json!({"nodeCount": 2}));
    scene.reconciling(POOL, "a", "WaitingForApproval");
    scene.full_pass("c");

    assert!(order(&scene, "approve c").contains("ResizePool a: 1 -> 2\n"));

    scene.ready(POOL, "a");
}

#[test]
fn a_finished_upgrade_is_in_the_history_and_rollback_spells_out_the_way_back() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(&scene, &[small("a", json!({})), regular("c", json!({}))]);
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    scene.pool_reaches("a", V33);

    let history = eventually(|| order(&scene, "history c"), |history| history.matches(" Succeeded ").count() == 2);

    let newest = history.lines().nth(1).unwrap();
    assert!(newest.contains(" UpgradePool ") && newest.ends_with(&format!("Operator  {V32} -> {V33}")), "{history}");
    assert!(order(&scene, "rollback c --dry-run").contains(&format!("Pool a is downgraded from {V33} to {V32}")));
}

#[test]
fn approve_shows_the_settings_that_an_upgrade_carries_and_rushes_no_deletion_unasked() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(&scene, &[small("a", json!({})), manual()]);
    scene.edit(POOL, "a", json!({"config": {"imageType": "UBUNTU_CONTAINERD"}}));
    ask_for(&scene, "1.33");
    assert!(order(&scene, "approve c").contains("The same roll changes config.imageType"));
    scene.pool_reaches("a", V33);
    assert!(scene.status(CLUSTER, "c")["history"][0]["changes"].as_str().unwrap().contains("UBUNTU_CONTAINERD"));

    scene.change(
        CLUSTER,
        "c",
        json!({"rollout": {"approval": "Automatic"}, "maintenancePolicy": freeze("NO_UPGRADES")}),
    );
    scene.edit(POOL, "a", json!({"replacement": "CreateBeforeDelete", "config": {"preemptible": true}}));
    scene.reconciling(POOL, "a", "WaitingForWindow");
    assert!(failing(answering(&scene, "approve c --now", "y\n")).contains("--destroy"));
}

#[test]
fn retry_names_harm_that_another_stall_hides() {
    let scene = Scene::new();
    let operator = scene.operator(&[]);
    establish(&scene, &[regular("c", json!({}))]);
    scene.annotate(CLUSTER, "c", "cancel", Some("soon"));
    scene.stalled(CLUSTER, "c", "InvalidSpec");
    drop(operator);
    let mut status = scene.status(CLUSTER, "c");
    status["failures"] =
        json!([{"target": "cluster/c", "reason": "VerificationFailed", "message": "shop/web is down"}]);
    scene.replace_status(CLUSTER, "c", &status);
    let shown = order(&scene, "retry c --dry-run");
    assert!(
        shown.contains("shop/web is down") && shown.contains("The step that harmed the workloads goes on"),
        "{shown}"
    );
}
