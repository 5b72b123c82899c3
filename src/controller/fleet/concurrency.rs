//! How many passes run at one time. Each holds its cluster in memory, and they all queue at the same API server.

use std::{
    collections::HashMap,
    pin::pin,
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Passes in one project. A project that hangs fills only its own lane.
const LANE_WIDTH: usize = 24;
/// Passes in all projects together, less those that are stuck.
const PLACES: usize = 64;
/// A pass that has waited this long for one answer from Google no longer counts against the others.
const STUCK: Duration = Duration::from_secs(3);

pub struct ConcurrencyLimiter {
    lanes: Mutex<HashMap<String, Arc<Semaphore>>>,
    places: Arc<Semaphore>,
}

pub struct ReconcileSlot {
    _lane: OwnedSemaphorePermit,
    place: Mutex<Option<OwnedSemaphorePermit>>,
}

impl ConcurrencyLimiter {
    pub fn new() -> Self {
        Self { lanes: Mutex::default(), places: Arc::new(Semaphore::new(PLACES)) }
    }

    /// First come, first served, with at most a lane's width from each project in the line.
    pub async fn take(&self, project: &str) -> ReconcileSlot {
        let lane = {
            let mut lanes = self.lanes.lock().expect("no holder panics");
            lanes.entry(project.to_owned()).or_insert_with(|| Arc::new(Semaphore::new(LANE_WIDTH))).clone()
        };
        let lane = lane.acquire_owned().await.expect("it is never closed");
        let place = self.places.clone().acquire_owned().await.expect("it is never closed");
        ReconcileSlot { _lane: lane, place: Mutex::new(Some(place)) }
    }
}

impl ReconcileSlot {
    /// Awaits a call to Google, and makes way for another pass if it is slow.
    pub async fn wait_for<T>(&self, call: impl Future<Output = T>) -> T {
        let mut call = pin!(call);
        if let Ok(answer) = tokio::time::timeout(STUCK, &mut call).await {
            return answer;
        }
        self.place.lock().expect("no holder panics").take();
        call.await
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use futures::{FutureExt, future::join_all};

    use super::*;

    #[test]
    fn a_full_lane_holds_up_only_its_own_project() {
        let limiter = ConcurrencyLimiter::new();
        let _held: Vec<_> = (0..LANE_WIDTH).map(|_| limiter.take("busy").now_or_never().unwrap()).collect();
        assert!(limiter.take("busy").now_or_never().is_none());
        assert!(limiter.take("other").now_or_never().is_some());
    }

    #[tokio::test]
    async fn many_projects_share_the_places_and_a_pass_that_is_stuck_gives_its_own_up() {
        let limiter = ConcurrencyLimiter::new();
        let projects: Vec<_> = (0..PLACES).map(|index| index.to_string()).collect();
        let held = join_all(projects.iter().map(|project| limiter.take(project))).await;
        assert_eq!(held[0].wait_for(async { "prompt" }).await, "prompt");
        assert!(limiter.take("late").now_or_never().is_none());

        tokio::select! {
            _ = limiter.take("late") => {}
            () = held[0].wait_for(pending()) => unreachable!(),
            () = tokio::time::sleep(Duration::from_mins(1)) => panic!("the stuck pass kept its place"),
        }
    }
}
