//! The maintenance exclusion with which `autoUpgrades: Gated` keeps GKE's own minor and node upgrades away.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{desired::cluster::DesiredCluster, observed::cluster::LiveCluster};
use crate::settings::{OWN_EXCLUSION, Object, path};

pub const SCOPE: &str = "NO_MINOR_OR_NODE_UPGRADES";

/// An operator that has died freezes nothing for longer.
const LENGTH: SignedDuration = SignedDuration::from_hours(30 * 24);
const RENEWAL: SignedDuration = SignedDuration::from_hours(7 * 24);
const DAY: i64 = 24 * 3600;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Exclusion {
    pub start: Timestamp,
    pub end: Timestamp,
}

impl Exclusion {
    /// The live one, unless a person made it for a cluster that is not gated.
    pub fn ours(cluster: &DesiredCluster, live: &LiveCluster, is_our_work: bool) -> Option<Self> {
        let exclusion = path::get(&live.settings, OWN_EXCLUSION);
        let is_ours = (cluster.is_gated() || is_our_work)
            && cluster.spec.iter().all(|spec| path::get(&spec.settings, OWN_EXCLUSION).is_null())
            && exclusion["maintenanceExclusionOptions"]["scope"] == SCOPE;
        let time = |field: &str| exclusion[field].as_str().and_then(|time| time.parse().ok());
        is_ours.then(|| Self {
            start: time("startTime").unwrap_or(Timestamp::MIN),
            end: time("endTime").unwrap_or(Timestamp::MAX),
        })
    }

    /// The one to write now. It goes by whole days, so that every plan of a day asks for the same.
    pub fn new(now: Timestamp, end_of_support: Option<Timestamp>) -> Self {
        let start = Timestamp::from_second(now.as_second() - now.as_second().rem_euclid(DAY)).unwrap_or(now);
        Self { start, end: end_of_support.into_iter().fold(start + LENGTH, Ord::min) }
    }

    /// When it is a week old.
    pub fn renews_at(self) -> Timestamp {
        self.end.saturating_sub(LENGTH - RENEWAL).unwrap_or(self.end)
    }

    /// Whether it has to be written anew, unless end of support leaves it as it is.
    pub fn is_due(self, now: Timestamp) -> bool {
        now >= self.renews_at() || self.start > now || self.end > now + LENGTH
    }

    pub fn to_value(self) -> Value {
        json!({"startTime": self.start, "endTime": self.end, "maintenanceExclusionOptions": {"scope": SCOPE}})
    }
}

/// A cluster's settings as the spec and the operator's own steps see them.
pub fn without_ours(live: &Object) -> Object {
    let mut settings = live.clone();
    path::remove(&mut settings, OWN_EXCLUSION);
    settings
}
