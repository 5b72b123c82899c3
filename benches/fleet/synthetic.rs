//! Stands in for the API server of a cluster that is too large for a real one here. It makes up each page, and nothing changes.

use std::{
    collections::BTreeMap,
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use axum::{Router, body::Body, http::Uri};
use gke_emulator::TlsListener;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_rustls::rustls::{
    ServerConfig,
    crypto::aws_lc_rs,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};

use crate::harness::{RUNTIME, Scene};

const PODS_EACH: usize = 6;
const PODS_A_NODE: usize = 30;
const MAX_OTHER_OBJECTS: usize = 50_000;

#[derive(Clone, Copy)]
pub struct Size {
    pub pods: usize,
    /// Bytes of annotation on each.
    pub padding: usize,
    pub budgets: usize,
}

/// It has the certificate of the scene's own API server.
pub fn serve(scene: &Scene, size: Size) -> SocketAddr {
    let [certificate, key] = scene.plane.rig.certificate_and_key();
    let (certificate, key) =
        (CertificateDer::from_pem_file(certificate).unwrap(), PrivateKeyDer::from_pem_file(key).unwrap());
    let config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate], key)
        .unwrap();
    let listener = RUNTIME.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).unwrap();
    let address = listener.local_addr().unwrap();
    let router = Router::new().fallback(async move |uri: Uri| answer(&uri, size));
    RUNTIME.spawn(axum::serve(TlsListener(listener, Arc::new(config).into()), router).into_future());
    address
}

fn answer(uri: &Uri, size: Size) -> Body {
    let query: BTreeMap<_, _> =
        uri.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('=')).collect();
    let number = |name| query.get(name).map_or(0, |value| value.parse::<usize>().unwrap());
    if query.contains_key("watch") {
        let quiet = tokio::time::sleep(Duration::from_secs(number("timeoutSeconds") as u64));
        return Body::from_stream(futures::stream::once(async { std::io::Result::Ok((quiet.await, "\n").1) }));
    }
    let kind = uri.path().rsplit('/').next().unwrap().to_owned();
    let count = match &*kind {
        "pods" => size.pods,
        "replicasets" | "deployments" => size.pods.div_ceil(PODS_EACH).min(MAX_OTHER_OBJECTS),
        "nodes" => size.pods.div_ceil(PODS_A_NODE).min(MAX_OTHER_OBJECTS),
        "poddisruptionbudgets" => size.budgets,
        _ => 0,
    };
    let (first, end) = (number("continue"), count.min(number("continue") + number("limit")));
    let metadata =
        json!({"resourceVersion": "1", "continue": if end < count { end.to_string() } else { String::new() }});
    let items = (first..end)
        .map(move |index| format!("{}{}", if index == first { "" } else { "," }, object(&kind, index, size)));
    let parts = [format!(r#"{{"metadata":{metadata},"items":["#)].into_iter().chain(items).chain(["]}".to_owned()]);
    Body::from_stream(futures::stream::iter(parts.map(std::io::Result::Ok)))
}

fn object(kind: &str, index: usize, size: Size) -> Value {
    let app = format!("app-{}", if kind == "pods" { index / PODS_EACH } else { index });
    let (set, labels) = (format!("{app}-5d9c7b6f4d"), json!({"app": app, "team": "shop", "tier": "web"}));
    let metadata = |name: &str, owner: Option<(&str, &str)>| {
        let owners = Vec::from_iter(
            owner.map(|(kind, name)| json!({"kind": kind, "name": name, "uid": name, "controller": true})),
        );
        json!({"name": name, "uid": name, "namespace": "shop", "labels": labels, "ownerReferences": owners})
    };
    let ready = json!({"conditions": [{"type": "Ready", "status": "True"}]});
    match kind {
        "nodes" => json!({"metadata": {"name": format!("gke-c-a-1f2e3d4c-{index}")}, "status": ready}),
        "deployments" => json!({"metadata": metadata(&app, None)}),
        "replicasets" => {
            json!({"metadata": metadata(&set, Some(("Deployment", &app))), "spec": {"replicas": PODS_EACH}})
        }
        "pods" => {
            let mut metadata = metadata(&format!("{set}-{}", index % PODS_EACH), Some(("ReplicaSet", &set)));
            metadata["annotations"] = json!({"padding": "x".repeat(size.padding)});
            json!({"metadata": metadata, "spec": {"nodeName": format!("gke-c-a-1f2e3d4c-{}", index / PODS_A_NODE)}, "status": ready})
        }
        _ => json!({"metadata": metadata(&app, None), "spec": {"selector": {"matchLabels": labels}}}),
    }
}
