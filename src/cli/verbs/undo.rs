//! `cancel` and `rollback`. They name the version that `status.undo` gives.

use std::collections::{BTreeMap, BTreeSet};

use super::target::{Decision, OLDER_OPERATOR, Order, Target, pool_of};
use crate::{
    api::{
        Action, StepResult, UpgradeState, UpgradeStatus,
        annotation::{self, ROLLBACK},
    },
    model::OperationKind,
    text,
    version::{Version, VersionRequest},
};

/// `key` is `CANCEL` or `ROLLBACK`.
pub fn decide(target: Target, key: &str) -> Decision {
    let (undo, goes_back) = (target.cluster.status.undo.clone().unwrap_or_default(), key == ROLLBACK);
    let upgrades: Vec<_> = undo.upgrades.iter().filter(|upgrade| target.covers(pool_of(&upgrade.target))).collect();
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
    if goes_back {
        lines.extend(finished(target, Some(request)).into_iter().map(|advice| format!("  Not undone: {advice}.")));
    }
    lines.extend(target.annotation(&annotation::live(key)).map(|earlier| {
        if earlier == value {
            format!("That has already been ordered for {value}.")
        } else {
            format!("This replaces the same order for {earlier}.")
        }
    }));
    lines.extend(target.suspension());
    Decision::Act(Order { lines, writes: vec![target.write().with(key, Some(value))], ..Order::default() })
}

/// What becomes of the upgrades that have begun, and then of those that are planned.
fn effects(target: Target, upgrades: &[&UpgradeStatus], request: VersionRequest, goes_back: bool) -> Vec<String> {
    let is_named = |version: &str| Version::reported(version).is_some_and(|version| request.matches(version));
    let begun: Vec<_> = upgrades.iter().filter(|upgrade| upgrade.state != UpgradeState::Planned).collect();
    let mut effects = Vec::new();
    for UpgradeStatus { target: resource, to, state, .. } in &begun {
        effects.push(match (pool_of(resource), state) {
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

/// How to take back each pool whose last step was an upgrade that finished, to `request` if that is given.
fn finished(target: Target, request: Option<VersionRequest>) -> Vec<String> {
    let history = target.cluster.status.history.iter().rev().filter(|entry| {
        matches!(entry.action, Action::UpgradePool | Action::DowngradePool | Action::RollBackPool | Action::DeletePool)
    });
    let last: BTreeMap<_, _> = history.filter_map(|entry| Some((pool_of(&entry.target)?, entry))).collect();
    let upgraded = last.into_iter().filter(|(pool, entry)| {
        target.covers(Some(pool)) && entry.action == Action::UpgradePool && entry.result == StepResult::Succeeded
    });
    let advice = upgraded.filter_map(|(pool, entry)| {
        let (from, to) = (entry.from.as_ref()?, Version::reported(entry.to.as_ref()?)?);
        request.is_none_or(|request| request.matches(to)).then(|| {
            format!(
                "pool {pool} has finished, and goes back with `version: {from}` and `downgradeFrom: {to}` in its spec"
            )
        })
    });
    advice.collect()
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
    let mut advice = if goes_back { finished(target, None) } else { Vec::new() };
    if goes_back && advice.is_empty() {
        advice.push("a pool that has finished goes back with spec.downgradeFrom".to_owned());
    }
    let state = if is_upgrading {
        "GKE cannot stop a control plane's upgrade, and no other is planned"
    } else {
        "no upgrade is planned, running or unfinished"
    };
    [state.to_owned()].into_iter().chain(advice).collect::<Vec<_>>().join("; ")
}
