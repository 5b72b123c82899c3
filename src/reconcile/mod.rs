//! One reconcile of a cluster and its pools. It never waits for an operation, and may be cut short at any await.

mod confirm;
pub mod environment;
mod execute;
mod finalizers;
mod observe;
mod report;
mod requeue;
mod status_writer;

pub use self::requeue::{Requeue, SlotNeed};
use self::{
    environment::{Environment, Error},
    status_writer::StatusWriter,
};
use crate::{
    model::{ClusterObjects, Desired, Managed},
    plan,
};

pub async fn reconcile(env: &impl Environment, mut objects: ClusterObjects) -> Result<Requeue, Error> {
    // 1. Finalizers: add them, and let go of the objects that can go without a call to GKE.
    let memory = plan::memory::load(&objects.cluster.object, env.now());
    finalizers::sync(env, &mut objects, &memory).await?;
    if objects.cluster.object.is_released() {
        return Ok(Requeue::default());
    }
    let desired = Desired::new(&objects, env.installation());
    let mut writer = StatusWriter::new(env, objects);

    // 2. Observe: read GKE, the rest of the fleet and, if a step is being verified, the workloads.
    let mut observed = match observe::observe(env, &writer.objects.cluster.object, &desired, &memory).await? {
        Ok(observed) => observed,
        Err(unreadable) => return report::report_unreadable(env, &mut writer, &desired, memory, unreadable).await,
    };

    // 3. Plan: propose every step from here to the specs, and find what each waits for.
    let began = std::time::Instant::now();
    let proposal = plan::Proposal::new(&desired, &observed, &memory, env.now());
    let plan = observe::admit(env, &proposal, &desired, &mut observed, &memory).await?;
    tracing::debug!(steps = plan.steps.len(), micros = began.elapsed().as_micros(), "planned");

    // 4. Execute: for each step that waits for nothing, check the specs again, store the intent, and send.
    let executed = execute::execute(env, &mut writer, &desired, &observed, plan).await?;

    // 5. Report: write statuses and Events, and say when to reconcile again.
    report::report(env, &mut writer, &desired, observed, &proposal, executed).await
}
