//! What verification costs on a large cluster, how promptly it acts, and how many clusters it watches at once.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
    time::{Duration, Instant},
};

use futures::{StreamExt, stream};
use gke_emulator::{Config, Fate, Grant, Nodes, OperationKind::UpgradeMaster};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, PostParams};
use serde_json::{Value, json};

use crate::{
    harness::{CLUSTER, Operator, PROJECT, Plane, RUNTIME, Scene, cluster, condition, eventually, pool},
    measure::{Table, cpu_time, memory, memory_of, scaled, seconds},
};

const PODS_EACH: usize = 6;
const CLUSTERS: usize = 50;

/// Returns the operator and its token, which may list in the scene's API server.
fn start() -> (Scene, Operator, String) {
    let scene = Scene::on(Plane::start(), Config::synthetic());
    scene.kubectl_here(&["apply", "-f", concat!(env!("CARGO_MANIFEST_DIR"), "/deploy/verify/rbac.yaml")]);
    let token = scene.plane.rig.token_with_role("google", "gke-operator-verify").unwrap();
    scene.gke().add_token(&token, Grant::to("operator"));
    let operator = Operator::start(&scene, |command| {
        command.env("GOOGLE_OAUTH_ACCESS_TOKEN", &token).env_remove("GKE_OPERATOR_DRIFT_INTERVAL");
    });
    (scene, operator, token)
}

/// Makes the scene's API server the address of these clusters.
fn give_address(scene: &Scene, names: &[String]) {
    let template = "--output=jsonpath={.clusters[0].cluster.certificate-authority-data}";
    let authority = scene.kubectl_here(&["config", "view", "--flatten", template]);
    for name in names {
        scene.gke().set_address(name, scene.plane.rig.url().trim_start_matches("https://"), &authority);
    }
}

fn create(scene: &Scene, (group, kind): (&str, &str), objects: impl Iterator<Item = Value>) -> Vec<DynamicObject> {
    let (resource, client) =
        (ApiResource::from_gvk(&GroupVersionKind::gvk(group, "v1", kind)), scene.plane.admin.clone());
    let api: kube::Api<DynamicObject> = if kind == "Node" {
        kube::Api::all_with(client, &resource)
    } else {
        kube::Api::namespaced_with(client, &scene.namespace, &resource)
    };
    let one =
        async |object| api.create(&PostParams::default(), &serde_json::from_value(object).unwrap()).await.unwrap();
    RUNTIME.block_on(stream::iter(objects).map(one).buffered(16).collect())
}

