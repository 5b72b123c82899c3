//! What a test can choose about the emulated GKE.

use std::sync::Arc;
use std::time::Duration;

use crate::{Catalogue, OperationKind};

#[derive(Clone, Debug)]
pub struct Config {
    pub durations: Durations,
    pub switches: Switches,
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
            catalogue: Catalogue::standard(),
            sparse_defaults: false,
            log_calls: true,
            token: crate::TOKEN.into(),
            future_names: Vec::new(),
        }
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

/// Behaviour on which the evidence is missing or divided. A client should survive either setting.
#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "the switches are independent")]
pub struct Switches {
    pub busy_wording: BusyWording,
    /// Operations that may run on one cluster at once.
    pub operation_cap: usize,
    /// Off: clusters and pools stay RUNNING during updates.
    pub status_shows_operations: bool,
    /// Repairs and `setManagement` overlap with other operations.
    pub light_operations_overlap: bool,
    /// Off: a change of autoscaling locks only its pool.
    pub autoscaling_locks_cluster: bool,
    /// Off: `NodePool.version` changes only once an upgrade has succeeded.
    pub pool_version_flips_at_start: bool,
    /// Refuse a control plane upgrade that leaves nodes more than two minors behind.
    pub refuse_breaking_skew: bool,
    /// Refuse nodes on a newer patch of the control plane's minor.
    pub refuse_newer_node_patch: bool,
    /// Off: aliases resolve across all versions, and may land outside the channel.
    pub aliases_resolve_in_channel: bool,
    /// Off: during a soak, a new pool without a version is refused.
    pub soak_defaults_pools_to_previous: bool,
    /// Off: of several changes in one `clusters.update`, all but the first are silently dropped.
    pub refuse_several_changes: bool,
    /// Off: a sent message replaces the old one, where the rule is unknown.
    pub merge_messages: bool,
    /// Refuse `autoUpgrade: false` and `autoRepair: false` in a channel.
    pub channels_force_management: bool,
    /// Refuse changes of labels, taints and tags on autoscaled pools.
    pub refuse_autoscaled_metadata_updates: bool,
    pub autoscaler_rewrites_initial_count: bool,
    /// Off: a cancelled operation ends without an error.
    pub cancellation_is_an_error: bool,
    /// Off: listed clusters come without their pools.
    pub lists_embed_pools: bool,
    /// Include the legacy `errors[]` in error bodies.
    pub legacy_errors: bool,
    pub taint_gpu_pools: bool,
    pub longest_pool_name: usize,
}

impl Default for Switches {
    fn default() -> Self {
        Self {
            busy_wording: BusyWording::Incompatible,
            operation_cap: 5,
            status_shows_operations: true,
            light_operations_overlap: true,
            autoscaling_locks_cluster: true,
            pool_version_flips_at_start: true,
            refuse_breaking_skew: true,
            refuse_newer_node_patch: true,
            aliases_resolve_in_channel: true,
            soak_defaults_pools_to_previous: true,
            refuse_several_changes: true,
            merge_messages: false,
            channels_force_management: false,
            refuse_autoscaled_metadata_updates: false,
            autoscaler_rewrites_initial_count: false,
            cancellation_is_an_error: true,
            lists_embed_pools: true,
            legacy_errors: true,
            taint_gpu_pools: true,
            longest_pool_name: 39,
        }
    }
}
