//! The model served over HTTP, in real time.

mod admin;
mod login;
mod permissions;
mod wire;

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, Uri};
use jiff::Timestamp;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::sync::oneshot;

use self::login::Logins;
use crate::{ApiError, Config, Gke, Method, Request};

/// A running server, which stops when this is dropped.
pub struct Emulator {
    shared: Arc<Shared>,
    _stop: oneshot::Sender<()>,
}

struct Shared {
    url: String,
    gke: Mutex<Gke>,
    logins: Mutex<Logins>,
    /// The permissions that `testIamPermissions` denies to all.
    withheld: Mutex<BTreeSet<String>>,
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
        let shared = Arc::new(Shared {
            url,
            gke: Mutex::new(Gke::new(config)),
            logins: Mutex::default(),
            withheld: Mutex::default(),
        });
        let app = axum::Router::new().fallback(answer).with_state(Arc::clone(&shared));
        let (stop, stopped) = oneshot::channel();
        let listener = axum::serve::ListenerExt::tap_io(listener, |stream| drop(stream.set_nodelay(true)));
        tokio::spawn(
            axum::serve(listener, app).with_graceful_shutdown(async { stopped.await.unwrap_or(()) }).into_future(),
        );
        Ok(Self { shared, _stop: stop })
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
