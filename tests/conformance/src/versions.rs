//! The versions that a run goes through.

use anyhow::{Context, Result};
use gke_emulator::Version;
use serde_json::Value;

use crate::recording::items;

pub struct Versions {
    /// The newest build of REGULAR's oldest minor.
    pub from: Version,
    /// The oldest build of the next minor, which leaves room for a newer one.
    pub to: Version,
    pub regular: Vec<Version>,
    /// Those of every channel.
    pub all: Vec<Version>,
}

pub fn parse(list: &Value) -> Vec<Version> {
    let mut versions: Vec<_> = items(list).iter().filter_map(|it| Version::parse(it.as_str()?)).collect();
    versions.sort_unstable();
    versions
}

pub fn newest(versions: &[Version], minor: u32) -> Option<Version> {
    versions.iter().copied().filter(|it| it.minor == minor).max()
}

impl Versions {
    pub fn choose(server_config: &Value) -> Result<Self> {
        let channels = items(&server_config["channels"]);
        let regular = channels.iter().find(|it| it["channel"] == "REGULAR").map(|it| parse(&it["validVersions"]));
        let regular = regular.unwrap_or_default();
        let from = regular.first().and_then(|oldest| newest(&regular, oldest.minor));
        let to = from.and_then(|from| regular.iter().copied().find(|it| it.minor == from.minor + 1));
        let (from, to) = from.zip(to).context("the REGULAR channel does not offer two minors in a row")?;
        Ok(Self { from, to, regular, all: channels.iter().flat_map(|it| parse(&it["validVersions"])).collect() })
    }
}
