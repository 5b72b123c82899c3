//! A call or an operation that did not succeed, and how patiently to treat it.

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use crate::{api::Reason, text};

/// The most of GKE's own words that a status or an event quotes.
const MESSAGE_BYTES: usize = 700;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum FailureKind {
    /// Another operation is in the way.
    Busy,
    /// The resource changed, or came to exist, since it was read.
    Outdated,
    Absent,
    /// No usable answer. A write may have happened.
    Transient,
    RateLimited,
    Unauthenticated,
    Denied,
    Quota,
    Stockout,
    Invalid,
    /// An operation that ended badly, or a refusal of no other kind.
    Failed,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    pub retry_after: Option<SignedDuration>,
}

impl Failure {
    /// How long a failure that may pass by itself goes on before a person is called.
    pub const STALL_AFTER: SignedDuration = SignedDuration::from_mins(10);

    pub fn new(kind: FailureKind, message: &str) -> Self {
        Self { kind, message: text::clip(message, MESSAGE_BYTES), retry_after: None }
    }

    pub fn is_absent(&self) -> bool {
        self.kind == FailureKind::Absent
    }
}

impl FailureKind {
    /// Compute's shortages reach us only as text, in refusals, operations and conditions alike.
    pub fn shortage(text: &str) -> Option<Self> {
        let text = text.to_ascii_lowercase();
        if text.contains("stockout") || text.contains("does not have enough resources") {
            Some(Self::Stockout)
        } else if text.contains("quota") && (text.contains("exceeded") || text.contains("insufficient")) {
            Some(Self::Quota)
        } else if ["ip_space_exhausted", "ip space of", "enough free ip"].iter().any(|words| text.contains(words)) {
            // Like a quota, a range stays full until someone frees or widens it.
            Some(Self::Quota)
        } else {
            None
        }
    }

    pub fn reason(self) -> Reason {
        match self {
            Self::Busy | Self::Outdated => Reason::WaitingForOperation,
            Self::Transient => Reason::GkeUnavailable,
            Self::RateLimited => Reason::RateLimited,
            Self::Unauthenticated => Reason::CredentialsRejected,
            Self::Denied => Reason::PermissionDenied,
            Self::Quota => Reason::QuotaExceeded,
            Self::Stockout => Reason::Stockout,
            Self::Invalid => Reason::InvalidRequest,
            Self::Absent | Self::Failed => Reason::OperationFailed,
        }
    }

    /// How long until it stalls; `None` for what needs no person.
    pub fn stall_after(self) -> Option<SignedDuration> {
        match self {
            Self::Busy | Self::Outdated | Self::Transient | Self::RateLimited => None,
            Self::Invalid => Some(SignedDuration::ZERO),
            _ => Some(Failure::STALL_AFTER),
        }
    }

    /// The first wait before a retry, and the longest.
    pub fn backoff(self) -> (SignedDuration, SignedDuration) {
        let (first, longest) = match self {
            Self::Busy | Self::Outdated => (1, 30),
            Self::Absent | Self::Transient | Self::RateLimited | Self::Unauthenticated => (1, 120),
            Self::Denied | Self::Quota | Self::Stockout | Self::Failed => (10, 900),
            Self::Invalid => (30, 1800),
        };
        (SignedDuration::from_secs(first), SignedDuration::from_secs(longest))
    }
}
