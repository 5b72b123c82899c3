//! From a pod as the API server has it to what is judged of it.

use std::sync::Arc;

use jiff::Timestamp;
use serde::Deserialize;

use super::{
    identity::{self, Owner},
    objects::{Condition, Object, explain},
    pod_spec::Spec,
    selectors::Labels,
};
use crate::{
    model::workloads::{IncidentKind, Phase, Pod},
    text,
};

/// What a store keeps of a pod.
pub struct PodRecord {
    /// With neither its template nor its budgets, which depend on other objects.
    pub pod: Pod,
    pub family: Arc<Family>,
    /// When its deletion was asked for, or else when it completed. There is one of these for every pod, so it is kept small.
    pub ended: i64,
    pub has_succeeded: bool,
    pub disruption: Option<Disruption>,
    /// The latest of its own.
    pub failure: Option<Box<Failure>>,
    /// It waits in a queue, and the scheduler does not see it yet.
    pub is_gated: bool,
}

/// What the pods of one template have in common.
#[derive(PartialEq, Eq, Hash)]
pub struct Family {
    pub namespace: Arc<str>,
    pub owner: Option<Owner>,
    pub labels: Labels,
    /// Its template, by its controller's label and by its images.
    pub revision: Option<u16>,
    pub images: u16,
    pub runs_once: bool,
    pub is_addon: bool,
}

/// Why Kubernetes stops a pod from outside.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Disruption {
    Eviction,
    Preemption,
    Taint,
    NodeLoss,
}

pub struct Failure {
    pub kind: IncidentKind,
    /// From when until when it ran.
    pub span: (i64, i64),
    pub reason: String,
}

