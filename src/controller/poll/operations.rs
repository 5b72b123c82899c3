//! Follows running operations, so that no pass has to wait for one.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use futures::future::try_join_all;
use jiff::Timestamp;
use tokio::time::Instant;

use crate::{
    controller::{Context, kube::cached_object::Key},
    gke::Gke,
    model::{ClusterId, Operation, Request},
};

const TICK: Duration = Duration::from_millis(200);
/// With this many clusters busy in a location, one list costs less than asking for each operation.
const LIST_FROM: usize = 8;

#[derive(Default)]
pub struct OperationPoller(Mutex<HashMap<Key, Watch>>);

struct Watch {
    tenant: usize,
    id: ClusterId,
    /// As the last pass saw them.
    operations: Vec<Operation>,
    reported: Instant,
    /// `None` while a poll is out.
    due: Option<Instant>,
}

impl Watch {
    /// Of the youngest operation.
    fn age(&self) -> Duration {
        let start = self.operations.iter().filter_map(|operation| operation.start).max();
        start.and_then(|start| Timestamp::now().duration_since(start).try_into().ok()).unwrap_or_default()
    }

    fn interval(&self) -> Duration {
        Duration::from_millis(match self.age().as_secs() {
            0..5 => 500,
            5..120 => 800,
            _ => 3500,
        })
    }
}

impl OperationPoller {
    fn lock(&self) -> MutexGuard<'_, HashMap<Key, Watch>> {
        self.0.lock().expect("no holder panics")
    }

    pub fn follow(&self, key: &Key, tenant: usize, id: &ClusterId, operations: Vec<Operation>) {
        if !operations.is_empty() {
            let mut watch = Watch { tenant, id: id.clone(), operations, reported: Instant::now(), due: None };
            watch.due = Some(watch.reported + watch.interval());
            self.lock().insert(key.clone(), watch);
        }
    }

    pub fn forget(&self, key: &Key) {
        self.lock().remove(key);
    }
}

pub async fn poll(context: Arc<Context>) {
    loop {
        tokio::time::sleep(TICK).await;
        let now = Instant::now();
        let mut watches = context.operation_poller.lock();
        let mut locations = BTreeMap::<_, Vec<_>>::new();
        for (key, watch) in watches.iter_mut() {
            locations.entry((watch.tenant, watch.id.location_path())).or_default().push((key, watch));
        }
        let is_due = |watch: &Watch| watch.due.is_some_and(|due| due <= now);
        // Each poll is a task of its own, so that one that hangs delays no other.
        for ((tenant, _), group) in locations {
            if group.len() < LIST_FROM {
                for (key, watch) in group.into_iter().filter(|(_, watch)| is_due(watch)) {
                    watch.due = None;
                    let reads = watch.operations.iter().map(|it| Request::get_operation(&watch.id, &it.name));
                    tokio::spawn(poll_each(context.clone(), tenant, key.clone(), reads.collect()));
                }
            } else if group.iter().any(|(_, watch)| is_due(watch)) {
                // The list serves all that have no poll out, due or not.
                let polled = group
                    .into_iter()
                    .filter_map(|(key, watch)| watch.due.take().map(|_| (key.clone(), watch.id.clone())));
                tokio::spawn(poll_list(context.clone(), tenant, polled.collect()));
            }
        }
    }
}

async fn poll_each(context: Arc<Context>, tenant: usize, key: Key, requests: Vec<Request>) {
    let mut reads = Vec::new();
    for request in &requests {
        reads.push(context.tenants.get(tenant).reads.call(request));
    }
    take_in(&context, &key, try_join_all(reads).await.ok());
}

/// For clusters of one location.
async fn poll_list(context: Arc<Context>, tenant: usize, clusters: Vec<(Key, ClusterId)>) {
    let list = context.tenants.get(tenant).reads.all_operations(&clusters[0].1).await.ok();
    for (key, id) in &clusters {
        let running = |all: &[Operation]| all.iter().filter(|it| !it.done && it.cluster == id.name).cloned().collect();
        take_in(&context, key, list.as_deref().map(running));
    }
}

/// Wakes the cluster if its operations have news, or could not be read.
fn take_in(context: &Context, key: &Key, answer: Option<Vec<Operation>>) {
    let mut watches = context.operation_poller.lock();
    // A pass may have replaced the watch meanwhile.
    let Some(watch) = watches.get_mut(key).filter(|watch| watch.due.is_none()) else { return };
    let still_running = |fresh: &Vec<Operation>| {
        fresh.len() == watch.operations.len()
            && fresh.iter().all(|it| !it.done && watch.operations.iter().any(|known| known.name == it.name))
    };
    // If a poll fails, a pass takes over: it reports the failure, and backs off.
    let running = answer.filter(still_running);
    if let Some(fresh) = &running {
        let moved = fresh
            .iter()
            .any(|it| watch.operations.iter().any(|known| known.name == it.name && known.progress != it.progress));
        // Progress costs a read and a status write, so a long operation reports it less often.
        let pause = (watch.age() / 2).clamp(Duration::from_secs(1), Duration::from_secs(30));
        if !moved || watch.reported.elapsed() < pause {
            watch.due = Some(Instant::now() + watch.interval());
            return;
        }
    }
    watches.remove(key);
    context.read_cache.with(key, |reads| reads.progress = running);
    context.kube.cache.cluster_queue.wake(key);
}
