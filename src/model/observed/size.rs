//! A pool's size. No field of a pool holds it, so it comes from Compute's instance groups.

use super::cluster::LivePool;
use crate::settings::path;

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

    pub fn is_empty(&self) -> bool {
        self.targets.iter().all(|target| *target == 0)
    }

    /// An empty pool is stable too, but shows nothing about whether machines can be had.
    pub fn has_all_its_nodes(&self) -> bool {
        self.stable && !self.is_empty()
    }
}
