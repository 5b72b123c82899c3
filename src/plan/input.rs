//! What every stage of the planner may read.

use jiff::Timestamp;

use super::{Step, StepKind};
use crate::{
    model::{Annotation, ClusterId, Desired, Observed},
    plan::memory::Memory,
    version::Version,
};

#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub desired: &'a Desired,
    pub observed: &'a Observed,
    /// Already up to date with the operations in `observed`.
    pub memory: &'a Memory,
    pub now: Timestamp,
    /// The gates are being asked what would hold a step without `rush` and `run-now`.
    pub ignores_haste: bool,
}

impl<'a> Input<'a> {
    pub fn id(&self) -> &'a ClusterId {
        &self.desired.cluster.id
    }

    /// The versions between which the step raises a control plane or a pool, if it does.
    pub fn upgrade_of(&self, step: &Step) -> Option<(Version, Version)> {
        let (from, to) = match &step.kind {
            StepKind::UpgradeControlPlane { from, to } => (*from, *to),
            // GKE may show a pool at its new version from the start of a roll.
            StepKind::UpgradePool { from, to } => (self.memory.began_from(step).unwrap_or(*from), *to),
            StepKind::ReplacePool { old, version, .. } => {
                (self.observed.cluster.as_ref()?.pool(old)?.version?, *version)
            }
            _ => return None,
        };
        (from < to).then_some((from, to))
    }

    /// The `rush` that the step carries out. It covers the patch, and the end of a paused roll that is in its way.
    pub fn rush_of(&self, step: &Step) -> Option<&'a Annotation<Version>> {
        let (from, to) = self.upgrade_of(step).filter(|_| !self.ignores_haste)?;
        let is_only_a_patch =
            from.minor == to.minor && step.differences.is_empty() && !step.kind.is_part_of_a_replacement();
        // A pool whose spec names another build is going there by an edit, which the rush does not hurry.
        let pin = step.object.as_ref().and_then(|object| self.desired.pool(object)?.valid_spec()?.version);
        let annotations = &self.desired.cluster.annotations;
        // A paused roll must end before its pool, or the control plane, can take the patch.
        let is_in_the_way = self.memory.pause_before(step).is_some() && step.differences.is_empty();
        let carried_out = annotations.rush_above(from).filter(|rush| is_only_a_patch && to >= rush.value);
        let rush = carried_out.or(annotations.rush_above(to).filter(|_| is_in_the_way))?;
        pin.is_none_or(|pin| pin.matches(rush.value)).then_some(rush)
    }

    /// Whether the step takes back a change of settings that failed its verification.
    pub fn reverts_harm(&self, step: &Step) -> bool {
        self.memory.is_revert(step, self.observed)
    }

    /// Whether the step moves pods off a pool that runs what failed its verification.
    pub fn empties_harmful_pool(&self, step: &Step) -> bool {
        let pool = step.pool.as_ref().and_then(|pool| self.observed.cluster.as_ref()?.pool(pool));
        step.evicts() && pool.is_some_and(|pool| self.memory.failed_steps().iter().any(|failed| failed.is_run_by(pool)))
    }
}
