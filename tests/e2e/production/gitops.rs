//! The real Helm and Flux programs.

use gke_emulator::{Config, OperationKind::CreateCluster};
use gke_rig::{Output, Program};
use serde_json::{Value, json};

use super::{Files, REPOSITORY, objects, shipped};
use crate::harness::{CLUSTER, POOL, Plane, Scene, cluster, condition, eventually, pool};

/// Installs or upgrades a chart of one cluster and one pool.
fn helm_and_wait(scene: &Scene, version: &str) -> Output {
    let chart = Files::new();
    let spec = json!({"version": version, "releaseChannel": {"channel": "REGULAR"}});
    chart.write("Chart.yaml", "{apiVersion: v2, name: fleet, version: 1.0.0}");
    chart.write("templates/cluster.yaml", serde_saphyr::to_string(&cluster("c", spec)).unwrap());
    chart.write("templates/pool.yaml", serde_saphyr::to_string(&pool("c", "a", json!({}))).unwrap());
    let verb = if scene.get(CLUSTER, "c").is_null() { "install" } else { "upgrade" };
    let args = [verb, "fleet", chart.root(), "--namespace", &scene.namespace, "--wait", "--timeout=3m"];
    scene.plane.rig.run(Program::Helm, &args, "").unwrap()
}

#[test]
fn helm_waits_until_the_cluster_is_ready_and_its_nodes_have_followed() {
    let scene = Scene::new();
    scene.gke().hold(CreateCluster);
    let _operator = std::thread::scope(|scope| {
        let helm = scope.spawn(|| helm_and_wait(&scene, "1.32"));
        // An object that no operator has seen yet must not pass for ready.
        eventually(|| scene.get(POOL, "a"), Value::is_object);
        let operator = scene.operator(&[]);
        scene.reconciling(CLUSTER, "c", "Creating");
        scene.full_pass("c");
        assert!(!helm.is_finished());
        scene.gke().release();
        helm.join().unwrap().success().unwrap();
        operator
    });
    assert_eq!(condition(&scene.get(CLUSTER, "c"), "Ready")["status"], "True");

    helm_and_wait(&scene, "1.34").success().unwrap();
    assert!(scene.gke().is_idle());
    assert!(scene.gke().pool_json("c", "a").unwrap()["version"].as_str().unwrap().starts_with("1.34."));
}

#[test]
fn helm_fails_on_a_stall_instead_of_timing_out() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);

    let Output { status, stderr, .. } = helm_and_wait(&scene, "1.99");

    let message = scene.stalled(CLUSTER, "c", "VersionNotOffered");
    assert!(!status.success() && stderr.contains(&message) && !stderr.contains("deadline"), "{stderr}");
    assert_eq!(scene.writes(), [""; 0]);
}

#[test]
fn flux_sees_no_drift_in_the_example_once_it_is_reconciled() {
    let mut scene = Scene::on(Plane::start(), Config::default());
    "platform".clone_into(&mut scene.namespace);
    scene.plane.create_namespace("platform");
    let _operator = scene.operator_with_roles(&["deploy/components/connection-namespaced"]);
    let apply = |manifests: &str| {
        let args = ["apply", "--server-side", "--field-manager=kustomize-controller", "--filename=-"];
        scene.run_program(Program::Kubectl, &args, manifests);
    };
    apply(&scene.run_program(Program::Flux, &["install", "--export", "--components=kustomize-controller"], ""));
    scene.run_program(Program::Kubectl, &["wait", "--for=condition=Established", "--timeout=120s", "crd", "--all"], "");
    apply(&scene.run_program(Program::Kubectl, &["kustomize", &format!("{REPOSITORY}/examples/gitops/flux")], ""));
    let path = format!("--path={REPOSITORY}/examples/gitops/clusters");
    let flux = |verb| {
        scene.plane.rig.run(Program::Flux, &[verb, "kustomization", "clusters", "-n", "platform", &path], "").unwrap()
    };

    // No Flux controller runs here, so this is its sync.
    apply(&flux("build").success().unwrap());
    scene.ready(CLUSTER, "prod");
    scene.ready(POOL, "general");
    assert_eq!(scene.get("ConfigMap", "prod")["data"]["provider"], "gcp");
    flux("diff").success().unwrap();

    // Nor does GKE's own upgrade, which the nodes follow, show in Git.
    scene.change(CLUSTER, "prod", json!({"rollout": {"verify": {"settle": "1s"}}}));
    scene.gke().auto_upgrade_master("prod", "1.36", None).unwrap();
    let version = || scene.status(POOL, "general")["version"].to_string();
    eventually(version, |version| version.contains("1.36."));
    scene.ready(CLUSTER, "prod");
    flux("diff").success().unwrap();

    scene.edit(POOL, "general", json!({"autoscaling": {"maxNodeCount": 4}}));
    let drift = flux("diff");
    assert!(drift.status.code() == Some(1) && drift.stdout.contains("maxNodeCount"), "{drift:?}");
}

