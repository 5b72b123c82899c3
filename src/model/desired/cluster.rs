//! What a GkeCluster asks for.

use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;

use super::{
    annotations::Annotations,
    limits,
    preflight::Preflight,
    validate::{check_name, ensure, version},
    verify::Verify,
    wave::WavePolicy,
};
use crate::{
    api::{Approval, AutoUpgrades, GkeCluster, MaintenanceRule, UndeclaredPools},
    model::{
        ClusterId, Decoded, Installation, Maintenance, Managed, maintenance,
        observed::{cluster::LiveCluster, versions::NO_CHANNEL},
    },
    settings::{self, Invalid, Kind, OWN_EXCLUSION, Object, path},
    text,
    version::{UPGRADE_TARGET, VersionRequest},
};

/// All but `spec` holds for an invalid spec too, so that such an object can still be deleted, under its gates.
#[derive(Debug, Clone)]
pub struct DesiredCluster {
    pub id: ClusterId,
    /// What the command line calls it, such as `prod -n platform`.
    pub handle: String,
    /// The value of the owner label.
    pub owner: String,
    /// When the object was deleted, with `deletionPolicy: Delete`.
    pub deleted: Option<Timestamp>,
    /// `--grace-period`.
    pub grace_period: SignedDuration,
    pub adopt: bool,
    /// The field or flag that suspends it.
    pub suspended: Option<&'static str>,
    pub rollout: RolloutPolicy,
    pub annotations: Annotations,
    /// The validated spec, or what is wrong with it.
    pub spec: Result<ClusterSpec, String>,
}

#[derive(Debug, Clone)]
pub struct RolloutPolicy {
    pub approval: Approval,
    pub respects_maintenance: bool,
    pub max_concurrent_pools: usize,
    pub undeclared_follow: bool,
    /// `autoUpgrades: Gated`, even if the spec is invalid.
    pub asks_for_gating: bool,
}

#[derive(Debug, Clone)]
pub struct ClusterSpec {
    pub version: Option<VersionRequest>,
    pub initial_version: Option<VersionRequest>,
    pub after: WavePolicy,
    /// The spec asks for no maintenance window at all.
    pub removes_window: bool,
    pub verify: Option<Verify>,
    pub preflight: Option<Preflight>,
    /// `autoUpgrades: Gated`.
    pub is_gated: bool,
    pub settings: Object,
}

impl RolloutPolicy {
    /// `has_impact` is false for a step that restarts, drains and deletes nothing.
    pub fn needs_approval(&self, has_impact: bool) -> bool {
        match self.approval {
            Approval::Automatic => false,
            Approval::Manual => has_impact,
            Approval::Always => true,
        }
    }

    /// Whether a plan's id covers such a step.
    pub fn id_covers(&self, has_impact: bool) -> bool {
        has_impact || self.approval == Approval::Always
    }
}

impl DesiredCluster {
    /// The spec, if it is valid and the cluster is to stay.
    fn active_spec(&self) -> Option<&ClusterSpec> {
        if self.deleted.is_some() { None } else { self.spec.as_ref().ok() }
    }

    pub fn verify(&self) -> Option<&Verify> {
        self.active_spec()?.verify.as_ref()
    }

    pub fn preflight(&self) -> Option<&Preflight> {
        self.active_spec()?.preflight.as_ref()
    }

    pub fn is_gated(&self) -> bool {
        self.spec.as_ref().is_ok_and(|spec| spec.is_gated)
    }

