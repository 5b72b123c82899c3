//! From a version request to a full version that GKE will take.

use crate::{
    model::{AvailableVersions, NO_CHANNEL},
    text,
    version::{Version, VersionRequest},
};

/// The channels that GKE tries, in order, for a new cluster that names a version and no channel.
const PICKING_ORDER: [&str; 3] = ["STABLE", "REGULAR", "RAPID"];

#[derive(Debug, Clone)]
pub struct Resolved {
    pub version: Version,
    /// Set if the version is not one that was asked for.
    pub warning: Option<String>,
}

impl From<Version> for Resolved {
    fn from(version: Version) -> Self {
        Self { version, warning: None }
    }
}

fn substitute(request: VersionRequest, version: Version) -> Resolved {
    Resolved {
        version,
        warning: Some(format!("{request} is not offered; using {version}, the nearest version above it")),
    }
}

/// Of ascending `versions`, the highest match; if possible, one that is not above `preferred_limit`.
pub fn highest_match(
    request: VersionRequest,
    versions: &[Version],
    preferred_limit: Option<Version>,
) -> Option<Version> {
    let matches = || versions.iter().rev().copied().filter(|version| request.matches(*version));
    matches().find(|version| preferred_limit.is_some_and(|limit| *version <= limit)).or_else(|| matches().next())
}

fn nearest_above(request: VersionRequest, versions: &[Version]) -> Option<Version> {
    versions.iter().copied().find(|version| request.is_met_by(*version))
}

/// For a new cluster or pool: a match, or else the nearest version above, in any minor.
pub fn for_creation(request: VersionRequest, versions: &[Version]) -> Option<Resolved> {
    let exact = highest_match(request, versions, None).map(Resolved::from);
    exact.or_else(|| Some(substitute(request, nearest_above(request, versions)?)))
}

/// For a live cluster or pool: a match, or else the nearest version above in the same minor.
pub fn for_upgrade(
    request: VersionRequest,
    versions: &[Version],
    preferred_limit: Option<Version>,
) -> Option<Resolved> {
    let exact = highest_match(request, versions, preferred_limit).map(Resolved::from);
    let same_minor = |version: &Version| request.floor().is_some_and(|floor| floor.minor == version.minor);
    exact.or_else(|| Some(substitute(request, nearest_above(request, versions).filter(same_minor)?)))
}

/// For a pool: the highest `usable` match in the channel, or else among the older patches that nodes may run.
pub fn for_nodes(
    request: VersionRequest,
    channel: &str,
    available: &AvailableVersions,
    usable: impl Fn(&Version) -> bool,
) -> Option<Version> {
    let highest =
        |versions: &[Version]| versions.iter().copied().filter(&usable).rfind(|version| request.matches(*version));
    highest(available.versions(channel)).or_else(|| highest(&available.for_nodes))
}

/// For a new cluster with no channel named, which lands in the most cautious channel that has its version.
pub fn without_channel(request: VersionRequest, available: &AvailableVersions) -> Option<Resolved> {
    let candidates: Vec<_> =
        PICKING_ORDER.iter().filter_map(|name| for_creation(request, available.versions(name))).collect();
    let exact = candidates.iter().find(|candidate| candidate.warning.is_none());
    exact.or_else(|| candidates.iter().min_by_key(|candidate| candidate.version)).cloned()
}

/// A patch that only a faster channel has, which GKE allows on a cluster that runs its minor.
pub fn rushed(
    request: VersionRequest,
    running: Version,
    channel: &str,
    available: &AvailableVersions,
) -> Option<Version> {
    let VersionRequest::Full(version) = request else { return None };
    let faster: &[&str] = match channel {
        "EXTENDED" | "STABLE" => &["REGULAR", "RAPID"],
        "REGULAR" => &["RAPID"],
        _ => &[],
    };
    let in_our_channel = available.versions(channel).iter().any(|offered| offered.minor == version.minor);
    let offered = faster.iter().any(|name| available.versions(name).contains(&version));
    (version.minor == running.minor && in_our_channel && offered).then_some(version)
}

