//! What people have said may run, and when. Each gate is a file; a new one is added to the list in `apply`.

mod approval;
mod failure_limit;
mod gate;
mod grace_period;
mod harm;
mod hold;
mod preflight;
mod rollout_slot;
mod suspend;
mod verification;
mod wave;
mod wave_halt;
mod window;

use self::gate::Gate;
pub use self::{
    preflight::{preflight, problems as preflight_problems},
    rollout_slot::rollout_slot,
    verification::hold_due_steps,
};
use super::{input::Input, outcome::Plan, wait::Wait};
use crate::api::Reason;

/// Adds to each step the waits of all gates that hold it.
pub fn apply(input: &Input, plan: &mut Plan) {
    // Status names a step's first wait, so this is also the order in which people hear of them.
    let gates: [&dyn Gate; _] = [
        &suspend::Suspend,
        &harm::Harm,
        &hold::Hold,
        &grace_period::GracePeriod,
        &approval::Approval::default(),
        &wave_halt::WaveHalt,
        &wave::Wave,
        &window::Window::default(),
        &failure_limit::FailureLimit::default(),
    ];

    for index in 0..plan.steps.len() {
        let waits: Vec<_> = gates.iter().filter_map(|gate| gate.check(input, plan, &plan.steps[index])).collect();
        let step = &mut plan.steps[index];
        step.waits.extend(waits.into_iter().map(|wait| Wait { is_gate: true, ..wait }));
        // Suspension goes even before the waits that the step was proposed with.
        step.waits.sort_by_key(|wait| wait.reason != Reason::Suspended);
    }
    plan.problems.extend(wave::cycle(input));
    plan.problems.splice(0..0, harm::problems(input));
}
