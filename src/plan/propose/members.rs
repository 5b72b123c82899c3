//! The live pools of one object. There are two during a replacement, told apart only by their names and settings.

use super::context::Context;
use crate::{
    model::{DesiredPool, LivePool, Observed, State},
    plan::pool_name,
    settings::{self, Kind},
};

pub struct Members<'a> {
    pub all: Vec<&'a LivePool>,
    /// The one that the spec's settings apply to. `None` if a replacement is due.
    pub current: Option<&'a LivePool>,
    /// The one that runs the workloads: the old one, until the new one is up.
    pub serving: Option<&'a LivePool>,
}

impl<'a> Members<'a> {
    pub fn of(context: &Context<'a>, desired: &DesiredPool) -> Self {
        let (live, observed) = (context.live, context.observed);
        let all: Vec<_> = live.pools.iter().filter(|pool| pool_name::belongs(&pool.name, &desired.name)).collect();
        let current = current(context, desired, &all);
        let serving =
            current.filter(|pool| is_usable(observed, pool)).or_else(|| best(desired, all.iter().copied(), observed));
        Self { all, current, serving }
    }
}

pub fn is_usable(observed: &Observed, pool: &LivePool) -> bool {
    matches!(pool.state, State::Running | State::Reconciling) || observed.has_recovered(pool)
}

/// Prefers a usable pool, and then the one that the object's status named last.
fn best<'a>(
    desired: &DesiredPool,
    pools: impl Iterator<Item = &'a LivePool>,
    observed: &Observed,
) -> Option<&'a LivePool> {
    pools.min_by_key(|pool| (!is_usable(observed, pool), desired.last_name.as_ref() != Some(&pool.name), &pool.name))
}

fn current<'a>(context: &Context, desired: &DesiredPool, members: &[&'a LivePool]) -> Option<&'a LivePool> {
    let observed = context.observed;
    if let ([only], false) = (members, desired.replaceable) {
        return Some(only);
    }
    let staying = || members.iter().copied().filter(|pool| pool.state != State::Stopping || members.len() == 1);
    let any = || best(desired, staying(), observed);
    let Some(spec) = desired.valid_spec() else { return any() };
    let fits = |pool: &&LivePool| {
        let is_being_created = pool.state == State::Provisioning && members.len() == 1;
        is_being_created
            || context.memory.was_created_from(pool, spec)
            || settings::compare(Kind::Pool, &spec.settings, &pool.settings).immutable.is_empty()
    };
    let successor = pool_name::successor(spec);
    let found =
        staying().find(|pool| pool.name == successor).or_else(|| best(desired, staying().filter(fits), observed));
    if desired.replaceable { found } else { found.or_else(any) }
}
