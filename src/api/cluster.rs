//! The GkeCluster resource.

use std::collections::BTreeMap;

use kube::{
    CustomResource,
    core::{Expression, Selector},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ClusterSettings, GkeClusterStatus, Verify, preflight::Preflight};

/// Fields of the operator's own, and any settable field of GKE's Cluster under its REST name. What is unset is unmanaged.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, CustomResource, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "gke-operator.dev",
    version = "v1alpha1",
    kind = "GkeCluster",
    doc = "A GKE cluster, whose nodes are kept at its control plane's version.",
    namespaced,
    status = "GkeClusterStatus",
    category = "gke",
    shortname = "gkec",
    derive = "PartialEq",
    printcolumn(name = "Channel", type_ = "string", json_path = ".status.channel"),
    printcolumn(name = "Control plane", type_ = "string", json_path = ".status.controlPlaneVersion"),
    printcolumn(name = "Oldest node", type_ = "string", json_path = ".status.oldestNodeVersion"),
    printcolumn(name = "Pools", type_ = "string", json_path = ".status.readyPools")
)]
#[serde(rename_all = "camelCase")]
pub struct GkeClusterSpec {
    /// The Google Cloud project's id. Immutable.
    pub project: String,
    /// A region or a zone. Immutable.
    pub location: String,
    /// The cluster's name in GKE. Immutable. Default: metadata.name.
    pub name: Option<String>,
    /// A floor for the control plane, in quotes: "1.33", "1.33.5", "1.33.5-gke.1201000", "latest" or "upgrade-target". Unset: GKE's auto-upgrades lead.
    pub version: Option<String>,
    /// Like version, but used only at creation, where the higher of the two wins.
    pub initial_cluster_version: Option<String>,
    /// What deleting this object does to the cluster and all its pools. Delete also needs the annotation gke-operator.dev/confirm-deletion: "true". Default: Orphan.
    pub deletion_policy: Option<DeletionPolicy>,
    /// Manage an existing cluster that has no owner, and never create one.
    pub adopt: Option<bool>,
    /// Write nothing to GKE for the cluster or its pools. Status and plan stay current.
    pub suspend: Option<bool>,
    /// When, and how fast, disruptive steps run.
    pub rollout: Option<Rollout>,
    /// Objects to write through which other tools reach the cluster. None of them holds a key.
    pub connection: Option<Connection>,
    #[serde(flatten)]
    pub settings: ClusterSettings,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum DeletionPolicy {
    #[default]
    Orphan,
    Delete,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Rollout {
    /// Manual holds every step with an impact until the approve annotation covers it; Always holds the others too. Default: Automatic.
    pub approval: Option<Approval>,
    /// Whether the cluster's maintenance window and exclusions bind the operator's steps. Default: Respect.
    pub maintenance_policy: Option<MaintenanceRule>,
    /// How many pools roll their nodes at one time. Default: 1.
    #[schemars(range(min = 1))]
    pub max_concurrent_pools: Option<i32>,
    /// Follow raises the version, and only that, of live pools that have no GkeNodePool. Default: Ignore.
    pub undeclared_pools: Option<UndeclaredPools>,
    /// Clusters that must run a version before this one is upgraded to it.
    pub after: Option<After>,
    /// Watch the cluster's workloads through each disruptive step, and stop if it harms them. It is on by default.
    pub verify: Option<Verify>,
    /// Check what the next disruptive steps will break, and hold them while something blocks. It is on by default.
    pub preflight: Option<Preflight>,
    /// Gated keeps GKE's own minor and node upgrades away with an exclusion, so that they pass these gates. Default: Allow.
    pub auto_upgrades: Option<AutoUpgrades>,
}

impl GkeCluster {
    pub(crate) fn has_verification(&self) -> bool {
        self.spec.rollout.as_ref().and_then(|rollout| rollout.verify.as_ref()?.enabled) != Some(false)
    }

    pub(crate) fn has_preflight(&self) -> bool {
        self.spec.rollout.as_ref().and_then(|rollout| rollout.preflight.as_ref()?.enabled) != Some(false)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Approval {
    #[default]
    Automatic,
    Manual,
    Always,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum AutoUpgrades {
    #[default]
    Allow,
    Gated,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum MaintenanceRule {
    #[default]
    Respect,
    Ignore,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum UndeclaredPools {
    #[default]
    Ignore,
    Follow,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct After {
    /// Selects the earlier wave's GkeClusters by label.
    pub cluster_selector: LabelSelector,
    /// Where to look for them. Default: this object's namespace.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub namespaces: Vec<String>,
    /// How long the nodes of each must have run the version, such as 30m or 48h. Default: no time at all.
    pub soak: Option<String>,
    /// What waits: upgrades, disruptive changes of settings, or both. Settings needs a soak. Default: [Versions].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub applies_to: Vec<WaveScope>,
    /// How many of those clusters may be unready, unless by a failed verification or an undo. One must always pass. Default: 0.
    #[schemars(range(min = 0))]
    pub tolerate: Option<i32>,
    /// How many clusters that come after the same wave may be upgrading at once. Default: any number.
    #[schemars(range(min = 1))]
    pub max_concurrent: Option<i32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum WaveScope {
    Versions,
    Settings,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LabelSelector {
    /// Labels that must all be present.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub match_labels: BTreeMap<String, String>,
    /// Requirements that must all hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub match_expressions: Vec<LabelRequirement>,
}

impl LabelSelector {
    pub(crate) fn to_selector(&self) -> Selector {
        let labels = self.match_labels.iter();
        let requirements = self.match_expressions.iter().map(|requirement| {
            let (key, values) = (requirement.key.clone(), requirement.values.iter().cloned().collect());
            match requirement.operator {
                SelectorOperator::In => Expression::In(key, values),
                SelectorOperator::NotIn => Expression::NotIn(key, values),
                SelectorOperator::Exists => Expression::Exists(key),
                SelectorOperator::DoesNotExist => Expression::DoesNotExist(key),
            }
        });
        labels.map(|(key, value)| Expression::In(key.clone(), [value.clone()].into())).chain(requirements).collect()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LabelRequirement {
    /// The label's key.
    pub key: String,
    /// How the label is tested.
    pub operator: SelectorOperator,
    /// The values, for In and NotIn.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum SelectorOperator {
    #[default]
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Connection {
    /// The name of a Secret, in this namespace, with a kubeconfig that signs in through gke-gcloud-auth-plugin.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kubeconfig_secret: Option<String>,
    /// The name of a ConfigMap, in this namespace, for Flux's spec.kubeConfig.configMapRef.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flux_config_map: Option<String>,
    /// Registers the cluster with Argo CD, in the namespace that the operator's --argocd-namespace names.
    #[serde(rename = "argoCD", default, skip_serializing_if = "Option::is_none")]
    pub argo_cd: Option<ArgoCd>,
    /// Which of the cluster's endpoints these objects name, and rollout.verify and rollout.preflight read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub endpoint: Option<Endpoint>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Endpoint {
    #[serde(rename = "DNS")]
    Dns,
    #[serde(rename = "PublicIP")]
    PublicIp,
    #[serde(rename = "PrivateIP")]
    PrivateIp,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ArgoCd {
    /// Labels for the cluster's Secret, which ApplicationSets select by.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// Annotations for that Secret.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
    /// The one Argo CD project that may deploy to the cluster. Unset: any that allows the destination.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
}
