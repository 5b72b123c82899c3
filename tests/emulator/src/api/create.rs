//! Creation of clusters and pools.

use serde_json::{Value, json};

use super::constraints;
use super::route::Route;
use crate::error::{ApiError, Result, refuse_if};
use crate::json::Document;
use crate::model::names::{self, ClusterName};
use crate::model::{cluster_settings, machines, maintenance, pool_settings};
use crate::{Channel, Cluster, Gke, OperationKind, Pool, Version};

const NO_POOL_FROM: Version = Version::new(36, 4, 1_469_000);

impl Gke {
    pub(super) fn create_cluster(&mut self, route: &Route, mut body: Value) -> Result<ClusterName> {
        let mut sent = body.pull("cluster");
        names::check_name("Cluster.name", sent.text("name"), 40)?;
        let name = ClusterName::new(route.project, route.location, sent.text("name"));
        if self.clusters.contains_key(name.path()) {
            return Err(ApiError::new(409, format!("Already exists: {}.", name.canonical())));
        }
        let (channel, version) = self.initial_version(route.location, &sent)?;
        check_placement(&sent, route.location, channel)?;
        cluster_settings::check_new(&sent)?;
        constraints::check_new_cluster(&sent)?;
        if let Some(window) = sent.pointer_mut("/maintenancePolicy/window") {
            maintenance::accept(window, channel.is_some())?;
        }
        let pools = take_pools(&mut sent, version)?;
        let mut cluster = self.new_cluster(&name, sent, channel, version);
        for pool in pools {
            let version = self.check_new_pool(&cluster, &pool)?;
            cluster.pools.push(self.new_pool(&cluster, pool, version));
        }
        self.add_cluster(cluster);
        Ok(name)
    }

    /// Returns the pool's name.
    pub(super) fn create_pool(&mut self, cluster: &ClusterName, mut body: Value) -> Result<String> {
        let sent = body.pull("nodePool");
        let name = sent.text("name").to_owned();
        let found = &self.clusters[cluster.path()];
        let version = self.check_new_pool(found, &sent)?;
        self.admit(found, OperationKind::CreateNodePool, Some(&name))?;
        self.add_pool(cluster.path(), sent, version);
        Ok(name)
    }

    fn check_new_pool(&self, cluster: &Cluster, sent: &Value) -> Result<Version> {
        let name = sent.text("name");
        names::check_name("Node_pool.name", name, self.config.switches.longest_pool_name)?;
        if cluster.pool(name).is_some() {
            return Err(ApiError::new(409, format!("Already exists: {}/nodePools/{name}.", cluster.name.canonical())));
        }
        let version = self.node_version(cluster, None, sent.text("version"))?;
        pool_settings::check(sent, cluster, version, &self.config.switches)?;
        machines::check(sent, &cluster.doc)?;
        constraints::check_cgroups(sent, version)?;
        constraints::check_pool_mix(cluster.pools.iter().map(Pool::settings).chain([sent]))?;
        self.policy.check(cluster, sent)?;
        Ok(version)
    }

    pub(crate) fn new_cluster(
        &mut self,
        name: &ClusterName,
        mut doc: Value,
        channel: Option<Channel>,
        version: Version,
    ) -> Cluster {
        doc.pull("conditions");
        doc["releaseChannel"] = channel.map_or(json!({}), |channel| json!({"channel": channel.name()}));
        doc["id"] = format!("{:016x}", self.ids.next()).repeat(4).into();
        doc["createTime"] = self.now.strftime("%Y-%m-%dT%H:%M:%S+00:00").to_string().into();
        maintenance::follow_end_of_support(&mut doc, version.minor);
        cluster_settings::complete(&mut doc, name, version, self.config.sparse_defaults);
        Cluster {
            name: name.clone(),
            version,
            pools: Vec::new(),
            doc,
            soak: None,
            trouble: None,
            running: Vec::new(),
            upgrades: Vec::new(),
            lingering_nodes: 0,
        }
    }

    pub(crate) fn new_pool(&mut self, cluster: &Cluster, mut doc: Value, version: Version) -> Pool {
        doc.pull("version");
        doc["etag"] = self.ids.etag().into();
        pool_settings::complete(&mut doc, cluster, &self.config);
        let mut pool = Pool {
            name: doc.text("name").into(),
            version,
            node_versions: vec![version],
            zones: Vec::new(),
            rolls: 0,
            doc,
            trouble: None,
            groups: self.ids.serial(),
            green_groups: None,
            rollback_to: None,
            needs_recreation: false,
        };
        pool.sync_zones();
        pool
    }

    pub(crate) fn add_cluster(&mut self, cluster: Cluster) {
        let name = cluster.name.clone();
        self.group_owners.extend(cluster.pools.iter().map(|pool| (pool.groups, name.path().to_owned())));
        self.clusters.insert(name.path().into(), cluster);
        self.touch(name.path());
    }

    pub(crate) fn add_pool(&mut self, path: &str, doc: Value, version: Version) {
        if let Some(mut cluster) = self.clusters.remove(path) {
            cluster.pools.push(self.new_pool(&cluster, doc, version));
            self.add_cluster(cluster);
        }
    }
}

fn check_placement(sent: &Value, location: &str, channel: Option<Channel>) -> Result<()> {
    let zones = sent.strings("locations");
    names::check_zones(location, &zones)?;
    refuse_if!(
        names::is_zone(location) && !zones.is_empty() && !zones.iter().any(|zone| zone == location),
        "Cluster.locations must include the primary zone \"{location}\"."
    );
    let autopilot = sent.flag("autopilot.enabled");
    refuse_if!(autopilot && names::is_zone(location), "Autopilot clusters must be regional clusters.");
    check_channel(sent, channel)
}

pub(super) fn check_channel(cluster: &Value, channel: Option<Channel>) -> Result<()> {
    let autopilot = cluster.flag("autopilot.enabled");
    refuse_if!(autopilot && channel.is_none(), "Autopilot clusters must be enrolled in a release channel.");
    let experimental =
        cluster.flag("enableKubernetesAlpha") || !cluster.list("enableK8sBetaApis.enabledApis").is_empty();
    refuse_if!(
        channel == Some(Channel::Extended) && (autopilot || experimental),
        "The EXTENDED channel does not support Autopilot, alpha clusters or beta APIs."
    );
    Ok(())
}

/// The pools that a new cluster starts with, in whichever way it names them.
fn take_pools(sent: &mut Value, version: Version) -> Result<Vec<Value>> {
    let (count, config) = (sent.number("initialNodeCount"), sent.pull("nodeConfig"));
    let pools = sent.list("nodePools").to_vec();
    sent.pull("nodePools");
    if sent.flag("autopilot.enabled") {
        return Ok(vec![json!({"name": "default-pool"})]);
    }
    if !pools.is_empty() {
        refuse_if!(
            count != 0 || !config.is_null(),
            "It's invalid to specify both Cluster.initial_node_count or Cluster.node_config and a node pool."
        );
        return Ok(pools);
    }
    if count == 0 && config.is_null() && version >= NO_POOL_FROM {
        return Ok(Vec::new());
    }
    refuse_if!(count <= 0, "Cluster.initial_node_count must be greater than zero");
    let mut pool = json!({"name": "default-pool", "initialNodeCount": count});
    pool.put("config", config);
    Ok(vec![pool])
}
