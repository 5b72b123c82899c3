//! What it costs to watch clusters: one that is large, many at once, and some of sizes that no API server here could hold.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
    time::{Duration, Instant},
};

use futures::{StreamExt, stream};
use gke_emulator::OperationKind::UpgradeMaster;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, PostParams};
use serde_json::{Value, json};

use crate::{
    harness::{CLUSTER, PROJECT, RUNTIME, Scene, cluster, condition, eventually},
    measure::{Table, cpu_time, memory, memory_of, scaled, seconds},
    synthetic::{self, Size},
    verify::{give_address, start},
};

const PODS_EACH: usize = 6;
const CLUSTERS: usize = 50;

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

/// No kubelet reports on these pods, so each is kept with a reason, as an unready one is.
fn populate(scene: &Scene, table: &Table, nodes: usize, workloads: usize) {
    let labels = json!({"cloud.google.com/gke-nodepool": "a"});
    let ready = json!({"conditions": [{"type": "Ready", "status": "True"}]});
    create(
        scene,
        ("", "Node"),
        (0..nodes)
            .map(|index| json!({"metadata": {"name": format!("node-{index}"), "labels": labels}, "status": ready})),
    );
    let env: Vec<_> =
        (0..20).map(|index| json!({"name": format!("SETTING_{index}"), "value": "x".repeat(60)})).collect();
    let containers =
        json!([{"name": "main", "image": "app", "env": env, "volumeMounts": [{"name": "data", "mountPath": "/data"}]}]);
    let volumes = json!([{"name": "data", "emptyDir": {}}]);
    let sets = create(scene, ("apps", "ReplicaSet"), (0..workloads).map(|index| {
        let labels = json!({"app": format!("app-{index}")});
        let template = json!({"metadata": {"labels": labels}, "spec": {"containers": containers, "volumes": volumes}});
        json!({"metadata": {"name": labels["app"]}, "spec": {"replicas": PODS_EACH, "selector": {"matchLabels": labels}, "template": template}})
    }));
    let owners: Vec<_> = sets.into_iter().map(|set| json!([{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": set.metadata.name, "uid": set.metadata.uid, "controller": true}])).collect();
    for batch in owners.chunks(500) {
        create(
            scene,
            ("", "Pod"),
            batch.iter().cycle().take(batch.len() * PODS_EACH).enumerate().map(|(index, owner)| {
                let spec = json!({"nodeName": format!("node-{}", index % nodes), "containers": containers, "volumes": volumes});
                json!({"metadata": {"generateName": "app-5d9c7b6f4d-", "ownerReferences": owner}, "spec": spec})
            }),
        );
        table.say("created a batch of pods");
    }
}

pub fn large() {
    let (nodes, workloads) = (scaled(1000), scaled(5000));
    let mut table =
        Table::new(format!("Watching {nodes} nodes, {} pods and {workloads} workloads", workloads * PODS_EACH));
    let (scene, operator, token) = start();
    populate(&scene, &table, nodes, workloads);
    let proxy = scene.plane.rig.proxy().unwrap();
    let pods = scene.kubectl_here(&["get", "pods", "--output=name", "--server", &proxy.url()]);
    let (pod, one_list) = (pods.lines().next().unwrap(), proxy.bytes());
    let report = |status: Value| {
        scene.kubectl_here(&["patch", pod, "--subresource=status", "--patch", &json!({"status": status}).to_string()])
    };
    let ready = |status| json!([{"type": "Ready", "status": status}]);
    report(json!({"conditions": ready("True")}));

    give_address(&scene, &["c".to_owned()], proxy.address());
    scene.converge(&[cluster("c", json!({"version": "1.32", "rollout": {"verify": {"settle": "80s"}}}))]);
    let (before, cpu, began) = (memory(&operator, "VmHWM"), cpu_time(&operator), Instant::now());
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    scene.running("c", UpgradeMaster);
    table.row("From the edit to the first request, with the baseline", seconds(began.elapsed()));
    std::thread::sleep(Duration::from_secs(3));
    let began = Instant::now();
    report(json!({"conditions": ready("False")}));
    eventually(|| scene.status(CLUSTER, "c")["verification"]["down"].take(), Value::is_array);
    table.row("From a pod's failure until status names it", seconds(began.elapsed()));
    report(json!({"conditions": ready("True")}));
    scene.ready(CLUSTER, "c");
    table.row("Peak memory before, and after", format!("{before}, {}", memory(&operator, "VmHWM")));
    table.row("CPU for the whole step", seconds(cpu_time(&operator).saturating_sub(cpu)));
    let percent = (proxy.bytes() - one_list) * 100 / one_list;
    table.row("Transferred, against one compressed list of the pods", format!("{percent}% of {} KiB", one_list >> 10));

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

/// Upgrades them all at once, and returns the longest time from the end of `settle` until Ready.
fn upgrade(scene: &Scene, names: &[String], settle: i64) -> i64 {
    let spec = |version| json!({"version": version, "rollout": {"verify": {"settle": format!("{settle}s")}}});
    let fleet = |version| names.iter().map(|name| cluster(name, spec(version))).collect::<Vec<_>>();
    scene.converge(&fleet("1.32"));
    scene.apply(&fleet("1.33"));
    std::thread::sleep(Duration::from_secs(settle.unsigned_abs()));
    scene.all_ready(&fleet("1.33"));
    let lateness = names.iter().map(|name| {
        let ready: jiff::Timestamp =
            condition(&scene.get(CLUSTER, name), "Ready")["lastTransitionTime"].as_str().unwrap().parse().unwrap();
        let ended = scene.gke().operations().iter().rfind(|step| step.cluster.is_named(name)).unwrap().end.unwrap();
        ready.duration_since(ended).as_secs() - settle
    });
    lateness.max().unwrap()
}

fn names(count: usize) -> Vec<String> {
    (0..count).map(|index| format!("c{index}")).collect()
}

pub fn many() {
    let mut table = Table::new(format!("Watching {CLUSTERS} clusters of 3,000 pods at once"));
    let (scene, operator, _) = start();
    populate(&scene, &table, 100, 3000 / PODS_EACH);
    let address = scene.plane.rig.url().trim_start_matches("https://").parse().unwrap();
    give_address(&scene, &names(CLUSTERS), address);
    let lateness = upgrade(&scene, &names(CLUSTERS), 80);
    table.row("From the end of the time to settle until Ready: longest", format!("{lateness} s"));
    table.row("Peak memory", memory(&operator, "VmHWM"));
}

pub fn sizes() {
    let mut table = Table::new("One step on clusters of other sizes: CPU, and peak memory before and after");
    let size = |pods, padding, budgets| Size { pods, padding, budgets };
    for (what, clusters, size) in [
        ("30,000 pods", 1, size(30_000, 1000, 0)),
        ("300,000 pods", 1, size(300_000, 1000, 0)),
        ("150,000 pods and 15,000 budgets", 1, size(150_000, 1000, 15_000)),
        ("70 pods of 1 MB", 1, size(70, 1_000_000, 0)),
        ("24 clusters with 250 pods of 200 KB", 24, size(250, 200_000, 0)),
    ] {
        let (scene, operator, _) = start();
        give_address(&scene, &names(clusters), synthetic::serve(&scene, size));
        let before = memory(&operator, "VmHWM");
        upgrade(&scene, &names(clusters), 20);
        table.row(what, format!("{}; {before}, {}", seconds(cpu_time(&operator)), memory(&operator, "VmHWM")));
    }

    let (scene, operator, _) = start();
    give_address(&scene, &names(4), synthetic::serve(&scene, size(100_000_000, 0, 0)));
    let fleet = |version| {
        names(4)
            .iter()
            .map(|name| cluster(name, json!({"version": version, "rollout": {"verify": {}}})))
            .collect::<Vec<_>>()
    };
    scene.converge(&fleet("1.32"));
    scene.apply(&fleet("1.33"));
    for name in names(4) {
        scene.says(CLUSTER, &name, "more than its share");
    }
    table.row("4 clusters whose pods never end, until each is refused: peak memory", memory(&operator, "VmHWM"));
}
