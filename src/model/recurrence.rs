//! The start times of a recurring maintenance window.
//!
//! The `rrule` crate parses the rule. It finds an occurrence only by listing every one since the first, which for an old
//! or dense rule takes seconds and gigabytes, so this goes straight to the day, week, month or year in question.

use std::{cell::OnceCell, collections::BTreeMap, rc::Rc};

use jiff::{Timestamp, ToSpan, civil::Date, tz::TimeZone};
use rrule::{Frequency, NWeekday, RRule, RRuleSet, Unvalidated};

/// Above a rule that lists every month, weekday, hour, minute and second.
const MAX_LENGTH: usize = 1000;
const DAY: i64 = 86_400;
const EPOCH: Date = Date::constant(1970, 1, 1);

/// Times are in seconds since 1970, and dates in days.
#[derive(Debug)]
pub struct Recurrence {
    rule: RRule<Unvalidated>,
    first: i64,
    until: i64,
    /// The occurrence that uses up COUNT, if one does before the first horizon that was asked about.
    last_counted: OnceCell<Option<i64>>,
    months: Vec<i64>,
    month_days: Vec<i64>,
    year_days: Vec<i64>,
    weeks: Vec<i64>,
    /// Each weekday, from 0 for Monday, with its position in the month or year; 0 for every one.
    weekdays: Vec<(i64, i64)>,
    /// The hours, minutes and seconds of each day that matches.
    times: [Vec<i64>; 3],
    positions: Vec<i64>,
}

impl Recurrence {
    pub fn new(first: Timestamp, text: &str) -> Result<Self, String> {
        if text.len() > MAX_LENGTH {
            return Err(format!("is over the limit of {MAX_LENGTH} characters"));
        }
        // Anything but one rule would be read as further lines of the calendar entry below.
        if !text.chars().all(|c| c.is_ascii_alphanumeric() || "=;,+-".contains(c)) {
            return Err("must be one RRULE, such as FREQ=WEEKLY;BYDAY=SA,SU".to_owned());
        }
        let invalid = |error| format!("is not valid: {error}");
        let set: RRuleSet =
            format!("DTSTART:{}\nRRULE:{text}", first.strftime("%Y%m%dT%H%M%SZ")).parse().map_err(invalid)?;
        // Only the validated rule has the defaults filled in, and only this one shows negative days of the month.
        let rule: RRule<Unvalidated> = text.parse().map_err(invalid)?;
        let (full, frequency) = (&set.get_rrule()[0], rule.get_freq());
        if frequency > Frequency::Daily {
            return Err("recurs more often than daily, which GKE does not allow".to_owned());
        }
        let weekday = |day: &NWeekday| match *day {
            NWeekday::Nth(position, day) if frequency < Frequency::Weekly => {
                (day.num_days_from_monday().into(), position.into())
            }
            NWeekday::Nth(_, day) | NWeekday::Every(day) => (day.num_days_from_monday().into(), 0),
        };
        let mut weekdays: Vec<_> = full.get_by_weekday().iter().map(weekday).collect();
        weekdays.sort_unstable();
        Ok(Self {
            first: first.as_second(),
            until: if let Some(until) = full.get_until() { until.timestamp() } else { i64::MAX },
            last_counted: OnceCell::new(),
            months: sorted(full.get_by_month()),
            month_days: sorted(&[rule.get_by_month_day(), full.get_by_month_day()].concat()),
            year_days: sorted(full.get_by_year_day()),
            weeks: sorted(full.get_by_week_no()),
            weekdays,
            times: [full.get_by_hour(), full.get_by_minute(), full.get_by_second()].map(sorted),
            positions: sorted(full.get_by_set_pos()),
            rule,
        })
    }

    /// The first start from `from` to `horizon`.
    pub fn next(&self, from: i64, horizon: i64) -> Option<i64> {
        let last = self.last_counted.get_or_init(|| self.use_up_count(horizon));
        let (from, end) = (from.max(self.first), horizon.min(self.until).min(last.unwrap_or(i64::MAX)));
        let mut periods = self.periods(from, end);
        periods.find_map(|period| period.get(period.count_before(from))).filter(|start| *start <= end)
    }

    fn use_up_count(&self, horizon: i64) -> Option<i64> {
        let Some(mut left) = (self.rule.get_count()? as usize).checked_sub(1) else { return Some(i64::MIN) };
        for period in self.periods(self.first, horizon) {
            let skipped = period.count_before(self.first);
            if left < period.len() - skipped {
                return period.get(skipped + left);
            }
            left -= period.len() - skipped;
        }
        None
    }

