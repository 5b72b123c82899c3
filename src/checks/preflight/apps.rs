//! The cluster's workloads: whom each serves, and how the path takes its pods off their nodes.

use std::collections::{HashMap, HashSet};

use crate::{
    model::{
        LiveCluster, Reduction, Strategy, UpgradePath,
        inspection::{Details, Reach, Service},
        placement::Taint,
        workloads::{Node, Pod, PodSpec, Role, Snapshot, Workload},
    },
    settings::{Object, path},
};

pub const ZONE_LABEL: &str = "topology.kubernetes.io/zone";

/// A Deployment with all its ReplicaSets, any other controller, or a pod that has none.
pub struct App<'a> {
    pub workload: &'a Workload,
    pub kind: &'a str,
    /// `namespace/name`.
    pub object: &'a str,
    /// Those that are not ending.
    pub pods: Vec<&'a Pod>,
    /// Those of them that the path takes off their nodes.
    pub moves: Vec<Move<'a>>,
    pub services: Vec<&'a Service>,
    /// A HorizontalPodAutoscaler sets its count of replicas.
    pub is_autoscaled: bool,
    pub audience: Audience,
}

#[derive(Clone, Copy)]
pub struct Move<'a> {
    pub pod: &'a Pod,
    pub node: &'a Node,
    pub cause: Cause,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Roll(Strategy),
    /// Its pool is replaced, deleted or emptied, or gives up the node's zone.
    Removal,
    /// Its pool loses some nodes, and GKE chooses which.
    Shrink,
    /// A taint, or a deletion that ignores budgets.
    Force,
}

/// Who notices while it is down.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Outside,
    Inside,
    /// No Service leads to it.
    Unknown,
    /// It is a controller, or serves one, and catches up afterwards.
    Nobody,
}

/// People put add-ons of their own in `kube-system`, so there only the labels tell GKE's.
pub fn is_reserved_for_gke(namespace: &str) -> bool {
    ["gke-system", "gke-connect", "gke-mcs", "gke-gmp-system", "gmp-system"].contains(&namespace)
        || namespace.starts_with("gke-managed-")
}

impl<'a> App<'a> {
    pub fn namespace(&self) -> &'a str {
        self.object.split('/').next().unwrap_or_default()
    }

    /// How many pods it has when all is well.
    pub fn replicas(&self) -> usize {
        self.workload.desired.unwrap_or(self.pods.len())
    }

    /// A short-lived pool's nodes end with their time, whether or not it is upgraded.
    pub fn evictions(&self) -> impl Iterator<Item = &Move<'a>> {
        self.moves.iter().filter(|moved| moved.cause != Cause::Roll(Strategy::ShortLived))
    }

    pub fn evicted_specs(&self) -> impl Iterator<Item = &'a PodSpec> {
        self.evictions().filter_map(|moved| moved.pod.spec.as_deref())
    }

    pub fn moved_specs(&self) -> impl Iterator<Item = (&'a PodSpec, &'a Node)> {
        self.moves.iter().filter_map(|moved| Some((moved.pod.spec.as_deref()?, moved.node)))
    }

    pub fn is_gkes(&self) -> bool {
        self.workload.is_addon || is_reserved_for_gke(self.namespace())
    }

    /// Pods that run once are grouped as `namespace/*`, even if they have no owner or another pod owns them.
    pub fn is_a_bare_pod(&self) -> bool {
        self.kind == "Pod" && !self.object.ends_with("/*")
    }

    pub fn has_budget(&self) -> bool {
        self.pods.iter().any(|pod| pod.budgets[0].is_some())
    }

    pub fn is_named_a_controller(&self) -> bool {
        // What has a disk of its own is more than that, whatever it is called.
        let is_one = |spec: &PodSpec| spec.role == Role::Controller && spec.claims.is_empty();
        self.pods.iter().all(|pod| pod.spec.as_deref().is_some_and(is_one))
    }
}

pub fn find<'a>(snapshot: &'a Snapshot, details: &'a Details, live: &LiveCluster, path: &UpgradePath) -> Vec<App<'a>> {
    let nodes: HashMap<_, _> =
        snapshot.nodes.iter().map(|node| (node.id, (node, Fate::of(node, live, path)))).collect();
    let app = |workload: &'a Workload| {
        let (kind, object) = workload.name.split_once(' ').unwrap_or_default();
        let pods: Vec<_> = workload.pods.iter().filter(|pod| pod.is_live()).collect();
        let moved = |pod: &&'a Pod| {
            let (node, fate) = nodes.get(&pod.node?)?;
            Some(Move { pod, node, cause: fate.cause_for(pod)? })
        };
        App {
            workload,
            kind,
            object,
            moves: pods.iter().filter_map(moved).collect(),
            services: services_of(&pods, details),
            is_autoscaled: details.autoscaled.contains(&workload.name),
            audience: Audience::Unknown,
            pods,
        }
    };
    let mut apps: Vec<_> = snapshot.workloads.iter().map(app).filter(|app| !app.pods.is_empty()).collect();
    set_audiences(&mut apps, details);
    apps
}

