//! The Lua in `argocd-cm.yaml`, with only the libraries that Argo CD opens, on objects that the operator wrote.

use gke_emulator::OperationKind::{CreateCluster, UpgradeNodes};
use mlua::{Lua, LuaOptions, LuaSerdeExt, SerializeOptions, StdLib};
use serde_json::{Map, Value, json};

use super::shipped;
use crate::{
    harness::{CLUSTER, POOL, Scene, cluster, eventually, family, pool},
    steps::{V32, V33, in_seconds},
};

fn customization(topic: &str, object: &Value) -> String {
    let patch: Value = serde_saphyr::from_str(&shipped("deploy/argocd/argocd-cm.yaml")).unwrap();
    let key = format!("resource.customizations.{topic}.gke-operator.dev_{}", object["kind"].as_str().unwrap());
    patch["data"][key].as_str().unwrap().to_owned()
}

fn try_evaluate(script: &str, object: &Value) -> mlua::Result<Value> {
    let lua = Lua::new_with(StdLib::PACKAGE | StdLib::TABLE | StdLib::OS, LuaOptions::default()).unwrap();
    // Argo CD offers it only through `require`.
    lua.globals().raw_remove("os").unwrap();
    let nulls_as_nil = SerializeOptions::new().serialize_unit_to_null(false);
    lua.globals().set("obj", lua.to_value_with(object, nulls_as_nil).unwrap()).unwrap();
    lua.from_value(lua.load(script).eval()?)
}

fn evaluate(script: &str, object: &Value) -> Value {
    try_evaluate(script, object).unwrap()
}

fn health(scene: &Scene, kind: &str, name: &str) -> Value {
    let object = scene.get(kind, name);
    evaluate(&customization("health", &object), &object)
}

fn actions(object: &Value) -> Value {
    serde_saphyr::from_str(&customization("actions", object)).unwrap()
}

fn offered(scene: &Scene, kind: &str, name: &str) -> Vec<String> {
    let object = scene.get(kind, name);
    let found = evaluate(actions(&object)["discovery.lua"].as_str().unwrap(), &object);
    let enabled = found.as_object().unwrap().iter().filter(|(_, action)| action["disabled"] == false);
    let mut names: Vec<_> = enabled.map(|(name, _)| name.clone()).collect();
    names.sort();
    names
}

fn script(action: &str, object: &Value) -> String {
    let actions = actions(object);
    let definition = actions["definitions"].as_array().unwrap().iter().find(|it| it["name"] == action).unwrap();
    definition["action.lua"].as_str().unwrap().to_owned()
}

/// The object as the action leaves it.
fn edited_by(action: &str, object: &Value) -> Value {
    evaluate(&script(action, object), object)
}

fn refusal(action: &str, object: &Value) -> String {
    try_evaluate(&script(action, object), object).unwrap_err().to_string()
}

fn act(scene: &Scene, kind: &str, name: &str, action: &str) {
    assert!(offered(scene, kind, name).contains(&action.to_owned()), "{action} is not offered");
    let object = scene.get(kind, name);
    let edited = edited_by(action, &object);
    // Argo CD sends the difference as a merge patch.
    let mut annotations = edited["metadata"]["annotations"].as_object().cloned().unwrap_or_default();
    for key in object["metadata"]["annotations"].as_object().into_iter().flat_map(Map::keys) {
        annotations.entry(key).or_insert(Value::Null);
    }
    scene.patch(kind, name, json!({"metadata": {"annotations": annotations}, "spec": edited["spec"]}));
}

