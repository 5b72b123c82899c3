//! The condition `Verified`, and `status.verification`.

use super::{conditions::ConditionValue, verifying::progress};
use crate::{
    api::{Down, QueryValue, Reason, VerificationStatus},
    model::{
        Observed,
        evidence::{Coverage, Symptom, SymptomKind},
    },
    plan::{Plan, memory::Verification},
    text,
};

/// How many of the workloads that were not judged the condition names.
const NAMED: usize = 3;

pub fn condition(plan: &Plan, observed: &Observed) -> ConditionValue {
    let unknown = |reason, message| ConditionValue { holds: None, reason, message };
    if let Some(failure) = plan.problems.iter().find(|problem| problem.reason == Reason::VerificationFailed) {
        return ConditionValue::new(false, Reason::VerificationFailed, &failure.message);
    }
    let default = Verification::default();
    let record = plan.memory.verification().unwrap_or(&default);
    if record.open_steps().next().is_some() || record.is_settling() {
        return match &record.unknown {
            Some(cause) if cause.is_query => unknown(Reason::QueryFailed, format!("No answer to {}", cause.message)),
            Some(cause) => unknown(Reason::ClusterUnreachable, format!("Cannot read the cluster: {}", cause.message)),
            None => unknown(Reason::Verifying, progress(record, observed)),
        };
    }
    if let Some(steps) = &record.given_up {
        return unknown(
            Reason::ClusterUnreachable,
            format!("\"{steps}\" was never verified: the cluster could not be read"),
        );
    }
    let mut sentences = vec![match plan.memory.failed_steps().first() {
        None => "No step has harmed the workloads".to_owned(),
        Some(failed) => {
            format!("Nothing runs the result of \"{}\" any more. It stays failed until a retry", failed.summary)
        }
    }];
    sentences.extend(record.coverage.as_ref().map(describe));
    sentences.extend(record.unknown.as_ref().map(|cause| format!("Not seen at present: {}", cause.message)));
    ConditionValue::new(true, Reason::Verified, sentences.join(". "))
}

fn describe(coverage: &Coverage) -> String {
    let judged = format!("Workloads judged: {}", coverage.judged);
    if coverage.not_judged == 0 {
        return judged;
    }
    let named = coverage.named.iter().take(NAMED).map(|workload| format!("{} ({})", workload.object, workload.reason));
    let more = coverage.not_judged.saturating_sub(NAMED);
    let more = if more > 0 { format!(", and {more} more") } else { String::new() };
    format!("{judged}. Not judged: {}{more}", text::list(named))
}

pub fn status(record: &Verification) -> Option<VerificationStatus> {
    let listed = |is_drain| {
        let mut all = Vec::<Down>::new();
        let fits = |symptom: &&Symptom| (symptom.kind == SymptomKind::BlockedDrain) == is_drain;
        for Symptom { object, reason, millis, .. } in record.symptoms.iter().filter(fits) {
            // A replica may have its workload's clock as well as its own.
            if !all.iter().any(|down| (&down.object, &down.reason) == (object, reason)) {
                all.push(Down { object: object.clone(), reason: reason.clone(), seconds: millis / 1000 });
            }
        }
        all
    };
    let coverage = record.coverage.clone().unwrap_or_default();
    record.is_watching().then(|| VerificationStatus {
        steps: record.shown_steps().map(|step| step.summary.clone()).collect(),
        down: listed(false),
        blocked_drains: listed(true),
        queries: record
            .values
            .iter()
            .map(|(name, value)| QueryValue { name: name.clone(), value: value.clone() })
            .collect(),
        judged: coverage.judged,
        not_judged_count: coverage.not_judged,
        not_judged: coverage.named,
    })
}
