//! The one read of a cluster that pre-flight makes. A source that only one check needs may fail alone.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, de::IgnoredAny};

use super::{
    api_calls,
    client::{ClusterClient, address},
    kind::Kind,
    memory::Charge,
    objects::{Object, Owner, ServiceName},
    pod_spec::{NodeSelector, PERSISTENT_DISK, Source},
    services, snapshot,
    store::Store,
    webhooks,
};
use crate::{
    api::Endpoint,
    model::{
        LiveCluster,
        inspection::{Details, Volume},
        workloads::Snapshot,
    },
};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct VolumeSpec {
    claim_ref: Option<ServiceName>,
    node_affinity: VolumeAffinity,
    csi: Option<Source>,
    gce_persistent_disk: Option<IgnoredAny>,
    local: Option<IgnoredAny>,
    host_path: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct VolumeStatus {
    phase: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct VolumeAffinity {
    required: NodeSelector,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct AutoscalerSpec {
    scale_target_ref: Owner,
}

/// `replicas` is how many of the API server's are to be asked for their counts of calls.
pub async fn read(
    live: &LiveCluster,
    endpoint: Option<Endpoint>,
    token: &str,
    replicas: usize,
) -> Result<(Snapshot, Details), String> {
    let address = address(live, endpoint)?;
    let client = ClusterClient::with_token(&address, token)?;
    let (mut for_webhooks, mut for_services) = (Charge::new(&client.share), Charge::new(&client.share));
    let others = async {
        let webhooks = webhooks::list(&client, &mut for_webhooks).await?;
        let optional = tokio::join!(
            services::list(&client, &mut for_services),
            autoscaled(&client),
            volumes(&client),
            api_calls::read(&address, token, replicas)
        );
        Ok((webhooks, optional))
    };
    let (store, (webhooks, (services, autoscaled, volumes, deprecated_calls))) =
        tokio::try_join!(biased; pods_and_nodes(&client), others)?;
    let services = services.map(|listed| services::join(listed, &store)).ok();
    let details = Details { webhooks, services, autoscaled, volumes, deprecated_calls };
    Ok((snapshot::take(&store, Timestamp::UNIX_EPOCH), details))
}

async fn pods_and_nodes(client: &ClusterClient) -> Result<Store, String> {
    let mut store = Store::new(BTreeSet::new(), true, Charge::new(&client.share));
    let controllers = [Kind::Deployment, Kind::ReplicaSet, Kind::StatefulSet, Kind::DaemonSet, Kind::Job];
    // The nodes go last, or a pod on a node that has only just come would seem to have lost it.
    for kind in controllers.into_iter().chain([Kind::Budget, Kind::Pod, Kind::Node]) {
        let filter = [("fieldSelector", if kind == Kind::Pod { "status.phase!=Succeeded" } else { "" })];
        let keep = |object: &[u8]| store.apply(kind, object, false, Timestamp::UNIX_EPOCH).map(drop);
        let listed = client.list_text(kind.path(), &filter, keep).await;
        listed.map_err(|error| client.describe_list("list", kind.path(), &error))?;
    }
    Ok(store)
}

/// This only shapes advice and adds a few warnings, so the check goes on without the right to it.
async fn autoscaled(client: &ClusterClient) -> BTreeSet<String> {
    let mut targets = BTreeSet::new();
    let keep = |Object { metadata, spec, .. }: Object<AutoscalerSpec, IgnoredAny>| {
        let Owner { kind, name, .. } = spec.scale_target_ref;
        targets.insert(crate::text::clip(&format!("{kind} {}/{name}", metadata.namespace), 150));
    };
    drop(client.list("/apis/autoscaling/v2/horizontalpodautoscalers", &[], keep).await);
    targets
}

async fn volumes(client: &ClusterClient) -> Result<BTreeMap<String, Volume>, String> {
    let mut volumes = BTreeMap::new();
    let keep = |Object { spec, status, .. }: Object<VolumeSpec, VolumeStatus>| {
        // A volume that is retained still names the claim that it had, and another may have that name by now.
        if matches!(&*status.phase, "Released" | "Failed") {
            return;
        }
        let driver = spec.csi.map(|csi| csi.driver).or(spec.gce_persistent_disk.map(|_| PERSISTENT_DISK.to_owned()));
        let node_terms = spec.node_affinity.required.terms(&BTreeMap::new());
        let volume = Volume { driver, is_local: spec.local.or(spec.host_path).is_some(), node_terms };
        volumes.extend(spec.claim_ref.map(|claim| (format!("{}/{}", claim.namespace, claim.name), volume)));
    };
    client.list("/api/v1/persistentvolumes", &[], keep).await?;
    Ok(volumes)
}
