//! The two resources, and the words that their status uses.

#![expect(clippy::duplicated_attributes, reason = "clippy takes two printer columns of one type for a repetition")]

pub(crate) mod annotation;
mod cluster;
mod crd;
pub(crate) mod memory;
mod pool;
mod reason;
mod status;

pub use self::{
    cluster::{
        After, Approval, ArgoCd, Connection, DeletionPolicy, GkeCluster, GkeClusterSpec, LabelRequirement,
        LabelSelector, MaintenanceRule, Rollout, SelectorOperator, UndeclaredPools,
    },
    pool::{ClusterRef, GkeNodePool, GkeNodePoolSpec, Replacement},
    status::{
        Action, Condition, GkeClusterStatus, GkeNodePoolStatus, OperationStatus, Outlook, PlanStatus, PoolSummary,
        StepStatus,
    },
};
pub(crate) use self::{
    crd::definitions,
    reason::Reason,
    status::{AVAILABLE, CONVERGED, READY, RECONCILING, STALLED, condition, is_true},
};
pub use crate::settings::{ClusterSettings, Impact, PoolSettings};

pub(crate) const GROUP: &str = "gke-operator.dev";
pub(crate) const FINALIZER: &str = "gke-operator.dev/delete";
/// The empty pool that a cluster is created with where GKE demands one.
pub(crate) const BOOTSTRAP_POOL: &str = "gke-operator-bootstrap";
