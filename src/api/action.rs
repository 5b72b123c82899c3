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
    /// Renews the exclusion of `autoUpgrades: Gated`. No plan shows it.
    SetExclusion,
}

impl Impact {
    /// Whether it restarts a control plane or rolls nodes.
    pub(crate) fn is_disruptive(self) -> bool {
        matches!(self, Self::ControlPlane | Self::Nodes)
    }
}
