//! What was stopped in an earlier wave, or never reached its nodes, goes no further.

use super::gate::{Gate, waits_for_its_time};
use crate::{
    model::Wave,
    plan::{Plan, Step, StepKind, Wait, input::Input, wait::WaveCause},
    version::Version,
};

pub struct WaveHalt;

impl Gate for WaveHalt {
    fn check(&self, input: &Input, _: &Plan, step: &Step) -> Option<Wait> {
        input.desired.cluster.spec.as_ref().ok()?.after.versions?;
        let (version, live) = (step.kind.upgrades_to()?, input.observed.cluster.as_ref()?);
        let keeps_its_version = matches!(&step.kind, StepKind::ReplacePool { old, .. } if live.pool(old).is_some_and(|pool| pool.version >= Some(version)));
        if keeps_its_version || !waits_for_its_time(input, step) {
            return None;
        }
        let (wave, raises_nodes) = (&input.observed.wave, step.pool.is_some() && step.kind.raises_minor());
        halted(wave, version).or_else(|| if raises_nodes { untried_on_nodes(wave, version) } else { None })
    }
}

fn halted(wave: &Wave, version: Version) -> Option<Wait> {
    wave.peers.iter().chain(&wave.upstream).find_map(|peer| {
        let (target, by) = peer.halted.iter().find(|(target, _)| target.matches(version))?;
        let cause = WaveCause::Halted { peer: peer.name.clone(), by: by.clone(), target: *target };
        Some(Wait::Wave { cause, until: None, wakers: Some(vec![peer.name.clone()]) })
    })
}

/// A cluster counts as converged with all its pools pinned, so its control plane says nothing about nodes.
fn untried_on_nodes(wave: &Wave, version: Version) -> Option<Wait> {
    if wave.peers.iter().any(|peer| peer.node_minor >= Some(version.minor)) {
        return None;
    }
    Some(Wait::Wave { cause: WaveCause::UntriedOnNodes(version.minor), until: None, wakers: Some(wave.names()) })
}
