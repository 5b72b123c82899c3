//! A spec laid over live settings, and live settings as a spec.

use std::collections::HashSet;

use serde_json::Value;

use super::{
    Object,
    compare::{ItemIndex, is_empty, is_injected, is_newer, item_key, items, leaves_the_choice, same_item, satisfies},
    mirrors, path,
    rule::Class,
    schema::{Collection, Field, Type},
    tree::{Children, Kind, Node},
};

/// GKE derives the labels and taints with this prefix from other settings, and refuses a request that holds them.
const RESERVED: &str = "sandbox.gke.io/";

/// The same for the labels `cloud.google.com/gke-<prefix>`. Users may set other labels in that namespace.
#[rustfmt::skip]
const RESERVED_LABELS: &[&str] = &[
    "accelerator", "boot-disk", "confidential-nodes", "container-runtime", "cpu-scaling-level", "ephemeral-storage-",
    "flex-start", "gpu", "local-", "logging-variant", "max-pods-per-node", "memory-gb-scaling-level", "netd-ready",
    "nodepool", "os-distribution", "placement-group", "preemptible", "provisioning", "queued", "secondary-boot-disk-",
    "spot", "stack-type", "tpu-",
];

/// These suit one type of disk, and most types take neither.
pub(super) const DISK_PERFORMANCE: [&str; 2] = ["provisionedIops", "provisionedThroughput"];

/// In a message, the first field (with that value, if one is given) rules out the others, which are not carried over.
#[rustfmt::skip]
const DISPLACES: &[(&str, &str, Option<&str>, &[&str])] = &[
    ("AdvancedDatapathObservabilityConfig", "enableRelay", None, &["relayMode"]),
    ("AdvancedDatapathObservabilityConfig", "relayMode", None, &["enableRelay"]),
    ("BinaryAuthorization", "enabled", None, &["evaluationMode"]),
    ("BinaryAuthorization", "evaluationMode", None, &["enabled"]),
    ("BlueGreenSettings", "autoscaledRolloutPolicy", None, &["standardRolloutPolicy"]),
    ("BlueGreenSettings", "standardRolloutPolicy", None, &["autoscaledRolloutPolicy"]),
    ("BootDiskProfile", "swapSizeGib", None, &["swapSizePercent"]),
    ("BootDiskProfile", "swapSizePercent", None, &["swapSizeGib"]),
    ("DatabaseEncryption", "state", Some("DECRYPTED"), &["keyName"]),
    ("EphemeralLocalSsdProfile", "swapSizeGib", None, &["swapSizePercent"]),
    ("EphemeralLocalSsdProfile", "swapSizePercent", None, &["swapSizeGib"]),
    ("InitScript", "gcpSecretManagerSecretUri", None, &["gcsUri", "gcsGeneration"]),
    ("InitScript", "gcsUri", None, &["gcpSecretManagerSecretUri"]),
    ("MaintenanceWindow", "dailyMaintenanceWindow", None, &["recurringWindow", "recurringMaintenanceWindow"]),
    ("MaintenanceWindow", "recurringMaintenanceWindow", None, &["dailyMaintenanceWindow", "recurringWindow"]),
    ("MaintenanceWindow", "recurringWindow", None, &["dailyMaintenanceWindow", "recurringMaintenanceWindow"]),
    ("NodeConfig", "preemptible", None, &["spot"]),
    ("NodeConfig", "spot", None, &["preemptible"]),
    ("NodePoolAutoscaling", "maxNodeCount", None, &["totalMinNodeCount", "totalMaxNodeCount"]),
    ("NodePoolAutoscaling", "totalMaxNodeCount", None, &["minNodeCount", "maxNodeCount"]),
    ("StandardRolloutPolicy", "batchNodeCount", None, &["batchPercentage"]),
    ("StandardRolloutPolicy", "batchPercentage", None, &["batchNodeCount"]),
    ("SwapConfig", "bootDiskProfile", None, &["dedicatedLocalSsdProfile", "ephemeralLocalSsdProfile"]),
    ("SwapConfig", "dedicatedLocalSsdProfile", None, &["bootDiskProfile", "ephemeralLocalSsdProfile"]),
    ("SwapConfig", "ephemeralLocalSsdProfile", None, &["bootDiskProfile", "dedicatedLocalSsdProfile"]),
    ("UpgradeSettings", "strategy", Some("BLUE_GREEN"), &["maxSurge", "maxUnavailable"]),
    ("UpgradeSettings", "strategy", Some("SURGE"), &["blueGreenSettings"]),
];

/// Whether `live` lacks this field of the message, and has one that the `wanted` value rules out.
pub(super) fn displaces(message: &str, name: &str, wanted: &Value, live: &Object) -> bool {
    let rows = DISPLACES.iter().filter(|(owner, field, value, _)| {
        (*owner, *field) == (message, name) && value.is_none_or(|value| wanted == value)
    });
    !live.contains_key(name) && rows.flat_map(|(.., others)| *others).any(|other| live.contains_key(*other))
}

