//! The annotations through which people give orders.

pub const PREFIX: &str = "gke-operator.dev/";

pub const APPROVE: &str = "gke-operator.dev/approve";
pub const CANCEL: &str = "gke-operator.dev/cancel";
pub const COMPLETE: &str = "gke-operator.dev/complete";
pub const RETRY: &str = "gke-operator.dev/retry";
pub const ROLLBACK: &str = "gke-operator.dev/rollback";
pub const RUN_NOW: &str = "gke-operator.dev/run-now";
pub const TAKE_OVER: &str = "gke-operator.dev/take-over";

pub const ALL: [&str; 7] = [APPROVE, CANCEL, COMPLETE, RETRY, ROLLBACK, RUN_NOW, TAKE_OVER];
