//! How promptly verification acts, and that a cluster which hangs delays nothing else.

use std::{
    net::SocketAddr,
    time::{Duration, Instant},
};

use gke_emulator::{Config, Fate, Grant, Nodes, OperationKind::UpgradeNodes};
use serde_json::json;

use crate::{
    harness::{CLUSTER, Operator, Plane, RUNTIME, Scene, cluster, condition, eventually, pool},
    measure::{Table, seconds},
};

const HUNG_CLUSTERS: usize = 72;

/// Returns the operator and its token, which may list in the scene's API server.
pub fn start() -> (Scene, Operator, String) {
    let scene = Scene::on(Plane::start(), Config::synthetic());
    scene.kubectl_here(&["apply", "-f", concat!(env!("CARGO_MANIFEST_DIR"), "/deploy/verify/rbac.yaml")]);
    let token = scene.plane.rig.token_with_role("google", "gke-operator-verify").unwrap();
    scene.gke().add_token(&token, Grant::to("operator"));
    let operator = Operator::start(&scene, |command| {
        command.env("GOOGLE_OAUTH_ACCESS_TOKEN", &token).env_remove("GKE_OPERATOR_DRIFT_INTERVAL");
    });
    (scene, operator, token)
}

/// Gives these clusters an address that has the certificate of the scene's API server.
pub fn give_address(scene: &Scene, names: &[String], address: SocketAddr) {
    let template = "--output=jsonpath={.clusters[0].cluster.certificate-authority-data}";
    let authority = scene.kubectl_here(&["config", "view", "--flatten", template]);
    for name in names {
        scene.gke().set_address(name, &address.to_string(), &authority);
    }
}

/// The clusters take every connection, and never answer.
pub fn hung() {
    let mut table = Table::new(format!("Beside {HUNG_CLUSTERS} clusters that hang"));
    let (scene, _operator, _) = start();
    let (names, proxy): (Vec<_>, _) =
        ((0..HUNG_CLUSTERS).map(|index| format!("c{index}")).collect(), scene.plane.rig.proxy().unwrap());
    give_address(&scene, &names, proxy.address());
    let spec = |version| json!({"location": "us-east4-a", "version": version, "rollout": {"preflight": {}, "verify": {"settle": "1s"}}});
    let fleet = |version| names.iter().map(|name| cluster(name, spec(version))).collect::<Vec<_>>();
    scene.converge(
        &[fleet("1.32"), vec![pool("c0", "a", json!({})), cluster("neighbour", json!({"location": "us-east4-a"}))]]
            .concat(),
    );
    scene.gke().hold(UpgradeNodes);
    scene.edit(CLUSTER, "c0", json!({"version": "1.33"}));
    scene.running("c0", UpgradeNodes);
    proxy.cut();
    scene.apply(&fleet("1.33"));

    let mut time = |what, act: &dyn Fn(), request: &str| {
        let began = Instant::now();
        act();
        eventually(|| scene.writes(), |writes| writes.iter().any(|write| write.contains(request)));
        table.row(what, seconds(began.elapsed()));
    };
    let label = || scene.edit(CLUSTER, "neighbour", json!({"resourceLabels": {"team": "shop"}}));
    time("From a neighbour's edit to its request", &label, "setResourceLabels");
    time(
        "From a `cancel` of one of them to its request",
        &|| scene.annotate(CLUSTER, "c0", "cancel", Some("1.33")),
        ":cancel",
    );
}

/// With these times the cluster is judged every 8 s, as with the defaults.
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
