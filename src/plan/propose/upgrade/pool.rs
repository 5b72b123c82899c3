//! The version that each pool has, and the one that it is to reach.

use crate::{
    api::Reason,
    model::{AvailableVersions, NotRead, State},
    plan::{
        Subject, Wait,
        builder::PlanBuilder,
        propose::{
            context::Context,
            downgrade,
            pool_state::{Mode, PoolState},
            resolve::{self, Resolved},
        },
        wait::{Obstacle, StepId},
    },
    version::{Version, VersionRequest},
};

/// A pool as it will be once the steps proposed so far are done.
pub struct PoolUpgrade<'a> {
    pub state: &'a PoolState<'a>,
    pub version: Version,
    /// The highest version that we take it to.
    pub goal: Resolved,
    /// An unfinished roll has left its nodes on more than one version.
    pub mixed: bool,
    pub last_roll: Option<StepId>,
    /// Where it goes on the way to its goal: to the patch that `rush` names, or as far as the earlier wave has soaked.
    stop: Option<Version>,
    pub is_rushed: bool,
}

impl<'a> PoolUpgrade<'a> {
    /// `stops` are the versions that the control plane has and will have. `None` if the pool's version is unknown.
    pub fn new(
        context: &Context,
        builder: &mut PlanBuilder,
        state: &'a PoolState<'a>,
        stops: &[Version],
    ) -> Result<Option<Self>, NotRead> {
        let Some(version) = state.version else {
            if let Some((object, live)) =
                state.object().zip(state.live).filter(|(_, live)| live.state != State::Provisioning)
            {
                let message = format!("the pool's version, {:?}, is of an unknown form", live.version_text());
                builder.stall(Subject::Pool(object.to_owned()), Reason::UnknownVersion, &message);
            }
            return Ok(None);
        };
        if let Some(lower) = downgrade::propose(context, builder, state)? {
            return Ok(Some(Self {
                state,
                version: lower,
                goal: lower.into(),
                mixed: false,
                last_roll: None,
                stop: None,
                is_rushed: false,
            }));
        }
        // A roll of settings that failed is finished by that same change, if it is still to be made.
        let mixed = (context.memory.unfinished(state.name)).is_some_and(|unfinished| {
            !unfinished.settings_only || (state.rolls.is_empty() && !matches!(state.mode, Mode::Held(_)))
        });
        let goal = match (state.mode, state.object()) {
            (Mode::Following, _) => stops.last().copied().max(Some(version)).map(Resolved::from),
            (Mode::Pinned(request), Some(object)) if !request.is_met_by(version) => {
                pinned_goal(context, builder, object, request, version, stops)?
            }
            _ => None,
        };
        let mut goal = goal.unwrap_or_else(|| version.into());
        let rushed = rushed_patch(context, state, version, stops)?;
        let stop = rushed.or_else(|| soaked_build(context, state, version, goal.version, stops));
        // A pool with a version of its own has met that at its stop.
        if let (Some(stop), Mode::Pinned(request)) = (stop, state.mode)
            && request.is_met_by(stop)
        {
            goal = stop.into();
        }
        Ok(Some(Self { state, version, goal, mixed, last_roll: None, stop, is_rushed: rushed.is_some() }))
    }

    /// Its stop, until it has got there.
    pub fn first_stop(&self) -> Option<Version> {
        self.stop.filter(|stop| *stop > self.version)
    }

    /// The wait of a control plane that cannot go to `next` because this pool may not be rolled.
    pub fn as_obstacle_to(&self, next: Version) -> Wait {
        let why = match self.state.mode {
            Mode::Held(why) => why,
            _ => "is held by its spec.version",
        };
        let obstacle = if self.mixed {
            Obstacle::HalfUpgraded { has_object: self.state.desired.is_some() }
        } else {
            Obstacle::Skew { version: self.version, next: next.minor }
        };
        Wait::ImmovablePool { pool: self.state.name.to_owned(), why, obstacle }
    }
}

/// The builds that GKE would give a pool, with the control plane's own.
fn builds<'a>(
    context: &Context,
    available: &'a AvailableVersions,
    stops: &'a [Version],
) -> impl Iterator<Item = Version> + use<'a> {
    let last = stops[stops.len() - 1];
    let all = available.versions(context.live.channel()).iter().chain(&available.for_nodes).chain(stops);
    all.copied().filter(move |version| *version <= last)
}

/// The lowest build that has the patch which `rush` names. A pool that is pinned to another build keeps that.
fn rushed_patch(
    context: &Context,
    state: &PoolState,
    version: Version,
    stops: &[Version],
) -> Result<Option<Version>, NotRead> {
    let Some(rush) = context.desired.cluster.annotations.rush_above(version).map(|rush| rush.value) else {
        return Ok(None);
    };
    let may_move = |build: Version| match state.mode {
        Mode::Following => true,
        Mode::Pinned(request) => request.matches(rush) && request.matches(build),
        Mode::Held(_) => false,
    };
    let has_the_patch = |build: &Version| build.minor == rush.minor && *build >= rush && may_move(*build);
    Ok(builds(context, context.observed.versions()?, stops).filter(has_the_patch).min())
}

/// GKE patches a control plane every week or so. A pool that waited for each new patch to soak might never move.
fn soaked_build(
    context: &Context,
    state: &PoolState,
    version: Version,
    goal: Version,
    stops: &[Version],
) -> Option<Version> {
    // A step of the control plane has soaked by the time that the pool follows it.
    let [control_plane] = stops else { return None };
    let (soak, available) = (context.spec.after.soak_of_versions()?, context.observed.versions.as_ref()?);
    let is_on_the_way = |build: &Version| {
        let is_allowed = if let Mode::Pinned(request) = state.mode { request.is_met_by(*build) } else { true };
        version < *build && *build <= goal && build.within_skew_of(*control_plane) && is_allowed
    };
    context.observed.wave.first_soaked(builds(context, available, stops).filter(is_on_the_way), soak, context.now)
}

/// Where a pool that is below its own `spec.version` has to go.
fn pinned_goal(
    context: &Context,
    builder: &mut PlanBuilder,
    object: &str,
    request: VersionRequest,
    version: Version,
    stops: &[Version],
) -> Result<Option<Resolved>, NotRead> {
    if let Some(stop) = resolve::highest_match(request, stops, None) {
        return Ok(Some(stop.max(version).into()));
    }
    let (subject, last) = (Subject::Pool(object.to_owned()), stops[stops.len() - 1]);
    if !request.is_met_by(last) {
        let message =
            format!("version {request} is above the control plane's {last}; raise the cluster's version first");
        builder.transient_problem(subject, Reason::VersionAboveControlPlane, &message);
        return Ok(None);
    }
    let (available, channel) = (context.observed.versions()?, context.live.channel());
    let usable = |version: &Version| *version <= last;
    let in_channel: Vec<_> = available.versions(channel).iter().copied().filter(usable).collect();
    let exact = resolve::for_nodes(request, channel, available, usable).map(Resolved::from);
    let goal = exact.or_else(|| {
        [&in_channel, stops].into_iter().find_map(|versions| resolve::for_upgrade(request, versions, None))
    });
    if goal.is_none() {
        let message = resolve::not_offered(request, Some(channel), &context.id.location, available);
        builder.stall(subject, Reason::VersionNotOffered, &message);
    }
    Ok(goal)
}
