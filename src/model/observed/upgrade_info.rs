//! GKE's account of a cluster's or a pool's upgrades, past and to come.

use jiff::Timestamp;
use serde::Deserialize;

use crate::{api::Outlook, text, version::Version};

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct UpgradeInfo {
    minor_target_version: String,
    patch_target_version: String,
    auto_upgrade_status: Vec<String>,
    paused_reason: Vec<String>,
    end_of_standard_support_timestamp: String,
    end_of_extended_support_timestamp: String,
    rollback_safe_upgrade_status: Soak,
    upgrade_details: Vec<LastUpgrade>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Soak {
    previous_version: String,
    control_plane_upgrade_rollback_end_time: String,
}

impl UpgradeInfo {
    /// The version that a soaking control plane can be rolled back to.
    pub fn previous_version(&self) -> Option<Version> {
        self.rollback_safe_upgrade_status.previous_version.parse().ok()
    }

    pub fn soak_end(&self) -> Option<Timestamp> {
        self.rollback_safe_upgrade_status.control_plane_upgrade_rollback_end_time.parse().ok()
    }

    pub fn last_upgrade(self) -> Option<LastUpgrade> {
        self.upgrade_details.into_iter().max_by_key(|upgrade| upgrade.start_time.parse::<Timestamp>().ok())
    }

    pub fn outlook(&self, channel: &str) -> Outlook {
        let end = match channel {
            "EXTENDED" => &self.end_of_extended_support_timestamp,
            _ => &self.end_of_standard_support_timestamp,
        };
        Outlook {
            end_of_support: end.parse().ok(),
            minor_target_version: text::non_empty(&self.minor_target_version),
            patch_target_version: text::non_empty(&self.patch_target_version),
            auto_upgrade_status: self.auto_upgrade_status.clone(),
            paused_reasons: self.paused_reason.clone(),
        }
    }
}

/// GKE's record of a pool's most recent version upgrade.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct LastUpgrade {
    state: String,
    start_time: String,
    target_version: String,
}

impl LastUpgrade {
    pub fn succeeded(&self) -> bool {
        self.state == "SUCCEEDED"
    }

    pub fn was_cut_short(&self) -> bool {
        matches!(&*self.state, "FAILED" | "CANCELED")
    }

    pub fn was_cancelled_on_record(&self) -> bool {
        self.state == "CANCELED"
    }

    pub fn target(&self) -> Option<Version> {
        self.target_version.parse().ok()
    }
}
