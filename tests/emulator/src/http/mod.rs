//! The model served over HTTP, in real time.

mod admin;
mod kubernetes;
mod login;
mod permissions;
mod wire;

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, Uri};
use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::sync::oneshot;

pub use self::kubernetes::TlsListener;
use self::login::Logins;
use crate::{ApiError, Config, Gke, Method, Request};

/// A running server, which stops when this is dropped.
pub struct Emulator {
    shared: Arc<Shared>,
    authority: String,
    _stop: [oneshot::Sender<()>; 2],
}

struct Shared {
    url: String,
    gke: Mutex<Gke>,
    logins: Mutex<Logins>,
    /// The permissions that `testIamPermissions` denies to all.
    withheld: Mutex<BTreeSet<String>>,
    cluster_connections: AtomicUsize,
}

impl Shared {
    fn gke(&self) -> MutexGuard<'_, Gke> {
        let mut gke = self.gke.lock().unwrap_or_else(PoisonError::into_inner);
        gke.advance(Timestamp::now());
        gke
    }

    fn logins(&self) -> MutexGuard<'_, Logins> {
        self.logins.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn withheld(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.withheld.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Emulator {
    /// Serves on a free loopback port.
    pub async fn start(config: Config) -> std::io::Result<Self> {
        Self::bind((Ipv4Addr::LOCALHOST, 0).into(), config).await
    }

    pub async fn bind(address: SocketAddr, config: Config) -> std::io::Result<Self> {
        let listener = TcpListener::bind(address).await?;
        let url = format!("http://{}", listener.local_addr()?);
        let (clusters, authority) = kubernetes::listen().await.map_err(std::io::Error::other)?;
        let mut gke = Gke::new(config);
        gke.set_default_address(&clusters.0.local_addr()?.to_string(), &BASE64_STANDARD.encode(&authority));
        let shared = Arc::new(Shared {
            url,
            gke: Mutex::new(gke),
            logins: Mutex::default(),
            withheld: Mutex::default(),
            cluster_connections: AtomicUsize::new(0),
        });
        let app = axum::Router::new().fallback(answer).with_state(Arc::clone(&shared));
        let listener = axum::serve::ListenerExt::tap_io(listener, |stream| drop(stream.set_nodelay(true)));
        let counted = Arc::clone(&shared);
        let clusters = axum::serve::ListenerExt::tap_io(clusters, move |_| {
            counted.cluster_connections.fetch_add(1, Ordering::Relaxed);
        });
        let of_clusters = axum::Router::new().fallback(kubernetes::answer).with_state(Arc::clone(&shared));
        Ok(Self { shared, authority, _stop: [serve(listener, app), serve(clusters, of_clusters)] })
    }

    /// How many connections the clusters' empty Kubernetes API has taken.
    pub fn cluster_connections(&self) -> usize {
        self.shared.cluster_connections.load(Ordering::Relaxed)
    }

    /// The clusters' certificate authority, in PEM. A client of a DNS endpoint must trust it as it does public ones.
    pub fn authority(&self) -> &str {
        &self.authority
    }

    /// `http://<address>`, with no trailing slash. GKE is below `/v1/`, Compute below `/compute/v1/`.
    pub fn url(&self) -> &str {
        &self.shared.url
    }

    /// Runs a function on the model, for a task that may outlive this.
    pub(crate) fn handle(&self) -> impl Fn(&mut dyn FnMut(&mut Gke)) + Send + Sync + use<> {
        let shared = self.shared.clone();
        move |visit| visit(&mut shared.gke())
    }

    /// The model, brought up to the present. No request is served while the guard lives.
    pub fn gke(&self) -> MutexGuard<'_, Gke> {
        self.shared.gke()
    }
}

/// Until what it returns is dropped.
fn serve(listener: impl axum::serve::Listener<Addr = SocketAddr>, app: axum::Router) -> oneshot::Sender<()> {
    let (stop, stopped) = oneshot::channel();
    tokio::spawn(
        axum::serve(listener, app).with_graceful_shutdown(async { stopped.await.unwrap_or(()) }).into_future(),
    );
    stop
}

async fn answer(
    State(shared): State<Arc<Shared>>,
    method: axum::http::Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> axum::response::Response {
    // CONNECT ends here too, so that the emulator can stand in as a proxy that lets nothing out.
    let Some(method) = Method::named(method.as_str()).filter(|_| uri.authority().is_none()) else {
        return wire::refusal(&ApiError::new(405, "Method not allowed."));
    };
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let token = header("authorization").and_then(|value| value.strip_prefix("Bearer "));
    if method == Method::Post
        && let Some(response) = login::answer(&shared, uri.path(), token, &body)
    {
        return response;
    }
    let body = match serde_json::from_slice(&body) {
        Ok(body) => body,
        Err(_) if body.is_empty() => Value::Null,
        Err(error) => return wire::refusal(&ApiError::invalid(format!("Invalid JSON payload received. {error}"))),
    };
    if let Some(command) = uri.path().strip_prefix("/emulator/") {
        return wire::outcome(admin::run(&mut shared.gke(), method, command, token, &body));
    }
    if !uri.path().starts_with("/v1/") && !uri.path().starts_with("/compute/v1/") {
        return wire::refusal(&ApiError::typical(404));
    }
    let request = Request {
        method,
        path: uri.to_string(),
        body,
        token: token.map(str::to_owned),
        user_project: header("x-goog-user-project").map(str::to_owned),
    };
    if let Some(project) = permissions::project_of(&request) {
        return wire::outcome(permissions::test(&shared, project, &request));
    }
    let response = shared.gke().handle(Timestamp::now(), request);
    wire::deliver(response).await
}
