//! The controller: watches, reconciles, pollers, leadership and probes.

mod clock;
mod clusters;
mod connection;
mod context;
mod environment;
mod fleet;
mod kube;
mod notify;
mod orphans;
mod poll;
mod server;
mod supervisor;
mod watches;

use std::{future::pending, sync::Arc, time::Duration};

use ::kube::runtime::controller::Action;
use futures::{
    FutureExt, StreamExt,
    future::{BoxFuture, Shared},
};
use tokio::{net::TcpListener, sync::oneshot, task::JoinSet};
use tracing::Instrument;

use self::{
    kube::cached_object::Key,
    server::probes,
    supervisor::{Supervisor, contain},
};
use crate::{reconcile::environment::Error, settings::Kind};

pub use self::{
    context::{Context, Options},
    fleet::tenants::read_grants,
    notify::{Notifier, NotifyFormat},
};

/// How long reconciles that are under way get to record what they sent. Cutting one short is safe.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);

type Stop = Shared<BoxFuture<'static, ()>>;

/// Runs until `stop`. Fails on losing the Lease, or one of its tasks.
pub async fn run(context: Context, listener: TcpListener, stop: BoxFuture<'static, ()>) -> anyhow::Result<()> {
    let router = probes::router(context.health.clone(), context.metrics.clone());
    let mut supervisor = Supervisor::default();
    supervisor.spawn("the server for probes and metrics", axum::serve(listener, router).into_future());
    tokio::select! {
        outcome = act(context, stop) => outcome,
        failure = supervisor.failure() => Err(failure),
    }
}

/// All of `run` but the server. Dropping it stops every task, as if the process had died.
pub async fn act(context: Context, stop: BoxFuture<'static, ()>) -> anyhow::Result<()> {
    let (context, stop) = (Arc::new(context), stop.shared());
    let Some(election) = &context.election else { return lead(context.clone(), stop).await };
    tracing::info!("waiting for the Lease");
    let won = tokio::select! {
        () = election.win(|reachable| context.health.set_ready(reachable)) => true,
        () = stop.clone() => false,
    };
    let mut outcome = Ok(());
    if won {
        outcome = tokio::select! {
            outcome = lead(context.clone(), stop) => outcome,
            () = election.hold() => anyhow::bail!("lost the Lease"),
        };
    }
    election.resign().await;
    outcome
}

async fn lead(context: Arc<Context>, stop: Stop) -> anyhow::Result<()> {
    context.metrics.leader.set(1);
    let mut supervisor = Supervisor::default();
    // No reconcile may run before both lists are in, or it would take a declared pool for an undeclared one.
    for (kind, name) in [(Kind::Cluster, "the watch of GkeClusters"), (Kind::Pool, "the watch of GkeNodePools")] {
        let (synced, first_list) = oneshot::channel();
        supervisor.spawn(name, watch(context.clone(), kind, synced));
        tokio::select! {
            Ok(()) = first_list => {}
            failure = supervisor.failure() => return Err(failure),
            () = stop.clone() => return Ok(()),
        }
    }
    context.rollout_slots.restore();
    supervisor.spawn("the drift poller", context.drift_poller.clone().run());
    supervisor.spawn("the operation poller", context.operation_poller.clone().run());
    supervisor.spawn("the sweep of Argo CD's clusters", sweep_connections(context.clone()));
    if let Some(notifier) = context.options.notifier.clone() {
        supervisor.spawn("the delivery of notices", notifier.run(context.kube.cache.clone()));
    }
    context.health.set_ready(true);
    tracing::info!(version = env!("CARGO_PKG_VERSION"), "running");

    tokio::select! {
        () = work(&context, stop.clone()) => {}
        () = stop.then(|()| tokio::time::sleep(SHUTDOWN_GRACE)) => {}
        failure = supervisor.failure() => return Err(failure),
    }
    tracing::info!("stopped");
    Ok(())
}

/// Serves both queues until `stop`.
async fn work(context: &Arc<Context>, stop: Stop) {
    let cache = &context.kube.cache;
    let clusters = cache.cluster_queue.controller().graceful_shutdown_on(stop.clone()).run(
        async |stub, context: Arc<Context>| {
            let key = Key::of(&stub.metadata);
            // kube's runner polls every reconcile that it holds whenever one of them wakes, so each is a task of its own.
            let (mut task, own) = (JoinSet::new(), (context.clone(), key.clone()));
            task.spawn(async move { clusters::reconcile(&own.0, &own.1).await }.in_current_span());
            let pause = task.join_next().await.and_then(Result::ok).unwrap_or_else(panicked)?;
            context.kube.cache.cluster_queue.note_success(&key);
            Ok(Action::requeue(pause))
        },
        |stub, error, context| retry(error, context.kube.cache.cluster_queue.note_failure(&Key::of(&stub.metadata))),
        context.clone(),
    );
    let orphans = cache.orphan_queue.controller().graceful_shutdown_on(stop).run(
        async |stub, context: Arc<Context>| {
            let (key, _slot) = (Key::of(&stub.metadata), context.limiter.take("").await);
            let reconcile = Box::pin(orphans::reconcile(&context.kube, &key, context.now()));
            let again = contain(reconcile).await.unwrap_or_else(panicked)?;
            context.kube.cache.orphan_queue.note_success(&key);
            Ok(again.map_or_else(Action::await_change, |at| Action::requeue(context.until(at))))
        },
        |stub, error, context| retry(error, context.kube.cache.orphan_queue.note_failure(&Key::of(&stub.metadata))),
        context.clone(),
    );
    tokio::join!(clusters.for_each(async |_| ()), orphans.for_each(async |_| ()));
}

fn panicked<T>() -> Result<T, Error> {
    Err(anyhow::anyhow!("it panicked").into())
}

async fn watch(context: Arc<Context>, kind: Kind, synced: oneshot::Sender<()>) {
    let selector = if kind == Kind::Cluster { context.options.selector.as_deref() } else { None };
    let gone = |key: &Key| {
        if kind == Kind::Cluster {
            context.forget(key);
        }
    };
    context.kube.watch(kind, selector, synced, gone).await;
}

async fn sweep_connections(context: Arc<Context>) {
    loop {
        let failed = context
            .connector()
            .sweep()
            .await
            .inspect_err(|error| tracing::warn!(%error, "cannot tidy Argo CD's clusters"))
            .is_err();
        let retry =
            async { if failed { tokio::time::sleep(context.options.drift_interval).await } else { pending().await } };
        tokio::select! {
            () = context.kube.cache.unregistered.notified() => {}
            () = retry => {}
        }
    }
}

/// Each retry reads GKE again, so a failure that lasts is retried less often. A watch event still ends the wait.
fn retry(error: &Error, earlier_failures: u32) -> Action {
    let first = match error {
        Error::Outdated => Duration::from_millis(200),
        Error::Other(_) => {
            tracing::warn!(%error, "the reconcile failed");
            Duration::from_secs(3)
        }
    };
    let pause = (first * (1 << earlier_failures.min(6))).min(Duration::from_secs(10));
    Action::requeue(pause.mul_f64(1.0 + fastrand::f64()))
}
