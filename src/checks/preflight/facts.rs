//! What the checks share: the cluster, the path, and which workloads the path will move.

use std::collections::{BTreeMap, HashMap};

use crate::model::{
    LiveCluster, UpgradePath,
    evidence::ApiUse,
    inspection::{Details, Inspection},
    workloads::{Node, Pod, PodSpec, Snapshot},
};

pub struct Facts<'a> {
    pub live: &'a LiveCluster,
    pub path: &'a UpgradePath,
    pub inspection: &'a Inspection,
    pub removed_apis: &'a BTreeMap<String, ApiUse>,
    /// `None` if the cluster could not be read. It then has no apps either.
    pub snapshot: Option<&'a Snapshot>,
    pub details: Option<&'a Details>,
    /// Those outside GKE's own namespaces.
    pub apps: Vec<App<'a>>,
}

/// A Deployment with all its ReplicaSets, any other controller, or a pod that has none.
pub struct App<'a> {
    pub kind: &'a str,
    /// `namespace/name`.
    pub object: &'a str,
    /// `None` for a controller whose replicas are not read.
    pub desired: Option<usize>,
    /// Those that are not ending.
    pub pods: Vec<&'a Pod>,
    /// Those of them on nodes that the path drains.
    pub drained: Vec<(&'a Pod, &'a Node)>,
}

pub fn is_gkes_namespace(namespace: &str) -> bool {
    const OWN: [&str; 9] = [
        "kube-system",
        "kube-public",
        "kube-node-lease",
        "gke-system",
        "gke-connect",
        "gke-mcs",
        "gke-gmp-system",
        "gmp-system",
        "gmp-public",
    ];
    OWN.contains(&namespace) || namespace.starts_with("gke-managed-")
}

impl<'a> Facts<'a> {
    pub fn new(
        live: &'a LiveCluster,
        path: &'a UpgradePath,
        inspection: &'a Inspection,
        removed_apis: &'a BTreeMap<String, ApiUse>,
    ) -> Self {
        let (snapshot, details) =
            inspection.inside.as_ref().ok().map(|(snapshot, details)| (snapshot, details)).unzip();
        let apps = snapshot.map(|snapshot| apps(snapshot, path)).unwrap_or_default();
        Self { live, path, inspection, removed_apis, snapshot, details, apps }
    }

    /// The apps that a drain evicts pods of. A DaemonSet's pods go with their node.
    pub fn evicted(&self) -> impl Iterator<Item = &App<'a>> {
        self.apps.iter().filter(|app| app.kind != "DaemonSet" && !app.drained.is_empty())
    }

    pub fn nodes_of(&self, pool: &'a str) -> impl Iterator<Item = &'a Node> + use<'a> {
        self.snapshot.into_iter().flat_map(|snapshot| &snapshot.nodes).filter(move |node| node.pool == pool)
    }

    pub fn cluster_object(&self) -> String {
        format!("cluster/{}", self.live.text("name"))
    }
}

impl<'a> App<'a> {
    pub fn namespace(&self) -> &'a str {
        self.object.split('/').next().unwrap_or_default()
    }

    pub fn drained_specs(&self) -> impl Iterator<Item = (&'a PodSpec, &'a Node)> {
        self.drained.iter().filter_map(|(pod, node)| Some((pod.spec.as_deref()?, *node)))
    }
}

fn apps<'a>(snapshot: &'a Snapshot, path: &UpgradePath) -> Vec<App<'a>> {
    let drained = snapshot.nodes.iter().filter(|node| path.drains(&node.pool));
    let drained: HashMap<_, _> = drained.map(|node| (node.id, node)).collect();
    let mut apps = BTreeMap::new();
    for workload in &snapshot.workloads {
        let (kind, object) = workload.name.split_once(' ').unwrap_or_default();
        let app = App { kind, object, desired: None, pods: Vec::new(), drained: Vec::new() };
        let app = apps.entry(&workload.name).or_insert(app);
        app.desired = app.desired.into_iter().chain(workload.desired).reduce(usize::saturating_add);
        for pod in workload.pods.iter().filter(|pod| pod.is_live()) {
            app.pods.push(pod);
            app.drained.extend(pod.node.and_then(|id| drained.get(&id)).map(|node| (pod, *node)));
        }
    }
    apps.into_values().filter(|app| !is_gkes_namespace(app.namespace())).collect()
}
