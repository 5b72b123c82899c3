//! Follows every change of every pod, to know the fewest Ready replicas that each workload has had.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex},
};

use futures::StreamExt;
use k8s_openapi::api::core::v1::Pod;
use kube::{Api, ResourceExt, runtime::watcher};
use serde_json::json;
use tokio::task::JoinHandle;

use crate::harness::{RUNTIME, Scene, eventually};

#[derive(Default)]
struct Seen {
    /// By workload and pod, the node of each that is Ready.
    ready: BTreeMap<String, BTreeMap<String, String>>,
    lowest: Option<BTreeMap<String, usize>>,
    /// By workload, how many were Ready at first.
    first: BTreeMap<String, usize>,
    /// The workloads that have had as many Ready on one node, and none elsewhere.
    gathered: BTreeSet<String>,
}

pub struct Availability {
    seen: Arc<Mutex<Seen>>,
    task: JoinHandle<()>,
}

impl Availability {
    pub fn watch(scene: &Scene) -> Self {
        let seen = Arc::new(Mutex::new(Seen::default()));
        let (shared, pods) = (seen.clone(), Api::<Pod>::all(scene.plane.admin.clone()));
        let task = RUNTIME.spawn(watcher(pods, watcher::Config::default()).for_each(move |event| {
            shared.lock().unwrap().note(event.unwrap());
            std::future::ready(())
        }));
        eventually(|| seen.lock().unwrap().lowest.is_some(), |is_listed| *is_listed);
        Self { seen, task }
    }

    /// The label `app` in a test's own namespace, and else the namespace and the owner.
    pub fn workload_of(pod: &Pod) -> String {
        let (namespace, owner) = (pod.namespace().unwrap(), pod.owner_references().first());
        match pod.labels().get("app").filter(|_| namespace.starts_with("test-")) {
            Some(app) => app.clone(),
            None => format!("{namespace}/{}", owner.map_or(pod.name_any(), |owner| owner.name.clone())),
        }
    }

    /// The nodes that each workload's Ready replicas are on now.
    pub fn places(&self) -> BTreeMap<String, BTreeSet<String>> {
        let seen = self.seen.lock().unwrap();
        let running = seen.ready.iter().filter(|(_, pods)| !pods.is_empty());
        running.map(|(workload, pods)| (workload.clone(), pods.values().cloned().collect())).collect()
    }

    /// Whether the scheduler has at some time put all its replicas on one node, where one round takes them together.
    pub fn was_gathered(&self, workload: &str) -> bool {
        self.seen.lock().unwrap().gathered.contains(workload)
    }

    pub fn lowest(&self, workload: &str) -> usize {
        assert!(!self.task.is_finished(), "the watch has ended");
        self.seen.lock().unwrap().lowest.as_ref().unwrap()[workload]
    }
}

impl Drop for Availability {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Seen {
    fn note(&mut self, event: watcher::Event<Pod>) {
        let (pod, is_gone) = match event {
            watcher::Event::Init => return,
            watcher::Event::InitDone => {
                if self.lowest.is_none() {
                    self.first = self.ready.iter().map(|(name, pods)| (name.clone(), pods.len())).collect();
                    self.lowest = Some(self.first.clone());
                }
                return;
            }
            watcher::Event::InitApply(pod) | watcher::Event::Apply(pod) => (pod, false),
            watcher::Event::Delete(pod) => (pod, true),
        };
        let conditions = json!(pod.status)["conditions"].take();
        let is_ready =
            conditions.as_array().into_iter().flatten().any(|it| it["type"] == "Ready" && it["status"] == "True");
        let workload = Availability::workload_of(&pod);
        let pods = self.ready.entry(workload.clone()).or_default();
        if is_ready && !is_gone && pod.metadata.deletion_timestamp.is_none() {
            pods.insert(pod.name_any(), pod.spec.unwrap().node_name.unwrap());
        } else {
            pods.remove(&pod.name_any());
        }
        if let Some(lowest) = self.lowest.as_mut().and_then(|lowest| lowest.get_mut(&workload)) {
            *lowest = pods.len().min(*lowest);
            if pods.len() >= self.first[&workload] && pods.values().collect::<BTreeSet<_>>().len() == 1 {
                self.gathered.insert(workload);
            }
        }
    }
}
