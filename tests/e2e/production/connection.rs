//! `spec.connection`.

use base64::{Engine, prelude::BASE64_STANDARD};
use gke_emulator::Config;
use gke_rig::Program;
use kube::config::Kubeconfig;
use serde_json::{Value, json};

use super::{Files, authority_of};
use crate::harness::{CLUSTER, Operator, Plane, Scene, cluster, eventually, pool};

fn decoded(secret: &Value, key: &str) -> String {
    String::from_utf8(BASE64_STANDARD.decode(secret["data"][key].as_str().unwrap_or_default()).unwrap()).unwrap()
}

/// The server and the certificate authority in the Secret `kubeconfig`.
fn kubeconfig(scene: &Scene) -> (String, Option<String>) {
    let mut config = Kubeconfig::from_yaml(&decoded(&scene.get("Secret", "kubeconfig"), "value")).unwrap();
    let login = config.auth_infos.remove(0).auth_info.unwrap();
    assert_eq!(login.exec.unwrap().command.unwrap(), "gke-gcloud-auth-plugin");
    let cluster = config.clusters.remove(0).cluster.unwrap();
    (cluster.server.unwrap(), cluster.certificate_authority_data)
}

/// The clusters that Argo CD would find.
fn registered(scene: &Scene) -> Vec<Value> {
    let args = ["get", "secrets", "-n", "argocd", "--selector=argocd.argoproj.io/secret-type=cluster", "--output=json"];
    let mut list: Value = serde_json::from_str(&scene.run_program(Program::Kubectl, &args, "")).unwrap();
    serde_json::from_value(list["items"].take()).unwrap()
}

fn registered_names(scene: &Scene) -> Vec<String> {
    registered(scene).iter().map(|secret| decoded(secret, "name")).collect()
}

fn scene_with_the_component() -> Scene {
    let scene = Scene::on(Plane::start(), Config::synthetic());
    scene.gke().use_documentation_addresses();
    scene.plane.create_namespace("argocd");
    scene.apply_overlay(&json!({"resources": ["deploy/cluster-wide"], "components": ["deploy/components/connection"]}));
    scene
}

fn all_three() -> Value {
    json!({"connection": {"kubeconfigSecret": "kubeconfig", "fluxConfigMap": "flux", "argoCD": {"labels": {"env": "prod"}}}})
}

#[test]
fn connections_follow_the_endpoint_and_the_spec() {
    let scene = scene_with_the_component();
    // It takes Google's roots from the system's bundle.
    let _operator = Operator::start(&scene, |command| {
        command.args(["--namespace", &scene.namespace, "--argocd-namespace=argocd"]).env_remove("SSL_CERT_FILE");
    });
    scene.apply(&[pool("c", "a", json!({})), cluster("c", all_three())]);
    scene.ready(CLUSTER, "c");

    let live = scene.gke().cluster_json("c").unwrap();
    let server = format!("https://{}", live["endpoint"].as_str().unwrap());
    let authority = live["masterAuth"]["clusterCaCertificate"].as_str().unwrap();
    assert_eq!(kubeconfig(&scene), (server.clone(), Some(authority.to_owned())));
    let mut flux = json!({"provider": "gcp", "cluster": "projects/acme/locations/us-east4/clusters/c"});
    assert_eq!(scene.get("ConfigMap", "flux")["data"], flux);
    let argo = registered(&scene).remove(0);
    let tls = |secret| serde_json::from_str::<Value>(&decoded(secret, "config")).unwrap()["tlsClientConfig"].take();
    assert_eq!((decoded(&argo, "server"), tls(&argo)), (server, json!({"insecure": false, "caData": authority})));
    assert_eq!(argo["metadata"]["labels"]["env"], "prod");

    let writes = || {
        let audit = scene.plane.rig.audit().unwrap().into_iter();
        let ours = audit.filter(|it| it.user.ends_with(":gke-operator") && it.is_write());
        ours.filter(|it| matches!(&*it.resource, "secrets" | "configmaps")).count()
    };
    let before = writes();
    scene.full_pass("c");
    assert_eq!(writes(), before, "nothing is written at rest");

    // The DNS endpoint has a public certificate.
    let dns_only = json!({"controlPlaneEndpointsConfig": {"ipEndpointsConfig": {"enabled": false}}});
    scene.gke().patch_cluster("c", dns_only).unwrap();
    let dns = live["controlPlaneEndpointsConfig"]["dnsEndpointConfig"]["endpoint"].as_str().unwrap();
    let server = format!("https://{dns}");
    let argo = eventually(|| registered(&scene).remove(0), |secret| decoded(secret, "server") == server);
    assert_eq!(tls(&argo), json!({"insecure": false}));
    assert_eq!(kubeconfig(&scene), (server.clone(), None));
    flux["address"] = server.into();
    flux["ca.crt"] = scene.get("ConfigMap", "flux")["data"]["ca.crt"].take();
    assert_eq!(scene.get("ConfigMap", "flux")["data"], flux);

    scene.edit(CLUSTER, "c", json!({"connection": {"fluxConfigMap": "renamed", "argoCD": {"labels": {"env": null}}}}));
    scene.ready(CLUSTER, "c");
    assert_eq!((scene.get("ConfigMap", "flux"), &scene.get("ConfigMap", "renamed")["data"]), (Value::Null, &flux));
    assert_eq!(registered(&scene)[0]["metadata"]["labels"]["env"], Value::Null);

    scene.edit(CLUSTER, "c", json!({"connection": null}));
    scene.ready(CLUSTER, "c");
    assert!(scene.get("Secret", "kubeconfig").is_null() && scene.get("ConfigMap", "renamed").is_null());
    assert_eq!((registered(&scene).len(), scene.writes().len()), (0, 1));
}