    /// The days, weeks, months or years that the rule's interval picks, and that overlap `from` to `end`.
    fn periods(&self, from: i64, end: i64) -> impl Iterator<Item = Period<'_>> {
        let interval = i64::from(self.rule.get_interval());
        let [origin, from, end] = [self.first, from, end.max(0)].map(|time| self.period_of(time.div_euclid(DAY)));
        let numbers = (interval > 0)
            .then(|| (from + (origin - from).rem_euclid(interval)..=end).step_by(self.rule.get_interval().into()));
        // COUNT can take us through every day since 1970, and few of the periods differ in size.
        let mut picks = BTreeMap::new();
        numbers.into_iter().flatten().map(move |number| {
            let days = (self.start_of(number)..self.start_of(number + 1)).filter(|day| self.matches(*day));
            let all = Period { days: days.collect(), times: &self.times, picked: None };
            let picked = picks.entry(all.len()).or_insert_with(|| self.pick(all.len())).clone();
            Period { picked, ..all }
        })
    }

    /// The indexes that BYSETPOS picks from so many starts, if it is given.
    fn pick(&self, count: usize) -> Option<Rc<[usize]>> {
        let index = |position: &i64| {
            let distance = usize::try_from(position.abs()).ok().filter(|distance| (1..=count).contains(distance))?;
            Some(if *position > 0 { distance - 1 } else { count - distance })
        };
        let mut picked: Vec<_> = self.positions.iter().filter_map(index).collect();
        picked.sort_unstable();
        picked.dedup();
        (!self.positions.is_empty()).then(|| picked.into())
    }

    fn week_offset(&self) -> i64 {
        // 1970 began on a Thursday.
        3 - i64::from(self.rule.get_week_start().num_days_from_monday())
    }

    fn period_of(&self, day: i64) -> i64 {
        match self.rule.get_freq() {
            Frequency::Yearly => date(day).year().into(),
            Frequency::Monthly => i64::from(date(day).year()) * 12 + i64::from(date(day).month()) - 1,
            Frequency::Weekly => (day + self.week_offset()).div_euclid(7),
            _ => day,
        }
    }

    fn start_of(&self, period: i64) -> i64 {
        match self.rule.get_freq() {
            Frequency::Yearly => first_day(period, 1),
            Frequency::Monthly => first_day(period / 12, period % 12 + 1),
            Frequency::Weekly => period * 7 - self.week_offset(),
            _ => period,
        }
    }

    fn matches(&self, day: i64) -> bool {
        let date = date(day);
        let in_month = (i64::from(date.day()), i64::from(date.days_in_month()));
        let in_year = || (i64::from(date.day_of_year()), i64::from(date.days_in_year()));
        let is_weekday = || {
            let by_month = self.rule.get_freq() == Frequency::Monthly || !self.months.is_empty();
            let (number, of) = if by_month { in_month } else { in_year() };
            let positions = [0, (number - 1) / 7 + 1, -((of - number) / 7 + 1)];
            positions
                .into_iter()
                .any(|position| self.weekdays.binary_search(&((day + 3).rem_euclid(7), position)).is_ok())
        };
        allows(&self.months, || (date.month().into(), 12))
            && allows(&self.month_days, || in_month)
            && allows(&self.year_days, in_year)
            && allows(&self.weeks, || self.week_of(day))
            && (self.weekdays.is_empty() || is_weekday())
    }

    /// The week's number, and how many its year has. A week belongs to the year of its fourth day.
    fn week_of(&self, day: i64) -> (i64, i64) {
        let fourth = date(day - (day + self.week_offset()).rem_euclid(7) + 3);
        let number = i64::from(fourth.day_of_year() - 1) / 7 + 1;
        (number, number + i64::from(fourth.days_in_year() - fourth.day_of_year()) / 7)
    }
}

/// The starts within one period, in order. There can be millions, so they are not listed.
struct Period<'a> {
    days: Vec<i64>,
    times: &'a [Vec<i64>; 3],
    /// Which of all combinations of a day and a time BYSETPOS picks, if it is given.
    picked: Option<Rc<[usize]>>,
}

