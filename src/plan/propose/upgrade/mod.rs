//! The version path: the control plane's route, with its pools in the fewest rolls that skew allows.

mod route;

use serde_json::json;

use super::{
    pools::{Mode, PoolState},
    resolve::{self, Resolved},
    undo,
};
use crate::{
    api::{Action, Impact, Reason},
    model::{LiveCluster, Request, State},
    plan::{PlanBuilder, Step, Subject, Wait},
    settings::Object,
    version::{Version, VersionRequest},
};

/// A pool on its way along the path.
struct PoolUpgrade<'n, 'a> {
    nodes: &'n PoolState<'a>,
    version: Version,
    /// The highest version that we take it to.
    goal: Resolved,
    /// Its nodes may be on any version up to `version`.
    mixed: bool,
    last_roll: Option<usize>,
}

pub fn propose<'a>(
    builder: &mut PlanBuilder<'a>,
    live: &LiveCluster,
    all: &[PoolState<'a>],
    mut channel_step: Option<Step>,
) {
    let Some(current) = live.version else {
        if live.state != State::Provisioning {
            let message =
                format!("the control plane's version, {:?}, is of an unknown form", live.text("currentMasterVersion"));
            builder.stall(Subject::Cluster, Reason::UnknownVersion, message);
        }
        return builder.extend(channel_step);
    };
    let floor = route::floor(builder, live);
    let route = route::find(builder, live, current, floor, channel_step.is_some());
    let stuck = route.is_err();
    let hops = route.unwrap_or_else(|message| {
        builder.stall(Subject::Cluster, Reason::VersionNotOffered, message);
        Vec::new()
    });
    let stops: Vec<_> = [current].into_iter().chain(hops.iter().map(|hop| hop.to.version)).collect();
    let last = stops[stops.len() - 1];
    builder.plan.target = Some(last).filter(|_| !stuck);
    let mut pools: Vec<_> = all.iter().filter_map(|nodes| PoolUpgrade::new(builder, live, nodes, &stops)).collect();
    assess(builder, live, current, floor, all, &pools);

    let mut previous = None;
    for (hop, &from) in hops.into_iter().zip(&stops) {
        let switch = channel_step.take_if(|_| hop.in_new_channel).map(|step| builder.push(step.after(previous)));
        let to = hop.to.version;
        let rolls =
            roll(builder, live, &mut pools, from, previous, |pool| pool.mixed || !pool.version.within_skew_of(to));
        let in_the_way = pools.iter().find(|pool| {
            pool.nodes.live.is_some() && to.minor > from.minor && (pool.mixed || !pool.version.within_skew_of(to))
        });
        let wait = undo::hold(builder, None, to)
            .or_else(|| soak(builder, live))
            .or_else(|| in_the_way.map(|pool| pool.obstacle(to)));
        let step = route::hop_step(builder, &live.settings, from, hop).after(rolls).after(previous).after(switch);
        previous = Some(builder.push(step.held(wait)));
    }
    if let Some(step) = channel_step {
        route::change_channel(builder, step.after(previous), last, stuck);
    }
    // With the target out of reach nothing starts, but a roll that was left half done is finished.
    roll(builder, live, &mut pools, last, previous, |pool| pool.mixed || !stuck);
}

fn soak(builder: &PlanBuilder, live: &LiveCluster) -> Option<Wait> {
    live.emulated?;
    let end = builder.observed.upgrade_info.as_ref().and_then(|info| info.soak_end());
    let when = end.map(|end| format!(" at {end:.0}")).unwrap_or_default();
    let wait = Wait::new(Reason::WaitingForSoak, format!("the control plane's soak to end{when}"));
    Some(wait.until(end.filter(|end| *end > builder.now)))
}

