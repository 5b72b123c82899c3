//! Matches pool objects with live pools, and decides what may be done to each pool's version.

use super::{context::Context, managers, members::Members};
use crate::{
    api::BOOTSTRAP_POOL,
    model::{DesiredPool, LivePool, OperationKind, PoolSpec, State},
    plan::{PoolOutcome, builder::PlanBuilder, outcome::Release, wait::StepId},
    settings::{Change, Object, path},
    version::{Version, VersionRequest},
};

/// What we may do to a pool's version.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Following,
    Pinned(VersionRequest),
    /// Nothing, because the pool "is being deleted", or the like.
    Held(&'static str),
}

const EXCLUDED: Mode = Mode::Held("has a maintenance exclusion");

/// A pool that is live, or that the plan creates.
pub struct PoolState<'a> {
    pub name: &'a str,
    /// `None` for a pool that has no object.
    pub desired: Option<&'a DesiredPool>,
    pub live: Option<&'a LivePool>,
    pub version: Option<Version>,
    pub mode: Mode,
    /// It is the pool that its object's settings apply to, and not one that is being replaced.
    pub is_current: bool,
    /// The steps that must come before its nodes roll.
    pub after: Vec<StepId>,
    /// The changes of settings that roll its nodes.
    pub rolls: Vec<Change>,
}

impl<'a> PoolState<'a> {
    fn new(name: &'a str, desired: Option<&'a DesiredPool>, live: Option<&'a LivePool>, mode: Mode) -> Self {
        let version = live.and_then(|live| live.version);
        Self { name, desired, live, version, mode, is_current: false, after: Vec::new(), rolls: Vec::new() }
    }

    /// A declared pool's roll can be stopped even where we may not start one, as with an invalid spec.
    pub fn may_be_stopped(&self) -> bool {
        self.desired.map_or(self.mode == Mode::Following, |desired| desired.deleted.is_none())
    }

    pub fn object(&self) -> Option<&'a str> {
        self.desired.map(|desired| &*desired.object)
    }

    pub fn spec(&self) -> Option<&'a PoolSpec> {
        self.desired?.valid_spec()
    }

    pub fn order(&self) -> i32 {
        self.desired.map_or(0, |desired| desired.order)
    }
}

pub struct Survey<'a> {
    /// Every live pool and every missing one, in the order in which they roll.
    pub pools: Vec<PoolState<'a>>,
    pub outcomes: Vec<PoolOutcome>,
}

pub fn survey<'a>(context: &Context<'a>, builder: &mut PlanBuilder) -> Survey<'a> {
    let managers = managers::choose(context.desired, builder, context.live.is_autopilot());
    let (mut pools, mut outcomes) = (Vec::new(), managers.released);
    for desired in managers.pools {
        let members = Members::of(context, desired);
        outcomes.push(outcome(context, desired, &members));
        if members.all.is_empty() && desired.active_spec().is_some() {
            let missing = PoolState::new(&desired.name, Some(desired), None, requested_mode(desired, None));
            pools.push(PoolState { is_current: true, ..missing });
        }
        for live in members.all {
            let is_current = members.current.is_some_and(|current| current.name == live.name);
            let mode = match (desired.deleted, &desired.spec) {
                (Some(_), _) => Mode::Held("is being deleted"),
                (_, Err(_)) => Mode::Held("has an invalid spec"),
                _ if !is_current && desired.replaceable => Mode::Held("is being replaced"),
                _ if !is_current => Mode::Held("is left over from a replacement"),
                _ => held_by_state(context, live).unwrap_or_else(|| requested_mode(desired, Some(live))),
            };
            pools.push(PoolState { is_current, ..PoolState::new(&live.name, Some(desired), Some(live), mode) });
        }
    }
    let is_undeclared = |live: &&LivePool| outcomes.iter().all(|outcome| !outcome.members.contains(&live.name));
    let undeclared = context.live.pools.iter().filter(is_undeclared);
    pools.extend(undeclared.map(|live| PoolState::new(&live.name, None, Some(live), undeclared_mode(context, live))));
    pools.sort_by_key(|pool| (pool.order(), pool.name));
    Survey { pools, outcomes }
}

fn outcome(context: &Context, desired: &DesiredPool, members: &Members) -> PoolOutcome {
    let is_being_created = context
        .observed
        .running()
        .any(|operation| operation.kind == OperationKind::CreateNodePool && operation.is_on(&desired.name));
    let nothing_left = desired.deleted.is_some() && members.all.is_empty() && !is_being_created;
    PoolOutcome {
        members: members.all.iter().map(|pool| pool.name.clone()).collect(),
        serving: members.serving.map(|pool| pool.name.clone()),
        recovered: members.serving.is_some_and(|pool| context.observed.has_recovered(pool)),
        following: requested_mode(desired, members.serving) == Mode::Following,
        release: nothing_left.then_some(Release::NothingLeft),
        ..PoolOutcome::new(&desired.object)
    }
}

/// Whether a pool's settings, live or declared, keep GKE's auto-upgrades away. `None` if they do not say.
pub fn is_excluded(settings: &Object) -> Option<bool> {
    path::get(settings, "maintenancePolicy.exclusionUntilEndOfSupport.enabled").as_bool()
}

/// What the object asks for. One with an invalid spec still follows, and so counts towards its cluster's Ready.
fn requested_mode(desired: &DesiredPool, live: Option<&LivePool>) -> Mode {
    let spec = desired.valid_spec();
    let excluded = spec.and_then(|spec| is_excluded(&spec.settings)).or_else(|| is_excluded(&live?.settings));
    match spec.and_then(|spec| spec.version) {
        Some(request) => Mode::Pinned(request),
        None if desired.deleted.is_some() || desired.names_a_version => Mode::Held("is not managed just now"),
        None if excluded == Some(true) => EXCLUDED,
        None => Mode::Following,
    }
}

fn undeclared_mode(context: &Context, pool: &LivePool) -> Mode {
    if context.live.is_autopilot() || path::is_true(&pool.settings, "autopilotConfig.enabled") {
        Mode::Held("is Autopilot's")
    } else if !context.desired.cluster.rollout.undeclared_follow || pool.name == BOOTSTRAP_POOL {
        Mode::Held("has no GkeNodePool")
    } else if is_excluded(&pool.settings) == Some(true) {
        EXCLUDED
    } else {
        held_by_state(context, pool).unwrap_or(Mode::Following)
    }
}

/// An error that a failed roll left does not count, since another roll is what clears it.
fn held_by_state(context: &Context, pool: &LivePool) -> Option<Mode> {
    match pool.state {
        State::Stopping => Some(Mode::Held("is being deleted")),
        State::Error if !has_known_error(context, pool) => Some(Mode::Held("is in error")),
        State::Provisioning if context.observed.trouble(Some(pool)).is_some() => Some(Mode::Held("is in error")),
        _ => None,
    }
}

/// Whether the pool's error comes from a failed roll, or from a shortage that is over.
pub fn has_known_error(context: &Context, pool: &LivePool) -> bool {
    context.memory.unfinished(&pool.name).is_some() || context.observed.has_recovered(pool)
}
