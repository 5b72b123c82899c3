//! Reads an answer from Google, within a limit on its size.

use http_body_util::{BodyExt, Limited};
use jiff::{SignedDuration, Timestamp};
use reqwest::header;
use serde::de::DeserializeOwned;

use super::classify;
use crate::model::{Failure, FailureKind};

/// A project's largest list, of 1,000 clusters, is about a quarter of this.
const MAX_RESPONSE_BYTES: usize = 64 << 20;
const MAX_RETRY_AFTER: SignedDuration = SignedDuration::from_hours(1);

pub fn decode<T: DeserializeOwned>(body: &[u8]) -> Result<T, Failure> {
    // The parser's own message may quote the body, and that may hold a token.
    let fault = |error: serde_json::Error| {
        format!("the answer is not the JSON expected ({:?} error at byte {})", error.classify(), error.column())
    };
    serde_json::from_slice(body).map_err(|error| Failure::new(FailureKind::Transient, &fault(error)))
}

pub fn unreachable(error: reqwest::Error) -> Failure {
    Failure::new(
        FailureKind::Transient,
        &format!("no answer from Google: {:#}", anyhow::Error::from(error.without_url())),
    )
}

/// The whole body, or `None` if it is longer than `limit`.
pub async fn body_within(response: reqwest::Response, limit: usize) -> reqwest::Result<Option<Vec<u8>>> {
    match Limited::new(reqwest::Body::from(response), limit).collect().await {
        Ok(body) => Ok(Some(body.to_bytes().into())),
        Err(error) => error.downcast().map_or(Ok(None), |error| Err(*error)),
    }
}

/// The body of a success.
pub async fn read(response: reqwest::Response) -> Result<Vec<u8>, Failure> {
    let status = response.status();
    let retry_after =
        response.headers().get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()).and_then(|value| {
            let date = || jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok();
            value.parse().ok().map(SignedDuration::from_secs).or_else(|| Some(date()?.duration_since(Timestamp::now())))
        });
    let Some(body) = body_within(response, MAX_RESPONSE_BYTES).await.map_err(unreachable)? else {
        let message = format!("the answer is over the limit of {} MiB", MAX_RESPONSE_BYTES >> 20);
        return Err(Failure::new(FailureKind::Transient, &message));
    };
    if status.is_success() {
        return Ok(body);
    }
    let failure = classify(status.as_u16(), &serde_json::from_slice(&body).unwrap_or_default());
    Err(Failure { retry_after: retry_after.map(|wait| wait.clamp(SignedDuration::ZERO, MAX_RETRY_AFTER)), ..failure })
}