    pub(super) fn new(decoded: &Decoded<GkeCluster>, installation: &Installation) -> Self {
        let (object, spec) = (&decoded.object, &decoded.object.spec);
        let rollout = spec.rollout.clone().unwrap_or_default();
        let (annotations, bad_annotation) = Annotations::new(object);
        let validate = || ClusterSpec::new(object).map_err(|invalid| invalid.to_string());
        Self {
            id: object.id(),
            handle: format!("{} -n {}", object.name_any(), object.metadata.namespace.as_deref().unwrap_or("default")),
            owner: installation.owner(object.metadata.namespace.as_deref().unwrap_or_default(), &object.name_any()),
            // An undecodable spec may hold a `suspend` or an approval that we cannot see.
            deleted: if decoded.undecodable.is_some() { None } else { object.deletion_time() },
            grace_period: installation.grace_period,
            adopt: spec.adopt == Some(true),
            suspended: match (installation.read_only, spec.suspend) {
                (true, _) => Some("--read-only"),
                (_, Some(true)) => Some("spec.suspend"),
                _ => None,
            },
            rollout: RolloutPolicy {
                approval: rollout.approval.unwrap_or_default(),
                respects_maintenance: rollout.maintenance_policy != Some(MaintenanceRule::Ignore),
                max_concurrent_pools: rollout.max_concurrent_pools.and_then(|n| n.try_into().ok()).unwrap_or(1),
                undeclared_follow: rollout.undeclared_pools == Some(UndeclaredPools::Follow),
                asks_for_gating: rollout.auto_upgrades == Some(AutoUpgrades::Gated),
            },
            annotations,
            spec: decoded.undecodable.clone().or(bad_annotation).map_or_else(validate, Err),
        }
    }
}

impl ClusterSpec {
    pub fn new(object: &GkeCluster) -> Result<Self, Invalid> {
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
        let after = rollout.and_then(|rollout| rollout.after.as_ref()).map(WavePolicy::new).transpose()?;
        let endpoint = spec.connection.as_ref().and_then(|connection| connection.endpoint);
        let verify = rollout.and_then(|rollout| rollout.verify.clone()).unwrap_or_default();
        limits::check(&spec.settings.0)?;
        let mut settings = settings::validate(Kind::Cluster, &spec.settings.0)?;
        let removes_window = maintenance::take_removals(&mut settings);
        Maintenance::of(&settings).map_err(|problem| Invalid::new("maintenancePolicy.window", problem))?;
        let preflight = rollout.and_then(|rollout| rollout.preflight.clone()).unwrap_or_default();
        let validated = Self {
            initial_version: version("initialClusterVersion", spec.initial_cluster_version.as_deref())?,
            version: match spec.version.as_deref() {
                Some(UPGRADE_TARGET) => Some(VersionRequest::UpgradeTarget),
                other => version("version", other)?,
            },
            after: after.unwrap_or_default(),
            removes_window,
            verify: object.has_verification().then_some(Verify::new(&verify, endpoint)?),
            preflight: object.has_preflight().then_some(Preflight::new(&preflight, endpoint)?),
            is_gated: rollout.is_some_and(|rollout| rollout.auto_upgrades == Some(AutoUpgrades::Gated)),
            settings,
        };
        validated.check_gating(None).map(|()| validated)
    }

    /// What `autoUpgrades: Gated` needs, of the spec and of the live cluster where the spec is silent.
    pub fn check_gating(&self, live: Option<&LiveCluster>) -> Result<(), Invalid> {
        let needs = |holds: bool, problem: &str| ensure(holds || !self.is_gated, "rollout.autoUpgrades", problem);
        let is_autopilot = live.map_or(path::is_true(&self.settings, "autopilot.enabled"), LiveCluster::is_autopilot);
        needs(!is_autopilot, "Gated is not for Autopilot, whose nodes only GKE can upgrade")?;
        needs(self.version.is_some(), "Gated needs a version, such as upgrade-target, or no minor would ever come")?;
        needs(self.channel().or(live.map(LiveCluster::channel)) != Some(NO_CHANNEL), "Gated needs a release channel")?;
        needs(
            path::get(&self.settings, OWN_EXCLUSION).is_null(),
            "Gated writes the exclusion gke-operator: give yours another name",
        )
    }

    /// The channel that the spec names.
    pub fn channel(&self) -> Option<&str> {
        path::get(&self.settings, "releaseChannel.channel").as_str()
    }
}
