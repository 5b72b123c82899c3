//! Follows running operations, so that no reconcile has to wait for one.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use futures::future::try_join_all;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::{sync::Notify, task::JoinSet, time::Instant};

use super::read_cache::ReadCache;
use crate::{
    controller::{
        clock::Clock,
        fleet::{concurrency::ConcurrencyLimiter, tenants::Tenants},
        kube::{cache::Cache, cached_object::Key},
        supervisor::contain,
    },
    gke::Gke,
    model::{ClusterId, Failure, Operation, Request},
};

const TICK: Duration = Duration::from_millis(200);
/// With this many clusters busy in a location, one list costs less than asking for each operation.
const LIST_FROM: usize = 8;
/// After this many polls in a row have failed, a reconcile takes over, and reports why.
const MAX_FAILURES: u32 = 5;

pub struct OperationPoller {
    cache: Arc<Cache>,
    tenants: Arc<Tenants>,
    reads: Arc<ReadCache>,
    clock: Clock,
    watches: Mutex<BTreeMap<Key, Watch>>,
    added: Notify,
    /// Each poll that is out holds buffers, and over HTTP/1 a connection.
    limiter: ConcurrencyLimiter,
}

struct Watch {
    tenant: usize,
    id: ClusterId,
    /// As the last reconcile saw them.
    operations: Vec<Operation>,
    reported: Instant,
    /// `None` while a poll is out.
    due: Option<Instant>,
    /// Polls in a row that failed.
    failures: u32,
}

impl Watch {
    /// The age of the youngest operation.
    fn age(&self, now: Timestamp) -> Duration {
        let start = self.operations.iter().filter_map(|operation| operation.start).max();
        start.and_then(|start| now.duration_since(start).try_into().ok()).unwrap_or_default()
    }

    fn interval(&self, now: Timestamp) -> Duration {
        Duration::from_millis(match self.age(now).as_secs() {
            0..5 => 500,
            5..120 => 800,
            _ => 3500,
        })
    }
}

impl OperationPoller {
    pub fn new(cache: Arc<Cache>, tenants: Arc<Tenants>, reads: Arc<ReadCache>, clock: Clock) -> Arc<Self> {
        let limiter = ConcurrencyLimiter::new();
        Arc::new(Self { cache, tenants, reads, clock, watches: Mutex::default(), added: Notify::new(), limiter })
    }

    pub fn follow(&self, key: &Key, tenant: usize, id: &ClusterId, operations: Vec<Operation>) {
        if !operations.is_empty() {
            let mut watch =
                Watch { tenant, id: id.clone(), operations, reported: Instant::now(), due: None, failures: 0 };
            watch.due = Some(watch.reported + watch.interval((self.clock)()));
            self.watches.lock().insert(key.clone(), watch);
            self.added.notify_one();
        }
    }

    pub fn forget(&self, key: &Key) {
        self.watches.lock().remove(key);
    }

    pub async fn run(self: Arc<Self>) {
        let mut polls = JoinSet::new();
        loop {
            while polls.try_join_next().is_some() {}
            if self.watches.lock().is_empty() {
                self.added.notified().await;
            }
            tokio::time::sleep(TICK).await;
            let now = Instant::now();
            let mut watches = self.watches.lock();
            let mut locations = BTreeMap::<_, Vec<_>>::new();
            for (key, watch) in watches.iter_mut() {
                locations.entry((watch.tenant, watch.id.location_path())).or_default().push((key, watch));
            }
            let is_due = |watch: &Watch| watch.due.is_some_and(|due| due <= now);
            // Each poll is a task of its own, so that one that hangs delays no other.
            for ((tenant, location), group) in locations {
                if group.len() < LIST_FROM {
                    for (key, watch) in group.into_iter().filter(|(_, watch)| is_due(watch)) {
                        watch.due = None;
                        let reads =
                            watch.operations.iter().map(|operation| Request::get_operation(&watch.id, &operation.name));
                        polls.spawn(self.clone().poll_each((tenant, location.clone()), key.clone(), reads.collect()));
                    }
                } else if group.iter().any(|(_, watch)| is_due(watch)) {
                    // The list serves all that have no poll out, due or not.
                    let polled = group
                        .into_iter()
                        .filter(|(_, watch)| watch.failures == 0 || is_due(watch))
                        .filter_map(|(key, watch)| watch.due.take().map(|_| (key.clone(), watch.id.clone())));
                    polls.spawn(self.clone().poll_list(tenant, polled.collect()));
                }
            }
        }
    }

    async fn poll_each(self: Arc<Self>, (tenant, location): (usize, String), key: Key, requests: Vec<Request>) {
        let slot = self.limiter.take(&location).await;
        let mut reads = Vec::new();
        for request in &requests {
            reads.push(self.tenants.get(tenant).reads.call(request));
        }
        self.handle(&key, slot.wait_for(contain(try_join_all(reads))).await);
    }

    /// For clusters of one location.
    async fn poll_list(self: Arc<Self>, tenant: usize, clusters: Vec<(Key, ClusterId)>) {
        let list = contain(self.tenants.get(tenant).reads.all_operations(&clusters[0].1)).await;
        for (key, id) in &clusters {
            self.handle(key, list.clone().map(|list| list?.running_in(&id.name)));
        }
    }

    /// Wakes the cluster if one of its operations has ended or made progress, or could not be read.
    fn handle(&self, key: &Key, answer: Option<Result<Vec<Operation>, Failure>>) {
        let now = (self.clock)();
        let mut watches = self.watches.lock();
        // A reconcile may have replaced the watch meanwhile.
        let Some(watch) = watches.get_mut(key).filter(|watch| watch.due.is_none()) else { return };
        if let Some(Err(failure)) = &answer {
            // A reconcile would only make more calls of an API that is overloaded or down.
            watch.failures += 1;
            if failure.kind.stall_after().is_none() && watch.failures < MAX_FAILURES {
                let asked = failure.retry_after.unwrap_or_default().unsigned_abs();
                watch.due = Some(Instant::now() + (watch.interval(now) * (1 << watch.failures)).max(asked));
                return;
            }
        }
        watch.failures = 0;
        let still_running = |fresh: &Vec<Operation>| {
            fresh.len() == watch.operations.len()
                && fresh.iter().all(|operation| {
                    !operation.is_done() && watch.operations.iter().any(|known| known.name == operation.name)
                })
        };
        let running = answer.and_then(Result::ok).filter(still_running);
        if let Some(fresh) = &running {
            let moved = fresh.iter().any(|operation| {
                watch
                    .operations
                    .iter()
                    .any(|known| known.name == operation.name && known.progress != operation.progress)
            });
            // Progress costs a read and a status write, so a long operation reports it less often.
            let pause = (watch.age(now) / 2).clamp(Duration::from_secs(1), Duration::from_secs(30));
            // A reconcile must see a cancel while it lasts: the operation's end may not show it.
            let is_news = |operation: &Operation| {
                watch.operations.iter().any(|known| known.name == operation.name && known.state != operation.state)
            };
            if !fresh.iter().any(is_news) && (!moved || watch.reported.elapsed() < pause) {
                watch.due = Some(Instant::now() + watch.interval(now));
                return;
            }
        }
        watches.remove(key);
        self.reads.set_progress(key, running);
        self.cache.cluster_queue.wake(key);
    }
}
