//! Responses as HTTP, whole or broken.

use std::io;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use serde_json::Value;

use crate::error::Result;
use crate::{ApiError, Delivery};

const JSON: &str = "application/json; charset=UTF-8";
static PADDING: [u8; 1 << 16] = [b' '; 1 << 16];

fn respond(status: u16, content_type: &'static str, body: impl Into<Body>) -> Response {
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    (status, [(header::CONTENT_TYPE, content_type)], body.into()).into_response()
}

pub(super) fn json(status: u16, body: &Value) -> Response {
    respond(status, JSON, serde_json::to_vec(body).unwrap_or_default())
}

pub(super) fn refusal(error: &ApiError) -> Response {
    json(error.code, &error.envelope(false, 0))
}

pub(super) fn outcome(outcome: Result<Value>) -> Response {
    outcome.map_or_else(|error| refusal(&error), |body| json(200, &body))
}

pub(super) async fn deliver(response: crate::Response) -> Response {
    let broken = || Err::<Bytes, _>(io::Error::other("injected fault"));
    match response.delivery {
        Delivery::Whole => {
            let mut whole = json(response.status, &response.body);
            if let Some(wait) = response.retry_after {
                whole.headers_mut().insert(header::RETRY_AFTER, wait.as_secs().into());
            }
            whole
        }
        Delivery::Hung => std::future::pending().await,
        Delivery::Html => respond(response.status, "text/html", "<html><body><h1>502 Bad Gateway</h1></body></html>"),
        // A body that fails at once closes the connection before the head is flushed.
        Delivery::Dropped => respond(200, JSON, Body::from_stream(stream::iter([broken()]))),
        Delivery::CutOff => {
            let end = stream::once(async move {
                tokio::time::sleep(Duration::from_millis(20)).await;
                broken()
            });
            respond(200, JSON, Body::from_stream(stream::iter([Ok(Bytes::from("{\"name\": \"op"))]).chain(end)))
        }
        Delivery::Oversized(bytes) => {
            let padding = bytes.saturating_sub(2);
            let chunk = move |sent: usize| Bytes::from_static(&PADDING[..PADDING.len().min(padding - sent)]);
            let chunks = (0..padding).step_by(PADDING.len()).map(chunk).chain([Bytes::from("{}")]);
            respond(200, JSON, Body::from_stream(stream::iter(chunks.map(Ok::<_, io::Error>))))
        }
    }
}
