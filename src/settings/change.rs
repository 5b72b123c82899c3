//! A difference between a spec and GKE, and the call that removes it.

use serde_json::Value;

use super::{
    Object,
    compare::display,
    rule::{Impact, Method},
};

#[derive(Debug, Clone, PartialEq)]
pub struct Difference {
    pub path: &'static str,
    pub live: Value,
    pub wanted: Value,
}

impl Difference {
    pub fn live_text(&self) -> String {
        display(&self.live)
    }

    pub fn wanted_text(&self) -> String {
        display(&self.wanted)
    }
}

impl std::fmt::Display for Difference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [live, wanted] = [self.live_text(), self.wanted_text()].map(|value| crate::text::clip(&value, 300));
        write!(f, "{} from {live} to {wanted}", self.path)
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
