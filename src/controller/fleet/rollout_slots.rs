//! The slots under `--max-concurrent-rollouts`: first come, first served.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::{
    controller::kube::{cache::Cache, cached_object::Key},
    model::Failure,
    reconcile::SlotNeed,
};

/// How many of the waiting clusters are told at once of a new holder. Telling all would cost a reconcile each, at every
/// change.
const TOLD_AT_ONCE: usize = 10;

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
    succeeded: AtomicBool,
}

impl RolloutSlots {
    pub fn new(limit: Option<usize>, cache: Arc<Cache>) -> Self {
        Self { queue: Mutex::new(SlotQueue::new(limit)), cache }
    }

    pub fn guard<'a>(&'a self, cluster: &'a Key) -> SlotGuard<'a> {
        SlotGuard { slots: self, cluster, need: Mutex::default(), succeeded: AtomicBool::new(false) }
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
        let mut queue = self.queue.lock();
        let held = queue.holders.contains_key(cluster);
        let due = queue.settle(cluster, need == SlotNeed::Keeps, need == SlotNeed::Awaits);
        let holders_changed = !due.is_empty() || held != queue.holders.contains_key(cluster);
        let told = queue.waiting.iter().take(TOLD_AT_ONCE).filter(|key| holders_changed && *key != cluster);
        due.iter().chain(told).for_each(|key| self.cache.cluster_queue.wake(key));
    }
}

impl SlotGuard<'_> {
    /// `None` if the cluster has a slot, or could take one.
    pub fn holders(&self) -> Option<Vec<Key>> {
        let queue = self.slots.queue.lock();
        (!queue.has_room_for(self.cluster))
            .then(|| queue.holders.keys().filter(|key| *key != self.cluster).cloned().collect())
    }

    pub fn take(&self) -> bool {
        self.slots.queue.lock().enter(self.cluster)
    }

    /// For a reconcile that has succeeded.
    pub fn confirm(&self, need: SlotNeed) {
        self.set_need(need);
        self.succeeded.store(true, Ordering::Relaxed);
    }

    pub fn set_need(&self, need: SlotNeed) {
        *self.need.lock() = Some(need);
    }
}

impl Drop for SlotGuard<'_> {
    fn drop(&mut self) {
        let need = *self.need.get_mut();
        if let Some(need) = need.filter(|need| *self.succeeded.get_mut() || *need != SlotNeed::Keeps) {
            return self.slots.settle(self.cluster, need);
        }
        // The reconcile failed. It keeps a slot that it may be using, but not for ever.
        let is_stored = || self.slots.cache.cluster(self.cluster).is_some_and(|cluster| cluster.facts.rolling_out);
        let may_be_rolling = need.is_some() || is_stored();
        let confirmed = self.slots.queue.lock().holders.get(self.cluster).copied();
        if confirmed.is_some_and(|at| !may_be_rolling || at.elapsed() >= Failure::STALL_AFTER.unsigned_abs()) {
            self.slots.settle(self.cluster, SlotNeed::None);
        }
    }
}

struct SlotQueue {
    limit: Option<usize>,
    /// With the time at which each last showed that it needs its slot.
    holders: BTreeMap<Key, Instant>,
    /// The holders that found no slot free, but may be rolling all the same. They start nothing new, and get the next slots.
    over_limit: BTreeSet<Key>,
    waiting: VecDeque<Key>,
}

impl SlotQueue {
    fn new(limit: Option<usize>) -> Self {
        Self { limit, holders: BTreeMap::new(), over_limit: BTreeSet::new(), waiting: VecDeque::new() }
    }

    fn has_room_for(&self, cluster: &Key) -> bool {
        let has_a_slot = self.holders.contains_key(cluster) && !self.over_limit.contains(cluster);
        has_a_slot || self.limit.is_none_or(|limit| self.holders.len() < limit)
    }

    fn enter(&mut self, cluster: &Key) -> bool {
        let has_room = self.has_room_for(cluster);
        if has_room {
            self.holders.entry(cluster.clone()).or_insert_with(Instant::now);
        }
        has_room
    }

    /// Notes where a cluster stands after its reconcile, and returns those that get a slot.
    fn settle(&mut self, cluster: &Key, holds: bool, waits: bool) -> Vec<Key> {
        if holds && !self.has_room_for(cluster) {
            self.over_limit.insert(cluster.clone());
        } else {
            self.over_limit.remove(cluster);
        }
        if holds {
            self.holders.insert(cluster.clone(), Instant::now());
        } else {
            self.holders.remove(cluster);
        }
        if !waits {
            self.waiting.retain(|waiter| waiter != cluster);
        } else if !self.waiting.contains(cluster) {
            self.waiting.push_back(cluster.clone());
        }
        let limit = self.limit.unwrap_or(usize::MAX);
        let vacant = limit.saturating_sub(self.holders.len() - self.over_limit.len());
        let mut due: Vec<_> = std::iter::from_fn(|| self.over_limit.pop_first()).take(vacant).collect();
        let free = limit.saturating_sub(self.holders.len()).min(self.waiting.len());
        due.extend(self.waiting.drain(..free));
        // The slot is kept for them until their reconcile, or a newcomer would take it.
        self.holders.extend(due.iter().map(|key| (key.clone(), Instant::now())));
        due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(name: &str) -> Key {
        Key { namespace: "n".to_owned(), name: name.to_owned() }
    }

    #[tokio::test(start_paused = true)]
    async fn a_cluster_whose_reconciles_keep_failing_gives_up_its_slot() {
        let (slots, a, b) = (RolloutSlots::new(Some(1), Arc::new(Cache::new(false))), key("a"), key("b"));
        slots.guard(&a).confirm(SlotNeed::Keeps);
        let mut is_held = Vec::new();
        for _ in 0..3 {
            tokio::time::sleep(std::time::Duration::from_mins(4)).await;
            slots.guard(&a).set_need(SlotNeed::Keeps);
            is_held.push(slots.guard(&b).holders().is_some());
        }
        assert_eq!(is_held, [true, true, false]);
    }

    #[test]
    fn a_cluster_that_may_be_rolling_without_a_slot_starts_nothing_until_it_gets_the_next() {
        let mut rollouts = SlotQueue::new(Some(1));
        assert!(rollouts.enter(&key("a")));
        rollouts.settle(&key("unanswered"), true, false);
        assert_eq!(["unanswered", "a"].map(|name| rollouts.enter(&key(name))), [false, true]);
        assert_eq!(rollouts.settle(&key("a"), false, false), [key("unanswered")]);
        assert_eq!(["newcomer", "unanswered"].map(|name| rollouts.enter(&key(name))), [false, true]);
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
