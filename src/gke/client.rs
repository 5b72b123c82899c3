//! The HTTP client: one attempt a call, with limits on time and size.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use jiff::Timestamp;
use reqwest::{Method, Url};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;

use super::{
    Credentials, Gke,
    response::{decode, read, unreachable},
};
use crate::{
    model::{Failure, FailureKind, Request, Service, Verb},
    settings,
};

#[derive(Debug, Clone)]
pub struct Endpoints {
    pub container: Url,
    pub compute: Url,
    pub quota_project: Option<String>,
    pub timeout: Duration,
}

/// Told of each call, and of its HTTP status if it got one.
pub type Observer = Arc<dyn Fn(&Request, Option<u16>) + Send + Sync>;

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    endpoints: Arc<Endpoints>,
    credentials: Arc<Credentials>,
    observer: Observer,
    postponed: Arc<Postponed>,
}

/// The reads that got a `Retry-After`, by path. An edit can start a reconcile before that time is up.
#[derive(Default)]
struct Postponed(Mutex<HashMap<String, (Timestamp, Failure)>>);

impl Postponed {
    fn check(&self, path: &str) -> Result<(), Failure> {
        let (reads, now) = (self.0.lock().expect("no holder panics"), Timestamp::now());
        match reads.get(path).filter(|(until, _)| now < *until) {
            Some((until, failure)) => Err(Failure { retry_after: Some(until.duration_since(now)), ..failure.clone() }),
            None => Ok(()),
        }
    }

    fn note(&self, path: &str, failure: &Failure) {
        let Some(wait) = failure.retry_after else { return };
        let (mut reads, now) = (self.0.lock().expect("no holder panics"), Timestamp::now());
        reads.retain(|_, (until, _)| now < *until);
        reads.insert(path.to_owned(), (now + wait, failure.clone()));
    }
}

impl Client {
    pub fn new(endpoints: Endpoints, credentials: Credentials) -> reqwest::Result<Self> {
        let http = reqwest::Client::builder()
            // Google compresses an answer only for an agent with this word in its name.
            .user_agent(concat!("gke-operator/", env!("CARGO_PKG_VERSION"), " (gzip)"))
            .connect_timeout(endpoints.timeout.min(Duration::from_secs(10)))
            .timeout(endpoints.timeout)
            // A connection that died silently would otherwise swallow every call that shares it.
            .http2_keep_alive_interval(Duration::from_secs(15))
            .http2_keep_alive_timeout(Duration::from_secs(10))
            .pool_max_idle_per_host(16)
            .redirect(reqwest::redirect::Policy::none())
            .build()?;
        Ok(Self {
            http,
            endpoints: Arc::new(endpoints),
            credentials: Arc::new(credentials),
            observer: Arc::new(|_, _| ()),
            postponed: Arc::default(),
        })
    }

    pub fn observed_by(self, observer: Observer) -> Self {
        Self { observer, ..self }
    }

    /// A client that acts as another service account, through this one's credentials.
    pub fn impersonating(&self, iam: &Url, account: &str) -> Self {
        let credentials = Credentials::impersonating(self.credentials.clone(), self.http.clone(), iam, account);
        Self { credentials: Arc::new(credentials), postponed: Arc::default(), ..self.clone() }
    }

    /// Those of `permissions` that the credentials have on the project. `project` must be fit for a URL's path.
    pub async fn test_permissions(
        &self,
        resource_manager: &Url,
        project: &str,
        permissions: &[&str],
    ) -> Result<Vec<String>, Failure> {
        #[derive(Deserialize)]
        struct Held {
            #[serde(default)]
            permissions: Vec<String>,
        }
        // Resource Manager lays out its paths as GKE does.
        let endpoints = Arc::new(Endpoints { container: resource_manager.clone(), ..(*self.endpoints).clone() });
        let request = Request {
            service: Service::Container,
            verb: Verb::Post,
            method: ("projects", "testIamPermissions"),
            path: format!("projects/{project}:testIamPermissions"),
            body: Some(json!({"permissions": permissions})),
        };
        Ok(Self { endpoints, ..self.clone() }.call::<Held>(&request).await?.permissions)
    }

    async fn send(&self, request: &Request) -> Result<Vec<u8>, Failure> {
        let (base, version) = match request.service {
            Service::Container => (&self.endpoints.container, "v1"),
            Service::Compute => (&self.endpoints.compute, "compute/v1"),
        };
        let method = match request.verb {
            Verb::Get => Method::GET,
            Verb::Post => Method::POST,
            Verb::Put => Method::PUT,
            Verb::Delete => Method::DELETE,
        };
        let url = format!("{}/{version}/{}?prettyPrint=false", base.as_str().trim_end_matches('/'), request.path);
        let token = self.credentials.token().await?;
        let mut builder = self.http.request(method, url).bearer_auth(&token);
        if let Some(project) = &self.endpoints.quota_project {
            builder = builder.header("x-goog-user-project", project);
        }
        if let Some(body) = &request.body {
            builder = builder.json(body);
        }
        let response = builder.send().await;
        let code = response.as_ref().ok().map(|response| response.status().as_u16());
        (self.observer)(request, code);
        tracing::debug!(path = request.path, verb = ?request.verb, code, "called Google");
        if code == Some(401) {
            self.credentials.discard(&token).await;
        }
        read(response.map_err(unreachable)?).await.map_err(|failure| {
            match request.body.as_ref().and_then(|body| body.as_object()) {
                Some(body) => Failure { message: settings::hide_secrets(&failure.message, body), ..failure },
                None => failure,
            }
        })
    }

    pub(super) async fn access_token(&self) -> Result<Arc<str>, Failure> {
        self.credentials.token().await
    }

    pub(super) async fn fetch(&self, request: &Request) -> Result<Vec<u8>, Failure> {
        // A write's wait is kept in status instead, where it outlives the process.
        let is_read = matches!(request.verb, Verb::Get);
        if is_read {
            self.postponed.check(&request.path)?;
        }
        let body = match self.send(request).await {
            // The request was not carried out, and the token has been discarded, so this repeats nothing.
            Err(failure) if failure.kind == FailureKind::Unauthenticated && self.credentials.may_renew().await => {
                // After a slow login, the spec that a write came from may have changed.
                if !is_read && tokio::time::timeout(Duration::from_secs(1), self.credentials.token()).await.is_err() {
                    return Err(failure);
                }
                self.send(request).await
            }
            answer => answer,
        };
        if is_read && let Err(failure) = &body {
            self.postponed.note(&request.path, failure);
        }
        body
    }
}

impl Gke for Client {
    async fn call<T: DeserializeOwned>(&self, request: &Request) -> Result<T, Failure> {
        decode(&self.fetch(request).await?)
    }
}
