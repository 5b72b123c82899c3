//! What a test can choose about the emulated GKE.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use crate::{Catalogue, OperationKind};

#[derive(Clone, Debug)]
pub struct Config {
    pub durations: Durations,
    pub switches: Switches,
    /// How long a drain waits for disruption budgets before it deletes a node's pods. GKE waits an hour.
    pub drain_limit: Duration,
    /// How long a roll takes for each of a cluster's [`Nodes`](crate::Nodes), at the least. GKE takes about four minutes.
    pub node_time: Duration,
    pub catalogue: Arc<Catalogue>,
    /// Leave out the bulky defaults, so that documents are cheap to copy.
    pub sparse_defaults: bool,
    /// Keep every call. Counters are kept either way.
    pub log_calls: bool,
    /// A bearer token that may do anything.
    pub token: String,
    /// Field names and enum values to accept although the schema lacks them, as if Google had added them.
    pub future_names: Vec<String>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            durations: Durations::uniform(Duration::from_millis(200)),
            switches: Switches::default(),
            drain_limit: Duration::from_hours(1),
            node_time: Duration::ZERO,
            catalogue: Catalogue::october_2026(),
            sparse_defaults: false,
            log_calls: true,
            token: crate::TOKEN.into(),
            future_names: Vec::new(),
        }
    }
}

impl Config {
    /// The defaults, with [`Catalogue::synthetic`].
    pub fn synthetic() -> Self {
        Self { catalogue: Catalogue::synthetic(), ..Self::default() }
    }
}

/// How long operations take. A pool update that replaces no node takes as long as `UpdateCluster`.
#[derive(Clone, Debug)]
pub struct Durations([Duration; OperationKind::ALL.len()]);

impl Durations {
    pub fn uniform(duration: Duration) -> Self {
        Self([duration; OperationKind::ALL.len()])
    }

    /// Minutes, as on GKE; for a virtual clock.
    pub fn realistic() -> Self {
        Self::uniform(Duration::from_mins(1))
            .with(OperationKind::CreateCluster, Duration::from_mins(6))
            .with(OperationKind::DeleteCluster, Duration::from_mins(2))
            .with(OperationKind::UpgradeMaster, Duration::from_mins(11))
            .with(OperationKind::CreateNodePool, Duration::from_mins(3))
            .with(OperationKind::UpgradeNodes, Duration::from_mins(15))
    }

    pub fn with(mut self, kind: OperationKind, duration: Duration) -> Self {
        self.0[kind as usize] = duration;
        self
    }

    pub fn of(&self, kind: OperationKind) -> Duration {
        self.0[kind as usize]
    }
}

/// The ways in which GKE says that another operation is in the way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BusyWording {
    /// `Cluster is running incompatible operation <op>.`, with an ErrorInfo.
    Incompatible,
    /// The same without the ErrorInfo.
    IncompatibleBare,
    /// `Operation <op> is currently ... cluster <c>. Please wait ...`
    PleaseWait,
    /// Names no operation.
    Anonymous,
}

