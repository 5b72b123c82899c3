//! A difference between a spec and GKE, and the call that removes it.

use serde_json::Value;

use super::{
    Object,
    display::excerpt,
    rule::{Impact, Method},
};

const EXCERPT_BYTES: usize = 300;

#[derive(Debug, Clone, PartialEq)]
pub struct Difference {
    pub path: &'static str,
    pub live: Value,
    pub wanted: Value,
}

impl Difference {
    pub fn live_excerpt(&self) -> String {
        excerpt(&self.live, EXCERPT_BYTES)
    }

    pub fn wanted_excerpt(&self) -> String {
        excerpt(&self.wanted, EXCERPT_BYTES)
    }
}

impl std::fmt::Display for Difference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} from {} to {}", self.path, self.live_excerpt(), self.wanted_excerpt())
    }
}

/// One call's worth of differences.
#[derive(Debug, Clone)]
pub struct Change {
    /// The path of the setting that is sent, or of the first if several share the call.
    pub setting: &'static str,
    pub method: Method,
    pub impact: Impact,
    pub differences: Vec<Difference>,
    /// The request's fields, without etag or envelope.
    pub fields: Object,
    /// The `setting` of each change that GKE needs first.
    pub after: Vec<&'static str>,
}
