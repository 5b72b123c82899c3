//! Access tokens. None of them is ever logged.

use std::{sync::Arc, time::Duration};

use anyhow::Context;
use futures::{FutureExt, future::BoxFuture};
use google_cloud_auth::credentials::external_account;
use jiff::Timestamp;
use reqwest::Url;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{sync::Mutex, time::Instant};

use super::response;
use crate::{api::memory::FailureKind, model::Failure};

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
/// Neither library has a timeout of its own.
const LOGIN_TIMEOUT: Duration = Duration::from_secs(20);
/// How long a failed login stands, and how old a token must be for a refusal to be worth another.
const PAUSE: Duration = Duration::from_secs(1);

pub struct Credentials {
    source: Source,
    state: Mutex<Option<Login>>,
}

enum Source {
    Fixed(String),
    /// Whatever the environment offers.
    Ambient,
    Impersonated {
        by: Arc<Credentials>,
        http: reqwest::Client,
        url: String,
    },
}

struct Login {
    outcome: Result<Arc<str>, Failure>,
    at: Instant,
    renew_at: Instant,
}

impl Credentials {
    /// Logs in only when a token is first needed, so that missing credentials are a condition and not a crash.
    pub fn from_environment() -> Self {
        let fixed = std::env::var("GOOGLE_OAUTH_ACCESS_TOKEN")
            .ok()
            .map(|token| token.trim().to_owned())
            .filter(|it| !it.is_empty());
        Self { source: fixed.map_or(Source::Ambient, Source::Fixed), state: Mutex::default() }
    }

    pub(super) fn impersonating(by: Arc<Self>, http: reqwest::Client, iam: &Url, account: &str) -> Self {
        let url = format!(
            "{}/v1/projects/-/serviceAccounts/{account}:generateAccessToken",
            iam.as_str().trim_end_matches('/')
        );
        Self { source: Source::Impersonated { by, http, url }, state: Mutex::default() }
    }

    pub(super) fn token(&self) -> BoxFuture<'_, Result<Arc<str>, Failure>> {
        async move {
            let mut state = self.state.lock().await;
            if let Some(login) = state.as_ref().filter(|login| Instant::now() < login.renew_at) {
                return login.outcome.clone();
            }
            let timeout = Failure::new(FailureKind::Unauthenticated, "cannot log in to Google: timed out");
            let outcome = tokio::time::timeout(LOGIN_TIMEOUT, self.log_in()).await.unwrap_or(Err(timeout));
            let at = Instant::now();
            let renew_at = at + outcome.as_ref().map_or(PAUSE, |(_, lifetime)| lifetime.mul_f64(0.8).max(PAUSE));
            state.insert(Login { outcome: outcome.map(|(token, _)| token.into()), at, renew_at }).outcome.clone()
        }
        .boxed()
    }

    /// Google refused this token.
    pub(super) async fn discard(&self, token: &Arc<str>) {
        let mut state = self.state.lock().await;
        if let Some(login) = state.as_mut().filter(|login| login.outcome.as_ref() == Ok(token)) {
            login.renew_at = login.at + PAUSE;
        }
    }

    /// Whether the next token may be another one than the last refused.
    pub(super) async fn may_renew(&self) -> bool {
        let due = |login: &Login| {
            login.outcome.is_ok() && (Instant::now() >= login.renew_at || login.renew_at > login.at + PAUSE)
        };
        !matches!(self.source, Source::Fixed(_)) && self.state.lock().await.as_ref().is_some_and(due)
    }

    /// A token, and how long it lasts.
    async fn log_in(&self) -> Result<(String, Duration), Failure> {
        match &self.source {
            Source::Fixed(token) => Ok((token.clone(), Duration::from_hours(1))),
            Source::Ambient => ambient().await.map_err(|error| {
                Failure::new(FailureKind::Unauthenticated, &format!("cannot log in to Google: {error:#}"))
            }),
            Source::Impersonated { by, http, url } => impersonate(by, http, url).await.map_err(|failure| {
                // A 404 here is about the service account, and must never read as a missing cluster.
                let kind =
                    if failure.kind.stall_after().is_some() { FailureKind::Unauthenticated } else { failure.kind };
                Failure::new(kind, &format!("cannot impersonate the tenant's service account: {failure}"))
            }),
        }
    }
}

/// Starts afresh each time: the libraries' caches cannot be emptied after a refusal, and the key file may be new.
async fn ambient() -> anyhow::Result<(String, Duration)> {
    if let Some(path) = std::env::var_os("GOOGLE_APPLICATION_CREDENTIALS") {
        let file = std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let file: Value = serde_json::from_slice(&file).with_context(|| format!("{} is not JSON", path.display()))?;
        if file["type"] == "external_account" {
            let credentials =
                external_account::Builder::new(file).with_scopes([SCOPE]).build_access_token_credentials()?;
            // The library does not say how long its token lasts; Google allows no less than ten minutes.
            return Ok((credentials.access_token().await?.token, Duration::from_mins(10)));
        }
    }
    let token = gcp_auth::provider().await?.token(&[SCOPE]).await?;
    Ok((token.as_str().to_owned(), seconds_until(token.expires_at().as_second())))
}

async fn impersonate(by: &Credentials, http: &reqwest::Client, url: &str) -> Result<(String, Duration), Failure> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Issued {
        access_token: String,
        expire_time: Timestamp,
    }
    let token = by.token().await?;
    let response = http
        .post(url)
        .bearer_auth(&token)
        .json(&json!({"scope": [SCOPE]}))
        .send()
        .await
        .map_err(response::unreachable)?;
    if response.status() == 401 {
        by.discard(&token).await;
    }
    let issued: Issued = response::decode(&response::read(response).await?)?;
    Ok((issued.access_token, seconds_until(issued.expire_time.as_second())))
}

fn seconds_until(second: i64) -> Duration {
    Duration::from_secs((second - Timestamp::now().as_second()).try_into().unwrap_or(0))
}
