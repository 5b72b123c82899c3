//! Enforces `nodeCount`.

use serde_json::json;

use super::context::Context;
use crate::{
    api::Reason,
    model::{LivePool, PoolSpec, Request, Size},
    plan::{Problem, Step, StepKind, Subject, builder::PlanBuilder},
};

/// The pool's size. A failure to read it is a problem, since without it we cannot tell whether the spec is met.
pub fn live_size<'a>(
    context: &Context<'a>,
    builder: &mut PlanBuilder,
    spec: &PoolSpec,
    pool: &LivePool,
) -> Option<&'a Size> {
    match context.observed.sizes.get(&pool.name)? {
        Ok(size) => Some(size),
        Err(failure) => {
            let message = format!("cannot read the pool's size from Compute: {failure}");
            builder.problem(
                Problem::transient(Subject::Pool(spec.object.clone()), failure.kind.reason(), &message).polled(),
            );
            None
        }
    }
}

pub fn propose(context: &Context, builder: &mut PlanBuilder, spec: &PoolSpec, pool: &LivePool) {
    let Some(count) = spec.node_count else { return };
    if pool.is_autoscaled() && !spec.disables_autoscaling() {
        let message =
            "the live pool is autoscaled, so nodeCount is not enforced; remove it, or set autoscaling.enabled to false";
        return builder.stall(Subject::Pool(spec.object.clone()), Reason::PoolIsAutoscaled, message);
    }
    let Some(size) = live_size(context, builder, spec, pool) else { return };
    let request = Request::call_pool(context.id, &pool.name, "setSize", json!({"nodeCount": count}));
    let mut sizes = size.targets.clone();
    sizes.dedup();
    let step = Step::new(StepKind::ResizePool { from: sizes.clone(), to: count }, Some(&pool.name), request);
    let note = step.evicts().then(|| "the pods of the nodes that go are evicted".to_owned());
    let step = Step { note, ..step };
    // A resize that fails for want of machines still moves the groups' targets.
    if sizes.iter().any(|size| *size != count) || (context.memory.has_failed(&step) && !size.stable) {
        builder.push(step.asked_by(Some(&spec.object)).after(builder.updating(Some(&pool.name), "autoscaling")));
    }
}
