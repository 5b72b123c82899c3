//! The nodes that a cluster can have once the path is done, and whether a pod fits any of them.

use std::collections::{BTreeSet, HashMap};

use super::{apps::ZONE_LABEL, facts::Facts};
use crate::{
    model::{
        LivePool,
        inspection::Volume,
        placement::{LabelNeed, NodeTerms, Taint},
        workloads::{Node, PodSpec},
    },
    settings::{Machine, Object, path},
};

const POOL_LABEL: &str = "cloud.google.com/gke-nodepool";
const HOST_LABEL: &str = "kubernetes.io/hostname";
const ZONE_LABELS: [&str; 3] = [ZONE_LABEL, "topology.gke.io/zone", "failure-domain.beta.kubernetes.io/zone"];

/// What a pod asks of a node.
pub struct Demand<'a> {
    pub spec: &'a PodSpec,
    pub volumes: Vec<&'a Volume>,
}

/// What one pool's new nodes are like.
pub struct Template<'a> {
    name: &'a str,
    settings: &'a Object,
    zones: BTreeSet<&'a str>,
    taints: Vec<Taint>,
    /// A node that shows which labels GKE and its agents add. `None` if the pool has had none like its next.
    sample: Option<&'a Node>,
}

pub struct Supply<'a> {
    facts: &'a Facts<'a>,
    /// By the name of the live pool. A pool that goes, or can have no node, has none.
    templates: HashMap<&'a str, Template<'a>>,
    /// Likewise, for every pool as it is now.
    present: HashMap<&'a str, Template<'a>>,
    /// The nodes that stay, with whatever labels people have put on them.
    kept: Vec<&'a Node>,
}

impl Demand<'_> {
    fn is_met(&self, meets: impl Fn(&LabelNeed) -> bool) -> bool {
        let allows = |terms: &NodeTerms| terms.is_empty() || terms.iter().any(|term| term.iter().all(&meets));
        allows(&self.spec.node_terms) && self.volumes.iter().all(|volume| allows(&volume.node_terms))
    }

    fn tolerates(&self, taints: &[Taint]) -> bool {
        taints.iter().all(|taint| taint.is_tolerated_by(&self.spec.tolerations))
    }
}

impl<'a> Template<'a> {
    /// As the pool is before the path.
    pub fn of(facts: &Facts<'a>, pool: &'a LivePool) -> Self {
        Self::new(facts, pool, &pool.name, &pool.settings)
    }

    fn new(facts: &Facts<'a>, pool: &'a LivePool, name: &'a str, settings: &'a Object) -> Self {
        let mut zones: BTreeSet<_> = path::texts(settings, "locations").collect();
        if zones.is_empty() {
            zones = facts.live.zones();
        }
        // The labels that GKE derives from the machine change with it.
        let is_alike = name == pool.name
            && path::get(settings, "config.machineType") == path::get(&pool.settings, "config.machineType");
        let sample = if is_alike { facts.nodes_of(&pool.name).next() } else { None };
        Self { name, settings, zones, taints: Taint::of_pool(path::get(settings, "config.taints")), sample }
    }

    pub fn fits(&self, demand: &Demand) -> bool {
        let mut zones = self.zones.iter().map(|zone| Some(*zone)).chain(self.zones.is_empty().then_some(None));
        demand.tolerates(&self.taints) && zones.any(|zone| demand.is_met(|need| self.meets(need, zone)))
    }

    /// What cannot be known is taken to be met.
    pub fn meets(&self, need: &LabelNeed, zone: Option<&str>) -> bool {
        let machine = path::text(self.settings, "config.machineType");
        let gpu = path::get(self.settings, "config.accelerators")[0]["acceleratorType"].as_str();
        let image = path::text(self.settings, "config.imageType").to_uppercase();
        let flag = |field| path::is_true(self.settings, field).then_some("true");
        let value = match (path::get(self.settings, "config.labels")[&need.key].as_str(), &*need.key) {
            (Some(value), _) => Some(value),
            // The key is there, with a value that nobody can have named.
            (_, HOST_LABEL) => Some(""),
            (_, POOL_LABEL) => Some(self.name),
            (_, "node.kubernetes.io/instance-type" | "beta.kubernetes.io/instance-type") if !machine.is_empty() => {
                Some(machine)
            }
            (_, "cloud.google.com/machine-family") if !machine.is_empty() => machine.split('-').next(),
            (_, "cloud.google.com/gke-accelerator") if !Machine(machine).has_accelerators() || gpu.is_some() => gpu,
            (_, key) if key.starts_with("cloud.google.com/gke-tpu-") && !Machine(machine).is_tpu() => None,
            (_, "kubernetes.io/arch") if !machine.is_empty() => {
                Some(if Machine(machine).is_arm() { "arm64" } else { "amd64" })
            }
            (_, "kubernetes.io/os") => Some(if image.starts_with("WINDOWS") { "windows" } else { "linux" }),
            (_, "cloud.google.com/gke-spot") => flag("config.spot"),
            (_, "cloud.google.com/gke-preemptible") => flag("config.preemptible"),
            (_, key) if ZONE_LABELS.contains(&key) => return zone.is_none() || need.is_met_by(zone),
            (_, key) if is_set_by_the_system(key) => {
                return self.sample.is_none_or(|node| need.is_met_by(node.labels.get(key).map(String::as_str)));
            }
            _ => None,
        };
        need.is_met_by(value)
    }
}

