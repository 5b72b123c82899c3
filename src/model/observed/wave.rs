//! The other clusters of the fleet, as far as they bear on this one's upgrades.

use jiff::{SignedDuration, Timestamp};

use crate::version::{Version, VersionRequest};

#[derive(Debug, Clone, Default)]
pub struct Wave {
    /// The clusters that `rollout.after` selects.
    pub peers: Vec<Peer>,
    /// The clusters of the waves before theirs.
    pub upstream: Vec<Peer>,
    /// The clusters through which this one waits for itself.
    pub cycle: Option<Vec<String>>,
    /// Set if `rollout.after.maxConcurrent` other clusters are upgrading.
    pub queue: Option<WaveQueue>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WaveQueue {
    pub limit: usize,
    /// The clusters that are upgrading. Empty for one far back in the line, which does not hear when they change.
    pub holders: Vec<String>,
    /// The clusters whose change may make it this one's turn.
    pub wakers: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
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
    /// It has begun a rollout, and has neither finished it nor been stopped.
    pub is_upgrading: bool,
    /// Only `maxConcurrent` holds its next step.
    pub awaits_its_turn: bool,
    /// Set while it has no status, to how long others wait for one. It may have been restored, and then only its label
    /// in GKE knows of a failed upgrade there.
    pub awaited_until: Option<Timestamp>,
    /// Since when its nodes have run each recent version, or a later one. Oldest first.
    pub nodes_ran: Vec<(Version, Timestamp)>,
    /// Its soaks have stood still since then.
    pub without_nodes_since: Option<Timestamp>,
    /// The versions that someone has stopped there, each with the annotation or field that does so.
    pub halted: Vec<(VersionRequest, String)>,
    /// For each upgrade that has failed its verification there, the lowest version that this condemns.
    pub failed_from: Vec<Version>,
}

/// How long, and on how many of a wave's clusters, a version must have run.
#[derive(Debug, Clone, Copy)]
pub struct Soak {
    pub length: SignedDuration,
    pub tolerate: usize,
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

    /// When `version` will have soaked, and the peer that is last. The error is a peer that has not run it.
    ///
    /// `None` if there is no wave to go by.
    pub fn soak_end(&self, version: Version, soak: Soak) -> Option<Result<(Timestamp, &Peer), &Peer>> {
        let since = |peer: &Peer| peer.soaks_since(version, soak.length);
        let peers = self.awaited(soak.tolerate, |peer| peer.unready.is_none() && since(peer).is_some());
        let last = peers.into_iter().max_by_key(|peer| since(peer).unwrap_or(Timestamp::MAX))?;
        let end = since(last).map(|since| since.checked_add(soak.length).unwrap_or(Timestamp::MAX));
        self.cycle.is_none().then_some(end.map(|end| (end, last)).ok_or(last))
    }

    /// The highest of `versions` that has soaked or, failing that, the one that will have first.
    pub fn first_soaked(&self, versions: impl Iterator<Item = Version>, soak: Soak, now: Timestamp) -> Option<Version> {
        let timed = versions.filter_map(|version| Some((self.soak_end(version, soak)?.ok()?.0.max(now), version)));
        timed.min_by_key(|(end, version)| (*end, std::cmp::Reverse(*version))).map(|(_, version)| version)
    }

    pub fn names(&self) -> Vec<String> {
        self.peers.iter().map(|peer| peer.name.clone()).collect()
    }
}

impl Peer {
    /// A cluster that has no status by then is in a region that hangs, or in no shard.
    pub const FIRST_STATUS_WITHIN: SignedDuration = SignedDuration::from_mins(1);

    /// Since when its nodes have run this version, or a later one. `None` too if they went before a soak of `length` ended.
    pub fn soaks_since(&self, floor: Version, length: SignedDuration) -> Option<Timestamp> {
        let (_, since) = self.nodes_ran.iter().find(|(version, _)| *version >= floor)?;
        self.without_nodes_since.is_none_or(|gone| gone.duration_since(*since) >= length).then_some(*since)
    }
}
