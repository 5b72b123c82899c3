//! One experiment for each assumption that the emulator has a switch for.

use anyhow::{Context, Result, bail, ensure};
use gke_emulator::{BusyWording, Switch};
use serde_json::{Value, json};

use crate::{
    findings::{BUSY_WORDING, Findings, LONGEST_POOL_NAME, OPERATION_CAP},
    google::Google,
    recording::{Exchange, items},
    versions::{Versions, newest},
};

/// The empty pool that most probes change.
const SCRATCH: &str = "scratch";
const PAUSED: &str = "paused";

type Probe = fn(&Google, &Versions) -> Result<bool>;

pub fn during_soak(google: &Google, versions: &Versions, findings: &mut Findings) -> Result<()> {
    google.settle()?;
    let defaults = || {
        let refused = is_refused(google, google.create_pool("soak", json!({}))?)?;
        Ok(!refused && google.get(&google.pool("soak"))?["version"] == versions.from.to_string())
    };
    findings.switch(Switch::SoakDefaultsPoolsToPrevious, defaults());
    google.settle()
}

pub fn during_roll(google: &Google, versions: &Versions, roll: &Value, findings: &mut Findings) -> Result<()> {
    let pool = google.get(&google.pool("main"))?;
    findings.switch(Switch::StatusShowsOperations, Ok(pool["status"] == "RECONCILING"));
    findings.switch(Switch::PoolVersionFlipsAtStart, Ok(pool["version"] == versions.to.to_string()));
    // Neither call changes anything, should GKE accept it.
    let busy = google.post(&format!("{}:setLegacyAbac", google.cluster), json!({"enabled": false}))?;
    findings.note(BUSY_WORDING, busy_wording(&busy).map(|wording| format!("{wording:?}")));
    let light =
        google.post(&format!("{}:setManagement", google.pool("main")), json!({"management": pool["management"]}))?;
    findings.switch(Switch::LightOperationsOverlap, overlaps(google, roll, light));
    Ok(())
}

pub fn after_cancel(roll: &Value, findings: &mut Findings) {
    let code = roll["error"]["code"].as_u64();
    findings.switch(Switch::CancellationIsAnError, Ok(code.is_some()));
    let aborted = code.filter(|code| matches!(code, 1 | 10)).map(|code| code == 10);
    findings.switch(Switch::CancellationIsAborted, aborted.with_context(|| format!("its error was {}", roll["error"])));
}

pub fn at_rest(google: &Google, versions: &Versions, findings: &mut Findings) -> Result<()> {
    google.finish(google.create_pool(SCRATCH, json!({"version": versions.from.to_string()}))?)?;
    let probes: [(Switch, Probe); 14] = [
        (Switch::LegacyErrors, |google, _| {
            Ok(google.try_get(&google.pool("absent"))?.response["error"]["errors"].is_array())
        }),
        (Switch::ListsEmbedPools, lists_embed_pools),
        (Switch::RefuseNewerNodePatch, refuses_newer_patch),
        (Switch::AliasesResolveInChannel, resolves_in_channel),
        (Switch::TaintGpuPools, taints_gpu_pools),
        (Switch::MergeMessages, merges_messages),
        (Switch::RefuseDerivedLabels, |google, _| {
            refuses_update(google, json!({"labels": {"labels": {"cloud.google.com/gke-nodepool": SCRATCH}}}))
        }),
        (Switch::RefuseVersionWithMachine, refuses_version_with_machine),
        (Switch::ChannelsForceManagement, |google, _| {
            let off = json!({"management": {"autoUpgrade": false, "autoRepair": false}});
            is_refused(google, google.post(&format!("{}:setManagement", google.pool(SCRATCH)), off)?)
        }),
        (Switch::AutoscalingLocksCluster, autoscaling_locks_cluster),
        (Switch::RefuseAutoscaledMetadataUpdates, |google, _| {
            ensure!(google.get(&google.pool(SCRATCH))?["autoscaling"]["enabled"] == true, "the pool is not autoscaled");
            refuses_update(google, json!({"tags": {"tags": ["conformance"]}}))
        }),
        (Switch::RefuseSeveralChanges, |google, _| {
            let update = json!({"desiredCostManagementConfig": {"enabled": false}, "desiredVerticalPodAutoscaling": {"enabled": false}});
            is_refused(google, google.update_cluster(update)?)
        }),
        (Switch::PackagesNeedPrometheus, |google, _| {
            let components = json!({"enableComponents": ["SYSTEM_COMPONENTS", "POD"]});
            let monitoring = json!({"managedPrometheusConfig": {"enabled": false}, "componentConfig": components});
            is_refused(google, google.update_cluster(json!({"desiredMonitoringConfig": monitoring}))?)
        }),
        // Last, since it may upgrade the control plane.
        (Switch::RefuseBreakingSkew, refuses_breaking_skew),
    ];
    cancel_a_roll(google, versions, findings)?;
    let long_name = || is_refused(google, google.create_pool(&"n".repeat(40), json!({}))?);
    findings.note(LONGEST_POOL_NAME, long_name().map(|refused| if refused { "39" } else { "40" }.to_owned()));
    google.settle()?;
    findings.note(OPERATION_CAP, operation_cap(google));
    for (switch, probe) in probes {
        google.settle()?;
        findings.switch(switch, probe(google, versions));
    }
    findings.switch(
        Switch::AutoscalerRewritesInitialCount,
        Err(anyhow::anyhow!("it takes pods for the autoscaler to act on")),
    );
    findings.switch(Switch::FailedCreateKeepsProvisioning, Err(anyhow::anyhow!("it takes a create that fails")));
    google.settle()
}

