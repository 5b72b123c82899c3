//! After a failed verification: stops the roll that did the harm and, under `onFailure: Rollback`, undoes it.

use serde_json::json;

use super::context::Context;
use crate::{
    api::{
        Action, Impact,
        verification::{Progress, Recovery, VerifiedStep},
    },
    model::{LivePool, OperationState, Request},
    plan::{Step, builder::PlanBuilder},
};

pub fn propose(context: &Context, builder: &mut PlanBuilder) {
    let Some((record, harm)) = context.memory.verification.as_ref().and_then(|it| Some((it, it.harm.as_ref()?))) else {
        return;
    };
    // Nothing of GKE's own is cancelled or undone.
    for step in record.steps.iter().filter(|step| step.action.is_some() && step.progress != Progress::Undone) {
        let is_undone_by_hand = builder
            .find(|it| it.undoes() && it.action != Action::CancelPoolUpgrade && it.pool == step.pool)
            .next()
            .is_some();
        let undoes = harm.recovery == Recovery::Undoing && !is_undone_by_hand;
        match &step.pool {
            Some(pool) => {
                context.live.pool(pool).into_iter().for_each(|pool| for_pool(context, builder, step, pool, undoes));
            }
            None if undoes => builder.extend(roll_back_control_plane(context, step)),
            None => {}
        }
    }
}

fn for_pool(context: &Context, builder: &mut PlanBuilder, harmful: &VerifiedStep, pool: &LivePool, undoes: bool) {
    let step = |action, impact, request| {
        Step::new(action, Some(&pool.name), impact, request).asked_by(harmful.object.as_deref())
    };
    let target = harmful.to.clone().unwrap_or_default();
    let is_its = |roll: &&_| context.memory.attempt_behind(roll).is_some_and(|attempt| attempt.parts == harmful.parts);
    let roll = context.observed.roll_of(&pool.name).filter(is_its);
    // A blue-green roll that is deleting its old nodes can only finish, and be downgraded then.
    if roll.is_some() && pool.blue_green_phase() == Some("DELETING_BLUE_POOL") {
        return;
    }
    let mut cancel = builder.find(|it| it.action == Action::CancelPoolUpgrade && it.pool == harmful.pool).next();
    if let Some(roll) = roll.filter(|roll| roll.state != OperationState::Aborting && cancel.is_none()) {
        let cancelling =
            step(Action::CancelPoolUpgrade, Impact::None, Request::cancel_operation(context.id, &roll.name));
        cancel = Some(builder.push(Step {
            acts_on: Some(roll.name.clone()),
            ..cancelling.going(&*target, "").identified_by(&roll.name)
        }));
    }

    let Some((from, to)) = harmful.versions().filter(|_| undoes) else { return };
    let is_downgrading =
        context.memory.unfinished.get(&pool.name).is_some_and(|it| it.version == harmful.from && from < to);
    if roll.is_some() || (context.memory.unfinished.contains_key(&pool.name) && !is_downgrading) {
        let request = Request::call_pool(context.id, &pool.name, "rollback", json!({"respectPdb": true}));
        builder.push(step(Action::RollBackPool, Impact::Nodes, request).going(target, "").after(cancel));
    } else if is_downgrading || (pool.version == Some(to) && from < to) {
        let request =
            Request::update_pool(context.id, &pool.name, &pool.settings, json!({"nodeVersion": from.to_string()}));
        builder.push(step(Action::DowngradePool, Impact::Nodes, request).between(to, from));
    }
}

/// Only a control plane that still soaks can go back.
fn roll_back_control_plane(context: &Context, harmful: &VerifiedStep) -> Option<Step> {
    let (from, to) =
        harmful.versions().filter(|(_, to)| context.live.version == Some(*to) && context.live.emulated.is_some())?;
    let previous = context.observed.upgrade_info.as_ref().and_then(|info| info.previous_version()).unwrap_or(from);
    let request = Request::update_cluster(
        context.id,
        &context.live.settings,
        json!({"desiredMasterVersion": previous.to_string()}),
    );
    Some(Step::new(Action::RollBackControlPlane, None, Impact::ControlPlane, request).between(to, previous))
}
