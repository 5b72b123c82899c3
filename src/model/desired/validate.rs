//! The checks that both kinds of spec share.

use jiff::SignedDuration;

use crate::{model::Managed, settings::Invalid, text, version::VersionRequest};

pub fn ensure(holds: bool, field: &str, problem: &str) -> Result<(), Invalid> {
    if holds { Ok(()) } else { Err(Invalid::new(field, problem)) }
}

pub fn version(field: &str, text: Option<&str>) -> Result<Option<VersionRequest>, Invalid> {
    VersionRequest::parse(text.unwrap_or_default()).map_err(|problem| Invalid::new(field, problem))
}

pub fn check_name(object: &impl Managed) -> Result<(), Invalid> {
    let name = object.name_in_gke();
    let valid = name.len() <= 40
        && name.starts_with(|first: char| first.is_ascii_lowercase())
        && !name.ends_with('-')
        && text::is_plain(&name, "-");
    let rule = "the name in GKE (spec.name, or else metadata.name) must be at most 40 lower-case letters, digits and \
                hyphens, begin with a letter and not end in a hyphen";
    ensure(valid, "name", rule)
}

/// `None` if it is unset.
pub fn duration(field: &str, text: Option<&str>) -> Result<Option<SignedDuration>, Invalid> {
    /// Above the longest that the CRD's pattern allows.
    const MAX_HOURS: i64 = 2_000_000;
    let Some(text) = text.filter(|text| !text.is_empty()) else { return Ok(None) };
    let parsed = text
        .parse()
        .ok()
        .filter(|duration: &SignedDuration| !duration.is_negative() && duration.as_hours() < MAX_HOURS);
    parsed.map(Some).ok_or_else(|| Invalid::new(field, "must be a duration such as 30m or 48h"))
}
