//! How GKE replaces a pool's nodes.

use crate::settings::{Object, path};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    /// In one zone at a time: how many nodes may be added, and how many may be down.
    Surge {
        extra: u32,
        unavailable: u32,
    },
    BlueGreen,
    /// Nothing is drained. The nodes run out their week, and their successors are new.
    ShortLived,
}

impl Strategy {
    /// From a pool's settings. GKE leaves a zero out, and with both at zero it adds one node at a time.
    pub fn of(pool: &Object) -> Self {
        let settings = path::get(pool, "upgradeSettings");
        let count = |field: &str| settings[field].as_u64().and_then(|count| count.try_into().ok()).unwrap_or(0);
        match (settings["strategy"].as_str(), count("maxSurge"), count("maxUnavailable")) {
            (Some("BLUE_GREEN"), ..) => Self::BlueGreen,
            (Some("SHORT_LIVED"), ..) => Self::ShortLived,
            (_, 0, 0) => Self::Surge { extra: 1, unavailable: 0 },
            (_, extra, unavailable) => Self::Surge { extra, unavailable },
        }
    }
}
