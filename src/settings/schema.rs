//! The names and types of GKE's messages, from `schema.json`.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::Deserialize;

pub type Message = BTreeMap<&'static str, Field>;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Field {
    #[serde(rename = "type")]
    pub kind: Type,
    /// The name of the message, for [`Type::Message`].
    #[serde(default)]
    pub message: &'static str,
    /// An enum's values. GKE leaves the first out of its answers.
    #[serde(default)]
    pub values: Vec<&'static str>,
    pub collection: Option<Collection>,
    #[serde(default)]
    pub output_only: bool,
    #[serde(default)]
    pub deprecated: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    Any,
    Boolean,
    Datetime,
    #[serde(alias = "double")]
    Float,
    Duration,
    Enum,
    Int32,
    Int64,
    Message,
    String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Collection {
    List,
    Map,
}

impl Field {
    /// The fields of this field's message; none for a scalar.
    pub fn fields(&self) -> &'static Message {
        message(self.message)
    }
}

pub fn message(name: &str) -> &'static Message {
    #[derive(Deserialize)]
    #[serde(bound(deserialize = "'de: 'static"))]
    struct Schema {
        messages: BTreeMap<&'static str, Message>,
    }
    static SCHEMA: LazyLock<Schema> =
        LazyLock::new(|| serde_json::from_str(include_str!("schema.json")).expect("schema.json is generated"));
    static SCALAR: Message = Message::new();
    SCHEMA.messages.get(name).unwrap_or(&SCALAR)
}
