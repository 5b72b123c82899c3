//! A plan in the making.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::{Plan, PoolOutcome, Problem, Step, Subject, memory};
use crate::{
    api::{Reason, memory::Memory},
    model::{ClusterId, Desired, Failure, Observed},
    text,
};

pub struct PlanBuilder<'a> {
    pub desired: &'a Desired,
    pub observed: &'a Observed,
    pub now: Timestamp,
    pub plan: Plan,
    /// The step that makes the cluster ours, which all others wait for.
    pub claim: Option<usize>,
}

impl<'a> PlanBuilder<'a> {
    pub fn new(desired: &'a Desired, observed: &'a Observed, memory: Memory, now: Timestamp) -> Self {
        let pools =
            desired.pools.iter().map(|pool| PoolOutcome { object: pool.object.clone(), ..PoolOutcome::default() });
        Self { desired, observed, now, plan: Plan { memory, pools: pools.collect(), ..Plan::default() }, claim: None }
    }

    pub fn id(&self) -> &'a ClusterId {
        &self.desired.cluster.id
    }

    /// Returns the step's position, for later ones to name.
    pub fn push(&mut self, step: Step) -> usize {
        let to = step.to.clone();
        let step = if step.parts.is_empty() { step.identified_by(&to) } else { step };
        self.plan.steps.push(step.after(self.claim));
        self.plan.steps.len() - 1
    }

    pub fn extend(&mut self, steps: impl IntoIterator<Item = Step>) {
        for step in steps {
            self.push(step);
        }
    }

    /// The positions of the steps that send this setting of the cluster, or of a pool.
    pub fn updating(&self, pool: Option<&str>, setting: &str) -> Vec<usize> {
        let steps = self.plan.steps.iter().enumerate();
        steps
            .filter(|(_, step)| step.setting == setting && step.pool.as_deref() == pool)
            .map(|(index, _)| index)
            .collect()
    }

    pub fn outcome(&mut self, object: &str) -> &mut PoolOutcome {
        self.plan.pools.iter_mut().find(|pool| pool.object == object).expect("every pool object has an outcome")
    }

    /// A problem that a person must solve.
    pub fn stall(&mut self, subject: Subject, reason: Reason, message: String) {
        self.plan.problems.push(Problem { subject, reason, message, stalled: true, until: None });
    }

    /// A problem that may pass by itself, and stalls if it does not.
    pub fn transient_problem(&mut self, subject: Subject, reason: Reason, message: String) {
        self.plan.problems.push(Problem { subject, reason, message, stalled: false, until: None });
    }

    pub fn finish(mut self) -> Plan {
        let mut began = BTreeMap::new();
        for problem in self.plan.problems.iter_mut().filter(|problem| !problem.stalled) {
            let object = if let Subject::Pool(object) = &problem.subject { &**object } else { "" };
            let key = format!("{}/{object}", problem.reason);
            let since = self.plan.memory.problems.get(&key).copied().unwrap_or(self.now);
            let limit = since.saturating_add(Failure::STALL_AFTER).unwrap_or(since);
            problem.stalled = self.now >= limit;
            problem.until = (!problem.stalled).then_some(limit);
            began.insert(key, since);
        }
        self.plan.memory.problems = began;
        for problem in &mut self.plan.problems {
            problem.message = text::clip(&problem.message, 2000);
        }
        // Other versions may solve a problem, or give a step that is held another one to go to.
        self.plan.follows_offers |= !self.plan.steps.is_empty() || !self.plan.problems.is_empty();
        memory::prune(&mut self);
        self.plan
    }
}
