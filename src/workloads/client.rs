//! Lists and watches in a managed cluster, an object at a time, signed in with a Google token.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, anyhow};
use backon::{ExponentialBuilder, Retryable};
use base64::{Engine, prelude::BASE64_STANDARD};
use futures::future::BoxFuture;
use reqwest::{Certificate, Response, StatusCode, Url, header::ACCEPT};
use serde::{Deserialize, de::DeserializeOwned};
use tokio::sync::OnceCell;

use super::{
    kind::Kind,
    memory::{self, Charge, Share},
    split::Splitter,
};
use crate::{
    api::Endpoint,
    gke,
    model::{Address, LiveCluster},
    text,
};

const PAGE_SIZE: &str = "500";
/// For an answer to begin, and for each part of it.
const TIMEOUT: Duration = Duration::from_secs(15);
/// For all pages of a list.
const LIST_TIMEOUT: Duration = Duration::from_mins(15);
/// The server ends a watch after this long, which shows that it is still there and still lets us in.
pub const WATCH_TIME: Duration = Duration::from_secs(30);
/// `/metrics` is the largest answer that is read whole.
const MAX_TEXT_BYTES: usize = 64 << 20;
const NOT_A_SERVICE_ACCOUNT: &str = "Unauthorized. A pod's bare Workload Identity principal cannot call another cluster: \
    it must act as a Google service account, named in its ServiceAccount's annotation iam.gke.io/gcp-service-account";

/// Gives a token that is good now. A watch outlasts any one.
pub type Tokens = Arc<dyn Fn() -> BoxFuture<'static, Result<Arc<str>, String>> + Send + Sync>;

pub struct ClusterClient {
    http: reqwest::Client,
    host: String,
    tokens: Tokens,
    /// Set once the first request has been answered, or has failed.
    has_dialled: OnceCell<()>,
    pub(super) share: Arc<Share>,
}

/// An answer other than success.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", status.as_u16())]
pub struct Refusal {
    pub status: StatusCode,
    cause: String,
}

#[derive(Deserialize)]
struct Page {
    metadata: PageMetadata,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct PageMetadata {
    #[serde(rename = "continue")]
    next: String,
    resource_version: String,
}

pub fn address(live: &LiveCluster, endpoint: Option<Endpoint>) -> Result<Address<'_>, String> {
    live.address(endpoint.or(live.has_open_dns_endpoint().then_some(Endpoint::Dns)))
}

/// The parser's own message may quote the object.
pub fn parse<'a, T: Deserialize<'a>>(object: &'a [u8]) -> anyhow::Result<T> {
    serde_json::from_slice(object).map_err(|_| anyhow!("the answer is not what a Kubernetes API gives"))
}

impl ClusterClient {
    pub fn new(address: &Address<'_>, tokens: Tokens) -> Result<Self, String> {
        let connect = || {
            let mut http = reqwest::Client::builder()
                .redirect(reqwest::redirect::Policy::none())
                // A quiet watch must not pass for a quiet cluster when the route to it has gone.
                .http2_keep_alive_interval(TIMEOUT / 3)
                .http2_keep_alive_timeout(TIMEOUT * 2 / 3)
                // This bounds what waits to be parsed.
                .http2_initial_stream_window_size(128 << 10)
                .http2_initial_connection_window_size(512 << 10);
            if let Some(authority) = address.authority.filter(|authority| !authority.is_empty()) {
                http = http.tls_certs_only(Certificate::from_pem_bundle(&BASE64_STANDARD.decode(authority)?)?);
            }
            anyhow::Ok(http.build()?)
        };
        let http = connect().map_err(|error| format!("cannot connect to {}: {error:#}", address.host))?;
        Ok(Self {
            http,
            host: address.host.to_owned(),
            tokens,
            has_dialled: OnceCell::new(),
            share: memory::ALL.share(),
        })
    }

    pub(super) fn with_token(address: &Address<'_>, token: &str) -> Result<Self, String> {
        let token = Arc::<str>::from(token);
        Self::new(address, Arc::new(move || Box::pin(std::future::ready(Ok(token.clone())))))
    }

    /// Shows `visit` each object at `path`, in all namespaces.
    pub(super) async fn list<T: DeserializeOwned>(
        &self,
        path: &str,
        filter: &[(&str, &str)],
        mut visit: impl FnMut(T),
    ) -> Result<(), String> {
        let listed = self.list_text(path, filter, |object| parse(object).map(&mut visit)).await;
        listed.map(drop).map_err(|error| self.describe_list("list", path, &error))
    }

    /// Returns the resource version to watch from.
    pub(super) async fn list_text(
        &self,
        path: &str,
        filter: &[(&str, &str)],
        mut visit: impl FnMut(&[u8]) -> anyhow::Result<()>,
    ) -> anyhow::Result<String> {
        let pages = async {
            let mut next = String::new();
            loop {
                let query = [filter, &[("limit", PAGE_SIZE), ("continue", &next)]].concat();
                let response = self.send(path, &query, &accept(path, "PartialObjectMetadataList")).await?;
                let mut splitter = Splitter::new(2);
                self.read(response, &mut splitter, TIMEOUT, &mut visit).await?;
                let page = parse::<Page>(&splitter.rest)?.metadata;
                if page.next.is_empty() {
                    return Ok(page.resource_version);
                }
                next = page.next;
            }
        };
        let minutes = LIST_TIMEOUT.as_secs() / 60;
        tokio::time::timeout(LIST_TIMEOUT, pages).await.map_err(|_| anyhow!("it takes over {minutes} minutes"))?
    }

