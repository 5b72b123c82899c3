//! The chart's values.

use gke_rig::Program;
use serde_json::{Value, json};

use super::{CHART, Files, objects};
use crate::harness::{CLUSTER, Scene, cluster};

fn find(manifests: &str, kind: &str) -> Vec<Value> {
    objects(manifests).into_iter().filter(|it| it["kind"] == kind).collect()
}

fn pod(manifests: &str) -> Value {
    find(manifests, "Deployment")[0]["spec"]["template"]["spec"].take()
}

#[test]
fn removing_the_last_tenant_lets_nobody_in() {
    let scene = Scene::new();
    let flag = json!({"name": "GKE_OPERATOR_TENANTS", "value": "/etc/gke-operator/tenants.yaml"});
    let has_flag = |manifests: &str| pod(manifests)["containers"][0]["env"].as_array().unwrap().contains(&flag);
    assert!(!has_flag(&scene.chart(&json!({}))));
    assert!(has_flag(&scene.chart(&json!({"tenantsRequired": true, "tenants": null}))));

    let manifests = scene.chart(&json!({"tenants": []}));
    assert!(has_flag(&manifests));
    let files = Files::new();
    let file = files.write("tenants.yaml", find(&manifests, "ConfigMap")[0]["data"]["tenants.yaml"].as_str().unwrap());
    let _operator = scene.operator(&["--tenants", file.to_str().unwrap()]);
    scene.apply(&[cluster("c", json!({}))]);
    scene.stalled(CLUSTER, "c", "ProjectNotAllowed");
}

#[test]
fn an_upgrade_does_not_go_from_tenants_to_none_by_a_slip() {
    let scene = Scene::new();
    let upgrade = |tenants: Value| {
        let args = ["upgrade", "--install", "shop", CHART, "--namespace", &scene.namespace, "--values=-"];
        let values = json!({"watchNamespace": scene.namespace, "crds": {"install": false}, "tenants": tenants});
        scene.plane.rig.run(Program::Helm, &args, &values.to_string()).unwrap()
    };
    upgrade(json!([{"namespaces": ["shop"], "projects": ["acme"]}])).success().unwrap();
    assert!(upgrade(Value::Null).stderr.contains("tenants has become null"));
    upgrade(json!([])).success().unwrap();
    upgrade(Value::Null).success().unwrap();
}

#[test]
fn names_labels_and_an_existing_account_reach_every_object() {
    let scene = Scene::new();
    let mut values = json!({
        "fullnameOverride": "shard-a",
        "commonLabels": {"team": "42"},
        "serviceAccount": {"create": false, "name": "shared"},
        "connection": {"enabled": true},
        "tenantsRequired": true,
        "guards": true,
    });
    let manifests = scene.chart(&values);
    scene.run_program(Program::Kubectl, &["apply", "--dry-run=server", "--filename=-"], &manifests);

    for object in objects(&manifests) {
        assert!(object["metadata"]["name"].as_str().unwrap().starts_with("shard-a"), "{object}");
        assert_eq!(object["metadata"]["labels"]["team"], "42", "{object}");
        assert!(object["kind"] != "ServiceAccount");
        assert!(object["subjects"].is_null() || object["subjects"][0]["name"] == "shared", "{object}");
    }
    assert_eq!(pod(&manifests)["serviceAccountName"], "shared");

    values["serviceAccount"]["name"] = "".into();
    assert!(scene.try_chart(&values).stderr.contains("needs serviceAccount.name"));
}

#[test]
fn the_webhooks_url_comes_from_a_secret_and_a_security_context_can_lose_a_field() {
    let values = json!({
        "notify": {"urlSecret": {"name": "slack"}, "format": "slack"},
        "env": [{"name": "RUST_LOG", "value": "debug"}],
        "podSecurityContext": {"runAsUser": null, "runAsGroup": null},
    });
    let pod = pod(&Scene::new().chart(&values));
    let env = json!([
        {"name": "GKE_OPERATOR_GRACE_PERIOD", "value": "1m"},
        {"name": "GKE_OPERATOR_LEADER_ELECT", "value": "true"},
        {"name": "GKE_OPERATOR_LEADER_ELECTION_ID", "value": "gke-operator"},
        {"name": "GKE_OPERATOR_NOTIFY_FORMAT", "value": "slack"},
        {"name": "GKE_OPERATOR_NOTIFY_URL", "valueFrom": {"secretKeyRef": {"name": "slack", "key": "url"}}},
        {"name": "RUST_LOG", "value": "debug"},
    ]);
    assert_eq!(pod["containers"][0]["env"], env);
    assert_eq!(pod["securityContext"], json!({"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}}));
}

#[test]
fn a_more_specific_label_wins_over_a_common_one() {
    let monitoring = json!({"podMonitor": true, "labels": {"team": "c"}});
    let values = json!({"commonLabels": {"team": "a"}, "podLabels": {"team": "b"}, "monitoring": monitoring});
    let manifests = Scene::new().chart(&values);
    let deployment = &find(&manifests, "Deployment")[0];
    let teams = [deployment, &deployment["spec"]["template"], &find(&manifests, "PodMonitor")[0]];
    assert_eq!(teams.map(|it| it["metadata"]["labels"]["team"].clone()), ["a", "b", "c"]);
}

/// `helm upgrade --reuse-values` renders with the earlier chart's values, and a null takes a default away likewise.
#[test]
fn a_release_that_lacks_the_newer_values_gets_the_same_objects() {
    let scene = Scene::new();
    let newer =
        "nameOverride fullnameOverride commonLabels tenantsRequired guards notify podSecurityContext securityContext";
    let mut values: Value = newer.split(' ').map(|name| (name, Value::Null)).collect();
    values["serviceAccount"] = json!({"create": null, "name": null});
    assert_eq!(objects(&scene.chart(&values)), objects(&scene.chart(&json!({}))));
}

#[test]
fn the_notes_name_the_account_to_grant_and_say_when_all_are_refused() {
    let scene = Scene::new();
    let notes = |values: Value| {
        let args = ["install", "shard-b", CHART, "--namespace=ops", "--dry-run=client", "--output=json", "--values=-"];
        let release: Value =
            serde_json::from_str(&scene.run_program(Program::Helm, &args, &values.to_string())).unwrap();
        release["info"]["notes"].as_str().unwrap().to_owned()
    };
    let open = notes(json!({}));
    for text in ["--namespace ops --service-account shard-b-gke-operator", "iam.gke.io/gcp-service-account"] {
        assert!(open.contains(text) && !open.contains("is refused"), "{open}");
    }
    assert!(notes(json!({"tenants": []})).contains("Every GkeCluster is refused"));
}

#[test]
fn edit_and_admin_gain_the_kinds_only_on_request_and_a_cluster_wide_release_always_has_the_deletion_guard() {
    let scene = Scene::new();
    let aggregated = |aggregate: Value| {
        let manifests = scene.chart(&json!({"rbac": {"aggregate": aggregate}}));
        ["view", "edit"].map(|role| manifests.contains(&format!("aggregate-to-{role}")))
    };
    assert_eq!([json!(null), json!(true), json!(false)].map(aggregated), [[true, false], [true, true], [false, false]]);

    let guards = |values| find(&scene.chart(&values), "ValidatingAdmissionPolicyBinding").len();
    assert_eq!([json!({}), json!({"guards": false}), json!({"watchNamespace": "a"})].map(guards), [1, 1, 0]);
}
