//! Which further reads a plan needs, once the operations and the cluster are known. Each costs quota.

use jiff::{SignedDuration, Timestamp};

use super::{pool_name, propose::resize};
use crate::{
    api::{Action, memory::Memory},
    model::{Desired, DesiredPool, LiveCluster, LivePool, Observed, Size, State},
    settings::{self, Kind, path},
    version::VersionRequest,
};

/// Any longer, and GKE's count of nodes may be lagging behind a resize in Compute.
const JUST_NOW: SignedDuration = SignedDuration::from_secs(30);

#[derive(Debug, Default)]
pub struct RequiredReads<'a> {
    pub offers: bool,
    /// The control plane soaks, so its upgrade info must be current.
    pub soak: bool,
    /// The pools whose size matters.
    pub sizes: Vec<(&'a LivePool, SizeHint)>,
    pub last_upgrades: Vec<&'a LivePool>,
}

/// What the operations and the cluster tell of a pool's size.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SizeHint {
    /// An earlier read holds, unless the pool itself has changed.
    Nothing,
    /// Its cluster is new, and has the nodes that it was created with.
    AsCreated,
    MayHaveMoved,
}

pub fn required_reads<'a>(
    desired: &Desired,
    observed: &'a Observed,
    memory: &Memory,
    now: Timestamp,
) -> RequiredReads<'a> {
    let cluster = &desired.cluster;
    let acting = cluster.deleted.is_none() && cluster.invalid.is_none();
    let Some(live) = &observed.cluster else {
        return RequiredReads { offers: acting && !cluster.adopt, ..RequiredReads::default() };
    };
    let mut required_reads = RequiredReads::default();
    if live.owner() != Some(&cluster.owner) && !cluster.adopt {
        return required_reads;
    }
    required_reads.soak = live.emulated.is_some();
    required_reads.offers = acting && chooses_a_version(desired, live);
    let as_created = is_as_created(live, observed, now);
    for pool in &live.pools {
        let spec = desired.pools.iter().find(|spec| pool_name::belongs(&pool.name, &spec.name));
        let rolls = || observed.operations.iter().filter(|it| it.may_roll_nodes() && it.is_on(&pool.name));
        let news = || rolls().filter(|it| !it.done || it.end > memory.operations_seen_until);
        let failed = memory.unfinished.contains_key(&pool.name) || news().any(|it| it.failure.is_some());
        let not_ours = news().any(|it| memory.attempt_behind(it).is_none());
        let ordered = cluster.annotations.any_standing() || spec.is_some_and(|spec| spec.annotations.any_standing());
        let in_doubt = (failed && not_ours)
            || (ordered && (failed || not_ours))
            || news().any(|it| it.stopped_early && it.failure.is_none());
        if in_doubt && !live.is_autopilot() {
            required_reads.last_upgrades.push(pool);
        }
        let news = spec.filter(|_| acting).and_then(|spec| size_news(spec, pool, observed, memory));
        required_reads.sizes.extend(news.map(|news| (pool, if as_created { SizeHint::AsCreated } else { news })));
    }
    required_reads
}

fn chooses_a_version(desired: &Desired, live: &LiveCluster) -> bool {
    let unmet = |request: Option<VersionRequest>, version| match (request, version) {
        (Some(request), Some(version)) => !request.is_met_by(version),
        (request, _) => request.is_some(),
    };
    let pool_chooses = |spec: &DesiredPool| {
        let oldest =
            live.pools.iter().filter(|pool| pool_name::belongs(&pool.name, &spec.name)).map(|pool| pool.version).min();
        unmet(spec.version, oldest.flatten())
            || spec.downgrade_from.is_some()
            || (spec.replaceable && spec.version.is_some())
    };
    unmet(desired.cluster.version, live.version)
        || desired.cluster.channel().is_some_and(|channel| channel != live.channel())
        || live.emulated.is_some()
        || desired.pools.iter().any(pool_chooses)
}

/// `None` if the size does not matter.
fn size_news(spec: &DesiredPool, pool: &LivePool, observed: &Observed, memory: &Memory) -> Option<SizeHint> {
    if spec.deleted.is_some() || matches!(pool.state, State::Provisioning | State::Stopping) {
        return None;
    }
    let due_for_replacement =
        spec.replaceable && !settings::compare(Kind::Pool, &spec.settings, &pool.settings).immutable.is_empty();
    if due_for_replacement || resize::was_short_of_capacity(pool) {
        return Some(SizeHint::MayHaveMoved);
    }
    // A blue-green roll has two sets of groups, and neither says what the size will be.
    let enforced = spec.node_count.is_some()
        && observed.roll_of(&pool.name).is_none_or(|roll| memory.is_update(roll) && pool.blue_green_phase().is_none());
    let stays_autoscaled = pool.is_autoscaled() && *path::get(&spec.settings, "autoscaling.enabled") != false;
    if !enforced || stays_autoscaled {
        return None;
    }
    let resized =
        memory.attempts.iter().any(|it| it.action == Action::ResizePool && it.pool.as_ref() == Some(&pool.name));
    let touched = observed.operations.iter().any(|it| it.is_on(&pool.name) && it.end > memory.operations_seen_until);
    Some(if resized || touched || pool.is_autoscaled() { SizeHint::MayHaveMoved } else { SizeHint::Nothing })
}

/// Whether the cluster's creation has only just ended well, with as many nodes as it asked for.
///
/// GKE's count of nodes lags after any other operation, so it proves nothing then.
fn is_as_created(live: &LiveCluster, observed: &Observed, now: Timestamp) -> bool {
    let just_created = observed.operations.iter().max_by_key(|operation| operation.start).is_some_and(|last| {
        let just_ended = last.end.is_some_and(|end| now.duration_since(end) < JUST_NOW);
        last.kind == "CREATE_CLUSTER" && last.failure.is_none() && just_ended
    });
    let asked_for = || live.pools.iter().flat_map(|pool| Size::as_created(pool).targets).map(i64::from).sum::<i64>();
    just_created
        && live.pools.iter().all(|pool| pool.state == State::Running && pool.instance_groups().next().is_some())
        && path::get(&live.settings, "currentNodeCount").as_i64() == Some(asked_for())
}
