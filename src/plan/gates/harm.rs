//! What has harmed the workloads is not tried again. While the harm stands, no other disruptive step starts either.

use std::{cell::OnceCell, collections::BTreeSet};

use super::gate::Gate;
use crate::{
    api::Reason,
    model::{LivePool, Strategy, evidence::SymptomKind},
    plan::{
        Plan, Problem, Step, Subject, Wait,
        input::Input,
        memory::{FailedStep, PoolRoll, Recovery, Verification},
    },
    text,
};

#[derive(Default)]
pub struct Harm {
    is_halted: OnceCell<bool>,
}

impl Gate for Harm {
    fn check(&self, input: &Input, plan: &Plan, step: &Step) -> Option<Wait> {
        let is_halted =
            || input.memory.has_harm() || input.memory.standing_failures(input.observed, plan).next().is_some();
        let is_held = step.can_harm_workloads()
            && *self.is_halted.get_or_init(is_halted)
            && !input.reverts_harm(step)
            && !input.empties_harmful_pool(step);
        (is_held || input.memory.failed_steps().iter().any(|failed| failed.forbids(step))).then_some(Wait::Harm)
    }

    /// For the cluster, and for each pool whose step it was.
    fn problems(&self, input: &Input, plan: &Plan) -> Vec<Problem> {
        let memory = input.memory;
        let record = memory.verification().filter(|record| record.harm.is_some());
        let standing: Vec<_> = memory.standing_failures(input.observed, plan).collect();
        let failures =
            if standing.is_empty() && record.is_some() { memory.failed_steps().iter().collect() } else { standing };
        let (Some(last), true) = (failures.last(), input.observed.cluster.is_some()) else { return Vec::new() };

        let steps = text::clip(&text::list(failures.iter().map(|failed| &failed.summary)), 200);
        let cause = record.and_then(|record| record.harm.as_ref()).map_or(&last.message, |harm| &harm.message);
        let state = record.map_or(HALTED.to_owned(), |record| state(input, record, &failures));
        let message = format!(
            "Verification of \"{steps}\" failed: {}. {state}. {}",
            text::clip(cause, 1000),
            ways_on(input, &failures)
        );
        let pools: BTreeSet<_> = failures.iter().filter_map(|failed| failed.object.clone()).collect();
        let subjects = pools.into_iter().map(Subject::Pool).chain([Subject::Cluster]);
        subjects.map(|subject| Problem::stalled(subject, Reason::VerificationFailed, &message)).collect()
    }
}

const HALTED: &str = "The rollout is halted, and nothing more starts";

/// What has been done about the harm.
fn state(input: &Input, record: &Verification, failures: &[&FailedStep]) -> String {
    let still_runs = failures.iter().any(|failed| failed.is_running(input.memory, input.observed));
    let state = match record.harm.as_ref().map(|harm| harm.recovery) {
        None | Some(Recovery::Impossible | Recovery::NotAskedFor) => HALTED.to_owned(),
        Some(Recovery::Undoing) => {
            let blocked = record.symptoms.iter().find(|symptom| symptom.kind == SymptomKind::BlockedDrain);
            let delay = blocked.map(|symptom| format!(", delayed by {} ({})", symptom.object, symptom.reason));
            format!("Going back{}", delay.unwrap_or_default())
        }
        Some(Recovery::Watching) => "It has been undone, and it remains to be seen whether that helps".to_owned(),
        Some(Recovery::Helped) => "It has been undone, and all is well again".to_owned(),
        Some(Recovery::DidNotHelp) if still_runs => {
            "It has been undone, but going back did not help; part of the cluster still runs what it brought".to_owned()
        }
        Some(Recovery::DidNotHelp) => {
            "It has been undone, but going back did not help: the version is not the cause".to_owned()
        }
    };
    let notes = input.observed.cluster.iter().flat_map(|live| &live.pools).filter_map(|pool| note(input, pool));
    let refused = input.memory.attempts().iter().filter(|attempt| attempt.action.reason() == Reason::RollingBack);
    let refused = refused.filter_map(|attempt| {
        let failure = attempt.last_failure.as_ref().filter(|failure| failure.kind.stall_after().is_some())?;
        Some(format!("Could not {}: {}", attempt.summary, text::clip(&failure.message, 200)))
    });
    [state].into_iter().chain(refused.chain(notes).take(4)).collect::<Vec<_>>().join(". ")
}

/// What a halt leaves of a blue-green roll.
fn note(input: &Input, pool: &LivePool) -> Option<String> {
    match (input.memory.roll_of(pool, input.observed), pool.obstacle_to_rollback()) {
        (PoolRoll::Running { .. } | PoolRoll::Soaking { .. }, Some(obstacle)) => {
            Some(format!("Pool {} goes on: {obstacle}", pool.name))
        }
        (PoolRoll::Stopped { .. }, _) if Strategy::of(&pool.settings) == Strategy::BlueGreen => {
            Some(format!("The old nodes of pool {} stay cordoned until it goes back or on", pool.name))
        }
        _ => None,
    }
}

fn ways_on(input: &Input, failures: &[&FailedStep]) -> String {
    let handle = &input.desired.cluster.handle;
    let can_go_back = |failed: &&FailedStep| {
        let Some((live, floor)) = input.observed.cluster.as_ref().zip(failed.floor) else { return false };
        let is_half_way = |pool: &LivePool| input.memory.roll_of(pool, input.observed).upgrade() >= Some(floor);
        live.emulated.is_some() || live.pools.iter().any(|pool| pool.version >= Some(floor) || is_half_way(pool))
    };
    let is_going_back = input
        .memory
        .verification()
        .and_then(|record| record.harm.as_ref())
        .is_some_and(|harm| harm.recovery == Recovery::Undoing);
    let way_back = if failures.iter().any(can_go_back) && !is_going_back {
        format!("To go back: `gke-operator rollback {handle}`. ")
    } else if failures.iter().all(|failed| failed.floor.is_none() && !failed.has_unknown_change) {
        "To go back, put the exact old value in the spec. ".to_owned()
    } else {
        String::new()
    };
    format!("{way_back}To try again: `gke-operator retry {handle}`")
}