#[test]
fn argo_cds_secret_gets_a_project_and_annotations_and_keeps_what_argo_cd_adds() {
    let scene = scene_with_the_component();
    let _operator = scene.operator(&["--argocd-namespace=argocd"]);
    let argo = json!({"project": "shop", "labels": {"env": "prod", "tier": "1"}, "annotations": {"region": "east"}});
    scene.converge(&[cluster("c", json!({"connection": {"argoCD": argo}}))]);
    let secret = registered(&scene).remove(0);
    assert_eq!(
        (decoded(&secret, "project"), &secret["metadata"]["annotations"]["region"]),
        ("shop".into(), &json!("east"))
    );
    let patch = |metadata: Value| {
        let (name, patch) = (secret["metadata"]["name"].as_str().unwrap(), json!({"metadata": metadata}).to_string());
        scene.run_program(Program::Kubectl, &["patch", "secret", name, "-n", "argocd", "--patch", &patch], "");
    };
    let version = "argocd.argoproj.io/kubernetes-version";

    patch(
        json!({"labels": {version: "1.34", "by-hand": "yes", "env": "dev"}, "annotations": {"managed-by": "argocd"}}),
    );
    let dropped = json!({"project": null, "labels": {"tier": null}, "annotations": null});
    scene.change(CLUSTER, "c", json!({"connection": {"argoCD": dropped}}));
    let secret = registered(&scene).remove(0);
    let (labels, annotations) = (&secret["metadata"]["labels"], &secret["metadata"]["annotations"]);
    assert_eq!(
        json!([labels[version], labels["by-hand"], labels["env"], labels["tier"]]),
        json!(["1.34", "yes", "prod", null])
    );
    assert_eq!(
        json!([annotations["managed-by"], annotations["region"], secret["data"]["project"]]),
        json!(["argocd", null, null])
    );

    // As an earlier release left it, with no record of its keys.
    patch(json!({"annotations": null}));
    scene.change(CLUSTER, "c", json!({"connection": {"argoCD": {"labels": null}}}));
    let labels = registered(&scene)[0]["metadata"]["labels"].take();
    assert_eq!(json!([labels[version], labels["env"]]), json!(["1.34", null]));
}

#[test]
fn flux_is_given_the_authority_that_signed_the_endpoint() {
    let scene = scene_with_the_component();
    let pem = |subject: &str| {
        format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", BASE64_STANDARD.encode(subject))
    };
    let (googles, others) = (pem("O=Google Trust Services LLC, CN=GTS Root R1"), pem("O=Another"));
    let files = Files::new();
    let start = |bundle: String| {
        Operator::start(&scene, |command| {
            command.env("SSL_CERT_FILE", files.write("bundle.pem", bundle));
        })
    };
    // The operator's own client needs real certificates in the bundle too.
    let real = authority_of(&scene.plane.rig);
    let operator = start(format!("{real}{others}"));
    scene.converge(&[cluster("c", json!({"connection": {"fluxConfigMap": "flux", "endpoint": "PrivateIP"}}))]);
    let trusted = || scene.get("ConfigMap", "flux")["data"]["ca.crt"].as_str().unwrap().to_owned();
    let live = scene.gke().cluster_json("c").unwrap();
    assert_eq!(BASE64_STANDARD.encode(trusted()), live["masterAuth"]["clusterCaCertificate"]);

    scene.edit(CLUSTER, "c", json!({"connection": {"endpoint": "DNS"}}));
    assert!(scene.reconciling(CLUSTER, "c", "ConnectionFailed").contains("SSL_CERT_FILE"));

    drop(operator);
    let _operator = start(format!("# A comment\n{real}{googles}{others}"));
    scene.ready(CLUSTER, "c");
    assert_eq!(trusted(), googles);
}

