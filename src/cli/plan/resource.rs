//! A cluster's or a pool's settings, as declared and as GKE has them.

use serde_json::Value;

use crate::{
    model::{Desired, Observed},
    plan::Step,
    settings::{Kind, Object},
};

#[derive(Clone, Copy)]
pub struct Resource<'a> {
    pub kind: Kind,
    pub spec: &'a Object,
    pub live: &'a Object,
}

impl<'a> Resource<'a> {
    /// The one that `step` acts on, if it exists and has a spec.
    pub fn of(step: &Step, desired: &'a Desired, observed: &'a Observed) -> Option<Self> {
        let live = observed.cluster.as_ref()?;
        Some(match &step.pool {
            None => {
                Self { kind: Kind::Cluster, spec: &desired.cluster.spec.as_ref().ok()?.settings, live: &live.settings }
            }
            Some(pool) => {
                let spec = desired.pool(step.object.as_ref()?)?.valid_spec()?;
                Self { kind: Kind::Pool, spec: &spec.settings, live: &live.pool(pool)?.settings }
            }
        })
    }
}

/// The values below `path` that have no fields of their own, each with its dotted path. A list is one value.
pub fn leaves(path: String, value: &Value) -> Vec<(String, &Value)> {
    match value.as_object().filter(|fields| !fields.is_empty()) {
        Some(fields) => fields.iter().flat_map(|(name, value)| leaves(format!("{path}.{name}"), value)).collect(),
        None => vec![(path, value)],
    }
}
