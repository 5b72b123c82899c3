//! Logging in with a service account's key. `gcp_auth` signs, but its own HTTP client knows nothing of proxies.

use std::time::Duration;

use anyhow::Context;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
struct Issued {
    access_token: String,
    expires_in: u64,
}

/// Trades a signed assertion for a token, as in RFC 7523. Returns the token, and how long it lasts.
pub async fn log_in(key: &Value, scopes: &[&str]) -> anyhow::Result<(String, Duration)> {
    let account = gcp_auth::CustomServiceAccount::from_json(&key.to_string())?;
    let url = key["token_uri"].as_str().context("the key has no token_uri")?;
    let now = Timestamp::now().as_second();
    let header = json!({"alg": "RS256", "typ": "JWT"});
    let claims =
        json!({"iss": key["client_email"], "aud": url, "scope": scopes.join(" "), "iat": now, "exp": now + 3595});
    let unsigned = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let signature = BASE64_URL_SAFE_NO_PAD.encode(account.signer().sign(unsigned.as_bytes())?);
    let assertion = format!("{unsigned}.{signature}");

    let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).build()?;
    let form = [("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"), ("assertion", &assertion)];
    let response = http.post(url).form(&form).send().await?;
    let status = response.status();
    if !status.is_success() {
        let refusal: Value = response.json().await.unwrap_or_default();
        let cause = refusal["error_description"].as_str().or(refusal["error"].as_str());
        anyhow::bail!("the key was refused with {status}: {}", cause.unwrap_or("no reason given"));
    }
    let issued: Issued = response.json().await?;
    Ok((issued.access_token, Duration::from_secs(issued.expires_in)))
}
