//! Warnings of what no gate holds, and yet can cause an outage or leave nodes unpatched.

use serde_json::Value;

use super::{changes::Change, refusals::range};
use crate::{
    api::Action,
    model::{Desired, Observed},
    plan::{Plan, Step, StepKind},
    settings::display,
    settings::path,
    text,
    version::VersionRequest,
};

/// The setting has two names.
const AUTHORIZED_NETWORKS: [&str; 2] =
    ["controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig", "masterAuthorizedNetworksConfig"];
/// A switch, the value that closes a way to the control plane, and that way.
const ENDPOINTS: [(&str, bool, &str); 4] = [
    ("controlPlaneEndpointsConfig.dnsEndpointConfig.allowExternalTraffic", false, "DNS endpoint"),
    ("controlPlaneEndpointsConfig.ipEndpointsConfig.enabled", false, "IP addresses"),
    ("controlPlaneEndpointsConfig.ipEndpointsConfig.enablePublicEndpoint", false, "public address"),
    ("privateClusterConfig.enablePrivateEndpoint", true, "public address"),
];

pub fn of_step(step: &Step, changes: &[Change]) -> Vec<String> {
    let pool = step.pool.as_deref().unwrap_or_default();
    match step.kind {
        StepKind::ResizePool { to: 0, .. } => {
            vec![format!("pool {pool} loses all its nodes, and its pods are evicted")]
        }
        StepKind::Update { .. } if step.pool.is_some() => {
            changes.iter().filter_map(|change| of_pool(pool, change)).collect()
        }
        StepKind::Update { .. } => of_access(step, changes),
        _ => Vec::new(),
    }
}

fn of_pool(pool: &str, change: &Change) -> Option<String> {
    match &*change.path {
        "config.taints" => {
            let evicting = change.added.iter().filter(|taint| taint["effect"] == "NO_EXECUTE");
            let keys = text::non_empty(&text::list(evicting.map(|taint| display(&taint["key"]))))?;
            Some(format!(
                "the NO_EXECUTE taint {keys} evicts at once every pod of pool {pool} that does not tolerate it"
            ))
        }
        "config.tags" => {
            let tags = text::non_empty(&text::list(change.removed.iter().map(display)))?;
            Some(format!("firewall rules for the network tag {tags} no longer apply to pool {pool}"))
        }
        field => {
            let (label, value) = field.strip_prefix("config.labels.").zip(change.from.as_ref())?;
            Some(format!("pods that select the node label {label}={value} can no longer be scheduled on pool {pool}"))
        }
    }
}

/// Who can no longer reach the control plane.
fn of_access(step: &Step, changes: &[Change]) -> Vec<String> {
    let wanted = |field: &str| {
        step.differences
            .iter()
            .find(|difference| difference.path == field)
            .map_or(&Value::Null, |difference| &difference.wanted)
    };
    let closed = ENDPOINTS.iter().filter(|(switch, closes, _)| wanted(switch) == closes);
    let mut risks: Vec<_> =
        closed.map(|(.., way)| format!("clients of the control plane's {way} are cut off")).collect();
    for setting in AUTHORIZED_NETWORKS {
        let (blocks, switch) = (format!("{setting}.cidrBlocks"), wanted(&format!("{setting}.enabled")));
        if switch == true {
            risks.push("clients outside the authorized networks are cut off from the control plane".to_owned());
        }
        let range = |block: &Value| range(block["cidrBlock"].as_str()?);
        let kept: Vec<_> = wanted(&blocks).as_array().into_iter().flatten().filter_map(range).collect();
        let is_kept = |block: &&Value| range(block).is_some_and(|old| kept.iter().any(|new| new.contains(&old)));
        let removed = changes
            .iter()
            .filter(|difference| difference.path == blocks && switch != false)
            .flat_map(|difference| &difference.removed);
        let lost = text::list(removed.filter(|block| !is_kept(block)).map(|block| display(&block["cidrBlock"])));
        if !lost.is_empty() {
            risks.push(format!("clients in {lost} are no longer authorized to reach the control plane"));
        }
    }
    risks
}

/// The pools that a patch passes over, where `run-now` or a full `version` shows that the patch is the point.
pub fn of_patch(desired: &Desired, observed: &Observed, plan: &Plan) -> Vec<String> {
    let names_a_patch = desired.cluster.spec.as_ref().is_ok_and(|spec| {
        matches!(spec.version, Some(VersionRequest::Patch(..) | VersionRequest::Full(_)))
            && plan.steps.iter().any(|step| step.action() == Action::UpgradeControlPlane)
    });
    let had_run_now = !desired.cluster.annotations.run_now.is_empty()
        && plan.steps.iter().any(|step| matches!(step.action(), Action::UpgradeControlPlane | Action::UpgradePool));
    let (Some(live), Some(target), true) = (&observed.cluster, plan.target, names_a_patch || had_run_now) else {
        return Vec::new();
    };
    let passed_over = plan.pools.iter().filter(|pool| !pool.following).filter_map(|outcome| {
        let (spec, pool) = (desired.pool(&outcome.object)?.active_spec()?, live.pool(outcome.serving.as_ref()?)?);
        let version = outcome.target.or(pool.version).filter(|version| *version < target)?;
        let cause = match spec.version {
            Some(pin) => format!("its own spec.version, {pin},"),
            None if path::get(&spec.settings, "maintenancePolicy").is_null() => "its exclusion in GKE".to_owned(),
            None => "its maintenancePolicy".to_owned(),
        };
        Some(format!("pool {} does not get {target}: {cause} holds it at {version}", pool.name))
    });
    passed_over.collect()
}
