//! Whether the cluster exists, is ours, and is to stay.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::create;
use crate::{
    api::{Action, Impact, Reason, annotation},
    model::{LiveCluster, Request, State},
    plan::{Draft, Step, Subject, Wait},
    settings::{OWNER_LABEL, path},
};

/// Objects deleted together, and a CRD deleted before them, reach us one at a time.
const DELETION_GRACE: SignedDuration = SignedDuration::from_secs(2);

/// Returns the live cluster if the rest of the planner has work to do on it.
pub fn propose<'a>(draft: &mut Draft<'a>) -> Option<&'a LiveCluster> {
    let cluster = &draft.desired.cluster;
    let live = draft.observed.cluster.as_ref();
    draft.plan.owned = live.is_some_and(|live| live.owner() == Some(&cluster.owner));
    if !draft.plan.owned {
        // A pool that we cannot have made is not ours to delete.
        let creating = draft.observed.running().any(|operation| live.is_none() && operation.kind == "CREATE_CLUSTER");
        draft.plan.released = cluster.deleted.is_some() && !creating;
        for pool in draft.desired.pools.iter().filter(|pool| pool.deleted.is_some()) {
            draft.outcome(&pool.object).released = !creating;
        }
    }
    if let Some(deleted) = cluster.deleted {
        if draft.plan.owned {
            let step = Step::new(Action::DeleteCluster, None, Impact::Destroy, Request::delete_cluster(&cluster.id));
            let step = step.identified_by(live.map_or("", |live| live.text("id")));
            draft.push(step.held(grace(deleted, draft.now)));
        }
        return None;
    }
    if let Some(invalid) = &cluster.invalid {
        draft.stall(Subject::Everything, Reason::InvalidSpec, invalid.clone());
        return None;
    }
    let Some(live) = live else {
        absent(draft);
        return None;
    };
    if !draft.plan.owned && !adopt(draft, live) {
        return None;
    }
    if let Some(failure) = &draft.observed.connection_failure {
        draft.plan.needs_polling = true;
        draft.worry(Subject::Cluster, Reason::ConnectionFailed, failure.clone());
    }
    match live.state {
        State::Error => {
            let message = format!("GKE reports the cluster as unusable: {}", live.complaint());
            draft.stall(Subject::Everything, Reason::ClusterError, message);
            return None;
        }
        State::Degraded => draft.stall(Subject::Cluster, Reason::ClusterDegraded, live.complaint()),
        _ => {}
    }
    Some(live)
}

pub fn grace(deleted: Timestamp, now: Timestamp) -> Option<Wait> {
    let until = deleted + DELETION_GRACE;
    (now < until).then(|| Wait::new(Reason::Deleting, "objects deleted along with this one").until(until))
}

fn absent(draft: &mut Draft) {
    let id = draft.id();
    if draft.desired.cluster.adopt {
        let message = format!("{id} does not exist, and with adopt set it is never created");
        draft.stall(Subject::Everything, Reason::ClusterNotFound, message);
    } else if draft.plan.memory.cluster_id.is_some() {
        let message = format!(
            "{id} had been running and is gone; to create an empty one, set {} to a new value",
            annotation::RETRY
        );
        draft.stall(Subject::Everything, Reason::ClusterVanished, message);
    } else {
        create::propose_cluster(draft);
    }
}

/// Whether the cluster may be made ours.
fn adopt(draft: &mut Draft, live: &LiveCluster) -> bool {
    let (cluster, id) = (&draft.desired.cluster, draft.id());
    let refusal = match live.owner() {
        None if cluster.adopt => None,
        None => Some(format!("{id} exists and has no owner; set spec.adopt to manage it")),
        Some(owner) if cluster.adopt && cluster.orders.take_over.as_deref() == Some(owner) => None,
        Some(owner) => Some(format!(
            "{id} belongs to another object; to take it, set spec.adopt and the annotation {}: {owner}",
            annotation::TAKE_OVER
        )),
    };
    if let Some(message) = refusal {
        draft.stall(Subject::Everything, Reason::NotOwned, message);
        return false;
    }
    let mut labels = path::get(&live.settings, "resourceLabels").clone();
    labels[OWNER_LABEL] = cluster.owner.clone().into();
    let body = json!({"resourceLabels": labels, "labelFingerprint": live.text("labelFingerprint")});
    let step =
        Step::new(Action::AdoptCluster, None, Impact::None, Request::call_cluster(id, "setResourceLabels", body));
    draft.claim = Some(draft.push(step.going(live.owner().unwrap_or_default(), &*cluster.owner)));
    true
}
