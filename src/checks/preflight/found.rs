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
        }
    }

    pub(super) fn blocking(check: Check, object: &str, fact: &str, advice: &'static str, bearing: Bearing) -> Self {
        Self { severity: Severity::Blocking, bearing, ..Self::warning(check, object, fact, advice) }
    }

    pub(super) fn rank(&self) -> (Severity, Check, &str, &str, &str) {
        (self.severity, self.check, self.advice, &self.object, &self.fact)
    }

    pub fn finding(&self) -> Finding {
        let message = format!("{}. {}", self.fact.trim_end_matches('.'), self.advice);
        Finding { check: self.check, severity: self.severity, object: self.object.clone(), message }
    }
}
