//! The annotations through which people give orders.

pub const PREFIX: &str = "gke-operator.dev/";
/// A second set of the same orders, which Git never holds, so that no sync reverts them. Either key counts.
pub const LIVE_PREFIX: &str = "live.gke-operator.dev/";

pub const APPROVE: &str = "gke-operator.dev/approve";
pub const CANCEL: &str = "gke-operator.dev/cancel";
pub const COMPLETE: &str = "gke-operator.dev/complete";
/// Nothing is deleted in GKE unless this is exactly `"true"` on the deleted object.
pub const CONFIRM_DELETION: &str = "gke-operator.dev/confirm-deletion";
/// `POOL=FROM>TO@START`, for each pool that is to go back from the upgrade that began at START. It counts only beside `ROLLBACK`.
pub const DOWNGRADE: &str = "gke-operator.dev/downgrade";
pub const HOLD: &str = "gke-operator.dev/hold";
pub const RETRY: &str = "gke-operator.dev/retry";
/// A value of `RETRY` that begins so lifts only the stops that people have made in GKE.
pub const RESUME_PREFIX: &str = "resume ";
pub const ROLLBACK: &str = "gke-operator.dev/rollback";
pub const RUN_NOW: &str = "gke-operator.dev/run-now";
/// A whole version. A cluster on its minor goes to at least that, past approval, windows and soaks.
pub const RUSH: &str = "gke-operator.dev/rush";
pub const TAKE_OVER: &str = "gke-operator.dev/take-over";

pub const ALL: [&str; 11] =
    [APPROVE, CANCEL, COMPLETE, CONFIRM_DELETION, DOWNGRADE, HOLD, RETRY, ROLLBACK, RUN_NOW, RUSH, TAKE_OVER];

/// Stands in a signature for the name that Argo CD does not give its actions.
pub const ARGO_CD: &str = "Argo CD";
const SIGNATURE_SUFFIX: &str = "-by";

/// The key that stands beside `key` under [`LIVE_PREFIX`].
pub fn live(key: &str) -> String {
    key.replacen(PREFIX, LIVE_PREFIX, 1)
}

/// The key that says who has set the live annotation `key`.
pub fn signature_key(key: &str) -> String {
    format!("{key}{SIGNATURE_SUFFIX}")
}

/// It repeats the order's value, so that it does not pass for the signature of a later order.
pub fn signature(who: &str, value: &str) -> String {
    format!("{who} for {value}")
}

pub fn signer<'a>(signature: &'a str, value: &str) -> Option<&'a str> {
    signature.strip_suffix(value)?.strip_suffix(" for ")
}

pub fn is_ours(key: &str) -> bool {
    key.starts_with(PREFIX) || key.starts_with(LIVE_PREFIX)
}

pub fn is_known(key: &str) -> bool {
    let key = key.strip_suffix(SIGNATURE_SUFFIX).filter(|key| key.starts_with(LIVE_PREFIX)).unwrap_or(key);
    ALL.into_iter().any(|known| key == known || (![CONFIRM_DELETION, TAKE_OVER].contains(&known) && key == live(known)))
}
