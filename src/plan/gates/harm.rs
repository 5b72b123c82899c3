//! Once a step has harmed the workloads, no other disruptive step starts.

use super::gate::Gate;
use crate::{
    api::{Reason, annotation},
    model::evidence::SymptomKind,
    plan::{
        Plan, Problem, Step, Subject, Wait,
        input::Input,
        memory::{Progress, Recovery, Verification},
    },
    text,
};

pub struct Harm;

impl Gate for Harm {
    fn check(&self, input: &Input, _: &Plan, step: &Step) -> Option<Wait> {
        (input.memory.has_harm() && step.is_disruptive() && !input.reverts_harm(step)).then_some(Wait::Harm)
    }

    /// For the cluster, and for each pool whose step it was.
    fn problems(&self, input: &Input, _: &Plan) -> Vec<Problem> {
        let Some(record) = input.memory.verification() else { return Vec::new() };
        let Some(message) = record.failure(input.desired.cluster.is_gated()) else { return Vec::new() };
        let pools = record.steps.iter().filter_map(|step| step.object.clone()).map(Subject::Pool);
        pools
            .chain([Subject::Cluster])
            .map(|subject| Problem::stalled(subject, Reason::VerificationFailed, &message))
            .collect()
    }
}

impl Verification {
    /// What happened, what has been done about it, and how to go on.
    pub(crate) fn failure(&self, is_gated: bool) -> Option<String> {
        let harm = self.harm.as_ref()?;
        let steps = self.summaries();
        let blocked = self.symptoms.iter().find(|symptom| symptom.kind == SymptomKind::BlockedDrain);
        let delay =
            blocked.map(|symptom| format!(", delayed by {} ({})", symptom.object, symptom.reason)).unwrap_or_default();
        let state = match harm.recovery {
            Recovery::Impossible | Recovery::NotAskedFor => "The rollout is halted".to_owned(),
            Recovery::Undoing => format!("Going back{delay}"),
            Recovery::Watching => "It has been undone, and it remains to be seen whether that helps".to_owned(),
            Recovery::Helped => "It has been undone, and all is well again".to_owned(),
            Recovery::DidNotHelp => {
                "It has been undone, but going back did not help: the version is not the cause".to_owned()
            }
        };
        let has_old_nodes = self.steps.iter().any(|step| step.progress == Progress::Undone && step.pool.is_some());
        let warning = if has_old_nodes && !is_gated {
            ". GKE may upgrade those nodes again, unless a maintenance exclusion stops it"
        } else {
            ""
        };
        let other_way = if self.steps.iter().any(|step| step.action.is_some()) {
            ", or have the spec ask for what was there before"
        } else {
            ""
        };
        Some(format!(
            "Verification of \"{steps}\" failed: {}. {state}{warning}. To go on, set {} to a new value{other_way}",
            text::clip(&harm.message, 1000),
            annotation::RETRY
        ))
    }
}
