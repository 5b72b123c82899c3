//! The questions that others ask of the memory.

use jiff::Timestamp;

use super::stored::{Attempt, AttemptState, Memory, Unfinished, Verification, VerifiedStep};
use crate::{
    api::{Action, HistoryEntry, Impact, Reason},
    model::{
        Desired, DesiredCluster, Failure, LiveCluster, Operation, OperationKind,
        evidence::{PauseCause, PreflightRecord},
        exclusion::Exclusion,
    },
    plan::{Step, pool_name},
    version::Version,
};

impl Memory {
    /// Whether the object has created or adopted a cluster. `None` after a restore, until GKE has been asked.
    pub fn claimed(&self) -> Option<bool> {
        self.claimed
    }

    pub fn has_seen_it_run(&self) -> bool {
        self.cluster_id.is_some()
    }

    /// When the cluster was first found missing, and so due to be created.
    pub fn absent_since(&self) -> Option<Timestamp> {
        self.absent_since
    }

    pub fn is_unreadable(&self) -> bool {
        self.unreadable_since.is_some()
    }

    pub fn attempts(&self) -> &[Attempt] {
        &self.attempts
    }

    pub fn history(&self) -> &[HistoryEntry] {
        &self.history
    }

    /// The roll that left this pool with mixed nodes.
    pub fn unfinished(&self, pool: &str) -> Option<&Unfinished> {
        self.unfinished.get(pool)
    }

    /// All but those that we have paused.
    pub fn unfinished_pools(&self) -> impl Iterator<Item = &String> + Clone {
        self.unfinished.iter().filter(|(_, roll)| roll.pause.is_none()).map(|(pool, _)| pool)
    }

    /// The version that the unfinished roll which this step takes further, or back, began from.
    pub(crate) fn began_from(&self, step: &Step) -> Option<Version> {
        let roll = self.unfinished.get(step.pool.as_ref()?)?;
        roll.from.filter(|_| {
            step.action() == Action::RollBackPool || (step.version().is_some() && step.version() == roll.version)
        })
    }

    pub fn has_stale_nodes(&self, pool: &str) -> bool {
        self.stale_pools.contains(pool)
    }

    /// Since when its nodes have run each recent version, oldest first.
    pub fn converged(&self) -> impl Iterator<Item = (Version, Timestamp)> {
        self.converged.iter().map(|convergence| (convergence.version, convergence.since))
    }

    /// The connection objects that may exist, as `kind/namespace/name`.
    pub fn connections(&self) -> &[String] {
        &self.connections
    }

    pub fn exclusion(&self, cluster: &DesiredCluster, live: &LiveCluster) -> Option<Exclusion> {
        Exclusion::ours(cluster, live, self.wrote_exclusion)
    }

    pub fn preflight(&self) -> Option<&PreflightRecord> {
        self.preflight.as_ref()
    }

    /// When verification or pre-flight is next to read the cluster.
    pub fn next_read(&self) -> Option<Timestamp> {
        let of_verification = self.verification.iter().map(|record| record.next_read);
        of_verification.chain(self.preflight.iter().map(|record| record.next_read)).flatten().min()
    }

    /// For `--max-concurrent-rollouts`. A last step that has ended with all well keeps no other cluster waiting.
    pub fn needs_rollout_slot(&self, desired: &Desired, has_more_steps: bool) -> bool {
        let is_running = self.attempts.iter().any(|attempt| attempt.is_running() && attempt.impact.is_disruptive());
        let is_in_doubt = |record: &Verification| {
            record.holding_symptoms().next().is_some() || record.open_steps().any(|step| !step.is_seen_stopped)
        };
        self.is_rolling_out(desired) && (is_running || has_more_steps || self.verification.iter().any(is_in_doubt))
    }

    /// Whether a disruptive step of ours runs or settles. It may have left the plan, as GKE shows its version at once.
    pub fn is_rolling_out(&self, desired: &Desired) -> bool {
        let settles = |record: &Verification| {
            let waits_long =
                |pool: &String| matches!(self.pause_of(pool), Some(PauseCause::Work(_) | PauseCause::Window));
            let keeps_the_slot =
                |step: &VerifiedStep| step.action.is_some() && !step.pool.as_ref().is_some_and(waits_long);
            record.is_settling() && record.unknown.is_none() && record.open_steps().any(keeps_the_slot)
        };
        self.attempts.iter().any(|attempt| attempt.is_running() && attempt.impact.is_disruptive())
            || desired.cluster.verify().and(self.verification.as_ref()).is_some_and(settles)
    }

    /// Whether the operation still runs, or ended after the last plan.
    pub(crate) fn is_new(&self, operation: &Operation) -> bool {
        !operation.is_done() || operation.end > self.operations_seen_until
    }

    /// Whether GKE is deleting that live pool for us, or with `None` the cluster.
    pub(crate) fn is_deleting(&self, pool: Option<&str>) -> bool {
        self.deletions(pool).any(Attempt::is_running)
    }

