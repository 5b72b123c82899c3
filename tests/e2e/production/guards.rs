//! The admission policies, on the real API server.

use gke_emulator::Config;
use gke_rig::Output;
use serde_json::{Value, json};

use crate::harness::{CLUSTER, POOL, Plane, Scene, cluster, eventually, family};

/// Runs kubectl in the scene's namespace.
fn kubectl(scene: &Scene, args: &[&str], stdin: &str) -> Output {
    scene.plane.rig.kubectl(&[&["--namespace", &scene.namespace], args].concat(), stdin).unwrap()
}

#[track_caller]
fn assert_refused(output: &Output, text: &str) {
    assert!(!output.status.success() && output.stderr.contains(text), "{output:?}");
}

#[test]
fn nothing_deletes_in_gke_until_it_is_confirmed_not_even_a_forced_apply_or_the_namespaces_end() {
    let scene = Scene::on(Plane::start(), Config::synthetic());
    scene.wait_for_deletion_guard();
    scene.plane.rig.start_controller_manager().unwrap();
    let _operator = scene.operator(&["--grace-period=0s"]);
    scene.converge(&family("1.33", &["a", "confirmed", "orphaned"], "Delete"));
    let refuses = |args: &[&str], stdin: &str| assert_refused(&kubectl(&scene, args, stdin), "confirm-deletion=true");

    refuses(&["delete", CLUSTER, "c"], "");
    refuses(&["delete", POOL, "--all"], "");
    let moved = cluster("c", json!({"location": "us-west1", "deletionPolicy": "Delete"}));
    refuses(&["apply", "--force", "--filename=-"], &moved.to_string());
    for value in ["false", "no"] {
        scene.annotate(POOL, "confirmed", "confirm-deletion", Some(value));
        refuses(&["delete", POOL, "confirmed"], "");
    }

    scene.annotate(POOL, "confirmed", "confirm-deletion", Some("true"));
    scene.edit(POOL, "orphaned", json!({"deletionPolicy": "Orphan"}));
    scene.kubectl_here(&["delete", POOL, "confirmed", "orphaned", "--cascade=foreground"]);
    scene.assert_history(&["CreateCluster", "UpgradeNodes confirmed", "DeleteNodePool confirmed"]);

    scene.kubectl_here(&["delete", "namespace", &scene.namespace, "--wait=false"]);
    let namespace = || scene.kubectl_here(&["get", "namespace", &scene.namespace, "--output=jsonpath={.status}"]);
    eventually(namespace, |status| status.contains("confirm-deletion"));
    assert_eq!(scene.get(CLUSTER, "c")["metadata"]["deletionTimestamp"], Value::Null);
    scene.annotate(CLUSTER, "c", "confirm-deletion", Some("true"));
    scene.delete(CLUSTER, "c");
    scene.gone(CLUSTER, "c");
    assert_eq!(scene.gke().clusters().count(), 0);

    // The controller manager has aggregated the roles by now.
    let may = |role: &str, verb: &str| {
        let user = format!("{role}-{verb}");
        let binding = ["create", "rolebinding", &user, "--clusterrole", role, "--user", &user, "--namespace=default"];
        scene.plane.rig.kubectl(&binding, "").unwrap().success().unwrap();
        let can =
            |resource| scene.plane.rig.kubectl(&["auth", "can-i", verb, resource, "--as", &user, "-n=default"], "");
        eventually(|| can("pods").unwrap(), |answer| answer.status.success());
        can("gkeclusters").unwrap().status.success()
    };
    assert_eq!([may("view", "list"), may("edit", "create"), may("admin", "create")], [true, false, false]);
}