#[test]
fn connections_go_with_their_cluster_even_while_no_operator_runs() {
    let scene = scene_with_the_component();
    scene.plane.rig.start_controller_manager().unwrap();
    let operator = scene.operator(&["--argocd-namespace=argocd"]);
    let argo_only = json!({"connection": {"argoCD": {}}});
    scene.apply(&[cluster("first", argo_only.clone()), cluster("second", all_three()), cluster("stays", argo_only)]);
    for name in ["first", "second", "stays"] {
        scene.ready(CLUSTER, name);
    }
    let names = |names: &[&str]| names.iter().map(|name| format!("{}-{name}", scene.namespace)).collect::<Vec<_>>();
    assert_eq!(registered_names(&scene), names(&["first", "second", "stays"]));
    assert!(scene.get("Secret", "kubeconfig").is_object() && scene.get("ConfigMap", "flux").is_object());

    scene.delete(CLUSTER, "first");
    eventually(|| registered_names(&scene), |left| *left == names(&["second", "stays"]));

    drop(operator);
    scene.delete(CLUSTER, "second");
    scene.gone("Secret", "kubeconfig");
    scene.gone("ConfigMap", "flux");
    let _operator = scene.operator(&["--argocd-namespace=argocd"]);
    eventually(|| registered_names(&scene), |left| *left == names(&["stays"]));
}

#[test]
fn an_object_that_is_not_ours_is_neither_changed_nor_deleted_and_holds_up_no_other() {
    let scene = Scene::new();
    let _operator = scene.operator_with_roles(&["deploy/components/connection-namespaced"]);
    let theirs = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "kubeconfig"}, "data": {"value": "bWluZQ=="}});
    scene.apply(&[theirs, pool("c", "a", json!({})), cluster("c", all_three())]);
    let theirs = scene.get("Secret", "kubeconfig");

    let message = scene.reconciling(CLUSTER, "c", "ConnectionFailed");
    let taken = format!("cannot write Secret/{}/kubeconfig: it exists, and is not ours", scene.namespace);
    assert_eq!(message, format!("connection.argoCD needs the operator's --argocd-namespace; {taken}"));
    assert_eq!(scene.get("ConfigMap", "flux")["data"]["provider"], "gcp");

    // Taking the label off hands an object over.
    scene.patch("ConfigMap", "flux", json!({"metadata": {"labels": null}}));
    let handed_over = scene.get("ConfigMap", "flux");
    scene.edit(CLUSTER, "c", json!({"connection": null}));
    scene.ready(CLUSTER, "c");
    assert_eq!((scene.get("Secret", "kubeconfig"), scene.get("ConfigMap", "flux")), (theirs, handed_over));
}

#[test]
fn without_the_component_the_condition_names_the_missing_right_and_upgrades_go_on() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let connection = json!({"kubeconfigSecret": "kubeconfig"});
    let spec = json!({"version": "1.32", "releaseChannel": {"channel": "REGULAR"}, "connection": connection});
    scene.apply(&[pool("c", "a", json!({})), cluster("c", spec)]);

    let message = scene.reconciling(CLUSTER, "c", "ConnectionFailed");
    assert!(message.contains(r#"cannot get resource "secrets""#), "{message}");
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    eventually(|| scene.writes(), |writes| writes.len() == 3);

    scene.edit(CLUSTER, "c", json!({"connection": null}));
    scene.ready(CLUSTER, "c");
}

#[test]
fn a_cluster_leaves_argo_cd_when_its_object_stops_asking_whatever_gke_has() {
    let scene = scene_with_the_component();
    let operator = scene.operator(&["--argocd-namespace=argocd"]);
    scene.converge(&[cluster("vanishes", all_three()), cluster("remade", json!({"connection": {"argoCD": {}}}))]);
    scene.gke().vanish_cluster("vanishes").unwrap();
    scene.stalled(CLUSTER, "vanishes", "ClusterVanished");
    scene.edit(CLUSTER, "vanishes", json!({"connection": null}));
    scene.gone("Secret", "kubeconfig");
    eventually(|| registered_names(&scene), |left| *left == [format!("{}-remade", scene.namespace)]);

    drop(operator);
    scene.delete(CLUSTER, "remade");
    scene.apply(&[cluster("remade", json!({}))]);
    let _operator = scene.operator(&["--argocd-namespace=argocd"]);
    eventually(|| registered_names(&scene), Vec::is_empty);
}

#[test]
fn of_two_clusters_with_one_name_in_argo_cd_the_later_fails() {
    let first = scene_with_the_component();
    let second =
        Scene { namespace: format!("{}-a", first.namespace), ..Scene::on(first.plane.clone(), Config::synthetic()) };
    first.plane.create_namespace(&second.namespace);
    let _operator = Operator::start(&first, |command| {
        command.arg("--argocd-namespace=argocd");
    });
    first.converge(&[cluster("a-prod", json!({"connection": {"argoCD": {}}}))]);
    second.apply(&[cluster("prod", json!({"connection": {"argoCD": {}}}))]);
    let message = second.reconciling(CLUSTER, "prod", "ConnectionFailed");
    assert!(message.contains(&format!("GkeCluster {}/a-prod already has the name", first.namespace)), "{message}");
    assert_eq!(registered_names(&first).len(), 1);

    first.edit(CLUSTER, "a-prod", json!({"connection": null}));
    second.ready(CLUSTER, "prod");
}
