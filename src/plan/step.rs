//! One call to GKE, with what it disturbs and what it waits for.

use std::fmt;

use super::wait::Wait;
use crate::{
    api::{Action, Impact, Reason, memory::Attempt},
    model::{ClusterId, Request, RolloutPolicy},
    settings::{Change, Difference, Method},
    text,
    version::Version,
};

/// A step's position in its plan.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct StepId(pub(super) usize);

impl fmt::Display for StepId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "step {}", self.0 + 1)
    }
}

#[derive(Debug, Clone)]
pub struct Step {
    pub action: Action,
    /// The pool's name in GKE; `None` for the cluster.
    pub pool: Option<String>,
    /// The GkeNodePool that asks for the step.
    pub object: Option<String>,
    pub from: String,
    pub to: String,
    pub differences: Vec<Difference>,
    pub impact: Impact,
    pub request: Request,
    /// Shown in the plan, and said in a Warning event when the step starts.
    pub warning: Option<String>,
    /// What else a person who reads the plan should know of it.
    pub note: Option<String>,
    /// All that holds the step, in the order in which status will name it. Empty if the step may start now.
    pub waits: Vec<Wait>,
    /// Why its last attempt failed, whatever else it waits for.
    pub last_failure: Option<Wait>,
    /// A digest of each change that the step makes. Approvals and attempts name these.
    pub(super) parts: Vec<String>,
    /// The version that a version step leads to.
    pub(super) version: Option<Version>,
    /// The setting that an update sends.
    pub(super) setting: &'static str,
    pub(super) raises_minor: bool,
    /// It takes the cluster's lock, not only its pool's.
    pub(super) exclusive: bool,
    /// It acts on this running operation, and so needs no lock.
    pub(super) acts_on: Option<String>,
    /// It is part of a pool's replacement.
    pub(super) replaces: bool,
    /// It is a step of a new object that takes over a live pool at a cost, which this sentence names.
    pub(super) takes_over: Option<String>,
    /// The pools that it creates from their specs, each with the hash of its create-only settings.
    pub(super) creates: Vec<(String, String)>,
    /// The steps that must be done first.
    pub(super) after: Vec<StepId>,
    /// The version that an earlier wave must have run.
    pub(super) wave_floor: Option<Version>,
}

impl Step {
    pub(super) fn new(action: Action, pool: Option<&str>, impact: Impact, request: Request) -> Self {
        Self {
            action,
            pool: pool.map(str::to_owned),
            object: None,
            from: String::new(),
            to: String::new(),
            differences: Vec::new(),
            impact,
            request,
            warning: None,
            note: None,
            waits: Vec::new(),
            last_failure: None,
            parts: Vec::new(),
            version: None,
            setting: "",
            raises_minor: false,
            exclusive: pool.is_none(),
            acts_on: None,
            replaces: false,
            takes_over: None,
            creates: Vec::new(),
            after: Vec::new(),
            wave_floor: None,
        }
    }

    pub(super) fn update(pool: Option<&str>, change: Change, request: Request) -> Self {
        let action = if pool.is_some() { Action::UpdatePool } else { Action::UpdateCluster };
        let side = |value: fn(&Difference) -> String| {
            text::list(change.differences.iter().map(|it| format!("{}: {}", it.path, value(it))))
        };
        let mut step = Self::new(action, pool, change.impact, request);
        step.exclusive |= change.method == Method::UpdatePoolThroughCluster;
        step.setting = change.setting;
        step.from = side(Difference::live_excerpt);
        step.to = side(Difference::wanted_excerpt);
        step.parts = change.differences.iter().map(|it| step.digest(&format!("{}={}", it.path, it.wanted))).collect();
        step.differences = change.differences;
        step
    }

    /// The deletion of a live pool, which the GkeNodePool `object` asks for.
    pub(super) fn delete_pool(id: &ClusterId, pool: &str, object: &str) -> Self {
        Self::new(Action::DeletePool, Some(pool), Impact::Destroy, Request::delete_pool(id, pool))
            .asked_by(Some(object))
    }

    pub(super) fn going(self, from: impl Into<String>, to: impl Into<String>) -> Self {
        Self { from: from.into(), to: to.into(), ..self }
    }

    pub(super) fn between(self, from: Version, to: Version) -> Self {
        Self { version: Some(to), raises_minor: to.minor > from.minor, ..self.going(from.to_string(), to.to_string()) }
    }

    pub(super) fn asked_by(self, object: Option<&str>) -> Self {
        Self { object: object.map(str::to_owned), ..self }
    }

    pub(super) fn after(mut self, steps: impl IntoIterator<Item = StepId>) -> Self {
        self.after.extend(steps);
        self
    }

    pub(super) fn held(mut self, waits: impl IntoIterator<Item = Wait>) -> Self {
        self.waits.extend(waits);
        self
    }

    /// Makes `content`, in place of `to`, what tells this step from others in attempts and approvals.
    pub(super) fn identified_by(mut self, content: &str) -> Self {
        self.parts = vec![self.digest(content)];
        self
    }

    fn digest(&self, content: &str) -> String {
        text::digest([&*format!("{:?}", self.action), self.pool.as_deref().unwrap_or_default(), content], 12)
    }

    /// The first of its waits, which is the one that status names.
    pub fn wait(&self) -> Option<&Wait> {
        self.waits.first()
    }

    /// Whether that attempt sent all that this step would.
    pub fn repeats(&self, attempt: &Attempt) -> bool {
        self.parts.iter().all(|part| attempt.parts.contains(part))
    }