/// Rolls each `due` pool as far as it goes under a control plane at `ceiling`. Returns the rolls of live pools.
fn roll(
    builder: &mut PlanBuilder,
    live: &LiveCluster,
    pools: &mut [PoolUpgrade],
    ceiling: Version,
    hop: Option<usize>,
    due: impl Fn(&PoolUpgrade) -> bool,
) -> Vec<usize> {
    let mut rolls: Vec<(usize, i32)> = Vec::new();
    for pool in pools.iter_mut().filter(|pool| !matches!(pool.nodes.mode, Mode::Held(_)) && due(pool)) {
        let nodes = pool.nodes;
        // While the control plane soaks, a half-done roll can only be finished where it was going.
        let resumes_in_place =
            pool.mixed && live.emulated.is_some() && hop.is_none() && pool.version.within_skew_of(ceiling);
        let to = if resumes_in_place { pool.version } else { pool.goal.version.min(ceiling).max(pool.version) };
        // Some nodes are already where the roll was going, and GKE takes none of them back down.
        let interrupted =
            builder.plan.memory.unfinished.get(nodes.name).and_then(|it| it.version.as_ref()?.parse().ok());
        let to = interrupted.filter(|it| pool.mixed && *it <= ceiling).map_or(to, |interrupted| to.max(interrupted));
        if to == pool.version && !pool.mixed {
            continue;
        }
        if !to.within_skew_of(ceiling) {
            let message = format!(
                "GKE takes no version more than two minors behind the control plane's {ceiling}; raise the pool's version above {}",
                to.minor
            );
            let subject = nodes.object().map_or(Subject::Cluster, |object| Subject::Pool(object.to_owned()));
            builder.stall(subject, Reason::VersionOutOfSkew, message);
            continue;
        }
        let settings = nodes.live.map(|pool| &pool.settings);
        let request = Request::update_pool(
            builder.id(),
            nodes.name,
            settings.unwrap_or(&Object::new()),
            json!({"nodeVersion": to.to_string()}),
        );
        let mut step =
            Step::new(Action::UpgradePool, Some(nodes.name), Impact::Nodes, request).between(pool.version, to);
        step.warning = pool.goal.warning.clone().filter(|_| to == pool.goal.version);
        // A lower order goes first, and a pool that is halted stops all that come after it.
        let halted = |index: usize| {
            builder.plan.steps[index].wait.as_ref().is_some_and(|wait| wait.reason == Reason::UpgradeHalted)
        };
        let earlier = rolls.iter().filter(|(index, order)| !pool.mixed && (*order < nodes.order() || halted(*index)));
        let step = step
            .after(earlier.map(|(index, _)| *index))
            .after(hop)
            .after(pool.last_roll)
            .after(nodes.after.iter().copied());
        let wait = undo::hold(builder, nodes.spec, to)
            .or_else(|| undo::hold_half_upgraded(builder, live, nodes).filter(|_| pool.mixed))
            .or_else(|| soak(builder, live).filter(|_| live.emulated.is_some_and(|emulated| to.minor > emulated)))
            .or_else(|| pause_after_cancel(builder, nodes.name).filter(|_| pool.mixed));
        let index = builder.push(step.asked_by(nodes.object()).held(wait));
        (pool.version, pool.mixed, pool.last_roll) = (to, false, Some(index));
        // A pool that may never come to exist must not hold up the others.
        if nodes.live.is_some() {
            rolls.push((index, nodes.order()));
        }
    }
    rolls.into_iter().map(|(index, _)| index).collect()
}

fn pause_after_cancel(builder: &PlanBuilder, pool: &str) -> Option<Wait> {
    let until = builder.plan.memory.unfinished.get(pool)?.resume_at.filter(|until| *until > builder.now)?;
    let what =
        format!("{until:.0}, since someone cancelled it in GKE; {} keeps it stopped", crate::api::annotation::CANCEL);
    Some(Wait::new(Reason::UpgradeHalted, what).until(until))
}

impl<'n, 'a> PoolUpgrade<'n, 'a> {
    fn new(builder: &mut PlanBuilder, live: &LiveCluster, nodes: &'n PoolState<'a>, stops: &[Version]) -> Option<Self> {
        let Some(version) = nodes.version else {
            if let Some((object, pool)) =
                nodes.object().zip(nodes.live).filter(|(_, pool)| pool.state != State::Provisioning)
            {
                let message = format!("the pool's version, {:?}, is of an unknown form", pool.version_text());
                builder.stall(Subject::Pool(object.to_owned()), Reason::UnknownVersion, message);
            }
            return None;
        };
        // A roll of settings that failed is finished by that same change, if it is still to be made.
        let unfinished = builder.plan.memory.unfinished.get(nodes.name);
        let mixed = unfinished
            .is_some_and(|it| !it.settings_only || (nodes.rolls.is_empty() && !matches!(nodes.mode, Mode::Held(_))));
        if let Some(lower) = undo::downgrade(builder, live, nodes) {
            return Some(Self { nodes, version: lower, goal: lower.into(), mixed: false, last_roll: None });
        }
        let goal = match nodes.mode {
            Mode::Following => stops.last().copied().max(Some(version)).map(Resolved::from),
            Mode::Pinned(request) => pinned_goal(builder, live, nodes, request, version, stops),
            Mode::Held(_) => None,
        };
        Some(Self { nodes, version, goal: goal.unwrap_or_else(|| version.into()), mixed, last_roll: None })
    }

