//! After harm: how far the undoing has come.

use super::steps::version_of;
use crate::{
    checks::verification as checks,
    model::{ClusterId, LiveCluster},
    plan::memory::stored::{Blame, Memory, Progress, Recovery, Verification, VerifiedStep},
    version::Version,
};

impl VerifiedStep {
    /// From and to, if it is known to upgrade a control plane or a pool's nodes in place.
    pub(crate) fn versions(&self) -> Option<(Version, Version)> {
        self.from.zip(self.to).filter(|_| self.successor.is_none())
    }

    fn is_unfinished(&self, memory: &Memory) -> bool {
        self.progress == Progress::Running
            || self.pool.as_ref().is_some_and(|pool| memory.unfinished.contains_key(pool))
    }
}

pub(super) fn follow(
    record: &mut Verification,
    memory: &Memory,
    rolls_back: bool,
    (id, live): (&ClusterId, &LiveCluster),
) {
    let Some(harm) =
        record.harm.as_mut().filter(|harm| matches!(harm.recovery, Recovery::NotAskedFor | Recovery::Undoing))
    else {
        return;
    };
    let mut is_undoable = false;
    for step in record.steps.iter_mut().filter(|step| step.action.is_some() && step.blame == Some(Blame::Certain)) {
        let (Some((from, to)), Some(version)) = (step.versions(), version_of(live, step.pool.as_deref())) else {
            continue;
        };
        let is_over = !step.is_unfinished(memory) && step.progress != Progress::Soaking;
        if is_over && version < to && (rolls_back || memory.has_undone(&id.target(step.pool.as_deref()))) {
            step.progress = Progress::Undone;
        }
        let can_be_downgraded = step.pool.is_some()
            && from < to
            && version == to
            && live.version.is_some_and(|control_plane| from.within_skew_of(control_plane));
        is_undoable |= step.progress != Progress::Undone && (!is_over || can_be_downgraded);
    }
    harm.recovery = match (is_undoable, rolls_back) {
        (true, true) => Recovery::Undoing,
        (true, false) => Recovery::NotAskedFor,
        (false, _) if record.steps.iter().any(|step| step.progress == Progress::Undone) => Recovery::Watching,
        (false, _) => Recovery::Impossible,
    };
    if harm.recovery == Recovery::Watching {
        record.baseline.iter_mut().for_each(checks::forget_strikes);
        record.restart_clocks();
    }
}