/// A live resource as a spec: what can be set, less what GKE injects, with one name for each setting.
pub fn settable(kind: Kind, live: &Object) -> Object {
    let mut spec = select(kind.fields(), live, &|node, value| {
        let compare = node.traits.compare;
        let mut value = known_part(node.field, value)?;
        match &mut value {
            // The user may have named the scopes that GKE can add, so those stay.
            Value::Array(items) if !node.path.ends_with("oauthScopes") => {
                items.retain(|item| !is_injected(compare, item_key(item)));
            }
            Value::Object(entries) => entries.retain(|key, _| !is_injected(compare, key)),
            _ => {}
        }
        let emptied = node.field.collection.is_some() && is_empty(node.field, &value);
        (node.traits.class != Some(Class::WriteOnly) && !emptied).then_some(value)
    });
    for mirror in mirrors::of(kind) {
        match path::get(live, mirror.source) {
            Value::Null => {}
            source if kind.node(mirror.source).is_none() => path::set(&mut spec, mirror.alias, source.clone()),
            _ => drop(path::remove(&mut spec, mirror.alias)),
        }
    }
    for (service, components) in mirrors::LEGACY_SERVICES {
        if !path::get(&spec, components).is_null() {
            spec.remove(service);
        }
    }
    spec
}

/// What to send for `node`. GKE replaces most messages whole, so all that the spec does not name is sent as it is,
/// fields that our schema lacks included.
pub(super) fn for_update(node: &Node, wanted: &Value, live: &Value) -> Value {
    let live = without_output(node.field, live);
    match (wanted, live) {
        (Value::Null, live) => live,
        (Value::Object(wanted), live) if !node.is_leaf() => {
            merge(&node.children, node.field.message, wanted, into_object(live), &updated_leaf).into()
        }
        (_, live) => updated_leaf(node, wanted, live),
    }
}

/// Makes the `bootDisk` of a pool update agree with the size and type that go with it.
pub(super) fn align_boot_disk(request: &mut Object, spec: &Object, live: &Object) {
    let beside =
        [("sizeGb", "diskSizeGb"), ("diskType", "diskType")].map(|(to, from)| (to, request.get(from).cloned()));
    let Some(Value::Object(disk)) = request.get_mut("bootDisk") else { return };
    disk.extend(beside.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))));
    if path::get(disk, "diskType") != path::get(live, "config.diskType") {
        let named = path::get(spec, "config.bootDisk");
        disk.retain(|name, _| !DISK_PERFORMANCE.contains(&name.as_str()) || !named[name].is_null());
    }
}

fn into_object(value: Value) -> Object {
    if let Value::Object(object) = value { object } else { Object::new() }
}

type LeafMerge<'a> = &'a dyn Fn(&Node, &Value, Value) -> Value;

pub(super) fn merge(fields: &Children, message: &str, wanted: &Object, mut live: Object, leaf: LeafMerge) -> Object {
    // GKE refuses the options of a feature together with the order to switch it off.
    if wanted.get("enabled") == Some(&Value::Bool(false)) && live.get("enabled") == Some(&Value::Bool(true)) {
        live.retain(|name, _| {
            fields.get(name.as_str()).is_none_or(|node| node.traits.class == Some(Class::CreateOnly))
        });
    }
    for (_, name, value, displaced) in DISPLACES.iter().filter(|(owner, ..)| *owner == message) {
        let chosen = |wanted: &Value| match value {
            Some(value) => wanted == value,
            None => wanted.is_object() || !is_empty(fields[name].field, wanted),
        };
        if wanted.get(*name).is_some_and(chosen) {
            live.retain(|name, _| !displaced.contains(&name.as_str()));
        }
    }
    for (name, wanted) in wanted {
        let Some(node) = fields.get(name.as_str()) else { continue };
        let old = live.remove(name).unwrap_or_default();
        let new = match wanted {
            Value::Object(wanted) if !node.is_leaf() => {
                let was_absent = old.is_null();
                let merged = merge(&node.children, node.field.message, wanted, into_object(old), leaf);
                // Do not send an empty message in place of one whose fields all leave the choice to GKE.
                if was_absent && merged.is_empty() && !wanted.is_empty() { Value::Null } else { merged.into() }
            }
            _ if leaves_the_choice(node, wanted) => old,
            _ => leaf(node, wanted, old),
        };
        if !new.is_null() {
            live.insert(name.clone(), new);
        }
    }
    live
}

