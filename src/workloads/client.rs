//! Lists in a managed cluster, a page at a time, signed in with a Google token.

use std::time::Duration;

use axum::{
    body::Bytes,
    http::{Request, StatusCode},
};
use kube::{
    api::ListParams,
    config::{KubeConfigOptions, Kubeconfig},
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;

use crate::{model::Address, proxy, text};

/// A page is held in memory as text, and a pod can take tens of kilobytes.
const PAGE_SIZE: u32 = 250;
const MAX_PAGE_BYTES: usize = 64 << 20;
/// Over three times as many pods as the largest cluster that GKE allows. A server could otherwise go on for ever.
const MAX_PAGES: usize = 2500;
const TIMEOUT: Duration = Duration::from_secs(15);
const NOT_A_SERVICE_ACCOUNT: &str = "Unauthorized. A pod's bare Workload Identity principal cannot call another cluster: \
    it must act as a Google service account, named in its ServiceAccount's annotation iam.gke.io/gcp-service-account";

pub struct ClusterClient {
    client: kube::Client,
    host: String,
}

/// An answer other than success.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", status.as_u16())]
pub struct Refusal {
    pub status: StatusCode,
    cause: String,
}

#[derive(Deserialize)]
struct Page<T> {
    metadata: PageMetadata,
    items: Option<Vec<T>>,
}

#[derive(Deserialize)]
struct PageMetadata {
    #[serde(rename = "continue", default)]
    next: String,
}

impl ClusterClient {
    pub async fn new(address: &Address<'_>, token: &str) -> Result<Self, String> {
        let kubeconfig = json!({
            "current-context": "gke",
            "contexts": [{"name": "gke", "context": {"cluster": "gke", "user": "gke"}}],
            "clusters": [{"name": "gke", "cluster": {"server": format!("https://{}", address.host), "certificate-authority-data": address.authority}}],
            "users": [{"name": "gke", "user": {"token": token}}],
        });
        let connect = async {
            let kubeconfig: Kubeconfig = serde_json::from_value(kubeconfig)?;
            let config = kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
            proxy::kubernetes_client(config)
        };
        let client = connect.await.map_err(|error| format!("cannot connect to {}: {error}", address.host))?;
        Ok(Self { client, host: address.host.to_owned() })
    }

    /// Shows `visit` each object at `path`, in all namespaces.
    pub async fn list<T: DeserializeOwned>(
        &self,
        path: &str,
        params: ListParams,
        mut visit: impl FnMut(T),
    ) -> Result<(), String> {
        let (mut params, resource) = (params.limit(PAGE_SIZE), path.rsplit('/').next().unwrap_or_default());
        for _ in 0..MAX_PAGES {
            let page = async {
                let body = self.fetch(kube::core::Request::new(path).list(&params)?).await?;
                // The parser's own message may quote the body.
                serde_json::from_slice::<Page<T>>(&body).map_err(|_| anyhow::anyhow!("the answer is not a list"))
            };
            let page = in_time(page).await.map_err(|error| self.describe(&format!("list {resource}"), &error))?;
            page.items.into_iter().flatten().for_each(&mut visit);
            if page.metadata.next.is_empty() {
                return Ok(());
            }
            params.continue_token = Some(page.metadata.next);
        }
        Err(format!("cannot list {resource} at {}: it is over the limit of {MAX_PAGES} pages", self.host))
    }

    pub async fn text(&self, path: &str) -> Result<String, String> {
        self.get(path).await.map_err(|error| self.describe(&format!("get {path}"), &error))
    }

    pub async fn get(&self, path: &str) -> anyhow::Result<String> {
        let body = in_time(self.fetch(Request::get(path).body(Vec::new())?)).await?;
        Ok(String::from_utf8(body.into())?)
    }

    pub fn describe(&self, what: &str, error: &anyhow::Error) -> String {
        text::clip(&format!("cannot {what} at {}: {error:#}", self.host), 400)
    }

    async fn fetch(&self, request: Request<Vec<u8>>) -> anyhow::Result<Bytes> {
        let response = self.client.send(request.map(Into::into)).await?;
        let status = response.status();
        let body = axum::body::to_bytes(axum::body::Body::new(response.into_body()), MAX_PAGE_BYTES).await?;
        if status.is_success() {
            return Ok(body);
        }
        let refusal = serde_json::from_slice::<serde_json::Value>(&body).unwrap_or_default();
        let cause = match (status, refusal["message"].as_str()) {
            (StatusCode::UNAUTHORIZED, _) => NOT_A_SERVICE_ACCOUNT,
            (_, Some(message)) => message,
            // Google's front end refuses in HTML.
            (StatusCode::FORBIDDEN, None) => {
                "the DNS endpoint needs allowExternalTraffic, and container.clusters.connect"
            }
            (_, None) => status.canonical_reason().unwrap_or_default(),
        };
        Err(Refusal { status, cause: cause.to_owned() }.into())
    }
}

async fn in_time<T>(read: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let answer = tokio::time::timeout(TIMEOUT, read).await;
    answer.map_err(|_| anyhow::anyhow!("no answer; check the authorized networks, and connection.endpoint"))?
}
