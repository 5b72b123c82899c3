//! What has harmed the workloads is not tried again. While the harm stands, no other disruptive step starts either.

use std::{cell::OnceCell, collections::BTreeSet};

use super::gate::Gate;
use crate::{
    api::{Reason, annotation},
    model::evidence::SymptomKind,
    plan::{
        Plan, Problem, Step, Subject, Wait,
        input::Input,
        memory::{FailedStep, Progress, Recovery, Verification},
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
        let message =
            format!("Verification of \"{steps}\" failed: {}. {state}. {}", text::clip(cause, 1000), ways_on(&failures));
        let pools: BTreeSet<_> = failures.iter().filter_map(|failed| failed.object.clone()).collect();
        let subjects = pools.into_iter().map(Subject::Pool).chain([Subject::Cluster]);
        subjects.map(|subject| Problem::stalled(subject, Reason::VerificationFailed, &message)).collect()
    }
}

const HALTED: &str = "The rollout is halted";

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
    let has_old_nodes = record.steps.iter().any(|step| step.progress == Progress::Undone && step.pool.is_some());
    if has_old_nodes && !input.desired.cluster.is_gated() {
        return format!("{state}. GKE may upgrade those nodes again, unless a maintenance exclusion stops it");
    }
    state
}

fn ways_on(failures: &[&FailedStep]) -> String {
    let other_way = match (
        failures.iter().any(|failed| failed.has_unknown_change),
        failures.iter().any(|failed| failed.floor.is_some()),
    ) {
        (true, _) => "",
        (_, true) => ", or take everything off that version and have no spec ask for it",
        (_, false) => ", or put the exact old value back in the spec",
    };
    format!("To go on, set {} on the GkeCluster to a new value{other_way}", annotation::RETRY)
}
