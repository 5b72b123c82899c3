//! Notices changes made in GKE at a flat cost: one list a project, which only decides whom to wake.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Duration,
};

use futures::future::join_all;
use tokio::{task::JoinSet, time::MissedTickBehavior};

use super::{fingerprint::fingerprint, read_cache::ReadCache};
use crate::{
    api::memory::FailureKind,
    controller::{
        fleet::tenants::Tenants,
        kube::{cache::Cache, cached_object::Key},
        supervisor::contain,
    },
    gke::{ClusterList, Gke},
    model::{ClusterId, LiveCluster, Request},
};

/// After this many failed lists in a row, each cluster is read by itself, and reports what it finds.
const MAX_FAILURES: u32 = 3;

/// A tenant's position, and one of its projects.
type Project = (usize, String);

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
        // A task a project, so that one that hangs delays no other.
        let (mut lists, mut version_checks) = (JoinSet::new(), JoinSet::new());
        // Each project's failed lists in a row, or `None` while a list is out.
        let mut failures: BTreeMap<Project, Option<u32>> = BTreeMap::new();
        loop {
            ticks.tick().await;
            self.cache.wake_overwritten();
            while version_checks.try_join_next().is_some() {}
            while let Some(ended) = lists.try_join_next() {
                failures.extend(ended.ok());
            }
            let projects = self.projects();
            failures.retain(|project, _| projects.contains_key(project));
            for (project, clusters) in projects {
                let Some(count) = failures.insert(project.clone(), None).unwrap_or(Some(0)) else { continue };
                version_checks.spawn(self.clone().check_versions(project.0, clusters.clone()));
                let poller = self.clone();
                lists.spawn(async move {
                    let listed = contain(poller.check(&project, clusters, count + 1)).await;
                    (project, Some(if listed == Some(true) { 0 } else { count + 1 }))
                });
            }
        }
    }

    /// All at once, so that a region that hangs delays no other. The clusters of a location share one read.
    async fn check_versions(self: Arc<Self>, tenant: usize, clusters: Vec<(Key, ClusterId)>) {
        let mut checks = Vec::new();
        for (key, id) in &clusters {
            let (poller, Some(followed)) = (&self, self.reads.followed_versions(key)) else { continue };
            checks.push(async move {
                if poller.tenants.get(tenant).reads.versions(id).await.is_ok_and(|versions| versions != followed) {
                    poller.cache.cluster_queue.wake(key);
                }
            });
        }
        join_all(checks).await;
    }

    /// The clusters, by tenant and project.
    fn projects(&self) -> BTreeMap<Project, Vec<(Key, ClusterId)>> {
        let mut projects = BTreeMap::<_, Vec<_>>::new();
        for cluster in self.cache.clusters() {
            let (key, id) = (Key::of(&cluster.metadata), cluster.facts.id.clone());
            if let Some(tenant) = self.tenants.find(&key.namespace, &id.project) {
                projects.entry((tenant, id.project.clone())).or_default().push((key, id));
            }
        }
        projects
    }

    /// Returns whether the list could be read. `tries` counts this one, and the failed ones straight before it.
    async fn check(&self, (tenant, project): &Project, clusters: Vec<(Key, ClusterId)>, tries: u32) -> bool {
        let (gke, queue) = (&self.tenants.get(*tenant).reads, &self.cache.cluster_queue);
        let list: ClusterList = match gke.call(&Request::list_clusters(project, "-")).await {
            Ok(list) => list,
            Err(failure) => {
                tracing::warn!(project, %failure, "cannot list clusters");
                let reads_each = match failure.kind {
                    // Reading each cluster adds to the load, but without it no status would be true for long.
                    FailureKind::RateLimited => tries.is_multiple_of(MAX_FAILURES),
                    kind => kind.stall_after().is_some() || tries >= MAX_FAILURES,
                };
                clusters.iter().filter(|_| reads_each).for_each(|(key, _)| queue.wake(key));
                return false;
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
        true
    }
}
