//! Something in the way that no step can remove.

use jiff::Timestamp;

use crate::{api::Reason, text};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Subject {
    /// The cluster, and so its pools.
    Everything,
    Cluster,
    /// A pool object, by name.
    Pool(String),
}

#[derive(Debug, Clone)]
pub struct Problem {
    pub subject: Subject,
    pub reason: Reason,
    pub message: String,
    pub stalled: bool,
    /// When it will stall.
    pub until: Option<Timestamp>,
    /// Nothing that is watched shows its end, so the cluster is reconciled at each `--drift-interval`.
    pub polls: bool,
}

impl Problem {
    /// It may pass by itself, and stalls if it lasts.
    pub fn transient(subject: Subject, reason: Reason, message: &str) -> Self {
        Self { subject, reason, message: text::clip(message, 2000), stalled: false, until: None, polls: false }
    }

    /// A person must solve it.
    pub fn stalled(subject: Subject, reason: Reason, message: &str) -> Self {
        Self { stalled: true, ..Self::transient(subject, reason, message) }
    }

    pub fn polled(self) -> Self {
        Self { polls: true, ..self }
    }
}
