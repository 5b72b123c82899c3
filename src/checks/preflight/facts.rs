//! What the checks share: the cluster, the path, and which workloads the path will move.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::apps::{self, App};
use crate::model::{
    LiveCluster, UpgradePath,
    evidence::ApiUse,
    inspection::{Details, Inspection, Volume, Webhook},
    workloads::{Node, Shape, Snapshot},
};

pub struct Facts<'a> {
    pub live: &'a LiveCluster,
    pub path: &'a UpgradePath,
    pub inspection: &'a Inspection,
    pub removed_apis: &'a BTreeMap<String, ApiUse>,
    pub now: Timestamp,
    /// `None` if the cluster could not be read. It then has no apps either.
    pub snapshot: Option<&'a Snapshot>,
    pub details: Option<&'a Details>,
    /// All but GKE's own.
    pub apps: Vec<App<'a>>,
    pub add_ons: Vec<App<'a>>,
}

impl<'a> Facts<'a> {
    pub fn new(
        live: &'a LiveCluster,
        path: &'a UpgradePath,
        inspection: &'a Inspection,
        removed_apis: &'a BTreeMap<String, ApiUse>,
        now: Timestamp,
    ) -> Self {
        let inside = inspection.inside.as_ref().ok();
        let apps = inside.map(|(snapshot, details)| apps::find(snapshot, details, live, path)).unwrap_or_default();
        let (add_ons, apps) = apps.into_iter().partition(App::is_gkes);
        let (snapshot, details) = inside.map(|(snapshot, details)| (snapshot, details)).unzip();
        Self { live, path, inspection, removed_apis, now, snapshot, details, apps, add_ons }
    }

    /// The apps that the path evicts pods of. A DaemonSet's pods go with their node.
    pub fn evicted(&self) -> impl Iterator<Item = &App<'a>> {
        self.apps.iter().filter(|app| app.workload.shape != Shape::Daemons && app.evictions().next().is_some())
    }

    pub fn nodes_of(&self, pool: &'a str) -> impl Iterator<Item = &'a Node> + use<'a> {
        self.snapshot.into_iter().flat_map(|snapshot| &snapshot.nodes).filter(move |node| node.pool == pool)
    }

    /// Those that are not GKE's, and refuse what they cover while they cannot be reached.
    pub fn closed_webhooks(&self) -> impl Iterator<Item = &'a Webhook> + use<'a> {
        let is_gkes = |webhook: &Webhook| {
            webhook.service.as_ref().is_some_and(|(namespace, _)| apps::is_reserved_for_gke(namespace))
        };
        let all = self.details.into_iter().flat_map(|details| &details.webhooks);
        all.filter(move |webhook| webhook.fails_closed && !is_gkes(webhook))
    }

    pub fn volume(&self, app: &App, claim: &str) -> Option<&'a Volume> {
        self.details?.volumes.as_ref().ok()?.get(&format!("{}/{claim}", app.namespace()))
    }

    pub fn cluster_object(&self) -> String {
        format!("cluster/{}", self.live.text("name"))
    }
}
