//! Access tokens. None of them is ever logged.

use std::{path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Context, bail};
use futures::{FutureExt, future::BoxFuture};
use google_cloud_auth::credentials::{external_account, external_account_authorized_user, impersonated, user_account};
use jiff::Timestamp;
use reqwest::Url;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{sync::Mutex, time::Instant};

use super::{response, service_account};
use crate::model::{Failure, FailureKind};

/// Without the second, a cluster's RBAC sees a service account's number and not its address.
const SCOPES: [&str; 2] =
    ["https://www.googleapis.com/auth/cloud-platform", "https://www.googleapis.com/auth/userinfo.email"];
/// Neither library has a timeout of its own.
const LOGIN_TIMEOUT: Duration = Duration::from_secs(20);
/// The least time between two logins, after a failed one and after a refused token alike.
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
            .filter(|token| !token.is_empty());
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

    /// Has the next call log in again, since Google refused this token.
    pub(super) async fn discard(&self, token: &Arc<str>) {
        let mut state = self.state.lock().await;
        if let Some(login) = state.as_mut().filter(|login| login.outcome.as_ref() == Ok(token)) {
            login.renew_at = login.at + PAUSE;
        }
    }

    /// Whether a retry could get another token than the one that was just refused.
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

/// Starts afresh each time: the libraries' caches cannot be emptied after a refusal, and the file may be new.
async fn ambient() -> anyhow::Result<(String, Duration)> {
    let Some(path) = credentials_file() else { return token_of(&*gcp_auth::provider().await?).await };
    let text = std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let file: Value = serde_json::from_str(&text).with_context(|| format!("{} is not JSON", path.display()))?;
    // A file that cannot be used is an error. Going on to the next source would log in as someone else.
    let credentials = match file["type"].as_str().unwrap_or("service_account") {
        "service_account" => return service_account::log_in(&file, &SCOPES).await,
        "authorized_user" => user_account::Builder::new(file).build_access_token_credentials(),
        "external_account" => external_account::Builder::new(file).with_scopes(SCOPES).build_access_token_credentials(),
        "external_account_authorized_user" => {
            external_account_authorized_user::Builder::new(file).build_access_token_credentials()
        }
        "impersonated_service_account" => {
            impersonated::Builder::new(file).with_scopes(SCOPES).build_access_token_credentials()
        }
        other => bail!("{} holds credentials of the unsupported type {other:?}", path.display()),
    };
    let credentials = credentials.with_context(|| format!("cannot use {}", path.display()))?;
    // The library does not say how long its token lasts; Google allows no less than ten minutes.
    Ok((credentials.access_token().await?.token, Duration::from_mins(10)))
}

/// The file that the environment names, or else the one that `gcloud auth application-default login` has written.
fn credentials_file() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    variable("GOOGLE_APPLICATION_CREDENTIALS").or_else(|| {
        let gcloud = variable("CLOUDSDK_CONFIG").or_else(|| Some(variable("HOME")?.join(".config/gcloud")))?;
        Some(gcloud.join("application_default_credentials.json")).filter(|file| file.exists())
    })
}

async fn token_of(provider: &dyn gcp_auth::TokenProvider) -> anyhow::Result<(String, Duration)> {
    let token = provider.token(&SCOPES).await?;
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
        .json(&json!({"scope": SCOPES}))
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
