//! What a drain takes down or loses: each check beside its near misses, and cleared by its own advice.

use serde_json::{Value, json};

use super::{
    apps::{SPREAD, app, autoscaler, disk_in, volume},
    site::{NONE, Site, ZONE, budget, node, pod},
};

const ONE: &[&str] = &["a1"];
const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";

fn warnings<const N: usize>(findings: [&str; N]) -> [String; N] {
    findings.map(|finding| format!("Warning {finding}"))
}

#[test]
fn a_lone_replica_matters_only_if_something_calls_it() {
    let site = Site::with_cluster("1.32", json!({}));
    let part_of = json!({"app.kubernetes.io/part-of": "deployer"});
    let backend = json!({"service": {"name": "web", "port": {"number": 80}}});
    site.deploy(&[
        app("cart", ONE).serving(),
        app("edge-controller", ONE).service(json!({"type": "LoadBalancer"})),
        app("web", ONE).serving(),
        app("scaled-operator", ONE).serving(),
        app("rays", &["a1", "a2"]).kind("Grid", json!({})),
        app("worker", ONE),
        app("elsewhere", &["x1"]).serving(),
        app("only-scraped", ONE).service(json!({"ports": [{"name": "http-metrics", "port": 80}]})),
        app("sync-controller", ONE).labels(&part_of).serving(),
        app("pair", SPREAD).serving(),
    ]);
    site.kubectl_here(&["label", "pod", "rays-0", "example.com/node-type=head"]);
    site.plant(&[
        json!({"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": "web"}, "spec": {"defaultBackend": backend}}),
        autoscaler("scaled-operator"),
    ]);
    let ranked = ["edge-controller", "web", "rays", "cart", "scaled-operator"];
    assert_eq!(site.findings("1.33"), ranked.map(|name| format!("Warning SingleReplica {name}")));
    site.advises("scaled-operator", "minReplicas");

    site.redeploy(&["cart", "edge-controller", "web", "scaled-operator"].map(|name| app(name, SPREAD).serving()));
    let accept = format!("--accept=SingleReplica={}/rays", site.namespace);
    assert_eq!(site.findings_with(&["--to=1.33", &accept]), ["Accepted SingleReplica rays"]);
}

#[test]
fn a_volume_on_the_node_matters_only_if_it_has_the_only_copy_of_something() {
    let site =
        Site::with_cluster("1.32", json!({"addonsConfig": {"gcePersistentDiskCsiDriverConfig": {"enabled": true}}}));
    let dir = json!({"emptyDir": {}});
    let stateful = |name, nodes| app(name, nodes).kind("StatefulSet", json!({}));
    let sidecar = json!([{"name": "main", "image": "app"}, {"name": "mesh-proxy", "image": "app", "volumeMounts": [{"name": "data", "mountPath": "/data"}]}]);
    site.deploy(&[
        stateful("sql", ONE).mounting("v", "/var/lib/sql", &dir).serving(),
        app("carts", SPREAD).mounting("v", "/data", &dir),
        app("on-host", SPREAD).mounting("uploads", "/srv", &json!({"hostPath": {"path": "/srv"}})),
        app("on-local-disk", SPREAD).claiming("local"),
        app("driver-off", SPREAD).claiming("files"),
        app("driver-on", SPREAD).claiming("disk"),
        app("scratch", SPREAD).mounting("scratch-data", "/data", &dir),
        app("temporary", SPREAD).mounting("v", "/tmp", &dir),
        app("in-memory", SPREAD).mounting("v", "/data", &json!({"emptyDir": {"medium": "Memory"}})),
        app("meshed", SPREAD).mounting("data", "/data", &dir).pod(&json!({"containers": sidecar})),
        app("safe", SPREAD).mounting("v", "/data", &dir).pod(&json!({"annotations": {SAFE_TO_EVICT: "true"}})),
        app("source-controller", ONE).mounting("data", "/data", &dir),
        stateful("quorum", &["a1", "a2", "x1"]).mounting("data", "/data", &dir),
    ]);
    site.plant(&[
        volume(&site, "local", json!({"hostPath": {"path": "/data"}})),
        volume(&site, "disk", disk_in(ZONE)),
        volume(&site, "files", json!({"csi": {"driver": "filestore.csi.storage.gke.io", "volumeHandle": "f"}})),
    ]);
    let expected = [
        "LocalData sql",
        "LocalData on-local-disk",
        "LocalData carts",
        "LocalData on-host",
        "DormantChange driver-off",
    ];
    assert_eq!(site.findings("1.33"), warnings(expected));

    let scratch = json!({"annotations": {format!("{SAFE_TO_EVICT}-local-volumes"): "v"}});
    site.redeploy(&[
        stateful("sql", ONE).claiming("disk"),
        app("carts", SPREAD).mounting("v", "/data", &dir).pod(&scratch),
        app("on-host", SPREAD).claiming("disk"),
        app("on-local-disk", SPREAD).claiming("disk"),
    ]);
    site.gke().patch_cluster("c", json!({"addonsConfig": {"gcpFilestoreCsiDriverConfig": {"enabled": true}}})).unwrap();
    assert_eq!(site.findings("1.33"), NONE);
}

