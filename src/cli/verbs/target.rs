//! What a verb means to write, and what it acts on.

use std::{collections::BTreeMap, sync::Arc};

use kube::{
    CustomResourceExt, ResourceExt,
    api::{ApiResource, DynamicObject},
};

use crate::{
    api::{Action, GkeCluster, GkeNodePool, Impact, StepStatus, annotation},
    cli::fleet::stored::{Cluster, Pool},
    plan::pool_name,
    text,
};

pub const OLDER_OPERATOR: &str = "the operator or its CRD is older than this command; set the annotation with kubectl";

/// A cluster, or under `--pool` one of its pools.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub cluster: &'a Cluster,
    pub pool: Option<&'a Pool>,
    /// The pools that it covers.
    pub pools: &'a [Pool],
}

impl<'a> Target<'a> {
    /// The value of an annotation on its own object.
    pub fn annotation(self, key: &str) -> Option<&'a str> {
        self.pool.map_or_else(|| self.cluster.annotation(key), |pool| pool.annotation(key))
    }

    /// An empty write to its own object.
    pub fn write(self) -> Write {
        self.pool.map_or_else(|| Write::to_cluster(self.cluster), Write::to_pool)
    }

    /// Whether it covers the live pool of this name, or with `None` the control plane.
    pub fn covers(self, pool: Option<&str>) -> bool {
        self.pool.is_none_or(|ours| pool.is_some_and(|pool| pool_name::belongs(pool, &ours.name_in_gke())))
    }

    /// Its part of the cluster's plan.
    pub fn steps(self) -> impl Iterator<Item = &'a StepStatus> {
        self.cluster
            .status
            .plan
            .iter()
            .flat_map(|plan| &plan.steps)
            .filter(move |step| self.covers(pool_of(&step.target)))
    }

    /// A line for a cluster on which no step can start.
    pub fn suspension(self) -> Option<String> {
        (self.cluster.spec()["suspend"] == true).then(|| "Nothing runs while spec.suspend is set.".to_owned())
    }
}

/// The pool that a step's or an operation's target names.
pub fn pool_of(target: &str) -> Option<&str> {
    target.strip_prefix("nodePool/")
}

/// A step on one line that does not name its cluster.
pub fn describe(step: &StepStatus) -> String {
    let pool = pool_of(&step.target).map(|pool| format!(" {pool}")).unwrap_or_default();
    let sides =
        if step.action == Action::AdoptCluster { [&None, &None] } else { [&step.from, &step.to] }.into_iter().flatten();
    let sides = text::non_empty(&sides.map(|side| text::clip(side, 300)).collect::<Vec<_>>().join(" -> "));
    let impact = match step.impact {
        Impact::None => "",
        Impact::ControlPlane => " [disrupts the control plane]",
        Impact::Nodes => " [disrupts nodes]",
        Impact::Destroy => " [destroys]",
    };
    format!("{:?}{pool}{}{impact}", step.action, sides.map(|sides| format!(": {sides}")).unwrap_or_default())
}

/// By the cluster's namespace and name.
pub type ByCluster<T> = BTreeMap<(String, String), T>;

pub enum Decision {
    Act(Order),
    /// There is nothing to do, for this reason.
    Skip(String),
    /// What was asked cannot be done, for this reason.
    Refuse(String),
}

#[derive(Default)]
pub struct Order {
    /// What will happen. They do not name the cluster, so that equal orders can be shown once.
    pub lines: Vec<String>,
    /// What sets it apart from equal orders, to show beside its cluster's name.
    pub label: Option<String>,
    pub writes: Vec<Write>,
    /// What it was worked out from, if it must not be written once that has changed.
    pub basis: Option<String>,
    pub destroys: bool,
    /// What the person must still do for it to take effect.
    pub remainder: Option<String>,
}

/// A change to one object's live annotations.
pub struct Write {
    pub resource: ApiResource,
    pub object: Arc<DynamicObject>,
    /// `None` removes the key.
    pub annotations: BTreeMap<String, Option<String>>,
    /// A plan id that has been used, and that the operator must forget before it counts again.
    pub used_grant: Option<String>,
}

impl Write {
    pub fn to(resource: ApiResource, object: Arc<DynamicObject>) -> Self {
        Self { resource, object, annotations: BTreeMap::new(), used_grant: None }
    }

    pub fn to_cluster(cluster: &Cluster) -> Self {
        Self::to(GkeCluster::api_resource(), cluster.object.clone())
    }

    pub fn to_pool(pool: &Pool) -> Self {
        Self::to(GkeNodePool::api_resource(), pool.object.clone())
    }

    /// `key` is the plain one. Only its live twin is ever written.
    pub fn with(mut self, key: &str, value: Option<&str>) -> Self {
        self.annotations.insert(annotation::live(key), value.map(str::to_owned));
        self
    }

    /// Such as `GkeNodePool general`.
    pub fn subject(&self) -> String {
        format!("{} {}", self.resource.kind, self.object.name_any())
    }
}
