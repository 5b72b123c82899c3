//! What was stopped in an earlier wave goes no further.

use super::gate::{Gate, waits_for_its_time};
use crate::plan::{Plan, Step, StepKind, Wait, input::Input, wait::WaveCause};

pub struct WaveHalt;

impl Gate for WaveHalt {
    fn check(&self, input: &Input, _: &Plan, step: &Step) -> Option<Wait> {
        input.desired.cluster.spec.as_ref().ok()?.after.versions?;
        let version = step.kind.upgrades_to()?;
        let keeps_its_version = matches!(step.kind, StepKind::ReplacePool { .. }) && input.upgrade_of(step).is_none();
        if keeps_its_version || !waits_for_its_time(input, step) {
            return None;
        }
        let wave = &input.observed.wave;
        wave.peers.iter().chain(&wave.upstream).find_map(|peer| {
            let (target, by) = peer.halted.iter().find(|(target, _)| target.matches(version))?;
            let cause = WaveCause::Halted { peer: peer.name.clone(), by: by.clone(), target: *target };
            Some(Wait::Wave { cause, until: None, wakers: vec![peer.name.clone()] })
        })
    }
}
