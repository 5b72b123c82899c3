//! The part of `status.memory` that verification keeps. Its size is bounded, whatever the cluster's.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Action;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Verification {
    /// Steps that run together are verified together.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<VerifiedStep>,
    /// `None` until the cluster could be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Baseline>,
    /// When the cluster was last read, unless a later read has failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read_at: Option<Timestamp>,
    /// `None` for at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_read: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unknown: Option<Unknown>,
    /// What will be harm if it lasts, longest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub symptoms: Vec<Symptom>,
    /// Each query's last value.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub values: BTreeMap<String, String>,
    /// For how long all has been seen to be well since the steps, or their undoing, ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quiet_millis: Option<i64>,
    /// For how long they have been seen since then, well or not.
    pub ended_millis: i64,
    /// The queries that have been within their bounds. One that never was shows nothing about the steps.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub queries_met: BTreeSet<String>,
    /// The steps have passed, and are watched further only because one of them soaks.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub settled: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub harm: Option<Harm>,
    /// The GkeNodePools whose harmful setting is being changed again. The cluster's entry is empty.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reverting: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct VerifiedStep {
    /// `None` for an operation that we did not start.
    pub action: Option<Action>,
    /// That operation's name, or else the step's digests.
    pub parts: Vec<String>,
    pub summary: String,
    /// `None` for the cluster.
    pub pool: Option<String>,
    /// The pool that takes over, if the step is part of a replacement.
    pub successor: Option<String>,
    pub object: Option<String>,
    /// Both are set only for an upgrade, and `from` only for one of ours.
    pub from: Option<String>,
    pub to: Option<String>,
    /// The settings that it changes, and a digest of what the spec had for them.
    pub settings: Vec<String>,
    pub asked_as: String,
    /// An edit asked for it, so `Ready` waits for it to settle.
    pub holds_ready: bool,
    pub progress: Progress,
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

/// What was well before the steps.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Baseline {
    /// The second in which the newest object was created, by the cluster's own clock. Whatever is younger is new.
    pub newest: i64,
    /// A packed table: see `checks::baseline`.
    pub workloads: String,
    /// The table is full, so a workload that it lacks may have been well.
    pub is_partial: bool,
    /// The pools whose replicas the table has counted.
    pub pools: Vec<String>,
    /// The lost nodes whose replicas have been taken out of it.
    pub lost_nodes: Vec<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Unknown {
    /// The cluster itself could be read.
    pub is_query: bool,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Symptom {
    /// Tells one replica from the next, so that each has its own clock.
    pub key: u32,
    pub kind: SymptomKind,
    pub object: String,
    pub reason: String,
    /// For how long it has been observed.
    pub millis: i64,
    /// How much of that has passed since a pod that is Ready just now last restarted.
    #[serde(default)]
    pub respite_millis: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum SymptomKind {
    Down,
    /// A new node, or a DaemonSet on one. Every node that an autoscaler adds begins so.
    Starting,
    Query,
    BlockedDrain,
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
