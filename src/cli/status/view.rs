//! A cluster and its pools, as every form of `status` shows them.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    api::{
        self, After, Check, Finding, GkeClusterStatus, OperationStatus, Outlook, PlanStatus, PoolSummary, Reason,
        Severity, VerificationStatus, WaitStatus, annotation,
    },
    cli::{
        fleet::{
            state::{PENDING, Phase, State},
            stored::{Family, Pool},
        },
        style::count,
    },
    version::Version,
};

/// A deadline that is nearer than this is a problem.
const NEAR: SignedDuration = SignedDuration::from_hours(30 * 24);
/// The operator renews its exclusion long before this.
const EXCLUSION_LAPSES: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Deadline {
    pub time: Timestamp,
    pub what: String,
    pub is_near: bool,
}

/// What a cluster and a pool have in common.
#[serde_with::skip_serializing_none]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row<'a> {
    pub name: String,
    #[serde(flatten)]
    pub state: State,
    pub version: Option<&'a str>,
    pub target_version: Option<&'a str>,
    /// The reason given for a hold.
    pub hold: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub operations: Vec<&'a OperationStatus>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ClusterView<'a> {
    pub namespace: &'a str,
    #[serde(flatten)]
    pub row: Row<'a>,
    pub labels: Option<&'a BTreeMap<String, String>>,
    pub oldest_node_version: Option<&'a str>,
    pub emulated_version: Option<&'a str>,
    pub plan: Option<&'a PlanStatus>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub waits: &'a [WaitStatus],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deadlines: Vec<Deadline>,
    pub outlook: Option<&'a Outlook>,
    pub verification: Option<&'a VerificationStatus>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub findings: &'a [Finding],
    /// Why the operator cannot look into the cluster, and what to do.
    pub unreadable: Option<&'a str>,
    pub pools: Vec<Row<'a>>,
    /// The worst of its own state and its pools'.
    #[serde(skip)]
    pub overall: State,
    #[serde(skip)]
    pub after: Option<After>,
    #[serde(skip)]
    pub spec: &'a Value,
    #[serde(skip)]
    pub status: Option<&'a GkeClusterStatus>,
}

impl<'a> ClusterView<'a> {
    pub fn new(family: &'a Family, now: Timestamp) -> Self {
        let cluster = family.cluster.as_ref();
        let status = cluster.map(|cluster| &cluster.status);
        let operations = status.into_iter().flat_map(|status| &status.operations);
        let unmanaged = status.into_iter().flat_map(|status| {
            status.node_pools.iter().filter(|pool| !pool.managed).map(move |pool| unmanaged_row(pool, status))
        });
        let spec = cluster.map_or(&Value::Null, |cluster| cluster.spec());
        let mut view = Self {
            namespace: &family.namespace,
            row: Row {
                name: family.name.clone(),
                state: family.cluster_state(),
                version: status.and_then(|status| status.control_plane_version.as_deref()),
                target_version: status.and_then(|status| status.target_version.as_deref()),
                hold: cluster.and_then(|cluster| cluster.order(annotation::HOLD)),
                operations: operations.filter(|operation| operation.target.starts_with("cluster/")).collect(),
            },
            labels: cluster.and_then(|cluster| cluster.object.metadata.labels.as_ref()),
            oldest_node_version: status.and_then(|status| status.oldest_node_version.as_deref()),
            emulated_version: status.and_then(|status| status.emulated_version.as_deref()),
            plan: status.and_then(|status| status.plan.as_ref()),
            outlook: status.and_then(|status| status.outlook.as_ref()),
            verification: status.and_then(|status| status.verification.as_ref()),
            findings: status.map_or(&[], |status| &status.findings),
            unreadable: status
                .and_then(|status| api::condition(&status.conditions, api::UPGRADEABLE))
                .filter(|condition| condition.reason == Reason::ClusterUnreachable.to_string())
                .map(|condition| &*condition.message),
            pools: family.pools.iter().map(pool_row).chain(unmanaged).collect(),
            overall: family.state(),
            waits: status.map_or(&[], |status| &status.waits),
            deadlines: status.map(|status| deadlines(status, now)).unwrap_or_default(),
            after: After::deserialize(&spec["rollout"]["after"]).ok(),
            spec,
            status,
        };
        view.name_caps();
        view
    }