/// Has the API server's CEL evaluate the example's `healthCheckExprs` on a cluster, in Flux's order.
fn flux_health(scene: &Scene) -> impl Fn(&str) -> String {
    let example = objects(&shipped("examples/gitops/flux/clusters.yaml")).remove(0);
    let watched: Vec<_> = example["spec"]["healthChecks"].as_array().unwrap().iter().map(|it| &it["kind"]).collect();
    assert!(watched == [CLUSTER] && example["spec"]["wait"].is_null(), "a broken pool would hold the workloads");
    let check = &example["spec"]["healthCheckExprs"][0];
    let holds = |name: &str| format!("[oldObject.status].all(status, {})", check[name].as_str().unwrap());
    let verdict = format!("{} ? '<failed>' : {} ? '<current>' : '<in progress>'", holds("failed"), holds("current"));
    let (version, name) = ("admissionregistration.k8s.io/v1", &scene.namespace);
    let constraints = json!({
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": name}},
        "resourceRules": [{"apiGroups": ["gke-operator.dev"], "apiVersions": ["*"], "operations": ["DELETE"], "resources": ["gkeclusters"]}],
    });
    let policy = json!({"matchConstraints": constraints, "validations": [{"expression": "false", "messageExpression": verdict}]});
    let binding = json!({"policyName": name, "validationActions": ["Deny"]});
    for (kind, spec) in [("ValidatingAdmissionPolicy", policy), ("ValidatingAdmissionPolicyBinding", binding)] {
        let object = json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec});
        scene.apply_manifests(&object.to_string());
    }
    move |cluster| {
        let args = ["delete", CLUSTER, cluster, "--dry-run=server", "--namespace", name];
        let refusal = eventually(|| scene.plane.rig.kubectl(&args, "").unwrap().stderr, |it| !it.is_empty());
        refusal.split(['<', '>']).nth(1).unwrap_or(&refusal).to_owned()
    }
}

#[test]
fn the_flux_example_holds_workloads_only_while_the_cluster_does_not_serve() {
    let scene = Scene::new();
    let health = flux_health(&scene);
    let _operator = scene.operator(&[]);
    scene.gke().hold(CreateCluster);
    let spec = |version| json!({"version": version, "releaseChannel": {"channel": "REGULAR"}});
    scene.apply(&[cluster("c", spec("1.33")), cluster("never", spec("1.99"))]);
    scene.reconciling(CLUSTER, "c", "Creating");
    scene.stalled(CLUSTER, "never", "VersionNotOffered");
    assert_eq!([health("c"), health("never")], ["in progress", "failed"]);

    scene.gke().release();
    scene.ready(CLUSTER, "c");
    assert_eq!(health("c"), "current");
    scene.edit(CLUSTER, "c", json!({"version": "1.99"}));
    scene.stalled(CLUSTER, "c", "VersionNotOffered");
    assert_eq!(health("c"), "current");

    scene.gke().vanish_cluster("c").unwrap();
    scene.stalled(CLUSTER, "c", "ClusterVanished");
    assert_eq!(health("c"), "failed");
}
