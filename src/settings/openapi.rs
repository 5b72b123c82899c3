//! GKE's settings as part of a CRD's schema.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Object, descriptions,
    schema::{Collection, Field, Type},
    tree::{Children, Kind, Node},
    validate::CHANNEL,
};
use crate::text;

macro_rules! settings_type {
    ($(#[$doc:meta])* $name:ident, $kind:expr) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub Object);

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({"type": "object", "properties": properties($kind, $kind.fields())})
            }
        }
    };
}

settings_type!(
    /// The settable fields of GKE's Cluster, under their REST names.
    ClusterSettings,
    Kind::Cluster
);
settings_type!(
    /// The settable fields of GKE's NodePool, under their REST names.
    PoolSettings,
    Kind::Pool
);

fn properties(kind: Kind, fields: &'static Children) -> Object {
    let property = |node: &'static Node| {
        let mut schema = if node.path == CHANNEL {
            any_case(node.field)
        } else if node.is_leaf() {
            leaf(node.field, descriptions::behaviour(node))
        } else {
            json!({"type": "object", "properties": properties(kind, &node.children)})
        };
        schema["description"] = descriptions::describe(kind, node).into();
        schema
    };
    fields.iter().map(|(name, node)| ((*name).to_owned(), property(node))).collect()
}

fn any_case(field: &Field) -> Value {
    let rule = format!("self.upperAscii() in {}", json!(field.values));
    let message = format!("must be one of {}, in any letter case", text::list(&field.values));
    json!({"type": "string", "maxLength": 32, "x-kubernetes-validations": [{"rule": rule, "message": message}]})
}

fn leaf(field: &Field, behaviour: &str) -> Value {
    let item = match field.kind {
        Type::Message => {
            let property = |inner| {
                let mut schema = leaf(inner, behaviour);
                schema["description"] = behaviour.into();
                schema
            };
            let settable = field.fields().iter().filter(|(_, inner)| !inner.output_only);
            let properties: Object = settable.map(|(name, inner)| ((*name).to_owned(), property(inner))).collect();
            json!({"type": "object", "properties": properties})
        }
        Type::Any => json!({"x-kubernetes-preserve-unknown-fields": true}),
        Type::Boolean => json!({"type": "boolean"}),
        Type::Datetime => json!({"type": "string", "format": "date-time"}),
        Type::Duration => json!({"type": "string", "pattern": r"^[0-9]+(\.[0-9]{1,9})?s$"}),
        Type::Enum => json!({"type": "string", "enum": field.values}),
        Type::Float => json!({"type": "number"}),
        Type::Int32 => json!({"type": "integer", "format": "int32"}),
        Type::Int64 => json!({"x-kubernetes-int-or-string": true, "pattern": "^-?[0-9]+$"}),
        Type::String => json!({"type": "string"}),
    };
    match field.collection {
        None => item,
        Some(Collection::List) => json!({"type": "array", "items": item}),
        // Server-side apply turns a granular map that loses its last key into a null, which it then refuses.
        Some(Collection::Map) => {
            json!({"type": "object", "additionalProperties": item, "x-kubernetes-map-type": "atomic"})
        }
    }
}
