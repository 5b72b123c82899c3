//! Which pool objects get to manage the pool that they name.

use crate::{
    api::Reason,
    model::{Desired, DesiredPool},
    plan::{PoolOutcome, Subject, builder::PlanBuilder, outcome::Release, pool_name},
};

pub struct Managers<'a> {
    pub pools: Vec<&'a DesiredPool>,
    /// The deleted objects that manage nothing, and so delete nothing.
    pub released: Vec<PoolOutcome>,
}

/// Stalls each object that is invalid, names another's pool, or belongs to an Autopilot cluster.
pub fn choose<'a>(desired: &'a Desired, builder: &mut PlanBuilder, autopilot: bool) -> Managers<'a> {
    let mut managers = Managers { pools: Vec::new(), released: Vec::new() };
    for pool in &desired.pools {
        let refusal = match managers.pools.iter().find(|other| pool_name::overlap(&pool.name, &other.name)) {
            Some(other) => {
                Some((Reason::DuplicatePool, format!("GkeNodePool {} manages pool {}", other.object, other.name)))
            }
            None if autopilot => {
                Some((Reason::AutopilotCluster, "an Autopilot cluster takes no node pools".to_owned()))
            }
            None => None,
        };
        match refusal {
            Some((_, why)) if pool.deleted.is_some() => {
                managers
                    .released
                    .push(PoolOutcome { release: Some(Release::Orphaned(why)), ..PoolOutcome::new(&pool.object) });
            }
            Some((reason, message)) => builder.stall(Subject::Pool(pool.object.clone()), reason, &message),
            None => {
                if let (Err(invalid), None) = (&pool.spec, pool.deleted) {
                    builder.stall(Subject::Pool(pool.object.clone()), Reason::InvalidSpec, invalid);
                }
                managers.pools.push(pool);
            }
        }
    }
    managers
}
