//! One cluster's plan, as all three formats show it.

use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use serde::Serialize;

use super::{
    changes::{self, Change},
    edit::Edit,
    leftovers, owner,
    preflight::{Checked, Checker},
    refusals,
    resource::Resource,
    risks,
};
use crate::{
    api::{Action, Finding, Reason, Severity, StepStatus, annotation},
    gke::{self, Gke},
    model::{ClusterSpec, Desired, Installation, LiveCluster, Managed, Observed},
    plan::{self, Plan, Step, Subject, Wait, memory::Memory},
    report, text,
};

/// From the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Outcome {
    Unchanged,
    Changes,
    Stalled,
    Error,
}

/// All that the command shows.
#[derive(Serialize)]
pub struct Review {
    pub outcome: Outcome,
    pub clusters: Vec<Preview>,
    /// Those that are about no one cluster.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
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
    /// Only under `--check`. The worst come first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// The live pools that the input lacks. Not filled in under `--base`, which tells what becomes of each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unmanaged_pools: Vec<String>,
    #[serde(rename = "estimatedDuration", skip_serializing_if = "Option::is_none", serialize_with = "in_minutes")]
    pub duration: Option<SignedDuration>,
    /// What approving the plan would let it destroy.
    #[serde(skip)]
    pub destruction: Option<String>,
}

