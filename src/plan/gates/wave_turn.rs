//! `rollout.after.maxConcurrent` holds a rollout while enough others after the same wave are under way.

use super::gate::{Gate, waits_for_its_time};
use crate::plan::{Plan, Step, Wait, input::Input};

pub struct WaveTurn;

impl Gate for WaveTurn {
    fn check(&self, input: &Input, _: &Plan, step: &Step) -> Option<Wait> {
        let queue = input.observed.wave.queue.as_ref().filter(|_| !input.memory.is_upgrading())?;
        waits_for_its_time(input, step).then(|| Wait::WaveTurn(queue.clone()))
    }
}
