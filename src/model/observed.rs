//! All that was read for one plan.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;
use serde::Deserialize;

use super::{Failure, LiveCluster, LivePool, Offers, Operation};
use crate::{
    api::{self, GkeCluster, Outlook},
    settings::path,
    version::Version,
};

#[derive(Debug, Clone, Default)]
pub struct Observed {
    /// The cluster's operations, finished ones included. Read before `cluster`.
    pub operations: Vec<Operation>,
    /// The operations are an earlier list with newer progress: enough to report on, not to start anything.
    pub operations_recalled: bool,
    /// `None` only if a direct GET said 404.
    pub cluster: Option<LiveCluster>,
    /// Empty unless a version has to be chosen.
    pub offers: Arc<Offers>,
    /// By pool, where the size matters.
    pub sizes: BTreeMap<String, Result<Size, Failure>>,
    pub upgrade_info: Option<Arc<UpgradeInfo>>,
    /// By pool, where the operations leave doubt.
    pub last_upgrades: BTreeMap<String, LastUpgrade>,
    pub wave: Wave,
    /// Why the objects of `spec.connection` could not be written.
    pub connection_failure: Option<String>,
    /// `--max-concurrent-rollouts` other clusters have a disruptive step running.
    pub fleet_is_busy: bool,
}

impl Observed {
    pub fn running(&self) -> impl Iterator<Item = &Operation> {
        self.operations.iter().filter(|operation| !operation.done)
    }

    pub fn roll_of(&self, pool: &str) -> Option<&Operation> {
        self.running().find(|operation| operation.may_roll_nodes() && operation.is_on(pool))
    }
}

/// A pool's instance groups, one a zone.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Size {
    pub targets: Vec<i32>,
    /// Every node asked for is there.
    pub stable: bool,
}

impl Size {
    /// The size that the pool's create call asked for.
    pub fn as_created(pool: &LivePool) -> Self {
        let count = path::get(&pool.settings, "initialNodeCount").as_i64().and_then(|count| count.try_into().ok());
        Self { targets: pool.instance_groups().map(|_| count.unwrap_or(0)).collect(), stable: true }
    }

    /// An empty pool is stable too, but shows nothing about whether machines can be had.
    pub fn has_all_its_nodes(&self) -> bool {
        self.stable && self.targets.iter().any(|target| *target > 0)
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct UpgradeInfo {
    minor_target_version: String,
    patch_target_version: String,
    auto_upgrade_status: Vec<String>,
    paused_reason: Vec<String>,
    end_of_standard_support_timestamp: String,
    end_of_extended_support_timestamp: String,
    rollback_safe_upgrade_status: Soak,
    upgrade_details: Vec<LastUpgrade>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Soak {
    previous_version: String,
    control_plane_upgrade_rollback_end_time: String,
}

impl UpgradeInfo {
    /// The version that a soaking control plane can be rolled back to.
    pub fn previous_version(&self) -> Option<Version> {
        self.rollback_safe_upgrade_status.previous_version.parse().ok()
    }

    pub fn soak_end(&self) -> Option<Timestamp> {
        self.rollback_safe_upgrade_status.control_plane_upgrade_rollback_end_time.parse().ok()
    }

    pub fn last_upgrade(self) -> Option<LastUpgrade> {
        self.upgrade_details.into_iter().max_by_key(|upgrade| upgrade.start_time.parse::<Timestamp>().ok())
    }

    pub fn outlook(&self, channel: &str) -> Outlook {
        let end = match channel {
            "EXTENDED" => &self.end_of_extended_support_timestamp,
            _ => &self.end_of_standard_support_timestamp,
        };
        let named = |version: &String| (!version.is_empty()).then(|| version.clone());
        Outlook {
            end_of_support: end.parse().ok(),
            minor_target_version: named(&self.minor_target_version),
            patch_target_version: named(&self.patch_target_version),
            auto_upgrade_status: self.auto_upgrade_status.clone(),
            paused_reasons: self.paused_reason.clone(),
        }
    }
}

/// GKE's record of a pool's most recent version upgrade.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct LastUpgrade {
    state: String,
    start_time: String,
    target_version: String,
}

impl LastUpgrade {
    pub fn succeeded(&self) -> bool {
        self.state == "SUCCEEDED"
    }

    pub fn was_cut_short(&self) -> bool {
        matches!(&*self.state, "FAILED" | "CANCELED")
    }

    pub fn target(&self) -> Option<Version> {
        self.target_version.parse().ok()
    }
}

/// The clusters that `rollout.after` selects.
#[derive(Debug, Clone, Default)]
pub struct Wave {
    pub peers: Vec<Peer>,
    /// The clusters through which this one waits for itself.
    pub cycle: Option<Vec<String>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Peer {
    /// `namespace/name`.
    pub name: String,
    pub version: Option<Version>,
    /// Why it vouches for no version just now.
    pub doubt: Option<&'static str>,
    /// When it converged on each recent version, oldest first.
    pub converged: Vec<(Version, Timestamp)>,
}

impl Peer {
    pub fn new(cluster: &GkeCluster) -> Self {
        let default = api::GkeClusterStatus::default();
        let status = cluster.status.as_ref().unwrap_or(&default);
        let doubt = if api::is_true(&status.conditions, api::STALLED) {
            Some("is stalled")
        } else if !api::is_true(&status.conditions, api::CONVERGED) {
            Some("has not converged")
        } else {
            None
        };
        let metadata = &cluster.metadata;
        Self {
            name: format!(
                "{}/{}",
                metadata.namespace.as_deref().unwrap_or_default(),
                metadata.name.as_deref().unwrap_or_default()
            ),
            version: status.control_plane_version.as_deref().and_then(Version::reported),
            doubt,
            converged: status
                .memory
                .converged
                .iter()
                .filter_map(|at| Some((at.version.parse().ok()?, at.since)))
                .collect(),
        }
    }
}
