//! The manifests, and what they share with the chart.

use std::{collections::BTreeMap, time::Duration};

use gke_emulator::Config;
use gke_rig::Program;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{REPOSITORY, objects, shipped};
use crate::harness::{CLUSTER, Operator, Plane, Scene, cluster, family, pool};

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

            assert_eq!(rbac(&scene.chart(&values)), manifests, "{values}");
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
    for manifests in [scene.build_overlay(&json!({"resources": ["deploy/cluster-wide"]})), scene.chart(&json!({}))] {
        let mut deployment = objects(&manifests).into_iter().find(|it| it["kind"] == "Deployment").unwrap();
        let spec = &mut deployment["spec"]["template"]["spec"];
        admit(spec).success().unwrap();
        spec["securityContext"].take();
        assert!(admit(spec).stderr.contains("restricted"));
    }
}

#[test]
fn a_container_whose_args_are_replaced_still_elects_a_leader_and_waits_a_minute_to_delete() {
    let overlay = json!({"resources": ["deploy/cluster-wide", "deploy/guards"]});
    for is_chart in [false, true] {
        let scene = Scene::new();
        let manifests =
            if is_chart { scene.chart(&json!({"gracePeriod": null})) } else { scene.build_overlay(&overlay) };
        let deployment = objects(&manifests).into_iter().find(|it| it["kind"] == "Deployment").unwrap();
        let _operator = Operator::start(&scene, |command| {
            command.env_remove("GKE_OPERATOR_GRACE_PERIOD").env("KUBECONFIG", scene.plane.rig.kubeconfig());
            for variable in deployment["spec"]["template"]["spec"]["containers"][0]["env"].as_array().unwrap() {
                command.env(variable["name"].as_str().unwrap(), variable["value"].as_str().unwrap());
            }
            command.args(["--namespace", &scene.namespace, "--leader-election-namespace", &scene.namespace]);
        });
        scene.converge(&family("1.33", &["a"], "Delete"));
        assert!(scene.kubectl_here(&["get", "leases"]).contains("gke-operator"));
        scene.delete(CLUSTER, "c");
        let deleted: Timestamp =
            scene.get(CLUSTER, "c")["metadata"]["deletionTimestamp"].as_str().unwrap().parse().unwrap();
        scene.says(CLUSTER, "c", &format!("the grace period to end at {}", deleted + Duration::from_mins(1)));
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
fn an_overlay_takes_every_binding_along_to_its_namespace_and_name() {
    let overlay = json!({
        "namespace": "ops",
        "nameSuffix": "-a",
        "resources": ["deploy/cluster-wide"],
        "components": ["deploy/components/connection"],
    });
    let mut bindings = objects(&Scene::new().build_overlay(&overlay));
    bindings.retain(|it| it["subjects"].is_array());
    let account = json!([{"kind": "ServiceAccount", "name": "gke-operator-a", "namespace": "ops"}]);
    assert_eq!(bindings.iter().map(|it| &it["subjects"]).collect::<Vec<_>>(), [&account; 3]);
}

#[test]
fn no_gitops_tool_may_prune_what_holds_the_objects() {
    let scene = Scene::new();
    let manifests = scene.run_program(Program::Kubectl, &["kustomize", &format!("{REPOSITORY}/deploy")], "");
    let mut holders = objects(&manifests);
    holders.retain(|it| it["kind"] == "CustomResourceDefinition" || it["kind"] == "Namespace");
    assert_eq!(holders.len(), 3);
    for annotations in holders.iter().map(|it| &it["metadata"]["annotations"]) {
        assert_eq!(annotations["kustomize.toolkit.fluxcd.io/prune"], "disabled");
        assert!(annotations["argocd.argoproj.io/sync-options"].as_str().unwrap().contains("Prune=false,Delete=false"));
    }
}

#[test]
fn the_documented_uninstall_removes_the_operator_and_leaves_the_objects_in_its_namespace() {
    let scene = Scene { namespace: "gke-operator".into(), ..Scene::on(Plane::start(), Config::synthetic()) };
    let operator = scene.operator_with_roles(&[]);
    let clusters = family("1.33", &["a"], "Delete");
    scene.converge(&clusters);
    drop(operator);

    let guide = shipped("docs/install.md");
    let commands: Vec<_> = guide.lines().filter(|line| line.starts_with("kubectl delete -k deploy")).collect();
    assert_eq!(commands.len(), 2);
    for command in commands {
        let mut kubectl = scene.plane.rig.command(Program::Kubectl).unwrap();
        let args = command.split_whitespace().skip(1).take_while(|word| *word != "#");
        // The two installs share most of their objects.
        kubectl.args(args).args(["--ignore-not-found", "--wait=false"]).current_dir(REPOSITORY);
        gke_rig::run(kubectl, "").unwrap().success().unwrap();
    }

    let kinds = "deployments,pdb,serviceaccounts,roles,rolebindings,clusterroles,clusterrolebindings,validatingadmissionpolicies";
    let left = scene.kubectl_here(&["get", kinds, "--output=name"]);
    assert!(!left.contains("gke-operator"), "{left}");
    let kept = ["namespace/gke-operator", "crd/gkeclusters.gke-operator.dev", "gkecluster/c", "gkenodepool/a"];
    let deleted = ["get", "--output=jsonpath={.items[*].metadata.deletionTimestamp}"];
    assert_eq!(scene.kubectl_here(&[&deleted[..], &kept].concat()), "");
}

#[test]
fn a_name_that_kubernetes_cannot_have_stops_the_start() {
    let scene = Scene::new();
    for flag in ["--namespace", "--argocd-namespace", "--leader-election-namespace", "--leader-election-id"] {
        let error = scene.refusal_to_run(&[flag, "team-a,team-b"]);
        assert!(error.contains(flag) && error.contains("one Kubernetes name"), "{error}");
    }
}