fn updated_leaf(node: &Node, wanted: &Value, live: Value) -> Value {
    let (field, compare) = (node.field, node.traits.compare);
    if node.traits.unit.is_none() || (!live.is_null() && satisfies(node, wanted, &live)) {
        return live;
    }
    let is_reserved_label = |key: &str| {
        let name =
            if field.collection == Some(Collection::Map) { key.strip_prefix("cloud.google.com/gke-") } else { None };
        name.is_some_and(|name| RESERVED_LABELS.iter().any(|prefix| name.starts_with(prefix)))
    };
    let kept = |key: &str| is_injected(compare, key) && !key.starts_with(RESERVED) && !is_reserved_label(key);
    // An item that stays is sent as GKE has it, with whatever GKE added to it.
    let item = |wanted: &Value, live: Option<&Value>| {
        live.filter(|live| same_item(field, compare, wanted, live)).unwrap_or(wanted).clone()
    };
    match (field.collection, wanted) {
        (Some(Collection::List), Value::Array(wanted)) => {
            let live = items(&live);
            let in_live = ItemIndex::new(field, compare, live);
            let ours = wanted
                .iter()
                .map(|new| item(new, in_live.candidates(new).find(|old| same_item(field, compare, new, old))));
            let keys: HashSet<_> = wanted.iter().map(item_key).collect();
            let named = |old: &Value| keys.contains(item_key(old));
            let gkes = live.iter().filter(|old| (kept(item_key(old)) && !named(old)) || is_newer(field, wanted, old));
            ours.chain(gkes.cloned()).collect()
        }
        (Some(Collection::Map), Value::Object(wanted)) => {
            let ours: Object = wanted.iter().map(|(key, new)| (key.clone(), item(new, live.get(key)))).collect();
            into_object(live).into_iter().filter(|(key, _)| kept(key)).chain(ours).collect::<Object>().into()
        }
        // GKE may take an empty string for "no change".
        _ if wanted == "" => node.traits.absent.map_or_else(|| wanted.clone(), Value::from),
        _ => wanted.clone(),
    }
}

/// Keeps the leaves that `leaf` returns a value for, and the messages that hold them or were empty to begin with.
pub(super) fn select(fields: &Children, object: &Object, leaf: &dyn Fn(&Node, &Value) -> Option<Value>) -> Object {
    let entry = |(name, value): (&String, &Value)| {
        let node = fields.get(name.as_str())?;
        let value = match value {
            Value::Object(inner) if !node.is_leaf() && !inner.is_empty() => {
                Some(select(&node.children, inner, leaf)).filter(|selected| !selected.is_empty())?.into()
            }
            _ => leaf(node, value)?,
        };
        Some((name.clone(), value))
    };
    object.iter().filter_map(entry).collect()
}

fn without_output(field: &Field, value: &Value) -> Value {
    rewrite(field, value, &|field, value| match field {
        Some(field) if field.output_only => None,
        Some(field) => Some(without_output(field, value)),
        None => Some(value.clone()),
    })
}

/// What our schema can express of a live value.
fn known_part(field: &Field, value: &Value) -> Option<Value> {
    // A spec's list or map replaces the live one, so exporting only its known items would remove the others.
    if has_unknown_enum(field, value) {
        return None;
    }
    if field.collection.is_none() && value.as_object().is_some_and(Object::is_empty) {
        return None;
    }
    if field.kind == Type::Enum && field.collection.is_none() && is_empty(field, value) {
        return None;
    }
    Some(rewrite(field, value, &|field, value| known_part(field.filter(|field| !field.output_only)?, value)))
}

fn has_unknown_enum(field: &Field, value: &Value) -> bool {
    let in_item = |item: &Value| match field.kind {
        Type::Enum => item.as_str().is_some_and(|name| !field.values.contains(&name)),
        _ => field.fields().iter().any(|(name, inner)| !inner.output_only && has_unknown_enum(inner, &item[*name])),
    };
    match (field.collection, value) {
        (_, Value::Null) => false,
        (Some(Collection::List), Value::Array(items)) => items.iter().any(in_item),
        (Some(Collection::Map), Value::Object(entries)) => entries.values().any(in_item),
        _ => in_item(value),
    }
}

/// Maps the fields of the message, or of each message in the collection, that `value` is.
fn rewrite(field: &Field, value: &Value, map: &dyn Fn(Option<&Field>, &Value) -> Option<Value>) -> Value {
    let message = |value: &Value| match value {
        Value::Object(object) if field.kind == Type::Message => {
            let entry =
                |(name, value): (&String, _)| Some((name.clone(), map(field.fields().get(name.as_str()), value)?));
            object.iter().filter_map(entry).collect::<Object>().into()
        }
        other => other.clone(),
    };
    match (field.collection, value) {
        (Some(Collection::List), Value::Array(items)) => items.iter().map(message).collect(),
        (Some(Collection::Map), Value::Object(entries)) => {
            entries.iter().map(|(key, value)| (key.clone(), message(value))).collect::<Object>().into()
        }
        _ => message(value),
    }
}