#[test]
fn a_terminating_object_cannot_be_set_to_delete_unconfirmed() {
    let scene = Scene::new();
    scene.guard(&json!({"deletion": true}));
    let operator = scene.operator(&[]);
    scene.converge(&family("1.33", &["a"], "Delete"));
    // The finalizer stays while no operator runs, and self-heal may put Git's policy back meanwhile.
    drop(operator);
    scene.edit(CLUSTER, "c", json!({"deletionPolicy": "Orphan"}));
    scene.delete(CLUSTER, "c");

    let patch = ["patch", CLUSTER, "c", "--type=merge", r#"--patch={"spec": {"deletionPolicy": "Delete"}}"#];
    assert_refused(&kubectl(&scene, &patch, ""), "confirm-deletion=true");
    let _operator = scene.operator(&["--grace-period=0s"]);
    scene.gone(CLUSTER, "c");
    scene.assert_history(&["CreateCluster"]);
}

#[test]
fn only_an_approver_sets_approve_or_run_now_under_either_prefix() {
    let (scene, unguarded) = (Scene::new(), Scene::new());
    scene.guard(&json!(true));
    let approver = format!("--clusterrole=gke-operator-{}-approver", scene.namespace);
    scene.kubectl_here(&["create", "rolebinding", "approver", &approver, "--user=approver"]);
    for scene in [&scene, &unguarded] {
        scene.kubectl_here(&["create", "rolebinding", "editor", "--clusterrole=gke-operator-edit", "--user=editor"]);
        scene.apply(&family("1.32", &["a"], "Delete"));
    }
    let annotate = |user: &str, object: &str, annotation: &str| {
        kubectl(&scene, &["--as", user, "annotate", "--overwrite", object, annotation], "")
    };
    let probe = ["--as=editor", "annotate", "--dry-run=server", "gkecluster/c", "gke-operator.dev/approve=1.33"];
    eventually(|| kubectl(&scene, &probe, ""), |it| it.stderr.contains("needs the RBAC verb"));
    kubectl(&unguarded, &probe, "").success().unwrap();

    for (object, key) in [
        ("gkecluster/c", "gke-operator.dev/approve"),
        ("gkecluster/c", "live.gke-operator.dev/run-now"),
        ("gkenodepool/a", "live.gke-operator.dev/approve"),
        ("gkenodepool/a", "gke-operator.dev/run-now"),
        ("gkecluster/c", "live.gke-operator.dev/rush"),
    ] {
        let refusal = format!("setting {key} needs the RBAC verb approve");
        assert_refused(&annotate("editor", object, &format!("{key}=1.33")), &refusal);
        annotate("approver", object, &format!("{key}=1.33")).success().unwrap();
        assert_refused(&annotate("editor", object, &format!("{key}=1.34")), &refusal);
        annotate("editor", object, &format!("note={key}")).success().unwrap();
        annotate("editor", object, &format!("{key}-")).success().unwrap();
    }
    let sign = |user: &str, name: &str| {
        let signature = format!("live.gke-operator.dev/approve-by={name} for 1.33");
        let args =
            ["--as", user, "annotate", "--overwrite", "gkecluster/c", "live.gke-operator.dev/approve=1.33", &signature];
        kubectl(&scene, &args, "")
    };
    assert_refused(&sign("approver", "someone"), "names someone else than approver");
    assert_refused(&sign("approver", "Argo CD"), "names someone else than approver");
    sign("approver", "approver").success().unwrap();
    assert_refused(&sign("editor", "another"), "names someone else than editor");
    annotate("editor", "gkecluster/c", "note=beside a signature").success().unwrap();
    let mut born_approved = cluster("new", json!({}));
    born_approved["metadata"]["annotations"] = json!({"gke-operator.dev/approve": "1.40"});
    let create = kubectl(&scene, &["--as=editor", "create", "--filename=-"], &born_approved.to_string());
    assert_refused(&create, "which editor does not have");

    // The operator lacks the verb, and must still be able to add its finalizer beside an approval.
    annotate("approver", "gkecluster/c", "gke-operator.dev/approve=1.33").success().unwrap();
    let _operator = scene.operator(&[]);
    scene.ready(CLUSTER, "c");
    assert!(scene.get(CLUSTER, "c")["metadata"]["finalizers"].is_array());
}
