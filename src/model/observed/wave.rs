//! The earlier wave, as a later one sees it.

use jiff::Timestamp;

use crate::{
    api::{self, GkeCluster},
    version::Version,
};

/// The clusters that `rollout.after` selects.
#[derive(Debug, Clone, Default)]
pub struct Wave {
    pub peers: Vec<Peer>,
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
    /// When it converged on each recent version, oldest first.
    pub converged: Vec<(Version, Timestamp)>,
}

impl Peer {
    pub fn new(cluster: &GkeCluster) -> Self {
        let default = api::GkeClusterStatus::default();
        let status = cluster.status.as_ref().unwrap_or(&default);
        let unready = if api::is_true(&status.conditions, api::STALLED) {
            Some("is stalled")
        } else if !api::is_true(&status.conditions, api::CONVERGED) {
            Some("has not converged")
        } else {
            None
        };
        let metadata = &cluster.metadata;
        Self {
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