#[test]
fn a_cluster_turns_healthy_before_the_wave_of_its_pools_and_never_for_an_unseen_edit() {
    let scene = Scene::new();
    let unseen = json!({"status": "Progressing", "message": "Waiting for gke-operator to see this generation"});
    scene.apply(&[cluster("c", json!({"version": "1.33", "releaseChannel": {"channel": "REGULAR"}}))]);
    assert_eq!(health(&scene, CLUSTER, "c"), unseen);
    assert_eq!(offered(&scene, CLUSTER, "c"), ["hold", "retry", "suspend"]);

    scene.gke().hold(CreateCluster);
    let operator = scene.operator(&[]);
    scene.reconciling(CLUSTER, "c", "Creating");
    assert_eq!(health(&scene, CLUSTER, "c")["status"], "Progressing");
    scene.gke().release();
    scene.ready(CLUSTER, "c");
    assert_eq!(health(&scene, CLUSTER, "c")["status"], "Healthy");

    scene.apply(&[pool("c", "a", json!({}))]);
    scene.ready(POOL, "a");
    assert_eq!(health(&scene, POOL, "a")["status"], "Healthy");
    assert_eq!(scene.gke().cluster("c").unwrap().pools.len(), 1);

    drop(operator);
    scene.edit(CLUSTER, "c", json!({"version": "1.99"}));
    scene.edit(POOL, "a", json!({"nodeCount": 2}));
    assert_eq!([health(&scene, CLUSTER, "c"), health(&scene, POOL, "a")], [unseen.clone(), unseen]);

    let _operator = scene.operator(&[]);
    let message = scene.stalled(CLUSTER, "c", "VersionNotOffered");
    assert_eq!(health(&scene, CLUSTER, "c"), json!({"status": "Degraded", "message": message}));
}

#[test]
fn the_actions_take_an_upgrade_through_suspension_approval_and_a_freeze() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let time = |hours| format!("{:.0}", jiff::Timestamp::now() + jiff::SignedDuration::from_hours(hours));
    let freeze = json!({"maintenanceExclusions": {"freeze": {"startTime": time(-1), "endTime": time(48)}}});
    let spec = json!({
        "version": "1.32",
        "releaseChannel": {"channel": "REGULAR"},
        "rollout": {"approval": "Manual"},
        "maintenancePolicy": {"window": freeze},
    });
    scene.apply(&[pool("c", "a", json!({})), cluster("c", spec)]);
    scene.ready(CLUSTER, "c");
    let waits = |reason, status| {
        let message = scene.reconciling(CLUSTER, "c", reason);
        assert_eq!(health(&scene, CLUSTER, "c"), json!({"status": status, "message": message}));
        assert_eq!(scene.writes().len(), 1);
    };

    act(&scene, CLUSTER, "c", "suspend");
    scene.ready(CLUSTER, "c");
    assert_eq!(health(&scene, CLUSTER, "c")["status"], "Healthy");
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    waits("Suspended", "Suspended");
    assert_eq!(offered(&scene, CLUSTER, "c"), ["approve", "cancel", "hold", "resume", "retry", "rollback", "run-now"]);
    act(&scene, CLUSTER, "c", "resume");
    waits("WaitingForApproval", "Progressing");
    act(&scene, CLUSTER, "c", "approve");
    waits("WaitingForWindow", "Progressing");
    act(&scene, CLUSTER, "c", "run-now");
    scene.ready(CLUSTER, "c");
    assert_eq!(scene.writes().len(), 3);
    act(&scene, CLUSTER, "c", "revoke");
    assert_eq!(offered(&scene, CLUSTER, "c"), ["hold", "retry", "rollback-downgrade", "suspend"]);

    assert_eq!(offered(&scene, POOL, "a"), ["hold", "retry"]);
    let retry = || {
        act(&scene, POOL, "a", "retry");
        scene.get(POOL, "a")["metadata"]["annotations"]["live.gke-operator.dev/retry"].as_str().unwrap().to_owned()
    };
    assert_ne!(retry(), retry());
}

