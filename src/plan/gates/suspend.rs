//! `spec.suspend` and `--read-only` hold every step.

use super::gate::Gate;
use crate::plan::{Plan, Step, Wait, input::Input};

pub struct Suspend;

impl Gate for Suspend {
    fn check(&self, input: &Input, _: &Plan, _: &Step) -> Option<Wait> {
        input.desired.cluster.suspended.map(|by| Wait::Suspension { by })
    }
}
