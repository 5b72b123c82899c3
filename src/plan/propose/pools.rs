//! Matches pool objects with live pools, and proposes each pool's own steps.

use super::{cluster, create, replace, resize, settings as updates, undo};
use crate::{
    api::{Action, BOOTSTRAP_POOL, Impact, Reason, memory::FailureKind},
    model::{DesiredPool, LiveCluster, LivePool, Request, State},
    plan::{PlanBuilder, Step, Subject, pool_name},
    settings::{self, Change, Kind, path},
    version::{Version, VersionRequest},
};

/// What we may do to a pool's version.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Following,
    Pinned(VersionRequest),
    /// Nothing, for this reason.
    Held(&'static str),
}

/// A pool that is live, or that the plan creates.
pub struct PoolState<'a> {
    pub name: &'a str,
    pub spec: Option<&'a DesiredPool>,
    pub live: Option<&'a LivePool>,
    pub version: Option<Version>,
    pub mode: Mode,
    /// It is the pool that its spec's settings apply to.
    pub is_current: bool,
    /// The steps that must come before its nodes roll.
    pub after: Vec<usize>,
    /// Changes of settings that roll its nodes.
    pub rolls: Vec<Change>,
}

impl<'a> PoolState<'a> {
    fn new(live: &'a LivePool, spec: Option<&'a DesiredPool>, mode: Mode) -> Self {
        let (after, rolls) = (Vec::new(), Vec::new());
        Self { name: &live.name, spec, live: Some(live), version: live.version, mode, is_current: false, after, rolls }
    }

    pub fn object(&self) -> Option<&'a str> {
        self.spec.map(|spec| &*spec.object)
    }

    pub fn order(&self) -> i32 {
        self.spec.map_or(0, |spec| spec.order)
    }
}

/// The pool objects that have their pool to themselves. The others are stalled or let go.
pub fn managing<'a>(builder: &mut PlanBuilder<'a>, autopilot: bool) -> Vec<&'a DesiredPool> {
    let mut managing: Vec<&DesiredPool> = Vec::new();
    for pool in &builder.desired.pools {
        let related = |other: &&&DesiredPool| {
            pool_name::belongs(&pool.name, &other.name) || pool_name::belongs(&other.name, &pool.name)
        };
        let refusal = match managing.iter().find(related) {
            Some(other) => {
                Some((Reason::DuplicatePool, format!("GkeNodePool {} manages pool {}", other.object, other.name)))
            }
            None if autopilot => {
                Some((Reason::AutopilotCluster, "an Autopilot cluster takes no node pools".to_owned()))
            }
            None => None,
        };
        match refusal {
            Some((_, message)) if pool.deleted.is_some() => {
                let outcome = builder.outcome(&pool.object);
                (outcome.released, outcome.orphaned) = (true, Some(message));
            }
            Some((reason, message)) => builder.stall(Subject::Pool(pool.object.clone()), reason, message),
            None => {
                if let Some(invalid) = pool.invalid.as_ref().filter(|_| pool.deleted.is_none()) {
                    builder.stall(Subject::Pool(pool.object.clone()), Reason::InvalidSpec, invalid.clone());
                }
                managing.push(pool);
            }
        }
    }
    managing
}

