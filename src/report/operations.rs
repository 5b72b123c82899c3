//! Running operations as status shows them.

use jiff::{SignedDuration, Timestamp};

use super::not_ready::Reporter;
use crate::{
    api::OperationStatus,
    model::{Operation, whole_second},
};

/// `before` is what the cluster's status said of its operations.
pub fn status(
    reporter: Reporter,
    operation: &Operation,
    before: &[OperationStatus],
    now: Timestamp,
) -> OperationStatus {
    let progress = reporter.progress(operation);
    // An estimate stands until the next node is done, so that time alone writes no status.
    let earlier = before.iter().find(|shown| shown.name == operation.name && shown.progress == progress);
    let earlier = earlier.and_then(|shown| shown.estimated_end_time);
    OperationStatus {
        name: operation.name.clone(),
        type_: operation.kind.to_string(),
        target: reporter.desired.cluster.id.target(operation.pool.as_deref()),
        start_time: operation.start.map(whole_second),
        estimated_end_time: earlier.or_else(|| estimated_end(operation, now)),
        progress,
    }
}

fn estimated_end(operation: &Operation, now: Timestamp) -> Option<Timestamp> {
    let (done, total) = operation.nodes.filter(|(done, total)| (1..*total).contains(done))?;
    let each =
        now.duration_since(operation.start?).checked_div(done.try_into().ok()?).filter(SignedDuration::is_positive)?;
    now.checked_add(each.checked_mul((total - done).try_into().ok()?)?).ok().map(whole_second)
}