/// A yes-or-no behaviour on which the evidence is missing or divided. A client should survive either setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Switch {
    /// Off: clusters and pools stay RUNNING during updates.
    StatusShowsOperations,
    /// Repairs and `setManagement` overlap with other operations.
    LightOperationsOverlap,
    /// Off: a change of autoscaling locks only its pool.
    AutoscalingLocksCluster,
    /// Off: `NodePool.version` changes only once an upgrade has succeeded.
    PoolVersionFlipsAtStart,
    /// Refuse a control plane upgrade that leaves nodes more than two minors behind.
    RefuseBreakingSkew,
    /// Refuse nodes on a newer patch of the control plane's minor.
    RefuseNewerNodePatch,
    /// Off: aliases resolve across all versions, and may land outside the channel.
    AliasesResolveInChannel,
    /// Off: during a soak, a new pool without a version is refused.
    SoakDefaultsPoolsToPrevious,
    /// Off: of several changes in one `clusters.update`, all but the first are silently dropped.
    RefuseSeveralChanges,
    /// Off: a sent message replaces the old one, where the rule is unknown.
    MergeMessages,
    /// Refuse `autoUpgrade: false` and `autoRepair: false` in a channel.
    ChannelsForceManagement,
    /// Refuse changes of labels, taints and tags on autoscaled pools.
    RefuseAutoscaledMetadataUpdates,
    AutoscalerRewritesInitialCount,
    /// Off: a cancelled operation ends without an error.
    CancellationIsAnError,
    /// That error is ABORTED. Off: it is CANCELLED.
    CancellationIsAborted,
    /// Refuse to cancel a roll.
    RefuseCancel,
    /// A cancel is accepted, and the roll finishes all the same.
    CancelComesLate,
    /// As soon as a cancelled upgrade has stopped, GKE starts one of its own to finish it.
    ResumesCancelledRolls,
    /// After a failed create, the cluster stays PROVISIONING, with no condition. Off: it goes to ERROR.
    FailedCreateKeepsProvisioning,
    /// Refuse a request that switches Managed Prometheus off and lists a metric package that needs it.
    PackagesNeedPrometheus,
    /// Refuse node labels that GKE derives from other settings, such as `cloud.google.com/gke-accelerator`.
    RefuseDerivedLabels,
    /// Refuse a pool update that changes the version together with the machine or its disks.
    RefuseVersionWithMachine,
    /// Off: listed clusters come without their pools.
    ListsEmbedPools,
    /// Include the legacy `errors[]` in error bodies.
    LegacyErrors,
    TaintGpuPools,
}

impl Switch {
    pub const ALL: [Self; 25] = [
        Self::StatusShowsOperations,
        Self::LightOperationsOverlap,
        Self::AutoscalingLocksCluster,
        Self::PoolVersionFlipsAtStart,
        Self::RefuseBreakingSkew,
        Self::RefuseNewerNodePatch,
        Self::AliasesResolveInChannel,
        Self::SoakDefaultsPoolsToPrevious,
        Self::RefuseSeveralChanges,
        Self::MergeMessages,
        Self::ChannelsForceManagement,
        Self::RefuseAutoscaledMetadataUpdates,
        Self::AutoscalerRewritesInitialCount,
        Self::CancellationIsAnError,
        Self::CancellationIsAborted,
        Self::RefuseCancel,
        Self::CancelComesLate,
        Self::ResumesCancelledRolls,
        Self::FailedCreateKeepsProvisioning,
        Self::PackagesNeedPrometheus,
        Self::RefuseDerivedLabels,
        Self::RefuseVersionWithMachine,
        Self::ListsEmbedPools,
        Self::LegacyErrors,
        Self::TaintGpuPools,
    ];
}

/// All behaviour on which the evidence is missing or divided.
#[derive(Clone, Debug)]
pub struct Switches {
    pub busy_wording: BusyWording,
    /// Operations that may run on one cluster at once.
    pub operation_cap: usize,
    pub longest_pool_name: usize,
    on: BTreeSet<Switch>,
}

impl Switches {
    pub fn is_on(&self, switch: Switch) -> bool {
        self.on.contains(&switch)
    }

    pub fn set(&mut self, switch: Switch, on: bool) {
        if on {
            self.on.insert(switch);
        } else {
            self.on.remove(&switch);
        }
    }
}

impl Default for Switches {
    fn default() -> Self {
        let on = [
            Switch::StatusShowsOperations,
            Switch::LightOperationsOverlap,
            Switch::AutoscalingLocksCluster,
            Switch::PoolVersionFlipsAtStart,
            Switch::RefuseBreakingSkew,
            Switch::RefuseNewerNodePatch,
            Switch::AliasesResolveInChannel,
            Switch::SoakDefaultsPoolsToPrevious,
            Switch::RefuseSeveralChanges,
            Switch::CancellationIsAnError,
            Switch::PackagesNeedPrometheus,
            Switch::RefuseDerivedLabels,
            Switch::ListsEmbedPools,
            Switch::LegacyErrors,
            Switch::TaintGpuPools,
        ];
        Self { busy_wording: BusyWording::Incompatible, operation_cap: 5, longest_pool_name: 39, on: on.into() }
    }
}
