//! As much of an API server as the operator can tell apart: versions, generations, finalizers, selectors and watches.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::objects::{CLUSTERS, NAMESPACE, Name, Objects, is_deleted, merge};

/// One write. Its position in the log, from 1, is its resource version.
pub struct Change {
    pub resource: &'static str,
    /// When watches show it.
    pub visible: Timestamp,
    before: Option<Arc<Value>>,
    after: Arc<Value>,
    removed: bool,
}

#[derive(Default)]
pub struct ApiServer {
    pub objects: Objects,
    pub log: Vec<Change>,
    /// Until when the watches of each resource show nothing new.
    pub watches_late_until: BTreeMap<&'static str, Timestamp>,
}

/// Whether the object fits a request's `labelSelector` and `fieldSelector`, each of one `key=value`.
pub fn is_selected(object: &Value, query: &BTreeMap<String, String>) -> bool {
    let term =
        |selector: &str| query.get(selector).filter(|text| !text.is_empty()).map(|text| text.replace(" in (", "="));
    let label = |term: String| {
        term.split_once('=')
            .is_some_and(|(key, value)| object["metadata"]["labels"][key] == value.trim_end_matches(')'))
    };
    let field =
        |term: String| term.strip_prefix("spec.clusterRef.name=") == object["spec"]["clusterRef"]["name"].as_str();
    term("labelSelector").is_none_or(label) && term("fieldSelector").is_none_or(field)
}

impl Change {
    /// What a watch with this query is told.
    pub fn event(&self, query: &BTreeMap<String, String>) -> Option<String> {
        let was = self.before.as_ref().is_some_and(|object| is_selected(object, query));
        let type_ = match (was, !self.removed && is_selected(&self.after, query)) {
            (false, false) => return None,
            (false, true) => "ADDED",
            (true, true) => "MODIFIED",
            (true, false) => "DELETED",
        };
        Some(format!("{{\"type\":\"{type_}\",\"object\":{}}}\n", self.after))
    }
}

impl ApiServer {
    pub fn get(&self, resource: &'static str, name: &str) -> Option<&Arc<Value>> {
        self.objects.get(&(resource, name.to_owned()))
    }

    /// The object of this name as it last was, even if it has gone.
    pub fn last_known(&self, name: &str) -> Option<&Value> {
        self.log.iter().rev().map(|change| &*change.after).find(|object| object["metadata"]["name"] == name)
    }

    /// Changes the object if it exists, and returns it.
    pub fn update(&mut self, name: &Name, now: Timestamp, change: impl FnOnce(&mut Value)) -> Option<Arc<Value>> {
        let before = self.objects.get(name)?.clone();
        let mut object = Value::clone(&before);
        change(&mut object);
        if object == *before {
            return Some(before);
        }
        if object["spec"] != before["spec"] || is_deleted(&object) != is_deleted(&before) {
            object["metadata"]["generation"] = (before["metadata"]["generation"].as_i64().unwrap() + 1).into();
        }
        Some(self.commit(name, object, now))
    }

    /// Creates the object, or merges `patch` into it.
    pub fn apply(&mut self, name: &Name, patch: &Value, now: Timestamp) {
        if self.update(name, now, |object| merge(object, patch)).is_none() {
            let mut object = json!({
                "apiVersion": "gke-operator.dev/v1alpha1",
                "kind": if name.0 == CLUSTERS { "GkeCluster" } else { "GkeNodePool" },
                "metadata": {
                    "name": name.1, "namespace": NAMESPACE, "uid": format!("uid-{}", self.log.len()), "generation": 1,
                    "creationTimestamp": format!("{now:.0}"),
                },
                "status": {"observedGeneration": -1},
            });
            merge(&mut object, patch);
            self.commit(name, object, now);
        }
    }

    pub fn delete(&mut self, name: &Name, now: Timestamp) {
        self.update(name, now, |object| {
            if !is_deleted(object) {
                object["metadata"]["deletionTimestamp"] = format!("{now:.0}").into();
            }
        });
    }

    /// Loses the object without a deletion, as the loss of etcd does.
    pub fn lose(&mut self, name: &Name, now: Timestamp) {
        self.update(name, now, |object| {
            merge(&mut object["metadata"], &json!({"finalizers": null, "deletionTimestamp": format!("{now:.0}")}));
        });
    }

    fn commit(&mut self, name: &Name, mut object: Value, now: Timestamp) -> Arc<Value> {
        object["metadata"]["resourceVersion"] = (self.log.len() + 1).to_string().into();
        let removed = is_deleted(&object) && object["metadata"]["finalizers"].as_array().is_none_or(Vec::is_empty);
        let after = Arc::new(object);
        let before = if removed { self.objects.remove(name) } else { self.objects.insert(name.clone(), after.clone()) };
        let visible = self.watches_late_until.get(name.0).map_or(now, |until| now.max(*until));
        self.log.push(Change { resource: name.0, visible, before, after: after.clone(), removed });
        after
    }

    /// The operator's two patches: of a status, under a guard, and of the finalizers. The error is an HTTP status.
    pub fn patch(&mut self, name: &Name, patch: &Value, now: Timestamp) -> Result<Arc<Value>, u16> {
        let stored = self.objects.get(name).ok_or(404_u16)?;
        let (guard, expected) = match patch[0]["path"].as_str() {
            Some(guard) => (guard, &patch[0]["value"]),
            None => ("/metadata/resourceVersion", &patch["metadata"]["resourceVersion"]),
        };
        if stored.pointer(guard) != Some(expected) {
            return Err(if patch[0]["op"] == "test" { 422 } else { 409 });
        }
        let patched = self.update(name, now, |object| match patch[1]["path"].as_str() {
            Some(target) => *object.pointer_mut(target).unwrap() = patch[1]["value"].clone(),
            None => merge(object, patch),
        });
        Ok(patched.unwrap())
    }
}