#[expect(clippy::ref_option, reason = "serde passes the field by reference")]
fn in_minutes<S: serde::Serializer>(duration: &Option<SignedDuration>, serializer: S) -> Result<S::Ok, S::Error> {
    duration.map(text::duration).serialize(serializer)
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

/// What all clusters are previewed with.
pub struct Options {
    pub installation: Installation,
    /// `--base` is given, so every removed object is known.
    pub has_base: bool,
    /// Only under `--check`.
    pub checker: Option<Checker>,
}

impl Preview {
    pub async fn make(gke: &impl Gke, edit: &Edit, options: &Options) -> Self {
        let (object, mut desired) = (&edit.after.cluster.object, Desired::new(&edit.after, &options.installation));
        let refused = |(pool, message): &(Option<String>, String)| Problem {
            reason: Reason::ImmutableField.to_string(),
            message: message.clone(),
            pool: pool.clone(),
        };
        let mut preview = Self {
            namespace: object.namespace().unwrap_or_default(),
            name: object.name_any(),
            cluster: desired.cluster.id.to_string(),
            outcome: Outcome::Error,
            id: None,
            steps: Vec::new(),
            problems: edit.refused.iter().map(refused).collect(),
            warnings: Vec::new(),
            findings: Vec::new(),
            unmanaged_pools: Vec::new(),
            duration: None,
            destruction: None,
        };
        match gke::observe(gke, &desired, &Memory::default(), Timestamp::now()).await {
            Ok(observed) if object.is_released() => {
                preview.warnings.extend(observed.cluster.iter().map(|live| leftovers::of_released(edit, live)));
                preview.conclude();
            }
            Ok(observed) => {
                // A manifest has no status to tell. Without --base, the pools of a cluster that is ours are taken as known.
                let is_ours =
                    observed.cluster.as_ref().is_some_and(|live| live.owner() == Some(&desired.cluster.owner));
                for pool in &mut desired.pools {
                    pool.is_new = !is_ours || (options.has_base && !edit.had_pool(&pool.object));
                }
                let plan = plan::plan(&desired, &observed, &Memory::default(), Timestamp::now());
                preview.add_steps(&desired, &observed, &plan);
                if let Some(live) = &observed.cluster {
                    preview.add_leftovers(edit, (&desired, live, &plan), options);
                    preview.advise_on_owner(live, &options.installation);
                }
                preview.conclude();
                let endpoint = object.spec.connection.as_ref().and_then(|connection| connection.endpoint);
                if let Some((checker, live)) = options.checker.as_ref().zip(observed.cluster.as_ref())
                    && let Some(checked) = checker.check(gke, (&desired, live, &plan), endpoint).await
                {
                    preview.add_findings(checked);
                }
            }
            Err(failure) => preview.problems.push(Problem {
                reason: failure.kind.reason().to_string(),
                message: format!("cannot read the cluster from GKE: {failure}"),
                pool: None,
            }),
        }
        preview
    }

    fn add_steps(&mut self, desired: &Desired, observed: &Observed, plan: &Plan) {
        self.problems.extend(plan.problems.iter().map(Problem::new));
        let declared = desired.cluster.spec.as_ref().ok().and_then(ClusterSpec::channel);
        let channel = declared.or(observed.cluster.as_ref().map(LiveCluster::channel));
        self.warnings.extend(plan.warnings.iter().cloned());
        for step in plan.shown_steps() {
            let shown = PreviewStep::new(step, desired, observed);
            self.warnings.extend(risks::of_step(step, &shown.changes));
            self.warnings.extend(refusals::of(step, channel));
            // A deletion is often confirmed on the live object, after the change is merged.
            let stalls = |wait: &&Wait| wait.is_stalled() && !matches!(wait, Wait::Confirmation { .. });
            self.problems.extend(shown.waits.iter().filter(stalls).map(|wait| Problem {
                reason: wait.reason().to_string(),
                message: format!("cannot {}: it waits for {wait}", shown.summary),
                pool: None,
            }));
            self.steps.push(shown);
        }
        self.warnings.extend(risks::of_patch(desired, observed, plan));
        self.id = (!self.steps.is_empty()).then(|| plan.id.clone());
        self.duration = if self.has_changes() { plan.estimated_duration(observed) } else { None };
        self.destruction = plan.destruction();
    }

    fn add_leftovers(
        &mut self,
        edit: &Edit,
        state @ (desired, live, plan): (&Desired, &LiveCluster, &Plan),
        options: &Options,
    ) {
        if !options.has_base {
            self.unmanaged_pools = leftovers::unmanaged_pools(live, plan);
        }
        if plan.assessment.is_none() {
            return;
        }
        let Some(before) = edit.before.as_ref() else { return };
        let changes = |pool: Option<&str>| {
            let target = desired.cluster.id.target(pool);
            self.steps.iter().filter(|step| step.status.target == target).flat_map(|step| &step.changes).collect()
        };
        let warnings = leftovers::of_edit((before, &edit.after), state, changes);
        self.warnings.extend(warnings);
    }

    /// A wrong flag is likelier than a wish to take a cluster over, and following the planner's advice would do that.
    fn advise_on_owner(&mut self, live: &LiveCluster, installation: &Installation) {
        let advice = live.owner().and_then(|label| owner::advice(label, (&self.namespace, &self.name), installation));
        let problem = self.problems.iter_mut().find(|problem| problem.reason == Reason::NotOwned.to_string());
        if let Some((advice, problem)) = advice.zip(problem) {
            problem.message = format!("{advice}. Otherwise, {}", problem.message);
        }
    }

    fn add_findings(&mut self, Checked { findings, unreadable, is_enforced }: Checked) {
        let mut fail = |outcome, reason: Reason, message| {
            self.problems.push(Problem { reason: reason.to_string(), message, pool: None });
            self.outcome = outcome;
        };
        if is_enforced && findings.iter().any(|finding| finding.severity == Severity::Blocking) {
            let message = "the plan will wait until what blocks it is mended, or accepted in rollout.preflight.accept";
            fail(Outcome::Stalled, Reason::PreflightFailed, message.to_owned());
        }
        match unreadable.map(|why| format!("pre-flight cannot look into the cluster: {why}")) {
            Some(message) if is_enforced => fail(Outcome::Error, Reason::ClusterUnreachable, message),
            message => self.warnings.extend(message),
        }
        self.findings = findings;
    }

    fn has_changes(&self) -> bool {
        self.steps.iter().any(|step| step.status.action != Action::AdoptCluster)
    }

    fn conclude(&mut self) {
        self.outcome = if !self.problems.is_empty() {
            Outcome::Stalled
        } else if self.has_changes() {
            Outcome::Changes
        } else {
            Outcome::Unchanged
        };
    }
}

/// Every gate's wait, and the first of the others: which of those comes next depends on when the first ends.
fn shown_waits(step: &Step) -> Vec<Wait> {
    let mut shown = Vec::new();
    for wait in &step.waits {
        match wait {
            Wait::Wave { .. } if shown.iter().any(|earlier| matches!(earlier, Wait::Wave { .. })) => {}
            Wait::Suspension { .. }
            | Wait::Approval { .. }
            | Wait::Hold { .. }
            | Wait::Confirmation { .. }
            | Wait::Wave { .. } => shown.push(wait.clone()),
            // The few seconds that the controller takes for a baseline, or gives a new cluster's pools, are not worth showing.
            Wait::Baseline | Wait::Inspection | Wait::PoolsToArrive { .. } => break,
            _ => {
                shown.push(wait.clone());
                break;
            }
        }
    }
    shown
}

/// A wait as it reads before the change is applied.
pub fn describe(wait: &Wait) -> String {
    match wait {
        // The deletion guard refuses the removal itself, so there will be no deleted object to annotate.
        Wait::Confirmation { .. } => {
            format!("{}: \"true\", which must be on the object before it is removed", annotation::CONFIRM_DELETION)
        }
        // Only Kubernetes knows the earlier wave's clusters.
        Wait::Wave { .. } => "the earlier wave of rollout.after".to_owned(),
        other => other.to_string(),
    }
}

impl PreviewStep {
    fn new(step: &Step, desired: &Desired, observed: &Observed) -> Self {
        let (mut status, waits) = (report::step_status(step, &desired.cluster.id), shown_waits(step));
        let names: Vec<_> = waits.iter().map(describe).collect();
        status.waiting_reason = waits.first().map(Wait::reason);
        status.waiting_for = text::non_empty(&names.join(", then "));
        Self {
            status,
            summary: step.summary(),
            changes: changes::of(step, Resource::of(step, desired, observed)),
            waits,
        }
    }

    pub fn waits_for(&self, reason: Reason) -> bool {
        self.waits.iter().any(|wait| wait.reason() == reason)
    }
}

impl Problem {
    fn new(problem: &plan::Problem) -> Self {
        let pool = if let Subject::Pool(object) = &problem.subject { Some(object.clone()) } else { None };
        Self { reason: problem.reason.to_string(), message: problem.message.clone(), pool }
    }
}
