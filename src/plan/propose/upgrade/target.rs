//! `version: upgrade-target`: the channel's target, as far as the earlier wave has soaked it.

use jiff::Timestamp;

use crate::{
    model::{NotRead, Peer},
    plan::{
        builder::PlanBuilder,
        propose::context::Context,
        wait::{Wait, WaveCause},
    },
    version::Version,
};

/// `None` if the channel has no target.
pub fn floor(
    context: &Context,
    builder: &mut PlanBuilder,
    channel: &str,
    current: Version,
) -> Result<Option<Version>, NotRead> {
    let (available, wave) = (context.observed.versions()?, &context.observed.wave);
    let Some(target) = available.upgrade_target(channel) else { return Ok(None) };
    // With no wave to go by, the step is planned, and its gate says what is wrong.
    let soak = if !wave.peers.is_empty() && wave.cycle.is_none() { context.spec.after.versions } else { None };
    let Some(soak) = soak else { return Ok(Some(target)) };
    let soaks_until =
        |peer: &Peer, version| Some(peer.converged_since(version)?.checked_add(soak).unwrap_or(Timestamp::MAX));
    let has_soaked = |peer: &Peer, version| soaks_until(peer, version).is_some_and(|until| until <= context.now);
    let laggard = |version| {
        let passes = |peer: &Peer| peer.unready.is_none() && peer.converged_since(version).is_some();
        wave.awaited(context.spec.after.tolerate, passes).into_iter().find(|peer| !has_soaked(peer, version))
    };
    let Some(peer) = laggard(target) else { return Ok(Some(target)) };

    let ends =
        wave.peers.iter().flat_map(|peer| peer.converged.iter().filter_map(|(version, _)| soaks_until(peer, *version)));
    if current < target {
        let (cause, until) =
            (WaveCause::TargetSoak { peer: peer.name.clone(), target }, ends.filter(|end| *end > context.now).min());
        builder.pending.push(Wait::Wave { cause, until, wakers: Some(wave.names()) });
    }
    let soaked =
        available.versions(channel).iter().copied().rfind(|version| *version < target && laggard(*version).is_none());
    // Where GKE has patched the control plane past that, the pools only follow it, and nothing is asked of them.
    let lowest = context.live.pools.iter().filter_map(|pool| pool.version).fold(current, Ord::min);
    Ok(Some(soaked.filter(|soaked| *soaked >= current).unwrap_or(lowest)))
}
