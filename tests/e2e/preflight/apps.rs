//! Workloads to plant, built up a fact at a time.

use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};

use super::site::{Site, pod};
use crate::harness::RUNTIME;

pub const SPREAD: &[&str] = &["a1", "a2"];

/// A controller with a Ready pod on each of its nodes.
#[derive(Clone)]
pub struct App {
    name: String,
    kind: &'static str,
    nodes: &'static [&'static str],
    controller: Value,
    pod: Value,
    status: Value,
    labels: Value,
    service: Option<Value>,
}

pub fn app(name: &str, nodes: &'static [&'static str]) -> App {
    let status = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
    let (controller, pod, labels) = (json!({}), json!({}), json!({"app": name}));
    App { name: name.to_owned(), kind: "ReplicaSet", nodes, controller, pod, status, labels, service: None }
}

pub fn merge(into: &mut Value, fields: &Value) {
    into.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
}

impl App {
    /// A kind that Kubernetes does not have stands for a custom resource.
    pub fn kind(self, kind: &'static str, controller: Value) -> Self {
        Self { kind, controller, ..self }
    }

    /// Fields of the pods' spec, or `annotations`.
    pub fn pod(mut self, fields: &Value) -> Self {
        merge(&mut self.pod, fields);
        self
    }

    pub fn labels(mut self, labels: &Value) -> Self {
        merge(&mut self.labels, labels);
        self
    }

    pub fn status(self, status: Value) -> Self {
        Self { status, ..self }
    }

    pub fn serving(self) -> Self {
        self.service(json!({}))
    }

    pub fn service(self, spec: Value) -> Self {
        Self { service: Some(spec), ..self }
    }

    pub fn mounting(self, name: &str, path: &str, source: &Value) -> Self {
        let mut volume = json!({"name": name});
        merge(&mut volume, source);
        let container = json!({"name": "main", "image": "app", "volumeMounts": [{"name": name, "mountPath": path}]});
        self.pod(&json!({"volumes": [volume], "containers": [container]}))
    }

    pub fn claiming(self, claim: &str) -> Self {
        self.mounting("data", "/data", &json!({"persistentVolumeClaim": {"claimName": claim}}))
    }

    pub fn running_once(self, kind: &'static str, controller: Value) -> Self {
        self.kind(kind, controller).pod(&json!({"restartPolicy": "Never"}))
    }

    fn controller(&self) -> Option<Value> {
        let labels = json!({"app": self.name});
        let mut template =
            json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": "app"}]}});
        let (version, mut spec) = match self.kind {
            "ReplicaSet" | "StatefulSet" => {
                ("apps/v1", json!({"replicas": self.nodes.len(), "selector": {"matchLabels": labels}}))
            }
            "Job" => {
                template["spec"]["restartPolicy"] = "Never".into();
                ("batch/v1", json!({}))
            }
            _ => return None,
        };
        spec["template"] = template;
        merge(&mut spec, &self.controller);
        Some(json!({"apiVersion": version, "kind": self.kind, "metadata": {"name": self.name}, "spec": spec}))
    }
}

impl Site {
    pub fn deploy(&self, apps: &[App]) {
        let controllers: Vec<_> = apps.iter().filter_map(App::controller).collect();
        let controllers = if controllers.is_empty() { controllers } else { self.plant(&controllers) };
        let (mut objects, mut statuses) = (Vec::new(), Vec::new());
        for app in apps {
            let controller = controllers.iter().find(|controller| controller["metadata"]["name"] == app.name);
            let uid = controller.map_or(json!(app.name), |controller| controller["metadata"]["uid"].clone());
            let owner = json!({"apiVersion": "v1", "kind": app.kind, "name": app.name, "uid": uid, "controller": true});
            for (index, node) in app.nodes.iter().enumerate() {
                let name = format!("{}-{index}", app.name);
                let mut pod = pod(&name, node, app.pod.clone());
                merge(&mut pod["metadata"], &json!({"labels": app.labels, "ownerReferences": [owner]}));
                objects.push(pod);
                statuses.push((name, &app.status));
            }
            objects.extend(app.service.as_ref().map(|fields| {
                let mut spec = json!({"selector": {"app": app.name}, "ports": [{"name": "http", "port": 80}]});
                merge(&mut spec, fields);
                json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": app.name, "labels": app.labels}, "spec": spec})
            }));
        }
        self.plant(&objects);
        for (name, status) in statuses {
            self.set_pod_status(&name, status);
        }
    }

    /// Deletes each app, and plants it again as it is given.
    pub fn redeploy(&self, apps: &[App]) {
        let names: Vec<_> = apps.iter().map(|app| &*app.name).collect();
        let selector = format!("--selector=app in ({})", names.join(","));
        self.kubectl_here(&["delete", "pods,services", &selector, "--force", "--wait=false"]);
        let controllers = ["delete", "replicasets,statefulsets,jobs", "--ignore-not-found", "--wait=false"];
        self.kubectl_here(&[&controllers[..], &names].concat());
        self.deploy(apps);
    }

    pub fn set_pod_status(&self, name: &str, status: &Value) {
        let (pods, patch) = (self.plane.api("Pod", &self.namespace), Patch::Merge(json!({"status": status})));
        RUNTIME.block_on(pods.patch_status(name, &PatchParams::default(), &patch)).unwrap();
    }

    pub fn merge_patch(&self, object: &str, patch: &Value) {
        let part: &[&str] = if patch["status"].is_null() { &[] } else { &["--subresource=status"] };
        self.kubectl_here(&[&["patch", object, "--type=merge", "--patch", &patch.to_string()], part].concat());
    }
}

pub fn autoscaler(app: &str) -> Value {
    let spec =
        json!({"maxReplicas": 9, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": app}});
    json!({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": app}, "spec": spec})
}

pub fn volume(site: &Site, claim: &str, mut spec: Value) -> Value {
    let common = json!({"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "claimRef": {"namespace": site.namespace, "name": claim}});
    merge(&mut spec, &common);
    let name = format!("{}-{claim}", site.namespace);
    json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec})
}

pub fn disk_in(zone: &str) -> Value {
    let need = json!({"key": "topology.gke.io/zone", "operator": "In", "values": [zone]});
    let affinity = json!({"required": {"nodeSelectorTerms": [{"matchExpressions": [need]}]}});
    json!({"csi": {"driver": "pd.csi.storage.gke.io", "volumeHandle": "d"}, "nodeAffinity": affinity})
}
