//! Who meets the spec, and who runs the control plane's version, as things stand.

use std::collections::BTreeMap;

use crate::{
    model::{LivePool, State},
    plan::{
        PoolOutcome,
        outcome::Assessment,
        propose::{
            context::Context,
            pool_state::{Mode, PoolState},
        },
    },
    version::{Version, VersionRequest},
};

pub struct Versions {
    /// The control plane's.
    pub current: Version,
    /// `spec.version`, made concrete.
    pub floor: Option<VersionRequest>,
    /// Where the control plane ends. `None` if there is no route to the floor.
    pub target: Option<Version>,
    /// Where each pool ends, by its name in GKE.
    pub goals: BTreeMap<String, Version>,
}

/// Also returns the outcomes, with each pool's target and whether it meets its version.
pub fn assess(
    context: &Context,
    pools: &[PoolState],
    versions: Option<&Versions>,
    mut outcomes: Vec<PoolOutcome>,
) -> (Assessment, Vec<PoolOutcome>) {
    let unstoppable = pools.iter().filter(|pool| !pool.may_be_stopped()).map(|pool| pool.name.to_owned()).collect();
    let mut assessment = Assessment { unexplained: unexplained(context), unstoppable, ..Assessment::default() };
    let Some(Versions { current, floor, goals, .. }) = versions else { return (assessment, outcomes) };
    let meets =
        |version: Option<Version>| floor.is_none_or(|floor| version.is_some_and(|version| floor.is_met_by(version)));
    let has_soaked = context
        .live
        .emulated
        .zip(floor.and_then(VersionRequest::floor))
        .is_none_or(|(emulated, floor)| emulated >= floor.minor);
    assessment.meets_version = meets(Some(*current)) && has_soaked;
    assessment.tracks_latest = context.spec.version.is_some_and(|request| request.floor().is_none());

    for pool in pools {
        let outcome = outcomes.iter_mut().find(|outcome| pool.object() == Some(&outcome.object));
        let outcome = outcome.filter(|outcome| outcome.serving.as_deref().is_none_or(|serving| serving == pool.name));
        let following = outcome
            .as_ref()
            .map_or(pool.desired.is_none() && pool.mode == Mode::Following, |desired| desired.following);
        if following && pool.live.is_some_and(|live| live.state != State::Provisioning) {
            let is_rolling = context.observed.roll_of(pool.name).is_some_and(|roll| !context.memory.is_update(roll))
                || assessment.unexplained.iter().any(|name| name == pool.name);
            if pool.version < Some(*current) || is_rolling || context.memory.unfinished(pool.name).is_some() {
                assessment.behind.push(pool.name.to_owned());
            }
            // Pools with no object do not bear on Ready, even those that follow.
            assessment.meets_version &= pool.desired.is_none() || meets(pool.version);
        }
        let Some(outcome) = outcome else { continue };
        outcome.target = goals.get(pool.name).copied();
        outcome.meets_version = match pool.spec().and_then(|spec| spec.version) {
            Some(VersionRequest::Latest) => pool.version >= outcome.target,
            Some(request) => pool.version.is_some_and(|version| request.is_met_by(version)),
            None => !following || meets(pool.version),
        };
    }
    (assessment, outcomes)
}

fn unexplained(context: &Context) -> Vec<String> {
    let is_busy = |pool: &&LivePool| matches!(pool.state, State::Provisioning | State::Reconciling | State::Stopping);
    let has_operation = |pool: &LivePool| {
        context.observed.running().any(|operation| operation.pool.is_none() || operation.is_on(&pool.name))
    };
    context
        .live
        .pools
        .iter()
        .filter(is_busy)
        .filter(|pool| !has_operation(pool) && context.observed.trouble(Some(pool)).is_none())
        .map(|pool| pool.name.clone())
        .collect()
}