impl<'a> Supply<'a> {
    pub fn after_the_path(facts: &'a Facts<'a>) -> Self {
        let path = facts.path;
        let template = |pool: &'a LivePool| {
            let (roll, reduction) = (path.roll_of(&pool.name), path.reduction_of(&pool.name));
            if let Some((roll, successor)) = roll.and_then(|roll| Some((roll, roll.successor.as_ref()?))) {
                return Some((&*pool.name, Template::new(facts, pool, &successor.name, &roll.settings)));
            }
            let planned = reduction.map(|reduction| &reduction.settings).or(roll.map(|roll| &roll.settings));
            let settings = planned.unwrap_or(&pool.settings);
            let can_have_nodes = reduction.is_none_or(|reduction| reduction.size != Some(0))
                && pool.state.is_serving()
                && (path::is_true(settings, "autoscaling.enabled") || facts.nodes_of(&pool.name).next().is_some());
            can_have_nodes.then(|| (&*pool.name, Template::new(facts, pool, &pool.name, settings)))
        };
        let stays = |node: &&Node| {
            let goes = path.reduction_of(&node.pool).is_some_and(|reduction| {
                let zone = node.labels.get(ZONE_LABEL);
                reduction.size == Some(0) || zone.is_some_and(|zone| reduction.zones_given_up.contains(zone))
            });
            !goes && !node.is_lost && !path.rolls_all_nodes && path.roll_of(&node.pool).is_none()
        };
        let kept = facts.snapshot.iter().flat_map(|snapshot| &snapshot.nodes).filter(stays).collect();
        let present = facts.live.pools.iter().map(|pool| (&*pool.name, Template::of(facts, pool))).collect();
        Self { facts, templates: facts.live.pools.iter().filter_map(template).collect(), present, kept }
    }

    /// For the nodes that take the place of that live pool's.
    pub fn template_of(&self, pool: &str) -> Option<&Template<'a>> {
        self.templates.get(pool)
    }

    pub fn has_any_pool(&self) -> bool {
        !self.templates.is_empty()
    }

    /// Another pool must suit the pod both before and after its own steps, since those may come at any time.
    pub fn has_another_place_for(&self, demand: &Demand) -> bool {
        let fits_node = |node: &&Node| {
            self.template_of(&node.pool).is_none_or(|template| demand.tolerates(&template.taints))
                && demand.is_met(|need| need.is_met_by(node.labels.get(&need.key).map(String::as_str)))
        };
        self.templates.iter().any(|(pool, template)| template.fits(demand) && self.present[pool].fits(demand))
            || self.can_be_provisioned(demand)
            || self.kept.iter().any(fits_node)
    }

    /// GKE makes a pool with the labels that it knows, and with one of the pod's own if it tolerates a taint of that name.
    fn can_be_provisioned(&self, demand: &Demand) -> bool {
        let live = self.facts.live;
        let has_class =
            demand.spec.node_terms.iter().flatten().any(|need| need.key == "cloud.google.com/compute-class");
        if !live.is_autopilot()
            && !path::is_true(&live.settings, "autoscaling.enableNodeAutoprovisioning")
            && !has_class
        {
            return false;
        }
        let mut zones: BTreeSet<_> = path::texts(&live.settings, "autoscaling.autoprovisioningLocations").collect();
        if zones.is_empty() {
            zones = live.zones();
        }
        demand.is_met(|need| match &*need.key {
            key if ZONE_LABELS.contains(&key) => zones.iter().any(|zone| need.is_met_by(Some(zone))),
            POOL_LABEL | HOST_LABEL => need.is_met_by(Some("")),
            key => {
                need.is_negated
                    || is_set_by_the_system(key)
                    || demand.spec.tolerations.iter().any(|toleration| toleration.key == key)
            }
        })
    }
}

/// By GKE, the kubelet, or an agent that labels every node that it comes to.
fn is_set_by_the_system(key: &str) -> bool {
    let domain = key.split_once('/').map_or("", |(domain, _)| domain);
    let is_under =
        |parent: &str| domain.strip_suffix(parent).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    let parents = ["kubernetes.io", "k8s.io", "cloud.google.com", "gke.io", "projectcalico.org", "nvidia.com"];
    domain != "node-role.kubernetes.io" && parents.into_iter().any(is_under)
}
