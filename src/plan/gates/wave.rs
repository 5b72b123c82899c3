//! `rollout.after` holds an upgrade until the earlier wave has run that version for the soak, and a change of settings
//! until it has been Ready for that long.

use jiff::{SignedDuration, Timestamp};

use super::gate::{Gate, waits_for_its_time};
use crate::{
    api::Reason,
    model::Peer,
    plan::{Plan, Problem, Step, Subject, Wait, input::Input, wait::Trigger},
};

pub struct Wave;

impl Gate for Wave {
    fn check(&self, input: &Input, _: &Plan, step: &Step) -> Option<Wait> {
        let policy = &input.desired.cluster.spec.as_ref().ok().filter(|_| waits_for_its_time(input, step))?.after;
        if let Some((soak, floor)) = policy.versions.zip(step.wave_floor) {
            return wait(input, soak, policy.tolerate, |peer| {
                let lacks =
                    || format!("has not run {}", floor.to_string().trim_end_matches("-gke.0").trim_end_matches(".0"));
                peer.unready.map_or_else(|| peer.converged_since(floor).ok_or_else(lacks), |why| Err(why.to_owned()))
            });
        }
        let reverts = input.reverts_harm(step);
        let soak = policy.settings.filter(|_| step.is_disruptive_setting() && !reverts)?;
        // The earlier wave may lack the pool that was harmed before it, and so be Ready.
        if let Some(harmed) = input.observed.wave.upstream.iter().find(|peer| peer.verification_failed) {
            let what = format!("cluster {} of an earlier wave, where a verification has failed", harmed.name);
            return Some(Wait::new(Reason::WaitingForWave, what).ended_by(Trigger::Peers(vec![harmed.name.clone()])));
        }
        let appeared = step.parts.iter().filter_map(|part| input.memory.settings_since.get(part)).max().copied();

        wait(input, soak, policy.tolerate, |peer| {
            let since = peer.ready_since.filter(|_| peer.unready.is_none());
            let since = since.ok_or_else(|| peer.unready.unwrap_or("is not Ready with all its pools").to_owned())?;
            Ok(since.max(appeared.unwrap_or(input.now)))
        })
    }
}

/// `since` says from when a peer's soak counts, or why it has not begun.
fn wait(
    input: &Input,
    soak: SignedDuration,
    tolerate: usize,
    since: impl Fn(&Peer) -> Result<Timestamp, String>,
) -> Option<Wait> {
    let wave = &input.observed.wave;
    let wait = |what: String| Wait::new(Reason::WaitingForWave, what);
    if wave.peers.is_empty() || wave.cycle.is_some() {
        let fault = if wave.peers.is_empty() { "matches no cluster" } else { "is circular" };
        return Some(wait(format!("an earlier wave, but rollout.after {fault}")).ended_by(Trigger::Poll));
    }
    let peers = wave.awaited(tolerate, |peer| since(peer).is_ok());
    if let Some((peer, why)) = peers.iter().find_map(|peer| Some((&peer.name, since(peer).err()?))) {
        // With any tolerated, another's recovery may be enough.
        let awaited = if tolerate == 0 { vec![peer.clone()] } else { wave.names() };
        return Some(
            wait(format!("cluster {peer} of the earlier wave, which {why}")).ended_by(Trigger::Peers(awaited)),
        );
    }
    let (since, peer) = peers.iter().filter_map(|peer| Some((since(peer).ok()?, &peer.name))).max()?;
    let until = since.checked_add(soak).unwrap_or(Timestamp::MAX);
    (input.now < until)
        .then(|| wait(format!("cluster {peer} of the earlier wave to soak until {until:.0}")).until(until))
}

/// Clusters that wait for each other are reported at once, not only when an upgrade is due.
pub fn cycle(input: &Input) -> Option<Problem> {
    let cycle = input.observed.wave.cycle.as_ref().filter(|_| input.desired.cluster.deleted.is_none())?;
    let message = format!("rollout.after goes round in a circle: {}", cycle.join(" waits for "));
    Some(Problem::stalled(Subject::Cluster, Reason::WaveCycle, &message).polled())
}
