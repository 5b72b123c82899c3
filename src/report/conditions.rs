//! The five conditions.

use jiff::Timestamp;

use super::Verdict;
use crate::{
    api::{self, AVAILABLE, CONVERGED, Condition, READY, RECONCILING, Reason, STALLED},
    text,
};

/// A condition before it has a time.
pub struct Finding {
    /// `None` for Unknown.
    pub holds: Option<bool>,
    pub reason: Reason,
    pub message: String,
}

impl Finding {
    pub fn new(holds: bool, reason: Reason, message: impl Into<String>) -> Self {
        Self { holds: Some(holds), reason, message: message.into() }
    }

    pub fn of(holds: Option<bool>, verdict: &Verdict) -> Self {
        Self { holds, reason: verdict.reason, message: verdict.message.clone() }
    }
}

pub struct Findings<'a> {
    pub ready: Finding,
    pub converged: Finding,
    pub available: Finding,
    /// Why the object is not Ready.
    pub verdict: Option<&'a Verdict>,
}

impl Findings<'_> {
    /// A condition keeps its time while its status stays, so that nothing is written at rest.
    pub fn conditions(self, before: &[Condition], generation: Option<i64>, now: Timestamp) -> Vec<Condition> {
        let abnormal = |stalled: bool| match self.verdict.filter(|verdict| verdict.stalled == stalled) {
            Some(verdict) => Finding::of(Some(true), verdict),
            None => Finding::new(false, Reason::AsExpected, ""),
        };
        let (reconciling, stalled) = (abnormal(false), abnormal(true));
        let findings = [
            (READY, self.ready),
            (CONVERGED, self.converged),
            (AVAILABLE, self.available),
            (RECONCILING, reconciling),
            (STALLED, stalled),
        ];
        let condition = |(type_, finding): (&str, Finding)| {
            let status = finding.holds.map_or("Unknown", |holds| if holds { "True" } else { "False" });
            let unchanged = api::condition(before, type_).filter(|earlier| earlier.status == status);
            Condition {
                type_: type_.to_owned(),
                status: status.to_owned(),
                reason: finding.reason.to_string(),
                message: text::clip(&finding.message, 2000),
                observed_generation: generation,
                last_transition_time: unchanged
                    .map_or_else(|| whole_second(now), |earlier| earlier.last_transition_time),
            }
        };
        findings.into_iter().map(condition).collect()
    }
}

pub fn whole_second(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second()).unwrap_or(time)
}
