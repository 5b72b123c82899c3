//! What all reconciles share.

use std::{sync::Arc, time::Duration};

use reqwest::Url;
use tokio::sync::Notify;

use super::{
    connection::Connector,
    fleet::{
        concurrency::ConcurrencyLimiter,
        rollout_slots::RolloutSlots,
        tenants::{Grant, Tenants},
        waves::OtherShards,
        write_quota::WriteQuotas,
    },
    kube::{cache::Cache, cached_object::Key, client::KubeClient, leader::Election},
    poll::{drift::DriftPoller, operations::OperationPoller, read_cache::ReadCache},
    server::{metrics::Metrics, probes::Health},
};
use crate::{gke, model::Installation, text};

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
    pub election: Option<Election>,
    pub tenants: Arc<Tenants>,
    pub read_cache: Arc<ReadCache>,
    pub drift_poller: Arc<DriftPoller>,
    pub operation_poller: Arc<OperationPoller>,
    pub limiter: ConcurrencyLimiter,
    pub rollout_slots: RolloutSlots,
    pub write_quotas: WriteQuotas,
    /// `None` without `--selector`.
    pub other_shards: Option<OtherShards>,
    /// Notified when a GkeCluster is deleted or leaves this shard.
    pub cluster_left: Notify,
    pub metrics: Arc<Metrics>,
    pub health: Arc<Health>,
}

impl Context {
    pub fn new(options: Options, client: kube::Client, gke: gke::Client, grants: Option<Vec<Grant>>) -> Self {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "gke-operator".to_owned());
        let identity = format!("{}_{:08x}", text::clip(&host, 100), fastrand::u32(..));
        let cache = Arc::new(Cache::new(options.selector.is_some()));
        let metrics = Arc::new(Metrics::new(cache.clone()));
        let observer = metrics.clone();
        let gke = gke.observed_by(Arc::new(move |request, code| observer.called(request, code)));
        // Shorter than the interval, so that each drift poll sees a newer list of versions than the one before.
        let versions_lifetime = (options.drift_interval / 2).min(Duration::from_secs(30));
        let tenants = Arc::new(Tenants::new(grants, &gke, &options.iam_endpoint, versions_lifetime));
        let read_cache = Arc::new(ReadCache::default());
        let election = options.lease.as_ref().map(|(namespace, name)| {
            let namespace = namespace.as_deref().unwrap_or(client.default_namespace());
            Election::new(client.clone(), namespace, name.clone(), identity.clone())
        });
        Self {
            drift_poller: DriftPoller::new(cache.clone(), tenants.clone(), read_cache.clone(), options.drift_interval),
            operation_poller: OperationPoller::new(cache.clone(), tenants.clone(), read_cache.clone()),
            rollout_slots: RolloutSlots::new(options.max_concurrent_rollouts, cache.clone()),
            kube: KubeClient::new(client, cache, options.namespace.clone(), identity),
            election,
            tenants,
            read_cache,
            limiter: ConcurrencyLimiter::new(),
            write_quotas: WriteQuotas::new(options.writes_per_minute),
            other_shards: options.selector.as_ref().map(|_| OtherShards::new(options.drift_interval)),
            cluster_left: Notify::new(),
            metrics,
            health: Arc::default(),
            options,
        }
    }

    pub fn connector(&self) -> Connector<'_> {
        let Options { installation, argocd_namespace, .. } = &self.options;
        Connector { kube: &self.kube, installation, argocd_namespace: argocd_namespace.as_deref() }
    }

    /// The cluster was deleted, or has left this shard.
    pub fn forget(&self, key: &Key) {
        self.operation_poller.forget(key);
        self.read_cache.forget(key);
        self.rollout_slots.forget(key);
        self.cluster_left.notify_one();
    }
}
