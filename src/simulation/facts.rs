//! What the checker knows of a history, beyond the objects and GKE as they are now.

use std::collections::{BTreeMap, BTreeSet};

use gke_emulator::Version;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::objects::{Name, Objects};

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct Facts {
    pub grace_period: SignedDuration,
    /// How old the specs may be that a request follows.
    pub check_age: SignedDuration,
    /// How long a reconcile may go on from what it read in GKE.
    pub slowest_reconcile: SignedDuration,
    /// The objects before and after each edit by a person.
    pub past: Vec<(Timestamp, Objects)>,
    /// Until then, the operator's cache may lack an edit.
    pub cache_is_stale_until: Option<Timestamp>,
    pub uninstalling: bool,
    /// The whole controller runs, and not only the reconcile of a cluster.
    pub runs_the_controller: bool,
    /// The steps that a person saw when naming a plan, by the value that they set.
    pub shown: BTreeMap<String, Vec<Value>>,
    /// The first Ready status of each object.
    pub backups: BTreeMap<Name, Value>,
    /// The uids of the GkeClusters whose status has known their cluster to run.
    pub seen_running: BTreeSet<String>,
    pub take_overs_allowed: usize,
    /// `--max-concurrent-rollouts 1` is in force.
    pub capped: bool,
    /// Clusters outside the simulation have all the rollout slots.
    pub slots_are_taken: bool,
    /// What an earlier wave outside the simulation runs, and since when.
    pub peer: Option<(Version, Timestamp)>,
    /// Every pod crashes on nodes of this minor or a later one.
    pub bad_minor: Option<u32>,
    /// By the name in GKE.
    pub clusters: BTreeMap<String, ClusterFacts>,
}

#[derive(Clone, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct ClusterFacts {
    /// Until then, the operator cannot know of something that GKE or someone else did.
    pub unseen_until: Option<Timestamp>,
    /// The latest reconcile may have failed to read GKE.
    pub read_failed_until: Option<Timestamp>,
    /// Someone else has changed a setting.
    pub drifted: bool,
    /// A write was answered with an error.
    pub refused: bool,
    /// Each loss of status may cost one repeated update.
    pub repeats_allowed: u32,
    /// Its status was lost or put back.
    pub forgetful: bool,
    /// More than one object has named it.
    pub contested: bool,
    /// Its project or its objects fail for good.
    pub broken: bool,
    /// The pools that a create call was sent for. The empty name stands for the cluster.
    pub created: BTreeSet<String>,
    /// The newest minor that one of its nodes has run.
    pub newest_node_minor: u32,
    pub workloads: WorkloadFacts,
}

/// The truth about what runs in a cluster.
#[derive(Clone, Default)]
pub struct WorkloadFacts {
    /// The times, from and until, at which the cluster's own API cannot be read.
    pub outages: Vec<(Timestamp, Timestamp)>,
    /// Since when a webhook that fails closed has had no backend.
    pub webhook_broken_since: Option<Timestamp>,
    pub reads: u32,
}

impl Facts {
    pub fn of(&self, cluster: &str) -> &ClusterFacts {
        static NONE: std::sync::LazyLock<ClusterFacts> = std::sync::LazyLock::new(ClusterFacts::default);
        self.clusters.get(cluster).unwrap_or(&NONE)
    }

    pub fn of_mut(&mut self, cluster: &str) -> &mut ClusterFacts {
        self.clusters.entry(cluster.to_owned()).or_default()
    }

    /// With the memory gone, an update may be repeated, and a `take-over` that still stands is good once more.
    pub fn lose_status(&mut self, cluster: &str) {
        let facts = self.of_mut(cluster);
        facts.forgetful = true;
        facts.repeats_allowed += 1;
        self.take_overs_allowed += usize::from(self.take_overs_allowed > 0);
    }
}

impl ClusterFacts {
    /// Whether the operator has been able to keep track of what it did there.
    pub fn is_tracked(&self) -> bool {
        !(self.forgetful || self.contested || self.broken)
    }
}

impl WorkloadFacts {
    pub fn is_unreadable(&self, time: Timestamp) -> bool {
        self.outages.iter().any(|(from, until)| (*from..*until).contains(&time))
    }
}
