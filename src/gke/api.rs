//! The reads that a plan is made from, on top of one way to call Google.

use std::sync::Arc;

use futures::future::try_join_all;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use super::operation_list::OperationList;
use crate::{
    model::{
        AvailableVersions, ClusterId, Failure, FailureKind, LiveCluster, LivePool, Operation, Request, Size,
        UpgradeInfo,
    },
    plan::SizeHint,
};

/// The provided methods ask Google every time. The controller overrides them to share answers between clusters.
pub trait Gke {
    /// Sends one request, once.
    async fn call<T: DeserializeOwned>(&self, request: &Request) -> Result<T, Failure>;

    /// Gets a token now, so that a slow login does not come between the last check of a step and its request.
    async fn sign_in(&self) {}

    /// The cluster's operations, and whether they are only the running ones, from the poller's last read.
    async fn operations(&self, id: &ClusterId) -> Result<(Vec<Operation>, bool), Failure> {
        Ok((list_operations(self, id).await?.of(&id.name)?, false))
    }

    /// `None` for a 404, and for nothing else.
    async fn cluster(&self, id: &ClusterId) -> Result<Option<LiveCluster>, Failure> {
        unless_absent(self.call(&Request::get_cluster(id)).await)
    }

    async fn versions(&self, id: &ClusterId) -> Result<Arc<AvailableVersions>, Failure> {
        self.call(&Request::server_config(id)).await
    }

    async fn size(&self, pool: &LivePool, hint: SizeHint) -> Result<Size, Failure> {
        find_size(self, pool, hint).await
    }

    /// `None` if it is needed only for `status.outlook`, and GKE refused it the last time.
    async fn upgrade_info(
        &self,
        id: &ClusterId,
        _live: &LiveCluster,
        fresh: bool,
    ) -> Result<Option<Arc<UpgradeInfo>>, Failure> {
        if fresh { self.call(&Request::cluster_upgrade_info(id)).await.map(Some) } else { Ok(None) }
    }
}

pub fn unless_absent<T>(answer: Result<T, Failure>) -> Result<Option<T>, Failure> {
    answer.map(Some).or_else(|failure| if failure.is_absent() { Ok(None) } else { Err(failure) })
}

/// All operations in the cluster's location.
pub async fn list_operations(gke: &(impl Gke + ?Sized), id: &ClusterId) -> Result<OperationList, Failure> {
    let list: OperationList = gke.call(&Request::list_operations(id)).await?;
    if list.missing_zones.is_empty() {
        return Ok(list);
    }
    Err(Failure::new(
        FailureKind::Transient,
        &format!("GKE could not list the operations of {}", list.missing_zones.join(", ")),
    ))
}

/// Asks Compute only if the size cannot be told without.
pub async fn find_size(gke: &(impl Gke + ?Sized), pool: &LivePool, hint: SizeHint) -> Result<Size, Failure> {
    if hint == SizeHint::AsCreated { Ok(Size::as_created(pool)) } else { read_size(gke, pool).await }
}

pub async fn read_size(gke: &(impl Gke + ?Sized), pool: &LivePool) -> Result<Size, Failure> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Group {
        #[serde(default)]
        target_size: i32,
        status: Status,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Status {
        #[serde(default)]
        is_stable: bool,
    }
    let requests: Vec<_> = pool.instance_groups().map(Request::instance_group).collect();
    let answers =
        try_join_all(requests.iter().map(|request| async { unless_absent(gke.call::<Group>(request).await) })).await?;
    // GKE goes on listing a group for a while after a roll has removed it.
    let groups: Vec<_> = answers.into_iter().flatten().collect();
    if groups.is_empty() {
        return Err(Failure::new(FailureKind::Transient, "the pool has no instance group"));
    }
    Ok(Size {
        targets: groups.iter().map(|group| group.target_size).collect(),
        stable: groups.iter().all(|group| group.status.is_stable),
    })
}

/// The answer to `clusters.list`. It can be stale or short, so it never feeds the planner.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ClusterList {
    /// Left as text, so that a long list is never all in memory as a tree.
    pub clusters: Vec<Box<RawValue>>,
    pub missing_zones: Vec<String>,
}
