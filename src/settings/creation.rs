//! The settings of create calls.

use serde_json::{Value, json};

use super::{Object, compare::items, machine::Machine, overlay::select, path, rule::Class, tree::Kind};

/// The fields that the bootstrap pool copies, since a project's policies may demand them of every pool.
const COPIED: &[&str] = &[
    "config.bootDiskKmsKey",
    "config.confidentialNodes",
    "config.diskSizeGb",
    "config.kubeletConfig.insecureKubeletReadonlyPortEnabled",
    "config.labels",
    "config.loggingConfig",
    "config.metadata",
    "config.oauthScopes",
    "config.preemptible",
    "config.resourceLabels",
    "config.resourceManagerTags",
    "config.serviceAccount",
    "config.shieldedInstanceConfig",
    "config.spot",
    "config.tags",
    "config.taints",
    "config.workloadMetadataConfig",
    "management",
    "maxPodsConstraint",
    "networkConfig.enablePrivateNodes",
];
/// Those that it copies only together with the machine type.
const COPIED_WITH_MACHINE: &[&str] = &[
    "config.advancedMachineFeatures",
    "config.bootDisk",
    "config.diskType",
    "config.enableConfidentialStorage",
    "config.gvnic",
    "config.machineType",
    "config.minCpuPlatform",
    "locations",
    "upgradeSettings",
];
/// Those that it copies only from a Linux pool, together with the machine type.
const COPIED_FROM_LINUX: &[&str] =
    &["config.containerdConfig", "config.gcfsConfig", "config.kubeletConfig", "config.linuxNodeConfig"];

/// The part of `spec` that a create call takes.
pub fn for_creation(kind: Kind, spec: &Object) -> Object {
    select(kind.fields(), spec, &|node, value| (!node.traits.after_creation).then(|| value.clone()))
}

/// The settings in `spec` that no update can change.
pub fn create_only(kind: Kind, spec: &Object) -> Object {
    select(kind.fields(), spec, &|node, value| (node.traits.class == Some(Class::CreateOnly)).then(|| value.clone()))
}

/// Completes a create call. GKE gives a message its defaults only if it is absent, and takes a partial one as sent.
///
/// The result is only to be sent: a digest of it would change whenever we learn of another default.
pub fn with_defaults(kind: Kind, mut body: Object) -> Object {
    for (field, default) in omitted_defaults(kind, &body) {
        path::set(&mut body, field, default);
    }
    if let Some(Value::Array(pools)) = body.get_mut("nodePools") {
        for pool in pools.iter_mut().filter_map(Value::as_object_mut) {
            *pool = with_defaults(Kind::Pool, std::mem::take(pool));
        }
    }
    body
}

/// The fields with a default that are missing from a message that is present.
pub(super) fn omitted_defaults(kind: Kind, settings: &Object) -> Vec<(&'static str, Value)> {
    let surges = matches!(path::text(settings, "upgradeSettings.strategy"), "" | "SURGE")
        && path::get(settings, "upgradeSettings.blueGreenSettings").is_null();
    let omitted = |field: &str| {
        field.rsplit_once('.').is_some_and(|(message, name)| {
            let message = path::get(settings, message);
            message.is_object() && message[name].is_null() && (surges || name != "maxSurge")
        })
    };
    kind.rules()
        .iter()
        .filter(|rule| omitted(rule.path))
        .filter_map(|rule| Some((rule.path, rule.default?())))
        .collect()
}

fn machine(pool: &Object) -> Machine<'_> {
    Machine(path::text(pool, "config.machineType"))
}

fn is_windows(pool: &Object) -> bool {
    path::text(pool, "config.imageType").starts_with("WINDOWS")
}

/// Whether GKE's own pods can run on the pool. A cluster needs such a pool before it takes any other.
pub fn can_run_system_pods(pool: &Object) -> bool {
    !is_windows(pool) && matches!(path::text(pool, "config.sandboxConfig.type"), "" | "UNSPECIFIED")
}

/// Whether the pool asks for machines that are often out of stock.
pub fn needs_scarce_capacity(pool: &Object) -> bool {
    let switches = ["config.spot", "config.preemptible", "config.flexStart", "queuedProvisioning.enabled"];
    machine(pool).has_accelerators()
        || switches.iter().any(|switch| path::is_true(pool, switch))
        || !items(path::get(pool, "config.accelerators")).is_empty()
        || !matches!(
            path::text(pool, "config.reservationAffinity.consumeReservationType"),
            "" | "UNSPECIFIED" | "NO_RESERVATION"
        )
}

