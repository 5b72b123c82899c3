//! One read for pre-flight: GKE, Compute and the cluster itself, side by side.

use super::cluster_api::ClusterApi;
use crate::{
    api::Endpoint,
    gke::{self, Gke},
    model::{ClusterId, LiveCluster, Request, UpgradeInfo, UpgradePath, inspection::Inspection},
};

pub async fn inspect(
    gke: &impl Gke,
    clusters: &dyn ClusterApi,
    (id, live): (&ClusterId, &LiveCluster),
    path: &UpgradePath,
    endpoint: Option<Endpoint>,
    token: Result<&str, &String>,
) -> Inspection {
    let replicas = match (path.raises_minor(), path.may_remove_an_api(live) && !id.is_zonal()) {
        (false, _) => 0,
        (true, false) => 1,
        (true, true) => 3,
    };
    let inside = async { clusters.read_in_detail(live, endpoint, token?, replicas).await };
    let outlook = async {
        let info = gke.call::<UpgradeInfo>(&Request::cluster_upgrade_info(id)).await;
        info.map(|info| info.outlook(live.channel())).map_err(|failure| failure.message)
    };
    let (inside, capacity, outlook) = tokio::join!(inside, gke::read_capacity(gke, id, live, path), outlook);
    Inspection { inside, capacity, outlook }
}
