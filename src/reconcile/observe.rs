//! The second stage: reads all that the planner needs.

use super::environment::{Environment, Error};
use crate::{
    api::{GkeCluster, memory::Memory},
    gke,
    model::{Desired, Failure, Observed},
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
    Ok(match in_gke {
        Ok(in_gke) => Ok(Observed { wave: env.wave(cluster).await?, slot_holders: env.slot_holders(), ..in_gke }),
        Err(unreadable) => Err(unreadable),
    })
}
