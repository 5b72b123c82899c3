//! What people have said may run, and when. Each gate is a file, and has a line in [`Gates::new`].

mod approval;
mod failed_elsewhere;
mod failure_limit;
mod gate;
mod grace_period;
mod harm;
mod hold;
mod pause;
mod preflight;
mod rollout_slot;
mod suspend;
mod unread_peer;
mod verification;
mod wave;
mod wave_halt;
mod wave_turn;
mod window;
mod work;

use self::gate::{Gate, has_run_now};
pub use self::window::policy as maintenance_policy;
use super::{Plan, Problem, Step, Wait, input::Input};
use crate::api::Reason;

/// When a gate is asked about a step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asked {
    Always,
    /// Always, but after GKE's locks, so that a cluster queues only for what it could use at once.
    AfterLocks,
    /// Only if nothing else holds the step, so that no cluster is read before it has to be.
    WhenDue,
}

pub struct Gates(Vec<(Asked, Box<dyn Gate>)>);

impl Gates {
    /// Status names a step's first wait, so this is also the order in which people hear of them.
    pub fn new() -> Self {
        Self(vec![
            (Asked::Always, Box::new(suspend::Suspend)),
            (Asked::Always, Box::new(harm::Harm::default())),
            (Asked::Always, Box::new(hold::Hold)),
            (Asked::Always, Box::new(grace_period::GracePeriod)),
            (Asked::Always, Box::new(wave_halt::WaveHalt)),
            (Asked::Always, Box::new(failed_elsewhere::FailedElsewhere)),
            (Asked::Always, Box::new(approval::Approval::default())),
            (Asked::Always, Box::new(wave::Wave)),
            (Asked::Always, Box::new(window::Window::default())),
            (Asked::Always, Box::new(failure_limit::FailureLimit::default())),
            (Asked::AfterLocks, Box::new(wave_turn::WaveTurn)),
            (Asked::AfterLocks, Box::new(rollout_slot::RolloutSlot)),
            (Asked::WhenDue, Box::new(unread_peer::UnreadPeer)),
            (Asked::WhenDue, Box::new(pause::Pause)),
            (Asked::WhenDue, Box::new(preflight::Preflight)),
            (Asked::WhenDue, Box::new(work::Work)),
            (Asked::WhenDue, Box::new(verification::Verification)),
        ])
    }

    /// The waits of the gates that are asked at this point, in their order.
    pub fn waits(&self, when: Asked, input: &Input, plan: &Plan, step: &Step) -> impl Iterator<Item = Wait> {
        let asked = self.0.iter().filter(move |(asked, _)| *asked == when);
        asked.filter_map(move |(_, gate)| gate.check(input, plan, step))
    }

    /// Adds to each step the waits of the gates that are always asked.
    pub fn hold(&self, input: &Input, mut plan: Plan) -> Plan {
        for index in 0..plan.steps.len() {
            let waits: Vec<_> = self.waits(Asked::Always, input, &plan, &plan.steps[index]).collect();
            let step = &mut plan.steps[index];
            step.waits.extend(waits);
            // Suspension goes even before the waits that the step was proposed with.
            step.waits.sort_by_key(|wait| !matches!(wait, Wait::Suspension { .. }));
        }
        plan
    }

    /// Notes, for the history, the gates that a step which may start passes only by order.
    pub fn note_passed(&self, input: &Input, plan: &mut Plan) {
        let without_orders = Input { ignores_haste: true, ..*input };
        for index in 0..plan.steps.len() {
            let step = &plan.steps[index];
            if step.waits.is_empty() && (has_run_now(input, step) || input.rush_of(step).is_some()) {
                let passed = self.0.iter().filter_map(|(_, gate)| gate.check(&without_orders, plan, step)).collect();
                plan.steps[index].passed = passed;
            }
        }
    }

    /// The plan's problems and the gates', once every step has all its waits. Harm goes first.
    pub fn problems(&self, input: &Input, plan: &Plan) -> Vec<Problem> {
        let of_gates = self.0.iter().flat_map(|(_, gate)| gate.problems(input, plan));
        let mut problems: Vec<_> = plan.problems.iter().cloned().chain(of_gates).collect();
        problems.sort_by_key(|problem| problem.reason != Reason::VerificationFailed);
        problems
    }
}
