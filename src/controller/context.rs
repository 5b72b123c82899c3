//! What all reconciles share.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use jiff::Timestamp;

use super::{
    clock::Clock,
    connection::Connector,
    fleet::{
        concurrency::ConcurrencyLimiter,
        conflicts::Conflicts,
        rollout_slots::RolloutSlots,
        tenants::{Grant, Tenants},
        wave_turns::WaveTurns,
        waves::OtherShards,
        write_quota::WriteQuotas,
    },
    kube::{cache::Cache, cached_object::Key, client::KubeClient, leader::Election},
    notify::Notifier,
    poll::{drift::DriftPoller, operations::OperationPoller, read_cache::ReadCache},
    server::{metrics::Metrics, probes::Health},
    watches::Watches,
};
use crate::{
    gke::{Observer, Transport},
    model::Installation,
    text,
    workloads::{ClusterApi, Prometheus},
};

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
    pub clusters: Arc<dyn ClusterApi>,
    pub prometheus: Arc<Prometheus>,
    pub notifier: Option<Arc<Notifier>>,
    pub clock: Clock,
}

pub struct Context {
    pub options: Options,
    pub kube: KubeClient,
    pub election: Option<Election>,
    pub tenants: Arc<Tenants>,
    pub read_cache: Arc<ReadCache>,
    pub drift_poller: Arc<DriftPoller>,
    pub operation_poller: Arc<OperationPoller>,
    pub watches: Arc<Watches>,
    pub limiter: ConcurrencyLimiter,
    pub rollout_slots: RolloutSlots,
    pub wave_turns: WaveTurns,
    pub write_quotas: WriteQuotas,
    /// `None` without `--selector`.
    pub other_shards: Option<OtherShards>,
    pub conflicts: Conflicts,
    pub first_reconcile: OnceLock<Timestamp>,
    argo_naming: tokio::sync::Mutex<()>,
    pub metrics: Arc<Metrics>,
    pub health: Arc<Health>,
}

impl Context {
    /// `connect` makes a tenant's way to Google, as the service account that it is given, if any.
    pub fn new(
        options: Options,
        client: kube::Client,
        grants: Option<Vec<Grant>>,
        connect: impl Fn(Option<&str>, Observer) -> Arc<dyn Transport>,
    ) -> Self {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "gke-operator".to_owned());
        let identity = format!("{}_{:08x}", text::clip(&host, 100), fastrand::u32(..));
        let cache = Arc::new(Cache::new(options.selector.is_some()));
        let metrics = Arc::new(Metrics::new(cache.clone()));
        let counter = metrics.clone();
        let observer: Observer = Arc::new(move |request, code| counter.called(request, code));
        // Shorter than the interval, so that each drift poll sees a newer list of versions than the one before.
        let versions_lifetime = (options.drift_interval / 2).min(Duration::from_secs(30));
        let tenants = Arc::new(Tenants::new(grants, |account| connect(account, observer.clone()), versions_lifetime));
        let read_cache = Arc::new(ReadCache::default());
        let election = options.lease.as_ref().map(|(namespace, name)| {
            let namespace = namespace.as_deref().unwrap_or(client.default_namespace());
            Election::new(client.clone(), namespace, name.clone(), identity.clone())
        });
        Self {
            drift_poller: DriftPoller::new(cache.clone(), tenants.clone(), read_cache.clone(), options.drift_interval),
            operation_poller: OperationPoller::new(
                cache.clone(),
                tenants.clone(),
                read_cache.clone(),
                options.clock.clone(),
            ),
            watches: Watches::new(cache.clone(), tenants.clone(), options.clusters.clone(), options.prometheus.clone()),
            rollout_slots: RolloutSlots::new(options.max_concurrent_rollouts, cache.clone()),
            kube: KubeClient::new(client, cache, options.namespace.clone(), identity),
            election,
            tenants,
            read_cache,
            limiter: ConcurrencyLimiter::new(),
            wave_turns: WaveTurns::default(),
            write_quotas: WriteQuotas::new(options.writes_per_minute),
            other_shards: options.selector.as_ref().map(|_| OtherShards::new(options.drift_interval)),
            conflicts: Conflicts::new(options.selector.is_some()),
            first_reconcile: OnceLock::new(),
            argo_naming: tokio::sync::Mutex::default(),
            metrics,
            health: Arc::default(),
            options,
        }
    }

    pub fn now(&self) -> Timestamp {
        (self.options.clock)()
    }

    /// The time from now until then, or none if that has passed.
    pub fn until(&self, time: Timestamp) -> Duration {
        time.duration_since(self.now()).try_into().unwrap_or_default()
    }

    pub fn connector(&self) -> Connector<'_> {
        let Options { installation, argocd_namespace, selector, namespace, .. } = &self.options;
        Connector {
            kube: &self.kube,
            installation,
            argocd_namespace: argocd_namespace.as_deref(),
            sees_all: selector.is_none() && namespace.is_none(),
            naming: &self.argo_naming,
        }
    }

    /// The cluster was deleted, or has left this shard.
    pub fn forget(&self, key: &Key) {
        self.operation_poller.forget(key);
        self.read_cache.forget(key);
        self.watches.forget(key);
        self.rollout_slots.forget(key);
        self.options.notifier.iter().for_each(|notifier| notifier.forget(key));
    }
}
