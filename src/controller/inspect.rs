//! Reads a cluster's workloads and runs its queries, as its tenant.

use futures::future::join_all;

use super::{context::Context, fleet::tenants::Tenant};
use crate::{
    api::Query,
    model::{ClusterId, LiveCluster, Verify, workloads::Reading},
    text, workloads,
};

pub async fn inspect(
    context: &Context,
    tenant: &Tenant,
    id: &ClusterId,
    live: &LiveCluster,
    verify: &Verify,
) -> Reading {
    let (began, token) = (context.now(), tenant.reads.token().await.map_err(|failure| failure.message));
    let mut queries = Vec::new();
    for query in &verify.queries {
        queries.push(ask(context, tenant, id, query, token.as_deref()));
    }
    let snapshot = async { workloads::read_snapshot(live, verify, token.as_deref()?).await };
    let (snapshot, queries) = tokio::join!(snapshot, join_all(queries));
    let at = context.now();
    Reading { at, took: at.duration_since(began).abs(), snapshot, queries }
}

async fn ask(
    context: &Context,
    tenant: &Tenant,
    id: &ClusterId,
    query: &Query,
    token: Result<&str, &String>,
) -> Result<(f64, f64), String> {
    let answer = match query.source.as_ref().filter(|source| !tenant.may_query(source)) {
        Some(source) => Err(format!("--tenants does not give this namespace the source {source:?}")),
        None => context.options.prometheus.ask(query, id, token).await,
    };
    answer.map_err(|why| text::clip(&why, 400))
}
