//! `rollout.approval: Manual` holds each step with an impact until the `approve` annotation covers it.

use super::gate::Gate;
use crate::{
    api::{Impact, Reason, annotation},
    plan::{Plan, Step, Wait, input::Input, memory},
};

pub struct Approval;

impl Gate for Approval {
    fn check(&self, input: &Input, plan: &Plan, step: &Step) -> Option<Wait> {
        let cluster = &input.desired.cluster;
        let needed = cluster.rollout.manual_approval && step.impact != Impact::None && !step.undoes();
        if !needed || memory::is_granted(input, step, |annotations| &annotations.approve) {
            return None;
        }
        let used_up = cluster.annotations.approve.as_ref() == Some(&plan.id);
        let hint =
            if used_up { " (that approval has been used: remove the annotation, then set it again)" } else { "" };
        Some(Wait::new(Reason::WaitingForApproval, format!("approval: {}={}{hint}", annotation::APPROVE, plan.id)))
    }
}
