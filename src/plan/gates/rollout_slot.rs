//! `--max-concurrent-rollouts` holds a disruptive step while other clusters have all the slots.

use super::gate::{Gate, waits_for_its_time};
use crate::plan::{Plan, Step, Wait, input::Input};

pub struct RolloutSlot;

impl Gate for RolloutSlot {
    fn check(&self, input: &Input, _: &Plan, step: &Step) -> Option<Wait> {
        let holders = input.observed.slot_holders.as_ref()?;
        waits_for_its_time(input, step).then(|| Wait::RolloutSlot { holders: holders.clone() })
    }
}
