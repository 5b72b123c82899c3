//! Which further reads a plan needs, once the operations and the cluster are known. Each costs quota.

use jiff::{SignedDuration, Timestamp};

use super::pool_name;
use crate::{
    api::Action,
    model::{
        ClusterSpec, Desired, DesiredPool, LiveCluster, LivePool, Observed, Operation, OperationKind, Size, State,
    },
    plan::memory::Memory,
    settings::{self, Kind, path},
    version::{Version, VersionRequest},
};

/// How long after its creation a cluster's node count is trusted. Later, it may lag behind a resize in Compute.
const JUST_NOW: SignedDuration = SignedDuration::from_secs(30);

#[derive(Debug, Default)]
pub struct RequiredReads<'a> {
    pub versions: bool,
    /// The control plane soaks, or our exclusion is to be written, so the cluster's upgrade info must be current.
    pub fresh_upgrade_info: bool,
    /// The pools whose size matters.
    pub sizes: Vec<(&'a LivePool, SizeHint)>,
    /// The pools for which the operations do not show how the last roll ended.
    pub last_upgrades: Vec<&'a LivePool>,
    /// The pools that are a patch behind on EXTENDED, where GKE may withhold it from them.
    pub pool_outlooks: Vec<&'a LivePool>,
    /// Other people's operations, of which only GKE's record of upgrades says who started them, and to what end.
    pub upgrade_records: Vec<&'a Operation>,
}

/// What the operations and the cluster tell of a pool's size.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SizeHint {
    /// An earlier read holds, unless the pool itself has changed.
    Unchanged,
    /// Its cluster is new, and has the nodes that it was created with.
    AsCreated,
    MayHaveChanged,
}

pub fn required_reads<'a>(
    desired: &Desired,
    observed: &'a Observed,
    memory: &Memory,
    now: Timestamp,
) -> RequiredReads<'a> {
    let cluster = &desired.cluster;
    let spec = if cluster.deleted.is_none() { cluster.spec.as_ref().ok() } else { None };
    let mut reads = RequiredReads::default();
    let Some(live) = &observed.cluster else {
        return RequiredReads { versions: spec.is_some() && !cluster.adopt, ..reads };
    };
    if live.owner() != Some(&cluster.owner) && !cluster.adopt {
        return reads;
    }
    let writes_exclusion = (cluster.is_gated() || memory.undo_stands(desired, live))
        && memory.exclusion(cluster, live).is_none_or(|exclusion| exclusion.is_due(now));
    reads.fresh_upgrade_info = live.emulated.is_some() || writes_exclusion;
    let mut versions = live.pools.iter().map(|pool| pool.version).chain([live.version]).flatten();
    let is_rushed = versions.any(|version| cluster.annotations.rush_above(version).is_some());
    reads.versions = spec.is_some_and(|spec| is_rushed || chooses_a_version(spec, &desired.pools, live));
    let unsoaked = first_nodes_on_a_version(desired, live, observed, memory);
    reads.upgrade_records = observed.operations.iter().filter(|operation| memory.lacks_record_of(operation)).collect();
    let as_created = is_as_created(live, observed, now);
    for pool in &live.pools {
        let object = desired.pools.iter().find(|object| pool_name::belongs(&pool.name, &object.name));
        let is_steered =
            cluster.annotations.any_standing() || object.is_some_and(|pool| pool.annotations.any_standing());
        if !live.is_autopilot() && last_roll_is_unclear(pool, is_steered, observed, memory) {
            reads.last_upgrades.push(pool);
        }
        let lacks_a_patch =
            pool.version.zip(live.version).is_some_and(|(own, top)| own.minor == top.minor && own < top);
        reads.pool_outlooks.extend((lacks_a_patch && live.channel() == "EXTENDED").then_some(pool));
        let hint = object.zip(spec).and_then(|(object, _)| size_hint(object, pool, observed, memory));
        let hint = hint.or((unsoaked.is_some() && pool.version == unsoaked).then_some(SizeHint::MayHaveChanged));
        reads.sizes.extend(hint.map(|hint| (pool, if as_created { SizeHint::AsCreated } else { hint })));
    }
    reads
}

/// The newest version of any pool, if pools that stay behind may have all the nodes. A later wave must not take it for tried.
fn first_nodes_on_a_version(
    desired: &Desired,
    live: &LiveCluster,
    observed: &Observed,
    memory: &Memory,
) -> Option<Version> {
    let newest = live.pools.iter().filter_map(|pool| pool.version).max()?;
    let stays_behind = |pool: &LivePool| {
        let object = desired.pools.iter().find(|object| pool_name::belongs(&pool.name, &object.name));
        let follows = object.map_or(desired.cluster.rollout.undeclared_follow, |object| !object.names_a_version);
        pool.version < Some(newest) && (!follows || pool.is_upgraded_by_others())
    };
    let is_new = memory.converged().all(|(version, _)| version < newest);
    let is_rolling =
        live.pools.iter().any(|pool| pool.version == Some(newest) && observed.roll_of(&pool.name).is_some());
    (is_new && !is_rolling && !live.is_autopilot() && live.pools.iter().any(stays_behind)).then_some(newest)
}

