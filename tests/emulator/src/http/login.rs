//! Four ways to a token: a signed assertion, a user's refresh token, a federated exchange, and impersonation.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::{KeyPair as _, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use axum::response::Response;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Emulator, Shared, wire};
use crate::Grant;
use crate::error::{ApiError, Result, refuse_if};
use crate::json::Document;
use crate::schema::snake_case;

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";

#[derive(Default)]
pub(super) struct Logins {
    /// By email.
    accounts: BTreeMap<String, Grant>,
    public_keys: BTreeMap<String, Vec<Vec<u8>>>,
    /// By subject token.
    subjects: BTreeMap<String, Grant>,
    /// By refresh token.
    users: BTreeMap<String, Grant>,
    /// A principal, and an account that it may act as.
    impersonations: BTreeSet<(String, String)>,
    issued: usize,
}

impl Emulator {
    /// Creates or changes a service account, whose email is the grant's principal.
    pub fn add_service_account(&self, grant: Grant) {
        self.shared.logins().accounts.insert(grant.principal.clone(), grant);
    }

    /// Adds the account, and returns a new key file for it that logs in here.
    pub fn service_account_key(&self, grant: Grant) -> Value {
        let email = grant.principal.clone();
        self.add_service_account(grant);
        let key = KeyPair::generate(KeySize::Rsa2048).expect("an RSA key can be generated");
        self.shared.logins().public_keys.entry(email.clone()).or_default().push(key.public_key().as_ref().to_vec());
        let encoded = STANDARD.encode(key.as_der().expect("an RSA key has a PKCS#8 form").as_ref());
        let lines: Vec<_> = encoded.as_bytes().chunks(64).map(String::from_utf8_lossy).collect();
        json!({
            "type": "service_account",
            "project_id": email.split(['@', '.']).nth(1).unwrap_or("emulated"),
            "private_key": format!("-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----\n", lines.join("\n")),
            "client_email": email,
            "token_uri": format!("{}/token", self.url()),
        })
    }

    /// Returns a user's login file, as `gcloud auth application-default login` writes it, that logs in here.
    pub fn user_login(&self, grant: Grant) -> Value {
        let refresh_token = format!("emulated-refresh-{}", grant.principal);
        self.shared.logins().users.insert(refresh_token.clone(), grant);
        json!({
            "type": "authorized_user",
            "client_id": "emulated-client",
            "client_secret": "emulated-secret",
            "refresh_token": refresh_token,
            "token_uri": format!("{}/token", self.url()),
        })
    }

    /// Deletes an account with its keys, and ends its tokens.
    pub fn remove_service_account(&self, email: &str) {
        self.shared.logins().accounts.remove(email);
        self.shared.logins().public_keys.remove(email);
        self.gke().expire_tokens_of(email);
    }

    /// Lets `/v1/token` exchange a subject token for a token with this grant.
    pub fn add_subject_token(&self, subject_token: &str, grant: Grant) {
        self.shared.logins().subjects.insert(subject_token.into(), grant);
    }

    pub fn allow_impersonation(&self, principal: &str, account: &str) {
        self.shared.logins().impersonations.insert((principal.into(), account.into()));
    }

    pub fn tokens_issued(&self) -> usize {
        self.shared.logins().issued
    }
}

/// Answers a POST, if it is a login.
pub(super) fn answer(shared: &Shared, path: &str, token: Option<&str>, body: &[u8]) -> Option<Response> {
    if let Some(account) = path.strip_prefix("/v1/projects/-/serviceAccounts/") {
        let account = account.strip_suffix(":generateAccessToken")?.replace("%40", "@");
        return Some(wire::outcome(impersonate(shared, &account, token, &parameters(body))));
    }
    let form = parameters(body);
    let grant = match path {
        "/token" if form["grant_type"] == "refresh_token" => {
            let grant = shared.logins().users.get(form.text("refresh_token")).cloned();
            grant.ok_or_else(|| ApiError::invalid("Token has been expired or revoked."))
        }
        "/token" => check_assertion(shared, &form),
        "/v1/token" => check_subject(shared, &form),
        _ => return None,
    };
    Some(match grant {
        Ok(grant) => {
            let (token, lifetime) = issue(shared, grant);
            let mut body = json!({"access_token": token, "expires_in": lifetime.as_secs(), "token_type": "Bearer"});
            body.put(
                "issued_token_type",
                (path != "/token").then_some("urn:ietf:params:oauth:token-type:access_token"),
            );
            wire::json(200, &body)
        }
        Err(error) => wire::json(400, &json!({"error": "invalid_grant", "error_description": error.message})),
    })
}

