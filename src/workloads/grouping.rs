//! Groups pods into workloads, by their controllers.

use std::collections::{BTreeMap, HashMap};

use super::{
    identity::Owner,
    kind::Kind,
    pods::{Family, PodRecord},
    records::{Controller, Record},
    selectors::Index,
    store::Store,
};
use crate::{
    model::workloads::{Cause, Departure, Incident, IncidentKind, Pod, Revision, Shape, Workload},
    text,
};

const CONTROLLERS: [Kind; 6] =
    [Kind::Deployment, Kind::CronJob, Kind::ReplicaSet, Kind::StatefulSet, Kind::DaemonSet, Kind::Job];

/// A kind, a namespace and a name.
type Name<'a> = (&'a str, &'a str, &'a str);

struct Grouping<'a> {
    is_for_preflight: bool,
    controllers: HashMap<u64, (&'a str, &'a Controller)>,
    /// Positions in `workloads`.
    by_name: BTreeMap<(Name<'a>, Shape), usize>,
    by_controller: HashMap<u64, usize>,
    workloads: Vec<Workload>,
    /// By Job: where one of its pods last ran, unless that was stopped from outside.
    job_nodes: HashMap<u64, (i64, Option<u32>)>,
}

pub fn workloads<'a>(store: &'a Store, budgets: &Index<'a>) -> Vec<Workload> {
    let controllers = || {
        CONTROLLERS.into_iter().flat_map(|kind| store.records(kind)).filter_map(|((namespace, name), record)| {
            match record {
                Record::Controller(controller) => Some((&**namespace, &**name, &**controller)),
                _ => None,
            }
        })
    };
    let mut grouping = Grouping {
        is_for_preflight: store.is_detailed,
        controllers: controllers().map(|(_, name, controller)| (controller.uid, (name, controller))).collect(),
        by_name: BTreeMap::new(),
        by_controller: HashMap::new(),
        workloads: Vec::new(),
        job_nodes: HashMap::new(),
    };
    for (namespace, name, controller) in controllers().filter(|(.., controller)| controller.kind != Kind::Deployment) {
        grouping.add_controller(namespace, name, controller);
    }
    let mut covering = HashMap::new();
    for (_, record) in store.records(Kind::Pod) {
        let Record::Pod(record) = record else { continue };
        let Some((workload, pod)) = grouping.add_pod(record, false) else { continue };
        if !record.has_succeeded && !record.is_gated {
            let family = &*record.family;
            let find = || budgets.covering(&family.namespace, &family.labels);
            workload
                .pods
                .push(Pod { budgets: *covering.entry(std::ptr::from_ref(family)).or_insert_with(find), ..pod });
        }
    }
    for ended in &store.departures.pods {
        let was_stopped = ended.departure.as_ref().is_some_and(|(_, cause, _)| *cause != Cause::Other);
        let Some((workload, pod)) = grouping.add_pod(&ended.record, was_stopped) else { continue };
        let Some((pool, cause, at)) = ended.departure.clone() else { continue };
        // Some operators delete a pod that fails, and make another, before it ever shows as failed.
        if pod.has_error && !was_stopped && workload.desired.is_none() && !ended.record.is_a_jobs() {
            workload.incidents.push(incident(IncidentKind::FailedPod, &pod, (pod.created, at), pod.reason.as_deref()));
        }
        workload.departures.push(Departure { pod, pool, cause, at, seen: ended.seen });
    }
    for (_, name, job) in controllers() {
        grouping.add_failed_run(name, job);
    }
    grouping.finish()
}

fn incident(kind: IncidentKind, pod: &Pod, (began, ended): (i64, i64), reason: Option<&str>) -> Incident {
    let reason = format!("pod {}: {}", pod.name, reason.unwrap_or("it failed"));
    Incident { kind, began, ended, node: pod.node, template: pod.template, reason }
}