    /// The version that it takes the control plane, or a pool's nodes, to, unless that is a way back.
    pub(super) fn upgrades_to(&self) -> Option<Version> {
        match self.action {
            Action::UpgradeControlPlane | Action::UpgradePool => self.version,
            // Its `version` is unset, since approving a version must not approve a replacement.
            Action::ReplacePool => self.request.body.as_ref()?["nodePool"]["version"].as_str()?.parse().ok(),
            _ => None,
        }
    }

    /// Whether its plan's id stands for it.
    pub(super) fn is_covered_by_id(&self, rollout: &RolloutPolicy) -> bool {
        rollout.id_covers(self.impact) || self.takes_over.is_some()
    }

    /// Undoing passes every gate but suspension.
    pub fn undoes(&self) -> bool {
        self.action.reason() == Reason::RollingBack
            || matches!(self.action, Action::CompletePoolUpgrade | Action::CompleteControlPlaneUpgrade)
    }

    /// Whether waves, windows and `--max-concurrent-rollouts` apply to it.
    pub fn is_disruptive(&self) -> bool {
        !self.undoes() && (self.replaces || self.impact.is_disruptive())
    }

    /// Whether `appliesTo: [Settings]` applies to it. A replacement that has begun is finished.
    pub(super) fn is_disruptive_setting(&self) -> bool {
        self.is_disruptive() && matches!(self.action, Action::UpdateCluster | Action::UpdatePool | Action::ReplacePool)
    }

    /// Whether it counts towards `maxConcurrentPools`.
    pub(super) fn rolls_nodes(&self) -> bool {
        self.pool.is_some() && (self.impact == Impact::Nodes || self.replaces)
    }

    /// The live pool that it acts on. A replacement's first step names its successor, and keeps the old pool in `from`.
    pub(super) fn acts_on_pool(&self) -> Option<&str> {
        if self.action == Action::ReplacePool { Some(&self.from) } else { self.pool.as_deref() }
    }

    /// Whether it evicts the pods of that live pool. More zones only add nodes.
    pub(super) fn drains(&self, pool: &str) -> bool {
        let only_adds = |zones: &Difference| {
            let wanted = zones.wanted.as_array().map_or(&[][..], Vec::as_slice);
            zones.path == "locations" && zones.live.as_array().into_iter().flatten().all(|zone| wanted.contains(zone))
        };
        let reaches_it = self.acts_on_pool().map_or(self.impact == Impact::Nodes, |own| own == pool);
        reaches_it
            && self.is_disruptive()
            && (self.differences.is_empty() || !self.differences.iter().all(only_adds) || self.replaces)
    }

    /// The first step that must be done before this one.
    pub fn first_prerequisite(&self) -> Option<StepId> {
        self.after.iter().copied().min()
    }

    pub fn starts_operation(&self) -> bool {
        self.acts_on.is_none()
    }

    pub fn target(&self, id: &ClusterId) -> String {
        id.target(self.pool.as_deref())
    }

    /// The step in a few words, such as "upgrade pool general to 1.33.5-gke.1201000".
    pub fn summary(&self) -> String {
        let (pool, to) = (self.pool.as_deref().unwrap_or_default(), &self.to);
        let fields = || text::clip(&text::list(self.differences.iter().map(|difference| difference.path)), 200);
        match self.action {
            Action::CreateCluster => format!("create the cluster at {to}"),
            Action::AdoptCluster => "label the cluster as ours".to_owned(),
            Action::UpdateCluster => format!("update {}", fields()),
            Action::UpgradeControlPlane => format!("upgrade the control plane to {to}"),
            Action::CompleteControlPlaneUpgrade => format!("end the control plane's soak of {to}"),
            Action::RollBackControlPlane => format!("roll the control plane back to {to}"),
            Action::DeleteCluster => "delete the cluster".to_owned(),
            Action::CreatePool => format!("create pool {pool}"),
            Action::ReplacePool => format!("create pool {pool} to replace {}", self.from),
            Action::UpdatePool => format!("update {} of pool {pool}", fields()),
            Action::ResizePool => format!("resize pool {pool} to {to} a zone"),
            Action::UpgradePool if self.differences.is_empty() => format!("upgrade pool {pool} to {to}"),
            Action::UpgradePool => format!("upgrade pool {pool} to {to} and update its {}", fields()),
            Action::DowngradePool => format!("downgrade pool {pool} to {to}"),
            Action::CancelPoolUpgrade => format!("cancel the upgrade of pool {pool}"),
            Action::CompletePoolUpgrade => format!("end the soak of pool {pool}"),
            Action::RollBackPool => format!("roll pool {pool} back"),
            Action::DeletePool => format!("delete pool {pool}"),
            Action::SetExclusion => format!("renew the maintenance exclusion until {to}"),
        }
    }
}

impl Action {
    /// The reason that conditions give while such a step runs.
    pub(crate) fn reason(self) -> Reason {
        match self {
            Self::CreateCluster | Self::CreatePool => Reason::Creating,
            Self::AdoptCluster | Self::UpdateCluster | Self::UpdatePool | Self::SetExclusion => Reason::Updating,
            Self::UpgradeControlPlane
            | Self::UpgradePool
            | Self::CompleteControlPlaneUpgrade
            | Self::CompletePoolUpgrade => Reason::Upgrading,
            Self::RollBackControlPlane | Self::RollBackPool | Self::CancelPoolUpgrade | Self::DowngradePool => {
                Reason::RollingBack
            }
            Self::ReplacePool => Reason::Replacing,
            Self::ResizePool => Reason::Resizing,
            Self::DeleteCluster | Self::DeletePool => Reason::Deleting,
        }
    }
}
