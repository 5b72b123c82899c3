//! Writes an order's annotations.

use std::time::Duration;

use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use kube::{
    Api, Client, CustomResourceExt, ResourceExt,
    api::{DynamicObject, ListParams, Patch, PatchParams, PostParams},
};
use serde_json::json;

use super::target::{Order, Write};
use crate::{
    api::{GkeCluster, GkeNodePool, annotation},
    cli::kubernetes::explain,
};

/// Flux drops the fields of every manager whose name begins with `kubectl`.
const FIELD_MANAGER: &str = "gke-operator-cli";
const TIMEOUT: Duration = Duration::from_secs(30);
const NAME_TIMEOUT: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(250);

pub enum Unsent {
    /// The object has changed since it was read, so the order must be worked out again.
    Outdated,
    Failed(String),
}

impl From<kube::Error> for Unsent {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) if status.code == 409 => Self::Outdated,
            other => Self::Failed(explain(&other)),
        }
    }
}

/// The user's name, as the API server knows it. An order, above all a stop, does not fail for want of it.
pub async fn caller(client: &Client) -> Option<String> {
    let (api, params, review) = (Api::all(client.clone()), PostParams::default(), SelfSubjectReview::default());
    let answer = tokio::time::timeout(NAME_TIMEOUT, api.create(&params, &review)).await;
    answer.ok()?.ok()?.status?.user_info?.username
}

/// The pair names the GkeCluster that the order is for.
pub async fn send(
    client: &Client,
    caller: Option<&str>,
    (namespace, cluster): &(String, String),
    order: &Order,
) -> Result<(), Unsent> {
    let late = |what: &str| Unsent::Failed(format!("{what} within {} s", TIMEOUT.as_secs()));
    for write in &order.writes {
        if let Some(id) = &write.used_grant {
            let forgotten = tokio::time::timeout(TIMEOUT, forget_grant(client, namespace, cluster, id)).await;
            forgotten.map_err(|_| late("the operator did not forget the used approval"))??;
            return Err(Unsent::Outdated);
        }
        let sent = tokio::time::timeout(TIMEOUT, patch(client, caller, write, order.basis.is_some())).await;
        sent.map_err(|_| late("the API server did not answer"))??;
    }
    Ok(())
}

async fn patch(client: &Client, caller: Option<&str>, write: &Write, if_unchanged: bool) -> kube::Result<()> {
    let mut annotations = write.annotations.clone();
    for (key, value) in &write.annotations {
        let signature = caller.zip(value.as_deref()).map(|(caller, value)| annotation::signature(caller, value));
        annotations.insert(annotation::signature_key(key), signature);
    }
    // The uid keeps it from an object that has taken the name since.
    let mut metadata = json!({"uid": write.object.uid(), "annotations": annotations});
    if if_unchanged {
        metadata["resourceVersion"] = write.object.resource_version().into();
    }
    let namespace = write.object.namespace().unwrap_or_default();
    let api = Api::<DynamicObject>::namespaced_with(client.clone(), &namespace, &write.resource);
    let params = PatchParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PatchParams::default() };
    api.patch(&write.object.name_any(), &params, &Patch::Merge(json!({"metadata": metadata}))).await.map(drop)
}

/// The operator forgets that an id was used once no annotation of the cluster or its pools names it.
async fn forget_grant(client: &Client, namespace: &str, cluster: &str, id: &str) -> Result<(), Unsent> {
    let resources = [GkeCluster::api_resource(), GkeNodePool::api_resource()];
    let [clusters, pools] =
        resources.each_ref().map(|resource| Api::<DynamicObject>::namespaced_with(client.clone(), namespace, resource));
    let pools = pools.list(&ListParams::default()).await?.into_iter();
    let pools =
        pools.filter(|pool| pool.data["spec"]["clusterRef"]["name"] == cluster).map(|pool| (&resources[1], pool));
    let mut writes = Vec::new();
    for (resource, object) in pools.chain([(&resources[0], clusters.get(cluster).await?)]) {
        let mut write = Write::to(resource.clone(), object.into());
        for key in [annotation::APPROVE, annotation::RUN_NOW] {
            let names_it = |key: &str| write.object.annotations().get(key).is_some_and(|value| value.trim() == id);
            if names_it(key) {
                let subject = write.subject();
                return Err(Unsent::Failed(format!(
                    "{key} on {subject} has used this id up; remove that in Git first"
                )));
            }
            if names_it(&annotation::live(key)) {
                write = write.with(key, None);
            }
        }
        writes.extend((!write.annotations.is_empty()).then_some(write));
    }
    for write in &writes {
        patch(client, None, write, true).await?;
    }
    let is_still_used = |plan: &serde_json::Value| plan["id"] == id && plan["idUsed"] == true;
    while is_still_used(&clusters.get(cluster).await?.data["status"]["plan"]) {
        tokio::time::sleep(POLL).await;
    }
    Ok(())
}
