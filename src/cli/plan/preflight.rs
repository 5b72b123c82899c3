//! `--check`: pre-flight on the path that a plan takes.

use tokio::sync::Semaphore;

use crate::{
    api::{Endpoint, Finding},
    checks::preflight::Found,
    cli::check::verdict,
    gke::{Client, Gke, Transport},
    model::{Desired, LiveCluster, Preflight},
    plan::Plan,
};

pub struct Checker {
    client: Client,
    permits: Semaphore,
}

pub struct Checked {
    pub findings: Vec<Finding>,
    /// Why the cluster's own API could not be read.
    pub unreadable: Option<String>,
    /// The controller will hold the plan for what blocks, or cannot be read.
    pub is_enforced: bool,
}

impl Checker {
    pub fn new(client: Client) -> Self {
        Self { client, permits: Semaphore::new(crate::cli::check::CLUSTERS_AT_ONCE) }
    }

    /// `None` if no step can harm workloads. The cluster is then not read.
    pub async fn check(
        &self,
        gke: &impl Gke,
        (desired, live, plan): (&Desired, &LiveCluster, &Plan),
        endpoint: Option<Endpoint>,
    ) -> Option<Checked> {
        let path = plan.upgrade_path(live)?;
        let policy =
            desired.cluster.preflight().cloned().unwrap_or_else(|| Preflight { endpoint, ..Preflight::default() });
        let _permit = self.permits.acquire().await;
        let token = self.client.token().await.map_err(|failure| failure.message);
        let (found, unreadable) =
            verdict::findings(gke, (&desired.cluster.id, live), &path, &policy, token.as_deref()).await;
        Some(Checked { findings: found.iter().map(Found::finding).collect(), unreadable, is_enforced: policy.enforces })
    }
}
