//! Statuses as they are stored, which another release may have written.
//!
//! One value that cannot be decoded must cost only itself: the rest of the memory may be all that tells a cluster that
//! has vanished from one that is still to be created.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::{
    memory::Memory,
    {GkeClusterStatus, GkeNodePoolStatus},
};

impl GkeClusterStatus {
    pub(crate) fn from_stored(text: &str) -> Option<Self> {
        let (mut status, mut undecoded) = decode::<Self>(text)?;
        // All else in a status is worked out anew by each reconcile.
        undecoded
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|field, _| ["memory", "history"].contains(&&**field)));
        status.memory.undecoded = undecoded;
        Some(status)
    }

    /// The memory, with the parts of it that are stored where users read them.
    pub(crate) fn whole_memory(&self) -> Memory {
        let mut memory = Memory { history: self.history.clone(), ..self.memory.clone() };
        memory.preflight.iter_mut().for_each(|record| record.findings.clone_from(&self.findings));
        memory
    }

    /// The reverse of `whole_memory`.
    pub(crate) fn with_memory(self, mut memory: Memory) -> Self {
        let findings = memory.preflight.as_mut().map(|record| std::mem::take(&mut record.findings));
        Self { findings: findings.unwrap_or_default(), history: std::mem::take(&mut memory.history), memory, ..self }
    }

    pub(crate) fn to_stored(&self) -> Value {
        let mut stored = json!(self);
        put_back(&mut stored, &self.memory.undecoded);
        stored
    }
}

impl GkeNodePoolStatus {
    pub(crate) fn from_stored(text: &str) -> Option<Self> {
        Some(decode(text)?.0)
    }
}

/// As much as can be decoded, and the rest.
fn decode<T: DeserializeOwned>(text: &str) -> Option<(T, Value)> {
    if let Ok(whole) = serde_json::from_str(text) {
        return Some((whole, Value::Null));
    }
    let mut stored: Value = serde_json::from_str::<Map<_, _>>(text).ok()?.into();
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
fn put_back(ours: &mut Value, undecoded: &Value) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_later_release_wrote_costs_nothing_else_and_is_written_back() {
        let attempt = |action| json!({"action": action, "summary": "", "impact": "None", "parts": [], "context": "", "state": "Failed", "since": "2030-01-01T00:00:00Z"});
        let memory = json!({
            "clusterId": "id-1", "attempts": [attempt("UpdatePool"), attempt("Teleport")], "baseline": {"web": 3},
            "problems": {"a/": "2030-01-01T00:00:00Z", "b/": {"since": 1}}, "claimed": "partly",
        });
        let plan = json!({"id": "p1", "steps": [{"action": "Teleport", "target": "", "impact": "None"}]});
        let stored = json!({"channel": "REGULAR", "history": [1], "memory": memory, "plan": plan});

        let status = GkeClusterStatus::from_stored(&stored.to_string()).unwrap();
        assert_eq!(status.memory.cluster_id.as_deref(), Some("id-1"));
        assert_eq!((status.memory.attempts.len(), status.memory.problems.len()), (1, 1));
        assert_eq!(status.to_stored(), json!({"channel": "REGULAR", "history": [1], "memory": memory}));
    }
}
