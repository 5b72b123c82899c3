//! The two resources, and the words that their status uses.

#![expect(clippy::duplicated_attributes, reason = "clippy takes two printer columns of one type for a repetition")]

mod action;
pub(crate) mod annotation;
mod cluster;
mod crd;
mod history;
mod names;
pub(crate) mod notice;
mod pool;
mod preflight;
mod reason;
mod status;
mod stored;
mod undo;
mod verify;

pub(crate) use self::{
    action::Action,
    cluster::{After, Approval, AutoUpgrades, DeletionPolicy, Endpoint, MaintenanceRule, UndeclaredPools, WaveScope},
    crd::definitions,
    history::{HistoryEntry, OrderSource, PassedGate, StartedBy, StepResult, Verdict},
    names::{BOOTSTRAP_POOL, FINALIZER, GROUP},
    pool::Replacement,
    preflight::{Acceptance, Check, Finding, Preflight, PreflightMode, Severity},
    reason::Reason,
    status::{
        AVAILABLE, CONVERGED, Condition, GkeNodePoolStatus, OperationStatus, Outlook, PlanStatus, PoolSummary, READY,
        RECONCILING, STALLED, StepStatus, UPGRADEABLE, VERIFIED, WaitStatus, condition, is_true,
    },
    stored::{decode_leniently, put_back},
    undo::{FailureStatus, UndoStatus, UpgradeState, UpgradeStatus},
    verify::{Down, NotJudged, OnFailure, Query, QueryValue, VerificationStatus, Verify},
};
pub use self::{cluster::GkeCluster, pool::GkeNodePool, status::GkeClusterStatus};
pub(crate) use crate::settings::Impact;
pub use crate::settings::{ClusterSettings, PoolSettings};
