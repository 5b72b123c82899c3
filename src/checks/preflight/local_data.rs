//! Data on a node's own disk goes with the node.

use super::{
    facts::{App, Facts},
    found::Found,
};
use crate::{api::Check, model::workloads::PodSpec};

const ADVICE: &str = "The data is lost with the node. Keep it on a persistent disk or, if it is scratch data, annotate the pod with cluster-autoscaler.kubernetes.io/safe-to-evict: \"true\".";

pub fn check(facts: &Facts) -> Vec<Found> {
    let volumes = facts.details.and_then(|details| details.volumes.as_ref().ok());
    let local_claim = |app: &App, spec: &PodSpec| {
        let is_local = |claim: &&String| {
            volumes
                .and_then(|all| all.get(&format!("{}/{claim}", app.namespace())))
                .is_some_and(|volume| volume.is_local)
        };
        spec.claims.iter().find(is_local).map(|claim| format!("the local volume of claim {claim}"))
    };
    let judge = |app: &App| {
        let volume =
            app.drained_specs().find_map(|(spec, _)| local_claim(app, spec).or_else(|| spec.local_volume.clone()))?;
        Some(Found::warning(Check::LocalData, app.object, &format!("{} keeps data in {volume}", app.kind), ADVICE))
    };
    facts.evicted().filter_map(judge).collect()
}