impl<'a> Grouping<'a> {
    /// `unit` tells the workload from others, and `top` is what it is called.
    fn position(&mut self, unit: Name<'a>, shape: Shape, (kind, namespace, name): Name) -> usize {
        *self.by_name.entry((unit, shape)).or_insert_with(|| {
            let id = text::hash([unit.0, unit.1, unit.2, ["replicas", "daemons", "runs"][shape as usize]]);
            let name = text::clip(&format!("{kind} {namespace}/{name}"), 150);
            self.workloads.push(Workload { id, name, shape, ..Workload::default() });
            self.workloads.len() - 1
        })
    }

    fn add_controller(&mut self, namespace: &'a str, name: &'a str, controller: &'a Controller) {
        let named = |owner: &'a Owner| (&*owner.kind, namespace, &*owner.name);
        let own = (controller.kind.into(), namespace, name);
        let parent =
            controller.owner.as_ref().and_then(|owner| self.controllers.get(&owner.uid)).map(|(_, parent)| *parent);
        // Each template has a ReplicaSet of its own, and each run a Job.
        let is_short_lived = matches!(controller.kind, Kind::ReplicaSet | Kind::Job);
        let unit = controller.owner.as_ref().filter(|_| is_short_lived).map_or(own, named);
        let top = parent.and_then(|parent| parent.owner.as_ref()).or(controller.owner.as_ref()).map_or(own, named);
        let shape = match controller.kind {
            Kind::DaemonSet => Shape::Daemons,
            Kind::CronJob | Kind::Job => Shape::Runs,
            _ => Shape::Replicas,
        };
        let position = self.position(unit, shape, if self.is_for_preflight { unit } else { top });
        self.by_controller.insert(controller.uid, position);

        let workload = &mut self.workloads[position];
        workload.is_addon |= controller.is_addon || parent.is_some_and(|parent| parent.is_addon);
        workload.fails_on_eviction |= controller.fails_on_eviction;
        workload.updates_on_delete |= controller.updates_on_delete;
        workload.last_success = workload.last_success.max(controller.last_success);
        let revision = Revision {
            template: controller.template,
            controller: controller.id,
            created: controller.created,
            has_succeeded: controller.kind == Kind::Job && controller.last_success.is_some(),
        };
        // Of the ReplicaSets that want no pod, only the newest counts, and only if none wants any.
        let is_idle = workload.desired == Some(0);
        if controller.desired != Some(0)
            || workload.revisions.is_empty()
            || (is_idle && workload.revisions[0].created < revision.created)
        {
            if is_idle {
                workload.revisions.clear();
            }
            workload.revisions.push(revision);
        }
        if controller.desired > Some(0) {
            workload.refusal = workload.refusal.take().or_else(|| controller.refusal.clone());
        }
        workload.desired = workload.desired.into_iter().chain(controller.desired).reduce(usize::saturating_add);
    }

    /// The workload of a pod whose controller is not one that is read.
    fn position_by_owner(&mut self, family: &'a Family, pod: &'a Pod) -> usize {
        let (name, shape) = match &family.owner {
            // CI agents and the workers of a scheduler come and go under new names.
            None if self.is_for_preflight && family.runs_once => (("Pod", &*family.namespace, "*"), Shape::Runs),
            None => (("Pod", &*family.namespace, &*pod.name), Shape::Runs),
            Some(owner) if &*owner.kind == "Node" => {
                let name = pod.name.strip_suffix(&*owner.name).map_or(&*pod.name, |name| name.trim_end_matches('-'));
                (("StaticPod", &*family.namespace, name), Shape::Daemons)
            }
            // A game server or a CI runner has an owner of its own, which ends with it.
            Some(owner) if family.runs_once || (!self.is_for_preflight && *owner.name == *pod.name) => {
                ((&*owner.kind, &*family.namespace, "*"), if family.runs_once { Shape::Runs } else { Shape::Replicas })
            }
            Some(owner) => ((&*owner.kind, &*family.namespace, &*owner.name), Shape::Replicas),
        };
        self.position(name, shape, name)
    }

