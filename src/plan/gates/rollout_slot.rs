//! `--max-concurrent-rollouts` holds a disruptive step while other clusters have all the slots.

use super::gate::waits_for_its_time;
use crate::{
    api::Reason,
    plan::{Step, Wait, input::Input, wait::Trigger},
};

/// The scheduler asks this gate last of all, so that a cluster queues for a slot only when it could use one at once.
pub fn rollout_slot(input: &Input, step: &Step) -> Option<Wait> {
    (input.observed.no_rollout_slot && waits_for_its_time(input, step)).then(|| {
        Wait::gate(Reason::WaitingForWave, "a turn under --max-concurrent-rollouts").ended_by(Trigger::RolloutSlot)
    })
}
