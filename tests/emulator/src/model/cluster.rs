//! A cluster: the truth about it, and how it reads.

use jiff::Timestamp;
use serde_json::Value;

use super::names::ClusterName;
use super::operation::Lock;
use super::{Trouble, put_status};
use crate::error::{ApiError, Result};
use crate::json::Document;
use crate::{Channel, Gke, OperationKind, Pool, Switch, Version};

#[derive(Clone, Debug)]
pub struct Cluster {
    pub name: ClusterName,
    /// The control plane's binary.
    pub version: Version,
    pub pools: Vec<Pool>,
    /// Everything that is stored rather than derived; no pools.
    pub(crate) doc: Value,
    pub(crate) soak: Option<Soak>,
    pub(crate) trouble: Option<Trouble>,
    pub(crate) running: Vec<usize>,
    /// The operations that were upgrades.
    pub(crate) upgrades: Vec<usize>,
    /// Nodes that are gone, but which `currentNodeCount` still counts.
    pub(crate) lingering_nodes: u32,
}

/// The wait between the two steps of a control plane upgrade.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Soak {
    pub previous: Version,
    pub until: Timestamp,
}

impl Cluster {
    pub fn id(&self) -> &str {
        self.doc.text("id")
    }

    /// The minor that the control plane emulates while it soaks.
    pub fn emulated_minor(&self) -> Option<u32> {
        self.soak.map(|soak| soak.previous.minor)
    }

    pub fn channel(&self) -> Option<Channel> {
        Channel::named(self.doc.text("releaseChannel.channel"))
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.doc["resourceLabels"][key].as_str()
    }

    pub fn is_autopilot(&self) -> bool {
        self.doc.flag("autopilot.enabled")
    }

    /// The stored settings, without pools, versions and status.
    pub fn settings(&self) -> &Value {
        &self.doc
    }

    pub fn pool(&self, name: &str) -> Option<&Pool> {
        self.pools.iter().find(|pool| pool.name == name)
    }

    /// By how many minors the oldest node trails the control plane.
    pub fn skew(&self) -> u32 {
        self.pools.iter().map(|pool| self.version.minor.saturating_sub(pool.oldest_node().minor)).max().unwrap_or(0)
    }

    pub(crate) fn pool_mut(&mut self, name: &str) -> Option<&mut Pool> {
        self.pools.iter_mut().find(|pool| pool.name == name)
    }

    pub(crate) fn existing_pool(&self, name: &str) -> Result<&Pool> {
        self.pool(name).ok_or_else(|| ApiError::not_found(format_args!("node pool \"{name}\" not found")))
    }

    /// The share of the pod range that the nodes' /24 blocks take up.
    pub(crate) fn range_utilisation(&self) -> Option<f64> {
        let prefix = self
            .doc
            .text("clusterIpv4Cidr")
            .rsplit('/')
            .next()
            .and_then(|prefix| prefix.parse::<u8>().ok())
            .unwrap_or(14);
        let (nodes, blocks) = (self.node_count(), 2_f64.powi(24 - i32::from(prefix)));
        (nodes > 0).then(|| (f64::from(nodes) / blocks * 1e4).round() / 1e4)
    }

    fn node_count(&self) -> u32 {
        self.pools.iter().map(Pool::size).fold(self.lingering_nodes, u32::saturating_add)
    }
}

impl Gke {
    pub(crate) fn render_cluster(&self, cluster: &Cluster) -> Value {
        let mut doc = cluster.doc.clone();
        doc["currentMasterVersion"] = cluster.version.to_string().into();
        doc.put("currentEmulatedVersion", cluster.emulated_minor().map(|minor| format!("1.{minor}")));
        put_status(&mut doc, self.cluster_activity(cluster), cluster.trouble.as_ref());
        doc.put("currentNodeCount", Some(cluster.node_count()).filter(|&count| count > 0));
        if let Some((host, authority)) = self.addresses.get(cluster.name.short()).or(self.default_address.as_ref()) {
            let under = |field| format!("controlPlaneEndpointsConfig.{field}");
            let others =
                ["dnsEndpointConfig.endpoint", "ipEndpointsConfig.publicEndpoint", "ipEndpointsConfig.privateEndpoint"];
            let older = ["endpoint", "privateClusterConfig.publicEndpoint", "privateClusterConfig.privateEndpoint"];
            for field in others.map(under).iter().map(String::as_str).chain(older) {
                if doc.has(field) {
                    doc.put(field, host.clone());
                }
            }
            doc.put("masterAuth.clusterCaCertificate", authority.clone());
        }
        let pools: Vec<_> = cluster.pools.iter().map(|pool| self.render_pool(cluster, pool)).collect();
        if !self.config.sparse_defaults {
            let oldest = cluster.pools.iter().map(Pool::oldest_node).min().unwrap_or(cluster.version);
            let groups: Vec<_> = pools.iter().flat_map(|pool| pool.list("instanceGroupUrls")).cloned().collect();
            doc["currentNodeVersion"] = oldest.to_string().into();
            doc.put("ipAllocationPolicy.defaultPodIpv4RangeUtilization", cluster.range_utilisation());
            doc.put("nodeConfig", pools.first().map(|pool| pool["config"].clone()));
            doc.put("instanceGroupUrls", (!groups.is_empty()).then_some(groups));
        }
        doc.put("nodePools", (!pools.is_empty()).then_some(pools));
        doc
    }

    fn cluster_activity(&self, cluster: &Cluster) -> Option<&'static str> {
        cluster.running.iter().map(|&index| &self.operations[index]).find_map(|operation| match operation.kind {
            OperationKind::CreateCluster => Some("PROVISIONING"),
            OperationKind::DeleteCluster => Some("STOPPING"),
            _ if !self.config.switches.is_on(Switch::StatusShowsOperations) => None,
            OperationKind::UpgradeNodes => Some("RECONCILING"),
            _ => (operation.lock == Lock::Cluster).then_some("RECONCILING"),
        })
    }
}
