//! Maintenance policies: GKE's checks and rewrites.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::error::{ApiError, Result, refuse_if};
use crate::json::{self, Document};

/// Checks a policy's `window` and brings it to the form in which it reads back.
pub(crate) fn accept(window: &mut Value, has_channel: bool) -> Result<()> {
    let kinds = ["dailyMaintenanceWindow", "recurringWindow", "recurringMaintenanceWindow"];
    refuse_if!(kinds.iter().filter(|kind| window.has(kind)).count() > 1, "Only one maintenance window can be set.");
    if let Some(daily) = window.get_mut("dailyMaintenanceWindow") {
        let sent = daily.text("startTime");
        let (hour, minute) = sent
            .split_once(':')
            .and_then(|(hour, minute)| Some((hour.parse::<u8>().ok()?, minute.parse::<u8>().ok()?)))
            .filter(|&(hour, minute)| hour < 24 && minute < 60)
            .ok_or_else(|| ApiError::invalid(format!("Invalid maintenance window start time \"{sent}\".")))?;
        daily["startTime"] = format!("{hour:02}:{minute:02}").into();
        daily["duration"] = "PT4H0M0S".into();
    }
    if let Some(recurring) = window.get("recurringWindow") {
        check_availability(length(&recurring["window"])?.as_secs_f64(), recurring.text("recurrence"))?;
    }
    if let Some(recurring) = window.get("recurringMaintenanceWindow") {
        let length = json::duration(recurring.text("windowDuration")).unwrap_or_default();
        check_availability(length.as_secs_f64(), recurring.text("recurrence"))?;
    }
    check_exclusions(window, has_channel)
}

fn span(window: &Value) -> Option<(Timestamp, Timestamp)> {
    Some((window.text("startTime").parse().ok()?, window.text("endTime").parse().ok()?))
}

fn length(window: &Value) -> Result<SignedDuration> {
    let length = span(window).map(|(start, end)| end.duration_since(start)).filter(SignedDuration::is_positive);
    length.ok_or_else(|| ApiError::invalid("The end time of a window must be after its start time."))
}

/// Estimates from the rule's frequency and days; exclusions are not subtracted.
fn check_availability(seconds: f64, rule: &str) -> Result<()> {
    let part = |name: &str| rule.split(';').find_map(|part| part.strip_prefix(name));
    let days = part("BYDAY=").or(part("BYMONTHDAY=")).map_or(1.0, |days| days.split(',').map(|_| 1.0).sum());
    let in_32_days = match part("FREQ=") {
        Some("DAILY") if part("BYDAY=").is_none() => 32.0,
        Some("DAILY" | "WEEKLY") => days * 4.0,
        Some("MONTHLY") => days,
        _ => return Err(ApiError::invalid(format!("Invalid recurrence \"{rule}\"."))),
    };
    let hours = seconds / 3600.0;
    refuse_if!(
        hours < 4.0 || hours * in_32_days < 48.0,
        "maintenance policy would go longer than 32d without 48h maintenance availability"
    );
    Ok(())
}

fn scope(exclusion: &Value) -> &str {
    exclusion.at("maintenanceExclusionOptions.scope").as_str().unwrap_or("NO_UPGRADES")
}

fn lasts_until_end_of_support(exclusion: &Value) -> bool {
    exclusion.text("maintenanceExclusionOptions.endTimeBehavior") == "UNTIL_END_OF_SUPPORT"
}

fn check_exclusions(window: &Value, has_channel: bool) -> Result<()> {
    let exclusions = || window.entries("maintenanceExclusions");
    refuse_if!(exclusions().count() > 20, "At most 20 maintenance exclusions are allowed.");
    let total_freezes = exclusions().filter(|(_, exclusion)| scope(exclusion) == "NO_UPGRADES").count();
    refuse_if!(total_freezes > 3, "At most 3 maintenance exclusions with scope NO_UPGRADES are allowed.");
    for (name, exclusion) in exclusions() {
        if scope(exclusion) == "NO_UPGRADES" {
            refuse_if!(
                length(exclusion)?.as_hours() > 90 * 24,
                "Maintenance exclusion \"{name}\" is longer than 90 days."
            );
        } else {
            refuse_if!(!has_channel, "Maintenance exclusion \"{name}\" has a scope that requires a release channel.");
            if !lasts_until_end_of_support(exclusion) {
                length(exclusion)?;
            }
        }
    }
    Ok(())
}

/// Sets the end of the exclusions whose end is GKE's to choose.
pub(crate) fn follow_end_of_support(cluster: &mut Value, minor: u32) {
    let exclusions = cluster.pointer_mut("/maintenancePolicy/window/maintenanceExclusions");
    for (_, exclusion) in exclusions.and_then(Value::as_object_mut).into_iter().flatten() {
        if lasts_until_end_of_support(exclusion) {
            exclusion["endTime"] = format!("{}T00:00:00Z", end_of_support(minor, 0)).into();
        }
    }
}

/// A date, from an invented schedule: a minor every four months, with 1.30 ending in January 2027.
pub(crate) fn end_of_support(minor: u32, extra_months: u32) -> String {
    let months = 2017 * 12 + minor * 4 + extra_months;
    format!("{}-{:02}-01", months / 12, months % 12 + 1)
}

pub(crate) fn active_scopes(cluster: &Value, now: Timestamp) -> impl Iterator<Item = &str> {
    cluster
        .entries("maintenancePolicy.window.maintenanceExclusions")
        .filter(move |(_, exclusion)| span(exclusion).is_some_and(|(start, end)| (start..end).contains(&now)))
        .map(|(_, exclusion)| scope(exclusion))
}
