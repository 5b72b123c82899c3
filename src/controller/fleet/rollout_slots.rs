//! The places under `--max-concurrent-rollouts`: first come, first served.

use std::collections::{HashSet, VecDeque};

use crate::controller::kube::cached_object::Key;

pub struct RolloutSlots {
    limit: Option<usize>,
    holders: HashSet<Key>,
    waiting: VecDeque<Key>,
}

impl RolloutSlots {
    pub fn new(limit: Option<usize>) -> Self {
        Self { limit, holders: HashSet::new(), waiting: VecDeque::new() }
    }

    pub fn enter(&mut self, cluster: &Key) -> bool {
        let has_room = self.limit.is_none_or(|limit| self.holders.len() < limit) || self.holders.contains(cluster);
        if has_room {
            self.holders.insert(cluster.clone());
        }
        has_room
    }

    /// Notes where a cluster stands after its pass, and returns those whose turn has come.
    pub fn settle(&mut self, cluster: &Key, holds: bool, waits: bool) -> Vec<Key> {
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
        // The place is kept for them until their pass, or a newcomer would take it.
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
    fn a_freed_place_goes_to_the_cluster_that_waited_longest() {
        let mut rollouts = RolloutSlots::new(Some(1));
        assert_eq!(["a", "b", "c", "a"].map(|name| rollouts.enter(&key(name))), [true, false, false, true]);
        assert_eq!(["b", "c"].map(|name| rollouts.settle(&key(name), false, true)), [[], []]);
        assert_eq!(rollouts.settle(&key("a"), false, false), [key("b")]);
        assert!(!rollouts.enter(&key("newcomer")));
        assert_eq!(rollouts.settle(&key("newcomer"), false, true), []);
        assert_eq!(rollouts.settle(&key("b"), false, false), [key("c")]);
    }
}
