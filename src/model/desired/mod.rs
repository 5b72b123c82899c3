//! What the objects ask for, validated. The API server checks most of this too, but `plan` has no API server.

pub mod annotations;

use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use serde_json::Value;

use super::{Annotations, ClusterId, ClusterObjects, Decoded, Installation, Maintenance, Managed};
use crate::{
    api::{self, Approval, GkeCluster, GkeNodePool, MaintenanceRule, Replacement, UndeclaredPools},
    settings::{self, Invalid, Kind, Object, path},
    text,
    version::{Version, VersionRequest},
};

const BOUNDS: [&str; 4] = ["minNodeCount", "maxNodeCount", "totalMinNodeCount", "totalMaxNodeCount"];

#[derive(Debug, Clone)]
pub struct Desired {
    pub cluster: DesiredCluster,
    /// Of two that name one pool, the one that manages it comes first.
    pub pools: Vec<DesiredPool>,
}

#[derive(Debug, Clone, Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is an independent switch of the spec")]
pub struct DesiredCluster {
    pub id: ClusterId,
    pub owner: String,
    /// If set, the fields from `version` on are at their defaults and mean nothing.
    pub invalid: Option<String>,
    /// When the object was deleted, with `deletionPolicy: Delete`.
    pub deleted: Option<Timestamp>,
    pub adopt: bool,
    /// What suspends it.
    pub suspended: Option<&'static str>,
    pub manual_approval: bool,
    pub respects_maintenance: bool,
    pub max_concurrent_pools: usize,
    pub undeclared_follow: bool,
    pub annotations: Annotations,
    pub version: Option<VersionRequest>,
    pub initial_version: Option<VersionRequest>,
    /// The soak of `rollout.after`, if that is set.
    pub wave_soak: Option<SignedDuration>,
    pub settings: Object,
}

#[derive(Debug, Clone, Default)]
pub struct DesiredPool {
    /// The name of the GkeNodePool.
    pub object: String,
    /// The name in GKE, before any replacement.
    pub name: String,
    /// The name in GKE when last seen.
    pub last_name: Option<String>,
    pub created: Option<Timestamp>,
    /// If set, the fields from `version` on are at their defaults and mean nothing.
    pub invalid: Option<String>,
    pub deleted: Option<Timestamp>,
    pub order: i32,
    pub replaceable: bool,
    /// Known even if the spec is invalid.
    pub names_a_version: bool,
    pub annotations: Annotations,
    pub version: Option<VersionRequest>,
    pub downgrade_from: Option<Version>,
    pub node_count: Option<i32>,
    pub initial_node_count: Option<i32>,
    pub settings: Object,
}

impl Desired {
    pub fn new(objects: &ClusterObjects, installation: &Installation) -> Self {
        let present = objects.pools.iter().filter(|pool| !pool.object.is_released());
        let mut pools: Vec<_> = present.map(DesiredPool::new).collect();
        pools.sort_by(|a, b| {
            (a.deleted.is_some(), a.created, &a.object).cmp(&(b.deleted.is_some(), b.created, &b.object))
        });
        Self { cluster: DesiredCluster::new(&objects.cluster, installation), pools }
    }

    pub fn pool(&self, object: &str) -> Option<&DesiredPool> {
        self.pools.iter().find(|pool| pool.object == object)
    }
}

impl DesiredCluster {
    fn new(decoded: &Decoded<GkeCluster>, installation: &Installation) -> Self {
        let (object, spec) = (&decoded.object, &decoded.object.spec);
        let rollout = spec.rollout.clone().unwrap_or_default();
        let (annotations, bad_order) = Annotations::new(object);
        let mut cluster = Self {
            id: object.id(),
            owner: installation.owner(object.metadata.namespace.as_deref().unwrap_or_default(), &object.name_any()),
            // An undecodable spec may hold a `suspend` or an approval that we cannot see.
            deleted: deleted(object).filter(|_| decoded.undecodable.is_none()),
            adopt: spec.adopt == Some(true),
            suspended: match (installation.read_only, spec.suspend) {
                (true, _) => Some("--read-only"),
                (_, Some(true)) => Some("spec.suspend"),
                _ => None,
            },
            manual_approval: rollout.approval == Some(Approval::Manual),
            respects_maintenance: rollout.maintenance_policy != Some(MaintenanceRule::Ignore),
            max_concurrent_pools: rollout.max_concurrent_pools.and_then(|n| n.try_into().ok()).unwrap_or(1),
            undeclared_follow: rollout.undeclared_pools == Some(UndeclaredPools::Follow),
            annotations,
            ..Self::default()
        };
        let invalid = || cluster.read(object).err().map(|invalid| invalid.to_string());
        cluster.invalid = decoded.undecodable.clone().or(bad_order).or_else(invalid);
        cluster
    }

