//! Requests and responses, free of any HTTP library.

use std::time::Duration;

use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Get,
    Post,
    Put,
    Delete,
}

impl Method {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "GET" => Some(Self::Get),
            "POST" => Some(Self::Post),
            "PUT" => Some(Self::Put),
            "DELETE" => Some(Self::Delete),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: Method,
    /// `projects/...`, `/v1/projects/...` or `/compute/v1/projects/...`, with any query.
    pub path: String,
    /// `null` for none.
    pub body: Value,
    pub token: Option<String>,
    /// The `X-Goog-User-Project` header.
    pub user_project: Option<String>,
}

impl Request {
    /// A request that carries [`crate::TOKEN`].
    pub fn new(method: Method, path: impl Into<String>, body: Value) -> Self {
        Self { method, path: path.into(), body, token: Some(crate::TOKEN.into()), user_project: None }
    }

    pub fn get(path: impl Into<String>) -> Self {
        Self::new(Method::Get, path, Value::Null)
    }

    pub fn post(path: impl Into<String>, body: Value) -> Self {
        Self::new(Method::Post, path, body)
    }

    pub fn put(path: impl Into<String>, body: Value) -> Self {
        Self::new(Method::Put, path, body)
    }

    pub fn delete(path: impl Into<String>) -> Self {
        Self::new(Method::Delete, path, Value::Null)
    }

    pub fn with_token(self, token: &str) -> Self {
        Self { token: Some(token.into()), ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub retry_after: Option<Duration>,
    pub body: Value,
    pub delivery: Delivery,
}

/// How a response crosses the wire. All but `Whole` come with an error status, for callers that have no wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    Whole,
    Dropped,
    Hung,
    Html,
    CutOff,
    /// A body of this many bytes.
    Oversized(usize),
}
