//! What the fleet's driver shares with the operator's calls.

use std::{collections::BTreeSet, time::Duration};

use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};
use tokio::{sync::watch, time::Instant};

use super::history::Breakage;
use crate::simulation::world::World;

pub struct Shared {
    state: Mutex<State>,
    /// The start, on the world's clock and on tokio's.
    origin: (Timestamp, Instant),
    /// Counts the beginnings and ends of the operator's calls.
    pub calls: watch::Sender<u64>,
    /// Touched at each write to the API server.
    pub written: watch::Sender<()>,
}

pub struct State {
    pub world: World,
    /// For the delays of calls.
    pub rng: fastrand::Rng,
    pub faults: Faults,
    pub last_write: Option<Timestamp>,
    /// The kinds of request that were sent.
    pub sent: BTreeSet<&'static str>,
}

#[derive(Default)]
pub struct Faults {
    /// Until when reads of a cluster are slow, and how slow.
    pub slow_reads: Option<(Timestamp, Duration)>,
    pub slow_api: Vec<Duration>,
    /// The checker allows for no more slow calls in a row than the operator does.
    pub last_slow_api: Option<Timestamp>,
    pub api_errors: u32,
    pub late_create: Option<Duration>,
    /// Until when project `p` cannot be reached.
    pub outage_until: Option<Timestamp>,
    pub breakage: Option<Breakage>,
}

impl Shared {
    pub fn new(world: World, seed: u64) -> Self {
        let (origin, rng) = ((world.now, Instant::now()), fastrand::Rng::with_seed(seed));
        let state = State { world, rng, faults: Faults::default(), last_write: None, sent: BTreeSet::new() };
        Self { state: Mutex::new(state), origin, calls: watch::Sender::new(0), written: watch::Sender::new(()) }
    }

    pub fn now(&self) -> Timestamp {
        self.origin.0 + self.origin.1.elapsed()
    }

    /// The state, brought up to the present.
    pub fn lock(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        state.world.advance(self.now());
        state
    }
}
