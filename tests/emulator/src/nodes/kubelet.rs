//! Stands in for the kubelets: reports the status of each pod that has a node, and ends those that are terminating.

use futures::{StreamExt, stream};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::api::{DeleteParams, Patch, PatchParams};
use kube::{Api, Client, ResourceExt};
use serde_json::{Value, json};

use crate::model::names;

/// How a pod fares on a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Runs,
    /// Its container never starts, for this reason, such as `ImagePullBackOff`.
    Waits(&'static str),
    /// It turns Ready, and is killed every second for this reason, such as `OOMKilled`.
    Restarts(&'static str),
    /// The same, but only after each run of this many seconds.
    RestartsEvery(i64, &'static str),
    /// It runs, and passes its startup probe after this many seconds.
    StartsAfter(i64),
    Completes,
    Fails,
}

pub async fn run(client: &Client, nodes: &[Node], pods: &[Pod], fate: &(dyn Fn(&Pod, &Node) -> Fate + Send + Sync)) {
    let mut work = Vec::new();
    for pod in pods {
        let Some(name) = pod.spec.as_ref().and_then(|spec| spec.node_name.as_ref()) else { continue };
        let node = nodes.iter().find(|node| node.metadata.name.as_ref() == Some(name));
        let api = Api::<Pod>::namespaced(client.clone(), &pod.namespace().unwrap_or_default());
        // A pod whose node has gone is collected, as the controller manager would do some time later.
        let status =
            node.filter(|_| pod.metadata.deletion_timestamp.is_none()).map(|node| status(pod, fate(pod, node)));
        if node.is_none_or(is_ready) {
            work.push(async move {
                match status {
                    None => drop(api.delete(&pod.name_any(), &DeleteParams::default().grace_period(0)).await),
                    Some(None) => {}
                    Some(Some(patch)) => {
                        drop(
                            api.patch_status(&pod.name_any(), &PatchParams::default(), &Patch::Strategic(patch)).await,
                        );
                    }
                }
            });
        }
    }
    stream::iter(work).buffer_unordered(8).collect::<()>().await;
}

fn is_ready(node: &Node) -> bool {
    node.status
        .iter()
        .flat_map(|status| status.conditions.iter().flatten())
        .any(|it| it.type_ == "Ready" && it.status == "True")
}

/// `None` if the pod's status says so already.
fn status(pod: &Pod, fate: Fate) -> Option<Value> {
    let (now, before) = (Timestamp::now(), json!(pod.status));
    let (time, earlier) = (format!("{now:.0}"), &before["containerStatuses"][0]);
    if before["phase"] == "Succeeded" || before["phase"] == "Failed" {
        return None;
    }
    let mut started_at = earlier["state"]["running"]["startedAt"].as_str().unwrap_or(&time);
    let age = now.as_second() - started_at.parse::<Timestamp>().ok()?.as_second();
    let mut container =
        json!({"name": pod.spec.as_ref()?.containers[0].name, "image": "", "imageID": "", "restartCount": 0});
    let restart = match fate {
        Fate::Restarts(reason) => Some((1, reason)),
        Fate::RestartsEvery(seconds, reason) => Some((seconds, reason)),
        _ => None,
    };
    if let Some((seconds, reason)) = restart {
        let count = earlier["restartCount"].as_i64().unwrap_or(0);
        (container["restartCount"], container["lastState"]) = (count.into(), earlier["lastState"].clone());
        if age >= seconds {
            let ended = json!({"reason": reason, "exitCode": 137, "startedAt": started_at, "finishedAt": time});
            (container["restartCount"], container["lastState"]) = ((count + 1).into(), json!({"terminated": ended}));
            started_at = &time;
        }
    }
    let ended = |code| json!({"terminated": {"exitCode": code, "finishedAt": time}});
    let (phase, state) = match fate {
        Fate::Waits(reason) => ("Pending", json!({"waiting": {"reason": reason}})),
        Fate::Completes => ("Succeeded", ended(0)),
        Fate::Fails => ("Failed", ended(1)),
        _ => ("Running", json!({"running": {"startedAt": started_at}})),
    };
    let is_ready = phase == "Running" && !matches!(fate, Fate::StartsAfter(seconds) if age < seconds);
    if earlier["state"] == state && earlier["ready"] == is_ready {
        return None;
    }
    (container["state"], container["ready"], container["started"]) = (state, is_ready.into(), is_ready.into());
    let mut status = json!({"phase": phase, "containerStatuses": [container]});
    if earlier["ready"] != is_ready {
        let [.., a, b, c] = names::hash(&pod.uid()?).to_be_bytes();
        status["podIP"] = format!("10.{a}.{b}.{c}").into();
        status["conditions"] =
            json!([{"type": "Ready", "status": if is_ready { "True" } else { "False" }, "lastTransitionTime": time}]);
    }
    Some(json!({"status": status}))
}
