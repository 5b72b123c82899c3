//! The conditions.

use jiff::Timestamp;

use super::NotReady;
use crate::{
    api::{self, AVAILABLE, CONVERGED, Condition, READY, RECONCILING, Reason, STALLED, UPGRADEABLE, VERIFIED},
    model::whole_second,
    text,
};

/// A condition before it has a time.
pub struct ConditionValue {
    /// `None` for Unknown.
    pub holds: Option<bool>,
    pub reason: Reason,
    pub message: String,
}

impl ConditionValue {
    pub fn new(holds: bool, reason: Reason, message: impl Into<String>) -> Self {
        Self { holds: Some(holds), reason, message: message.into() }
    }

    pub fn of(holds: Option<bool>, not_ready: &NotReady) -> Self {
        Self { holds, reason: not_ready.reason, message: not_ready.message.clone() }
    }
}

pub struct ConditionValues<'a> {
    pub ready: ConditionValue,
    pub converged: ConditionValue,
    pub available: ConditionValue,
    /// `None` if verification is off.
    pub verified: Option<ConditionValue>,
    /// `None` if pre-flight is off.
    pub upgradeable: Option<ConditionValue>,
    /// Why the object is not Ready.
    pub not_ready: Option<&'a NotReady>,
}

impl ConditionValues<'_> {
    /// A condition keeps its time while its status stays, so that nothing is written at rest.
    pub fn conditions(self, before: &[Condition], generation: Option<i64>, now: Timestamp) -> Vec<Condition> {
        let abnormal = |stalled: bool| match self.not_ready.filter(|not_ready| not_ready.stalled == stalled) {
            Some(not_ready) => ConditionValue::of(Some(true), not_ready),
            None => ConditionValue::new(false, Reason::AsExpected, ""),
        };
        let (reconciling, stalled) = (abnormal(false), abnormal(true));
        let values = [
            (READY, self.ready),
            (CONVERGED, self.converged),
            (AVAILABLE, self.available),
            (RECONCILING, reconciling),
            (STALLED, stalled),
        ];
        let condition = |(type_, value): (&str, ConditionValue)| {
            let status = value.holds.map_or("Unknown", |holds| if holds { "True" } else { "False" });
            let unchanged = api::condition(before, type_).filter(|earlier| earlier.status == status);
            Condition {
                type_: type_.to_owned(),
                status: status.to_owned(),
                reason: value.reason.to_string(),
                message: text::clip(&value.message, 2000),
                observed_generation: generation,
                last_transition_time: unchanged
                    .map_or_else(|| whole_second(now), |earlier| earlier.last_transition_time),
            }
        };
        let of_later_release = before.iter().filter(|condition| {
            ![VERIFIED, UPGRADEABLE].contains(&&*condition.type_)
                && values.iter().all(|(type_, _)| *type_ != condition.type_)
        });
        let of_later_release: Vec<_> = of_later_release.cloned().collect();
        values
            .into_iter()
            .chain(self.verified.map(|value| (VERIFIED, value)))
            .chain(self.upgradeable.map(|value| (UPGRADEABLE, value)))
            .map(condition)
            .chain(of_later_release)
            .collect()
    }
}
