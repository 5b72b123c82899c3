//! A real read in each cluster, since rights in IAM do not show that its API server will answer.

use futures::{StreamExt, stream};

use super::{
    declared::Declared,
    diagnosis::{Diagnosis, Verdict},
};
use crate::{
    api::Endpoint,
    model::LiveCluster,
    workloads::{self, ProbeFailure},
};

const CLUSTERS_AT_ONCE: usize = 32;
const OPT_OUT: &str =
    "Its upgrades will wait, unless its GkeCluster sets rollout.preflight.enabled and rollout.verify.enabled to false";

/// The commands that mend each kind of refusal.
pub struct Remedies {
    pub identity: Vec<String>,
    pub rights: Vec<String>,
}

pub async fn examine(
    mut clusters: Vec<LiveCluster>,
    declared: &Declared,
    token: &str,
    remedy: &Remedies,
) -> Vec<Diagnosis> {
    if clusters.is_empty() {
        return vec![Diagnosis::new(Verdict::Skipped, "A read in a cluster, since the project has none yet")];
    }
    clusters.sort_by_key(name);
    stream::iter(&clusters)
        .map(|cluster| read(cluster, declared, token, remedy))
        .buffered(CLUSTERS_AT_ONCE)
        .collect()
        .await
}

fn name(cluster: &LiveCluster) -> String {
    format!("{}/{}", cluster.text("location"), cluster.text("name"))
}

async fn read(cluster: &LiveCluster, declared: &Declared, token: &str, remedy: &Remedies) -> Diagnosis {
    let name = name(cluster);
    if !cluster.state.is_serving() {
        return Diagnosis::new(Verdict::Skipped, format!("Cluster {name}, which is not running"));
    }
    if declared.is_opted_out(cluster) {
        return Diagnosis::new(Verdict::Skipped, format!("Cluster {name}, whose GkeCluster turns off both checks"));
    }
    let Err(failure) = workloads::probe(cluster, declared.endpoint(cluster), token).await else {
        return Diagnosis::new(Verdict::Ok, format!("Cluster {name} can be read"));
    };
    if matches!(failure, ProbeFailure::Unreachable(_))
        && workloads::probe(cluster, Some(Endpoint::PrivateIp), token).await.is_ok()
    {
        let text =
            format!("Cluster {name} can be read only at its private address: set connection.endpoint: PrivateIP");
        return Diagnosis::new(Verdict::Warning, text);
    }
    // A project may hold clusters that the operator is never to manage.
    let verdict = if cluster.owner().is_some() { Verdict::Fault } else { Verdict::Warning };
    let text = |cause| format!("Cluster {name} cannot be read: {cause}. {OPT_OUT}");
    match failure {
        ProbeFailure::Unauthenticated(cause) => Diagnosis::new(Verdict::Fault, text(cause)).mended_by(&remedy.identity),
        ProbeFailure::Forbidden(cause) => Diagnosis::new(verdict, text(cause)).mended_by(&remedy.rights),
        ProbeFailure::Unreachable(cause) => Diagnosis::new(
            verdict,
            text(format!("{cause}. Open its DNS endpoint, or add this address to its authorized networks")),
        ),
    }
}