/// No kubelet reports on these pods, so each is kept with its name, as an unready one is.
pub fn large() {
    let (nodes, workloads) = (scaled(1000), scaled(5000));
    let mut table =
        Table::new(format!("Watching {nodes} nodes, {} pods and {workloads} workloads", workloads * PODS_EACH));
    let (scene, operator, token) = start();
    let labels = json!({"cloud.google.com/gke-nodepool": "a"});
    create(
        &scene,
        ("", "Node"),
        (0..nodes).map(|index| json!({"metadata": {"name": format!("node-{index}"), "labels": labels}})),
    );
    let env: Vec<_> =
        (0..20).map(|index| json!({"name": format!("SETTING_{index}"), "value": "x".repeat(60)})).collect();
    let containers = json!([{"name": "main", "image": "app", "env": env}]);
    let sets = create(&scene, ("apps", "ReplicaSet"), (0..workloads).map(|index| {
        let labels = json!({"app": format!("app-{index}")});
        let template = json!({"metadata": {"labels": labels}, "spec": {"containers": containers}});
        json!({"metadata": {"name": labels["app"]}, "spec": {"replicas": PODS_EACH, "selector": {"matchLabels": labels}, "template": template}})
    }));
    let owners: Vec<_> = sets.into_iter().map(|it| json!([{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": it.metadata.name, "uid": it.metadata.uid, "controller": true}])).collect();
    for batch in owners.chunks(500) {
        create(
            &scene,
            ("", "Pod"),
            batch.iter().cycle().take(batch.len() * PODS_EACH).enumerate().map(|(index, owner)| {
                let spec = json!({"nodeName": format!("node-{}", index % nodes), "containers": containers, "volumes": [{"name": "cache", "emptyDir": {}}]});
json!({"metadata": {"generateName": "app-5d9c7b6f4d-", "ownerReferences": owner}, "spec": spec})
            }),
        );
        table.say("created a batch of pods");
    }

    give_address(&scene, &["c".to_owned()]);
    scene.converge(&[cluster("c", json!({"version": "1.32", "rollout": {"verify": {"settle": "30s"}}}))]);
    let (before, cpu, began) = (memory(&operator, "VmHWM"), cpu_time(&operator), Instant::now());
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    scene.running("c", UpgradeMaster);
    table.row("From the edit to the first request, with the baseline", seconds(began.elapsed()));
    scene.ready(CLUSTER, "c");
    table.row("Peak memory before, and after", format!("{before}, {}", memory(&operator, "VmHWM")));
    table.row("CPU for the whole step", seconds(cpu_time(&operator).saturating_sub(cpu)));

    scene.gke().seed_pool("c", json!({"name": "a"})).unwrap();
    let (mut command, began) = (scene.command(), Instant::now());
    command
        .env("GOOGLE_OAUTH_ACCESS_TOKEN", token)
        .args(["check", "--project", PROJECT, "-o", "json"])
        .stdout(Stdio::piped());
    let mut check = command.spawn().unwrap();
    // It cannot end while its output, which is more than a pipe holds, is unread.
    let mut output = BufReader::new(check.stdout.take().unwrap());
    output.fill_buf().unwrap();
    let (took, peak) = (began.elapsed(), memory_of(check.id(), "VmHWM"));
    let answer: Value = serde_json::from_reader(output).unwrap();
    assert!(check.wait().unwrap().success(), "{answer}");
    let findings = answer["clusters"][0]["findings"].as_array().unwrap().len();
    table.row(&format!("`check`, with {findings} findings"), format!("{}, {peak}", seconds(took)));
}

pub fn many() {
    let mut table = Table::new(format!("Verifying {CLUSTERS} clusters at once"));
    let (scene, operator, _) = start();
    let names: Vec<_> = (0..CLUSTERS).map(|index| format!("c{index}")).collect();
    give_address(&scene, &names);
    let fleet = |version| {
        names
            .iter()
            .map(|it| cluster(it, json!({"version": version, "rollout": {"verify": {"settle": "80s"}}})))
            .collect::<Vec<_>>()
    };
    scene.converge(&fleet("1.32"));
    scene.apply(&fleet("1.33"));
    std::thread::sleep(Duration::from_secs(70));
    scene.all_ready(&fleet("1.33"));
    let lateness = names.iter().map(|name| {
        let ready: jiff::Timestamp =
            condition(&scene.get(CLUSTER, name), "Ready")["lastTransitionTime"].as_str().unwrap().parse().unwrap();
        let ended = scene.gke().operations().iter().rfind(|it| it.cluster.is_named(name)).unwrap().end.unwrap();
        ready.duration_since(ended).as_secs() - 80
    });
    table.row("From the end of the time to settle until Ready: longest", format!("{} s", lateness.max().unwrap()));
    table.row("Peak memory", memory(&operator, "VmHWM"));
}

/// With these times the cluster is read every 8 s, as with the defaults.
pub fn harm() {
    let mut table = Table::new("Acting on harm");
    let (scene, _operator, _) = start();
    scene.plane.rig.start_workload_controllers().unwrap();
    let fate = |_: &_, node: &k8s_openapi::api::core::v1::Node| {
        if json!(node).to_string().contains("v1.33") { Fate::Waits("CrashLoopBackOff") } else { Fate::Runs }
    };
    let _nodes = RUNTIME.block_on(Nodes::start(&scene.emulator, "c", scene.plane.rig.kubeconfig(), fate)).unwrap();
    let verify = json!({"settle": "80s", "timeout": "80s"});
    scene.converge(&[
        pool("c", "a", json!({})),
        cluster("c", json!({"location": "us-east4-a", "version": "1.32", "rollout": {"verify": verify}})),
    ]);
    scene.kubectl_here(&["create", "deployment", "web", "--image=web"]);
    scene.kubectl_here(&["rollout", "status", "deployment/web"]);
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    std::thread::sleep(Duration::from_secs(140));
    let failed = eventually(|| condition(&scene.get(CLUSTER, "c"), "Verified").clone(), |it| it["status"] == "False");
    let time = |text: &str| text.parse::<jiff::Timestamp>().unwrap();
    let down = time(&scene.kubectl_here(&["get", "pods", "--output=jsonpath={.items[0].metadata.creationTimestamp}"]));
    let late = time(failed["lastTransitionTime"].as_str().unwrap()).duration_since(down).as_secs() - 80;
    table.row("From the end of the timeout until the halt", format!("{late} s"));
}
