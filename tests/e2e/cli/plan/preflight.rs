//! `plan --check`.

use gke_emulator::Grant;
use gke_rig::{ControlPlane, Port};
use serde_json::{Value, json};

use super::{live, live_pool};
use crate::{
    cli::{command, documents, emulator, exiting},
    harness::{cluster, pool},
};

#[test]
fn a_finding_fails_a_plan_only_where_the_controller_would_hold_it() {
    let rig = ControlPlane::start().unwrap();
    let kubectl = |args: &[&str], stdin: &str| rig.kubectl(args, stdin).unwrap().success().unwrap();
    kubectl(&["apply", "-f", concat!(env!("CARGO_MANIFEST_DIR"), "/deploy/verify/rbac.yaml")], "");
    let token = rig.token_with_role("google", "gke-operator-verify").unwrap();
    let webhook = json!({
        "name": "pods.example.com", "failurePolicy": "Fail", "sideEffects": "None", "admissionReviewVersions": ["v1"],
        "clientConfig": {"service": {"namespace": "default", "name": "absent"}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}],
    });
    let kind = "ValidatingWebhookConfiguration";
    let broken = json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": "policy"}, "webhooks": [webhook]});
    kubectl(&["create", "-f", "-"], &broken.to_string());
    let emulator = emulator(&[]);
    let authority =
        kubectl(&["config", "view", "--flatten", "-o=jsonpath={.clusters[0].cluster.certificate-authority-data}"], "");
    emulator.gke().set_address("prod", rig.url().trim_start_matches("https://"), &authority);
    emulator.gke().seed_cluster("acme", "us-east4", live("1.33", json!({"nodePools": [live_pool("a")]}))).unwrap();
    emulator.gke().add_token(&token, Grant::to("reader").read_only());
    let plan = |version: &str, preflight: &Value, flags: &[&str], code| {
        let objects = [
            cluster("prod", json!({"version": version, "rollout": {"preflight": preflight}})),
            pool("prod", "a", json!({})),
        ];
        let mut command = command(emulator.url(), &["plan", "-f", "-"]);
        command.env("GOOGLE_OAUTH_ACCESS_TOKEN", &token).args(flags);
        exiting(code, gke_rig::run(command, &documents(&objects)).unwrap())
    };
    let (enforce, warn) = (json!({}), json!({"mode": "Warn"}));
    let accept = json!({"accept": [{"check": "BrokenWebhook"}]});

    for (preflight, severity, code) in
        [(&Value::Null, "Blocking", 2), (&warn, "Blocking", 2), (&accept, "Accepted", 2), (&enforce, "Blocking", 1)]
    {
        let shown: Value = serde_json::from_str(&plan("1.34", preflight, &["--check", "-o", "json"], code)).unwrap();
        let mut findings = shown["clusters"][0]["findings"].as_array().unwrap().iter();
        assert!(findings.any(|it| it["check"] == "BrokenWebhook" && it["severity"] == severity), "{shown:#}");
        assert_eq!(shown["outcome"], if code == 1 { "Stalled" } else { "Changes" });
    }
    insta::assert_snapshot!("check", plan("1.34", &enforce, &["--check", "-o", "markdown"], 1));

    // Neither a plan without the flag, nor one that disrupts nothing, looks into the cluster.
    let nobody = Port::reserve().unwrap();
    emulator.gke().set_address("prod", &nobody.address().to_string(), &authority);
    assert!(!plan("1.34", &enforce, &[], 2).contains("pre-flight"));
    assert_eq!(plan("1.33", &enforce, &["--check"], 0), "No changes to 1 cluster.\n");
    assert!(plan("1.34", &warn, &["--check"], 2).contains("Warning: pre-flight cannot look into the cluster"));
    assert!(plan("1.34", &enforce, &["--check"], 1).contains("! ClusterUnreachable: pre-flight cannot look"));
}
