//! The memory that all reads of clusters may take together.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

/// Readers within their fair share may add a quarter, which still leaves room under the shipped limit of 512 MiB.
const LIMIT: usize = 256 << 20;

pub static ALL: Pool = Pool::new(LIMIT);

pub struct Pool {
    limit: usize,
    used: AtomicUsize,
    readers: AtomicUsize,
    /// The part of `used` that connections take.
    for_connections: AtomicUsize,
}

/// What the reads of one cluster hold.
pub struct Share {
    pool: &'static Pool,
    used: AtomicUsize,
}

/// A part of a share, which is given back when this is dropped.
pub struct Charge {
    share: Arc<Share>,
    bytes: usize,
}

/// The charge for a connection that stays open, whatever comes over it.
pub struct Connection(Charge);

#[derive(Debug, thiserror::Error)]
#[error(
    "its objects take more than its share of the {} MiB that the operator has for reading clusters; upgrade fewer \
     clusters at once, or add namespaces to rollout.verify.ignoreNamespaces",
    .0 >> 20
)]
pub struct OverBudget(usize);

impl Pool {
    pub const fn new(limit: usize) -> Self {
        Self { limit, used: AtomicUsize::new(0), readers: AtomicUsize::new(0), for_connections: AtomicUsize::new(0) }
    }

    pub fn share(&'static self) -> Arc<Share> {
        self.readers.fetch_add(1, Relaxed);
        Share { pool: self, used: AtomicUsize::new(0) }.into()
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.pool.readers.fetch_sub(1, Relaxed);
    }
}

impl Charge {
    pub fn new(share: &Arc<Share>) -> Self {
        Self { share: share.clone(), bytes: 0 }
    }

    /// Once all is taken, a reader with more than its share is refused first, so one cluster cannot starve the rest.
    pub fn set(&mut self, bytes: usize) -> Result<(), OverBudget> {
        let (pool, grows) = (self.share.pool, bytes > self.bytes);
        let change = bytes.wrapping_sub(std::mem::replace(&mut self.bytes, bytes));
        let [own, all] =
            [&self.share.used, &pool.used].map(|used| used.fetch_add(change, Relaxed).wrapping_add(change));
        let is_over_its_share = all > pool.limit && own > pool.limit / pool.readers.load(Relaxed);
        if grows && (is_over_its_share || all > pool.limit.saturating_add(pool.limit / 4)) {
            return Err(OverBudget(pool.limit));
        }
        Ok(())
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        drop(self.set(0));
    }
}

impl Connection {
    /// `None` while there is too little room, which is then left for the objects of those that are connected. Connections
    /// may always have half of all, so a large cluster cannot keep the others out.
    pub fn open(share: &Arc<Share>, bytes: usize) -> Option<Self> {
        let pool = share.pool;
        let has_room = pool.used.load(Relaxed) + bytes <= pool.limit - pool.limit / 8
            || pool.for_connections.load(Relaxed) + bytes <= pool.limit / 2;
        has_room.then(|| {
            for used in [&share.used, &pool.used, &pool.for_connections] {
                used.fetch_add(bytes, Relaxed);
            }
            Self(Charge { share: share.clone(), bytes })
        })
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.0.share.pool.for_connections.fetch_sub(self.0.bytes, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn connections_stop_short_of_the_limit_and_a_large_reader_leaves_them_half() {
        static POOL: Pool = Pool::new(800);
        let open_all = || std::iter::from_fn(|| Connection::open(&POOL.share(), 100)).take(20).collect::<Vec<_>>();
        for _ in 0..2 {
            assert_eq!(open_all().len(), 7);
        }
        let mut large = Charge::new(&POOL.share());
        assert!(large.set(790).is_ok());
        let open = open_all();
        assert_eq!(open.len(), 4);
        assert!(large.set(791).is_err());
    }

    #[test]
    fn a_large_reader_may_take_what_is_free_and_is_the_one_refused_when_nothing_is() {
        static POOL: Pool = Pool::new(100);
        let (mut large, mut small) = (Charge::new(&POOL.share()), Charge::new(&POOL.share()));
        assert!(large.set(90).is_ok());
        assert!(small.set(40).is_err() && small.set(0).is_ok() && small.set(30).is_ok());
        assert!(large.set(91).is_err());
        drop(large);
        assert!(small.set(100).is_ok() && small.set(101).is_err());
    }
}
