//! Dotted paths into JSON documents. `null` stands for absent throughout.

use serde_json::{Map, Value};

/// A value to put at a path; `null` removes what is there.
pub(crate) type Edit = (String, Value);

pub(crate) trait Document {
    fn at(&self, path: &str) -> &Value;
    fn put(&mut self, path: &str, value: impl Into<Value>);
    fn pull(&mut self, path: &str) -> Value;

    fn has(&self, path: &str) -> bool {
        !self.at(path).is_null()
    }

    fn text(&self, path: &str) -> &str {
        self.at(path).as_str().unwrap_or_default()
    }

    fn flag(&self, path: &str) -> bool {
        self.at(path).as_bool().unwrap_or_default()
    }

    /// Reads an int32 or an int64 string.
    fn number(&self, path: &str) -> i64 {
        integer(self.at(path)).unwrap_or_default()
    }

    fn list(&self, path: &str) -> &[Value] {
        self.at(path).as_array().map_or(&[], Vec::as_slice)
    }

    fn strings(&self, path: &str) -> Vec<String> {
        self.list(path).iter().filter_map(Value::as_str).map(str::to_owned).collect()
    }

    fn entries(&self, path: &str) -> impl Iterator<Item = (&String, &Value)> {
        self.at(path).as_object().into_iter().flatten()
    }

    fn put_if_unset(&mut self, path: &str, value: impl Into<Value>) {
        if is_unset(self.at(path)) {
            self.put(path, value);
        }
    }
}

impl Document for Value {
    fn at(&self, path: &str) -> &Value {
        path.split_terminator('.').fold(self, |value, key| &value[key])
    }

    fn put(&mut self, path: &str, value: impl Into<Value>) {
        match value.into() {
            Value::Null => drop(self.pull(path)),
            value => *path.split('.').fold(self, |parent, key| &mut parent[key]) = value,
        }
    }

    fn pull(&mut self, path: &str) -> Value {
        let (parents, last) = path.rsplit_once('.').unwrap_or(("", path));
        let parent = parents.split_terminator('.').try_fold(self, |value, key| value.get_mut(key));
        parent.and_then(Value::as_object_mut).and_then(|map| map.remove(last)).unwrap_or_default()
    }
}

pub(crate) fn integer(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}

/// Whether protobuf cannot tell the value from an absent one. Booleans are left to the caller.
pub(crate) fn is_unset(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty() || text.ends_with("_UNSPECIFIED"),
        Value::Array(items) => items.is_empty(),
        Value::Bool(_) | Value::Object(_) => false,
    }
}

/// Messages that, once sent, take no defaults: what they omit is off.
const TAKEN_AS_SENT: [&str; 10] = [
    "componentConfig",
    "dnsCacheConfig",
    "gcePersistentDiskCsiDriverConfig",
    "kubernetesDashboard",
    "managedPrometheusConfig",
    "management",
    "networkPolicyConfig",
    "shieldedInstanceConfig",
    "shieldedNodes",
    "upgradeSettings",
];

pub(crate) fn fill(target: &mut Value, defaults: &Value) {
    for (key, default) in defaults.entries("") {
        let slot = &mut target[key];
        if is_unset(slot) {
            slot.clone_from(default);
        } else if slot.is_object() && !TAKEN_AS_SENT.contains(&key.as_str()) {
            fill(slot, default);
        }
    }
}

/// A JSON merge patch.
pub(crate) fn merge(target: &mut Value, patch: &Value) {
    let Value::Object(patch) = patch else { return target.clone_from(patch) };
    if !target.is_object() {
        *target = Map::new().into();
    }
    for (key, value) in patch {
        match (value, &mut *target) {
            (Value::Null, Value::Object(map)) => drop(map.remove(key)),
            _ => merge(&mut target[key], value),
        }
    }
}

/// Reads a protobuf duration such as `"1.5s"`.
pub(crate) fn duration(text: &str) -> Option<std::time::Duration> {
    // The upper bound is protobuf's.
    let seconds = text.strip_suffix('s')?.parse().ok().filter(|seconds| *seconds <= 315_576_000_000.0)?;
    std::time::Duration::try_from_secs_f64(seconds).ok()
}
