//! Sends a pool's new machine or image in the call that changes its version, so that its nodes roll once.
//!
//! This comes after the gates, which have judged each change alone: neither can pass on the other's approval.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde_json::Value;

use super::{
    gates::{Asked, Gates},
    graph,
    input::Input,
    outcome::Plan,
    step::Step,
    wait::StepId,
};
use crate::{
    api::{Action, Impact},
    settings, text,
};

pub fn combine_rolls(input: &Input, gates: &Gates, mut plan: Plan) -> Plan {
    let carriers = carriers(input, gates, &plan);
    for (update, upgrade) in &carriers {
        let update = plan.steps[*update].clone();
        absorb(&mut plan.steps[*upgrade], update);
    }
    if !carriers.is_empty() {
        plan.steps = graph::sorted(std::mem::take(&mut plan.steps), |step| !carriers.contains_key(&step));
    }
    note_rolls(&mut plan.steps);
    plan
}

/// For each update, the upgrade that can carry it without delaying either.
fn carriers(input: &Input, gates: &Gates, plan: &Plan) -> BTreeMap<usize, usize> {
    let steps = &plan.steps;
    let (memory, all) = (input.memory, || steps.iter().enumerate());
    let upgrades = all().rev().filter(|(_, step)| step.action() == Action::UpgradePool);
    let first_upgrades: BTreeMap<_, _> = upgrades.map(|(index, step)| (&step.pool, index)).collect();
    let updates =
        all().filter(|(_, step)| step.pool.is_some() && step.kind.setting().is_some_and(settings::goes_with_version));
    let mut pairs: BTreeMap<_, _> =
        updates.filter_map(|(index, step)| Some((index, *first_upgrades.get(&step.pool)?))).collect();
    if pairs.is_empty() {
        return pairs;
    }
    for prerequisite in steps.iter().flat_map(|step| &step.after) {
        pairs.remove(&prerequisite.0);
    }
    let delays = delays(input, gates, plan);
    pairs.retain(|&update, &mut upgrade| {
        let pool = steps[update].pool.as_deref().unwrap_or_default();
        // The steps before the upgrade wait for a pool's unfinished roll, and this update may be what finishes it.
        let is_repair = memory.unfinished(pool).is_some() && !steps[upgrade].after.is_empty();
        !is_repair
            && !memory.needs_separate_rolls(pool)
            && memory.attempt_at(&steps[update]) == memory.attempt_at(&steps[upgrade])
            && delays[update] == delays[upgrade]
            // The update may be just what GKE wants before the control plane's step that it has refused.
            && !delays[upgrade].by_failure
    });
    pairs
}

/// What holds a step, or any step that it waits for.
#[derive(Default, PartialEq)]
struct Delay {
    /// Each wait's reason and end.
    waits: BTreeSet<(u8, Option<Timestamp>)>,
    by_failure: bool,
}

fn delays(input: &Input, gates: &Gates, plan: &Plan) -> Vec<Delay> {
    let mut delays: Vec<Delay> = Vec::new();
    for step in &plan.steps {
        let slot: Vec<_> = gates.waits(Asked::AfterLocks, input, plan, step).collect();
        let failure = input.memory.attempt_at(step).and_then(|attempt| attempt.last_failure.as_ref());
        let mut delay = Delay {
            waits: step.waits.iter().chain(&slot).map(|wait| (wait.reason() as u8, wait.until())).collect(),
            by_failure: failure.is_some_and(|failure| failure.kind.stall_after().is_some()),
        };
        for earlier in step.after.iter().map(|earlier| &delays[earlier.0]) {
            delay.waits.extend(&earlier.waits);
            delay.by_failure |= earlier.by_failure;
        }
        delays.push(delay);
    }
    delays
}

fn absorb(upgrade: &mut Step, update: Step) {
    if let (Some(Value::Object(body)), Some(Value::Object(fields))) = (&mut upgrade.request.body, update.request.body) {
        body.extend(fields);
    }
    let waits: Vec<_> = update.waits.into_iter().filter(|wait| !upgrade.waits.contains(wait)).collect();
    upgrade.waits.extend(waits);
    upgrade.parts.extend(update.parts);
    upgrade.differences.extend(update.differences);
    upgrade.after.extend(update.after);
}

/// Says which upgrades carry settings, and where a change of settings costs a pool one more roll.
fn note_rolls(steps: &mut [Step]) {
    // A change of zones adds and removes nodes, and leaves the rest.
    let rolls = |step: &Step| match step.action() {
        Action::UpdatePool => step.impact() == Impact::Nodes && step.kind.setting() != Some("locations"),
        action => matches!(action, Action::UpgradePool | Action::DowngradePool),
    };
    let mut last_rolls = BTreeMap::new();
    for (index, step) in steps.iter_mut().enumerate().filter(|(_, step)| rolls(step)) {
        let is_update = step.action() == Action::UpdatePool;
        let other = last_rolls.insert(step.pool.clone(), (StepId(index), is_update));
        let other = other.filter(|(_, was_update)| is_update || *was_update);
        let other = other.map(|(other, _)| format!("One more roll of the pool's nodes, besides that of {other}"));
        let carried = (!is_update && !step.differences.is_empty())
            .then(|| format!("The same roll changes {}", text::list(&step.differences)));
        step.note = other.into_iter().chain(carried).reduce(|one, other| format!("{one}. {other}"));
    }
}
