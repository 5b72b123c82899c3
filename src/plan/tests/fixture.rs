//! A situation to plan for, written as YAML: the objects, their memory, and what GKE answers.

use std::collections::BTreeMap;

use futures::FutureExt;
use jiff::Timestamp;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{
    gke::{self, Gke},
    model::{ClusterObjects, Desired, Failure, FailureKind, Installation, Observed, Request, Wave},
    plan::{self, Plan},
    report::{self, Report},
};

/// A Monday.
pub const NOW: &str = "2030-01-07T12:00:00Z";

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Fixture {
    pub name: String,
    /// The GkeCluster `platform/c`. Pre-flight and verification are off unless its spec names them.
    cluster: Object,
    /// The GkeNodePools, by name.
    pools: BTreeMap<String, Object>,
    /// The cluster as GKE reports it, if it exists. It is RUNNING, ours and in REGULAR unless this says otherwise.
    live: Option<Value>,
    /// As GKE lists them, with `pool` in place of `targetLink`.
    operations: Vec<Value>,
    /// Nodes in a zone, by pool. Compute refuses to tell any other pool's size.
    sizes: BTreeMap<String, i32>,
    upgrade_info: Value,
    /// GKE's record of upgrades, the same for every pool.
    upgrade_details: Option<Value>,
    /// The statuses of the earlier wave's clusters, by name.
    wave: BTreeMap<String, Value>,
    /// Likewise, for the waves before that.
    upstream: BTreeMap<String, Value>,
    wave_cycle: Option<Vec<String>>,
    /// Other clusters hold all rollout slots.
    no_rollout_slot: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Object {
    spec: serde_json::Map<String, Value>,
    /// A key with no prefix gets `gke-operator.dev/`.
    annotations: BTreeMap<String, String>,
    /// The deletion is confirmed, unless `annotations` says otherwise.
    deleted: Option<Timestamp>,
    /// Without this, a GkeNodePool has claimed its pool.
    new: bool,
    status: Value,
}

pub struct Planned {
    pub plan: Plan,
    pub report: Report,
}

impl Fixture {
    pub fn plan(&self) -> Planned {
        let now = NOW.parse().unwrap();
        let objects = ClusterObjects {
            cluster: self
                .cluster
                .decode::<crate::api::GkeCluster>("c", json!({"project": "p", "location": "us-east4-a"}))
                .into(),
            pools: (self.pools.iter())
                .map(|(name, pool)| {
                    pool.decode::<crate::api::GkeNodePool>(name, json!({"clusterRef": {"name": "c"}})).into()
                })
                .collect(),
        };
        let desired = Desired::new(&objects, &Installation::default());
        let memory = plan::memory::load(&objects.cluster.object, now);
        let observed = gke::observe(self, &desired, &memory, now).now_or_never().unwrap().unwrap();
        let observed = Observed {
            wave: self.wave(),
            slot_holders: self.no_rollout_slot.then(|| vec!["platform/other".to_owned()]),
            ..observed
        };
        let plan = plan::plan(&desired, &observed, &memory, now);
        Planned { report: report::report(&objects, &desired, &observed, &plan, now), plan }
    }

    pub fn pool_names(&self) -> impl Iterator<Item = &str> {
        self.pools.keys().map(String::as_str)
    }

    fn wave(&self) -> Wave {
        let peer = |(name, status): (&String, &Value)| {
            let object = Object { status: status.clone(), ..Object::default() };
            let cluster: crate::api::GkeCluster =
                object.decode(name, json!({"project": "p", "location": "us-east4-a"}));
            cluster.status.as_ref().map(plan::memory::Memory::of).unwrap_or_default().as_peer(&cluster)
        };
        Wave {
            peers: self.wave.iter().map(peer).collect(),
            upstream: self.upstream.iter().map(peer).collect(),
            cycle: self.wave_cycle.clone(),
            queue: None,
        }
    }

    fn live(&self) -> Option<Value> {
        let mut live = with_defaults(
            self.live.as_ref()?,
            json!({
                "name": "c", "id": "id-1", "status": "RUNNING", "locations": ["us-east4-a"], "currentNodeCount": 1,
                "releaseChannel": {"channel": "REGULAR"},
                "resourceLabels": {"gke-operator-owner": Installation::default().owner("platform", "c")},
            }),
        );
        let version = live["currentMasterVersion"].clone();
        for pool in live["nodePools"].as_array_mut().into_iter().flatten() {
            let group = format!("projects/p/zones/us-east4-a/instanceGroupManagers/{}", pool["name"].as_str().unwrap());
            let defaults = json!({"status": "RUNNING", "version": version, "locations": ["us-east4-a"], "instanceGroupUrls": [group]});
            *pool = with_defaults(pool, defaults);
        }
        Some(live)
    }
}

impl Object {
    fn decode<K: DeserializeOwned>(&self, name: &str, identity: Value) -> K {
        let mut annotations: BTreeMap<_, _> = self
            .annotations
            .iter()
            .map(|(key, value)| {
                (if key.contains('/') { key.clone() } else { format!("gke-operator.dev/{key}") }, value.as_str())
            })
            .collect();
        if self.deleted.is_some() {
            annotations.entry("gke-operator.dev/confirm-deletion".to_owned()).or_insert("true");
        }
        let is_known_pool = identity.get("clusterRef").is_some() && !self.new;
        let mut status = self.status.clone();
        if is_known_pool {
            status["claimed"] = true.into();
        }
        let metadata = json!({
            "name": name, "namespace": "platform", "generation": 1, "annotations": annotations,
            "creationTimestamp": "2030-01-01T00:00:00Z", "deletionTimestamp": self.deleted,
            "finalizers": self.deleted.map(|_| ["gke-operator.dev/delete"]),
        });
        let is_cluster = identity.get("project").is_some();
        let mut spec = with_defaults(&self.spec.clone().into(), identity);
        // A fixture reads no cluster, so these would hide all that comes after them.
        for check in ["preflight", "verify"] {
            if is_cluster && spec["rollout"][check].is_null() {
                spec["rollout"][check] = json!({"enabled": false});
            }
        }
        serde_json::from_value(json!({"metadata": metadata, "spec": spec, "status": status})).unwrap()
    }
}

fn with_defaults(fields: &Value, mut defaults: Value) -> Value {
    defaults.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    defaults
}

impl Gke for Fixture {
    async fn call<T: DeserializeOwned>(&self, request: &Request) -> Result<T, Failure> {
        let absent = Failure::new(FailureKind::Absent, "not found");
        let operation = |operation: &Value| {
            let pool = operation["pool"].as_str().map(|pool| format!("/nodePools/{pool}")).unwrap_or_default();
            with_defaults(operation, json!({"targetLink": format!("projects/1/zones/us-east4-a/clusters/c{pool}")}))
        };
        let answer = match request.method {
            ("operations", "list") => json!({"operations": self.operations.iter().map(operation).collect::<Vec<_>>()}),
            ("clusters", "get") => self.live().ok_or(absent)?,
            ("clusters", "fetchClusterUpgradeInfo") if !self.upgrade_info.is_null() => self.upgrade_info.clone(),
            ("nodePools", "fetchNodePoolUpgradeInfo") => {
                json!({"upgradeDetails": self.upgrade_details.as_ref().ok_or(absent)?})
            }
            ("locations", "getServerConfig") => server_config(),
            ("instanceGroupManagers", "get") => {
                let size = self.sizes.get(request.path.rsplit('/').next().unwrap());
                let size = size.ok_or_else(|| Failure::new(FailureKind::Denied, "Compute says no"))?;
                json!({"targetSize": size, "status": {"isStable": true}})
            }
            _ => return Err(absent),
        };
        Ok(serde_json::from_value(answer).unwrap())
    }
}

fn server_config() -> Value {
    let regular =
        ["1.31.9-gke.100", "1.32.4-gke.100", "1.32.7-gke.100", "1.33.2-gke.100", "1.33.5-gke.100", "1.34.1-gke.100"];
    json!({
        "channels": [
            {"channel": "STABLE", "defaultVersion": regular[1], "validVersions": regular[..2]},
            {"channel": "REGULAR", "defaultVersion": regular[3], "upgradeTargetVersion": regular[4], "validVersions": regular},
            {"channel": "RAPID", "defaultVersion": regular[5], "validVersions": ["1.33.8-gke.100", regular[5], "1.35.0-gke.100"]},
        ],
        "validNodeVersions": regular,
    })
}

/// Each file's name, with its fixtures.
pub fn files() -> Vec<(String, Vec<Fixture>)> {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src/plan/tests/fixtures");
    let read = |path: &std::path::Path| {
        let fixtures = serde_saphyr::from_multiple(&std::fs::read_to_string(path).unwrap());
        let fixtures = fixtures.unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        (path.file_stem().unwrap().display().to_string(), fixtures)
    };
    std::fs::read_dir(folder).unwrap().map(|file| read(&file.unwrap().path())).collect()
}
