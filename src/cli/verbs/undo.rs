//! `cancel` and `rollback`. They name the version that `status.undo` gives.

use std::collections::BTreeSet;

use super::target::{Decision, OLDER_OPERATOR, Order, Target, pool_of};
use crate::{
    api::{
        Action, UpgradeState, UpgradeStatus,
        annotation::{self, DOWNGRADE, ROLLBACK},
    },
    model::OperationKind,
    text,
    version::{Version, VersionRequest},
};

/// `key` is `CANCEL` or `ROLLBACK`.
pub fn decide(target: Target, key: &str) -> Decision {
    let (undo, goes_back) = (target.cluster.status.undo.clone().unwrap_or_default(), key == ROLLBACK);
    let applies = |upgrade: &&UpgradeStatus| {
        target.covers(pool_of(&upgrade.target)) && (goes_back || upgrade.state != UpgradeState::Finished)
    };
    let upgrades: Vec<_> = undo.upgrades.iter().filter(applies).collect();
    let value = match (target.pool, goes_back) {
        (Some(_), _) => upgrades.first().map(|upgrade| &upgrade.named_as),
        (None, true) => undo.rollback.as_ref(),
        (None, false) => undo.cancel.as_ref(),
    };
    let Some((value, Ok(Some(request)))) = value.map(|value| (value, VersionRequest::parse(value))) else {
        return Decision::Refuse(why_not(target, &upgrades, goes_back));
    };

    let mut lines = vec![format!("Stops the upgrade to {value}, here and in later waves, until `release --resume`:")];
    lines.extend(effects(target, &upgrades, request, goes_back).into_iter().map(|effect| format!("  {effect}")));
    lines.extend(target.annotation(&annotation::live(key)).map(|earlier| {
        if earlier == value {
            format!("That has already been ordered for {value}.")
        } else {
            format!("This replaces the same order for {earlier}.")
        }
    }));
    lines.extend(target.suspension());
    let named = upgrades.iter().filter(|upgrade| Version::reported(&upgrade.to).is_some_and(|to| request.matches(to)));
    let mut orders: BTreeSet<_> = named.filter(|_| goes_back).filter_map(|upgrade| upgrade.downgrade.clone()).collect();
    let mut write = target.write().with(key, Some(value));
    if !orders.is_empty() {
        // A pool that is on its way back is no longer listed, and must get there.
        let earlier = target.annotation(&annotation::live(DOWNGRADE)).into_iter().flat_map(|value| value.split(','));
        let pools: Vec<_> = orders.iter().filter_map(|order| Some(format!("{}=", order.split_once('=')?.0))).collect();
        orders.extend(earlier.filter(|order| !pools.iter().any(|pool| order.starts_with(pool))).map(str::to_owned));
        write = write.with(DOWNGRADE, Some(&Vec::from_iter(orders).join(",")));
    }
    // The order names the very upgrades that the question showed, so a stop need not wait for a second read.
    Decision::Act(Order { lines, writes: vec![write], ..Order::default() })
}

/// What becomes of the upgrades that have begun, and then of those that are planned.
fn effects(target: Target, upgrades: &[&UpgradeStatus], request: VersionRequest, goes_back: bool) -> Vec<String> {
    let is_named = |version: &str| Version::reported(version).is_some_and(|version| request.matches(version));
    let begun: Vec<_> = upgrades.iter().filter(|upgrade| upgrade.state != UpgradeState::Planned).collect();
    let mut effects = Vec::new();
    for UpgradeStatus { target: resource, to, state, back_to, obstacle, .. } in &begun {
        effects.push(match (pool_of(resource), state) {
            (Some(pool), UpgradeState::Finished) => {
                format!(
                    "Pool {pool} is downgraded from {to} to {}: all its nodes are replaced.",
                    back_to.as_deref().unwrap_or_default()
                )
            }
            (Some(pool), _) if goes_back && obstacle.is_some() => {
                format!("Pool {pool} does not go back now: {}.", obstacle.as_deref().unwrap_or_default())
            }
            (None, UpgradeState::Running) => {
                let soaks = !target.cluster.spec()["rollbackSafeUpgrade"].is_null() && goes_back && is_named(to);
                let then = if soaks { " It goes back if it then soaks." } else { "" };
                format!("The control plane's upgrade to {to} cannot be stopped.{then}")
            }
            (None, _) if goes_back => "The control plane goes back to its previous version.".to_owned(),
            (None, _) => continue,
            (Some(pool), _) if goes_back => format!("Pool {pool} goes back: its upgraded nodes are replaced again."),
            (Some(pool), UpgradeState::Stopped) => format!("Pool {pool} stays half upgraded."),
            (Some(pool), _) => format!("Pool {pool} stops where it is, with nodes of both versions."),
        });
        if let (Some(version), true) = (back_to, goes_back && *state != UpgradeState::Finished && is_named(to)) {
            effects.push(format!("  If it finishes first, it is then downgraded to {version}."));
        }
    }
    for step in target.steps().filter(|step| step.to.as_deref().is_some_and(is_named)) {
        let has_begun = begun.iter().any(|upgrade| upgrade.target == step.target && is_named(&upgrade.to));
        match (step.action, pool_of(&step.target), has_begun) {
            (Action::UpgradeControlPlane, _, false) => effects.push("The control plane does not start.".to_owned()),
            (Action::UpgradePool, Some(pool), false) => effects.push(format!("Pool {pool} does not start.")),
            _ => {}
        }
    }
    effects
}

fn why_not(target: Target, upgrades: &[&UpgradeStatus], goes_back: bool) -> String {
    let status = &target.cluster.status;
    let begun = upgrades.iter().filter(|upgrade| upgrade.state != UpgradeState::Planned);
    let versions: BTreeSet<_> = begun.map(|upgrade| &upgrade.to).collect();
    if versions.len() > 1 {
        return format!("it is on the way to {}; name one --pool", text::list(versions));
    }
    if status.undo.is_none()
        && target.steps().any(|step| matches!(step.action, Action::UpgradeControlPlane | Action::UpgradePool))
    {
        return OLDER_OPERATOR.to_owned();
    }
    let is_upgrading =
        status.operations.iter().any(|operation| operation.type_ == OperationKind::UpgradeMaster.to_string());
    let advice =
        goes_back.then(|| "a pool that finished over seven days ago goes back with spec.downgradeFrom".to_owned());
    let state = if is_upgrading {
        "GKE cannot stop a control plane's upgrade, and no other is planned"
    } else {
        "no upgrade is planned, running or unfinished"
    };
    [state.to_owned()].into_iter().chain(advice).collect::<Vec<_>>().join("; ")
}
