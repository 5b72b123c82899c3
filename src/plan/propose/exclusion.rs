//! Writes, renews and removes the operator's own maintenance exclusion: for `autoUpgrades: Gated`, and while an undo stands.

use serde_json::Value;

use super::{
    context::Context,
    maintenance,
    pool_state::{Mode, PoolState},
};
use crate::{
    api::BOOTSTRAP_POOL,
    model::{
        NO_CHANNEL, Request,
        exclusion::{self, Exclusion},
    },
    plan::{StepKind, builder::PlanBuilder, step::Step, wait::Wait},
    settings::{Change, Difference, OWN_EXCLUSION, path},
    text,
    version::VersionRequest,
};

/// A renewal is returned, not added: no plan shows it, so it goes last, where it shifts no step's number.
pub fn propose(context: &Context, builder: &mut PlanBuilder, pools: &[PoolState]) -> Option<Step> {
    let (live, now) = (context.live, context.now);
    let current = context.memory.exclusion(&context.desired.cluster, live);
    let undo_stands = context.memory.undo_stands(context.desired, live);
    // GKE cannot rotate the credentials without replacing nodes, and nothing is worse than their expiry.
    let must_rotate = live.has_condition("CA_EXPIRING");
    if must_rotate && (context.spec.is_gated || undo_stands) {
        builder.warnings.push(
            "the cluster's authority is expiring, so the operator's exclusion is lifted for GKE to rotate it"
                .to_owned(),
        );
    }
    if must_rotate || !(context.spec.is_gated || undo_stands) {
        builder.extend(current.map(|_| step(context, None)));
        return None;
    }
    let left_behind = if context.spec.is_gated { left_behind(pools) } else { None };
    builder.warnings.extend(left_behind.clone());
    let is_named_by_the_spec = !path::get(&context.spec.settings, OWN_EXCLUSION).is_null();
    let is_someone_elses =
        is_named_by_the_spec || (current.is_none() && !path::get(&live.settings, OWN_EXCLUSION).is_null());
    if !context.spec.is_gated && (live.channel() == NO_CHANNEL || is_someone_elses) {
        let warning = "GKE may redo the upgrade that was taken back: the operator's exclusion needs a release channel";
        builder.warnings.extend((!is_someone_elses).then(|| warning.to_owned()));
        return None;
    }
    // The spec then names a channel, which the cluster has yet to join.
    if live.channel() == NO_CHANNEL || !live.state.is_serving() {
        return None;
    }
    if current.is_some() && !context.spec.is_gated {
        builder.warnings.push(format!(
            "the operator's exclusion keeps GKE from redoing the upgrade that was taken back, and so from upgrading any \
             node. To end that: `gke-operator release {} --resume`",
            context.desired.cluster.handle
        ));
    }
    // It locks the whole cluster, and must not delay an undo.
    if current.is_none() && !context.spec.is_gated && builder.find(Step::undoes).next().is_some() {
        return None;
    }
    if let Some(current) = current.filter(|current| !current.is_due(now)) {
        builder.pending.push(Wait::ExclusionDue { until: current.renews_at() });
        return None;
    }
    let info = context.observed.upgrade_info.as_ref();
    let wanted = Exclusion::new(now, info.and_then(|info| info.outlook(live.channel()).end_of_support));
    if wanted.end <= now {
        let warning = "the cluster's minor is past its end of support, so no exclusion can keep GKE's upgrades away";
        builder.warnings.push(warning.to_owned());
        return None;
    }
    if current.is_some_and(|current| current.end == wanted.end && current.start <= now) {
        return None;
    }
    let step = step(context, Some(wanted)).held(info.is_none().then_some(Wait::EndOfSupport));
    let Some(current) = current else {
        builder.push(Step { warning: left_behind, ..step });
        return None;
    };
    Some(Step::new(StepKind::RenewExclusion { from: current.end, to: wanted.end }, None, step.request).held(step.waits))
}

/// Its digest has no time in it, so an approval outlasts the day.
fn step(context: &Context, wanted: Option<Exclusion>) -> Step {
    let mut change = Change { setting: OWN_EXCLUSION, ..maintenance::resend(context) };
    maintenance::remove(&mut change, OWN_EXCLUSION);
    let mut difference = Difference { path: OWN_EXCLUSION, live: exclusion::SCOPE.into(), wanted: Value::Null };
    if let Some(wanted) = wanted {
        path::set(&mut change.fields, OWN_EXCLUSION, wanted.to_value());
        std::mem::swap(&mut difference.live, &mut difference.wanted);
    }
    change.differences.push(difference);
    let request = Request::change(context.id, &context.live.settings, None, &change);
    Step::update(None, change, request)
}

fn left_behind(pools: &[PoolState]) -> Option<String> {
    let stays = |pool: &&PoolState| match pool.mode {
        Mode::Following | Mode::Pinned(VersionRequest::Latest) => false,
        Mode::Pinned(_) => true,
        Mode::Held(_) => pool.desired.is_none() && pool.name != BOOTSTRAP_POOL,
    };
    let names = text::non_empty(&text::clip(&text::list(pools.iter().filter(stays).map(|pool| pool.name)), 300))?;
    Some(format!(
        "with autoUpgrades: Gated, nobody upgrades these pools, which are pinned or have no GkeNodePool: {names}"
    ))
}
