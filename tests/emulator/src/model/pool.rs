//! A node pool: the truth about it, and how it reads.

use serde_json::{Value, json};

use super::names::ClusterName;
use super::operation::Phase;
use super::{Trouble, put_status};
use crate::json::Document;
use crate::{Cluster, Gke, Operation, OperationKind, Switch, Version};

#[derive(Clone, Debug)]
pub struct Pool {
    pub name: String,
    /// What `NodePool.version` says.
    pub version: Version,
    /// What the nodes really run, ascending. More than one during an upgrade, and after an unfinished one.
    pub node_versions: Vec<Version>,
    /// The number of nodes in each zone.
    pub zones: Vec<(String, u32)>,
    /// How often a replacement of its nodes has begun.
    pub rolls: u32,
    pub(crate) doc: Value,
    pub(crate) trouble: Option<Trouble>,
    /// The serial number in the names of its instance groups.
    pub(crate) groups: u32,
    /// The second set of groups in a blue-green upgrade.
    pub(crate) green_groups: Option<u32>,
    /// Where a rollback leads, while an upgrade is unfinished.
    pub(crate) rollback_to: Option<Version>,
    /// A cluster change waits for these nodes to be replaced.
    pub(crate) needs_recreation: bool,
}

impl Pool {
    /// The number of nodes in all zones together.
    pub fn size(&self) -> u32 {
        self.zones.iter().map(|(_, size)| *size).fold(0, u32::saturating_add)
    }

    pub fn oldest_node(&self) -> Version {
        self.node_versions[0]
    }

    /// The stored settings, without version and status.
    pub fn settings(&self) -> &Value {
        &self.doc
    }

    pub(crate) fn settle_on(&mut self, version: Version) {
        self.version = version;
        self.node_versions = vec![version];
        self.rollback_to = None;
    }

    pub(crate) fn resize(&mut self, per_zone: u32) {
        self.zones.iter_mut().for_each(|(_, size)| *size = per_zone);
    }

    /// Follows `locations`. A new zone starts with the size last asked for.
    pub(crate) fn sync_zones(&mut self) {
        let asked = u32::try_from(self.doc.number("initialNodeCount")).unwrap_or(0);
        let size = |zone: &str| self.zones.iter().find(|(known, _)| known == zone).map_or(asked, |(_, size)| *size);
        self.zones = self.doc.strings("locations").into_iter().map(|zone| (zone.clone(), size(&zone))).collect();
    }

    pub(crate) fn group_name(&self, cluster: &ClusterName, groups: u32, zone: &str) -> String {
        let letter = zone.bytes().last().unwrap_or(0);
        format!("gke-{:.16}-{:.16}-{groups:06x}{letter:02x}-grp", cluster.short(), self.name)
    }

    pub(crate) fn group_url(&self, cluster: &ClusterName, groups: u32, zone: &str) -> String {
        let (project, name) = (cluster.project(), self.group_name(cluster, groups, zone));
        format!("https://www.googleapis.com/compute/v1/projects/{project}/zones/{zone}/instanceGroupManagers/{name}")
    }

    fn group_urls(&self, cluster: &ClusterName, groups: u32) -> impl Iterator<Item = String> {
        self.zones.iter().map(move |(zone, _)| self.group_url(cluster, groups, zone))
    }

    pub(crate) fn all_groups(&self) -> impl Iterator<Item = u32> {
        [self.groups].into_iter().chain(self.green_groups)
    }
}

impl Gke {
    pub(crate) fn render_pool(&self, cluster: &Cluster, pool: &Pool) -> Value {
        let operations = cluster.running.iter().map(|&index| &self.operations[index]);
        let mut operations =
            operations.filter(|operation| operation.pool.as_ref().is_none_or(|name| *name == pool.name));
        let activity = operations.clone().find_map(|operation| match operation.kind {
            OperationKind::CreateCluster | OperationKind::CreateNodePool => Some("PROVISIONING"),
            OperationKind::DeleteCluster | OperationKind::DeleteNodePool => Some("STOPPING"),
            _ => (operation.pool.is_some() && self.config.switches.is_on(Switch::StatusShowsOperations))
                .then_some("RECONCILING"),
        });
        let mut doc = pool.doc.clone();
        put_status(&mut doc, activity, pool.trouble.as_ref());
        doc["version"] = pool.version.to_string().into();
        doc["instanceGroupUrls"] =
            pool.all_groups().flat_map(|groups| pool.group_urls(&cluster.name, groups)).collect();
        if let Some(green) = pool.green_groups {
            let roll = operations.find(|operation| operation.kind == OperationKind::UpgradeNodes);
            doc.put("updateInfo.blueGreenInfo", blue_green_info(cluster, pool, green, roll));
        }
        if !self.config.sparse_defaults {
            let Version { minor, patch, build } = pool.version;
            let image = format!("gke-1{minor}{patch}-gke{build}-cos-125-19216-395-7-c-pre");
            doc.put_if_unset("config.nodeImageConfig.image", image);
            doc.put_if_unset("config.nodeImageConfig.imageProject", "gke-node-images");
            doc.put("networkConfig.podIpv4RangeUtilization", cluster.range_utilisation());
        }
        doc
    }
}

fn blue_green_info(cluster: &Cluster, pool: &Pool, green: u32, roll: Option<&Operation>) -> Value {
    let soaking = roll.filter(|roll| roll.phase == Phase::Soaking);
    let target = roll.and_then(|roll| roll.versions).map_or(pool.version, |(_, to)| to);
    let mut info = json!({
        "phase": if soaking.is_some() { "NODE_POOL_SOAKING" } else { "DRAINING_BLUE_POOL" },
        "blueInstanceGroupUrls": pool.group_urls(&cluster.name, pool.groups).collect::<Value>(),
        "greenInstanceGroupUrls": pool.group_urls(&cluster.name, green).collect::<Value>(),
        "greenPoolVersion": target.to_string(),
    });
    info.put("bluePoolDeletionStartTime", soaking.map(|roll| roll.due.to_string()));
    info
}
