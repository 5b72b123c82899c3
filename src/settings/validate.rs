//! Checks a spec's settings against the schema, and writes each value the way that GKE does.

use serde_json::Value;

use super::{
    HALT_LABEL, OWNER_LABEL, Object,
    compare::{integer, is_empty, seconds},
    display::{display, excerpt},
    mirrors, path,
    rule::Compare,
    schema::{Collection, Field, Type},
    tree::{Children, Kind},
};
use crate::text;

/// A field of a spec, and what is wrong with it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("spec.{path}: {problem}")]
pub struct Invalid {
    /// Dotted, with list positions in brackets.
    pub path: String,
    pub problem: String,
}

impl Invalid {
    pub fn new(path: impl Into<String>, problem: impl std::fmt::Display) -> Self {
        Self { path: path.into(), problem: problem.to_string() }
    }
}

/// The settings with nulls dropped, 64-bit numbers as strings, and channels and image types in upper case.
pub fn validate(kind: Kind, spec: &Object) -> Result<Object, Invalid> {
    let mut settings = message(kind.fields(), spec, "")?;
    for mirror in mirrors::of(kind) {
        let (alias, source) = (path::get(&settings, mirror.alias), path::get(&settings, mirror.source));
        if alias.is_null() || source.is_null() {
            continue;
        }
        if mirror.exclusive || display(alias) != display(source) {
            let problem = format!("is another name for {}: set only one of them", mirror.source);
            return Err(Invalid::new(mirror.alias, problem));
        }
        path::remove(&mut settings, mirror.alias);
    }
    // Each of the two rewrites the other, so a spec with both might never be met.
    for (service, components) in mirrors::LEGACY_SERVICES {
        if !path::text(&settings, service).is_empty() && !path::get(&settings, components).is_null() {
            return Err(Invalid::new(service, format!("cannot be set together with {components}")));
        }
    }
    if let Some(ours) =
        [OWNER_LABEL, HALT_LABEL].iter().find(|key| !path::get(&settings, "resourceLabels")[key].is_null())
    {
        return Err(Invalid::new(format!("resourceLabels.{ours}"), "is set by the operator"));
    }
    Ok(settings)
}

fn message(fields: &Children, object: &Object, prefix: &str) -> Result<Object, Invalid> {
    let mut checked = Object::new();
    for (name, value) in object.iter().filter(|(_, value)| !value.is_null()) {
        let node = fields.get(name.as_str()).ok_or_else(|| Invalid::new(format!("{prefix}{name}"), "unknown field"))?;
        let value = match value {
            Value::Object(inner) if !node.is_leaf() => {
                message(&node.children, inner, &format!("{}.", node.path))?.into()
            }
            Value::String(name) if matches!(node.traits.compare, Compare::AnyCase) || node.path == CHANNEL => {
                leaf(node.field, &name.to_ascii_uppercase().into(), &node.path)?
            }
            _ => leaf(node.field, value, &node.path)?,
        };
        checked.insert(name.clone(), value);
    }
    Ok(checked)
}

/// The one enum that is accepted in any letter case.
pub const CHANNEL: &str = "releaseChannel.channel";

fn leaf(field: &Field, value: &Value, path: &str) -> Result<Value, Invalid> {
    match (field.collection, value) {
        (None, _) => item(field, value, path),
        (Some(Collection::List), Value::Array(items)) => {
            items.iter().enumerate().map(|(index, value)| item(field, value, &format!("{path}[{index}]"))).collect()
        }
        (Some(Collection::Map), Value::Object(entries)) => {
            let entries = entries.iter().filter(|(_, value)| !value.is_null());
            let entry = |(key, value): (&String, _)| Ok((key.clone(), item(field, value, &format!("{path}.{key}"))?));
            entries.map(entry).collect::<Result<Object, _>>().map(Value::from)
        }
        (Some(Collection::List), _) => Err(Invalid::new(path, "must be a list")),
        (Some(Collection::Map), _) => Err(Invalid::new(path, "must be a map")),
    }
}

fn item(field: &Field, value: &Value, path: &str) -> Result<Value, Invalid> {
    let text = value.as_str();
    let (fits, expected) = match field.kind {
        Type::Message => return nested(field, value, path),
        Type::Int64 => match integer(value) {
            Some(number) => return Ok(number.to_string().into()),
            None => (false, "a whole number".to_owned()),
        },
        Type::Enum if !text.is_some_and(|name| field.values.contains(&name)) => {
            (false, format!("one of {}", text::list(&field.values)))
        }
        Type::Any | Type::Enum => return Ok(value.clone()),
        Type::Boolean => (value.is_boolean(), "true or false".to_owned()),
        Type::Int32 => (value.as_i64().is_some_and(|n| i32::try_from(n).is_ok()), "a 32-bit whole number".to_owned()),
        Type::Float => (value.is_number(), "a number".to_owned()),
        Type::String => (text.is_some(), "a string (put it in quotes)".to_owned()),
        Type::Duration => (text.and_then(seconds).is_some(), "a number of seconds, such as \"3600s\"".to_owned()),
        Type::Datetime => (
            text.is_some_and(|text| text.parse::<jiff::Timestamp>().is_ok()),
            "a time such as \"2030-01-31T22:00:00Z\"".to_owned(),
        ),
    };
    if fits {
        return Ok(value.clone());
    }
    let found = match value {
        // Wherever in that list the mistake is, the value may be a header.
        _ if path.contains(".registryHosts[") && !value.is_boolean() => {
            return Err(Invalid::new(path, format!("must be {expected}")));
        }
        Value::String(text) if is_meant_unquoted(field, text) => format!("the text {value} (remove the quotes)"),
        _ if is_empty(field, value) => value.to_string(),
        _ => excerpt(value, 80),
    };
    Err(Invalid::new(path, format!("must be {expected}, not {found}")))
}

fn is_meant_unquoted(field: &Field, text: &str) -> bool {
    match field.kind {
        Type::Boolean => text.parse::<bool>().is_ok(),
        Type::Int32 => text.parse::<i32>().is_ok(),
        Type::Float => text.len() <= 80 && text.parse::<f64>().is_ok_and(f64::is_finite),
        _ => false,
    }
}

fn nested(field: &Field, value: &Value, path: &str) -> Result<Value, Invalid> {
    let object = value.as_object().ok_or_else(|| Invalid::new(path, "must be an object"))?;
    let entry = |(name, value): (&String, _)| {
        let inner = field.fields().get(name.as_str()).filter(|inner| !inner.output_only);
        // In a header, what stands in place of a field's name may be its value.
        if inner.is_none() && path.contains(".header[") {
            return Err(Invalid::new(path, "must be a key and a list of values"));
        }
        let path = format!("{path}.{name}");
        Ok((name.clone(), leaf(inner.ok_or_else(|| Invalid::new(&path, "unknown field"))?, value, &path)?))
    };
    object.iter().filter(|(_, value)| !value.is_null()).map(entry).collect::<Result<Object, _>>().map(Value::from)
}
