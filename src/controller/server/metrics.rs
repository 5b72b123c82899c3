//! Prometheus metrics. Every label is bounded: by the API, or by the number of objects.

use std::{fmt, sync::Arc, time::Duration};

use prometheus_client::{
    encoding::text,
    metrics::{counter::Counter, family::Family, gauge::Gauge, histogram::Histogram},
    registry::Registry,
};

use super::gauges::ObjectGauges;
use crate::{
    controller::kube::cache::Cache,
    model::{OperationKind, Request},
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
        // `increase()` misses the first count of a series that did not exist before it.
        for (kind, result) in
            OperationKind::requested().flat_map(|kind| ["succeeded", "failed"].map(|result| (kind.to_string(), result)))
        {
            drop(metrics.operations.get_or_create(&[("type", kind), ("result", result.to_owned())]));
        }
        for result in ["ok", "error"] {
            drop(metrics.reconciles.get_or_create(&[("result", result.to_owned())]));
        }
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