/// What a pause rests on. The pool has two nodes, so that a cancel in the first leaves one to do.
fn cancel_a_roll(google: &Google, versions: &Versions, findings: &mut Findings) -> Result<()> {
    let pool = json!({"version": versions.from.to_string(), "initialNodeCount": 2});
    google.finish(google.create_pool(PAUSED, pool)?)?;
    let roll = google.put(&google.pool(PAUSED), json!({"nodeVersion": versions.to.to_string()}))?.accepted()?;
    google.wait_for("the roll to begin", || Ok((google.refresh(&roll)?["status"] != "PENDING").then_some(())))?;
    let earlier = google.operations()?.len();
    let name = roll["name"].as_str().unwrap_or_default();
    let is_refused = google.post(&format!("{}/operations/{name}:cancel", google.location), json!({}))?.status != 200;
    findings.switch(Switch::RefuseCancel, Ok(is_refused));
    google.settle()?;
    let info = google.get(&format!("{}:fetchNodePoolUpgradeInfo", google.pool(PAUSED)))?;
    let has_finished = items(&info["upgradeDetails"]).iter().all(|record| record["state"] == "SUCCEEDED");
    let unless_refused = |seen| if is_refused { Err(anyhow::anyhow!("GKE refused the cancel")) } else { Ok(seen) };
    findings.switch(Switch::CancelComesLate, unless_refused(has_finished));
    findings.switch(Switch::ResumesCancelledRolls, unless_refused(google.operations()?.len() > earlier));
    google.finish(google.delete(&google.pool(PAUSED))?)
}

/// Whether GKE finds the request invalid. If it does not, this waits for the operation.
fn is_refused(google: &Google, call: Exchange) -> Result<bool> {
    if call.status == 400 && busy_wording(&call).is_err() {
        return Ok(true);
    }
    google.finish(call).map(|()| false)
}

fn refuses_update(google: &Google, update: Value) -> Result<bool> {
    is_refused(google, google.put(&google.pool(SCRATCH), update)?)
}

/// Whether GKE took `call` while `running` went on.
fn overlaps(google: &Google, running: &Value, call: Exchange) -> Result<bool> {
    if busy_wording(&call).is_ok() {
        return Ok(false);
    }
    call.accepted()?;
    ensure!(google.refresh(running)?["status"] != "DONE", "the first operation ended too soon to tell");
    Ok(true)
}

fn busy_wording(call: &Exchange) -> Result<BusyWording> {
    let error = &call.response["error"];
    let has_reason = items(&error["details"]).iter().any(|it| it["reason"] == "CLUSTER_ALREADY_HAS_OPERATION");
    Ok(match error["message"].as_str().context("GKE accepted the call")? {
        words if words.contains("incompatible operation") && has_reason => BusyWording::Incompatible,
        words if words.contains("incompatible operation") => BusyWording::IncompatibleBare,
        words if words.contains("Please wait and try again") => BusyWording::PleaseWait,
        words if words.contains("is currently being") => BusyWording::Anonymous,
        words => bail!("GKE said: {words}"),
    })
}

