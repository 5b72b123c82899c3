//! What a step does, field by field.

use std::collections::{BTreeSet, HashSet};

use serde::Serialize;
use serde_json::Value;

use super::resource::{Resource, leaves};
use crate::{
    api::Action,
    plan::Step,
    settings::{self, Difference, Kind, OWNER_LABEL, Object, display, path},
    text,
};

#[serde_with::skip_serializing_none]
#[derive(Default, Serialize)]
pub struct Change {
    pub path: String,
    pub from: Option<String>,
    pub to: Option<String>,
    /// The items that a list loses.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "as_shown")]
    pub removed: Vec<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "as_shown")]
    pub added: Vec<Value>,
}

fn as_shown<S: serde::Serializer>(items: &[Value], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(items.iter().map(display))
}

impl Change {
    fn new(path: String, live: &Value, wanted: &Value) -> Self {
        let [from, to] = [live, wanted].map(|value| (!value.is_null()).then(|| display(value)));
        Self { path, from, to, ..Self::default() }
    }
}

/// `resource` is the one that the step acts on, if it exists and has a spec.
pub fn of(step: &Step, resource: Option<Resource>) -> Vec<Change> {
    let single = |path: &str| {
        let (from, to) = step.sides();
        vec![Change {
            path: path.to_owned(),
            from: text::non_empty(&from),
            to: text::non_empty(&to),
            ..Change::default()
        }]
    };
    let body = |field: &str| step.request.body.as_ref().map_or(&Value::Null, |body| &body[field]);
    let kind = if step.pool.is_some() { Kind::Pool } else { Kind::Cluster };
    let settings = || {
        let updates = step.differences.iter().flat_map(|difference| updated(kind, difference));
        resource.into_iter().flat_map(|resource| displaced(step, resource)).chain(updates)
    };
    match step.action() {
        Action::CreateCluster => created("", body("cluster")),
        Action::CreatePool => created("", body("nodePool")),
        Action::AdoptCluster => single(&format!("resourceLabels.{OWNER_LABEL}")),
        Action::ResizePool => single("nodeCount"),
        Action::UpgradeControlPlane | Action::RollBackControlPlane | Action::UpgradePool | Action::DowngradePool => {
            single("version").into_iter().chain(settings()).collect()
        }
        _ => settings().collect(),
    }
}

/// The fields of a new resource, less the name that the step's summary has.
fn created(prefix: &str, resource: &Value) -> Vec<Change> {
    let fields = resource.as_object().into_iter().flatten().filter(|(name, _)| *name != "name");
    let field = |(name, value): (&String, &Value)| match value {
        Value::Array(pools) if name == "nodePools" => {
            let prefix = |pool: &Value| format!("nodePools[{}].", pool["name"].as_str().unwrap_or_default());
            pools.iter().flat_map(|pool| created(&prefix(pool), pool)).collect::<Vec<_>>()
        }
        _ => {
            let leaves = leaves(format!("{prefix}{name}"), value).into_iter();
            leaves.map(|(path, value)| Change::new(path, &Value::Null, value)).collect()
        }
    };
    fields.flat_map(field).collect()
}

/// The part of a live value that a spec could hold. What GKE injects into a map or a list stays, so it is not shown
/// as removed.
fn settable(kind: Kind, field: &str, live: &Value) -> Value {
    let mut resource = Object::new();
    path::set(&mut resource, field, live.clone());
    path::get(&settings::settable(kind, &resource), field).clone()
}

/// A map is shown by the keys that differ, and a list by its items.
fn updated(kind: Kind, difference: &Difference) -> Vec<Change> {
    let Difference { path: field, live, wanted } = difference;
    let whole = |live| Change::new((*field).to_owned(), live, wanted);
    if ![live, wanted].iter().any(|side| side.is_object() || side.is_array()) {
        return vec![whole(live)];
    }
    let ours = settable(kind, field, live);
    if wanted.is_array() {
        return vec![Change { removed: missing(&ours, wanted), added: missing(wanted, live), ..whole(&ours) }];
    }
    let keys: BTreeSet<_> = [&ours, wanted].into_iter().filter_map(Value::as_object).flat_map(Object::keys).collect();
    let differing = keys.into_iter().filter(|key| live[key] != wanted[key]);
    let by_key: Vec<_> = differing.map(|key| Change::new(format!("{field}.{key}"), &live[key], &wanted[key])).collect();
    if by_key.is_empty() { vec![whole(&ours)] } else { by_key }
}

/// The items of `list` that `other` lacks. GKE leaves out an item's empty fields, so those do not count.
fn missing(list: &Value, other: &Value) -> Vec<Value> {
    let identity = |item: &Value| {
        let mut fields = leaves(String::new(), item);
        fields.retain(|(_, value)| **value != "" && **value != false && **value != 0);
        format!("{fields:?}")
    };
    let others: HashSet<_> = other.as_array().into_iter().flatten().map(identity).collect();
    list.as_array().into_iter().flatten().filter(|item| !others.contains(&identity(item))).cloned().collect()
}

/// The other half of a swap. GKE replaces a setting whole, so it loses the live fields that the request leaves out.
fn displaced(step: &Step, Resource { kind, spec, live }: Resource) -> Vec<Change> {
    let is_update = matches!(step.action(), Action::UpdateCluster | Action::UpdatePool | Action::UpgradePool);
    let (Some(body), true) = (&step.request.body, is_update && !step.differences.is_empty()) else {
        return Vec::new();
    };
    // A request has its own names for a setting, but not for the fields within it.
    let sent = leaves(String::new(), body);
    let is_listed = |field: &str| step.differences.iter().any(|difference| path::is_within(field, difference.path));
    let calls = settings::compare(kind, spec, live).changes;
    let ours = calls.iter().filter(|call| call.differences.iter().any(|difference| is_listed(difference.path)));
    let lost_by = |call: &settings::Change| {
        let before = settable(kind, call.setting, path::get(live, call.setting));
        let is_lost = |inner: &str| !sent.iter().any(|(field, _)| field.ends_with(inner));
        let lost = leaves(String::new(), &before).into_iter().filter(|(inner, _)| is_lost(inner));
        lost.map(|(inner, value)| Change::new(format!("{}{inner}", call.setting), value, &Value::Null))
            .collect::<Vec<_>>()
    };
    ours.flat_map(lost_by).filter(|change| !is_listed(&change.path)).collect()
}
