//! `cancel` and `rollback`: they find the version that the upgrade leads to.

use std::collections::BTreeMap;

use super::order::{Decision, Order, Target, pool_of};
use crate::{
    api::{
        Action, StepResult, StepStatus,
        annotation::{self, ROLLBACK},
    },
    model::OperationKind,
    text,
    version::{Version, VersionRequest},
};

/// A pool's upgrade that has begun and not finished.
struct Roll {
    to: Version,
    is_running: bool,
}

/// `key` is `CANCEL` or `ROLLBACK`.
pub fn decide(target: Target, key: &str) -> Decision {
    let (status, rolls, goes_back) = (&target.cluster.status, rolls(target), key == ROLLBACK);
    let control_plane = status.control_plane_version.as_deref().and_then(Version::reported);
    let soaking = control_plane.filter(|_| goes_back && status.emulated_version.is_some() && target.covers(None));
    let mut versions: Vec<_> = rolls.values().map(|roll| roll.to).chain(soaking).collect();
    versions.sort();
    versions.dedup();
    let version = match versions[..] {
        [version] => version,
        [] => match upgrades(target).find(|(step, _)| !is_running(target, step)) {
            Some((_, version)) => version,
            None => return Decision::Refuse(nothing_under_way(target, goes_back)),
        },
        _ => return Decision::Refuse(format!("it is on the way to {}; name one --pool", text::list(versions))),
    };
    // A newer patch of the same minor must not start the upgrade again.
    let request = if raises_minor(target, version) {
        VersionRequest::Minor(version.minor)
    } else {
        VersionRequest::Full(version)
    };
    let (value, earlier) = (request.to_string(), target.annotation(&annotation::live(key)));

    let mut lines = vec![format!("Stops the upgrade to {value}, here and in later waves, until `release --resume`:")];
    lines.extend(soaking.map(|_| "  The control plane goes back to its previous version.".to_owned()));
    lines.extend(rolls.iter().map(|(pool, roll)| match (goes_back, roll.is_running) {
        (true, _) => format!("  Pool {pool} goes back: its upgraded nodes are replaced again."),
        (false, true) => format!("  Pool {pool} stops where it is, with nodes of both versions."),
        (false, false) => format!("  Pool {pool} stays half upgraded."),
    }));
    for (step, to) in upgrades(target) {
        lines.extend(match pool_of(&step.target) {
            None if is_running(target, step) => {
                let soaks = !target.cluster.spec()["rollbackSafeUpgrade"].is_null() && goes_back && request.matches(to);
                let then = if soaks { " It goes back if it then soaks." } else { "" };
                Some(format!("  The control plane's upgrade to {to} cannot be stopped.{then}"))
            }
            None if request.matches(to) => Some("  The control plane does not start.".to_owned()),
            Some(pool) if request.matches(to) && !rolls.contains_key(pool) => {
                Some(format!("  Pool {pool} does not start."))
            }
            _ => None,
        });
    }
    lines.extend(
        finished(target, Some(request))
            .into_iter()
            .filter(|_| goes_back)
            .map(|advice| format!("  Not undone: {advice}.")),
    );
    lines.extend(earlier.map(|earlier| {
        if earlier == value {
            format!("That has already been ordered for {value}.")
        } else {
            format!("This replaces the same order for {earlier}.")
        }
    }));
    lines.extend(target.suspension());
    Decision::Act(Order { lines, writes: vec![target.write().with(key, Some(&value))], ..Order::default() })
}

/// By the pool's name in GKE. Where the operator does not know the version, GKE is following the control plane.
fn rolls(target: Target) -> BTreeMap<String, Roll> {
    let status = &target.cluster.status;
    let version = |known: Option<&String>| Version::reported(known.or(status.control_plane_version.as_ref())?);
    let unfinished = status.memory.unfinished.iter().filter(|(_, it)| !it.settings_only);
    let unfinished = unfinished.map(|(pool, it)| (&**pool, version(it.version.as_ref()), false));
    let running = status.operations.iter().filter(|it| {
        [OperationKind::UpgradeNodes, OperationKind::AutoUpgradeNodes].iter().any(|kind| kind.to_string() == it.type_)
    });
    let running = running.filter_map(|operation| {
        let pool = pool_of(&operation.target)?;
        let ours = status.memory.attempts.iter().find(|it| it.is_open() && it.pool.as_deref() == Some(pool));
        // A change of settings runs under the same type of operation.
        let on_record = status
            .history
            .iter()
            .find(|entry| entry.operation.as_ref() == Some(&operation.name) && entry.action == Action::UpgradePool);
        let known = ours.and_then(|it| it.version.as_ref()).or(on_record.and_then(|entry| entry.to.as_ref()));
        ours.is_none_or(|it| it.action == Action::UpgradePool).then(|| (pool, version(known), true))
    });
    let all = unfinished.chain(running).filter(|(pool, ..)| target.covers(Some(pool)));
    all.filter_map(|(pool, to, is_running)| Some((pool.to_owned(), Roll { to: to?, is_running }))).collect()
}

/// The planned upgrades in their order, each with where it leads.
fn upgrades(target: Target<'_>) -> impl Iterator<Item = (&StepStatus, Version)> {
    let steps = target.steps().filter(|step| matches!(step.action, Action::UpgradeControlPlane | Action::UpgradePool));
    steps.filter_map(|step| Some((step, Version::reported(step.to.as_ref()?)?)))
}

fn is_running(target: Target, step: &StepStatus) -> bool {
    let attempts = &target.cluster.status.memory.attempts;
    let mut open = attempts.iter().filter(|attempt| attempt.is_open());
    open.any(|it| it.action == step.action && it.pool.as_deref() == pool_of(&step.target) && it.version == step.to)
}

fn raises_minor(target: Target, version: Version) -> bool {
    let status = &target.cluster.status;
    let planned = target.steps().map(|step| (&step.from, &step.to));
    let past = status.history.iter().filter(|it| target.covers(pool_of(&it.target))).map(|it| (&it.from, &it.to));
    let parse = |side: &Option<String>| Version::reported(side.as_ref()?);
    let starts = planned.chain(past).filter(|(_, to)| parse(to) == Some(version)).filter_map(|(from, _)| parse(from));
    // GKE reports a pool at its new version as soon as the roll begins, so the plan may not say where it came from.
    let converged = status.memory.converged.iter().filter_map(|it| Version::reported(&it.version));
    let start = starts.filter(|from| *from < version).min().or(converged.filter(|it| *it < version).max());
    status.emulated_version.is_some() || start.is_some_and(|from| from.minor < version.minor)
}

/// How to take back each pool whose last step was an upgrade that finished, to `request` if that is given.
fn finished(target: Target, request: Option<VersionRequest>) -> Vec<String> {
    let history = target.cluster.status.history.iter().rev().filter(|it| {
        matches!(it.action, Action::UpgradePool | Action::DowngradePool | Action::RollBackPool | Action::DeletePool)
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

fn nothing_under_way(target: Target, goes_back: bool) -> String {
    let status = &target.cluster.status;
    let is_upgrading = status.operations.iter().any(|it| it.type_ == OperationKind::UpgradeMaster.to_string());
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