/// What the path does to one node.
struct Fate {
    drain: Option<Cause>,
    evicting_taints: Vec<Taint>,
}

impl Fate {
    fn of(node: &Node, live: &LiveCluster, path: &UpgradePath) -> Self {
        let taints = |settings: &Object| Taint::of_pool(path::get(settings, "config.taints"));
        let reduction = path.reduction_of(&node.pool).zip(live.pool(&node.pool));
        let mut evicting_taints = Vec::new();
        if let Some((reduction, pool)) = reduction {
            let old = taints(&pool.settings);
            evicting_taints = taints(&reduction.settings);
            evicting_taints.retain(|taint| taint.evicts() && !old.contains(taint));
        }
        let roll = match path.roll_of(&node.pool) {
            Some(roll) if roll.successor.is_some() => Some(Cause::Removal),
            Some(roll) => Some(Cause::Roll(Strategy::of(&roll.settings))),
            None => path.rolls_all_nodes.then_some(Cause::Roll(Strategy::Surge { extra: 1, unavailable: 0 })),
        };
        let removal = reduction.and_then(|(reduction, _)| removal(reduction, node));
        Self {
            drain: if removal == Some(Cause::Shrink) { roll.or(removal) } else { removal.or(roll) },
            evicting_taints,
        }
    }

    fn cause_for(&self, pod: &Pod) -> Option<Cause> {
        let tolerations = pod.spec.as_ref().map_or(&[][..], |spec| &spec.tolerations);
        let stays = self.evicting_taints.iter().all(|taint| taint.is_tolerated_by(tolerations));
        if stays { self.drain } else { Some(Cause::Force) }
    }
}

fn removal(reduction: &Reduction, node: &Node) -> Option<Cause> {
    let respects_budgets = path::is_true(&reduction.settings, "nodeDrainConfig.respectPdbDuringNodePoolDeletion");
    let is_given_up = node.labels.get(ZONE_LABEL).is_some_and(|zone| reduction.zones_given_up.contains(zone));
    match reduction.size {
        _ if reduction.is_deleted && !respects_budgets => Some(Cause::Force),
        _ if is_given_up => Some(Cause::Removal),
        Some(0) => Some(Cause::Removal),
        Some(_) => Some(Cause::Shrink),
        None => None,
    }
}

fn services_of<'a>(pods: &[&Pod], details: &'a Details) -> Vec<&'a Service> {
    let Some(services) = &details.services else { return Vec::new() };
    let selecting = pods.iter().filter_map(|pod| services.of_pod.get(&pod.id)).flat_map(|positions| positions.iter());
    let mut positions: Vec<_> = selecting.collect();
    positions.sort_unstable();
    positions.dedup();
    positions.into_iter().map(|position| &services.all[*position]).collect()
}

fn set_audiences<'a>(apps: &mut [App<'a>], details: &Details) {
    let webhooks = details.webhooks.iter().filter_map(|webhook| webhook.service.as_ref());
    let webhooks: HashSet<_> = webhooks.map(|(namespace, name)| (&**namespace, &**name)).collect();
    let backs_a_webhook =
        |app: &App| app.services.iter().any(|service| webhooks.contains(&(&*service.namespace, &*service.name)));
    let installation = |service: &&'a Service| Some((&*service.namespace, service.installation.as_deref()?));
    let controllers = apps.iter().filter(|app| app.is_named_a_controller() || backs_a_webhook(app));
    // A database's exporter does not make the database part of a controller, so only these two kinds count.
    let controllers = controllers
        .filter(|app| backs_a_webhook(app) || app.object.contains("controller") || app.object.contains("operator"));
    let of_controllers: HashSet<_> = controllers.flat_map(|app| &app.services).filter_map(installation).collect();
    for app in apps {
        let is_reached = |reach| app.services.iter().any(|service| service.reach == reach);
        let serves_a_controller = || {
            let mut installations = app.services.iter().filter_map(installation);
            app.kind == "Deployment" && installations.any(|installation| of_controllers.contains(&installation))
        };
        app.audience = if is_reached(Reach::Outside) {
            Audience::Outside
        } else if backs_a_webhook(app) {
            Audience::Nobody
        } else if app.is_autoscaled && is_reached(Reach::Inside) {
            // What is scaled with its load has callers, whatever it is part of.
            Audience::Inside
        } else if app.is_named_a_controller() || serves_a_controller() {
            Audience::Nobody
        } else if is_reached(Reach::Inside) || details.services.is_none() {
            Audience::Inside
        } else {
            Audience::Unknown
        };
    }
}
