//! A plan as text: all that it would send, wait for, report and remember.

use serde_json::json;

use super::fixture::{Fixture, Planned};
use crate::{
    api::{self, Condition, UndoStatus},
    plan::Step,
};

pub fn golden(fixture: &Fixture) -> String {
    let Planned { plan, report } = fixture.plan();
    let mut lines = vec![format!("## {}", fixture.name)];
    lines.extend(report.cluster.plan.as_ref().map(|status| format!("plan {}", status.id)));
    lines.extend(plan.steps.iter().zip(1..).flat_map(|(step, number)| step_lines(step, number)));
    lines.extend(plan.finished.iter().map(|finished| {
        format!(
            "finished: {}, failure {:?}",
            finished.attempt.summary,
            finished.failure.as_ref().map(|failure| failure.kind)
        )
    }));
    lines.extend(plan.annotations.ignored.iter().map(|(_, why)| format!("warns: {why}")));
    lines.extend(plan.warnings.iter().map(|warning| format!("warns: {warning}")));
    lines.extend(report.cluster.undo.iter().map(undo));
    lines.extend(
        report.cluster.failures.iter().map(|failure| format!("retry covers {} of {}", failure.reason, failure.target)),
    );
    lines.push(ready("cluster", &report.cluster.conditions));
    let pools = fixture.pool_names().zip(&report.pools);
    lines.extend(pools.filter_map(|(name, status)| Some(ready(&format!("pool {name}"), &status.as_ref()?.conditions))));
    lines.extend(plan.pools.iter().filter(|pool| pool.unclaimed).map(|pool| format!("{} claims nothing", pool.object)));
    lines.extend(plan.released.then(|| "the cluster's finalizer goes".to_owned()));
    lines.extend(
        plan.pools
            .iter()
            .filter(|pool| pool.release.is_some())
            .map(|pool| format!("the finalizer of {} goes", pool.object)),
    );
    lines.extend(plan.next_deadline().map(|deadline| format!("wakes at {deadline}")));
    lines.extend(plan.needs_polling().then(|| "wakes at each drift interval".to_owned()));
    lines.extend(plan.awaited_peers().iter().map(|peer| format!("wakes when {peer} changes")));
    lines.extend(plan.rolling_out.then(|| "keeps its rollout slot".to_owned()));
    lines.push(format!("memory {}\n", json!(plan.memory)));
    lines.join("\n")
}

fn step_lines(step: &Step, number: usize) -> Vec<String> {
    let request = &step.request;
    let path = request.path.splitn(5, '/').last().unwrap();
    let body = request.body.as_ref().map(|body| format!(" {body}")).unwrap_or_default();
    let mut lines = vec![
        format!("{number}. {} [{:?}]", step.summary(), step.impact()),
        format!("   {:?} {path}{body}", request.verb),
    ];
    lines.extend(step.warning.as_ref().map(|warning| format!("   warns: {warning}")));
    lines.extend(step.note.as_ref().map(|note| format!("   note: {note}")));
    lines.extend(step.wait().map(|wait| format!("   waits {}: {wait}", wait.reason())));
    lines
        .extend(step.last_failure.as_ref().map(|failure| format!("   failed {}: {}", failure.reason, failure.message)));
    lines
}

fn undo(status: &UndoStatus) -> String {
    let upgrades =
        status.upgrades.iter().map(|upgrade| format!("{} {:?} as {}", upgrade.target, upgrade.state, upgrade.named_as));
    let [cancel, rollback] = [&status.cancel, &status.rollback].map(|value| value.as_deref().unwrap_or("nothing"));
    format!("cancel names {cancel}, rollback {rollback}: {}", upgrades.collect::<Vec<_>>().join(", "))
}

fn ready(subject: &str, conditions: &[Condition]) -> String {
    let ready = api::condition(conditions, api::READY).unwrap();
    let stalled = if api::is_true(conditions, api::STALLED) { ", stalled" } else { "" };
    format!("{subject}: {}{stalled}: {}", ready.reason, ready.message)
}
