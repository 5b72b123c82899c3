//! One cluster's check, as all three formats show it.

use jiff::Timestamp;
use serde::{Serialize, Serializer};

use crate::{
    api::Severity,
    checks::preflight::{self, Found},
    gke::Gke,
    model::{ClusterId, LiveCluster, Preflight, UpgradePath, evidence::PreflightRecord},
    version::{Version, VersionRequest},
    workloads,
};

/// From the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Outcome {
    Clear,
    Blocked,
    Error,
}

impl Outcome {
    /// What blocks is shown first.
    pub fn urgency(self) -> u8 {
        match self {
            Self::Blocked => 0,
            Self::Error => 1,
            Self::Clear => 2,
        }
    }
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
pub struct Verdict {
    /// `project/location/name`.
    pub cluster: String,
    pub outcome: Outcome,
    pub from: Option<String>,
    /// `None` if only a roll of every pool was checked.
    pub to: Option<String>,
    pub error: Option<String>,
    #[serde(serialize_with = "as_in_status")]
    pub findings: Vec<Found>,
}

fn as_in_status<S: Serializer>(found: &[Found], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(found.iter().map(Found::finding))
}

impl Verdict {
    pub fn failed(cluster: String, error: String) -> Self {
        Self { cluster, outcome: Outcome::Error, from: None, to: None, error: Some(error), findings: Vec::new() }
    }

    pub async fn reach(
        gke: &impl Gke,
        id: &ClusterId,
        to: Option<VersionRequest>,
        policy: &Preflight,
        token: Result<&str, &String>,
    ) -> Self {
        let (live, target) = match destination(gke, id, to).await {
            Ok(found) => found,
            Err(error) => return Self::failed(id.to_string(), error),
        };
        let path = UpgradePath::of_whole_cluster(&live, target);
        let (findings, error) = findings(gke, (id, &live), &path, policy, token).await;
        let blocking = || findings.iter().filter(|found| found.severity == Severity::Blocking);
        // A minor that is not on offer yet has no build to name.
        let name = |version: Version| version.to_string().trim_end_matches("-gke.0").trim_end_matches(".0").to_owned();
        Self {
            cluster: id.to_string(),
            outcome: match error {
                Some(_) => Outcome::Error,
                None if blocking().any(|found| found.is_unread) => Outcome::Error,
                None if blocking().next().is_some() => Outcome::Blocked,
                None => Outcome::Clear,
            },
            from: live.version.map(|version| version.to_string()),
            to: path.control_plane.map(|(_, to)| name(to)),
            error,
            findings,
        }
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|found| found.severity == severity).count()
    }
}

/// Every finding on the path, worst first, and why the cluster itself could not be read, if it could not.
pub async fn findings(
    gke: &impl Gke,
    (id, live): (&ClusterId, &LiveCluster),
    path: &UpgradePath,
    policy: &Preflight,
    token: Result<&str, &String>,
) -> (Vec<Found>, Option<String>) {
    let inspection = workloads::inspect(gke, &workloads::RealClusters, (id, live), path, policy.endpoint, token).await;
    let found = preflight::run(live, path, &inspection, policy, &mut PreflightRecord::default(), Timestamp::now());
    (found, inspection.inside.err())
}

/// A list can be stale, so the cluster is read again.
async fn destination(
    gke: &impl Gke,
    id: &ClusterId,
    to: Option<VersionRequest>,
) -> Result<(LiveCluster, Option<Version>), String> {
    let live = gke.cluster(id).await.map_err(|failure| failure.message)?.ok_or("it no longer exists")?;
    let (Some(current), true) = (live.version, live.state.is_serving()) else {
        return Err(format!("it is {}", live.text("status")));
    };
    let available = gke.versions(id).await.map_err(|failure| failure.message)?;
    let offered = |request: VersionRequest| {
        available.versions(live.channel()).iter().copied().rfind(|version| request.matches(*version))
    };
    let target = match to {
        None => offered(VersionRequest::Minor(current.minor.next())),
        Some(VersionRequest::UpgradeTarget) => {
            Some(available.upgrade_target(live.channel()).ok_or("it has no channel with an upgrade target")?)
        }
        Some(request) => offered(request).or(request.floor()),
    };
    Ok((live, target))
}
