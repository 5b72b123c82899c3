//! The condition `Upgradeable`.

use super::conditions::ConditionValue;
use crate::{api::Reason, model::evidence::PreflightRecord, plan::WAYS_PAST_AN_UNREADABLE_CLUSTER, text};

pub fn condition(record: Option<&PreflightRecord>) -> ConditionValue {
    let unknown = |reason, message| ConditionValue { holds: None, reason, message };
    let Some(record) = record.filter(|record| !record.basis.is_empty()) else {
        return unknown(Reason::Checking, "The next upgrade has not been checked yet".to_owned());
    };
    let [blocking, warnings, accepted] = record.counts;
    let plural = if warnings == 1 { "" } else { "s" };
    let path = record.next_minor.as_ref().map(|minor| format!(" for an upgrade to {minor}")).unwrap_or_default();
    let counts = format!("Findings{path}: {blocking} blocking, {warnings} warning{plural}, {accepted} accepted");
    match &record.unknown {
        Some(why) => unknown(
            Reason::ClusterUnreachable,
            format!("The cluster cannot be read, so its upgrades will wait: {why}. {WAYS_PAST_AN_UNREADABLE_CLUSTER}"),
        ),
        None if blocking > 0 || !record.blockers.is_empty() => {
            let what = if blocking > 0 { "Blocking" } else { "The plan may go on, but these block the next minor" };
            ConditionValue::new(
                false,
                Reason::PreflightFailed,
                format!("{counts}. {what}: {}", text::list(&record.blockers)),
            )
        }
        None => ConditionValue::new(true, Reason::PreflightPassed, counts),
    }
}
