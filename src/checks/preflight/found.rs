//! One finding, as a check makes it.

use crate::{
    api::{Check, Finding, Severity},
    text,
};

#[derive(Debug, Clone)]
pub struct Found {
    pub check: Check,
    pub severity: Severity,
    pub object: String,
    /// What is particular to this object.
    pub fact: String,
    /// What will happen and what to do. Findings with the same advice can be shown as one group.
    pub advice: &'static str,
    pub bearing: Bearing,
    pub accepted_because: Option<String>,
    /// It only says that a source could not be read.
    pub(super) is_unread: bool,
}

/// The steps that a blocking finding holds. Every one holds the path's upgrades.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Bearing {
    Upgrades,
    /// Also any other roll of these pools.
    Pools(Vec<String>),
    Everything,
}

impl Found {
    /// Objects and facts hold other people's text.
    pub(super) fn warning(check: Check, object: &str, fact: &str, advice: &'static str) -> Self {
        Self {
            check,
            severity: Severity::Warning,
            object: text::clip(object, 320),
            fact: text::clip(fact, 400),
            advice,
            bearing: Bearing::Upgrades,
            accepted_because: None,
            is_unread: false,
        }
    }

    pub(super) fn blocking(check: Check, object: &str, fact: &str, advice: &'static str, bearing: Bearing) -> Self {
        Self { severity: Severity::Blocking, bearing, ..Self::warning(check, object, fact, advice) }
    }

    pub(super) fn unread(check: Check, object: &str, fact: &str, advice: &'static str) -> Self {
        Self { is_unread: true, ..Self::warning(check, object, fact, advice) }
    }

    /// A blocking finding of an earlier run, which this one cannot see to have been mended.
    pub(super) fn carried_over(earlier: &Finding, bearing: Bearing) -> Self {
        Self { fact: earlier.message.clone(), ..Self::blocking(earlier.check, &earlier.object, "", "", bearing) }
    }

    pub(super) fn rank(&self) -> (Severity, Check, &str, &str, &str) {
        (self.severity, self.check, self.advice, &self.object, &self.fact)
    }

    pub fn finding(&self) -> Finding {
        let message = format!("{}. {}", self.fact.trim_end_matches('.'), self.advice).trim_end().to_owned();
        Finding { check: self.check, severity: self.severity, object: self.object.clone(), message }
    }
}
