//! The spec that each new pool was created from.
//!
//! GKE may report a setting otherwise than it was sent. A replacement would then differ just as much, so none is made.

use super::stored::Memory;
use crate::{
    api::Action,
    model::{Desired, DesiredPool, LivePool, Observed, PoolSpec, State},
    plan::{Step, pool_name},
    settings::{self, Kind},
};

impl Memory {
    pub(crate) fn was_created_from(&self, pool: &LivePool, spec: &PoolSpec) -> bool {
        self.origins.get(&pool.name).is_some_and(|hash| *hash == pool_name::create_only_hash(spec))
    }
}

pub(super) fn record(memory: &mut Memory, step: &Step) {
    memory.origins.extend(step.kind.creates().iter().cloned());
}

/// For a call that GKE refused, perhaps because someone else has made a pool of that name.
pub(super) fn withdraw(memory: &mut Memory, step: &Step) {
    // The pool in the way may be our own, from an earlier call whose answer was lost.
    if memory.lost_create(step.pool.as_deref()).is_some() {
        return;
    }
    memory.origins.retain(|pool, _| step.kind.creates().iter().all(|(created, _)| created != pool));
}

/// Forgets a pool once it has been seen to match its spec, or is gone.
pub(super) fn prune(memory: &mut Memory, desired: &Desired, observed: &Observed) {
    let attempts = &memory.attempts;
    memory.origins.retain(|name, _| {
        let is_being_created = attempts.iter().filter(|attempt| attempt.is_open()).any(|attempt| {
            attempt.action == Action::CreateCluster
                || (attempt.action == Action::CreatePool && attempt.pool.as_ref() == Some(name))
        });
        let Some((cluster, pool)) = observed.cluster.as_ref().and_then(|live| Some((live, live.pool(name)?))) else {
            return is_being_created;
        };
        let may_differ = |object: &DesiredPool| {
            let differs =
                |spec: &PoolSpec| !settings::compare(Kind::Pool, &spec.settings, &pool.settings).immutable.is_empty();
            object.name == *name && object.valid_spec().is_none_or(differs)
        };
        is_being_created
            || [cluster.state, pool.state].contains(&State::Provisioning)
            || desired.pools.iter().any(may_differ)
    });
}
