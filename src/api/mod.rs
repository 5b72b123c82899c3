//! The two resources, and the words that their status uses.

#![expect(clippy::duplicated_attributes, reason = "clippy takes two printer columns of one type for a repetition")]

mod action;
pub(crate) mod annotation;
mod cluster;
mod crd;
pub(crate) mod history;
pub(crate) mod memory;
mod names;
pub(crate) mod notice;
mod pool;
mod preflight;
pub(crate) mod preflight_record;
mod reason;
mod status;
mod stored;
pub(crate) mod verification;
mod verify;

pub use self::{
    action::Action,
    cluster::{
        After, Approval, ArgoCd, AutoUpgrades, Connection, DeletionPolicy, Endpoint, GkeCluster, GkeClusterSpec,
        LabelRequirement, LabelSelector, MaintenanceRule, Rollout, SelectorOperator, UndeclaredPools, WaveScope,
    },
    history::{HistoryEntry, StartedBy, StepResult},
    pool::{ClusterRef, GkeNodePool, GkeNodePoolSpec, Replacement},
    preflight::{Acceptance, Check, Finding, Preflight, PreflightMode, Severity},
    status::{
        Condition, GkeClusterStatus, GkeNodePoolStatus, OperationStatus, Outlook, PlanStatus, PoolSummary, StepStatus,
    },
    verify::{Down, OnFailure, Query, QueryValue, VerificationStatus, Verify},
};
pub(crate) use self::{
    crd::definitions,
    names::{BOOTSTRAP_POOL, FINALIZER, GROUP},
    reason::Reason,
    status::{AVAILABLE, CONVERGED, READY, RECONCILING, STALLED, UPGRADEABLE, VERIFIED, condition, is_true},
};
pub use crate::settings::{ClusterSettings, Impact, PoolSettings};
