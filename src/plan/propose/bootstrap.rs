//! The empty pool that a cluster is created with when its call has no pool that GKE's own pods can run on.

use crate::{
    api::{BOOTSTRAP_POOL, Reason},
    model::{ClusterId, ClusterSpec, PoolSpec},
    plan::{Step, Subject, builder::PlanBuilder, step_kind::Deletion},
    settings::{self, Object},
};

/// For the create call of a cluster that has no pools yet.
pub const NO_POOL_TO_COPY: &str = "No GkeNodePool names this cluster yet, so the call holds an empty pool with GKE's \
    defaults, which a hardened project may refuse. It is made anew as soon as a GkeNodePool arrives";

pub fn body(cluster: &ClusterSpec, pools: &[&PoolSpec]) -> Object {
    let mut body = settings::bootstrap_pool(&cluster.settings, pools.iter().map(|pool| &pool.settings));
    body.insert("name".to_owned(), BOOTSTRAP_POOL.into());
    body.insert("initialNodeCount".to_owned(), 0.into());
    body
}

/// `others` are the settings of the cluster's other pools, live or to be created.
pub fn propose_removal(builder: &mut PlanBuilder, id: &ClusterId, others: &[&Object]) {
    if !others.is_empty() && !others.iter().any(|pool| settings::can_run_system_pods(pool)) {
        let message = format!(
            "GKE's own pods cannot run on Windows or sandbox nodes, so the empty pool {BOOTSTRAP_POOL} has to stay; \
             add a GkeNodePool of another kind"
        );
        return builder.transient_problem(Subject::Cluster, Reason::WaitingForPool, &message);
    }
    builder.push(Step::delete_pool(id, BOOTSTRAP_POOL, Deletion::Bootstrap));
}
