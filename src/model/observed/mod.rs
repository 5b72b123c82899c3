//! All that was read for one plan. Nothing changes it once it is built.

pub mod cluster;
pub mod endpoint;
pub mod inspection;
pub mod operation;
pub mod placement;
pub mod size;
pub mod surge;
pub mod unparsed;
pub mod upgrade_info;
pub mod versions;
pub mod wave;
pub mod workloads;

use std::{collections::BTreeMap, sync::Arc};

use self::{
    cluster::{LiveCluster, LivePool, State},
    operation::{Operation, OperationKind},
    size::Size,
    upgrade_info::{LastUpgrade, UpgradeInfo},
    versions::AvailableVersions,
    wave::{Peer, Wave},
};
use super::Failure;

#[derive(Debug, Clone, Default)]
pub struct Observed {
    /// The cluster's operations, finished ones included. Read before `cluster`.
    pub operations: Vec<Operation>,
    /// The operations are the poller's progress report, not a fresh list: enough for status, not to start a step.
    pub operations_are_partial: bool,
    /// `None` only if a direct GET said 404.
    pub cluster: Option<LiveCluster>,
    /// Read only if a version has to be chosen.
    pub versions: Option<Arc<AvailableVersions>>,
    /// By pool, where the size matters.
    pub sizes: BTreeMap<String, Result<Size, Failure>>,
    pub upgrade_info: Option<Arc<UpgradeInfo>>,
    /// By pool, where the operations do not show how its last roll ended.
    pub last_upgrades: BTreeMap<String, LastUpgrade>,
    /// By pool, where GKE may withhold a patch.
    pub pool_outlooks: BTreeMap<String, UpgradeInfo>,
    /// By operation, for those of others that the history is to describe.
    pub upgrade_records: BTreeMap<String, LastUpgrade>,
    /// The latest view, if `rollout.verify` is watching or a step is due.
    pub workloads: Option<Arc<workloads::Reading>>,
    /// Read only for `rollout.preflight`, and then only when that is due.
    pub inspection: Option<Arc<inspection::Inspection>>,
    pub wave: Wave,
    /// The namespace's clusters where an upgrade has failed its verification, unless this one is in a wave before theirs.
    pub failed_elsewhere: Vec<Peer>,
    /// The other clusters that hold the slots of `--max-concurrent-rollouts`, if none is free.
    pub slot_holders: Option<Vec<String>>,
}

/// The planner asked for something that was not read. That must not pass for an empty answer from GKE.
#[derive(Debug, Clone, Copy)]
pub struct NotRead;

impl Observed {
    pub fn versions(&self) -> Result<&AvailableVersions, NotRead> {
        self.versions.as_deref().ok_or(NotRead)
    }

    pub fn running(&self) -> impl Iterator<Item = &Operation> {
        self.operations.iter().filter(|operation| !operation.is_done())
    }

    pub fn is_running(&self, kind: &OperationKind) -> bool {
        self.running().any(|operation| operation.kind == *kind)
    }

    pub fn roll_of(&self, pool: &str) -> Option<&Operation> {
        self.running().find(|operation| operation.may_roll_nodes() && operation.is_on(pool))
    }

    /// Why a pool, or with `None` the cluster, is in trouble, if it is.
    ///
    /// After a failed create only the operation may have the cause, and the resource may even stay PROVISIONING.
    pub fn trouble(&self, pool: Option<&LivePool>) -> Option<String> {
        let cluster = self.cluster.as_ref()?;
        let kind = if pool.is_some() { OperationKind::CreateNodePool } else { OperationKind::CreateCluster };
        let name = pool.map(|pool| &pool.name);
        let creations =
            self.operations.iter().filter(|operation| operation.kind == kind && operation.pool.as_ref() == name);
        // The list also holds the operations of an earlier cluster of this name.
        let last = || {
            creations
                .max_by_key(|operation| (!operation.is_done(), operation.start))
                .filter(|operation| operation.end >= cluster.created)
        };
        let failure = || Some(last()?.failure.as_ref()?.message.clone());
        match pool.map_or(cluster.state, |pool| pool.state) {
            State::Provisioning => failure(),
            State::Error | State::Degraded => {
                let own = pool.map_or_else(|| cluster.trouble(), LivePool::trouble);
                own.or_else(failure).or_else(|| Some("GKE gives no reason".to_owned()))
            }
            _ => None,
        }
    }

    /// GKE shows a pool's error for days after the machines that it was short of have arrived.
    pub fn has_recovered(&self, pool: &LivePool) -> bool {
        pool.was_short_of_capacity()
            && self.sizes.get(&pool.name).is_some_and(|size| size.as_ref().is_ok_and(Size::has_all_its_nodes))
    }

    /// The same, with the operations that a reconcile has just started.
    pub fn with_started(mut self, operations: Vec<Operation>) -> Self {
        self.operations.extend(operations);
        self
    }
}
