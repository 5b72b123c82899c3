//! The versions that a location offers.

use std::sync::{Arc, LazyLock};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::Version;

const GRACE_AFTER_WITHDRAWAL: SignedDuration = SignedDuration::from_hours(90 * 24);

/// Release channels, slowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Channel {
    Extended,
    Stable,
    Regular,
    Rapid,
}

impl Channel {
    pub const ALL: [Self; 4] = [Self::Rapid, Self::Regular, Self::Stable, Self::Extended];

    pub fn name(self) -> &'static str {
        match self {
            Self::Extended => "EXTENDED",
            Self::Stable => "STABLE",
            Self::Regular => "REGULAR",
            Self::Rapid => "RAPID",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|channel| channel.name() == name)
    }
}

/// What one channel offers.
#[derive(Clone, Debug)]
pub struct Offer {
    pub default: Version,
    pub upgrade_target: Version,
    pub versions: Vec<Version>,
}

impl Offer {
    pub fn has_minor(&self, minor: u32) -> bool {
        self.versions.iter().any(|version| version.minor == minor)
    }
}

/// The content of `serverConfig`. `None` in place of a channel stands for clusters without one.
#[derive(Clone, Debug)]
pub struct Catalogue {
    channels: [Offer; 4],
    no_channel: Offer,
    /// Listed for nodes only.
    pub node_only: Vec<Version>,
    /// Entries of another form, listed among RAPID's previews and the node versions.
    pub previews: Vec<String>,
    withdrawn: Vec<(Version, Timestamp)>,
}

static OCTOBER_2026: LazyLock<Arc<Catalogue>> = LazyLock::new(|| {
    let builds = |minor, patch, builds: &[u32]| builds.iter().map(|build| Version::new(minor, patch, *build)).collect();
    let regular: [Vec<_>; 3] = [
        builds(34, 11, &[1_102_000, 1_209_000]),
        builds(35, 8, &[1_439_001, 1_626_001]),
        builds(36, 4, &[1_391_002, 1_495_002]),
    ];
    let regular = regular.concat();
    let stable = [builds(34, 9, &[1_655_001]), builds(34, 11, &[1_056_000]), builds(35, 6, &[1_250_001])].concat();
    let rapid = [
        builds(34, 12, &[1_011_000, 1_153_000]),
        builds(35, 8, &[1_796_000, 1_919_000]),
        builds(36, 4, &[2_046_002, 2_202_002, 2_304_000, 2_326_000]),
        builds(37, 0, &[3_503_000]),
        builds(37, 1, &[1_552_000]),
    ]
    .concat();
    let extended = [
        builds(31, 14, &[2_704_000, 2_759_000, 2_925_000]),
        builds(32, 13, &[2_427_000, 2_504_000, 2_662_000]),
        builds(33, 13, &[1_647_000, 1_721_000, 1_915_000]),
        regular.clone(),
    ]
    .concat();
    let unenrolled = [&regular[..], &stable, &rapid].concat().into_iter().filter(|it| it.minor < 37).collect();
    let offer = |default, upgrade_target, versions| Offer { default, upgrade_target, versions };
    Arc::new(Catalogue {
        no_channel: offer(regular[4], regular[2], unenrolled),
        channels: [
            offer(regular[4], extended[3], extended),
            offer(stable[2], stable[2], stable),
            offer(regular[4], regular[2], regular),
            offer(rapid[4], rapid[4], rapid),
        ],
        node_only: [builds(35, 8, &[1_026_000]), builds(36, 3, &[1_767_000])].concat(),
        previews: vec!["1.38.0-gke.2743000+preview".into()],
        withdrawn: Vec::new(),
    })
});

static SYNTHETIC: LazyLock<Arc<Catalogue>> = LazyLock::new(|| {
    let v = Version::new;
    let offer =
        |default, upgrade_target, versions: &[Version]| Offer { default, upgrade_target, versions: versions.to_vec() };
    let regular = [
        [v(30, 12, 1_390_000), v(30, 14, 1_336_000)],
        [v(31, 11, 1_036_000), v(31, 13, 1_040_000)],
        [v(32, 9, 1_072_000), v(32, 11, 1_211_000)],
        [v(33, 11, 1_013_000), v(33, 13, 1_109_000)],
        [v(34, 9, 1_131_000), v(34, 10, 1_328_000)],
        [v(35, 6, 1_250_000), v(35, 8, 1_225_000)],
    ]
    .concat();
    let stable = [regular[2], regular[4], regular[6], regular[8]];
    let rapid = [
        v(32, 12, 1_026_000),
        v(33, 13, 1_269_000),
        v(34, 11, 1_044_000),
        v(35, 8, 1_796_000),
        v(36, 2, 2_064_000),
        v(36, 4, 2_377_000),
    ];
    let extended = [&[v(27, 16, 2_894_000), v(28, 15, 2_966_000), v(29, 15, 2_085_000)], &regular[..]].concat();
    Arc::new(Catalogue {
        channels: [
            offer(regular[8], regular[6], &extended),
            offer(stable[2], stable[2], &stable),
            offer(regular[8], regular[7], &regular),
            offer(rapid[4], rapid[3], &rapid),
        ],
        no_channel: offer(regular[8], regular[6], &[&regular[..], &rapid[..]].concat()),
        node_only: vec![v(29, 14, 1_067_000), v(30, 5, 1_014_003)],
        previews: vec!["1.37.0-gke.2064000+preview".into()],
        withdrawn: Vec::new(),
    })
});

