//! The real planner against the emulator's core, with one cluster and one pool.

use gke_emulator::{Config, Gke};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::object;
use crate::{
    api::{GkeCluster, GkeNodePool},
    model::{ClusterObjects, Desired, Installation, Observed, Request},
    plan::{self, Plan, memory::Memory},
    settings::{Kind, OWNER_LABEL, Object, path},
};

/// A field that GKE has and our schema lacks.
pub const FUTURE: &str = "futureField";

pub struct Bench {
    pub gke: Gke,
    kind: Kind,
    memory: Memory,
}

impl Bench {
    /// A running cluster and pool, of which `kind` has these settings.
    pub fn new(kind: Kind, settings: Object) -> Self {
        let (mut cluster, mut pool) = match kind {
            Kind::Cluster => (settings, Object::new()),
            Kind::Pool => (object(json!({"workloadIdentityConfig": {"workloadPool": "acme.svc.id.goog"}})), settings),
        };
        pool.insert("name".to_owned(), "p".into());
        cluster.extend(object(json!({"name": "c", "nodePools": [pool]})));
        path::set(
            &mut cluster,
            &format!("resourceLabels.{OWNER_LABEL}"),
            Installation::default().owner("n", "c").into(),
        );
        let mut gke = Gke::new(Config { future_names: vec![FUTURE.to_owned()], ..Config::synthetic() });
        gke.advance("2030-01-01T00:00:00Z".parse::<Timestamp>().unwrap());
        gke.seed_cluster("acme", "us-east4", cluster.into()).unwrap();
        Self { gke, kind, memory: Memory::default() }
    }

    pub fn live(&self) -> Object {
        let live = match self.kind {
            Kind::Cluster => self.gke.cluster_json("c"),
            Kind::Pool => self.gke.pool_json("c", "p"),
        };
        object(live.unwrap())
    }

    /// Takes steps until none may start, and returns the last plan.
    pub fn apply(&mut self, settings: &Object) -> Plan {
        let desired = self.desired(settings);
        let id = &desired.cluster.id;
        for _ in 0..10 {
            let operations = self.send(&Request::list_operations(id))["operations"].take();
            let mut observed = Observed {
                operations: serde_json::from_value::<Option<_>>(operations).unwrap().unwrap_or_default(),
                cluster: serde_json::from_value(self.send(&Request::get_cluster(id))).unwrap(),
                ..Observed::default()
            };
            let now = self.gke.now();
            if plan::required_reads(&desired, &observed, &self.memory, now).versions {
                observed.versions = serde_json::from_value(self.send(&Request::server_config(id))).unwrap();
            }
            let plan = plan::plan(&desired, &observed, &self.memory, now);
            self.memory = plan.memory.clone();
            let Some(step) = plan.startable().next().cloned() else { return plan };
            plan::memory::record_intent(&mut self.memory, &step, &observed, now);
            let answer = self.send(&step.request);
            let Some(operation) = answer["name"].as_str() else { return plan };
            plan::memory::record_answer(&mut self.memory, &step, Ok(Some(operation)), id, now);
            while let Some(next) = self.gke.next_event_time() {
                self.gke.advance(next);
            }
        }
        panic!("{settings:?} is never reached");
    }

    fn desired(&self, settings: &Object) -> Desired {
        let manifest = |name: &str, kind: Kind, own: Value| {
            let mut spec = object(own);
            spec.extend(settings.clone().into_iter().filter(|_| kind == self.kind));
            json!({"metadata": {"namespace": "n", "name": name}, "spec": spec})
        };
        let rollout =
            json!({"maintenancePolicy": "Ignore", "preflight": {"enabled": false}, "verify": {"enabled": false}});
        let own = json!({"project": "acme", "location": "us-east4", "rollout": rollout});
        let cluster: GkeCluster = serde_json::from_value(manifest("c", Kind::Cluster, own)).unwrap();
        let mut pool = manifest("p", Kind::Pool, json!({"clusterRef": {"name": "c"}}));
        pool["status"] = json!({"claimed": true});
        let pool: GkeNodePool = serde_json::from_value(pool).unwrap();
        let pools = if self.kind == Kind::Pool { vec![pool.into()] } else { Vec::new() };
        Desired::new(&ClusterObjects { cluster: cluster.into(), pools }, &Installation::default())
    }

    fn send(&mut self, request: &Request) -> Value {
        self.gke.handle(self.gke.now(), request.into()).body
    }
}
