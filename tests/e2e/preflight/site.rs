//! An API server with no scheduler and no controllers, so that what is planted stays as it is.

use std::{
    ops::Deref,
    sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError},
};

use gke_emulator::{Config, Grant};
use gke_rig::{Output, SharedPlane};
use serde_json::{Value, json};

use crate::harness::{CLUSTER, Operator, PROJECT, Plane, Scene, eventually};

pub const NONE: [&str; 0] = [];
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
        let kinds = "validatingwebhookconfigurations,replicasets,statefulsets,jobs,pdb,pods,nodes";
        let args = ["delete", kinds, "--all", "--all-namespaces", "--force", "--grace-period=0", "--wait=false"];
        turn.rig.kubectl(&args, "").unwrap().success().unwrap();
        Self::at(turn.clone(), Some(turn))
    }

    /// With cluster `c`. Unless that has other pools, pool `a` has nodes `a1` and `a2`. Node `x1` is in no pool.
    pub fn with_cluster(version: &str, mut cluster: Value) -> Self {
        let site = Self::new();
        cluster["currentMasterVersion"] = version.into();
        let pools = json!([{"name": "a", "initialNodeCount": 2, "config": {"labels": {"tier": "web"}}}]);
        cluster.as_object_mut().unwrap().entry("nodePools").or_insert(pools);
        site.seed(cluster);
        let labels = json!({"tier": "web", "disk": "fast", "topology.kubernetes.io/zone": ZONE});
        site.plant(&[node("a1", labels.clone()), node("a2", labels), node("x1", json!({}))]);
        site
    }

    pub fn on(plane: Arc<Plane>) -> Self {
        Self::at(plane, None)
    }

    fn at(plane: Arc<Plane>, turn: Option<MutexGuard<'static, Arc<Plane>>>) -> Self {
        let token = plane.rig.reader_token().unwrap();
        let scene = Scene::on(plane, Config::synthetic());
        scene.gke().add_token(&token, Grant::to("operator"));
        scene.gke().set_end_of_support("2100-01-01");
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
        cluster.as_object_mut().unwrap().entry("releaseChannel").or_insert(json!({"channel": "REGULAR"}));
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
        self.findings_with(&["--to", to])
    }

    pub fn sorted_findings(&self, to: &str) -> Vec<String> {
        let mut found = self.findings(to);
        found.sort();
        found
    }

    pub fn findings_with(&self, args: &[&str]) -> Vec<String> {
        summarise(&self.report(args), &self.namespace)
    }

    /// The finding on that object, on the way to 1.33, has this text.
    #[track_caller]
    pub fn advises(&self, object: &str, text: &str) {
        let (report, object) = (self.report(&["--to=1.33"]), format!("{}/{object}", self.namespace));
        let finding = report.as_array().unwrap().iter().find(|finding| finding["object"] == object).unwrap();
        assert!(finding["message"].as_str().unwrap().contains(text), "{finding}");
    }

    /// Waits until status has just these, each as `Check object`.
    #[track_caller]
    pub fn finds_blocking(&self, expected: &[&str]) {
        let blocking = || {
            let found = summarise(&self.status(CLUSTER, "c")["findings"], &self.namespace);
            found.iter().filter_map(|finding| Some(finding.strip_prefix("Blocking ")?.to_owned())).collect::<Vec<_>>()
        };
        eventually(blocking, |found| found == expected);
    }

    fn report(&self, args: &[&str]) -> Value {
        let output = self.check(&[args, &["-o", "json"]].concat());
        let mut answer: Value = serde_json::from_str(&output.stdout).expect(&output.stderr);
        assert!(answer["clusters"][0]["error"].is_null(), "{answer}");
        answer["clusters"][0]["findings"].take()
    }

    /// Creates the objects, and returns them as stored.
    pub fn plant(&self, objects: &[Value]) -> Vec<Value> {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string();
        let created = self.plane.rig.kubectl(&["create", "-n", &self.namespace, "-o", "json", "-f", "-"], &list);
        let created = created.unwrap().success().unwrap();
        serde_json::Deserializer::from_str(&created).into_iter().map(Result::unwrap).collect()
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
