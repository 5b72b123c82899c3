//! How long GKE has been unreadable.

use jiff::{SignedDuration, Timestamp};

use super::{failures::backoff, stored::Memory};
use crate::model::{ClusterId, Failure};

pub struct Outage {
    pub lasted: SignedDuration,
    pub stalled: bool,
    pub retry_at: Timestamp,
}

/// Notes that the cluster could not be read.
pub fn record_outage(memory: &mut Memory, failure: &Failure, id: &ClusterId, now: Timestamp) -> Outage {
    let lasted = now.duration_since(*memory.unreadable_since.get_or_insert(now));
    let limit = failure.kind.stall_after();
    memory.refused_since = limit.map(|_| memory.refused_since.unwrap_or(now));
    Outage {
        lasted,
        stalled: limit.zip(memory.refused_since).is_some_and(|(limit, since)| now >= since + limit),
        // Waiting as long as the fault has lasted doubles the pause each time, with no count to store.
        retry_at: now + backoff(failure, lasted, &format!("{id}{now}")),
    }
}

pub(super) fn clear(memory: &mut Memory) {
    (memory.unreadable_since, memory.refused_since) = (None, None);
}
