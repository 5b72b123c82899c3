//! Creates, drains and removes nodes as GKE does: a new node first if the pool surges, then one drain at a time.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::api::{DeleteParams, EvictParams, Patch, PatchParams, PostParams};
use kube::{Api, Client, ResourceExt};
use serde_json::{Value, json};

use super::pools::{POOL_LABEL, TEMPLATE_LABEL, Wanted};

/// When the drain of a node began.
const DRAINING_SINCE: &str = "gke-emulator/draining-since";
/// More exact than its `creationTimestamp`.
const CREATED: &str = "gke-emulator/created";

pub enum Progress {
    NodesDone(u32),
    /// It is cancelled, and has finished the nodes that it had begun.
    Stopped,
}

pub struct Roller<'a> {
    pub client: &'a Client,
    pub nodes: &'a [Node],
    pub pods: &'a [Pod],
}

fn is_cordoned(node: &Node) -> bool {
    node.spec.as_ref().is_some_and(|spec| spec.unschedulable == Some(true))
}

/// Since the time in that annotation.
fn age(node: &Node, annotation: &str) -> Option<Duration> {
    Some(Timestamp::now().duration_since(node.annotations().get(annotation)?.parse().ok()?).unsigned_abs())
}

impl Roller<'_> {
    /// Takes the pool one step further. Returns the operation that is at work on it, and how far that has come.
    pub async fn converge(&self, pool: &Wanted) -> kube::Result<Option<(usize, Progress)>> {
        let own: Vec<_> = self.nodes.iter().filter(|node| node.labels().get(POOL_LABEL) == Some(&pool.name)).collect();
        let Some((operation, total)) = pool.operation else { return self.keep_size(pool, &own).await.map(|()| None) };
        let is_fresh =
            |node: &&Node| pool.size > 0 && node.labels().get(TEMPLATE_LABEL) == pool.labels.get(TEMPLATE_LABEL);
        let (fresh, stale): (Vec<&Node>, Vec<_>) = own.into_iter().partition(is_fresh);
        for node in fresh.iter().filter(|node| is_cordoned(node)) {
            let back = json!({"metadata": {"annotations": {DRAINING_SINCE: null}}, "spec": {"unschedulable": false}});
            self.merge(node, back).await?;
        }
        let all_at_once = pool.is_blue_green || pool.size == 0;
        let surge = if all_at_once { pool.size } else { pool.size.min((pool.size + 1).saturating_sub(stale.len())) };
        let is_draining = stale.iter().any(|node| is_cordoned(node));
        let mut left = stale.len();
        // A round begins with its surge node.
        let is_mid_round = is_draining || fresh.len() + stale.len() != pool.size;
        if pool.is_cancelled && (all_at_once || !is_mid_round) {
            return Ok(Some((operation, Progress::Stopped)));
        }
        // Half of a node's time goes on its successor's start, and half on its drain and deletion.
        let is_starting = fresh.iter().any(|node| age(node, CREATED).is_some_and(|age| age < pool.node_time / 2));
        if fresh.len() < surge && (!pool.reuses_nodes || stale.is_empty()) {
            self.create(pool).await?;
            left = left.max(1);
        } else {
            for (index, node) in stale.iter().enumerate() {
                if is_cordoned(node) {
                    left -= usize::from(self.drain(node, pool).await? && pool.is_blue_green);
                } else if all_at_once || (index == 0 && !is_draining && !is_starting) {
                    self.patch(node, json!({"unschedulable": true})).await?;
                }
            }
        }
        Ok(Some((operation, Progress::NodesDone(total.saturating_sub(left.try_into().unwrap_or(total))))))
    }

    /// A drain that has begun is finished even if its roll was cancelled.
    async fn keep_size(&self, pool: &Wanted, own: &[&Node]) -> kube::Result<()> {
        let (cordoned, serving): (Vec<&Node>, Vec<_>) = own.iter().partition(|node| is_cordoned(node));
        for node in cordoned {
            self.drain(node, pool).await?;
        }
        match serving.len().cmp(&pool.size) {
            std::cmp::Ordering::Less => self.create(pool).await,
            std::cmp::Ordering::Greater if !pool.is_blue_green => {
                self.patch(serving[0], json!({"unschedulable": true})).await
            }
            _ => Ok(()),
        }
    }

    pub async fn remove_all_but(&self, pools: &[Wanted]) -> kube::Result<()> {
        let is_unwanted = |pool: &String| pools.iter().all(|it| it.name != *pool);
        for node in self.nodes.iter().filter(|node| node.labels().get(POOL_LABEL).is_some_and(is_unwanted)) {
            self.remove(node).await?;
        }
        Ok(())
    }

    async fn create(&self, pool: &Wanted) -> kube::Result<()> {
        let room = json!({"cpu": "64", "memory": "256Gi", "ephemeral-storage": "1Ti", "pods": "250"});
        let ready = json!({"type": "Ready", "status": "True", "reason": "KubeletReady"});
        let mut node: Node = serde_json::from_value(json!({
            "metadata": {"generateName": format!("gke-{}-", pool.name), "labels": pool.labels, "annotations": {CREATED: Timestamp::now()}},
            "status": {"capacity": room, "allocatable": room, "conditions": [ready]},
        }))
        .expect("it is a Node");
        let info = node.status.get_or_insert_default().node_info.get_or_insert_default();
        (info.kubelet_version, info.boot_id) = (format!("v{}", pool.version), Timestamp::now().to_string());
        let node = Api::<Node>::all(self.client.clone()).create(&PostParams::default(), &node).await?;
        // The API server taints a new node as not ready, and the controller that would clear that is not running.
        let labels = json!({"kubernetes.io/hostname": node.name_any()});
        self.merge(&node, json!({"metadata": {"labels": labels}, "spec": {"taints": null}})).await
    }

    /// Only the boot id, and what the pool's template sets, show that it is another machine.
    async fn rebuild(&self, node: &Node, pool: &Wanted) -> kube::Result<()> {
        let info = json!({"kubeletVersion": format!("v{}", pool.version), "bootID": Timestamp::now().to_string()});
        let ready =
            json!({"type": "Ready", "status": "True", "lastTransitionTime": format!("{:.0}", Timestamp::now())});
        let status = Patch::Merge(json!({"status": {"nodeInfo": info, "conditions": [ready]}}));
        Api::<Node>::all(self.client.clone()).patch_status(&node.name_any(), &PatchParams::default(), &status).await?;
        let metadata = json!({"labels": pool.labels, "annotations": {DRAINING_SINCE: null}});
        self.merge(node, json!({"metadata": metadata, "spec": {"unschedulable": false}})).await
    }

    async fn patch(&self, node: &Node, spec: Value) -> kube::Result<()> {
        self.merge(node, Value::from_iter([("spec", spec)])).await
    }

    async fn merge(&self, node: &Node, patch: Value) -> kube::Result<()> {
        let api = Api::<Node>::all(self.client.clone());
        api.patch(&node.name_any(), &PatchParams::default(), &Patch::Merge(patch)).await.map(drop)
    }

    fn pods_on<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = (&'a Pod, Api<Pod>)> {
        let on_it =
            self.pods.iter().filter(|pod| pod.spec.as_ref().is_some_and(|spec| spec.node_name == node.metadata.name));
        on_it.map(|pod| (pod, Api::namespaced(self.client.clone(), &pod.namespace().unwrap_or_default())))
    }

    /// Returns whether the node is empty. It is then removed or rebuilt, unless it is one of a blue-green roll's.
    async fn drain(&self, node: &Node, pool: &Wanted) -> kube::Result<bool> {
        let since = age(node, DRAINING_SINCE);
        if since.is_none() {
            self.merge(node, json!({"metadata": {"annotations": {DRAINING_SINCE: Timestamp::now()}}})).await?;
        }
        let is_overdue = since > Some(pool.drain_limit);
        let mut is_empty = since.unwrap_or_default() >= pool.node_time / 2;
        for (pod, api) in
            self.pods_on(node).filter(|(pod, _)| pod.owner_references().iter().all(|it| it.kind != "DaemonSet"))
        {
            is_empty = false;
            // A budget refuses with 429, and is asked again.
            if pool.respects_budgets && !is_overdue {
                drop(api.evict(&pod.name_any(), &EvictParams::default()).await);
            } else {
                drop(api.delete(&pod.name_any(), &DeleteParams::default()).await);
            }
        }
        if is_empty && pool.reuses_nodes && pool.operation.is_some() {
            self.rebuild(node, pool).await?;
        } else if is_empty && !pool.is_blue_green {
            self.remove(node).await?;
        }
        Ok(is_empty)
    }

    async fn remove(&self, node: &Node) -> kube::Result<()> {
        Api::<Node>::all(self.client.clone()).delete(&node.name_any(), &DeleteParams::default()).await.map(drop)
    }
}
