//! Names, links and identifiers.

use std::sync::Arc;

use crate::error::{ApiError, Result, refuse_if};

/// Where a cluster lives. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClusterName(Arc<[String; 4]>);

impl ClusterName {
    pub(crate) fn new(project: &str, location: &str, name: &str) -> Self {
        let path = format!("projects/{project}/locations/{location}/clusters/{name}");
        Self(Arc::new([path, project.into(), location.into(), name.into()]))
    }

    /// `projects/<p>/locations/<l>/clusters/<c>`
    pub fn path(&self) -> &str {
        &self.0[0]
    }

    pub fn project(&self) -> &str {
        &self.0[1]
    }

    pub fn location(&self) -> &str {
        &self.0[2]
    }

    pub fn short(&self) -> &str {
        &self.0[3]
    }

    /// Whether this is the path or the bare name.
    pub fn is_named(&self, name: &str) -> bool {
        self.short() == name || self.path() == name
    }

    /// The path as GKE writes it, with `zones` for a zonal cluster.
    pub(crate) fn canonical(&self) -> String {
        format!("{}/clusters/{}", canonical_parent(self.project(), self.location()), self.short())
    }
}

pub(crate) const API: &str = "https://container.googleapis.com/v1";

pub(crate) fn canonical_parent(project: &str, location: &str) -> String {
    format!("projects/{project}/{}/{location}", if is_zone(location) { "zones" } else { "locations" })
}

pub(crate) fn region(location: &str) -> &str {
    match location.rsplit_once('-') {
        Some((region, zone)) if matches!(zone.as_bytes(), [b'a'..=b'z']) => region,
        _ => location,
    }
}

pub(crate) fn is_zone(location: &str) -> bool {
    region(location) != location
}

pub(crate) fn check_location(location: &str) -> Result<()> {
    let is_word = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_lowercase());
    let exists = region(location).split_once('-').is_some_and(|(area, place)| {
        let direction = place.trim_end_matches(|c: char| c.is_ascii_digit());
        is_word(area) && is_word(direction) && direction != place
    });
    refuse_if!(!exists, "Location \"{location}\" does not exist");
    Ok(())
}

pub(crate) fn check_zones(location: &str, zones: &[String]) -> Result<()> {
    match zones.iter().find(|zone| !is_zone(zone) || region(zone) != region(location)) {
        Some(zone) => Err(ApiError::invalid(format!(
            "Specified location \"{zone}\" is not a valid zone in the cluster's region \"{}\".",
            region(location)
        ))),
        None => Ok(()),
    }
}

pub(crate) fn check_name(field: &str, name: &str, longest: usize) -> Result<()> {
    refuse_if!(name.len() > longest, "{field} must be less than 40 characters.");
    let valid = name.starts_with(|c: char| c.is_ascii_lowercase())
        && !name.ends_with('-')
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    refuse_if!(!valid, "Invalid value for field \"{field}\": \"{name}\".");
    Ok(())
}

/// FNV-1a, which is the same on every run.
pub(crate) fn hash(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

pub fn project_number(project: &str) -> u64 {
    100_000_000_000 + hash(project) % 900_000_000_000
}

/// Identifiers that look random and never repeat.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ids(u32);

impl Ids {
    pub fn serial(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(1);
        self.0
    }

    pub fn next(&mut self) -> u64 {
        u64::from(self.serial()).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    /// A UUID whose last group is `tail`.
    pub fn uuid(&mut self, tail: usize) -> String {
        let bits = self.next();
        format!(
            "{:08x}-{:04x}-4{:03x}-a{:03x}-{tail:012x}",
            bits >> 32,
            (bits >> 16) & 0xffff,
            bits & 0xfff,
            bits >> 52
        )
    }

    pub fn etag(&mut self) -> String {
        self.uuid(0x49b1_c893)
    }
}
