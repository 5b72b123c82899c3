//! All that a plan's disruptive steps will do to a cluster, which is what pre-flight judges.

use std::collections::BTreeSet;

use super::observed::cluster::{LiveCluster, LivePool};
use crate::{
    settings::Object,
    version::{Minor, Version},
};

#[derive(Debug, Clone, Default)]
pub struct UpgradePath {
    /// The minor that the control plane behaves as, and the version that it is taken to.
    pub control_plane: Option<(Minor, Version)>,
    pub rolls: Vec<Roll>,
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

    pub fn drains(&self, pool: &str) -> bool {
        self.rolls_all_nodes || self.roll_of(pool).is_some()
    }

    pub fn is_upgrade(&self) -> bool {
        self.control_plane.is_some() || self.rolls.iter().any(|roll| roll.from != roll.to)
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
