//! The condition `Upgradeable`.

use super::conditions::ConditionValue;
use crate::{
    api::{Reason, Severity},
    model::evidence::PreflightRecord,
    text,
};

pub fn condition(record: Option<&PreflightRecord>) -> ConditionValue {
    let Some(record) = record else {
        return ConditionValue::new(true, Reason::NoStepPlanned, "No disruptive step is planned");
    };
    let unknown = |reason, message| ConditionValue { holds: None, reason, message };
    let [blocking, warnings, accepted] = record.counts;
    let plural = if warnings == 1 { "" } else { "s" };
    let counts = format!("Findings: {blocking} blocking, {warnings} warning{plural}, {accepted} accepted");
    match &record.unknown {
        _ if blocking > 0 => {
            let worst = record.findings.iter().filter(|finding| finding.severity == Severity::Blocking).take(5);
            let worst = text::list(worst.map(|finding| format!("{} {}", finding.check, finding.object)));
            ConditionValue::new(false, Reason::PreflightFailed, format!("{counts}. Blocking: {worst}"))
        }
        Some(why) => unknown(Reason::ClusterUnreachable, format!("Cannot read the cluster: {why}")),
        None if record.basis.is_empty() => unknown(Reason::Checking, "The path has not been checked yet".to_owned()),
        None => ConditionValue::new(true, Reason::PreflightPassed, counts),
    }
}
