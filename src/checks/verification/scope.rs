//! The steps that are being verified, as the checks need them.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::{model::Preflight, version::Version};

#[derive(Debug, Default)]
pub struct Scope<'a> {
    /// Oldest first.
    pub steps: Vec<StepScope>,
    pub now: Timestamp,
    /// In seconds: how long a pod may take to start before it counts as sick, and must run before it counts as steady.
    pub window: i64,
    /// Says which budgets people have accepted.
    pub preflight: Option<&'a Preflight>,
    pub ignored_namespaces: Option<&'a BTreeSet<String>>,
}

#[derive(Debug, Clone, Default)]
pub struct StepScope {
    /// What a symptom calls it.
    pub key: String,
    /// `None` for the control plane, or the whole cluster.
    pub pool: Option<String>,
    /// The pool that takes over, all of whose nodes are new.
    pub successor: Option<String>,
    /// Set if the step is known to change the version, which then tells the new nodes from the old.
    pub upgrade_to: Option<Version>,
    /// In seconds since 1970.
    pub began: i64,
    /// Likewise, when the paused roll began that this step takes up.
    pub continues_from: Option<i64>,
    /// A roll that is paused is sent again.
    pub last_sent: Timestamp,
    pub stage: Stage,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Draining,
    /// A blue-green roll has cordoned the old nodes, and evicts nothing yet.
    Cordoning,
    /// It has ended or soaks, and has no verdict yet.
    Settling,
    /// While it `is_recent`, whatever fails on its nodes is still laid to it.
    Passed { at: i64, is_recent: bool },
}

impl StepScope {
    pub fn first_began(&self) -> i64 {
        self.continues_from.unwrap_or(self.began)
    }

    pub fn is_open(&self) -> bool {
        !matches!(self.stage, Stage::Passed { .. })
    }

    pub fn is_recent(&self) -> bool {
        !matches!(self.stage, Stage::Passed { is_recent: false, .. })
    }

    /// Whether it takes that pool's nodes away.
    pub fn drains(&self, pool: &str) -> bool {
        self.pool.as_deref().is_none_or(|own| own == pool && self.pool != self.successor)
    }

    /// The pool that its new nodes are in.
    pub fn new_pool(&self) -> Option<&str> {
        self.successor.as_deref().or(self.pool.as_deref())
    }
}

impl Scope<'_> {
    /// The latest step of the whole cluster, unless that is long past.
    pub fn cluster_step(&self) -> Option<&StepScope> {
        self.steps.iter().rfind(|step| step.pool.is_none() && step.is_recent())
    }

    /// When the first of the steps began that are open or recent.
    pub fn watched_since(&self) -> i64 {
        self.steps
            .iter()
            .filter(|step| step.is_recent())
            .map(StepScope::first_began)
            .min()
            .unwrap_or(self.now.as_second())
    }

    pub fn open_cluster_step(&self) -> Option<&StepScope> {
        self.cluster_step().filter(|step| step.is_open())
    }

    /// The step without a verdict that takes this pool's nodes away. A pool's own goes before the cluster's.
    pub fn drainer_of(&self, pool: &str) -> Option<&StepScope> {
        let steps = self.steps.iter().filter(|step| step.is_open() && step.drains(pool));
        steps.max_by_key(|step| step.pool.is_some())
    }
}
