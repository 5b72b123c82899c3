//! The second stage: reads all that the planner needs.

use std::sync::Arc;

use super::environment::{Environment, Error};
use crate::{
    api::{GkeCluster, memory::Memory},
    gke,
    model::{Desired, Failure, Observed},
    plan,
};

pub enum Unreadable {
    /// `--tenants` does not let this namespace reach the project.
    NotAllowed(String),
    Failed(Failure),
}

/// The outer error is the API server's. The inner one is GKE's, and goes into status.
pub async fn observe(
    env: &impl Environment,
    cluster: &GkeCluster,
    desired: &Desired,
    memory: &Memory,
) -> Result<Result<Observed, Unreadable>, Error> {
    let in_gke = match env.gke() {
        Ok(gke) => gke::observe(gke, desired, memory, env.now()).await.map_err(Unreadable::Failed),
        Err(refusal) => Err(Unreadable::NotAllowed(refusal.to_owned())),
    };
    let mut observed = match in_gke {
        Ok(in_gke) => Observed { wave: env.wave(cluster).await?, slot_holders: env.slot_holders(), ..in_gke },
        Err(unreadable) => return Ok(Err(unreadable)),
    };
    // Only a plan can tell whether a step is due, and no cluster is read before that.
    inspect_if_due(env, desired, &mut observed, memory).await;
    if let (Some(verify), Some(live)) = (desired.cluster.verify(), &observed.cluster)
        && plan::plan(desired, &observed, memory, env.now()).lacks_workloads(env.now())
    {
        observed.workloads = Some(Arc::new(env.read_workloads(live, verify).await));
        // That read may have settled a step. If the next had to wait for another reconcile, it would lose the rollout slot.
        inspect_if_due(env, desired, &mut observed, memory).await;
    }
    Ok(Ok(observed))
}

async fn inspect_if_due(env: &impl Environment, desired: &Desired, observed: &mut Observed, memory: &Memory) {
    let (Some(preflight), Some(live), None) = (desired.cluster.preflight(), &observed.cluster, &observed.inspection)
    else {
        return;
    };
    let plan = plan::plan(desired, observed, memory, env.now());
    if let Some(path) = plan.lacks_inspection().then(|| plan.upgrade_path(live)).flatten() {
        observed.inspection = Some(Arc::new(env.inspect(live, &path, preflight).await));
    }
}
