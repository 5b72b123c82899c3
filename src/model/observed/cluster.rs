//! A cluster as GKE reports it: typed where the planner reasons, JSON elsewhere.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::unparsed::Unparsed;
use crate::{
    model::{FailureKind, NO_CHANNEL},
    settings::{HALT_LABEL, OWNER_LABEL, Object, path},
    text,
    version::{Minor, Version, VersionRequest},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Provisioning,
    Running,
    /// Serving, with work under way. A state that we do not know counts as this.
    Reconciling,
    Stopping,
    /// Serving, but someone must act: a cluster's DEGRADED, or a pool's RUNNING_WITH_ERROR.
    Degraded,
    Error,
}

impl State {
    fn of(resource: &Object) -> Self {
        match path::text(resource, "status") {
            "PROVISIONING" => Self::Provisioning,
            "RUNNING" => Self::Running,
            "STOPPING" => Self::Stopping,
            "DEGRADED" | "RUNNING_WITH_ERROR" => Self::Degraded,
            "ERROR" => Self::Error,
            _ => Self::Reconciling,
        }
    }

    /// GKE's word for the resource's state, if we do not know it.
    pub fn unknown(resource: &Object) -> Option<&str> {
        Some(path::text(resource, "status"))
            .filter(|word| Self::of(resource) == Self::Reconciling && *word != "RECONCILING")
    }

    pub fn is_serving(self) -> bool {
        matches!(self, Self::Running | Self::Reconciling | Self::Degraded)
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "Object")]
pub struct LiveCluster {
    pub state: State,
    pub version: Option<Version>,
    /// The minor that the control plane still behaves as, while it soaks.
    pub emulated: Option<Minor>,
    pub created: Option<Timestamp>,
    pub pools: Vec<LivePool>,
    pub unparsed: Unparsed,
    /// All but the pools.
    pub settings: Object,
}

#[derive(Debug, Clone)]
pub struct LivePool {
    pub name: String,
    pub state: State,
    pub version: Option<Version>,
    pub settings: Object,
}

impl TryFrom<Object> for LiveCluster {
    type Error = &'static str;

    fn try_from(mut settings: Object) -> Result<Self, Self::Error> {
        // Some other JSON, from a proxy say, must not pass for a cluster with no owner and no pools.
        if path::text(&settings, "name").is_empty() {
            return Err("it is not a cluster");
        }
        let pools = match settings.remove("nodePools") {
            Some(Value::Array(pools)) => pools,
            _ => Vec::new(),
        };
        let mut unparsed = Unparsed::default();
        let pool = |pool| if let Value::Object(pool) = pool { Some(LivePool::new(pool, &mut unparsed)) } else { None };
        let pools = pools.into_iter().filter_map(pool).collect();
        let [version, emulated] =
            ["currentMasterVersion", "currentEmulatedVersion"].map(|field| path::text(&settings, field));
        let version = unparsed.check("currentMasterVersion", version, Version::reported(version));
        let floor = VersionRequest::parse(emulated).ok().flatten().and_then(VersionRequest::floor);
        let emulated = unparsed.check("currentEmulatedVersion", emulated, floor).map(|floor| floor.minor);
        Ok(Self {
            state: State::of(&settings),
            version,
            emulated: emulated.filter(|minor| version.is_some_and(|version| *minor < version.minor)),
            created: unparsed.time("createTime", path::text(&settings, "createTime")),
            pools,
            unparsed,
            settings,
        })
    }
}

impl LiveCluster {
    pub fn text(&self, field: &str) -> &str {
        path::text(&self.settings, field)
    }

    pub fn channel(&self) -> &str {
        path::get(&self.settings, "releaseChannel.channel").as_str().unwrap_or(NO_CHANNEL)
    }

    /// The minor that the control plane behaves as.
    pub fn effective_minor(&self) -> Option<Minor> {
        self.emulated.or(self.version.map(|version| version.minor))
    }

    pub fn owner(&self) -> Option<&str> {
        path::get(&self.settings, "resourceLabels")[OWNER_LABEL].as_str()
    }

    pub fn halt_label(&self) -> Option<&str> {
        path::get(&self.settings, "resourceLabels")[HALT_LABEL].as_str()
    }

