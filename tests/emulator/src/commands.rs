//! Changes that GKE, or another of its users, makes without the client under test.
//!
//! A cluster is named by its path or its bare name. A command fails if its target is absent or busy.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::error::{ApiError, Result, refuse_if};
use crate::json::{Document, merge};
use crate::lifecycle::Work;
use crate::model::names::ClusterName;
use crate::model::operation::{Effect, PoolChange};
use crate::model::{Trouble, cluster_settings, pool_settings};
use crate::{Actor, Catalogue, Channel, Cluster, Gke, OperationKind as Kind, Pool, Switch, Version};

fn trouble(status: &str, message: &str) -> Option<Trouble> {
    (status != "RUNNING").then(|| Trouble { status: status.into(), condition: json!({"message": message}) })
}

impl Gke {
    /// Makes a running cluster at once, with defaults but without checks. `cluster` is a Cluster as for creation; its
    /// version is `currentMasterVersion` or `initialClusterVersion`, and its channel REGULAR unless it says otherwise.
    /// Returns its path.
    pub fn seed_cluster(&mut self, project: &str, location: &str, mut cluster: Value) -> Result<String> {
        let name = ClusterName::new(project, location, cluster.text("name"));
        refuse_if!(name.short().is_empty(), "A seeded cluster needs a name.");
        refuse_if!(self.clusters.contains_key(name.path()), "Already exists: {}.", name.canonical());
        let channel = match cluster.get("releaseChannel") {
            Some(sent) => Channel::named(sent.text("channel")),
            None => Some(Channel::Regular),
        };
        let current = cluster.pull("currentMasterVersion");
        let version = match current.as_str().unwrap_or(cluster.text("initialClusterVersion")) {
            "" => self.catalogue(location).channel(channel).default,
            asked => self.any_version(location, channel, asked)?,
        };
        let pools = cluster.pull("nodePools");
        let mut cluster = self.new_cluster(&name, cluster, channel, version);
        for pool in pools.list("") {
            let version = self.version_near(&cluster, pool.text("version"))?;
            cluster.pools.push(self.new_pool(&cluster, pool.clone(), version));
        }
        self.add_cluster(cluster);
        Ok(name.path().into())
    }

    /// Adds a running pool at once, with defaults but without checks.
    pub fn seed_pool(&mut self, cluster: &str, pool: Value) -> Result<()> {
        let cluster = self.target(cluster)?;
        refuse_if!(cluster.pool(pool.text("name")).is_some(), "Already exists: node pool {}.", pool["name"]);
        let (name, version) = (cluster.name.clone(), self.version_near(cluster, pool.text("version"))?);
        self.add_pool(name.path(), pool, version);
        Ok(())
    }

    /// Applies a JSON merge patch to a live cluster. `currentMasterVersion` moves the control plane.
    pub fn patch_cluster(&mut self, cluster: &str, mut patch: Value) -> Result<()> {
        let version = self.version_near(self.target(cluster)?, patch.pull("currentMasterVersion").text(""))?;
        let sparse = self.config.sparse_defaults;
        self.change(cluster, |cluster| {
            cluster.version = version;
            merge(&mut cluster.doc, &patch);
            cluster_settings::settle(&mut cluster.doc, sparse);
        })
    }

    /// Applies a JSON merge patch to a live pool. `version` moves all its nodes.
    pub fn patch_pool(&mut self, cluster: &str, pool: &str, mut patch: Value) -> Result<()> {
        let found = self.target(cluster)?;
        let version = patch.pull("version").as_str().map(|asked| self.version_near(found, asked)).transpose()?;
        let (etag, config) = (self.ids.etag(), self.config.clone());
        self.change_one_pool(cluster, pool, |pool| {
            if let Some(version) = version {
                pool.settle_on(version);
            }
            merge(&mut pool.doc, &patch);
            pool_settings::settle(&mut pool.doc, &config);
            pool.sync_zones();
            pool.doc["etag"] = etag.into();
        })
    }

