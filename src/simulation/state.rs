//! All that there is in a simulated world, and what the checker knows of its past.

use std::collections::{BTreeMap, BTreeSet};

use gke_emulator::Version;
use jiff::Timestamp;
use serde_json::Value;

use super::{history::Happening, store::Store, violation::Violation};
use crate::api::StepStatus;

pub struct State {
    pub now: Timestamp,
    pub gke: gke_emulator::Gke,
    pub store: Store,
    /// The objects as a lagging cache shows them to the current reconcile.
    pub stale_view: Option<Store>,
    pub facts: Facts,
    pub faults: Faults,
    pub violation: Option<Violation>,
    /// Writes that GKE or Kubernetes accepted.
    pub writes: u64,
    /// The kinds of step that were started.
    pub actions: BTreeSet<u8>,
    pub trace: bool,
}

#[derive(Default)]
pub struct Faults {
    pub crash_in: Option<u32>,
    pub stale_list: bool,
    pub slow_reads: u32,
    pub mid_reconcile: Option<Happening>,
    pub last_list: Option<Value>,
}

/// What the checker knows of the history so far.
#[derive(Default)]
pub struct Facts {
    pub owner: String,
    pub uninstalling: bool,
    /// The steps that a person saw when naming a plan.
    pub shown: BTreeMap<String, Vec<StepStatus>>,
    /// The status has said that the cluster was serving.
    pub seen_running: bool,
    /// Each loss of status may cost one repeated update.
    pub repeats_allowed: u32,
    pub fleet: FleetFacts,
    pub gke: GkeFacts,
    pub workloads: WorkloadFacts,
}

#[derive(Default)]
pub struct WorkloadFacts {
    /// Pods fail on nodes of this minor.
    pub bad_minor: Option<u32>,
    /// The times, from and until, at which the cluster's own API cannot be read.
    pub outages: Vec<(Timestamp, Timestamp)>,
    pub reads: u32,
}

#[derive(Default)]
pub struct FleetFacts {
    /// Other clusters have all the rollout slots.
    pub busy: bool,
    /// What the earlier wave runs, and since when.
    pub peer: Option<(Version, Timestamp)>,
}

#[derive(Default)]
pub struct GkeFacts {
    /// Someone else has changed a setting.
    pub drifted: bool,
    /// A write was answered with an error.
    pub refused: bool,
    /// In this reconcile, GKE did something that no read could have shown.
    pub changed_unseen: bool,
}

impl Facts {
    pub fn forget(&mut self) {
        self.seen_running = false;
        self.repeats_allowed += 1;
    }
}