    fn obstacle(&self, next: Version) -> Wait {
        let why = match self.nodes.mode {
            Mode::Held(why) => why,
            _ => "is held by its spec.version",
        };
        let state = if self.mixed {
            "was left half upgraded".to_owned()
        } else {
            format!("at {} would be out of skew with {}", self.version, next.minor)
        };
        Wait::new(Reason::WaitingForPool, format!("pool {}, which {why} and {state}", self.nodes.name))
    }
}

/// Where a pool with a version of its own has to go, if anywhere.
fn pinned_goal(
    builder: &mut PlanBuilder,
    live: &LiveCluster,
    nodes: &PoolState,
    request: VersionRequest,
    version: Version,
    stops: &[Version],
) -> Option<Resolved> {
    if request.is_met_by(version) {
        return None;
    }
    if let Some(stop) = resolve::highest_match(request, stops, None) {
        return Some(stop.max(version).into());
    }
    let (subject, last) = (Subject::Pool(nodes.object()?.to_owned()), *stops.last()?);
    if !request.is_met_by(last) {
        let message =
            format!("version {request} is above the control plane's {last}; raise the cluster's version first");
        builder.transient_problem(subject, Reason::VersionAboveControlPlane, message);
        return None;
    }
    let offers = &builder.observed.offers;
    let usable = |version: &Version| *version <= last;
    let in_channel: Vec<_> = offers.versions(live.channel()).iter().copied().filter(usable).collect();
    let exact = resolve::for_nodes(request, live.channel(), offers, usable).map(Resolved::from);
    let goal =
        exact.or_else(|| [&in_channel, stops].into_iter().find_map(|it| resolve::for_upgrade(request, it, None)));
    if goal.is_none() {
        builder.stall(
            subject,
            Reason::VersionNotOffered,
            resolve::not_offered(request, Some(live.channel()), &builder.id().location, offers),
        );
    }
    goal
}

/// Says who meets the spec, and who runs the control plane's version, as things stand.
fn assess(
    builder: &mut PlanBuilder,
    live: &LiveCluster,
    current: Version,
    floor: Option<VersionRequest>,
    all: &[PoolState],
    pools: &[PoolUpgrade],
) {
    let meets =
        |version: Option<Version>| floor.is_none_or(|floor| version.is_some_and(|version| floor.is_met_by(version)));
    let soaked = live
        .emulated
        .zip(floor.and_then(VersionRequest::floor))
        .is_none_or(|(emulated, floor)| emulated >= floor.minor);
    builder.plan.meets_version = meets(Some(current)) && soaked;
    for nodes in all {
        let outcome = nodes.object().and_then(|object| builder.plan.pool(object));
        let stands_for_object =
            outcome.is_some_and(|it| it.serving.as_deref().is_none_or(|serving| serving == nodes.name));
        let following = outcome.map_or(nodes.mode == Mode::Following, |outcome| outcome.following && stands_for_object);
        if following && nodes.live.is_some_and(|pool| pool.state != State::Provisioning) {
            let rolling = builder.observed.roll_of(nodes.name).is_some_and(|roll| !builder.plan.memory.is_update(roll));
            let rolling = rolling || builder.plan.unexplained.iter().any(|name| name == nodes.name);
            if nodes.version < Some(current) || rolling || builder.plan.memory.unfinished.contains_key(nodes.name) {
                builder.plan.behind.push(nodes.name.to_owned());
            }
            // Pools with no object do not bear on Ready, even those that follow.
            builder.plan.meets_version &= nodes.spec.is_none() || meets(nodes.version);
        }
        let Some(spec) = nodes.spec.filter(|_| stands_for_object) else { continue };
        let goal = pools.iter().find(|pool| pool.nodes.name == nodes.name).map(|pool| pool.goal.version);
        let outcome = builder.outcome(&spec.object);
        outcome.target = goal;
        outcome.meets_version = match spec.version {
            Some(VersionRequest::Latest) => nodes.version >= goal,
            Some(request) => nodes.version.is_some_and(|version| request.is_met_by(version)),
            None => !following || meets(nodes.version),
        };
    }
}
