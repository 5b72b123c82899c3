//! The slots under `--max-concurrent-rollouts`: first come, first served.

use std::{
    collections::{HashSet, VecDeque},
    sync::Arc,
};

use parking_lot::Mutex;

use crate::{
    controller::kube::{cache::Cache, cached_object::Key},
    reconcile::SlotNeed,
};

pub struct RolloutSlots {
    queue: Mutex<SlotQueue>,
    cache: Arc<Cache>,
}

/// A reconcile's access to its cluster's slot. When dropped, it frees the slot unless the cluster still needs it.
pub struct SlotGuard<'a> {
    slots: &'a RolloutSlots,
    cluster: &'a Key,
    /// `None` if the reconcile failed before it could tell.
    need: Mutex<Option<SlotNeed>>,
}

impl RolloutSlots {
    pub fn new(limit: Option<usize>, cache: Arc<Cache>) -> Self {
        Self { queue: Mutex::new(SlotQueue::new(limit)), cache }
    }

    pub fn guard<'a>(&'a self, cluster: &'a Key) -> SlotGuard<'a> {
        SlotGuard { slots: self, cluster, need: Mutex::default() }
    }

    /// After a restart, gives slots back to the clusters whose status shows a disruptive step.
    pub fn restore(&self) {
        for cluster in self.cache.clusters().iter().filter(|cluster| cluster.facts.rolling_out) {
            self.settle(&Key::of(&cluster.metadata), SlotNeed::Keeps);
        }
    }

    pub fn forget(&self, cluster: &Key) {
        self.settle(cluster, SlotNeed::None);
    }

    fn settle(&self, cluster: &Key, need: SlotNeed) {
        let due = self.queue.lock().settle(cluster, need == SlotNeed::Keeps, need == SlotNeed::Awaits);
        due.iter().for_each(|key| self.cache.cluster_queue.wake(key));
    }
}

impl SlotGuard<'_> {
    pub fn is_available(&self) -> bool {
        self.slots.queue.lock().has_room_for(self.cluster)
    }

    pub fn take(&self) -> bool {
        self.slots.queue.lock().enter(self.cluster)
    }

    pub fn set_need(&self, need: SlotNeed) {
        *self.need.lock() = Some(need);
    }
}

impl Drop for SlotGuard<'_> {
    fn drop(&mut self) {
        // After a failure the stored status decides: no request is sent before its intent is there.
        let need = self.need.get_mut().unwrap_or_else(|| {
            if self.slots.cache.cluster(self.cluster).is_some_and(|cluster| cluster.facts.rolling_out) {
                SlotNeed::Keeps
            } else if self.slots.queue.lock().waiting.contains(self.cluster) {
                SlotNeed::Awaits
            } else {
                SlotNeed::None
            }
        });
        self.slots.settle(self.cluster, need);
    }
}

struct SlotQueue {
    limit: Option<usize>,
    holders: HashSet<Key>,
    waiting: VecDeque<Key>,
}

impl SlotQueue {
    fn new(limit: Option<usize>) -> Self {
        Self { limit, holders: HashSet::new(), waiting: VecDeque::new() }
    }

    fn has_room_for(&self, cluster: &Key) -> bool {
        self.limit.is_none_or(|limit| self.holders.len() < limit) || self.holders.contains(cluster)
    }

    fn enter(&mut self, cluster: &Key) -> bool {
        let has_room = self.has_room_for(cluster);
        if has_room {
            self.holders.insert(cluster.clone());
        }
        has_room
    }

    /// Notes where a cluster stands after its reconcile, and returns those that get a slot.
    fn settle(&mut self, cluster: &Key, holds: bool, waits: bool) -> Vec<Key> {
        if holds {
            self.holders.insert(cluster.clone());
        } else {
            self.holders.remove(cluster);
        }
        if !waits {
            self.waiting.retain(|waiter| waiter != cluster);
        } else if !self.waiting.contains(cluster) {
            self.waiting.push_back(cluster.clone());
        }
        let free = self.limit.unwrap_or(usize::MAX).saturating_sub(self.holders.len()).min(self.waiting.len());
        let due: Vec<_> = self.waiting.drain(..free).collect();
        // The slot is kept for them until their reconcile, or a newcomer would take it.
        self.holders.extend(due.iter().cloned());
        due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(name: &str) -> Key {
        Key { namespace: "n".to_owned(), name: name.to_owned() }
    }

    #[test]
    fn a_freed_slot_goes_to_the_cluster_that_waited_longest() {
        let mut rollouts = SlotQueue::new(Some(1));
        assert_eq!(["a", "b", "c", "a"].map(|name| rollouts.enter(&key(name))), [true, false, false, true]);
        assert_eq!(["b", "c"].map(|name| rollouts.settle(&key(name), false, true)), [[], []]);
        assert_eq!(rollouts.settle(&key("a"), false, false), [key("b")]);
        assert!(!rollouts.enter(&key("newcomer")));
        assert_eq!(rollouts.settle(&key("newcomer"), false, true), []);
        assert_eq!(rollouts.settle(&key("b"), false, false), [key("c")]);
    }
}
