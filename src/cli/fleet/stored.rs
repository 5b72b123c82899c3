//! Stored objects, with their statuses decoded.

use std::sync::Arc;

use kube::{ResourceExt, api::DynamicObject};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::api::{GkeClusterStatus, GkeNodePoolStatus, PoolSummary, UpgradeState, annotation};

pub struct Stored<S> {
    pub object: Arc<DynamicObject>,
    /// Empty if it is `undecodable`.
    pub status: S,
    pub undecodable: Option<String>,
}

pub type Cluster = Stored<GkeClusterStatus>;
pub type Pool = Stored<GkeNodePoolStatus>;

/// A GkeCluster, and the GkeNodePools that refer to it.
pub struct Family {
    pub namespace: String,
    pub name: String,
    /// `None` if there are only the pools.
    pub cluster: Option<Cluster>,
    pub pools: Vec<Pool>,
}

impl Family {
    /// `namespace/name`.
    pub fn key(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }
}

impl<S: DeserializeOwned + Default> Stored<S> {
    pub fn new(object: &Arc<DynamicObject>) -> Self {
        let decoded = serde_path_to_error::deserialize::<_, Option<S>>(&object.data["status"]);
        let undecodable = decoded.as_ref().err().map(ToString::to_string);
        Self { object: object.clone(), status: decoded.ok().flatten().unwrap_or_default(), undecodable }
    }
}

impl<S> Stored<S> {
    pub fn spec(&self) -> &Value {
        &self.object.data["spec"]
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.object.annotations().get(key).map(|value| value.trim())
    }

    /// The value of an order under its plain key, or else under its live one.
    pub fn order(&self, key: &str) -> Option<&str> {
        self.annotation(key).or_else(|| self.annotation(&annotation::live(key)))
    }
}

impl Pool {
    /// Before any replacement.
    pub fn name_in_gke(&self) -> String {
        self.spec()["name"].as_str().map_or_else(|| self.object.name_any(), str::to_owned)
    }
}

/// The versions that some of a pool's nodes may still run, since GKE may show the new one from the start of a roll.
/// `None` stands for one that is not known.
pub fn earlier_versions<'a>(status: &'a GkeClusterStatus, pool: &PoolSummary) -> impl Iterator<Item = Option<&'a str>> {
    let target = format!("nodePool/{}", pool.name);
    let half_way = status.undo.iter().flat_map(|undo| &undo.upgrades).find(|upgrade| {
        upgrade.target == target && !matches!(upgrade.state, UpgradeState::Planned | UpgradeState::Finished)
    });
    let is_left_to_gke = !pool.managed && status.operations.iter().any(|operation| operation.target == target);
    let unknown = (pool.unfinished || is_left_to_gke).then_some(None);
    half_way.map(|upgrade| upgrade.back_to.as_deref()).or(unknown).into_iter()
}
