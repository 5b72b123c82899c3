//! A cluster as GKE reports it: typed where the planner reasons, JSON elsewhere.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;

use crate::{
    api::memory::FailureKind,
    model::NO_CHANNEL,
    settings::{OWNER_LABEL, Object, path},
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
    pub pools: Vec<LivePool>,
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
        let pool = |pool| if let Value::Object(pool) = pool { Some(LivePool::new(pool)) } else { None };
        let version = Version::reported(path::text(&settings, "currentMasterVersion"));
        let emulated = VersionRequest::parse(path::text(&settings, "currentEmulatedVersion")).ok().flatten();
        let emulated = emulated.and_then(VersionRequest::floor).map(|floor| floor.minor);
        Ok(Self {
            state: State::of(&settings),
            version,
            emulated: emulated.filter(|minor| version.is_some_and(|version| *minor < version.minor)),
            pools: pools.into_iter().filter_map(pool).collect(),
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

    pub fn owner(&self) -> Option<&str> {
        path::get(&self.settings, "resourceLabels")[OWNER_LABEL].as_str()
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

    pub fn error_message(&self) -> String {
        error_message(&self.settings)
    }
}

impl LivePool {
    fn new(settings: Object) -> Self {
        let version = Version::reported(path::text(&settings, "version"));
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
        matches!(self.state, State::Error | State::Degraded) && FailureKind::shortage(&self.error_message()).is_some()
    }

    pub fn blue_green_phase(&self) -> Option<&str> {
        path::get(&self.settings, "updateInfo.blueGreenInfo.phase").as_str()
    }

    pub fn error_message(&self) -> String {
        error_message(&self.settings)
    }
}

/// What GKE says is wrong with a resource.
fn error_message(resource: &Object) -> String {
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
    text::clip(words.unwrap_or("GKE gives no reason"), 700)
}
