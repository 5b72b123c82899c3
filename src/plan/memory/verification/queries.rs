//! The questions that others ask of a verification.

use crate::{
    api::{
        Action,
        verification::{Progress, Recovery, Verification},
    },
    plan::Step,
};

/// A roll of settings that was stopped is finished by an upgrade to the version that the pool has.
pub(super) fn reverts(object: &str, step: &Step) -> bool {
    let is_upgrade = matches!(step.action, Action::UpgradePool | Action::UpgradeControlPlane) && step.from != step.to;
    !is_upgrade && step.object.as_deref().or(step.pool.is_none().then_some("")) == Some(object)
}

impl Verification {
    /// Whether the cluster is still to be read.
    pub(crate) fn is_watching(&self) -> bool {
        match &self.harm {
            Some(harm) => matches!(harm.recovery, Recovery::Undoing | Recovery::Watching),
            None => self.steps.iter().any(|step| !self.settled || step.progress != Progress::Ended),
        }
    }

    /// Whether a step has ended, and has yet to pass or fail.
    pub(crate) fn is_settling(&self) -> bool {
        self.harm.is_none()
            && !(self.settled && self.symptoms.is_empty())
            && self.steps.iter().any(|step| step.progress != Progress::Running)
    }

    pub(crate) fn is_reverted_by(&self, step: &Step) -> bool {
        self.reverting.iter().any(|object| reverts(object, step))
    }
}
