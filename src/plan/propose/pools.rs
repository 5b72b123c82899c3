//! Matches pool objects with live pools, and proposes each pool's own steps.

use super::{cluster, create, replace, resize, settings as updates, undo};
use crate::{
    api::{Action, BOOTSTRAP_POOL, Impact, Reason, memory::FailureKind},
    model::{DesiredPool, LiveCluster, LivePool, Request, State},
    plan::{Draft, Step, Subject, pool_name},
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
pub struct Nodes<'a> {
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

impl<'a> Nodes<'a> {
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
pub fn managing<'a>(draft: &mut Draft<'a>, autopilot: bool) -> Vec<&'a DesiredPool> {
    let mut managing: Vec<&DesiredPool> = Vec::new();
    for pool in &draft.desired.pools {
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
                let outcome = draft.outcome(&pool.object);
                (outcome.released, outcome.orphaned) = (true, Some(message));
            }
            Some((reason, message)) => draft.stall(Subject::Pool(pool.object.clone()), reason, message),
            None => {
                if let Some(invalid) = pool.invalid.as_ref().filter(|_| pool.deleted.is_none()) {
                    draft.stall(Subject::Pool(pool.object.clone()), Reason::InvalidSpec, invalid.clone());
                }
                managing.push(pool);
            }
        }
    }
    managing
}

