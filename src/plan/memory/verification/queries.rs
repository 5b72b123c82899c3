//! The questions that others ask of a verification.

use jiff::Timestamp;

use crate::{
    plan::{
        Step,
        memory::stored::{Memory, Progress, Recovery, Verification},
    },
    text,
};

pub(super) fn reverts(object: &str, step: &Step) -> bool {
    !step.kind.raises_version() && step.object.as_deref().or(step.pool.is_none().then_some("")) == Some(object)
}

impl Memory {
    pub fn verification(&self) -> Option<&Verification> {
        self.verification.as_ref()
    }

    pub fn has_harm(&self) -> bool {
        self.verification().is_some_and(|record| record.harm.is_some())
    }

    pub fn wants_workloads(&self, now: Timestamp) -> bool {
        self.verification().is_some_and(|record| record.is_watching() && record.next_read <= Some(now))
    }
}

impl Verification {
    pub fn summaries(&self) -> String {
        text::clip(&text::list(self.steps.iter().map(|step| &step.summary)), 200)
    }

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
