//! Limits that clusters share: a project's write quota, and `--max-concurrent-rollouts`. Both serve first come, first.

use std::collections::{HashMap, HashSet, VecDeque};

use jiff::{SignedDuration, Timestamp};

use super::entry::Key;

const MINUTE: SignedDuration = SignedDuration::from_mins(1);

#[derive(Default)]
pub struct WriteQuota {
    /// The times of the latest writes, booked ones included.
    times: VecDeque<Timestamp>,
    /// One place in the line for each cluster, however many steps it has.
    booked: HashMap<Key, Timestamp>,
}

impl WriteQuota {
    /// Takes a write, or books one and says when it is due.
    pub fn take(&mut self, cluster: &Key, per_minute: usize, now: Timestamp) -> Result<(), Timestamp> {
        // A booking that was never taken up must not add to a later minute.
        self.booked.retain(|_, turn| *turn + MINUTE / 4 > now);
        let turn = self.booked.remove(cluster).unwrap_or_else(|| {
            let freed = (self.times.len() >= per_minute).then(|| self.times.pop_front()).flatten();
            let turn = freed.map_or(now, |freed| (freed + MINUTE).max(now));
            self.times.push_back(turn);
            turn
        });
        if turn <= now {
            return Ok(());
        }
        self.booked.insert(cluster.clone(), turn);
        Err(turn)
    }
}

pub struct Rollouts {
    limit: Option<usize>,
    holders: HashSet<Key>,
    waiting: VecDeque<Key>,
}

impl Rollouts {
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
    fn no_minute_has_more_writes_than_the_quota_and_a_greedy_cluster_books_one_place() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let mut quota = WriteQuota::default();
        assert_eq!([0, 10].map(|second| quota.take(&key("greedy"), 2, at(second))), [Ok(()), Ok(())]);
        assert_eq!([20, 21].map(|second| quota.take(&key("greedy"), 2, at(second))), [Err(at(60)), Err(at(60))]);
        assert_eq!(quota.take(&key("modest"), 2, at(22)), Err(at(70)));
        assert_eq!([60, 61].map(|second| quota.take(&key("greedy"), 2, at(second))), [Ok(()), Err(at(120))]);
        assert_eq!(quota.take(&key("modest"), 2, at(70)), Ok(()));
    }

    #[test]
    fn a_freed_place_goes_to_the_cluster_that_waited_longest() {
        let mut rollouts = Rollouts::new(Some(1));
        assert_eq!(["a", "b", "c", "a"].map(|name| rollouts.enter(&key(name))), [true, false, false, true]);
        assert_eq!(["b", "c"].map(|name| rollouts.settle(&key(name), false, true)), [[], []]);
        assert_eq!(rollouts.settle(&key("a"), false, false), [key("b")]);
        assert!(!rollouts.enter(&key("newcomer")));
        assert_eq!(rollouts.settle(&key("newcomer"), false, true), []);
        assert_eq!(rollouts.settle(&key("b"), false, false), [key("c")]);
    }
}
