//! `status.notices`. A notice is stored in the same write as the change that it tells of, so that no crash loses it.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Notice {
    /// It rises from one of a cluster's notices to the next.
    pub id: i64,
    /// Such as step.started.
    #[serde(rename = "type")]
    pub type_: String,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub time: Timestamp,
    pub text: String,
}
