//! `rollout.after.maxConcurrent`. Who is upgrading is in the statuses, so it survives a restart and shows across shards.

use std::collections::BTreeSet;

use parking_lot::Mutex;

use crate::{
    controller::kube::{cache::Cache, cached_object::Key},
    model::{Peer, WaveQueue},
};

/// The clusters that are about to start a step, and whose status does not show that yet.
#[derive(Default)]
pub struct WaveTurns(Mutex<BTreeSet<Key>>);

/// The other clusters that come after the same wave as one does, and that one's limit.
pub struct Siblings {
    pub limit: usize,
    pub peers: Vec<Peer>,
}

impl Siblings {
    /// `None` if there is room for `cluster`.
    ///
    /// Only the front of the line hears of those that finish. Each of the others follows one that is ahead of it, or every
    /// change would cost a reconcile of the whole wave.
    pub fn queue(&self, cluster: &str) -> Option<WaveQueue> {
        let names = |fits: &dyn Fn(&Peer) -> bool| -> Vec<_> {
            let sorted: BTreeSet<_> = self.peers.iter().filter(|peer| fits(peer)).map(|peer| &peer.name).collect();
            sorted.into_iter().cloned().collect()
        };
        let (limit, holders) = (self.limit, names(&|peer| peer.is_upgrading));
        if holders.len() < limit {
            return None;
        }
        let ahead = names(&|peer| peer.awaits_its_turn && *peer.name < *cluster);
        Some(match ahead.len().checked_sub(limit) {
            Some(position) => WaveQueue { limit, holders: Vec::new(), wakers: vec![ahead[position].clone()] },
            None => WaveQueue { limit, wakers: holders.clone(), holders },
        })
    }
}

impl WaveTurns {
    /// Whether there is still room. If so, it is kept for `cluster` until `release`.
    pub fn take(&self, cache: &Cache, cluster: &Key, siblings: &Siblings) -> bool {
        let mut starting = self.0.lock();
        let is_upgrading = |peer: &&Peer| {
            let Some(key) = Key::parse(&peer.name) else { return false };
            starting.contains(&key) || cache.cluster(&key).map_or(peer.is_upgrading, |now| now.facts.peer.is_upgrading)
        };
        let has_room = siblings.peers.iter().filter(is_upgrading).count() < siblings.limit;
        if has_room {
            starting.insert(cluster.clone());
        }
        has_room
    }

    pub fn release(&self, cluster: &Key) {
        self.0.lock().remove(cluster);
    }
}
