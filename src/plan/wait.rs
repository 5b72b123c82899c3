//! Why a step may not start, and what will show that it may. `wait_text.rs` puts each into words.

use jiff::Timestamp;

use crate::{
    api::{Check, Reason},
    model::{OperationKind, WaveQueue, evidence::PauseCause},
    version::{Minor, Version, VersionRequest},
};

/// A step's position in its plan.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct StepId(pub(super) usize);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Wait {
    // A step is proposed with these. `resource` is "cluster" or "pool".
    Confirmation {
        resource: &'static str,
    },
    DeletionGrace {
        resource: &'static str,
        until: Timestamp,
    },
    PoolsToArrive {
        until: Timestamp,
    },
    Successor {
        pool: String,
    },
    ImmovablePool {
        pool: String,
        why: &'static str,
        obstacle: Obstacle,
    },
    Halt {
        annotation: String,
        handle: String,
    },
    /// Only a person knows whether the pool's upgrade to this version was rolled back by hand.
    UnclearRollback {
        version: Version,
        handle: String,
    },
    /// Someone has cancelled, rolled back or downgraded it in GKE. `handle` names the cluster for the command line.
    StoppedInGke {
        /// `None` if only our exclusion tells of it.
        pool: Option<String>,
        handle: String,
    },
    CancelledInGke {
        until: Timestamp,
        remedy: &'static str,
    },
    /// `until` is `end`, while that is still to come.
    ControlPlaneSoak {
        end: Option<Timestamp>,
        until: Option<Timestamp>,
    },
    /// On EXTENDED, GKE does not give this patch to the nodes.
    WithheldPatch(Version),
    AutoUpgradeHold,
    EndOfSupport,
    ExclusionDue {
        until: Timestamp,
    },

    // The gates that are asked about every step.
    Suspension {
        by: &'static str,
    },
    Harm,
    Hold {
        annotation: String,
        why: String,
        handle: String,
    },
    PoolObject {
        pool: String,
        until: Timestamp,
    },
    Approval {
        plan_id: String,
        handle: String,
        destruction: Option<String>,
        take_over: Option<String>,
        is_used_up: bool,
    },
    /// `wakers` are the clusters whose change may end it. Empty if none is known.
    Wave {
        cause: WaveCause,
        until: Option<Timestamp>,
        wakers: Vec<String>,
    },
    /// `floor` is the lowest version that the failure on cluster `peer` condemns.
    FailedElsewhere {
        peer: String,
        floor: Version,
    },
    /// A cluster of the namespace that has no status yet.
    UnreadPeer {
        peer: String,
        until: Timestamp,
    },
    UnreadablePolicy(String),
    Window {
        exclusion: Option<String>,
        until: Option<Timestamp>,
    },
    FailureLimit(usize),
    WaveTurn(WaveQueue),
    RolloutSlot {
        holders: Vec<String>,
    },

    // The scheduler. `doing` is the reason that the step gives while it runs.
    OwnOperation {
        name: String,
        doing: Reason,
    },
    Step(StepId),
    ExclusionRenewal,
    HaltLabel,
    Operation {
        name: String,
        kind: OperationKind,
        target: String,
    },
    BusyResource {
        target: String,
        until: Timestamp,
    },
    UnfinishedRoll {
        pool: String,
    },
    FailedUpgrade {
        pool: String,
    },
    OtherRoll {
        pool: String,
    },
    ChangeToShow {
        doing: Reason,
        until: Timestamp,
    },
    Ineffective,
    Retry {
        after: Reason,
        until: Timestamp,
    },

    // The gates that are asked only when a step is due.
    /// `down` is a workload that is not well.
    Pause {
        cause: PauseCause,
        down: Option<String>,
    },
    Work {
        pool: String,
        workload: String,
        /// How many whole ones it has waited.
        days: i64,
        is_gated: bool,
    },
    Inspection,
    Finding {
        check: Check,
        object: String,
        message: String,
        more: usize,
    },
    Uninspectable {
        why: String,
    },
    Settling {
        steps: String,
    },
    Baseline,
    Unverifiable {
        cause: Unverifiable,
        until: Option<Timestamp>,
    },

    // The last moment before a send.
    WriteQuota {
        until: Timestamp,
    },
    SpecCheck {
        until: Timestamp,
    },
}

