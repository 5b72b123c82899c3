//! The usual beginnings of a test, and short accounts of what GKE went through.

use gke_emulator::{Actor, Operation, OperationKind};
use serde_json::{Value, json};

use super::{CLUSTER, POOL, PROJECT, REGION, Scene, cluster, eventually, pool};

/// The objects of `examples/<name>.yaml`, with a second to settle in place of five minutes.
pub fn example(name: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(format!("{}/examples/{name}.yaml", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let mut objects: Vec<Value> = serde_saphyr::from_multiple(&text).unwrap();
    for cluster in objects.iter_mut().filter(|object| object["kind"] == CLUSTER) {
        cluster["spec"]["rollout"]["verify"]["settle"] = "1s".into();
    }
    objects
}

/// Cluster `c` in the REGULAR channel, with pools of one node a zone, all with this deletion policy.
pub fn family(version: &str, pools: &[&str], policy: &str) -> Vec<Value> {
    let spec = json!({"version": version, "releaseChannel": {"channel": "REGULAR"}, "deletionPolicy": policy});
    let pools = pools.iter().map(|name| pool("c", name, json!({"nodeCount": 1, "deletionPolicy": policy})));
    pools.chain([cluster("c", spec)]).collect()
}

impl Scene {
    /// Applies the objects, and waits until all are Ready.
    #[track_caller]
    pub fn converge(&self, objects: &[Value]) {
        self.apply(objects);
        self.all_ready(objects);
    }

    #[track_caller]
    pub fn all_ready(&self, objects: &[Value]) {
        for object in objects {
            self.ready(object["kind"].as_str().unwrap(), object["metadata"]["name"].as_str().unwrap());
        }
    }

    /// Edits a spec, and waits until the object is Ready again.
    #[track_caller]
    pub fn change(&self, kind: &str, name: &str, spec: Value) {
        self.edit(kind, name, spec);
        self.ready(kind, name);
    }

    /// Puts a cluster with no owner into GKE, with pools given by name and version.
    pub fn seed_unowned(&self, name: &str, version: &str, pools: &[(&str, &str)]) {
        let pool = |(name, version): &(&str, &str)| json!({"name": name, "version": version, "initialNodeCount": 1});
        let pools: Vec<_> = pools.iter().map(pool).collect();
        let cluster = json!({"name": name, "currentMasterVersion": version, "nodePools": pools});
        self.gke().seed_cluster(PROJECT, REGION, cluster).unwrap();
    }

    /// The operations that a client started, such as `CreateNodePool a` or `UpgradeMaster 1.31`.
    /// GKE calls any update of a pool `UpgradeNodes`; one with no version here changed only settings.
    pub fn history(&self) -> Vec<String> {
        let describe = |operation: &Operation| {
            let pool = operation.pool.as_ref().map(|pool| format!(" {pool}")).unwrap_or_default();
            let minor = operation.versions.map(|(_, to)| format!(" 1.{}", to.minor)).unwrap_or_default();
            format!("{:?}{pool}{minor}", operation.kind)
        };
        self.gke().operations().iter().filter(|it| it.started_by == Actor::Client).map(describe).collect()
    }

    /// GKE ran exactly these operations for the operator, and refused it nothing.
    #[track_caller]
    pub fn assert_history(&self, expected: &[&str]) {
        assert_eq!(self.history(), expected);
        let refused = self.gke().refused();
        assert!(refused.is_empty(), "{refused:?}");
    }

    /// Waits for an operation of this kind to run on the cluster, and returns its name.
    #[track_caller]
    pub fn running(&self, cluster: &str, kind: OperationKind) -> String {
        let find = || self.gke().running_operations(cluster).find(|it| it.kind == kind).map(|it| it.name.clone());
        eventually(find, Option::is_some).unwrap()
    }

    /// Waits until the message of the object's Ready condition has this text, and returns the condition.
    #[track_caller]
    pub fn says(&self, kind: &str, name: &str, text: &str) -> Value {
        let ready = || super::condition(&self.get(kind, name), "Ready").clone();
        eventually(ready, |ready| ready["message"].as_str().is_some_and(|message| message.contains(text)))
    }

    /// Waits for an event that begins with `type reason` and has this text.
    #[track_caller]
    pub fn event(&self, start: &str, text: &str) {
        eventually(|| self.events(), |all| all.iter().any(|it| it.starts_with(start) && it.contains(text)));
    }

    /// Waits until the pool reports this version, Ready.
    #[track_caller]
    pub fn pool_reaches(&self, name: &str, version: &str) {
        eventually(|| self.status(POOL, name), |status| status["version"] == version);
        self.ready(POOL, name);
    }

    /// Waits until the operator has listed the clusters this many more times.
    #[track_caller]
    pub fn drift_polls(&self, count: usize) {
        let lists = || self.gke().calls().iter().filter(|call| call.path.ends_with("/-/clusters")).count();
        let before = lists();
        eventually(lists, |lists| *lists > before + count);
    }

    /// Runs kubectl in the scene's namespace, and returns what it printed.
    #[track_caller]
    pub fn kubectl_here(&self, args: &[&str]) -> String {
        self.plane.rig.kubectl(&[&["--namespace", &self.namespace], args].concat(), "").unwrap().success().unwrap()
    }
}
