//! The way into managed clusters, so that the simulation can put a model in their place.

use futures::future::BoxFuture;

use super::details;
use crate::{
    api::Endpoint,
    model::{LiveCluster, inspection::Details, workloads::Snapshot},
};

pub trait ClusterApi: Send + Sync {
    /// What pre-flight needs. `replicas` is how many of the API server's are to be asked for their counts of calls.
    fn read_in_detail<'a>(
        &'a self,
        live: &'a LiveCluster,
        endpoint: Option<Endpoint>,
        token: &'a str,
        replicas: usize,
    ) -> BoxFuture<'a, Result<(Snapshot, Details), String>>;
}

pub struct RealClusters;

impl ClusterApi for RealClusters {
    fn read_in_detail<'a>(
        &'a self,
        live: &'a LiveCluster,
        endpoint: Option<Endpoint>,
        token: &'a str,
        replicas: usize,
    ) -> BoxFuture<'a, Result<(Snapshot, Details), String>> {
        Box::pin(details::read(live, endpoint, token, replicas))
    }
}
