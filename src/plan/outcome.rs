//! What the planner concludes, and what that says about when to plan again.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use super::{
    problem::Problem,
    step::Step,
    wait::{StepId, Trigger, Wait},
};
use crate::{
    api::{Action, Impact},
    checks::preflight::Found,
    model::{Annotation, Failure, OperationKind},
    plan::memory::{Attempt, Memory},
    text,
    version::Version,
};

#[derive(Debug, Clone, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct Plan {
    /// A digest of the steps that have an impact, so it stays the same while the others run.
    pub id: String,
    pub steps: Vec<Step>,
    pub problems: Vec<Problem>,
    /// What a person should know of the cluster, though nothing is in the way.
    pub warnings: Vec<String>,
    /// What no step waits for, but will bring one on, such as the end of a soak under `upgrade-target`.
    pub pending: Vec<Wait>,
    pub(super) checked: Checked,
    /// One for each pool object.
    pub pools: Vec<PoolOutcome>,
    /// The live cluster carries this object's owner label.
    pub owned: bool,
    /// The object is being deleted, and there is nothing of ours left in GKE.
    pub released: bool,
    /// The control plane's version once all steps are done.
    pub target: Option<Version>,
    /// `None` if the planner stopped before the live pools, as it does for an invalid spec or a missing cluster.
    pub assessment: Option<Assessment>,
    /// Our operations that ended since the last plan.
    pub finished: Vec<Finished>,
    pub annotations: AnnotationCheck,
    /// The `approve` annotations that have only now come to cover a step.
    pub approvals: Vec<Annotation<String>>,
    /// A warning for each step that has only now waited a day for running work, with its GkeNodePool.
    pub long_waits: Vec<(Option<String>, String)>,
    /// A roll runs that is to be paused when the maintenance window closes.
    pub(super) watches_window: bool,
    /// What to store in `status.memory`.
    pub memory: Memory,
    /// A disruptive step is running, or may be, so the cluster keeps its slot under `--max-concurrent-rollouts`.
    pub rolling_out: bool,
    /// A late read has found harm that the steps were proposed without, so the cluster must be planned again at once.
    pub is_outdated: bool,
    /// `rollout.maxConcurrentPools`.
    pub(super) pools_at_once: usize,
}

/// Whether pre-flight ran for this plan.
#[derive(Debug, Clone, Default)]
pub enum Checked {
    #[default]
    No,
    /// No, and the findings in status are due to be renewed.
    Outdated,
    Now(Vec<Found>),
}

#[derive(Debug, Clone, Default)]
pub struct AnnotationCheck {
    /// A warning for each new annotation that matches nothing, with its GkeNodePool if it is not on the cluster.
    pub ignored: Vec<(Option<String>, String)>,
    /// A digest of each annotation. `None` if the planner did not get far enough to judge them.
    pub checked: Option<BTreeSet<String>>,
}

/// How the live versions compare with the spec and with each other.
#[derive(Debug, Clone, Default)]
pub struct Assessment {
    /// The control plane and its following pools meet `spec.version`.
    pub meets_version: bool,
    /// `spec.version` is `latest` or `upgrade-target`.
    pub tracks_latest: bool,
    /// The following pools that do not yet run the control plane's version.
    pub behind: Vec<String>,
    /// The pools that GKE reports as busy, though it lists no operation for them.
    pub unexplained: Vec<String>,
    /// The pools whose rolls `cancel` and `rollback` leave alone.
    pub unstoppable: Vec<String>,
}

#[derive(Debug, Clone, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct PoolOutcome {
    pub object: String,
    /// The live pools that are this object's: two, during a replacement.
    pub members: Vec<String>,
    /// The member that the object's status describes.
    pub serving: Option<String>,
    /// GKE reports an error for it, but all its nodes have since come up.
    pub recovered: bool,
    pub following: bool,
    pub target: Option<Version>,
    /// It meets its own version or, if it follows, the cluster's.
    pub meets_version: bool,
    /// The object is new, and may not yet take over the live pool that it names.
    pub unclaimed: bool,
    /// Set once a deleted object's finalizer can go.
    pub release: Option<Release>,
}

impl PoolOutcome {
    pub(super) fn new(object: &str) -> Self {
        Self { object: object.to_owned(), ..Self::default() }
    }
}

#[derive(Debug, Clone)]
pub enum Release {
    NothingLeft,
    /// The pool stays in GKE, for this reason.
    Orphaned(String),
}

/// An attempt whose operation has ended.
#[derive(Debug, Clone)]
pub struct Finished {
    pub attempt: Attempt,
    pub kind: OperationKind,
    pub took: Option<SignedDuration>,
    pub failure: Option<Failure>,
}

