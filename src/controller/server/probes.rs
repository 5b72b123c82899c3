//! `/healthz`, `/readyz` and `/metrics`.

use std::sync::{Arc, atomic::Ordering};

use axum::{
    Router,
    extract::State,
    http::{StatusCode, header},
    response::IntoResponse,
    routing::get,
};

use crate::controller::Context;

pub fn router(context: Arc<Context>) -> Router {
    let routes = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics));
    routes.with_state(context)
}

/// A leader is ready once it has listed the objects, and a standby once it has seen the Lease.
async fn ready(State(context): State<Arc<Context>>) -> impl IntoResponse {
    if context.ready.load(Ordering::Relaxed) {
        (StatusCode::OK, "ok\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "waiting for the API server\n")
    }
}

async fn metrics(State(context): State<Arc<Context>>) -> impl IntoResponse {
    let content_type = [(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")];
    context.metrics.render().map(|page| (content_type, page)).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
}
