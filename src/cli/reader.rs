//! GKE as a command that runs once reads it: a few calls at a time, and again after a transient error.

use std::{sync::Arc, time::Duration};

use backon::{ExponentialBuilder, Retryable};
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;

use crate::{
    gke::{Client, Gke, SharedReads},
    model::{AvailableVersions, ClusterId, Failure, FailureKind, Operation, Request},
};

const CALLS_AT_ONCE: usize = 32;
/// Two more tries, after half a second and after two.
const RETRIES: ExponentialBuilder =
    ExponentialBuilder::new().with_min_delay(Duration::from_millis(500)).with_factor(4.0).with_max_times(2);

pub struct Reader {
    shared: SharedReads,
    permits: Semaphore,
}

impl Reader {
    pub fn new(client: Client) -> Self {
        Self { shared: SharedReads::new(Arc::new(client), Duration::MAX), permits: Semaphore::new(CALLS_AT_ONCE) }
    }
}

impl Gke for Reader {
    async fn call<T: DeserializeOwned>(&self, request: &Request) -> Result<T, Failure> {
        let _permit = self.permits.acquire().await;
        retried(|| self.shared.call(request)).await
    }

    async fn operations(&self, id: &ClusterId) -> Result<(Vec<Operation>, bool), Failure> {
        retried(|| self.shared.operations(id)).await
    }

    async fn versions(&self, id: &ClusterId) -> Result<Arc<AvailableVersions>, Failure> {
        retried(|| self.shared.versions(id)).await
    }
}

pub async fn retried<T, F: Future<Output = Result<T, Failure>>>(read: impl Fn() -> F) -> Result<T, Failure> {
    read.retry(RETRIES).when(|failure| matches!(failure.kind, FailureKind::Transient | FailureKind::RateLimited)).await
}
