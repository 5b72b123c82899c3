//! Whether the cluster exists, is ours, and is to stay.

use serde_json::json;

use super::delete;
use crate::{
    api::{Reason, annotation},
    model::{ClusterSpec, LiveCluster, Request, State},
    plan::{Step, StepKind, Subject, builder::PlanBuilder, input::Input},
    settings::{OWNER_LABEL, path},
};

/// What the rest of the planner has to do.
pub enum Lifecycle<'a> {
    Stop,
    Create(&'a ClusterSpec),
    Manage(&'a ClusterSpec, &'a LiveCluster),
}

pub fn propose<'a>(input: &Input<'a>, builder: &mut PlanBuilder) -> Lifecycle<'a> {
    let cluster = &input.desired.cluster;
    let ours = input.observed.cluster.as_ref().filter(|live| live.owner() == Some(&cluster.owner));
    if let Some(deleted) = cluster.deleted {
        if let Some(live) = ours {
            delete::cluster(input, builder, live, deleted);
        }
        return Lifecycle::Stop;
    }
    let lifecycle = match (&cluster.spec, &input.observed.cluster) {
        (Err(invalid), _) => Err((Reason::InvalidSpec, invalid.clone())),
        (Ok(spec), None) => may_create(input).map(|()| Lifecycle::Create(spec)),
        (Ok(spec), Some(live)) => {
            let claimed = if ours.is_some() { Ok(()) } else { adopt(input, builder, live) };
            let gating = || spec.check_gating(Some(live)).map_err(|invalid| (Reason::InvalidSpec, invalid.to_string()));
            claimed
                .and_then(|()| gating())
                .and_then(|()| check_state(input, builder, live))
                .map(|()| Lifecycle::Manage(spec, live))
        }
    };
    lifecycle.unwrap_or_else(|(reason, message)| {
        builder.stall(Subject::Everything, reason, &message);
        Lifecycle::Stop
    })
}

/// Why nothing can be done for the cluster or its pools.
type Refusal = (Reason, String);

fn may_create(input: &Input) -> Result<(), Refusal> {
    let id = input.id();
    if input.desired.cluster.adopt {
        return Err((Reason::ClusterNotFound, format!("{id} does not exist, and with adopt set it is never created")));
    }
    if input.memory.has_seen_it_run() {
        let message = format!(
            "{id} had been running and is gone; to create an empty one, run `gke-operator retry {}`",
            input.desired.cluster.handle
        );
        return Err((Reason::ClusterVanished, message));
    }
    Ok(())
}

fn adopt(input: &Input, builder: &mut PlanBuilder, live: &LiveCluster) -> Result<(), Refusal> {
    let (cluster, id) = (&input.desired.cluster, input.id());
    match live.owner() {
        None if cluster.adopt => {}
        None => return Err((Reason::NotOwned, format!("{id} exists and has no owner; set spec.adopt to manage it"))),
        Some(owner) if input.memory.has_taken_over_from(owner) => {
            let remedy = format!("{} has been used: to use it again, remove it, then set it", annotation::TAKE_OVER);
            return Err((Reason::NotOwned, format!("{id} belongs to another object, {owner}; {remedy}")));
        }
        Some(owner) if cluster.adopt && cluster.annotations.take_over.as_deref() == Some(owner) => {}
        Some(owner) => {
            let remedy = format!("to take it, set spec.adopt and the annotation {}: {owner}", annotation::TAKE_OVER);
            return Err((Reason::NotOwned, format!("{id} belongs to another object; {remedy}")));
        }
    }
    let mut labels = path::get(&live.settings, "resourceLabels").clone();
    labels[OWNER_LABEL] = cluster.owner.clone().into();
    let body = json!({"resourceLabels": labels, "labelFingerprint": live.text("labelFingerprint")});
    let kind = StepKind::AdoptCluster { old_owner: live.owner().map(str::to_owned), owner: cluster.owner.clone() };
    builder.push_claim(Step::new(kind, None, Request::call_cluster(id, "setResourceLabels", body)));
    Ok(())
}

fn check_state(input: &Input, builder: &mut PlanBuilder, live: &LiveCluster) -> Result<(), Refusal> {
    if let Some(state) = State::unknown(&live.settings) {
        let message = format!("GKE reports the cluster as {state:?}, which this release does not know");
        builder.transient_problem(Subject::Everything, Reason::UnknownState, &message);
    }
    let Some(trouble) = input.observed.trouble(None) else { return Ok(()) };
    match live.state {
        State::Degraded => builder.stall(Subject::Cluster, Reason::ClusterDegraded, &trouble),
        State::Provisioning => return Err((Reason::ClusterError, format!("the cluster's creation failed: {trouble}"))),
        _ => return Err((Reason::ClusterError, format!("GKE reports the cluster as unusable: {trouble}"))),
    }
    Ok(())
}