/// Every live pool and every missing one, in the order in which they roll.
pub fn survey<'a>(draft: &mut Draft<'a>, live: &'a LiveCluster) -> Vec<Nodes<'a>> {
    let explained = |pool: &&LivePool| draft.observed.running().any(|it| it.pool.is_none() || it.is_on(&pool.name));
    let busy = live
        .pools
        .iter()
        .filter(|pool| matches!(pool.state, State::Provisioning | State::Reconciling | State::Stopping));
    draft.plan.unexplained = busy.filter(|pool| !explained(pool)).map(|pool| pool.name.clone()).collect();
    draft.plan.needs_polling |= !draft.plan.unexplained.is_empty();
    draft.plan.assessed = true;

    let mut all = Vec::new();
    for spec in managing(draft, live.is_autopilot()) {
        let members: Vec<_> = live.pools.iter().filter(|pool| pool_name::belongs(&pool.name, &spec.name)).collect();
        let current = replace::current(draft, spec, &members);
        let serving = replace::serving(draft, spec, &members, current);
        let recovered = serving.is_some_and(|pool| resize::has_recovered(draft, pool));
        let outcome = draft.outcome(&spec.object);
        outcome.members = members.iter().map(|pool| pool.name.clone()).collect();
        outcome.serving = serving.map(|pool| pool.name.clone());
        outcome.recovered = recovered;
        outcome.following = wish(spec, serving) == Mode::Following;
        if members.is_empty() && spec.invalid.is_none() && spec.deleted.is_none() {
            let (mode, after, rolls) = (wish(spec, None), Vec::new(), Vec::new());
            all.push(Nodes {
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
                _ => fitness(draft, pool).unwrap_or_else(|| wish(spec, Some(pool))),
            };
            all.push(Nodes { is_current, ..Nodes::new(pool, Some(spec), mode) });
        }
    }
    for pool in live.pools.iter().filter(|pool| !draft.plan.manages(&pool.name)) {
        let mode = if live.is_autopilot() || path::is_true(&pool.settings, "autopilotConfig.enabled") {
            Mode::Held("is Autopilot's")
        } else if !draft.desired.cluster.undeclared_follow || pool.name == BOOTSTRAP_POOL {
            Mode::Held("has no GkeNodePool")
        } else if is_excluded(&pool.settings) == Some(true) {
            EXCLUDED
        } else {
            fitness(draft, pool).unwrap_or(Mode::Following)
        };
        all.push(Nodes::new(pool, None, mode));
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
fn fitness(draft: &Draft, pool: &LivePool) -> Option<Mode> {
    let excused = draft.plan.memory.unfinished.contains_key(&pool.name) || resize::has_recovered(draft, pool);
    match pool.state {
        State::Stopping => Some(Mode::Held("is being deleted")),
        State::Error if !excused => Some(Mode::Held("is in error")),
        _ => None,
    }
}

/// Creates, deletes, resizes, and the updates that roll no nodes.
pub fn propose<'a>(draft: &mut Draft<'a>, live: &'a LiveCluster, all: &mut [Nodes<'a>]) {
    for nodes in all.iter_mut() {
        match (nodes.spec, nodes.live) {
            (Some(spec), None) => create(draft, live, spec, nodes),
            (Some(spec), Some(pool)) if spec.deleted.is_some() => {
                let step = delete(draft, spec, pool).held(spec.deleted.and_then(|at| cluster::grace(at, draft.now)));
                draft.push(step);
            }
            (Some(spec), Some(pool)) if nodes.is_current && spec.invalid.is_none() => {
                maintain(draft, live, spec, pool, nodes);
            }
            _ => {}
        }
    }
    for spec in draft.desired.pools.iter().filter(|spec| spec.deleted.is_some()) {
        let busy = draft
            .observed
            .running()
            .any(|operation| operation.kind == "CREATE_NODE_POOL" && operation.is_on(&spec.name));
        let outcome = draft.outcome(&spec.object);
        outcome.released |= outcome.members.is_empty() && !busy;
    }
    if live.pool(BOOTSTRAP_POOL).is_some() {
        draft.push(create::remove_bootstrap(draft));
    }
}

pub fn delete(draft: &Draft, spec: &DesiredPool, pool: &LivePool) -> Step {
    let step =
        Step::new(Action::DeletePool, Some(&pool.name), Impact::Destroy, Request::delete_pool(draft.id(), &pool.name));
    step.asked_by(Some(&spec.object))
}

/// The highest version that a pool may have: the control plane's or, while that soaks, the one before.
pub fn ceiling(draft: &Draft, live: &LiveCluster) -> Option<Version> {
    let Some(emulated) = live.emulated else { return live.version };
    let previous = draft.observed.upgrade_info.as_ref().and_then(|info| info.previous_version());
    let offered = || draft.observed.offers.for_nodes.iter().copied().rfind(|version| version.minor == emulated);
    previous.filter(|previous| previous.minor == emulated).or_else(offered)
}

fn create(draft: &mut Draft, live: &LiveCluster, spec: &DesiredPool, nodes: &mut Nodes) {
    let Some((control_plane, ceiling)) = live.version.zip(ceiling(draft, live)) else {
        let message = format!("no version for a new pool can be told from {:?}", live.text("currentMasterVersion"));
        return draft.worry(Subject::Pool(spec.object.clone()), Reason::UnknownVersion, message);
    };
    let version = create::pool_version(draft, spec, control_plane, ceiling, live.channel());
    nodes.version = Some(version.version);
    let spelling = (version.version == control_plane).then(|| live.text("currentMasterVersion"));
    let step = create::pool_step(draft, spec, version, spelling, live.zones().len());
    nodes.after.push(draft.push(step.after(updates::prerequisites(draft, spec))));
}

fn maintain(draft: &mut Draft, live: &LiveCluster, spec: &DesiredPool, pool: &LivePool, nodes: &mut Nodes) {
    // GKE fills a pool in as it goes, so there is nothing to compare yet.
    if matches!(pool.state, State::Provisioning | State::Stopping) || live.state == State::Provisioning {
        return;
    }
    let subject = || Subject::Pool(spec.object.clone());
    let explained = draft.plan.memory.unfinished.contains_key(&pool.name) || resize::has_recovered(draft, pool);
    if matches!(pool.state, State::Error | State::Degraded) && !explained {
        let complaint = pool.complaint();
        let reason = FailureKind::shortage(&complaint).map_or(Reason::PoolError, FailureKind::reason);
        draft.plan.needs_polling |= reason != Reason::PoolError;
        draft.worry(subject(), reason, complaint);
    }
    let comparison = settings::compare(Kind::Pool, &spec.settings, &pool.settings);
    if !comparison.immutable.is_empty() {
        let remedy = if spec.replaceable {
            "This pool is already the replacement for these settings"
        } else {
            "Revert the change, or set replacement: CreateBeforeDelete"
        };
        draft.stall(subject(), Reason::ImmutableField, updates::immutable(&comparison.immutable, remedy));
    }
    for change in comparison.changes {
        if change.impact == Impact::None {
            draft.push(updates::pool_step(draft, live, spec, pool, change));
        } else {
            nodes.rolls.push(change);
        }
    }
    for setting in ["upgradeSettings", "maintenancePolicy"] {
        nodes.after.extend(draft.updating(Some(&pool.name), setting));
    }
    resize::propose(draft, spec, pool);
}

/// The updates that roll nodes, and replacements.
pub fn propose_rolls<'a>(draft: &mut Draft<'a>, live: &'a LiveCluster, mut all: Vec<Nodes<'a>>) {
    for index in 0..all.len() {
        let rolls = std::mem::take(&mut all[index].rolls);
        let nodes = &all[index];
        let Some((spec, pool)) = nodes.spec.zip(nodes.live) else { continue };
        for change in rolls {
            let halted = undo::hold_half_upgraded(draft, live, nodes);
            let step = updates::pool_step(draft, live, spec, pool, change).after(nodes.after.iter().copied());
            draft.push(step.after(updates::prerequisites(draft, spec)).held(halted));
        }
        if !nodes.is_current && spec.replaceable && spec.deleted.is_none() && spec.invalid.is_none() {
            replace::propose(draft, live, spec, pool, &all);
        }
    }
}