impl Plan {
    pub fn step(&self, id: StepId) -> &Step {
        &self.steps[id.0]
    }

    /// All but the housekeeping.
    pub fn shown_steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| !step.action().is_housekeeping())
    }

    pub fn startable(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.waits.is_empty())
    }

    /// Holds a step that could start, but whose last check could not be made.
    pub fn hold_unchecked(&mut self, step: &Step, now: Timestamp) {
        if let Some(held) = self.steps.iter_mut().find(|held| held.parts == step.parts) {
            held.waits.push(Wait::SpecCheck { until: now + SignedDuration::from_secs(5) });
        }
    }

    pub fn pool(&self, object: &str) -> Option<&PoolOutcome> {
        self.pools.iter().find(|pool| pool.object == object)
    }

    /// The object that manages the live pool of this name.
    pub fn manager_of(&self, pool: &str) -> Option<&PoolOutcome> {
        self.pools.iter().find(|outcome| outcome.members.iter().any(|member| member == pool))
    }

    pub fn manages(&self, pool: &str) -> bool {
        self.manager_of(pool).is_some()
    }

    pub fn meets_version(&self) -> bool {
        self.assessment.as_ref().is_some_and(|assessment| assessment.meets_version)
    }

    pub fn behind(&self) -> &[String] {
        self.assessment.as_ref().map_or(&[], |assessment| &assessment.behind)
    }

    pub fn unexplained(&self) -> &[String] {
        self.assessment.as_ref().map_or(&[], |assessment| &assessment.unexplained)
    }

    /// When the passing of time alone changes the plan.
    pub fn next_deadline(&self) -> Option<Timestamp> {
        let waits = self.steps.iter().filter_map(Step::wait).chain(&self.pending).map(Wait::until);
        let failures = self.steps.iter().map(|step| step.last_failure.as_ref()?.stalls_at);
        let problems = self.problems.iter().map(|problem| problem.until);
        waits.chain(failures).chain(problems).chain([self.memory.next_read()]).flatten().min()
    }

    /// Whether the plan waits for something that only a fresh read will show.
    pub fn needs_polling(&self) -> bool {
        // Only Compute shows when the machines that a failed resize lacked have arrived.
        let is_failed_resize = |step: &Step| step.action() == Action::ResizePool && self.memory.has_failed(step);
        self.triggers().any(|trigger| trigger == Trigger::Poll)
            || self.problems.iter().any(|problem| problem.polls)
            || self.watches_window
            || !self.unexplained().is_empty()
            || self.steps.iter().any(is_failed_resize)
    }

    /// The earlier waves' clusters that steps wait for, as `namespace/name`.
    pub fn awaited_peers(&self) -> BTreeSet<&str> {
        let peers =
            self.triggers().filter_map(|trigger| if let Trigger::Peers(peers) = trigger { Some(peers) } else { None });
        peers.flatten().map(String::as_str).collect()
    }

    /// What approving the plan would let it destroy, such as "deletes pools a, b". `None` if nothing.
    pub fn destruction(&self) -> Option<String> {
        let destroyed = self.steps.iter().filter(|step| step.impact() == Impact::Destroy);
        let pools: Option<Vec<_>> = destroyed.map(|step| step.pool.as_deref()).collect();
        Some(match pools.as_deref() {
            None => "deletes the cluster and all its pools".to_owned(),
            Some([]) => return None,
            Some([pool]) => format!("deletes pool {pool}"),
            Some(pools) => format!("deletes {} pools ({})", pools.len(), text::clip(&text::list(pools), 250)),
        })
    }

    /// Whether a verification, or a step that is due, needs a view of the workloads.
    pub fn needs_workloads(&self) -> bool {
        (self.owned && self.memory.is_watching()) || self.triggers().any(|trigger| trigger == Trigger::Workloads)
    }

    /// Whether it was made without a read for pre-flight that is due.
    pub fn lacks_inspection(&self) -> bool {
        matches!(self.checked, Checked::Outdated) || self.triggers().any(|trigger| trigger == Trigger::Inspection)
    }

    pub fn awaits_rollout_slot(&self) -> bool {
        self.triggers().any(|trigger| trigger == Trigger::RolloutSlot)
    }

    /// Whether a change in the available versions could change the plan.
    pub fn follows_versions(&self) -> bool {
        !self.steps.is_empty()
            || !self.problems.is_empty()
            || self.assessment.as_ref().is_some_and(|assessment| assessment.tracks_latest)
    }

    /// A step's later waits do not matter until its first has ended.
    fn triggers(&self) -> impl Iterator<Item = Trigger<'_>> {
        self.steps.iter().filter_map(Step::wait).chain(&self.pending).filter_map(Wait::trigger)
    }
}