pub type PodObject = Object<Spec, Status>;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Status {
    phase: String,
    start_time: Option<Timestamp>,
    reason: String,
    message: String,
    conditions: Vec<Condition>,
    init_container_statuses: Vec<Container>,
    container_statuses: Vec<Container>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Container {
    name: String,
    started: Option<bool>,
    restart_count: u32,
    state: ContainerState,
    last_state: ContainerState,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ContainerState {
    waiting: Option<Detail>,
    running: Option<Detail>,
    terminated: Option<Detail>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Detail {
    reason: String,
    message: String,
    exit_code: i32,
    started_at: Option<Timestamp>,
    finished_at: Option<Timestamp>,
}

impl Family {
    pub fn bytes(&self) -> usize {
        250 + self.labels.bytes() + self.owner.as_ref().map_or(0, |owner| owner.kind.len() + owner.name.len())
    }
}

impl PodRecord {
    /// With its copy in a snapshot.
    pub fn bytes(&self) -> usize {
        let failure = self.failure.as_ref().map_or(0, |failure| 300 + 2 * failure.reason.len());
        size_of::<Self>() + size_of::<Pod>() / 2 + failure + self.pod.reason.as_ref().map_or(0, |reason| reason.len())
    }

    pub fn is_live(&self) -> bool {
        self.pod.is_live() && !self.has_succeeded
    }

    pub fn has_finished(&self) -> bool {
        self.pod.phase != Phase::Terminating && !self.is_live()
    }

    pub fn is_a_jobs(&self) -> bool {
        self.family.owner.as_ref().is_some_and(|owner| &*owner.kind == "Job")
    }

    pub fn fails_more_than(&self, old: Option<&Self>) -> bool {
        let is_unschedulable =
            |record: &Self| record.pod.node.is_none() && record.pod.reason.is_some() && !record.is_gated;
        let fails = |record: &Self| record.pod.has_error || is_unschedulable(record);
        let turned_unready =
            self.is_live() && self.pod.phase == Phase::Unready && old.is_some_and(|old| old.pod.phase == Phase::Ready);
        turned_unready || (self.pod.phase != Phase::Terminating && fails(self) && !old.is_some_and(fails))
    }
}

pub fn family(Object { metadata, spec, .. }: &PodObject) -> Family {
    // A DaemonSet's status does not give the hash that its pods have, but it does have their generation.
    let revision =
        ["pod-template-generation", "controller-revision-hash"].iter().find_map(|key| metadata.labels.get(*key));
    Family {
        namespace: metadata.namespace.as_str().into(),
        owner: identity::owner(metadata),
        labels: Labels::new(&metadata.labels),
        revision: revision.map(|revision| identity::template([&**revision])),
        images: identity::template(spec.images()),
        runs_once: spec.runs_once(),
        is_addon: identity::is_addon(metadata),
    }
}

pub fn record(object: &PodObject, family: Arc<Family>) -> PodRecord {
    let (metadata, status) = (&object.metadata, &object.status);
    let (pod, disruption) = (summarise(object), disruption(status));
    let stopped = containers(status).filter_map(|container| container.state.terminated.as_ref()?.finished_at).max();
    let stopped = stopped.map_or(pod.since, Timestamp::as_second);
    // A kubelet turns a pod away if the scheduler has raced it, or its node has restarted. The pod's controller makes
    // another.
    let was_turned_away =
        status.reason.starts_with("OutOf") || ["NodeAffinity", "NodeShutdown", "Terminated"].contains(&&*status.reason);
    let failure = if pod.phase == Phase::Failed && disruption.is_none() && !was_turned_away {
        let reason = pod.reason.as_deref().unwrap_or("it failed").to_owned();
        Some(Failure { kind: IncidentKind::FailedPod, span: (pod.created, stopped), reason })
    } else {
        containers(status).filter_map(restart).max_by_key(|failure| failure.span.1)
    };
    PodRecord {
        pod,
        family,
        ended: metadata
            .deletion_timestamp
            .map_or(stopped, |end| end.as_second().saturating_sub(metadata.deletion_grace_period_seconds)),
        has_succeeded: status.phase == "Succeeded" && metadata.deletion_timestamp.is_none(),
        disruption,
        failure: failure.map(Box::new),
        is_gated: !object.spec.scheduling_gates.is_empty(),
    }
}

fn summarise(object: &PodObject) -> Pod {
    let (metadata, status) = (&object.metadata, &object.status);
    let ready = Condition::find(&status.conditions, "Ready");
    let phase = if metadata.deletion_timestamp.is_some() {
        Phase::Terminating
    } else if status.phase == "Failed" {
        Phase::Failed
    } else if ready.is_some_and(Condition::holds) || is_between_steps(object) {
        Phase::Ready
    } else {
        Phase::Unready
    };
    // One restart, while something that the pod needs is itself on the move, is ordinary.
    let restarting = containers(status).filter(|container| container.restart_count > 1);
    // After the longest back-off, a container that crashes again and again last ended five minutes ago.
    let restarted = |container: &Container| {
        let started = container.state.running.as_ref().and_then(|running| running.started_at);
        started.max(container.last_state.terminated.as_ref()?.finished_at)
    };
    let last_restart = restarting.filter_map(restarted).max();
    let has_error = |container: &Container| {
        let waiting = container.state.waiting.as_ref().map(|waiting| &*waiting.reason);
        container.restart_count > 0
            || container.state.terminated.as_ref().is_some_and(|ended| ended.exit_code != 0)
            || waiting.is_some_and(|reason| !matches!(reason, "" | "ContainerCreating" | "PodInitializing"))
    };
    let has_run = |container: &Container| {
        container.restart_count > 0 || container.state.running.is_some() || container.state.terminated.is_some()
    };
    let is_unwell = matches!(phase, Phase::Unready | Phase::Failed) || last_restart.is_some();
    Pod {
        id: text::hash([&*metadata.uid]),
        name: metadata.name.as_str().into(),
        node: (!object.spec.node_name.is_empty()).then(|| text::hash([&*object.spec.node_name])),
        created: metadata.created(),
        phase,
        since: ready.and_then(|ready| ready.last_transition_time).map_or(metadata.created(), Timestamp::as_second),
        has_run: containers(status).any(has_run),
        has_error: is_unwell && (phase == Phase::Failed || containers(status).any(has_error)),
        asks_to_finish: object.spec.runs_once() && metadata.annotations.safe_to_evict == "false",
        allowed_until: match phase {
            Phase::Terminating => metadata.deletion_timestamp.map(Timestamp::as_second),
            Phase::Unready => end_of_first_start(object),
            _ => None,
        },
        last_restart: last_restart.map(Timestamp::as_second),
        reason: is_unwell.then(|| reason(status)).flatten().map(Into::into),
        ..Pod::default()
    }
}

/// A run of several containers, such as a build, is unready from when the first has done its part.
fn is_between_steps(PodObject { spec, status, .. }: &PodObject) -> bool {
    let has_completed =
        |container: &Container| container.state.terminated.as_ref().is_some_and(|ended| ended.exit_code == 0);
    let mut containers = status.container_statuses.iter();
    spec.runs_once()
        && containers.clone().any(has_completed)
        && containers.all(|container| has_completed(container) || container.state.running.is_some())
}

/// `None` if it is not Ready, or may have been so before: the condition has only the time of its last change.
pub fn seconds_to_start(PodObject { metadata, status, .. }: &PodObject) -> Option<i64> {
    let ready = Condition::find(&status.conditions, "Ready").filter(|ready| ready.holds())?.last_transition_time?;
    let seconds = ready.as_second() - status.start_time.map_or(metadata.created(), Timestamp::as_second);
    (seconds < 3600 && containers(status).all(|container| container.restart_count == 0)).then_some(seconds)
}

/// `None` unless a container is running for the first time, and its startup probe has yet to pass.
fn end_of_first_start(PodObject { metadata, spec, status }: &PodObject) -> Option<i64> {
    let allowances = spec.startup_allowances();
    let starting =
        containers(status).filter(|container| container.restart_count == 0 && container.started != Some(true));
    let ends = starting.filter_map(|container| {
        let began = container.state.running.as_ref()?.started_at.map_or(metadata.created(), Timestamp::as_second);
        Some(began.saturating_add(*allowances.get(&*container.name)?))
    });
    ends.max()
}

fn restart(container: &Container) -> Option<Failure> {
    let last = container.last_state.terminated.as_ref().filter(|_| container.restart_count > 0)?;
    let ended = last.finished_at?.as_second();
    let kind = if last.reason == "OOMKilled" { IncidentKind::OutOfMemory } else { IncidentKind::Restart };
    let span = (last.started_at.map_or(ended, Timestamp::as_second), ended);
    Some(Failure { kind, span, reason: explain("restarted", &last.reason) })
}

fn disruption(status: &Status) -> Option<Disruption> {
    match &*Condition::find(&status.conditions, "DisruptionTarget").filter(|condition| condition.holds())?.reason {
        "EvictionByEvictionAPI" => Some(Disruption::Eviction),
        "PreemptionByScheduler" => Some(Disruption::Preemption),
        "DeletionByTaintManager" => Some(Disruption::Taint),
        // The kubelet evicts for lack of memory or disk, which a new version can cause.
        "TerminationByKubelet" if status.reason == "Evicted" => None,
        _ => Some(Disruption::NodeLoss),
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
    let exited = || {
        let ended = containers(status)
            .find_map(|container| container.state.terminated.as_ref().filter(|ended| ended.exit_code != 0))?;
        Some(explain(&ended.reason, &format!("exit code {}", ended.exit_code)))
    };
    let refused = (!status.reason.is_empty()).then(|| explain(&status.reason, &status.message));
    refused
        .or_else(|| unmet("PodScheduled"))
        .or(crashed)
        .or_else(exited)
        .or_else(waiting)
        .or_else(|| unmet("Ready"))
        .filter(|reason| !reason.is_empty())
}
