//! Prometheus metrics. Every label is bounded: by the API, or by the number of objects.

use std::{fmt, sync::Arc, time::Duration};

use kube::api::ObjectMeta;
use prometheus_client::{
    collector::Collector,
    encoding::{DescriptorEncoder, text},
    metrics::{MetricType, counter::Counter, family::Family, gauge::Gauge, histogram::Histogram},
    registry::Registry,
};

use crate::{
    controller::kube::{
        cache::Cache,
        cached_object::{CONDITIONS, ClusterFacts},
    },
    model::Request,
    plan::Finished,
};

type Labels<const N: usize> = [(&'static str, String); N];

pub struct Metrics {
    registry: Registry,
    reconciles: Family<Labels<1>, Counter>,
    reconcile_duration: Histogram,
    requests: Family<Labels<2>, Counter>,
    operations: Family<Labels<2>, Histogram>,
    pub leader: Gauge,
}

impl Metrics {
    pub fn new(cache: Arc<Cache>) -> Self {
        let mut metrics = Self {
            registry: Registry::with_prefix("gke_operator"),
            reconciles: Family::default(),
            reconcile_duration: Histogram::new([0.01, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0]),
            requests: Family::default(),
            operations: Family::new_with_constructor(|| {
                Histogram::new([1.0, 10.0, 60.0, 300.0, 600.0, 1800.0, 3600.0, 14400.0, 86400.0])
            }),
            leader: Gauge::default(),
        };
        let registry = &mut metrics.registry;
        registry.register("reconciles", "Reconciles of a cluster and its pools", metrics.reconciles.clone());
        registry.register(
            "reconcile_duration_seconds",
            "How long a reconcile takes",
            metrics.reconcile_duration.clone(),
        );
        registry.register("gke_requests", "Calls to GKE and Compute", metrics.requests.clone());
        registry.register(
            "operation_duration_seconds",
            "How long the operator's operations take",
            metrics.operations.clone(),
        );
        registry.register("leader", "Whether this process is the one that acts", metrics.leader.clone());
        registry.register_collector(Box::new(ObjectGauges(cache)));
        metrics
    }

    pub fn reconciled(&self, succeeded: bool, took: Duration) {
        self.reconciles.get_or_create(&[("result", if succeeded { "ok" } else { "error" }.to_owned())]).inc();
        self.reconcile_duration.observe(took.as_secs_f64());
    }

    pub fn called(&self, request: &Request, code: Option<u16>) {
        let (resource, verb) = request.method;
        let labels = [
            ("method", format!("{resource}.{verb}")),
            ("code", code.map_or("none".to_owned(), |code| code.to_string())),
        ];
        self.requests.get_or_create(&labels).inc();
    }

    pub fn finished(&self, operation: &Finished) {
        let result = if operation.failure.is_none() { "succeeded" } else { "failed" };
        let kind = operation.kind.to_string().chars().filter(|c| c.is_ascii_uppercase() || *c == '_').collect();
        if let Some(took) = operation.took {
            self.operations.get_or_create(&[("type", kind), ("result", result.to_owned())]).observe(took.as_secs_f64());
        }
    }

    pub fn render(&self) -> Result<String, fmt::Error> {
        let mut page = String::new();
        text::encode(&mut page, &self.registry).map(|()| page)
    }
}

/// Read from the cache at each scrape, so that a deleted object leaves no series behind.
struct ObjectGauges(Arc<Cache>);

impl fmt::Debug for ObjectGauges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ObjectGauges")
    }
}

fn identity(metadata: &ObjectMeta) -> [(&'static str, &str); 2] {
    [
        ("namespace", metadata.namespace.as_deref().unwrap_or_default()),
        ("name", metadata.name.as_deref().unwrap_or_default()),
    ]
}

impl Collector for ObjectGauges {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let (clusters, pools) = (self.0.clusters(), self.0.own_pools());
        let mut per_cluster = |name, help, value: fn(&ClusterFacts) -> Option<i64>| {
            let mut family = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
            let mut known = clusters.iter().filter_map(|cluster| Some((cluster, value(&cluster.facts)?)));
            known.try_for_each(|(cluster, value)| {
                family.encode_family(&identity(&cluster.metadata))?.encode_gauge(&value)
            })
        };
        per_cluster("version_skew_minors", "Minors between the control plane and its oldest pool.", |it| {
            it.skew.map(i64::from)
        })?;
        per_cluster("verification_failed", "Whether a step has harmed the cluster's workloads.", |it| {
            Some(it.verification_failed.into())
        })?;
        per_cluster("end_of_support_timestamp_seconds", "When support for the control plane's minor ends.", |it| {
            it.end_of_support.map(jiff::Timestamp::as_second)
        })?;
        per_cluster("gated_until_timestamp_seconds", "When the exclusion of autoUpgrades: Gated ends.", |it| {
            it.gated_until.map(jiff::Timestamp::as_second)
        })?;

        let mut family = encoder.encode_descriptor(
            "preflight_findings",
            "What pre-flight found on the plan's path.",
            None,
            MetricType::Gauge,
        )?;
        for (cluster, counts) in clusters.iter().filter_map(|cluster| Some((cluster, cluster.facts.findings?))) {
            let [namespace, name] = identity(&cluster.metadata);
            for (severity, count) in ["Blocking", "Warning", "Accepted"].into_iter().zip(counts) {
                family
                    .encode_family(&[namespace, name, ("severity", severity)])?
                    .encode_gauge(&i64::try_from(count).unwrap_or(i64::MAX))?;
            }
        }

        let mut family =
            encoder.encode_descriptor("condition", "Whether a condition is true.", None, MetricType::Gauge)?;
        let clusters = clusters.iter().map(|cluster| ("GkeCluster", &cluster.metadata, cluster.conditions));
        for (kind, metadata, conditions) in
            clusters.chain(pools.iter().map(|pool| ("GkeNodePool", &pool.metadata, pool.conditions)))
        {
            let [namespace, name] = identity(metadata);
            for (type_, holds) in CONDITIONS.into_iter().zip(conditions) {
                family
                    .encode_family(&[("kind", kind), namespace, name, ("type", type_)])?
                    .encode_gauge(&i64::from(holds))?;
            }
        }
        Ok(())
    }
}
