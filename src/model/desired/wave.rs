//! `rollout.after`, validated. Which clusters it selects is the controller's business.

use jiff::SignedDuration;

use super::validate::{duration, ensure};
use crate::{
    api::{After, WaveScope},
    model::Soak,
    settings::Invalid,
};

#[derive(Debug, Clone, Default)]
pub struct WavePolicy {
    /// The soak of upgrades, if they wait.
    pub versions: Option<SignedDuration>,
    /// The soak of disruptive changes of settings, if they wait.
    pub settings: Option<SignedDuration>,
    pub tolerate: usize,
}

impl WavePolicy {
    pub fn soak_of_versions(&self) -> Option<Soak> {
        self.versions.map(|length| Soak { length, tolerate: self.tolerate })
    }

    pub(super) fn new(after: &After) -> Result<Self, Invalid> {
        let soak = duration("rollout.after.soak", after.soak.as_deref())?.unwrap_or_default();
        let settings = after.applies_to.contains(&WaveScope::Settings);
        let problem = "is needed with Settings, or the earlier wave would not have begun the same change";
        ensure(!settings || soak.is_positive(), "rollout.after.soak", problem)?;
        ensure(
            after.max_concurrent.is_none_or(|limit| limit > 0),
            "rollout.after.maxConcurrent",
            "must be at least 1",
        )?;
        let tolerate = after.tolerate.unwrap_or(0).try_into();
        Ok(Self {
            versions: (after.applies_to.is_empty() || after.applies_to.contains(&WaveScope::Versions)).then_some(soak),
            settings: settings.then_some(soak),
            tolerate: tolerate.map_err(|_| Invalid::new("rollout.after.tolerate", "must not be negative"))?,
        })
    }
}
