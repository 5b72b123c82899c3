//! The versions that GKE offers in a location.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::unparsed::Unparsed;
use crate::version::Version;

/// GKE's name for being in no release channel.
pub const NO_CHANNEL: &str = "UNSPECIFIED";

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "ServerConfig")]
pub struct AvailableVersions {
    channels: BTreeMap<String, Channel>,
    /// Ascending. Holds older patches than any channel does.
    pub for_nodes: Vec<Version>,
    pub unparsed: Unparsed,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Channel {
    default: Option<Version>,
    upgrade_target: Option<Version>,
    versions: Vec<Version>,
}

impl AvailableVersions {
    /// Ascending.
    pub fn versions(&self, channel: &str) -> &[Version] {
        self.channels.get(channel).map_or(&[], |channel| &channel.versions)
    }

    pub fn default_version(&self, channel: &str) -> Option<Version> {
        self.channels.get(channel)?.default
    }

    /// The version that GKE takes the channel's clusters to.
    pub fn upgrade_target(&self, channel: &str) -> Option<Version> {
        self.channels.get(channel)?.upgrade_target
    }

    pub fn channels(&self) -> impl Iterator<Item = &str> {
        self.channels.keys().map(String::as_str).filter(|name| *name != NO_CHANNEL)
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct ServerConfig {
    default_cluster_version: String,
    valid_master_versions: Vec<String>,
    valid_node_versions: Vec<String>,
    channels: Vec<ChannelConfig>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct ChannelConfig {
    channel: String,
    default_version: String,
    upgrade_target_version: String,
    valid_versions: Vec<String>,
}

impl From<ServerConfig> for AvailableVersions {
    fn from(config: ServerConfig) -> Self {
        let mut unparsed = Unparsed::default();
        let for_nodes = ascending(&config.valid_node_versions, &mut unparsed);
        let mut channel = |default: &str, target: &str, versions: &[String]| Channel {
            upgrade_target: unparsed.parse("upgradeTargetVersion", target),
            default: unparsed.parse("defaultVersion", default),
            versions: ascending(versions, &mut unparsed),
        };
        let none = (NO_CHANNEL.to_owned(), channel(&config.default_cluster_version, "", &config.valid_master_versions));
        let named = config
            .channels
            .iter()
            .map(|c| (c.channel.clone(), channel(&c.default_version, &c.upgrade_target_version, &c.valid_versions)));
        Self { channels: named.chain([none]).collect(), for_nodes, unparsed }
    }
}

/// An entry of a form that we do not know is passed over.
fn ascending(versions: &[String], unparsed: &mut Unparsed) -> Vec<Version> {
    // Builds such as `+preview` are only for alpha clusters, which cannot be upgraded.
    let released = versions.iter().filter(|version| !version.contains('+'));
    let mut versions: Vec<_> = released.filter_map(|version| unparsed.parse("validVersions", version)).collect();
    versions.sort_unstable();
    versions
}
