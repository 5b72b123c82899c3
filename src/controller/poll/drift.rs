//! Notices changes made in GKE at a flat cost: one list a project, which only decides whom to wake.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use tokio::{task::JoinHandle, time::MissedTickBehavior};

use super::read_cache::fingerprint;
use crate::{
    api::memory::FailureKind,
    controller::{Context, kube::cached_object::Key},
    gke::{ClusterList, Gke},
    model::{ClusterId, LiveCluster, Request},
};

/// After this many failed lists in a row, each cluster is read by itself, and reports what it finds.
const FAILURES_BORNE: u32 = 3;

pub async fn poll(context: Arc<Context>) {
    // The interval is a promise, so the list and the pass that follows must fit inside it.
    let period = context.options.drift_interval.mul_f64(0.95);
    let mut ticks = tokio::time::interval_at(tokio::time::Instant::now() + period, period);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    // A task a project, so that one that hangs delays no other. Each returns its count of failures.
    let mut tasks: HashMap<(usize, String), JoinHandle<u32>> = HashMap::new();
    loop {
        ticks.tick().await;
        let mut projects = BTreeMap::<_, Vec<_>>::new();
        for cluster in context.kube.cache.clusters() {
            let (key, id) = (Key::of(&cluster.metadata), cluster.facts.id.clone());
            if let Some(tenant) = context.tenants.find(&key.namespace, &id.project) {
                projects.entry((tenant, id.project.clone())).or_default().push((key, id));
            }
        }
        tasks.retain(|project, _| projects.contains_key(project));
        for (project, clusters) in projects {
            if tasks.get(&project).is_some_and(|task| !task.is_finished()) {
                continue;
            }
            let failures = match tasks.remove(&project) {
                Some(task) => task.await.unwrap_or(0),
                None => 0,
            };
            tasks.insert(project.clone(), tokio::spawn(check(context.clone(), project, clusters, failures)));
        }
    }
}

async fn check(
    context: Arc<Context>,
    (tenant, project): (usize, String),
    clusters: Vec<(Key, ClusterId)>,
    failures: u32,
) -> u32 {
    let (gke, queue) = (&context.tenants.get(tenant).reads, &context.kube.cache.cluster_queue);
    for (key, id) in &clusters {
        let followed = context.read_cache.lock().get(key).and_then(|reads| reads.followed_offers.clone());
        if let Some(followed) = followed {
            match gke.offers(id).await {
                Ok(offers) if offers != followed => queue.wake(key),
                Ok(_) => {}
                Err(_) => break,
            }
        }
    }
    let list: ClusterList = match gke.call(&Request::list_clusters(&project, "-")).await {
        Ok(list) => list,
        Err(failure) => {
            tracing::warn!(project, %failure, "cannot list clusters");
            if failure.kind != FailureKind::RateLimited
                && (failure.kind.stall_after().is_some() || failures + 1 >= FAILURES_BORNE)
            {
                for (key, _) in &clusters {
                    queue.wake(key);
                }
            }
            return failures + 1;
        }
    };
    let listed: HashMap<_, _> =
        (list.clusters.iter().filter_map(|cluster| serde_json::from_str::<LiveCluster>(cluster.get()).ok()))
            .map(|live| ((live.text("location").to_owned(), live.text("name").to_owned()), fingerprint(Some(&live))))
            .collect();
    let mut read_cache = context.read_cache.lock();
    for (key, id) in clusters {
        let Some(reads) = read_cache.get_mut(&key) else { continue };
        let found = listed.get(&(id.location, id.name)).copied();
        let holes = found.is_none() && !list.missing_zones.is_empty();
        if reads.note_listed(found.unwrap_or_else(|| fingerprint(None)), holes) {
            reads.progress = None;
            queue.wake(&key);
        }
    }
    0
}
