//! The `hold` annotation, on the cluster or on a step's own pool, keeps new disruptive steps from starting.

use super::gate::Gate;
use crate::{
    api::Reason,
    plan::{input::Input, outcome::Plan, step::Step, wait::Wait},
    text,
};

pub struct Hold;

impl Gate for Hold {
    fn check(&self, input: &Input, _: &Plan, step: &Step) -> Option<Wait> {
        let reverts = input.memory.verification.as_ref().is_some_and(|record| record.is_reverted_by(step));
        if !step.is_disruptive() || reverts {
            return None;
        }
        let pool = step.object.as_ref().and_then(|object| input.desired.pool(object));
        let of_pool = pool.and_then(|pool| pool.annotations.hold.first());
        let hold = input.desired.cluster.annotations.hold.first().or(of_pool)?;
        let why = text::non_empty(&text::clip(&hold.value, 200)).map(|why| format!(" ({why})")).unwrap_or_default();
        Some(Wait::new(Reason::Held, format!("the removal of {}{why}", hold.key)))
    }
}
