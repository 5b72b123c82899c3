//! One call to GKE, with what it disturbs and what it waits for.

use serde_json::Value;

use super::{
    step_kind::{Deletion, StepKind},
    wait::{FailedTry, StepId, Wait},
};
use crate::{
    api::{Action, Impact, Reason},
    model::{ClusterId, Request, RolloutPolicy, placement::Taint},
    settings::{Change, Difference, HALT_LABEL, Method, path},
    text,
    version::Version,
};

pub(super) const ZONES: &str = "locations";

#[derive(Debug, Clone)]
pub struct Step {
    pub kind: StepKind,
    /// The pool's name in GKE; `None` for the cluster.
    pub pool: Option<String>,
    /// The GkeNodePool that asks for the step.
    pub object: Option<String>,
    pub differences: Vec<Difference>,
    pub request: Request,
    /// Shown in the plan, and said in a Warning event when the step starts.
    pub warning: Option<String>,
    /// What else a person who reads the plan should know of it.
    pub note: Option<String>,
    /// All that holds the step, in the order in which status will name it. Empty if the step may start now.
    pub waits: Vec<Wait>,
    /// Why its last attempt failed, whatever else it waits for.
    pub last_failure: Option<FailedTry>,
    /// What it would wait for, if it may start only because of `rush` or `run-now`.
    pub(super) passed: Vec<Wait>,
    /// A digest of each change that the step makes. Approvals and attempts name these.
    pub(super) parts: Vec<String>,
    /// It is a step of a new object that takes over a live pool at a cost, which this sentence names.
    pub(super) takes_over: Option<String>,
    /// The steps that must be done first.
    pub(super) after: Vec<StepId>,
}

impl Step {
    pub(super) fn new(kind: StepKind, pool: Option<&str>, request: Request) -> Self {
        let step = Self {
            kind,
            pool: pool.map(str::to_owned),
            object: None,
            differences: Vec::new(),
            request,
            warning: None,
            note: None,
            waits: Vec::new(),
            last_failure: None,
            passed: Vec::new(),
            parts: Vec::new(),
            takes_over: None,
            after: Vec::new(),
        };
        let content = step.kind.operation().cloned().unwrap_or_else(|| step.sides().1);
        step.identified_by(&content)
    }

    pub(super) fn update(pool: Option<&str>, change: Change, request: Request) -> Self {
        let Change { setting, impact, method, differences, .. } = change;
        let locks_cluster = method == Method::UpdatePoolThroughCluster;
        let step = Self::new(StepKind::Update { setting, impact, locks_cluster }, pool, request);
        let parts =
            differences.iter().map(|change| step.digest(&format!("{}={}", change.path, change.wanted))).collect();
        Self { differences, parts, ..step }
    }

