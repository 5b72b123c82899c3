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
    if let (Some(preflight), Some(live)) = (desired.cluster.preflight(), &observed.cluster) {
        let plan = plan::plan(desired, &observed, memory, env.now());
        if let Some(path) = plan.lacks_inspection().then(|| plan.upgrade_path(live)).flatten() {
            observed.inspection = Some(Arc::new(env.inspect(live, &path, preflight).await));
        }
    }
    if let (Some(verify), Some(live)) = (desired.cluster.verify(), &observed.cluster)
        && plan::plan(desired, &observed, memory, env.now()).lacks_workloads(env.now())
    {
        observed.workloads = Some(Arc::new(env.read_workloads(live, verify).await));
    }
    Ok(Ok(observed))
}
