//! The manifests and the chart.

use std::collections::BTreeMap;

use gke_rig::Program;
use serde_json::{Value, json};

use super::REPOSITORY;
use crate::harness::{CLUSTER, Scene, cluster, pool};

fn chart(scene: &Scene, values: &Value) -> String {
    let chart = format!("{REPOSITORY}/deploy/helm/gke-operator");
    let args =
        ["template", "gke-operator", &chart, "--namespace=gke-operator", "--set=crds.install=false", "--values=-"];
    scene.run_program(Program::Helm, &args, &values.to_string())
}

fn objects(manifests: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(manifests).unwrap()
}

/// Accounts, roles and bindings by name, without the labels that grant nothing.
fn rbac(manifests: &str) -> BTreeMap<String, Value> {
    let grants = |kind: &str| kind.contains("Role") || kind == "ServiceAccount";
    let entry = |mut object: Value| {
        let metadata = object["metadata"].take();
        let labels = metadata["labels"].as_object().into_iter().flatten();
        object["metadata"] = labels.filter(|(key, _)| key.starts_with("rbac.")).map(|(k, v)| (k, v.clone())).collect();
        (format!("{} {} {}", object["kind"], metadata["namespace"], metadata["name"]), object)
    };
    objects(manifests).into_iter().filter(|it| it["kind"].as_str().is_some_and(grants)).map(entry).collect()
}

#[test]
fn the_chart_grants_what_the_manifests_grant_and_secrets_only_on_request() {
    let scene = Scene::new();
    for (base, component, watched) in
        [("cluster-wide", "connection", ""), ("namespaced", "connection-namespaced", "gke-operator")]
    {
        for connection in [false, true] {
            let components = Vec::from_iter(connection.then(|| format!("deploy/components/{component}")));
            let overlay =
                json!({"namespace": "gke-operator", "resources": [format!("deploy/{base}")], "components": components});
            let manifests = rbac(&scene.build_overlay(&overlay));
            let values = json!({"watchNamespace": watched, "connection": {"enabled": connection}});

            assert_eq!(rbac(&chart(&scene, &values)), manifests, "{values}");
            assert_eq!(json!(manifests).to_string().contains("secrets"), connection);
            assert_eq!(manifests.keys().any(|name| name.contains("ClusterRole")), watched.is_empty());
        }
    }
}

#[test]
fn the_pods_of_both_installs_pass_the_restricted_level() {
    let scene = Scene::new();
    let admit = |spec: &Value| {
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": spec});
        let args = ["create", "--dry-run=server", "--namespace=gke-operator", "--filename=-"];
        scene.plane.rig.kubectl(&args, &pod.to_string()).unwrap()
    };
    for manifests in [scene.build_overlay(&json!({"resources": ["deploy/cluster-wide"]})), chart(&scene, &json!({}))] {
        let mut deployment = objects(&manifests).into_iter().find(|it| it["kind"] == "Deployment").unwrap();
        let spec = &mut deployment["spec"]["template"]["spec"];
        admit(spec).success().unwrap();
        spec["securityContext"].take();
        assert!(admit(spec).stderr.contains("restricted"));
    }
}

#[test]
fn roles_alone_are_enough_to_create_upgrade_and_delete_in_one_namespace() {
    let (scene, neighbour) = (Scene::new(), Scene::new());
    let _operator = scene.operator_with_roles(&[]);
    neighbour.apply(&[cluster("other", json!({}))]);
    let spec = json!({"version": "1.32", "releaseChannel": {"channel": "REGULAR"}, "deletionPolicy": "Delete"});
    scene.apply(&[pool("c", "a", json!({})), cluster("c", spec)]);
    scene.ready(CLUSTER, "c");
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    scene.ready(CLUSTER, "c");
    scene.delete(CLUSTER, "c");
    scene.gone(CLUSTER, "c");

    assert_eq!((scene.writes().len(), scene.gke().clusters().count()), (4, 0), "{:?}", scene.writes());
    assert_eq!(neighbour.status(CLUSTER, "other")["observedGeneration"], -1);
    let account = format!("system:serviceaccount:{}:gke-operator", scene.namespace);
    let requests: Vec<_> = scene.plane.rig.audit().unwrap().into_iter().filter(|it| it.user == account).collect();
    assert!(requests.iter().any(|it| it.resource == "events") && requests.iter().any(|it| it.resource == "leases"));
    assert_eq!(requests.iter().find(|it| it.code == 403), None);
}

#[test]
fn a_name_that_kubernetes_cannot_have_stops_the_start() {
    let scene = Scene::new();
    for flag in ["--namespace", "--argocd-namespace", "--leader-election-namespace", "--leader-election-id"] {
        let error = scene.refusal_to_run(&[flag, "team-a,team-b"]);
        assert!(error.contains(flag) && error.contains("one Kubernetes name"), "{error}");
    }
}
