//! Why a step may not start, and what will show that it may.

use jiff::Timestamp;

use crate::api::Reason;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Wait {
    pub reason: Reason,
    /// What is waited for, as a noun phrase.
    pub what: String,
    /// When to plan again.
    pub until: Option<Timestamp>,
    pub trigger: Option<Trigger>,
    /// A person must act.
    pub stalled: bool,
    /// Someone chose this wait. A pool that it keeps behind its control plane can still be Ready.
    pub is_gate: bool,
    /// Only other pools' rolls are ahead of the step.
    pub is_queued: bool,
}

/// What can end a wait, other than time, an edit, or a change to the cluster in GKE.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Trigger {
    /// Nothing that is watched, so the cluster is reconciled at each `--drift-interval`.
    Poll,
    /// A change to one of these GkeClusters, as `namespace/name`.
    Peers(Vec<String>),
    RolloutSlot,
    /// A read of the workloads, which the same reconcile then makes.
    Workloads,
    /// Likewise, for pre-flight.
    Inspection,
}

impl Wait {
    pub fn new(reason: Reason, what: impl Into<String>) -> Self {
        Self { reason, what: what.into(), until: None, trigger: None, stalled: false, is_gate: false, is_queued: false }
    }

    pub fn gate(reason: Reason, what: impl Into<String>) -> Self {
        Self { is_gate: true, ..Self::new(reason, what) }
    }

    pub(super) fn for_unfinished(pool: &str) -> Self {
        Self::new(Reason::WaitingForPool, format!("pool {pool}, whose last roll did not finish"))
    }

    pub fn until(self, until: impl Into<Option<Timestamp>>) -> Self {
        Self { until: until.into(), ..self }
    }

    pub fn ended_by(self, trigger: Trigger) -> Self {
        Self { trigger: Some(trigger), ..self }
    }

    pub fn queued(self) -> Self {
        Self { is_queued: true, ..self }
    }

    pub fn stalled(self, stalled: bool) -> Self {
        Self { stalled, ..self }
    }
}
