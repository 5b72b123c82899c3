//! Holds each step that needs approval until the `approve` annotation covers it.

use std::cell::OnceCell;

use super::gate::Gate;
use crate::{
    api::Action,
    plan::{Plan, Step, Wait, input::Input, memory},
};

#[derive(Default)]
pub struct Approval {
    destruction: OnceCell<Option<String>>,
}

impl Gate for Approval {
    fn check(&self, input: &Input, plan: &Plan, step: &Step) -> Option<Wait> {
        let cluster = &input.desired.cluster;
        let step = deletion_prepared_by(input, plan, step).unwrap_or(step);
        let is_asked_for = cluster.rollout.needs_approval(step.has_impact()) || step.takes_over.is_some();
        let needed =
            is_asked_for && !step.action().is_housekeeping() && !step.undoes() && input.rush_of(step).is_none();
        if !needed || memory::is_granted(input, step, |annotations| &annotations.approve) {
            return None;
        }
        Some(Wait::Approval {
            plan_id: plan.id.clone(),
            handle: cluster.handle.clone(),
            // The id covers the whole plan, not only this step.
            destruction: self.destruction.get_or_init(|| plan.destruction()).clone(),
            take_over: [step].into_iter().chain(&plan.steps).find_map(|step| step.takes_over.clone()),
            is_used_up: cluster.annotations.approve.iter().any(|annotation| annotation.value == plan.id),
        })
    }
}

/// A pool that is to be deleted is left as it is until that is approved, since the deletion may be called off.
fn deletion_prepared_by<'a>(input: &Input, plan: &'a Plan, step: &Step) -> Option<&'a Step> {
    let is_deleted = input.desired.pool(step.object.as_ref()?)?.deleted.is_some();
    if !is_deleted || step.action() != Action::UpdatePool {
        return None;
    }
    plan.steps.iter().find(|other| other.action() == Action::DeletePool && other.pool == step.pool)
}