    /// Likewise, or it may be, since a request has had no answer.
    pub(crate) fn may_be_deleting(&self, pool: Option<&str>) -> bool {
        self.deletions(pool).any(Attempt::is_open)
    }

    /// A cluster's deletion takes its pools.
    fn deletions(&self, pool: Option<&str>) -> impl Iterator<Item = &Attempt> {
        let takes_it = move |attempt: &&Attempt| attempt.pool.is_none() || attempt.pool.as_deref() == pool;
        self.attempts.iter().filter(|attempt| attempt.action.reason() == Reason::Deleting).filter(takes_it)
    }

    /// Until when a create call with no answer may still make a pool of the object with this pool name, or with `None`
    /// the cluster. The cluster's call makes pools too.
    pub(crate) fn lost_create(&self, pool: Option<&str>) -> Option<Timestamp> {
        let makes_it = |name: &str| name.is_empty() || pool.is_some_and(|pool| pool_name::belongs(name, pool));
        self.lost_creates.iter().filter(|(name, _)| makes_it(name)).map(|(_, until)| *until).max()
    }

    /// Whether a disruptive step may be running. Only a plan can tell whether a pool's deletion is part of a replacement.
    pub(crate) fn may_be_rolling_out(&self) -> bool {
        self.attempts.iter().any(|attempt| attempt.is_open() && attempt.impact != Impact::None)
    }

    pub(crate) fn attempt_at(&self, step: &Step) -> Option<&Attempt> {
        self.attempts.iter().find(|attempt| step.repeats(attempt))
    }

    /// Whether the step has failed, and not succeeded since.
    pub(crate) fn has_failed(&self, step: &Step) -> bool {
        self.attempts.iter().any(|attempt| {
            attempt.state != AttemptState::Succeeded && attempt.last_failure.is_some() && step.repeats(attempt)
        })
    }

    /// The attempt that started this operation, if it is ours.
    pub(crate) fn attempt_behind(&self, operation: &Operation) -> Option<&Attempt> {
        let started_it = |attempt: &&Attempt| {
            !matches!(attempt.action, Action::CancelPoolUpgrade | Action::CompletePoolUpgrade | Action::PauseRoll)
        };
        self.attempts.iter().filter(started_it).find(|attempt| attempt.tracks(operation))
    }

    /// Whether we know that the operation changes a pool's settings, and not its version.
    pub(crate) fn is_update(&self, operation: &Operation) -> bool {
        self.attempt_behind(operation)
            .is_some_and(|attempt| attempt.action == Action::UpdatePool && attempt.state == AttemptState::Running)
    }
}

impl Step {
    /// Whether that attempt sent all that this step would.
    pub fn repeats(&self, attempt: &Attempt) -> bool {
        self.parts.iter().all(|part| attempt.parts.contains(part))
    }
}

impl Attempt {
    /// Whether it is open, and not only because its retries have long gone unanswered.
    pub(crate) fn is_likely_running(&self, now: Timestamp) -> bool {
        let has_long_failed =
            self.last_failure.as_ref().is_some_and(|failure| now >= failure.since + Failure::STALL_AFTER);
        self.is_running() || (self.is_open() && !has_long_failed)
    }

    /// Whether the attempt is waiting for this operation to end.
    pub(super) fn tracks(&self, operation: &Operation) -> bool {
        self.is_open() && self.operation.as_ref() == Some(&operation.name)
    }

    /// Whether the attempt could have started this operation. Requests carry no id, so this goes by type and target.
    pub(super) fn resembles(&self, operation: &Operation) -> bool {
        use OperationKind as Kind;
        let kinds: &[Kind] = match self.action {
            Action::CreateCluster => &[Kind::CreateCluster],
            Action::DeleteCluster => &[Kind::DeleteCluster],
            Action::AdoptCluster | Action::UpdateCluster | Action::SetExclusion | Action::SetHaltLabel => {
                &[Kind::UpdateCluster]
            }
            Action::UpgradeControlPlane | Action::RollBackControlPlane | Action::CompleteControlPlaneUpgrade => {
                &[Kind::UpgradeMaster]
            }
            Action::CreatePool | Action::ReplacePool => &[Kind::CreateNodePool],
            Action::DeletePool => &[Kind::DeleteNodePool],
            Action::ResizePool => &[Kind::SetNodePoolSize],
            // Autoscaling is changed through the cluster, by an operation whose target is the pool.
            Action::UpdatePool if self.impact == Impact::None => {
                &[Kind::UpgradeNodes, Kind::SetNodePoolManagement, Kind::UpdateCluster]
            }
            Action::UpdatePool | Action::UpgradePool | Action::DowngradePool | Action::RollBackPool => {
                &[Kind::UpgradeNodes]
            }
            Action::CancelPoolUpgrade | Action::CompletePoolUpgrade | Action::PauseRoll => &[],
        };
        self.pool == operation.pool && kinds.contains(&operation.kind)
    }
}
