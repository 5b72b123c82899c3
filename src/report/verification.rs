//! The condition `Verified`, and `status.verification`.

use super::{conditions::ConditionValue, verifying::progress};
use crate::{
    api::{Down, QueryValue, Reason, VerificationStatus},
    model::{
        Observed,
        evidence::{Symptom, SymptomKind},
    },
    plan::memory::Verification,
};

pub fn condition(record: Option<&Verification>, observed: &Observed, is_gated: bool) -> ConditionValue {
    let unknown = |reason, message| ConditionValue { holds: None, reason, message };
    if let Some(message) = record.and_then(|record| record.failure(is_gated)) {
        return ConditionValue::new(false, Reason::VerificationFailed, message);
    }
    let Some(record) = record.filter(|record| !record.steps.is_empty() && !record.settled) else {
        return ConditionValue::new(true, Reason::Verified, "No step has harmed the workloads");
    };
    match &record.unknown {
        Some(cause) if cause.is_query => unknown(Reason::QueryFailed, format!("No answer to {}", cause.message)),
        Some(cause) => unknown(Reason::ClusterUnreachable, format!("Cannot read the cluster: {}", cause.message)),
        None => unknown(Reason::Verifying, progress(record, observed)),
    }
}

pub fn status(record: &Verification) -> Option<VerificationStatus> {
    let down = |symptom: &Symptom| Down {
        object: symptom.object.clone(),
        reason: symptom.reason.clone(),
        seconds: symptom.millis / 1000,
    };
    let symptoms = |is_drain| {
        record.symptoms.iter().filter(move |symptom| (symptom.kind == SymptomKind::BlockedDrain) == is_drain)
    };
    record.is_watching().then(|| VerificationStatus {
        steps: record.steps.iter().map(|step| step.summary.clone()).collect(),
        down: symptoms(false).map(down).collect(),
        blocked_drains: symptoms(true).map(down).collect(),
        queries: record
            .values
            .iter()
            .map(|(name, value)| QueryValue { name: name.clone(), value: value.clone() })
            .collect(),
    })
}
