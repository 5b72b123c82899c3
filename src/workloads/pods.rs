//! From a pod as the API server has it to what is judged of it.

use jiff::Timestamp;
use serde::Deserialize;

use super::{
    objects::{Condition, Object, explain},
    pod_spec::Spec,
};
use crate::{
    model::workloads::{Phase, Pod},
    text,
};

pub type PodObject = Object<Spec, Status>;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Status {
    phase: String,
    reason: String,
    message: String,
    conditions: Vec<Condition>,
    init_container_statuses: Vec<Container>,
    container_statuses: Vec<Container>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Container {
    restart_count: u32,
    state: ContainerState,
    last_state: ContainerState,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ContainerState {
    waiting: Option<Detail>,
    terminated: Option<Detail>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Detail {
    reason: String,
    message: String,
    finished_at: Option<Timestamp>,
}

pub fn summarise(object: &PodObject, budgets: [Option<u32>; 2]) -> Pod {
    let (metadata, status) = (&object.metadata, &object.status);
    let ready = Condition::find(&status.conditions, "Ready");
    let phase = if metadata.deletion_timestamp.is_some() {
        Phase::Terminating
    } else if status.phase == "Failed" {
        Phase::Failed
    } else if ready.is_some_and(Condition::holds) {
        Phase::Ready
    } else {
        Phase::Unready
    };
    // One restart, while something that the pod needs is itself on the move, is ordinary.
    let restarting = containers(status).filter(|container| container.restart_count > 1);
    let last_restart = restarting.filter_map(|container| container.last_state.terminated.as_ref()?.finished_at).max();
    Pod {
        id: text::hash([&*metadata.uid]),
        name: text::clip(&metadata.name, 100).into(),
        node: (!object.spec.node_name.is_empty()).then(|| text::hash([&*object.spec.node_name])),
        created: metadata.created(),
        phase,
        since: ready.and_then(|ready| ready.last_transition_time).map_or(metadata.created(), Timestamp::as_second),
        last_restart: last_restart.map(Timestamp::as_second),
        reason: reason(status)
            .filter(|_| matches!(phase, Phase::Unready | Phase::Failed) || last_restart.is_some())
            .map(Into::into),
        budgets,
        spec: None,
    }
}

fn containers(status: &Status) -> impl Iterator<Item = &Container> {
    status.init_container_statuses.iter().chain(&status.container_statuses)
}

/// A container's last words are left out: they come from its log, which may hold anything.
fn reason(status: &Status) -> Option<String> {
    let unmet =
        |type_| Condition::find(&status.conditions, type_).filter(|condition| !condition.holds()).map(Condition::why);
    let crashed = containers(status).find_map(|container| {
        let last = container.last_state.terminated.as_ref().filter(|_| container.restart_count > 0)?;
        let waiting =
            container.state.waiting.as_ref().map(|waiting| format!("{}, ", waiting.reason)).unwrap_or_default();
        Some(explain(&format!("{waiting}restarted {} times", container.restart_count), &last.reason))
    });
    let waiting = || {
        containers(status)
            .find_map(|container| container.state.waiting.as_ref())
            .map(|waiting| explain(&waiting.reason, &waiting.message))
    };
    let refused = (!status.reason.is_empty()).then(|| explain(&status.reason, &status.message));
    refused
        .or_else(|| unmet("PodScheduled"))
        .or(crashed)
        .or_else(waiting)
        .or_else(|| unmet("Ready"))
        .filter(|reason| !reason.is_empty())
}
