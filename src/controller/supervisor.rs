//! Keeps a panic in one object's work from the rest, and ends the process if a shared task ends.

use std::panic::AssertUnwindSafe;

use anyhow::anyhow;
use futures::FutureExt;
use tokio::task::JoinSet;

/// The tasks that must run for as long as the process does. Dropping this stops them.
#[derive(Default)]
pub struct Supervisor(JoinSet<&'static str>);

impl Supervisor {
    pub fn spawn(&mut self, name: &'static str, task: impl Future + Send + 'static) {
        self.0.spawn(async move {
            contain(task).await;
            name
        });
    }

    /// Returns when one of them has ended. Going on without it would leave statuses stale behind a healthy probe.
    pub async fn failure(&mut self) -> anyhow::Error {
        match self.0.join_next().await {
            Some(name) => anyhow!("{} has stopped", name.unwrap_or("a task")),
            None => std::future::pending().await,
        }
    }
}

/// `None` if it panics. The panic hook has then logged why.
pub async fn contain<T>(work: impl Future<Output = T>) -> Option<T> {
    AssertUnwindSafe(work).catch_unwind().await.ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_task_that_panics_or_returns_is_reported_by_name() {
        let mut supervisor = Supervisor::default();
        supervisor.spawn("the patient one", std::future::pending::<()>());
        supervisor.spawn("the poller", async { panic!("on purpose") });
        assert_eq!(supervisor.failure().await.to_string(), "the poller has stopped");
        supervisor.spawn("the watch", async {});
        assert_eq!(supervisor.failure().await.to_string(), "the watch has stopped");
    }
}
