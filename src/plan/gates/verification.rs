//! `rollout.verify` holds a step until the one before has settled, and until there is a baseline to judge it by.

use jiff::SignedDuration;

use super::gate::{Gate, has_run_now};
use crate::{
    api::Action,
    checks::verification,
    model::{LivePool, Size, evidence::Unknown, workloads::Snapshot},
    plan::{
        Plan, Problem, Step, Subject, Wait,
        input::Input,
        memory::{Progress, VerifiedStep},
        pool_name,
        wait::Unverifiable,
    },
};

/// How often a step that is due looks again at what holds it.
const RECHECK: SignedDuration = SignedDuration::from_secs(10);

pub struct Verification;

impl Gate for Verification {
    fn check(&self, input: &Input, _: &Plan, step: &Step) -> Option<Wait> {
        let verify = input.desired.cluster.verify()?;
        if !input.memory.needs_a_read_for(step) {
            return None;
        }
        if let Some(wait) = settling(input, step) {
            return Some(wait);
        }
        let Some(reading) = &input.observed.workloads else { return Some(Wait::Baseline) };
        if reading.is_pending() && !input.reverts_harm(step) {
            return Some(Wait::Baseline);
        }
        let out_of_bounds = || {
            let mut answers = verify.queries.iter().zip(&reading.queries);
            let symptom =
                answers.find_map(|(query, answer)| verification::out_of_bounds(query, *answer.as_ref().ok()?))?;
            Some(Unverifiable::OutOfBounds { query: symptom.object, value: symptom.reason })
        };
        let unknown = if has_run_now(input, step) { None } else { reading.unknown(&verify.queries) };
        let of_reading =
            if input.reverts_harm(step) { None } else { unknown.as_ref().map(unreadable).or_else(out_of_bounds) };
        let cause = of_reading.or_else(|| unready_successor(input, reading.snapshot.as_ref().ok()?, step))?;
        // Pre-flight reads the cluster again with each look.
        let pause = if input.observed.inspection.is_some() { RECHECK * 6 } else { RECHECK };
        Some(Wait::Unverifiable { cause, until: Some(input.now + pause.min(verify.timeout)) })
    }

    /// What cannot be read stalls the cluster only if a step, or Ready, is waiting for it.
    fn problems(&self, input: &Input, plan: &Plan) -> Vec<Problem> {
        let of_ready = || {
            let record = input.desired.cluster.verify().and(input.memory.verification())?;
            let has_ended = record.steps.iter().all(|step| step.progress != Progress::Running);
            let holds_ready = record.is_settling() && has_ended && record.open_steps().any(|step| step.holds_ready);
            let cause =
                unreadable(record.unknown.as_ref().filter(|unknown| !(unknown.is_query && record.had_run_now))?);
            holds_ready.then_some(Wait::Unverifiable { cause, until: None })
        };
        let of_steps = plan.steps.iter().filter_map(Step::wait).find(|wait| matches!(wait, Wait::Unverifiable { .. }));
        let wait = of_steps.cloned().or_else(of_ready);
        Vec::from_iter(
            wait.map(|wait| Problem::transient(Subject::Cluster, wait.reason(), &format!("Waiting for {wait}"))),
        )
    }
}

/// The wait for the step before this one to settle.
pub fn settling(input: &Input, step: &Step) -> Option<Wait> {
    let (verify, record) = (input.desired.cluster.verify()?, input.memory.verification()?);
    // After a retry, the pool that was harmed may have to be rolled again before it can be well.
    let goes_on = |own: &VerifiedStep| {
        step.parts.iter().all(|part| own.parts.contains(part)) || (own.is_retried && own.pool == step.pool)
    };
    let mends_harm = input.reverts_harm(step) || input.empties_harmful_pool(step);
    if !record.is_settling() || mends_harm || record.open_steps().any(goes_on) {
        return None;
    }
    let wait = Wait::Settling { steps: record.summaries() };
    let Some(unknown) = &record.unknown else { return Some(wait) };
    match (has_run_now(input, step), unknown.is_query) {
        (true, true) => (!record.has_been_quiet(verify)).then_some(wait),
        (true, false) if record.has_long_been_unreadable(verify, input.now) => None,
        _ => Some(Wait::Unverifiable { cause: unreadable(unknown), until: None }),
    }
}

/// `run-now` passes what cannot be read, and nothing that can.
fn unreadable(unknown: &Unknown) -> Unverifiable {
    let why = unknown.message.clone();
    if unknown.is_query { Unverifiable::Query { why } } else { Unverifiable::Cluster { why } }
}

/// GKE calls a pool RUNNING whether or not its nodes have joined.
fn unready_successor(input: &Input, snapshot: &Snapshot, step: &Step) -> Option<Unverifiable> {
    if step.action() != Action::DeletePool || step.evicts() {
        return None;
    }
    let object = input.desired.pool(step.object.as_ref()?)?;
    let is_successor =
        |pool: &&LivePool| Some(&pool.name) != step.pool.as_ref() && pool_name::belongs(&pool.name, &object.name);
    let successor = input.observed.cluster.as_ref()?.pools.iter().find(is_successor)?;
    let nodes_of = |pool: Option<&String>| {
        snapshot.nodes.iter().filter(|node| Some(&node.pool) == pool && !node.is_lost).collect::<Vec<_>>()
    };
    let (new, old) = (nodes_of(Some(&successor.name)), nodes_of(step.pool.as_ref()));
    let is_meant_to_be_empty = Size::as_created(successor).targets.iter().all(|target| *target == 0);
    let has_none = new.is_empty() && !old.is_empty() && !is_meant_to_be_empty;
    let is_unready = has_none || new.iter().any(|node| node.unready.is_some());
    is_unready.then(|| Unverifiable::Nodes { pool: successor.name.clone() })
}
