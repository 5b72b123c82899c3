//! GKE's account of a cluster's or a pool's upgrades, past and to come.

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use super::{operation::Operation, unparsed::Unparsed};
use crate::{api::Outlook, text, version::Version};

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(from = "Wire")]
pub struct UpgradeInfo {
    /// With the end of standard support.
    outlook: Outlook,
    end_of_extended_support: Option<Timestamp>,
    previous_version: Option<Version>,
    soak_end: Option<Timestamp>,
    /// The last few, oldest first.
    upgrades: Vec<LastUpgrade>,
    pub unparsed: Unparsed,
}

impl UpgradeInfo {
    /// The version that a soaking control plane can be rolled back to.
    pub fn previous_version(&self) -> Option<Version> {
        self.previous_version
    }

    pub fn soak_end(&self) -> Option<Timestamp> {
        self.soak_end
    }

    /// Of a pool on EXTENDED that runs `current`: the last patch that GKE would give it, if it may withhold later ones.
    ///
    /// After standard support a patch may bring a new milestone of the nodes' operating system. GKE leaves that to a person.
    pub fn last_patch_offered(&self, current: Version, now: Timestamp) -> Option<Version> {
        if self.outlook.paused_reasons.iter().any(|reason| reason == "SYSTEM_CONFIG") {
            return Some(current);
        }
        let target = self.outlook.patch_target_version.as_deref().and_then(Version::reported);
        self.outlook.end_of_support.is_some_and(|end| end <= now).then(|| target.unwrap_or(current).max(current))
    }

    pub fn last_upgrade(mut self) -> Option<LastUpgrade> {
        self.upgrades.pop()
    }

    /// The record of that operation, of all those on its target. A record names none, so it goes to the nearest in time.
    pub fn record_of(&self, operation: &Operation, all: &[Operation]) -> Option<LastUpgrade> {
        let is_its = |record: &&LastUpgrade| {
            let gap = |other: &Operation| Some(other.start?.duration_since(record.start?).abs());
            let alike = all.iter().filter(|other| other.pool == operation.pool && other.kind == operation.kind);
            gap(operation).is_some_and(|own| {
                own < SignedDuration::from_mins(1) && alike.filter_map(gap).all(|other| own <= other)
            })
        };
        self.upgrades.iter().rfind(is_its).cloned()
    }

    pub fn outlook(&self, channel: &str) -> Outlook {
        let end_of_support =
            if channel == "EXTENDED" { self.end_of_extended_support } else { self.outlook.end_of_support };
        Outlook { end_of_support, ..self.outlook.clone() }
    }
}

/// GKE's record of one version upgrade.
#[derive(Debug, Clone)]
pub struct LastUpgrade {
    state: String,
    start: Option<Timestamp>,
    target: Option<Version>,
    pub initial: Option<Version>,
    /// GKE started it.
    pub is_automatic: bool,
}

impl LastUpgrade {
    pub fn succeeded(&self) -> bool {
        self.state == "SUCCEEDED"
    }

    pub fn was_cancelled(&self) -> bool {
        self.state == "CANCELED"
    }

    pub fn was_cut_short(&self) -> bool {
        self.state == "FAILED" || self.was_cancelled()
    }

    pub fn was_cancelled_on_record(&self) -> bool {
        self.state == "CANCELED"
    }

    pub fn target(&self) -> Option<Version> {
        self.target
    }

    /// A record that began long after the operation is a later one's.
    pub fn is_the_success_of(&self, operation: &Operation) -> bool {
        self.succeeded() && !operation.stopped_early && self.start <= operation.end
    }

    /// Whether this may be the record of that operation. It names none, so this goes by when each began.
    pub fn may_be(&self, operation: &Operation) -> bool {
        let earlier_by = operation.start.zip(self.start).map(|(operation, record)| operation.duration_since(record));
        earlier_by.is_none_or(|gap| gap < SignedDuration::from_mins(1))
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Wire {
    minor_target_version: String,
    patch_target_version: String,
    auto_upgrade_status: Vec<String>,
    paused_reason: Vec<String>,
    end_of_standard_support_timestamp: String,
    end_of_extended_support_timestamp: String,
    rollback_safe_upgrade_status: Soak,
    upgrade_details: Vec<Details>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Soak {
    previous_version: String,
    control_plane_upgrade_rollback_end_time: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Details {
    state: String,
    start_time: String,
    start_type: String,
    initial_version: String,
    target_version: String,
}

impl From<Wire> for UpgradeInfo {
    fn from(wire: Wire) -> Self {
        let (mut unparsed, soak) = (Unparsed::default(), wire.rollback_safe_upgrade_status);
        let upgrade = |details: Details| LastUpgrade {
            start: unparsed.time("upgradeDetails.startTime", &details.start_time),
            target: unparsed.parse("upgradeDetails.targetVersion", &details.target_version),
            initial: Version::reported(&details.initial_version),
            is_automatic: details.start_type == "AUTOMATIC",
            state: details.state,
        };
        let mut upgrades: Vec<_> = wire.upgrade_details.into_iter().map(upgrade).collect();
        upgrades.sort_by_key(|upgrade| upgrade.start);
        Self {
            upgrades: upgrades.split_off(upgrades.len().saturating_sub(3)),
            outlook: Outlook {
                end_of_support: unparsed.time("endOfStandardSupportTimestamp", &wire.end_of_standard_support_timestamp),
                minor_target_version: text::non_empty(&wire.minor_target_version),
                patch_target_version: text::non_empty(&wire.patch_target_version),
                auto_upgrade_status: wire.auto_upgrade_status,
                paused_reasons: wire.paused_reason,
                gated_until: None,
            },
            end_of_extended_support: unparsed
                .time("endOfExtendedSupportTimestamp", &wire.end_of_extended_support_timestamp),
            previous_version: unparsed.parse("previousVersion", &soak.previous_version),
            soak_end: unparsed
                .time("controlPlaneUpgradeRollbackEndTime", &soak.control_plane_upgrade_rollback_end_time),
            unparsed,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_end_of_support_is_a_date_or_a_time_and_anything_else_is_reported() {
        let read = |standard: &str| -> UpgradeInfo {
            let answer =
                json!({"endOfStandardSupportTimestamp": standard, "endOfExtendedSupportTimestamp": "2027-06-01"});
            serde_json::from_value(answer).unwrap()
        };
        for text in ["2026-08-03", "2026-08-03T00:00:00Z"] {
            let info = read(text);
            assert_eq!(info.outlook("REGULAR").end_of_support, "2026-08-03T00:00:00Z".parse().ok());
            assert_eq!(info.outlook("EXTENDED").end_of_support, "2027-06-01T00:00:00Z".parse().ok());
            assert_eq!(info.unparsed.iter().count(), 0);
        }
        assert_eq!(read("").unparsed.iter().count(), 0);
        assert_eq!(read("2026-Q3").unparsed.iter().collect::<Vec<_>>(), [("endOfStandardSupportTimestamp", "2026-Q3")]);
    }
}
