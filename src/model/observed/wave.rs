//! The earlier wave, as a later one sees it.

use jiff::Timestamp;

use crate::version::{Minor, Version, VersionRequest};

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
}
