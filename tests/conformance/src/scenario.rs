//! What the operator is made to do, and when the probes run.

use std::io::Write;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::{findings::Findings, google::Google, operator::Operator, probes, versions::Versions};

const CLUSTER: &str = "gkecluster/cluster";
const POOL: &str = "gkenodepool/main";

pub fn run(
    google: &Google,
    operator: &Operator,
    versions: &Versions,
    findings: &mut Findings,
    output: &mut dyn Write,
) -> Result<()> {
    let (from, to) = (versions.from.to_string(), versions.to.to_string());
    let mut announce = |step: &str| writeln!(output, "{:.0}  {step}", jiff::Timestamp::now());
    let annotate =
        |object, annotations: Value| operator.patch(object, &json!({"metadata": {"annotations": annotations}}));

    announce(&format!("Creating the cluster at {from}"))?;
    manifests(google, &from).iter().try_for_each(|object| operator.apply(object))?;
    google.wait_for("the cluster to be Ready", || Ok(operator.is_ready(CLUSTER)?.then_some(())))?;

    announce(&format!("Upgrading the control plane to {to}"))?;
    operator.patch(CLUSTER, &json!({"spec": {"version": to}}))?;
    google.wait_for("the control plane's soak", || {
        operator.is_ready(CLUSTER)?;
        Ok(google.get(&google.cluster)?["currentEmulatedVersion"].as_str().map(drop))
    })?;
    probes::during_soak(google, versions, findings)?;
    annotate(CLUSTER, json!({"gke-operator.dev/complete": to}))?;

    announce("Upgrading the pool, and cancelling that")?;
    let rolls = || -> Result<Vec<Value>> {
        let on_pool = |it: &Value| it["targetLink"].as_str().is_some_and(|link| link.ends_with("/nodePools/main"));
        Ok(google
            .operations()?
            .into_iter()
            .filter(|it| it["operationType"] == "UPGRADE_NODES" && on_pool(it))
            .collect())
    };
    let roll = google.wait_for("the pool's upgrade", || {
        operator.is_ready(CLUSTER)?;
        Ok(rolls()?.into_iter().find(|it| it["status"] == "RUNNING"))
    })?;
    probes::during_roll(google, versions, &roll, findings)?;
    annotate(POOL, json!({"gke-operator.dev/cancel": to}))?;
    google.settle()?;
    let cancelled = google.proxy.exchanges().iter().any(|it| it.url.ends_with(":cancel") && it.status == 200);
    ensure!(cancelled, "the upgrade ended, and GKE had accepted no cancel from the operator");
    probes::after_cancel(&google.refresh(&roll)?, findings);

    announce("Rolling the pool back")?;
    let earlier = rolls()?.len();
    annotate(POOL, json!({"gke-operator.dev/cancel": null, "gke-operator.dev/rollback": to}))?;
    google.wait_for("the rollback", || Ok((rolls()?.len() > earlier).then_some(())))?;
    google.settle()?;
    let version = &google.get(&google.pool("main"))?["version"];
    ensure!(*version == from, "after the rollback, the pool reports {version} and not {from}");

    announce("Probing GKE with empty pools")?;
    operator.patch(CLUSTER, &json!({"spec": {"suspend": true}}))?;
    // After a rollback the operator writes its exclusion, which would make GKE refuse the first probe.
    google.wait_for("the operator to stop", || {
        let both = "--output=jsonpath={.metadata.generation} {.status.observedGeneration}";
        let generations = operator.kubectl(&["get", CLUSTER, both])?;
        Ok(generations.split_once(' ').is_some_and(|(latest, seen)| latest == seen.trim()).then_some(()))
    })?;
    google.settle()?;
    probes::at_rest(google, versions, findings)?;

    announce("Deleting the cluster")?;
    operator.kubectl(&["annotate", CLUSTER, "gke-operator.dev/confirm-deletion=true"])?;
    operator.kubectl(&["delete", CLUSTER, "--wait=false"])?;
    operator.patch(CLUSTER, &json!({"spec": {"suspend": false}}))?;
    google.wait_for("the deletion", || {
        Ok(operator.kubectl(&["get", "gkeclusters", "--output=name"])?.is_empty().then_some(()))
    })?;
    ensure!(google.try_get(&google.cluster)?.status == 404, "the object is gone, but the cluster is not");
    announce("The operator created, upgraded, cancelled, rolled back and deleted")?;
    Ok(())
}

fn manifests(google: &Google, version: &str) -> [Value; 2] {
    let object = |kind: &str, name: &str, spec: Value| json!({"apiVersion": "gke-operator.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec});
    // With three nodes, a roll lasts long enough to be cancelled half way.
    let pool = json!({"clusterRef": {"name": "cluster"}, "nodeCount": 3, "config": {"machineType": "e2-small", "diskSizeGb": 30}});
    let cluster = json!({
        "project": google.options.project,
        "location": google.options.zone,
        "name": google.name,
        "version": version,
        "releaseChannel": {"channel": "REGULAR"},
        "rollbackSafeUpgrade": {"controlPlaneSoakDuration": "21600s"},
        "deletionPolicy": "Delete",
        // Only GKE's own API is put to the test, and a replay has no cluster to look into.
        "rollout": {"preflight": {"enabled": false}, "verify": {"enabled": false}},
    });
    [object("GkeNodePool", "main", pool), object("GkeCluster", "cluster", cluster)]
}
