//! A loopback proxy between the operator and Google, which keeps every exchange.

use std::{net::Ipv4Addr, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use axum::{
    body::Bytes,
    extract::State,
    http::{HeaderMap, Method, StatusCode, Uri},
};
use reqwest::Url;
use serde_json::Value;
use tokio::{net::TcpListener, runtime::Runtime, sync::Mutex};

use crate::{Options, recording::Exchange};

pub struct Proxy {
    pub url: String,
    runtime: Runtime,
    upstream: Arc<Upstream>,
}

struct Upstream {
    http: reqwest::Client,
    gke: Url,
    compute: Url,
    /// Held for the whole of a call, so that the exchanges are in the order in which GKE answered them.
    log: Mutex<Log>,
}

#[derive(Default)]
struct Log {
    exchanges: Vec<Exchange>,
    /// The operator's latest login, which our own calls borrow. It is never recorded.
    login: HeaderMap,
}

impl Proxy {
    pub fn start(options: &Options) -> Result<Self> {
        let runtime = Runtime::new()?;
        let http =
            reqwest::Client::builder().timeout(Duration::from_mins(1)).redirect(reqwest::redirect::Policy::none());
        let (gke, compute) = (options.gke_endpoint.clone(), options.compute_endpoint.clone());
        let upstream = Arc::new(Upstream { http: http.build()?, gke, compute, log: Mutex::default() });
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
        let url = format!("http://{}", listener.local_addr()?);
        runtime.spawn(
            axum::serve(listener, axum::Router::new().fallback(relay).with_state(upstream.clone())).into_future(),
        );
        Ok(Self { url, runtime, upstream })
    }

    /// A call of our own, with the operator's login. `path` is below `/v1/`.
    pub fn call(&self, method: Method, path: &str, body: Value) -> Result<Exchange> {
        self.runtime.block_on(async {
            let login = self.upstream.log.lock().await.login.clone();
            self.upstream.send(method, &format!("/v1/{path}"), login, body).await
        })
    }

    pub fn has_login(&self) -> bool {
        !self.upstream.log.blocking_lock().login.is_empty()
    }

    pub fn exchanges(&self) -> Vec<Exchange> {
        self.upstream.log.blocking_lock().exchanges.clone()
    }
}

impl Upstream {
    async fn send(&self, method: Method, path: &str, login: HeaderMap, request: Value) -> Result<Exchange> {
        let base = if path.starts_with("/compute/") { &self.compute } else { &self.gke };
        let url = format!("{}{path}", base.as_str().trim_end_matches('/'));
        let mut call = self.http.request(method.clone(), &url).headers(login);
        if !request.is_null() {
            call = call.json(&request);
        }
        let mut log = self.log.lock().await;
        let answer = call.send().await?;
        let status = answer.status().as_u16();
        let response = answer.json().await.with_context(|| format!("the answer to {method} {path} is not JSON"))?;
        let exchange = Exchange { method: method.to_string(), url, request, status, response };
        log.exchanges.push(exchange.clone());
        Ok(exchange)
    }
}

async fn relay(
    State(upstream): State<Arc<Upstream>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> (StatusCode, String) {
    let is_login = |name: &str| matches!(name, "authorization" | "x-goog-user-project");
    let login = headers.iter().filter(|(name, _)| is_login(name.as_str()));
    let login: HeaderMap = login.map(|(name, value)| (name.clone(), value.clone())).collect();
    if login.contains_key("authorization") {
        upstream.log.lock().await.login.clone_from(&login);
    }
    // In a task of its own, so that the call ends, and is recorded, even if the operator is stopped meanwhile.
    let request = serde_json::from_slice(&body).unwrap_or_default();
    let call = tokio::spawn(async move { upstream.send(method, uri.path(), login, request).await });
    match call.await.unwrap_or_else(|error| Err(error.into())) {
        Ok(it) => (StatusCode::from_u16(it.status).unwrap_or(StatusCode::BAD_GATEWAY), it.response.to_string()),
        Err(error) => (StatusCode::BAD_GATEWAY, format!("{error:#}")),
    }
}
