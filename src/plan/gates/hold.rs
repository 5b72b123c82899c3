//! The `hold` annotation, on the cluster or on a pool that a step would roll, keeps steps that can harm workloads from starting.

use super::gate::Gate;
use crate::{
    model::DesiredPool,
    plan::{input::Input, outcome::Plan, step::Step, wait::Wait},
    text,
};

pub struct Hold;

impl Gate for Hold {
    fn check(&self, input: &Input, plan: &Plan, step: &Step) -> Option<Wait> {
        let reverts = input.reverts_harm(step);
        if !step.can_harm_workloads() || reverts {
            return None;
        }
        let bears_on = |pool: &&DesiredPool| {
            let mut members = plan.pool(&pool.object).into_iter().flat_map(|outcome| &outcome.members);
            step.object.as_ref() == Some(&pool.object) || members.any(|member| step.drains(member))
        };
        let on_hold = input.desired.pools.iter().filter(|pool| !pool.annotations.hold.is_empty());
        let of_pool = on_hold.filter(bears_on).find_map(|pool| pool.annotations.hold.first());
        let hold = input.desired.cluster.annotations.hold.first().or(of_pool)?;
        Some(Wait::Hold {
            annotation: hold.key.clone(),
            why: text::clip(&hold.value, 200),
            handle: input.desired.cluster.handle.clone(),
        })
    }
}
