//! Maintenance windows and exclusions. GKE applies them only to its own work, so we evaluate them for ours.

use jiff::{SignedDuration, Timestamp, civil, tz::TimeZone};
use serde_json::Value;

use super::recurrence::Recurrence;
use crate::{
    settings::{self, Object, path},
    text,
};

/// The length of a daily window, which GKE fixes.
const DAILY_LENGTH: SignedDuration = SignedDuration::from_hours(4);
/// How far ahead an opening is looked for.
const HORIZON: SignedDuration = SignedDuration::from_hours(10 * 366 * 24);

/// What an exclusion's scope looks at in a step.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Disruption {
    pub raises_minor: bool,
    pub rolls_nodes: bool,
}

#[derive(Debug, Default)]
pub struct Maintenance {
    windows: Vec<Window>,
    exclusions: Vec<Exclusion>,
}

#[derive(Debug)]
struct Window {
    starts: Starts,
    length: SignedDuration,
}

#[derive(Debug)]
enum Starts {
    Daily(civil::Time),
    Recurring(Box<Recurrence>),
}

#[derive(Debug)]
struct Exclusion {
    name: String,
    start: Timestamp,
    end: Timestamp,
    scope: String,
}

/// Why a step may not start now.
#[derive(Debug, PartialEq, Eq)]
pub struct Hold {
    /// The exclusion in force; if none is, a window is shut.
    pub exclusion: Option<String>,
    /// `None` if no opening is in sight.
    pub until: Option<Timestamp>,
}

impl Maintenance {
    /// Reads the policy in a cluster's settings, live or declared.
    pub fn of(cluster: &Object) -> Result<Self, String> {
        let window = path::get(cluster, "maintenancePolicy.window");
        let windows = [
            daily(&window["dailyMaintenanceWindow"])?,
            recurring(&window["recurringWindow"])?,
            timed(&window["recurringMaintenanceWindow"])?,
        ];
        let exclusions = window["maintenanceExclusions"].as_object().into_iter().flatten().map(|(name, exclusion)| {
            let options = &exclusion["maintenanceExclusionOptions"];
            Exclusion {
                name: name.clone(),
                start: time(&exclusion["startTime"]).unwrap_or(Timestamp::MIN),
                end: time(&exclusion["endTime"]).unwrap_or(Timestamp::MAX),
                scope: options["scope"].as_str().unwrap_or("NO_UPGRADES").to_owned(),
            }
        });
        Ok(Self { windows: windows.into_iter().flatten().collect(), exclusions: exclusions.collect() })
    }

    pub fn is_always_open(&self) -> bool {
        self.windows.is_empty() && self.exclusions.is_empty()
    }

    /// The stricter of two policies: both must allow a step.
    pub fn and(mut self, other: Self) -> Self {
        self.windows.extend(other.windows);
        self.exclusions.extend(other.exclusions);
        self
    }

    pub fn hold(&self, now: Timestamp, disruption: Disruption) -> Option<Hold> {
        // With two windows that never overlap, each would put the time off to its next opening for ever.
        const MAX_ROUNDS: usize = 64;
        let mut time = Some(now);
        let mut settled = false;
        // Each window's current or next start. Time only moves forward, so one is found again only once it is over.
        let mut starts = vec![None; self.windows.len()];
        for _ in 0..MAX_ROUNDS {
            let Some(before) = time else { break };
            let past = self.exclusion_at(before, disruption).map_or(before, |exclusion| exclusion.end);
            let start = Some(past).filter(|past| *past < Timestamp::MAX);
            time = start.and_then(|start| {
                self.windows.iter().zip(&mut starts).try_fold(start, |time, (window, known)| {
                    *known =
                        known.filter(|start| window.lasts(*start, time)).or_else(|| window.start(time, now + HORIZON));
                    Some((*known)?.max(time))
                })
            });
            settled = time == Some(before);
            if settled {
                break;
            }
        }
        let exclusion = self.exclusion_at(now, disruption).map(|exclusion| exclusion.name.clone());
        (time != Some(now)).then_some(Hold { exclusion, until: if settled { time } else { None } })
    }

    /// Whether an exclusion keeps GKE's own upgrades of this kind away.
    pub fn excludes(&self, now: Timestamp, disruption: Disruption) -> bool {
        self.exclusion_at(now, disruption).is_some()
    }

    fn exclusion_at(&self, time: Timestamp, disruption: Disruption) -> Option<&Exclusion> {
        self.exclusions.iter().filter(|exclusion| (exclusion.start..exclusion.end).contains(&time)).find(|exclusion| {
            match &*exclusion.scope {
                "NO_MINOR_UPGRADES" => disruption.raises_minor,
                "NO_MINOR_OR_NODE_UPGRADES" => disruption.raises_minor || disruption.rolls_nodes,
                // NO_UPGRADES, and any scope that we do not know.
                _ => true,
            }
        })
    }
}

impl Window {
    fn lasts(&self, start: Timestamp, until: Timestamp) -> bool {
        until.duration_since(start) < self.length
    }

