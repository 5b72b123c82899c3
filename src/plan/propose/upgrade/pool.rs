//! The version that each pool has, and the one that it is to reach.

use crate::{
    api::Reason,
    model::{NotRead, State},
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
            return Ok(Some(Self { state, version: lower, goal: lower.into(), mixed: false, last_roll: None }));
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
        Ok(Some(Self { state, version, goal: goal.unwrap_or_else(|| version.into()), mixed, last_roll: None }))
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
