//! One cluster's plan, as all three formats show it.

use jiff::Timestamp;
use kube::ResourceExt;
use serde::Serialize;

use super::changes::{self, Change};
use crate::{
    api::{Action, Reason, StepStatus, memory::Memory},
    gke::{self, Gke},
    model::{ClusterId, ClusterObjects, Desired, Installation, Observed},
    plan::{self, Step, Subject, Wait},
    report,
};

/// From the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Outcome {
    Unchanged,
    Changes,
    Stalled,
    Error,
}

#[derive(Serialize)]
pub struct Preview {
    pub namespace: String,
    pub name: String,
    /// `project/location/name`.
    pub cluster: String,
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub steps: Vec<PreviewStep>,
    pub problems: Vec<Problem>,
    /// They do not change the outcome.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// What approving the plan would let it destroy.
    #[serde(skip)]
    pub destruction: Option<String>,
}

#[derive(Serialize)]
pub struct PreviewStep {
    #[serde(flatten)]
    pub status: StepStatus,
    pub summary: String,
    pub changes: Vec<Change>,
    /// In the order in which the controller will name them.
    #[serde(skip)]
    pub waits: Vec<Wait>,
}

#[derive(Serialize)]
pub struct Problem {
    pub reason: String,
    pub message: String,
    /// The GkeNodePool, if the problem is one pool's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pool: Option<String>,
}

impl Preview {
    pub async fn make(gke: &impl Gke, objects: &ClusterObjects, installation: &Installation) -> Self {
        let (object, desired) = (&objects.cluster.object, Desired::new(objects, installation));
        let mut preview = Self {
            namespace: object.namespace().unwrap_or_default(),
            name: object.name_any(),
            cluster: desired.cluster.id.to_string(),
            outcome: Outcome::Error,
            id: None,
            steps: Vec::new(),
            problems: Vec::new(),
            warnings: Vec::new(),
            destruction: None,
        };
        match gke::observe(gke, &desired, &Memory::default(), Timestamp::now()).await {
            Ok(observed) => preview.fill_in(&desired, &observed),
            Err(failure) => preview.problems.push(Problem {
                reason: failure.kind.reason().to_string(),
                message: format!("cannot read the cluster from GKE: {failure}"),
                pool: None,
            }),
        }
        preview
    }

    fn fill_in(&mut self, desired: &Desired, observed: &Observed) {
        let plan = plan::plan(desired, observed, &Memory::default(), Timestamp::now());
        self.id = (!plan.steps.is_empty()).then(|| plan.id.clone());
        self.steps = plan.steps.iter().map(|step| PreviewStep::new(step, &desired.cluster.id)).collect();
        self.warnings = plan.pools.iter().filter_map(|pool| pool.warning.clone()).collect();
        self.destruction = plan.destruction();
        self.problems = plan.problems.iter().map(Problem::new).collect();
        for step in &mut self.steps {
            let waits: Vec<_> = step.waits.iter().map(|wait| &*wait.what).collect();
            step.status.waiting_for = (!waits.is_empty()).then(|| waits.join(", then "));
            self.problems.extend(step.waits.iter().filter(|wait| wait.stalled).map(|wait| Problem {
                reason: wait.reason.to_string(),
                message: format!("cannot {}: it waits for {}", step.summary, wait.what),
                pool: None,
            }));
        }
        self.outcome = if !self.problems.is_empty() {
            Outcome::Stalled
        } else if plan.steps.iter().all(|step| step.action == Action::AdoptCluster) {
            Outcome::Unchanged
        } else {
            Outcome::Changes
        };
    }
}

/// Every gate's wait, and the first of the others: which of those comes next depends on when the first ends.
fn shown_waits(step: &Step) -> Vec<Wait> {
    let mut shown = Vec::new();
    for wait in &step.waits {
        match wait.reason {
            Reason::Suspended | Reason::WaitingForApproval => shown.push(wait.clone()),
            // Only Kubernetes knows the earlier wave's clusters.
            Reason::WaitingForWave if shown.iter().any(|earlier: &Wait| earlier.reason == wait.reason) => {}
            Reason::WaitingForWave => shown.push(Wait::new(wait.reason, "the earlier wave of rollout.after")),
            // The few seconds that the controller takes for a baseline, or gives a new cluster's pools, are not worth showing.
            Reason::Verifying => break,
            Reason::Creating if step.action == Action::CreateCluster => break,
            _ => {
                shown.push(wait.clone());
                break;
            }
        }
    }
    shown
}

impl PreviewStep {
    fn new(step: &Step, id: &ClusterId) -> Self {
        let status = report::step_status(step, id);
        Self { status, summary: step.summary(), changes: changes::of(step), waits: shown_waits(step) }
    }

    pub fn waits_for(&self, reason: Reason) -> bool {
        self.waits.iter().any(|wait| wait.reason == reason)
    }
}

impl Problem {
    fn new(problem: &plan::Problem) -> Self {
        let pool = if let Subject::Pool(object) = &problem.subject { Some(object.clone()) } else { None };
        Self { reason: problem.reason.to_string(), message: problem.message.clone(), pool }
    }
}
