//! GKE's schema applied to JSON: what it accepts on the way in, and what it drops on the way out.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::{Map, Value};

use crate::error::{ApiError, Result};
use crate::json::{self, Document};

struct Field {
    kind: String,
    message: String,
    values: Vec<String>,
    collection: String,
    output_only: bool,
}

type Message = BTreeMap<String, Field>;

static MESSAGES: LazyLock<BTreeMap<String, Message>> = LazyLock::new(|| {
    let schema: Value =
        serde_json::from_str(include_str!("../../../src/settings/schema.json")).expect("the schema is JSON");
    let field = |(name, field): (&String, &Value)| {
        let parsed = Field {
            kind: field.text("type").into(),
            message: field.text("message").into(),
            values: field.strings("values"),
            collection: field.text("collection").into(),
            // The schema marks `nodePoolAutoConfig.linuxNodeConfig`, yet clients set it at creation.
            output_only: field.flag("outputOnly") && name != "linuxNodeConfig",
        };
        (name.clone(), parsed)
    };
    schema.entries("messages").map(|(name, fields)| (name.clone(), fields.entries("").map(field).collect())).collect()
});

/// Checks a request body and brings it to canonical form, without nulls and output-only fields.
pub(crate) fn accept(message: &str, body: &Value, future_names: &[String]) -> Result<Value> {
    if body.is_null() {
        return Ok(Map::new().into());
    }
    Reader { future_names, path: Vec::new() }.message(message, body)
}

struct Reader<'a> {
    future_names: &'a [String],
    path: Vec<&'a str>,
}

impl<'a> Reader<'a> {
    fn message(&mut self, name: &str, value: &'a Value) -> Result<Value> {
        let Value::Object(sent) = value else { return Err(self.bad_value(name, value)) };
        let fields = &MESSAGES[name];
        let mut accepted = Map::new();
        for (key, value) in sent {
            let known = fields.get_key_value(key).or_else(|| fields.iter().find(|(name, _)| snake_case(name) == *key));
            match known {
                Some(_) if value.is_null() => {}
                Some((name, field)) => {
                    self.path.push(key);
                    let value = self.field(field, value)?;
                    self.path.pop();
                    if !field.output_only {
                        accepted.insert(name.clone(), value);
                    }
                }
                None if self.future_names.contains(key) => drop(accepted.insert(key.clone(), value.clone())),
                None => {
                    let place = if self.path.is_empty() { String::new() } else { format!(" at '{}'", self.place()) };
                    return Err(ApiError::invalid(format!(
                        "Invalid JSON payload received. Unknown name \"{key}\"{place}: Cannot find field."
                    )));
                }
            }
        }
        Ok(accepted.into())
    }

    fn field(&mut self, field: &Field, value: &'a Value) -> Result<Value> {
        match (field.collection.as_str(), value) {
            ("", _) => self.single(field, value),
            ("list", Value::Array(items)) => items.iter().map(|item| self.single(field, item)).collect(),
            ("map", Value::Object(map)) => map.iter().map(|(key, item)| Ok((key, self.single(field, item)?))).collect(),
            (collection, _) => Err(self.bad_value(collection, value)),
        }
    }

    fn single(&mut self, field: &Field, value: &'a Value) -> Result<Value> {
        let text = value.as_str();
        let keep_if = |valid: bool| valid.then(|| value.clone());
        let accepted = match field.kind.as_str() {
            "message" => return self.message(&field.message, value),
            "boolean" => keep_if(value.is_boolean()),
            "string" => keep_if(value.is_string()),
            "int32" => json::integer(value).and_then(|number| i32::try_from(number).ok()).map(Value::from),
            "int64" => json::integer(value).map(|number| number.to_string().into()),
            "double" | "float" => keep_if(value.is_number()),
            "duration" => text.and_then(json::duration).map(|time| format!("{}s", time.as_secs_f64()).into()),
            "datetime" => text.and_then(|text| text.parse::<jiff::Timestamp>().ok()).map(|at| at.to_string().into()),
            "enum" if text == Some("") => field.values.first().map(|unspecified| unspecified.as_str().into()),
            "enum" => keep_if(field.values.iter().chain(self.future_names).any(|known| Some(known.as_str()) == text)),
            _ => keep_if(true),
        };
        accepted.ok_or_else(|| self.bad_value(&field.kind, value))
    }

    fn place(&self) -> String {
        snake_case(&self.path.join("."))
    }

    fn bad_value(&self, expected: &str, value: &Value) -> ApiError {
        ApiError::invalid(format!("Invalid value at '{}' (TYPE_{}), {value}", self.place(), expected.to_uppercase()))
    }
}

pub(crate) fn snake_case(name: &str) -> String {
    name.chars()
        .flat_map(|c| c.is_ascii_uppercase().then_some('_').into_iter().chain([c.to_ascii_lowercase()]))
        .collect()
}

/// Drops false, 0, "" and empty collections, as GKE does when it answers. Unknown fields stay.
pub(crate) fn prune(message: &str, value: &mut Value) {
    let (Some(fields), Value::Object(map)) = (MESSAGES.get(message), value) else { return };
    map.retain(|name, value| {
        let Some(field) = fields.get(name) else { return !value.is_null() };
        match (field.collection.as_str(), value) {
            ("map", Value::Object(entries)) => {
                entries.values_mut().for_each(|entry| prune(&field.message, entry));
                !entries.is_empty()
            }
            (_, Value::Array(items)) => {
                for item in items.iter_mut() {
                    prune(&field.message, item);
                }
                !items.is_empty()
            }
            (_, value @ Value::Object(_)) => {
                prune(&field.message, value);
                true
            }
            (_, Value::Bool(on)) => *on || echoes_default(message, name),
            (_, Value::String(text)) if field.kind == "int64" => text != "0",
            (_, Value::String(text)) if field.kind == "enum" => {
                !(text.ends_with("UNSPECIFIED") || text == "NO_UPGRADES") || echoes_default(message, name)
            }
            (_, value) => !json::is_unset(value),
        }
    });
}

fn echoes_default(message: &str, field: &str) -> bool {
    matches!(
        (message, field),
        ("DNSEndpointConfig", _)
            | ("IPEndpointsConfig", "enabled" | "enablePublicEndpoint")
            | ("MasterAuthorizedNetworksConfig", "gcpPublicCidrsAccessEnabled")
            | ("SwapConfig", "enabled")
            // CFS quota is on by default, so off could not be told from unset.
            | ("NodeKubeletConfig", "cpuCfsQuota" | "insecureKubeletReadonlyPortEnabled")
            | ("SecurityPostureConfig", "vulnerabilityMode")
    )
}
