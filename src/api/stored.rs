//! Statuses as they are stored, which another release may have written.
//!
//! One value that cannot be decoded must cost only itself: the rest of the memory may be all that tells a cluster that
//! has vanished from one that is still to be created.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::{GkeClusterStatus, GkeNodePoolStatus};

impl GkeClusterStatus {
    pub(crate) fn from_stored(text: &str) -> Option<Self> {
        let (status, mut undecoded) = decode::<Self>(text)?;
        // All else in a status is worked out anew by each reconcile.
        Some(Self { undecoded_history: undecoded["history"].take(), ..status })
    }

    pub(crate) fn to_stored(&self) -> Value {
        let mut stored = json!(self);
        if !self.undecoded_history.is_null() {
            put_back(&mut stored["history"], &self.undecoded_history);
        }
        stored
    }
}

impl GkeNodePoolStatus {
    pub(crate) fn from_stored(text: &str) -> Option<Self> {
        Some(decode(text)?.0)
    }
}

fn decode<T: DeserializeOwned>(text: &str) -> Option<(T, Value)> {
    match serde_json::from_str(text) {
        Ok(whole) => Some((whole, Value::Null)),
        Err(_) => decode_leniently(&serde_json::from_str(text).ok()?),
    }
}

/// As much as can be decoded, and the rest.
pub fn decode_leniently<T: DeserializeOwned>(stored: &Value) -> Option<(T, Value)> {
    if let Ok(whole) = T::deserialize(stored) {
        return Some((whole, Value::Null));
    }
    let mut stored = Value::from(stored.as_object()?.clone());
    let undecoded = take_out(&mut stored, &|value| serde_json::from_value::<T>(value).is_ok());
    Some((serde_json::from_value(stored).ok()?, undecoded))
}

/// Removes the fields and list items of `value` that do not decode by themselves, and returns them.
fn take_out(value: &mut Value, decodes: &dyn Fn(Value) -> bool) -> Value {
    match value {
        Value::Array(items) => items.extract_if(.., |item| !decodes(json!([item]))).collect(),
        Value::Object(fields) => {
            let mut taken = Map::new();
            fields.retain(|key, field| {
                let decodes = |field: Value| decodes(json!({key: field}));
                if decodes(field.clone()) {
                    return true;
                }
                let is_collection =
                    (field.is_array() && decodes(json!([]))) || (field.is_object() && decodes(json!({})));
                taken.insert(key.clone(), if is_collection { take_out(field, &decodes) } else { field.take() });
                is_collection
            });
            taken.into()
        }
        _ => Value::Null,
    }
}

/// Where both have a value, ours is the later one.
pub fn put_back(ours: &mut Value, undecoded: &Value) {
    match (ours, undecoded) {
        (Value::Array(ours), Value::Array(items)) => ours.extend(items.iter().cloned()),
        (Value::Object(ours), Value::Object(fields)) => {
            for (key, field) in fields {
                put_back(ours.entry(key).or_insert(Value::Null), field);
            }
        }
        (ours @ Value::Null, _) => ours.clone_from(undecoded),
        _ => {}
    }
}
