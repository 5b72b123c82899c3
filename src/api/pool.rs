//! The GkeNodePool resource.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DeletionPolicy, GkeNodePoolStatus, PoolSettings};

/// Fields of the operator's own, and any settable field of GKE's NodePool under its REST name. What is unset is unmanaged.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, CustomResource, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "gke-operator.dev",
    version = "v1alpha1",
    kind = "GkeNodePool",
    doc = "A node pool of a GkeCluster.",
    namespaced,
    status = "GkeNodePoolStatus",
    category = "gke",
    shortname = "gkenp",
    selectable = ".spec.clusterRef.name",
    derive = "PartialEq",
    printcolumn(name = "Cluster", type_ = "string", json_path = ".spec.clusterRef.name"),
    printcolumn(name = "Version", type_ = "string", json_path = ".status.version")
)]
#[serde(rename_all = "camelCase")]
pub struct GkeNodePoolSpec {
    /// A GkeCluster in this namespace. Immutable.
    pub cluster_ref: ClusterRef,
    /// The pool's name in GKE. Immutable. Default: metadata.name.
    pub name: Option<String>,
    /// A floor, in quotes, at which the operator holds the pool. Unset: follow the control plane.
    pub version: Option<String>,
    /// A full version. A pool that runs exactly this moves down to version.
    pub downgrade_from: Option<String>,
    /// Nodes in each zone, enforced. Not together with autoscaling.
    #[schemars(range(min = 0))]
    pub node_count: Option<i32>,
    /// Nodes in each zone at creation. Default: nodeCount, else the autoscaling minimum, else 1.
    #[schemars(range(min = 0))]
    pub initial_node_count: Option<i32>,
    /// Pools with a lower number roll first; ties go by name. Default: 0.
    pub rollout_order: Option<i32>,
    /// What a change that GKE cannot make in place leads to. Default: Never, which stalls.
    pub replacement: Option<Replacement>,
    /// What deleting this object does to the pool. Delete also needs the annotation gke-operator.dev/confirm-deletion: "true". Default: Orphan.
    pub deletion_policy: Option<DeletionPolicy>,
    #[serde(flatten)]
    pub settings: PoolSettings,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ClusterRef {
    /// The GkeCluster's metadata.name.
    pub name: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Replacement {
    #[default]
    Never,
    CreateBeforeDelete,
}
