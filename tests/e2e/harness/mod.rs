//! A test's own namespace, emulator and operator, on a control plane that the tests share.

pub mod corpus;
mod operator;
mod plane;
mod story;

use std::{
    fmt::Debug,
    sync::{
        Arc, MutexGuard,
        atomic::{AtomicU32, Ordering},
    },
    time::{Duration, Instant},
};

use gke_emulator::{Call, Config, Emulator, Gke};
use kube::api::{DeleteParams, ListParams, Patch, PatchParams};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

pub use self::{
    operator::Operator,
    plane::{Plane, RUNTIME},
    story::{example, family},
};

pub const PROJECT: &str = "acme";
pub const REGION: &str = "us-east4";
pub const CLUSTER: &str = "GkeCluster";
pub const POOL: &str = "GkeNodePool";
/// Generous, so that a busy machine fails no test. Speed is the benchmark's business.
const PATIENCE: Duration = Duration::from_secs(150);

pub struct Scene {
    pub plane: Arc<Plane>,
    pub namespace: String,
    pub emulator: Emulator,
    /// The emulator's, as a file.
    pub authority: NamedTempFile,
}

impl Scene {
    pub fn new() -> Self {
        Self::on(Plane::shared(), Config::synthetic())
    }

    pub fn on(plane: Arc<Plane>, config: Config) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let namespace = format!("test-{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        plane.create_namespace(&namespace);
        let (emulator, authority) = (RUNTIME.block_on(Emulator::start(config)).unwrap(), NamedTempFile::new().unwrap());
        std::fs::write(&authority, emulator.authority()).unwrap();
        Self { plane, namespace, emulator, authority }
    }

