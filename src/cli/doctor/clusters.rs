//! A real read in each cluster, since rights in IAM do not show that its API server will answer.

use futures::{StreamExt, stream};

use super::diagnosis::{Diagnosis, Verdict};
use crate::{
    api::Endpoint,
    model::LiveCluster,
    workloads::{self, ProbeFailure},
};

const CLUSTERS_AT_ONCE: usize = 32;

/// `remedy` has the commands that grant the rights to look into clusters.
pub async fn examine(mut clusters: Vec<LiveCluster>, token: &str, remedy: &[String]) -> Vec<Diagnosis> {
    clusters.sort_by_key(name);
    stream::iter(&clusters).map(|cluster| read(cluster, token, remedy)).buffered(CLUSTERS_AT_ONCE).collect().await
}

fn name(cluster: &LiveCluster) -> String {
    format!("{}/{}", cluster.text("location"), cluster.text("name"))
}

async fn read(cluster: &LiveCluster, token: &str, remedy: &[String]) -> Diagnosis {
    let name = name(cluster);
    if !cluster.state.is_serving() {
        return Diagnosis::new(Verdict::Skipped, format!("Cluster {name}, which is not running"));
    }
    let Err(failure) = workloads::probe(cluster, None, token).await else {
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
    let text = |cause| format!("Cluster {name} cannot be read: {cause}");
    match failure {
        ProbeFailure::Unauthenticated(cause) => Diagnosis::new(Verdict::Fault, text(cause)).mended_by([
            "deploy/setup-project --host \"$HOST\" --project \"$PROJECT\"",
            "kubectl -n gke-operator annotate --overwrite serviceaccount gke-operator \
             \"iam.gke.io/gcp-service-account=gke-operator@$HOST.iam.gserviceaccount.com\"",
            "kubectl -n gke-operator rollout restart deploy/gke-operator",
        ]),
        ProbeFailure::Forbidden(cause) => Diagnosis::new(verdict, text(cause)).mended_by(remedy),
        ProbeFailure::Unreachable(cause) => Diagnosis::new(verdict, text(cause)),
    }
}
