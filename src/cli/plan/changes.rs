//! What a step does, field by field.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::Value;

use crate::{
    api::Action,
    plan::Step,
    settings::{self, Difference, Kind, OWNER_LABEL, Object, path},
    text,
};

#[derive(Serialize)]
pub struct Change {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
}

impl Change {
    fn new(path: String, live: &Value, wanted: &Value) -> Self {
        // Use the difference's own texts, since they redact registry credentials.
        let sides = Difference { path: "", live: live.clone(), wanted: wanted.clone() };
        Self {
            path,
            from: (!live.is_null()).then(|| sides.live_text()),
            to: (!wanted.is_null()).then(|| sides.wanted_text()),
        }
    }
}

pub fn of(step: &Step) -> Vec<Change> {
    let single = |path: &str| {
        vec![Change { path: path.to_owned(), from: text::non_empty(&step.from), to: text::non_empty(&step.to) }]
    };
    let body = |field: &str| step.request.body.as_ref().map_or(&Value::Null, |body| &body[field]);
    match step.action {
        Action::CreateCluster => created("", body("cluster")),
        Action::CreatePool => created("", body("nodePool")),
        Action::AdoptCluster => single(&format!("resourceLabels.{OWNER_LABEL}")),
        Action::ResizePool => single("nodeCount"),
        Action::UpgradeControlPlane | Action::RollBackControlPlane | Action::UpgradePool | Action::DowngradePool => {
            let settings = step.differences.iter().flat_map(|difference| updated(Kind::Pool, difference));
            single("version").into_iter().chain(settings).collect()
        }
        _ => {
            let kind = if step.pool.is_some() { Kind::Pool } else { Kind::Cluster };
            step.differences.iter().flat_map(|difference| updated(kind, difference)).collect()
        }
    }
}

/// The fields of a new resource, less the name that the step's summary has.
fn created(prefix: &str, resource: &Value) -> Vec<Change> {
    let fields = resource.as_object().into_iter().flatten().filter(|(name, _)| *name != "name");
    let field = |(name, value): (&String, &Value)| match value {
        Value::Array(pools) if name == "nodePools" => {
            let prefix = |pool: &Value| format!("nodePools[{}].", pool["name"].as_str().unwrap_or_default());
            pools.iter().flat_map(|pool| created(&prefix(pool), pool)).collect()
        }
        _ => leaves(format!("{prefix}{name}"), value),
    };
    fields.flat_map(field).collect()
}

fn leaves(path: String, value: &Value) -> Vec<Change> {
    match value.as_object().filter(|fields| !fields.is_empty()) {
        Some(fields) => fields.iter().flat_map(|(name, value)| leaves(format!("{path}.{name}"), value)).collect(),
        None => vec![Change::new(path, &Value::Null, value)],
    }
}

/// A map is shown by the keys that differ. What GKE injects into a map or a list stays, so it is not shown as removed.
fn updated(kind: Kind, difference: &Difference) -> Vec<Change> {
    let Difference { path: field, live, wanted } = difference;
    let whole = |live| vec![Change::new((*field).to_owned(), live, wanted)];
    if !live.is_object() && !live.is_array() && !wanted.is_object() {
        return whole(live);
    }
    let mut resource = Object::new();
    path::set(&mut resource, field, live.clone());
    let resource = settings::settable(kind, &resource);
    let ours = path::get(&resource, field);
    let keys: BTreeSet<_> = [ours, wanted].into_iter().filter_map(Value::as_object).flat_map(Object::keys).collect();
    let differing = keys.into_iter().filter(|key| live[key] != wanted[key]);
    let by_key: Vec<_> = differing.map(|key| Change::new(format!("{field}.{key}"), &live[key], &wanted[key])).collect();
    if by_key.is_empty() { whole(ours) } else { by_key }
}