    /// The start of the first window that is not over at `time`, if that is by `horizon`.
    fn start(&self, time: Timestamp, horizon: Timestamp) -> Option<Timestamp> {
        match &self.starts {
            Starts::Daily(at) => {
                let days = time.to_zoned(TimeZone::UTC).date().yesterday().ok()?.series(jiff::Span::new().days(1));
                let mut starts = days.filter_map(|day| TimeZone::UTC.to_timestamp(day.to_datetime(*at)).ok());
                starts.find(|start| self.lasts(*start, time))
            }
            Starts::Recurring(rule) => {
                let earliest = time.checked_sub(self.length).map_or(0, |over| over.as_second() + 1);
                Timestamp::from_second(rule.next(earliest, horizon.as_second())?).ok()
            }
        }
    }

    fn recurring(first: Timestamp, length: SignedDuration, recurrence: &str) -> Result<Self, String> {
        if first < Timestamp::UNIX_EPOCH {
            return Err("the first window must not start before 1970".to_owned());
        }
        let rule = Recurrence::new(first, recurrence);
        let rule = rule.map_err(|problem| format!("recurrence {:?} {problem}", text::clip(recurrence, 200)))?;
        if !length.is_positive() {
            return Err("a window must end after it starts".to_owned());
        }
        Ok(Self { starts: Starts::Recurring(Box::new(rule)), length })
    }
}

/// The forms of a window, of which a cluster has one at most.
pub const WINDOWS: [&str; 3] = [
    "maintenancePolicy.window.dailyMaintenanceWindow",
    "maintenancePolicy.window.recurringWindow",
    "maintenancePolicy.window.recurringMaintenanceWindow",
];

/// Takes the empty windows out of a spec, and returns whether it asks for no window.
pub fn take_removals(spec: &mut Object) -> bool {
    let is_empty = |spec: &Object, field| path::get(spec, field).as_object().is_some_and(Object::is_empty);
    let empty: Vec<_> = WINDOWS.into_iter().filter(|form| is_empty(spec, form)).collect();
    for form in &empty {
        path::remove(spec, form);
    }
    !empty.is_empty() && WINDOWS.iter().all(|form| path::get(spec, form).is_null())
}

fn time(value: &Value) -> Option<Timestamp> {
    value.as_str()?.parse().ok()
}

fn is_unset(window: &Value) -> bool {
    window.as_object().is_none_or(Object::is_empty)
}

fn daily(window: &Value) -> Result<Option<Window>, String> {
    let Some(start) = window["startTime"].as_str().filter(|start| !start.is_empty()) else { return Ok(None) };
    let at = civil::Time::strptime("%H:%M", start).map_err(|_| format!("startTime {start:?} must be HH:MM"))?;
    let length = window["duration"].as_str().and_then(|length| length.parse().ok());
    let length = length.filter(SignedDuration::is_positive).unwrap_or(DAILY_LENGTH);
    Ok(Some(Window { starts: Starts::Daily(at), length }))
}

fn recurring(window: &Value) -> Result<Option<Window>, String> {
    if is_unset(window) {
        return Ok(None);
    }
    let first = time(&window["window"]["startTime"]).zip(time(&window["window"]["endTime"]));
    let (start, end) = first.ok_or("recurringWindow needs window.startTime and window.endTime")?;
    Window::recurring(start, end.duration_since(start), window["recurrence"].as_str().unwrap_or_default()).map(Some)
}

