//! The Kubernetes API of each cluster that has been given no real one: it signs callers in as GKE does, and is empty.

use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::serve::Listener;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::json;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::{ServerConfig, crypto::aws_lc_rs, pki_types::PrivatePkcs8KeyDer};
use tokio_rustls::server::TlsStream;

use super::Shared;

pub struct TlsListener(pub TcpListener, pub TlsAcceptor);

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            let (stream, address) = Listener::accept(&mut self.0).await;
            drop(stream.set_nodelay(true));
            if let Ok(Ok(stream)) = tokio::time::timeout(Duration::from_secs(5), self.1.accept(stream)).await {
                return (stream, address);
            }
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }
}

/// On a free loopback port. Also returns the certificate of its authority, in PEM.
pub(super) async fn listen() -> Result<(TlsListener, String), Box<dyn std::error::Error + Send + Sync>> {
    let mut authority = CertificateParams::default();
    authority.distinguished_name.push(DnType::CommonName, "gke-emulator CA");
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let (authority, key) = (CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?, KeyPair::generate()?);
    let certificate = CertificateParams::new([Ipv4Addr::LOCALHOST.to_string()])?.signed_by(&key, &authority)?;
    let mut config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![certificate.into()], PrivatePkcs8KeyDer::from(key.serialize_der()).into())?;
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Ok((TlsListener(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?, Arc::new(config).into()), authority.pem()))
}

pub(super) async fn answer(
    State(shared): State<Arc<Shared>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
) -> (StatusCode, Body) {
    let refusal = |code: StatusCode| {
        let status =
            json!({"kind": "Status", "status": "Failure", "code": code.as_u16(), "message": code.canonical_reason()});
        (code, status.to_string().into())
    };
    let token = headers.get("authorization").and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
    if shared.gke().authenticate(token).is_err() {
        return refusal(StatusCode::UNAUTHORIZED);
    }
    if method != Method::GET {
        return refusal(StatusCode::METHOD_NOT_ALLOWED);
    }
    let query: BTreeMap<_, _> = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).collect();
    let body = if uri.path() == "/metrics" {
        "process_start_time_seconds 0\n".into()
    } else if query.contains_key("watch") {
        let seconds = query.get("timeoutSeconds").and_then(|seconds| seconds.parse().ok()).unwrap_or(60);
        Body::from_stream(futures::stream::once(async move {
            tokio::time::sleep(Duration::from_secs(seconds)).await;
            io::Result::Ok("")
        }))
    } else {
        json!({"kind": "List", "metadata": {"resourceVersion": "1"}, "items": []}).to_string().into()
    };
    (StatusCode::OK, body)
}
