//! The metrics of objects.

use std::{fmt, sync::Arc};

use kube::api::ObjectMeta;
use prometheus_client::{collector::Collector, encoding::DescriptorEncoder, metrics::MetricType};

use crate::{
    controller::kube::{
        cache::Cache,
        cached_object::{CONDITIONS, ClusterFacts},
    },
    text,
};

/// Read from the cache at each scrape, so that a deleted object leaves no series behind.
pub struct ObjectGauges(pub Arc<Cache>);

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
        per_cluster("version_skew_minors", "Minors between the control plane and its oldest pool.", |facts| {
            facts.skew.map(i64::from)
        })?;
        per_cluster("verification_failed", "Whether a step has harmed the cluster's workloads.", |facts| {
            Some(facts.verification_failed.into())
        })?;
        per_cluster("end_of_support_timestamp_seconds", "When support for the control plane's minor ends.", |facts| {
            facts.end_of_support.map(jiff::Timestamp::as_second)
        })?;
        per_cluster("gated_until_timestamp_seconds", "When the exclusion of autoUpgrades: Gated ends.", |facts| {
            facts.gated_until.map(jiff::Timestamp::as_second)
        })?;

        per_cluster("approval_requested_timestamp_seconds", "Since when a step has waited for approval.", |facts| {
            facts.approval_requested.map(jiff::Timestamp::as_second)
        })?;

        let mut family = encoder.encode_descriptor(
            "cluster_info",
            "Where a cluster is, and what it runs.",
            None,
            MetricType::Gauge,
        )?;
        for cluster in &clusters {
            let (facts, [namespace, name]) = (&cluster.facts, identity(&cluster.metadata));
            let version = facts.peer.version.map(|version| version.to_string()).unwrap_or_default();
            let labels = [
                namespace,
                name,
                ("project", plain(&facts.id.project)),
                ("location", plain(&facts.id.location)),
                ("channel", plain(&facts.channel)),
                ("version", &version),
            ];
            family.encode_family(&labels)?.encode_gauge(&1)?;
        }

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

        let of_clusters =
            clusters.iter().map(|cluster| ("GkeCluster", &cluster.metadata, cluster.conditions, &cluster.reason));
        let objects =
            of_clusters.chain(pools.iter().map(|pool| ("GkeNodePool", &pool.metadata, pool.conditions, &pool.reason)));
        let mut family =
            encoder.encode_descriptor("condition", "Whether a condition is true.", None, MetricType::Gauge)?;
        for (kind, metadata, conditions, _) in objects.clone() {
            let [namespace, name] = identity(metadata);
            for (type_, holds) in CONDITIONS.into_iter().zip(conditions) {
                family
                    .encode_family(&[("kind", kind), namespace, name, ("type", type_)])?
                    .encode_gauge(&i64::from(holds))?;
            }
        }

        let mut family =
            encoder.encode_descriptor("ready_reason", "The reason of the condition Ready.", None, MetricType::Gauge)?;
        for (kind, metadata, reason) in
            objects.filter_map(|(kind, metadata, _, reason)| Some((kind, metadata, reason.as_ref()?)))
        {
            let [namespace, name] = identity(metadata);
            family.encode_family(&[("kind", kind), namespace, name, ("reason", plain(reason))])?.encode_gauge(&1)?;
        }
        Ok(())
    }
}

/// The encoder escapes nothing, and a status or an invalid spec may hold any text.
fn plain(value: &str) -> &str {
    if value.len() <= 128 && text::is_plain(&value.to_ascii_lowercase(), "-.:_") { value } else { "" }
}
