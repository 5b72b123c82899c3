//! Logging in to Google, and losing the right to.

use gke_emulator::{Grant, TOKEN};
use serde_json::json;

use crate::harness::{CLUSTER, Operator, POOL, Scene, family};

const ACCOUNT: &str = "operator@acme.iam.gserviceaccount.com";

#[test]
fn a_signed_key_logs_in_again_after_its_token_expires_and_after_it_is_replaced() {
    let scene = Scene::new();
    let path = scene.plane.operator_kubeconfig.with_file_name(format!("{}-key.json", scene.namespace));
    // The file always holds a whole key that logs in at the emulator, so the operator looks nowhere else.
    let issue_key = || {
        let next = path.with_extension("next");
        std::fs::write(&next, scene.emulator.service_account_key(Grant::to(ACCOUNT)).to_string()).unwrap();
        std::fs::rename(next, &path).unwrap();
    };
    issue_key();
    let operator = Operator::start(&scene, |command| {
        command.args(["--namespace", &scene.namespace]).env("RUST_LOG", "debug");
        command.env_remove("GOOGLE_OAUTH_ACCESS_TOKEN").env("GOOGLE_APPLICATION_CREDENTIALS", &path);
    });
    scene.converge(&family("1.33", &["a"], "Orphan"));
    assert_eq!(scene.emulator.tokens_issued(), 1);
    assert!(scene.gke().calls().iter().all(|call| call.principal.as_deref() == Some(ACCOUNT)));

    scene.gke().expire_tokens_of(ACCOUNT);
    scene.change(POOL, "a", json!({"nodeCount": 2}));
    assert_eq!(scene.emulator.tokens_issued(), 2);

    scene.emulator.remove_service_account(ACCOUNT);
    scene.edit(POOL, "a", json!({"nodeCount": 3}));
    scene.reconciling(POOL, "a", "CredentialsRejected");
    issue_key();
    scene.ready(POOL, "a");
    assert_eq!(scene.history(), ["CreateCluster", "SetNodePoolSize a", "SetNodePoolSize a"]);

    let log = operator.log().join("\n");
    assert!(log.contains("called Google"));
    // The beginnings of an issued token, of a signed assertion or ServiceAccount token, and of a key.
    for secret in ["emulated-access-", "eyJ", "PRIVATE KEY"] {
        assert!(!log.contains(secret), "{secret}");
    }
}

#[test]
fn rejected_and_denied_are_never_read_as_absent_and_orphan_needs_no_call() {
    let scene = Scene::new();
    let operator = Operator::start(&scene, |command| {
        command.args(["--namespace", &scene.namespace]).env("RUST_LOG", "debug");
    });
    let objects = family("1.33", &["a"], "Delete");
    scene.converge(&objects);

    scene.gke().add_token(TOKEN, Grant::to(ACCOUNT).in_projects(&["another"]));
    assert!(scene.reconciling(CLUSTER, "c", "PermissionDenied").contains("permission"));
    scene.gke().add_token(TOKEN, Grant::to(ACCOUNT));
    scene.all_ready(&objects);

    scene.gke().revoke_token(TOKEN);
    for (kind, name) in [(POOL, "a"), (CLUSTER, "c")] {
        scene.delete(kind, name);
        scene.reconciling(kind, name, "CredentialsRejected");
        scene.edit(kind, name, json!({"deletionPolicy": "Orphan"}));
        scene.gone(kind, name);
    }
    assert_eq!(scene.writes().len(), 1);
    assert!(operator.log().iter().all(|line| !line.contains(TOKEN)));
}
