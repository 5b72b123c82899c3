//! `--max-concurrent-rollouts` holds a disruptive step while other clusters have all the slots.

use super::gate::waits_for_its_time;
use crate::{
    api::Reason,
    plan::{Step, Wait, input::Input, wait::Trigger},
    text,
};

/// The scheduler asks this gate last of all, so that a cluster queues for a slot only when it could use one at once.
pub fn rollout_slot(input: &Input, step: &Step) -> Option<Wait> {
    let holders = input.observed.slot_holders.as_ref().filter(|_| waits_for_its_time(input, step))?;
    let what = format!("a slot under --max-concurrent-rollouts, held by {}", text::clip(&text::list(holders), 300));
    Some(Wait::gate(Reason::WaitingForWave, what).ended_by(Trigger::RolloutSlot))
}