#[test]
fn work_that_nothing_resumes_is_warned_of_once() {
    let blue_green = |name, settings| json!({"name": name, "upgradeSettings": {"strategy": "BLUE_GREEN", "blueGreenSettings": settings}});
    let mut patient = blue_green("p", json!({"autoscaledRolloutPolicy": {}}));
    patient["autoscaling"] = json!({"enabled": true, "maxNodeCount": 3});
    let soaking =
        blue_green("s", json!({"nodePoolSoakDuration": "7200s", "standardRolloutPolicy": {"batchNodeCount": 1}}));
    let site = Site::with_cluster("1.32", json!({"nodePools": [{"name": "a"}, patient, soaking]}));
    site.plant(&["p1", "s1"].map(|name| node(name, json!({}))));
    let protected = json!({"annotations": {SAFE_TO_EVICT: "false"}});
    let job = |name, spec| app(name, ONE).running_once("Job", spec);
    let ignores =
        json!({"rules": [{"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget", "status": "True"}]}]});
    let runner = |nodes| app("runner", nodes).running_once("Runner", json!({}));
    let game = |nodes| app("game", nodes).running_once("Match", json!({})).pod(&protected);
    site.deploy(&[
        job("training", json!({"backoffLimit": 0})),
        job("retried", json!({})),
        job("queued", json!({"backoffLimit": 0})).status(json!({"phase": "Pending"})),
        runner(SPREAD),
        game(SPREAD),
        app("evictable", ONE).running_once("Task", json!({})).pod(&json!({"annotations": {SAFE_TO_EVICT: "true"}})),
    ]);
    site.plant(&[
        budget("game", "game", json!({"maxUnavailable": "0%"})),
        pod("bare", "a1", json!({})),
        pod("away", "x1", json!({})),
        pod("agent-1", "a1", json!({"restartPolicy": "Never"})),
        pod("agent-2", "a2", json!({"restartPolicy": "Never"})),
    ]);
    for agent in ["agent-1", "agent-2"] {
        site.set_pod_status(agent, &json!({"conditions": [{"type": "Ready", "status": "True"}]}));
    }
    assert_eq!(
        site.sorted_findings("1.33"),
        warnings(["BarePod bare", "RunningWork *", "RunningWork *", "RunningWork *", "RunningWork training"])
    );
    site.advises("training", "podFailurePolicy");

    site.kubectl_here(&["delete", "pod", "bare", "agent-1", "agent-2", "--force"]);
    site.redeploy(&[
        job("training", json!({"backoffLimit": 0, "podFailurePolicy": ignores})),
        runner(&["p1"]).pod(&protected),
        game(&["s1"]),
    ]);
    assert_eq!(site.findings("1.33"), NONE);
}

#[test]
fn a_template_that_was_never_rolled_out_is_warned_of() {
    let site = Site::with_cluster("1.32", json!({}));
    let set = |name, strategy, revision| {
        let strategy = json!({"updateStrategy": {"type": strategy}});
        app(name, SPREAD).kind("StatefulSet", strategy).labels(&json!({"controller-revision-hash": revision}))
    };
    site.deploy(&[
        set("pending", "OnDelete", "old"),
        set("current", "OnDelete", "new"),
        set("rolling", "RollingUpdate", "old"),
    ]);
    for name in ["pending", "current", "rolling"] {
        site.merge_patch(&format!("statefulset/{name}"), &json!({"status": {"replicas": 2, "updateRevision": "new"}}));
    }
    assert_eq!(site.findings("1.33"), ["Warning PendingRevision pending"]);
    site.kubectl_here(&["label", "pod", "pending-1", "controller-revision-hash=new", "--overwrite"]);
    assert_eq!(site.findings("1.33"), NONE);
}

#[test]
fn a_label_that_was_put_on_a_node_by_hand_is_not_on_the_next() {
    let site = Site::with_cluster("1.32", json!({}));
    let term = |key: &str| json!({"matchExpressions": [{"key": key, "operator": "Exists"}]});
    let affinity = |terms: Value| json!({"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}});
    site.deploy(&[
        app("selector", SPREAD).pod(&json!({"nodeSelector": {"disk": "fast"}})),
        app("affinity", SPREAD).pod(&affinity(json!([term("disk")]))),
        app("either", SPREAD).pod(&affinity(json!([term("disk"), term("tier")]))),
        app("pools", SPREAD).pod(&json!({"nodeSelector": {"tier": "web", "topology.kubernetes.io/zone": ZONE}})),
    ]);
    assert_eq!(site.findings("1.33"), warnings(["LostNodeLabel affinity", "LostNodeLabel selector"]));
    site.gke().patch_pool("c", "a", json!({"config": {"labels": {"disk": "fast"}}})).unwrap();
    assert_eq!(site.findings("1.33"), NONE);
}

#[test]
fn gkes_add_ons_are_told_by_their_labels_and_not_by_their_namespace() {
    let site = Site::with_cluster("1.32", json!({}));
    let mut gkes = pod("gkes", "a1", json!({}));
    gkes["metadata"]["labels"] = json!({"addonmanager.kubernetes.io/mode": "Reconcile"});
    for pod in [gkes, pod("ours", "a1", json!({}))] {
        site.plane
            .rig
            .kubectl(&["create", "-n", "kube-system", "-f", "-"], &pod.to_string())
            .unwrap()
            .success()
            .unwrap();
    }
    assert_eq!(site.findings("1.33"), ["Warning BarePod kube-system/ours"]);
}