/// Says what is offered instead, and where `request` is.
pub fn not_offered(
    request: VersionRequest,
    channel: Option<&str>,
    location: &str,
    available: &AvailableVersions,
) -> String {
    if request == VersionRequest::UpgradeTarget {
        return match channel.unwrap_or("REGULAR") {
            NO_CHANNEL => format!("{request} needs a release channel, and the cluster is in none"),
            channel => format!("the {channel} channel has no upgrade target in {location}"),
        };
    }
    let has_it =
        |name: &&str| Some(*name) != channel && highest_match(request, available.versions(name), None).is_some();
    let elsewhere = match text::list(available.channels().filter(has_it)) {
        none if none.is_empty() => "No other channel has it".to_owned(),
        channels => format!("It is in {channels}"),
    };
    let name = channel.unwrap_or("REGULAR");
    let place =
        if name == NO_CHANNEL { "for clusters with no channel".to_owned() } else { format!("in the {name} channel") };
    let offered = text::list(available.versions(name).iter().rev());
    format!("{request} is not offered {place} in {location}. {elsewhere}. On offer: {offered}")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn available() -> AvailableVersions {
        let config = json!({
            "channels": [
                {"channel": "STABLE", "validVersions": ["1.32.4-gke.1"]},
                {"channel": "REGULAR", "validVersions": ["1.33.5-gke.1", "1.32.7-gke.1", "1.33.2-gke.1", "1.35.1-gke.1"]},
                {"channel": "RAPID", "validVersions": ["1.33.8-gke.1", "1.36.0-gke.1"]},
            ],
            "validNodeVersions": ["1.31.3-gke.1", "1.33.1-gke.1"],
        });
        serde_json::from_value(config).unwrap()
    }

    fn request(text: &str) -> VersionRequest {
        VersionRequest::parse(text).unwrap().unwrap()
    }

    /// The version without its build, with `!` if it is a substitute, or `none`.
    fn short(resolved: Option<impl Into<Resolved>>) -> String {
        resolved.map(Into::into).map_or("none".to_owned(), |choice| {
            choice.version.to_string().replace("-gke.1", if choice.warning.is_some() { "!" } else { "" })
        })
    }

    #[test]
    fn each_use_resolves_a_request_by_its_own_rule() {
        let available = available();
        let regular = available.versions("REGULAR");
        for (asked, expected) in [
            // A new cluster, one with no channel named, an upgrade, and a pool.
            ("1.32", ["1.32.7", "1.32.4", "1.32.7", "1.32.7"]),
            ("1.33", ["1.33.5", "1.33.5", "1.33.5", "1.33.5"]),
            ("1.33.1", ["1.33.2!", "1.33.2!", "1.33.2!", "1.33.1"]),
            ("1.33.8", ["1.35.1!", "1.33.8", "none", "none"]),
            ("1.31", ["1.32.7!", "1.32.4!", "none", "1.31.3"]),
            ("1.34", ["1.35.1!", "1.35.1!", "none", "none"]),
            ("1.37", ["none"; 4]),
            ("latest", ["1.35.1", "1.32.4", "1.35.1", "1.35.1"]),
        ] {
            let resolved = [
                short(for_creation(request(asked), regular)),
                short(without_channel(request(asked), &available)),
                short(for_upgrade(request(asked), regular, None)),
                short(for_nodes(request(asked), "REGULAR", &available, |_| true)),
            ];
            assert_eq!(resolved, expected, "{asked}");
        }
    }

    #[test]
    fn an_upgrade_stays_at_or_below_the_earlier_wave_where_it_can() {
        for (limit, expected) in [("1.33.2-gke.1", "1.33.2"), ("1.33.4-gke.1", "1.33.2"), ("1.32.7-gke.1", "1.33.5")] {
            assert_eq!(
                short(for_upgrade(request("1.33"), available().versions("REGULAR"), limit.parse().ok())),
                expected
            );
        }
    }

    #[test]
    fn only_a_full_patch_of_the_running_minor_may_come_from_a_faster_channel() {
        for (asked, running, channel, expected) in [
            ("1.33.8-gke.1", "1.33.2-gke.1", "REGULAR", "1.33.8"),
            ("1.33.8", "1.33.2-gke.1", "REGULAR", "none"),
            ("1.33.8-gke.1", "1.32.7-gke.1", "REGULAR", "none"),
            ("1.33.8-gke.1", "1.33.2-gke.1", "STABLE", "none"),
            ("1.33.5-gke.1", "1.33.2-gke.1", "RAPID", "none"),
        ] {
            let resolved = rushed(request(asked), running.parse().unwrap(), channel, &available());
            assert_eq!(short(resolved), expected, "{asked} from {running} in {channel}");
        }
    }
}
