//! A plan as status shows it.

use jiff::Timestamp;

use crate::{
    api::{Impact, PlanStatus, Reason, StepStatus, WaitStatus},
    model::{ClusterId, Observed, whole_second},
    plan::{Plan, Step, Wait, WaveCause},
    text,
};

/// etcd takes 1.5 MiB for the whole object.
const MAX_BYTES: usize = 256 << 10;
/// A step's keys, its action and its impact.
const STEP_OVERHEAD: usize = 110;

/// `asked` is the time from which a wait for approval counts.
pub fn plan_status(plan: &Plan, observed: &Observed, id: &ClusterId, asked: Timestamp) -> Option<PlanStatus> {
    let (mut steps, mut bytes) = (Vec::new(), 0);
    for step in plan.shown_steps() {
        if bytes < MAX_BYTES || step.impact() == Impact::Destroy {
            let status = step_status(step, id);
            let texts = [&status.from, &status.to, &status.waiting_for, &status.warning, &status.note];
            bytes += STEP_OVERHEAD + status.target.len() + texts.into_iter().flatten().map(String::len).sum::<usize>();
            steps.push(status);
        }
    }
    let omitted_steps = Some(plan.shown_steps().count() - steps.len()).filter(|count| *count > 0);
    let estimated_duration = plan.estimated_duration(observed).map(text::duration);
    let asks = plan.steps.iter().filter_map(Step::wait).any(|wait| wait.reason() == Reason::WaitingForApproval);
    let approval_requested_time = asks.then_some(asked);
    (!steps.is_empty()).then(|| PlanStatus {
        id: plan.id.clone(),
        id_used: plan.is_id_used(),
        steps,
        omitted_steps,
        estimated_duration,
        approval_requested_time,
    })
}

/// The first wait of each kind that someone chose, or that may last for days.
pub fn waits(plan: &Plan) -> Vec<WaitStatus> {
    let lasts = |wait: &&Wait| {
        wait.is_gate() || matches!(wait, Wait::Finding { .. } | Wait::Work { .. } | Wait::WithheldPatch(_))
    };
    let mut waits = Vec::<WaitStatus>::new();
    for wait in plan.shown_steps().flat_map(|step| &step.waits).chain(&plan.pending).filter(lasts) {
        let reason = match wait {
            Wait::RolloutSlot { .. } | Wait::WaveTurn(_) => Reason::WaitingForSlot,
            Wait::Wave { cause: WaveCause::NoCluster, .. } => Reason::ClusterNotFound,
            _ => wait.reason(),
        };
        if waits.iter().all(|earlier| earlier.reason != reason) {
            let until = wait.until().filter(|until| *until < Timestamp::MAX).map(whole_second);
            waits.push(WaitStatus { reason, message: text::clip(&wait.to_string(), 500), until });
        }
    }
    waits
}

pub fn step_status(step: &Step, id: &ClusterId) -> StepStatus {
    let side = |text: &str| (!text.is_empty()).then(|| text::clip(text, 1000));
    let (from, to) = step.sides();
    StepStatus {
        action: step.action(),
        target: step.target(id),
        from: side(&from),
        to: side(&to),
        impact: step.impact(),
        waiting_for: step.wait().map(|wait| text::clip(&wait.to_string(), 500)),
        waiting_reason: step.wait().map(Wait::reason),
        needs_approval: step.waits.iter().any(|wait| matches!(wait, Wait::Approval { .. })),
        warning: step.warning.as_ref().map(|warning| text::clip(warning, 500)),
        note: step.note.as_ref().map(|note| text::clip(note, 500)),
    }
}
