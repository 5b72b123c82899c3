//! Logging in from outside Google Cloud, and the quota project.

use std::path::Path;

use gke_emulator::Grant;
use serde_json::{Value, json};

use super::Files;
use crate::harness::{CLUSTER, Operator, POOL, Scene, cluster, pool};

const ACCOUNT: &str = "gke@acme.iam.gserviceaccount.com";

/// A credential configuration whose every address is the emulator's.
fn external_account(scene: &Scene, subject_token: &Path) -> Value {
    json!({
        "type": "external_account",
        "audience": "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/pool/providers/home",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": format!("{}/v1/token", scene.emulator.url()),
        "credential_source": {"file": subject_token},
    })
}

fn operator_with(scene: &Scene, credentials: &Path) -> Operator {
    Operator::start(scene, |command| {
        command.args(["--namespace", &scene.namespace]);
        command.env_remove("GOOGLE_OAUTH_ACCESS_TOKEN").env("GOOGLE_APPLICATION_CREDENTIALS", credentials);
    })
}

#[test]
fn a_federated_login_reports_a_refusal_and_follows_a_rotated_token() {
    let (scene, files) = (Scene::new(), Files::new());
    let credentials = external_account(&scene, &files.write("token", "first-subject"));
    let operator = operator_with(&scene, &files.write("credentials.json", credentials.to_string()));
    scene.apply(&[pool("c", "a", json!({})), cluster("c", json!({}))]);
    let message = scene.reconciling(CLUSTER, "c", "CredentialsRejected");
    assert!(message.contains("The subject token is invalid"), "{message}");

    scene.emulator.add_subject_token("first-subject", Grant::to("first"));
    scene.ready(CLUSTER, "c");
    assert_eq!(scene.emulator.tokens_issued(), 1);

    scene.emulator.add_subject_token("second-subject", Grant::to("second"));
    files.write("token", "second-subject");
    scene.gke().expire_tokens_of("first");
    scene.edit(CLUSTER, "c", json!({"resourceLabels": {"team": "a"}}));
    scene.ready(CLUSTER, "c");

    assert_eq!(scene.writers(), ["first POST clusters", "second POST clusters/c:setResourceLabels"]);
    let said = format!("{message} {:?} {:?}", operator.log(), scene.events());
    assert!(!said.contains("-subject") && !said.contains("emulated-access"), "{said}");
}

#[test]
fn a_federated_login_can_act_as_a_service_account() {
    let (scene, files) = (Scene::new(), Files::new());
    scene.emulator.add_subject_token("subject", Grant::to("federated"));
    scene.emulator.add_service_account(Grant::to(ACCOUNT));
    scene.emulator.allow_impersonation("federated", ACCOUNT);
    let mut credentials = external_account(&scene, &files.write("token", "subject"));
    credentials["service_account_impersonation_url"] =
        format!("{}/v1/projects/-/serviceAccounts/{ACCOUNT}:generateAccessToken", scene.emulator.url()).into();
    let _operator = operator_with(&scene, &files.write("credentials.json", credentials.to_string()));

    scene.apply(&[pool("c", "a", json!({})), cluster("c", json!({}))]);
    scene.ready(CLUSTER, "c");
    assert_eq!(scene.writers(), [format!("{ACCOUNT} POST clusters")]);
}

#[test]
fn every_call_to_gke_and_compute_names_the_quota_project() {
    let scene = Scene::new();
    let _operator = scene.operator(&["--quota-project=billing"]);
    scene.apply(&[pool("c", "a", json!({"nodeCount": 1})), cluster("c", json!({}))]);
    scene.ready(CLUSTER, "c");
    scene.change(POOL, "a", json!({"nodeCount": 2}));

    let gke = scene.gke();
    assert!(gke.calls().iter().any(|call| call.path.contains("instanceGroupManagers")));
    assert!(gke.calls().iter().all(|call| call.user_project.as_deref() == Some("billing")));
}