fn operation_cap(google: &Google) -> Result<String> {
    const TRIED: usize = 6;
    let mut started = 0;
    while started < TRIED {
        let call = google.create_pool(&format!("parallel-{started}"), json!({}))?;
        if call.status == 429 {
            return Ok(started.to_string());
        }
        call.accepted()?;
        started += 1;
    }
    let running = google.operations()?.iter().filter(|it| it["status"] != "DONE").count();
    ensure!(running >= TRIED, "the operations ended too soon to tell");
    Ok(format!("{TRIED} or more"))
}

fn lists_embed_pools(google: &Google, _: &Versions) -> Result<bool> {
    let list = google.get(&format!("{}/clusters", google.location))?;
    let ours = items(&list["clusters"]).iter().find(|it| it["name"] == google.name);
    Ok(ours.context("the cluster is not listed")?["nodePools"].is_array())
}

fn refuses_newer_patch(google: &Google, versions: &Versions) -> Result<bool> {
    let newer = newest(&versions.regular, versions.to.minor).filter(|newest| *newest > versions.to);
    let newer = newer.context("the channel has no build that is newer than the control plane")?;
    is_refused(google, google.create_pool("newer", json!({"version": newer.to_string()}))?)
}

fn refuses_version_with_machine(google: &Google, versions: &Versions) -> Result<bool> {
    let version = versions.to.to_string();
    let refused = refuses_update(google, json!({"nodeVersion": version, "machineType": "e2-small"}))?;
    let pool = google.get(&google.pool(SCRATCH))?;
    let has_both = pool["version"] == version && pool["config"]["machineType"] == "e2-small";
    ensure!(refused || has_both, "GKE took the call, and ignored a part of it");
    Ok(refused)
}

fn resolves_in_channel(google: &Google, versions: &Versions) -> Result<bool> {
    let minor = versions.from.minor;
    ensure!(newest(&versions.all, minor) != Some(versions.from), "no channel has a newer 1.{minor} than REGULAR");
    google.finish(google.create_pool("alias", json!({"version": format!("1.{minor}")}))?)?;
    Ok(google.get(&google.pool("alias"))?["version"] == versions.from.to_string())
}

fn taints_gpu_pools(google: &Google, _: &Versions) -> Result<bool> {
    let gpus = json!([{"acceleratorType": "nvidia-tesla-t4", "acceleratorCount": "1"}]);
    google.finish(
        google.create_pool("gpu", json!({"config": {"machineType": "n1-standard-2", "accelerators": gpus}}))?,
    )?;
    Ok(items(&google.get(&google.pool("gpu"))?["config"]["taints"]).iter().any(|it| it["key"] == "nvidia.com/gpu"))
}

fn merges_messages(google: &Google, _: &Versions) -> Result<bool> {
    for kubelet in [json!({"podPidsLimit": "2048"}), json!({"containerLogMaxFiles": 4})] {
        google.finish(google.put(&google.pool(SCRATCH), json!({"kubeletConfig": kubelet}))?)?;
    }
    Ok(google.get(&google.pool(SCRATCH))?["config"]["kubeletConfig"]["podPidsLimit"] == "2048")
}

fn autoscaling_locks_cluster(google: &Google, _: &Versions) -> Result<bool> {
    let update =
        json!({"desiredNodePoolId": SCRATCH, "desiredNodePoolAutoscaling": {"enabled": true, "maxNodeCount": 1}});
    let operation = google.update_cluster(update)?.accepted()?;
    overlaps(google, &operation, google.create_pool("beside", json!({}))?).map(|overlaps| !overlaps)
}

fn refuses_breaking_skew(google: &Google, versions: &Versions) -> Result<bool> {
    let minor = versions.to.minor;
    let pair = newest(&versions.all, minor - 2).zip(newest(&versions.regular, minor + 1));
    let (old, next) = pair.context("the channels do not offer four minors in a row")?;
    google.finish(google.create_pool("old", json!({"version": old.to_string()}))?)?;
    is_refused(google, google.update_cluster(json!({"desiredMasterVersion": next.to_string()}))?)
}
