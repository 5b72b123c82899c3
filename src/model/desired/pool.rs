//! What a GkeNodePool asks for.

use jiff::Timestamp;
use kube::ResourceExt;
use serde_json::Value;

use super::{
    annotations::Annotations,
    limits,
    validate::{check_name, ensure, version},
};
use crate::{
    api::{self, GkeNodePool, Replacement},
    model::{Decoded, Managed},
    settings::{self, Invalid, Kind, Object, path},
    version::{Version, VersionRequest},
};

const BOUNDS: [&str; 4] = ["minNodeCount", "maxNodeCount", "totalMinNodeCount", "totalMaxNodeCount"];

/// All but `spec` holds for an invalid spec too, so that such an object keeps its claim on its pool.
#[derive(Debug, Clone)]
pub struct DesiredPool {
    /// The name of the GkeNodePool.
    pub object: String,
    /// The name in GKE, before any replacement.
    pub name: String,
    /// The name in GKE when last seen.
    pub last_name: Option<String>,
    pub created: Option<Timestamp>,
    /// Its status does not say that it has created a pool or taken one over. A copy and a restore look alike.
    pub is_new: bool,
    /// When the object was deleted, with `deletionPolicy: Delete`.
    pub deleted: Option<Timestamp>,
    pub order: i32,
    pub replaceable: bool,
    pub names_a_version: bool,
    /// It halts later waves even while the rest of the spec is invalid.
    pub downgrade_from: Option<Version>,
    pub annotations: Annotations,
    /// The validated spec, or what is wrong with it.
    pub spec: Result<PoolSpec, String>,
}

#[derive(Debug, Clone, Default)]
pub struct PoolSpec {
    /// The name of the GkeNodePool.
    pub object: String,
    /// The name in GKE, before any replacement.
    pub name: String,
    pub version: Option<VersionRequest>,
    pub downgrade_from: Option<Version>,
    pub node_count: Option<i32>,
    pub initial_node_count: Option<i32>,
    pub settings: Object,
}

impl DesiredPool {
    /// `refusal` is what is wrong with the object beside the cluster's other pools.
    pub(super) fn new(decoded: &Decoded<GkeNodePool>, refusal: Option<String>) -> Self {
        let object = &decoded.object;
        let (annotations, bad_annotation) = Annotations::new(object);
        // A pool that is being deleted still needs its spec, which may ask GKE to respect disruption budgets.
        let refusal = if object.deletion_time().is_none() { refusal } else { None };
        let validate = || PoolSpec::new(object).map_err(|invalid| invalid.to_string());
        Self {
            object: object.name_any(),
            name: object.name_in_gke(),
            last_name: object.status.as_ref().and_then(|status| status.pool_name.clone()),
            created: object.metadata.creation_timestamp.as_ref().map(|time| time.0),
            is_new: object.status.as_ref().and_then(|status| status.claimed) != Some(true),
            deleted: object.deletion_time(),
            order: object.spec.rollout_order.unwrap_or(0),
            names_a_version: !matches!(object.spec.version.as_deref(), None | Some("" | "-")),
            downgrade_from: object.spec.downgrade_from.as_deref().and_then(|version| version.parse().ok()),
            replaceable: object.spec.replacement == Some(Replacement::CreateBeforeDelete),
            annotations,
            spec: decoded.undecodable.clone().or(bad_annotation).or(refusal).map_or_else(validate, Err),
        }
    }

    pub fn valid_spec(&self) -> Option<&PoolSpec> {
        self.spec.as_ref().ok()
    }

    /// The spec, if it is valid and the pool is to stay.
    pub fn active_spec(&self) -> Option<&PoolSpec> {
        if self.deleted.is_some() { None } else { self.valid_spec() }
    }
}

impl PoolSpec {
    pub fn new(object: &GkeNodePool) -> Result<Self, Invalid> {
        let spec = &object.spec;
        check_name(object)?;
        ensure(object.name_in_gke() != api::BOOTSTRAP_POOL, "name", "this name is reserved")?;
        let floor = version("version", spec.version.as_deref())?;
        let downgrade_from = spec.downgrade_from.as_deref().map(str::parse).transpose();
        let downgrade_from = downgrade_from.map_err(|problem| Invalid::new("downgradeFrom", problem))?;
        let numbered = floor.and_then(VersionRequest::floor).is_some();
        ensure(downgrade_from.is_none() || numbered, "downgradeFrom", "needs a numbered version to move down to")?;
        ensure(spec.node_count.unwrap_or(0) >= 0, "nodeCount", "must not be negative")?;
        ensure(spec.initial_node_count.unwrap_or(0) >= 0, "initialNodeCount", "must not be negative")?;
        limits::check(&spec.settings.0)?;
        let mut settings = settings::validate(Kind::Pool, &spec.settings.0)?;
        if let Some(Value::Object(autoscaling)) = settings.get_mut("autoscaling") {
            normalise_autoscaling(autoscaling)?;
        }
        let fights_autoscaler = spec.node_count.is_some() && path::is_true(&settings, "autoscaling.enabled");
        ensure(!fights_autoscaler, "nodeCount", "cannot be enforced on an autoscaled pool: use initialNodeCount")?;
        Ok(Self {
            object: object.name_any(),
            name: object.name_in_gke(),
            version: floor,
            downgrade_from,
            node_count: spec.node_count,
            initial_node_count: spec.initial_node_count,
            settings,
        })
    }

    pub fn disables_autoscaling(&self) -> bool {
        *path::get(&self.settings, "autoscaling.enabled") == false
    }
}

fn normalise_autoscaling(autoscaling: &mut Object) -> Result<(), Invalid> {
    let bounds = BOUNDS.map(|bound| autoscaling.get(bound).and_then(Value::as_i64));
    let [min, max, total_min, total_max] = bounds;
    ensure(bounds.iter().flatten().all(|bound| *bound >= 0), "autoscaling", "bounds must not be negative")?;
    for (field, min, max) in
        [("autoscaling.minNodeCount", min, max), ("autoscaling.totalMinNodeCount", total_min, total_max)]
    {
        ensure(min.zip(max).is_none_or(|(min, max)| min <= max), field, "must not be above the maximum")?;
    }
    let mixed = min.max(max) > Some(0) && total_min.max(total_max) > Some(0);
    ensure(!mixed, "autoscaling", "minNodeCount and maxNodeCount exclude totalMinNodeCount and totalMaxNodeCount")?;
    match autoscaling.get("enabled").and_then(Value::as_bool) {
        // GKE keeps no bounds for a pool that it does not scale.
        Some(false) => autoscaling.retain(|field, _| field == "enabled"),
        None if bounds.iter().any(Option::is_some) => drop(autoscaling.insert("enabled".to_owned(), true.into())),
        _ => {}
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pool_that_is_being_deleted_is_not_refused_for_the_size_of_the_others() {
        let is_valid = |deleted: Option<&str>| {
            let metadata = json!({"name": "a", "deletionTimestamp": deleted, "finalizers": [api::FINALIZER]});
            let spec = json!({"clusterRef": {"name": "c"}, "deletionPolicy": "Delete"});
            let object = serde_json::from_value(json!({"metadata": metadata, "spec": spec})).unwrap();
            DesiredPool::new(&Decoded { object, undecodable: None }, Some("too large".to_owned())).spec.is_ok()
        };
        assert!(is_valid(Some("2030-01-01T00:00:00Z")) && !is_valid(None));
    }
}
