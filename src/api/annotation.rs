//! The annotations through which people give orders.

pub const PREFIX: &str = "gke-operator.dev/";
/// A second set of the same orders, which Git never holds, so that no sync reverts them. Either key counts.
pub const LIVE_PREFIX: &str = "live.gke-operator.dev/";

pub const APPROVE: &str = "gke-operator.dev/approve";
pub const CANCEL: &str = "gke-operator.dev/cancel";
pub const COMPLETE: &str = "gke-operator.dev/complete";
/// Nothing is deleted in GKE unless this is exactly `"true"` on the deleted object.
pub const CONFIRM_DELETION: &str = "gke-operator.dev/confirm-deletion";
/// `POOL=FROM>TO`, for each pool that has finished an upgrade and is to go back. It counts once, and only beside `ROLLBACK`.
pub const DOWNGRADE: &str = "gke-operator.dev/downgrade";
pub const HOLD: &str = "gke-operator.dev/hold";
pub const RETRY: &str = "gke-operator.dev/retry";
/// A value of `RETRY` that begins so lifts only the stops that people have made in GKE.
pub const RESUME_PREFIX: &str = "resume ";
pub const ROLLBACK: &str = "gke-operator.dev/rollback";
pub const RUN_NOW: &str = "gke-operator.dev/run-now";
pub const TAKE_OVER: &str = "gke-operator.dev/take-over";

pub const ALL: [&str; 10] =
    [APPROVE, CANCEL, COMPLETE, CONFIRM_DELETION, DOWNGRADE, HOLD, RETRY, ROLLBACK, RUN_NOW, TAKE_OVER];

/// The key that stands beside `key` under [`LIVE_PREFIX`].
pub fn live(key: &str) -> String {
    key.replacen(PREFIX, LIVE_PREFIX, 1)
}

pub fn is_ours(key: &str) -> bool {
    key.starts_with(PREFIX) || key.starts_with(LIVE_PREFIX)
}

pub fn is_known(key: &str) -> bool {
    ALL.into_iter().any(|known| key == known || (![CONFIRM_DELETION, TAKE_OVER].contains(&known) && key == live(known)))
}
