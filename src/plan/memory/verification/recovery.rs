//! After harm: how far the undoing has come, and whether the spec still asks for what did the harm.

use super::steps::{asked_as, version_of};
use crate::{
    api::Action,
    model::{Desired, LiveCluster, Verify},
    plan::memory::stored::{Memory, Progress, Recovery, Verification, VerifiedStep},
    settings::path,
    version::{Version, VersionRequest},
};

impl VerifiedStep {
    /// From and to, if it is an upgrade of ours.
    pub(crate) fn versions(&self) -> Option<(Version, Version)> {
        self.from.zip(self.to)
    }

    fn is_unfinished(&self, memory: &Memory) -> bool {
        self.progress == Progress::Running
            || self.pool.as_ref().is_some_and(|pool| memory.unfinished.contains_key(pool))
    }
}

pub(super) fn follow(record: &mut Verification, memory: &Memory, verify: &Verify, live: &LiveCluster) {
    let Some(harm) =
        record.harm.as_mut().filter(|harm| matches!(harm.recovery, Recovery::NotAskedFor | Recovery::Undoing))
    else {
        return;
    };
    let mut is_undoable = false;
    for step in &mut record.steps {
        let (Some((from, to)), Some(version)) = (step.versions(), version_of(live, step.pool.as_deref())) else {
            continue;
        };
        let is_over = !step.is_unfinished(memory) && step.progress != Progress::Soaking;
        if is_over && version < to && verify.rolls_back {
            step.progress = Progress::Undone;
        }
        let can_be_downgraded = step.pool.is_some()
            && from < to
            && version == to
            && live.version.is_some_and(|control_plane| from.within_skew_of(control_plane));
        is_undoable |= step.progress != Progress::Undone && (!is_over || can_be_downgraded);
    }
    harm.recovery = match (is_undoable, verify.rolls_back) {
        (true, true) => Recovery::Undoing,
        (true, false) => Recovery::NotAskedFor,
        (false, _) if record.steps.iter().any(|step| step.progress == Progress::Undone) => Recovery::Watching,
        (false, _) => Recovery::Impossible,
    };
    if harm.recovery == Recovery::Watching {
        record.restart_clocks();
    }
}

/// Ends the failure if the spec no longer asks for the result of any of the steps.
pub(super) fn lift_if_withdrawn(record: &mut Verification, memory: &Memory, desired: &Desired, live: &LiveCluster) {
    if record.harm.is_none() {
        return;
    }
    let has_changed = |step: &mut VerifiedStep| {
        let changes_settings = !step.settings.is_empty() || step.successor.is_some();
        changes_settings && asked_as(step, desired).is_some_and(|now| now != step.asked_as)
    };
    // A setting may be reverted even while another step keeps the failure standing.
    record.reverting.extend(record.steps.extract_if(.., has_changed).map(|step| step.object.unwrap_or_default()));
    if !record.steps.iter().any(|step| is_version_asked_for(step, memory, desired, live)) {
        *record = Verification { reverting: std::mem::take(&mut record.reverting), ..Verification::default() };
    }
}

/// True for all that is no upgrade of ours.
fn is_version_asked_for(step: &VerifiedStep, memory: &Memory, desired: &Desired, live: &LiveCluster) -> bool {
    let Some((from, to)) = step.versions() else { return true };
    let asks = |request: VersionRequest| if from < to { !request.is_met_by(from) } else { request.reaches(to) };
    if step.action == Some(Action::UpgradeControlPlane) {
        return desired.cluster.spec.as_ref().is_ok_and(|spec| spec.version.is_some_and(asks));
    }
    if version_of(live, step.pool.as_deref()).is_none() {
        return false;
    }
    // Whatever its spec says, a pool that was left half upgraded would be taken the rest of the way.
    step.is_unfinished(memory)
        || match step.object.as_ref().and_then(|object| desired.pool(object)) {
            None => desired.cluster.rollout.undeclared_follow,
            Some(pool) => pool.valid_spec().is_none_or(|spec| {
                let is_excluded = path::is_true(&spec.settings, "maintenancePolicy.exclusionUntilEndOfSupport.enabled");
                spec.version.map_or(!is_excluded, asks)
            }),
        }
}
