//! `version: upgrade-target`: the channel's target, as far as the earlier wave has soaked it.

use crate::{
    model::NotRead,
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
    let Some(soak) = context.spec.after.soak_of_versions() else { return Ok(Some(target)) };
    let peer = match wave.soak_end(target, soak) {
        Some(Ok((end, peer))) if end > context.now => peer,
        Some(Err(peer)) => peer,
        // With no wave to go by, the step is planned, and its gate says what is wrong.
        _ => return Ok(Some(target)),
    };
    let end_of = |version: Version| Some(wave.soak_end(version, soak)?.ok()?.0);
    let on_the_way = || available.versions(channel).iter().copied().filter(|version| *version <= target);
    if current < target {
        let ends = on_the_way().filter(|version| *version > current).chain([target]).filter_map(end_of);
        let until = ends.filter(|end| *end > context.now).min();
        let cause = WaveCause::TargetSoak { peer: peer.name.clone(), target, end: end_of(target) };
        builder.pending.push(Wait::Wave { cause, until, wakers: wave.names() });
    }
    let soaked = on_the_way().rfind(|version| end_of(*version).is_some_and(|end| end <= context.now));
    // Where GKE has patched the control plane past that, the pools only follow it, and nothing is asked of them.
    let lowest = context.live.pools.iter().filter_map(|pool| pool.version).fold(current, Ord::min);
    Ok(Some(soaked.filter(|soaked| *soaked >= current).unwrap_or(lowest)))
}