/// How a pool that may not be rolled stands in the control plane's way.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Obstacle {
    Skew { version: Version, next: Minor },
    HalfUpgraded { has_object: bool },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum WaveCause {
    NoCluster,
    Circular,
    Peer { peer: String, why: String },
    Soak { peer: String, end: Timestamp },
    TargetSoak { peer: String, target: Version, end: Option<Timestamp> },
    Halted { peer: String, by: String, target: VersionRequest },
    Harmed { peer: String },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Unverifiable {
    Cluster { why: String },
    Query { why: String },
    OutOfBounds { query: String, value: String },
    Nodes { pool: String },
}

/// What can end a wait, other than time, an edit, or a change to the cluster in GKE.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trigger<'a> {
    /// Nothing that is watched, so the cluster is reconciled at each `--drift-interval`.
    Poll,
    /// A change to one of these GkeClusters, as `namespace/name`.
    Peers(&'a [String]),
    RolloutSlot,
    /// A read of the workloads, which the same reconcile then makes.
    Workloads,
    /// Likewise, for pre-flight.
    Inspection,
}

/// A step's last attempt, if that failed.
#[derive(Debug, Clone)]
pub struct FailedTry {
    pub reason: Reason,
    pub message: String,
    pub stalled: bool,
    /// When it will stall, if that is still to come.
    pub stalls_at: Option<Timestamp>,
}

impl FailedTry {
    /// Whether it needs a person, now or in time.
    pub(super) fn is_serious(&self) -> bool {
        self.stalled || self.stalls_at.is_some()
    }
}

impl Wait {
    pub fn reason(&self) -> Reason {
        match self {
            Self::Confirmation { .. } => Reason::DeletionNotConfirmed,
            Self::DeletionGrace { .. } => Reason::Deleting,
            Self::PoolsToArrive { .. } => Reason::Creating,
            Self::Successor { .. } => Reason::Replacing,
            Self::ImmovablePool { .. }
            | Self::PoolObject { .. }
            | Self::UnfinishedRoll { .. }
            | Self::FailedUpgrade { .. }
            | Self::OtherRoll { .. } => Reason::WaitingForPool,
            Self::Halt { .. } | Self::StoppedInGke { .. } | Self::CancelledInGke { .. } => Reason::UpgradeHalted,
            Self::WithheldPatch(_) => Reason::PatchWithheld,
            Self::Pause { .. } => Reason::Paused,
            Self::Work { .. } => Reason::WaitingForWork,
            Self::UnclearRollback { .. } => Reason::UpgradeUnfinished,
            Self::ControlPlaneSoak { .. } => Reason::WaitingForSoak,
            Self::AutoUpgradeHold
            | Self::FailureLimit(_)
            | Self::Step(_)
            | Self::ExclusionRenewal
            | Self::HaltLabel => Reason::WaitingForStep,
            Self::EndOfSupport => Reason::GkeUnavailable,
            Self::ExclusionDue { .. } => Reason::Updating,
            Self::Suspension { .. } => Reason::Suspended,
            Self::Harm => Reason::VerificationFailed,
            Self::Hold { .. } => Reason::Held,
            Self::Approval { .. } => Reason::WaitingForApproval,
            Self::Wave { .. } | Self::WaveTurn(_) | Self::RolloutSlot { .. } => Reason::WaitingForWave,
            Self::FailedElsewhere { .. } => Reason::FailedElsewhere,
            Self::UnreadablePolicy(_) | Self::Window { .. } => Reason::WaitingForWindow,
            Self::OwnOperation { doing, .. } | Self::ChangeToShow { doing, .. } => *doing,
            Self::Operation { .. } | Self::BusyResource { .. } => Reason::WaitingForOperation,
            Self::Ineffective => Reason::UpdateIneffective,
            Self::Retry { after, .. } => *after,
            Self::Inspection | Self::UnreadPeer { .. } => Reason::Checking,
            Self::Finding { .. } => Reason::PreflightFailed,
            Self::Uninspectable { .. } | Self::Unverifiable { cause: Unverifiable::Cluster { .. }, .. } => {
                Reason::ClusterUnreachable
            }
            Self::Unverifiable { cause: Unverifiable::Nodes { .. }, .. } => Reason::NodesNotReady,
            Self::Unverifiable { .. } => Reason::QueryFailed,
            Self::Settling { .. } | Self::Baseline => Reason::Verifying,
            Self::WriteQuota { .. } => Reason::RateLimited,
            Self::SpecCheck { .. } => Reason::CheckFailed,
        }
    }

    /// When to plan again.
    pub fn until(&self) -> Option<Timestamp> {
        match *self {
            Self::DeletionGrace { until, .. }
            | Self::PoolsToArrive { until }
            | Self::CancelledInGke { until, .. }
            | Self::ExclusionDue { until }
            | Self::PoolObject { until, .. }
            | Self::BusyResource { until, .. }
            | Self::ChangeToShow { until, .. }
            | Self::Retry { until, .. }
            | Self::WriteQuota { until }
            | Self::UnreadPeer { until, .. }
            | Self::SpecCheck { until } => Some(until),
            Self::ControlPlaneSoak { until, .. }
            | Self::Wave { until, .. }
            | Self::Window { until, .. }
            | Self::Unverifiable { until, .. } => until,
            _ => None,
        }
    }

    pub(super) fn trigger(&self) -> Option<Trigger<'_>> {
        match self {
            Self::Wave { wakers, .. } if !wakers.is_empty() => Some(Trigger::Peers(wakers)),
            Self::Wave { .. }
            | Self::EndOfSupport
            | Self::Finding { .. }
            | Self::Work { .. }
            | Self::WithheldPatch(_)
            | Self::Uninspectable { .. } => Some(Trigger::Poll),
            Self::WaveTurn(queue) => Some(Trigger::Peers(&queue.wakers)),
            Self::FailedElsewhere { peer, .. } | Self::UnreadPeer { peer, .. } => {
                Some(Trigger::Peers(std::slice::from_ref(peer)))
            }
            Self::RolloutSlot { .. } => Some(Trigger::RolloutSlot),
            Self::Baseline => Some(Trigger::Workloads),
            Self::Inspection => Some(Trigger::Inspection),
            _ => None,
        }
    }

    /// A person must act.
    pub fn is_stalled(&self) -> bool {
        matches!(
            self,
            Self::Confirmation { .. }
                | Self::ImmovablePool { obstacle: Obstacle::HalfUpgraded { has_object: false }, .. }
                | Self::UnclearRollback { .. }
                | Self::Harm
                | Self::Work { days: 7.., .. }
                | Self::UnreadablePolicy(_)
                | Self::Ineffective
        )
    }

    /// Someone chose this wait. A pool that it keeps behind its control plane can still be Ready.
    pub fn is_gate(&self) -> bool {
        use Reason::{
            Held, Suspended, UpgradeHalted, WaitingForApproval, WaitingForSoak, WaitingForWave, WaitingForWindow,
        };
        matches!(self, Self::Harm | Self::FailedElsewhere { .. } | Self::PoolObject { .. } | Self::FailureLimit(_))
            || [Suspended, Held, UpgradeHalted, WaitingForApproval, WaitingForSoak, WaitingForWave, WaitingForWindow]
                .contains(&self.reason())
    }
}
