//! The kinds of step, each with its own facts.

use jiff::Timestamp;

use crate::{
    api::{Action, Impact, Reason},
    model::evidence::PauseCause,
    version::{Minor, Version},
};

/// A new pool's name, and the hash of the create-only settings that it is made from.
pub type Origin = (String, String);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum StepKind {
    CreateCluster {
        version: Version,
        pools: Vec<Origin>,
    },
    AdoptCluster {
        old_owner: Option<String>,
        owner: String,
    },
    /// A change of one setting, of the cluster or of a pool. A pool's autoscaling takes the cluster's lock.
    Update {
        setting: &'static str,
        impact: Impact,
        locks_cluster: bool,
    },
    UpgradeControlPlane {
        from: Version,
        to: Version,
    },
    CompleteControlPlaneUpgrade {
        emulated: Minor,
        version: Version,
    },
    RollBackControlPlane {
        from: Version,
        to: Version,
    },
    DeleteCluster,
    /// `version` is spelled as GKE spells it.
    CreatePool {
        version: String,
        origin: Origin,
    },
    /// Creates the pool that takes over from `old`.
    ReplacePool {
        old: String,
        version: Version,
        raises_minor: bool,
    },
    /// `from` has each size that the pool's zones have.
    ResizePool {
        from: Vec<i32>,
        to: i32,
    },
    UpgradePool {
        from: Version,
        to: Version,
    },
    DowngradePool {
        from: Version,
        to: Version,
    },
    /// `upgrade` is where the roll leads, unless it only changes settings.
    CancelPoolUpgrade {
        operation: String,
        upgrade: Option<Version>,
    },
    PauseRoll {
        operation: String,
        cause: PauseCause,
    },
    CompletePoolUpgrade {
        operation: String,
        upgrade: Version,
    },
    RollBackPool {
        upgrade: Version,
    },
    DeletePool(Deletion),
    RenewExclusion {
        from: Timestamp,
        to: Timestamp,
    },
    /// `None` removes it.
    SetHaltLabel(Option<String>),
}

/// Why a pool is deleted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Deletion {
    ObjectDeleted,
    Replaced,
    /// The empty pool that a create call needed.
    Bootstrap,
}

impl StepKind {
    pub(super) fn action(&self, is_on_a_pool: bool) -> Action {
        match self {
            Self::CreateCluster { .. } => Action::CreateCluster,
            Self::AdoptCluster { .. } => Action::AdoptCluster,
            Self::Update { .. } if is_on_a_pool => Action::UpdatePool,
            Self::Update { .. } => Action::UpdateCluster,
            Self::UpgradeControlPlane { .. } => Action::UpgradeControlPlane,
            Self::CompleteControlPlaneUpgrade { .. } => Action::CompleteControlPlaneUpgrade,
            Self::RollBackControlPlane { .. } => Action::RollBackControlPlane,
            Self::DeleteCluster => Action::DeleteCluster,
            Self::CreatePool { .. } => Action::CreatePool,
            Self::ReplacePool { .. } => Action::ReplacePool,
            Self::ResizePool { .. } => Action::ResizePool,
            Self::UpgradePool { .. } => Action::UpgradePool,
            Self::DowngradePool { .. } => Action::DowngradePool,
            Self::CancelPoolUpgrade { .. } => Action::CancelPoolUpgrade,
            Self::CompletePoolUpgrade { .. } => Action::CompletePoolUpgrade,
            Self::PauseRoll { .. } => Action::PauseRoll,
            Self::RollBackPool { .. } => Action::RollBackPool,
            Self::DeletePool(_) => Action::DeletePool,
            Self::RenewExclusion { .. } => Action::SetExclusion,
            Self::SetHaltLabel(_) => Action::SetHaltLabel,
        }
    }

    pub(super) fn impact(&self) -> Impact {
        match self {
            Self::Update { impact, .. } => *impact,
            Self::UpgradeControlPlane { .. }
            | Self::CompleteControlPlaneUpgrade { .. }
            | Self::RollBackControlPlane { .. } => Impact::ControlPlane,
            Self::ReplacePool { .. }
            | Self::UpgradePool { .. }
            | Self::DowngradePool { .. }
            | Self::CompletePoolUpgrade { .. }
            | Self::RollBackPool { .. } => Impact::Nodes,
            Self::DeleteCluster | Self::DeletePool(Deletion::ObjectDeleted | Deletion::Replaced) => Impact::Destroy,
            _ => Impact::None,
        }
    }

    /// From and to, if the step names a version for the control plane or a live pool.
    pub fn versions(&self) -> Option<(Version, Version)> {
        match *self {
            Self::UpgradeControlPlane { from, to, .. }
            | Self::RollBackControlPlane { from, to }
            | Self::UpgradePool { from, to, .. }
            | Self::DowngradePool { from, to } => Some((from, to)),
            _ => None,
        }
    }

    /// The version that it takes the control plane, or a pool's nodes, to, unless that is a way back.
    pub(super) fn upgrades_to(&self) -> Option<Version> {
        match *self {
            Self::UpgradeControlPlane { to, .. }
            | Self::UpgradePool { to, .. }
            | Self::ReplacePool { version: to, .. } => Some(to),
            _ => None,
        }
    }

    /// A roll of settings that was stopped is finished by an upgrade to the version that the pool has, which is not one.
    pub(super) fn raises_version(&self) -> bool {
        self.versions().is_some_and(|(from, to)| to > from)
    }

    pub(super) fn raises_minor(&self) -> bool {
        matches!(self, Self::ReplacePool { raises_minor: true, .. })
            || self.versions().is_some_and(|(from, to)| to.minor > from.minor)
    }

    pub(super) fn is_part_of_a_replacement(&self) -> bool {
        matches!(self, Self::ReplacePool { .. } | Self::DeletePool(Deletion::Replaced))
    }

    /// The setting that an update sends.
    pub(super) fn setting(&self) -> Option<&'static str> {
        if let Self::Update { setting, .. } = self { Some(setting) } else { None }
    }

    /// The running operation that it acts on. Such a step starts none, and so needs no lock.
    pub(super) fn operation(&self) -> Option<&String> {
        match self {
            Self::CancelPoolUpgrade { operation, .. }
            | Self::PauseRoll { operation, .. }
            | Self::CompletePoolUpgrade { operation, .. } => Some(operation),
            _ => None,
        }
    }

    /// The pools that it creates from their specs.
    pub(super) fn creates(&self) -> &[Origin] {
        match self {
            Self::CreateCluster { pools, .. } => pools,
            Self::CreatePool { origin, .. } => std::slice::from_ref(origin),
            _ => &[],
        }
    }
}

impl Action {
    /// The reason that conditions give while such a step runs.
    pub(crate) fn reason(self) -> Reason {
        match self {
            Self::CreateCluster | Self::CreatePool => Reason::Creating,
            Self::AdoptCluster | Self::UpdateCluster | Self::UpdatePool | Self::SetExclusion | Self::SetHaltLabel => {
                Reason::Updating
            }
            Self::UpgradeControlPlane
            | Self::UpgradePool
            | Self::PauseRoll
            | Self::CompleteControlPlaneUpgrade
            | Self::CompletePoolUpgrade => Reason::Upgrading,
            Self::RollBackControlPlane | Self::RollBackPool | Self::CancelPoolUpgrade | Self::DowngradePool => {
                Reason::RollingBack
            }
            Self::ReplacePool => Reason::Replacing,
            Self::ResizePool => Reason::Resizing,
            Self::DeleteCluster | Self::DeletePool => Reason::Deleting,
        }
    }
}
