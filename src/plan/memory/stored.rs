//! `status.memory` as it is stored: what cannot be read back from GKE. Only this and `model::evidence` know its JSON.
//!
//! Users store this, so later releases must read it: add fields with defaults, and rename none.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{
    api::{self, Action, GkeClusterStatus, HistoryEntry, Impact, OrderSource, PassedGate},
    model::{
        FailureKind,
        evidence::{Baseline, Coverage, PauseCause, PreflightRecord, Round, Symptom, Unknown},
    },
    version::Version,
};

#[serde_with::apply(
    Option => #[serde(skip_serializing_if = "Option::is_none")],
    Vec => #[serde(skip_serializing_if = "Vec::is_empty")],
    BTreeMap => #[serde(skip_serializing_if = "BTreeMap::is_empty")],
    BTreeSet => #[serde(skip_serializing_if = "BTreeSet::is_empty")],
)]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct Memory {
    /// Whether the object has created or adopted a cluster. `None` after a restore, until GKE has been asked.
    pub(super) claimed: Option<bool>,
    /// GKE's id of the cluster, once it has been seen running.
    pub(super) cluster_id: Option<String>,
    /// We have created the cluster, and are still applying what a create call cannot set.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_cluster_new: bool,
    /// When the cluster was first found missing, and so due to be created.
    pub(super) absent_since: Option<Timestamp>,
    /// The end of the last operation taken into account, by GKE's clock.
    pub(super) operations_seen_until: Option<Timestamp>,
    pub(super) attempts: Vec<Attempt>,
    /// Pools left with mixed nodes, by their name in GKE.
    pub(super) unfinished: BTreeMap<String, Unfinished>,
    /// The running rolls that were seen to be cancelled. Their end may not say so.
    pub(super) aborting: BTreeSet<String>,
    /// By pool, the version or minor that someone has rolled back, downgraded or cancelled in GKE. Only a retry lifts one.
    pub(super) taken_back: BTreeMap<String, String>,
    /// Those of them that were not seen, but follow from our exclusion, which has outlived the status.
    pub(super) inferred_stops: BTreeSet<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) is_upgrading: bool,
    /// Only `rollout.after.maxConcurrent` holds the next step.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) awaits_its_turn: bool,
    /// By pool, the upgrade that `rollback` would take back.
    pub(super) pool_upgrades: BTreeMap<String, PoolUpgrade>,
    /// The pools whose next step waits for their work to end.
    pub(super) work_waits: BTreeMap<String, WorkWait>,
    /// The pools whose nodes lack a change of the cluster's settings, since our exclusion keeps GKE from replacing them.
    pub(super) stale_pools: BTreeSet<String>,
    /// The pools whose version and settings GKE did not change in one call.
    pub(super) separate_rolls: BTreeSet<String>,
    /// The hash of the create-only settings that a pool was created from, until the pool is seen to match its spec.
    pub(super) origins: BTreeMap<String, String>,
    /// What each plan id or version that an annotation names still covers. Empty once it is used up.
    pub(super) grants: BTreeMap<String, Vec<String>>,
    /// The retry annotations already obeyed, by object.
    pub(super) retries: BTreeMap<String, String>,
    /// The last few values that they had before. One that comes back, as with a revert in Git, lifts no failed step.
    pub(super) earlier_retries: Vec<String>,
    /// When each problem that stalls only with time began.
    pub(super) problems: BTreeMap<String, Timestamp>,
    /// When the cluster converged on each recent version, oldest first. Later waves soak from these times.
    pub(super) converged: Vec<Convergence>,
    /// Set while the cluster has no nodes, a time that no soak counts.
    pub(super) without_nodes_since: Option<Timestamp>,
    /// Since when GKE could not be read.
    pub(super) unreadable_since: Option<Timestamp>,
    /// Since when that has been for a reason that needs a person.
    pub(super) refused_since: Option<Timestamp>,
    /// The connection objects that may exist, as `kind/namespace/name`.
    pub(super) connections: Vec<String>,
    /// Until when a create call that got no answer may still take effect, by pool. The cluster's key is empty.
    pub(super) lost_creates: BTreeMap<String, Timestamp>,
    /// Under `undeclaredPools: Follow`, when each live pool was first seen without an object.
    pub(super) undeclared_since: BTreeMap<String, Timestamp>,
    /// The versions that a pool's `cancel`, `rollback` or `downgradeFrom` stops, and which does. Later waves read this.
    pub(super) halted: BTreeMap<String, String>,
    /// The value of `take-over`, once this object has owned the cluster with it set.
    pub(super) take_over_used: Option<String>,
    /// A digest of each annotation that has been checked for matching nothing, so that it gets one warning at most.
    pub(super) annotations_checked: BTreeSet<String>,
    pub(super) verification: Option<Verification>,
    /// The steps that have failed their verification. Only a retry removes one.
    pub(super) failed_steps: Vec<FailedStep>,
    /// A retry has removed some that the label in GKE may still record.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) lifts_halt_label: bool,
    pub(super) preflight: Option<PreflightRecord>,
    /// The live exclusion named `gke-operator` is our work, so `autoUpgrades: Allow` removes it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) wrote_exclusion: bool,
    /// With `appliesTo: [Settings]`, when each disruptive change of settings was first planned, by its digest.
    pub(super) settings_since: BTreeMap<String, Timestamp>,
    /// Stored as `status.history`.
    #[serde(skip)]
    #[serde_with(skip_apply)]
    pub(super) history: Vec<HistoryEntry>,
    /// What a later release has stored here.
    #[serde(flatten)]
    pub(super) unknown: Map<String, Value>,
    /// The entries that could not be decoded. They are written back.
    #[serde(skip)]
    pub(super) undecoded: Value,
}

