//! What the planner concludes.

use jiff::{SignedDuration, Timestamp};

use super::Step;
use crate::{
    api::{Reason, memory::Memory},
    model::Failure,
    version::Version,
};

#[derive(Debug, Clone, Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is an independent finding")]
pub struct Plan {
    /// Names the steps that have an impact, so that it holds still while the others run.
    pub id: String,
    pub steps: Vec<Step>,
    pub problems: Vec<Problem>,
    /// One for each pool object.
    pub pools: Vec<PoolOutcome>,
    /// Whether the live cluster is this object's to manage.
    pub owned: bool,
    /// The object is being deleted, and there is nothing of ours left in GKE.
    pub released: bool,
    /// The planner got as far as the live pools and their versions.
    pub assessed: bool,
    /// The pools that GKE reports as busy, though it lists no operation for them.
    pub unexplained: Vec<String>,
    /// Where the path takes the control plane.
    pub target: Option<Version>,
    /// The control plane and its following pools meet `spec.version`.
    pub meets_version: bool,
    /// The following pools that do not yet run the control plane's version.
    pub behind: Vec<String>,
    /// Our operations that ended since the last plan.
    pub finished: Vec<Finished>,
    /// The next plan's memory.
    pub memory: Memory,
    /// A disruptive step is running, or may be. That takes a place under `--max-concurrent-rollouts`.
    pub rolling_out: bool,
    /// A newly offered version could change this plan.
    pub follows_offers: bool,
    /// The plan waits for something that only a fresh read will show.
    pub needs_polling: bool,
    /// The earlier wave's cluster that a step waits for, as `namespace/name`.
    pub awaited_peer: Option<String>,
}

impl Plan {
    pub fn startable(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.wait.is_none())
    }

    /// When the passing of time alone changes the plan.
    pub fn next_deadline(&self) -> Option<Timestamp> {
        let waits = self.steps.iter().flat_map(|step| [&step.wait, &step.trouble]).flatten().map(|wait| wait.until);
        waits.chain(self.problems.iter().map(|problem| problem.until)).flatten().min()
    }

    pub fn pool(&self, object: &str) -> Option<&PoolOutcome> {
        self.pools.iter().find(|pool| pool.object == object)
    }

    /// Whether an object manages the live pool of this name.
    pub fn manages(&self, pool: &str) -> bool {
        self.pools.iter().any(|outcome| outcome.members.iter().any(|member| member == pool))
    }
}

#[derive(Debug, Clone, Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is an independent finding")]
pub struct PoolOutcome {
    pub object: String,
    /// The live pools that are this object's: two, during a replacement.
    pub members: Vec<String>,
    /// The one of them that stands for the object.
    pub serving: Option<String>,
    /// GKE reports an error for it, but all its nodes have since come up.
    pub recovered: bool,
    pub following: bool,
    pub target: Option<Version>,
    /// It meets its own version or, if it follows, the cluster's.
    pub meets_version: bool,
    /// The object is being deleted, and there is nothing more to delete for it.
    pub released: bool,
    /// Why a released object's pool is left in GKE.
    pub orphaned: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Subject {
    /// The cluster, and so its pools.
    Everything,
    Cluster,
    /// A pool object, by name.
    Pool(String),
}

/// Something in the way that no step can remove.
#[derive(Debug, Clone)]
pub struct Problem {
    pub subject: Subject,
    pub reason: Reason,
    pub message: String,
    pub stalled: bool,
    /// When it will stall.
    pub until: Option<Timestamp>,
}

#[derive(Debug, Clone)]
pub struct Finished {
    pub summary: String,
    pub pool: Option<String>,
    /// The operation's type.
    pub kind: String,
    pub took: Option<SignedDuration>,
    pub failure: Option<Failure>,
}
