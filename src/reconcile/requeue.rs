//! What a reconcile leaves for the controller to do.

use jiff::Timestamp;

use crate::{
    model::Operation,
    plan::{Finished, Plan},
};

/// What should bring on the next reconcile, beside a change to an object or to the live cluster.
#[derive(Debug, Default)]
pub struct Requeue {
    pub deadline: Option<Timestamp>,
    /// The end, or the progress, of one of these.
    pub operations: Vec<Operation>,
    /// The next `--drift-interval`.
    pub polls: bool,
    /// A change in the available versions.
    pub follows_versions: bool,
    /// A change to one of these clusters of an earlier wave.
    pub awaited_peers: Vec<String>,
    pub rollout_slot: SlotNeed,
    /// Our operations that have ended, for the metrics.
    pub finished: Vec<Finished>,
}

/// What the cluster needs of `--max-concurrent-rollouts`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum SlotNeed {
    #[default]
    None,
    Awaits,
    Keeps,
}

impl SlotNeed {
    pub(super) fn of(plan: &Plan) -> Self {
        match (plan.rolling_out, plan.awaits_rollout_slot()) {
            (true, _) => Self::Keeps,
            (_, true) => Self::Awaits,
            _ => Self::None,
        }
    }
}
