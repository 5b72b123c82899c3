//! The way into managed clusters, so that the simulation can put a model in their place.

use futures::future::BoxFuture;
use jiff::Timestamp;

use super::{
    client::{ClusterClient, Tokens, address},
    details,
    watch::Watch,
};
use crate::{
    api::Endpoint,
    model::{
        LiveCluster, Verify,
        inspection::Details,
        workloads::{Snapshot, Unread},
    },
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

    /// What verification needs. `wake` is called when there is something new that cannot wait for the next look.
    fn watch(
        &self,
        live: &LiveCluster,
        verify: &Verify,
        tokens: Tokens,
        wake: Box<dyn Fn() + Send + Sync>,
    ) -> Result<View, String>;
}

/// Returns all that has been seen, and until when. Dropping it ends the watch.
pub type View = Box<dyn FnMut() -> (Timestamp, Result<Snapshot, Unread>) + Send>;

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

    fn watch(
        &self,
        live: &LiveCluster,
        verify: &Verify,
        tokens: Tokens,
        wake: Box<dyn Fn() + Send + Sync>,
    ) -> Result<View, String> {
        let client = ClusterClient::new(&address(live, verify.endpoint)?, tokens)?;
        let mut watch = Watch::start(client, verify.ignored_namespaces.clone(), wake);
        Ok(Box::new(move || watch.latest()))
    }
}