fn timed(window: &Value) -> Result<Option<Window>, String> {
    fn part<T: TryFrom<i64>>(message: &Value, field: &str, default: i64) -> Result<T, String> {
        message[field]
            .as_i64()
            .filter(|value| *value != 0)
            .unwrap_or(default)
            .try_into()
            .map_err(|_| format!("{field} is out of range"))
    }
    if is_unset(window) {
        return Ok(None);
    }
    let length = window["windowDuration"].as_str().and_then(settings::seconds);
    let length = length.ok_or("recurringMaintenanceWindow needs windowDuration")?;
    // GKE demands a first day wherever it would matter, so without one any day in the past will do.
    let (day, at) = (&window["delayUntil"], &window["windowStartTime"]);
    let (year, month, day) = (part(day, "year", 2024)?, part(day, "month", 1)?, part(day, "day", 1)?);
    let first = civil::DateTime::new(
        year,
        month,
        day,
        part(at, "hours", 0)?,
        part(at, "minutes", 0)?,
        part(at, "seconds", 0)?,
        0,
    )
    .and_then(|first| TimeZone::UTC.to_timestamp(first))
    .map_err(|error| format!("recurringMaintenanceWindow: {error}"))?;
    Window::recurring(first, length, window["recurrence"].as_str().unwrap_or_default()).map(Some)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const PATCH: Disruption = Disruption { raises_minor: false, rolls_nodes: false };
    const MINOR: Disruption = Disruption { raises_minor: true, rolls_nodes: false };
    const ROLL: Disruption = Disruption { raises_minor: false, rolls_nodes: true };

    fn policy(window: &Value) -> Result<Maintenance, String> {
        Maintenance::of(json!({"maintenancePolicy": {"window": window}}).as_object().unwrap())
    }

    fn opens(policy: &Maintenance, now: &str, disruption: Disruption) -> String {
        match policy.hold(now.parse().unwrap(), disruption) {
            None => "now".to_owned(),
            Some(hold) => hold.until.map_or("never".to_owned(), |until| until.to_string()),
        }
    }

    #[test]
    fn a_daily_window_lasts_four_hours_and_crosses_midnight() {
        let policy = policy(&json!({"dailyMaintenanceWindow": {"startTime": "22:30"}})).unwrap();
        assert_eq!(opens(&policy, "2030-01-02T02:29:59Z", PATCH), "now");
        assert_eq!(opens(&policy, "2030-01-02T02:30:00Z", PATCH), "2030-01-02T22:30:00Z");
    }

    #[test]
    fn both_recurring_forms_follow_their_rule() {
        let weekend = "FREQ=WEEKLY;BYDAY=SA,SU";
        let first = json!({"startTime": "2029-12-01T01:00:00-05:00", "endTime": "2029-12-01T12:00:00Z"});
        for window in [
            json!({"recurringWindow": {"window": first, "recurrence": weekend}}),
            json!({"recurringMaintenanceWindow": {"windowStartTime": {"hours": 6}, "windowDuration": "21600s", "recurrence": weekend}}),
        ] {
            let policy = policy(&window).unwrap();
            assert_eq!(opens(&policy, "2030-01-02T00:00:00Z", ROLL), "2030-01-05T06:00:00Z");
            assert_eq!(opens(&policy, "2030-01-06T11:59:00Z", ROLL), "now");
        }
    }

    #[test]
    fn an_exclusion_holds_what_its_scope_names_until_the_next_window_after_it() {
        let end = "2030-01-10T03:00:00Z";
        for (scope, expected) in [
            ("NO_UPGRADES", [end, end, end]),
            ("NO_MINOR_UPGRADES", ["now", end, "now"]),
            ("NO_MINOR_OR_NODE_UPGRADES", ["now", end, end]),
        ] {
            let freeze = json!({"startTime": "2030-01-01T00:00:00Z", "endTime": "2030-01-09T12:00:00Z", "maintenanceExclusionOptions": {"scope": scope}});
            let policy = policy(
                &json!({"dailyMaintenanceWindow": {"startTime": "3:00"}, "maintenanceExclusions": {"freeze": freeze}}),
            )
            .unwrap();
            assert_eq!(
                [PATCH, MINOR, ROLL].map(|step| opens(&policy, "2030-01-02T04:00:00Z", step)),
                expected,
                "{scope}"
            );
        }
    }

    #[test]
    fn windows_that_never_overlap_and_endless_exclusions_never_open() {
        let at = |start| policy(&json!({"dailyMaintenanceWindow": {"startTime": start}})).unwrap();
        assert_eq!(opens(&at("01:00").and(at("03:00")), "2030-01-02T01:30:00Z", PATCH), "2030-01-02T03:00:00Z");
        assert_eq!(opens(&at("01:00").and(at("12:00")), "2030-01-02T01:30:00Z", PATCH), "never");
        let endless =
            policy(&json!({"maintenanceExclusions": {"hold": {"startTime": "2030-01-01T00:00:00Z"}}})).unwrap();
        assert_eq!(opens(&endless, "2030-01-02T01:30:00Z", PATCH), "never");
    }

    #[test]
    fn a_first_day_of_zeros_is_unset_and_an_ancient_one_is_refused() {
        let from = |year| json!({"recurringMaintenanceWindow": {"delayUntil": {"year": year}, "windowDuration": "3600s", "recurrence": "FREQ=DAILY"}});
        assert_eq!(opens(&policy(&from(0)).unwrap(), "2030-01-02T01:30:00Z", PATCH), "2030-01-03T00:00:00Z");
        assert!(policy(&from(1)).unwrap_err().contains("1970"));
    }

    #[test]
    fn a_rule_with_millions_of_starts_is_answered_like_any_other() {
        let all = |count: u8| text::list(0..count).replace(' ', "");
        let rule = format!("FREQ=YEARLY;BYDAY=SU;BYHOUR={};BYMINUTE={1};BYSECOND={1}", all(24), all(60));
        let first = json!({"startTime": "1970-01-01T00:00:00Z", "endTime": "1970-01-01T04:00:00Z"});
        let policy = policy(&json!({"recurringWindow": {"window": first, "recurrence": rule}})).unwrap();
        assert_eq!(opens(&policy, "2030-01-02T00:00:00Z", PATCH), "2030-01-06T00:00:00Z");
        assert_eq!(opens(&policy, "2030-01-07T03:59:58Z", PATCH), "now");
    }

    #[test]
    fn a_bad_recurrence_is_refused() {
        let first = json!({"startTime": "2029-12-01T01:00:00Z", "endTime": "2029-12-01T12:00:00Z"});
        for recurrence in ["", "WEEKLY", "FREQ=SECONDLY", "FREQ=DAILY\nEXDATE:20300101T010000Z"] {
            let refusal = policy(&json!({"recurringWindow": {"window": first, "recurrence": recurrence}})).unwrap_err();
            assert!(refusal.starts_with("recurrence"), "{refusal}");
        }
    }
}
