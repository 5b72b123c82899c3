//! After a failed verification: stops our rolls, undoes those that did the harm under `onFailure: Rollback`, and
//! records the failure in GKE.

use serde_json::json;

use super::{context::Context, undo_steps};
use crate::{
    api::Action,
    model::{LivePool, OperationState, Request},
    plan::{
        Step, StepKind,
        builder::PlanBuilder,
        memory::{Blame, Progress, Recovery, VerifiedStep},
    },
    settings::{HALT_LABEL, path},
};

pub fn propose(context: &Context, builder: &mut PlanBuilder) {
    let Some((record, harm)) = context.memory.verification().and_then(|record| Some((record, record.harm.as_ref()?)))
    else {
        return;
    };
    // Nothing of GKE's own is cancelled or undone.
    for step in record.open_steps().filter(|step| step.action.is_some() && step.progress != Progress::Undone) {
        // A step that began under the halt takes a harmful setting back.
        if step.is_revert && step.blame.is_none() {
            continue;
        }
        let is_undone_by_hand = builder
            .find(|other| other.undoes() && other.action() != Action::CancelPoolUpgrade && other.pool == step.pool)
            .next()
            .is_some();
        let undoes = harm.recovery == Recovery::Undoing && step.blame == Some(Blame::Certain) && !is_undone_by_hand;
        match &step.pool {
            Some(pool) => {
                context.live.pool(pool).into_iter().for_each(|pool| for_pool(context, builder, step, pool, undoes));
            }
            None if undoes => builder.extend(roll_back_control_plane(context, step)),
            None => {}
        }
    }
}

/// The call locks the whole cluster, so it waits for any cancel or undo that has not failed.
pub fn propose_label(context: &Context, builder: &mut PlanBuilder) {
    let (wanted, live) = (context.memory.halt_label(), context.live);
    let is_undoing = builder
        .find(|step| step.undoes() && step.waits.is_empty() && !context.memory.has_failed(step))
        .next()
        .is_some();
    if wanted.as_deref() == live.halt_label() || is_undoing {
        return;
    }
    let mut labels = path::get(&live.settings, "resourceLabels").as_object().cloned().unwrap_or_default();
    labels.remove(HALT_LABEL);
    labels.extend(wanted.clone().map(|value| (HALT_LABEL.to_owned(), value.into())));
    let body = json!({"resourceLabels": labels, "labelFingerprint": live.text("labelFingerprint")});
    builder.push(Step::new(
        StepKind::SetHaltLabel(wanted),
        None,
        Request::call_cluster(context.id, "setResourceLabels", body),
    ));
}

fn for_pool(context: &Context, builder: &mut PlanBuilder, harmful: &VerifiedStep, pool: &LivePool, undoes: bool) {
    let object = harmful.object.as_deref();
    let is_its = |roll: &&_| context.memory.attempt_behind(roll).is_some_and(|attempt| attempt.parts == harmful.parts);
    let roll = context.observed.roll_of(&pool.name).filter(is_its);
    // Such a roll can only finish, and be downgraded then.
    if pool.obstacle_to_rollback().is_some() && (roll.is_some() || context.memory.unfinished(&pool.name).is_some()) {
        return;
    }
    let mut cancel =
        builder.find(|step| step.action() == Action::CancelPoolUpgrade && step.pool == harmful.pool).next();
    if let (Some(roll), None) = (roll.filter(|roll| roll.state != OperationState::Aborting), cancel) {
        cancel = Some(builder.push(undo_steps::cancel(context, roll, harmful.to).asked_by(object)));
    }

    let (Some((from, to)), true) = (harmful.versions(), undoes) else { return };
    let unfinished = context.memory.unfinished(&pool.name);
    let is_downgrading = unfinished.is_some_and(|roll| roll.version == Some(from) && from < to);
    if roll.is_some() || (unfinished.is_some() && !is_downgrading) {
        builder.push(undo_steps::roll_back_pool(context, pool, to).asked_by(object).after(cancel));
    } else if is_downgrading || (pool.version == Some(to) && from < to) {
        builder.push(undo_steps::downgrade_pool(context, pool, to, from).asked_by(object));
    }
}

/// Only a control plane that still soaks can go back.
fn roll_back_control_plane(context: &Context, harmful: &VerifiedStep) -> Option<Step> {
    let (from, to) = harmful.versions()?;
    let previous = context.observed.upgrade_info.as_ref().and_then(|info| info.previous_version()).unwrap_or(from);
    let is_soaking = context.live.version == Some(to) && context.live.emulated.is_some();
    is_soaking.then(|| undo_steps::roll_back_control_plane(context, to, previous))
}
