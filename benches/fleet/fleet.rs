//! The clusters that the scenarios declare, and the ways to drive them. `fleet.tf` declares the same.

use std::{net::TcpStream, sync::LazyLock, time::Duration};

use futures::{StreamExt, stream};
use kube::api::{ListParams, Patch, PatchParams};
use serde_json::{Value, json};

use crate::{
    harness::{CLUSTER, Operator, POOL, RUNTIME, Scene, cluster, condition, pool},
    measure::{Table, setting},
};

pub const FIRST_MINOR: u32 = 32;
pub const POOLS: usize = 3;
/// Requests under way at one time while a fleet is applied.
const APPLY_WIDTH: usize = 8;

#[derive(Clone, Copy)]
pub struct Fleet {
    pub clusters: usize,
    pub per_project: usize,
    /// Pre-flight and verification are on, as by default. Only `settle` is shorter.
    pub is_checked: bool,
}

impl Fleet {
    /// `BENCH_PER_PROJECT` spreads the fleet over more projects, or fewer.
    pub fn of(clusters: usize) -> Self {
        Self { clusters, per_project: setting("BENCH_PER_PROJECT", 100).max(1), is_checked: false }
    }

    pub fn name(index: usize) -> String {
        format!("c{index:04}")
    }

    pub fn projects(self) -> usize {
        self.clusters.div_ceil(self.per_project)
    }

    pub fn cluster(self, index: usize, minor: u32) -> Value {
        let project = format!("fleet-{}", index / self.per_project);
        let spec = json!({
            "project": project,
            "version": format!("1.{minor}"),
            "releaseChannel": {"channel": "REGULAR"},
            "resourceLabels": {"team": "platform"},
            "workloadIdentityConfig": {"workloadPool": format!("{project}.svc.id.goog")},
            "rollout": {"preflight": {"enabled": self.is_checked}, "verify": {"enabled": self.is_checked, "settle": "15s"}},
        });
        cluster(&Self::name(index), spec)
    }

    /// A cluster and then its pools, as one file in Git would have them.
    pub fn family(self, index: usize, minor: u32) -> Vec<Value> {
        let (cluster, config) = (Self::name(index), json!({"machineType": "n2-standard-4"}));
        let autoscaling = json!({"minNodeCount": 1, "maxNodeCount": 8});
        let specs: [_; POOLS] = [
            json!({"name": "system", "config": config, "nodeCount": 1}),
            json!({"name": "general", "config": config, "autoscaling": autoscaling}),
            json!({"name": "batch", "config": config, "autoscaling": autoscaling}),
        ];
        let pools = specs.map(|spec| pool(&cluster, &format!("{cluster}-{}", spec["name"].as_str().unwrap()), spec));
        [self.cluster(index, minor)].into_iter().chain(pools).collect()
    }

    pub fn create(self, scene: &Scene) {
        apply(scene, (0..self.clusters).flat_map(|index| self.family(index, FIRST_MINOR)));
    }

    pub fn upgrade(self, scene: &Scene, minor: u32) {
        apply(scene, (0..self.clusters).map(|index| self.cluster(index, minor)));
    }

    /// Returns once every object is Ready at this minor. It asks the emulator and then the operator's metrics,
    /// since watching the API server would take CPU from what is measured.
    #[track_caller]
    pub fn await_ready(self, table: &Table, scene: &Scene, operator: &Operator, minor: u32) {
        table.wait(&format!("control planes and pools at 1.{minor}"), self.clusters * (1 + POOLS), || {
            let gke = scene.gke();
            let pools = gke.clusters().flat_map(|cluster| &cluster.pools).map(gke_emulator::Pool::oldest_node);
            gke.clusters().map(|cluster| cluster.version).chain(pools).filter(|version| version.minor == minor).count()
        });
        table.wait("objects Ready", self.clusters * (1 + POOLS), || {
            metrics(operator).lines().filter(|line| line.ends_with(r#"type="Ready"} 1"#)).count()
        });
    }

    /// Checks, off the clock, that the API server and the emulator agree with `await_ready`.
    #[track_caller]
    pub fn confirm_ready(self, scene: &Scene) {
        for (kind, expected) in [(CLUSTER, self.clusters), (POOL, self.clusters * POOLS)] {
            let api = scene.plane.api(kind, &scene.namespace);
            let objects = RUNTIME.block_on(api.list(&ListParams::default())).unwrap();
            let ready = objects.iter().filter(|object| {
                object.data["status"]["observedGeneration"].as_i64() == object.metadata.generation
                    && condition(&object.data, "Ready")["status"] == "True"
            });
            assert_eq!(ready.count(), expected, "Ready objects of kind {kind}");
        }
        assert!(scene.gke().is_idle(), "an operation runs although all is Ready");
    }
}

fn apply(scene: &Scene, objects: impl Iterator<Item = Value>) {
    RUNTIME.block_on(stream::iter((1..).zip(objects)).for_each_concurrent(APPLY_WIDTH, async |(count, object)| {
        if count % 250 == 0 {
            eprintln!("applying object {count}");
        }
        let api = scene.plane.api(object["kind"].as_str().unwrap(), &scene.namespace);
        let name = object["metadata"]["name"].as_str().unwrap();
        let (params, patch) = (PatchParams::apply("bench"), Patch::Apply(&object));
        let answer = tokio::time::timeout(Duration::from_mins(2), api.patch(name, &params, &patch)).await;
        answer.expect("the API server does not answer").unwrap();
    }));
}

/// An operator with every default, which logs only warnings. Returns once it listens.
pub fn start_operator(table: &Table, scene: &Scene) -> Operator {
    let operator = Operator::start(scene, |command| {
        command.args(["--namespace", &scene.namespace]).env_remove("GKE_OPERATOR_DRIFT_INTERVAL");
        command.env("RUST_LOG", "warn");
    });
    table.wait("operators listening", 1, || TcpStream::connect(operator.port.address()).is_ok().into());
    operator
}

pub fn metrics(operator: &Operator) -> String {
    static CLIENT: LazyLock<reqwest::Client> =
        LazyLock::new(|| reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap());
    let url = format!("http://{}/metrics", operator.port.address());
    RUNTIME.block_on(async { CLIENT.get(url).timeout(Duration::from_mins(1)).send().await?.text().await }).unwrap()
}
