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
    let replicas = match (path.raises_minor(), id.is_zonal()) {
        (false, _) => 0,
        (true, true) => 1,
        (true, false) => 3,
    };
    let inside = async { clusters.read_in_detail(live, endpoint, token?, replicas).await };
    let paused_reasons = async {
        if !path.is_upgrade() {
            return Ok(Vec::new());
        }
        let info = gke.call::<UpgradeInfo>(&Request::cluster_upgrade_info(id)).await;
        info.map(|info| info.outlook(live.channel()).paused_reasons).map_err(|failure| failure.message)
    };
    let (inside, capacity, paused_reasons) =
        tokio::join!(inside, gke::read_capacity(gke, id, live, path), paused_reasons);
    Inspection { inside, capacity, paused_reasons }
}
