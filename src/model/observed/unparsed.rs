//! Values of GKE's that have a form we do not know. They do not fail a read, and are never dropped in silence.

use std::str::FromStr;

use jiff::{Timestamp, civil::Date, tz::TimeZone};

use crate::text;

/// Each is a field's name and its text.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Unparsed(Vec<(&'static str, String)>);

impl Unparsed {
    /// `None` for an empty text too, which is how GKE writes what is unset.
    pub fn check<T>(&mut self, field: &'static str, text: &str, parsed: Option<T>) -> Option<T> {
        if parsed.is_none() && !text.is_empty() {
            self.0.push((field, text::clip(text, 100)));
        }
        parsed
    }

    pub fn parse<T: FromStr>(&mut self, field: &'static str, text: &str) -> Option<T> {
        self.check(field, text, text.parse().ok())
    }

    /// Some of GKE's timestamps are dates. Those count from midnight UTC.
    pub fn time(&mut self, field: &'static str, text: &str) -> Option<Timestamp> {
        let date = || Some(text.parse::<Date>().ok()?.to_zoned(TimeZone::UTC).ok()?.timestamp());
        self.check(field, text, text.parse().ok().or_else(date))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.0.iter().map(|(field, text)| (*field, &**text))
    }
}
