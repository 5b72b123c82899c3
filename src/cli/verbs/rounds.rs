//! Writes many orders, and works out again each whose object has changed since it was read.

use std::time::Duration;

use futures::{StreamExt, stream};

use super::{
    listing::name,
    send::{self, Unsent},
    target::{ByCluster, Decision, Order},
};
use crate::cli::fleet::Fleet;

const WRITES_AT_ONCE: usize = 16;
/// A running roll changes its cluster's status every few seconds.
const TRIES: u32 = 8;
/// For the API server's cache to catch up. It grows with each try.
const PAUSE: Duration = Duration::from_millis(50);

/// Returns how many orders were written, and what is still amiss for which cluster.
pub async fn carry_out(
    fleet: &Fleet,
    mut pending: ByCluster<Order>,
    has_waited: bool,
    decide: impl AsyncFn() -> anyhow::Result<ByCluster<Decision>>,
) -> (usize, Vec<(String, String)>) {
    let (mut done, mut failures) = (0, Vec::new());
    let caller = send::caller(&fleet.client).await;
    for round in 0..TRIES {
        // An order with no basis, such as a stop, does not wait for a second read.
        if (has_waited || round > 0) && pending.values().any(|order| order.basis.is_some()) {
            tokio::time::sleep(PAUSE * round).await;
            let mut fresh = match decide().await {
                Ok(fresh) => fresh,
                Err(error) => {
                    failures.extend(pending.keys().map(|key| (name(key), format!("{error:#}"))));
                    return (done, failures);
                }
            };
            pending.retain(|key, shown| match fresh.remove(key) {
                Some(Decision::Act(order)) if order.basis == shown.basis && order.destroys <= shown.destroys => {
                    *shown = order;
                    true
                }
                _ => {
                    failures.push((name(key), "it has changed since it was shown, so it was left alone".to_owned()));
                    false
                }
            });
        }
        let sends = stream::iter(std::mem::take(&mut pending))
            .map(async |(key, order)| (send::send(&fleet.client, caller.as_deref(), &key, &order).await, key, order));
        for (outcome, key, order) in sends.buffered(WRITES_AT_ONCE).collect::<Vec<_>>().await {
            match outcome {
                Ok(()) => {
                    done += 1;
                    failures.extend(order.remainder.map(|remainder| (name(&key), remainder)));
                }
                Err(Unsent::Outdated) => drop(pending.insert(key, order)),
                Err(Unsent::Failed(cause)) => failures.push((name(&key), cause)),
            }
        }
    }
    failures.extend(pending.keys().map(|key| (name(key), "it kept changing, so it was left alone".to_owned())));
    (done, failures)
}
