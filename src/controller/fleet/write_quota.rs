//! A project's writes to GKE in a minute: first come, first served.

use std::collections::{HashMap, VecDeque};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use crate::controller::kube::cached_object::Key;

const MINUTE: SignedDuration = SignedDuration::from_mins(1);

pub struct WriteQuotas {
    per_minute: usize,
    by_project: Mutex<HashMap<String, WriteQuota>>,
}

impl WriteQuotas {
    pub fn new(per_minute: usize) -> Self {
        Self { per_minute, by_project: Mutex::default() }
    }

    /// Takes a write, or reserves one and says when it is due.
    pub fn take(&self, project: &str, cluster: &Key, now: Timestamp) -> Result<(), Timestamp> {
        self.by_project.lock().entry(project.to_owned()).or_default().take(cluster, self.per_minute, now)
    }
}

#[derive(Default)]
struct WriteQuota {
    /// The times of the latest writes, reserved ones included.
    times: VecDeque<Timestamp>,
    /// One reservation for each cluster, however many steps it has.
    reserved: HashMap<Key, Timestamp>,
}

impl WriteQuota {
    fn take(&mut self, cluster: &Key, per_minute: usize, now: Timestamp) -> Result<(), Timestamp> {
        // A reservation that was never used must not add to a later minute.
        self.reserved.retain(|_, due| *due + MINUTE / 4 > now);
        let due = self.reserved.remove(cluster).unwrap_or_else(|| {
            let freed = (self.times.len() >= per_minute).then(|| self.times.pop_front()).flatten();
            let due = freed.map_or(now, |freed| (freed + MINUTE).max(now));
            self.times.push_back(due);
            due
        });
        if due <= now {
            return Ok(());
        }
        self.reserved.insert(cluster.clone(), due);
        Err(due)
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
