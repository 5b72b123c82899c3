//! All that a plan's disruptive steps will do to a cluster, which is what pre-flight judges.

use std::collections::BTreeSet;

use super::observed::cluster::{LiveCluster, LivePool};
use crate::{
    settings::{Object, path},
    version::{Minor, Version},
};

#[derive(Debug, Clone, Default)]
pub struct UpgradePath {
    /// The minor that the control plane behaves as, and the version that it is taken to.
    pub control_plane: Option<(Minor, Version)>,
    pub rolls: Vec<Roll>,
    pub reductions: Vec<Reduction>,
    /// No spec asks for it yet, so nothing waits for its check.
    pub is_hypothetical: bool,
    /// GKE will replace every node by itself, as it does on Autopilot after the control plane.
    pub rolls_all_nodes: bool,
    /// The pools that the plan moves to cgroup v2, or deletes.
    pub leaving_cgroup_v1: BTreeSet<String>,
    pub disables_identity_service: bool,
}

/// A pool whose nodes are all drained.
#[derive(Debug, Clone, Default)]
pub struct Roll {
    pub pool: String,
    pub from: Option<Version>,
    pub to: Option<Version>,
    /// Those that the new nodes are made from.
    pub settings: Object,
    pub successor: Option<Successor>,
}

/// A pool that is shrunk or deleted, gives up a zone, or gets a taint that evicts.
#[derive(Debug, Clone, Default)]
pub struct Reduction {
    pub pool: String,
    /// As they will be.
    pub settings: Object,
    /// How many nodes each zone keeps, if that is fewer.
    pub size: Option<i32>,
    pub zones_given_up: BTreeSet<String>,
    pub is_deleted: bool,
}

/// The pool that takes over in a replacement.
#[derive(Debug, Clone, Default)]
pub struct Successor {
    pub name: String,
    /// In each zone. Zero once the pool exists.
    pub nodes_to_create: u32,
}

impl Roll {
    /// A roll that changes nothing yet.
    pub fn of(pool: &LivePool) -> Self {
        let LivePool { name, version, settings, .. } = pool.clone();
        Self { pool: name, from: version, to: version, settings, successor: None }
    }
}

impl UpgradePath {
    /// The control plane goes to `target`, unless it is there already, and every pool rolls to where that ends.
    pub fn of_whole_cluster(live: &LiveCluster, target: Option<Version>) -> Self {
        let target = target.filter(|target| Some(*target) > live.version);
        let roll = |pool: &LivePool| Roll { to: target.or(live.version).max(pool.version), ..Roll::of(pool) };
        Self {
            control_plane: live.effective_minor().zip(target),
            rolls: if live.is_autopilot() { Vec::new() } else { live.pools.iter().map(roll).collect() },
            rolls_all_nodes: live.is_autopilot(),
            ..Self::default()
        }
    }

    pub fn roll_of(&self, pool: &str) -> Option<&Roll> {
        self.rolls.iter().find(|roll| roll.pool == pool)
    }

    pub fn reduction_of(&self, pool: &str) -> Option<&Reduction> {
        self.reductions.iter().find(|reduction| reduction.pool == pool)
    }

    /// Whether one of the control plane's new minors is known to remove an API that is served by default. None after 1.32
    /// can: new beta APIs are off unless a cluster asks for them.
    pub fn may_remove_an_api(&self, live: &LiveCluster) -> bool {
        let has_beta_apis = path::texts(&live.settings, "enableK8sBetaApis.enabledApis").next().is_some();
        (has_beta_apis && self.raises_minor())
            || [22, 25, 26, 27, 29, 32].into_iter().any(|minor| self.control_plane_enters(Minor::of(1, minor)))
    }

    pub fn raises_minor(&self) -> bool {
        self.control_plane.is_some_and(|(from, to)| from < to.minor)
    }

    pub fn control_plane_enters(&self, minor: Minor) -> bool {
        self.control_plane.is_some_and(|(from, to)| from < minor && minor <= to.minor)
    }

    /// Whether that pool's nodes go from below this minor to it, or beyond.
    pub fn nodes_enter(&self, pool: &str, minor: Minor) -> bool {
        let versions = self.roll_of(pool).and_then(|roll| roll.from.zip(roll.to));
        versions.is_some_and(|(from, to)| from.minor < minor && minor <= to.minor)
            || (self.rolls_all_nodes && self.control_plane_enters(minor))
    }

    pub fn upgrades_nodes_of(&self, pool: &str) -> bool {
        self.roll_of(pool).is_some_and(|roll| roll.from != roll.to)
            || (self.rolls_all_nodes && self.control_plane.is_some())
    }
}
