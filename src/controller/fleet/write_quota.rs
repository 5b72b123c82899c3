//! A project's writes to GKE in a minute: first come, first served.

use std::collections::{HashMap, VecDeque};

use jiff::{SignedDuration, Timestamp};

use crate::controller::kube::cached_object::Key;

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
}
