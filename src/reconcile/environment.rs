//! All that a reconcile needs from outside, as one trait for each neighbour.

use jiff::Timestamp;
use kube::api::ObjectMeta;

use super::requeue::SlotNeed;
use crate::{
    api::{GkeCluster, GkeNodePool},
    gke::Gke,
    model::{
        Installation, LiveCluster, Peer, Preflight, UpgradePath, Verify, Wave, inspection::Inspection,
        workloads::Reading,
    },
    report::Event,
    settings::Kind,
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Something has changed since the reconcile read it. The next reconcile will see the change.
    #[error("an object changed during the reconcile")]
    Outdated,
    #[error("{0:#}")]
    Other(#[from] anyhow::Error),
}

/// Another GkeCluster that names the same cluster in GKE, and is not being deleted.
pub struct ConflictingOwner {
    /// `namespace/name`.
    pub name: String,
    /// The pools in GKE that its GkeNodePools name.
    pub pools: Vec<String>,
}

/// How sure an answer has to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Certainty {
    /// A cache's word will do.
    Likely,
    /// It must come from the API server, after the question was asked.
    Certain,
}

/// The API server. Its reads go past the cache.
pub trait Kubernetes {
    /// If `conditional`, this fails if the object has changed since it was read. Returns the new resource version.
    async fn write_cluster_status(&self, cluster: &GkeCluster, conditional: bool) -> Result<Option<String>, Error>;

    /// Likewise.
    async fn write_pool_status(&self, pool: &GkeNodePool, conditional: bool) -> Result<Option<String>, Error>;

    /// Stores `metadata.finalizers`, unless the object has changed since it was read. Returns the new resource version.
    async fn write_finalizers(&self, kind: Kind, metadata: &ObjectMeta) -> Result<Option<String>, Error>;

    async fn publish(&self, kind: Kind, metadata: &ObjectMeta, event: Event);

    /// Whether one of our CRDs is being deleted.
    async fn is_uninstalling(&self) -> Result<bool, Error>;

    async fn conflicting_owners(&self, certainty: Certainty) -> Result<Vec<ConflictingOwner>, Error>;

    /// The metadata of every pool that refers to the cluster.
    async fn current_pools(&self, certainty: Certainty) -> Result<Vec<ObjectMeta>, Error>;
}

/// The other clusters, and the limits that they share with this one.
pub trait Fleet {
    /// The clusters that `rollout.after` selects.
    async fn wave(&self, cluster: &GkeCluster) -> Result<Wave, Error>;

    /// The clusters of its namespace where an upgrade has failed its verification, unless it is in a wave before theirs.
    async fn failed_elsewhere(&self) -> Result<Vec<Peer>, Error>;

    /// Takes a turn under `rollout.after.maxConcurrent`, if there still is one.
    fn take_wave_turn(&self) -> bool;

    /// Who holds the slots of `--max-concurrent-rollouts`, unless this cluster has one or could take one.
    fn slot_holders(&self) -> Option<Vec<String>>;

    /// Takes such a slot, if one is still free.
    fn take_rollout_slot(&self) -> bool;

    /// Says what becomes of the slot if the reconcile fails from here on.
    fn need_rollout_slot(&self, need: SlotNeed);

    /// Takes one write from the project's quota, or says when there will be one.
    fn take_write(&self) -> Result<(), Timestamp>;

    /// Whether this process may still act.
    fn is_leading(&self) -> bool;
}

/// The Secrets and ConfigMaps of `spec.connection`.
pub trait Connections {
    /// Brings them up to date, and keeps `written` a list of those that may exist. With no `live` cluster to describe,
    /// it only removes those that the spec no longer asks for.
    async fn sync_connections(
        &self,
        cluster: &GkeCluster,
        live: Option<&LiveCluster>,
        written: &mut Vec<String>,
    ) -> Result<(), String>;
}

/// What runs inside the cluster in GKE.
pub trait Workloads {
    /// What has been seen so far, with no waiting. The first call starts a watch, which ends when the calls do.
    fn latest_workloads(&self, live: &LiveCluster, verify: &Verify) -> Reading;

    /// Ends it at once.
    fn stop_watching(&self);

    /// An edit of the cluster or of a pool cuts this short, with `Outdated`.
    async fn inspect(&self, live: &LiveCluster, path: &UpgradePath, preflight: &Preflight)
    -> Result<Inspection, Error>;
}

/// The controller provides the real one, and the simulation a model.
pub trait Environment: Kubernetes + Fleet + Connections + Workloads {
    type Gke: Gke;

    fn now(&self) -> Timestamp;

    fn installation(&self) -> &Installation;

    /// The id of the cluster's last notice that has reached `--notify-url`, or zero. `None` without that flag.
    fn last_delivered_notice(&self) -> Option<i64>;

    /// GKE as the cluster's tenant may reach it, or why it may not.
    fn gke(&self) -> Result<&Self::Gke, &str>;
}
