//! The workloads of 24 public projects, from `../shared/workloads`, running in a scene's API server.

use std::time::Duration;

use gke_emulator::Fate;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use serde_json::{Value, json};

use super::{CLUSTER, Scene, eventually};

/// The objects that an operator would make. No operator runs, so [`Corpus::replace_what_has_gone`] stands in for all.
pub struct Corpus<'a> {
    scene: &'a Scene,
    /// Each with the name that it has now.
    operated: Vec<(Value, String)>,
    serial: u32,
}

fn objects() -> Vec<Value> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/workloads")).unwrap();
    let files =
        folder.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|end| end == "json"));
    let items = |path| serde_json::from_slice::<Value>(&std::fs::read(path).unwrap()).unwrap()["items"].take();
    files.flat_map(|path| serde_json::from_value::<Vec<Value>>(items(path)).unwrap()).collect()
}

/// Makes sure that the API server dials nothing, and does without the claims, which nothing here provisions.
fn adapt(mut object: Value) -> Option<Value> {
    const KEPT: &str = "Namespace PriorityClass Service Deployment StatefulSet DaemonSet ReplicaSet CronJob Job Pod \
        PodDisruptionBudget HorizontalPodAutoscaler ValidatingWebhookConfiguration MutatingWebhookConfiguration";
    KEPT.split(' ').find(|kind| object["kind"] == *kind)?;
    let disk = |name: &Value| json!({"name": name, "csi": {"driver": "disk.example.com"}});
    let mut each = |pointer, change: &dyn Fn(&mut Value)| {
        object.pointer_mut(pointer).and_then(Value::as_array_mut).into_iter().flatten().for_each(change);
    };
    each("/webhooks", &|webhook| {
        let rules = webhook.get_mut("rules").and_then(Value::as_array_mut);
        rules.into_iter().flatten().for_each(|rule| rule["apiVersions"] = json!(["v0"]));
    });
    each("/metadata/ownerReferences", &|owner| owner["uid"] = owner["name"].clone());
    each("/spec/volumes", &|volume| {
        if volume["persistentVolumeClaim"].is_object() {
            *volume = disk(&volume["name"]);
        }
    });
    if let Some(claims) = object["spec"].as_object_mut().and_then(|spec| spec.remove("volumeClaimTemplates")) {
        let volumes = &mut object["spec"]["template"]["spec"]["volumes"];
        let claimed = claims.as_array()?.iter().map(|claim| disk(&claim["metadata"]["name"]));
        *volumes = volumes.as_array().into_iter().flatten().cloned().chain(claimed).collect();
    }
    object.as_object_mut()?.retain(|_, value| !value.is_null());
    Some(object)
}

impl<'a> Corpus<'a> {
    pub fn load(scene: &'a Scene) -> Self {
        let mut objects: Vec<_> = objects().into_iter().filter_map(adapt).collect();
        objects.sort_by_key(|object| object["metadata"]["namespace"].is_string());
        let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
        let apply = ["apply", "--server-side", "--force-conflicts", "--validate=false", "-f", "-"];
        scene.plane.rig.kubectl(&apply, &list.to_string()).unwrap().success().unwrap();
        let is_operated = |object: &Value| {
            ["Pod", "Job"].iter().any(|kind| object["kind"] == *kind)
                && object["metadata"]["ownerReferences"].is_array()
        };
        let named = |object: Value| (object.clone(), object["metadata"]["name"].as_str().unwrap().to_owned());
        let corpus = Self { scene, operated: objects.into_iter().filter(is_operated).map(named).collect(), serial: 0 };
        eventually(
            || corpus.list("pods", ".status.phase").iter().filter(|pod| pod.ends_with(" Running")).count(),
            |count| *count >= 125,
        );
        std::thread::sleep(Duration::from_secs(3));
        corpus
    }

    /// Each as its name and that field.
    fn list(&self, kind: &str, field: &str) -> Vec<String> {
        let format = format!("--output=jsonpath={{range .items[*]}}{{.metadata.name}} {{{field}}}{{'\\n'}}{{end}}");
        self.scene.kubectl_here(&["get", kind, "--all-namespaces", &format]).lines().map(str::to_owned).collect()
    }

    fn replace_what_has_gone(&mut self) {
        let (pods, jobs) = (self.list("pods", ".kind"), self.list("jobs", ".status.failed"));
        let mut made = Vec::new();
        for (original, name) in &mut self.operated {
            let mut object = original.clone();
            let is_there = if object["kind"] == "Pod" {
                pods.contains(&format!("{name} Pod"))
            } else {
                jobs.contains(&format!("{name} "))
            };
            if is_there {
                continue;
            }
            let (metadata, way) = (&mut object["metadata"], &original["metadata"]["annotations"]["corpus/replace"]);
            if way != "same-name" {
                self.serial += 1;
                *name = format!("{}-{}", metadata["name"].as_str().unwrap(), self.serial);
                metadata["name"] = name.clone().into();
            }
            if way == "new-owner" {
                let owner = &mut metadata["ownerReferences"][0];
                (owner["name"], owner["uid"]) = (name.clone().into(), name.clone().into());
            }
            made.push(object);
        }
        if !made.is_empty() {
            let list = json!({"apiVersion": "v1", "kind": "List", "items": made}).to_string();
            self.scene.plane.rig.kubectl(&["create", "--validate=false", "-f", "-"], &list).unwrap().success().unwrap();
        }
    }

    /// Runs the operators until `is_over` says so of the GkeCluster.
    pub fn run_until(&mut self, mut is_over: impl FnMut(&Value) -> bool) -> Value {
        for _ in 0..2000 {
            self.replace_what_has_gone();
            let cluster = self.scene.get(CLUSTER, "c");
            if is_over(&cluster) {
                return cluster;
            }
            std::thread::sleep(Duration::from_millis(500));
        }
        panic!("it never ended: {}", self.scene.status(CLUSTER, "c"));
    }
}

pub fn usual_fate(pod: &Pod) -> Fate {
    if pod.name_any().starts_with("ingress-nginx-admission") { Fate::Completes } else { Fate::Runs }
}
