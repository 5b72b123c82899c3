//! Reads all that the planner needs. A cluster's own API is read only when pre-flight or verification asks for that.

use std::sync::Arc;

use super::environment::{Environment, Error};
use crate::{
    api::GkeCluster,
    gke,
    model::{Desired, Failure, LivePool, Observed, Operation},
    plan::{self, Plan, Proposal, memory::Memory},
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
    // After the slots: a cluster stores its failure before it gives its slot up.
    if may_upgrade(&observed, memory) {
        observed.failed_elsewhere = env.failed_elsewhere().await?;
    }
    if let (Some(verify), Some(live)) = (desired.cluster.verify(), &observed.cluster)
        && plan::needs_workloads(desired, &observed, memory, env.now())
    {
        observed.workloads = Some(Arc::new(env.latest_workloads(live, verify)));
    }
    if desired.cluster.verify().is_none() {
        env.stop_watching();
    }
    Ok(Ok(observed))
}

fn may_upgrade(observed: &Observed, memory: &Memory) -> bool {
    observed.cluster.as_ref().is_some_and(|live| {
        let may_roll = |pool: &LivePool| pool.version < live.version || memory.unfinished(&pool.name).is_some();
        let has_rolls = observed.operations.iter().any(Operation::may_roll_nodes);
        observed.versions.is_some() || has_rolls || live.pools.iter().any(may_roll)
    })
}

/// Asks the gates, makes each read that one of them needs for a step that is due, and asks again.
pub async fn admit(
    env: &impl Environment,
    proposal: &Proposal,
    desired: &Desired,
    observed: &mut Observed,
    memory: &Memory,
) -> Result<Plan, Error> {
    loop {
        let plan = proposal.admit(desired, observed, memory, env.now());
        let Some(live) = &observed.cluster else { return Ok(plan) };
        // What can be sent, such as a cancel, does not wait for a read. The next reconcile makes that.
        let lacks_inspection = plan.lacks_inspection() && plan.startable().next().is_none();
        if let (Some(preflight), None, true) = (desired.cluster.preflight(), &observed.inspection, lacks_inspection) {
            let path = plan.path_to_check(live);
            observed.inspection = Some(Arc::new(env.inspect(live, &path, preflight).await?));
            // That may have taken minutes, so an earlier view is taken again.
            observed.workloads = None;
        } else if let (Some(verify), None, true) =
            (desired.cluster.verify(), &observed.workloads, plan.needs_workloads())
        {
            observed.workloads = Some(Arc::new(env.latest_workloads(live, verify)));
        } else {
            return Ok(plan);
        }
    }
}
