//! Data on a node's own disk goes with the node.

use super::{
    apps::{App, Audience},
    facts::Facts,
    found::{Found, Stake},
};
use crate::{api::Check, model::workloads::Shape};

const ON_THE_NODE: &str = "The data is lost. Keep it on a PersistentVolumeClaim or, if it is scratch, name the volume in the pod's annotation cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes.";
const LOCAL_VOLUME: &str = "The data is lost with the node. Move the claim to a persistent disk, or accept the finding if other replicas have a copy.";

/// A StatefulSet of this many is taken for a quorum, whose members hand their state on.
const QUORUM: usize = 3;

pub fn check(facts: &Facts) -> Vec<Found> {
    let judge = |app: &App| {
        let (volume, advice) = volume(facts, app)?;
        let stake = if app.kind == "StatefulSet" && app.replicas() == 1 { Stake::Database } else { Stake::Data };
        let fact = format!("{} keeps data in {volume}", app.kind);
        Some(Found::warning(Check::LocalData, app.object, &fact, advice).at_stake(stake))
    };
    facts.evicted().filter_map(judge).collect()
}

/// Where the app keeps the only copy of something, and what to do about it.
pub fn volume(facts: &Facts, app: &App) -> Option<(String, &'static str)> {
    let mut claims = app.evicted_specs().flat_map(|spec| &spec.claims);
    if let Some(claim) = claims.find(|claim| facts.volume(app, claim).is_some_and(|volume| volume.is_local)) {
        return Some((format!("the local volume of claim {claim}"), LOCAL_VOLUME));
    }
    // A run starts again from its inputs, and a controller from the cluster's objects.
    let is_rebuilt = (app.workload.shape == Shape::Runs && !app.is_a_bare_pod())
        || (app.is_named_a_controller() && app.audience == Audience::Nobody && app.kind != "StatefulSet")
        || (app.kind == "StatefulSet" && app.replicas() >= QUORUM);
    if is_rebuilt {
        return None;
    }
    Some((app.evicted_specs().find_map(|spec| spec.local_volume.clone())?, ON_THE_NODE))
}
