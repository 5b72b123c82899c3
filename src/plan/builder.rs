//! Collects the steps and problems that are proposed.

use super::{
    problem::{Problem, Subject},
    step::Step,
    wait::StepId,
    wait::Wait,
};
use crate::api::Reason;

/// It can only be added to, so a `StepId` stays valid.
#[derive(Default)]
pub struct PlanBuilder {
    steps: Vec<Step>,
    problems: Vec<Problem>,
    /// See `Plan`.
    pub warnings: Vec<String>,
    /// See `Plan::watches_window`.
    pub watches_window: bool,
    pub pending: Vec<Wait>,
    /// The step that creates or adopts the cluster.
    claim: Option<StepId>,
}

impl PlanBuilder {
    pub fn push(&mut self, step: Step) -> StepId {
        self.steps.push(step.after(self.claim));
        StepId(self.steps.len() - 1)
    }

    /// Adds the step that makes the cluster ours. All later steps wait for it.
    pub fn push_claim(&mut self, step: Step) {
        self.claim = Some(self.push(step));
    }

    pub fn extend(&mut self, steps: impl IntoIterator<Item = Step>) {
        for step in steps {
            self.push(step);
        }
    }

    pub fn step(&self, id: StepId) -> &Step {
        &self.steps[id.0]
    }

    /// The steps that this GkeNodePool asks for.
    pub fn steps_of(&mut self, object: &str) -> impl Iterator<Item = &mut Step> {
        self.steps.iter_mut().filter(move |step| step.object.as_deref() == Some(object))
    }

    pub fn find(&self, fits: impl Fn(&Step) -> bool) -> impl Iterator<Item = StepId> {
        self.steps.iter().enumerate().filter(move |(_, step)| fits(step)).map(|(index, _)| StepId(index))
    }

    /// The steps that send this setting of the cluster, or of a pool.
    pub fn updating(&self, pool: Option<&str>, setting: &str) -> Vec<StepId> {
        self.find(|step| step.kind.setting() == Some(setting) && step.pool.as_deref() == pool).collect()
    }

    pub fn is_stalled(&self, object: &str) -> bool {
        self.problems.iter().any(|problem| problem.stalled && problem.subject == Subject::Pool(object.to_owned()))
    }

    pub fn problem(&mut self, problem: Problem) {
        self.problems.push(problem);
    }

    pub fn stall(&mut self, subject: Subject, reason: Reason, message: &str) {
        self.problem(Problem::stalled(subject, reason, message));
    }

    pub fn transient_problem(&mut self, subject: Subject, reason: Reason, message: &str) {
        self.problem(Problem::transient(subject, reason, message));
    }

    pub fn finish(self) -> (Vec<Step>, Vec<Problem>) {
        (self.steps, self.problems)
    }
}
