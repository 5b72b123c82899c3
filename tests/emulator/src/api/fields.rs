//! The `fields=` parameter, which selects parts of an answer.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::error::{ApiError, Result};

/// The members to keep; none means all.
#[derive(Default)]
pub(crate) struct Selection(BTreeMap<String, Selection>);

const DEEPEST: usize = 32;

impl Selection {
    pub fn from_query(query: &str) -> Result<Self> {
        let mut selection = Self::default();
        if let Some((_, text)) = form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == "fields")
            && selection.read_list(&text, 0) != Some("")
        {
            return Err(ApiError::invalid(format!("Invalid field selection {text}")));
        }
        Ok(selection)
    }

    /// Reads `a,b/c,d(e,f)` and returns what follows it.
    fn read_list<'a>(&mut self, mut text: &'a str, depth: usize) -> Option<&'a str> {
        loop {
            text = self.read_item(text, depth)?;
            let Some(rest) = text.strip_prefix(',') else { return Some(text) };
            text = rest;
        }
    }

    fn read_item<'a>(&mut self, text: &'a str, depth: usize) -> Option<&'a str> {
        let (name, rest) = text.split_at(text.find([',', '(', ')', '/', '.']).unwrap_or(text.len()));
        if name.is_empty() || depth > DEEPEST {
            return None;
        }
        let inner = self.0.entry(name.trim().into()).or_default();
        match rest.split_at_checked(1) {
            Some(("(", list)) => inner.read_list(list, depth + 1)?.strip_prefix(')'),
            Some(("/" | ".", item)) => inner.read_item(item, depth + 1),
            _ => Some(rest),
        }
    }

    pub fn apply(&self, value: &mut Value) {
        match value {
            _ if self.0.is_empty() => {}
            Value::Array(items) => items.iter_mut().for_each(|item| self.apply(item)),
            Value::Object(map) => map
                .retain(|key, value| self.0.get(key).or(self.0.get("*")).inspect(|inner| inner.apply(value)).is_some()),
            _ => {}
        }
    }
}
