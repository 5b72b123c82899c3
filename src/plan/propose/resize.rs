//! Node counts. No field of a pool holds its size, so that comes from Compute's instance groups.

use crate::{
    api::{
        Action, Impact, Reason,
        memory::{AttemptState, FailureKind},
    },
    model::{DesiredPool, LivePool, Request, Size, State},
    plan::{PlanBuilder, Step, Subject},
    settings::path,
    text,
};

/// A pool keeps its error for days after the machines that it was short of have come.
pub fn has_recovered(builder: &PlanBuilder, pool: &LivePool) -> bool {
    was_short_of_capacity(pool)
        && builder.observed.sizes.get(&pool.name).is_some_and(|size| size.as_ref().is_ok_and(Size::has_all_its_nodes))
}

pub fn was_short_of_capacity(pool: &LivePool) -> bool {
    matches!(pool.state, State::Error | State::Degraded) && FailureKind::shortage(&pool.complaint()).is_some()
}

/// The pool's size; or else a problem, since without it we cannot tell whether the spec is met.
pub fn read<'a>(builder: &mut PlanBuilder<'a>, spec: &DesiredPool, pool: &LivePool) -> Option<&'a Size> {
    match builder.observed.sizes.get(&pool.name)? {
        Ok(size) => Some(size),
        Err(failure) => {
            builder.plan.needs_polling = true;
            let message = format!("cannot read the pool's size from Compute: {failure}");
            builder.transient_problem(Subject::Pool(spec.object.clone()), failure.kind.reason(), message);
            None
        }
    }
}

pub fn propose(builder: &mut PlanBuilder, spec: &DesiredPool, pool: &LivePool) {
    let Some(count) = spec.node_count else { return };
    if pool.is_autoscaled() && *path::get(&spec.settings, "autoscaling.enabled") != false {
        let message =
            "the live pool is autoscaled, so nodeCount is not enforced; remove it, or set autoscaling.enabled to false";
        return builder.stall(Subject::Pool(spec.object.clone()), Reason::PoolIsAutoscaled, message.to_owned());
    }
    let Some(size) = read(builder, spec, pool) else { return };
    let request = Request::call_pool(builder.id(), &pool.name, "setSize", serde_json::json!({"nodeCount": count}));
    let mut sizes = size.targets.clone();
    sizes.dedup();
    let step = Step::new(Action::ResizePool, Some(&pool.name), Impact::None, request)
        .going(text::list(&sizes), count.to_string())
        .identified_by(&count.to_string());
    // A resize that fails for want of machines still moves the groups' targets.
    let failed = builder
        .plan
        .memory
        .attempts
        .iter()
        .any(|it| it.state != AttemptState::Succeeded && it.last_failure.is_some() && step.repeats(it));
    if sizes.iter().any(|size| *size != count) || (failed && !size.stable) {
        builder.plan.needs_polling |= failed;
        builder.push(step.asked_by(Some(&spec.object)).after(builder.updating(Some(&pool.name), "autoscaling")));
    }
}
