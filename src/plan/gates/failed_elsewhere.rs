//! A version that has failed its verification on one cluster is kept from the others, but for those of earlier waves.

use super::gate::{Gate, waits_for_its_time};
use crate::plan::{Plan, Step, Wait, input::Input};

pub struct FailedElsewhere;

impl Gate for FailedElsewhere {
    fn check(&self, input: &Input, _: &Plan, step: &Step) -> Option<Wait> {
        let (from, to) = input.upgrade_of(step).filter(|_| waits_for_its_time(input, step))?;
        input.observed.failed_elsewhere.iter().find_map(|peer| {
            // What is on a later minor already still gets its patches.
            let floor = peer.failed_from.iter().find(|floor| to >= **floor && from.minor <= floor.minor)?;
            Some(Wait::FailedElsewhere { peer: peer.name.clone(), floor: *floor })
        })
    }
}