/// Reads a form or its JSON equivalent.
fn parameters(body: &[u8]) -> Value {
    match serde_json::from_slice::<Value>(body) {
        Ok(sent) => sent.entries("").map(|(key, value)| (snake_case(key), value.clone())).collect(),
        Err(_) => form_urlencoded::parse(body).collect(),
    }
}

fn issue(shared: &Shared, grant: Grant) -> (String, Duration) {
    let lifetime = Duration::from_hours(1);
    let token = {
        let mut logins = shared.logins();
        logins.issued += 1;
        format!("emulated-access-{}", logins.issued)
    };
    shared.gke().add_token(&token, grant.until(Timestamp::now() + lifetime));
    (token, lifetime)
}

fn check_assertion(shared: &Shared, form: &Value) -> Result<Grant> {
    refuse_if!(form["grant_type"] != "urn:ietf:params:oauth:grant-type:jwt-bearer", "Invalid grant_type.");
    // gcp_auth pads its base64, which JWTs normally do not.
    let decode = |part: &str| URL_SAFE_NO_PAD.decode(part.trim_end_matches('=')).ok();
    let parse = |part| serde_json::from_slice::<Value>(&decode(part)?).ok();
    let parts = form.text("assertion").rsplit_once('.').and_then(|(signed, signature)| {
        let (header, claims) = signed.split_once('.')?;
        Some((signed, decode(signature)?, parse(header)?, parse(claims)?))
    });
    let (signed, signature, header, claims) = parts.ok_or_else(|| ApiError::invalid("Invalid JWT."))?;
    let logins = shared.logins();
    let grant =
        logins.accounts.get(claims.text("iss")).ok_or_else(|| ApiError::invalid("Invalid grant: account not found"))?;
    let verifies =
        |key| UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, key).verify(signed.as_bytes(), &signature).is_ok();
    let mut keys = logins.public_keys.get(&grant.principal).into_iter().flatten();
    refuse_if!(header["alg"] != "RS256" || !keys.any(verifies), "Invalid JWT Signature.");
    refuse_if!(claims["aud"] != format!("{}/token", shared.url), "Invalid JWT: wrong audience.");
    let now = Timestamp::now().as_second();
    refuse_if!(claims.number("exp") <= now || claims.number("iat") > now + 300, "Invalid JWT: outside its lifetime.");
    refuse_if!(!claims.text("scope").split(' ').any(|scope| scope == SCOPE), "Invalid JWT: the scope must be {SCOPE}.");
    Ok(grant.clone())
}

fn check_subject(shared: &Shared, form: &Value) -> Result<Grant> {
    refuse_if!(form["grant_type"] != "urn:ietf:params:oauth:grant-type:token-exchange", "Invalid grant_type.");
    for field in ["audience", "scope", "subject_token_type", "requested_token_type"] {
        refuse_if!(form.text(field).is_empty(), "Missing {field}.");
    }
    let grant = shared.logins().subjects.get(form.text("subject_token")).cloned();
    grant.ok_or_else(|| ApiError::invalid("The subject token is invalid."))
}

fn impersonate(shared: &Shared, account: &str, token: Option<&str>, body: &Value) -> Result<Value> {
    let caller = shared.gke().authenticate(token)?.principal.clone();
    refuse_if!(body.list("scope").is_empty(), "Scope required.");
    let grant = {
        let logins = shared.logins();
        logins.accounts.get(account).filter(|_| logins.impersonations.contains(&(caller, account.into()))).cloned()
    };
    let denied = "Permission 'iam.serviceAccounts.getAccessToken' denied on resource (or it may not exist).";
    let (token, lifetime) = issue(shared, grant.ok_or_else(|| ApiError::new(403, denied))?);
    Ok(json!({"accessToken": token, "expireTime": format!("{:.0}", Timestamp::now() + lifetime)}))
}
