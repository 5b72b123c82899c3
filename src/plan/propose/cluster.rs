//! Whether the cluster exists, is ours, and is to stay.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::create;
use crate::{
    api::{Action, Impact, Reason, annotation},
    model::{LiveCluster, Request, State},
    plan::{PlanBuilder, Step, Subject, Wait},
    settings::{OWNER_LABEL, path},
};

/// Objects deleted together, and a CRD deleted before them, reach us one at a time.
const DELETION_GRACE: SignedDuration = SignedDuration::from_secs(2);

/// Returns the live cluster if the rest of the planner has work to do on it.
pub fn propose<'a>(builder: &mut PlanBuilder<'a>) -> Option<&'a LiveCluster> {
    let cluster = &builder.desired.cluster;
    let live = builder.observed.cluster.as_ref();
    builder.plan.owned = live.is_some_and(|live| live.owner() == Some(&cluster.owner));
    if !builder.plan.owned {
        // A pool that we cannot have made is not ours to delete.
        let creating = builder.observed.running().any(|operation| live.is_none() && operation.kind == "CREATE_CLUSTER");
        builder.plan.released = cluster.deleted.is_some() && !creating;
        for pool in builder.desired.pools.iter().filter(|pool| pool.deleted.is_some()) {
            builder.outcome(&pool.object).released = !creating;
        }
    }
    if let Some(deleted) = cluster.deleted {
        if builder.plan.owned {
            let step = Step::new(Action::DeleteCluster, None, Impact::Destroy, Request::delete_cluster(&cluster.id));
            let step = step.identified_by(live.map_or("", |live| live.text("id")));
            builder.push(step.held(grace(deleted, builder.now)));
        }
        return None;
    }
    if let Some(invalid) = &cluster.invalid {
        builder.stall(Subject::Everything, Reason::InvalidSpec, invalid.clone());
        return None;
    }
    let Some(live) = live else {
        absent(builder);
        return None;
    };
    if !builder.plan.owned && !adopt(builder, live) {
        return None;
    }
    if let Some(failure) = &builder.observed.connection_failure {
        builder.plan.needs_polling = true;
        builder.transient_problem(Subject::Cluster, Reason::ConnectionFailed, failure.clone());
    }
    match live.state {
        State::Error => {
            let message = format!("GKE reports the cluster as unusable: {}", live.complaint());
            builder.stall(Subject::Everything, Reason::ClusterError, message);
            return None;
        }
        State::Degraded => builder.stall(Subject::Cluster, Reason::ClusterDegraded, live.complaint()),
        _ => {}
    }
    Some(live)
}

pub fn grace(deleted: Timestamp, now: Timestamp) -> Option<Wait> {
    let until = deleted + DELETION_GRACE;
    (now < until).then(|| Wait::new(Reason::Deleting, "objects deleted along with this one").until(until))
}

fn absent(builder: &mut PlanBuilder) {
    let id = builder.id();
    if builder.desired.cluster.adopt {
        let message = format!("{id} does not exist, and with adopt set it is never created");
        builder.stall(Subject::Everything, Reason::ClusterNotFound, message);
    } else if builder.plan.memory.cluster_id.is_some() {
        let message = format!(
            "{id} had been running and is gone; to create an empty one, set {} to a new value",
            annotation::RETRY
        );
        builder.stall(Subject::Everything, Reason::ClusterVanished, message);
    } else {
        create::propose_cluster(builder);
    }
}

/// Whether the cluster may be made ours.
fn adopt(builder: &mut PlanBuilder, live: &LiveCluster) -> bool {
    let (cluster, id) = (&builder.desired.cluster, builder.id());
    let refusal = match live.owner() {
        None if cluster.adopt => None,
        None => Some(format!("{id} exists and has no owner; set spec.adopt to manage it")),
        Some(owner) if cluster.adopt && cluster.annotations.take_over.as_deref() == Some(owner) => None,
        Some(owner) => Some(format!(
            "{id} belongs to another object; to take it, set spec.adopt and the annotation {}: {owner}",
            annotation::TAKE_OVER
        )),
    };
    if let Some(message) = refusal {
        builder.stall(Subject::Everything, Reason::NotOwned, message);
        return false;
    }
    let mut labels = path::get(&live.settings, "resourceLabels").clone();
    labels[OWNER_LABEL] = cluster.owner.clone().into();
    let body = json!({"resourceLabels": labels, "labelFingerprint": live.text("labelFingerprint")});
    let step =
        Step::new(Action::AdoptCluster, None, Impact::None, Request::call_cluster(id, "setResourceLabels", body));
    builder.claim = Some(builder.push(step.going(live.owner().unwrap_or_default(), &*cluster.owner)));
    true
}
