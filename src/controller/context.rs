//! What the passes and the pollers share.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, atomic::AtomicBool},
    time::Duration,
};

use reqwest::Url;
use tokio::sync::Notify;

use super::{
    connection::Connector,
    fleet::{
        concurrency::ConcurrencyLimiter,
        rollout_slots::RolloutSlots,
        tenants::{Grant, Tenants},
        waves::OtherShards,
        write_quota::WriteQuota,
    },
    kube::{cache::Cache, cached_object::Key, client::KubeClient, leader::Election},
    poll::{operations::OperationPoller, read_cache::ReadCache},
    server::metrics::Metrics,
};
use crate::{gke, model::Installation};

pub struct Options {
    pub installation: Installation,
    pub drift_interval: Duration,
    pub namespace: Option<String>,
    pub selector: Option<String>,
    /// The Lease's namespace, if not the pod's, and its name.
    pub lease: Option<(Option<String>, String)>,
    pub max_concurrent_rollouts: Option<usize>,
    pub writes_per_minute: usize,
    pub argocd_namespace: Option<String>,
    pub iam_endpoint: Url,
}

pub struct Context {
    pub options: Options,
    pub kube: KubeClient,
    pub tenants: Tenants,
    pub metrics: Arc<Metrics>,
    pub election: Option<Election>,
    pub ready: AtomicBool,
    pub read_cache: ReadCache,
    pub operation_poller: OperationPoller,
    pub limiter: ConcurrencyLimiter,
    /// `None` without `--selector`.
    pub other_shards: Option<OtherShards>,
    pub quotas: Mutex<HashMap<String, WriteQuota>>,
    pub cluster_left: Notify,
    rollouts: Mutex<RolloutSlots>,
}

impl Context {
    pub fn new(options: Options, client: kube::Client, gke: gke::Client, grants: Option<Vec<Grant>>) -> Self {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "gke-operator".to_owned());
        let identity = format!("{}_{:08x}", crate::text::clip(&host, 100), fastrand::u32(..));
        let cache = Arc::new(Cache::new(options.selector.is_some()));
        let metrics = Arc::new(Metrics::new(cache.clone()));
        let observer = metrics.clone();
        let gke = gke.observed_by(Arc::new(move |request, code| observer.called(request, code)));
        let election = options.lease.as_ref().map(|(namespace, name)| {
            Election::new(
                client.clone(),
                namespace.as_deref().unwrap_or(client.default_namespace()),
                name.clone(),
                identity.clone(),
            )
        });
        Self {
            kube: KubeClient::new(client, cache, options.namespace.clone(), identity),
            // Shorter than the interval, so that each drift poll sees a newer list than the one before.
            tenants: Tenants::new(
                grants,
                &gke,
                &options.iam_endpoint,
                (options.drift_interval / 2).min(Duration::from_secs(30)),
            ),
            metrics,
            election,
            ready: AtomicBool::new(false),
            read_cache: ReadCache::default(),
            operation_poller: OperationPoller::default(),
            limiter: ConcurrencyLimiter::new(),
            other_shards: options.selector.as_ref().map(|_| OtherShards::new(options.drift_interval)),
            quotas: Mutex::default(),
            cluster_left: Notify::new(),
            rollouts: Mutex::new(RolloutSlots::new(options.max_concurrent_rollouts)),
            options,
        }
    }

    pub fn rollouts(&self) -> MutexGuard<'_, RolloutSlots> {
        self.rollouts.lock().expect("no holder panics")
    }

    pub fn settle_rollout(&self, key: &Key, holds: bool, waits: bool) {
        let due = self.rollouts().settle(key, holds, waits);
        for key in &due {
            self.kube.cache.cluster_queue.wake(key);
        }
    }

    pub fn connector(&self) -> Connector<'_> {
        let options = &self.options;
        Connector {
            kube: &self.kube,
            installation: &options.installation,
            argocd_namespace: options.argocd_namespace.as_deref(),
        }
    }

    /// The cluster was deleted, or has left this shard.
    pub fn forget(&self, key: &Key) {
        self.operation_poller.forget(key);
        self.read_cache.lock().remove(key);
        self.settle_rollout(key, false, false);
        self.cluster_left.notify_one();
    }
}
