use std::time::Duration;

use gcp_auth::{CustomServiceAccount, TokenProvider};
use gke_emulator::{Calls, Config, Emulator, Fault, Grant, TOKEN};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::support::C;

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
const ACCOUNT: &str = "operator@p.iam.gserviceaccount.com";

async fn start() -> Emulator {
    let emulator = Emulator::start(Config::synthetic()).await.unwrap();
    emulator.gke().seed_cluster("p", "us-central1", json!({"name": "c"})).unwrap();
    emulator
}

fn request(emulator: &Emulator, method: Method, path: &str) -> RequestBuilder {
    reqwest::Client::builder().no_proxy().build().unwrap().request(method, format!("{}/{path}", emulator.url()))
}

fn get_cluster(emulator: &Emulator, token: &str) -> RequestBuilder {
    request(emulator, Method::GET, &format!("v1/{C}")).bearer_auth(token)
}

async fn body(request: RequestBuilder) -> Value {
    request.send().await.unwrap().json().await.unwrap()
}

#[tokio::test]
async fn a_generated_key_logs_in_and_another_accounts_key_does_not() {
    let emulator = start().await;
    let login = async |key: &Value| CustomServiceAccount::from_json(&key.to_string()).unwrap().token(&[SCOPE]).await;
    let token = login(&emulator.service_account_key(Grant::to(ACCOUNT))).await.unwrap();
    assert_eq!(body(get_cluster(&emulator, token.as_str()).header("x-goog-user-project", "bill")).await["name"], "c");
    let call = emulator.gke().calls()[0].clone();
    assert_eq!((call.principal.as_deref(), call.user_project.as_deref()), (Some(ACCOUNT), Some("bill")));

    let mut wrong = emulator.service_account_key(Grant::to("other@p.iam.gserviceaccount.com"));
    wrong["client_email"] = ACCOUNT.into();
    assert!(login(&wrong).await.is_err());
}

#[tokio::test]
async fn a_federated_token_impersonates_only_where_allowed() {
    let emulator = start().await;
    emulator.add_subject_token("jwt", Grant::to("workload").in_projects(&[]));
    emulator.add_service_account(Grant::to(ACCOUNT).in_projects(&["p"]));
    let exchange = |subject| {
        body(request(&emulator, Method::POST, "v1/token").form(&[
            ("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"),
            ("audience", "pool"),
            ("scope", SCOPE),
            ("requested_token_type", "urn:ietf:params:oauth:token-type:access_token"),
            ("subject_token_type", "urn:ietf:params:oauth:token-type:jwt"),
            ("subject_token", subject),
        ]))
    };
    assert_eq!(exchange("unknown").await["error"], "invalid_grant");
    let federated = exchange("jwt").await;
    let federated = federated["access_token"].as_str().unwrap();
    assert_eq!(body(get_cluster(&emulator, federated)).await["error"]["code"], 403);

    let path = format!("v1/projects/-/serviceAccounts/{ACCOUNT}:generateAccessToken");
    let impersonate =
        || body(request(&emulator, Method::POST, &path).bearer_auth(federated).json(&json!({"scope": [SCOPE]})));
    assert_eq!(impersonate().await["error"]["code"], 403);
    emulator.allow_impersonation("workload", ACCOUNT);
    assert_eq!(body(get_cluster(&emulator, impersonate().await["accessToken"].as_str().unwrap())).await["name"], "c");
}

#[tokio::test]
async fn faults_reach_the_wire() {
    let emulator = start().await;
    let under = |fault| {
        emulator.gke().inject(Calls::any(), fault, 1);
        get_cluster(&emulator, TOKEN)
    };
    let limited = under(Fault::RetryAfter(429, Duration::from_secs(7))).send().await.unwrap();
    assert_eq!(limited.headers()["retry-after"], "7");
    assert!(under(Fault::Html).send().await.unwrap().text().await.unwrap().starts_with("<html>"));
    assert!(under(Fault::Dropped).send().await.is_err());
    assert!(under(Fault::CutOff).send().await.unwrap().bytes().await.is_err());
    assert_eq!(under(Fault::Oversized(200_000)).send().await.unwrap().bytes().await.unwrap().len(), 200_000);
    assert!(under(Fault::Hang).timeout(Duration::from_millis(200)).send().await.unwrap_err().is_timeout());
}

#[tokio::test]
async fn it_is_no_proxy() {
    let emulator = start().await;
    assert_eq!(request(&emulator, Method::CONNECT, "").send().await.unwrap().status(), 405);
}

#[tokio::test]
async fn admin_routes_need_the_token_and_start_upgrades() {
    let emulator = start().await;
    let upgrade = || {
        request(&emulator, Method::POST, "emulator/upgrade-master").json(&json!({"cluster": "c", "version": "1.35"}))
    };
    assert_eq!(body(upgrade()).await["error"]["code"], 401);
    let started = body(upgrade().bearer_auth(TOKEN)).await;
    assert_eq!(started["operation"], emulator.gke().operations()[0].name);
}
