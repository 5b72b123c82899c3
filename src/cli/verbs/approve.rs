//! `approve`: names the plan that status shows.

use super::target::{Decision, OLDER_OPERATOR, Order, Target, describe};
use crate::api::{Impact, annotation};

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// Also approve a plan that deletes a pool or a cluster
    #[arg(long)]
    pub destroy: bool,
    /// Also let the plan pass windows, exclusions, waves and the fleet's cap, as run-now does. To keep the waves' order, use rush
    #[arg(long)]
    now: bool,
    /// Refuse any plan but the one with this id
    #[arg(long, value_name = "ID")]
    plan: Option<String>,
}

pub fn decide(target: Target, flags: &Flags) -> Decision {
    let status = &target.cluster.status;
    if status.observed_generation != target.cluster.object.metadata.generation {
        return Decision::Refuse("the operator has not planned for its present spec yet".to_owned());
    }
    if target.steps().next().is_none() {
        return Decision::Skip("nothing is planned".to_owned());
    }
    let Some(plan) = status.plan.as_ref() else {
        return Decision::Skip("nothing is planned".to_owned());
    };
    if flags.plan.as_ref().is_some_and(|expected| *expected != plan.id) {
        return Decision::Refuse(format!("its plan is now {}", plan.id));
    }
    if target.steps().any(|step| step.waiting_for.is_some() && step.waiting_reason.is_none()) {
        return Decision::Refuse(OLDER_OPERATOR.to_owned());
    }
    let is_set = |key| target.annotation(&annotation::live(key)) == Some(&plan.id);
    let approves = target.steps().any(|step| step.needs_approval) && (plan.id_used || !is_set(annotation::APPROVE));
    let can_rush = flags.now && target.steps().any(|step| step.impact != Impact::None);
    let rushes = can_rush && (plan.id_used || !is_set(annotation::RUN_NOW));
    if !approves && !rushes {
        return Decision::Skip("nothing waits for approval".to_owned());
    }

    let mut write = target.write();
    if approves {
        write = write.with(annotation::APPROVE, Some(&plan.id));
    }
    if rushes {
        write = write.with(annotation::RUN_NOW, Some(&plan.id));
    }
    write.used_grant = plan.id_used.then(|| plan.id.clone());

    let takes = match (&plan.estimated_duration, target.pool) {
        (Some(duration), None) => format!(", about {duration}"),
        _ => String::new(),
    };
    let (label, mut lines) = (Some(format!("plan {}{takes}", plan.id)), Vec::new());
    for step in target.steps() {
        lines.push(describe(step));
        lines.extend(step.note.iter().map(|note| format!("  note: {note}")));
        lines.extend(step.warning.iter().map(|warning| format!("  warning: {warning}")));
    }
    lines.extend(plan.omitted_steps.map(|count| format!("and {count} more, none of which destroys")));
    lines.extend(rushes.then(|| "It passes windows, exclusions, waves and the fleet's cap.".to_owned()));
    lines.extend(target.cluster.order(annotation::HOLD).map(|_| "The cluster stays on hold.".to_owned()));
    lines.extend(target.suspension());
    let destroys = target.steps().any(|step| step.impact == Impact::Destroy);
    Decision::Act(Order { lines, label, writes: vec![write], basis: Some(plan.id.clone()), destroys, remainder: None })
}
