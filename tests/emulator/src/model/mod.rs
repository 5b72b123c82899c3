//! The resources, with the defaults and rewrites that GKE applies to them.

pub(crate) mod cluster;
pub(crate) mod cluster_settings;
pub(crate) mod machines;
pub(crate) mod maintenance;
pub(crate) mod names;
pub(crate) mod operation;
pub(crate) mod pool;
pub(crate) mod pool_settings;

use serde_json::Value;

use crate::json::Document;

/// A status other than healthy, with its explanation.
#[derive(Clone, Debug)]
pub(crate) struct Trouble {
    pub status: String,
    pub condition: Value,
}

/// Writes the status of a cluster or pool, given what its operations would make it.
fn put_status(doc: &mut Value, activity: Option<&str>, trouble: Option<&Trouble>) {
    doc["status"] = activity.or(trouble.map(|trouble| trouble.status.as_str())).unwrap_or("RUNNING").into();
    if let Some(Trouble { condition, .. }) = trouble.filter(|trouble| !trouble.condition.is_null()) {
        doc["statusMessage"] = condition.text("message").into();
        doc["conditions"] = vec![condition.clone()].into();
    }
}
