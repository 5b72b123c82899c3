//! Refusals that another step may cure. GKE has more rules of order than we know.

use super::stored::{Attempt, Memory};
use crate::{api::Action, model::FailureKind};

impl Attempt {
    /// Whether GKE refused the request, for a reason that a step with this action on this pool might remove.
    pub(in crate::plan) fn may_be_cured_by(&self, action: Action, pool: Option<&str>) -> bool {
        use Action::{CreatePool, DeletePool, ReplacePool, ResizePool};
        let (Some(refusal), None, false) = (&self.last_failure, &self.operation, self.is_running()) else {
            return false;
        };
        let changes_the_set_of_pools = |action| matches!(action, CreatePool | ReplacePool | DeletePool);
        match refusal.kind {
            FailureKind::Quota => action == DeletePool,
            FailureKind::Invalid | FailureKind::Failed if action != ResizePool => {
                self.pool.as_deref().zip(pool).is_none_or(|(own, other)| own == other)
                    || (changes_the_set_of_pools(self.action) && changes_the_set_of_pools(action))
            }
            _ => false,
        }
    }
}

/// Forgets the refusals that a success may have cured, so that their steps are sent again at once.
pub(super) fn forget_cured(memory: &mut Memory, action: Action, pool: Option<&str>) {
    for attempt in memory.attempts.iter_mut().filter(|attempt| attempt.may_be_cured_by(action, pool)) {
        attempt.last_failure = None;
    }
}
