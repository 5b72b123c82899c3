//! One finding, as a check makes it.

use jiff::Timestamp;

use crate::{
    api::{Check, Finding, Severity},
    text,
};

#[derive(Debug, Clone)]
pub struct Found {
    pub check: Check,
    pub severity: Severity,
    pub stake: Stake,
    pub object: String,
    /// What is particular to this object.
    pub fact: String,
    /// What will happen and what to do. Findings with the same advice can be shown as one group.
    pub advice: String,
    pub bearing: Bearing,
    pub accepted_because: Option<String>,
    /// It only says that a source could not be read.
    pub is_unread: bool,
    deadline: Option<Timestamp>,
}

/// What stands to be lost, from the worst. Findings are ranked by this before any are cut.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stake {
    Database,
    Data,
    /// All access to the cluster.
    Access,
    /// What is called from outside the cluster.
    Entry,
    Work,
    /// No pod can be created.
    NewPods,
    Service,
    /// Harm is possible, and no more can be said.
    Risk,
}

/// The steps that a blocking finding holds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Bearing {
    /// Only the control plane's step to a new minor.
    NewMinor,
    Upgrades,
    /// Only the steps that evict pods from these pools.
    Pools(Vec<String>),
    UpgradesAndPools(Vec<String>),
    Everything,
}

impl Found {
    /// Objects and facts hold other people's text.
    pub(super) fn warning(check: Check, object: &str, fact: &str, advice: &str) -> Self {
        Self {
            check,
            severity: Severity::Warning,
            stake: Stake::Risk,
            object: text::clip(object, 320),
            fact: text::clip(fact, 400),
            advice: advice.to_owned(),
            bearing: Bearing::Upgrades,
            accepted_because: None,
            is_unread: false,
            deadline: None,
        }
    }

    pub(super) fn blocking(check: Check, object: &str, fact: &str, advice: &str, bearing: Bearing) -> Self {
        Self { severity: Severity::Blocking, bearing, ..Self::warning(check, object, fact, advice) }
    }

    /// What cannot be seen is not taken for harmless.
    pub(super) fn unread(check: Check, object: &str, why: &str, advice: &str, bearing: Bearing) -> Self {
        Self { is_unread: true, ..Self::blocking(check, object, &format!("Not checked: {why}"), advice, bearing) }
    }

    pub(super) fn at_stake(self, stake: Stake) -> Self {
        Self { stake, ..self }
    }

    pub(super) fn due(self, deadline: Timestamp) -> Self {
        Self { deadline: Some(deadline), ..self }
    }

    /// A blocking finding of an earlier run, which this one cannot see to have been mended.
    pub(super) fn carried_over(earlier: &Finding) -> Self {
        let found = Self::blocking(earlier.check, &earlier.object, "", "", Bearing::Everything);
        Self { fact: earlier.message.clone(), ..found }
    }

    pub(super) fn rank(&self) -> (Severity, Stake, Check, &str, &str, &str) {
        (self.severity, self.stake, self.check, &self.advice, &self.object, &self.fact)
    }

    pub fn finding(&self) -> Finding {
        let message = format!("{}. {}", self.fact.trim_end_matches('.'), self.advice).trim_end().to_owned();
        Finding {
            check: self.check,
            severity: self.severity,
            object: self.object.clone(),
            message,
            deadline: self.deadline,
        }
    }
}
