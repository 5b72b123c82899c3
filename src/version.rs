//! GKE versions: parsing, order and skew.

use std::{cmp::Ordering, fmt, str::FromStr};

/// How many minors nodes may trail their control plane by.
pub const MAX_SKEW: u32 = 2;

/// The grammar of [`VersionRequest::parse`], for the API server.
pub const REQUEST_PATTERN: &str = r"^(|-|latest|v?[0-9]{1,9}\.[0-9]{1,9}(\.[0-9]{1,9}(-gke\.[0-9]{1,9})?)?)$";
/// The grammar of [`Version`], for the API server.
pub const FULL_PATTERN: &str = r"^v?[0-9]{1,9}\.[0-9]{1,9}\.[0-9]{1,9}-gke\.[0-9]{1,9}$";

/// What only a cluster's `version` may be, besides that.
pub const UPGRADE_TARGET: &str = "upgrade-target";

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum InvalidVersion {
    #[error("{0:?} is not a version such as \"1.33\", \"1.33.5\", \"1.33.5-gke.1201000\" or \"latest\"")]
    Request(String),
    #[error("{0:?} is not a full version such as \"1.33.5-gke.1201000\"")]
    Full(String),
}

/// A Kubernetes release, such as 1.33.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Minor {
    major: u32,
    minor: u32,
}

impl Minor {
    pub const fn of(major: u32, minor: u32) -> Self {
        Self { major, minor }
    }

    /// From text such as `1.33`.
    pub fn parse(text: &str) -> Option<Self> {
        if let VersionRequest::Minor(minor) = numbered(text)? { Some(minor) } else { None }
    }

    pub fn next(self) -> Self {
        Self { minor: self.minor + 1, ..self }
    }

    /// How many minors `self` trails `other` by; zero if it does not.
    pub fn behind(self, other: Self) -> u32 {
        match self.major.cmp(&other.major) {
            Ordering::Less => u32::MAX,
            Ordering::Equal => other.minor.saturating_sub(self.minor),
            Ordering::Greater => 0,
        }
    }
}

/// A full version, such as 1.33.5-gke.1201000, ordered by its numbers.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde_with::SerializeDisplay,
    serde_with::DeserializeFromStr,
)]
pub struct Version {
    pub minor: Minor,
    patch: u32,
    build: u32,
}

impl Version {
    /// Reads a version that GKE reports, which on alpha clusters ends in `+preview`.
    pub fn reported(text: &str) -> Option<Self> {
        text.split('+').next()?.parse().ok()
    }

    /// Below every version of its minor.
    pub fn start_of_minor(self) -> Self {
        Self { minor: self.minor, patch: 0, build: 0 }
    }

    /// A lower version, which is of the same minor unless this is that minor's start.
    pub fn lower(self) -> Self {
        let start = self.start_of_minor();
        if self == start {
            Self { minor: Minor { minor: self.minor.minor.saturating_sub(1), ..self.minor }, ..start }
        } else {
            start
        }
    }

    /// Whether nodes of this version may run under that control plane.
    pub fn within_skew_of(self, control_plane: Self) -> bool {
        self.minor.behind(control_plane.minor) <= MAX_SKEW
    }
}

impl FromStr for Version {
    type Err = InvalidVersion;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match numbered(text) {
            Some(VersionRequest::Full(version)) => Ok(version),
            _ => Err(InvalidVersion::Full(text.to_owned())),
        }
    }
}

/// What a spec asks for: a floor, more or less exact.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VersionRequest {
    Latest,
    /// The version that the channel upgrades its clusters to.
    UpgradeTarget,
    Minor(Minor),
    Patch(Minor, u32),
    Full(Version),
}

impl VersionRequest {
    /// `None` for the two ways to write "unset".
    pub fn parse(text: &str) -> Result<Option<Self>, InvalidVersion> {
        match text {
            "" | "-" => Ok(None),
            "latest" => Ok(Some(Self::Latest)),
            _ => numbered(text).map(Some).ok_or_else(|| InvalidVersion::Request(text.to_owned())),
        }
    }

    /// The lowest version that meets the request. `latest` has none without a list of versions.
    pub fn floor(self) -> Option<Version> {
        match self {
            Self::Latest | Self::UpgradeTarget => None,
            Self::Minor(minor) => Some(Version { minor, patch: 0, build: 0 }),
            Self::Patch(minor, patch) => Some(Version { minor, patch, build: 0 }),
            Self::Full(version) => Some(version),
        }
    }

