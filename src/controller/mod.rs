//! The controller: watches, reconciles, pollers, leadership and probes.

mod clusters;
mod connection;
mod context;
mod environment;
mod fleet;
mod kube;
mod orphans;
mod poll;
mod server;

use std::{future::pending, sync::Arc, time::Duration};

use ::kube::runtime::controller::Action;
use futures::{
    FutureExt, StreamExt,
    future::{BoxFuture, Shared},
};
use jiff::Timestamp;
use tokio::{net::TcpListener, sync::oneshot};

use self::{kube::cached_object::Key, server::probes};
use crate::{reconcile::environment::Error, settings::Kind};

pub use self::{
    context::{Context, Options},
    fleet::tenants::read_grants,
};

/// How long reconciles that are under way get to record what they sent. Cutting one short is safe.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);

type Stop = Shared<BoxFuture<'static, ()>>;

/// Runs until `stop`, or fails on losing the Lease.
pub async fn run(context: Context, listener: TcpListener, stop: BoxFuture<'static, ()>) -> anyhow::Result<()> {
    let (context, stop) = (Arc::new(context), stop.shared());
    tokio::spawn(axum::serve(listener, probes::router(context.health.clone(), context.metrics.clone())).into_future());
    let Some(election) = &context.election else {
        lead(context.clone(), stop).await;
        return Ok(());
    };
    tracing::info!("waiting for the Lease");
    let won = tokio::select! {
        () = election.win(|reachable| context.health.set_ready(reachable)) => true,
        () = stop.clone() => false,
    };
    if won {
        tokio::select! {
            () = lead(context.clone(), stop) => {}
            () = election.hold() => anyhow::bail!("lost the Lease"),
        }
    }
    election.resign().await;
    Ok(())
}

async fn lead(context: Arc<Context>, stop: Stop) {
    context.metrics.leader.set(1);
    // No reconcile may run before both lists are in, or it would take a declared pool for an undeclared one.
    for kind in [Kind::Cluster, Kind::Pool] {
        let (synced, first_list) = oneshot::channel();
        tokio::spawn(watch(context.clone(), kind, synced));
        tokio::select! {
            _ = first_list => {}
            () = stop.clone() => return,
        }
    }
    let cache = &context.kube.cache;
    context.rollout_slots.restore();
    tokio::spawn(context.drift_poller.clone().run());
    tokio::spawn(context.operation_poller.clone().run());
    tokio::spawn(sweep_connections(context.clone()));
    context.health.set_ready(true);
    tracing::info!(version = env!("CARGO_PKG_VERSION"), "running");

    let clusters = cache.cluster_queue.controller().graceful_shutdown_on(stop.clone()).run(
        async |stub, context: Arc<Context>| {
            clusters::reconcile(&context, &Key::of(&stub.metadata)).await.map(Action::requeue)
        },
        |_, error, _| retry(error),
        context.clone(),
    );
    let orphans = cache.orphan_queue.controller().graceful_shutdown_on(stop.clone()).run(
        async |stub, context: Arc<Context>| {
            let _slot = context.limiter.take("").await;
            let again = Box::pin(orphans::reconcile(&context.kube, &Key::of(&stub.metadata))).await?;
            let pause = again.map(|at| at.duration_since(Timestamp::now()).try_into().unwrap_or_default());
            Ok(pause.map_or_else(Action::await_change, Action::requeue))
        },
        |_, error, _| retry(error),
        context.clone(),
    );
    tokio::select! {
        _ = async { tokio::join!(clusters.for_each(async |_| ()), orphans.for_each(async |_| ())) } => {}
        () = stop.then(|()| tokio::time::sleep(SHUTDOWN_GRACE)) => {}
    }
    tracing::info!("stopped");
}

async fn watch(context: Arc<Context>, kind: Kind, synced: oneshot::Sender<()>) {
    let selector = context.options.selector.as_deref().filter(|_| kind == Kind::Cluster);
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
            () = context.cluster_left.notified() => {}
            () = retry => {}
        }
    }
}

fn retry(error: &Error) -> Action {
    let pause = match error {
        Error::Outdated => Duration::from_millis(200),
        Error::Other(_) => {
            tracing::warn!(%error, "the reconcile failed");
            Duration::from_secs(3)
        }
    };
    Action::requeue(pause.mul_f64(1.0 + fastrand::f64()))
}
