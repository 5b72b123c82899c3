//! The objects as people wrote them.

use kube::{Resource, ResourceExt};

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
