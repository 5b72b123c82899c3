//! The last check before a request is sent: the objects are still as they were planned from.
//!
//! The plan came from the cache, which may lag, and reading GKE may have taken long.

use kube::api::ObjectMeta;

use super::{
    environment::{Certainty, Error, Kubernetes},
    finalizers,
};
use crate::{
    api::{Action, Impact, annotation},
    model::{ClusterObjects, Managed},
    plan::{Step, memory::Memory},
};

/// The GkeCluster itself is checked by the write of the intent, which follows this.
pub async fn confirm(
    kube: &impl Kubernetes,
    objects: &mut ClusterObjects,
    memory: &Memory,
    step: &Step,
) -> Result<(), Error> {
    if step.impact() == Impact::Destroy
        && (finalizers::spare(kube, objects, memory, Certainty::Certain).await? || kube.is_uninstalling().await?)
    {
        return Err(Error::Outdated);
    }
    let is_current = async |certainty| {
        let (current, known) = (kube.current_pools(certainty).await?, || objects.pools.iter().map(|pool| &pool.object));
        let none_changed = current.iter().all(|now| known().any(|then| asks_the_same(&then.metadata, now)));
        let none_gone =
            known().all(|then| then.is_released() || current.iter().any(|now| now.uid == then.metadata.uid));
        Ok::<_, Error>(none_changed && none_gone)
    };
    // Where a cache disagrees, it may be the one that is behind.
    if (!needs_certainty(step) && is_current(Certainty::Likely).await?) || is_current(Certainty::Certain).await? {
        return Ok(());
    }
    Err(Error::Outdated)
}

/// The step takes something away or goes back, or acts on a pool that an object may only just have claimed.
fn needs_certainty(step: &Step) -> bool {
    let removes_nodes_or_pods =
        |path: &str| matches!(path, "locations" | "config.taints") || path.starts_with("autoscaling");
    step.impact() == Impact::Destroy
        || step.undoes()
        || step.action() == Action::ResizePool
        || (step.pool.is_some() && step.object.is_none())
        || step.differences.iter().any(|difference| removes_nodes_or_pods(difference.path))
}

/// Deleting an object raises its generation too.
fn asks_the_same(then: &ObjectMeta, now: &ObjectMeta) -> bool {
    fn ours(metadata: &ObjectMeta) -> impl Iterator<Item = (&String, &String)> {
        metadata.annotations.iter().flatten().filter(|(key, _)| annotation::is_ours(key))
    }
    (&then.uid, then.generation) == (&now.uid, now.generation) && ours(then).eq(ours(now))
}