    pub fn vanish_cluster(&mut self, cluster: &str) -> Result<()> {
        let name = self.target(cluster)?.name.clone();
        self.remove_cluster(name.path(), None);
        Ok(())
    }

    pub fn vanish_pool(&mut self, cluster: &str, pool: &str) -> Result<()> {
        let name = self.target_with_pool(cluster, pool)?;
        self.remove_pool(name.path(), pool, None);
        Ok(())
    }

    /// Sets a status such as ERROR or DEGRADED, with a condition. RUNNING clears it.
    pub fn set_cluster_status(&mut self, cluster: &str, status: &str, message: &str) -> Result<()> {
        self.change(cluster, |cluster| cluster.trouble = trouble(status, message))
    }

    pub fn set_pool_status(&mut self, cluster: &str, pool: &str, status: &str, message: &str) -> Result<()> {
        self.change_one_pool(cluster, pool, |pool| pool.trouble = trouble(status, message))
    }

    /// The autoscaler moves a pool to this many nodes in each zone.
    pub fn autoscale(&mut self, cluster: &str, pool: &str, per_zone: u32) -> Result<()> {
        let name = self.target_with_pool(cluster, pool)?;
        if let Some(pool) = self.clusters.get_mut(name.path()).and_then(|cluster| cluster.pool_mut(pool)) {
            pool.resize(per_zone);
            if self.config.switches.is_on(Switch::AutoscalerRewritesInitialCount) {
                pool.doc.put("initialNodeCount", (per_zone > 0).then_some(per_zone));
            }
        }
        Ok(())
    }

    /// GKE upgrades a control plane, in two steps if a soak is given. Returns the operation's name, as do the next.
    pub fn auto_upgrade_master(&mut self, cluster: &str, version: &str, soak: Option<Duration>) -> Result<String> {
        let cluster = self.target(cluster)?;
        let (current, target) = (cluster.version, self.version_near(cluster, version)?);
        refuse_if!(cluster.soak.is_some(), "Auto-upgrades pause during a soak.");
        refuse_if!(
            target <= current || target.minor > current.minor + 1,
            "GKE does not go from {current} to {target}."
        );
        let effect =
            Effect::UpgradeMaster { target, soak: soak.filter(|_| target.minor > current.minor), edits: Vec::new() };
        self.start_own(&cluster.name.clone(), Work::on_cluster(Kind::UpgradeMaster, effect))
    }

    /// GKE upgrades a pool to the control plane's version, or replaces its nodes if it is there already.
    pub fn auto_upgrade_pool(&mut self, cluster: &str, pool: &str) -> Result<String> {
        let cluster = self.target(cluster)?;
        refuse_if!(cluster.soak.is_some(), "Auto-upgrades pause during a soak.");
        let version = Some(cluster.version.max(cluster.existing_pool(pool)?.version));
        let effect = Effect::EditPool(PoolChange { edits: Vec::new(), version, replaces_nodes: true });
        self.start_own(&cluster.name.clone(), Work::on_pool(Kind::UpgradeNodes, pool, effect))
    }

    pub fn auto_repair_pool(&mut self, cluster: &str, pool: &str) -> Result<String> {
        let name = self.target_with_pool(cluster, pool)?;
        self.start_own(&name, Work::on_pool(Kind::AutoRepairNodes, pool, Effect::Nothing))
    }

    /// GKE locks the cluster with a REPAIR_CLUSTER operation.
    pub fn auto_repair_cluster(&mut self, cluster: &str) -> Result<String> {
        let name = self.target(cluster)?.name.clone();
        self.start_own(&name, Work::on_cluster(Kind::RepairCluster, Effect::Nothing))
    }

    /// GKE locks the cluster with an UPDATE_CLUSTER operation that changes nothing visible.
    pub fn auto_update_cluster(&mut self, cluster: &str) -> Result<String> {
        let name = self.target(cluster)?.name.clone();
        self.start_own(&name, Work::on_cluster(Kind::UpdateCluster, Effect::Nothing))
    }

