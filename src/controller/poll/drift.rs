//! Notices changes made in GKE at a flat cost: one list a project, which only decides whom to wake.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Duration,
};

use tokio::{task::JoinHandle, time::MissedTickBehavior};

use super::{fingerprint::fingerprint, read_cache::ReadCache};
use crate::{
    api::memory::FailureKind,
    controller::{
        fleet::tenants::Tenants,
        kube::{cache::Cache, cached_object::Key},
    },
    gke::{ClusterList, Gke},
    model::{ClusterId, LiveCluster, Request},
};

/// After this many failed lists in a row, each cluster is read by itself, and reports what it finds.
const MAX_FAILURES: u32 = 3;

pub struct DriftPoller {
    cache: Arc<Cache>,
    tenants: Arc<Tenants>,
    reads: Arc<ReadCache>,
    interval: Duration,
}

impl DriftPoller {
    pub fn new(cache: Arc<Cache>, tenants: Arc<Tenants>, reads: Arc<ReadCache>, interval: Duration) -> Arc<Self> {
        Arc::new(Self { cache, tenants, reads, interval })
    }

    pub async fn run(self: Arc<Self>) {
        // Drift must be seen within the interval, so the list and the reconcile that follows have to fit inside it.
        let period = self.interval.mul_f64(0.95);
        let mut ticks = tokio::time::interval_at(tokio::time::Instant::now() + period, period);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        // A task a project, so that one that hangs delays no other. Each returns its count of failures.
        let mut tasks: HashMap<(usize, String), JoinHandle<u32>> = HashMap::new();
        loop {
            ticks.tick().await;
            let projects = self.projects();
            tasks.retain(|project, _| projects.contains_key(project));
            for (project, clusters) in projects {
                if tasks.get(&project).is_some_and(|task| !task.is_finished()) {
                    continue;
                }
                let failures = match tasks.remove(&project) {
                    Some(task) => task.await.unwrap_or(0),
                    None => 0,
                };
                tasks.insert(project.clone(), tokio::spawn(self.clone().check(project, clusters, failures)));
            }
        }
    }

    /// The clusters, by tenant and project.
    fn projects(&self) -> BTreeMap<(usize, String), Vec<(Key, ClusterId)>> {
        let mut projects = BTreeMap::<_, Vec<_>>::new();
        for cluster in self.cache.clusters() {
            let (key, id) = (Key::of(&cluster.metadata), cluster.facts.id.clone());
            if let Some(tenant) = self.tenants.find(&key.namespace, &id.project) {
                projects.entry((tenant, id.project.clone())).or_default().push((key, id));
            }
        }
        projects
    }

    async fn check(
        self: Arc<Self>,
        (tenant, project): (usize, String),
        clusters: Vec<(Key, ClusterId)>,
        failures: u32,
    ) -> u32 {
        let (gke, queue) = (&self.tenants.get(tenant).reads, &self.cache.cluster_queue);
        for (key, id) in &clusters {
            if let Some(followed) = self.reads.followed_versions(key) {
                match gke.versions(id).await {
                    Ok(versions) if versions != followed => queue.wake(key),
                    Ok(_) => {}
                    Err(_) => break,
                }
            }
        }
        let list: ClusterList = match gke.call(&Request::list_clusters(&project, "-")).await {
            Ok(list) => list,
            Err(failure) => {
                tracing::warn!(project, %failure, "cannot list clusters");
                let is_lasting = failure.kind.stall_after().is_some() || failures + 1 >= MAX_FAILURES;
                if is_lasting && failure.kind != FailureKind::RateLimited {
                    clusters.iter().for_each(|(key, _)| queue.wake(key));
                }
                return failures + 1;
            }
        };
        let listed: HashMap<_, _> = (list
            .clusters
            .iter()
            .filter_map(|cluster| serde_json::from_str::<LiveCluster>(cluster.get()).ok()))
        .map(|live| ((live.text("location").to_owned(), live.text("name").to_owned()), fingerprint(Some(&live))))
        .collect();
        for (key, id) in clusters {
            let found = listed.get(&(id.location, id.name)).copied();
            let incomplete = found.is_none() && !list.missing_zones.is_empty();
            if self.reads.note_listed(&key, found.unwrap_or_else(|| fingerprint(None)), incomplete) {
                queue.wake(&key);
            }
        }
        0
    }
}
