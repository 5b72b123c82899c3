//! All that was read for one plan.

pub mod cluster;
pub mod operation;
pub mod upgrade_info;
pub mod versions;
pub mod wave;

use std::{collections::BTreeMap, sync::Arc};

use super::{AvailableVersions, Failure, LastUpgrade, LiveCluster, LivePool, Operation, UpgradeInfo, Wave};
use crate::settings::path;

#[derive(Debug, Clone, Default)]
pub struct Observed {
    /// The cluster's operations, finished ones included. Read before `cluster`.
    pub operations: Vec<Operation>,
    /// The operations are an earlier list with newer progress: enough to report on, not to start anything.
    pub operations_recalled: bool,
    /// `None` only if a direct GET said 404.
    pub cluster: Option<LiveCluster>,
    /// Empty unless a version has to be chosen.
    pub offers: Arc<AvailableVersions>,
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