    /// Checks a spec as the controller will.
    pub fn check(object: &GkeCluster) -> Result<(), Invalid> {
        Self::default().read(object)
    }

    fn read(&mut self, object: &GkeCluster) -> Result<(), Invalid> {
        let spec = &object.spec;
        let is_plain = |text: &str, extra: &str| {
            text.starts_with(|first: char| first.is_ascii_alphanumeric()) && text::is_plain(text, extra)
        };
        ensure(is_plain(&spec.project, "-.:"), "project", "must be a project id, such as acme-prod")?;
        ensure(is_plain(&spec.location, "-") && spec.location.contains('-'), "location", "must be a region or a zone")?;
        check_name(object)?;
        let rollout = spec.rollout.as_ref();
        let pools_at_once = rollout.and_then(|rollout| rollout.max_concurrent_pools).unwrap_or(1);
        ensure(pools_at_once >= 1, "rollout.maxConcurrentPools", "must be at least 1")?;
        let soak = |soak: Option<&str>| match soak {
            None | Some("") => Ok(SignedDuration::ZERO),
            Some(soak) => {
                (soak.parse().ok().filter(|soak: &SignedDuration| (0..1_000_000 * 2).contains(&soak.as_hours())))
                    .filter(|soak| !soak.is_negative())
                    .ok_or_else(|| Invalid::new("rollout.after.soak", "must be a duration such as 30m or 48h"))
            }
        };
        let after = rollout.and_then(|rollout| rollout.after.as_ref());
        let wave_soak = after.map(|after| soak(after.soak.as_deref())).transpose()?;
        let settings = settings::validate(Kind::Cluster, &spec.settings.0)?;
        Maintenance::of(&settings).map_err(|problem| Invalid::new("maintenancePolicy.window", problem))?;
        self.initial_version = version("initialClusterVersion", spec.initial_cluster_version.as_deref())?;
        self.version = version("version", spec.version.as_deref())?;
        self.wave_soak = wave_soak;
        self.settings = settings;
        Ok(())
    }

    /// The channel that the spec names.
    pub fn channel(&self) -> Option<&str> {
        path::get(&self.settings, "releaseChannel.channel").as_str()
    }
}

impl GkeCluster {
    pub(crate) fn id(&self) -> ClusterId {
        ClusterId { project: self.spec.project.clone(), location: self.spec.location.clone(), name: self.name_in_gke() }
    }
}

impl DesiredPool {
    fn new(decoded: &Decoded<GkeNodePool>) -> Self {
        let object = &decoded.object;
        let (annotations, bad_order) = Annotations::new(object);
        let mut pool = Self {
            object: object.name_any(),
            name: object.name_in_gke(),
            last_name: object.status.as_ref().and_then(|status| status.pool_name.clone()),
            created: object.metadata.creation_timestamp.as_ref().map(|time| time.0),
            deleted: deleted(object),
            order: object.spec.rollout_order.unwrap_or(0),
            names_a_version: !matches!(object.spec.version.as_deref(), None | Some("" | "-")),
            replaceable: object.spec.replacement == Some(Replacement::CreateBeforeDelete),
            annotations,
            ..Self::default()
        };
        let invalid = || pool.read(object).err().map(|invalid| invalid.to_string());
        pool.invalid = decoded.undecodable.clone().or(bad_order).or_else(invalid);
        pool
    }