impl Catalogue {
    /// What GKE's channels offered in us-central1-a in October 2026.
    pub fn october_2026() -> Arc<Self> {
        Arc::clone(&OCTOBER_2026)
    }

    /// More minors than GKE ever offers at once, for tests of long upgrade paths.
    pub fn synthetic() -> Arc<Self> {
        Arc::clone(&SYNTHETIC)
    }

    pub fn channel(&self, channel: Option<Channel>) -> &Offer {
        channel.map_or(&self.no_channel, |channel| &self.channels[channel as usize])
    }

    pub fn channel_mut(&mut self, channel: Option<Channel>) -> &mut Offer {
        channel.map_or(&mut self.no_channel, |channel| &mut self.channels[channel as usize])
    }

    /// Lists a version in a channel, and for clusters without one.
    pub fn offer(&mut self, channel: Channel, version: Version) {
        for offer in [&mut self.channels[channel as usize], &mut self.no_channel] {
            if !offer.versions.contains(&version) {
                offer.versions.push(version);
            }
        }
    }

    /// Unlists what an alias covers. Nodes may still use it, and control planes for 90 days if the minor stays listed.
    pub fn withdraw(&mut self, alias: &str, now: Timestamp) {
        let unlisted: Vec<_> = self.listed().filter(|version| version.matches(alias)).map(|v| (v, now)).collect();
        let earlier = std::mem::take(&mut self.withdrawn);
        self.retire(alias);
        self.withdrawn = earlier.into_iter().chain(unlisted).collect();
    }

    /// Unlists what an alias covers, and refuses it from now on.
    pub fn retire(&mut self, alias: &str) {
        for offer in self.channels.iter_mut().chain([&mut self.no_channel]) {
            offer.versions.retain(|version| !version.matches(alias));
            for named in [&mut offer.default, &mut offer.upgrade_target] {
                if named.matches(alias) {
                    let next = offer.versions.iter().filter(|version| **version > *named).min();
                    *named = *next.or(offer.versions.iter().max()).unwrap_or(named);
                }
            }
        }
        self.node_only.retain(|version| !version.matches(alias));
        self.withdrawn.retain(|(version, _)| !version.matches(alias));
    }

    /// Every version listed for control planes, with repeats.
    pub(crate) fn listed(&self) -> impl Iterator<Item = Version> {
        self.channels.iter().chain([&self.no_channel]).flat_map(|offer| offer.versions.iter().copied())
    }

    pub(crate) fn in_grace(&self, version: Version, now: Timestamp) -> bool {
        self.withdrawn.iter().any(|&(gone, at)| gone == version && now.duration_since(at) < GRACE_AFTER_WITHDRAWAL)
    }

    pub(crate) fn usable_for_nodes(&self, version: Version) -> bool {
        self.listed().any(|listed| listed == version)
            || self.node_only.contains(&version)
            || self.withdrawn.iter().any(|&(gone, _)| gone == version)
    }

    pub(crate) fn server_config(&self) -> Value {
        let channels = Channel::ALL.map(|channel| {
            let offer = self.channel(Some(channel));
            let mut entry = json!({
                "channel": channel.name(),
                "defaultVersion": offer.default.to_string(),
                "upgradeTargetVersion": offer.upgrade_target.to_string(),
                "validVersions": descending(offer.versions.clone()),
            });
            if channel == Channel::Rapid && !self.previews.is_empty() {
                entry["previewVersions"] = json!(self.previews);
            }
            entry
        });
        let nodes = descending(self.listed().chain(self.node_only.iter().copied()).collect());
        let nodes: Vec<_> = self.previews.iter().cloned().chain(nodes).collect();
        json!({
            "defaultClusterVersion": self.no_channel.default.to_string(),
            "validMasterVersions": descending(self.no_channel.versions.clone()),
            "validNodeVersions": nodes,
            "defaultImageType": IMAGE_TYPES[0],
            "validImageTypes": IMAGE_TYPES,
            "channels": channels,
        })
    }
}

pub(crate) const IMAGE_TYPES: [&str; 5] =
    ["COS_CONTAINERD", "UBUNTU_CONTAINERD", "WINDOWS_LTSC_CONTAINERD", "WINDOWS_SAC_CONTAINERD", "CUSTOM_CONTAINERD"];

fn descending(mut versions: Vec<Version>) -> Vec<String> {
    versions.sort_unstable();
    versions.dedup();
    versions.iter().rev().map(Version::to_string).collect()
}
