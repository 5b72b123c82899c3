//! Notices changes made in GKE at a flat cost: one list a project, which only decides whom to wake.

use std::{
    collections::{BTreeMap, HashMap},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::Arc,
    time::Duration,
};

use futures::future::join_all;
use tokio::task::JoinSet;

use super::{fingerprint::fingerprint, read_cache::ReadCache};
use crate::{
    controller::{
        fleet::tenants::Tenants,
        kube::{cache::Cache, cached_object::Key},
        supervisor::contain,
    },
    gke::{ClusterList, Gke},
    model::{ClusterId, FailureKind, LiveCluster, Request},
};

/// After this many failed lists in a row, each cluster is read by itself, and reports what it finds.
const MAX_FAILURES: u32 = 3;
const MAX_TICKS: u32 = 60;

/// A tenant's position, and one of its projects.
type Project = (usize, String);

#[derive(Default)]
struct ListState {
    /// In a row, with the list that is out.
    failures: u32,
    /// The last list, by a hash of each cluster's text. Most of a list is as it was, and need not be parsed again.
    clusters: HashMap<u64, Listed>,
}

struct Listed {
    location: String,
    name: String,
    fingerprint: u64,
}

fn hash(text: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(text)
}

fn tick_of(project: &str, ticks: u32) -> u32 {
    u32::try_from(hash(project) % u64::from(ticks)).unwrap_or(0)
}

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
        // Each project has one tick of the period, so that many projects make no burst of calls.
        let count = u32::try_from(period.as_secs()).unwrap_or(u32::MAX).clamp(1, MAX_TICKS);
        let mut ticks = tokio::time::interval_at(tokio::time::Instant::now() + period / count, period / count);

        // A task a project, so that one that hangs delays no other.
        let (mut lists, mut version_checks) = (JoinSet::new(), JoinSet::new());
        // `None` while a list is out.
        let mut states: BTreeMap<Project, Option<ListState>> = BTreeMap::new();
        for tick in (0..count).cycle() {
            ticks.tick().await;
            if tick == 0 {
                self.cache.wake_overwritten();
            }
            while version_checks.try_join_next().is_some() {}
            while let Some(ended) = lists.try_join_next() {
                states.extend(ended.ok());
            }
            let is_due = |project: &str| tick_of(project, count) == tick;
            let projects = self.projects(is_due);
            states.retain(|project, _| !is_due(&project.1) || projects.contains_key(project));
            for (project, clusters) in projects {
                let Some(mut state) = states.insert(project.clone(), None).unwrap_or(Some(ListState::default())) else {
                    continue;
                };
                if clusters.iter().any(|(key, _)| self.reads.followed_versions(key).is_some()) {
                    version_checks.spawn(self.clone().check_versions(project.0, clusters.clone()));
                }
                let poller = self.clone();
                lists.spawn(async move {
                    state.failures += 1;
                    contain(poller.check(&project, clusters, &mut state)).await;
                    (project, Some(state))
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

    /// The clusters of the projects that are due, by tenant and project.
    fn projects(&self, is_due: impl Fn(&str) -> bool) -> BTreeMap<Project, Vec<(Key, ClusterId)>> {
        let mut projects = BTreeMap::<_, Vec<_>>::new();
        for cluster in self.cache.clusters().into_iter().filter(|cluster| is_due(&cluster.facts.id.project)) {
            let (key, id) = (Key::of(&cluster.metadata), cluster.facts.id.clone());
            if let Some(tenant) = self.tenants.find(&key.namespace, &id.project) {
                projects.entry((tenant, id.project.clone())).or_default().push((key, id));
            }
        }
        projects
    }

    async fn check(&self, (tenant, project): &Project, clusters: Vec<(Key, ClusterId)>, state: &mut ListState) {
        let (gke, queue) = (&self.tenants.get(*tenant).reads, &self.cache.cluster_queue);
        let list: ClusterList = match gke.call(&Request::list_clusters(project, "-")).await {
            Ok(list) => list,
            Err(failure) => {
                tracing::warn!(project, %failure, "cannot list clusters");
                let reads_each = match failure.kind {
                    // Reading each cluster adds to the load, but without it no status would be true for long.
                    FailureKind::RateLimited => state.failures.is_multiple_of(MAX_FAILURES),
                    kind => kind.stall_after().is_some() || state.failures >= MAX_FAILURES,
                };
                if reads_each {
                    for (key, _) in &clusters {
                        queue.wake(key);
                    }
                }
                return;
            }
        };
        let mut earlier = std::mem::take(state).clusters;
        let parse = |text: &str| {
            let live = serde_json::from_str::<LiveCluster>(text).ok()?;
            let [location, name] = ["location", "name"].map(|field| live.text(field).to_owned());
            Some(Listed { location, name, fingerprint: fingerprint(Some(&live)) })
        };
        for text in list.clusters.iter().map(|cluster| cluster.get()) {
            let hash = hash(text);
            state.clusters.extend(earlier.remove(&hash).or_else(|| parse(text)).map(|listed| (hash, listed)));
        }
        let listed: HashMap<_, _> =
            state.clusters.values().map(|cluster| ((&cluster.location, &cluster.name), cluster.fingerprint)).collect();
        for (key, id) in clusters {
            let found = listed.get(&(&id.location, &id.name)).copied();
            let incomplete = found.is_none() && !list.missing_zones.is_empty();
            if self.reads.note_listed(&key, found.unwrap_or_else(|| fingerprint(None)), incomplete) {
                queue.wake(&key);
            }
        }
    }
}