impl Memory {
    /// With the parts that are stored where users read them.
    pub(super) fn decode(status: &GkeClusterStatus) -> Self {
        let (mut memory, undecoded) = api::decode_leniently::<Self>(&status.memory).unwrap_or_default();
        (memory.undecoded, memory.history) = (undecoded, status.history.clone());
        memory.preflight.iter_mut().for_each(|record| record.findings.clone_from(&status.findings));
        memory
    }

    /// The reverse of [`Self::decode`].
    pub fn stored_in(&self, status: GkeClusterStatus) -> GkeClusterStatus {
        let mut memory = json!(self);
        api::put_back(&mut memory, &self.undecoded);
        let findings = self.preflight.as_ref().map(|record| record.findings.clone()).unwrap_or_default();
        GkeClusterStatus { memory, findings, history: self.history.clone(), ..status }
    }
}

/// A step that was sent, or was about to be.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    pub action: Action,
    pub pool: Option<String>,
    /// What the step is called in messages.
    pub summary: String,
    pub version: Option<Version>,
    pub impact: Impact,
    /// A digest of each change that the step makes.
    pub parts: Vec<String>,
    /// A digest of the live versions. A refusal may no longer hold once they change.
    pub context: String,
    pub state: AttemptState,
    /// When `state` was entered.
    pub since: Timestamp,
    pub operation: Option<String>,
    /// The last failure. It stays through a retry, to count from.
    #[serde(rename = "setback")]
    pub last_failure: Option<LastFailure>,
    /// What the history is to say of it, once it has an operation.
    pub details: Option<StepDetails>,
    /// We have asked GKE to pause this roll, or are about to.
    pub pause: Option<PauseCause>,
    /// GKE has refused that.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cannot_pause: bool,
    /// `run-now` has started it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ignores_window: bool,
    /// It changes what only new nodes get, under an exclusion of ours.
    #[serde(default, skip_serializing_if = "is_default")]
    pub leaves_nodes_stale: bool,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PoolUpgrade {
    pub from: Version,
    pub to: Version,
    pub start: Timestamp,
    pub end: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WorkWait {
    pub since: Timestamp,
    pub is_warned_of: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum AttemptState {
    /// GKE may or may not have the request.
    Unanswered,
    Running,
    /// The answer was lost, and an operation that looks like ours is running.
    Presumed,
    Succeeded,
    Failed,
}

impl Attempt {
    pub fn is_running(&self) -> bool {
        matches!(self.state, AttemptState::Running | AttemptState::Presumed)
    }

    /// Whether GKE is, or may be, at work on it.
    pub fn is_open(&self) -> bool {
        self.is_running() || self.state == AttemptState::Unanswered
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LastFailure {
    pub kind: FailureKind,
    pub message: String,
    pub count: u32,
    pub since: Timestamp,
    pub retry_at: Timestamp,
}

/// A roll that failed, was cancelled or is paused.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct Unfinished {
    pub message: String,
    /// The roll is known to have changed settings, not the version.
    #[serde(default)]
    pub settings_only: bool,
    /// The roll was a rollback of ours.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rolling_back: bool,
    /// Where it was going, if that is known.
    pub version: Option<Version>,
    /// Someone cancelled it in GKE, and has until then to say so in an annotation.
    pub resume_at: Option<Timestamp>,
    /// Someone else's operation has since succeeded, and may or may not have been a rollback.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub maybe_undone: bool,
    /// Likewise, on any pool: `maybe_undone` is only for one with a version of its own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub may_be_rolled_back: bool,
    /// We have paused it.
    pub pause: Option<PauseCause>,
    /// The version that it began from, if that is known.
    pub from: Option<Version>,
    /// It was ours, and someone cancelled it in GKE. Only a retry lets it go on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_stopped: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Convergence {
    pub version: Version,
    pub since: Timestamp,
}

/// What only the plan knew of a step. It is kept in `status.memory` while the step runs.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StepDetails {
    pub from: Option<String>,
    pub to: Option<String>,
    pub approval: Option<String>,
    pub changes: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub accepted: Vec<String>,
    pub by: Option<String>,
    pub source: Option<OrderSource>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub passed: Vec<PassedGate>,
}

#[serde_with::apply(
    Option => #[serde(skip_serializing_if = "Option::is_none")],
    Vec => #[serde(skip_serializing_if = "Vec::is_empty")],
    BTreeMap => #[serde(skip_serializing_if = "BTreeMap::is_empty")],
    BTreeSet => #[serde(skip_serializing_if = "BTreeSet::is_empty")],
)]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Verification {
    /// Oldest first. Those that run together are verified together. One that has passed stays, since pods move to its
    /// nodes.
    pub steps: Vec<VerifiedStep>,
    /// `None` until the cluster could be read.
    pub baseline: Option<Baseline>,
    /// When the cluster was last read, unless a later read has failed.
    pub read_at: Option<Timestamp>,
    pub next_read: Option<Timestamp>,
    pub unknown: Option<Unknown>,
    /// What will be harm if it lasts, longest first.
    pub symptoms: Vec<Symptom>,
    pub coverage: Option<Coverage>,
    /// Each query's last value.
    pub values: BTreeMap<String, String>,
    /// For how long all has been seen to be well since the steps, or their undoing, ended.
    pub quiet_millis: Option<i64>,
    /// How much of that time some query had no answer.
    #[serde(skip_serializing_if = "is_default")]
    pub unanswered_millis: i64,
    /// For how long they have been seen since then, well or not.
    pub ended_millis: i64,
    /// How often each object has gone down in that time.
    pub relapses: BTreeMap<String, u32>,
    /// The queries that have been within their bounds. Nothing is undone for one that never was.
    pub queries_met: BTreeSet<String>,
    /// `run-now` has started a step, so a query that has no answer does not keep the steps from passing.
    #[serde(skip_serializing_if = "is_default")]
    pub had_run_now: bool,
    /// All the steps have passed.
    #[serde(skip_serializing_if = "is_default")]
    pub settled: bool,
    /// Until then they are still watched, for failures that take longer to show.
    pub watch_until: Option<Timestamp>,
    pub harm: Option<Harm>,
    /// The operations that had ended by then are not to be verified.
    pub ignores_until: Option<Timestamp>,
    /// The steps that a retry gave up on, since the cluster could never be read.
    pub given_up: Option<String>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct VerifiedStep {
    /// `None` for an operation that we did not start, or whose intent we have forgotten.
    pub action: Option<Action>,
    /// That operation's name, or else the step's digests.
    pub parts: Vec<String>,
    pub summary: String,
    /// `None` for the cluster.
    pub pool: Option<String>,
    /// The pool that takes over, if the step is part of a replacement.
    pub successor: Option<String>,
    pub object: Option<String>,
    /// Of the control plane, or of the pool's nodes, as far as they are known.
    pub from: Option<Version>,
    pub to: Option<Version>,
    /// The paths of the settings that it changes, and their values.
    pub settings: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub values: BTreeMap<String, Values>,
    /// An edit asked for it, so `Ready` waits for it to settle.
    pub holds_ready: bool,
    pub progress: Progress,
    pub began: Option<Timestamp>,
    /// When the roll first began, if that passed while it was paused, and this is what resumes it.
    pub continues_from: Option<Timestamp>,
    /// When it was last sent again, after a pause or a failure.
    pub resumed: Option<Timestamp>,
    pub round: Option<Round>,
    /// The cluster has been read since it ended or was paused.
    #[serde(skip_serializing_if = "is_default")]
    pub is_seen_stopped: bool,
    /// No read has yet noted how things stood for it.
    #[serde(skip_serializing_if = "is_default")]
    pub lacks_baseline: bool,
    pub passed: Option<Timestamp>,
    /// The watch after it has ended.
    #[serde(skip_serializing_if = "is_default")]
    pub is_past: bool,
    pub blame: Option<Blame>,
    /// It did harm, and a person has said to go on.
    #[serde(skip_serializing_if = "is_default")]
    pub is_retried: bool,
    /// It is a blue-green roll that evicts nothing just now.
    #[serde(skip)]
    pub is_cordoning: bool,
    /// It takes back a setting that did harm.
    #[serde(skip_serializing_if = "is_default")]
    pub is_revert: bool,
}

/// A digest of each. A setting may be large, or secret.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Values {
    pub old: String,
    pub new: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Blame {
    /// Enough to halt.
    Likely,
    /// Enough to undo it.
    Certain,
}

/// A version or a setting that has done harm.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct FailedStep {
    pub summary: String,
    /// What went wrong.
    pub message: String,
    pub pool: Option<String>,
    pub object: Option<String>,
    pub successor: Option<String>,
    /// No node is taken to this version or a later one: the first of a minor, if the step led to a new one.
    pub floor: Option<Version>,
    /// Nor is the control plane.
    #[serde(skip_serializing_if = "is_default")]
    pub is_of_control_plane: bool,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub values: BTreeMap<String, Values>,
    /// It changed something that is not known, so nothing shows when that has been taken back.
    #[serde(skip_serializing_if = "is_default")]
    pub has_unknown_change: bool,
    /// It has been taken back in full. From then on, only what failed itself brings the halt back.
    #[serde(skip_serializing_if = "is_default")]
    pub is_withdrawn: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Progress {
    #[default]
    Running,
    /// A blue-green roll or a two-step upgrade, which can still be rolled back.
    Soaking,
    Ended,
    /// It did harm, and has been taken back. That is never done twice.
    Undone,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Harm {
    pub message: String,
    pub recovery: Recovery,
}

/// What `onFailure: Rollback` can do, or has done.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Recovery {
    Impossible,
    /// The spec says Halt.
    NotAskedFor,
    Undoing,
    /// All is undone, and it remains to be seen whether that helps.
    Watching,
    Helped,
    DidNotHelp,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_later_release_wrote_costs_nothing_else_and_is_written_back() {
        let attempt = |action| json!({"action": action, "summary": "", "impact": "None", "parts": [], "context": "", "state": "Failed", "since": "2030-01-01T00:00:00Z"});
        let stored_memory = json!({
            "clusterId": "id-1", "attempts": [attempt("UpdatePool"), attempt("Teleport")], "baseline": {"web": 3},
            "problems": {"a/": "2030-01-01T00:00:00Z", "b/": {"since": 1}}, "claimed": "partly",
        });
        let plan = json!({"id": "p1", "steps": [{"action": "Teleport", "target": "", "impact": "None"}]});
        let stored = json!({"channel": "REGULAR", "history": [1], "memory": stored_memory, "plan": plan});

        let status = GkeClusterStatus::from_stored(&stored.to_string()).unwrap();
        let memory = Memory::decode(&status);
        assert_eq!(memory.cluster_id.as_deref(), Some("id-1"));
        assert_eq!((memory.attempts.len(), memory.problems.len()), (1, 1));
        assert_eq!(
            memory.stored_in(status).to_stored(),
            json!({"channel": "REGULAR", "history": [1], "memory": stored_memory})
        );
    }
}
