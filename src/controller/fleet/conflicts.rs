//! Finds the other GkeClusters that name the same cluster in GKE.

use std::{sync::Arc, time::Duration};

use kube::api::ListParams;
use tokio::{sync::Mutex, time::Instant};

use super::tenants::Tenants;
use crate::{
    controller::kube::{
        cached_object::{CachedObject, ClusterFacts, Key},
        client::KubeClient,
    },
    gke::Gke,
    model::{ClusterId, FailureKind, Managed},
    reconcile::environment::{Certainty, ConflictingOwner, Error},
    settings::Kind,
};

/// How long a list waits for others to share it. Objects that were deleted together ask at about the same time.
const GATHERING: Duration = Duration::from_millis(200);

/// The objects that are not being deleted, and the cluster that each names.
type Claims = Arc<[(Key, ClusterId)]>;

pub struct Conflicts {
    /// Other shards' objects are not in the cache.
    sharded: bool,
    /// When the last list began, and its answer. Those who ask during one list share the next.
    last_list: Mutex<Option<(Instant, Claims)>>,
}

impl Conflicts {
    pub fn new(sharded: bool) -> Self {
        Self { sharded, last_list: Mutex::default() }
    }

    pub async fn find(
        &self,
        (kube, tenants): (&KubeClient, &Tenants),
        (key, id): (&Key, &ClusterId),
        certainty: Certainty,
    ) -> Result<Vec<ConflictingOwner>, Error> {
        let may_conflict = |(other, other_id): &(Key, ClusterId)| other != key && may_be_the_same(id, other_id);
        let is_cached =
            || kube.cache.clusters().iter().filter_map(|cluster| claim(cluster)).any(|claim| may_conflict(&claim));
        if certainty == Certainty::Likely && !self.sharded && !is_cached() {
            return Ok(Vec::new());
        }
        let mut owners = Vec::new();
        for (other, other_id) in self.list(kube).await?.iter().filter(|other| may_conflict(other)) {
            // Only GKE can match a project's number with its id, and that is left until a delete is due.
            let is_worth_asking = certainty == Certainty::Certain || id.project == other_id.project;
            if is_worth_asking && reaches_the_same(tenants, (key, id), (other, other_id)).await? {
                let name = |object| {
                    let pool = CachedObject::pool(object).decoded()?.object;
                    (!pool.is_being_deleted()).then(|| pool.name_in_gke())
                };
                owners.push(ConflictingOwner { name: other.to_string(), pools: kube.pools_of(other, name).await? });
            }
        }
        Ok(owners)
    }

    async fn list(&self, kube: &KubeClient) -> Result<Claims, Error> {
        let asked = Instant::now();
        let mut last = self.last_list.lock().await;
        if let Some((_, claims)) = last.as_ref().filter(|(began, _)| *began > asked) {
            return Ok(claims.clone());
        }
        tokio::time::sleep(GATHERING).await;
        let (began, keep) = (Instant::now(), |object| claim(&CachedObject::cluster(object)));
        let claims = kube.list(Kind::Cluster, kube.scope.as_deref(), ListParams::default(), keep).await?;
        Ok(last.insert((began, claims.into())).1.clone())
    }
}

fn claim(object: &CachedObject<ClusterFacts>) -> Option<(Key, ClusterId)> {
    object.metadata.deletion_timestamp.is_none().then(|| (Key::of(&object.metadata), object.facts.id.clone()))
}

/// A project has an id and a number, and GKE takes either.
fn may_be_the_same(one: &ClusterId, other: &ClusterId) -> bool {
    let is_number = |id: &ClusterId| id.project.bytes().all(|byte| byte.is_ascii_digit());
    (&one.location, &one.name) == (&other.location, &other.name)
        && (one.project == other.project || is_number(one) != is_number(other))
}

/// An object that may not reach the project must not be able to keep a cluster in it alive.
async fn reaches_the_same(
    tenants: &Tenants,
    ours: (&Key, &ClusterId),
    other: (&Key, &ClusterId),
) -> Result<bool, Error> {
    let tenant = |(key, id): (&Key, &ClusterId)| tenants.find(&key.namespace, &id.project);
    if tenant(other).is_none() || ours.1.project == other.1.project {
        return Ok(tenant(other).is_some());
    }
    let mut identities = Vec::new();
    for (key, id) in [ours, other] {
        let Some(tenant) = tenant((key, id)) else { return Ok(false) };
        match tenants.get(tenant).reads.cluster(id).await {
            Ok(Some(live)) => identities.push(live.text("id").to_owned()),
            Ok(None) => return Ok(false),
            Err(failure) if failure.kind == FailureKind::Denied && key == other.0 => return Ok(false),
            Err(failure) => {
                let (other, project) = (other.0, &other.1.project);
                return Err(anyhow::anyhow!(
                    "GkeCluster {other} may name this cluster as project {project}: {failure}"
                )
                .into());
            }
        }
    }
    Ok(identities[0] == identities[1])
}
