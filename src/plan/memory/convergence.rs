//! When the cluster converged on each recent version. Later waves count their soak from these times.

use jiff::Timestamp;

use super::stored::{Convergence, Memory};
use crate::{
    model::{LiveCluster, Observed, OperationKind, State},
    plan::Plan,
};

/// Enough for a later wave to find the versions that it still has to go through.
const KEPT: usize = 8;

pub(super) fn record(memory: &mut Memory, observed: &Observed, live: &LiveCluster, plan: &Plan, now: Timestamp) {
    if memory.unfinished.keys().any(|pool| plan.manages(pool)) || matches!(live.state, State::Error | State::Degraded) {
        return memory.converged.clear();
    }
    let Some(version) = live.version else { return };
    memory.converged.retain(|earlier| earlier.version <= version);
    let is_new = memory.converged.last().is_none_or(|last| last.version != version);
    let has_converged = plan.assessment.as_ref().is_some_and(|assessment| assessment.behind.is_empty())
        && live.emulated.is_none()
        && live.state.is_serving()
        && !observed.is_running(&OperationKind::UpgradeMaster);
    if is_new && has_converged {
        memory.converged.push(Convergence { version, since: now });
        memory.converged.drain(..memory.converged.len().saturating_sub(KEPT));
    }
}
