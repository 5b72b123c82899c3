//! Reads that cover a whole location, shared by the clusters in it.

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use tokio::time::Instant;

use super::{Gke, Transport, api::list_operations, operation_list::OperationList, response::decode};
use crate::model::{AvailableVersions, ClusterId, Failure, Operation, Request};

/// The least time between two operation lists of one location. Those who ask meanwhile share the next.
const LIST_SPACING: Duration = Duration::from_millis(250);

/// One tenant's client, with the answers that its clusters share.
pub struct SharedReads {
    transport: Arc<dyn Transport>,
    /// How long a location's versions are trusted.
    versions_lifetime: Duration,
    operations: ByLocation<Listing>,
    versions: ByLocation<Option<Read<Arc<AvailableVersions>>>>,
}

type ByLocation<T> = Mutex<HashMap<String, Arc<tokio::sync::Mutex<T>>>>;

#[derive(Default)]
struct Listing {
    last_began: Option<Instant>,
    /// Kept only while others wait for it: a location's list runs to megabytes.
    answer: Option<Result<Arc<OperationList>, Failure>>,
}

struct Read<T> {
    ended: Instant,
    answer: Result<T, Failure>,
}

fn entry<T: Default>(table: &ByLocation<T>, id: &ClusterId) -> Arc<tokio::sync::Mutex<T>> {
    table.lock().entry(id.location_path()).or_default().clone()
}

impl SharedReads {
    pub fn new(transport: Arc<dyn Transport>, versions_lifetime: Duration) -> Self {
        Self { transport, versions_lifetime, operations: Mutex::default(), versions: Mutex::default() }
    }

    pub async fn token(&self) -> Result<Arc<str>, Failure> {
        self.transport.token().await
    }

    /// The location's operations, from a read that began after this call did.
    pub async fn all_operations(&self, id: &ClusterId) -> Result<Arc<OperationList>, Failure> {
        let (asked, location) = (Instant::now(), entry(&self.operations, id));
        let mut listing = location.lock().await;
        let fresh = if listing.last_began >= Some(asked) { listing.answer.clone() } else { None };
        let answer = if let Some(answer) = fresh {
            answer
        } else {
            listing.answer = None;
            if let Some(last) = listing.last_began {
                tokio::time::sleep_until(last + LIST_SPACING).await;
            }
            listing.last_began = Some(Instant::now());
            list_operations(self, id).await.map(Arc::new)
        };
        // One reference is the table's, and one is ours.
        listing.answer = (Arc::strong_count(&location) > 2).then(|| answer.clone());
        answer
    }
}

impl Gke for SharedReads {
    async fn call<T: DeserializeOwned>(&self, request: &Request) -> Result<T, Failure> {
        decode(&self.transport.exchange(request).await?)
    }

    async fn operations(&self, id: &ClusterId) -> Result<(Vec<Operation>, bool), Failure> {
        Ok((self.all_operations(id).await?.of(&id.name)?, false))
    }

    async fn versions(&self, id: &ClusterId) -> Result<Arc<AvailableVersions>, Failure> {
        let (asked, location) = (Instant::now(), entry(&self.versions, id));
        let mut last = location.lock().await;
        let usable = |read: &&Read<_>| {
            read.ended >= asked || (read.answer.is_ok() && read.ended.elapsed() < self.versions_lifetime)
        };
        if let Some(read) = last.as_ref().filter(usable) {
            return read.answer.clone();
        }
        let answer = self.call(&Request::server_config(id)).await;
        last.insert(Read { ended: Instant::now(), answer }).answer.clone()
    }
}