    pub fn gke(&self) -> MutexGuard<'_, Gke> {
        self.emulator.gke()
    }

    /// Starts an operator for this namespace.
    pub fn operator(&self, flags: &[&str]) -> Operator {
        Operator::start(self, |command| {
            command.args(["--namespace", &self.namespace]).args(flags);
        })
    }

    /// Server-side apply, as Flux does it.
    pub fn try_apply(&self, object: &Value) -> Result<(), String> {
        let (api, name) = (self.api(object["kind"].as_str().unwrap()), object["metadata"]["name"].as_str().unwrap());
        let answer = RUNTIME.block_on(api.patch(name, &PatchParams::apply("test").force(), &Patch::Apply(object)));
        answer.map(drop).map_err(|error| error.to_string())
    }

    pub fn apply(&self, objects: &[Value]) {
        for object in objects {
            self.try_apply(object).unwrap();
        }
    }

    /// A JSON merge patch.
    pub fn patch(&self, kind: &str, name: &str, patch: Value) {
        RUNTIME.block_on(self.api(kind).patch(name, &PatchParams::default(), &Patch::Merge(patch))).unwrap();
    }

    pub fn edit(&self, kind: &str, name: &str, spec: Value) {
        self.patch(kind, name, Value::from_iter([("spec", spec)]));
    }

    /// Sets `gke-operator.dev/<key>`, or with `None` removes it.
    pub fn annotate(&self, kind: &str, name: &str, key: &str, value: Option<&str>) {
        self.patch(kind, name, json!({"metadata": {"annotations": {format!("gke-operator.dev/{key}"): value}}}));
    }

    /// Writes over the status, as a restore from backup does.
    #[track_caller]
    pub fn replace_status(&self, kind: &str, name: &str, status: &Value) {
        let patch = json!([{"op": "add", "path": "/status", "value": status}]).to_string();
        self.kubectl_here(&["patch", kind, name, "--subresource=status", "--type=json", "--patch", &patch]);
    }

    /// Confirms first, as someone who means it does.
    pub fn delete(&self, kind: &str, name: &str) {
        if self.get(kind, name)["spec"]["deletionPolicy"] == "Delete" {
            self.annotate(kind, name, "confirm-deletion", Some("true"));
        }
        RUNTIME.block_on(self.api(kind).delete(name, &DeleteParams::default())).unwrap();
    }

    /// Null if there is no such object.
    pub fn get(&self, kind: &str, name: &str) -> Value {
        json!(RUNTIME.block_on(self.api(kind).get_opt(name)).unwrap())
    }

    pub fn status(&self, kind: &str, name: &str) -> Value {
        self.get(kind, name)["status"].take()
    }

    /// Waits until a condition of the current generation has this status, and this reason if one is given.
    #[track_caller]
    pub fn wait_for(&self, kind: &str, name: &str, type_: &str, status: &str, reason: Option<&str>) -> Value {
        let fits = |object: &Value| {
            let found = condition(object, type_);
            object["status"]["observedGeneration"] == object["metadata"]["generation"]
                && found["status"] == status
                && reason.is_none_or(|reason| found["reason"] == reason)
        };
        condition(&eventually(|| self.get(kind, name), fits), type_).clone()
    }

    #[track_caller]
    pub fn ready(&self, kind: &str, name: &str) {
        self.wait_for(kind, name, "Ready", "True", None);
    }

    /// Returns the message.
    #[track_caller]
    pub fn stalled(&self, kind: &str, name: &str, reason: &str) -> String {
        self.wait_for(kind, name, "Stalled", "True", Some(reason))["message"].as_str().unwrap().to_owned()
    }

    /// Returns the message.
    #[track_caller]
    pub fn reconciling(&self, kind: &str, name: &str, reason: &str) -> String {
        self.wait_for(kind, name, "Reconciling", "True", Some(reason))["message"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn gone(&self, kind: &str, name: &str) {
        eventually(|| self.get(kind, name), Value::is_null);
    }

    /// The namespace's events, each as `type reason: note`.
    pub fn events(&self) -> Vec<String> {
        let events = RUNTIME.block_on(self.api("Event").list(&ListParams::default())).unwrap();
        let text = |event: &Value, field| event[field].as_str().unwrap_or_default().to_owned();
        events
            .iter()
            .map(|it| format!("{} {}: {}", text(&it.data, "type"), text(&it.data, "reason"), text(&it.data, "message")))
            .collect()
    }

    /// Every write that GKE got, such as `PUT clusters/c/nodePools/a {"nodeVersion":"…"}`, without etags.
    pub fn writes(&self) -> Vec<String> {
        self.gke().writes().iter().map(describe).collect()
    }

    /// Makes the operator read the cluster afresh, and returns once a second such reconcile shows that the first has ended.
    #[track_caller]
    pub fn full_pass(&self, cluster: &str) {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let reads =
            || self.gke().calls().iter().filter(|call| call.path.ends_with(&format!("/clusters/{cluster}"))).count();
        for _ in 0..2 {
            let before = reads();
            self.annotate(CLUSTER, cluster, "test-pass", Some(&COUNT.fetch_add(1, Ordering::Relaxed).to_string()));
            eventually(reads, |reads| *reads > before);
        }
    }

    fn api(&self, kind: &str) -> kube::Api<kube::api::DynamicObject> {
        self.plane.api(kind, &self.namespace)
    }
}

fn describe(call: &Call) -> String {
    let mut body = call.body.clone();
    for place in ["", "/update"] {
        body.pointer_mut(place).and_then(Value::as_object_mut).map(|fields| fields.remove("etag"));
    }
    let path = call.path.splitn(5, '/').last().unwrap();
    let body = if body.is_null() { String::new() } else { format!(" {body}") };
    format!("{} {path}{body}", format!("{:?}", call.method).to_uppercase())
}

/// A GkeCluster in `PROJECT` and `REGION`, unless the spec says otherwise.
///
/// Pre-flight and verification are off unless it names them, since each step would otherwise settle for five minutes.
pub fn cluster(name: &str, mut spec: Value) -> Value {
    for check in ["preflight", "verify"] {
        if spec["rollout"][check].is_null() {
            spec["rollout"][check] = json!({"enabled": false});
        }
    }
    let fields = spec.as_object_mut().unwrap();
    fields.entry("project").or_insert(PROJECT.into());
    fields.entry("location").or_insert(REGION.into());
    json!({"apiVersion": "gke-operator.dev/v1alpha1", "kind": CLUSTER, "metadata": {"name": name}, "spec": spec})
}

pub fn pool(cluster: &str, name: &str, mut spec: Value) -> Value {
    spec["clusterRef"] = json!({"name": cluster});
    json!({"apiVersion": "gke-operator.dev/v1alpha1", "kind": POOL, "metadata": {"name": name}, "spec": spec})
}

pub fn condition<'a>(object: &'a Value, type_: &str) -> &'a Value {
    let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
    conditions.find(|condition| condition["type"] == type_).unwrap_or(&Value::Null)
}

/// Looks until what it sees fits, and returns that. On giving up, it shows the last thing seen.
#[track_caller]
pub fn eventually<T: Debug>(mut look: impl FnMut() -> T, mut fits: impl FnMut(&T) -> bool) -> T {
    let began = Instant::now();
    loop {
        let seen = look();
        if fits(&seen) {
            return seen;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting; last saw {seen:?}");
        std::thread::sleep(Duration::from_millis(150));
    }
}
