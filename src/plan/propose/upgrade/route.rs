//! The control plane's way to `spec.version`: one minor a step, through versions that its channel offers.

use serde_json::json;

use super::target;
use crate::{
    api::Reason,
    model::{AvailableVersions, NotRead, Request},
    plan::{
        Step, StepKind, Subject, Wait,
        builder::PlanBuilder,
        propose::{
            context::Context,
            resolve::{self, Resolved},
        },
    },
    settings::path,
    version::{Version, VersionRequest},
};

/// GKE has two-step upgrades from this minor on.
const FIRST_TWO_STEP: &str = "1.33.0-gke.0";

/// One step of the control plane.
pub struct Hop {
    pub to: Resolved,
    /// The change of channel can be made before this step.
    pub in_new_channel: bool,
}

/// `spec.version`, with `latest` or `upgrade-target` made concrete if the channel has such a version.
pub fn floor(
    context: &Context,
    builder: &mut PlanBuilder,
    current: Version,
) -> Result<Option<VersionRequest>, NotRead> {
    let channel = context.spec.channel().unwrap_or(context.live.channel());
    let concrete = match context.spec.version {
        Some(VersionRequest::Latest) => context.observed.versions()?.versions(channel).last().copied(),
        Some(VersionRequest::UpgradeTarget) => target::floor(context, builder, channel, current)?,
        _ => None,
    };
    Ok(concrete.map(VersionRequest::Full).or(context.spec.version))
}

/// Every step from `current` to `request`, or why there is no such route.
pub fn find(
    context: &Context,
    available: &AvailableVersions,
    current: Version,
    request: VersionRequest,
    changes_channel: bool,
) -> Result<Vec<Hop>, String> {
    let (live, location) = (context.live, &context.id.location);
    let new_channel = if changes_channel { context.spec.channel() } else { None };
    let target =
        request.floor().ok_or_else(|| resolve::not_offered(request, Some(live.channel()), location, available))?;

    let (mut hops, mut at, mut in_new_channel) = (Vec::new(), current, false);
    while at < target {
        in_new_channel |= new_channel.is_some_and(|channel| has_minor(available, channel, at));
        let channel = match new_channel {
            Some(channel) if in_new_channel => channel,
            _ => live.channel(),
        };
        let wanted = if at.minor.behind(target.minor) > 1 { VersionRequest::Minor(at.minor.next()) } else { request };
        let limit = limit_of_the_wave(context, wanted, available.versions(channel), current);
        let to = resolve::rushed(wanted, current, channel, available)
            .map(Resolved::from)
            .or_else(|| resolve::for_upgrade(wanted, available.versions(channel), limit));
        let Some(to) = to else {
            // Name what was asked for, unless it is only a step on the way that is missing.
            let missing = if resolve::for_upgrade(request, available.versions(channel), None).is_some() {
                wanted
            } else {
                request
            };
            let on_the_way = if missing == request { String::new() } else { format!("On the way to {request}: ") };
            return Err(format!("{on_the_way}{}", resolve::not_offered(missing, Some(channel), location, available)));
        };
        at = to.version;
        hops.push(Hop { to, in_new_channel });
    }
    Ok(hops)
}

/// Of the builds on offer, the one that the earlier wave has soaked or will have first, or else what it is on its way to.
fn limit_of_the_wave(
    context: &Context,
    wanted: VersionRequest,
    offered: &[Version],
    current: Version,
) -> Option<Version> {
    let (wave, policy) = (&context.observed.wave, &context.spec.after);
    let matching = offered.iter().copied().filter(|version| wanted.matches(*version));
    let soaked = policy.soak_of_versions().and_then(|soak| wave.first_soaked(matching, soak, context.now));
    soaked.or_else(|| {
        let peers = wave.awaited(policy.tolerate, |peer| peer.unready.is_none() && peer.version > Some(current));
        peers.iter().filter_map(|peer| peer.version).min()
    })
}

/// The step to a patch that `rush` names, which goes before the way to `spec.version`.
pub fn rush(context: &Context, builder: &mut PlanBuilder, current: Version) -> Result<Vec<Hop>, NotRead> {
    let Some(rush) = context.desired.cluster.annotations.rush_above(current) else { return Ok(Vec::new()) };
    let hops = find(context, context.observed.versions()?, current, VersionRequest::Full(rush.value), false);
    Ok(hops.unwrap_or_else(|why| {
        let message = format!(
            "The rush cannot start: {why}. To withdraw it: `gke-operator release {} --rush`",
            context.desired.cluster.handle
        );
        builder.stall(Subject::Cluster, Reason::VersionNotOffered, &message);
        Vec::new()
    }))
}

fn has_minor(available: &AvailableVersions, channel: &str, version: Version) -> bool {
    available.versions(channel).iter().any(|offered| offered.minor == version.minor)
}

/// GKE lets a cluster into a channel only if that offers its minor.
pub fn may_change_channel(context: &Context, available: &AvailableVersions, version: Version) -> Result<(), String> {
    let channel = context.spec.channel().unwrap_or_default();
    if has_minor(available, channel, version) {
        return Ok(());
    }
    let lack =
        resolve::not_offered(VersionRequest::Minor(version.minor), Some(channel), &context.id.location, available);
    Err(format!("The cluster cannot change channel: {lack}"))
}

pub fn hop_step(context: &Context, from: Version, hop: Hop) -> Step {
    let to = hop.to.version;
    let mut update = json!({"desiredMasterVersion": to.to_string()});
    let two_step = path::get(&context.spec.settings, "rollbackSafeUpgrade");
    if !two_step["controlPlaneSoakDuration"].is_null()
        && to.minor > from.minor
        && FIRST_TWO_STEP.parse().is_ok_and(|first| to >= first)
    {
        update["desiredRollbackSafeUpgrade"] = two_step.clone();
    }
    let request = Request::update_cluster(context.id, &context.live.settings, update);
    let kind = StepKind::UpgradeControlPlane { from, to };
    Step { warning: hop.to.warning, ..Step::new(kind, None, request) }
}

/// The wait for the end of a two-step upgrade, if the control plane is in the middle of one.
pub fn soak(context: &Context) -> Option<Wait> {
    context.live.emulated?;
    let end = context.observed.upgrade_info.as_ref().and_then(|info| info.soak_end());
    Some(Wait::ControlPlaneSoak { end, until: end.filter(|end| *end > context.now) })
}
