//! GKE versions and their aliases.

use std::fmt;

/// `1.<minor>.<patch>-gke.<build>`, ordered numerically.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub minor: u32,
    pub patch: u32,
    pub build: u32,
}

impl Version {
    pub const fn new(minor: u32, patch: u32, build: u32) -> Self {
        Self { minor, patch, build }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let (release, build) = text.strip_prefix("1.")?.split_once("-gke.")?;
        let (minor, patch) = release.split_once('.')?;
        Some(Self::new(number(minor)?, number(patch)?, number(build)?))
    }

    /// Whether `latest`, `1.X`, `1.X.Y` or a full version covers this one.
    pub fn matches(self, alias: &str) -> bool {
        let Some(rest) = alias.strip_prefix("1.") else { return alias == "latest" };
        match rest.split_once('.') {
            None => number(rest) == Some(self.minor),
            Some(_) if rest.contains('-') => Self::parse(alias) == Some(self),
            Some((minor, patch)) => number(minor) == Some(self.minor) && number(patch) == Some(self.patch),
        }
    }
}

fn number(text: &str) -> Option<u32> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}.{}-gke.{}", self.minor, self.patch, self.build)
    }
}

impl fmt::Debug for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl PartialEq<&str> for Version {
    fn eq(&self, other: &&str) -> bool {
        Self::parse(other) == Some(*self)
    }
}