/// Every live pool and every missing one, in the order in which they roll.
pub fn survey<'a>(builder: &mut PlanBuilder<'a>, live: &'a LiveCluster) -> Vec<PoolState<'a>> {
    let explained = |pool: &&LivePool| builder.observed.running().any(|it| it.pool.is_none() || it.is_on(&pool.name));
    let busy = live
        .pools
        .iter()
        .filter(|pool| matches!(pool.state, State::Provisioning | State::Reconciling | State::Stopping));
    builder.plan.unexplained = busy.filter(|pool| !explained(pool)).map(|pool| pool.name.clone()).collect();
    builder.plan.needs_polling |= !builder.plan.unexplained.is_empty();
    builder.plan.assessed = true;

    let mut all = Vec::new();
    for spec in managing(builder, live.is_autopilot()) {
        let members: Vec<_> = live.pools.iter().filter(|pool| pool_name::belongs(&pool.name, &spec.name)).collect();
        let current = replace::current(builder, spec, &members);
        let serving = replace::serving(builder, spec, &members, current);
        let recovered = serving.is_some_and(|pool| resize::has_recovered(builder, pool));
        let outcome = builder.outcome(&spec.object);
        outcome.members = members.iter().map(|pool| pool.name.clone()).collect();
        outcome.serving = serving.map(|pool| pool.name.clone());
        outcome.recovered = recovered;
        outcome.following = wish(spec, serving) == Mode::Following;
        if members.is_empty() && spec.invalid.is_none() && spec.deleted.is_none() {
            let (mode, after, rolls) = (wish(spec, None), Vec::new(), Vec::new());
            all.push(PoolState {
                name: &spec.name,
                spec: Some(spec),
                live: None,
                version: None,
                mode,
                is_current: true,
                after,
                rolls,
            });
        }
        for pool in members {
            let is_current = current.is_some_and(|current| current.name == pool.name);
            let mode = match (spec.deleted, &spec.invalid) {
                (Some(_), _) => Mode::Held("is being deleted"),
                (_, Some(_)) => Mode::Held("has an invalid spec"),
                _ if !is_current && spec.replaceable => Mode::Held("is being replaced"),
                _ if !is_current => Mode::Held("is left over from a replacement"),
                _ => fitness(builder, pool).unwrap_or_else(|| wish(spec, Some(pool))),
            };
            all.push(PoolState { is_current, ..PoolState::new(pool, Some(spec), mode) });
        }
    }
    for pool in live.pools.iter().filter(|pool| !builder.plan.manages(&pool.name)) {
        let mode = if live.is_autopilot() || path::is_true(&pool.settings, "autopilotConfig.enabled") {
            Mode::Held("is Autopilot's")
        } else if !builder.desired.cluster.undeclared_follow || pool.name == BOOTSTRAP_POOL {
            Mode::Held("has no GkeNodePool")
        } else if is_excluded(&pool.settings) == Some(true) {
            EXCLUDED
        } else {
            fitness(builder, pool).unwrap_or(Mode::Following)
        };
        all.push(PoolState::new(pool, None, mode));
    }
    all.sort_by_key(|nodes| (nodes.order(), nodes.name));
    all
}

const EXCLUDED: Mode = Mode::Held("has a maintenance exclusion");

pub fn is_excluded(pool: &settings::Object) -> Option<bool> {
    path::get(pool, "maintenancePolicy.exclusionUntilEndOfSupport.enabled").as_bool()
}

fn wish(spec: &DesiredPool, live: Option<&LivePool>) -> Mode {
    match spec.version {
        Some(request) => Mode::Pinned(request),
        // A pool does not stop counting towards its cluster's Ready because its spec is invalid.
        None if spec.deleted.is_some() || spec.names_a_version => Mode::Held("is not managed just now"),
        None if is_excluded(&spec.settings).or_else(|| is_excluded(&live?.settings)) == Some(true) => EXCLUDED,
        None => Mode::Following,
    }
}

/// Why a pool's state keeps it from rolling. One that a roll left in error is made whole by another.
fn fitness(builder: &PlanBuilder, pool: &LivePool) -> Option<Mode> {
    let excused = builder.plan.memory.unfinished.contains_key(&pool.name) || resize::has_recovered(builder, pool);
    match pool.state {
        State::Stopping => Some(Mode::Held("is being deleted")),
        State::Error if !excused => Some(Mode::Held("is in error")),
        _ => None,
    }
}

/// Creates, deletes, resizes, and the updates that roll no nodes.
pub fn propose<'a>(builder: &mut PlanBuilder<'a>, live: &'a LiveCluster, all: &mut [PoolState<'a>]) {
    for nodes in all.iter_mut() {
        match (nodes.spec, nodes.live) {
            (Some(spec), None) => create(builder, live, spec, nodes),
            (Some(spec), Some(pool)) if spec.deleted.is_some() => {
                let step =
                    delete(builder, spec, pool).held(spec.deleted.and_then(|at| cluster::grace(at, builder.now)));
                builder.push(step);
            }
            (Some(spec), Some(pool)) if nodes.is_current && spec.invalid.is_none() => {
                maintain(builder, live, spec, pool, nodes);
            }
            _ => {}
        }
    }
    for spec in builder.desired.pools.iter().filter(|spec| spec.deleted.is_some()) {
        let busy = builder
            .observed
            .running()
            .any(|operation| operation.kind == "CREATE_NODE_POOL" && operation.is_on(&spec.name));
        let outcome = builder.outcome(&spec.object);
        outcome.released |= outcome.members.is_empty() && !busy;
    }
    if live.pool(BOOTSTRAP_POOL).is_some() {
        builder.push(create::remove_bootstrap(builder));
    }
}