    pub fn is_met_by(self, version: Version) -> bool {
        self.floor().is_some_and(|floor| version >= floor)
    }

    /// Whether `version` is no higher than the highest that matches. `latest` is no such limit.
    pub fn reaches(self, version: Version) -> bool {
        self.floor().is_some_and(|floor| version < floor || self.matches(version))
    }

    /// Whether `version` begins with the numbers asked for.
    pub fn matches(self, version: Version) -> bool {
        match self {
            Self::Latest => true,
            Self::UpgradeTarget => false,
            Self::Minor(minor) => version.minor == minor,
            Self::Patch(minor, patch) => version.minor == minor && version.patch == patch,
            Self::Full(full) => version == full,
        }
    }
}

fn numbered(text: &str) -> Option<VersionRequest> {
    let text = text.strip_prefix('v').unwrap_or(text);
    let (release, build) = match text.split_once("-gke.") {
        Some((release, build)) => (release, Some(number(build)?)),
        None => (text, None),
    };
    let mut numbers = release.splitn(3, '.').map(number);
    let minor = Minor { major: numbers.next()??, minor: numbers.next()?? };
    match (numbers.next(), build) {
        (None, None) => Some(VersionRequest::Minor(minor)),
        (None, Some(_)) => None,
        (Some(patch), None) => Some(VersionRequest::Patch(minor, patch?)),
        (Some(patch), Some(build)) => Some(VersionRequest::Full(Version { minor, patch: patch?, build })),
    }
}

fn number(digits: &str) -> Option<u32> {
    // `parse` alone would take "+1".
    (digits.len() <= 9 && digits.bytes().all(|byte| byte.is_ascii_digit())).then(|| digits.parse().ok())?
}

impl fmt::Display for Minor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}-gke.{}", self.minor, self.patch, self.build)
    }
}

impl fmt::Display for VersionRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Latest => f.write_str("latest"),
            Self::UpgradeTarget => f.write_str(UPGRADE_TARGET),
            Self::Minor(minor) => minor.fmt(f),
            Self::Patch(minor, patch) => write!(f, "{minor}.{patch}"),
            Self::Full(version) => version.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(text: &str) -> Version {
        text.parse().unwrap()
    }

    #[test]
    fn requests_are_read_in_each_form_and_in_no_other() {
        let read = |text| VersionRequest::parse(text).map(|request| request.map(|parsed| parsed.to_string()));
        for (text, expected) in [
            ("", None),
            ("-", None),
            ("latest", Some("latest")),
            ("1.33", Some("1.33")),
            ("v1.33.5", Some("1.33.5")),
            ("1.33.5-gke.1201000", Some("1.33.5-gke.1201000")),
        ] {
            assert_eq!(read(text), Ok(expected.map(str::to_owned)), "{text}");
        }
        for text in
            ["1", "1.", "1.33.", "1.33-gke.1", "1.33.5.1", "1.+33", " 1.33", "Latest", "1.1234567890", "1.33.5-gke."]
        {
            assert_eq!(read(text), Err(InvalidVersion::Request(text.to_owned())));
        }
    }

    #[test]
    fn a_request_is_a_floor_and_matches_by_its_own_numbers() {
        for (request, live, met, matches) in [
            ("1.33", "1.32.99-gke.9", false, false),
            ("1.33", "1.33.0-gke.1", true, true),
            ("1.33", "1.34.0-gke.1", true, false),
            ("1.9", "1.10.0-gke.1", true, false),
            ("1.33.5", "1.33.4-gke.999", false, false),
            ("1.33.5", "1.33.10-gke.1", true, false),
            ("1.33.5-gke.200", "1.33.5-gke.199", false, false),
            ("1.33.5-gke.200", "1.33.5-gke.200", true, true),
            ("latest", "1.33.5-gke.200", false, true),
        ] {
            let parsed = VersionRequest::parse(request).unwrap().unwrap();
            assert_eq!(
                (parsed.is_met_by(version(live)), parsed.matches(version(live))),
                (met, matches),
                "{request} {live}"
            );
        }
    }

    #[test]
    fn nodes_may_trail_by_two_minors() {
        for (nodes, within) in
            [("1.30.9-gke.9", false), ("1.31.0-gke.1", true), ("1.34.0-gke.1", true), ("0.33.0-gke.1", false)]
        {
            assert_eq!(version(nodes).within_skew_of(version("1.33.5-gke.1")), within, "{nodes}");
        }
    }
}
