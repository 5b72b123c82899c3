//! The earlier wave, as a later one sees it.

use jiff::Timestamp;

use crate::{
    api::{self, Action, GkeCluster, GkeClusterStatus, PoolSummary},
    model::{Annotations, ClusterId, OperationKind},
    version::{Minor, Version, VersionRequest},
};

/// The clusters that `rollout.after` selects.
#[derive(Debug, Clone, Default)]
pub struct Wave {
    pub peers: Vec<Peer>,
    /// The clusters of the waves before theirs.
    pub upstream: Vec<Peer>,
    /// The clusters through which this one waits for itself.
    pub cycle: Option<Vec<String>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Peer {
    /// `namespace/name`.
    pub name: String,
    pub version: Option<Version>,
    /// Why no later wave may go by it just now, such as "is stalled".
    pub unready: Option<&'static str>,
    /// Since when it and all its pools have been Ready.
    pub ready_since: Option<Timestamp>,
    pub verification_failed: bool,
    pub is_undoing: bool,
    /// When it converged on each recent version, oldest first.
    pub converged: Vec<(Version, Timestamp)>,
    /// The newest minor that one of its pools has finished rolling to.
    pub node_minor: Option<Minor>,
    /// The versions that someone has stopped there, each with the annotation or field that does so.
    pub halted: Vec<(VersionRequest, String)>,
}

impl Wave {
    /// The peers to wait for: all but up to `tolerate` unready ones that do not pass, and never none.
    pub fn awaited(&self, tolerate: usize, passes: impl Fn(&Peer) -> bool) -> Vec<&Peer> {
        let is_unready = |peer: &Peer| peer.unready.is_some() || peer.ready_since.is_none();
        let mut left = tolerate.min(self.peers.len().saturating_sub(1));
        let mut is_tolerated = |peer: &Peer| {
            let is = left > 0 && is_unready(peer) && !peer.verification_failed && !peer.is_undoing && !passes(peer);
            left -= usize::from(is);
            is
        };
        self.peers.iter().filter(|peer| !is_tolerated(peer)).collect()
    }

    pub fn names(&self) -> Vec<String> {
        self.peers.iter().map(|peer| peer.name.clone()).collect()
    }
}

impl Peer {
    /// Since when it has run this version, or a later one, Converged.
    pub fn converged_since(&self, floor: Version) -> Option<Timestamp> {
        self.converged.iter().find(|(version, _)| *version >= floor).map(|(_, since)| *since)
    }

    pub fn new(cluster: &GkeCluster) -> Self {
        let default = GkeClusterStatus::default();
        let status = cluster.status.as_ref().unwrap_or(&default);
        let unready = if api::is_true(&status.conditions, api::STALLED) {
            Some("is stalled")
        } else if !api::is_true(&status.conditions, api::CONVERGED) {
            Some("has not converged")
        } else if status.memory.verification.as_ref().is_some_and(|it| !it.steps.is_empty() && !it.settled) {
            let is_unknown = status.memory.verification.iter().any(|verification| verification.unknown.is_some());
            Some(if is_unknown { "cannot be verified" } else { "is being verified" })
        } else {
            None
        };
        let metadata = &cluster.metadata;
        // The cluster's own annotations count at once. Its pools' are known only through its status.
        let (annotations, _) = Annotations::new(cluster);
        let own = annotations.stops().map(|order| (order.value, order.key.clone()));
        let of_pools = status.memory.halted.iter();
        let of_pools = of_pools.filter_map(|(version, by)| Some((VersionRequest::parse(version).ok()??, by.clone())));
        // A newer patch does not mend what a minor broke.
        let harmful = status.memory.verification.iter().filter(|it| it.harm.is_some()).flat_map(|it| &it.steps);
        let harmful = harmful.filter_map(|step| step.to.as_ref()?.parse::<Version>().ok());
        let harmful = harmful.map(|version| (VersionRequest::Minor(version.minor), "a failed verification".to_owned()));
        let halted: Vec<_> = own.chain(of_pools).chain(harmful).collect();
        let is_undoing =
            status.memory.attempts.iter().any(|it| {
                matches!(it.action, Action::RollBackControlPlane | Action::RollBackPool | Action::DowngradePool)
            });
        let has_failed = status.memory.verification.as_ref().is_some_and(|it| it.harm.is_some());
        Self {
            node_minor: node_minor(status),
            ready_since: status.ready_since.filter(|_| status.observed_generation == metadata.generation),
            verification_failed: has_failed,
            is_undoing: is_undoing || !halted.is_empty(),
            halted,
            name: format!(
                "{}/{}",
                metadata.namespace.as_deref().unwrap_or_default(),
                metadata.name.as_deref().unwrap_or_default()
            ),
            version: status.control_plane_version.as_deref().and_then(Version::reported),
            unready,
            converged: status
                .memory
                .converged
                .iter()
                .filter_map(|at| Some((at.version.parse().ok()?, at.since)))
                .collect(),
        }
    }
}

fn node_minor(status: &GkeClusterStatus) -> Option<Minor> {
    // Autopilot may show no pools. Its nodes follow the control plane.
    if status.node_pools.is_empty() {
        return Some(Version::reported(status.control_plane_version.as_deref()?)?.minor);
    }
    // A pool can show its new version from the start of a roll.
    let is_settled = |pool: &&PoolSummary| {
        let target = ClusterId::default().target(Some(&pool.name));
        let mut operations = status.operations.iter().filter(|operation| operation.target == target);
        let mut unverified = status.memory.verification.iter().filter(|it| !it.settled).flat_map(|it| &it.steps);
        !unverified.any(|step| step.pool.as_ref() == Some(&pool.name))
            && !status.memory.unfinished.contains_key(&pool.name)
            && !operations.any(|operation| {
                use OperationKind::{AutoUpgradeNodes, CreateNodePool, UpgradeNodes};
                matches!(operation.type_.clone().into(), UpgradeNodes | AutoUpgradeNodes | CreateNodePool)
            })
    };
    status.node_pools.iter().filter(is_settled).filter_map(|pool| Some(Version::reported(&pool.version)?.minor)).max()
}