/// Changes of settings and of version share a type of operation, so someone else's could be either.
fn last_roll_is_unclear(pool: &LivePool, is_steered: bool, observed: &Observed, memory: &Memory) -> bool {
    let rolls = || {
        observed
            .operations
            .iter()
            .filter(|operation| operation.may_roll_nodes() && operation.is_on(&pool.name) && memory.is_new(operation))
    };
    let failed = memory.unfinished(&pool.name).is_some();
    let not_ours = rolls().any(|operation| memory.attempt_behind(operation).is_none());
    // Only GKE's record tells a roll that was cancelled from one that failed.
    let was_cut_short = rolls().any(|operation| operation.stopped_early || operation.failure.is_some());
    let may_be_ours_to_stop = (is_steered || memory.has_harm()) && rolls().any(Operation::is_done);
    let was_paused = rolls()
        .any(|roll| roll.is_done() && memory.attempt_behind(roll).is_some_and(|attempt| attempt.pause.is_some()));
    // Someone may have taken it back.
    let is_behind = observed.cluster.as_ref().is_some_and(|live| pool.version < live.version);
    let has_ended = rolls().any(|roll| roll.is_done() && memory.attempt_behind(roll).is_none());
    was_cut_short
        || was_paused
        || may_be_ours_to_stop
        || (is_behind && has_ended)
        || (failed && not_ours)
        || (is_steered && (failed || not_ours))
}

fn chooses_a_version(spec: &ClusterSpec, pools: &[DesiredPool], live: &LiveCluster) -> bool {
    let unmet = |request: Option<VersionRequest>, version| match (request, version) {
        (Some(request), Some(version)) => !request.is_met_by(version),
        (request, _) => request.is_some(),
    };
    let pool_chooses = |object: &DesiredPool| {
        object.valid_spec().is_some_and(|spec| {
            let members = live.pools.iter().filter(|pool| pool_name::belongs(&pool.name, &spec.name));
            unmet(spec.version, members.map(|pool| pool.version).min().flatten())
                || spec.downgrade_from.is_some()
                || (object.replaceable && spec.version.is_some())
        })
    };
    unmet(spec.version, live.version)
        || (spec.after.versions.is_some() && live.pools.iter().any(|pool| pool.version < live.version))
        || spec.channel().is_some_and(|channel| channel != live.channel())
        || live.emulated.is_some()
        || pools.iter().any(pool_chooses)
}

/// `None` if the size does not matter.
fn size_hint(object: &DesiredPool, pool: &LivePool, observed: &Observed, memory: &Memory) -> Option<SizeHint> {
    if object.deleted.is_some() || matches!(pool.state, State::Provisioning | State::Stopping) {
        return None;
    }
    if pool.was_short_of_capacity() {
        return Some(SizeHint::MayHaveChanged);
    }
    let spec = object.valid_spec()?;
    if object.replaceable && !settings::compare(Kind::Pool, &spec.settings, &pool.settings).immutable.is_empty() {
        return Some(SizeHint::MayHaveChanged);
    }
    // A blue-green roll has two sets of groups, and neither says what the size will be.
    let enforced = spec.node_count.is_some()
        && observed.roll_of(&pool.name).is_none_or(|roll| memory.is_update(roll) && pool.blue_green_phase().is_none());
    if !enforced || (pool.is_autoscaled() && !spec.disables_autoscaling()) {
        return None;
    }
    let resized = memory
        .attempts()
        .iter()
        .any(|attempt| attempt.action == Action::ResizePool && attempt.pool.as_ref() == Some(&pool.name));
    let touched = observed
        .operations
        .iter()
        .any(|operation| operation.is_on(&pool.name) && operation.is_done() && memory.is_new(operation));
    Some(if resized || touched || pool.is_autoscaled() { SizeHint::MayHaveChanged } else { SizeHint::Unchanged })
}

/// Whether the cluster's creation has only just ended well, with as many nodes as it asked for.
///
/// GKE's count of nodes lags after any other operation, so it proves nothing then.
fn is_as_created(live: &LiveCluster, observed: &Observed, now: Timestamp) -> bool {
    let just_created = observed.operations.iter().max_by_key(|operation| operation.start).is_some_and(|last| {
        let just_ended = last.end.is_some_and(|end| now.duration_since(end) < JUST_NOW);
        last.kind == OperationKind::CreateCluster && last.failure.is_none() && just_ended
    });
    let asked_for = || live.pools.iter().flat_map(|pool| Size::as_created(pool).targets).map(i64::from).sum::<i64>();
    just_created
        && live.pools.iter().all(|pool| pool.state == State::Running && pool.instance_groups().next().is_some())
        && path::get(&live.settings, "currentNodeCount").as_i64() == Some(asked_for())
}
