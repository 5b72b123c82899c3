//! All that there is in a simulated fleet, and what the checker knows of its past.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::{sync::watch, time::Instant};

use super::{
    api_server::{ApiServer, CLUSTERS, Name, Objects, POOLS, is_deleted},
    history::Breakage,
};
use crate::simulation::{store::owner, violation::Violation};

/// How long the operator gets to take up the fleet before a history begins.
pub const WARM_UP: Duration = Duration::from_secs(2);

pub struct World {
    pub state: Mutex<State>,
    /// Counts the beginnings and ends of the operator's calls.
    pub calls: watch::Sender<u64>,
    /// Touched at each write to the API server.
    pub written: watch::Sender<()>,
}

pub struct State {
    pub origin: (Timestamp, Instant),
    pub api: ApiServer,
    pub gke: gke_emulator::Gke,
    pub rng: fastrand::Rng,
    pub faults: Faults,
    pub facts: Facts,
    pub violation: Option<Violation>,
    pub trace: bool,
}

#[derive(Default)]
pub struct Faults {
    /// Until when reads of a cluster are slow, and how slow.
    pub slow_reads: Option<(Timestamp, Duration)>,
    pub slow_api: Vec<Duration>,
    /// The checker allows for no more slow calls in a row than the operator does.
    pub last_slow_api: Option<Timestamp>,
    pub api_errors: u32,
    pub late_create: Option<Duration>,
    /// Until when project `p` cannot be reached.
    pub outage_until: Option<Timestamp>,
    pub breakage: Option<Breakage>,
}

#[derive(Default)]
pub struct Facts {
    pub capped: bool,
    /// The objects after each edit by a person.
    pub past: Vec<(Timestamp, Objects)>,
    /// The first Ready status of each object.
    pub backups: BTreeMap<Name, Value>,
    /// The uids of the GkeClusters whose status has known their cluster to run.
    pub seen_running: BTreeSet<String>,
    /// The clusters whose status was lost or put back, or that more than one object has named.
    pub disturbed: BTreeSet<String>,
    /// Those whose status was lost or put back.
    pub forgetful: BTreeSet<String>,
    /// When someone else last changed each cluster.
    pub changed_in_gke: BTreeMap<&'static str, Timestamp>,
    /// The clusters and pools, as `cluster/pool`, that a `Delete` object sent a create call for.
    pub created: BTreeSet<String>,
    pub take_overs_allowed: i32,
    /// The newest minor that a node of `dev` has run.
    pub dev_nodes: u32,
    pub last_write: Option<Timestamp>,
    /// The kinds of request that were sent.
    pub sent: BTreeSet<&'static str>,
}

impl State {
    pub fn now(&self) -> Timestamp {
        self.origin.0 + self.origin.1.elapsed()
    }

    pub fn say(&self, line: impl FnOnce() -> String) {
        // Every history begins alike.
        if self.trace && self.origin.1.elapsed() >= WARM_UP {
            println!("{:8.3}  {}", self.origin.1.elapsed().as_secs_f64(), line());
        }
    }

    pub fn judge(&mut self, verdict: Result<(), Violation>) {
        self.violation = self.violation.take().or(verdict.err());
    }

    /// The objects as they are, and as they were at any time in the last `span`.
    pub fn recent(&self, span: SignedDuration) -> impl Iterator<Item = &Objects> {
        let (past, since) = (&self.facts.past, self.now() - span);
        let first = past.iter().rposition(|(time, _)| *time <= since).unwrap_or(0);
        past[first..].iter().map(|(_, objects)| objects).chain([&self.api.objects])
    }

    /// Whether this cluster is the one that is broken for good.
    pub fn is_broken(&self, cluster: &str) -> bool {
        self.faults.breakage.is_some() && cluster.starts_with("far")
    }
}

pub fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

pub fn all<'a>(objects: &'a Objects, resource: &'a str) -> impl Iterator<Item = &'a Value> {
    objects.iter().filter(move |(name, _)| name.0 == resource).map(|(_, object)| Arc::as_ref(object))
}

/// The GkeCluster whose label the live cluster carries.
pub fn owner_of<'a>(objects: &'a Objects, live: &gke_emulator::Cluster) -> Option<&'a Value> {
    all(objects, CLUSTERS).find(|object| live.label("gke-operator-owner") == Some(&owner(name_of(object))))
}

/// The GkeNodePools of this GkeCluster that name the pool, with those that stay first.
pub fn naming<'a>(objects: &'a Objects, cluster: &Value, pool: &str) -> Vec<&'a Value> {
    let names_it =
        |object: &&Value| object["spec"]["clusterRef"]["name"] == name_of(cluster) && object["spec"]["name"] == pool;
    let mut found: Vec<_> = all(objects, POOLS).filter(names_it).collect();
    found.sort_by_key(|object| (is_deleted(object), object["metadata"]["creationTimestamp"].as_str(), name_of(object)));
    found
}

pub fn condition<'a>(object: &'a Value, type_: &str) -> &'a Value {
    let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
    conditions.find(|condition| condition["type"] == type_).unwrap_or(&Value::Null)
}

/// The minor of a version or of a spec's `version`.
pub fn minor(version: &Value) -> Option<u32> {
    version.as_str()?.split('.').nth(1)?.parse().ok()
}
