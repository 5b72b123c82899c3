//! Where a verification stands.

use jiff::{SignedDuration, Timestamp};

use crate::{
    model::{
        Verify,
        evidence::{Symptom, SymptomKind},
    },
    plan::memory::stored::{Memory, Progress, Verification, VerifiedStep},
    text,
};

impl Memory {
    pub fn verification(&self) -> Option<&Verification> {
        self.verification.as_ref()
    }

    /// Whether a verification has halted the rollout.
    pub fn has_harm(&self) -> bool {
        self.verification().is_some_and(|record| record.harm.is_some())
    }

    pub fn is_watching(&self) -> bool {
        self.verification().is_some_and(Verification::is_watching)
    }
}

impl Verification {
    /// Those that have not passed.
    pub fn open_steps(&self) -> impl Iterator<Item = &VerifiedStep> {
        self.steps.iter().filter(|step| step.passed.is_none())
    }

    /// The open steps, or else those that are still watched.
    pub fn shown_steps(&self) -> impl Iterator<Item = &VerifiedStep> {
        let has_open = self.open_steps().next().is_some();
        self.steps.iter().filter(move |step| if has_open { step.passed.is_none() } else { !step.is_past })
    }

    pub fn summaries(&self) -> String {
        text::clip(&text::list(self.shown_steps().map(|step| &step.summary)), 200)
    }

    /// Whether the pods cannot be read. A query with no answer does not hide them.
    pub(crate) fn is_blind(&self) -> bool {
        self.unknown.as_ref().is_some_and(|unknown| !unknown.is_query)
    }

    /// Whether the cluster is still to be read.
    pub(crate) fn is_watching(&self) -> bool {
        self.harm.is_some() || self.steps.iter().any(|step| !step.is_past)
    }

    /// Whether a step has ended and has yet to pass or fail, or what may be harm has shown since it passed.
    pub(crate) fn is_settling(&self) -> bool {
        let has_ended = self.open_steps().any(|step| step.progress != Progress::Running);
        self.harm.is_none() && (has_ended || (self.settled && self.holding_symptoms().next().is_some()))
    }

    /// Those that keep a step from passing. A pod or a node that has begun to start since the step ended does not, or a
    /// busy cluster would never settle.
    pub(crate) fn holding_symptoms(&self) -> impl Iterator<Item = &Symptom> {
        let is_from_the_step = |symptom: &Symptom| !self.settled && symptom.millis >= self.ended_millis;
        self.symptoms.iter().filter(move |symptom| symptom.kind != SymptomKind::Starting || is_from_the_step(symptom))
    }

    /// Whether all that could be read has been well for long enough.
    pub(crate) fn has_been_quiet(&self, verify: &Verify) -> bool {
        self.holding_symptoms().next().is_none() && self.quiet_millis >= Some(millis(verify.settle))
    }

    /// Whether the cluster has been out of sight for more than a dropped connection, and was well when last seen.
    pub(crate) fn has_long_been_unreadable(&self, verify: &Verify, now: Timestamp) -> bool {
        let last_read = self.baseline.as_ref().and_then(|baseline| baseline.read_at);
        self.holding_symptoms().next().is_none()
            && last_read.is_none_or(|read| now.duration_since(read) >= verify.settle)
    }

    pub(super) fn restart_clocks(&mut self) {
        (self.ended_millis, self.unanswered_millis) = (0, 0);
        (self.symptoms, self.relapses, self.quiet_millis, self.read_at, self.next_read) = Default::default();
    }
}

impl Symptom {
    /// The time that counts towards the timeout. A pod that restarted a few times as it came up, and has run since,
    /// has none.
    pub(super) fn lasted(&self) -> i64 {
        self.millis - self.respite_millis - self.allowed_millis
    }
}

pub(super) fn millis(duration: SignedDuration) -> i64 {
    duration.as_millis().try_into().unwrap_or(i64::MAX)
}
