//! What a checker reports.

/// A broken rule: its name, and what was seen.
pub type Violation = (&'static str, String);

pub fn require(holds: bool, rule: &'static str, detail: impl FnOnce() -> String) -> Result<(), Violation> {
    if holds { Ok(()) } else { Err((rule, detail())) }
}