    /// Conditions give the wait for a wave and that for a slot one reason.
    fn name_caps(&mut self) {
        let waits_for = |reason| self.waits.iter().any(|wait| wait.reason == reason);
        if waits_for(Reason::WaitingForSlot) && !waits_for(Reason::WaitingForWave) {
            let states =
                self.pools.iter_mut().map(|pool| &mut pool.state).chain([&mut self.row.state, &mut self.overall]);
            for state in states.filter(|state| state.reason == Reason::WaitingForWave.to_string()) {
                state.reason = Reason::WaitingForSlot.to_string();
            }
        }
    }

    /// `namespace/name`.
    pub fn key(&self) -> String {
        format!("{}/{}", self.namespace, self.row.name)
    }

    /// Its worst reason or, if it is Ready, what its next upgrade waits for.
    pub fn doing(&self) -> &str {
        match self.waits.first() {
            Some(wait) if self.overall.phase <= Phase::Ready => wait.reason.into(),
            _ => &self.overall.reason,
        }
    }

    /// A sentence for each wait that its message does not name.
    pub fn other_waits(&self) -> impl Iterator<Item = String> {
        let is_said = |wait: &&WaitStatus| {
            wait.reason == Reason::VerificationFailed
                || [&self.row.state, &self.overall]
                    .iter()
                    .any(|state| state.message.as_ref().is_some_and(|message| message.contains(&wait.message)))
        };
        self.waits.iter().filter(move |wait| !is_said(wait)).map(|wait| format!("Waits for {}", wait.message))
    }

    pub fn blocking(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.severity == Severity::Blocking)
    }

    /// Why it needs a person, deadlines aside.
    pub fn problems(&self) -> Vec<String> {
        let is_stuck = |state: &&State| state.phase == Phase::Broken || state.reason == PENDING;
        let mut states = [&self.overall, &self.row.state].into_iter().chain(self.pools.iter().map(|pool| &pool.state));
        let has_no_end = |wait: &&WaitStatus| matches!(wait.reason, Reason::FailedElsewhere | Reason::ClusterNotFound);
        let blocking = self.blocking().count();

        let mut problems: Vec<_> =
            states.find(is_stuck).map(|state| state.message.clone().unwrap_or_default()).into_iter().collect();
        problems.extend(self.unreadable.map(str::to_owned));
        problems.extend(self.waits.iter().filter(has_no_end).map(|wait| format!("Waits for {}", wait.message)));
        problems
            .extend((blocking > 0).then(|| format!("Its next upgrade is blocked by {}", count(blocking, "finding"))));
        problems
    }

    pub fn needs_a_person(&self) -> bool {
        !self.problems().is_empty() || self.deadlines.iter().any(|deadline| deadline.is_near)
    }
}

fn deadlines(status: &GkeClusterStatus, now: Timestamp) -> Vec<Deadline> {
    let deadline = |time: Timestamp, what: String| Deadline { time, what, is_near: time.duration_since(now) < NEAR };
    let outlook = status.outlook.clone().unwrap_or_default();
    let minor = status.control_plane_version.as_deref().and_then(Version::reported).map(|version| version.minor);
    let support =
        outlook.end_of_support.zip(minor).map(|(end, minor)| deadline(end, format!("Support for {minor} ends")));
    let lapse = outlook
        .gated_until
        .filter(|end| end.duration_since(now) < EXCLUSION_LAPSES && Some(*end) != outlook.end_of_support);
    let lapse = lapse.map(|end| deadline(end, "The operator's exclusion lapses".to_owned()));
    let findings = status
        .findings
        .iter()
        .filter(|finding| finding.check == Check::Deadline && finding.severity != Severity::Accepted);
    let found = findings.filter_map(|finding| {
        let time = finding.deadline.filter(|time| Some(*time) != outlook.end_of_support)?;
        Some(deadline(time, finding.message.clone()))
    });
    support.into_iter().chain(lapse).chain(found).collect()
}

fn pool_row(pool: &Pool) -> Row<'_> {
    Row {
        name: pool.object.name_any(),
        state: pool.state(),
        version: pool.status.version.as_deref(),
        target_version: pool.status.target_version.as_deref(),
        hold: pool.order(annotation::HOLD),
        operations: pool.status.operations.iter().collect(),
    }
}

fn unmanaged_row<'a>(pool: &'a PoolSummary, cluster: &'a GkeClusterStatus) -> Row<'a> {
    let operations =
        cluster.operations.iter().filter(|operation| operation.target.strip_prefix("nodePool/") == Some(&pool.name));
    Row {
        name: pool.name.clone(),
        state: State::new(Phase::Unmanaged, "Unmanaged", None),
        version: Some(&pool.version),
        target_version: None,
        hold: None,
        operations: operations.collect(),
    }
}
