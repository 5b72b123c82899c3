//! Warnings of values that pass the schema and break a documented limit of GKE's.
//!
//! They are not errors, since GKE may have changed a limit since this release.

use std::net::IpAddr;

use ipnet::IpNet;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::{
    model::NO_CHANNEL,
    plan::{Step, StepKind},
    settings::{Object, display, path},
};

const MAX_EXCLUSIONS: usize = 20;
const MAX_FREEZES: usize = 3;
const MAX_FREEZE_DAYS: i64 = 90;
const MIN_WINDOW_HOURS: i64 = 4;
const MAX_LABELS: usize = 64;
const MAX_LABEL_LENGTH: usize = 63;
const MAX_NODE_LABEL_TEXT: usize = 1024;
const MIN_DISK_GB: i64 = 12;
const MAX_NODES_A_ZONE: i64 = 1000;
const RESERVED_METADATA: [&str; 3] = ["kube-env", "startup-script", "user-data"];

/// `channel` is the one that the cluster will be in, if that is known.
pub fn of(step: &Step, channel: Option<&str>) -> Vec<String> {
    let mut sent = sent(step);
    // A new cluster carries its first pools.
    let pools = sent.remove("nodePools").unwrap_or_default();
    let pools = pools.as_array().into_iter().flatten().filter_map(Value::as_object);
    let of_resource = |(pool, resource): (Option<&str>, &Object)| {
        let subject = pool.map(|pool| format!(" for pool {pool}")).unwrap_or_default();
        let faults = [
            labels(resource, "resourceLabels"),
            labels(resource, "config.resourceLabels"),
            nodes(resource),
            resource.iter().flat_map(|(name, value)| ranges(name, value)).collect(),
            maintenance(path::get(resource, "maintenancePolicy.window"), channel),
        ];
        faults.into_iter().flatten().map(move |fault| format!("GKE will refuse this{subject}: {fault}"))
    };
    let pools = pools.map(|pool| (Some(path::text(pool, "name")), pool));
    [(step.pool.as_deref(), &sent)].into_iter().chain(pools).flat_map(of_resource).collect()
}

/// The values that the step sets, under the spec's names.
fn sent(step: &Step) -> Object {
    let created = |field: &str| step.request.body.as_ref().and_then(|body| body[field].as_object().cloned());
    let mut sent = Object::new();
    match step.kind {
        StepKind::CreateCluster { .. } => sent.extend(created("cluster").unwrap_or_default()),
        StepKind::CreatePool { .. } | StepKind::ReplacePool { .. } => {
            sent.extend(created("nodePool").unwrap_or_default());
        }
        StepKind::ResizePool { to, .. } => path::set(&mut sent, "nodeCount", to.into()),
        _ => step
            .differences
            .iter()
            .for_each(|difference| path::set(&mut sent, difference.path, difference.wanted.clone())),
    }
    sent
}

/// An address with no length is a range of one.
pub fn range(text: &str) -> Option<IpNet> {
    text.parse().ok().or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from))
}

