//! The smallest read that shows whether a cluster lets us in.

use axum::http::StatusCode;

use super::{
    client::{ClusterClient, Refusal, address},
    kind::Kind,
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
    let client = ClusterClient::with_token(&address, token).map_err(ProbeFailure::Unreachable)?;
    let failure = |verb, kind: Kind, error: anyhow::Error| {
        let cause = client.describe_list(verb, kind.path(), &error);
        match error.downcast_ref::<Refusal>().map(|refusal| refusal.status) {
            Some(StatusCode::UNAUTHORIZED) => ProbeFailure::Unauthenticated(cause),
            Some(StatusCode::FORBIDDEN) => ProbeFailure::Forbidden(cause),
            _ => ProbeFailure::Unreachable(cause),
        }
    };
    // A role from an earlier release lacks the Jobs, and RBAC's lacks the watch.
    for kind in [Kind::Node, Kind::Pod, Kind::Job] {
        client.get(kind.path(), &[("limit", "1")]).await.map_err(|error| failure("list", kind, error))?;
    }
    client.open_watch(Kind::Node, "0").await.map_err(|error| failure("watch", Kind::Node, error))?;
    Ok(())
}
