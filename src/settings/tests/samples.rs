//! Two values for every leaf, and which leaves may be set together.

use serde_json::{Value, json};

use super::is_within;
use crate::settings::{
    schema::{Collection, Field, Type},
    tree::Node,
};

/// By the end of the path, where a value made from the type would not do.
fn special(path: &str) -> Option<Value> {
    let ends = |ends: &[&str]| ends.iter().any(|end| path.ends_with(end));
    Some(match path.rsplit('.').next()? {
        "locations" | "autoprovisioningLocations" => json!(["us-east4-a", "us-east4-b"]),
        "imageType" => json!(["UBUNTU_CONTAINERD", "WINDOWS_LTSC_CONTAINERD"]),
        "loggingService" => json!(["none", "logging.googleapis.com/kubernetes"]),
        "monitoringService" => json!(["none", "monitoring.googleapis.com/kubernetes"]),
        "minNodeCount" | "totalMinNodeCount" | "day" | "month" | "hours" => json!([2, 3]),
        "year" => json!([2028, 2029]),
        "recurrence" => json!(["FREQ=WEEKLY;BYDAY=FR,SA,SU", "FREQ=DAILY"]),
        "strategy" => json!(["SURGE", "BLUE_GREEN"]),
        "endTime" => json!(["2029-01-01T12:00:00Z", "2029-01-01T13:00:00Z"]),
        _ if ends(&["dailyMaintenanceWindow.startTime"]) => json!(["03:00", "22:30"]),
        _ if ends(&["releaseChannel.channel"]) => json!(["STABLE", "EXTENDED"]),
        _ if ends(&["databaseEncryption.state"]) => json!(["ENCRYPTED", "DECRYPTED"]),
        _ if ends(&["Cidr", "CidrBlock"]) => json!(["10.4.0.0/20", "10.8.0.0/20"]),
        _ => return None,
    })
}

/// The first or the second value. The first is never what GKE leaves out of an answer.
pub fn sample(leaf: &Node, side: usize) -> Value {
    match (leaf.field.collection, leaf.field.kind) {
        (None, Type::Boolean) => (side == 0).into(),
        (None, Type::Enum) if leaf.field.values.len() == 2 => leaf.field.values[1 - side].into(),
        _ => value(leaf.field, &leaf.path, side),
    }
}

fn value(field: &Field, path: &str, side: usize) -> Value {
    let either = |pair: Value| pair[side].clone();
    let item = special(path).map_or_else(
        || match field.kind {
            Type::Message => {
                let inner =
                    field.fields().iter().filter(|(name, child)| !child.output_only && **name != "endTimeBehavior");
                inner.map(|(name, inner)| (*name, value(inner, &format!("{path}.{name}"), side))).collect()
            }
            Type::Boolean => true.into(),
            Type::Datetime => either(json!(["2029-01-01T01:00:00Z", "2029-01-01T02:00:00Z"])),
            Type::Duration => either(json!(["21600s", "25200s"])),
            Type::Enum => field.values[(1 + side).min(field.values.len() - 1)].into(),
            Type::Float => either(json!([0.25, 0.5])),
            Type::Int32 => either(json!([20, 30])),
            Type::Int64 => either(json!(["20", "30"])),
            Type::Any | Type::String => either(json!(["one", "two"])),
        },
        either,
    );
    match field.collection {
        None => item,
        Some(Collection::List) => json!([item]),
        Some(Collection::Map) => Value::from_iter([(["first", "second"][side], item)]),
    }
}

/// The end of a message's path, and the sets of its fields of which GKE takes one.
const ALTERNATIVES: &[(&str, &[&[&str]])] = &[
    ("advancedDatapathObservabilityConfig", &[&["enableRelay"], &["relayMode"]]),
    ("autoscaling", &[&["minNodeCount", "maxNodeCount"], &["totalMinNodeCount", "totalMaxNodeCount"]]),
    ("binaryAuthorization", &[&["evaluationMode"], &["enabled"]]),
    ("blueGreenSettings", &[&["standardRolloutPolicy"], &["autoscaledRolloutPolicy"]]),
    ("initScript", &[&["gcsUri", "gcsGeneration"], &["gcpSecretManagerSecretUri"]]),
    ("Profile", &[&["swapSizeGib"], &["swapSizePercent"]]),
    ("standardRolloutPolicy", &[&["batchNodeCount"], &["batchPercentage"]]),
    ("swapConfig", &[&["bootDiskProfile"], &["dedicatedLocalSsdProfile"], &["ephemeralLocalSsdProfile"]]),
    ("upgradeSettings", &[&["maxSurge", "maxUnavailable", "strategy"], &["blueGreenSettings"]]),
    ("window", &[&["dailyMaintenanceWindow"], &["recurringWindow"], &["recurringMaintenanceWindow"]]),
];

/// Whether `other` belongs to the alternatives that `leaf` is in, or else to the first.
pub fn goes_with(leaf: &str, other: &str) -> bool {
    ALTERNATIVES.iter().all(|(message, sets)| {
        let set_of = |path: &str| {
            let (_, rest) = path.split_once(&format!("{message}."))?;
            sets.iter().position(|names| names.iter().any(|name| is_within(rest, name)))
        };
        set_of(other).is_none_or(|set| set == set_of(leaf).unwrap_or(0))
    })
}

/// Whether giving `leaf` this value rightly takes `other` away.
pub fn may_remove(leaf: &str, value: &Value, other: &str) -> bool {
    let Some((message, name)) = leaf.rsplit_once('.') else { return false };
    let forbids = match other.rsplit('.').next().unwrap_or_default() {
        "gcpPublicCidrsAccessEnabled" => leaf.ends_with("NetworksConfig.enabled") || name.ends_with("Endpoint"),
        "resourceLimits" | "autoprovisioningLocations" => name == "enableNodeAutoprovisioning" && *value == false,
        "enableComponents" => leaf.ends_with("managedPrometheusConfig.enabled") && *value == false,
        "membershipType" => leaf == "fleet.project" && *value == "",
        "image" | "imageProject" => name == "imageType",
        _ => false,
    };
    let removes = match name {
        "enabled" => *value == false,
        "strategy" => *value == "BLUE_GREEN",
        "state" => *value == "DECRYPTED",
        "diskType" => other.contains(".provisioned"),
        _ => false,
    };
    forbids || (removes && is_within(other, message))
}