fn ranges(name: &str, value: &Value) -> Vec<String> {
    match value {
        // Their keys are the user's.
        Value::Object(_) if ["labels", "metadata", "resourceLabels"].contains(&name) => Vec::new(),
        Value::Object(fields) => fields.iter().flat_map(|(name, value)| ranges(name, value)).collect(),
        Value::Array(items) => items.iter().flat_map(|item| ranges(name, item)).collect(),
        Value::String(text) if name == "cidrBlock" || name.ends_with("Cidr") || name.ends_with("CidrBlock") => {
            // With a size alone, GKE picks the addresses.
            let whole = if text.starts_with('/') { format!("0.0.0.0{text}") } else { text.clone() };
            let is_wrong = !text.is_empty() && range(&whole).is_none();
            is_wrong.then(|| format!("{name} {text} is not a range of addresses")).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

fn labels(resource: &Object, field: &str) -> Vec<String> {
    let Some(labels) = path::get(resource, field).as_object() else { return Vec::new() };
    let is_plain = |text: &str| {
        let is_allowed = |c: char| (c.is_alphanumeric() && !c.is_uppercase()) || c == '_' || c == '-';
        text.chars().count() <= MAX_LABEL_LENGTH && text.chars().all(is_allowed)
    };
    let wrong = labels.iter().filter(|(key, value)| {
        !(key.starts_with(char::is_alphabetic) && is_plain(key) && value.as_str().is_some_and(is_plain))
    });
    let wrong = wrong.map(|(key, value)| {
        format!(
            "{field} has {key}={}, but keys and values take at most {MAX_LABEL_LENGTH} lower-case letters, digits, _ and -, \
             and a key starts with a letter",
            display(value)
        )
    });
    let too_many = (labels.len() > MAX_LABELS).then(|| format!("{field} has more than {MAX_LABELS} labels"));
    wrong.chain(too_many).collect()
}

fn nodes(pool: &Object) -> Vec<String> {
    let number = |field| path::get(pool, field).as_i64().or_else(|| path::text(pool, field).parse().ok()).unwrap_or(0);
    let small = ["config.diskSizeGb", "config.bootDisk.sizeGb"]
        .into_iter()
        .find(|field| (1..MIN_DISK_GB).contains(&number(field)));
    let large = ["nodeCount", "initialNodeCount"].into_iter().find(|field| number(field) > MAX_NODES_A_ZONE);
    let labels = path::get(pool, "config.labels").as_object().into_iter().flatten();
    let label_text: usize = labels.map(|(key, value)| key.len() + value.as_str().map_or(0, str::len)).sum();
    let reserved = RESERVED_METADATA.into_iter().find(|key| !path::get(pool, "config.metadata")[key].is_null());
    let faults = [
        small.map(|field| format!("{field} is below {MIN_DISK_GB}")),
        large.map(|field| format!("{field} is above {MAX_NODES_A_ZONE} a zone")),
        (label_text > MAX_NODE_LABEL_TEXT).then(|| format!("config.labels is over {MAX_NODE_LABEL_TEXT} characters")),
        reserved.map(|key| format!("the key {key} of config.metadata is reserved")),
    ];
    faults.into_iter().flatten().collect()
}

fn maintenance(window: &Value, channel: Option<&str>) -> Vec<String> {
    let exclusions: Vec<_> = window["maintenanceExclusions"].as_object().into_iter().flatten().collect();
    let is_freeze = |exclusion: &Value| {
        exclusion["maintenanceExclusionOptions"]["scope"].as_str().is_none_or(|scope| scope == "NO_UPGRADES")
    };
    let fault = |(name, exclusion): &(&String, &Value)| {
        let problem = match length(exclusion) {
            Some(length) if !length.is_positive() => "does not end after it starts".to_owned(),
            Some(length) if is_freeze(exclusion) && length > SignedDuration::from_hours(MAX_FREEZE_DAYS * 24) => {
                format!("lasts {} days, and NO_UPGRADES allows {MAX_FREEZE_DAYS}", (length.as_secs() + 86_399) / 86_400)
            }
            _ if !is_freeze(exclusion) && channel == Some(NO_CHANNEL) => {
                "has a scope that needs a release channel".to_owned()
            }
            _ => return None,
        };
        Some(format!("maintenance exclusion {name} {problem}"))
    };
    let freezes = exclusions.iter().filter(|(_, exclusion)| is_freeze(exclusion)).count();
    let is_short =
        length(&window["recurringWindow"]["window"]).is_some_and(|length| length.as_hours() < MIN_WINDOW_HOURS);
    let limits = [
        (exclusions.len() > MAX_EXCLUSIONS)
            .then(|| format!("there are more than {MAX_EXCLUSIONS} maintenance exclusions")),
        (freezes > MAX_FREEZES)
            .then(|| format!("more than {MAX_FREEZES} maintenance exclusions have the scope NO_UPGRADES")),
        is_short.then(|| format!("the maintenance window is shorter than {MIN_WINDOW_HOURS} hours")),
    ];
    exclusions.iter().filter_map(fault).chain(limits.into_iter().flatten()).collect()
}

fn length(window: &Value) -> Option<SignedDuration> {
    let time = |field: &str| window[field].as_str()?.parse::<Timestamp>().ok();
    Some(time("endTime")?.duration_since(time("startTime")?))
}
