//! How many reconciles run at one time. Each holds its cluster in memory, and they all queue at the same API server.
//!
//! The polls of operations have a limiter of their own.

use std::{collections::HashMap, pin::pin, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Reconciles in one location of one project. A project or a region that hangs uses up only its own.
const PER_LOCATION: usize = 24;
/// Reconciles in all locations together, less those that are stuck.
const TOTAL: usize = 64;
/// A reconcile that has waited this long for one answer from Google no longer counts against the others.
const STUCK: Duration = Duration::from_secs(3);

/// The same, for a read of a cluster. Memory for those has a budget of its own.
const SLOW_CLUSTER: Duration = Duration::from_millis(250);

/// Checks that nothing waits for. A whole fleet's fall due together when it is adopted, or after a long outage.
const ROUTINE_CHECKS: usize = 8;

pub struct ConcurrencyLimiter {
    routine_checks: Semaphore,
    by_location: Mutex<HashMap<String, Arc<Semaphore>>>,
    total: Arc<Semaphore>,
}

pub struct ReconcileSlot {
    in_location: Mutex<Option<OwnedSemaphorePermit>>,
    in_total: Mutex<Option<OwnedSemaphorePermit>>,
}

impl ConcurrencyLimiter {
    pub fn new() -> Self {
        Self {
            routine_checks: Semaphore::new(ROUTINE_CHECKS),
            by_location: Mutex::default(),
            total: Arc::new(Semaphore::new(TOTAL)),
        }
    }

    /// Runs a check that nothing waits for, in its turn. One that is slow makes way for the next.
    pub async fn in_turn<T>(&self, check: impl Future<Output = T>) -> T {
        let turn = self.routine_checks.acquire().await.expect("it is never closed");
        let mut check = pin!(check);
        if let Ok(answer) = tokio::time::timeout(STUCK, &mut check).await {
            return answer;
        }
        drop(turn);
        check.await
    }

    /// First come, first served, with at most `PER_LOCATION` from each location in the queue.
    pub async fn take(&self, location: &str) -> ReconcileSlot {
        let in_location = {
            let mut by_location = self.by_location.lock();
            by_location.entry(location.to_owned()).or_insert_with(|| Arc::new(Semaphore::new(PER_LOCATION))).clone()
        };
        let in_location = in_location.acquire_owned().await.expect("it is never closed");
        let in_total = self.total.clone().acquire_owned().await.expect("it is never closed");
        ReconcileSlot { in_location: Mutex::new(Some(in_location)), in_total: Mutex::new(Some(in_total)) }
    }
}

impl ReconcileSlot {
    /// Awaits a call to Google, and makes way for another reconcile if it is slow.
    pub async fn wait_for<T>(&self, call: impl Future<Output = T>) -> T {
        let mut call = pin!(call);
        if let Ok(answer) = tokio::time::timeout(STUCK, &mut call).await {
            return answer;
        }
        self.in_total.lock().take();
        call.await
    }

    /// Likewise for a read of one cluster. That it hangs says nothing about its neighbours, so they get the place too.
    pub async fn wait_for_cluster<T>(&self, read: impl Future<Output = T>) -> T {
        let mut read = pin!(read);
        if let Ok(answer) = tokio::time::timeout(SLOW_CLUSTER, &mut read).await {
            return answer;
        }
        self.in_total.lock().take();
        self.in_location.lock().take();
        read.await
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use futures::{FutureExt, future::join_all};

    use super::*;

    #[test]
    fn a_location_at_its_limit_holds_up_only_itself() {
        let limiter = ConcurrencyLimiter::new();
        let _held: Vec<_> = (0..PER_LOCATION).map(|_| limiter.take("busy").now_or_never().unwrap()).collect();
        assert!(limiter.take("busy").now_or_never().is_none());
        assert!(limiter.take("other").now_or_never().is_some());
    }

    #[tokio::test]
    async fn many_projects_share_the_slots_and_a_reconcile_that_is_stuck_gives_its_own_up() {
        let limiter = ConcurrencyLimiter::new();
        let projects: Vec<_> = (0..TOTAL).map(|index| index.to_string()).collect();
        let held = join_all(projects.iter().map(|project| limiter.take(project))).await;
        assert_eq!(held[0].wait_for(async { "prompt" }).await, "prompt");
        assert!(limiter.take("late").now_or_never().is_none());

        tokio::select! {
            _ = limiter.take("late") => {}
            () = held[0].wait_for(pending()) => unreachable!(),
            () = tokio::time::sleep(Duration::from_mins(1)) => panic!("the stuck reconcile kept its slot"),
        }
    }
}
