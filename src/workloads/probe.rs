//! The smallest read that shows whether a cluster lets us in.

use axum::http::StatusCode;

use super::{
    client::{ClusterClient, Refusal},
    snapshot::address,
};
use crate::{api::Endpoint, model::LiveCluster};

/// Each holds the cause, in words.
pub enum ProbeFailure {
    Unauthenticated(String),
    Forbidden(String),
    Unreachable(String),
}

pub async fn probe(live: &LiveCluster, endpoint: Option<Endpoint>, token: &str) -> Result<(), ProbeFailure> {
    let address = address(live, endpoint).map_err(ProbeFailure::Unreachable)?;
    let client = ClusterClient::new(&address, token).await.map_err(ProbeFailure::Unreachable)?;
    for path in ["/api/v1/nodes?limit=1", "/api/v1/pods?limit=1"] {
        client.get(path).await.map_err(|error| {
            let cause = client.describe(&format!("get {path}"), &error);
            match error.downcast_ref::<Refusal>().map(|refusal| refusal.status) {
                Some(StatusCode::UNAUTHORIZED) => ProbeFailure::Unauthenticated(cause),
                Some(StatusCode::FORBIDDEN) => ProbeFailure::Forbidden(cause),
                _ => ProbeFailure::Unreachable(cause),
            }
        })?;
    }
    Ok(())
}