    pub fn has_condition(&self, code: &str) -> bool {
        path::get(&self.settings, "conditions")
            .as_array()
            .into_iter()
            .flatten()
            .any(|condition| condition["code"] == code)
    }

    pub fn has_nodes(&self) -> bool {
        path::get(&self.settings, "currentNodeCount").as_u64() > Some(0)
    }

    /// The version of an Autopilot cluster's oldest node. GKE may list no pools for it.
    pub fn autopilot_node_version(&self) -> Option<Version> {
        Version::reported(self.text("currentNodeVersion")).filter(|_| self.is_autopilot())
    }

    pub fn is_autopilot(&self) -> bool {
        path::is_true(&self.settings, "autopilot.enabled")
    }

    pub fn zones(&self) -> BTreeSet<&str> {
        path::texts(&self.settings, "locations").collect()
    }

    pub fn pool(&self, name: &str) -> Option<&LivePool> {
        self.pools.iter().find(|pool| pool.name == name)
    }

    pub fn trouble(&self) -> Option<String> {
        trouble(&self.settings)
    }
}

impl LivePool {
    fn new(settings: Object, unparsed: &mut Unparsed) -> Self {
        let version = path::text(&settings, "version");
        let version = unparsed.check("nodePools.version", version, Version::reported(version));
        Self { name: path::text(&settings, "name").to_owned(), state: State::of(&settings), version, settings }
    }

    pub fn version_text(&self) -> &str {
        path::text(&self.settings, "version")
    }

    pub fn is_autoscaled(&self) -> bool {
        path::is_true(&self.settings, "autoscaling.enabled")
    }

    pub fn zones(&self) -> BTreeSet<&str> {
        path::texts(&self.settings, "locations").collect()
    }

    /// Whether it is Autopilot's, or has a maintenance exclusion of its own.
    pub fn is_upgraded_by_others(&self) -> bool {
        ["autopilotConfig.enabled", "maintenancePolicy.exclusionUntilEndOfSupport.enabled"]
            .iter()
            .any(|field| path::is_true(&self.settings, field))
    }

    pub fn instance_groups(&self) -> impl Iterator<Item = &str> {
        path::texts(&self.settings, "instanceGroupUrls")
    }

    /// Whether its error is a stockout or a lack of quota.
    pub fn was_short_of_capacity(&self) -> bool {
        matches!(self.state, State::Error | State::Degraded)
            && self.trouble().is_some_and(|trouble| FailureKind::shortage(&trouble).is_some())
    }

    pub fn upgrades_by_autoscaled_blue_green(&self) -> bool {
        let settings = path::get(&self.settings, "upgradeSettings");
        settings["strategy"] == "BLUE_GREEN" && !settings["blueGreenSettings"]["autoscaledRolloutPolicy"].is_null()
    }

    /// Why GKE can neither cancel nor roll back its roll just now.
    pub fn obstacle_to_rollback(&self) -> Option<&'static str> {
        if self.blue_green_phase() == Some("DELETING_BLUE_POOL") {
            Some("its blue-green upgrade is deleting the old nodes, which GKE cannot stop")
        } else {
            self.upgrades_by_autoscaled_blue_green().then_some("GKE cannot roll back an autoscaled blue-green upgrade")
        }
    }

    pub fn blue_green_phase(&self) -> Option<&str> {
        path::get(&self.settings, "updateInfo.blueGreenInfo.phase").as_str()
    }

    pub fn trouble(&self) -> Option<String> {
        trouble(&self.settings)
    }
}

/// What GKE says is wrong with a resource.
fn trouble(resource: &Object) -> Option<String> {
    let conditions = path::get(resource, "conditions").as_array().into_iter().flatten();
    let condition = |condition: &Value| {
        let message = condition["message"].as_str().unwrap_or_default();
        match condition["code"].as_str().filter(|code| *code != "UNKNOWN" && !message.contains(code)) {
            Some(code) => format!("[{code}] {message}"),
            None => message.to_owned(),
        }
    };
    let conditions = conditions.map(condition).collect::<Vec<_>>().join(" ");
    let words = [&*conditions, path::text(resource, "statusMessage")].into_iter().find(|words| !words.is_empty());
    words.map(|words| text::clip(words, 700))
}
