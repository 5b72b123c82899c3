//! Which steps the value of an `approve` or `run-now` annotation covers. Each value is good only once.

use std::collections::BTreeMap;

use super::stored::Memory;
use crate::{
    model::{Annotation, Annotations, Desired},
    plan::{Plan, Step, Wait, input::Input},
    version::VersionRequest,
};

/// A plan id covers the steps that its plan had when the annotation first matched it, and no others.
/// A version or a minor covers one upgrade: from the first plan that leads there until nothing more does.
///
/// Returns the `approve` annotations that have only now come to cover something.
pub fn renew_grants(memory: &mut Memory, desired: &Desired, plan: &Plan) -> Vec<Annotation<String>> {
    let all = [&desired.cluster.annotations].into_iter().chain(desired.pools.iter().map(|pool| &pool.annotations));
    let approvals = all.clone().flat_map(|annotations| &annotations.approve);
    let unmatched = approvals.filter(|approval| !memory.grants.contains_key(&approval.value));
    let unmatched: BTreeMap<_, _> = unmatched.map(|approval| (&approval.value, approval)).collect();
    let named: Vec<_> = all
        .flat_map(|annotations| [&annotations.approve, &annotations.run_now])
        .flatten()
        .map(|annotation| &annotation.value)
        .collect();
    memory.grants.retain(|id, _| named.contains(&id));
    for (value, limit) in named.iter().filter_map(|value| Some((*value, version_limit(value)?))) {
        let under_way = memory.attempts.iter().any(|attempt| attempt.is_open() && attempt.version.is_some());
        if plan.steps.iter().any(|step| step.version().is_some_and(|version| limit.reaches(version))) {
            memory.grants.entry(value.clone()).or_insert_with(|| vec![value.clone()]);
        } else if plan.assessment.is_some() && !under_way {
            memory.grants.entry(value.clone()).and_modify(Vec::clear);
        }
    }
    if named.contains(&&plan.id) && !plan.steps.is_empty() {
        let gated = plan.shown_steps().filter(|step| step.is_covered_by_id(&desired.cluster.rollout));
        memory.grants.entry(plan.id.clone()).or_insert_with(|| gated.flat_map(|step| step.parts.clone()).collect());
    }
    unmatched
        .into_values()
        .filter(|approval| memory.grants.get(&approval.value).is_some_and(|grant| !grant.is_empty()))
        .cloned()
        .collect()
}

type Values = fn(&Annotations) -> &Vec<Annotation<String>>;

/// Whether that annotation, on the cluster or on the step's own pool, covers the step.
pub fn is_granted(input: &Input, step: &Step, annotation: Values) -> bool {
    grant(input.desired, input.memory, step, annotation).is_some()
}

/// The one that does.
pub(super) fn grant<'a>(
    desired: &'a Desired,
    memory: &Memory,
    step: &Step,
    annotation: Values,
) -> Option<&'a Annotation<String>> {
    let pool = step.object.as_ref().and_then(|object| desired.pool(object));
    let all = [&desired.cluster.annotations].into_iter().chain(pool.map(|pool| &pool.annotations));
    all.flat_map(annotation).find(|annotation| covers(memory, &annotation.value, step))
}

pub fn covers(memory: &Memory, value: &str, step: &Step) -> bool {
    memory.grants.get(value).is_some_and(|grant| match version_limit(value) {
        Some(limit) => !grant.is_empty() && step.version().is_some_and(|version| limit.reaches(version)),
        None => step.parts.iter().all(|part| grant.contains(part)),
    })
}

/// The version or minor that a value names, if it is not a plan id.
fn version_limit(value: &str) -> Option<VersionRequest> {
    VersionRequest::parse(value).ok().flatten().filter(|limit| *limit != VersionRequest::Latest)
}

impl Memory {
    pub fn is_used_up(&self, value: &str) -> bool {
        self.grants.get(value).is_some_and(Vec::is_empty)
    }
}

impl Plan {
    /// Whether naming its id would no longer approve it, as when the very same plan comes up a second time.
    pub fn is_id_used(&self) -> bool {
        let is_left_out = |step: &Step| {
            step.waits.iter().any(|wait| matches!(wait, Wait::Approval { .. })) && !covers(&self.memory, &self.id, step)
        };
        self.memory.grants.get(&self.id).is_some_and(|left| left.is_empty() || self.steps.iter().any(is_left_out))
    }
}