    /// Takes in how the pod has fared, and returns its workload, and the pod with its template.
    fn add_pod(&mut self, record: &'a PodRecord, was_stopped: bool) -> Option<(&mut Workload, Pod)> {
        let family = &*record.family;
        let is_static = family.owner.as_ref().is_some_and(|owner| &*owner.kind == "Node");
        if is_static && self.is_for_preflight {
            return None;
        }
        let uid = family.owner.as_ref().map(|owner| owner.uid);
        let known = uid.and_then(|uid| Some((*self.by_controller.get(&uid)?, self.controllers[&uid].1)));
        let template = match known {
            Some((_, controller)) if matches!(controller.kind, Kind::ReplicaSet | Kind::Job) => controller.template,
            Some((_, controller)) => family.revision.unwrap_or(controller.template),
            // It comes with the node, so a new image of it is the step's doing.
            None if is_static => 0,
            None => family.revision.unwrap_or(family.images),
        };
        let pod = Pod { template, ..record.pod.clone() };
        let job = known.map(|(_, controller)| controller).filter(|controller| controller.kind == Kind::Job);
        if let Some(job) = job {
            let place = (pod.created, pod.node.filter(|_| !was_stopped && record.disruption.is_none()));
            self.job_nodes.entry(job.uid).and_modify(|last| *last = place.max(*last)).or_insert(place);
        }
        let position = known.map_or_else(|| self.position_by_owner(family, &record.pod), |(position, _)| position);
        let workload = &mut self.workloads[position];
        workload.is_addon |= family.is_addon;

        if record.has_succeeded {
            workload.last_success = workload.last_success.max(Some(record.ended));
            workload.revisions.push(Revision { template, controller: 0, created: pod.created, has_succeeded: true });
        }
        if let Some(failure) = &record.failure {
            let kind = match job {
                // A CronJob's run counts once, however many pods it took.
                Some(job) if failure.kind == IncidentKind::FailedPod && is_scheduled(job) => None,
                Some(job) if failure.kind == IncidentKind::FailedPod && job.failure.is_some() => {
                    Some(IncidentKind::FailedRun)
                }
                _ => Some(failure.kind),
            };
            workload.incidents.extend(kind.map(|kind| incident(kind, &pod, failure.span, Some(&failure.reason))));
        }
        Some((workload, pod))
    }

    fn add_failed_run(&mut self, name: &str, job: &Controller) {
        let (Some((ended, why)), true) = (&job.failure, is_scheduled(job)) else { return };
        let Some(position) = self.by_controller.get(&job.uid) else { return };
        self.workloads[*position].incidents.push(Incident {
            kind: IncidentKind::FailedRun,
            began: job.created,
            ended: *ended,
            node: self.job_nodes.get(&job.uid).and_then(|(_, node)| *node),
            template: job.template,
            reason: format!("Job {name}: {why}"),
        });
    }

    fn finish(mut self) -> Vec<Workload> {
        for workload in &mut self.workloads {
            workload.pods.shrink_to_fit();
            if workload.shape == Shape::Runs {
                workload
                    .revisions
                    .sort_by_key(|revision| (revision.template, revision.has_succeeded, revision.created));
                workload.revisions.dedup_by_key(|revision| (revision.template, revision.has_succeeded));
            }
        }
        // A Job or a lone pod that has completed will not run again.
        let is_over = |workload: &Workload| {
            let is_alone = ["Job ", "Pod "].iter().any(|kind| workload.name.starts_with(kind));
            is_alone && workload.last_success.is_some() && workload.pods.is_empty() && workload.departures.is_empty()
        };
        self.workloads.retain(|workload| !is_over(workload));
        self.workloads
    }
}

fn is_scheduled(job: &Controller) -> bool {
    job.owner.as_ref().is_some_and(|owner| &*owner.kind == "CronJob")
}