#[test]
fn a_deletion_has_an_approval_of_its_own_and_can_be_called_off() {
    let scene = Scene::new();
    let _operator = scene.operator(&["--grace-period=0s"]);
    scene.converge(&family("1.33", &["a", "kept", "retired"], "Delete"));
    scene.change(CLUSTER, "c", json!({"rollout": {"approval": "Manual"}}));
    for (name, kind, object, action) in [("kept", POOL, "kept", "keep"), ("retired", CLUSTER, "c", "approve-destroy")] {
        scene.delete(POOL, name);
        scene.reconciling(POOL, name, "WaitingForApproval");
        scene.plans_to_delete(name);
        assert_eq!(offered(&scene, CLUSTER, "c"), ["approve-destroy", "hold", "retry", "run-now-destroy", "suspend"]);
        for plain in ["approve", "run-now"] {
            let refusal = refusal(plain, &scene.get(CLUSTER, "c"));
            assert!(refusal.contains(&format!("the plan deletes nodePool/{name}: use {plain}-destroy")), "{refusal}");
        }
        act(&scene, kind, object, action);
        scene.gone(POOL, name);
    }
    scene.assert_history(&["CreateCluster", "UpgradeNodes retired", "DeleteNodePool retired"]);
}

#[test]
fn a_second_object_for_a_pool_passes_for_a_rename_only_while_it_is_new() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&family("1.33", &["a"], "Orphan"));
    scene.apply(&[pool("c", "renamed", json!({"name": "a"}))]);
    scene.stalled(POOL, "renamed", "DuplicatePool");
    assert_eq!(health(&scene, POOL, "renamed")["status"], "Healthy");

    let mut object = scene.get(POOL, "renamed");
    object["metadata"]["creationTimestamp"] = in_seconds(-660).to_string().into();
    assert_eq!(evaluate(&customization("health", &object), &object)["status"], "Degraded");
}

#[test]
fn cancel_and_rollback_copy_what_status_names() {
    let mut object = cluster("c", json!({}));
    object["status"] = json!({"undo": {"cancel": V33, "rollback": "1.33", "upgrades": []}});
    for (action, expected) in [("cancel", V33), ("rollback", "1.33")] {
        let annotations = json!({
            format!("live.gke-operator.dev/{action}"): expected,
            format!("live.gke-operator.dev/{action}-by"): format!("Argo CD for {expected}"),
        });
        assert_eq!(edited_by(action, &object)["metadata"]["annotations"], annotations);
    }
}

#[test]
fn rollback_undoes_a_roll_that_was_cancelled_from_git() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&family("1.32", &["a"], "Orphan"));
    scene.gke().hold(UpgradeNodes);
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    scene.running("c", UpgradeNodes);
    scene.patch(CLUSTER, "c", json!({"metadata": {"annotations": {"gke-operator.dev/cancel": "1.33"}}}));
    eventually(|| scene.gke().writes().len(), |count| *count == 4);
    scene.gke().release();
    eventually(|| scene.get(CLUSTER, "c"), |it| it["status"]["history"][0]["result"] == "Cancelled");

    act(&scene, CLUSTER, "c", "rollback");
    assert_eq!(scene.get(CLUSTER, "c")["metadata"]["annotations"]["live.gke-operator.dev/rollback"], "1.33");
    eventually(|| scene.get(CLUSTER, "c"), |it| it["status"]["history"][0]["action"] == "RollBackPool");
}

#[test]
fn an_action_refuses_to_guess() {
    let roll = |pool, to| json!({"target": pool, "to": to, "state": "Running", "namedAs": to});
    let mut object = cluster("c", json!({}));
    object["metadata"]["generation"] = 2.into();
    let plan = json!({"id": "p00000000000", "steps": []});
    let undo = json!({"upgrades": [roll("nodePool/a", V33), roll("nodePool/b", V32)]});
    object["status"] = json!({"observedGeneration": 1, "plan": plan, "undo": undo});
    assert!(refusal("rollback", &object).contains(&format!("nodePool/a to {V33} and nodePool/b to {V32}")));
    assert!(refusal("approve", &object).contains("has not planned for the present spec"));
}
