//! The steps that complete a cluster which we have just created need no look into it: it has no workloads yet, and may
//! let nobody in until they are done.

use jiff::{SignedDuration, Timestamp};

use super::stored::{Attempt, Memory};
use crate::{
    model::LiveCluster,
    plan::{Plan, Step, StepKind},
};

/// A gate may hold those steps for weeks, and workloads arrive meanwhile.
const NEW_FOR: SignedDuration = SignedDuration::from_hours(6);

fn may_complete_a_cluster(step: &Step) -> bool {
    matches!(step.kind, StepKind::Update { .. } | StepKind::ResizePool { .. })
}

impl Memory {
    /// Whether pre-flight and verification apply to the step.
    pub(crate) fn needs_a_read_for(&self, step: &Step) -> bool {
        step.can_harm_workloads() && !(self.is_cluster_new && may_complete_a_cluster(step))
    }
}

/// Before a plan, so that no step that a gate has held for long still passes for one of these.
pub(super) fn expire(memory: &mut Memory, live: Option<&LiveCluster>, now: Timestamp) {
    memory.is_cluster_new &= live.and_then(|live| live.created).is_none_or(|created| now < created + NEW_FOR);
}

pub(super) fn prune(memory: &mut Memory, live: &LiveCluster, plan: &Plan) {
    let is_under_way = !live.state.is_serving() || memory.attempts.iter().any(Attempt::is_open);
    memory.is_cluster_new &= is_under_way || plan.steps.iter().any(may_complete_a_cluster);
}
