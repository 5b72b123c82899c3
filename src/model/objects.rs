//! The objects as people wrote them.

use jiff::Timestamp;
use kube::{Resource, ResourceExt};

use super::ClusterId;
use crate::api::{DeletionPolicy, FINALIZER, GkeCluster, GkeNodePool};

/// An object, or as much of it as could be decoded: one with a bad spec still counts as present.
#[derive(Debug, Clone)]
pub struct Decoded<K> {
    pub object: K,
    pub undecodable: Option<String>,
}

impl<K> From<K> for Decoded<K> {
    fn from(object: K) -> Self {
        Self { object, undecodable: None }
    }
}

/// A GkeCluster and the GkeNodePools that refer to it, which are planned together.
#[derive(Debug, Clone)]
pub struct ClusterObjects {
    pub cluster: Decoded<GkeCluster>,
    pub pools: Vec<Decoded<GkeNodePool>>,
}

/// What the two kinds have in common.
pub trait Managed: Resource<DynamicType = ()> + Sized {
    fn deletion_policy(&self) -> DeletionPolicy;

    fn name_in_gke(&self) -> String;

    fn has_finalizer(&self) -> bool {
        self.finalizers().iter().any(|finalizer| finalizer == FINALIZER)
    }

    fn is_being_deleted(&self) -> bool {
        self.meta().deletion_timestamp.is_some()
    }

    /// When the object was deleted, if that is to delete its resource in GKE.
    fn deletion_time(&self) -> Option<Timestamp> {
        if self.is_released() { None } else { self.meta().deletion_timestamp.as_ref().map(|time| time.0) }
    }

    /// Being deleted, with nothing left for us to do.
    fn is_released(&self) -> bool {
        self.is_being_deleted() && !(self.has_finalizer() && self.deletion_policy() == DeletionPolicy::Delete)
    }
}

impl Managed for GkeCluster {
    fn deletion_policy(&self) -> DeletionPolicy {
        self.spec.deletion_policy.unwrap_or_default()
    }

    fn name_in_gke(&self) -> String {
        self.spec.name.clone().unwrap_or_else(|| self.name_any())
    }
}

impl Managed for GkeNodePool {
    fn deletion_policy(&self) -> DeletionPolicy {
        self.spec.deletion_policy.unwrap_or_default()
    }

    fn name_in_gke(&self) -> String {
        self.spec.name.clone().unwrap_or_else(|| self.name_any())
    }
}

impl GkeCluster {
    pub(crate) fn id(&self) -> ClusterId {
        ClusterId { project: self.spec.project.clone(), location: self.spec.location.clone(), name: self.name_in_gke() }
    }
}
