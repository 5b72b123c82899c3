//! Proposes every step between live GKE and the specs, without regard to gates or to what is running.

mod bootstrap;
mod claim;
mod cluster;
mod context;
mod create;
mod delete;
mod downgrade;
mod exclusion;
mod maintenance;
mod managers;
mod members;
mod new_pool;
mod pause;
mod pool_state;
mod pools;
mod recover;
mod replace;
mod resize;
mod resolve;
mod settings;
mod undo;
mod undo_steps;
mod upgrade;

use std::mem::take;

pub use self::claim::with_approved_claims;
use self::{cluster::Lifecycle, context::Context};
use super::{
    builder::PlanBuilder,
    input::Input,
    outcome::{Plan, PoolOutcome},
    problem::{Problem, Subject},
    step::Step,
};
use crate::{
    api::Reason,
    model::{DesiredCluster, DesiredPool, NotRead},
    text,
};

pub fn steps(input: &Input) -> Plan {
    let mut builder = PlanBuilder::default();
    let findings = match cluster::propose(input, &mut builder) {
        Lifecycle::Stop => Ok(Plan::default()),
        Lifecycle::Create(spec) => create::propose(input, spec, &mut builder),
        Lifecycle::Manage(spec, live) => manage(&Context::new(input, spec, live), &mut builder),
    };
    let findings = findings.unwrap_or_else(|NotRead| {
        debug_assert!(false, "`required_reads` must ask for all that the planner uses");
        builder = PlanBuilder::default();
        builder.problem(
            Problem::transient(Subject::Everything, Reason::UnknownVersion, "the available versions were not read")
                .polled(),
        );
        Plan::default()
    });
    let (warnings, pending) = (take(&mut builder.warnings), take(&mut builder.pending));
    let watches_window = builder.watches_window;
    let (steps, mut problems) = builder.finish();
    let objects = input.desired.pools.iter().map(Some).chain([None]);
    problems.extend(objects.filter_map(|pool| delete::lost_create(input, pool)));

    let (cluster, live) = (&input.desired.cluster, input.observed.cluster.as_ref());
    let owned = live.is_some_and(|live| live.owner() == Some(&cluster.owner));
    let outcome = |pool: &DesiredPool| {
        let outcome = findings.pool(&pool.object).cloned().unwrap_or_else(|| PoolOutcome::new(&pool.object));
        PoolOutcome { release: delete::release(input, pool, outcome.release.clone()), ..outcome }
    };
    Plan {
        id: plan_id(cluster, &steps),
        steps,
        problems,
        warnings,
        pending,
        watches_window,
        pools: input.desired.pools.iter().map(outcome).collect(),
        owned,
        pools_at_once: cluster.rollout.max_concurrent_pools,
        released: cluster.deleted.is_some() && !delete::may_have_a_cluster(input),
        ..findings
    }
}

/// Proposes the steps for a live cluster that is ours, or is about to be. Returns what it found out on the way.
fn manage(context: &Context, builder: &mut PlanBuilder) -> Result<Plan, NotRead> {
    let survey = pool_state::survey(context, builder);
    undo::propose(context, builder, &survey.pools);
    recover::propose(context, builder);
    let renewal = exclusion::propose(context, builder, &survey.pools);
    let deferred = settings::propose_for_cluster(context, builder, &survey.pools);
    let pools = pools::propose(context, builder, survey.pools)?;
    let versions = upgrade::propose(context, builder, &pools, deferred.channel)?;
    pools::propose_rolls(context, builder, &pools, &survey.outcomes)?;
    // GKE validates a maintenance policy against the version, so it goes last.
    builder.extend(deferred.maintenance.into_iter().chain(renewal));
    recover::propose_label(context, builder);
    pause::propose(context, builder);

    let (assessment, mut outcomes) = upgrade::assess(context, &pools, versions.as_ref(), survey.outcomes);
    claim::review(context, builder, &pools, &mut outcomes);
    Ok(Plan {
        target: versions.and_then(|versions| versions.target),
        assessment: Some(assessment),
        pools: outcomes,
        ..Plan::default()
    })
}

/// Made only of what `gke-operator plan` also sees, so that both arrive at the same id. It must never change.
fn plan_id(cluster: &DesiredCluster, steps: &[Step]) -> String {
    let is_covered = |step: &Step| step.is_covered_by_id(&cluster.rollout);
    let covers_any = steps.iter().any(is_covered);
    let named = steps.iter().filter(|step| !step.action().is_housekeeping() && (!covers_any || is_covered(step)));
    let cluster = cluster.id.to_string();
    let words = named.flat_map(|step| step.parts.iter().cloned().chain([step.sides().0]));
    let words: Vec<_> = [cluster].into_iter().chain(words).collect();
    // The letter keeps YAML from reading an unquoted id as a number.
    format!("p{}", text::digest(words.iter().map(String::as_str), 11))
}
