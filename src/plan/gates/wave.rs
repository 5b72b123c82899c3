//! `rollout.after` holds an upgrade until every cluster of the earlier wave has run that version for the soak.

use jiff::Timestamp;

use super::gate::{Gate, waits_for_its_time};
use crate::{
    api::Reason,
    model::Peer,
    plan::{Plan, Problem, Step, Subject, Wait, input::Input, wait::Trigger},
};

pub struct Wave;

impl Gate for Wave {
    fn check(&self, input: &Input, _: &Plan, step: &Step) -> Option<Wait> {
        let soak = input.desired.cluster.spec.as_ref().ok()?.wave_soak?;
        let floor = step.wave_floor.filter(|_| waits_for_its_time(input, step))?;
        let wave = &input.observed.wave;
        let wait = |what: String| Wait::new(Reason::WaitingForWave, what);
        if wave.peers.is_empty() || wave.cycle.is_some() {
            let fault = if wave.peers.is_empty() { "matches no cluster" } else { "is circular" };
            return Some(wait(format!("an earlier wave, but rollout.after {fault}")).ended_by(Trigger::Poll));
        }
        let since = |peer: &Peer| peer.converged_since(floor);
        if let Some(peer) = wave.peers.iter().find(|peer| peer.unready.is_some() || since(peer).is_none()) {
            let state = peer.unready.map_or_else(
                || format!("has not run {}", floor.to_string().trim_end_matches("-gke.0").trim_end_matches(".0")),
                str::to_owned,
            );
            let what = format!("cluster {} of the earlier wave, which {state}", peer.name);
            return Some(wait(what).ended_by(Trigger::Peers(vec![peer.name.clone()])));
        }
        let (since, peer) = wave.peers.iter().filter_map(|peer| Some((since(peer)?, &peer.name))).max()?;
        let until = since.checked_add(soak).unwrap_or(Timestamp::MAX);
        (input.now < until)
            .then(|| wait(format!("cluster {peer} of the earlier wave to soak until {until:.0}")).until(until))
    }
}

/// Clusters that wait for each other are reported at once, not only when an upgrade is due.
pub fn cycle(input: &Input) -> Option<Problem> {
    let cycle = input.observed.wave.cycle.as_ref().filter(|_| input.desired.cluster.deleted.is_none())?;
    let message = format!("rollout.after goes round in a circle: {}", cycle.join(" waits for "));
    Some(Problem::stalled(Subject::Cluster, Reason::WaveCycle, &message).polled())
}
