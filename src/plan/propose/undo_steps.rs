//! The steps that stop or undo an upgrade, whether a person or a failed verification asks for them.

use serde_json::json;

use super::context::Context;
use crate::{
    model::{LivePool, Operation, Request},
    plan::{Step, StepKind},
    version::Version,
};

pub fn cancel(context: &Context, roll: &Operation, upgrade: Option<Version>) -> Step {
    let kind = StepKind::CancelPoolUpgrade { operation: roll.name.clone(), upgrade };
    Step::new(kind, roll.pool.as_deref(), Request::cancel_operation(context.id, &roll.name))
}

pub fn roll_back_pool(context: &Context, pool: &LivePool, upgrade: Version) -> Step {
    let request = Request::call_pool(context.id, &pool.name, "rollback", json!({"respectPdb": true}));
    Step::new(StepKind::RollBackPool { upgrade }, Some(&pool.name), request)
}

pub fn downgrade_pool(context: &Context, pool: &LivePool, from: Version, to: Version) -> Step {
    let request = Request::update_pool(context.id, &pool.name, &pool.settings, json!({"nodeVersion": to}));
    Step::new(StepKind::DowngradePool { from, to }, Some(&pool.name), request)
}

pub fn roll_back_control_plane(context: &Context, from: Version, to: Version) -> Step {
    let request = Request::update_cluster(context.id, &context.live.settings, json!({"desiredMasterVersion": to}));
    Step::new(StepKind::RollBackControlPlane { from, to }, None, request)
}
