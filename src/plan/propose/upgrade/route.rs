//! The control plane's way to `spec.version`: one minor a step, through versions that its channel offers.

use serde_json::json;

use crate::{
    api::{Action, Impact, Reason},
    model::{LiveCluster, Request},
    plan::{
        PlanBuilder, Step, Subject,
        propose::resolve::{self, Resolved},
    },
    settings::{Object, path},
    version::{Version, VersionRequest},
};

/// GKE has two-step upgrades from this minor on.
const FIRST_TWO_STEP: &str = "1.33.0-gke.0";

/// One step of the control plane.
pub struct Hop {
    pub to: Resolved,
    /// What an earlier wave must have run.
    floor: Version,
    /// The change of channel can be made before this step.
    pub in_new_channel: bool,
}

/// `spec.version`, with `latest` made concrete.
pub fn floor(builder: &mut PlanBuilder, live: &LiveCluster) -> Option<VersionRequest> {
    let cluster = &builder.desired.cluster;
    if cluster.version != Some(VersionRequest::Latest) {
        return cluster.version;
    }
    builder.plan.follows_offers = true;
    let newest = builder.observed.offers.versions(cluster.channel().unwrap_or(live.channel())).last();
    Some(newest.map_or(VersionRequest::Latest, |newest| VersionRequest::Full(*newest)))
}

/// Every step to the floor, or why there is no such path.
pub fn find(
    builder: &PlanBuilder,
    live: &LiveCluster,
    current: Version,
    floor: Option<VersionRequest>,
    switching: bool,
) -> Result<Vec<Hop>, String> {
    let (offers, location) = (&*builder.observed.offers, &builder.id().location);
    let new_channel = builder.desired.cluster.channel().filter(|_| switching);
    let Some(request) = floor.filter(|request| !request.is_met_by(current)) else { return Ok(Vec::new()) };
    let target =
        request.floor().ok_or_else(|| resolve::not_offered(request, Some(live.channel()), location, offers))?;
    // So as not to get ahead of the earlier wave.
    let limit = builder.observed.wave.peers.iter().filter_map(|peer| peer.version).min();

    let (mut hops, mut at, mut in_new_channel) = (Vec::new(), current, false);
    while at < target {
        in_new_channel |= new_channel.is_some_and(|channel| has_minor(builder, channel, at));
        let channel = new_channel.filter(|_| in_new_channel).unwrap_or(live.channel());
        let wanted = if at.minor.behind(target.minor) > 1 { VersionRequest::Minor(at.minor.next()) } else { request };
        let to = resolve::rushed(wanted, current, channel, offers)
            .map(Resolved::from)
            .or_else(|| resolve::for_upgrade(wanted, offers.versions(channel), limit));
        let Some(to) = to else {
            // Name what was asked for, unless it is only a step on the way that is missing.
            let missing =
                if resolve::for_upgrade(request, offers.versions(channel), None).is_some() { wanted } else { request };
            let on_the_way = if missing == request { String::new() } else { format!("On the way to {request}: ") };
            return Err(format!("{on_the_way}{}", resolve::not_offered(missing, Some(channel), location, offers)));
        };
        at = to.version;
        hops.push(Hop { to, floor: wanted.floor().unwrap_or(at), in_new_channel });
    }
    Ok(hops)
}

fn has_minor(builder: &PlanBuilder, channel: &str, version: Version) -> bool {
    builder.observed.offers.versions(channel).iter().any(|offered| offered.minor == version.minor)
}

/// GKE lets a cluster into a channel only if that offers its minor.
pub fn change_channel(builder: &mut PlanBuilder, step: Step, version: Version, stuck: bool) {
    let channel = builder.desired.cluster.channel().unwrap_or_default();
    if has_minor(builder, channel, version) {
        builder.push(step);
    } else if !stuck {
        let lack = resolve::not_offered(
            VersionRequest::Minor(version.minor),
            Some(channel),
            &builder.id().location,
            &builder.observed.offers,
        );
        builder.stall(
            Subject::Cluster,
            Reason::VersionNotOffered,
            format!("The cluster cannot change channel: {lack}"),
        );
    }
}

pub fn hop_step(builder: &PlanBuilder, live: &Object, from: Version, hop: Hop) -> Step {
    let to = hop.to.version;
    let mut update = json!({"desiredMasterVersion": to.to_string()});
    let two_step = path::get(&builder.desired.cluster.settings, "rollbackSafeUpgrade");
    if !two_step["controlPlaneSoakDuration"].is_null()
        && to.minor > from.minor
        && FIRST_TWO_STEP.parse().is_ok_and(|first| to >= first)
    {
        update["desiredRollbackSafeUpgrade"] = two_step.clone();
    }
    let step = Step::new(
        Action::UpgradeControlPlane,
        None,
        Impact::ControlPlane,
        Request::update_cluster(builder.id(), live, update),
    );
    Step { warning: hop.to.warning, wave_floor: Some(hop.floor), ..step.between(from, to) }
}