    pub(super) async fn open_watch(&self, kind: Kind, version: &str) -> anyhow::Result<Response> {
        let seconds = WATCH_TIME.as_secs().to_string();
        let query = [
            ("watch", "true"),
            ("allowWatchBookmarks", "true"),
            ("resourceVersion", version),
            ("timeoutSeconds", &seconds),
        ];
        self.send(kind.path(), &query, &accept(kind.path(), "PartialObjectMetadata")).await
    }

    /// Shows `visit` each event, until the server ends the watch.
    pub(super) async fn read_events(
        &self,
        watch: Response,
        visit: impl FnMut(&[u8]) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        self.read(watch, &mut Splitter::new(0), WATCH_TIME + TIMEOUT, visit).await
    }

    pub(super) async fn text(&self, path: &str) -> Result<String, String> {
        self.get(path, &[]).await.map_err(|error| self.describe(&format!("get {path}"), &error))
    }

    pub(super) async fn get(&self, path: &str, query: &[(&str, &str)]) -> anyhow::Result<String> {
        let (mut response, mut body, mut charge) =
            (self.send(path, query, "*/*").await?, Vec::new(), Charge::new(&self.share));
        while let Some(chunk) = in_time(TIMEOUT, response.chunk()).await? {
            body.extend_from_slice(&chunk);
            charge.set(body.capacity())?;
            anyhow::ensure!(
                body.len() <= MAX_TEXT_BYTES,
                "the answer is over the limit of {} MiB",
                MAX_TEXT_BYTES >> 20
            );
        }
        Ok(String::from_utf8(body)?)
    }

    pub(super) fn describe(&self, what: &str, error: &anyhow::Error) -> String {
        text::clip(&format!("cannot {what} at {}: {error:#}", self.host), 400)
    }

    pub(super) fn describe_list(&self, verb: &str, path: &str, error: &anyhow::Error) -> String {
        self.describe(&format!("{verb} {}", path.rsplit('/').next().unwrap_or_default()), error)
    }

    async fn read(
        &self,
        mut response: Response,
        splitter: &mut Splitter,
        patience: Duration,
        mut visit: impl FnMut(&[u8]) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let mut charge = Charge::new(&self.share);
        while let Some(chunk) = in_time(patience, response.chunk()).await? {
            splitter.push(&chunk, &mut visit)?;
            charge.set(splitter.bytes_held())?;
            // A compressed page is always ready with more, and must not keep a thread from the reconciles.
            tokio::task::coop::consume_budget().await;
        }
        Ok(())
    }

    async fn send(&self, path: &str, query: &[(&str, &str)], accept: &str) -> anyhow::Result<Response> {
        let mut url = Url::parse(&format!("https://{}{path}", self.host))?;
        for (name, value) in query.iter().filter(|(_, value)| !value.is_empty()) {
            url.query_pairs_mut().append_pair(name, value);
        }
        let once = || async {
            let token = (self.tokens)().await.map_err(|why| anyhow!(why))?;
            let request = self.http.get(url.clone()).bearer_auth(token).header(ACCEPT, accept);
            let response = in_time(TIMEOUT, request.send()).await?;
            if response.status().is_success() { Ok(response) } else { Err(refusal(response).await.into()) }
        };
        let is_busy = |error: &anyhow::Error| {
            error.downcast_ref::<Refusal>().is_some_and(|refusal| matches!(refusal.status.as_u16(), 429 | 503 | 504))
        };
        let ask = || once.retry(ExponentialBuilder::new().with_max_times(3)).when(is_busy);
        // Requests that begin together would each dial, though HTTP/2 needs one connection. So the first goes alone.
        let mut first = None;
        self.has_dialled.get_or_init(async || first = Some(ask().await)).await;
        match first {
            Some(answer) => answer,
            None => ask().await,
        }
    }
}

/// Of a Deployment, only the owner and the labels are needed.
fn accept(path: &str, partial: &str) -> String {
    if path == Kind::Deployment.path() {
        format!("application/json;as={partial};g=meta.k8s.io;v=v1,application/json")
    } else {
        "application/json".to_owned()
    }
}

async fn refusal(response: Response) -> Refusal {
    let status = response.status();
    let body = in_time(TIMEOUT, gke::body_within(response, 1 << 16)).await.ok().flatten().unwrap_or_default();
    let body = serde_json::from_slice::<serde_json::Value>(&body).unwrap_or_default();
    let cause = match (status, body["message"].as_str()) {
        (StatusCode::UNAUTHORIZED, _) => NOT_A_SERVICE_ACCOUNT,
        (_, Some(message)) => message,
        // Google's front end refuses in HTML.
        (StatusCode::FORBIDDEN, None) => "the DNS endpoint needs allowExternalTraffic, and container.clusters.connect",
        (_, None) => status.canonical_reason().unwrap_or_default(),
    };
    Refusal { status, cause: cause.to_owned() }
}

async fn in_time<T>(limit: Duration, read: impl Future<Output = reqwest::Result<T>>) -> anyhow::Result<T> {
    let answer = tokio::time::timeout(limit, read).await.ok();
    Ok(answer
        .context("no answer; check the authorized networks, and connection.endpoint")?
        .map_err(reqwest::Error::without_url)?)
}
