//! `rollout.after` holds an upgrade until the earlier wave's nodes have run that version for the soak, and a change of settings
//! until it has been Ready for that long.

use jiff::{SignedDuration, Timestamp};

use super::gate::{Gate, waits_for_its_time};
use crate::{
    api::Reason,
    model::Peer,
    plan::{Plan, Problem, Step, Subject, Wait, input::Input, wait::WaveCause},
    version::Version,
};

pub struct Wave;

impl Gate for Wave {
    fn check(&self, input: &Input, _: &Plan, step: &Step) -> Option<Wait> {
        let policy = &input.desired.cluster.spec.as_ref().ok()?.after;
        if !waits_for_its_time(input, step) {
            return None;
        }
        if let Some((soak, (_, to))) = policy.versions.zip(input.upgrade_of(step)) {
            let wait = match input.rush_of(step) {
                Some(_) => wait_for_rush(input, to, policy.tolerate),
                None => wait(input, soak, policy.tolerate, |peer| soaks_since(peer, to, soak)),
            };
            // A replacement is a change of settings too.
            if wait.is_some() || !step.is_disruptive_setting() {
                return wait;
            }
        }
        let soak = policy.settings?;
        if !step.is_disruptive_setting() || input.reverts_harm(step) {
            return None;
        }
        // The earlier wave may lack the pool that was harmed before it, and so be Ready.
        if let Some(harmed) = input.observed.wave.upstream.iter().find(|peer| peer.verification_failed) {
            let peer = harmed.name.clone();
            return Some(Wait::Wave { wakers: vec![peer.clone()], cause: WaveCause::Harmed { peer }, until: None });
        }
        let appeared = input.memory.first_planned(step);

        wait(input, soak, policy.tolerate, |peer| {
            let since = if peer.unready.is_none() { peer.ready_since } else { None };
            let since = since.ok_or_else(|| peer.unready.unwrap_or("is not Ready with all its pools").to_owned())?;
            Ok(since.max(appeared.unwrap_or(input.now)))
        })
    }

    /// Clusters that wait for each other are reported at once, not only when an upgrade is due.
    fn problems(&self, input: &Input, _: &Plan) -> Vec<Problem> {
        let (Some(cycle), None) = (&input.observed.wave.cycle, input.desired.cluster.deleted) else {
            return Vec::new();
        };
        let message = format!("rollout.after goes round in a circle: {}", cycle.join(" waits for "));
        vec![Problem::stalled(Subject::Cluster, Reason::WaveCycle, &message).polled()]
    }
}

fn soaks_since(peer: &Peer, version: Version, soak: SignedDuration) -> Result<Timestamp, String> {
    match (peer.unready, peer.soaks_since(version, soak)) {
        (Some(why), _) => Err(why.to_owned()),
        (None, Some(since)) => Ok(since),
        (None, None) if peer.without_nodes_since.is_some() => Err(format!("has no nodes to run {version} on")),
        (None, None) => Err(format!("has not run {version} on its nodes")),
    }
}

/// A rush keeps the order of the waves, with no soak. It does not reach the clusters on other minors.
fn wait_for_rush(input: &Input, version: Version, tolerate: usize) -> Option<Wait> {
    let is_on_its_minor = |peer: &Peer| peer.version.is_none_or(|own| own.minor == version.minor);
    let since = |peer: &Peer| {
        if is_on_its_minor(peer) { soaks_since(peer, version, SignedDuration::ZERO) } else { Ok(Timestamp::MIN) }
    };
    let wave = &input.observed.wave;
    wait(input, SignedDuration::ZERO, tolerate, since).or_else(|| {
        // With none of the wave before on that minor, the order comes from those before it.
        let upstream = if wave.peers.iter().any(is_on_its_minor) { &[][..] } else { &wave.upstream };
        let (peer, why) = upstream.iter().find_map(|peer| Some((peer.name.clone(), since(peer).err()?)))?;
        Some(Wait::Wave { wakers: vec![peer.clone()], cause: WaveCause::Peer { peer, why }, until: None })
    })
}

/// `since` says from when a peer's soak counts, or why it has not begun.
fn wait(
    input: &Input,
    soak: SignedDuration,
    tolerate: usize,
    since: impl Fn(&Peer) -> Result<Timestamp, String>,
) -> Option<Wait> {
    let wave = &input.observed.wave;
    if wave.peers.is_empty() || wave.cycle.is_some() {
        let cause = if wave.peers.is_empty() { WaveCause::NoCluster } else { WaveCause::Circular };
        return Some(Wait::Wave { cause, until: None, wakers: Vec::new() });
    }
    let peers = wave.awaited(tolerate, |peer| since(peer).is_ok());
    if let Some((peer, why)) = peers.iter().find_map(|peer| Some((peer.name.clone(), since(peer).err()?))) {
        // With any tolerated, another's recovery may be enough.
        let wakers = if tolerate == 0 { vec![peer.clone()] } else { wave.names() };
        return Some(Wait::Wave { cause: WaveCause::Peer { peer, why }, until: None, wakers });
    }
    let (since, peer) = peers.iter().filter_map(|peer| Some((since(peer).ok()?, peer.name.clone()))).max()?;
    let end = since.checked_add(soak).unwrap_or(Timestamp::MAX);
    // A failure there, or the loss of its nodes, moves the end that status names.
    (input.now < end).then(|| Wait::Wave {
        cause: WaveCause::Soak { peer, end },
        until: Some(end),
        wakers: wave.names(),
    })
}
