//! All that a pass needs from outside. The controller gives it the real thing, and the simulation a model.

use jiff::Timestamp;
use kube::api::ObjectMeta;

use crate::{
    api::{GkeCluster, GkeNodePool, memory::Memory},
    gke::Gke,
    model::{ClusterObjects, Installation, LiveCluster, Wave},
    report::Event,
    settings::Kind,
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An object has changed since the pass read it. The next pass will have the new one.
    #[error("an object changed during the pass")]
    Outdated,
    #[error("{0:#}")]
    Other(#[from] anyhow::Error),
}

/// Another live GkeCluster that names the same cluster in GKE.
pub struct ConflictingOwner {
    /// `namespace/name`.
    pub name: String,
    /// The pools in GKE that its live GkeNodePools name.
    pub pools: Vec<String>,
}

/// The world as one cluster's pass sees it.
pub trait World {
    type Gke: Gke;

    fn now(&self) -> Timestamp;

    fn installation(&self) -> &Installation;

    /// GKE as the cluster's tenant may reach it, or why it may not.
    fn gke(&self) -> Result<&Self::Gke, &str>;

    /// Stores the object's status. If `guarded`, only on the very version that was read.
    async fn write_cluster_status(&self, cluster: &GkeCluster, guarded: bool) -> Result<(), Error>;

    async fn write_pool_status(&self, pool: &GkeNodePool) -> Result<(), Error>;

    /// Stores `metadata.finalizers` on the very version that was read, and returns the new version.
    async fn write_finalizers(&self, kind: Kind, metadata: &ObjectMeta) -> Result<Option<String>, Error>;

    async fn publish(&self, kind: Kind, metadata: &ObjectMeta, event: Event);

    /// Whether one of our CRDs is being deleted. Not from a cache.
    async fn is_uninstalling(&self) -> Result<bool, Error>;

    /// Not from a cache.
    async fn conflicting_owners(&self) -> Result<Vec<ConflictingOwner>, Error>;

    /// The metadata of every pool that refers to the cluster. Not from a cache.
    async fn current_pools(&self, cluster: &GkeCluster) -> Result<Vec<ObjectMeta>, Error>;

    async fn wave(&self, cluster: &GkeCluster) -> Result<Wave, Error>;

    /// Claims a place under `--max-concurrent-rollouts`.
    fn enter_rollout(&self) -> bool;

    /// Takes one write from the project's quota, or says when there will be one.
    fn take_write(&self) -> Result<(), Timestamp>;

    /// Whether this process may still act.
    fn is_leading(&self) -> bool;

    /// Brings the objects of `spec.connection` up to date, and notes in `memory` which exist.
    async fn connect(&self, objects: &ClusterObjects, live: &LiveCluster, memory: &mut Memory) -> Result<(), String>;
}