    pub(super) fn delete_pool(id: &ClusterId, pool: &str, why: Deletion) -> Self {
        Self::new(StepKind::DeletePool(why), Some(pool), Request::delete_pool(id, pool))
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

    /// Makes `content` what tells this step from others in attempts and approvals. By default, where it leads does.
    pub(super) fn identified_by(mut self, content: &str) -> Self {
        self.parts = vec![self.digest(content)];
        self
    }

    /// Users have stored these, so the name of an action never changes.
    fn digest(&self, content: &str) -> String {
        text::digest([self.action().into(), self.pool.as_deref().unwrap_or_default(), content], 12)
    }

    pub fn action(&self) -> Action {
        self.kind.action(self.pool.is_some())
    }

    pub fn impact(&self) -> Impact {
        self.kind.impact()
    }

    /// What it changes from and to, for people. Either may be empty. Plan ids hash the first, and digests the second.
    pub fn sides(&self) -> (String, String) {
        let changes = |side: fn(&Difference) -> String| {
            text::list(self.differences.iter().map(|change| format!("{}: {}", change.path, side(change))))
        };
        let none = String::new();
        match &self.kind {
            StepKind::CreateCluster { version, .. } => (none, version.to_string()),
            StepKind::CreatePool { version, .. } => (none, version.clone()),
            StepKind::AdoptCluster { old_owner, owner } => (old_owner.clone().unwrap_or_default(), owner.clone()),
            StepKind::Update { .. } => (changes(Difference::live_excerpt), changes(Difference::wanted_excerpt)),
            StepKind::CompleteControlPlaneUpgrade { emulated, version } => (emulated.to_string(), version.to_string()),
            StepKind::ReplacePool { old, .. } => (old.clone(), self.pool.clone().unwrap_or_default()),
            StepKind::ResizePool { from, to } => (text::list(from), to.to_string()),
            StepKind::CancelPoolUpgrade { upgrade: Some(upgrade), .. }
            | StepKind::CompletePoolUpgrade { upgrade, .. }
            | StepKind::RollBackPool { upgrade } => (upgrade.to_string(), none),
            StepKind::RenewExclusion { from, to } => (from.to_string(), to.to_string()),
            StepKind::SetHaltLabel(value) => (none, value.clone().unwrap_or_default()),
            kind => kind.versions().map(|(from, to)| (from.to_string(), to.to_string())).unwrap_or_default(),
        }
    }

    /// The version that it leads to. A replacement has none, since approving a version must not approve that.
    pub(super) fn version(&self) -> Option<Version> {
        self.kind.versions().map(|(_, to)| to)
    }

    /// The first of its waits, which is the one that status names.
    pub fn wait(&self) -> Option<&Wait> {
        self.waits.first()
    }

    /// Whether its plan's id stands for it.
    pub(super) fn is_covered_by_id(&self, rollout: &RolloutPolicy) -> bool {
        rollout.id_covers(self.has_impact()) || self.takes_over.is_some()
    }

    /// Undoing passes every gate but suspension.
    pub fn undoes(&self) -> bool {
        self.action().reason() == Reason::RollingBack
            || matches!(self.action(), Action::CompletePoolUpgrade | Action::CompleteControlPlaneUpgrade)
    }

    /// Whether waves, windows and `--max-concurrent-rollouts` apply to it.
    pub fn is_disruptive(&self) -> bool {
        !self.undoes() && (self.kind.is_part_of_a_replacement() || self.impact().is_disruptive())
    }

    /// Whether it evicts a pool's pods and makes no new nodes for them: a shrink, a deletion or a `NO_EXECUTE` taint.
    pub(super) fn evicts(&self) -> bool {
        match &self.kind {
            StepKind::ResizePool { from, to } => from.iter().any(|size| size > to),
            StepKind::DeletePool(why) => *why == Deletion::ObjectDeleted,
            _ => self.differences.iter().any(adds_evicting_taint),
        }
    }

    /// Whether `hold`, pre-flight and verification apply to it.
    pub(super) fn can_harm_workloads(&self) -> bool {
        self.is_disruptive() || self.evicts()
    }

    /// Whether it changes the cluster in a way that GKE finishes by replacing every node, when no exclusion forbids that.
    pub(super) fn needs_new_nodes_from_gke(&self) -> bool {
        const SETTINGS: [&str; 5] = [
            "networkPolicy",
            "addonsConfig.networkPolicyConfig",
            "addonsConfig.dnsCacheConfig",
            "shieldedNodes",
            "networkConfig.enableIntraNodeVisibility",
        ];
        let is_one = |change: &Difference| SETTINGS.iter().any(|setting| path::is_within(change.path, setting));
        self.pool.is_none() && self.differences.iter().any(is_one)
    }

    pub(super) fn has_impact(&self) -> bool {
        self.impact() != Impact::None || self.evicts()
    }

    /// Whether `appliesTo: [Settings]` applies to it. A replacement that has begun is finished.
    pub(super) fn is_disruptive_setting(&self) -> bool {
        self.is_disruptive() && matches!(self.kind, StepKind::Update { .. } | StepKind::ReplacePool { .. })
    }

    /// Whether it counts towards `maxConcurrentPools`.
    pub(super) fn rolls_nodes(&self) -> bool {
        self.pool.is_some() && (self.impact() == Impact::Nodes || self.kind.is_part_of_a_replacement())
    }

    /// Whether it takes the cluster's lock, and not only its pool's.
    pub(super) fn locks_cluster(&self) -> bool {
        self.pool.is_none() || matches!(self.kind, StepKind::Update { locks_cluster: true, .. })
    }

    /// The live pool that it acts on. For a replacement's first step, that is the old one.
    pub(super) fn acts_on_pool(&self) -> Option<&str> {
        if let StepKind::ReplacePool { old, .. } = &self.kind { Some(old) } else { self.pool.as_deref() }
    }

    /// Whether it evicts pods from that live pool.
    pub(super) fn drains(&self, pool: &str) -> bool {
        self.recreates_nodes_of(pool) || self.reduces(pool)
    }

    /// Whether it replaces every node of that live pool. A change of zones alone leaves the other zones' nodes as they are.
    pub(super) fn recreates_nodes_of(&self, pool: &str) -> bool {
        let only_changes_zones = matches!(self.kind, StepKind::Update { .. })
            && self.differences.iter().all(|difference| difference.path == ZONES);
        self.reaches(pool) && self.is_disruptive() && !only_changes_zones
    }

    /// Whether it leaves that live pool's pods fewer nodes to run on.
    pub(super) fn reduces(&self, pool: &str) -> bool {
        self.reaches(pool) && (self.evicts() || self.differences.iter().any(gives_up_a_zone))
    }

    fn reaches(&self, pool: &str) -> bool {
        self.acts_on_pool().map_or(self.impact() == Impact::Nodes, |own| own == pool)
    }

    /// The first step that must be done before this one.
    pub fn first_prerequisite(&self) -> Option<StepId> {
        self.after.iter().copied().min()
    }

    pub fn starts_operation(&self) -> bool {
        self.kind.operation().is_none()
    }

    pub fn target(&self, id: &ClusterId) -> String {
        id.target(self.pool.as_deref())
    }

    /// The step in a few words, such as "upgrade pool general to 1.33.5-gke.1201000".
    pub fn summary(&self) -> String {
        let pool = self.pool.as_deref().unwrap_or_default();
        let fields = || text::clip(&text::list(self.differences.iter().map(|difference| difference.path)), 200);
        match &self.kind {
            StepKind::CreateCluster { version, .. } => format!("create the cluster at {version}"),
            StepKind::AdoptCluster { .. } => "label the cluster as ours".to_owned(),
            StepKind::Update { .. } if self.pool.is_none() => format!("update {}", fields()),
            StepKind::Update { .. } => format!("update {} of pool {pool}", fields()),
            StepKind::UpgradeControlPlane { to, .. } => format!("upgrade the control plane to {to}"),
            StepKind::CompleteControlPlaneUpgrade { version, .. } => {
                format!("end the control plane's soak of {version}")
            }
            StepKind::RollBackControlPlane { to, .. } => format!("roll the control plane back to {to}"),
            StepKind::DeleteCluster => "delete the cluster".to_owned(),
            StepKind::CreatePool { .. } => format!("create pool {pool}"),
            StepKind::ReplacePool { old, .. } => format!("create pool {pool} to replace {old}"),
            StepKind::ResizePool { to, .. } => format!("resize pool {pool} to {to} a zone"),
            StepKind::UpgradePool { to, .. } if self.differences.is_empty() => format!("upgrade pool {pool} to {to}"),
            StepKind::UpgradePool { to, .. } => format!("upgrade pool {pool} to {to} and update its {}", fields()),
            StepKind::DowngradePool { to, .. } => format!("downgrade pool {pool} to {to}"),
            StepKind::CancelPoolUpgrade { .. } => format!("cancel the upgrade of pool {pool}"),
            StepKind::PauseRoll { .. } => format!("pause the upgrade of pool {pool}"),
            StepKind::CompletePoolUpgrade { .. } => format!("end the soak of pool {pool}"),
            StepKind::RollBackPool { .. } => format!("roll pool {pool} back"),
            StepKind::DeletePool(_) => format!("delete pool {pool}"),
            StepKind::RenewExclusion { to, .. } => format!("renew the maintenance exclusion until {to}"),
            StepKind::SetHaltLabel(Some(_)) => format!("record the failed verification in the label {HALT_LABEL}"),
            StepKind::SetHaltLabel(None) => format!("remove the label {HALT_LABEL}"),
        }
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn gives_up_a_zone(change: &Difference) -> bool {
    change.path == ZONES && items(&change.live).iter().any(|zone| !items(&change.wanted).contains(zone))
}

fn adds_evicting_taint(change: &Difference) -> bool {
    let old = Taint::of_pool(&change.live);
    change.path == "config.taints"
        && Taint::of_pool(&change.wanted).iter().any(|taint| taint.evicts() && !old.contains(taint))
}
