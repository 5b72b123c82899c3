//! A cluster whose workloads run in the same API server as the operator's objects.

use std::{
    ops::Deref,
    sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use gke_emulator::{Config, Fate, Grant, Nodes};
use gke_rig::SharedPlane;
use k8s_openapi::api::core::v1::{Node, Pod};
use serde_json::{Value, json};

use crate::{
    harness::{CLUSTER, Operator, Plane, RUNTIME, Scene, condition, eventually, pool},
    steps::regular,
};

pub const READER: &str = "system:serviceaccount:default:google";
const SETTLE: Duration = Duration::from_secs(2);

/// Nodes have no namespace, so tests take turns: here within a process, and in a group of nextest's across processes.
static PLANE: LazyLock<Mutex<Arc<Plane>>> = LazyLock::new(|| Mutex::new(Plane::of(SharedPlane::Workloads)));
/// The tests in `failures` and `healthy` have a second one, so that two can run at a time.
static SECOND_PLANE: LazyLock<Mutex<Arc<Plane>>> = LazyLock::new(|| Mutex::new(Plane::of(SharedPlane::MoreWorkloads)));

pub struct Stage {
    _nodes: Nodes,
    scene: Scene,
    pub token: String,
    _turn: Option<MutexGuard<'static, Arc<Plane>>>,
}

impl Deref for Stage {
    type Target = Scene;

    fn deref(&self) -> &Scene {
        &self.scene
    }
}

impl Stage {
    /// Cluster `c` at 1.32, with pool `a` as given and a pool `b` of one node. It does not verify yet.
    pub fn new(
        a: Value,
        flags: &[&str],
        fate: impl Fn(&Pod, &Node) -> Fate + Send + Sync + 'static,
    ) -> (Self, Operator) {
        let turn = PLANE.lock().unwrap_or_else(PoisonError::into_inner);
        Self::on(turn.clone(), Some(turn), a, flags, fate)
    }

    /// Likewise, on the second control plane.
    pub fn second(a: Value, fate: impl Fn(&Pod, &Node) -> Fate + Send + Sync + 'static) -> (Self, Operator) {
        let turn = SECOND_PLANE.lock().unwrap_or_else(PoisonError::into_inner);
        Self::on(turn.clone(), Some(turn), a, &[], fate)
    }

    /// Likewise, for a test that breaks its control plane.
    pub fn alone(a: Value, fate: impl Fn(&Pod, &Node) -> Fate + Send + Sync + 'static) -> (Self, Operator) {
        let plane = Plane::start();
        plane.rig.start_workload_controllers().unwrap();
        Self::on(plane, None, a, &[], fate)
    }

    fn on(
        plane: Arc<Plane>,
        turn: Option<MutexGuard<'static, Arc<Plane>>>,
        a: Value,
        flags: &[&str],
        fate: impl Fn(&Pod, &Node) -> Fate + Send + Sync + 'static,
    ) -> (Self, Operator) {
        let token = plane.rig.reader_token().unwrap();
        let scene = Scene::on(plane, Config::synthetic());
        for kinds in [
            "validatingwebhookconfigurations",
            "deployments,statefulsets,daemonsets,cronjobs,jobs,replicasets,pdb",
            "pods",
            "nodes",
        ] {
            let args = ["delete", kinds, "--all", "--all-namespaces", "--force", "--grace-period=0", "--wait=false"];
            scene.plane.rig.kubectl(&args, "").unwrap().success().unwrap();
        }
        scene.gke().add_token(&token, Grant::to("operator"));
        let nodes = RUNTIME.block_on(Nodes::start(&scene.emulator, "c", scene.plane.rig.kubeconfig(), fate)).unwrap();
        let stage = Self { _nodes: nodes, scene, token, _turn: turn };
        let operator = stage.start(flags);
        let mut cluster = regular("c", json!({"location": "us-east4-a"}));
        cluster["metadata"]["labels"] = json!({"stage": "dev"});
        stage.converge(&[pool("c", "a", a), pool("c", "b", json!({"nodeCount": 1})), cluster]);
        let size: u32 = stage.gke().cluster("c").unwrap().pools.iter().map(gke_emulator::Pool::size).sum();
        eventually(|| stage.kubectl_here(&["get", "nodes", "--output=name"]), |it| it.lines().count() == size as usize);
        (stage, operator)
    }

    pub fn start(&self, flags: &[&str]) -> Operator {
        Operator::start(self, |command| {
            command.env("GOOGLE_OAUTH_ACCESS_TOKEN", &self.token).args(["--namespace", &self.namespace]).args(flags);
        })
    }

    pub fn create(&self, object: &Value) {
        self.plane
            .rig
            .kubectl(&["apply", "--namespace", &self.namespace, "-f", "-"], &object.to_string())
            .unwrap()
            .success()
            .unwrap();
    }

    /// Creates it, and waits until it has been well for long enough to be in a baseline.
    pub fn deploy(&self, workload: &Value) {
        self.create(workload);
        let name = format!("{}/{}", workload["kind"].as_str().unwrap(), workload["metadata"]["name"].as_str().unwrap());
        self.kubectl_here(&["rollout", "status", "--timeout=150s", &name]);
        std::thread::sleep(SETTLE);
    }

    pub fn label_pool_a(&self, label: &str) {
        self.kubectl_here(&["label", "nodes", "--selector=cloud.google.com/gke-nodepool=a", label]);
    }

    pub fn verify(&self, mut verify: Value) {
        let fields = verify.as_object_mut().unwrap();
        fields.entry("enabled").or_insert(true.into());
        fields.entry("settle").or_insert(format!("{}s", SETTLE.as_secs()).into());
        fields.entry("timeout").or_insert("8s".into());
        self.edit(CLUSTER, "c", json!({"rollout": {"verify": verify}}));
    }

    pub fn upgrade(&self, verify: Value) {
        self.verify(verify);
        self.edit(CLUSTER, "c", json!({"version": "1.33"}));
    }

    /// What pre-flight finds on the way to 1.33, each as `Severity Check object`. The spec is then as it was.
    pub fn findings(&self) -> Vec<String> {
        self.edit(
            CLUSTER,
            "c",
            json!({"version": "1.33", "suspend": true, "rollout": {"preflight": {"enabled": true}}}),
        );
        self.reconciling(CLUSTER, "c", "Suspended");
        let found = crate::preflight::summarise(&self.status(CLUSTER, "c")["findings"], &self.namespace);
        self.change(
            CLUSTER,
            "c",
            json!({"version": "1.32", "suspend": null, "rollout": {"preflight": {"enabled": false}}}),
        );
        found
    }

    #[track_caller]
    pub fn foresees(&self, finding: &str) {
        let found = self.findings();
        assert!(found.iter().any(|it| it == finding), "{found:?}");
    }

    /// Waits until the condition `Verified` has this text, and returns its message.
    #[track_caller]
    pub fn verified_says(&self, text: &str) -> String {
        let message =
            || condition(&self.get(CLUSTER, "c"), "Verified")["message"].as_str().unwrap_or_default().to_owned();
        eventually(message, |message| message.contains(text))
    }

    /// What GKE ran after the cluster's creation, but for its changes of labels and exclusions.
    pub fn rollout(&self) -> Vec<String> {
        self.history().into_iter().filter(|step| !step.starts_with("Create") && step != "UpdateCluster").collect()
    }

    /// Likewise, with a roll that was paused only once.
    pub fn steps(&self) -> Vec<String> {
        let mut steps = self.rollout();
        steps.dedup();
        steps
    }

    pub fn halt_label(&self) -> Option<String> {
        self.gke().cluster("c").unwrap().label("gke-operator-halted").map(str::to_owned)
    }
}

/// A workload whose pods run in pool `a`.
pub fn workload(kind: &str, name: &str, replicas: usize) -> Value {
    let pod = json!({"nodeSelector": {"cloud.google.com/gke-nodepool": "a"}, "containers": [{"name": "main", "image": name}]});
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": pod});
    let mut spec = json!({"selector": {"matchLabels": {"app": name}}, "template": template});
    if kind != "DaemonSet" {
        spec["replicas"] = replicas.into();
    }
    json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

pub fn budget(app: &str, max_unavailable: u32) -> Value {
    let spec = json!({"maxUnavailable": max_unavailable, "selector": {"matchLabels": {"app": app}}});
    json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": app}, "spec": spec})
}

/// Every pod meets this fate on nodes of 1.33.
pub fn on_the_new_version(fate: Fate) -> impl Fn(&Pod, &Node) -> Fate {
    move |_, node| if is_new(node) { fate } else { Fate::Runs }
}

pub fn is_new(node: &Node) -> bool {
    json!(node.status)["nodeInfo"]["kubeletVersion"].as_str().unwrap().starts_with("v1.33")
}

pub fn image(pod: &Pod) -> &str {
    pod.spec.as_ref().unwrap().containers[0].image.as_deref().unwrap()
}

pub fn nodes(count: u32) -> Value {
    json!({"nodeCount": count})
}
