//! A cluster and its pools, as every form of `status` shows them.

use std::collections::BTreeMap;

use kube::ResourceExt;
use serde::Serialize;

use crate::{
    api::{
        self, Finding, GkeClusterStatus, OperationStatus, Outlook, PlanStatus, PoolSummary, Reason, Severity,
        VerificationStatus, annotation,
    },
    cli::fleet::{
        state::{Phase, State},
        stored::{Family, Pool},
    },
};

/// What a cluster and a pool have in common.
#[serde_with::skip_serializing_none]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row<'a> {
    pub name: String,
    #[serde(flatten)]
    pub state: State,
    pub version: Option<&'a str>,
    pub target_version: Option<&'a str>,
    /// The reason given for a hold.
    pub hold: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub operations: Vec<&'a OperationStatus>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ClusterView<'a> {
    pub namespace: &'a str,
    #[serde(flatten)]
    pub row: Row<'a>,
    pub labels: Option<&'a BTreeMap<String, String>>,
    pub oldest_node_version: Option<&'a str>,
    pub emulated_version: Option<&'a str>,
    pub plan: Option<&'a PlanStatus>,
    pub outlook: Option<&'a Outlook>,
    pub verification: Option<&'a VerificationStatus>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub findings: &'a [Finding],
    /// Why the operator cannot look into the cluster, and what to do.
    pub unreadable: Option<&'a str>,
    pub pools: Vec<Row<'a>>,
    /// The worst of its own state and its pools'.
    #[serde(skip)]
    pub overall: State,
}

impl<'a> ClusterView<'a> {
    pub fn new(family: &'a Family) -> Self {
        let cluster = family.cluster.as_ref();
        let status = cluster.map(|cluster| &cluster.status);
        let operations = status.into_iter().flat_map(|status| &status.operations);
        let unmanaged = status.into_iter().flat_map(|status| {
            status.node_pools.iter().filter(|pool| !pool.managed).map(move |pool| unmanaged_row(pool, status))
        });
        Self {
            namespace: &family.namespace,
            row: Row {
                name: family.name.clone(),
                state: family.cluster_state(),
                version: status.and_then(|status| status.control_plane_version.as_deref()),
                target_version: status.and_then(|status| status.target_version.as_deref()),
                hold: cluster.and_then(|cluster| cluster.order(annotation::HOLD)),
                operations: operations.filter(|operation| operation.target.starts_with("cluster/")).collect(),
            },
            labels: cluster.and_then(|cluster| cluster.object.metadata.labels.as_ref()),
            oldest_node_version: status.and_then(|status| status.oldest_node_version.as_deref()),
            emulated_version: status.and_then(|status| status.emulated_version.as_deref()),
            plan: status.and_then(|status| status.plan.as_ref()),
            outlook: status.and_then(|status| status.outlook.as_ref()),
            verification: status.and_then(|status| status.verification.as_ref()),
            findings: status.map_or(&[], |status| &status.findings),
            unreadable: status
                .and_then(|status| api::condition(&status.conditions, api::UPGRADEABLE))
                .filter(|condition| condition.reason == Reason::ClusterUnreachable.to_string())
                .map(|condition| &*condition.message),
            pools: family.pools.iter().map(pool_row).chain(unmanaged).collect(),
            overall: family.state(),
        }
    }

    pub fn blocking(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.severity == Severity::Blocking)
    }

    pub fn needs_a_person(&self) -> bool {
        self.overall.phase == Phase::Broken || self.blocking().next().is_some() || self.unreadable.is_some()
    }
}

fn pool_row(pool: &Pool) -> Row<'_> {
    Row {
        name: pool.object.name_any(),
        state: pool.state(),
        version: pool.status.version.as_deref(),
        target_version: pool.status.target_version.as_deref(),
        hold: pool.order(annotation::HOLD),
        operations: pool.status.operations.iter().collect(),
    }
}

fn unmanaged_row<'a>(pool: &'a PoolSummary, cluster: &'a GkeClusterStatus) -> Row<'a> {
    let operations =
        cluster.operations.iter().filter(|operation| operation.target.strip_prefix("nodePool/") == Some(&pool.name));
    Row {
        name: pool.name.clone(),
        state: State::new(Phase::Unmanaged, "Unmanaged", None),
        version: Some(&pool.version),
        target_version: None,
        hold: None,
        operations: operations.collect(),
    }
}