impl Period<'_> {
    fn len(&self) -> usize {
        self.picked
            .as_ref()
            .map_or(self.days.len() * self.times.iter().map(Vec::len).product::<usize>(), |positions| positions.len())
    }

    fn get(&self, index: usize) -> Option<i64> {
        let mut rest = self.picked.as_ref().map_or(Some(index), |picked| picked.get(index).copied())?;
        let mut time = 0;
        for (values, unit) in self.times.iter().rev().zip([1, 60, 3600]) {
            time += values[rest.checked_rem(values.len())?] * unit;
            rest /= values.len();
        }
        Some(self.days.get(rest)? * DAY + time)
    }

    fn count_before(&self, time: i64) -> usize {
        let (mut low, mut high) = (0, if self.get(0) < Some(time) { self.len() } else { 0 });
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if self.get(middle) < Some(time) { (middle + 1, high) } else { (low, middle) };
        }
        low
    }
}

/// Whether a list that counts from either end allows number so-and-so of so many. An empty list allows all.
fn allows(list: &[i64], place: impl FnOnce() -> (i64, i64)) -> bool {
    list.is_empty() || {
        let (number, of) = place();
        [number, number - of - 1].iter().any(|position| list.binary_search(position).is_ok())
    }
}

fn sorted<T: Copy + Into<i64>>(values: &[T]) -> Vec<i64> {
    let mut values: Vec<_> = values.iter().map(|value| (*value).into()).collect();
    values.sort_unstable();
    values.dedup();
    values
}

fn date(day: i64) -> Date {
    Timestamp::from_second(day * DAY).map_or(Date::MAX, |time| TimeZone::UTC.to_datetime(time).date())
}

fn first_day(year: i64, month: i64) -> i64 {
    let date = EPOCH.saturating_add(((year - 1970) * 12 + month - 1).months());
    date.duration_since(EPOCH).as_secs() / DAY
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    fn random_rule(rng: &mut Rng) -> String {
        let frequency = rng.choice(["DAILY", "WEEKLY", "MONTHLY", "YEARLY"]).unwrap();
        let weekdays: &[_] = match frequency {
            "DAILY" | "WEEKLY" => &["SA,SU", "MO", "TU,WE,FR"],
            _ => &["SA,SU", "1MO", "-1FR,2TU"],
        };
        let parts: [(&str, &[&str]); 11] = [
            ("INTERVAL", &["2", "3", "5"]),
            ("BYMONTH", &["1,6,12", "2"]),
            ("BYMONTHDAY", &["1,15", "-1", "29,-3,2,3,4,5,6,7"]),
            ("BYYEARDAY", &["1,100,-1"]),
            ("BYWEEKNO", &["1,20", "53", "-1"]),
            ("BYDAY", weekdays),
            ("BYHOUR", &["0,23", "5"]),
            ("BYMINUTE", &["0,30"]),
            ("BYSETPOS", &["1", "-1,2"]),
            ("WKST", &["SU", "TH"]),
            if rng.bool() { ("COUNT", &["1", "7", "40"]) } else { ("UNTIL", &["20270101T000000Z"]) },
        ];
        let mut rule = format!("FREQ={frequency}");
        for (name, values) in parts {
            if rng.u8(..4) == 0 {
                rule = format!("{rule};{name}={}", rng.choice(values).unwrap());
            }
        }
        rule
    }

    #[test]
    fn it_finds_the_starts_that_the_rrule_crate_lists() {
        let (mut rng, mut compared) = (Rng::with_seed(1), 0);
        for _ in 0..400 {
            let rule = random_rule(&mut rng);
            if rule.contains("BYWEEKNO") && rule.contains("WKST") {
                // The crate then miscounts the weeks of the year before.
                continue;
            }
            let mut first = Timestamp::from_second(rng.i64(1_700_000_000..1_760_000_000)).unwrap();
            let Ok(mut ours) = Recurrence::new(first, &rule) else { continue };
            if rule.contains("WEEKLY") && rule.contains("BYSETPOS") {
                // In the first week, the crate counts positions from the first day and not from the week's start.
                first -= ((first.as_second() / DAY + ours.week_offset()).rem_euclid(7) * 24).hours();
                ours = Recurrence::new(first, &rule).unwrap();
            }
            let horizon = first.as_second() + 3000 * DAY;
            let starts = std::iter::successors(ours.next(0, horizon), |start| ours.next(start + 1, horizon));
            let starts: Vec<_> = starts.take(50).collect();
            if starts.is_empty() {
                // The crate would search to the year 9999.
                continue;
            }
            let set: RRuleSet = format!("DTSTART:{}\nRRULE:{rule}", first.strftime("%Y%m%dT%H%M%SZ")).parse().unwrap();
            let listed = set.into_iter().map(|start| start.timestamp()).take_while(|start| *start <= horizon);
            assert_eq!(starts, listed.take(50).collect::<Vec<_>>(), "{rule} from {first}");
            compared += 1;
        }
        assert!(compared > 200, "{compared}");
    }
}