pub fn delete(builder: &PlanBuilder, spec: &DesiredPool, pool: &LivePool) -> Step {
    let step = Step::new(
        Action::DeletePool,
        Some(&pool.name),
        Impact::Destroy,
        Request::delete_pool(builder.id(), &pool.name),
    );
    step.asked_by(Some(&spec.object))
}

/// The highest version that a pool may have: the control plane's or, while that soaks, the one before.
pub fn ceiling(builder: &PlanBuilder, live: &LiveCluster) -> Option<Version> {
    let Some(emulated) = live.emulated else { return live.version };
    let previous = builder.observed.upgrade_info.as_ref().and_then(|info| info.previous_version());
    let offered = || builder.observed.offers.for_nodes.iter().copied().rfind(|version| version.minor == emulated);
    previous.filter(|previous| previous.minor == emulated).or_else(offered)
}

fn create(builder: &mut PlanBuilder, live: &LiveCluster, spec: &DesiredPool, nodes: &mut PoolState) {
    let Some((control_plane, ceiling)) = live.version.zip(ceiling(builder, live)) else {
        let message = format!("no version for a new pool can be told from {:?}", live.text("currentMasterVersion"));
        return builder.transient_problem(Subject::Pool(spec.object.clone()), Reason::UnknownVersion, message);
    };
    let version = create::pool_version(builder, spec, control_plane, ceiling, live.channel());
    nodes.version = Some(version.version);
    let spelling = (version.version == control_plane).then(|| live.text("currentMasterVersion"));
    let step = create::pool_step(builder, spec, version, spelling, live.zones().len());
    nodes.after.push(builder.push(step.after(updates::prerequisites(builder, spec))));
}

fn maintain(builder: &mut PlanBuilder, live: &LiveCluster, spec: &DesiredPool, pool: &LivePool, nodes: &mut PoolState) {
    // GKE fills a pool in as it goes, so there is nothing to compare yet.
    if matches!(pool.state, State::Provisioning | State::Stopping) || live.state == State::Provisioning {
        return;
    }
    let subject = || Subject::Pool(spec.object.clone());
    let explained = builder.plan.memory.unfinished.contains_key(&pool.name) || resize::has_recovered(builder, pool);
    if matches!(pool.state, State::Error | State::Degraded) && !explained {
        let complaint = pool.complaint();
        let reason = FailureKind::shortage(&complaint).map_or(Reason::PoolError, FailureKind::reason);
        builder.plan.needs_polling |= reason != Reason::PoolError;
        builder.transient_problem(subject(), reason, complaint);
    }
    let comparison = settings::compare(Kind::Pool, &spec.settings, &pool.settings);
    if !comparison.immutable.is_empty() {
        let remedy = if spec.replaceable {
            "This pool is already the replacement for these settings"
        } else {
            "Revert the change, or set replacement: CreateBeforeDelete"
        };
        builder.stall(subject(), Reason::ImmutableField, updates::immutable(&comparison.immutable, remedy));
    }
    for change in comparison.changes {
        if change.impact == Impact::None {
            builder.push(updates::pool_step(builder, live, spec, pool, change));
        } else {
            nodes.rolls.push(change);
        }
    }
    for setting in ["upgradeSettings", "maintenancePolicy"] {
        nodes.after.extend(builder.updating(Some(&pool.name), setting));
    }
    resize::propose(builder, spec, pool);
}

/// The updates that roll nodes, and replacements.
pub fn propose_rolls<'a>(builder: &mut PlanBuilder<'a>, live: &'a LiveCluster, mut all: Vec<PoolState<'a>>) {
    for index in 0..all.len() {
        let rolls = std::mem::take(&mut all[index].rolls);
        let nodes = &all[index];
        let Some((spec, pool)) = nodes.spec.zip(nodes.live) else { continue };
        for change in rolls {
            let halted = undo::hold_half_upgraded(builder, live, nodes);
            let step = updates::pool_step(builder, live, spec, pool, change).after(nodes.after.iter().copied());
            builder.push(step.after(updates::prerequisites(builder, spec)).held(halted));
        }
        if !nodes.is_current && spec.replaceable && spec.deleted.is_none() && spec.invalid.is_none() {
            replace::propose(builder, live, spec, pool, &all);
        }
    }
}