    /// Checks a spec as the controller will.
    pub fn check(object: &GkeNodePool) -> Result<(), Invalid> {
        Self::default().read(object)
    }

    fn read(&mut self, object: &GkeNodePool) -> Result<(), Invalid> {
        let spec = &object.spec;
        check_name(object)?;
        ensure(object.name_in_gke() != api::BOOTSTRAP_POOL, "name", "this name is reserved")?;
        let floor = version("version", spec.version.as_deref())?;
        let downgrade_from = spec.downgrade_from.as_deref().map(str::parse).transpose();
        let downgrade_from = downgrade_from.map_err(|problem| Invalid::new("downgradeFrom", problem))?;
        let numbered = floor.and_then(VersionRequest::floor).is_some();
        ensure(downgrade_from.is_none() || numbered, "downgradeFrom", "needs a numbered version to move down to")?;
        ensure(spec.node_count.unwrap_or(0) >= 0, "nodeCount", "must not be negative")?;
        ensure(spec.initial_node_count.unwrap_or(0) >= 0, "initialNodeCount", "must not be negative")?;
        let mut settings = settings::validate(Kind::Pool, &spec.settings.0)?;
        if let Some(Value::Object(autoscaling)) = settings.get_mut("autoscaling") {
            normalise_autoscaling(autoscaling)?;
        }
        let fights_autoscaler = spec.node_count.is_some() && path::is_true(&settings, "autoscaling.enabled");
        ensure(!fights_autoscaler, "nodeCount", "cannot be enforced on an autoscaled pool: use initialNodeCount")?;
        self.version = floor;
        self.downgrade_from = downgrade_from;
        self.node_count = spec.node_count;
        self.initial_node_count = spec.initial_node_count;
        self.settings = settings;
        Ok(())
    }
}

fn normalise_autoscaling(autoscaling: &mut Object) -> Result<(), Invalid> {
    let bounds = BOUNDS.map(|bound| autoscaling.get(bound).and_then(Value::as_i64));
    let [min, max, total_min, total_max] = bounds;
    ensure(bounds.iter().flatten().all(|bound| *bound >= 0), "autoscaling", "bounds must not be negative")?;
    for (field, min, max) in
        [("autoscaling.minNodeCount", min, max), ("autoscaling.totalMinNodeCount", total_min, total_max)]
    {
        ensure(min.zip(max).is_none_or(|(min, max)| min <= max), field, "must not be above the maximum")?;
    }
    let mixed = min.max(max) > Some(0) && total_min.max(total_max) > Some(0);
    ensure(!mixed, "autoscaling", "minNodeCount and maxNodeCount exclude totalMinNodeCount and totalMaxNodeCount")?;
    match autoscaling.get("enabled").and_then(Value::as_bool) {
        // GKE keeps no bounds for a pool that it does not scale.
        Some(false) => autoscaling.retain(|field, _| field == "enabled"),
        None if bounds.iter().any(Option::is_some) => drop(autoscaling.insert("enabled".to_owned(), true.into())),
        _ => {}
    }
    Ok(())
}

fn deleted(object: &impl Managed) -> Option<Timestamp> {
    object.meta().deletion_timestamp.as_ref().filter(|_| !object.is_released()).map(|time| time.0)
}

fn ensure(holds: bool, field: &str, problem: &str) -> Result<(), Invalid> {
    if holds { Ok(()) } else { Err(Invalid::new(field, problem)) }
}

fn version(field: &str, text: Option<&str>) -> Result<Option<VersionRequest>, Invalid> {
    VersionRequest::parse(text.unwrap_or_default()).map_err(|problem| Invalid::new(field, problem))
}

fn check_name(object: &impl Managed) -> Result<(), Invalid> {
    let name = object.name_in_gke();
    let valid = name.len() <= 40
        && name.starts_with(|first: char| first.is_ascii_lowercase())
        && !name.ends_with('-')
        && text::is_plain(&name, "-");
    let rule = "the name in GKE (spec.name, or else metadata.name) must be at most 40 lower-case letters, digits and \
                hyphens, begin with a letter and not end in a hyphen";
    ensure(valid, "name", rule)
}
