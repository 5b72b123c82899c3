//! GKE as a command that runs once reads it: a few calls at a time, and again after a transient error.

use std::{sync::Arc, time::Duration};

use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;

use crate::{
    api::memory::FailureKind,
    gke::{Client, Gke, SharedReads},
    model::{AvailableVersions, ClusterId, Failure, Operation, Request},
};

const CALLS_AT_ONCE: usize = 32;
/// The pauses before the second try and the third.
const PAUSES: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];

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
    for pause in PAUSES {
        match read().await {
            Err(Failure { kind: FailureKind::Transient | FailureKind::RateLimited, .. }) => {
                tokio::time::sleep(pause).await;
            }
            answer => return answer,
        }
    }
    read().await
}
