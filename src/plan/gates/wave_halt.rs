//! What was stopped in an earlier wave, or never reached its nodes, goes no further.

use super::gate::{Gate, waits_for_its_time};
use crate::{
    api::Reason,
    model::Wave,
    plan::{Plan, Step, Wait, input::Input, wait::Trigger},
    version::Version,
};

pub struct WaveHalt;

impl Gate for WaveHalt {
    fn check(&self, input: &Input, _: &Plan, step: &Step) -> Option<Wait> {
        input.desired.cluster.spec.as_ref().ok()?.after.versions?;
        let version = step.upgrades_to().filter(|_| waits_for_its_time(input, step))?;
        let replaced = input.observed.cluster.as_ref()?.pool(&step.from).filter(|_| step.replaces);
        if replaced.is_some_and(|pool| pool.version >= Some(version)) {
            return None;
        }
        let wave = &input.observed.wave;
        let raises_nodes = step.pool.is_some() && step.raises_minor;
        halted(wave, version).or_else(|| untried_on_nodes(wave, version).filter(|_| raises_nodes))
    }
}

fn halted(wave: &Wave, version: Version) -> Option<Wait> {
    wave.peers.iter().chain(&wave.upstream).find_map(|peer| {
        let (target, by) = peer.halted.iter().find(|(target, _)| target.matches(version))?;
        let what = format!("cluster {} of an earlier wave, where {by} stops {target}", peer.name);
        Some(Wait::new(Reason::WaitingForWave, what).ended_by(Trigger::Peers(vec![peer.name.clone()])))
    })
}

/// A cluster counts as converged with all its pools pinned, so its control plane says nothing about nodes.
fn untried_on_nodes(wave: &Wave, version: Version) -> Option<Wait> {
    if wave.peers.iter().any(|peer| peer.node_minor >= Some(version.minor)) {
        return None;
    }
    let wait = Wait::new(Reason::WaitingForWave, format!("a pool of the earlier wave to run {}", version.minor));
    let peers = wave.names();
    Some(wait.ended_by(if peers.is_empty() { Trigger::Poll } else { Trigger::Peers(peers) }))
}
