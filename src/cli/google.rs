//! The flags of every command that calls Google.

use std::time::Duration;

use jiff::SignedDuration;
use reqwest::Url;

use crate::{
    gke::{Client, Credentials, Endpoints},
    text,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Google")]
pub struct Google {
    /// GKE's API; /v1/… is appended
    #[arg(long, env = "GKE_OPERATOR_GKE_ENDPOINT", default_value = "https://container.googleapis.com", value_parser = endpoint)]
    gke_endpoint: Url,
    /// Compute's API; /compute/v1/… is appended
    #[arg(long, env = "GKE_OPERATOR_COMPUTE_ENDPOINT", default_value = "https://compute.googleapis.com", value_parser = endpoint)]
    compute_endpoint: Url,
    /// The project that calls are counted against, if not the credentials' own
    #[arg(long, env = "GKE_OPERATOR_QUOTA_PROJECT", value_parser = project)]
    quota_project: Option<String>,
    /// The longest that one call may take
    #[arg(long, env = "GKE_OPERATOR_REQUEST_TIMEOUT", default_value = "30s", value_parser = duration)]
    request_timeout: Duration,
}

impl Google {
    pub fn client(self) -> anyhow::Result<Client> {
        let Self { gke_endpoint: container, compute_endpoint: compute, quota_project, request_timeout: timeout } = self;
        Ok(Client::new(Endpoints { container, compute, quota_project, timeout }, Credentials::from_environment())?)
    }
}

pub fn endpoint(text: &str) -> Result<Url, &'static str> {
    let plain = |url: &Url| matches!(url.scheme(), "http" | "https") && url.query().or(url.fragment()).is_none();
    text.parse().ok().filter(plain).ok_or("must be an http or https URL with no query")
}

pub fn project(text: &str) -> Result<String, &'static str> {
    let plain = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-.:".contains(c));
    plain.then(|| text.to_owned()).ok_or("must be a project's id or number")
}

pub fn location(text: &str) -> Result<String, &'static str> {
    text::is_plain(text, "-").then(|| text.to_owned()).ok_or("must be a region or a zone, such as us-east4")
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let sensible = SignedDuration::from_millis(1)..=SignedDuration::from_hours(24 * 365);
    let parsed = text.parse().ok().filter(|duration| sensible.contains(duration));
    parsed
        .map(SignedDuration::unsigned_abs)
        .ok_or("must be a duration such as 30s or 10m, above zero and at most a year")
}
