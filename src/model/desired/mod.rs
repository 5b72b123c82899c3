//! What the objects ask for, validated. The API server checks most of this too, but `plan` has no API server.

pub mod annotations;
pub mod cluster;
mod limits;
pub mod pool;
pub mod preflight;
mod validate;
pub mod verify;
pub mod wave;

use self::{cluster::DesiredCluster, pool::DesiredPool};
use super::{ClusterObjects, Installation, Managed};

#[derive(Debug, Clone)]
pub struct Desired {
    pub cluster: DesiredCluster,
    /// Of two objects that name one pool, the one that manages it comes first.
    pub pools: Vec<DesiredPool>,
}

impl Desired {
    pub fn new(objects: &ClusterObjects, installation: &Installation) -> Self {
        let mut present: Vec<_> = objects.pools.iter().filter(|pool| !pool.object.is_released()).collect();
        // Of pools that are too large together and of one size, the newest is refused.
        present.sort_by_key(|pool| (&pool.object.metadata.creation_timestamp, &pool.object.metadata.name));
        let settings: Vec<_> = present.iter().map(|pool| &pool.object.spec.settings.0).collect();
        let refusals = limits::check_together(&settings);
        let mut pools: Vec<_> =
            present.into_iter().zip(refusals).map(|(pool, why)| DesiredPool::new(pool, why)).collect();
        pools.sort_by(|a, b| {
            (a.deleted.is_some(), a.created, &a.object).cmp(&(b.deleted.is_some(), b.created, &b.object))
        });
        Self { cluster: DesiredCluster::new(&objects.cluster, installation), pools }
    }

    pub fn pool(&self, object: &str) -> Option<&DesiredPool> {
        self.pools.iter().find(|pool| pool.object == object)
    }
}
