//! The kinds of step.

use serde::{Deserialize, Serialize};

use super::Impact;

/// What a step does: one call to GKE.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
pub enum Action {
    CreateCluster,
    AdoptCluster,
    UpdateCluster,
    UpgradeControlPlane,
    CompleteControlPlaneUpgrade,
    RollBackControlPlane,
    DeleteCluster,
    CreatePool,
    /// Creates the pool that takes over from another.
    ReplacePool,
    UpdatePool,
    ResizePool,
    UpgradePool,
    DowngradePool,
    CancelPoolUpgrade,
    CompletePoolUpgrade,
    RollBackPool,
    DeletePool,
    /// Cancels a roll of ours, in order to go on with it later. No plan shows it.
    PauseRoll,
    /// Renews the exclusion of `autoUpgrades: Gated`. No plan shows it.
    SetExclusion,
    /// Writes or removes the label that records a failed verification. No plan shows it.
    SetHaltLabel,
}

impl Action {
    /// Whether it only keeps our own marks on the cluster current, or paces another step. Such a step needs no approval, and is no news.
    pub(crate) fn is_housekeeping(self) -> bool {
        matches!(self, Self::PauseRoll | Self::SetExclusion | Self::SetHaltLabel)
    }
}

impl Impact {
    /// Whether it restarts a control plane or rolls nodes.
    pub(crate) fn is_disruptive(self) -> bool {
        matches!(self, Self::ControlPlane | Self::Nodes)
    }
}