/// The nodes in each zone of a new pool whose spec names no count. Without a count, GKE makes an empty pool that the
/// autoscaler does not grow to its minimum.
pub fn default_node_count(pool: &Object, cluster_zones: usize) -> u64 {
    required_node_count(pool).or_else(|| autoscaling_minimum(pool, cluster_zones)).unwrap_or(1)
}

/// The count that a new pool must start with, if GKE does not take just any.
pub fn required_node_count(pool: &Object) -> Option<u64> {
    // These get their nodes only on a workload's request.
    if path::is_true(pool, "config.flexStart") || path::is_true(pool, "queuedProvisioning.enabled") {
        return Some(0);
    }
    let has = |field| !path::text(pool, field).is_empty();
    if !machine(pool).is_tpu() || !(has("placementPolicy.tpuTopology") || has("placementPolicy.policyName")) {
        return None;
    }
    // A TPU slice lies in one zone, and has all its nodes or none. A named policy hides the topology from us.
    let least = autoscaling_minimum(pool, 1);
    let wanted = !path::is_true(pool, "autoscaling.enabled") || least > Some(0);
    let size = machine(pool).slice_size(path::text(pool, "placementPolicy.tpuTopology"));
    let size = if wanted { size } else { None };
    size.or(least).or(Some(0))
}

/// In each zone.
fn autoscaling_minimum(pool: &Object, cluster_zones: usize) -> Option<u64> {
    let zones = Some(path::texts(pool, "locations").count()).filter(|own| *own > 0).unwrap_or(cluster_zones);
    let bound = |name: &str| path::get(pool, "autoscaling")[name].as_u64();
    bound("minNodeCount").max(bound("totalMinNodeCount").map(|total| total.div_ceil(zones.max(1) as u64)))
}

/// The settings of the empty pool that a cluster is created with when none of its own can go into that call.
///
/// It copies one of the cluster's `pools`, or else its defaults for auto-provisioned ones, so that a project that
/// accepts those accepts it too.
pub fn bootstrap_pool<'a>(cluster: &Object, pools: impl Iterator<Item = &'a Object>) -> Object {
    let provisioned = path::get(cluster, "autoscaling.autoprovisioningNodePoolDefaults");
    let mut fallback = Object::from_iter([("config".to_owned(), provisioned.clone())]);
    fallback.insert("management".to_owned(), provisioned["management"].clone());
    let model = pools.min_by_key(|pool| (is_windows(pool), machine(pool).has_accelerators())).unwrap_or(&fallback);

    let keeps_machine = !machine(model).has_accelerators();
    let keeps_image = ["COS", "UBUNTU"].iter().any(|linux| path::text(model, "config.imageType").starts_with(linux));
    let mut copied = COPIED.to_vec();
    if keeps_machine {
        copied.extend(COPIED_WITH_MACHINE);
        if !is_windows(model) {
            copied.extend(COPIED_FROM_LINUX);
        }
    }
    let mut pool = Object::new();
    for field in copied.into_iter().chain(keeps_image.then_some("config.imageType")) {
        if let Some(value) = Some(path::get(model, field)).filter(|value| !value.is_null()) {
            path::set(&mut pool, field, value.clone());
        }
    }
    // This strategy is only for the flex-start nodes that the copy does not ask for.
    if path::text(&pool, "upgradeSettings.strategy") == "SHORT_LIVED" {
        pool.remove("upgradeSettings");
    }
    // The copy has no local SSDs to swap to.
    path::remove(&mut pool, "config.linuxNodeConfig.swapConfig");
    let confidential = [path::get(&pool, "config.confidentialNodes"), path::get(cluster, "confidentialNodes")];
    let technology = confidential.iter().find_map(|confidential| confidential["confidentialInstanceType"].as_str());
    if machine(&pool).0.is_empty()
        && (technology.is_some() || confidential.iter().any(|confidential| confidential["enabled"] == true))
    {
        // GKE's default machine type cannot be confidential.
        let machine_type = if technology == Some("TDX") { "c3-standard-4" } else { "n2d-standard-2" };
        path::set(&mut pool, "config.machineType", json!(machine_type));
    }
    pool
}
