//! Hashes that show whether a resource has changed, without keeping the resource.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use crate::{
    model::{LiveCluster, LivePool},
    settings::{Object, path},
};

pub fn fingerprint_of_fields(resource: &Object, fields: &[&str]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for field in fields {
        path::get(resource, field).hash(&mut hasher);
    }
    hasher.finish()
}

/// Changes with everything but the figures that move by themselves.
pub fn fingerprint(live: Option<&LiveCluster>) -> u64 {
    fn feed(object: &Object, skipped: &[&str], hasher: &mut DefaultHasher) {
        let moves = |key: &str| {
            key.ends_with("Utilization") || matches!(key, "kubeletCertInfo" | "podRangeInfo") || skipped.contains(&key)
        };
        for (key, value) in object.iter().filter(|(key, _)| !moves(key)) {
            key.hash(hasher);
            match value {
                Value::Object(inner) => feed(inner, &[], hasher),
                other => other.hash(hasher),
            }
        }
    }
    let mut hasher = DefaultHasher::new();
    if let Some(live) = live {
        // Where nothing scales by itself, the count is the only sign of a group that was resized in Compute.
        let scales = live.is_autopilot() || live.pools.iter().any(LivePool::is_autoscaled);
        feed(&live.settings, if scales { &["etag", "currentNodeCount"] } else { &["etag"] }, &mut hasher);
        // The soak of a later wave begins with the first node.
        live.has_nodes().hash(&mut hasher);
        for pool in &live.pools {
            let skipped: &[_] = if pool.is_autoscaled() { &["etag", "initialNodeCount"] } else { &["etag"] };
            feed(&pool.settings, skipped, &mut hasher);
        }
    }
    hasher.finish()
}
