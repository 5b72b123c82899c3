//! An API server with no scheduler and no controllers, so that what is planted stays as it is.

use std::{
    ops::Deref,
    sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError},
};

use gke_emulator::{Config, Grant};
use gke_rig::{Output, SharedPlane};
use serde_json::{Value, json};

use crate::harness::{Operator, PROJECT, Plane, Scene};

pub const ZONE: &str = "us-east4-a";

/// Nodes and webhooks have no namespace, so tests take turns: here within a process, and in a group of nextest's.
static PLANE: LazyLock<Mutex<Arc<Plane>>> = LazyLock::new(|| Mutex::new(Plane::of(SharedPlane::Planted)));

pub struct Site {
    scene: Scene,
    pub token: String,
    _turn: Option<MutexGuard<'static, Arc<Plane>>>,
}

impl Deref for Site {
    type Target = Scene;

    fn deref(&self) -> &Scene {
        &self.scene
    }
}

impl Site {
    pub fn new() -> Self {
        let turn = PLANE.lock().unwrap_or_else(PoisonError::into_inner);
        let kinds = "validatingwebhookconfigurations,replicasets,daemonsets,pdb,pods,nodes";
        let args = ["delete", kinds, "--all", "--all-namespaces", "--force", "--grace-period=0", "--wait=false"];
        turn.rig.kubectl(&args, "").unwrap().success().unwrap();
        Self::at(turn.clone(), Some(turn))
    }

    pub fn on(plane: Arc<Plane>) -> Self {
        Self::at(plane, None)
    }

    fn at(plane: Arc<Plane>, turn: Option<MutexGuard<'static, Arc<Plane>>>) -> Self {
        let token = plane.rig.reader_token().unwrap();
        let scene = Scene::on(plane, Config::synthetic());
        scene.gke().add_token(&token, Grant::to("operator"));
        let site = Self { scene, token, _turn: turn };
        site.give_address("c");
        site
    }

    pub fn give_address(&self, cluster: &str) {
        let template = "--output=jsonpath={.clusters[0].cluster.certificate-authority-data}";
        let authority = self.kubectl_here(&["config", "view", "--flatten", template]);
        self.gke().set_address(cluster, self.plane.rig.url().trim_start_matches("https://"), &authority);
    }

    /// Cluster `c`, unless it has another name.
    pub fn seed(&self, mut cluster: Value) {
        cluster.as_object_mut().unwrap().entry("name").or_insert("c".into());
        self.gke().seed_cluster(PROJECT, ZONE, cluster).unwrap();
    }

    pub fn start(&self) -> Operator {
        Operator::start(self, |command| {
            command.env("GOOGLE_OAUTH_ACCESS_TOKEN", &self.token).args(["--namespace", &self.namespace]);
        })
    }

    pub fn check(&self, args: &[&str]) -> Output {
        let mut command = self.command();
        command.env("GOOGLE_OAUTH_ACCESS_TOKEN", &self.token).env_remove("KUBECONFIG");
        command.args(["check", "--project", PROJECT]).args(args);
        gke_rig::run(command, "").unwrap()
    }

    /// Each as `Severity Check object`, without the namespace.
    pub fn findings(&self, to: &str) -> Vec<String> {
        let output = self.check(&["--to", to, "-o", "json"]);
        let answer: Value = serde_json::from_str(&output.stdout).expect(&output.stderr);
        assert!(answer["clusters"][0]["error"].is_null(), "{answer}");
        summarise(&answer["clusters"][0]["findings"], &self.namespace)
    }

    /// Creates the objects, and returns them as stored.
    pub fn plant(&self, objects: &[Value]) -> Vec<Value> {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string();
        let created = self.plane.rig.kubectl(&["create", "-n", &self.namespace, "-o", "json", "-f", "-"], &list);
        let created = created.unwrap().success().unwrap();
        serde_json::Deserializer::from_str(&created).into_iter().map(Result::unwrap).collect()
    }

    /// Each app is a ReplicaSet with a pod on each of its nodes, and these fields in their spec.
    pub fn plant_apps(&self, apps: &[(&str, &[&str], Value)]) {
        let set = |(name, nodes, _): &(&str, &[&str], Value)| {
            let labels = json!({"app": name});
            let template =
                json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": "app"}]}});
            let spec = json!({"replicas": nodes.len(), "selector": {"matchLabels": labels}, "template": template});
            json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": {"name": name}, "spec": spec})
        };
        let mut pods = Vec::new();
        for ((name, nodes, spec), set) in apps.iter().zip(self.plant(&apps.iter().map(set).collect::<Vec<_>>())) {
            for (index, node) in nodes.iter().enumerate() {
                let mut pod = pod(&format!("{name}-{index}"), node, spec.clone());
                pod["metadata"]["labels"] = json!({"app": name});
                pod["metadata"]["ownerReferences"] = json!([{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": name, "uid": set["metadata"]["uid"], "controller": true}]);
                pods.push(pod);
            }
        }
        self.plant(&pods);
    }
}

pub fn summarise(findings: &Value, namespace: &str) -> Vec<String> {
    let line = |it: &Value| ["severity", "check", "object"].map(|field| it[field].as_str().unwrap()).join(" ");
    findings.as_array().into_iter().flatten().map(|it| line(it).replace(&format!("{namespace}/"), "")).collect()
}

/// Its pool is the first letter of its name.
pub fn node(name: &str, mut labels: Value) -> Value {
    labels["cloud.google.com/gke-nodepool"] = name[..1].into();
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}})
}

/// `annotations`, if the spec has them, go into the metadata.
pub fn pod(name: &str, node: &str, mut spec: Value) -> Value {
    let fields = spec.as_object_mut().unwrap();
    let annotations = fields.remove("annotations");
    fields.entry("containers").or_insert(json!([{"name": "main", "image": "app"}]));
    spec["nodeName"] = node.into();
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "annotations": annotations}, "spec": spec})
}

pub fn budget(name: &str, app: &str, mut spec: Value) -> Value {
    spec["selector"] = json!({"matchLabels": {"app": app}});
    json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": name}, "spec": spec})
}
