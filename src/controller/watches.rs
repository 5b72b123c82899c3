//! The clusters whose workloads are being watched, and their queries. A reconcile only takes the latest of each.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

use futures::future::join_all;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::{task::JoinSet, time::Instant};

use super::{
    fleet::tenants::Tenants,
    kube::{cache::Cache, cached_object::Key},
};
use crate::{
    api::Query,
    model::{
        ClusterId, LiveCluster, Verify,
        workloads::{Reading, Unread},
    },
    text,
    workloads::{self, ClusterApi, Prometheus, Tokens, View},
};

/// A watch ends when no reconcile has asked for it for this long. One that is needed is asked every minute at least.
const IDLE: Duration = Duration::from_secs(150);
const QUERY_PAUSES: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(8));

type Answers = Vec<Result<(f64, f64), String>>;

pub struct Watches {
    cache: Arc<Cache>,
    tenants: Arc<Tenants>,
    api: Arc<dyn ClusterApi>,
    prometheus: Arc<Prometheus>,
    /// Each has a lock of its own, since a large cluster's view takes a while to make.
    clusters: Mutex<HashMap<Key, Arc<Mutex<Watched>>>>,
}

struct Watched {
    source: Source,
    watch: Result<View, String>,
    queries: Option<Queries>,
    asked: Instant,
    _expiry: JoinSet<()>,
}

/// A change to any of this needs a new watch.
#[derive(PartialEq)]
struct Source {
    tenant: usize,
    /// The cluster's id in GKE, and its host and authority.
    cluster: String,
    address: Result<(String, Option<String>), String>,
    ignored: BTreeSet<String>,
}

struct Queries {
    asked: Vec<Query>,
    /// `None` until the first have come.
    answers: Arc<Mutex<Option<Answers>>>,
    _poll: JoinSet<()>,
}

impl Watches {
    pub fn new(
        cache: Arc<Cache>,
        tenants: Arc<Tenants>,
        api: Arc<dyn ClusterApi>,
        prometheus: Arc<Prometheus>,
    ) -> Arc<Self> {
        Arc::new(Self { cache, tenants, api, prometheus, clusters: Mutex::default() })
    }

    /// Starts to watch the cluster if need be. It is woken when there is something new to see.
    pub fn latest(
        self: &Arc<Self>,
        key: &Key,
        tenant: usize,
        id: &ClusterId,
        live: &LiveCluster,
        verify: &Verify,
    ) -> Reading {
        let address = workloads::address(live, verify.endpoint);
        let source = Source {
            tenant,
            cluster: live.text("id").to_owned(),
            address: address
                .as_ref()
                .map(|to| (to.host.to_owned(), to.authority.map(str::to_owned)))
                .map_err(String::clone),
            ignored: verify.ignored_namespaces.clone(),
        };
        let known = self.clusters.lock().get(key).cloned().filter(|watched| watched.lock().source == source);
        let watched = known.unwrap_or_else(|| {
            let watch = self.api.watch(live, verify, self.tokens(tenant), Box::new(self.waker(key)));
            let watched = Watched { source, watch, queries: None, asked: Instant::now(), _expiry: self.expire(key) };
            self.clusters.lock().entry(key.clone()).insert_entry(Arc::new(Mutex::new(watched))).get().clone()
        });
        let watched = &mut *watched.lock();
        watched.asked = Instant::now();
        watched.queries.take_if(|queries| queries.asked != verify.queries);
        let answers = watched.queries.get_or_insert_with(|| self.poll(key, tenant, id, verify)).answers.lock().clone();
        let (at, snapshot) = match (&mut watched.watch, &answers) {
            (_, None) => (Timestamp::now(), Err(Unread::Pending)),
            (Ok(view), _) => view(),
            (Err(why), _) => (Timestamp::now(), Err(Unread::Failed(why.clone()))),
        };
        Reading { at, snapshot, queries: answers.unwrap_or_default() }
    }

    /// Keeps a watch from ending while its cluster's reconcile is busy with something else.
    pub fn keep(&self, key: &Key) {
        let watched = self.clusters.lock().get(key).cloned();
        watched.inspect(|watched| watched.lock().asked = Instant::now());
    }

    pub fn forget(&self, key: &Key) {
        self.clusters.lock().remove(key);
    }

    fn waker(&self, key: &Key) -> impl Fn() + Send + Sync + use<> {
        let (cache, key) = (self.cache.clone(), key.clone());
        move || cache.cluster_queue.wake(&key)
    }

    fn tokens(&self, tenant: usize) -> Tokens {
        let tenants = self.tenants.clone();
        Arc::new(move || {
            let tenants = tenants.clone();
            Box::pin(async move { tenants.get(tenant).reads.token().await.map_err(|failure| failure.message) })
        })
    }

    fn expire(self: &Arc<Self>, key: &Key) -> JoinSet<()> {
        let (mut task, watches, key) = (JoinSet::new(), Arc::downgrade(self), key.clone());
        task.spawn(async move {
            loop {
                tokio::time::sleep(IDLE / 5).await;
                let Some(watches) = watches.upgrade() else { return };
                let own = watches.clusters.lock().get(&key).cloned();
                if own.is_some_and(|own| own.lock().asked.elapsed() > IDLE) {
                    watches.forget(&key);
                }
            }
        });
        task
    }

    fn poll(&self, key: &Key, tenant: usize, id: &ClusterId, verify: &Verify) -> Queries {
        let (answers, mut task) = (Arc::new(Mutex::new(verify.queries.is_empty().then(Vec::new))), JoinSet::new());
        let pause = (verify.settle.min(verify.timeout) / 10).unsigned_abs().clamp(QUERY_PAUSES.0, QUERY_PAUSES.1);
        let (tenants, prometheus, tokens, wake) =
            (self.tenants.clone(), self.prometheus.clone(), self.tokens(tenant), self.waker(key));
        let (queries, id, latest) = (verify.queries.clone(), id.clone(), answers.clone());
        task.spawn(async move {
            let ask = async |query: &Query| match query
                .source
                .as_ref()
                .filter(|source| !tenants.get(tenant).may_query(source))
            {
                Some(source) => Err(format!("--tenants does not give this namespace the source {source:?}")),
                None => {
                    prometheus.ask(query, &id, tokens().await.as_deref()).await.map_err(|why| text::clip(&why, 400))
                }
            };
            while !queries.is_empty() {
                let mut asked = Vec::new();
                for query in &queries {
                    asked.push(ask(query));
                }
                let fresh = join_all(asked).await;
                if latest.lock().replace(fresh).is_none() {
                    wake();
                }
                tokio::time::sleep(pause).await;
            }
        });
        Queries { asked: verify.queries.clone(), answers, _poll: task }
    }
}