    /// Makes that version no pool's target, as GKE does on EXTENDED with a patch that changes the nodes' operating system.
    pub fn withhold_from_nodes(&mut self, version: &str) {
        self.withheld.insert(version.into());
    }

    /// Google pauses its upgrades of the cluster with this short name, or lifts the pause.
    pub fn pause_upgrades(&mut self, cluster: &str, paused: bool) {
        if paused {
            self.paused.insert(cluster.into());
        } else {
            self.paused.remove(cluster);
        }
    }

    /// Makes standard support for every minor end on this date, such as `2030-01-31`.
    pub fn set_end_of_support(&mut self, date: &str) {
        self.end_of_support = Some(date.into());
    }

    /// The catalogue of every location that has none of its own.
    pub fn catalogue_mut(&mut self) -> &mut Catalogue {
        Arc::make_mut(&mut self.config.catalogue)
    }

    /// One location's own catalogue, which starts as a copy of the common one.
    pub fn local_catalogue_mut(&mut self, location: &str) -> &mut Catalogue {
        Arc::make_mut(self.local_catalogues.entry(location.into()).or_insert_with(|| self.config.catalogue.clone()))
    }

    /// Lists a full version in a channel, in the common catalogue.
    pub fn offer_version(&mut self, channel: Channel, version: &str) -> Result<()> {
        let version = Version::parse(version).ok_or_else(|| ApiError::invalid(format!("Not a version: {version}")))?;
        self.catalogue_mut().offer(channel, version);
        Ok(())
    }

    /// [`Catalogue::withdraw`] on the common catalogue.
    pub fn withdraw_version(&mut self, alias: &str) {
        let now = self.now;
        self.catalogue_mut().withdraw(alias, now);
    }

    fn target(&self, cluster: &str) -> Result<&Cluster> {
        self.cluster(cluster).ok_or_else(|| ApiError::not_found(cluster))
    }

    fn target_with_pool(&self, cluster: &str, pool: &str) -> Result<ClusterName> {
        let cluster = self.target(cluster)?;
        cluster.existing_pool(pool)?;
        Ok(cluster.name.clone())
    }

    fn change(&mut self, cluster: &str, change: impl FnOnce(&mut Cluster)) -> Result<()> {
        let name = self.target(cluster)?.name.clone();
        self.clusters.entry(name.path().into()).and_modify(change);
        self.touch(name.path());
        Ok(())
    }

    fn change_one_pool(&mut self, cluster: &str, pool: &str, change: impl FnOnce(&mut Pool)) -> Result<()> {
        self.target_with_pool(cluster, pool)?;
        self.change(cluster, |cluster| cluster.pool_mut(pool).map_or((), change))
    }

    fn start_own(&mut self, cluster: &ClusterName, work: Work) -> Result<String> {
        Ok(self.start(cluster, work, Actor::Gke)?.name.clone())
    }

    /// Empty means the control plane's version.
    fn version_near(&self, cluster: &Cluster, asked: &str) -> Result<Version> {
        match asked {
            "" => Ok(cluster.version),
            _ => self.any_version(cluster.name.location(), cluster.channel(), asked),
        }
    }

    /// Any full version, or an alias resolved in the channel, else anywhere, else invented as a minor's first build.
    fn any_version(&self, location: &str, channel: Option<Channel>, asked: &str) -> Result<Version> {
        let catalogue = self.catalogue(location);
        Version::parse(asked)
            .or_else(|| catalogue.channel(channel).versions.iter().copied().filter(|v| v.matches(asked)).max())
            .or_else(|| catalogue.listed().filter(|v| v.matches(asked)).max())
            .or_else(|| Version::parse(&format!("{asked}.0-gke.1000")))
            .ok_or_else(|| ApiError::invalid(format!("Not a version: {asked}")))
    }
}
